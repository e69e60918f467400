import { at } from "../../../adapters/errors.js";
import type { Request, RunOptions } from "../../../conf/request.js";
import { chooseStrategy } from "../../diff/choose.js";
import { type Selection, selectByAge, selectSample } from "../../diff/live/select.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { DryRun } from "../../model/dry-run.js";
import { comparesRows, comparesSchemas, comparesStats } from "../../model/mode.js";
import { allFinished } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { planRequest } from "./compare.js";

type Work = Pick<DryRun, "algorithm" | "notes" | "queries" | "warnings"> & { rows: readonly (number | undefined)[] };

/** The work that comes before, or in place of, comparing rows. */
function analysisNotes({ mode, sanityCheck, totals }: RunOptions): string[] {
  return [
    comparesSchemas(mode) && "The schemas are compared. Columns with no declared type are scanned to infer one.",
    sanityCheck && "The sanity check scans each source, and searches it for duplicate keys.",
    comparesStats(mode) && "Each engine works out the statistics of its own source, in several scans.",
    (mode === "totals" || (totals.length > 0 && comparesRows(mode))) &&
      "Each engine counts and sums its own source, in one scan.",
    !comparesRows(mode) && `--mode ${mode} compares no rows.`,
  ].filter((note) => typeof note === "string");
}

async function rowWork(runtime: Runtime, selection: Selection, options: RunOptions): Promise<Work> {
  const { plan } = await selectSample(selection, options);
  const strategy = await chooseStrategy(runtime, plan, options, options.limit ?? options.samples);
  const queries = await allFinished(
    strategy.firstQueries().map(async ({ side, query }) => {
      const { name, dialect, link } = at(plan.sides, side);
      const bytes = link.connection.billsByScan
        ? await link.call(async (session, signal) => session.estimateBytes?.(query, signal))
        : undefined;
      const sql = runtime.secrets.hide(query.render(dialect));
      return { source: name, sql, ...(bytes !== undefined && { estimated_bytes: bytes }) };
    }),
  );
  const { algorithm, rows, notes } = strategy;
  return { algorithm, rows, queries, notes: [...notes], warnings: [...plan.warnings, ...strategy.warnings()] };
}

function noRowWork({ sides, warnings }: Plan): Work {
  const rows = sides.map(({ table }) => table.exactRows ?? table.estimatedRows);
  return { algorithm: "none", rows, queries: [], notes: [], warnings: [...warnings] };
}

/** Plans from catalogs and statistics, with no scan. */
export async function dryRun(runtime: Runtime, request: Request): Promise<DryRun> {
  const { whole, options } = await planRequest(runtime, { ...request, options: { ...request.options, dryRun: true } });
  const selection = selectByAge(whole, options);
  const work = comparesRows(options.mode) ? await rowWork(runtime, selection, options) : noRowWork(whole);
  return {
    format: "datadiff.plan",
    version: 1,
    sources: whole.sides.map(({ name, engine, title }, side) => ({
      name,
      engine,
      table: title,
      estimated_rows: work.rows[side] ?? null,
    })),
    key: whole.key.map(({ name }) => name),
    columns: whole.columns.map(({ name, types, rule }) => ({ name, types: types.map(({ native }) => native), rule })),
    algorithm: work.algorithm,
    notes: [...analysisNotes(options), ...work.notes],
    queries: work.queries,
    warnings: work.warnings,
  };
}
