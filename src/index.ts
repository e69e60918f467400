import { type DbtInput, takeDbtOptions, type UnsuitedOption } from "../conf/dbt/options.js";
import {
  parseShowRequest,
  parseSourceRequest,
  type ShowInput,
  type SourceOptionsInput,
} from "../conf/profile-options.js";
import { parseRequest, type RequestInput, type SourceInput, usage } from "../conf/request.js";
import { parseSnapshotRequest, type SnapshotInput } from "../conf/snapshot-options.js";
import { hasPattern } from "../conf/tables.js";
import { assertPassed } from "./frontends/library/reports.js";
import { differencesIn, eventsOfRun } from "./frontends/library/streams.js";
import { type DiffManyOptions, runMany } from "./frontends/library/tables.js";
import type { DryRun } from "./model/dry-run.js";
import type { DiffEvent } from "./model/events.js";
import type { KeySuggestions, Shown } from "./model/inspection.js";
import type { Difference, Result, RunResult } from "./model/result.js";
import type { SavedSnapshot } from "./model/snapshot.js";
import type { Target } from "./output/report/deliver.js";
import { type Hooks, withRuntime } from "./runtime/runtime.js";
import { dryRun } from "./workflows/compare/dry-run.js";
import { execute, reportFailure } from "./workflows/execute.js";
import { runKeys, runShow } from "./workflows/one-source.js";

export type { Progress } from "../adapters/contract.js";
export { DiffError, type ErrorCode } from "../adapters/errors.js";
export { registerAdapter } from "../adapters/registry.js";
export type { PairOptions } from "../conf/demo-options.js";
export type { Rows, SourceInput } from "../conf/request.js";
export type { Rename } from "./analysis/renames.js";
export {
  connectToTable,
  type DiffTablesOptions,
  diffTables,
  type TableDiff,
  type TableOptions,
  type TableSegment,
} from "./frontends/compat/library.js";
export { readResult, toJson, toText } from "./frontends/library/reports.js";
export { type ConfigFile, type ConfiguredRun, doctor, readConfig } from "./frontends/library/setup.js";
export { type DiffManyOptions, diffMany, suggestMapping } from "./frontends/library/tables.js";
export { type HistoryOptions, readHistory, type WatchOptions, watch } from "./frontends/library/watch.js";
export type { Check, Diagnosis } from "./model/diagnosis.js";
export type { DryRun } from "./model/dry-run.js";
export type * from "./model/events.js";
export type { History, PastComparison, PastKey, PastRun } from "./model/history.js";
export type { KeySuggestions, NearMiss, Shown, ShownColumn } from "./model/inspection.js";
export type * from "./model/result.js";
export type { SavedSnapshot } from "./model/snapshot.js";
export { exitCode } from "./model/verdict.js";
export type { Cycle, VerdictChange } from "./model/watch.js";
export { historyToHtml } from "./output/history/html.js";
export { toHtml } from "./output/report/html/index.js";
export { toJunit } from "./output/report/junit.js";
export { toMarkdown } from "./output/report/markdown/index.js";
export { readEvents, type SavedSource } from "./output/report/saved/lines.js";
export { type Expected, type GeneratedPair, type GeneratedRow, generatePair } from "./workflows/demo.js";
export { formats } from "./workflows/formats.js";

/** The sources, any of the command's options by its camel-case name, and hooks. */
export type DiffOptions = Omit<RequestInput, "dryRun"> & Hooks;

async function run({ signal, onProgress, onLog, confirm, ...given }: DiffOptions, target?: Target): Promise<Result> {
  const request = parseRequest(given);
  if (hasPattern(request)) throw usage("diff() compares one table with another.", "Call diffMany() for a pattern.");
  if (request.options.dryRun) throw usage("diff() always compares.", "Call plan() for a dry run.");
  return execute(request, { signal, onProgress, onLog, confirm, target });
}

/**
 * Compares tables, queries, files or rows. It prints nothing, and rejects with a `DiffError`.
 *
 * @example
 * const result = await diff({ sources: [{ database: url, table: "orders" }, { path: "orders.parquet" }], key: ["id"] });
 */
