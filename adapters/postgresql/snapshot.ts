import type { FieldDef } from "pg";
import type { Row, Session, Snapshot, Table } from "../contract.js";
import { at, engineError, hasCode } from "../errors.js";
import { type Sql, sql, text } from "../sql.js";
import type { Result, Server, Transaction } from "../transactions.js";
import { signature } from "./catalog.js";
import { postgresql } from "./dialect.js";

// To a snapshot taken before TRUNCATE or a rewriting ALTER, the table looks empty. LOCK cannot name what a query, a
// function or a materialized view reads, so this lists what the transaction has locked, indexes aside, and holds the
// snapshot's catalog against the current one. It gives: whether any is newer, whether any is foreign, a LOCK list, and
// whether all are plain tables, which lead a query to no other.
const LOCKED = sql`
  select bool_or(c.oid is null or c.relfilenode <> coalesce(pg_relation_filenode(c.oid), 0) or c.oid::regclass::text
      not in (quote_ident(c.relname), c.relnamespace::regnamespace || '.' || quote_ident(c.relname))),
    bool_or(c.relkind = 'f'),
    string_agg(c.oid::regclass::text, ', ') filter (where c.relkind in ('r', 'p')
      and has_table_privilege(c.oid, 'select') and has_schema_privilege(c.relnamespace, 'usage')),
    bool_and(c.relkind = 'r' and not c.relhassubclass and not c.relrowsecurity)
  from pg_catalog.pg_locks l left join pg_catalog.pg_class c on c.oid = l.relation
  where l.pid = pg_backend_pid() and l.relation >= 16384 and pg_index_has_property(l.relation, 'index_scan') is null`;

const findsNewer = ({ rows }: Result<FieldDef>) => at(rows, 0)[0] === "t";

/** Its code has the work tried again, in a new snapshot. */
const replaced = ({ label }: Server<FieldDef>) =>
  engineError("CONNECTION_LOST", label, "a table was emptied, rewritten or replaced while it was read.");

interface Held {
  /** It then outlives a failed query. */
  readonly hasSavepoint?: boolean;
  /** Every table that our own SQL can read has been locked and checked. */
  readonly isChecked?: boolean;
}

/** Gives no result that comes from a table newer than its snapshot. */
export function checkedSession(
  server: Server<FieldDef>,
  { session, ask, askThen }: Transaction<FieldDef>,
  { hasSavepoint, isChecked }: Held = {},
): Session {
  async function checked<T>(query: Sql, reading: Promise<T>, signal: AbortSignal): Promise<T> {
    const result = await reading.catch(async (error) => {
      if (hasSavepoint && hasCode(error, "STATEMENT_TIMEOUT", "VALUE_TOO_LARGE"))
        await ask(sql`rollback to savepoint datadiff`, signal);
      throw error;
    });
    if (isChecked && !query.hasUserSql) return result;
    if (findsNewer(await ask(LOCKED, signal))) throw replaced(server);
    return result;
  }
  /** A lone query and its check take one round trip. */
  async function checkedAtOnce(query: Sql, signal: AbortSignal): Promise<Row[]> {
    const results = await askThen(query, LOCKED, signal);
    if (findsNewer(at(results, 1))) throw replaced(server);
    return at(results, 0).rows;
  }
  const { lines } = session;
  return {
    ...session,
    rows: hasSavepoint ? (query, signal) => checked(query, session.rows(query, signal), signal) : checkedAtOnce,
    lines: lines && ((query, width, signal) => checked(query, lines(query, width, signal), signal)),
    spool: (query, path, signal) => checked(query, session.spool(query, path, signal), signal),
  };
}

/** The first session locks the tables and exports its snapshot, which the others import when they are asked for. */
export async function openSnapshot(
  server: Server<FieldDef>,
  tables: readonly Table[],
  sessions: number,
  signal: AbortSignal,
): Promise<Snapshot> {
  async function enter(prelude: string, isExporter: boolean, own: AbortSignal) {
    const transaction = server.begin(prelude);
    try {
      const exported = isExporter ? sql`pg_export_snapshot()` : sql`null`;
      const along = [sql`select ${exported}, * from (${LOCKED}) locked`, sql`savepoint datadiff`];
      const results = await signature.check((queries) => transaction.askAll(queries, own), server.label, tables, along);
      const [id, isNewer, isForeign, lockable, arePlain] = at(at(results, 0).rows, 0);
      const isChecked = isNewer === "f" && arePlain === "t" && tables.every((table) => table.signature);
      const session = checkedSession(server, transaction, { hasSavepoint: true, isChecked });
      return { session, isNewer: isNewer === "t", isForeign, lockable, id };
    } catch (error) {
      await transaction.session.close();
      throw error;
    }
  }

  let first = await enter("", sessions > 1, signal);
  if (first.isNewer) {
    await first.session.close();
    first = await enter(
      first.lockable ? `lock table ${first.lockable} in access share mode;` : "",
      sessions > 1,
      signal,
    );
  }
  const unused = [first.session];
  const joining = sql`set transaction snapshot ${text(first.id ?? "")};`.render(postgresql);
  return {
    sessions,
    // Each session has a snapshot of its own on a foreign server.
    isShared: sessions === 1 || first.isForeign !== "t",
    session: async (own) => unused.pop() ?? (await enter(joining, false, own)).session,
    close: async () => unused.pop()?.close(),
  };
}
