import type { Sql } from "../../../adapters/sql.js";
import { DIFFERENCE_KINDS } from "../../model/result.js";
import type { Reader } from "../../runtime/link.js";
import type { Scratch } from "../../runtime/scratch.js";
import type { Fetched } from "../judge/evidence.js";
import { kindsIn } from "../judge/load.js";
import type { Tally } from "../judge/tally.js";
import type { DifferenceKind } from "../judge/verdicts.js";
import type { Plan } from "../plan/plan.js";
import { engineCanCount, joinDialect } from "./join-values.js";

/** Past this many differing rows, the engine is asked to count them. */
const MOST_FETCHED = 100_000;

/** How much of one slice's unequal rows has to travel. */
export interface Quota {
  /** With so many rows, the engine counts them. It is `Infinity` if all must be fetched. */
  readonly most: number;
  /** How many differences of each kind may be listed. */
  readonly examples: number;
  /** Pairs that are surely within a tolerance stay in the engine. */
  readonly dropsNear: boolean;
  /** Adds examples of each kind that the others have crowded out of pairs, or of groups without a key. */
  withEveryKind(
    first: Fetched,
    counted: Tally,
    reader: Reader,
    ofKind: (kind: DifferenceKind) => Sql,
  ): Promise<Fetched[]>;
}

export const quotaFor = (
  scratch: Scratch,
  plan: Plan,
  slices: number,
  examples: number,
  dropsNear: boolean,
): Quota => ({
  most: engineCanCount(plan) ? Math.max(Math.ceil(MOST_FETCHED / slices), examples * 4) : Infinity,
  examples,
  dropsNear,
  async withEveryKind(first, counted, reader, ofKind) {
    const kinds = DIFFERENCE_KINDS.filter((kind) => counted[kind] > 0);
    if (kinds.length === 1 || examples === 0) return [first];
    const found = await kindsIn(scratch, plan, first);
    const fetched = [first];
    for (const kind of kinds.filter((one) => found[one] < Math.min(examples, counted[one]))) {
      const spool = await reader.spool(joinDialect(plan).limit(ofKind(kind), examples));
      fetched.push({ ...first, spool, mayRepeat: true });
    }
    return fetched;
  },
});
