import { startMariadb } from "../engines/servers/mariadb.js";
import { changeUri, onMysql, onPostgres, type Run, type TextRow } from "./clients.js";
import { LOOPBACK, type Server, waitUntil } from "./daemon.js";
import { startMysql } from "./mysql.js";
import { startPostgres } from "./postgresql.js";

export interface End {
  /** Logs in with every right. */
  readonly uri: string;
  /** Logs in with SELECT on the tables, and nothing else. */
  readonly reader: string;
  run(statements: string): Promise<TextRow[]>;
}

/** A source and its replica, each with a database called shop. */
export interface Pair {
  readonly source: End;
  readonly replica: End;
  /** Makes tables, and waits until the replica has them with their `rows`. */
  create(tables: string, rows?: string): Promise<void>;
  /** Returns once the replica applies nothing more. */
  pause(): Promise<unknown>;
  resume(): Promise<unknown>;
  /** Runs statements that do not come from the source. A physical standby cannot. */
  readonly onReplicaAlone?: (statements: string) => Promise<unknown>;
  stop(): Promise<unknown>;
}

function endOf({ uri: admin }: Server, run: Run): End {
  const uri = changeUri(admin, { pathname: "shop" });
  return { uri, reader: changeUri(uri, { username: "reader" }), run: (statements) => run(uri, statements) };
}

const stopping = (servers: readonly Server[]) => () => Promise.all(servers.map((server) => server.stop()));

let beats = 0;
const BEAT = "create table beat (id int primary key)";

/** Goes by a row, so that the tests do not lean on the positions that they test. */
export async function caughtUp({ source, replica }: Pick<Pair, "source" | "replica">): Promise<void> {
  const id = ++beats;
  await source.run(`insert into beat values (${id})`);
  await waitUntil(
    "the replica has caught up",
    async () => (await replica.run(`select 1 from beat where id = ${id}`)).length > 0,
  );
}

async function withShop(server: Server): Promise<End> {
  await onPostgres(server.uri, "create database shop");
  const end = endOf(server, onPostgres);
  await end.run(`create user reader; alter default privileges grant select on tables to reader; ${BEAT}`);
  return end;
}

async function physical(): Promise<Pair> {
  const primary = await startPostgres();
  const source = await withShop(primary);
  const standby = await startPostgres({ replicaOf: primary, settings: { hot_standby_feedback: "on" } });
  const replica = endOf(standby, onPostgres);
  const isPaused = async () => (await replica.run("select pg_get_wal_replay_pause_state()"))[0][0] === "paused";
  return {
    source,
    replica,
    create: (tables, rows = "") => source.run(`${tables}; ${rows}`).then(() => caughtUp({ source, replica })),
    pause: () => replica.run("select pg_wal_replay_pause()").then(() => waitUntil("replay is paused", isPaused)),
    resume: () => replica.run("select pg_wal_replay_resume()"),
    stop: stopping([standby, primary]),
  };
}

async function logical(): Promise<Pair> {
  const settings = { wal_level: "logical", wal_retrieve_retry_interval: "100ms" };
  const servers = await Promise.all([startPostgres({ settings }), startPostgres({ settings })]);
  const [source, replica] = await Promise.all(servers.map(withShop));
  await source.run("create publication everything for all tables");
  await replica.run(`create subscription feed connection '${source.uri}' publication everything`);
  const isNone = (rows: string) => async () => (await replica.run(`select 1 from ${rows}`)).length === 0;
  return {
    source,
    replica,
    async create(tables, rows = "") {
      await replica.run(tables);
      await source.run(`${tables}; ${rows}`);
      await replica.run("alter subscription feed refresh publication");
      await waitUntil("the tables are copied", isNone("pg_subscription_rel where srsubstate <> 'r'"));
      await caughtUp({ source, replica });
    },
    async pause() {
      await replica.run("alter subscription feed disable");
      await waitUntil("the worker has ended", isNone("pg_stat_subscription where pid is not null"));
    },
    resume: () => replica.run("alter subscription feed enable"),
    onReplicaAlone: replica.run,
    stop: stopping(servers),
  };
}

async function byGtid(start: (id: number) => Promise<Server>, follow: (port: string) => string): Promise<Pair> {
  const servers = await Promise.all([1, 2].map(start));
  const [source, replica] = servers.map((server) => endOf(server, onMysql));
  await onMysql(servers[1].uri, `${follow(new URL(source.uri).port)}; start replica`);
  const reader = `reader@'${LOOPBACK}'`;
  await onMysql(
    servers[0].uri,
    `create database shop; create user ${reader}; grant select on shop.* to ${reader}; use shop; ${BEAT}`,
  );
  await caughtUp({ source, replica });
  return {
    source,
    replica,
    create: (tables, rows = "do 0") => source.run(`${tables}; ${rows}`).then(() => caughtUp({ source, replica })),
    pause: () => replica.run("stop replica sql_thread"),
    resume: () => replica.run("start replica sql_thread"),
    onReplicaAlone: (statements) => replica.run(`set sql_log_bin = 0; ${statements}`),
    stop: stopping(servers),
  };
}

const BINARY_LOG = { "log-bin": "binlog", "binlog-format": "ROW", "sync-binlog": 0 };

export const PAIRS = {
  "PostgreSQL, physical": physical,
  "PostgreSQL, logical": logical,
  MySQL: () =>
    byGtid(
      (id) =>
        startMysql({
          settings: { ...BINARY_LOG, "server-id": id, "gtid-mode": "ON", "enforce-gtid-consistency": "ON" },
        }),
      (port) =>
        `change replication source to source_host = '${LOOPBACK}', source_port = ${port}, source_user = 'root', source_auto_position = 1`,
    ),
  MariaDB: () =>
    byGtid(
      (id) =>
        startMariadb(Object.entries({ ...BINARY_LOG, "server-id": id }).map(([name, value]) => `--${name}=${value}`)),
      (port) =>
        `change master to master_host = '${LOOPBACK}', master_port = ${port}, master_user = 'root', master_use_gtid = slave_pos`,
    ),
};
