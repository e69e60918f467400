import { sqlName, withSqlNames } from "../../adapters/column-names.js";
import type { Column } from "../../adapters/kinds.js";
import { matchName } from "../../adapters/names.js";
import { join, sql } from "../../adapters/sql.js";
import { splitGrain } from "../../conf/breakdown-options.js";
import type { RunOptions } from "../../conf/request.js";
import { looseName } from "../model/names.js";
import { namedColumns } from "./applicable.js";
import { isPattern } from "./columns.js";
import type { Side } from "./side.js";

// An empty array names no columns, so it is given some, and is then an ordinary empty table.

/** Whether a side has no columns of its own. */
export const isBlank = ({ table }: Side): boolean =>
  table.exactRows === 0 && table.columns.every(({ type }) => type.native === "null");

const withoutPatterns = (names: readonly string[]) => [...new Set(names)].filter((name) => !isPattern(name));

/** Another side's names, as `--map` or the options spell them for this one. */
function borrowedNames(side: Side, model: Side, first: Side | undefined, options: Partial<RunOptions>): string[] {
  const { key = [], columns = [], map = [], toleranceAbs = [], toleranceRel = [] } = options;
  const [from, to] = side.name === first?.name ? (["right", "left"] as const) : (["left", "right"] as const);
  const renames = [side.name, model.name].some((name) => name === first?.name) ? map : [];
  const theirs = model.table.columns.map(({ name }) => name);
  const tolerated = [...toleranceAbs, ...toleranceRel].map((tolerance) => tolerance.columns);
  const typed = options.matchNames === "loose" ? [...key, ...columns, ...namedColumns(options), ...tolerated] : [];
  const spellings = withoutPatterns(typed).filter((name) => !theirs.includes(name));
  return theirs.map(
    (name) =>
      matchName(name, renames, (pair) => pair[from])?.[to] ??
      spellings.find((one) => looseName(one) === looseName(name)) ??
      name,
  );
}

/** Where every side is blank: the columns that a result has to name. */
function neededNames({ key = [], columns = [], by = [], totals = [] }: Partial<RunOptions>): string[] {
  const figures = withoutPatterns([...by.map((entry) => splitGrain(entry).column), ...totals]);
  const names = [...new Set([...key, ...columns, ...figures])];
  return names.length > 0 ? names : ["value"];
}

export function withColumns(side: Side, sides: readonly Side[], options: Partial<RunOptions>): Side {
  if (side.table.columns.length > 0 || side.table.exactRows !== 0) return side;
  const model = sides.find(({ table }) => table.columns.length > 0);
  const names = model ? borrowedNames(side, model, sides[0], options) : neededNames(options);
  const columns = withSqlNames(
    names.map((column): Column => ({ name: column, type: { kind: "untyped", native: "null" }, nullable: true })),
  );
  const cells = join(columns.map((column) => sql`cast(null as varchar) as ${sqlName(column)}`));
  return { ...side, filters: [], table: { ...side.table, columns, from: sql`(select ${cells} where 1 = 0) source` } };
}
