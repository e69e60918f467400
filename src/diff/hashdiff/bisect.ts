import { at } from "../../../adapters/errors.js";
import type { Fetched } from "../judge/evidence.js";
import {
  type Axis,
  type BucketId,
  ceilDivide,
  FARTHEST,
  type Grid,
  HASH_POSITIONS,
  larger,
  type Region,
  smaller,
} from "../ranges/region.js";
import type { Slice } from "../ranges/slices.js";

/** A level returns at most about this many buckets. */
export const MOST_BUCKETS = 2 ** 18;

/** Sampled bounds serve until their buckets are this many times the size that is wanted. */
const COARSEST = 6;

export interface Bucket {
  readonly id: BucketId;
  /** Per side. */
  readonly rows: readonly number[];
  /** Every side has the same rows in it, and no key twice. */
  readonly isSettled: boolean;
}

/** The two questions that bisection asks. Both see one snapshot of each side. */
export interface BucketQueries {
  readonly sides: number;
  checksums(region: Region, grid: Grid): Promise<Bucket[]>;
  /** One for each side. */
  fetch(region: Region): Promise<Fetched[]>;
}

export interface Tuning {
  /** The rows that a bucket of the first level should hold. */
  readonly leaf: number;
  /** The same between sampled keys. */
  readonly sampledLeaf: number;
  /** A bucket of no more rows is fetched, not split. */
  readonly threshold: number;
  /** With more rows than this to a position of the key, buckets are cut in another way. By default the threshold. */
  readonly crowded?: number;
  /** Buckets per split, if the user chose. */
  readonly factor?: number;
  /** Fetching this many rows costs less than another level. */
  readonly cheapFetch: number;
  /** With more than this share of its rows in unequal buckets, the whole slice is fetched. */
  readonly fetchAllAbove: number;
  /** Keys that cannot be cut by range are spread well on the `text` axis. */
  readonly hasTextAxis?: boolean;
  /** The extent is rough, and the engines can clamp positions. */
  readonly mayClamp?: boolean;
}

export interface Bisection {
  /** Per side. */
  held: number[];
  unchanged: number;
  readonly fetched: Fetched[];
  /** Most rows lay in unequal buckets. */
  mostlyUnequal: boolean;
  /** How many buckets were fetched. Each holds a difference or more. */
  unequal: number;
}

/** A fetch did not return the rows that its buckets had: the table changed, or an engine's order misled its index. */
class Moved extends Error {}

const sizeOf = ({ rows }: Bucket) => Math.max(...rows);
const rowsIn = (buckets: readonly Bucket[]) => buckets.reduce((sum, bucket) => sum + sizeOf(bucket), 0);
export const isMostlyUnequal = (buckets: readonly Bucket[]): boolean =>
  rowsIn(buckets.filter(({ isSettled }) => !isSettled)) > rowsIn(buckets) / 2;

/** The largest power of the radix that is no more than `most`. Powers nest, so a finer bucket implies its coarser one. */
function power(radix: number, most: bigint): bigint {
  let width = 1n;
  while (width * BigInt(radix) <= most) width *= BigInt(radix);
  return width;
}

function widthFor(positions: bigint, buckets: number, { factor }: Tuning): bigint {
  if (factor) return power(factor, positions - 1n);
  // The nearest power of two, not the next below.
  return power(2, (ceilDivide(positions, BigInt(Math.ceil(Math.min(Math.max(buckets, 1), MOST_BUCKETS)))) * 7n) / 5n);
}

const hashGrid = (buckets: number, tuning: Tuning, axis: Axis = "hash"): Grid => ({
  axis,
  origin: 0n,
  end: HASH_POSITIONS,
  width: widthFor(HASH_POSITIONS, buckets, tuning),
  hasOutside: false,
});

/** It leaves room at both ends, for the keys that a sample missed. From an origin of 0, nothing has to be subtracted. */
function clampedGrid({ low, high }: NonNullable<Slice["extent"]>, width: bigint): Grid {
  const room = (high - low) / 4n;
  const clamp = { least: larger(low < 0n ? -FARTHEST : 0n, low - room), most: smaller(FARTHEST, high + room) };
  return { axis: "key", origin: smaller(0n, clamp.least), end: clamp.most + 1n, width, hasOutside: false, clamp };
}

export function firstGrid({ region, extent, bounds = [], rows }: Slice, tuning: Tuning): Grid {
  const buckets = rows === undefined ? MOST_BUCKETS / 4 : rows / tuning.leaf;
  if (bounds.length > 0 && bounds.length >= buckets / COARSEST) {
    return { axis: "sampled", origin: 0n, end: BigInt(bounds.length + 1), width: 1n, hasOutside: false, bounds };
  }
  // A first key column with few values, such as a tenant's number, cannot make small buckets.
  if (!extent || (rows ?? 0) > Number(extent.high - extent.low) * (tuning.crowded ?? tuning.threshold)) {
    return hashGrid(buckets, tuning, tuning.hasTextAxis ? "text" : "hash");
  }
  const [cut] = region;
  const isClosed = cut?.kind === "span" && cut.low === extent.low && cut.high === extent.high;
  const width = widthFor(extent.high - extent.low, buckets, tuning);
  if (tuning.mayClamp && !cut) return clampedGrid(extent, width);
  return { axis: "key", origin: extent.low, end: extent.high, width, hasOutside: !isClosed };
}

