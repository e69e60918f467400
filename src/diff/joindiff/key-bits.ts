import { at } from "../../../adapters/errors.js";
import { allOf, flag, type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { columnName } from "../plan/spelling.js";
import { inRegion, type KeySpace } from "../ranges/conditions.js";
import type { Slice } from "../ranges/slices.js";
import type { Survey } from "../ranges/survey.js";
import { isExactInteger, joinDialect } from "./join-values.js";
import { MOST_KEY_BITS } from "./key-check.js";

/** Of two sides whose keys are unique and not NULL. */
export interface FitKeys {
  /** The rows that each side has in each slice. */
  readonly rows: ReadonlyMap<Slice, readonly number[]>;
  /** The sides that have every key of the other. */
  readonly covering: readonly number[];
}

/**
 * Reads the keys of two sides once, into sets with a bit for each value. Nothing, unless the key is one integer with few
 * enough values between its ends, and all keys are fit for a join. The survey's ends must be exact.
 */
export async function fitKeysOf(
  space: KeySpace,
  survey: Survey,
  slices: readonly Slice[],
): Promise<FitKeys | undefined> {
  const { plan } = space;
  const dialect = joinDialect(plan);
  const { bitSets, countIf = (condition: Sql) => sql`sum(${flag(condition)})` } = dialect;
  const [range] = survey.ranges;
  const key = at(plan.key, 0);
  const isInteger = plan.key.length === 1 && key.types.every((type) => isExactInteger(dialect, type));
  if (!bitSets || !isInteger || !survey.isDense || !range || range.high - range.low > MOST_KEY_BITS) return undefined;

  const scan = (side: number) => {
    const inSlices = slices.map(({ region }) => countIf(allOf(inRegion(space, region, side))));
    const set = bitSets.of(columnName(key, side), range.low, range.high - 1n);
    return sql`select ${set} as dd_set, count(*) as dd_rows, ${numbered(inSlices)} ${rowsOf(at(plan.sides, side))}`;
  };
  const countsOf = (side: Sql) => [
    sql`${side}.dd_rows`,
    bitSets.size(sql`${side}.dd_set`),
    ...slices.map((_, index) => sql`${side}.dd_${index}`),
  ];
  const counts = [bitSets.size(bitSets.union(sql`l.dd_set`, sql`r.dd_set`)), ...countsOf(sql`l`), ...countsOf(sql`r`)];
  const answer = await at(plan.sides, 0).link.rows(
    sql`select ${numbered(counts.map((count) => dialect.integerText(count)))} from (${scan(0)}) l, (${scan(1)}) r`,
  );
  const [together, ...rest] = at(answer, 0).map((count) => Number(count ?? Number.NaN));
  const sides = [rest.slice(0, rest.length / 2), rest.slice(rest.length / 2)];
  if (!sides.every(([rows, distinct]) => rows === distinct)) return undefined;
  return {
    rows: new Map(slices.map((slice, index) => [slice, sides.map((own) => at(own, 2 + index))])),
    covering: [0, 1].filter((side) => at(sides, side)[0] === together),
  };
}
