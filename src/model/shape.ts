import type { Column } from "../../adapters/kinds.js";
import type { Comparison } from "./values/rule.js";

export interface PlannedColumn extends Comparison {
  readonly name: string;
  /** One per side. */
  readonly columns: readonly Column[];
}

/** Whether its changes are told by path. */
export const isNested = ({ rule, loosening }: PlannedColumn): boolean =>
  rule === "json" || loosening.paths !== undefined;

/** The columns of a compared row and the rule for each. It knows no table, so it is all that the judge is told. */
export interface RowShape {
  readonly sides: readonly { readonly name: string }[];
  /** The key's columns, then the others. */
  readonly columns: readonly PlannedColumn[];
  /** Empty when whole rows are compared. */
  readonly key: readonly PlannedColumn[];
  /** What pairs rows: the key, or with none, every column. */
  readonly identity: readonly PlannedColumn[];
  /** False with no key, or with `--assume-unique-key`. */
  readonly countsDuplicates: boolean;
  /** Columns whose values no output may show. */
  readonly masked: readonly string[];
}
