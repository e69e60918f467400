import type { Dialect } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { isTextual } from "../../../adapters/kinds.js";
import { anyOf, flag, join, type Sql, sql } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import { canonicalSteps, stepsInSql } from "../../model/values/codec.js";
import { rowsOf } from "../../source/side.js";
import { type Operand, surelyNear } from "../judge/surely-near.js";
import { folded, isFolded } from "../plan/folding.js";
import type { Plan } from "../plan/plan.js";
import { inTypedSpelling, isOftenRespelled } from "../plan/respelling.js";
import { columnText } from "../plan/spelling.js";
import { type Carried, carriedColumns, joinDialect } from "./join-values.js";

function nearCondition(dialect: Dialect, { column, isNative, text }: Carried, values: readonly Sql[]): Sql | undefined {
  const isFloat = isNative && at(column.types, 0).kind === "float";
  if (!isFloat && !dialect.cells?.respell) return undefined;
  const operand = (side: number): Operand =>
    isFloat
      ? { double: dialect.double(at(values, side), at(column.types, side)) }
      : { text: text(at(values, side), side) };
  const isNear = surelyNear(column, [0, 1], [operand(0), operand(1)]);
  if (!isNear || column.rule !== "cells") return isNear;
  // The judge counts the cells that spell one number in two ways.
  const number = (side: number) => sql`try_cast(${at(values, side)} as double)`;
  return sql`${isNear} and coalesce(${number(0)} <> ${number(1)}, true)`;
}

/** Whether a pair's two carried values may differ. It is never NULL. */
export function mayDiffer(plan: Plan, carried: Carried, values: readonly Sql[], dropsNear: boolean): Sql {
  const { column, exact } = carried;
  const dialect = joinDialect(plan);
  const usual = (side: number) =>
    exact(folded(plan, column, side, inTypedSpelling(dialect, at(values, side), column, side)));
  const differs = dialect.differs(usual(0), usual(1));
  const isNear = dropsNear && nearCondition(dialect, carried, values);
  const isRewritten = isFolded(plan, column) || (dialect.cells?.respell && isOftenRespelled(column));
  if (!isNear && !isRewritten) return differs;
  // Most cells are the same as written, and need no closer look.
  const settled = [sql`${exact(at(values, 0))} = ${exact(at(values, 1))}`, ...(isNear ? [isNear] : [])];
  return sql`case ${join(
    settled.map((test) => sql`when ${test} then 0`),
    sql` `,
  )} else ${flag(differs)} end = 1`;
}

const ONE_TEXT = new Set(["integer", "decimal", "boolean", "uuid", "date", "timestamp"]);

/** For a part of the key that a side could spell in two ways: a condition that it is not as the judge spells it. */
function isOddlySpelled(plan: Plan, column: PlannedColumn, side: number): Sql[] {
  const [type, steps] = [at(column.types, side), canonicalSteps(column, side)];
  if (steps.length === 0 || (ONE_TEXT.has(type.kind) && !type.spelled)) return [];
  const { differs, exactText } = joinDialect(plan);
  const own = exactText(columnText(plan, column, side));
  return [isTextual(type) ? differs(sql`cast(${stepsInSql(steps, own)} as varchar)`, own) : sql`true`];
}

/**
 * Whether a join may drop pairs that are near. Within a duplicated key only equal rows cancel, so no two keys that the
 * join takes for different may be one to the judge.
 */
export async function mayDropNear(plan: Plan, dryRun?: boolean): Promise<boolean> {
  const dialect = joinDialect(plan);
  if (!carriedColumns(plan).some((one) => nearCondition(dialect, one, [sql``, sql``]))) return false;
  for (const [index, side] of plan.sides.entries()) {
    const odd = plan.key.flatMap((column) => isOddlySpelled(plan, column, index));
    if (odd.length === 0) continue;
    if (dryRun || !dialect.cells?.respell) return false;
    if ((await side.link.rows(sql`select 1 ${rowsOf(side, anyOf(odd))} limit 1`)).length > 0) return false;
  }
  return true;
}
