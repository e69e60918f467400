import type { RunOptions } from "../../../conf/request.js";
import { differencesIn } from "../../diff/judge/tally.js";
import { toDifference } from "../../diff/listed.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { RowDiff } from "../../diff/rows.js";
import type { Concentration } from "../../model/breakdown.js";
import type { Difference } from "../../model/result.js";
import type { Undecided } from "../../model/verdict.js";
import type { Book } from "./book.js";
import { concentrations } from "./concentration.js";
import { deltaOf, largestChanges, largestFirst } from "./largest.js";
import { changedPaths, columnsWithPaths, pathChanges } from "./nested.js";
import { withBreakdown, withTotalsOnly } from "./totals.js";

export { sumSides } from "./totals.js";

/** Fewer differences than this gather anywhere by chance. */
const LEAST_GATHERED = 5;
const MOST_LARGEST = 10;

const shownTotals = (plan: Plan) => (plan.breakdown?.totals ?? []).filter(({ name }) => !plan.masked.includes(name));

/** The differences to list, with their deltas and paths. With `--totals`, they are the largest of each kind. */
async function listed(
  plan: Plan,
  { differences }: RowDiff,
  most: number,
  nested: readonly number[],
): Promise<Difference[]> {
  const totals = shownTotals(plan);
  const order = totals[0] && largestFirst(differences.scratch, plan, totals[0]);
  return (await differences.firstBy(most, order)).map(({ printed, fetched }) => {
    const deltas = totals.map((column) => [column.name, deltaOf(plan, fetched, column)]).filter(([, delta]) => delta);
    const paths = pathChanges(plan, fetched, nested);
    return {
      ...toDifference(plan, printed),
      ...(deltas.length > 0 && { deltas: Object.fromEntries(deltas) }),
      ...(paths.length > 0 && { paths }),
    };
  });
}

/** The places in which the differences gather, unless the user has said how to group them. */
export async function gatherings(
  plan: Plan,
  diff: RowDiff,
  { summary, rowsPerSecond, maxLag }: Pick<RunOptions, "summary" | "rowsPerSecond" | "maxLag">,
): Promise<Concentration[]> {
  const isWanted = !plan.breakdown?.by.length && !summary;
  const mayGather = isWanted && plan.sides.length === 2 && differencesIn(diff.tally) >= LEAST_GATHERED;
  return mayGather ? concentrations(plan, diff, (rowsPerSecond ?? maxLag) !== undefined) : [];
}

interface Findings {
  readonly plan: Plan;
  readonly diff?: RowDiff;
  /** What `sumSides` gave. */
  readonly books?: readonly Book[];
  readonly gathered: readonly Concentration[];
}

/** Adds to a result where its differences are, and how much they amount to. */
export async function explainWhere(
  given: Undecided,
  { plan, diff, books, gathered }: Findings,
  options: Pick<RunOptions, "summary" | "samples">,
): Promise<Undecided> {
  const { breakdown } = plan;
  const by = (breakdown?.by ?? []).map(({ column, grain }) => (grain ? `${column.name}:${grain}` : column.name));
  const stated = by.length > 0 ? { ...given, settings: { ...given.settings, by } } : given;
  if (!diff) return breakdown && books ? withTotalsOnly(stated, plan, breakdown, books) : given;

  const found = breakdown ? await withBreakdown(stated, plan, breakdown, diff, books) : given;
  const most = options.summary ? 0 : options.samples;
  const nested = await columnsWithPaths(plan, diff);
  const paths = await changedPaths(plan, diff, nested);
  const largest = [];
  for (const column of shownTotals(plan)) {
    largest.push(...(await largestChanges(plan, diff.differences, column, Math.min(most, MOST_LARGEST))));
  }
  // A pattern of missing rows may have said the same.
  const places = gathered.filter(
    ({ range }) => !range || !found.missing_patterns?.some(({ rows }) => rows === differencesIn(diff.tally)),
  );
  return {
    ...found,
    ...(paths.length > 0 && { changed_paths: Object.fromEntries(paths) }),
    ...(nested.length + largest.length > 0 && { differences: await listed(plan, diff, most, nested) }),
    ...(largest.length > 0 && { largest_changes: largest }),
    ...(places.length > 0 && { concentrations: places }),
  };
}
