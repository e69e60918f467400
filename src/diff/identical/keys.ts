import { availableParallelism } from "node:os";
import { at } from "../../../adapters/errors.js";
import { allOf, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { carriedKey, joinKey } from "../joindiff/join-values.js";
import { keyCheckQuery } from "../joindiff/key-check.js";
import { rowsWithDistinctHashes } from "../joindiff/key-hashes.js";
import { rowsWithDistinctLowBits } from "../joindiff/low-bits.js";
import type { Judgement } from "../judge/judgement.js";
import type { Plan } from "../plan/plan.js";
import { isSeekableOn } from "../ranges/key-axis.js";

const MOST_RUNS = 10_000;

/**
 * Keys are distinct if they come in rising runs that do not overlap, as from sorted files in any order. Over one scan it
 * takes one thread and no memory, and ends early where the runs are short.
 */
async function riseInRuns(plan: Plan): Promise<boolean> {
  const side = at(plan.sides, 0);
  const { parts, isWhole } = joinKey(plan, 0);
  const key = parts.length === 1 ? at(parts, 0) : sql`case when ${isWhole} then row(${join(parts)}) end`;
  // The first row ends a run too, since only an end shows where the next run starts. CASE is quicker here than OR.
  const ends = sql`select * from (select key, lead(key) over () as next, row_number() over () as place
      from (select ${key} as key ${rowsOf(side)}))
    where case when key < next then place = 1 else true end limit ${MOST_RUNS}`;
  const runs = sql`select lag(next, 1, key) over (order by place) as low, key as high, next from (${ends})`;
  const [found = 0, followed, apart] = at(
    await side.link.rows(sql`select count(*), count(next), count(*) filter (where below < low)
      from (select low, next, lag(high) over (order by low) as below from (${runs}))`),
    0,
  ).map(Number);
  return found < MOST_RUNS && followed === found - 1 && apart === found - 1;
}

/** Whether the first side has no key twice. Only the key's columns are read. */
export async function isFirstSideUnique(plan: Plan): Promise<boolean> {
  const { link, table } = at(plan.sides, 0);
  const inRuns = () => link.connection.sideBySide?.(2, () => riseInRuns(plan)) ?? riseInRuns(plan);
  const ask = (query: Sql) => link.rows(query);
  const byBits = async () => (await rowsWithDistinctLowBits(plan, 0, ask)) !== undefined;
  // Runs cost less than bits, which pay only with more cores than the one that the rest of the comparison leaves.
  const triesRunsFirst =
    availableParallelism() <= 2 && table.stored?.isOneScan && isSeekableOn(plan, at(plan.key, 0), 0);
  for (const proves of triesRunsFirst ? [inRuns, byBits] : [byBits, inRuns]) if (await proves()) return true;
  if (await rowsWithDistinctHashes(plan, 0, ask)) return true;
  const [all, distinct = all] = at(await ask(keyCheckQuery({ plan, axis: undefined }, [], 0)), 0);
  return all === distinct;
}

/** Whether the rest of the second side has a key that the first has only among its cancelled rows. `found` is of the rests. */
export async function takesCancelledKey(plan: Plan, rest: Plan, found: Judgement): Promise<boolean> {
  const isJudgedAsRead = plan.key.every((column) => [0, 1].every((side) => canonicalSteps(column, side).length === 0));
  if (isJudgedAsRead && found.tally.added === 0 && !found.overLimit) return false;
  const { link } = at(plan.sides, 0);
  const key = carriedKey(plan);
  const keys = ({ sides }: Plan, side: number) =>
    sql`select ${numbered(key.map(({ read }) => read(side)))} ${rowsOf(at(sides, side))}`;
  const added = sql`(${keys(rest, 1)} except ${keys(rest, 0)}) added`;
  if ((await link.rows(sql`select 1 from ${added} limit 1`)).length === 0) return false;
  const on = allOf(key.map((_, index) => keyword(`whole.dd_${index} = added.dd_${index}`)));
  return (await link.rows(sql`select 1 from (${keys(plan, 0)}) whole join ${added} on ${on} limit 1`)).length > 0;
}
