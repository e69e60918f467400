type Cells = Record<string, string | null>;

/** The sums of one column, as exact decimals. left + removed + added + changed = right. */
export interface Total {
  left: string;
  right: string;
  removed: string;
  added: string;
  /** In `--mode totals`, which pairs no rows, it is the whole gap. */
  changed: string;
  /** The part of `changed` that is in rows which count as unchanged, being within a tolerance. */
  tolerated?: string;
  /** The part of `changed` that no differing row accounts for: the tables were written to during the run. */
  unexplained?: string;
}

/** The rows that share the values of `--by`. A row that changes group is counted under its left value. */
export interface Group {
  by: Cells;
  removed: number;
  added: number;
  changed: number;
  /** With `--totals` or `--mode totals`: each side's rows. */
  rows?: { left: number; right: number };
  /** A row's amounts are under each side's own values. */
  totals?: Record<string, Total>;
  /** In `--mode totals`: whether a count or a sum differs. */
  differs?: boolean;
}

/** What one row adds to the gap in a column of `--totals`. */
export interface AmountChange {
  kind: "changed" | "removed" | "added";
  key: Cells;
  column: string;
  left: string | null;
  right: string | null;
  delta: string;
}

/** The differences gather in a value or a range that holds a far smaller share of the table. */
export interface Concentration {
  column: string;
  value?: string | null;
  /** In the place of `value`. Both ends are included. */
  range?: { from: string; to: string };
  /** Differing rows in it, among those that were looked at. */
  rows: number;
  /** How many differing rows were looked at, if not all. */
  sampled?: number;
  /** The share of all rows that is in it, or at most so much where `is_bound` is set. */
  table_share: number;
  is_bound?: true;
  /** The share is that of the table's first so many rows. */
  first_rows?: number;
}

/** One changed place in a nested value. */
export interface PathChange {
  column: string;
  /** Such as `payload.items[2].price`. */
  path: string;
  /** By source name, as JSON. Null where that source has nothing there. */
  values: Cells;
}

/** The fields of a result that say where the differences are, and how much they amount to. */
export interface Breakdown {
  totals?: Record<string, Total>;
  /** Largest first. Without totals, only those that have a difference. */
  groups?: Group[];
  /** In `--mode totals`: the groups in which a count or a sum differs. Without `--by`, the table is one group. */
  differing_groups?: number;
  largest_changes?: AmountChange[];
  concentrations?: Concentration[];
  /** Like `changed_columns`, for places in nested values. `[]` stands for any item of an array. */
  changed_paths?: Record<string, number>;
}
