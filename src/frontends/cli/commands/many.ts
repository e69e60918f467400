import { listNames } from "../../../../adapters/names.js";
import type { RunOptions } from "../../../../conf/request.js";
import type { Run } from "../../../../conf/tables.js";
import { groupBy } from "../../../model/group.js";
import type { RunResult } from "../../../model/result.js";
import { EXIT, exitCode } from "../../../model/verdict.js";
import { tableWarnings } from "../../../output/report/words.js";
import { withRuntime } from "../../../runtime/runtime.js";
import { executeRuns } from "../../../workflows/tables/run.js";
import type { Console } from "../console.js";

/** The tables' warnings and errors. One that several share is given once. */
export function warningsOf({ tables }: RunResult): string[] {
  const all = tables.flatMap((table) => tableWarnings(table).map((warning) => ({ warning, name: table.name })));
  return [...groupBy(all, ({ warning }) => warning)].map(([warning, shared]) => {
    const names = shared.map(({ name }) => name);
    return `${listNames(names, 5)}: ${warning}`;
  });
}

async function showPlans(runs: readonly Run[], options: RunOptions, console: Console): Promise<number> {
  const [{ dryRuns }, { dryRunsText }] = await Promise.all([
    import("../../../workflows/tables/dry-run.js"),
    import("../../../output/report/text/dry-run.js"),
  ]);
  const tables = await withRuntime(options, console.hooks(options), (runtime) => dryRuns(runtime, runs));
  await console.answer({ format: "datadiff.run-plan", version: 1, tables }, options, () =>
    dryRunsText(tables, console.terminal),
  );
  return tables.some((table) => "result" in table && table.result === "error") ? EXIT.error : EXIT.same;
}

/** The command's work when it has patterns or several runs. Gives the exit code. */
export async function runMany(runs: readonly Run[], options: RunOptions, console: Console): Promise<number> {
  if (options.dryRun) return showPlans(runs, options, console);
  const result = await executeRuns(runs, options, console.hooks(options));
  for (const warning of warningsOf(result)) console.warn(warning);
  console.warnOfGaps(result, options);
  return exitCode(result);
}
