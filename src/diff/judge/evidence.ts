import { rm } from "node:fs/promises";
import type { Spool } from "../../../adapters/contract.js";
import type { Tally } from "./tally.js";

/** Fetched rows. In each layout, "cells" are the texts of the shape's columns, in order. */
export type Fetched = {
  readonly spool: Spool;
  /** Another spool of the same evidence and layout may hold some of its examples too. */
  readonly mayRepeat?: boolean;
} & (
  | {
      /** Cells of one side, after a constant if `padded`. */
      readonly layout: "rows";
      readonly side: number;
      readonly padded: boolean;
    }
  | {
      /** For each side in turn: 1 or 0 for whether it has the row, then its cells. */
      readonly layout: "pairs";
      /** All rows of the first side in this part, unless `unchanged` has those that were not fetched. */
      readonly firstSideRows?: number;
    }
  | {
      /**
       * 1 for the row that sums up all equal ones, else 0; how many lines of its key are needed; how often each side has
       * the row; then cells. A key that a limit has left with fewer is passed over. None are needed of a key whose rows
       * are known not to pair as changed.
       */
      readonly layout: "groups";
      /** Each line ends with how many rows each side has of its key. */
      readonly keyCopies?: boolean;
    }
);

/** What the engines found out about one part of the tables. */
export interface Evidence {
  /** Another part may hold the partners of its fetched rows. Otherwise no other holds any of its keys. */
  readonly sharesKeys?: boolean;
  /** Per side, where its engine counted them: all rows of the part. The judge has to arrive at the same. */
  readonly held?: readonly (number | undefined)[];
  /** Rows shown to be on every side, and not fetched. */
  readonly unchanged: number;
  readonly fetched: readonly Fetched[];
  /** Rows of all sides that were fetched, found identical, and counted as `unchanged`. */
  readonly dropped?: number;
  /** The engine counted this part exactly, but for any fetched `rows`. Its pairs and groups then only serve as examples. */
  readonly counted?: Tally;
}

export const rowsIn = (fetched: readonly Fetched[]): number => fetched.reduce((sum, { spool }) => sum + spool.rows, 0);

export const discard = (fetched: readonly Fetched[]): Promise<unknown> =>
  Promise.all(fetched.map(({ spool }) => rm(spool.path, { force: true })));
