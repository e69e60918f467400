import type { ErrorCode } from "../../adapters/errors.js";
import type { Cells, Difference, GapKind, RowCounts, TableResult } from "./result.js";

/** Of one comparison, a history keeps this many runs, this many keys that differ, and as many that have healed. */
export const MOST_RUNS = 10_000;
export const MOST_KEYS = 10_000;

export type Verdict = TableResult["result"];

/** Whether a run found out if the sources agree. */
export const isConclusive = (verdict: Verdict): boolean => ["same", "different", "missing"].includes(verdict);

/** One pair of tables, as one run of the configuration compares it. */
export interface PastComparison {
  id: string;
  name: string;
  sources: string[];
  /** Of its latest run. */
  result: Verdict;
  /** When the runs began to give that result. It outlives those runs. */
  since: string;
  last_run_at: string;
  /** The latest run that was neither an error nor inconclusive. */
  last_success_at: string | null;
  /** Why the latest run could show no key to have healed. */
  note?: string;
}

export interface PastRun {
  /** The `id` of its comparison. */
  comparison: string;
  name: string;
  started_at: string;
  result: Verdict;
  /** Null if no rows were compared. */
  rows: RowCounts | null;
  gaps: GapKind[];
  seconds: number | null;
  error?: string;
  code?: ErrorCode;
}

/** A time during which a key differed. A key that differs again after healing has another entry. */
export interface PastKey {
  comparison: string;
  name: string;
  key: Cells;
  /** `unconfirmed`: the latest run did not see it differ, and could not show that it has healed. */
  status: "open" | "unconfirmed" | "healed";
  /** As it was last seen. */
  kind: Difference["kind"];
  columns: string[];
  first_seen: string;
  last_seen: string;
  healed_at: string | null;
  /** How many runs saw it differ. */
  runs: number;
}

/** What `datadiff history --json` prints. Runs and keys come oldest first. */
export interface History {
  format: "datadiff.history";
  version: 1;
  comparisons: PastComparison[];
  runs: PastRun[];
  keys: PastKey[];
}
