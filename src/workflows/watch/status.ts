import { isConclusive } from "../../model/history.js";
import type { Cycle } from "../../model/watch.js";
import { type Check, type KnownTable, type RecordedRun, runId, withKnownTables } from "../history/checks.js";
import { latestTables, storedComparisons } from "../history/record.js";
import { withStore } from "../history/store.js";

const LEAST_PATIENCE_SECONDS = 60;

export interface WatchedTable extends KnownTable {
  readonly run: string | undefined;
  /** In milliseconds; 0 if no cycle has been conclusive. */
  readonly lastSuccess: number;
  /** Absent until this process has finished a cycle. */
  readonly found?: Check["found"];
}

export type Health = "ok" | "starting" | "error" | "inconclusive" | "stalled";

/** What a watch knows at present, for its metrics and its health check. */
export class Status {
  readonly cycles = { same: 0, different: 0, inconclusive: 0, error: 0 };
  tables: readonly WatchedTable[] = [];
  last?: Pick<Cycle, "result" | "seconds"> & { readonly endedAt: number };
  waitingChanges = 0;

  /** `every` is in seconds. */
  constructor(readonly every: number) {}

  /** Takes over the tables of these runs from their histories, so that a restart does not hide how long one has failed. */
  async restore(runs: readonly RecordedRun[]): Promise<void> {
    for (const folder of new Set(runs.flatMap(({ options }) => options.history ?? []))) {
      const own = runs.filter(({ options }) => options.history === folder);
      const stored = await withStore({ folder, tempDir: own[0]?.options.tempDir }, "write", (run) =>
        storedComparisons(run, own),
      );
      const byId = new Map(stored.map((one) => [one.id, one]));
      const tables = latestTables(stored).map((table) => {
        const { run, last_success } = byId.get(table.id) ?? {};
        return { ...table, run: run ?? undefined, lastSuccess: last_success ?? 0 };
      });
      this.tables = [...this.tables, ...tables];
    }
  }

  /** Gives the cycle's checks, with one for each table of a run that failed as a whole. */
  update({ result, seconds, started_at }: Cycle, given: readonly Check[]): Check[] {
    const checks = withKnownTables(given, this.tables);
    const successes = new Map(this.tables.map(({ id, lastSuccess }) => [id, lastSuccess]));
    this.tables = checks.map(({ id, run, table, name, found }) => {
      const lastSuccess = isConclusive(found.result) ? Date.parse(started_at) : (successes.get(id) ?? 0);
      return { id, runId: runId(run), run: run.name, table, name, found, lastSuccess };
    });
    this.cycles[result] += 1;
    this.last = { result, seconds, endedAt: Date.now() };
    return checks;
  }

  /** Whether the watch is doing its job. Finding a difference is. */
  health(now = Date.now()): Health {
    if (!this.last) return "starting";
    const patience = Math.max(LEAST_PATIENCE_SECONDS, 3 * this.every, 3 * this.last.seconds);
    if (now - this.last.endedAt > patience * 1000) return "stalled";
    const verdicts = [this.last.result, ...this.tables.map(({ found }) => found?.result)];
    return verdicts.includes("error") ? "error" : verdicts.includes("inconclusive") ? "inconclusive" : "ok";
  }
}
