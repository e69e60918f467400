import type { Workspace } from "../runtime/workspace.js";
import { chooseStrategy } from "./choose.js";
import { withFilesSorted } from "./hashdiff/sorted-files.js";
import type { Evidence } from "./judge/evidence.js";
import { Judge } from "./judge/judge.js";
import type { Judgement } from "./judge/judgement.js";
import type { Plan } from "./plan/plan.js";
import { workThrough } from "./scan.js";
import type { PlannerOptions, Strategy } from "./strategy.js";

/** Puts another strategy in the place of the chosen one, such as one that remembers its finished slices. */
export type Adapt = (strategy: Strategy, plan: Plan, keep: number) => Promise<Strategy>;

export interface Search extends PlannerOptions {
  /** How many differences of each kind will be read; it may be `Infinity`. */
  readonly keep: number;
  /** The search may stop when it has this many. */
  readonly limit?: number;
  readonly adapt?: Adapt;
}

/** One look at the rows of a plan: the engines narrow them down, and the judge decides. */
export async function findDifferences(
  workspace: Workspace,
  plan: Plan,
  search: Search,
  settled?: Evidence,
): Promise<Judgement & { strategy: Strategy }> {
  const { keep, limit, adapt } = search;
  const newJudge = () => new Judge(workspace.scratch, plan, limit ?? keep, limit);
  async function look(searched: Plan) {
    const chosen = await chooseStrategy(
      workspace,
      searched,
      { ...search, needsRegions: Boolean(adapt) },
      limit ?? keep,
    );
    const strategy = (await adapt?.(chosen, searched, keep)) ?? chosen;
    for (const note of strategy.notes) workspace.log("info", note);
    return { strategy, found: await workThrough(workspace, searched, { ...strategy, settled }, newJudge) };
  }
  // A scan that is paced, or kept for a later run, has slices of the sources as they are.
  const { strategy, found } = await (adapt ? look(plan) : withFilesSorted(workspace, plan, search, look));
  await strategy.finish?.(!found.overLimit);
  return { ...found, strategy };
}
