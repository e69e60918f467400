import { at } from "../../../adapters/errors.js";
import type { Sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import type { Scratch } from "../../runtime/scratch.js";
import type { Evidence } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import type { KeySpace } from "../ranges/conditions.js";
import { isSeekableOn, keyAxisOf } from "../ranges/key-axis.js";
import { cutSlices, type Slice, wholeTable } from "../ranges/slices.js";
import { largestSide, type Survey, surveyTables } from "../ranges/survey.js";
import { selfCheck } from "../self-check/self-check.js";
import type { PlannerOptions, Strategy } from "../strategy.js";
import { blockJoin } from "./block-join.js";
import { cellJoinFor } from "./cell-join.js";
import { mayDropNear } from "./changes.js";
import { groupRows, limitedGroupsQuery } from "./groups.js";
import { rowsWithFitKeys } from "./indexed-keys.js";
import { fitKeysOf } from "./key-bits.js";
import { countKeys, type KeyCount, needsKeyCheck } from "./key-check.js";
import { rowsWithDistinctHashes } from "./key-hashes.js";
import { rowsWithDistinctLowBits } from "./low-bits.js";
import { joinPairs, limitedPairsQuery } from "./pairs.js";
import { quotaFor } from "./quota.js";
import { canSetApart, joinAroundUnfitKeys } from "./unfit-keys.js";

/** A join of this many rows fits in memory. */
const SLICE_ROWS = 2 ** 19;
const NARROW_COLUMNS = 10;
const MOST_SLICES = 256;
/** The memory that a join needs for each cell of a side, if it is not to spill. Texts are taken to be short. */
const CELL_BYTES = 30;
const USUAL_MEMORY_BYTES = 2 ** 29;
const MOST_PASSES = 16;

function localSliceRows({ plan, axis }: KeySpace): number {
  const { memoryBytes = USUAL_MEMORY_BYTES } = at(plan.sides, 0).link.connection;
  // Without an index each slice is a scan, which still beats a join that spills.
  if (!axis?.isSeekable) return Math.ceil(memoryBytes / CELL_BYTES / plan.columns.length);
  // The row groups at a slice's ends are read twice, so narrow rows get longer slices.
  return plan.columns.length <= NARROW_COLUMNS ? 2 * SLICE_ROWS : SLICE_ROWS;
}

/** For slices that are each a whole scan: as few as memory allows. The slack keeps uneven keys from spilling into one more. */
const passRows = (rows: number, most: number) =>
  (1.02 * (rows + 1)) / Math.min(Math.ceil((rows + 1) / most), MOST_PASSES);

/** Both tables are in one engine, which drops the rows that are provably identical. */
export async function joindiff(
  scratch: Scratch,
  plan: Plan,
  keep: number,
  { dryRun, needsRegions }: PlannerOptions,
): Promise<Strategy> {
  const space: KeySpace = { plan, axis: keyAxisOf(plan) };
  const { axis } = space;
  const { link, dialect } = at(plan.sides, 0);
  const { billsByScan, inProcess, isRemote } = link.connection;
  const estimates = plan.sides.map(({ table }) => table.estimatedRows);
  const sliceRows = inProcess ? localSliceRows(space) : SLICE_ROWS;
  const canSlice =
    axis && (axis.isSeekable || inProcess) && !billsByScan && estimates.some((rows) => (rows ?? Infinity) > sliceRows);
  const unsurveyed: Survey = { rows: estimates, ranges: [] };
  const types = plan.columns.flatMap((column) => column.types);
  const [survey] = await Promise.all([
    canSlice ? surveyTables(space, SLICE_ROWS, dryRun) : unsurveyed,
    selfCheck(link, types, false),
  ]);
  const rows = largestSide(survey);
  const target = axis?.isSeekable ? Math.max(sliceRows, (rows ?? 0) / MOST_SLICES) : passRows(rows ?? 0, sliceRows);
  const mayBeNull = axis?.column.columns.some(({ nullable }) => nullable) ?? false;
  const slices =
    axis && survey.ranges.length > 0 ? cutSlices(survey.ranges, target, mayBeNull) : [wholeTable([], rows)];

  const canPair =
    dialect.fullJoin &&
    !billsByScan &&
    plan.sides.length === 2 &&
    plan.key.length > 0 &&
    2 * (plan.columns.length + 1) <= dialect.mostSelected;
  const dropsNear = canPair && (await mayDropNear(plan, dryRun));
  const quota = quotaFor(scratch, plan, slices.length, keep, dropsNear);
  const fetchesAll = quota.most === Infinity;
  const cellJoin = canPair && slices.length === 1 && fetchesAll ? cellJoinFor(plan, dropsNear) : undefined;

  /** A whole side's rows, if there is a shorter way to see that its keys are fit than to count the distinct ones. */
  async function rowsIfPlainlyFit(side: number, reader: Reader): Promise<number | undefined> {
    const ask = (query: Sql) => reader.rows(query);
    const isChecked = inProcess && !isRemote && needsKeyCheck(plan, side);
    const mayCountUp = isChecked && isSeekableOn(plan, at(plan.key, 0), side);
    const known = await (mayCountUp ? rowsWithDistinctLowBits(plan, side, ask) : rowsWithFitKeys(plan, side));
    // Keys within known, close ends are counted more quickly still.
    return known ?? (isChecked && !survey.isDense ? rowsWithDistinctHashes(plan, side, ask) : undefined);
  }

  /** Of the left side and of any other that needs a check. Nothing, if too many keys are unfit for a join. */
  async function checkKeys({ region, extent }: Slice, reader: Reader): Promise<KeyCount[] | undefined> {
    // Tables in this process hold still, so the survey's bounds are exact.
    const within = inProcess && survey.isDense ? extent : undefined;
    const counts = [];
    for (const side of [0, 1].filter((one) => one === 0 || needsKeyCheck(plan, one))) {
      const rows = region.length === 0 ? await rowsIfPlainlyFit(side, reader) : undefined;
      const count = rows ? { rows, unfit: 0 } : await countKeys(space, region, side, reader, within);
      if (count.unfit !== 0 && !canSetApart(plan, count)) return undefined;
      counts.push(count);
    }
    return counts;
  }

  // Where each slice is a whole scan, the keys are read once for all of them.
  const isInPasses = canPair && inProcess && !isRemote && slices.length > 1 && !axis?.isSeekable;
  const fit = isInPasses && !dryRun ? await fitKeysOf(space, survey, slices) : undefined;
  const passes = slices.filter(({ extent }) => extent).length;
  const blockRows = Math.max(sliceRows, Math.ceil(target));
  const byBlocks = fit && !needsRegions ? blockJoin(plan, fit.covering, { blockRows, passes, quota }) : undefined;

  async function byJoining(slice: Slice, reader: Reader): Promise<Evidence | undefined> {
    const { region } = slice;
    const counts = fit?.rows.get(slice)?.map((rows) => ({ rows, unfit: 0 })) ?? (await checkKeys(slice, reader));
    if (!counts) return undefined;
    const joined = counts.some(({ unfit }) => unfit !== 0)
      ? await joinAroundUnfitKeys({ space, region, quota }, counts, reader)
      : await joinPairs({ space, region, rows: at(counts, 0).rows, quota }, reader);
    return joined && { held: counts.map(({ rows }) => rows), ...joined };
  }

  async function work(slice: Slice, readers: Reader[]): Promise<Evidence> {
    const { region } = slice;
    const reader = at(readers, 0);
    const known = fit?.rows.get(slice);
    if (known?.every((rows) => rows === 0)) return { held: known, unchanged: 0, fetched: [] };
    const byCells = region.length === 0 ? await cellJoin?.run(reader) : undefined;
    const mayPair = canPair && region[0]?.kind !== "nulls";
    return byCells ?? (mayPair ? await byJoining(slice, reader) : undefined) ?? groupRows(space, region, quota, reader);
  }

  // An engine in this process already uses every core, and its memory is ours.
  const workers = Math.min(link.threads, inProcess ? (axis?.isSeekable ? 2 : 1) : Infinity);
  const { region } = at(slices, 0);
  return {
    algorithm: "joindiff",
    slices: byBlocks?.slices ?? slices,
    workers,
    rows: survey.rows,
    notes: [
      ...(byBlocks?.notes ?? [
        canPair
          ? "A full join, or a grouping where many keys repeat or are NULL."
          : "All sides are stacked and grouped, in one scan.",
      ]),
      ...(dropsNear ? ["The join drops the pairs that are surely within a tolerance."] : []),
      ...(fetchesAll ? [] : ["If very many rows differ, the engine counts them, and only examples travel."]),
      ...(slices.length > 1 && !byBlocks ? [`${slices.length} slices, ${workers} at a time.`] : []),
    ],
    warnings: () => [],
    firstQueries: () => [
      {
        side: 0,
        query:
          cellJoin?.query ??
          (canPair ? limitedPairsQuery({ space, region, quota }) : limitedGroupsQuery(space, region, quota)),
      },
    ],
    work: byBlocks?.work ?? work,
  };
}
