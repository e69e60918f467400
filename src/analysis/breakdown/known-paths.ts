import { at, DiffError } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { didYouMean } from "../../../adapters/names.js";
import { sql, text } from "../../../adapters/sql.js";
import type { NamedPath } from "../../diff/plan/paths.js";
import type { Plan } from "../../diff/plan/plan.js";
import { columnName, columnText } from "../../diff/plan/spelling.js";
import type { PlannedColumn } from "../../model/shape.js";
import { applySteps, canonicalSteps } from "../../model/values/codec.js";
import { type Node, parseDocument } from "../../model/values/json.js";
import { anyItem, formatPath, hasPath, type PathPattern, pathsIn } from "../../model/values/paths.js";
import { STRICT } from "../../model/values/rule.js";
import { rowsOf } from "../../source/side.js";

const [FIRST_VALUES, MOST_VALUES] = [20, 1000];

function isDeclared({ parts }: ColumnType, [wanted, ...rest]: PathPattern): boolean {
  if (wanted === undefined) return true;
  if (!parts || parts.shape === "map" || (parts.shape === "list") === (typeof wanted === "string")) return false;
  const field = parts.shape === "list" ? parts.fields.at(-1) : parts.fields.find(({ name }) => name === wanted);
  return field !== undefined && isDeclared(field.type, rest);
}

/** A side's first values that are not NULL, of those that hold a word. */
async function valuesOf(plan: Plan, column: PlannedColumn, index: number, most: number, word?: string) {
  const side = at(plan.sides, index);
  const value = columnText(plan, column, index);
  const condition = word ? sql`${value} like ${text(`%${word}%`)}` : sql`${columnName(column, index)} is not null`;
  const rows = await side.link.rows(side.dialect.limit(sql`select ${value} as dd_0 ${rowsOf(side, condition)}`, most));
  const steps = canonicalSteps({ ...column, loosening: STRICT }, index);
  return rows.map(([one = null]): Node | undefined => parseDocument(applySteps(steps, one) ?? ""));
}

/** A warning, unless some value has the path. An error where it is sure that none has. */
async function check(plan: Plan, column: PlannedColumn, { entry, rule: { pattern } }: NamedPath, mayLack: boolean) {
  if (column.types.some((type) => isDeclared(type, pattern))) return [];
  const sides = [...plan.sides.entries()].filter(([, { link }]) => !link.connection.billsByScan);
  const name = pattern.findLast((step) => typeof step === "string");
  const word = name?.match(/[a-z\d]+/i)?.[0];
  const has = (values: readonly (Node | undefined)[]) => values.some((value) => value && hasPath(value, pattern));
  const seen: (Node | undefined)[] = [];
  let isSure = sides.length === plan.sides.length && !mayLack;
  for (const [index, { restrictions, table }] of sides) {
    seen.push(...(await valuesOf(plan, column, index, FIRST_VALUES)));
    if (has(seen)) return [];
    const likely = await valuesOf(plan, column, index, MOST_VALUES, word);
    if (has(likely)) return [];
    isSure &&= likely.length < MOST_VALUES && restrictions.length === 0 && !table.isPartial;
  }
  if (sides.length === 0)
    return [`"${entry}" was not looked for in the data, since a scan is billed. Check its spelling.`];
  // The names in a masked document are as secret as its values.
  const paths = plan.masked.includes(column.name) ? [] : seen.flatMap((value) => (value ? pathsIn(value) : []));
  const hint = didYouMean(entry, [...new Set(paths.map((path) => column.name + formatPath(anyItem(path))))]);
  if (!isSure || seen.length === 0) return [`"${entry}" is in none of the values that were looked at. ${hint}`.trim()];
  throw new DiffError("UNKNOWN_COLUMN", {
    problem: `No value of "${column.name}" has the path "${entry}".`,
    remedy: `${hint}An array's items are written [], as in items[].price. A path with a % in it may match nothing.`,
  });
}

/** Makes sure that the paths which the options name are in the data. Gives warnings. */
export async function checkPaths(plan: Plan, mayLack: boolean): Promise<string[]> {
  const warnings: string[] = [];
  for (const path of plan.paths) {
    const column = plan.columns.find(({ name }) => name === path.column);
    if (column && !path.entry.includes("%")) warnings.push(...(await check(plan, column, path, mayLack)));
  }
  return warnings;
}
