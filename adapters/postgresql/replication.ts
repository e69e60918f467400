import { at } from "../errors.js";
import { type FindReplication, notReplica, type Peer, type Replication } from "../replication.js";
import { name, type Sql, sql, text } from "../sql.js";
import { postgresql } from "./dialect.js";

const firstRow = async (peer: Peer, query: Sql) => at(await peer.rows(query), 0);

/**
 * Only the insert position is past asynchronous commits. An idle server may leave the end of its log unsent for 15 s;
 * a transaction that has an id, even one that changes nothing and rolls back, has it flushed.
 */
async function walPosition(source: Peer): Promise<Sql> {
  const [lsn] = await firstRow(
    source,
    sql`select lsn, case when lsn > pg_current_wal_flush_lsn() then txid_current() end from pg_current_wal_insert_lsn() lsn`,
  );
  return sql`${text(String(lsn))}::pg_lsn`;
}

const streaming = (source: Peer, replica: Peer): Replication => ({
  name: "streaming replication",
  async position() {
    const lsn = await walPosition(source);
    const query = sql`select pg_size_pretty(${lsn} - replayed) || ' of WAL' || case
        when not pg_is_in_recovery() then ', and it has been promoted'
        when pg_is_wal_replay_paused() then ', and replay is paused' else '' end
      from pg_last_wal_replay_lsn() replayed where replayed < ${lsn}`;
    return { lag: async () => (await replica.rows(query))[0]?.[0] ?? undefined };
  },
});

/** The replica's subscriptions that have a slot on the source: those that carry its table, or failing that, all. */
async function subscriptionsOf(source: Peer, replica: Peer) {
  const { path } = replica;
  const table = path ? sql`to_regclass(${text(name(...path).render(postgresql))})` : sql`null::regclass`;
  const slots = await source.rows(
    sql`select slot_name from pg_catalog.pg_replication_slots where database = current_database()`,
  );
  const subscriptions = await replica.rows(sql`select s.oid, subname, subslotname, exists (
      select from pg_catalog.pg_subscription_rel
      where srsubid = s.oid and (srrelid = ${table} or srrelid in (select relid from pg_partition_tree(${table}))))
    from pg_catalog.pg_subscription s join pg_catalog.pg_database d on d.oid = subdbid
    where datname = current_database() order by subname`);
  const fed = subscriptions
    .filter(([, , slot]) => slots.some(([own]) => own === slot))
    .map(([id, title, slot, hasTable]) => ({ id: Number(id), title, slot: String(slot), hasTable: hasTable === "t" }));
  return fed.some(({ hasTable }) => hasTable) ? fed.filter(({ hasTable }) => hasTable) : fed;
}

type Subscription = Awaited<ReturnType<typeof subscriptionsOf>>[number];

// The worker notes a message's position before it applies it, and a keepalive's after all that came before. Either tells
// sooner than the slot, which waits for the replica's disk.
async function subscriptionLag(source: Peer, replica: Peer, { id, slot }: Subscription, lsn: Sql) {
  const [isThere, isRunning, isCopying] = await firstRow(
    replica,
    sql`select bool_or(received_lsn > ${lsn} or latest_end_lsn >= ${lsn}), bool_or(pid is not null),
      exists (select from pg_catalog.pg_subscription_rel where srsubid = ${id} and srsubstate not in ('r', 's'))
    from pg_catalog.pg_stat_subscription where subid = ${id} and relid is null`,
  );
  if (isCopying === "t") return "the first copy of a table";
  if (isThere === "t") return undefined;
  const [[bytes, size] = []] = await source.rows(sql`select bytes, pg_size_pretty(bytes) from (
    select ${lsn} - confirmed_flush_lsn as bytes from pg_catalog.pg_replication_slots where slot_name = ${text(slot)}) slot`);
  if (!bytes) return "changes that its slot no longer holds";
  return Number(bytes) > 0
    ? `${size} of WAL${isRunning === "t" ? "" : ", and its subscription is not running"}`
    : undefined;
}

const logical = (source: Peer, replica: Peer, subscriptions: readonly Subscription[]): Replication => ({
  name: `the subscription ${subscriptions.map(({ title }) => title).join(" and ")}`,
  async position() {
    const lsn = await walPosition(source);
    return {
      async lag() {
        const lags = await Promise.all(subscriptions.map((one) => subscriptionLag(source, replica, one, lsn)));
        return lags.find(Boolean);
      },
    };
  },
});

export const findReplication: FindReplication = async (source, replica) => {
  const [isSourceStandby, isStandby] = await Promise.all(
    [source, replica].map(async (peer) => (await firstRow(peer, sql`select pg_is_in_recovery()`))[0] === "t"),
  );
  if (isSourceStandby) throw notReplica(source, replica, "the first source is itself a standby");
  if (isStandby) {
    const clusterOf = async (peer: Peer) =>
      (await firstRow(peer, sql`select system_identifier from pg_control_system()`))[0];
    if ((await clusterOf(source)) === (await clusterOf(replica))) return streaming(source, replica);
    throw notReplica(source, replica, "it is a standby of another cluster");
  }
  const subscriptions = await subscriptionsOf(source, replica);
  if (subscriptions.length > 0) return logical(source, replica, subscriptions);
  throw notReplica(source, replica, "it is no standby, and has no subscription with a slot there");
};
