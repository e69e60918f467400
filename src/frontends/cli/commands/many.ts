import { listNames } from "../../../../adapters/names.js";
import type { RunOptions } from "../../../../conf/request.js";
import type { Run } from "../../../../conf/tables.js";
import { groupBy } from "../../../model/group.js";
import type { RunResult } from "../../../model/result.js";
import { EXIT, exitCode } from "../../../model/verdict.js";
import { visible } from "../../../output/report/escape.js";
import { tableWarnings } from "../../../output/report/words.js";
import { withRuntime } from "../../../runtime/runtime.js";
import { failedTable } from "../../../workflows/tables/many.js";
import { executeRuns, jobsOf } from "../../../workflows/tables/run.js";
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
  const [{ dryRun }, { dryRunText }] = await Promise.all([
    import("../../../workflows/compare/dry-run.js"),
    import("../../../output/report/text/dry-run.js"),
  ]);
  const tables = await withRuntime(options, console.hooks(options), async (runtime) => {
    const plans = [];
    for (const job of await jobsOf(runtime, runs)) {
      const { name } = job;
      const plan = "request" in job ? dryRun(runtime, job.request) : Promise.resolve(job);
      plans.push({ ...(await plan.catch((error) => failedTable(runtime, name, error))), name });
      runtime.signal.throwIfAborted();
    }
    return plans;
  });
  const texts = tables.map((table) => {
    if ("queries" in table) return `${visible(table.name)}\n${dryRunText(table, console.terminal)}`;
    return `${visible(`${table.name}: ${table.result}. ${("error" in table && table.error?.replace("\n", " ")) || ""}`).trim()}\n`;
  });
  await console.answer({ format: "datadiff.run-plan", version: 1, tables }, options, () => texts.join("\n"));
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
