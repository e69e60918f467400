import type { LooseningOptions } from "../../diff/plan/loosening.js";
import type { CauseTest } from "../../model/cause-rule.js";
import type { CauseKind } from "../../model/result.js";
import type { PlannedColumn } from "../../model/shape.js";

/** A changed cell, as reports print it. */
export interface Values {
  readonly left: string | null;
  readonly right: string | null;
}

export interface Change extends Values {
  /** The two as the judge got them. */
  readonly fetched: readonly (string | null)[];
}

/** An option that may accept some changes. It is suggested only once it has been tried on them. */
export type Remedy =
  | {
      readonly kind: "loosen";
      readonly option: keyof LooseningOptions;
      readonly value: string | true;
      readonly hides: string;
    }
  | { readonly kind: "zone"; readonly side: number; readonly zone: string }
  | { readonly kind: "factor"; readonly side: number; readonly ratio: number; readonly places?: number };

/** The column whose changes are being explained. */
export interface ChangedColumn {
  readonly column: PlannedColumn;
  /** The names of the two sources. */
  readonly left: string;
  readonly right: string;
  /** All changes in hand, including those that are explained already. */
  readonly total: number;
}

export interface Explanation {
  readonly cause: CauseKind;
  readonly changes: readonly Change[];
  readonly detail: string;
  /** What its changes pass. */
  readonly match?: CauseTest;
  /** Its place among those of the column, in the order in which they were found. */
  readonly rank?: number;
  /** A likely reason, which follows the detail as a question. */
  readonly guess?: string;
  /** Of equally good ones, the first is suggested. */
  readonly remedies?: readonly Remedy[];
}

/** Finds what some of the changes have in common. */
export type Detector = (changes: readonly Change[], context: ChangedColumn) => Explanation | undefined;

/** A pattern that a few random changes could fit counts only if a good part of them do. */
export const isSignificant = (found: number, { total }: ChangedColumn): boolean =>
  found === total || (found >= 2 && found >= total / 4);
