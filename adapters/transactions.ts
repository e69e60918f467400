import type { EventEmitter } from "node:events";
import { Socket } from "node:net";
import { cancellable, connectDeadline, withinCancelTimeout, withinConnectTimeout } from "./cancel.js";
import type { Connection, Context, OnEstimate, Relation, Row, Session, Spool, Table } from "./contract.js";
import { at, DiffError, type EngineErrorCode, engineError, hasCode, isDiskFull } from "./errors.js";
import { LoginPool } from "./pool.js";
import type { Quoting, Sql } from "./sql.js";

// Sessions on pooled logins. Queries go to the driver itself, so `?` and `:x` stay text. knex runs the transactions that
// write. The driver begins those that read, which saves round trips.

export interface Result<Field> {
  readonly rows: Row[];
  readonly fields: Field[];
}

export type Ask<Field> = (query: Sql) => Promise<Result<Field>>;

export interface Catalog<Field> {
  describe(ask: Ask<Field>, label: string, relation: Relation, onEstimate?: OnEstimate): Promise<Table>;
  listTables(
    ask: Ask<Field>,
    schema: readonly string[],
    label: string,
    isWanted: (name: string) => boolean,
  ): Promise<string[][]>;
}

export interface Driver<Client, Field> extends Catalog<Field> {
  readonly knexClient: "pg" | "mysql2";
  readonly label: string;
  readonly quoting: Quoting;
  readonly connectTimeoutMs: number;
  /** Connects through the given socket. */
  login(socket: Socket): Promise<Client>;
  logout(client: Client): unknown;
  /** Begins a transaction that only reads. `prelude` is the engine's own SQL, from whoever opened it. */
  beginReading(client: Client, prelude: string): Promise<unknown>;
  /** The same, and in that round trip some statements that hold no user's SQL. Gives a result for each. */
  readonly beginWith?: (client: Client, prelude: string, statements: readonly string[]) => Promise<Result<Field>[]>;
  /** Runs first in a transaction that writes. */
  prepareWriting(client: Client): Promise<unknown>;
  /** Takes one statement only, so that a user's SQL cannot end the read-only transaction. */
  query(client: Client, statement: string): Promise<Result<Field>>;
  spool(client: Client, query: string, path: string): Promise<Spool>;
  readonly lines?: (client: Client, query: string, width: number) => Promise<string>;
  /** `login` gives another client, for the time of the call. */
  cancel(client: Client, login: () => Promise<Client>): Promise<unknown>;
  connectErrorCode(error: unknown): EngineErrorCode;
  queryErrorCode(error: unknown): EngineErrorCode;
}

export interface Transaction<Field> {
  readonly session: Session;
  /** A statement of the adapter's own, which is neither logged nor counted. */
  ask(query: Sql, signal: AbortSignal): Promise<Result<Field>>;
  /** Several such, in as few round trips as the driver allows. */
  askAll(queries: readonly Sql[], signal: AbortSignal): Promise<Result<Field>[]>;
  /** The same for a query of the session's, and then one of the adapter's own. */
  askThen(query: Sql, own: Sql, signal: AbortSignal): Promise<Result<Field>[]>;
}

export interface Server<Field> {
  readonly label: string;
  /** It takes a login and begins on its first statement. */
  begin(prelude?: string): Transaction<Field>;
  /** For a query that reads no table, and so needs no transaction. */
  askOutside(query: Sql, signal: AbortSignal): Promise<Row[]>;
  logInAhead(sessions: number): void;
  logOutSpares(): void;
  close(): Promise<void>;
}

const quiet = () => {};

