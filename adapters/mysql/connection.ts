import type { Socket } from "node:net";
import { text as readText } from "node:stream/consumers";
import { promisify } from "node:util";
import {
  type Connection as Client,
  type ConnectionOptions,
  createConnection,
  type FieldPacket,
  type QueryError,
} from "mysql2";
import type { Connect, Connection, Context } from "../contract.js";
import { at, classifier, codeOf, DiffError, engineError, isTlsError } from "../errors.js";
import { spoolChunks } from "../spool.js";
import { sql } from "../sql.js";
import { connectPooled, type Driver } from "../transactions.js";
import { describe, listTables } from "./catalog.js";
import { dialectFor, mysql } from "./dialect.js";
import { findReplication } from "./replication.js";
import { type Outcome, readRows, type Sink, streamRows } from "./results.js";
import { clientConfigs } from "./settings.js";
import { openSnapshot } from "./snapshot.js";

/** Lets a slice be sorted in memory. The server takes only what a sort needs. */
const SORT_BYTES = 2 ** 25;

// Under these, a temporary table turns a date such as 2030-00-00 into the zero date. Other modes stay, for users' SQL.
const SQL_MODE = ["NO_ZERO_IN_DATE", "NO_ZERO_DATE", "TRADITIONAL", "EMPTY_STRING_IS_NULL"].reduce(
  (modes, mode) => `replace(${modes}, '${mode}', '')`,
  "concat(@@sql_mode, ',ALLOW_INVALID_DATES')",
);

// An offset, since 'UTC' needs the zone tables. A server-wide sql_select_limit would silently drop rows. Without
// autocommit, a session's first query begins its transaction.
const SET_UP = `set names utf8mb4, autocommit = 0, time_zone = '+00:00', group_concat_max_len = 4294967295,
    sql_select_limit = 18446744073709551615, net_write_timeout = 3600,
    sort_buffer_size = cast(greatest(@@sort_buffer_size, ${SORT_BYTES}) as unsigned), sql_mode = ${SQL_MODE}`;

/** One statement is a round trip less. MySQL before 5.7.20 and MariaDB before 11.1 lack these variables. */
const SET_UP_AT_ONCE = `${SET_UP}, session transaction_isolation = 'REPEATABLE-READ', session transaction_read_only = 1`;
const SET_UP_IN_STEPS = [SET_UP, "set session transaction isolation level repeatable read, read only"];

const MAKE_WRITABLE = ["set session transaction read write", "begin"];

// A result past max_allowed_packet, a cut GROUP_CONCAT, a number that a cast clips, and text that does not convert.
const LOSSY_WARNINGS = new Set(["1301", "1260", "1264", "1300", "1977", "3854"]);

const classify = classifier({
  LOGIN_REFUSED: /^(1044|1045|1130|1698|1862|3118)$/,
  TLS_FAILED: /^3159$/,
  ACCESS_DENIED: /^(1142|1143)$/,
  STATEMENT_TIMEOUT: /^(3024|1969)$/,
  // 1412: the table was emptied or rebuilt after the snapshot began, so a new one is needed. 1213: a deadlock with DDL.
  CONNECTION_LOST: /^(1053|1927|4031|1412|1213)$/,
  VALUE_TOO_LARGE: /^(1153|1038)$/,
});

/** Rejects unless every warning is known to have left the values whole. */
async function unlessCut<T extends Outcome>(client: Client, label: string, outcome: T): Promise<T> {
  if (outcome.warnings === 0) return outcome;
  const { rows } = await readRows(client, "show warnings");
  const lossy = rows.find(([, code]) => LOSSY_WARNINGS.has(String(code)));
  if (lossy) throw engineError("VALUE_TOO_LARGE", label, lossy[2]);
  if (rows.length >= Math.min(outcome.warnings, 65535) && outcome.warnings > 0) return outcome;
  throw new DiffError("VALUE_TOO_LARGE", {
    problem: `${label} gave too many warnings to rule out a cut value. The first: ${rows[0]?.[2]}`,
    remedy: "Rewrite the filter or query so that it raises no warning.",
  });
}

