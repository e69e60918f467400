import { at } from "../../../adapters/errors.js";
import { isTextual } from "../../../adapters/kinds.js";
import { counted } from "../../model/words.js";
import type { Plan } from "../plan/plan.js";
import { type KeySpace, spaceAlong } from "../ranges/conditions.js";
import { halve } from "../ranges/halve.js";
import { keyAxisOf } from "../ranges/key-axis.js";
import { sampleSlices } from "../ranges/sampled.js";
import { cutSlices, type Slice, wholeTable } from "../ranges/slices.js";
import { largestSide, surveyTables } from "../ranges/survey.js";
import type { Strategy } from "../strategy.js";

/** About a second's work for a server. */
const MOST_SLICE_ROWS = 2 ** 17;
const [USUAL_SLICES, MOST_SLICES] = [256, 2 ** 16];
/** Without an index each slice is a scan, and one that picks its rows by their hash is a dear one. */
const [MOST_RANGE_SCANS, MOST_HASH_SCANS] = [64, 16];
/** Each costs a scan, to see how its values are spread. */
const MOST_COLUMNS_TRIED = 3;

interface Cut {
  readonly slices: readonly Slice[];
  /** Each is found without reading the rows of the others. */
  readonly isIndexed?: boolean;
}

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

const mayBeNull = ({ axis }: KeySpace) => axis?.column.columns.some(({ nullable }) => nullable) ?? false;

/** Ranges of the axis, of `target` rows where an index serves them. One that is a single crowded value is larger. */
async function byRanges(space: KeySpace, rows: number, target: number) {
  const { ranges } = space.axis ? await surveyTables(space, target) : { ranges: [] };
  const size = space.axis?.isSeekable ? target : Math.max(target, rows / MOST_RANGE_SCANS);
  const slices = ranges.length > 0 ? cutSlices(ranges, size, mayBeNull(space)) : [];
  return { slices, isCrowded: (slice: Slice) => (slice.rows ?? 0) > 2 * size };
}

/** Rows that pair are equal in every column that pairs them, so the ranges of any one keep them together. */
async function alongOtherColumn(plan: Plan, rows: number, target: number) {
  const others = [...plan.identity.keys()].slice(Math.min(plan.key.length, 1));
  const spaces = others.map((column) => ({ column, ...spaceAlong(plan, column) })).filter(({ axis }) => axis);
  spaces.sort((a, b) => Number(b.axis?.isSeekable) - Number(a.axis?.isSeekable));
  for (const { column, ...space } of spaces.slice(0, MOST_COLUMNS_TRIED)) {
    const { slices, isCrowded } = await byRanges(space, rows, target);
    if (slices.length < 2 || slices.some(isCrowded)) continue;
    const along = ({ region, rows }: Slice): Slice => {
      const cuts = region.filter((cut) => cut.kind === "span" || cut.kind === "nulls");
      return { region: [{ kind: "along", column, cuts }], rows };
    };
    return { slices: slices.map(along), isIndexed: space.axis?.isSeekable };
  }
  return undefined;
}

/** The first way to cut that the tables allow, from the cheapest on. */
async function cut(plan: Plan, isJoined: boolean, rowsPerSecond: number): Promise<Cut> {
  const space = { plan, axis: keyAxisOf(plan) };
  const { axis } = space;
  const survey = await surveyTables(space, Infinity, isLarge(plan) && axis?.isSeekable !== false);
  const rows = largestSide(survey) ?? 0;
  const target = sliceRowsAt(rowsPerSecond, rows);
  if (rows <= target) return { slices: [wholeTable(survey.ranges, rows)] };

  // A unique integer has at most one row to a value, so no range of a dense one can be crowded.
  const isCounter =
    plan.key.length === 1 && plan.provenUnique.includes(true) && axis?.column.types[0]?.kind === "integer";
  if (isCounter && axis.isSeekable && survey.isDense) {
    const ranges = survey.ranges.map((range) => ({
      ...range,
      rows: Math.min(range.rows, Number(range.high - range.low)),
    }));
    return { slices: cutSlices(ranges, target, mayBeNull(space)), isIndexed: true };
  }

  // A join cannot pair rows that two collations put in different slices.
  if (!isJoined || !plan.key.some(({ types }) => types.some(isTextual))) {
    // The index is walked without the filters, under which a step could be as long as the table.
    const unfiltered = isLarge(plan) ? { ...plan, sides: plan.sides.map((side) => ({ ...side, filters: [] })) } : plan;
    const side = survey.rows.indexOf(rows);
    const slices = await sampleSlices(unfiltered, {
      side,
      rows,
      target,
      inAnyOrder: rows <= MOST_SLICE_ROWS,
      isPaced: true,
    });
    if (slices) return { slices, isIndexed: true };
  }

  const { slices, isCrowded } = await byRanges(space, rows, target);
  if (slices.length > 0 && !slices.some(isCrowded)) return { slices, isIndexed: axis?.isSeekable };
  const other = await alongOtherColumn(plan, rows, target);
  if (other) return other;

  const whole = wholeTable([], rows);
  // To pick rows by their own hash, each slice would hash them all, which takes as long as comparing them.
  if (plan.key.length === 0 && rows > MOST_SLICE_ROWS) return { slices: [whole] };
  const halves = (slice: Slice) => halved(plan, slice, Math.max(target, (slice.rows ?? 0) / MOST_HASH_SCANS));
  const finer =
    slices.length > 0 ? slices.map((slice) => (isCrowded(slice) ? halves(slice) : [slice])) : [halves(whole)];
  return { slices: (await Promise.all(finer)).flat() };
}

/** Slices that are each read in a moment, and a warning if the tables do not allow that. */
export async function shortSlices(
  plan: Plan,
  strategy: Strategy,
  rowsPerSecond: number,
): Promise<{ slices: readonly Slice[]; warning?: string }> {
  const { title } = at(plan.sides, 0);
  if (plan.sides.some(({ link }) => link.connection.billsByScan)) {
    return {
      slices: strategy.slices,
      warning: `${title} was read at once, since each slice would be billed as a scan.`,
    };
  }
  const isJoined = strategy.algorithm === "joindiff";
  // A join of small tables goes by their statistics, which may be stale.
  const known = isJoined ? undefined : largestSide({ rows: strategy.rows, ranges: [] });
  if (known !== undefined && known <= sliceRowsAt(rowsPerSecond, known)) return { slices: strategy.slices };
  const { slices, isIndexed } = await cut(plan, isJoined, rowsPerSecond);
  if (isIndexed || slices.reduce((sum, { rows = 0 }) => sum + rows, 0) <= MOST_SLICE_ROWS) return { slices };
  const how = slices.length > 1 ? `scanned for each of ${counted(slices.length, "slice")}` : "read at once";
  return {
    slices,
    warning: `No index serves ranges of the key on every side, so ${title} was ${how}, in statements that may be long.`,
  };
}
