import type { Dialect } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { type ColumnType, isSignedInteger } from "../../../adapters/kinds.js";
import { keyword, type Sql, sql } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { FARTHEST } from "./region.js";

const DAY_MS = 86_400_000;

/** How the values of a kind map to positions. `Dialect.position` is the same in SQL. */
interface Scale {
  /** The first and last positions that every engine has a literal for. */
  readonly first: bigint;
  readonly last: bigint;
  /** Absent where the values are known to fill the scale. */
  positionOf?(text: string): bigint | undefined;
  boundAt(position: bigint, dialect: Dialect, type: ColumnType): Sql;
}

function calendar(unitMs: number, letters: number): Scale {
  const position = (iso: string) => BigInt(Math.floor(Date.parse(`${iso}Z`) / unitMs));
  return {
    first: position("1000-01-02T00:00:00"),
    last: position("9999-12-30T00:00:00"),
    positionOf(text) {
      const iso = `${text.slice(0, 10)}T${text.slice(11, 19) || "00:00:00"}`;
      return /^\d{4}-[\d :.-]+$/.test(text) && !Number.isNaN(Date.parse(`${iso}Z`)) ? position(iso) : undefined;
    },
    boundAt: (where, dialect, type) =>
      dialect.literal(new Date(Number(where) * unitMs).toISOString().slice(0, letters).replace("T", " "), type),
  };
}

const numbers: Scale = {
  first: -FARTHEST,
  last: FARTHEST,
  positionOf(text) {
    const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
    if (whole === undefined) return undefined;
    return BigInt(whole) - (whole.startsWith("-") && /[1-9]/.test(fraction) ? 1n : 0n);
  },
  // A bare numeral, since the bound may not fit the column's own type.
  boundAt: (position) => keyword(position < 0n ? `(${position})` : String(position)),
};

const SCALES: Partial<Record<ColumnType["kind"], Scale>> = {
  integer: numbers,
  decimal: numbers,
  date: calendar(DAY_MS, 10),
  timestamp: calendar(1000, 19),
  uuid: {
    first: 0n,
    last: 2n ** 32n - 1n,
    boundAt: (position, dialect, type) =>
      dialect.literal(`${position.toString(16).padStart(8, "0")}-0000-0000-0000-000000000000`, type),
  },
};

/** The first column of the key, where it orders alike on every side. */
export interface KeyAxis extends Pick<Scale, "first" | "last" | "positionOf"> {
  readonly column: PlannedColumn;
  /** A range of it is cheap to read on every side. */
  readonly isSeekable: boolean;
  position(side: number): Sql;
  /** The least value at that position. */
  bound(position: bigint, side: number): Sql;
}

export const isSeekableOn = (plan: Plan, column: PlannedColumn, side: number): boolean =>
  at(plan.sides, side).table.seekable.includes(at(column.columns, side).name);

/** Whether the key starts with a signed integer, on row stores that have no index on it. */
export function isScannedByInteger(plan: Plan): boolean {
  const [column] = plan.key;
  if (!column?.types.every(isSignedInteger)) return false;
  return plan.sides.every(({ dialect }, side) => dialect.ownOrder && !isSeekableOn(plan, column, side));
}

export function keyAxisOf(plan: Plan): KeyAxis | undefined {
  const [column] = plan.key;
  const scale = column && SCALES[at(column.types, 0).kind];
  if (!column || !scale || column.rule === "text") return undefined;
  if (column.types.some(({ kind, spelled }) => SCALES[kind] !== scale || spelled)) return undefined;
  const positions = plan.sides.flatMap(
    ({ dialect }, side) => dialect.position(columnName(column, side), at(column.types, side)) ?? [],
  );
  if (positions.length < plan.sides.length) return undefined;
  return {
    ...scale,
    column,
    isSeekable: plan.sides.every((_, side) => isSeekableOn(plan, column, side)),
    position: (side) => at(positions, side),
    bound: (position, side) => scale.boundAt(position, at(plan.sides, side).dialect, at(column.types, side)),
  };
}

export const isBelow = (axis: KeyAxis, position: bigint, side: number): Sql =>
  sql`${columnName(axis.column, side)} < ${axis.bound(position, side)}`;

export const isFrom = (axis: KeyAxis, position: bigint, side: number): Sql =>
  sql`${columnName(axis.column, side)} >= ${axis.bound(position, side)}`;