function dial(socket: Socket, { socketPath, host, port = 0 }: ConnectionOptions): Socket {
  socket.setNoDelay(true).setKeepAlive(true, 30_000);
  // The driver names no host to TLS for an IP address, and Node would check the certificate against "localhost".
  return socketPath ? socket.connect(socketPath) : Object.assign(socket.connect({ host, port }), { _host: host });
}

function connectWith(engine: string, config: ConnectionOptions, context: Context): Promise<Connection> {
  const address = config.socketPath ?? `${config.host}:${config.port}`;
  const label = `${engine} at ${address}${config.database ? `/${config.database}` : ""}`;
  const streamed = async <T>(client: Client, query: string, sink: Sink<T>) =>
    (await unlessCut(client, label, await streamRows(client, query, sink))).taken;
  let needsSteps = false;
  async function setUp(client: Client) {
    try {
      if (!needsSteps) return void (await readRows(client, SET_UP_AT_ONCE));
    } catch (error) {
      if (codeOf(error) !== "ER_UNKNOWN_SYSTEM_VARIABLE") throw error;
      needsSteps = true;
    }
    for (const statement of SET_UP_IN_STEPS) await readRows(client, statement);
  }
  const driver: Driver<Client, FieldPacket> = {
    knexClient: "mysql2",
    label,
    quoting: mysql,
    connectTimeoutMs: config.connectTimeout ?? context.connectTimeoutMs,
    describe,
    listTables,
    async login(socket) {
      const client = createConnection({ ...config, stream: () => dial(socket, config) }).on("error", () => {});
      await promisify(client.connect.bind(client))();
      await setUp(client);
      return client;
    },
    logout: (client) => promisify(client.end.bind(client))(),
    beginReading: async () => {},
    async prepareWriting(client) {
      for (const statement of MAKE_WRITABLE) await readRows(client, statement);
    },
    query: async (client, query) => unlessCut(client, label, await readRows(client, query)),
    spool: (client, query, path) => streamed(client, query, (chunks, rows) => spoolChunks(chunks, path, rows)),
    lines: (client, query) => streamed(client, query, readText),
    // Ends the whole session, since KILL QUERY misses a query that is still on its way.
    cancel: async (client, login) => readRows(await login(), `kill ${client.threadId}`),
    connectErrorCode: (error: QueryError) => classify(error.errno, isTlsError(error) ? "TLS_FAILED" : "CONNECT_FAILED"),
    queryErrorCode: (error: QueryError) => classify(error.errno, error.sqlState ? "QUERY_FAILED" : "CONNECTION_LOST"),
  };
  return connectPooled(driver, context, async (server, ask) => {
    const [packetBytes, version, login] = at(await ask(sql`select @@max_allowed_packet, version(), current_user()`), 0);
    return {
      engine,
      dialect: { ...dialectFor(String(version)), maxTextBytes: Number(packetBytes) },
      server: { host: address, database: config.database, login: String(login), version: String(version) },
      structure: async (path, ask) => (await import("./structure.js")).readStructure(path, ask, String(version)),
      session: async () => server.begin().session,
      snapshot: (tables, sessions, signal) => openSnapshot(server, tables, sessions, signal),
      findReplication,
    };
  });
}

export const connect: Connect = async (settings, context) => {
  const configs = clientConfigs(settings, context.connectTimeoutMs);
  try {
    return await connectWith(settings.driver, at(configs, 0), context);
  } catch (error) {
    const hasNoTls = codeOf((error as Error).cause) === "HANDSHAKE_NO_SSL_SUPPORT";
    if (!configs[1] || !hasNoTls) throw error;
    return connectWith(settings.driver, configs[1], context);
  }
};
