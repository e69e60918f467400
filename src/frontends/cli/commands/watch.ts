import { isDeepStrictEqual } from "node:util";
import { at, DiffError } from "../../../../adapters/errors.js";
import { DEFAULT_HISTORY, WATCH_OPTIONS } from "../../../../conf/history-options.js";
import { schemaOf } from "../../../../conf/option.js";
import { OPTIONS, SIDE_OPTIONS } from "../../../../conf/options.js";
import { parseOptions, parseRequest, splitSettings, usage } from "../../../../conf/request.js";
import { loadConfig } from "../../../../conf/toml.js";
import type { Cycle } from "../../../model/watch.js";
import { cycleJson, cycleText } from "../../../output/history/cycle.js";
import { caveatsOf } from "../../../output/report/gaps.js";
import { watchRuns } from "../../../workflows/watch/watch.js";
import { type Command, EXIT, type Invocation, SOURCE_NOTE } from "../command.js";
import { runOnChange } from "../on-change.js";
import { CONFIG_OPTIONS, runsOf, sharedOptions } from "../request.js";
import { warningsOf } from "./many.js";

const { dryRun: _dryRun, ...ofComparison } = OPTIONS;

function requestOf(invocation: Invocation) {
  const [ownFlags, flags] = splitSettings(WATCH_OPTIONS, invocation.flags);
  const conf = flags.conf as string | undefined;
  const config = loadConfig(conf);
  const runs = runsOf({ ...invocation, flags }, config);
  const { name, title, settings } = at(runs, 0);
  const options = name === undefined ? parseRequest(settings).options : sharedOptions({ ...invocation, flags }, config);
  const withOwnKeys = loadConfig(conf, process.env, { ...OPTIONS, ...WATCH_OPTIONS });
  const settingsOf = (run?: string) => ({ ...splitSettings(WATCH_OPTIONS, withOwnKeys.options(run))[0], ...ownFlags });
  const odd = runs.find((run) => run.name !== undefined && !isDeepStrictEqual(settingsOf(run.name), settingsOf()));
  if (odd) {
    throw usage(
      `[run.${odd.name}] has its own every, metrics, on_change or cycles, and the runs of one watch share these.`,
      "Move them to [run.default], or watch that run by itself.",
    );
  }
  return { runs, options, ...parseOptions(WATCH_OPTIONS, schemaOf(WATCH_OPTIONS), settingsOf(title)) };
}

function warningsIn({ report }: Cycle): string[] {
  if (report.format === "datadiff.error") return [report.error.replaceAll("\n", " ")];
  return [...(report.format === "datadiff.run" ? warningsOf(report) : report.warnings), ...caveatsOf(report)];
}

export const watchCommand: Command = {
  usage: ["watch SOURCE SOURCE [SOURCE…] [options]", "watch --conf FILE --run NAME… | --all [options]"],
  notes: [SOURCE_NOTE],
  options: {
    ...WATCH_OPTIONS,
    ...ofComparison,
    history: {
      ...OPTIONS.history,
      common: true,
      help: `The folder to record each cycle in (default: ${DEFAULT_HISTORY})`,
    },
    output: { ...OPTIONS.output, help: "text or json, for each cycle's line; or the format of --out" },
    ...CONFIG_OPTIONS,
  },
  sideOptions: SIDE_OPTIONS,
  examples: [
    ["watch postgresql://app@db/shop orders postgresql://app@copy/shop orders --every 1min", "A table and its copy"],
    ["watch --all --metrics 9464 --on-change ./notify.sh", "Every run of ./datadiff.toml"],
  ],
  async run(invocation, console) {
    const { onChange: command, ...request } = requestOf(invocation);
    const { output, json, out } = request.options;
    const isJson = json || output === "json" || output === "jsonl";
    if (!isJson && output !== undefined && output !== "text" && out.length === 0)
      throw usage(
        `A watch prints a line per cycle, so -o ${output} needs a file.`,
        "Add --out FILE, which each cycle rewrites.",
      );
    const { signal, onProgress, onLog } = console.hooks(request.options);
    const cycles = watchRuns(request, {
      ...{ signal, onProgress, onLog },
      onChange: command === undefined ? undefined : (change) => runOnChange(command, change),
      onListening: (address) => console.note(`Serving ${address}/metrics and ${address}/health`),
      onWarning: (warning) => console.warn(warning),
    });
    let last: Cycle | undefined;
    for await (const cycle of cycles) {
      await console.print(isJson ? cycleJson(cycle) : cycleText(cycle));
      const known = new Set(last && warningsIn(last));
      for (const warning of warningsIn(cycle)) if (!known.has(warning)) console.warn(warning);
      last = cycle;
    }
    // Being stopped is how a watch without an end finishes.
    if (request.cycles === undefined) return EXIT.same;
    if (last?.cycle === request.cycles) return last.exit_code;
    throw new DiffError("CANCELLED", { problem: "Cancelled.", remedy: "The last cycle did not finish." });
  },
};