/** Nothing, when splitting again would not help. */
function nextGrid(grid: Grid, large: readonly Bucket[], largestBefore: number, tuning: Tuning): Grid | undefined {
  const largest = large.reduce((most, bucket) => Math.max(most, sizeOf(bucket)), 0);
  const leaf = Math.min(tuning.leaf, tuning.threshold / 8);
  const parts = Math.max(2, Math.min(largest / leaf, MOST_BUCKETS / large.length));
  const isStuck = grid.axis === "text" || grid.width === 1n || (!tuning.factor && largest > largestBefore * 0.9);
  if (isStuck) return grid.axis !== "hash" ? hashGrid(Math.max(parts, rowsIn(large) / leaf), tuning) : undefined;
  const width = widthFor(grid.width, parts, tuning);
  return { ...grid, width: width < grid.width ? width : larger(1n, grid.width / 2n) };
}

function narrowed(region: Region, grid: Grid, buckets: readonly Bucket[]): Region {
  const others = region.filter((cut) => cut.kind !== "buckets" || cut.isSlice || cut.grid.axis !== grid.axis);
  return [...others, { kind: "buckets", grid, ids: buckets.map(({ id }) => id) }];
}

export async function fetchAll(
  queries: BucketQueries,
  region: Region,
): Promise<Pick<Bisection, "held" | "unchanged" | "fetched">> {
  const fetched = await queries.fetch(region);
  return { held: fetched.map(({ spool }) => spool.rows), unchanged: 0, fetched };
}

/** One grouped query per side and level. Equal buckets are counted, small unequal ones fetched, large ones split. */
export async function bisect(
  slice: Slice,
  queries: BucketQueries,
  tuning: Tuning,
  first = firstGrid(slice, tuning),
): Promise<Bisection> {
  const finding: Bisection = { held: [], unchanged: 0, fetched: [], mostlyUnequal: false, unequal: 0 };
  const rowsBySide = (buckets: readonly Bucket[]) =>
    Array.from({ length: queries.sides }, (_, side) => buckets.reduce((sum, { rows }) => sum + at(rows, side), 0));
  const fetchWhole = async () => ({ ...finding, ...(await fetchAll(queries, slice.region)) });

  async function fetchBuckets(region: Region, grid: Grid, buckets: readonly Bucket[]) {
    if (buckets.length === 0) return;
    const fetched = await queries.fetch(narrowed(region, grid, buckets));
    if (fetched.map(({ spool }) => spool.rows).join() !== rowsBySide(buckets).join()) throw new Moved();
    finding.fetched.push(...fetched);
    finding.unequal += buckets.length;
  }

  let region = slice.region;
  let grid: Grid | undefined = first;
  let expectedRows: number[] | undefined;
  let largestBefore = Infinity;
  try {
    while (grid) {
      const buckets = await queries.checksums(region, grid);
      const unequal = buckets.filter(({ isSettled }) => !isSettled);
      finding.unchanged += rowsIn(buckets) - rowsIn(unequal);
      if (expectedRows === undefined) {
        finding.held = rowsBySide(buckets);
        const isFine = unequal.every((bucket) => sizeOf(bucket) <= tuning.threshold || bucket.rows.includes(0));
        finding.mostlyUnequal = isFine && rowsIn(unequal) > rowsIn(buckets) * tuning.fetchAllAbove;
        if (finding.mostlyUnequal) return await fetchWhole();
      } else if (rowsBySide(buckets).join() !== expectedRows.join()) throw new Moved();

      const isWorthSplitting = (bucket: Bucket) =>
        bucket.id !== null && sizeOf(bucket) > tuning.threshold && !bucket.rows.includes(0);
      const large = rowsIn(unequal) > tuning.cheapFetch ? unequal.filter(isWorthSplitting) : [];
      const next: Grid | undefined = large.length > 0 ? nextGrid(grid, large, largestBefore, tuning) : undefined;
      await fetchBuckets(region, grid, next ? unequal.filter((bucket) => !isWorthSplitting(bucket)) : unequal);
      region = narrowed(region, grid, large);
      expectedRows = rowsBySide(large);
      largestBefore = next?.axis === grid.axis ? large.reduce((most, one) => Math.max(most, sizeOf(one)), 0) : Infinity;
      grid = next;
    }
  } catch (error) {
    if (error instanceof Moved) return fetchWhole();
    throw error;
  }
  const rows = Math.max(0, ...finding.held);
  return { ...finding, mostlyUnequal: rows - finding.unchanged > rows * tuning.fetchAllAbove };
}
