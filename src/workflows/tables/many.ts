import type { RunOptions } from "../../../conf/request.js";
import type { Outcome } from "../../diff/outcome.js";
import type { Gap } from "../../model/ledger.js";
import type { Result, RunResult, TableResult, Uncompared } from "../../model/result.js";
import { decideRun, decideUncompared } from "../../model/verdict.js";
import type { ReportInput } from "../../output/report/listing.js";
import type { Runtime } from "../../runtime/runtime.js";
import { takingTurns } from "../../runtime/turns.js";
import type { NamedRequest } from "../resume/comparer.js";

/** Connection pools limit the load. Several tables at once keep them busy while another is planned or judged. */
const LEAST_TABLES_AT_ONCE = 6;

/** A comparison to make, or the entry of a table that is known to need none. */
export type Job = PlacedRequest | Uncompared;

interface PlacedRequest extends NamedRequest {
  /** As in `Result`. */
  readonly tomlTable?: string[];
}

export interface RunReportInput extends ReportInput {
  readonly result: RunResult;
}

/** Makes one comparison of a run. What it throws becomes that table's error. */
export type CompareOne = (job: NamedRequest) => Promise<Outcome | Result | Uncompared>;

/** A failure as the entry of one table. */
export function failedTable(runtime: Runtime, name: string, thrown: unknown): Uncompared {
  const { message, code } = runtime.secrets.cleanse(thrown);
  return { name, result: "error", error: message, code };
}

/**
 * Compares tables side by side on the runtime's connections, and lists them in the order given. One failure does not
 * stop the rest; a cancellation does. `gaps` are those in the choice of tables, and `terms` judge them.
 */
export async function compareMany(
  runtime: Runtime,
  jobs: readonly Job[],
  compareOne: CompareOne,
  { gaps = [], terms = runtime.options }: { gaps?: readonly Gap[]; terms?: RunOptions } = {},
): Promise<RunReportInput> {
  const turn = takingTurns(Math.max(LEAST_TABLES_AT_ONCE, runtime.options.threads ?? 0));
  const total = jobs.filter((job) => "request" in job).length;
  const peers = jobs.flatMap((job) => ("request" in job ? job.request : []));
  let done = 0;

  async function settle(job: PlacedRequest): Promise<{ table: TableResult; outcome?: Outcome }> {
    const { name } = job;
    try {
      runtime.signal.throwIfAborted();
      runtime.onProgress({ task: name, unit: "tables", done, total });
      const found = await compareOne(
        job.request.options.structure ? { name, request: { ...job.request, peers } } : job,
      );
      const named = (result: Result) => ({
        ...result,
        name,
        ...(job.tomlTable && result.causes?.some(({ setting }) => setting) && { toml_table: job.tomlTable }),
      });
      if (!("plan" in found))
        return {
          table: "rows" in found ? named(found) : decideUncompared({ ...found, name }, job.request.options),
        };
      const table = named(found.result);
      return { table, outcome: { ...found, result: table } };
    } catch (error) {
      return { table: failedTable(runtime, name, error) };
    } finally {
      done += 1;
      if (!runtime.signal.aborted) runtime.onProgress({ task: name, unit: "tables", done, total });
    }
  }

  const settled = await Promise.all(
    jobs.map(
      (job): ReturnType<typeof settle> =>
        "request" in job
          ? turn(settle, job)
          : Promise.resolve({ table: "gate" in job ? job : decideUncompared(job, runtime.options) }),
    ),
  );
  runtime.signal.throwIfAborted();
  return {
    result: decideRun(
      settled.map(({ table }) => table),
      terms,
      undefined,
      gaps,
    ),
    outcomes: settled.flatMap(({ outcome }) => outcome ?? []),
  };
}
