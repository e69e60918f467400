import { setTimeout as delay } from "node:timers/promises";
import type { Snapshot, Table } from "../../adapters/contract.js";
import { at, reasonOf } from "../../adapters/errors.js";
import {
  allFinished,
  childController,
  type Link,
  type Reader,
  type SessionSource,
  withinTimeout,
  withReadersFrom,
  withSlots,
} from "./link.js";
import type { Monitor } from "./workspace.js";

/** How long one link's locks are held, at first, while another link waits for its own. */
const LOCK_PATIENCE_MS = 2000;

/** Runs a task with one reader per side. */
export type Read = <T>(task: (readers: Reader[]) => Promise<T>) => Promise<T>;

/** A snapshot of each link that has them. Any other link gives each task a fresh session. */
export interface Snapshots {
  /** How many workers there are sessions for. */
  readonly workers: number;
  isShared(link: Link): boolean;
  /** Runs work on one session of each snapshot. The first worker always gets them; one that does not does nothing. */
  withWorker(work: (read: Read) => Promise<void>): Promise<void>;
  /** Sends away the workers that still wait for a session, as behind a pooler's limit or a queued ALTER TABLE. */
  stopJoining(): void;
}

/**
 * A statement may hold the table that one link waits for, and itself wait for the table that another link has locked.
 * No server can see that deadlock, so locks are given up and taken again if the other links are slow to follow.
 */
async function openTogether(open: readonly (() => Promise<Snapshot>)[]): Promise<Snapshot[]> {
  for (let patience = LOCK_PATIENCE_MS; open.length > 0; patience *= 2) {
    const opening = open.map((one) => one());
    const timer = new AbortController();
    const late = Promise.race(opening).then(() => delay(patience, undefined, timer));
    const opened = await Promise.race([Promise.all(opening), late]).catch(() => undefined);
    timer.abort();
    if (opened) return opened;
    await allFinished(opening.map(async (snapshot) => (await snapshot).close()));
  }
  return [];
}

/** Holds the sessions of one look at the sides: per link, one for each worker. */
export function withSnapshots(
  monitor: Monitor,
  sides: readonly { readonly link: Link; readonly table: Table }[],
  wanted: number,
  signal: AbortSignal,
  work: (snapshots: Snapshots) => Promise<void>,
): Promise<void> {
  const links = sides.map(({ link }) => link);
  const slots = new Map(links.map((link) => [link, wanted]));
  const capable = [...slots].flatMap(([link, sessions]) => {
    const snapshot = link.connection.snapshot?.bind(link.connection);
    const own = sides.filter((side) => side.link === link).flatMap(({ table }) => table.shards ?? table);
    if (!snapshot) return [];
    return { link, open: () => withinTimeout(link, signal, (limited) => snapshot(own, sessions, limited)) };
  });

  return withSlots(slots, async () => {
    const opened = await openTogether(capable.map(({ open }) => open));
    const placeOf = (link: Link) => capable.findIndex((one) => one.link === link);
    const workers = Math.min(wanted, ...opened.map(({ sessions }) => sessions));
    const joining = childController(signal);

    async function withWorker(run: (read: Read) => Promise<void>) {
      const joins = opened.map((snapshot, place) =>
        withinTimeout(at(capable, place).link, joining.controller.signal, (limited) => snapshot.session(limited)),
      );
      try {
        const sessions = await allFinished(joins).catch((error) => {
          if (!joining.controller.signal.aborted)
            monitor.log("info", `${reasonOf(error)} Going on with fewer sessions.`);
        });
        if (!sessions) return;
        const source = (link: Link): SessionSource => {
          const held = sessions[placeOf(link)];
          return async () => (held ? { ...held, close: async () => {} } : link.connection.session());
        };
        await run((task) => withReadersFrom(links, source, task, signal));
      } finally {
        await Promise.allSettled(joins.map(async (session) => (await session).close()));
      }
    }

    const isShared = (link: Link) => opened[placeOf(link)]?.isShared ?? false;
    await work({ workers, isShared, withWorker, stopJoining: () => joining.controller.abort() }).finally(() => {
      joining.detach();
      return Promise.all(opened.map((snapshot) => snapshot.close()));
    });
  });
}
