/**
 * Rows have a position on four axes. On `key` it rises with the key's first column, so a range of it can be read through
 * an index. On `hash` it comes from the MD5 of the key, or of the whole row where there is no key. On `text` it
 * comes from a few characters of the key, which costs less than MD5 but spreads only some keys well. On `sampled`
 * it is the number of a grid's bounds that the key has passed, in the engine's own order.
 */
export type Axis = "key" | "text" | "hash" | "sampled";

/** The texts of the leading columns of a key. */
export type Key = readonly string[];

export const HASH_POSITIONS = 2n ** 32n;
/** Any two positions within this differ by a number that fits 64 bits. */
export const FARTHEST = 2n ** 62n - 1n;

/** Key positions from `low` up to, and not including, `high`. An end that is left out is open. */
export interface Span {
  readonly kind: "span";
  readonly low?: bigint;
  readonly high?: bigint;
}

/** A cut along another of the columns that pair rows than the key's first. */
export interface Along {
  readonly kind: "along";
  readonly column: number;
  readonly cuts: readonly (Span | Nulls)[];
}

export interface Nulls {
  readonly kind: "nulls";
}

/** Buckets of equal width from `origin` to `end`. A row outside those, or with no position, is in the bucket `null`. */
export interface Grid {
  readonly axis: Axis;
  readonly origin: bigint;
  readonly end: bigint;
  readonly width: bigint;
  /** Whether any row can lie outside. */
  readonly hasOutside: boolean;
  /** A position beyond these counts as the nearer one, which costs less than a bucket for such rows. */
  readonly clamp?: { readonly least: bigint; readonly most: bigint };
  /** Of the `sampled` axis. */
  readonly bounds?: readonly Key[];
}

export type BucketId = bigint | null;

export interface Buckets {
  readonly kind: "buckets";
  readonly grid: Grid;
  readonly ids: readonly BucketId[];
  /** It bounds a slice, so no finer cut takes its place. */
  readonly isSlice?: boolean;
  /** The grid's bounds are known to rise on every side, so each bucket is just the range between two. */
  readonly areRanges?: boolean;
}

/** The rows below a key, or the others, in each engine's own order. Two sides may disagree on which a row is. */
export interface Beside {
  readonly kind: "beside";
  readonly key: Key;
  readonly isBelow: boolean;
}

/** The rows that pass every cut. */
export type Region = readonly (Span | Buckets | Beside | Nulls | Along)[];

export const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);
export const ceilDivide = (a: bigint, b: bigint): bigint => (a + b - 1n) / b;
export const ascending = (a: bigint, b: bigint): number => (a < b ? -1 : Number(a > b));

/** Whether each of the buckets holds one span of positions, and no other row. */
export function areSpans({ grid: { clamp, origin, width }, ids }: Buckets): boolean {
  const ends = clamp ? [clamp.least, clamp.most].map((end) => (end - origin) / width) : [];
  return ids.every((id) => id !== null && !ends.includes(id));
}

/** The buckets as spans, with neighbours merged. */
export function spansOf({ grid, ids }: Buckets): Required<Span>[] {
  const spans: Required<Span>[] = [];
  for (const id of ids.filter((one) => one !== null).sort(ascending)) {
    const start = grid.origin + id * grid.width;
    const low = spans.at(-1)?.high === start ? (spans.pop()?.low ?? start) : start;
    spans.push({ kind: "span", low, high: smaller(start + grid.width, grid.end) });
  }
  return spans;
}
