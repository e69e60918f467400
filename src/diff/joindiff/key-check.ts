import { at } from "../../../adapters/errors.js";
import { allOf, type Sql, sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { keyValue } from "../hashdiff/checksum.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { inRegion, type KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import type { Slice } from "../ranges/slices.js";
import { carriedKey, isExactInteger, joinDialect } from "./join-values.js";

/** A set with a bit for each of so many keys takes 64 MB on each thread. */
export const MOST_KEY_BITS = 2 ** 29;

export interface KeyCount {
  readonly rows: number;
  /** The rows with a NULL in their key, and those past the first of any other key. */
  readonly unfit: number;
}

/** Whether a side's keys must be looked at before a join can be trusted with them. */
export const needsKeyCheck = (plan: Plan, side: number): boolean =>
  !plan.provenUnique[side] ||
  plan.key.some(({ columns, types }) => at(columns, side).nullable || at(types, side).blankIsNull);

/** A side's rows and, if its keys need a check, how many distinct keys without a NULL it has. `within` is sure to hold them all. */
export function keyCheckQuery(space: KeySpace, region: Region, side: number, within?: Slice["extent"]): Sql {
  const { plan } = space;
  const dialect = joinDialect(plan);
  const counts = [sql`count(*)`];
  if (needsKeyCheck(plan, side)) {
    // As the join will read them: there a file's empty cell is NULL.
    const parts = carriedKey(plan);
    const isWhole = allOf(parts.map(({ read }) => sql`${read(side)} is not null`));
    const only = parts.length === 1 ? at(parts, 0) : undefined;
    const isInteger = only && isExactInteger(dialect, at(only.column.types, side));
    const whole = only ? only.exact(only.read(side)) : sql`case when ${isWhole} then ${keyValue(plan, side)} end`;
    const key = only && isInteger ? columnName(only.column, side) : whole;
    const cheaply =
      isInteger && only?.isNative && within && dialect.countDistinctBetween?.(key, within.low, within.high - 1n);
    counts.push(cheaply || sql`count(distinct ${key})`);
  }
  const values = numbered(counts.map((value) => dialect.integerText(value)));
  return sql`select ${values} ${rowsOf(at(plan.sides, side), ...inRegion(space, region, side))}`;
}

export async function countKeys(
  space: KeySpace,
  region: Region,
  side: number,
  reader: Reader,
  within?: Slice["extent"],
): Promise<KeyCount> {
  const [rows, distinct = rows] = at(await reader.rows(keyCheckQuery(space, region, side, within)), 0);
  return { rows: Number(rows), unfit: Number(rows) - Number(distinct) };
}
