import {
  parseRequest,
  parseRunOptions,
  type RequestInput,
  type RunOptions,
  type Settings,
  usage,
} from "../../../conf/request.js";
import type { Run } from "../../../conf/tables.js";
import { overlay } from "../../../conf/toml.js";
import type { Rename } from "../../analysis/renames.js";
import type { RunResult } from "../../model/result.js";
import type { Target } from "../../output/report/deliver.js";
import { type Hooks, withRuntime } from "../../runtime/runtime.js";
import { openRequest } from "../../workflows/compare/compare.js";
import { reportFailure } from "../../workflows/execute.js";

type Input = Omit<RequestInput, "dryRun">;

/** Sources that are patterns or folders; or named runs, each with its own sources and options over the shared ones. */
export type DiffManyOptions = Hooks & (Input | (Omit<Input, "sources"> & { runs: Readonly<Record<string, Input>> }));

/**
 * Compares many tables side by side. A table that fails is an entry, not a rejection.
 *
 * @example
 * const run = await diffMany({ sources: [{ database: old, table: "shop.*" }, { database: url, table: "public.*" }] });
 */
export const diffMany = (options: DiffManyOptions): Promise<RunResult> =>
  runMany(options).catch((error) => reportFailure(error, options));

/** The runs in options that hold no hooks, and the options that they share. */
export function runsIn(given: Settings): { runs: Run[]; options: RunOptions } {
  const { runs: named, ...settings } = given as Settings & { runs?: Record<string, Settings> };
  const { sources, tables: _tables, ...shared } = settings;
  if (named && (sources || Object.keys(named).length === 0)) {
    throw usage("diffMany() takes either sources or some runs.", "Give each run its own sources.");
  }
  const runs = named
    ? Object.entries(named).map(([name, own]) => ({ name, settings: overlay(settings, own) }))
    : [{ settings }];
  return { runs, options: parseRunOptions(shared) };
}

export async function runMany(all: DiffManyOptions, target?: Target): Promise<RunResult> {
  const { signal, onProgress, onLog, confirm, ...given } = all;
  const { runs, options } = runsIn(given);
  const { executeRuns } = await import("../../workflows/tables/run.js");
  return executeRuns(runs, options, { signal, onProgress, onLog, confirm, target });
}

/** Likely pairs among the columns that are on one side only. Pass those that you accept to `diff` as its `map`. */
export async function suggestMapping({ signal, onProgress, onLog, ...given }: Input & Hooks): Promise<Rename[]> {
  const request = parseRequest(given);
  const { suggestedMapping } = await import("../../analysis/mapping.js");
  return withRuntime(request.options, { signal, onProgress, onLog }, async (runtime) => {
    const { sides, options } = await openRequest(runtime, request);
    return suggestedMapping(sides, options);
  });
}
