import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { NEVER } from "../cancel.js";
import type { Connect, Context, Kept, Session } from "../contract.js";
import { at, DiffError, hasCode, reasonOf } from "../errors.js";
import { pastLinks } from "../paths.js";
import { readSettings } from "../settings.js";
import { asOneText } from "../spool.js";
import { name, type Sql, sql, text } from "../sql.js";
import type { ReadStructure } from "../structure.js";
import { describe, listTables } from "./catalog.js";
import type { Channel } from "./channel.js";
import { type Database, openDatabase } from "./database.js";
import { duckdb } from "./dialect.js";
import { attachRemote, remoteOf } from "./motherduck.js";

/** Read-only, so that a typo creates nothing and the file keeps the format of the DuckDB that wrote it. */
async function attach(database: Database, filepath: string): Promise<string> {
  const channel = await database.channel();
  try {
    // No alias: views may name their own catalog, which DuckDB takes from the file's name.
    await channel.read(sql`attach ${text(resolve(pastLinks(filepath)))} (type duckdb, read_only)`, NEVER);
    const attached = sql`select database_name from duckdb_databases() where path is not null`;
    return String(at(await channel.rows(attached, NEVER), 0)[0]);
  } catch (cause) {
    if (hasCode(cause, "OUT_OF_MEMORY")) throw cause;
    throw new DiffError("BAD_FILE", {
      problem: `${filepath} cannot be opened: ${reasonOf((cause as Error).cause ?? cause)}`,
      remedy: "Check that it is a DuckDB database, and close any program that has it open for writing.",
      cause,
    });
  } finally {
    channel.close();
  }
}

let tablesKept = 0;

async function keep(database: Database, channel: Channel, query: Sql, signal: AbortSignal): Promise<Kept> {
  const from = name("memory", "main", `datadiff_kept_${tablesKept++}`);
  const rows = Number(at(await channel.rows(sql`create table ${from} as ${query}`, signal), 0)[0]);
  async function drop() {
    const own = await database.channel();
    await own.read(sql`drop table ${from}`, NEVER).finally(own.close);
  }
  return { from, rows, release: () => drop().catch(() => {}) };
}

function sessionOn(database: Database, channel: Channel, label: string, context: Context): Session {
  const logged = (query: Sql) => {
    context.onQuery(label, query.render(duckdb));
    return query;
  };
  return {
    describe: (relation, signal) => describe(channel, label, relation, signal),
    listTables: (schema, signal) => listTables(channel, schema, signal),
    rows: (query, signal) => channel.rows(logged(query), signal),
    lines: async (query, width, signal) => at(await channel.rows(asOneText(logged(query), width), signal), 0)[0] ?? "",
    async spool(query, path, signal) {
      const copy = sql`copy (${logged(query)}) to ${text(path)} (format parquet, row_group_size 32768)`;
      const rows = Number(at(await channel.rows(copy, signal), 0)[0]);
      return { path, format: "parquet", rows, bytes: statSync(path).size };
    },
    openFile: async (file, signal) => (await import("../files/open.js")).openFile(file, { channel, context, signal }),
    keep: (query, signal) => keep(database, channel, logged(query), signal),
    close: async () => channel.close(),
  };
}

/** Has the file open for writing only as long as the statements take. An existing file keeps its storage format. */
function fileWriter({ rows }: Session, filepath: string, catalog: string): Session["write"] {
  const reattach = (mode: Sql) =>
    rows(
      sql`use memory; detach database if exists ${name(catalog)};
        attach ${text(resolve(pastLinks(filepath)))} (type duckdb, ${mode}); use ${name(catalog)}`,
      NEVER,
    );
  return async (statements, signal) => {
    try {
      await reattach(sql`read_write`);
      await rows(sql`begin`, signal);
      for await (const statement of statements) await rows(statement, signal);
      await rows(sql`commit`, signal);
    } finally {
      await rows(sql`rollback`, NEVER).catch(() => {}); // there is nothing to undo after a commit
      await reattach(sql`read_only`);
    }
  };
}

const structure: ReadStructure = async (path, ask) => (await import("./structure.js")).readStructure(path, ask);

export const connect: Connect = async (settings, context) => {
  const { filepath = ":memory:", motherduck_token } = readSettings(settings, [
    "filepath",
    "database",
    "motherduck_token",
  ]);
  const remote = remoteOf(filepath, motherduck_token);
  const isFile = filepath !== ":memory:" && !remote;
  if (isFile && !existsSync(filepath)) {
    throw new DiffError("FILE_NOT_FOUND", {
      problem: `There is no DuckDB database at ${filepath}.`,
      remedy: "Write a relative path as duckdb:shop.duckdb and an absolute one as duckdb:///data/shop.duckdb.",
    });
  }
  const label = remote ? `motherduck ${remote.name}` : isFile ? `duckdb ${filepath}` : "duckdb";
  const database = await openDatabase(label, context, filepath !== ":memory:");
  await database.useAllCores();
  try {
    const catalog = remote
      ? await attachRemote(database, remote)
      : isFile
        ? await attach(database, filepath)
        : "memory";
    async function session() {
      const channel = await database.channel();
      if (catalog !== "memory") await channel.read(sql`use ${name(catalog)}`, NEVER);
      const reading = sessionOn(database, channel, label, context);
      return isFile ? { ...reading, write: fileWriter(reading, filepath, catalog) } : reading;
    }
    const engine = remote ? "motherduck" : "duckdb";
    const close = async () => database.close();
    const { memoryBytes, sideBySide } = database;
    const place = { inProcess: true, isRemote: Boolean(remote), memoryBytes, sideBySide };
    return { engine, label, dialect: duckdb, ...place, structure, session, close };
  } catch (error) {
    database.close();
    throw error;
  }
};

/** `motherduck://DATABASE`, or a `database` key. */
export const connectMotherDuck: Connect = (settings, context) => {
  const {
    host,
    database = host ?? "",
    token,
    motherduck_token = token,
  } = readSettings(settings, ["host", "database", "token", "motherduck_token"]);
  return connect({ driver: "duckdb", filepath: `md:${database}`, motherduck_token }, context);
};
