import { Counter, Gauge, Registry } from "prom-client";
import { isConclusive } from "../../model/history.js";
import { gapsOf } from "../../model/ledger.js";
import { differingRows, type Result } from "../../model/result.js";
import { EXIT, exitCodeOf } from "../../model/verdict.js";
import type { Status, WatchedTable } from "./status.js";

const VERDICTS = ["same", "different", "inconclusive", "error", "missing", "new"];

type Reading = number | boolean | undefined;

/** A figure of the rows, where a cycle compared them and came to a verdict. Otherwise a 0 would pass for good news. */
const ofRows =
  (read: (result: Result) => Reading) =>
  ({ found }: WatchedTable) =>
    found && "rows" in found && isConclusive(found.result) && found.algorithm !== "none" ? read(found) : undefined;

const ofResult =
  (read: (result: Result) => Reading) =>
  ({ found }: WatchedTable) =>
    found && "rows" in found && (isConclusive(found.result) || read(found)) ? read(found) : undefined;

const OF_TABLES: Record<string, [help: string, read: (table: WatchedTable) => Reading]> = {
  differing_rows: ["Rows that differ. Absent unless the last cycle was conclusive.", ofRows(differingRows)],
  compared_rows: ["Rows that were compared.", ofRows((result) => differingRows(result) + result.rows.unchanged)],
  complete: ["0 if a sample or a limit left rows out.", ofRows(({ rows }) => rows.complete)],
  pending_rows: ["Differing rows that changed too recently to judge.", ofResult(({ rows }) => rows.pending ?? 0)],
  gaps: ["Things that the last cycle could not see.", ofResult((result) => gapsOf(result).length)],
  passed: [
    "1 if the table alone would exit with 0, and 0 if with 2. Absent unless the last cycle was conclusive.",
    ({ found }) => (found && isConclusive(found.result) ? exitCodeOf(found) === EXIT.same : undefined),
  ],
  last_success_timestamp_seconds: [
    "When the last conclusive cycle began, whether or not it found differences; 0 if there was none.",
    ({ found, lastSuccess }) => (found?.result === "new" ? undefined : Math.floor(lastSuccess / 1000)),
  ],
};

const OF_WATCH: Record<string, [help: string, read: (status: Status) => Reading]> = {
  datadiff_healthy: ["1 if /health answers 200.", (status) => status.health() === "ok"],
  datadiff_interval_seconds: ["The value of --every.", ({ every }) => every],
  datadiff_cycle_duration_seconds: ["How long the last cycle took.", ({ last }) => last?.seconds],
  datadiff_last_cycle_timestamp_seconds: [
    "When the last cycle ended; 0 before the first.",
    ({ last }) => (last?.endedAt ?? 0) / 1000,
  ],
  datadiff_waiting_changes: [
    "Changes of verdict that --on-change has yet to take.",
    ({ waitingChanges }) => waitingChanges,
  ],
  // prom-client's own process metrics start monitors that cannot be stopped.
  process_resident_memory_bytes: ["Resident memory size in bytes.", () => process.memoryUsage.rss()],
  process_start_time_seconds: [
    "Start time of the process since unix epoch in seconds.",
    () => Math.round(performance.timeOrigin / 1000),
  ],
};

/** The metrics at this moment. They are made afresh for each scrape, so no figure can outlive its cycle. */
export function metricsOf(status: Status): Registry {
  const registry = new Registry();
  const registers = [registry];
  const labelsOf = ({ run = "default", table }: WatchedTable) => ({ run, table });
  for (const [name, [help, read]] of Object.entries(OF_TABLES)) {
    const gauge = new Gauge({ name: `datadiff_${name}`, help, labelNames: ["run", "table"], registers });
    for (const table of status.tables) {
      const value = read(table);
      if (value !== undefined) gauge.set(labelsOf(table), Number(value));
    }
  }
  const results = new Gauge({
    name: "datadiff_result",
    help: "1 for the result of the last cycle, and 0 for the others.",
    labelNames: ["run", "table", "result"],
    registers,
  });
  for (const table of status.tables.filter(({ found }) => found))
    for (const result of VERDICTS) results.set({ ...labelsOf(table), result }, Number(table.found?.result === result));
  const cycles = new Counter({
    name: "datadiff_cycles_total",
    help: "Cycles, by their result.",
    labelNames: ["result"],
    registers,
  });
  for (const [result, count] of Object.entries(status.cycles)) cycles.inc({ result }, count);
  for (const [name, [help, read]] of Object.entries(OF_WATCH)) {
    const value = read(status);
    if (value !== undefined) new Gauge({ name, help, registers }).set(Number(value));
  }
  return registry;
}
