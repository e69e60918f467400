import { checkCombination } from "../../conf/combinations.js";
import { OUTPUT_FORMATS } from "../../conf/options.js";
import type { RunOptions, Settings, Source } from "../../conf/request.js";
import { isTable } from "../../conf/toml.js";
import type { Result } from "../model/result.js";
import {
  checkTargets,
  deliver,
  embeddedBy,
  listsAll,
  pathsOf,
  type Target,
  type Terminal,
  targetsOf,
} from "../output/report/deliver.js";
import type { Inputs } from "../output/report/failure.js";
import type { ReportInput } from "../output/report/listing.js";
import { type OwnHooks, type Runtime, withRuntime } from "../runtime/runtime.js";
import { Secrets } from "../runtime/secrets.js";
import { compare } from "./compare/compare.js";
import type { RecordedRun } from "./history/checks.js";
import type { Recorder } from "./history/record.js";
import type { Comparer } from "./resume/comparer.js";
import type { DescribedRun } from "./resume/settings.js";

/** The hooks of a run that writes reports. Without a terminal, nothing is printed. */
export interface RunHooks extends OwnHooks {
  readonly terminal?: Terminal;
  /** One more report, after those that the options ask for. */
  readonly target?: Target;
}

/** Errors that were already written in place of their run's reports, so that none is written twice. */
const delivered = new WeakSet<object>();

async function fail(thrown: unknown, targets: readonly Target[], folder: string | undefined, inputs: Inputs) {
  if (delivered.has(Object(thrown))) return;
  delivered.add(Object(thrown));
  const error = new Secrets().cleanse(thrown);
  await (await import("../output/report/failure.js")).deliverFailure(error, targets, inputs);
  if (!folder) return;
  // The first failure is the one to report.
  await (await import("../output/export/stale.js")).exportFailure(error, folder, inputs.paths).catch(() => {});
}

/** Every text in some settings, however deep. An array of rows holds no path. */
function textsIn(value: unknown, key?: string): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return key === "sources" ? value.flatMap((source) => textsIn(source)) : [];
  const isPlain = isTable(value) && !(Symbol.iterator in value || Symbol.asyncIterator in value);
  return isPlain ? Object.entries(value).flatMap(([name, item]) => textsIn(item, name)) : [];
}

/**
 * Puts an error in the place of the reports that `unchecked` settings name, and throws it again. It is for what fails
 * before `findAndReport` starts. Any other text in the settings may be a source's path.
 */
export async function reportFailure(error: unknown, unchecked: object): Promise<never> {
  const { out, output, json, export: folder, dryRun, ...rest } = { ...unchecked } as Settings;
  const targets = targetsOf({
    out: [out].flat().filter((path) => typeof path === "string"),
    output: OUTPUT_FORMATS.find((format) => format === output),
    json: json === true,
    verbose: false,
  });
  const inputs = { paths: textsIn(rest), isGuess: true };
  if (!dryRun) await fail(error, targets, typeof folder === "string" ? folder : undefined, inputs);
  throw error;
}

/** What one call compares and reports on. */
interface Work {
  readonly options: RunOptions;
  readonly sources: readonly Source[];
  readonly sourceCount?: number;
  /** As a history is to know them. */
  readonly runs: readonly RecordedRun[];
}

/** Calls `find` in a fresh runtime, and writes the reports that the options ask for, or the error in their place. */
export async function findAndReport<Found extends ReportInput>(
  { options, sources, sourceCount, runs }: Work,
  hooks: RunHooks,
  find: (runtime: Runtime, keepsAll: boolean) => Promise<Found>,
): Promise<Found["result"]> {
  const targets = targetsOf(options, hooks.terminal).concat(hooks.target ?? []);
  const files = targets.filter(({ path }) => path !== undefined);
  // What is printed cannot be taken back, so it comes last.
  const unprinted = targets.filter(({ path }) => path === undefined);
  let recorder: Recorder | undefined;
  try {
    await checkTargets(files, sources);
    checkCombination({ options, sourceCount, formats: targets.map(({ format }) => format) });
    const exporter = options.export ? await import("../output/export/index.js") : undefined;
    await exporter?.prepareExport(options.export ?? "");
    if (runs.some((run) => run.options.history))
      recorder = await (await import("./history/record.js")).openRecorder(runs, options.tempDir);
    return await withRuntime(options, hooks, async (runtime) => {
      const embedded = embeddedBy(targets, options);
      runtime.embedded = embedded;
      const findings = { ...(await find(runtime, listsAll(targets) || exporter !== undefined)), embedded };
      await deliver(findings, files);
      await exporter?.writeExport(runtime.scratch, findings, { options, sources });
      await recorder?.record(findings);
      await deliver(findings, unprinted.splice(0));
      return findings.result;
    });
  } catch (error) {
    // The first failure is the one to report.
    if (!hooks.signal?.aborted) await recorder?.record(new Secrets().cleanse(error)).catch(() => {});
    await fail(error, [...files, ...unprinted], options.export, { paths: pathsOf(sources), isGuess: false });
    throw error;
  }
}

/** Compares afresh, or with `--resume`, goes on from the saved work of these runs, which have that many tables. */
export async function openComparer(
  runtime: Runtime,
  runs: readonly DescribedRun[],
  tables: number,
  keepsAll: boolean,
): Promise<Comparer> {
  const { resume } = runtime.options;
  if (resume) return (await import("./resume/state.js")).openState(runtime, resume, runs, tables, keepsAll);
  return { compare: ({ request }) => compare(runtime, request, keepsAll), close: async () => {} };
}

/** One comparison and its reports. */
export const execute = (request: RecordedRun, hooks: RunHooks): Promise<Result> =>
  findAndReport(
    { ...request, sourceCount: request.sources.length, runs: [request] },
    hooks,
    async (runtime, keepsAll) => {
      const [startedAt, runs] = [new Date(), [{ ...request, name: undefined, tables: undefined }]];
      runtime.isSingle = true;
      const comparer = await openComparer(runtime, runs, 1, keepsAll);
      const outcome = await comparer.compare({ name: "", request });
      await comparer.close(true);
      const result = "plan" in outcome ? outcome.result : outcome;
      if (request.options.structure)
        result.record = await (await import("./record.js")).recordOf(runtime, runs, startedAt);
      return { result, outcomes: "plan" in outcome ? [outcome] : [] };
    },
  );
