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
  const lock = ({ askAll }: Transaction<FieldPacket>) =>
    signature.check((queries) => askAll(queries, signal), server.label, tables);
  const bePatient = ({ ask }: Transaction<FieldPacket>) => ask(sql`set lock_wait_timeout = default`, signal);
  async function join(other: Transaction<FieldPacket>): Promise<Session> {
    const locking = lock(other).finally(() => bePatient(other));
    await closingOnFailure(locking, other.session.close);
    return other.session;
  }
  try {
    // The first session asks first, so that it gets a login where the server allows few. An ALTER TABLE that queues
    // behind it must not hold up the others, which it waits for.
    const counting = logWrites(first);
    const impatient = withOthers(({ ask }) => ask(sql`set lock_wait_timeout = 1`, signal));
    const before = await counting.finally(() => impatient);
    await Promise.all([start(first), withOthers(start)]);
    const [after] = await Promise.all([others[0] && logWrites(others[0]).catch(() => undefined), lock(first)]);
    const isQuiet = before > 0 && after === before;
    const left = [Promise.resolve(first.session), ...others.map(join)];
    // The first session is put to work while the others lock.
    void Promise.allSettled(left);
    return {
      sessions: left.length,
      isShared: left.length === 1 || isQuiet,
      session: async () => left.shift() ?? Promise.reject(new Error("The snapshot has no more sessions.")),
      close: async () => void (await Promise.allSettled(left.splice(0).map(async (one) => (await one).close()))),
    };
  } catch (error) {
    await withinCancelTimeout(() => withOthers(bePatient));
    await Promise.all([first, ...others].map(({ session }) => session.close()));
    throw error;
  }
}
