import type { RunOptions } from "../../conf/request.js";
import type { SourceLedger } from "../model/ledger.js";
import { allFinished } from "../runtime/link.js";
import type { Workspace } from "../runtime/workspace.js";
import { assertUnchanged } from "../source/side.js";
import { findDifferences, type Search } from "./find.js";
import { withoutCommonRows } from "./identical/cancel.js";
import type { Evidence } from "./judge/evidence.js";
import { type Judgement, withLimit } from "./judge/judgement.js";
import { differencesIn } from "./judge/tally.js";
import { ledgerOf } from "./ledger.js";
import { setAsideRecent } from "./live/recent.js";
import { lookAgain } from "./live/second-look.js";
import type { Selection } from "./live/select.js";
import { mayHaveDuplicates, type Plan } from "./plan/plan.js";
import { leavesChoice, type Strategy } from "./strategy.js";

export interface RowDiff extends Judgement {
  readonly strategy: Strategy;
  readonly ledger: SourceLedger[];
  /** False if a sample, `--head` or `--limit` left rows out. */
  readonly complete: boolean;
  /** What differed at first, if later steps may have revised that. */
  readonly firstPass?: Judgement["differences"];
}

export interface RowOptions extends Search, Pick<RunOptions, "recheck" | "sync" | "maxLag" | "rowsPerSecond"> {}

type Step = (found: Judgement) => Promise<Judgement>;

/** What the options for live tables need. Finding the replicas comes first, so that a wrong pair costs no scan. */
async function liveParts(workspace: Workspace, { sides }: Plan, { sync, maxLag, rowsPerSecond }: RowOptions) {
  const replicas =
    (sync ?? maxLag) === undefined
      ? undefined
      : await (await import("./live/replicas.js")).Replicas.of(workspace, sides);
  if ((rowsPerSecond ?? maxLag) === undefined) return { replicas };
  const lag = replicas && maxLag !== undefined ? { replicas, most: maxLag } : undefined;
  return { replicas, paced: (await import("./live/paced.js")).pacedBy(workspace, rowsPerSecond, lag) };
}

/** What is done with the differences of the first look, in order. */
function laterSteps(
  workspace: Workspace,
  { whole, isRecent, maySplitKeys }: Selection,
  { recheck, sync, algorithm, bisectionFactor, bisectionThreshold }: RowOptions,
  { replicas, paced }: Awaited<ReturnType<typeof liveParts>>,
): Step[] {
  const looking = { algorithm, bisectionFactor, bisectionThreshold, paced };
  const setAside: Step = (found) => setAsideRecent(workspace.scratch, whole, isRecent ?? [], found);
  // A stale copy lies outside the window of ages, so its row looks removed until it is sought among all rows.
  const seekPartners: Step = async (found) => {
    const isSettled =
      !whole.sides.some((_, side) => mayHaveDuplicates(whole, side)) &&
      differencesIn(found.tally) === found.tally.changed;
    return isSettled ? found : lookAgain(workspace, whole, found, looking);
  };
  const waitAndLook: Step = async (found) => {
    const { afterCatchingUp, afterDelay } = await import("./live/settle.js");
    return setAside(
      replicas && sync !== undefined
        ? await afterCatchingUp(workspace, whole, found, looking, replicas, sync)
        : await afterDelay(workspace, whole, found, looking, recheck ?? 0),
    );
  };
  return [
    ...(maySplitKeys ? [seekPartners] : []),
    ...(isRecent ? [setAside] : []),
    ...((recheck ?? sync) === undefined ? [] : [waitAndLook]),
  ];
}

/**
 * Compares the selected rows, and accounts for all of them. `explain` may start on a diff whose proof is still under way,
 * and is called again if that fails, so it must only read.
 */
export async function diffRows<T extends RowDiff>(
  workspace: Workspace,
  selection: Selection,
  options: RowOptions,
  explain: (diff: RowDiff) => Promise<T>,
): Promise<T> {
  const { plan } = selection;
  const live = await liveParts(workspace, plan, options);
  const steps = laterSteps(workspace, selection, options, live);
  const counting = allFinished(plan.sides.map(async (side) => side.countStored(workspace.signal)));
  counting.catch(() => {}); // the reader's own error says more
  // Later steps need every difference, and those that pass must not use up the limit.
  const unpaced = steps.length > 0 ? { ...options, limit: undefined, keep: Infinity } : options;
  const search = live.paced?.(plan, unpaced) ?? unpaced;
  const find = (rows: Plan, settled?: Evidence) => findDifferences(workspace, rows, search, settled);

  async function conclude(first: Awaited<ReturnType<typeof find>>): Promise<T> {
    assertUnchanged(plan.sides);
    const witnesses = await counting;
    ledgerOf(plan, first, witnesses); // throws if rows were lost
    let found: Judgement = first;
    for (const step of steps) found = await step(found);
    found = await withLimit(found, options.limit);
    // After a wait, a file may rightly hold other rows than its witness saw.
    const ledger = ledgerOf(plan, found, options.recheck === undefined ? witnesses : []);
    const isCut = found.overLimit !== undefined || plan.sides.some(({ table }) => table.isPartial);
    return explain({
      ...found,
      firstPass: steps.length > 0 ? first.differences : undefined,
      strategy: first.strategy,
      ledger,
      complete: !isCut && selection.sampledFrom === undefined,
    });
  }

  // Slices that were kept for a later run are slices of the whole tables.
  if (!leavesChoice(search) || search.adapt) return conclude(await find(plan));
  // A step may wait, which is not to be done twice.
  if (steps.length > 0) return conclude(await withoutCommonRows(workspace, plan, find));
  return withoutCommonRows(workspace, plan, async (rest, settled) => conclude(await find(rest, settled)));
}
