import type { DriftAlert, Figures, Metric, Result } from "../../model/result.js";
import { formatDecimal } from "../../model/values/decimal.js";
import { parseInstant } from "../../model/values/time.js";
import { counted, number, percent } from "../../model/words.js";
import { named, type Section } from "./sections.js";

const METRICS: Record<Metric, string> = {
  row_count: "rows",
  null_rate: "null rate",
  non_finite: "NaN and infinities",
  distinct: "distinct values",
  mean: "mean",
  median: "median",
  stddev: "standard deviation",
  min: "minimum",
  max: "maximum",
  categories: "categories",
  kl_divergence: "KL divergence",
};

/** Four digits may be a year, so they are not grouped. */
const DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 5, useGrouping: "min2" });

function figure(metric: Metric, value: number | string | null | undefined): string {
  if (typeof value !== "number") return value ?? "";
  if (metric === "null_rate") return percent(value, 1);
  return Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 ? number(value) : DIGITS.format(value);
}

const SPANS = [
  ["days", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
] as const;

export function timeShift(seconds: number): string {
  if (seconds === 0) return "as before";
  const size = Math.abs(seconds);
  const [unit, length] = SPANS.find(([, span]) => size >= span) ?? SPANS[3];
  const amount = size / length;
  return `${amount >= 100 ? number(amount) : Number(amount.toPrecision(3))} ${amount === 1 && unit === "days" ? "day" : unit} ${seconds > 0 ? "later" : "earlier"}`;
}

const signed = (amount: number, size: string) => (amount < 0 ? "-" : "+") + size;

/** Worked out from the two figures. What was held against the threshold may be a share of something else, such as the spread. */
function changeText({ left, right }: DriftAlert): string {
  if (typeof left === "string" || typeof right === "string") {
    const [from, to] = [left, right].map((end) => parseInstant(String(end)));
    return from && to ? timeShift(Number(formatDecimal(to)) - Number(formatDecimal(from))) : "";
  }
  if (left === 0) return "from zero";
  return signed(right - left, percent(Math.abs(right - left), Math.abs(left)));
}

function movement(alert: DriftAlert): string[] {
  const { metric, left, right } = alert;
  if (metric === "categories") return [`${left} vanished`, `${right} appeared`, ""];
  if (metric === "kl_divergence") return ["", "", figure(metric, right)];
  return [figure(metric, left), figure(metric, right), changeText(alert)];
}

export function alertSection({ drift_alerts = [], sources, stats }: Result): Section {
  const isMany = sources.length > 2;
  const [first = "", second = ""] = sources.map(({ name }) => name);
  return {
    title: "Drift alerts",
    note:
      stats && `Figures that moved by more than ${percent(stats.threshold, 1)}, and distributions that changed shape.`,
    header: ["Column", "Metric", first, isMany ? "Other" : second, "Change", ...(isMany ? ["Source"] : [])],
    rows: drift_alerts.map((alert) => [
      alert.column === null ? "" : named(alert.column),
      METRICS[alert.metric],
      ...movement(alert),
      ...(isMany ? [alert.source ?? ""] : []),
    ]),
    figures: [2, 3, 4],
  };
}

const LISTED = ["null_rate", "distinct", "min", "median", "mean", "max", "stddev"] as const;

export const FIGURE_HEADER = ["Nulls", "Distinct", "Minimum", "Median", "Mean", "Maximum", "Std. dev."];

export const figureCells = (figures: Figures): string[] =>
  LISTED.map(
    (metric) =>
      (figures.approximate.includes(metric) && figures[metric] != null ? "≈" : "") + figure(metric, figures[metric]),
  );

export function statisticsSection({ stats }: Result): Section {
  const columns = stats?.columns ?? [];
  const sampled = Object.entries(stats?.sampled ? stats.rows : {}).map(
    ([name, rows]) => `${counted(rows, "row")} of ${name}`,
  );
  const isEstimated = columns.some(({ figures }) =>
    Object.values(figures).some(({ approximate }) => approximate.length > 0),
  );
  return {
    title: "Statistics",
    note: [sampled.length > 0 && `From a sample: ${sampled.join(", ")}.`, isEstimated && "≈ marks an estimate."]
      .filter(Boolean)
      .join(" "),
    header: ["Column", "Source", ...FIGURE_HEADER],
    rows: columns.flatMap(({ column, figures }) =>
      Object.entries(figures).map(([source, own], side) => [
        side === 0 ? named(column) : "",
        source,
        ...figureCells(own),
      ]),
    ),
    figures: LISTED.map((_, index) => index + 2),
  };
}

export const categorySection = ({ stats }: Result): Section => ({
  title: "Values that appeared or vanished",
  header: ["Column", "Change", "Value"],
  rows: (stats?.columns ?? []).flatMap(({ column, categories }) =>
    (["appeared", "vanished"] as const).flatMap((change) =>
      (categories?.[change] ?? []).map((value) => [named(column), change, { value }]),
    ),
  ),
});

export const sanitySection = ({ sanity }: Result): Section => ({
  title: "Sanity check",
  header: ["Finding"],
  rows: sanity?.length === 0 ? [["Nothing amiss."]] : (sanity ?? []).map(({ message }) => [message]),
});
