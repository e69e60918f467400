import { DiffError } from "./errors.js";
import type { Sql } from "./sql.js";

/** One end of a replication. Each query runs in a new session, and so sees the present. */
export interface Peer {
  /** Names the server in messages. */
  readonly label: string;
  /** Of the compared table, unless that is a query. */
  readonly path: readonly string[] | undefined;
  rows(query: Sql): Promise<(readonly (string | null)[])[]>;
}

/** A place in the source's log. */
export interface Position {
  /** What the replica has yet to apply to get there, such as "3 transactions"; nothing once it is there. */
  lag(): Promise<string | undefined>;
}

export interface Replication {
  /** Such as "streaming replication". Tables of one pair of connections whose changes travel together have one name. */
  readonly name: string;
  /** A position past every commit that a reader of the source can have seen so far. */
  position(): Promise<Position>;
}

/** Rejects with `notReplica` unless `replica` follows `source`. It is called only if both connections have this function. */
export type FindReplication = (source: Peer, replica: Peer) => Promise<Replication>;

export const notReplica = (source: Pick<Peer, "label">, replica: Pick<Peer, "label">, reason: string): DiffError =>
  new DiffError("USAGE", {
    problem: `--sync and --max-lag need a source and its replica, but ${replica.label} does not follow ${source.label}: ${reason}.`,
    remedy: "Put the server that is written to first. For any other copy, use --recheck or --min-age.",
  });
