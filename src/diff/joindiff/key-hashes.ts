import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { flag, type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import type { Plan } from "../plan/plan.js";
import { joinKey } from "./join-values.js";

/** Fewer keys than this are counted as quickly. */
const FEWEST_ROWS = 200_000;

/**
 * A side's rows, if no two of its keys have one hash and none is NULL. Sorting the hashes takes half as long as counting
 * distinct keys. A hash that repeats proves nothing.
 */
export async function rowsWithDistinctHashes(
  plan: Plan,
  index: number,
  ask: (query: Sql) => Promise<Row[]>,
): Promise<number | undefined> {
  const side = at(plan.sides, index);
  const { quickHash } = side.dialect;
  if (!quickHash || (side.table.estimatedRows ?? 0) < FEWEST_ROWS) return undefined;
  const { parts, isWhole } = joinKey(plan, index);
  const hashes = sql`select case when ${isWhole} then ${quickHash(parts)} end as dd_hash ${rowsOf(side)}`;
  const [all, whole, repeats] = at(
    await ask(sql`select count(*), count(dd_hash), sum(${flag(sql`dd_hash = dd_before`)})
      from (select dd_hash, lag(dd_hash) over (order by dd_hash) as dd_before from (${hashes}))`),
    0,
  );
  return all === whole && Number(repeats) === 0 ? Number(all) : undefined;
}
