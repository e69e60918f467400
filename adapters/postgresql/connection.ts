import { Client, type ClientConfig, type FieldDef } from "pg";
import { to as copyTo } from "pg-copy-streams";
import type { Connect, Connection, ConnectionSettings, Context, Row, Spool } from "../contract.js";
import { at, engineError, reasonOf } from "../errors.js";
import { asOneText, spoolChunks } from "../spool.js";
import { join, keyword, name, type Sql, sql } from "../sql.js";
import { type Catalog, connectPooled, type Driver, type Server } from "../transactions.js";
import { describe, listTables } from "./catalog.js";
import { dialectFor, postgresql } from "./dialect.js";
import { guarded } from "./guard.js";
import { type BackendKey, cancelQuery, connectErrorCode, queryErrorCode } from "./protocol.js";
import { findReplication } from "./replication.js";
import { type Config, clientConfigs } from "./settings.js";
import { checkedSession, openSnapshot } from "./snapshot.js";
import { withUncheckedText } from "./unchecked-text.js";

/** Lets a slice be sorted in memory. */
const SORT_KILOBYTES = 2 ** 15;
/** At the usual tenth of this, the server forks workers to count a slice, which takes them longer than to count it. */
const PARALLEL_SETUP_COST = 10_000;

// Local to the transaction, so that nothing lingers behind a pooler. With extra_float_digits at 0, floats are rounded.
// The connection check, which not every platform has, ends a query whose cancellation never arrived.
const SET_UP = `select set_config(name, wanted, true) from (values
    ('TimeZone', 'UTC'), ('DateStyle', 'ISO, YMD'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '3'),
    ('bytea_output', 'hex'), ('client_encoding', 'UTF8'), ('jit', 'off'),
    ('client_connection_check_interval', case when version() like '%linux%' then '1s' else '0' end),
    ('parallel_setup_cost', greatest(current_setting('parallel_setup_cost', true)::float8, ${PARALLEL_SETUP_COST})::text),
    ('work_mem', (greatest(pg_size_bytes(current_setting('work_mem')) / 1024, ${SORT_KILOBYTES}))::text)) s(name, wanted)
  where current_setting(name, true) is not null`;

const AS_TEXT = { rowMode: "array", types: { getTypeParser: () => String } } as const;
const ONE_STATEMENT = { ...AS_TEXT, queryMode: "extended" } as const;

export const query = (client: Client, text: string) => client.query<(string | null)[]>({ text, ...ONE_STATEMENT });

/** What sets apart an engine that speaks this protocol. */
export interface Flavour extends Catalog<FieldDef>, Pick<Driver<Client, FieldDef>, "quoting"> {
  readonly engine: string;
  readonly beginReading: string;
  /** Runs first in each transaction. */
  readonly setUp: string;
  /** A transaction's first queries can go in one message with its beginning. */
  readonly takesScripts?: boolean;
  spool(client: Client, query: string, path: string): Promise<Spool>;
  /** A client that has yet to connect. */
  newClient?(config: ClientConfig): Promise<Client>;
  readonly lines?: Driver<Client, FieldDef>["lines"];
  readonly query?: Driver<Client, FieldDef>["query"];
  adapt(
    server: Server<FieldDef>,
    ask: (query: Sql) => Promise<Row[]>,
    config: Config,
  ): Promise<Omit<Connection, "engine" | "label" | "close">>;
}

async function lines(client: Client, text: string, width: number): Promise<string> {
  const { rows } = await query(client, asOneText(keyword(text), width).render(postgresql));
  return at(rows, 0)[0] ?? "";
}

