import { sqlName } from "../../../adapters/column-names.js";
import { at, hasCode } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { argument } from "../../../adapters/shell.js";
import { type Sql, sql } from "../../../adapters/sql.js";
import { flagName, tomlKey } from "../../../conf/option.js";
import { runSchema } from "../../../conf/options.js";
import { looseningFor } from "../../diff/plan/loosening.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { RowDiff } from "../../diff/rows.js";
import type { Cause } from "../../model/result.js";
import type { PlannedColumn } from "../../model/shape.js";
import { applySteps, canonicalSteps } from "../../model/values/codec.js";
import { formatDecimal, parseDecimal, rounded } from "../../model/values/decimal.js";
import { nearness } from "../../model/values/near.js";
import { type Comparison, ruleFor } from "../../model/values/rule.js";
import { rowsOf } from "../../source/side.js";
import { isMovedBy, readingIn, takesZone } from "../../source/zone.js";
import type { Change, Explanation, Remedy } from "./change.js";

export type Advice = Pick<Cause, "option" | "setting" | "explains" | "hides" | "breaks">;

/** One changed column, and those of its changes that are in hand. */
export interface Evidence {
  readonly plan: Plan;
  readonly diff: RowDiff;
  readonly index: number;
  readonly changes: readonly Change[];
}

/** The comparison of a column as it would be with a remedy. */
interface Trial extends Required<Pick<Advice, "option" | "setting">>, Pick<Advice, "hides"> {
  readonly comparison: Comparison;
  /** What it does to one side's values, and the SQL condition for those that it alters. */
  readonly rewrite?: { readonly side: number; apply(text: string): string; readonly alters: Sql };
}

type Of<Kind> = Extract<Remedy, { kind: Kind }>;

function loosened(column: PlannedColumn, { option, value, hides }: Of<"loosen">): Trial | undefined {
  const isBound = option === "toleranceAbs" || option === "toleranceRel";
  const written = isBound ? `${column.name}=${value}` : value;
  const parsed = runSchema.safeParse({ [option]: written });
  if (!parsed.success) return undefined;
  try {
    const added = Object.entries(looseningFor(parsed.data, [column])(column, column.rule, false));
    return {
      option: `--${flagName(option)}${written === true ? "" : ` ${argument(written)}`}`,
      setting: { key: [tomlKey(option), ...(isBound ? [column.name] : [])], value },
      hides,
      comparison: {
        ...column,
        loosening: { ...column.loosening, ...Object.fromEntries(added.filter(([, on]) => on)) },
      },
    };
  } catch (error) {
    if (hasCode(error, "USAGE")) return undefined; // the option does not suit this column
    throw error;
  }
}

const ofSide = (side: number, option: string, column: string, value: string) => ({
  option: `--${side + 1}.${option} ${argument(`${column}=${value}`)}`,
  setting: { key: [String(side + 1), option, column], value },
});

function zoned({ sides }: Plan, column: PlannedColumn, { side, zone }: Of<"zone">): Trial | undefined {
  const own = at(column.columns, side);
  if (column.rule !== "instant" || !takesZone(own.type, column.types, true)) return undefined;
  return {
    ...ofSide(side, "timezone", own.name, zone),
    comparison: column,
    rewrite: { side, apply: (text) => readingIn(zone, text), alters: isMovedBy(at(sides, side).dialect, own, zone) },
  };
}

const isExact = ({ kind }: ColumnType) => kind === "integer" || kind === "decimal";
const isDouble = ({ kind, bits }: ColumnType) => kind === "float" && bits === 64;

/** Nothing, unless the engine says that it multiplies exactly or in doubles, which is what can be foreseen. */
async function scaled({ sides }: Plan, column: PlannedColumn, { side, ratio, places }: Of<"factor">) {
  const { dialect, link, table } = at(sides, side);
  const own = at(column.columns, side);
  const factor = parseDecimal(String(ratio));
  const isNameable = !own.alias && own.name === own.name.trim() && !own.name.includes("=");
  if (!factor || !isNameable || own.type.spelled) return undefined;
  if (!isExact(own.type) && !(isDouble(own.type) && places === undefined)) return undefined;
  // A product of two integers may overflow.
  const point = own.type.kind === "integer" && Number.isInteger(ratio) ? ".0" : "";
  const product = `${dialect.quoteName(own.name)} * ${formatDecimal(factor)}${point}`;
  const code = places === undefined ? product : `round(${product}, ${places})`;
  const query = `select ${code} as product from ${table.from.render(dialect)}`;
  const { type } = at((await link.call((session, signal) => session.describe({ query }, signal))).columns, 0);
  const types = column.types.with(side, type);
  const rule = ruleFor(types);
  if (!rule || !(isExact(own.type) ? isExact(type) : isDouble(type))) return undefined;
  function apply(text: string): string {
    const value = parseDecimal(text);
    if (!value || !factor) return text;
    if (isDouble(type)) return String(Number(text) * ratio);
    const exact = { units: value.units * factor.units, exponent: value.exponent + factor.exponent };
    return formatDecimal(places === undefined ? exact : rounded(exact, places));
  }
  return {
    ...ofSide(side, "expr", own.name, code),
    comparison: { ...column, rule, types },
    rewrite: { side, apply, alters: sql`${sqlName(own)} <> 0` },
  };
}

