import type { Kept, Row } from "../../contract.js";
import type { Column } from "../../kinds.js";
import type { Sql } from "../../sql.js";
import type { Host } from "../reading.js";
import type { Stored } from "./stored.js";

export type Pair<T> = readonly [T, T];

export const both = <T, R>([left, right]: Pair<T>, make: (one: T, side: number) => R): Pair<R> => [
  make(left, 0),
  make(right, 1),
];

/** Two tables with the same columns, and the means to look at them. */
export interface Cancelling {
  readonly tables: Pair<Stored>;
  /** All of the columns, in order. */
  readonly columns: readonly Column[];
  /** Those that are compared. */
  readonly compared: readonly Column[];
  readonly key: readonly string[];
  /** Cancelling fewer rows is not worth the work. */
  readonly fewestRows: number;
  readonly signal: Host["signal"];
  scratchPath(suffix: string): string;
  rows(query: Sql): Promise<Row[]>;
  /** Sets rows aside until the comparison ends. */
  keep(query: Sql): Promise<Pick<Kept, "from" | "rows">>;
  /** Works through the items, one on each core at a time. */
  inLanes<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void>;
}

/** Rows that were shown to be on both sides, one for one. */
export interface Cancelled {
  readonly rows: number;
  /** What showed it, in a few words. */
  readonly proof: string;
  /** No other row of either side has the key of one of them. */
  readonly areKeysUnique: boolean;
  /** The other rows of each side, with at least the compared columns. */
  readonly rest: Pair<Sql>;
}
