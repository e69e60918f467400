import { at } from "../../../adapters/errors.js";
import { isTextual } from "../../../adapters/kinds.js";
import { counted } from "../../model/words.js";
import type { Plan } from "../plan/plan.js";
import { halve } from "../ranges/halve.js";
import { keyAxisOf } from "../ranges/key-axis.js";
import { sampleSlices } from "../ranges/sampled.js";
import { cutSlices, type Slice, wholeTable } from "../ranges/slices.js";
import { largestSide, surveyTables } from "../ranges/survey.js";
import type { Strategy } from "../strategy.js";

/** About a second's work for a server. */
export const MOST_SLICE_ROWS = 2 ** 17;
const [USUAL_SLICES, MOST_SLICES] = [256, 2 ** 16];
/** Without an index each slice is a scan, and one that picks its rows by their hash is a dear one. */
const [MOST_RANGE_SCANS, MOST_HASH_SCANS] = [64, 16];

/** From a tenth of a second's rows to a whole second's, so that the load is even and the slices are not too many. */
function sliceRowsAt(rowsPerSecond: number, rows: number): number {
  const even = Math.max(rowsPerSecond / 10, Math.min(rowsPerSecond, rows / USUAL_SLICES), rows / MOST_SLICES);
  return Math.ceil(Math.min(even, MOST_SLICE_ROWS));
}

/** Whether counting the tables' rows would itself be a long statement. A sample has few, whatever the table's size. */
export const isLarge = ({ sides }: Plan): boolean =>
  sides.some(
    ({ table, link, restrictions }) =>
      !link.connection.inProcess && !restrictions.includes("sample") && (table.estimatedRows ?? 0) > MOST_SLICE_ROWS,
  );

async function halved(plan: Plan, slice: Slice, target: number): Promise<Slice[]> {
  const halves = (slice.rows ?? 0) > target ? await halve(plan, slice) : [];
  if (halves.length === 0) return [slice];
  return (await Promise.all(halves.map((half) => halved(plan, half, target)))).flat();
}

/** Slices that are each read in a moment, and a warning if the tables do not allow that. */
export async function shortSlices(
  plan: Plan,
  strategy: Strategy,
  rowsPerSecond: number,
): Promise<{ slices: readonly Slice[]; warning?: string }> {
  if (plan.sides.some(({ link }) => link.connection.billsByScan)) {
    return {
      slices: strategy.slices,
      warning: "The table was read at once, since each slice would be billed as a scan.",
    };
  }
  const rows = largestSide({ rows: strategy.rows, ranges: [] });
  const mustCount = rows === undefined || (strategy.algorithm === "joindiff" && !isLarge(plan));
  if (!mustCount && rows <= sliceRowsAt(rowsPerSecond, rows)) return { slices: strategy.slices };

  const space = { plan, axis: keyAxisOf(plan) };
  const { axis } = space;
  const rough = await surveyTables(space, Infinity, isLarge(plan) && axis?.isSeekable !== false);
  const all = largestSide(rough) ?? 0;
  const target = sliceRowsAt(rowsPerSecond, all);
  if (all <= target) return { slices: [wholeTable(rough.ranges, all)] };
  const mayBeNull = axis?.column.columns.some(({ nullable }) => nullable) ?? false;
  // Only a unique integer has at most one row to a value, so that no range of a dense key can be crowded.
  const isEven =
    rough.isDense &&
    plan.key.length === 1 &&
    plan.provenUnique.includes(true) &&
    axis?.column.types[0]?.kind === "integer";
  if (axis?.isSeekable && isEven) return { slices: cutSlices(rough.ranges, target, mayBeNull) };

  // A join cannot pair rows that two collations put in different slices.
  if (strategy.algorithm === "hashdiff" || !plan.key.some(({ types }) => types.some(isTextual))) {
    // The index is walked without the filters, under which a step could be as long as the table.
    const unfiltered = isLarge(plan) ? { ...plan, sides: plan.sides.map((side) => ({ ...side, filters: [] })) } : plan;
    const side = rough.rows.indexOf(all);
    const sampled = await sampleSlices(unfiltered, { side, rows: all, target, inAnyOrder: all <= MOST_SLICE_ROWS });
    if (sampled) return { slices: sampled };
  }

  const { ranges } = axis ? await surveyTables(space, target) : rough;
  const isIndexed = axis?.isSeekable && ranges.length > 0;
  const size = isIndexed ? target : Math.max(target, all / MOST_RANGE_SCANS);
  const coarse = ranges.length > 0 ? cutSlices(ranges, size, mayBeNull) : [wholeTable([], all)];
  // What is left too large has no ranges, or is one value of the key's first column.
  const finer = coarse.map((slice) => {
    const { rows: own = 0 } = slice;
    const isCrowded = ranges.length === 0 || own > 2 * size;
    return isCrowded ? halved(plan, slice, Math.max(target, own / MOST_HASH_SCANS)) : [slice];
  });
  const slices = (await Promise.all(finer)).flat();
  if (all <= MOST_SLICE_ROWS || (isIndexed && slices.length === coarse.length)) return { slices };
  const { title } = at(plan.sides, 0);
  const warning = `No index serves ranges of the key on every side, so the ${counted(slices.length, "slice")} of ${title} read more rows than they compared, and a statement may have been long.`;
  return { slices, warning };
}
