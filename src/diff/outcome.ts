import type { RunOptions } from "../../conf/request.js";
import type { Result } from "../model/result.js";
import type { Differences } from "./judge/differences.js";
import type { Plan } from "./plan/plan.js";

/** A finished comparison. Its differences can be read until the run ends. */
export interface Outcome {
  readonly result: Result;
  readonly plan: Plan;
  /** The plan before ages and a sample narrowed it. */
  readonly whole: Plan;
  readonly differences: Differences;
  readonly pending?: Differences;
  /** What differed at first, if ages, a sample or `--recheck` may have revised that. */
  readonly firstPass?: Differences;
  /** Those of its options that bear on what is written of it. */
  readonly options: Pick<RunOptions, "autoIntersect" | "boundsLists" | "includeUnchanged">;
}
