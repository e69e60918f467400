import { sqlName } from "../../adapters/column-names.js";
import type { Row } from "../../adapters/contract.js";
import { at, hasCode } from "../../adapters/errors.js";
import type { Column } from "../../adapters/kinds.js";
import { join, type Sql, sql, text } from "../../adapters/sql.js";
import { canList, isListed } from "../diff/live/key-filter.js";
import { makePlan, type Plan, type PlanOptions } from "../diff/plan/plan.js";
import { columnText } from "../diff/plan/spelling.js";
import { groupBy } from "../model/group.js";
import { applySteps, canonicalSteps } from "../model/values/codec.js";
import { ruleFor, STRICT } from "../model/values/rule.js";
import { aliased } from "../source/scanner.js";
import { rowsOf, type Side, textOf } from "../source/side.js";

const SAMPLE_ROWS = 500;
const LEAST_SHARE = 0.9;

export interface EqualColumns {
  readonly left: string;
  readonly right: string;
  /** Of the values that were looked at. */
  readonly share: number;
}

/** A row's key, which is empty where there is none, and its cells in the columns to pair. */
type Sampled = { readonly key: string; readonly cells: Row };

/** Nothing, if the key is itself among the renamed columns, or if the sides share no column. */
function planOf(sides: readonly Side[], options: PlanOptions): Plan | undefined {
  try {
    return makePlan(sides, options);
  } catch (error) {
    if (hasCode(error, "UNKNOWN_COLUMN", "USAGE")) return undefined;
    throw error;
  }
}

function withKeysOf(plan: Plan, rows: readonly Row[]): Sql[] {
  return plan.key.map((column, index) => {
    const values = [...new Set(rows.flatMap((row) => row[index] ?? []))];
    if (canList(column, values)) return isListed(plan, column, 1, values);
    return values.length > 0 ? sql`${columnText(plan, column, 1)} in (${join(values.map(text))})` : sql`1 = 0`;
  });
}

/** The first rows of one side, and the other's rows with their keys, or else its own first. */
async function samplesOf(sides: readonly Side[], columns: readonly (readonly Column[])[], plan?: Plan) {
  const width = plan?.key.length ?? 0;
  function read(index: number, most: number, conditions: Sql[] = []) {
    const side = at(sides, index);
    const key = plan?.key.map((column) => columnText(plan, column, index)) ?? [];
    const cells = at(columns, index).map((column) => textOf(side.dialect, sqlName(column), column.type));
    const query = sql`select ${aliased([...key, ...cells])} ${rowsOf(side, ...conditions)}`;
    return side.link.rows(side.dialect.limit(query, most));
  }
  const lefts = await read(0, SAMPLE_ROWS);
  // Lists for each column of a key also let other combinations through.
  const rights = await read(1, SAMPLE_ROWS * (width > 1 ? 20 : 1), plan && withKeysOf(plan, lefts));
  const keyOf = (row: Row) => JSON.stringify(row.slice(0, width));
  const among = (own: readonly Row[], other: readonly Row[]): Sampled[] => {
    const keys = new Set(other.map(keyOf));
    return own.map((row) => ({ key: keyOf(row), cells: row.slice(width) })).filter(({ key }) => keys.has(key));
  };
  return [among(lefts, rights), among(rights, lefts)];
}

/** The share of values that two columns have in common. One value throughout shows nothing. */
function shareEqual(columns: readonly Column[], places: readonly number[], samples: readonly Sampled[][]): number {
  const types = columns.map(({ type }) => type);
  const rule = ruleFor(types);
  if (!rule) return 0;
  const [ours = [], theirs = []] = samples.map((rows, side) => {
    const steps = canonicalSteps({ rule, types, loosening: STRICT }, side);
    return rows.flatMap(({ key, cells }) => {
      const value = applySteps(steps, cells[at(places, side)] ?? null);
      return value ? { value, identity: key + value } : [];
    });
  });
  if (new Set(ours.map(({ value }) => value)).size < 2) return 0;
  const unmatched = groupBy(theirs, ({ identity }) => identity);
  const equal = ours.filter(({ identity }) => unmatched.get(identity)?.pop());
  return equal.length / Math.max(ours.length, theirs.length);
}

/** Pairs of a first and a second side's columns that hold the same values in a sample of rows. */
export async function equalColumns(
  sides: readonly Side[],
  lefts: readonly Column[],
  rights: readonly Column[],
  options: PlanOptions,
): Promise<EqualColumns[]> {
  if (lefts.length === 0 || rights.length === 0) return [];
  const samples = await samplesOf(sides, [lefts, rights], planOf(sides, options));
  const pairs = lefts.flatMap((left, first) =>
    rights.map((right, second) => ({
      left: left.name,
      right: right.name,
      share: shareEqual([left, right], [first, second], samples),
    })),
  );
  return pairs.filter(({ share }) => share >= LEAST_SHARE);
}
