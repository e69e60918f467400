import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { isExactInteger } from "./join-values.js";
import { MOST_KEY_BITS } from "./key-check.js";

/**
 * A side's rows, if the low bits of its integer key show no key twice and none NULL. That holds for keys that count up, and
 * is quick to see.
 */
export async function rowsWithDistinctLowBits(
  plan: Plan,
  index: number,
  ask: (query: Sql) => Promise<Row[]>,
): Promise<number | undefined> {
  const side = at(plan.sides, index);
  const key = at(plan.columns, 0);
  const bits = 2 ** Math.ceil(Math.log2(2 * (side.table.estimatedRows ?? Infinity) + 1024));
  const type = at(key.types, index);
  // An integer of any size has no bitwise operators.
  const isInteger = plan.key.length === 1 && isExactInteger(side.dialect, type) && type.bits !== undefined;
  if (!isInteger || bits > MOST_KEY_BITS) return undefined;
  const distinct = side.dialect.countDistinctBetween?.(
    sql`${columnName(key, index)} & ${bits - 1}`,
    0n,
    BigInt(bits - 1),
  );
  if (!distinct) return undefined;
  const [all, found] = at(await ask(sql`select count(*), ${distinct} ${rowsOf(side)}`), 0);
  return all === found ? Number(all) : undefined;
}
