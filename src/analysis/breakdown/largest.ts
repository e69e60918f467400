import { type Sql, sql } from "../../../adapters/sql.js";
import type { Differences, RowDifference } from "../../diff/judge/differences.js";
import { cellOn } from "../../diff/judge/verdicts.js";
import { toDifference } from "../../diff/listed.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { AmountChange } from "../../model/breakdown.js";
import type { PlannedColumn } from "../../model/shape.js";
import { amountSteps, applySteps } from "../../model/values/codec.js";
import type { Scratch } from "../../runtime/scratch.js";
import { amountOn, negated, readAmount, sumOf, ZERO } from "./book.js";
import { amountText } from "./figures.js";

/** What follows ORDER BY to put first the verdicts that move a column's sum the most. */
export function largestFirst(scratch: Scratch, plan: Plan, column: PlannedColumn): Sql {
  const [left, right] = [0, 1].map((side) =>
    amountOn(scratch, column, side, cellOn(side, plan.columns.indexOf(column))),
  );
  const amount =
    (type: string) =>
    (value = sql``) =>
      sql`case when isfinite(try_cast(${value} as double))
    then ${type === "double" ? sql`${value}::double` : sql`${value}::decimal(38, 10)`} else 0 end`;
  const gap = (type: string) => sql`abs(${amount(type)(right)} - ${amount(type)(left)})`;
  // Decimals tell the last cent of a large amount, and doubles take what is too large or too small for them.
  return sql`coalesce(nullif(try(${gap("decimal")})::double, 0), try(${gap("double")})) desc`;
}

/** By how much a difference, as it was fetched, moves a column's sum. Nothing if it does not. */
export function deltaOf(plan: Plan, { rows }: RowDifference, column: PlannedColumn): string | undefined {
  const [left = ZERO, right = ZERO] = rows.map((row, side) =>
    readAmount(applySteps(amountSteps(column, side), row?.[plan.columns.indexOf(column)] ?? null)),
  );
  const delta = sumOf([right, negated(left)]);
  return delta.units === 0n ? undefined : amountText(delta, column);
}

/** The rows of any kind that move a column's sum the most. */
export async function largestChanges(plan: Plan, differences: Differences, column: PlannedColumn, most: number) {
  const listed = await differences.top(most, largestFirst(differences.scratch, plan, column));
  return listed.flatMap(({ printed, fetched }): AmountChange[] => {
    const delta = deltaOf(plan, fetched, column);
    const { kind, key } = toDifference(plan, printed);
    const valueOn = (side: number) => printed.rows[side]?.[plan.columns.indexOf(column)] ?? null;
    return delta ? [{ kind, key, column: column.name, left: valueOn(0), right: valueOn(1), delta }] : [];
  });
}
