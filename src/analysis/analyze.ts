import { at } from "../../adapters/errors.js";
import type { Column } from "../../adapters/kinds.js";
import type { RunOptions } from "../../conf/request.js";
import { differencesIn } from "../diff/judge/tally.js";
import type { Plan } from "../diff/plan/plan.js";
import type { RowDiff } from "../diff/rows.js";
import { comparesStats } from "../model/mode.js";
import type { Metric, Result } from "../model/result.js";
import { allFinished } from "../runtime/link.js";
import { Scanner, withCachedRows } from "../source/scanner.js";
import { asDeclared, inferTypes, mayInfer } from "../source/typed.js";
import { type ColumnSql, columnSql, withComparedType } from "./profile/column-sql.js";
import { columnStats, driftAlerts } from "./profile/drift.js";
import { type Profile, profile } from "./profile/profile.js";
import type { Sample } from "./profile/sample.js";
import { checkSanity } from "./profile/sanity.js";
import type { TypedColumns } from "./schema.js";

const FIGURES = ["null_rate", "distinct", "min", "max", "mean", "median", "stddev"] as const;
/** With no key, a row that changed may leave the sample, and take an extreme or a rare value with it. */
const UNRELIABLE_WITHOUT_KEY: readonly Metric[] = ["min", "max", "categories"];

/** The tables' types, statistics and sanity check: all that needs no comparison of rows. */
export interface Analysis extends Pick<Result, "stats" | "drift_alerts" | "sanity"> {
  readonly typed: TypedColumns;
  /** By side, where they were counted. */
  readonly rows?: readonly number[];
  readonly warnings?: readonly string[];
}

export type AnalysisOptions = Pick<RunOptions, "mode" | "sanityCheck" | "threshold" | "sample" | "seed">;

const columnsOf = (plan: Plan) =>
  plan.sides.map((_, side) =>
    plan.columns.map(({ columns, rule }) => withComparedType(columns, side, rule === "text")),
  );

const columnSqlBySide = (plan: Plan, typed: TypedColumns): ColumnSql[][] =>
  plan.sides.map((side, index) =>
    at(typed, index).map((column, place) => columnSql(side, column, at(plan.columns, place).loosening)),
  );

function typesOf(
  plan: Plan,
  scanners: readonly Scanner[],
  { mode, sanityCheck }: AnalysisOptions,
): Promise<TypedColumns> {
  return allFinished(
    columnsOf(plan).map(async (columns, side) => {
      const scanner = at(scanners, side);
      const mayScan = mode !== "schema" || sanityCheck || mayInfer(scanner.side);
      return mayScan ? inferTypes(scanner, columns) : columns.map((column) => asDeclared(scanner.side, column));
    }),
  );
}

/** The types, and the sanity check if it is asked for. */
async function typesAndSanity(plan: Plan, scanners: readonly Scanner[], options: AnalysisOptions): Promise<Analysis> {
  const typed = await typesOf(plan, scanners, options);
  if (!options.sanityCheck) return { typed };
  const sanity = await checkSanity(plan, scanners, columnSqlBySide(plan, typed));
  for (const { message, column = "" } of sanity) {
    if (!plan.masked.includes(column)) at(plan.sides, 0).link.host.log("notice", `Sanity check: ${message}`);
  }
  return { typed, sanity };
}

const asEstimates = ({ rows, columns }: Profile): Profile => ({
  rows,
  columns: columns.map((column) => ({
    ...column,
    figures: column.figures.map((own) => ({ ...own, approximate: FIGURES.filter((metric) => metric in own) })),
  })),
});

