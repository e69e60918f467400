import { at } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { anyOf, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import { canonicalSteps } from "../../model/values/codec.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { isAmong } from "../ranges/conditions.js";

/** Texts that every engine takes as a literal of the kind, whatever the column's width or character set. */
const PORTABLE: Partial<Record<string, RegExp>> = {
  integer: /^-?\d{1,18}$/,
  // Some engines spell a text column's bytes as \x and their digits, which no literal of that text finds.
  text: /^(?!\\x)[ -~]+$/,
  uuid: /^[\da-f-]{36}$/,
  date: /^(19[7-9]\d|20[0-2]\d|203[0-7])-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/,
};

const isAsFetched = ({ spelled, padded, blankIsNull, marksPoints, mayHoldNumbers }: ColumnType) =>
  !(spelled || padded || blankIsNull || marksPoints || mayHoldNumbers);

/** Whether a list of these values finds, on every side, each row that the judge would take for one of them. */
export function canList(column: PlannedColumn, values: readonly (string | null)[]): boolean {
  const { kind } = at(column.types, 0);
  const isPlain = (side: number) => kind !== "text" || canonicalSteps(column, side).length === 0;
  const portable = PORTABLE[kind];
  return (
    portable !== undefined &&
    column.types.every((type, side) => type.kind === kind && isAsFetched(type) && isPlain(side)) &&
    values.every((value) => value === null || portable.test(value))
  );
}

/** Rows whose column is one of the values, in a form that an index can serve. It may let other rows through as well. */
export function isListed(plan: Plan, column: PlannedColumn, side: number, values: readonly (string | null)[]): Sql {
  const { dialect } = at(plan.sides, side);
  const type = at(column.types, side);
  const literal = (value: string) =>
    type.kind === "integer" ? keyword(value) : type.kind === "text" ? text(value) : dialect.literal(value, type);
  const present = values.filter((value) => value !== null);
  const literals = present.map(literal);
  const whole = type.kind === "integer" && dialect.inManyIntegers?.(columnName(column, side), present);
  const lists = present.length > 0 ? [whole || isAmong(dialect, columnName(column, side), literals)] : [];
  return anyOf(values.includes(null) ? [...lists, sql`${columnName(column, side)} is null`] : lists);
}
