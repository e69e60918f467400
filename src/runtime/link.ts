import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { cancellable } from "../../adapters/cancel.js";
import type { Connection, Row, Session, Spool, Table } from "../../adapters/contract.js";
import { at, DiffError, hasCode } from "../../adapters/errors.js";
import { spoolText } from "../../adapters/spool.js";
import type { Quoting, Sql } from "../../adapters/sql.js";
import { cappedSpool } from "./capped.js";
import type { Monitor } from "./workspace.js";

const RETRY_DELAYS_MS = [200, 1000, 3000];
/** So many rows make a slice with either algorithm. */
const ROWS_PER_LOGIN = 400_000;

/** What a run does for each query of its links. */
export interface LinkHost extends Monitor {
  /** Seconds that a query may take. */
  readonly timeout: number | undefined;
  readonly memoryLimit: number | undefined;
  readonly cost: { bytes: number };
  approve(query: Sql, quoting: Quoting): Promise<void>;
  scratchPath(suffix: string): string;
}

/** A connection, and the limit on how many of its sessions are open at once. */
export class Link {
  static #made = 0;
  readonly order = Link.#made++;
  readonly slots: LimitFunction;
  readonly described = new Map<string | object, Table>();

  constructor(
    readonly connection: Connection,
    readonly threads: number,
    readonly host: LinkHost,
  ) {
    this.slots = pLimit(threads);
  }

  /** Starts the logins for a table's slices. Over a slow link, they take as long as all the planning. */
  logInFor(rows: number, most = this.threads): void {
    this.connection.logInAhead?.(Math.min(Math.floor(rows / ROWS_PER_LOGIN), most));
  }

  /** Runs work on one session. As with `withReaders`, it may be started again. */
  read<T>(work: (reader: Reader) => Promise<T>): Promise<T> {
    return withReaders([this], (readers) => work(at(readers, 0)));
  }

  rows(query: Sql): Promise<Row[]> {
    return this.read((reader) => reader.rows(query));
  }

  call<T>(work: (session: Session, signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.read((reader) => reader.call(work));
  }
}

/** A session that queues its calls and holds each to the run's time limit. */
export interface Reader {
  call<T>(work: (session: Session, signal: AbortSignal) => Promise<T>): Promise<T>;
  rows(query: Sql): Promise<Row[]>;
  /** Rows of numbers and checksums, in a spool's text format. Very many cost far less so. */
  lines(query: Sql, width: number): Promise<string>;
  /** Past `mostBytes` it fails with `VALUE_TOO_LARGE`, and the session is of no more use. */
  spool(query: Sql, mostBytes?: number): Promise<Spool>;
}

/** A controller that also fires with its parent, until it is detached. */
export function childController(parent: AbortSignal): { controller: AbortController; detach(): void } {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const follow = () => controller.abort(parent.reason);
  if (parent.aborted) follow();
  parent.addEventListener("abort", follow);
  return { controller, detach: () => parent.removeEventListener("abort", follow) };
}

const timedOut = (label: string, seconds: number) =>
  new DiffError("TIMEOUT", {
    problem: `${label} did not finish a query within ${seconds} s.`,
    remedy: "Check that the server is responding, or raise --timeout.",
  });

/** Holds work on a link to the run's time limit. */
export async function withinTimeout<T>(
  { connection, host: { timeout } }: Link,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { controller, detach } = childController(signal);
  const expire = (seconds: number) => controller.abort(timedOut(connection.label, seconds));
  const timer = timeout ? setTimeout(expire, Math.min(timeout * 1000, 2 ** 31 - 1), timeout) : undefined;
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    detach();
  }
}

/** Where a reader gets its session, on its first call. */
export type SessionSource = () => Promise<Session>;

type OpenReader = Reader & { close(): Promise<void> };