export const diff = (options: DiffOptions): Promise<Result> =>
  run(options).catch((error) => reportFailure(error, options));

async function runOneOrMany(options: DiffManyOptions, target?: Target): Promise<Result | RunResult> {
  if ("runs" in options) return runMany(options, target);
  const { signal: _signal, onProgress: _onProgress, onLog: _onLog, confirm: _confirm, ...given } = options;
  return hasPattern(parseRequest(given)) ? runMany(options, target) : run(options, target);
}

/** Compares, and gives the events of `-o jsonl` as they are asked for. Leaving the loop early cleans up. */
export const events = (options: DiffManyOptions): AsyncGenerator<DiffEvent> =>
  eventsOfRun((target) => runOneOrMany(options, target).catch((error) => reportFailure(error, options)));

/** Compares, and gives every difference in key order as it is asked for. */
export const differences = (options: DiffManyOptions): AsyncGenerator<Difference & { table?: string }> =>
  differencesIn(events(options));

/** For test suites: rejects with an `AssertionError` that shows the differences, if the command would not exit with 0. */
export async function assertSame(options: DiffManyOptions): Promise<void> {
  assertPassed(await runOneOrMany(options).catch((error) => reportFailure(error, options)), assertSame);
}

/** The options of `datadiff dbt` by their camel-case names, and hooks. */
export type DbtDiffOptions = DbtInput &
  Omit<DiffOptions, "sources" | UnsuitedOption> & {
    /** What the project's `env_var` reads, in place of the process's variables. */
    env?: NodeJS.ProcessEnv;
    /** Called with what is amiss in the project or the selection. Warnings about a model's rows are in its result. */
    onWarning?(warning: string): void;
  };

/** Compares the models of a dbt project in dev and in prod. A model that fails is an entry, not a rejection. */
export const diffDbt = (options: DbtDiffOptions = {}): Promise<RunResult> =>
  runProject(options).catch((error) => reportFailure(error, options));

async function runProject(options: DbtDiffOptions): Promise<RunResult> {
  const { signal, onProgress, onLog, onWarning = () => {}, env, ...given } = options;
  const [{ planDbt }, { runDbt }] = await Promise.all([
    import("../conf/dbt/plan.js"),
    import("./workflows/dbt/run.js"),
  ]);
  const [project, flags] = takeDbtOptions(given);
  const planned = planDbt(project, env);
  for (const warning of planned.warnings) onWarning(warning);
  return runDbt(planned, flags, { signal, onProgress, onLog }, onWarning);
}

/** What `diff` would do with these options, found with no scan. */
export async function plan({ signal, onProgress, onLog, ...given }: DiffOptions): Promise<DryRun> {
  const request = parseRequest(given);
  return withRuntime(request.options, { signal, onProgress, onLog }, (runtime) => dryRun(runtime, request));
}

/** One source, the options of `datadiff keys` by their camel-case names, and hooks. */
export type SourceOptions = { source: SourceInput } & SourceOptionsInput & Hooks;

/** What `datadiff show` finds: a source's schema, size, statistics, common values or first rows. */
export async function show({ signal, onProgress, onLog, ...given }: SourceOptions & ShowInput): Promise<Shown> {
  const request = parseShowRequest(given);
  return runShow(request, { signal, onProgress, onLog });
}

/** What `datadiff keys` finds: the sets of columns that could pair a source's rows, the best first. */
export async function keys({ signal, onProgress, onLog, ...given }: SourceOptions): Promise<KeySuggestions> {
  const request = parseSourceRequest(given);
  return runKeys(request, { signal, onProgress, onLog });
}

/** One source, the options of `datadiff snapshot` by their camel-case names, and hooks. */
export type SnapshotOptions = { source: SourceInput } & SnapshotInput & Hooks;

/** Saves a source as a Parquet file that keeps its key and exact values. */
export async function snapshot({ signal, onProgress, onLog, ...given }: SnapshotOptions): Promise<SavedSnapshot> {
  const request = parseSnapshotRequest(given);
  return (await import("./workflows/snapshot/take.js")).takeSnapshot(request, { signal, onProgress, onLog });
}