const POSTGRESQL: Flavour = {
  engine: "postgresql",
  beginReading: "begin isolation level repeatable read read only",
  setUp: SET_UP,
  takesScripts: true,
  quoting: postgresql,
  describe,
  listTables,
  spool(client, text, path) {
    const copy = client.query(copyTo(`copy (${text}) to stdout`));
    return spoolChunks(copy, path, () => copy.rowCount);
  },
  lines,
  async adapt(server, ask, { target, host, port }) {
    const facts = await ask(sql`select current_setting('server_encoding'), current_setting('server_version_num'),
      has_function_privilege('pg_export_snapshot()', 'execute'), case when pg_is_in_recovery() then 'standby read-only'
        when current_setting('default_transaction_read_only')::bool then 'primary read-only' else 'primary read-write' end,
      current_database(), current_user, current_setting('server_version')`);
    const [encoding, version, mayExport, roles, database, login, release] = at(facts, 0);
    if (target && !roles?.includes(target))
      throw engineError("CONNECT_FAILED", server.label, `it is not ${target}, as target_session_attrs demands`);
    const dialect = dialectFor({ encoding: String(encoding), version: Number(version) });
    return {
      dialect: encoding === "SQL_ASCII" ? withUncheckedText(dialect) : dialect,
      server: { host: `${host}:${port}`, database: String(database), login: String(login), version: String(release) },
      structure: async (path, ask) => (await import("./structure.js")).readStructure(path, ask),
      session: async () => checkedSession(server, server.begin()),
      changeMarker: async (...args) => (await import("./change-marker.js")).changeMarker(...args),
      snapshot: (tables, sessions, signal) => openSnapshot(server, tables, mayExport === "t" ? sessions : 1, signal),
      findReplication,
    };
  },
};

function connectWith(flavour: Flavour, config: Config, context: Context): Promise<Connection> {
  const { engine } = flavour;
  // Set in each transaction, since a pooler refuses it as an option of the login.
  const schemas = join(config.schemas.map((schema) => name(schema))).render(flavour.quoting);
  const searchPath = schemas && `set local search_path to ${schemas};`;
  const beginning = (prelude: string) => `${flavour.beginReading};${searchPath}${prelude}${flavour.setUp}`;
  async function beginWith(client: Client, prelude: string, statements: readonly string[]) {
    const text = [beginning(prelude), ...statements].join(";\n");
    // For several statements the driver gives an array.
    return [await client.query<(string | null)[]>({ text, ...AS_TEXT })].flat().slice(-statements.length);
  }
  const driver: Driver<Client, FieldDef> = {
    ...flavour,
    knexClient: "pg",
    label: `${engine} at ${config.host}:${config.port}${config.database ? `/${config.database}` : ""}`,
    connectTimeoutMs: config.connectionTimeoutMillis ?? context.connectTimeoutMs,
    async login(socket) {
      const own = { ...config, stream: () => socket };
      const client = (await flavour.newClient?.(own)) ?? guarded(new Client(own));
      await client.connect();
      return client;
    },
    logout: (client) => client.end(),
    beginReading: (client, prelude) => client.query(beginning(prelude)),
    ...(flavour.takesScripts && { beginWith }),
    prepareWriting: (client) => client.query(searchPath + flavour.setUp),
    query: flavour.query ?? query,
    cancel: (client) => cancelQuery(config, client as Client & BackendKey),
    connectErrorCode,
    queryErrorCode,
  };
  return connectPooled(driver, context, async (server, ask) => ({
    engine,
    ...(await flavour.adapt(server, ask, config)),
  }));
}

export async function connectTo(
  flavour: Flavour,
  settings: ConnectionSettings,
  context: Context,
  timeoutMs = context.connectTimeoutMs,
): Promise<Connection> {
  const configs = clientConfigs(settings, timeoutMs);
  try {
    return await connectWith(flavour, at(configs, 0), context);
  } catch (error) {
    // Only the server's own refusal of this kind of connection is a reason to try the other kind.
    if (!configs[1] || !/does not support SSL|pg_hba\.conf/.test(reasonOf(error))) throw error;
    const isShutOut = (second: unknown) => [error, second].every((each) => reasonOf(each).includes("pg_hba.conf"));
    return connectWith(flavour, configs[1], context).catch((second) =>
      Promise.reject(isShutOut(second) ? error : second),
    );
  }
}

export const connect: Connect = (settings, context) => connectTo(POSTGRESQL, settings, context);