function openReader(link: Link, source: SessionSource, attempt: AbortSignal): OpenReader {
  const { connection, host } = link;
  const queue = pLimit(1);
  let opening: Promise<Session> | undefined;
  let opened: Session | undefined;

  const call: Reader["call"] = (work) =>
    queue(() =>
      withinTimeout(link, attempt, async (signal) => {
        opened = await cancellable(signal, () => (opening ??= source()));
        return work(opened, signal);
      }),
    );

  return {
    call,
    async rows(query) {
      await host.approve(query, connection.dialect);
      const rows = await call((session, signal) => session.rows(query, signal));
      if (!connection.inProcess)
        for (const row of rows) for (const cell of row) host.cost.bytes += (cell?.length ?? 0) + 1;
      return rows;
    },
    async lines(query, width) {
      await host.approve(query, connection.dialect);
      const lines = await call(
        async (session, signal) =>
          session.lines?.(query, width, signal) ?? spoolText(await session.rows(query, signal)),
      );
      if (!connection.inProcess) host.cost.bytes += lines.length;
      return lines;
    },
    async spool(query, mostBytes) {
      await host.approve(query, connection.dialect);
      const spool = await call((session, signal) => {
        const path = host.scratchPath("spool");
        const write = (until: AbortSignal) => session.spool(query, path, until);
        return mostBytes ? cappedSpool(path, mostBytes, signal, write) : write(signal);
      });
      host.cost.bytes += spool.bytes;
      return spool;
    },
    async close() {
      await queue(() => {});
      // A server that is slow to let us in must not hold up a cancellation.
      const closing = opening?.then((session) => session.close()).catch(() => {});
      if (opened || connection.inProcess) await closing;
    },
  };
}

/**
 * Runs work while it holds so many of each link's slots. They are asked for all at once, and the links always in one
 * order, so two tasks cannot each hold what the other needs.
 */
export async function withSlots<T>(wanted: ReadonlyMap<Link, number>, work: () => Promise<T>): Promise<T> {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const take = (link: Link) =>
    new Promise<void>((taken) =>
      link.slots(() => {
        taken();
        return released;
      }),
    );
  for (const [link, length] of [...wanted].sort(([a], [b]) => a.order - b.order)) {
    await Promise.all(Array.from({ length }, () => take(link)));
  }
  return work().finally(release);
}

/** Its sessions cost no login and share no snapshot, but two at work need twice the memory. */
const readsSideBySide = ({ connection: { inProcess, isRemote, snapshot }, host }: Link) =>
  inProcess && !isRemote && !snapshot && host.memoryLimit === undefined;

/** Runs work with a reader for each link, in slots that the caller holds. A server that is listed twice gets one. */
export async function withReadersFrom<T>(
  links: readonly Link[],
  sourceOf: (link: Link) => SessionSource,
  work: (readers: Reader[]) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  signal.throwIfAborted();
  const { controller, detach } = childController(signal);
  const readers: OpenReader[] = [];
  for (const link of links) {
    const shared = readsSideBySide(link) ? undefined : readers[links.indexOf(link)];
    readers.push(shared ?? openReader(link, sourceOf(link), controller.signal));
  }
  try {
    return await work(readers);
  } catch (error) {
    controller.abort(error); // stops the other sides' queries
    throw error;
  } finally {
    await Promise.all([...new Set(readers)].map((reader) => reader.close()));
    detach();
  }
}

export const isConnectionError = (error: unknown): error is DiffError =>
  hasCode(error, "CONNECTION_LOST", "CONNECT_FAILED");

/** Starts work again, a few times, if it loses a connection. */
export async function withRetries<T>(monitor: Monitor, work: () => Promise<T>): Promise<T> {
  const { signal } = monitor;
  for (const pause of RETRY_DELAYS_MS) {
    try {
      return await work();
    } catch (error) {
      if (!isConnectionError(error) || signal.aborted) throw error;
      monitor.log("info", `${error.problem} Trying again in ${pause / 1000} s.`);
      await delay(pause, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
  return work();
}

/**
 * Runs work with one reader per link. If a connection is lost, all the work starts again on fresh sessions, so it must
 * keep nothing until it returns.
 */
export function withReaders<T>(links: readonly Link[], work: (readers: Reader[]) => Promise<T>): Promise<T> {
  const fresh =
    ({ connection }: Link) =>
    () =>
      connection.session();
  const slots = new Map(links.map((link) => [link, 1]));
  const { host } = at(links, 0);
  return withRetries(host, () => withSlots(slots, () => withReadersFrom(links, fresh, work, host.signal)));
}

/** Like `Promise.all`, but nothing is still running when it rejects. */
export async function allFinished<Tasks extends readonly unknown[] | []>(tasks: Tasks) {
  const first = Promise.all(tasks);
  await Promise.allSettled([first, ...tasks]);
  return first;
}
