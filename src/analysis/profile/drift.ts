import { at } from "../../../adapters/errors.js";
import type { ColumnStats, DriftAlert, Figures, Metric } from "../../model/stats.js";
import { formatDecimal } from "../../model/values/decimal.js";
import { parseInstant } from "../../model/values/time.js";
import { lackedBy, listedOf, mostCommonFirst, pooled } from "./categories.js";
import { klDivergence } from "./histogram.js";
import type { ColumnProfile, Profile } from "./profile.js";

const KL_THRESHOLD = 0.1;
/** A null rate below this is measured against it, so that one NULL more in a million rows is no alert. */
const LEAST_RATE = 0.01;
/** A figure nearer to zero than this part of the standard deviation is no baseline to take a share of. */
const NEAR_ZERO = 0.1;
/** Gaps that the width of a float, or an estimate, can account for. */
const ROUNDING = 1e-6;
const ESTIMATE_ERROR = 0.04;

type Drift = Pick<DriftAlert, "metric" | "left" | "right" | "change">;

const move = (metric: Metric, left: number, right: number, scale = Math.abs(left)): Drift => ({
  metric,
  left,
  right,
  change: left === right ? 0 : scale === 0 ? null : Number(((right - left) / scale).toPrecision(9)),
});

function seconds(text: string | null | undefined): number {
  const instant = parseInstant(text ?? "");
  return instant ? Number(formatDecimal(instant)) : Number.NaN;
}

/** The ends of a range of dates move by a share of its length. */
function rangeMoves(base: Figures, other: Figures): Drift[] {
  const span = seconds(base.max) - seconds(base.min);
  return (["min", "max"] as const).flatMap((metric) => {
    const [left, right] = [base[metric], other[metric]];
    if (!left || !right || left === right) return [];
    const [from, to] = [seconds(left), seconds(right)];
    // Infinities and zero dates have no distance from anything.
    if (Number.isNaN(to - from))
      return left.slice(0, 10) === right.slice(0, 10) ? [] : [{ metric, left, right, change: null }];
    return [{ ...move(metric, from, to, span || 0), left, right }];
  });
}

function numberMoves(base: Figures, other: Figures): Drift[] {
  const spread = base.stddev ?? 0;
  return (["mean", "median", "stddev", "min", "max"] as const).flatMap((metric) => {
    const [left, right] = [Number(base[metric] ?? Number.NaN), Number(other[metric] ?? Number.NaN)];
    if (Number.isNaN(left + right)) return [];
    return [move(metric, left, right, Math.abs(left) < NEAR_ZERO * spread ? spread : Math.abs(left))];
  });
}

function rateMove(metric: Metric, left: number, right: number): Drift {
  return move(metric, left, right, Math.max(left, LEAST_RATE));
}

function divergence({ histogram, tallies }: ColumnProfile, side: number): number | undefined {
  if (histogram) return klDivergence(at(histogram.counts, 0), at(histogram.counts, side));
  const [base = [], other = []] = tallies ? pooled([at(tallies, 0), at(tallies, side)]) : [];
  return klDivergence(base, other);
}

function categoryMoves({ tallies }: ColumnProfile, side: number): Drift[] {
  const [base, other] = [tallies?.[0], tallies?.[side]];
  if (!base?.size || !other?.size) return [];
  const [left, right] = [lackedBy(other, base.keys()).length, lackedBy(base, other.keys()).length];
  return [{ metric: "categories", left, right, change: Math.max(left, right) / base.size }];
}

function columnMoves(column: ColumnProfile, rows: readonly number[], side: number): Drift[] {
  const [base, other] = [at(column.figures, 0), at(column.figures, side)];
  // An empty table already has a row-count alert, so its columns need none.
  if (base.null_rate === null || other.null_rate === null) return [];
  const both = (family: string) => column.families[0] === family && column.families[side] === family;
  const nonFinite = rateMove(
    "non_finite",
    (base.non_finite ?? 0) / at(rows, 0),
    (other.non_finite ?? 0) / at(rows, side),
  );
  return [
    rateMove("null_rate", base.null_rate, other.null_rate),
    move("distinct", base.distinct, other.distinct),
    ...(both("number")
      ? [...numberMoves(base, other), { ...nonFinite, left: base.non_finite ?? 0, right: other.non_finite ?? 0 }]
      : []),
    ...(both("time") ? rangeMoves(base, other) : []),
    ...categoryMoves(column, side),
  ];
}

