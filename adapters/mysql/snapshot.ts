import type { FieldPacket } from "mysql2";
import { closingOnFailure, withinCancelTimeout } from "../cancel.js";
import type { Session, Snapshot, Table } from "../contract.js";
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
  let isFirstTaken = false;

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

  /** Their wait for a lock is short, so one that takes longer has stalled. */
  async function lockOthers() {
    const stalled = new AbortController();
    const locking = withOthers((other) =>
      closingOnFailure(lock(other, stalled.signal), () => bePatient(other, stalled.signal)),
    );
    await withinCancelTimeout(() => locking);
    stalled.abort();
    await locking;
  }

  /** The others become patient only now, so that the first need not wait for that round trip. */
  async function session(own: AbortSignal): Promise<Session> {
    if (!isFirstTaken) {
      isFirstTaken = true;
      return first.session;
    }
    const other = others.shift();
    if (!other) throw new Error("The snapshot has no more sessions.");
    await closingOnFailure(bePatient(other, own), other.session.close);
    return other.session;
  }

  async function close() {
    await withinCancelTimeout(() => withOthers(bePatient));
    await Promise.all([...(isFirstTaken ? [] : [first]), ...others.splice(0)].map((left) => left.session.close()));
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
    // Before any work, since a session that locked after the first had ended could find another table under the name.
    await lockOthers();
    return { sessions: others.length + 1, isShared: others.length === 0 || isQuiet, session, close };
  } catch (error) {
    await close();
    throw error;
  }
}
