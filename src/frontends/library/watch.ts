import type * as z from "zod";
import { HISTORY_OPTIONS, WATCH_OPTIONS } from "../../../conf/history-options.js";
import { schemaOf } from "../../../conf/option.js";
import { parseOptions, splitSettings, usage } from "../../../conf/request.js";
import type { History } from "../../model/history.js";
import type { Cycle } from "../../model/watch.js";
import type { WatchHooks } from "../../workflows/watch/watch.js";
import { type DiffManyOptions, runsIn } from "./tables.js";

/** What `diff` or `diffMany` takes, the options of `datadiff watch`, and hooks. */
export type WatchOptions = DiffManyOptions &
  Omit<z.input<ReturnType<typeof schemaOf<typeof WATCH_OPTIONS>>>, "onChange"> &
  WatchHooks;

/**
 * Compares on an interval, and gives each cycle. A cycle that fails is given like any other. It ends after `cycles`, when
 * the signal fires, or when the loop is left.
 *
 * @example
 * for await (const { result } of watch({ sources, every: "1min", metrics: 9464 })) console.log(result);
 */
export async function* watch(options: WatchOptions): AsyncGenerator<Cycle> {
  const { signal, onProgress, onLog, confirm: _confirm, onChange, onListening, onWarning, ...given } = options;
  if (typeof onChange === "string") throw usage("onChange is a function here.", "Start the command from it.");
  const [own, rest] = splitSettings(WATCH_OPTIONS, given);
  const request = { ...parseOptions(WATCH_OPTIONS, schemaOf(WATCH_OPTIONS), own), ...runsIn(rest) };
  const { watchRuns } = await import("../../workflows/watch/watch.js");
  yield* watchRuns(request, { signal, onProgress, onLog, onChange, onListening, onWarning });
}

/** The options of `datadiff history`. `names` are of runs or tables, or patterns with `*`. */
export type HistoryOptions = z.input<ReturnType<typeof schemaOf<typeof HISTORY_OPTIONS>>> & {
  names?: readonly string[];
};

/** What `datadiff history --json` prints. */
export async function readHistory({ names = [], ...given }: HistoryOptions = {}): Promise<History> {
  const { history, since } = parseOptions(HISTORY_OPTIONS, schemaOf(HISTORY_OPTIONS), given);
  return (await import("../../workflows/history/read.js")).loadHistory(history, names, since);
}