/** These queries only explain the result, so their failure must not fail the comparison. */
const unlessRefused = <T>(asking: Promise<T>) =>
  asking.catch((error) =>
    hasCode(error, "STATEMENT_TIMEOUT", "TIMEOUT", "QUERY_FAILED") ? undefined : Promise.reject(error),
  );

async function trialOf(plan: Plan, column: PlannedColumn, remedy: Remedy): Promise<Trial | undefined> {
  if (remedy.kind === "loosen") return loosened(column, remedy);
  // The advice would take the place of the column's own expr or timezone, and its stored values are not in hand.
  if (at(plan.sides, remedy.side).computed?.includes(at(column.columns, remedy.side).name)) return undefined;
  return remedy.kind === "zone" ? zoned(plan, column, remedy) : unlessRefused(scaled(plan, column, remedy));
}

/** Whether the judge would find a change's two values equal. */
function accepting({ comparison, rewrite }: Trial): (change: Change) => boolean {
  const steps = [canonicalSteps(comparison, 0), canonicalSteps(comparison, 1)];
  const isNear = nearness(comparison, 0, 1);
  return ({ fetched }) => {
    const [left = null, right = null] = fetched.map((text, side) =>
      applySteps(at(steps, side), text !== null && rewrite?.side === side ? rewrite.apply(text) : text),
    );
    return left === right || (left !== null && right !== null && isNear?.(left, right) === true);
  };
}

/** A rewrite also alters values that are equal now. They are not in hand, so their side counts them, up to a point. */
async function breaksOf({ plan, diff, index, changes }: Evidence, { rewrite }: Trial): Promise<number> {
  const { tally } = diff;
  const changed = at(tally.changes, index);
  const equal = tally.unchanged + tally.changed - changed;
  if (!rewrite || equal === 0) return 0;
  const side = at(plan.sides, rewrite.side);
  const altered = changes.flatMap(({ fetched }) => fetched[rewrite.side] ?? []).filter((text) => !isKept(text));
  function isKept(text: string): boolean {
    const steps = canonicalSteps(at(plan.columns, index), rewrite?.side ?? 0);
    return applySteps(steps, text) === applySteps(steps, rewrite?.apply(text) ?? text);
  }
  const differing =
    Math.round((changed * altered.length) / changes.length) + at([tally.removed, tally.added], rewrite.side);
  const some = side.dialect.limit(sql`select 1 as found ${rowsOf(side, rewrite.alters)}`, differing + changed);
  const query = sql`select ${side.dialect.integerText(sql`count(*)`)} from (${some}) altered`;
  const counted = side.link.connection.billsByScan ? undefined : await unlessRefused(side.link.rows(query));
  return counted ? Math.max(0, Math.min(equal, Number(at(counted, 0)[0]) - differing)) : equal;
}

/** The remedy that does most good, if one accepts most of an explanation's changes and more rows than it breaks. */
export async function adviceFor(evidence: Evidence, { changes: own, remedies = [] }: Explanation): Promise<Advice> {
  const { plan, diff, index, changes } = evidence;
  const rows = at(diff.tally.changes, index);
  let best: { advice: Advice; gain: number } = { advice: {}, gain: 0 };
  for (const remedy of remedies) {
    const trial = best.gain < rows ? await trialOf(plan, at(plan.columns, index), remedy) : undefined;
    if (!trial) continue;
    const accepted = new Set(changes.filter(accepting(trial)));
    const explains = Math.round((rows * accepted.size) / changes.length);
    if (explains <= best.gain || own.filter((change) => accepted.has(change)).length * 2 <= own.length) continue;
    const breaks = await breaksOf(evidence, trial);
    const { option, setting, hides } = trial;
    const advice = { option, setting, explains, ...(hides && { hides }), ...(breaks > 0 && { breaks }) };
    if (explains - breaks > best.gain) best = { advice, gain: explains - breaks };
  }
  return best.advice;
}
