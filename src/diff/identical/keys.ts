import { at } from "../../../adapters/errors.js";
import { allOf, join, keyword, sql } from "../../../adapters/sql.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { keyCheckQuery, MOST_KEY_BITS } from "../joindiff/full-join.js";
import { carriedColumns } from "../joindiff/join-values.js";
import type { Judgement } from "../judge/judgement.js";
import type { Plan } from "../plan/plan.js";

/** Two for each run of rising keys. */
const MOST_EDGES = 20_000;

/** Integers are distinct if their low bits are, which holds for those that count up and is quick to see. */
async function areLowBitsDistinct(plan: Plan): Promise<boolean> {
  const side = at(plan.sides, 0);
  const key = at(carriedColumns(plan), 0);
  const bits = 2 ** Math.ceil(Math.log2(2 * (side.table.estimatedRows ?? Infinity) + 1024));
  const isInteger = plan.key.length === 1 && key.isNative && at(key.column.types, 0).kind === "integer";
  if (!isInteger || bits > MOST_KEY_BITS) return false;
  const distinct = side.dialect.countDistinctBetween?.(sql`${key.read(0)} & ${bits - 1}`, 0n, BigInt(bits - 1));
  if (!distinct) return false;
  const [all, found] = at(await side.link.rows(sql`select count(*), ${distinct} ${rowsOf(side)}`), 0);
  return all === found;
}

/**
 * Keys are distinct if they come in rising runs that do not overlap, as from sorted files in any order. It takes one
 * thread and no memory, and ends early where the runs are short.
 */
async function riseInRuns(plan: Plan): Promise<boolean> {
  const side = at(plan.sides, 0);
  const parts = carriedColumns(plan).slice(0, plan.key.length);
  const values = parts.map(({ exact, read }) => exact(read(0)));
  const isWhole = allOf(values.map((value) => sql`${value} is not null`));
  const key = values.length === 1 ? at(values, 0) : sql`case when ${isWhole} then row(${join(values)}) end`;
  const edges = sql`select * from (select key, ((lag(key) over () < key) is not true)::int as starts,
      ((key < lead(key) over ()) is not true)::int as ends from (select ${key} as key ${rowsOf(side)}))
    where starts + ends > 0 limit ${MOST_EDGES}`;
  const [found, distinct, mostAtOnce] = at(
    await side.link.rows(sql`select count(*), count(distinct key), max(runs)
      from (select key, sum(starts - ends) over (order by key) + ends as runs from (${edges}))`),
    0,
  );
  return Number(found) < MOST_EDGES && distinct === found && mostAtOnce === "1";
}

/** Whether the first side has no key twice. Only the key's columns are read. */
export async function isFirstSideUnique(plan: Plan): Promise<boolean> {
  if ((await areLowBitsDistinct(plan)) || (await riseInRuns(plan))) return true;
  const query = keyCheckQuery({ plan, axis: undefined }, [], 0);
  const [all, distinct = all] = at(await at(plan.sides, 0).link.rows(query), 0);
  return all === distinct;
}

/** Whether the rest of the second side has a key that the first has only among its cancelled rows. `found` is of the rests. */
export async function takesCancelledKey(plan: Plan, rest: Plan, found: Judgement): Promise<boolean> {
  const isJudgedAsRead = plan.key.every((column) => [0, 1].every((side) => canonicalSteps(column, side).length === 0));
  if (isJudgedAsRead && found.tally.added === 0 && !found.overLimit) return false;
  const { link } = at(plan.sides, 0);
  const key = carriedColumns(plan).slice(0, plan.key.length);
  const keys = ({ sides }: Plan, side: number) =>
    sql`select ${numbered(key.map(({ read }) => read(side)))} ${rowsOf(at(sides, side))}`;
  const added = sql`(${keys(rest, 1)} except ${keys(rest, 0)}) added`;
  if ((await link.rows(sql`select 1 from ${added} limit 1`)).length === 0) return false;
  const on = allOf(key.map((_, index) => keyword(`whole.dd_${index} = added.dd_${index}`)));
  return (await link.rows(sql`select 1 from (${keys(plan, 0)}) whole join ${added} on ${on} limit 1`)).length > 0;
}
