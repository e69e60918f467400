import { at } from "../../../adapters/errors.js";
import { type Sql, sql } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import type { Plan } from "./plan.js";

/** Whether the engines apply `--trim`, `--ignore-case` or `--empty-as-null` to a column. */
export function isFolded({ sides, key }: Plan, column: PlannedColumn): boolean {
  const { trim, ignoreCase, emptyAsNull } = column.loosening;
  // What identifies a row also places it in a slice, and stored slices rely on that.
  const isValue = key.length > 0 && !key.includes(column);
  const isText =
    ["text", "cells"].includes(column.rule) &&
    column.types.every(({ kind, spelled }) => ["text", "untyped"].includes(kind) && !spelled);
  return (trim || ignoreCase || emptyAsNull) && isValue && isText && sides.every(({ dialect }) => dialect.folding);
}

/**
 * A column's text with some of the judge's work done: it finds the two equal, whatever the text. This is only for
 * matching, since rows are fetched as they are written.
 */
export function folded(plan: Plan, column: PlannedColumn, side: number, value: Sql, keepsCase = false): Sql {
  const { folding } = at(plan.sides, side).dialect;
  if (!folding || !isFolded(plan, column)) return value;
  const { trim, ignoreCase, emptyAsNull } = column.loosening;
  const lowered = ignoreCase && !keepsCase ? folding.lowerAscii(value) : value;
  const trimmed = trim ? folding.trim(lowered) : lowered;
  return emptyAsNull ? sql`coalesce(${trimmed}, '')` : trimmed;
}