function openServer<Client extends EventEmitter, Field>(
  driver: Driver<Client, Field>,
  context: Context,
): Server<Field> {
  const { label, quoting } = driver;
  const sockets = new WeakMap<Client, Socket>();
  const cancellations = new Set<Promise<unknown>>();
  const pool: LoginPool<Client> = new LoginPool({
    async open(signal) {
      const socket = new Socket({ signal }).on("error", quiet);
      const client = await withinConnectTimeout(label, driver.connectTimeoutMs + 2000, driver.login(socket)).catch(
        (error) => {
          socket.destroy();
          throw error instanceof DiffError ? error : engineError(driver.connectErrorCode(error), label, error);
        },
      );
      sockets.set(client, socket);
      return client.on("error", () => cut(client));
    },
    end: (client) => sockets.get(client)?.destroyed || driver.logout(client),
  });

  /** The error makes the driver fail a query that was left behind. */
  function cut(client: Client) {
    sockets.get(client)?.destroy(new Error("The session was closed."));
    void pool.discard(client);
  }

  function cancel(client: Client) {
    let other: Client | undefined;
    const cancelling = driver
      .cancel(client, async () => (other = await pool.acquire().promise))
      .finally(() => {
        cancellations.delete(cancelling);
        if (other) pool.release(other);
      });
    cancellations.add(cancelling);
    return cancelling;
  }

  function begin(prelude = "", isOutside = false): Transaction<Field> {
    let login: Promise<Client> | undefined;
    let reading: Promise<unknown> | undefined;
    let client: Client | undefined;
    let [isBroken, isClosed, hasWritten] = [false, false, false];

    async function onLogin<T>(signal: AbortSignal, work: (client: Client) => Promise<T>): Promise<T> {
      async function run() {
        login ??= pool.take();
        client = await login;
        signal.throwIfAborted();
        return work(client);
      }
      try {
        return await cancellable(signal, run, () => client && cancel(client));
      } catch (error) {
        const isOurs = signal.aborted || error instanceof DiffError || isDiskFull(error);
        const failure = isOurs ? error : engineError(driver.queryErrorCode(error), label, error);
        isBroken ||= signal.aborted || !(failure instanceof DiffError) || hasCode(failure, "CONNECTION_LOST");
        throw failure;
      }
    }

    const send = <T>(signal: AbortSignal, work: (client: Client) => Promise<T>) =>
      onLogin(signal, async (own) => {
        if (!isOutside) reading ??= driver.beginReading(own, prelude);
        await reading;
        signal.throwIfAborted();
        return work(own);
      });

    function logged(query: Sql): string {
      const statement = query.render(quoting);
      context.onQuery(label, statement);
      return statement;
    }

    async function askAll(queries: readonly Sql[], signal: AbortSignal, render = (one: Sql) => one.render(quoting)) {
      const { beginWith } = driver;
      if (beginWith && !reading && !isOutside && !queries.some(({ hasUserSql }) => hasUserSql)) {
        return onLogin(signal, (own) => {
          const results = beginWith(own, prelude, queries.map(render));
          // After a syntax error the transaction has not begun, so nothing may follow a failure.
          reading = results;
          return results;
        });
      }
      const results: Result<Field>[] = [];
      for (const query of queries) results.push(await send(signal, (own) => driver.query(own, render(query))));
      return results;
    }

    const ask = (signal: AbortSignal) => async (query: Sql) => at(await askAll([query], signal, logged), 0);

    const write: Session["write"] = async (statements, signal) => {
      hasWritten = true;
      const { default: knex } = await import("knex");
      const log = { warn: quiet, error: quiet, deprecate: quiet, debug: quiet };
      const database = knex({ client: driver.knexClient, connectionPool: pool, log });
      const transaction = await onLogin(signal, async (connection) => {
        const begun = await database.transaction({ connection });
        begun.executionPromise.catch(quiet);
        // knex hands over a transaction even if BEGIN failed.
        if (begun.isCompleted()) await begun.executionPromise;
        await driver.prepareWriting(connection);
        return begun;
      });
      for await (const statement of statements) await onLogin(signal, (own) => driver.query(own, logged(statement)));
      await onLogin(signal, async () => {
        await transaction.commit();
        await transaction.executionPromise;
      });
    };

    async function end(own: Client) {
      // A login that could write must serve no reader. Ending it undoes whatever it has not committed.
      if (hasWritten) await pool.discard(own);
      else if (reading) await driver.query(own, "rollback");
    }

    async function close() {
      if (isClosed || !login) return;
      isClosed = true;
      if (!client) return void login.then((own) => pool.release(own), quiet);
      const own = client;
      let isClean = false;
      const ending = withinCancelTimeout(() => isBroken || end(own).then(() => (isClean = true)));
      const ended = ending.then(() => isClean || cut(own));
      pool.releaseAfter(own, ended);
      if (isBroken || hasWritten) await ended;
    }

    const { lines } = driver;
    const session: Session = {
      describe: (relation, signal, onEstimate) => driver.describe(ask(signal), label, relation, onEstimate),
      listTables: (schema, signal, isWanted = () => true) => driver.listTables(ask(signal), schema, label, isWanted),
      rows: async (query, signal) => (await ask(signal)(query)).rows,
      spool: (query, path, signal) => send(signal, (own) => driver.spool(own, logged(query), path)),
      lines: lines && ((query, width, signal) => send(signal, (own) => lines(own, logged(query), width))),
      write,
      close,
    };
    return {
      session,
      askAll,
      ask: async (query, signal) => at(await askAll([query], signal), 0),
      askThen: (query, own, signal) =>
        askAll([query, own], signal, (one) => (one === own ? one.render(quoting) : logged(one))),
    };
  }

  function askOutside(query: Sql, signal: AbortSignal): Promise<Row[]> {
    const { session } = begin("", true);
    return session.rows(query, signal).finally(session.close);
  }

  const close = () => withinCancelTimeout(() => Promise.allSettled(cancellations)).then(() => pool.close());
  return {
    label,
    begin,
    askOutside,
    logInAhead: (sessions) => pool.openAhead(sessions),
    logOutSpares: () => pool.shrink(),
    close,
  };
}

/** Connects, and asks the server what its connection depends on. A wrong address or password shows at once. */
export async function connectPooled<Client extends EventEmitter, Field>(
  driver: Driver<Client, Field>,
  context: Context,
  adapt: (server: Server<Field>, ask: (query: Sql) => Promise<Row[]>) => Promise<Omit<Connection, "label" | "close">>,
): Promise<Connection> {
  const server = openServer(driver, context);
  // The driver's own time-out comes first, since its message says more.
  const deadline = connectDeadline(driver.label, driver.connectTimeoutMs + 2000);
  try {
    const adapted = await adapt(server, (query) => server.askOutside(query, deadline));
    const { label, logInAhead, logOutSpares, close } = server;
    return { ...adapted, label, logInAhead, logOutSpares, close };
  } catch (error) {
    await server.close();
    throw error;
  }
}