function driftOf(plan: Plan, found: Profile, threshold: number, sample?: Sample) {
  const sources = plan.sides.map(({ name }) => name);
  const columns = plan.columns.map(({ name }) => name);
  const rows = sample?.rows ?? found.rows;
  const unreliable = sample && plan.key.length === 0 ? UNRELIABLE_WITHOUT_KEY : [];
  const shown = sample ? asEstimates(found) : found;
  return {
    rows,
    stats: {
      threshold,
      sampled: sample !== undefined || plan.sides.some(({ table }) => table.isPartial),
      rows: Object.fromEntries(sources.map((source, side) => [source, at(found.rows, side)])),
      columns: shown.columns.map((column, index) => columnStats(at(columns, index), column, sources)),
    },
    drift_alerts: driftAlerts(found, { sources, columns, threshold, rows, unreliable }),
  };
}

/** Infers types where none are declared, then makes the sanity check and the statistics if they are asked for. */
export async function analyze(plan: Plan, options: AnalysisOptions): Promise<Analysis> {
  const { mode, sanityCheck, sample: wanted } = options;
  const whole = plan.sides.map((side) => new Scanner(side));
  if (!comparesStats(mode)) return typesAndSanity(plan, whole, options);
  const sample =
    wanted === undefined
      ? undefined
      : await (await import("./profile/sample.js")).drawSample(plan, whole, wanted, options.seed);
  // The schema verdict and the sanity check are about the whole table, so they never use the sample.
  const seen = sample && (mode === "full" || sanityCheck) ? await typesAndSanity(plan, whole, options) : undefined;

  async function work(scanners: readonly Scanner[]) {
    const known = seen ?? (await typesAndSanity(plan, scanners, options));
    return { known, found: await profile(scanners, columnSqlBySide(plan, known.typed)) };
  }
  const first = await withCachedRows(whole, columnsOf(plan), work, sample?.conditions);
  if (!sample || sample.isFair(first.found.rows))
    return { ...first.known, ...driftOf(plan, first.found, options.threshold, sample) };
  const { known, found } = await withCachedRows(whole, columnsOf(plan), work);
  const warning =
    "The rows are too much alike to sample, so the statistics are of them all. A unique --key would help.";
  return { ...known, ...driftOf(plan, found, options.threshold), warnings: [warning] };
}

/** Types do not affect the verdict on rows, so in that mode they are inferred only for files of up to this size. */
const [QUICK_ROWS, QUICK_COLUMNS] = [100_000, 200];

const isQuickToInfer = ({ sides, columns }: Plan) =>
  columns.length <= QUICK_COLUMNS &&
  columns.some(({ types }) => types.some(({ kind }) => kind === "untyped")) &&
  sides.every(
    ({ table }, side) =>
      (table.file && (table.estimatedRows ?? Infinity) <= QUICK_ROWS) ||
      columns.every(({ types }) => at(types, side).kind !== "untyped"),
  );

/** Cells of text that are the same on every side cannot have changed their type. */
function hasSameCells({ columns, identity }: Plan, { tally, complete, firstPass }: RowDiff, index: number): boolean {
  const { rule, loosening, types } = at(columns, index);
  const areRowsPaired = complete && !firstPass && differencesIn(tally) === tally.changed;
  const isLoose = Object.values(loosening).some(Boolean) || types.some(({ hasBooleans }) => hasBooleans);
  // Only outside the key does the judge count the cells that are equal in another spelling.
  const isCounted = rule === "cells" && !isLoose && index >= identity.length;
  return areRowsPaired && isCounted && !tally.changes[index] && !tally.respelled[index];
}

/** For a comparison of rows alone: the types that may have changed with them. Nothing, unless that is quick. */
export async function typesAfterRows(plan: Plan, diff: RowDiff): Promise<Analysis | undefined> {
  if (!isQuickToInfer(plan)) return undefined;
  const typesOn = async (columns: readonly Column[], index: number) => {
    const side = at(plan.sides, index);
    const wanted = columns.filter((_, place) => !hasSameCells(plan, diff, place));
    const inferred = await inferTypes(new Scanner(side), wanted);
    return columns.map((column) => inferred[wanted.indexOf(column)] ?? asDeclared(side, column));
  };
  return { typed: await allFinished(columnsOf(plan).map(typesOn)) };
}
