import { statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { at, type DiffError, reasonOf } from "../../../adapters/errors.js";
import { DEFAULT_HISTORY, type WatchSettings } from "../../../conf/history-options.js";
import { type RunOptions, usage } from "../../../conf/request.js";
import { hasPattern, type Run } from "../../../conf/tables.js";
import type { Result, RunResult } from "../../model/result.js";
import { EXIT, exitCode } from "../../model/verdict.js";
import type { Cycle, VerdictChange } from "../../model/watch.js";
import { counted, isoSeconds } from "../../model/words.js";
import type { Hooks } from "../../runtime/runtime.js";
import { Secrets } from "../../runtime/secrets.js";
import { execute } from "../execute.js";
import { type Check, checksIn, type RecordedRun } from "../history/checks.js";
import { executeRuns, recordedRuns } from "../tables/run.js";
import { Changes, MOST_WAITING } from "./changes.js";
import { Status } from "./status.js";

/** The longest that one timer can wait. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

export interface WatchHooks extends Omit<Hooks, "confirm"> {
  /** Awaited when a verdict changes. If it rejects, it gets that change again after the next cycle, even after a restart. */
  onChange?(change: VerdictChange): unknown;
  /** Called with the address of the metrics server, such as `http://127.0.0.1:9464`. */
  onListening?(address: string): void;
  /** Called when a change could not be stored or given. */
  onWarning?(warning: string): void;
}

export interface WatchRequest extends Omit<WatchSettings, "onChange"> {
  readonly runs: readonly Run[];
  /** For what the runs share. */
  readonly options: RunOptions;
}

function isStream(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    // What is wrong with the path is for each cycle to report.
    return path === "-";
  }
}

function refuseUnrepeatable({ sources, options }: RecordedRun): void {
  if (options.dryRun) throw usage("A watch always compares.", "Try --dry-run without watch.");
  // One table that keeps failing would keep the saved verdicts of all the others alive.
  if (options.resume)
    throw usage("A watch compares afresh in each cycle, so it takes no --resume.", "Use --incremental to save work.");
  const isReadOnce = (rows: object) => Symbol.asyncIterator in rows || "next" in rows;
  const source = sources.find(
    (one) => "file" in one && (one.file.rows ? isReadOnce(one.file.rows) : isStream(one.file.path)),
  );
  if (source) throw usage(`The source "${source.name}" can be read only once.`, "Watch a table, a file or an array.");
}

function cycleOf(cycle: number, started: number, found: Result | RunResult | DiffError): Cycle {
  const timing = { cycle, started_at: isoSeconds(new Date(started)), seconds: (Date.now() - started) / 1000 };
  if (!(found instanceof Error)) return { ...timing, result: found.result, exit_code: exitCode(found), report: found };
  const report = {
    format: "datadiff.error",
    version: 1,
    result: "error",
    code: found.code,
    error: found.message,
  } as const;
  return { ...timing, result: "error", exit_code: EXIT.error, report };
}

/** `moment` is by `performance.now`, which setting the clock does not move. */
async function waitUntil(moment: number, signal: AbortSignal | undefined): Promise<void> {
  while (performance.now() < moment && !signal?.aborted)
    await delay(Math.min(moment - performance.now(), LONGEST_DELAY_MS), undefined, { signal }).catch(() => {});
}

/** Compares again and again, until `cycles` or the signal ends it. Each cycle has its own connections, and a failure ends only that cycle. */
export async function* watchRuns(request: WatchRequest, given: WatchHooks): AsyncGenerator<Cycle> {
  const { every, metrics, cycles = Infinity, options } = request;
  const { onChange, onListening, onWarning, ...hooks } = given;
  const { signal } = hooks;
  const folder = options.history ?? DEFAULT_HISTORY;
  const runs = request.runs.map((run) => ({
    ...run,
    settings: { ...run.settings, history: run.settings.history ?? folder },
  }));
  const recorded = recordedRuns(runs);
  recorded.forEach(refuseUnrepeatable);
  const first = at(recorded, 0);
  const compare = (): Promise<Result | RunResult> =>
    first.isOneOfSeveral || hasPattern(first) ? executeRuns(runs, options, hooks) : execute(first, hooks);

  const status = new Status(every);
  const changes = new Changes({ folder: first.options.history ?? folder, tempDir: options.tempDir }, recorded);
  async function announce(cycle: Cycle, checks: readonly Check[], take: (change: VerdictChange) => unknown) {
    const dropped = await changes.add(cycle, checks);
    if (dropped > 0)
      onWarning?.(`At most ${MOST_WAITING} changes can wait, so ${counted(dropped, "old one")} had to go.`);
    await changes.deliver(take, signal);
  }
  const warn = (error: unknown) =>
    void onWarning?.(
      `A change of verdict was not passed on, and will be tried again after the next cycle: ${new Secrets().hide(reasonOf(error))}`,
    );

  await status.restore(recorded);
  const server = metrics && (await (await import("./server.js")).serveStatus(metrics, status));
  try {
    if (server) onListening?.(server.address);
    for (let number = 1; number <= cycles && !signal?.aborted; number++) {
      const [started, due] = [Date.now(), performance.now() + every * 1000];
      const found = await compare().catch((error) => new Secrets().cleanse(error));
      if (found instanceof Error && signal?.aborted) return;
      // Waiting cannot mend a command line.
      if (found instanceof Error && found.code === "USAGE" && number === 1) throw found;
      const cycle = cycleOf(number, started, found);
      const checks = status.update(cycle, checksIn(recorded, found));
      if (onChange) await announce(cycle, checks, onChange).catch(warn);
      status.waitingChanges = changes.waiting;
      yield cycle;
      if (number < cycles) await waitUntil(due, signal);
    }
  } finally {
    await server?.close();
  }
}
