import { type Ask, batchReader, type Running } from "./batches.js";
import { NEVER, withinConnectTimeout } from "./cancel.js";
import type { Connection, Context, Relation, Session, Table } from "./contract.js";
import type { Dialect } from "./dialect.js";
import type { DiffError } from "./errors.js";
import type { Column } from "./kinds.js";
import { LoginPool } from "./pool.js";
import type { Sql } from "./sql.js";

/** One login, which runs one query at a time. */
export interface Client {
  start(query: string): Running;
  /** Of the last result, for a driver that describes them. */
  columns?(): Column[];
  close(): unknown;
}

export interface CatalogReader {
  readonly label: string;
  readonly ask: Ask;
  /** The columns of a query's result, as the driver describes them. */
  columnsOf(query: Sql): Promise<Column[]>;
}

export interface DedicatedServer {
  readonly engine: string;
  readonly label: string;
  readonly dialect: Dialect;
  /** The dialect for one server, where it depends on its settings. It must quote as the first does. */
  adapt?(ask: Ask): Promise<Dialect>;
  /** Rejects with a `DiffError`. */
  open(): Promise<Client>;
  /** Statements to run after logging in, and at the start of each session. */
  readonly setUp: readonly Sql[];
  readonly begin?: readonly Sql[];
  failure(error: unknown): DiffError;
  describe(catalog: CatalogReader, relation: Relation): Promise<Table>;
  listTables(catalog: CatalogReader, schema: readonly string[]): Promise<string[][]>;
}

/** A connection on which each session has a login to itself. One that saw no failure is used again. */
export async function connectDedicated(server: DedicatedServer, context: Context): Promise<Connection> {
  const { engine, label, dialect, failure } = server;
  const pool = new LoginPool<Client>({ open: () => server.open(), end: (client) => client.close() });
  const prepared = new WeakSet<Client>();

  async function session(): Promise<Session> {
    const client = await pool.acquire().promise;
    let isBroken = false;
    const watched = <T>(work: Promise<T>) =>
      work.catch((error) => {
        isBroken = true;
        throw error;
      });
    const reader = batchReader({ label, dialect, context, failure, start: (query) => client.start(query) });
    const rows: Session["rows"] = (query, signal) => watched(reader.rows(query, signal));
    const catalog = (signal: AbortSignal): CatalogReader => ({
      label,
      ask: (query) => rows(query, signal),
      columnsOf: (query) => rows(query, signal).then(() => client.columns?.() ?? []),
    });
    async function prepare() {
      const statements = [...(prepared.has(client) ? [] : server.setUp), ...(server.begin ?? [])];
      for (const statement of statements) await rows(statement, NEVER);
      prepared.add(client);
    }
    async function close() {
      if (isBroken) await pool.discard(client);
      pool.release(client);
    }
    await withinConnectTimeout(label, context.connectTimeoutMs, prepare()).catch(async (error) => {
      isBroken = true;
      await close();
      throw error;
    });
    return {
      rows,
      spool: (query, path, signal) => watched(reader.spool(query, path, signal)),
      describe: (relation, signal) => server.describe(catalog(signal), relation),
      listTables: (schema, signal) => server.listTables(catalog(signal), schema),
      close,
    };
  }

  try {
    // A wrong address or password shows at once.
    const first = await session();
    const adapting = server.adapt?.((query) => first.rows(query, NEVER));
    const adapted = await Promise.resolve(adapting ?? dialect).finally(first.close);
    return { engine, label, dialect: adapted, session, close: () => pool.close() };
  } catch (error) {
    await pool.close();
    throw error;
  }
}
