import type { Run } from "../../../conf/tables.js";
import type { TablePlan } from "../../model/dry-run.js";
import type { Runtime } from "../../runtime/runtime.js";
import { dryRun } from "../compare/dry-run.js";
import { failedTable } from "./many.js";
import { jobsOf } from "./run.js";

/** The plan of every table of these runs. */
export async function dryRuns(runtime: Runtime, runs: readonly Run[]): Promise<TablePlan[]> {
  const plans: TablePlan[] = [];
  for (const job of await jobsOf(runtime, runs)) {
    const { name } = job;
    const plan = "request" in job ? dryRun(runtime, job.request) : Promise.resolve(job);
    plans.push({ ...(await plan.catch((error) => failedTable(runtime, name, error))), name });
    runtime.signal.throwIfAborted();
  }
  return plans;
}
