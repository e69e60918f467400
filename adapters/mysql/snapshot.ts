import type { FieldPacket } from "mysql2";
import { closingOnFailure, withinCancelTimeout } from "../cancel.js";
import type { Snapshot, Table } from "../contract.js";
import { sql } from "../sql.js";
import type { Server, Transaction } from "../transactions.js";
import { signature } from "./catalog.js";

/**
 * MySQL cannot share a snapshot, but snapshots with no commit between them are alike, and every commit of a change adds
 * to the redo log. A session that cannot join in is done without.
 */
export async function openSnapshot(
  server: Server<FieldPacket>,
  tables: readonly Table[],
  sessions: number,
  signal: AbortSignal,
): Promise<Snapshot> {
  const first = server.begin();
  let others = Array.from({ length: sessions - 1 }, () => server.begin());

  async function withOthers(step: (transaction: Transaction<FieldPacket>) => Promise<unknown>) {
    const kept = others.map((other) =>
      step(other).then(
        () => [other],
        () => other.session.close().then(() => []),
      ),
    );
    others = (await Promise.all(kept)).flat();
  }

  async function logWrites({ ask }: Transaction<FieldPacket>): Promise<number> {
    if (sessions === 1) return 0;
    const { rows } = await ask(sql`show global status like 'Innodb_log_write_requests'`, signal);
    return Number(rows[0]?.[1] ?? 0);
  }

  const start = ({ ask }: Transaction<FieldPacket>) => ask(sql`start transaction with consistent snapshot`, signal);
  const lock = ({ askAll }: Transaction<FieldPacket>, until: AbortSignal) =>
    signature.check((queries) => askAll(queries, until), server.label, tables);
  const bePatient = ({ ask }: Transaction<FieldPacket>, until = signal) =>
    ask(sql`set lock_wait_timeout = default`, until);

  /** Has the others lock while the first is at work. */
  function joinOthers() {
    const stalled = new AbortController();
    const joins = others.map(async (other) => {
      const locking = lock(other, stalled.signal).finally(() => bePatient(other, stalled.signal));
      await closingOnFailure(locking, other.session.close);
      return other.session;
    });
    const settled = Promise.allSettled(joins);
    // A cancellation takes another login, and their wait for a lock is short.
    const stop = () => withinCancelTimeout(() => settled).then(() => stalled.abort());
    return { joins, stop };
  }

  try {
    // The first session asks first, so that it gets a login where the server allows few. An ALTER TABLE that queues
    // behind it must not hold up the others, which it waits for.
    const counting = logWrites(first);
    const impatient = withOthers(({ ask }) => ask(sql`set lock_wait_timeout = 1`, signal));
    const before = await counting.finally(() => impatient);
    await Promise.all([start(first), withOthers(start)]);
    const [after] = await Promise.all([others[0] && logWrites(others[0]).catch(() => undefined), lock(first, signal)]);
    const isQuiet = before > 0 && after === before;
    const { joins, stop } = joinOthers();
    const left = [Promise.resolve(first.session), ...joins];
    return {
      sessions: left.length,
      isShared: left.length === 1 || isQuiet,
      session(own) {
        const next = left.shift() ?? Promise.reject(new Error("The snapshot has no more sessions."));
        if (own.aborted) void stop();
        own.addEventListener("abort", stop);
        return next;
      },
      async close() {
        await stop();
        await Promise.allSettled(left.splice(0).map(async (session) => (await session).close()));
      },
    };
  } catch (error) {
    await withinCancelTimeout(() => withOthers((other) => bePatient(other)));
    await Promise.all([first, ...others].map(({ session }) => session.close()));
    throw error;
  }
}
