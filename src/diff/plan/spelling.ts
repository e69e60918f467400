import { sqlName } from "../../../adapters/column-names.js";
import { type Dialect, trimFraction } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { POINTED_NUMBER } from "../../../adapters/kinds.js";
import { type Sql, sql, text } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import { dropsMarks, guardsMarks, withoutMark } from "../../model/values/codec.js";
import type { Comparison } from "../../model/values/rule.js";
import { textOf } from "../../source/side.js";
import type { Plan } from "./plan.js";

/** Rules under which no text at all is a value. */
const HAVE_EMPTY = new Set(["text", "binary", "bits", "set"]);

/**
 * A value's text, spelled so that the same value on another side is likely to match it, and no other value can.
 * The first saves time. The second is what makes a checksum or a join sound.
 */
export function spell(
  dialect: Dialect,
  value: Sql,
  comparison: Comparison,
  side: number,
  own: Sql = textOf(dialect, value, at(comparison.types, side)),
): Sql {
  const { rule, types } = comparison;
  const type = at(types, side);
  const isAgainst = (kind: string) => types.some((other) => other.kind === kind);
  const wrapped = (...parts: Sql[]) => sql`case when ${value} is not null then ${dialect.concat(parts, "")} end`;

  if (type.marksPoints && dropsMarks(comparison)) {
    return spell(
      dialect,
      value,
      { ...comparison, types: types.with(side, { ...type, marksPoints: false }) },
      side,
      withoutMark(own),
    );
  }
  const looksMarked = guardsMarks(comparison, side) && dialect.cells?.matches?.(own, `'${POINTED_NUMBER}`);
  if (looksMarked) {
    const guarded = sql`case when ${looksMarked} then ${dialect.concat([text("'"), own], "")} else ${own} end`;
    return spell(dialect, value, { ...comparison, types: [type] }, 0, guarded);
  }
  const isBesideJsonFile = types.some(({ kind, inJsonFile }) => kind === "json" && inJsonFile);
  if (type.kind === "text" && rule === "json" && type.inJsonFile && isBesideJsonFile) {
    return dialect.text(value, { ...type, kind: "json" });
  }
  // An export writes out the padding of CHAR(n).
  const width = rule === "text" ? types.find(({ padded }) => padded)?.maxLength : undefined;
  if (width && (type.blankIsNull || (type.inJsonFile && type.kind === "text"))) {
    return sql`case when suffix(${own}, ' ') and length(${own}) = ${width} then rtrim(${own}, ' ') else ${own} end`;
  }
  if (type.blankIsNull) {
    const hasEmpty = HAVE_EMPTY.has(rule) || types.some(({ notation }) => notation === "hstore");
    const keepsEmpty = hasEmpty && types.some((other) => !other.blankIsNull);
    return keepsEmpty ? own : sql`nullif(${own}, '')`;
  }
  if (type.kind === "decimal" && (type.scale ?? 0) > 0 && !type.spelled && rule !== "text") {
    return types.every(({ scale }) => scale === type.scale) ? own : trimFraction(dialect, own);
  }
  if (type.kind === "date" && rule === "instant" && isAgainst("timestamp")) return wrapped(own, text(" 00:00:00"));
  if (type.kind === "uuid" && rule === "uuid" && isAgainst("binary")) {
    return wrapped(text("\\x"), sql`replace(${own}, '-', '')`);
  }
  if (type.kind === "boolean" && (rule === "json" || rule === "text")) {
    return sql`case ${own} when '1' then 'true' when '0' then 'false' else ${own} end`;
  }
  if (rule === "geometry" && type.srid && type.srid !== "own" && types.some(({ srid }) => srid !== type.srid)) {
    return wrapped(text(`SRID=${encodeURIComponent(type.srid)};`), own);
  }
  return type.bitString && (rule === "number" || rule === "float") ? wrapped(text("0b"), own) : own;
}

export const columnName = (column: PlannedColumn, side: number): Sql => sqlName(at(column.columns, side));

/** A column's text in a query of its side's table. */
export const columnText = (plan: Plan, column: PlannedColumn, side: number): Sql =>
  spell(at(plan.sides, side).dialect, columnName(column, side), column, side);
