import { type Bin, FINE_BINS, locate, type Range, total } from "./bins.js";
import { tidy } from "./figures.js";

/** The share of a side's values, at each end, that may be taken for outliers. */
const TAIL = 0.005;
/** From this many values on, one at each end may be. */
const LEAST_WITH_TAILS = 10;
/** Outliers that squeeze the other values into less of the range than this would hide any change of shape. */
const LEAST_CORE = 0.25;

const sum = (values: readonly number[]) => values.reduce((all, value) => all + value, 0);

export const spanning = (ranges: readonly Range[]): Range => ({
  low: Math.min(...ranges.map(({ low }) => low)),
  high: Math.max(...ranges.map(({ high }) => high)),
});

/** Few values get few bins, or chance alone would look like drift. */
export function binsFor(sizes: readonly number[]): number {
  const least = Math.min(...sizes.filter((size) => size > 0));
  return least >= 1000 ? 20 : least >= 400 ? 10 : 5;
}

/** The range without outliers, where they take up most of the window. */
export function coreOf(window: Range, sides: readonly (readonly Bin[])[]): Range | undefined {
  const ends = sides.flatMap((bins) => {
    const count = total(bins);
    const skipped = Math.max(Math.floor(count * TAIL), Number(count >= LEAST_WITH_TAILS));
    return [skipped, count - 1 - skipped].flatMap((rank) => locate(bins, rank)?.bin ?? []);
  });
  const core = spanning(ends);
  const width = core.high - core.low;
  return width > 0 && width < LEAST_CORE * (window.high - window.low) ? core : undefined;
}

/** Equal bins over the window, the outer ones stretched to the whole range. */
export function coarsened(whole: Range, window: Range, sides: readonly (readonly Bin[])[]) {
  const size = whole.low === whole.high ? 1 : binsFor(sides.map(total));
  const inner = Array.from({ length: size - 1 }, (_, edge) =>
    tidy(window.low + ((window.high - window.low) * (edge + 1)) / size),
  );
  const counts = sides.map((bins) => {
    const coarse = Array.from({ length: size }, () => 0);
    for (const { index, count } of bins) {
      const place = Math.max(0, Math.min(size - 1, Math.floor((index * size) / FINE_BINS)));
      coarse[place] = (coarse[place] ?? 0) + count;
    }
    return coarse;
  });
  return { edges: [whole.low, ...inner, whole.high], counts };
}

/**
 * KL(other ‖ baseline) in nats; nothing if either has no values. Half a row of the smaller side is added to every
 * share of both, so that an empty bin is finite and equal shares give 0 at any two sizes.
 */
export function klDivergence(baseline: readonly number[], other: readonly number[]): number | undefined {
  const least = Math.min(sum(baseline), sum(other));
  if (least === 0) return undefined;
  const extra = 0.5 / least;
  const shares = (counts: readonly number[]) =>
    counts.map((count) => (count / sum(counts) + extra) / (1 + extra * counts.length));
  const expected = shares(baseline);
  const terms = shares(other).map((share, bin) => share * Math.log(share / (expected[bin] ?? share)));
  return Math.max(0, Number(sum(terms).toFixed(9)));
}
