import { statfs } from "node:fs/promises";
import { totalmem } from "node:os";
import { dirname } from "node:path";
import { asDiffError, at, DiffError, hasCode } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import { allFinished, type Reader } from "../../runtime/link.js";
import type { Scratch } from "../../runtime/scratch.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { Side } from "../../source/side.js";
import { fetchBy, fetchQuery } from "../fetch.js";
import { discard, type Evidence, type Fetched } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import type { Strategy } from "../strategy.js";
import { canCancelLines, withoutEqualLines } from "./equal-lines.js";

/** Fewer rows are soon hashed. The index of more would take too much memory. */
const [FEWEST_ROWS, MOST_ROWS] = [500_000, 2 ** 23];
const MOST_STORED_BYTES = 2 ** 31;
/** Rows may be so many times larger as text than as stored. Past that they were compressed, and are better left there. */
const [MOST_GROWTH, LEAST_BUDGET] = [3, 2 ** 24];
/** A megabyte in this time is 500 Mbit/s, at which a row travels faster than it is hashed. */
const MOST_PROBE_MS = 16;
/** The first spares a slow link the second. */
const PROBE_KILOBYTES = [16, 1024];
const PROBE_TRIES = 3;

const cutShort = () =>
  new DiffError("VALUE_TOO_LARGE", {
    problem: "A table has far more rows than its statistics say.",
    remedy: "Give --algorithm hashdiff.",
  });

const unlessRefused = <T>(answer: Promise<T>) =>
  answer.catch((error) =>
    hasCode(error, "QUERY_FAILED", "ACCESS_DENIED", "STATEMENT_TIMEOUT", "VALUE_TOO_LARGE")
      ? undefined
      : Promise.reject(error),
  );

/** Infinite where the catalog does not tell, as of a view. */
async function storedBytes({ dialect, table, link, shards }: Side): Promise<number> {
  const query = table.path && !shards && dialect.storedBytes?.(table.path);
  const rows = query ? await unlessRefused(link.rows(query)) : undefined;
  return Number(rows?.[0]?.[0]) || Infinity;
}

/** A scratch folder may lie in memory. Hashing may need none, so the lack of one is no error. */
async function roomForSpools({ scratch }: Workspace): Promise<number> {
  try {
    const { bavail, bsize } = await statfs(dirname(scratch.path("spool")));
    return Math.min(bavail * bsize, totalmem(), process.constrainedMemory() || Infinity);
  } catch {
    return 0;
  }
}

async function arrivesInTime(reader: Reader, kilobytes: number): Promise<boolean> {
  for (let tries = 0; tries < PROBE_TRIES; tries++) {
    const start = performance.now();
    await reader.rows(sql`select repeat(repeat('x', 1024), ${kilobytes})`);
    if (performance.now() - start <= MOST_PROBE_MS) return true;
  }
  return false;
}

/** An address says nothing, since a tunnel's is local. */
async function isFast(reader: Reader): Promise<boolean> {
  for (const size of PROBE_KILOBYTES) if (!(await unlessRefused(arrivesInTime(reader, size)))) return false;
  return true;
}

/** The most that each side's spool may take up. Nothing, unless there is room for them and the links are fast. */
async function budgetsOf(workspace: Workspace, { sides }: Plan): Promise<number[] | undefined> {
  const stored = await allFinished(sides.map(storedBytes));
  const together = stored.reduce((sum, own) => sum + own);
  if (together > MOST_STORED_BYTES || (MOST_GROWTH + 1) * together > (await roomForSpools(workspace))) return undefined;
  const areFast = (await allFinished(sides.map(({ link }) => link.read(isFast)))).every(Boolean);
  return areFast ? stored.map((bytes) => Math.max(LEAST_BUDGET, MOST_GROWTH * bytes)) : undefined;
}

/** The runs that are fetching a table whole. One keeps the client busy, so the servers had better hash the others. */
const busy = new WeakSet<Scratch>();

/** Fetches two tables whole in place of hashing them. Nothing, unless they are of a middling size and their links are fast. */
export async function fetchingWhole(
  workspace: Workspace,
  plan: Plan,
  hashing: Strategy,
  isDryRun = false,
): Promise<Strategy | undefined> {
  const { scratch } = workspace;
  const rows = Math.max(...hashing.rows.map((own) => own ?? 0));
  const isUncounted = isDryRun && plan.sides.some(({ filters }) => filters.length > 0);
  if (isUncounted || rows < FEWEST_ROWS || rows > MOST_ROWS || !canCancelLines(plan)) return undefined;
  // Whoever masks a column would not have all of its values sent.
  if (plan.masked.length > 0 || scratch.hasMemoryLimit || busy.has(scratch)) return undefined;
  const budgets = await budgetsOf(workspace, plan);
  if (!budgets) return undefined;

  // Statistics may be stale.
  const tooMany = 2 * rows;
  const queries = plan.sides.map(({ dialect }, side) => ({
    side,
    query: dialect.limit(fetchQuery({ plan, axis: undefined }, [], side), tooMany),
  }));

  const fetchWhole = (readers: readonly Reader[]): Promise<Evidence> => {
    const arrived: Fetched[] = [];
    const fetches = queries.map(async ({ side, query }) => {
      const fetched = await fetchBy(plan, at(readers, side), side, query, at(budgets, side));
      arrived.push(fetched);
      if (fetched.spool.rows >= tooMany) throw cutShort();
      return fetched;
    });
    return withoutEqualLines(workspace, plan, fetches).catch((error) =>
      discard(arrived).then(() => Promise.reject(error)),
    );
  };

  let hasGivenUp = false;
  return {
    ...hashing,
    notes: [
      "The links are fast, and a range of keys is not cheap to read, so fetching every row costs less than hashing.",
      "--algorithm hashdiff leaves equal rows on their servers.",
    ],
    firstQueries: () => queries,
    work(slice, readers) {
      if (hasGivenUp || slice.region.length > 0) return hashing.work(slice, readers);
      if (busy.has(scratch)) {
        workspace.log("info", "Another table is being fetched, so this one is hashed after all.");
        hasGivenUp = true;
        return hashing.work(slice, readers);
      }
      busy.add(scratch);
      return fetchWhole(readers).finally(() => busy.delete(scratch));
    },
    recover(slice, error) {
      const failure = asDiffError(error);
      if (hasGivenUp || !hasCode(failure, "VALUE_TOO_LARGE", "DISK_FULL")) return hashing.recover?.(slice, error);
      workspace.log("info", `${failure.problem} The tables are hashed after all.`);
      hasGivenUp = true;
      return slice;
    },
  };
}
