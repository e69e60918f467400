import { at, hasCode } from "../errors.js";
import { type FindReplication, notReplica, type Peer } from "../replication.js";
import { type Sql, sql, text } from "../sql.js";

// Positions come from variables, which any login may read. SHOW REPLICA STATUS needs a privilege of its own.

const valuesOf = async (peer: Peer, query: Sql) => at(await peer.rows(query), 0).map((value) => value ?? "");

const transactions = (count: bigint) => (count > 0n ? `${count} transaction${count > 1n ? "s" : ""}` : undefined);

/** How many transactions a set such as `uuid:1-5:tag:7,uuid:2` holds. */
function sizeOf(set: string): bigint {
  const intervals = [...set.matchAll(/:(\d+)(?:-(\d+))?(?=[:,]|$)/g)];
  return intervals.reduce((sum, [, first = "", last = first]) => sum + BigInt(last) - BigInt(first) + 1n, 0n);
}

/** The servers that a replica's channels read from, if the login may know. */
async function upstreamOf(replica: Peer): Promise<string[] | undefined> {
  const rows = await replica
    .rows(sql`select source_uuid from performance_schema.replication_connection_status`)
    .catch((error) => (hasCode(error, "ACCESS_DENIED") ? undefined : Promise.reject(error)));
  return rows?.map(([id]) => String(id));
}

const ofMysql: FindReplication = async (source, replica) => {
  const facts = sql`select @@global.gtid_mode, @@server_uuid, @@global.gtid_executed, @@performance_schema`;
  const [sourceMode, sourceId = ""] = await valuesOf(source, facts);
  const [mode, id, executed = "", isInstrumented] = await valuesOf(replica, facts);
  if (id === sourceId) throw notReplica(source, replica, "they are one server");
  if (sourceMode !== "ON" || mode !== "ON") throw notReplica(source, replica, "gtid_mode is not ON on both");
  const upstream = isInstrumented === "1" ? await upstreamOf(replica) : undefined;
  if (upstream?.length === 0) throw notReplica(source, replica, "it has no replication channel");
  if (!upstream?.includes(sourceId) && !executed.includes(sourceId))
    throw notReplica(source, replica, "it has applied none of that server's transactions");
  return {
    name: "GTID replication",
    async position() {
      const [set = ""] = await valuesOf(source, sql`select @@global.gtid_executed`);
      const missing = sql`select gtid_subtract(${text(set)}, @@global.gtid_executed)`;
      return { lag: async () => transactions(sizeOf(at(await valuesOf(replica, missing), 0))) };
    },
  };
};

/** A list such as `0-1-100,2-7-5`. */
async function gtidsOf(peer: Peer, variable: Sql) {
  const [list = ""] = await valuesOf(peer, sql`select @@global.${variable}`);
  return [...list.matchAll(/(\d+)-(\d+)-(\d+)/g)].map(([, domain, server, sequence = ""]) => ({
    domain,
    server,
    sequence: BigInt(sequence),
  }));
}

const ofMariadb: FindReplication = async (source, replica) => {
  const facts = sql`select @@server_id, @@log_bin + 0`;
  const [[sourceId, isLogged], [id]] = await Promise.all([valuesOf(source, facts), valuesOf(replica, facts)]);
  if (id === sourceId) throw notReplica(source, replica, "they have one server_id");
  if (isLogged !== "1") throw notReplica(source, replica, "the first source keeps no binary log");
  const applied = () => gtidsOf(replica, sql`gtid_slave_pos`);
  const [last, logged] = [await applied(), await gtidsOf(source, sql`gtid_binlog_state`)];
  const isFromSource = last.some(({ domain, server, sequence }) =>
    logged.some((own) => own.domain === domain && own.server === server && own.sequence >= sequence),
  );
  if (!isFromSource) throw notReplica(source, replica, "what it last applied is not in that server's binary log");
  return {
    name: "GTID replication",
    async position() {
      const wanted = await gtidsOf(source, sql`gtid_binlog_pos`);
      return {
        async lag() {
          const reached = new Map((await applied()).map(({ domain, sequence }) => [domain, sequence]));
          const behind = wanted.map(({ domain, sequence }) => sequence - (reached.get(domain) ?? 0n));
          return transactions(behind.reduce((sum, count) => (count > 0n ? sum + count : sum), 0n));
        },
      };
    },
  };
};

export const findReplication: FindReplication = async (source, replica) => {
  const isMariadb = async (peer: Peer) => /mariadb/i.test(at(await valuesOf(peer, sql`select version()`), 0));
  const [isSourceMariadb, isReplicaMariadb] = await Promise.all([source, replica].map(isMariadb));
  if (isSourceMariadb !== isReplicaMariadb) throw notReplica(source, replica, "MySQL and MariaDB share no GTIDs");
  return (isSourceMariadb ? ofMariadb : ofMysql)(source, replica);
};
