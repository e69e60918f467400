import type { SavedFailure } from "./events.js";
import type { Result, RunResult } from "./result.js";

/** One time through the comparisons of a watch. */
export interface Cycle {
  /** From 1, since the watch started. */
  cycle: number;
  started_at: string;
  seconds: number;
  result: RunResult["result"];
  /** What the same comparison would have exited with. */
  exit_code: number;
  /** What `--output json` would have held. */
  report: Result | RunResult | SavedFailure;
}

/** A cycle in which the verdict on some table was another than before. */
export interface VerdictChange extends Pick<Cycle, "started_at" | "result" | "exit_code" | "report"> {
  /** It stays the same if the change has to be given again. */
  id: string;
  /** A table that was not there before counts as `same`, and one that is no longer as `gone`. */
  tables: { name: string; from: string; to: string }[];
}
