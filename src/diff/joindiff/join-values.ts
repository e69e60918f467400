import type { Dialect } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { type ColumnType, isSignedInteger } from "../../../adapters/kinds.js";
import { allOf, type Sql, sql } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { nearness } from "../../model/values/near.js";
import type { Plan } from "../plan/plan.js";
import { columnName, columnText, spell } from "../plan/spelling.js";

/** How one engine carries a column through a join: in its own type where that compares exactly, else as text. */
export interface Carried {
  readonly column: PlannedColumn;
  /** In a query of a side's table. */
  read(side: number): Sql;
  /** What is equal exactly when two carried values are. */
  exact(value: Sql): Sql;
  /** The same, for GROUP BY and ORDER BY. */
  grouped(value: Sql): Sql;
  /** A carried value's text. */
  text(value: Sql, side: number): Sql;
  readonly isNative: boolean;
}

export const joinDialect = (plan: Plan): Dialect => at(plan.sides, 0).dialect;

function isNative(dialect: Dialect, { types }: PlannedColumn): boolean {
  const first = at(types, 0);
  const isAlike = types.every(({ native }) => native === first.native) || types.every(isSignedInteger);
  return (
    isAlike &&
    types.every(
      (type) => type.kind === first.kind && !type.spelled && !type.marksPoints && dialect.comparesExactly(type),
    )
  );
}

/** Integers are distinct exactly when their texts are, and quicker to count. */
export const isExactInteger = (dialect: Dialect, type: ColumnType): boolean =>
  type.kind === "integer" && !type.spelled && dialect.comparesExactly(type);

/** A column of text files, where an empty cell and NULL are one. */
export const isPlainCell = ({ rule, types }: PlannedColumn): boolean =>
  rule === "cells" &&
  types.every(({ blankIsNull, marksPoints }) => blankIsNull && marksPoints === types[0]?.marksPoints);

export function carriedColumns(plan: Plan): Carried[] {
  const dialect = joinDialect(plan);
  return plan.columns.map((column): Carried => {
    if (isNative(dialect, column)) {
      const asIs = (value: Sql) => value;
      const text = (value: Sql, side: number) => spell(dialect, value, column, side);
      return { column, isNative: true, read: (side) => columnName(column, side), exact: asIs, grouped: asIs, text };
    }
    // Making empty cells NULL is left for the few rows that differ, since it slows the join.
    if (isPlainCell(column) && !plan.key.includes(column)) {
      const { exactText: exact } = dialect;
      const text = (value: Sql, side: number) => spell(dialect, value, column, side);
      return { column, isNative: false, read: (side) => columnName(column, side), exact, grouped: exact, text };
    }
    const digest = (value: Sql) => column.types.map((type) => dialect.groupingDigest?.(value, type)).find(Boolean);
    return {
      column,
      isNative: false,
      read: (side) => columnText(plan, column, side),
      exact: (value) => dialect.exactText(value),
      grouped: (value) => dialect.exactText(digest(value) ?? value),
      text: (value) => value,
    };
  });
}

export const carriedKey = (plan: Plan): Carried[] => carriedColumns(plan).slice(0, plan.key.length);

/** What to select and what to group by, for one value per column. */
export function grouping(plan: Plan, carried: readonly Carried[], value: (index: number) => Sql) {
  const groupsByStandIn = joinDialect(plan).groupingDigest !== undefined;
  const by = carried.map((column, index) => column.grouped(value(index)));
  const selected = carried.map(({ isNative }, index) =>
    groupsByStandIn && !isNative ? sql`max(${value(index)})` : at(by, index),
  );
  return { by, selected };
}

/** A side's key as a join compares it, where a file's empty cell is NULL, and the condition that no part is NULL. */
export function joinKey(plan: Plan, side: number): { parts: Sql[]; isWhole: Sql } {
  const parts = carriedKey(plan).map(({ exact, read }) => exact(read(side)));
  return { parts, isWhole: allOf(parts.map((part) => sql`${part} is not null`)) };
}

/** Whether the engine's verdict on every column is the judge's, so that it can count differences as well as find them. */
export function engineCanCount(plan: Plan): boolean {
  const isExact = ({ column, isNative }: Carried) => {
    const hasOneSpelling = column.types.every(({ kind, spelled }) => ["integer", "decimal"].includes(kind) && !spelled);
    const needsNoCodec = column.types.every((_, side) => canonicalSteps(column, side).length === 0);
    return !nearness(column, 0, 1) && (isNative || needsNoCodec || (hasOneSpelling && column.rule === "number"));
  };
  return plan.sides.length === 2 && carriedColumns(plan).every(isExact);
}
