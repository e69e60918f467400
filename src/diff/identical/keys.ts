import { at } from "../../../adapters/errors.js";
import { allOf, keyword, sql } from "../../../adapters/sql.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { keyCheckQuery, MOST_KEY_BITS } from "../joindiff/full-join.js";
import { carriedColumns } from "../joindiff/join-values.js";
import type { Judgement } from "../judge/judgement.js";
import type { Plan } from "../plan/plan.js";

/** Integers are distinct if their low bits are, which holds for those that count up and is quick to see. */
async function areLowBitsDistinct(plan: Plan): Promise<boolean> {
  const side = at(plan.sides, 0);
  const key = at(carriedColumns(plan), 0);
  const bits = 2 ** Math.ceil(Math.log2(2 * (side.table.estimatedRows ?? Infinity) + 1024));
  if (!key.isNative || at(key.column.types, 0).kind !== "integer" || bits > MOST_KEY_BITS) return false;
  const distinct = side.dialect.countDistinctBetween?.(sql`${key.read(0)} & ${bits - 1}`, 0n, BigInt(bits - 1));
  if (!distinct) return false;
  const [all, found] = at(await side.link.rows(sql`select count(*), ${distinct} ${rowsOf(side)}`), 0);
  return all === found;
}

/** Whether the first side has no key twice. Only the key's columns are read. */
export async function isFirstSideUnique(plan: Plan): Promise<boolean> {
  if (plan.key.length === 1 && (await areLowBitsDistinct(plan))) return true;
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
