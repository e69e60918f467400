import { statfs } from "node:fs/promises";
import { totalmem } from "node:os";
import { dirname } from "node:path";
import { at, hasCode } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import { allFinished, type Reader } from "../../runtime/link.js";
import type { Workspace } from "../../runtime/workspace.js";
import type { Side } from "../../source/side.js";
import { fetchBy, fetchQuery } from "../fetch.js";
import { discard } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import type { Strategy } from "../strategy.js";
import { withoutEqualLines } from "./equal-lines.js";

/** Fewer rows are soon hashed. The index of more would take too much memory. */
const [FEWEST_ROWS, MOST_ROWS] = [500_000, 2 ** 23];
const MOST_STORED_BYTES = 2 ** 31;
/** A megabyte in this time is 500 Mbit/s, at which a row travels faster than it is hashed. */
const MOST_PROBE_MS = 16;
/** The first spares a slow link the second. */
const PROBE_KILOBYTES = [16, 1024];
const PROBE_TRIES = 3;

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

/** A quarter of what is there, since stored rows may be compressed, and a scratch folder may lie in memory. */
async function roomForSpools({ scratch }: Workspace): Promise<number> {
  const { bavail, bsize } = await statfs(dirname(scratch.path("spool")));
  return Math.min(bavail * bsize, totalmem(), process.constrainedMemory() || Infinity) / 4;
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

async function isCheapToFetch(workspace: Workspace, { sides }: Plan): Promise<boolean> {
  const bytes = (await allFinished(sides.map(storedBytes))).reduce((sum, own) => sum + own);
  if (bytes > MOST_STORED_BYTES || bytes > (await roomForSpools(workspace))) return false;
  return (await allFinished(sides.map(({ link }) => link.read(isFast)))).every(Boolean);
}

/** Fetches two tables whole in place of hashing them. Nothing, unless they are of a middling size and their links are fast. */
export async function fetchingWhole(
  workspace: Workspace,
  plan: Plan,
  hashing: Strategy,
): Promise<Strategy | undefined> {
  const rows = Math.max(...hashing.rows.map((own) => own ?? 0));
  if (plan.sides.length !== 2 || rows < FEWEST_ROWS || rows > MOST_ROWS) return undefined;
  // Whoever masks a column would not have all of its values sent.
  if (plan.masked.length > 0 || workspace.scratch.hasMemoryLimit) return undefined;
  if (!(await isCheapToFetch(workspace, plan))) return undefined;

  // Statistics may be stale.
  const tooMany = 2 * rows;
  const queries = plan.sides.map(({ dialect }, side) => ({
    side,
    query: dialect.limit(fetchQuery({ plan, axis: undefined }, [], side), tooMany),
  }));
  let hasGivenUp = false;
  return {
    ...hashing,
    notes: [
      "The links are fast, and a range of keys is not cheap to read, so fetching every row costs less than hashing.",
      "--algorithm hashdiff leaves equal rows on their servers.",
    ],
    firstQueries: () => queries,
    async work(slice, readers) {
      if (hasGivenUp || slice.region.length > 0) return hashing.work(slice, readers);
      const fetches = queries.map(({ side, query }) => fetchBy(plan, at(readers, side), side, query));
      const evidence = await withoutEqualLines(workspace, plan, fetches);
      if ((await Promise.all(fetches)).every(({ spool }) => spool.rows < tooMany)) return evidence;
      await discard(evidence.fetched);
      workspace.log("info", "A table has far more rows than its statistics say, so it is hashed after all.");
      hasGivenUp = true;
      return hashing.work(slice, readers);
    },
    recover(slice, error) {
      if (hasGivenUp || !hasCode(error, "VALUE_TOO_LARGE")) return hashing.recover?.(slice, error);
      // A checksum takes a long value by its digest.
      hasGivenUp = true;
      return slice;
    },
  };
}
