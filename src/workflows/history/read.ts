import { didYouMean, listNames } from "../../../adapters/names.js";
import { sql } from "../../../adapters/sql.js";
import { usage } from "../../../conf/request.js";
import { fits } from "../../../conf/tables.js";
import type { History, PastComparison, PastKey } from "../../model/history.js";
import { isoSeconds } from "../../model/words.js";
import type { RunDetail, StoredComparison } from "./record.js";
import { isAmong, literal, records, withStore } from "./store.js";

interface StoredKey extends Pick<PastKey, "comparison" | "kind" | "columns" | "runs"> {
  readonly key: string;
  readonly key_columns: string;
  readonly first_seen: number;
  readonly last_seen: number;
  readonly healed: number | null;
}

const moment = (milliseconds: number) => isoSeconds(new Date(milliseconds));

function chosen(all: readonly StoredComparison[], wanted: readonly string[]): StoredComparison[] {
  const isMeant = (pattern: string, { name, run, table_name }: StoredComparison) =>
    [name, run, table_name].some((one) => one !== null && fits(pattern, one));
  const unknown = wanted.find((pattern) => !all.some((comparison) => isMeant(pattern, comparison)));
  if (unknown === undefined)
    return all.filter((one) => wanted.length === 0 || wanted.some((pattern) => isMeant(pattern, one)));
  const names = [...new Set(all.map(({ name }) => name))];
  throw usage(
    `The history has no run or table "${unknown}".`,
    `${didYouMean(unknown, names)}It has: ${listNames(names) || "none"}.`,
  );
}

const pastComparison = (stored: StoredComparison): PastComparison => ({
  id: stored.id,
  name: stored.name,
  sources: JSON.parse(stored.sources),
  result: stored.result,
  since: moment(stored.since),
  last_run_at: moment(stored.last_run),
  last_success_at: stored.last_success === null ? null : moment(stored.last_success),
  ...(stored.note !== null && { note: stored.note }),
});

function pastKey(stored: StoredKey, { name, last_run }: StoredComparison): PastKey {
  const values: (string | null)[] = JSON.parse(stored.key);
  const columns: string[] = JSON.parse(stored.key_columns);
  return {
    comparison: stored.comparison,
    name,
    key: Object.fromEntries(columns.map((column, index) => [column, values[index] ?? null])),
    status: stored.healed !== null ? "healed" : stored.last_seen >= last_run ? "open" : "unconfirmed",
    kind: stored.kind,
    columns: stored.columns,
    first_seen: moment(stored.first_seen),
    last_seen: moment(stored.last_seen),
    healed_at: stored.healed === null ? null : moment(stored.healed),
    runs: stored.runs,
  };
}

/** What a folder holds of the runs and tables that fit `names`, or of all. `since` is an age in seconds. */
export const loadHistory = (folder: string, names: readonly string[], since?: number): Promise<History> =>
  withStore({ folder }, "read", async (run) => {
    const comparisons = chosen(await records<StoredComparison>(run, sql`from comparisons order by name, id`), names);
    const byId = new Map(comparisons.map((comparison) => [comparison.id, comparison]));
    const ownerOf = (id: unknown) => byId.get(String(id)) as StoredComparison;
    const isChosen = isAmong(sql`comparison`, [...byId.keys()]);
    const oldest = literal(since === undefined ? 0 : Math.max(0, Date.now() - since * 1000));
    const runs = await run(
      sql`select comparison, started, detail from runs where ${isChosen} and started >= ${oldest} order by started, comparison`,
    );
    const keys = await records<StoredKey>(
      run,
      sql`from keys where ${isChosen} and (healed is null or healed >= ${oldest}) order by first_seen, comparison, place`,
    );
    return {
      format: "datadiff.history",
      version: 1,
      comparisons: comparisons.map(pastComparison),
      runs: runs.map(([id, started, detail]) => ({
        comparison: String(id),
        name: ownerOf(id).name,
        started_at: moment(Number(started)),
        ...(JSON.parse(String(detail)) as RunDetail),
      })),
      keys: keys.map((key) => pastKey(key, ownerOf(key.comparison))),
    };
  });
