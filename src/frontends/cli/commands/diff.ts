import { isDeepStrictEqual } from "node:util";
import { at } from "../../../../adapters/errors.js";
import { OPTIONS, SIDE_OPTIONS } from "../../../../conf/options.js";
import { parseRequest, type Request } from "../../../../conf/request.js";
import { hasPattern } from "../../../../conf/tables.js";
import { loadConfig } from "../../../../conf/toml.js";
import { exitCode } from "../../../model/verdict.js";
import { withRuntime } from "../../../runtime/runtime.js";
import { execute } from "../../../workflows/execute.js";
import { type Command, EXIT, EXIT_CODES_NOTE, SOURCE_NOTE } from "../command.js";
import type { Console } from "../console.js";
import { CONFIG_OPTIONS, runsOf, sharedOptions } from "../request.js";

async function showPlan(request: Request, console: Console): Promise<number> {
  const { options } = request;
  const [{ dryRun }, { dryRunText }] = await Promise.all([
    import("../../../workflows/compare/dry-run.js"),
    import("../../../output/report/text/dry-run.js"),
  ]);
  const plan = await withRuntime(options, console.hooks(options), (runtime) => dryRun(runtime, request));
  await console.answer(plan, options, dryRunText);
  return EXIT.same;
}

export const diffCommand: Command = {
  usage: ["SOURCE SOURCE [SOURCE…] [options]", "--conf FILE --run NAME… | --all", "COMMAND [options]"],
  notes: [SOURCE_NOTE, EXIT_CODES_NOTE],
  options: { ...OPTIONS, ...CONFIG_OPTIONS },
  sideOptions: SIDE_OPTIONS,
  examples: [
    ["postgresql://app@db/shop orders mysql://app@copy/shop orders", "A table and its copy on another server"],
    ["postgresql://app@db/shop prod.orders dev.orders -x updated_at", "Two tables of one database, less a column"],
    ["mysql://app@old/shop 'shop.*' postgresql://app@new/shop 'public.*'", "Every table of a database"],
    ["old.csv new.parquet -k id --out report.html", "Two files, with a report to share"],
  ],
  async run(invocation, console) {
    const config = loadConfig(invocation.flags.conf as string | undefined);
    const runs = runsOf(invocation, config);
    const { name, title, settings } = at(runs, 0);
    const request = parseRequest(settings);
    if (name !== undefined || hasPattern(request)) {
      const options = name === undefined ? request.options : sharedOptions(invocation, config);
      return (await import("./many.js")).runMany(runs, options, console);
    }
    if (settings.tables && !isDeepStrictEqual(settings.tables, config.options(undefined).tables))
      console.warn(`The tables of [run.${title}] had no effect: they are for a run over many tables.`);
    if (request.options.dryRun) return showPlan(request, console);
    const result = await execute({ ...request, name: title }, console.hooks(request.options));
    for (const warning of result.warnings) console.warn(warning);
    console.warnOfGaps(result, request.options);
    return exitCode(result);
  },
};
