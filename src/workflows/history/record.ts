import type { DiffError } from "../../../adapters/errors.js";
import { join, sql } from "../../../adapters/sql.js";
import { groupBy } from "../../model/group.js";
import { isConclusive, MOST_KEYS, MOST_RUNS, type PastRun, type Verdict } from "../../model/history.js";
import { gapsOf } from "../../model/ledger.js";
import type { ReportInput } from "../../output/report/listing.js";
import type { Run } from "../../runtime/scratch.js";
import {
  type Check,
  checksIn,
  type KnownTable,
  type RecordedRun,
  runId,
  sourceLabel,
  withKnownTables,
} from "./checks.js";
import { NO_ROWS, type Sighting, sightingOf } from "./keys.js";
import { isAmong, literal, records, tuple, withStore } from "./store.js";

/** A row of the store's `comparisons`. */
export interface StoredComparison {
  readonly id: string;
  readonly run_id: string;
  readonly run: string | null;
  readonly table_name: string;
  readonly name: string;
  readonly sources: string;
  readonly result: Verdict;
  readonly since: number;
  readonly last_run: number;
  readonly last_success: number | null;
  readonly note: string | null;
  readonly serial: number;
  readonly keep: number;
}

export type RunDetail = Omit<PastRun, "comparison" | "name" | "started_at">;

const LONGEST_ERROR = 500;

export const storedComparisons = (run: Run, runs: readonly RecordedRun[]): Promise<StoredComparison[]> =>
  records(run, sql`from comparisons where ${isAmong(sql`run_id`, runs.map(runId))}`);

/** The tables that each run had the last time. */
export const latestTables = (stored: readonly StoredComparison[]): KnownTable[] =>
  [...groupBy(stored, ({ run_id }) => run_id).values()].flatMap((ofRun) => {
    const latest = ofRun.reduce((most, { last_run }) => Math.max(most, last_run), 0);
    return ofRun
      .filter(({ last_run }) => last_run === latest)
      .map(({ id, run_id, table_name, name }) => ({ id, runId: run_id, table: table_name, name }));
  });

function detailOf(found: Check["found"]): RunDetail {
  if ("rows" in found) {
    const gaps = [...new Set(gapsOf(found).map(({ kind }) => kind))];
    return {
      result: found.result,
      rows: found.algorithm === "none" ? null : found.rows,
      gaps,
      seconds: found.cost.seconds,
    };
  }
  const error = found.error?.split("\n")[0]?.slice(0, LONGEST_ERROR);
  return { result: found.result, rows: null, gaps: [], seconds: null, error, code: found.code };
}

function updated(
  before: StoredComparison | undefined,
  check: Check,
  started: number,
  note: string | undefined,
): StoredComparison {
  const { id, run, table, name, found } = check;
  const serial = (before?.serial ?? 0) + 1;
  const last_success = Math.max(before?.last_success ?? 0, isConclusive(found.result) ? started : 0) || null;
  if (before && started < before.last_run) return { ...before, serial, last_success };
  return {
    ...{ id, run_id: runId(run), run: run.name ?? null, table_name: table, name },
    sources: JSON.stringify(run.sources.map(sourceLabel)),
    result: found.result,
    since: before?.result === found.result ? before.since : started,
    last_run: started,
    last_success,
    note: note ?? null,
    serial,
    keep: Math.min(run.options.historyKeep * 1000, Number.MAX_SAFE_INTEGER),
  };
}

/** Each comparison is held to its own `--history-keep`, also once nobody runs it. */
async function prune(run: Run, started: number, written: readonly string[]): Promise<void> {
  const oldest = sql`${literal(started)} - comparisons.keep`;
  const abandoned = sql`(select run_id from comparisons group by run_id having bool_and(last_run < ${oldest}))`;
  await run(sql`
    delete from runs using comparisons
      where comparison = id and (started < ${oldest} or runs.serial <= comparisons.serial - ${MOST_RUNS});
    delete from keys using comparisons where comparison = comparisons.id and coalesce(healed, last_seen) < ${oldest};
    delete from keys where rowid in (select rowid from keys where ${isAmong(sql`comparison`, written)} qualify row_number() over (
      partition by comparison, healed is null order by coalesce(healed, last_seen) desc, first_seen, place) > ${MOST_KEYS});
    delete from announced where run_id in ${abandoned};
    delete from changes where run_id in ${abandoned};
    delete from comparisons where last_run < ${oldest}`);
}

async function write(run: Run, given: readonly Check[], sightings: ReadonlyMap<string, Sighting>, started: number) {
  const stored = await storedComparisons(run, [...new Set(given.map((check) => check.run))]);
  const before = new Map(stored.map((comparison) => [comparison.id, comparison]));
  const entries = withKnownTables(given, latestTables(stored)).map((check) => ({
    detail: JSON.stringify(detailOf(check.found)),
    row: updated(before.get(check.id), check, started, (sightings.get(check.id) ?? NO_ROWS).doubt),
  }));
  const ids = entries.map(({ row }) => row.id);
  const rows = entries.map(({ row }) =>
    tuple([
      row.id,
      row.run_id,
      row.run,
      row.table_name,
      row.name,
      row.sources,
      row.result,
      row.since,
      row.last_run,
      row.last_success,
      row.note,
      row.serial,
      row.keep,
    ]),
  );
  await run(sql`delete from comparisons where ${isAmong(sql`id`, ids)};
    insert into comparisons values ${join(rows)};
    insert into runs values ${join(entries.map(({ row, detail }) => tuple([row.id, row.serial, started, detail])))}`);
  const withKeys = new Set((await run(sql`select distinct comparison from keys`)).flat());
  for (const { id, found } of given) {
    // Most tables of a large run have no key to add or to heal.
    if (withKeys.has(id) || found.result === "different") await sightings.get(id)?.apply?.(run, started);
  }
  await prune(run, started, ids);
}

/** Records runs in the folders that their `--history` names. */
export interface Recorder {
  /** Only the first call counts, so a report that cannot be written does not add a second entry. */
  record(found: ReportInput | DiffError): Promise<void>;
}

/** It opens each store first, so that one that cannot be used costs no scan. */
export async function openRecorder(runs: readonly RecordedRun[], tempDir: string | undefined): Promise<Recorder> {
  const folders = new Set(runs.flatMap(({ options }) => options.history ?? []));
  for (const folder of folders) await withStore({ folder, tempDir }, "write", async () => {});
  const started = Date.now();
  let isRecorded = false;
  return {
    async record(found) {
      if (isRecorded) return;
      isRecorded = true;
      const [result, outcomes] = found instanceof Error ? [found, []] : [found.result, found.outcomes];
      const byName = new Map(outcomes.map((outcome) => [outcome.result.name, outcome]));
      const all = checksIn(runs, result);
      for (const folder of folders) {
        const checks = all.filter(({ run }) => run.options.history === folder);
        const sightings = new Map<string, Sighting>();
        for (const check of checks.filter(({ found }) => "rows" in found))
          sightings.set(check.id, await sightingOf(check, byName.get(check.found.name) ?? byName.get(undefined)));
        if (checks.length > 0)
          await withStore({ folder, tempDir }, "write", (run) => write(run, checks, sightings, started));
      }
    },
  };
}
