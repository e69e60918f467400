import type { ChangeMarker, Row, Table } from "../contract.js";
import { at, hasCode } from "../errors.js";
import { join, type Sql, sql, text } from "../sql.js";
import { postgresql } from "./dialect.js";

// A write makes a new version of its row, and a version is known by its table, its place and the transaction that made
// it. What a scan sees of them does not depend on when it ran, so a transaction that was open then needs no care.
// xmin has only 32 bits. Counting its age back from the present gives all 64, which do not wrap around.
const PRESENT = sql`(select next + age((next & 4294967295)::text::xid)
  from txid_snapshot_xmax(txid_current_snapshot()) next)`;
const MARK = sql`hashtidextended(ctid, (${PRESENT} - (age(xmin) & 4294967295)) # hashoidextended(tableoid, 0))`;

/** Extensions that keep a table's rows elsewhere, such as Citus and TimescaleDB, show in its plan. */
const FOREIGN_PLAN = /Custom Scan|Foreign Scan|Motion/;

/**
 * Gives the generation, or else the reason why there is none.
 *
 * A restore or a failover can give a transaction's number to another, and starts another server. So can a crash, which
 * resets the statistics. A rewrite moves rows. The rest is what changes a value's text and touches no row: the xmin of
 * such a catalog entry also tells of a change that was undone.
 */
const generationQuery = (table: Sql, columns: Sql) => sql`
  with recursive tree(id) as (select ${table}::oid union select inhrelid from pg_catalog.pg_inherits join tree on inhparent = id),
  tables as (select c.oid, relkind, relam, relfilenode from pg_catalog.pg_class c join tree on c.oid = id),
  used(id) as (select atttypid from pg_catalog.pg_attribute where attrelid = ${table} and attname = any(${columns})
    union select part from used join pg_catalog.pg_type t on t.oid = id, unnest(array[typbasetype, typelem]
      || array(select atttypid from pg_catalog.pg_attribute where attrelid = typrelid and attnum > 0)
      || array(select rngsubtype from pg_catalog.pg_range r
        where typtype in ('r', 'm') and t.oid in (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid))) part),
  types as (select t.oid, typname, typtype, typrelid, typoutput from pg_catalog.pg_type t
    where t.oid = any(array(select id from used))),
  writers as (select p.oid, p.xmin, provolatile, prolang from pg_catalog.pg_proc p where p.oid = any(array(
    select typoutput::oid from types where typtype = 'b' and typoutput::oid >= 16384 union all
    select castfunc from pg_catalog.pg_cast join types t on castsource = t.oid
    where t.oid >= 16384 and casttarget in ('text'::regtype, 'json'::regtype)))),
  verdict(lack) as (select case
    when exists (select from tables where relkind = 'v') then 'it is a view'
    when exists (select from tables where relkind not in ('r', 'p', 'm') or relam not in (0, 2) or oid < 16384)
      then 'its rows are not all in ordinary tables'
    when not has_table_privilege(${table}, 'select') then 'this login may read only some of its columns'
    when exists (select from types where oid < 16384 and (typname like 'reg%' or typname = 'aclitem'))
      or exists (select from writers where provolatile <> 'i' or prolang not in (12, 13))
      then 'the text of one of its types can change with no write' end)
  select case when lack is null then encode(sha256(convert_to(concat_ws(';',
    pg_postmaster_start_time(), pg_stat_get_bgwriter_stat_reset_time(), pg_is_in_recovery(), current_database(),
    current_user, current_setting('lc_monetary'),
    array(select array[oid, relfilenode]::text from tables order by oid),
    array(select row(attrelid, attnum, a.xmin) from pg_catalog.pg_attribute a
      where attrelid = any(array(select id from tree)) and attname = any(${columns})
        or attrelid = any(array(select typrelid from types)) order by attrelid, attnum),
    array(select row(e.oid, e.xmin) from pg_catalog.pg_enum e where enumtypid = any(array(select id from used)) order by e.oid),
    array(select row(oid, xmin) from writers order by oid)), 'UTF8')), 'hex') end, lack
  from verdict`;

export async function changeMarker(
  { from, path }: Table,
  columns: readonly string[],
  ask: (query: Sql) => Promise<Row[]>,
): Promise<ChangeMarker | { lack: string }> {
  if (!path) return { lack: "it is a query" };
  const generation = generationQuery(
    sql`${text(from.render(postgresql))}::regclass`,
    sql`array[${join(columns.map(text))}]::name[]`,
  );
  try {
    const [, lack] = at(await ask(generation), 0);
    if (lack) return { lack };
    const plan = await ask(sql`explain (costs off) select ${MARK} from ${from}`);
    return FOREIGN_PLAN.test(plan.join()) ? { lack: "an extension stores its rows" } : { mark: MARK, generation };
  } catch (error) {
    if (!hasCode(error, "QUERY_FAILED", "ACCESS_DENIED")) throw error;
    return { lack: "its server does not show row versions as PostgreSQL 12 and later do" };
  }
}
