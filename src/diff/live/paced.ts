import { counted } from "../../model/words.js";
import type { Search } from "../find.js";
import type { Plan } from "../plan/plan.js";
import type { ScanningStrategy } from "../scan.js";
import { Pace } from "./pace.js";
import { scanAtPace } from "./paced-scan.js";
import { isLarge, shortSlices } from "./short-slices.js";

/** Turns a search into one that reads short slices, each in a snapshot of its own, at a pace. */
export type Paced = (plan: Plan, search: Search) => Search;

export function pacedBy(...terms: ConstructorParameters<typeof Pace>): Paced {
  const pace = new Pace(...terms);
  return (plan, search) => ({
    ...search,
    // Checksums take slices of any kind of key.
    algorithm: search.algorithm === "auto" ? "hashdiff" : search.algorithm,
    // The planner then goes by statistics and indexes.
    dryRun: isLarge(plan),
    // What a second reading finds is merged with all that the first did.
    keep: Infinity,
    async adapt(chosen, rows, keep): Promise<ScanningStrategy> {
      const { slices, warning } = await shortSlices(rows, chosen, pace.rowsPerSecond);
      const short = {
        ...chosen,
        slices,
        notes: [`${chosen.algorithm}, in ${counted(slices.length, "paced slice")} with a snapshot each.`],
        warnings: () => [...chosen.warnings(), ...(warning ? [warning] : [])],
      };
      const strategy = (await search.adapt?.(short, rows, keep)) ?? short;
      return {
        ...strategy,
        scan: (monitor, whole, newJudge) => scanAtPace(monitor, rows, whole, newJudge, pace, short),
      };
    },
  });
}
