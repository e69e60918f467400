import type { Plan } from "../plan/plan.js";
import type { PlannerOptions } from "../strategy.js";
import { MOST_BUCKETS, type Tuning } from "./bisect.js";

/** The least rows in a slice: few enough to sort in a server's memory, and enough to hide a round trip. */
export const SLICE_ROWS = 2 ** 17;
export const MOST_SLICE_ROWS = 2 ** 22;
const USUAL_SLICES = 64;

/** A bucket's checksum takes about as many bytes as half a row, so this keeps both small. */
const LEAF_ROWS = 128;
export const THRESHOLD_ROWS = 1024;
/** Where an index finds an unequal bucket again, it is split down to this before it is fetched. */
const FINE_ROWS = 8;
/** With a difference in fewer rows than this, most usual buckets would be hashed twice. */
const DENSE_ROWS = 400;
/** With a difference in more rows than this, larger buckets are seldom hashed twice. */
const SPARSE_ROWS = 50_000;
/** What is assumed before any result. */
export const USUAL_SPACING = 10_000;
/** Each sampled bound has to be read and sent, so their buckets are this many times the size. */
const SAMPLED_LEAVES = 2;
/** Fine buckets are held in memory for each slice at work. */
const MOST_FINE_BUCKETS = 2 ** 15;

export const sliceRows = (rows: number): number => Math.min(Math.max(SLICE_ROWS, rows / USUAL_SLICES), MOST_SLICE_ROWS);

export interface Conditions {
  readonly rows: number | undefined;
  /** Another level reads only the unequal buckets, not the whole table. */
  readonly scansAreCheap: boolean;
  /** Slices are cut at sampled keys. */
  readonly isSampled: boolean;
  /** The rows to each difference, in what was compared last. */
  readonly spacing: number;
}

export function tuningFor(
  { sides }: Plan,
  options: PlannerOptions,
  { rows = 0, scansAreCheap, isSampled, spacing }: Conditions,
): Tuning {
  const { bisectionFactor: factor, bisectionThreshold: given } = options;
  const usualLeaf = Math.max(LEAF_ROWS, rows / MOST_BUCKETS);
  if (factor || given) {
    const threshold = given ?? THRESHOLD_ROWS;
    const leaf = Math.min(usualLeaf, threshold);
    return { leaf, sampledLeaf: SAMPLED_LEAVES * leaf, threshold, factor, cheapFetch: 0, fetchAllAbove: 1 };
  }
  const tuning = {
    leaf: usualLeaf,
    sampledLeaf: SAMPLED_LEAVES * usualLeaf,
    threshold: THRESHOLD_ROWS,
    fetchAllAbove: 0.5,
  };
  // A second level would be a third scan on the bill.
  if (sides.some(({ link }) => link.connection.billsByScan)) return { ...tuning, cheapFetch: 50_000_000 };
  if (!scansAreCheap) return { ...tuning, cheapFetch: 1_000_000 };
  // A bucket's checksums cost about as much as a fetched row, and the square root makes their sum least.
  const fine = Math.max(FINE_ROWS, Math.sqrt(spacing), sliceRows(rows) / MOST_FINE_BUCKETS);
  const coarse = spacing > SPARSE_ROWS ? Math.max(usualLeaf, 4 * LEAF_ROWS) : usualLeaf;
  const leaf = spacing < DENSE_ROWS ? Math.min(fine, usualLeaf) : coarse;
  // Between sampled keys another level takes two hashes of each row, so the first is made fine enough to do without.
  const sampledLeaf = SAMPLED_LEAVES * Math.min(fine, usualLeaf);
  // Another level decodes a file's row groups whole.
  const usualFetch = sides.some(({ table }) => table.file) ? SLICE_ROWS / 16 : 4 * LEAF_ROWS;
  const cheapFetch = isSampled ? SLICE_ROWS / 4 : usualFetch;
  return { ...tuning, leaf, sampledLeaf, threshold: 8 * FINE_ROWS, crowded: THRESHOLD_ROWS, cheapFetch };
}
