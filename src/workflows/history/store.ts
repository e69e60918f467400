import { existsSync } from "node:fs";
import { link, mkdir } from "node:fs/promises";
import { join as joinPath, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { codeOf, DiffError, hasCode, reasonOf } from "../../../adapters/errors.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import { parseRunOptions, type RunOptions } from "../../../conf/request.js";
import { withRuntime } from "../../runtime/runtime.js";
import type { Run } from "../../runtime/scratch.js";
import { temporaryIn } from "../../runtime/temporary.js";
import { writeFailed } from "../../runtime/write.js";

const FILE = "history.duckdb";
const FORMAT = "datadiff.history";
const VERSION = 1;
const LOCK_PATIENCE_MS = 60_000;

// Times are milliseconds since 1970.
const TABLES = sql`
  create table about as select ${text(FORMAT)} as format, ${VERSION} as version;
  create table comparisons (id text, run_id text, run text, table_name text, name text, sources text, result text,
    since bigint, last_run bigint, last_success bigint, note text, serial bigint, keep bigint);
  create table runs (comparison text, serial bigint, started bigint, detail text);
  create table keys (comparison text, id text, key text, kind text, columns text[], key_columns text, reading text,
    narrowing text, first_seen bigint, last_seen bigint, healed bigint, runs bigint, place bigint);
  create table announced (comparison text, run_id text, name text, verdict text);
  create table changes (serial bigint, id text, run_id text, change text, claimed_by text, claimed_until bigint)`;

/** A folder of history, and where work on it may spill. */
export type Place = { readonly folder: string } & Partial<Pick<RunOptions, "tempDir">>;

type Value = string | number | boolean | null | undefined;

export const literal = (value: Value): Sql =>
  typeof value === "string"
    ? text(value)
    : value === null || value === undefined
      ? sql`null`
      : sql`${Math.round(Number(value))}`;

export const tuple = (values: readonly Value[]): Sql => sql`(${join(values.map(literal))})`;

export const isAmong = (column: Sql, values: readonly string[]): Sql =>
  values.length > 0 ? sql`${column} in ${tuple(values)}` : sql`false`;

/** The rows of a query, as objects by its column names. */
export const records = async <Fields>(run: Run, query: Sql): Promise<Fields[]> =>
  (await run(sql`select to_json(found) from (${query}) found`)).map(([json]) => JSON.parse(String(json)));

const unusable = (path: string, reason: string, remedy: string, cause?: unknown) =>
  new DiffError("BAD_FILE", { problem: `The history ${path} cannot be used: ${reason}`, remedy, cause });

/** It is made aside and then linked, so that no other process can open half of it. */
async function create(run: Run, folder: string, path: string): Promise<void> {
  // Only its owner may read it, since it holds keys.
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch((cause) => Promise.reject(writeFailed(folder, cause)));
  const draft = temporaryIn(folder, ".");
  try {
    await run(
      sql`attach ${text(draft.path)} as draft (type duckdb, block_size 16384); use draft; ${TABLES}; use memory; detach draft`,
    );
    await link(draft.path, path);
  } catch (cause) {
    if (codeOf(cause) !== "EEXIST") throw writeFailed(path, cause);
  } finally {
    await draft.remove();
  }
}

/** DuckDB locks the file, and the system frees that lock however its process ends. */
async function attach(run: Run, path: string, access: Access): Promise<void> {
  const statement = sql`attach ${text(path)} as store (type duckdb${access === "read" ? sql`, read_only` : sql``})`;
  for (const deadline = Date.now() + LOCK_PATIENCE_MS; ; await delay(20 + Math.random() * 100)) {
    try {
      return void (await run(statement));
    } catch (error) {
      if (!hasCode(error, "QUERY_FAILED")) throw error;
      const reason = reasonOf(error.cause ?? error);
      // On Windows the first line is in the user's language, and DuckDB's own words follow.
      const isLocked = /set lock|used by another process|already open/i.test(String(error.cause ?? error));
      if (!isLocked)
        throw unusable(path, reason, "Check its permissions. If it is damaged, move it away to start afresh.", error);
      if (Date.now() > deadline) throw unusable(path, "another program keeps it open.", "Close it there.", error);
    }
  }
}

type Access = "read" | "write";

/** A lock on a file does not keep out the process that holds it. */
const oneAtATime = pLimit(1);

/** Runs work on the store in one transaction, which no other process can come between. It is never cancelled. */
export function withStore<T>({ folder, tempDir }: Place, access: Access, work: (run: Run) => Promise<T>): Promise<T> {
  const path = resolve(joinPath(folder, FILE));
  async function transact(run: Run): Promise<T> {
    if (!existsSync(path) && access === "read") {
      throw new DiffError("FILE_NOT_FOUND", {
        problem: `${folder} holds no history.`,
        remedy: "Name the folder with --history. A comparison with --history fills it, and so does datadiff watch.",
      });
    }
    if (!existsSync(path)) await create(run, folder, path);
    await attach(run, path, access);
    const [[format, version] = []] = await run(sql`select format, version from store.about`).catch(() => []);
    if (format !== FORMAT) throw unusable(path, "datadiff did not write it.", "Give --history another folder.");
    if (Number(version) > VERSION)
      throw unusable(path, "a later datadiff wrote it.", "Upgrade datadiff, or give --history another folder.");
    await run(sql`use store; begin`);
    const answer = await work(run);
    await run(sql`commit; use memory; detach store`);
    return answer;
  }
  return oneAtATime(() => withRuntime(parseRunOptions({ tempDir }), {}, ({ scratch }) => scratch.session(transact)));
}
