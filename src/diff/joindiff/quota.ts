import type { Plan } from "../plan/plan.js";
import { engineCanCount } from "./join-values.js";

/** Past this many differing rows, the engine is asked to count them. */
const MOST_FETCHED = 100_000;

/** How much of one slice's differences has to travel. */
export interface Quota {
  /** With so many rows, the engine counts them. It is `Infinity` if all must be fetched. */
  readonly most: number;
  /** How many differences of each kind may be listed. */
  readonly examples: number;
}

export const quotaFor = (plan: Plan, slices: number, examples: number): Quota => ({
  most: engineCanCount(plan) ? Math.max(Math.ceil(MOST_FETCHED / slices), examples * 4) : Infinity,
  examples,
});