export interface DriftOptions {
  readonly sources: readonly string[];
  readonly columns: readonly string[];
  readonly threshold: number;
  /** Whole counts, where the profile's are those of a sample. */
  readonly rows: readonly number[];
  /** Metrics that would differ by chance. */
  readonly unreliable: readonly Metric[];
}

/** What moved too far between the first source and each other one. */
export function driftAlerts(
  found: Profile,
  { sources, columns, threshold, rows, unreliable }: DriftOptions,
): DriftAlert[] {
  const passes = ({ change }: Drift, error: number) => change === null || Math.abs(change) > Math.max(threshold, error);
  return sources.slice(1).flatMap((source, other) => {
    const side = other + 1;
    const rowCount = move("row_count", at(rows, 0), at(rows, side));
    const ofColumns = found.columns.flatMap((column, index) => {
      const estimates = [0, side].flatMap((one) => at(column.figures, one).approximate);
      const errorOf = ({ metric }: Drift) =>
        estimates.includes(metric) ? ESTIMATE_ERROR : ["distinct", "null_rate"].includes(metric) ? 0 : ROUNDING;
      const moves = columnMoves(column, found.rows, side).filter(
        (one) => !unreliable.includes(one.metric) && passes(one, errorOf(one)),
      );
      const kl = divergence(column, side) ?? 0;
      if (kl > KL_THRESHOLD) moves.push({ metric: "kl_divergence", left: 0, right: kl, change: kl });
      return moves.map((one) => ({ column: at(columns, index), ...one }));
    });
    const alerts: DriftAlert[] = [...(passes(rowCount, 0) ? [{ column: null, ...rowCount }] : []), ...ofColumns];
    return sources.length > 2 ? alerts.map((alert) => ({ ...alert, source })) : alerts;
  });
}

const furthest = (values: readonly number[]) =>
  values.reduce((far, value) => (Math.abs(value) > Math.abs(far) ? value : far));

function rangeShift({ families, figures }: ColumnProfile): ColumnStats["range_shift"] {
  if (figures.length < 2 || families.some((family) => family !== "time")) return undefined;
  const shift = (end: "min" | "max") =>
    furthest(figures.slice(1).map((other) => Number((seconds(other[end]) - seconds(at(figures, 0)[end])).toFixed(6))));
  const [min, max] = [shift("min"), shift("max")];
  return Number.isNaN(min + max) ? undefined : { min, max };
}

/** A column as results hold it. */
export function columnStats(name: string, column: ColumnProfile, sources: readonly string[]): ColumnStats {
  const { histogram, tallies } = column;
  const bySource = <T>(items: readonly T[]) =>
    Object.fromEntries(sources.map((source, side) => [source, at(items, side)]));
  const divergences = sources.slice(1).flatMap((_, other) => divergence(column, other + 1) ?? []);
  const shift = rangeShift(column);
  const values = mostCommonFirst(tallies ?? []);
  const listed = listedOf(values, tallies ?? []);
  return {
    column: name,
    figures: bySource(column.figures),
    ...(histogram && { histogram: { edges: histogram.edges, counts: bySource(histogram.counts) } }),
    ...(tallies && {
      categories: {
        values: listed,
        counts: bySource(tallies.map((counts) => listed.map((value) => counts.get(value) ?? 0))),
        appeared: lackedBy(at(tallies, 0), values),
        vanished: values.filter((value) => at(tallies, 0).has(value) && tallies.some((counts) => !counts.has(value))),
      },
    }),
    ...(divergences.length > 0 && { kl_divergence: furthest(divergences) }),
    ...(shift && { range_shift: shift }),
  };
}
