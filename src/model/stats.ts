/** One column of one source. A figure is null where there is no value to work it out from. */
export interface Figures {
  /** The declared type, or the inferred one. */
  type: string;
  nulls: number;
  null_rate: number | null;
  /** NULL is not counted. */
  distinct: number;
  /** Of numbers and dates. They are text, so that no digit is lost. */
  min?: string | null;
  max?: string | null;
  mean?: number | null;
  median?: number | null;
  /** The sample standard deviation. */
  stddev?: number | null;
  /** NaN and infinities, which the other figures of a number leave out. */
  non_finite?: number;
  /** The figures above that are estimates. */
  approximate: Metric[];
}

export interface Histogram {
  /** One more than there are bins, and the same for every source. The outer bins stretch to hold outliers. */
  edges: number[];
  /** By source name. */
  counts: Record<string, number[]>;
}

export interface Categories {
  /** The most common values, over all sources, and then any others that are among those that moved most. */
  values: string[];
  /** By source name: the rows with each of `values`. */
  counts: Record<string, number[]>;
  /** Values that the first source lacks. */
  appeared: string[];
  /** Values of the first source that another lacks. */
  vanished: string[];
}

/** The places of the values whose share differs most between the sources, given each source's shares. */
export function mostMoved(shares: readonly (readonly number[])[], most: number): number[] {
  const moves = (shares[0] ?? []).map((_, place) => {
    const own = shares.map((source) => source[place] ?? 0);
    return { place, move: Math.max(...own) - Math.min(...own) };
  });
  const moved = moves.filter(({ move }) => move > 0).sort((a, b) => b.move - a.move);
  return moved.slice(0, most).map(({ place }) => place);
}

export interface ColumnStats {
  column: string;
  /** By source name. */
  figures: Record<string, Figures>;
  /** Of numbers. */
  histogram?: Histogram;
  /** Of columns with few distinct values. */
  categories?: Categories;
  /** Of the histogram or the categories, from the first source's, in nats. With three or more sources, the largest. */
  kl_divergence?: number;
  /** Of dates: the seconds by which each end of the range is later than in the first source. */
  range_shift?: { min: number; max: number };
}

export interface Stats {
  threshold: number;
  /** The figures come from part of the rows. */
  sampled: boolean;
  /** By source name: the rows behind the figures. */
  rows: Record<string, number>;
  columns: ColumnStats[];
}

export type Metric =
  | "row_count"
  | "null_rate"
  | "non_finite"
  | "distinct"
  | "mean"
  | "median"
  | "stddev"
  | "min"
  | "max"
  | "categories"
  | "kl_divergence";

/**
 * A metric that moved too far from the first source's. For `kl_divergence`, `left` is 0 and `right` the divergence.
 * For `categories`, they are the numbers of values that vanished and that appeared.
 */
export interface DriftAlert {
  /** Null for `row_count`. */
  column: string | null;
  metric: Metric;
  /** Text for the ends of a range of dates. */
  left: number | string;
  right: number | string;
  /** What was held against the threshold, with its sign. Null for a move away from a baseline of zero. */
  change: number | null;
  /** With three or more sources: the one that `right` is of. */
  source?: string;
}

export interface SanityFinding {
  check: "row_counts" | "duplicate_keys" | "null_keys" | "key_ranges" | "null_column";
  /** The source at fault, where there is one. */
  source?: string;
  column?: string;
  /** A whole sentence. */
  message: string;
}
