import type { FieldDef } from "pg";
import type { OnEstimate, Relation, Row, Table, Unseen } from "../contract.js";
import { indexesFrom, signatures, unreadableGap } from "../described.js";
import { at, hasCode } from "../errors.js";
import type { Column, ColumnType } from "../kinds.js";
import { findTable, inSchema } from "../names.js";
import { nestedType } from "../nested.js";
import { join, name, type Sql, sql, text, userSql } from "../sql.js";
import type { Ask as AskFor } from "../transactions.js";
import { columnType } from "./dialect.js";

export type Ask = AskFor<FieldDef>;

export const signature = signatures((field: FieldDef) => `${field.dataTypeID} ${field.dataTypeModifier}`);

// pg_class, since information_schema lacks materialized views. Tables on the search path come first, in its order.
const relations = (condition: Sql, more = sql`c.oid`) => sql`
  select current_database(), n.nspname, c.relname, ${more}
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'v', 'm', 'f') and ${condition}
  order by array_position(current_schemas(true), n.nspname), c.relname`;

const pathOf = (row: Row) => row.slice(0, 3).map(String);
const sameLetters = (column: Sql, wanted: string) => sql`lower(${column}::text) = lower(${text(wanted)})`;
/** A schema of exactly that name is the one meant, even if it holds no table. */
const isInSchema = (wanted: string) => sql`${sameLetters(sql`n.nspname`, wanted)} and (n.nspname::text = ${text(wanted)}
  or not exists (select from pg_catalog.pg_namespace where nspname::text = ${text(wanted)}))`;
const askJson = async <T>(ask: Ask, query: Sql): Promise<T> => JSON.parse(String((await ask(query)).rows[0]?.[0]));

async function locate(ask: Ask, label: string, path: readonly string[]): Promise<Row> {
  const schema = path.at(-2);
  const scope = schema === undefined ? sql`n.nspname = any(current_schemas(true))` : isInSchema(schema);
  const named = await ask(relations(sql`${scope} and ${sameLetters(sql`c.relname`, at(path, -1))}`));
  // With no match, the rest of the schema serves to suggest one.
  const { rows } = named.rows.length ? named : await ask(relations(sql`${scope} and n.nspname <> 'pg_catalog'`));
  return findTable(label, path, rows, pathOf);
}

interface Facts {
  columns: { name: string; required: boolean; declared: boolean; readable: boolean }[] | null;
  indexes: Row[] | null;
  estimate: number | null;
  isFiltered: boolean | null;
}

// From version 18, a NOT NULL that is NOT VALID shows in the catalog while NULLs remain.
const VALIDATED = sql`not exists (select from pg_catalog.pg_constraint
  where conrelid = c.oid and contype = 'n' and not convalidated and attnum = any(conkey))`;

// A constraint of a table with inheritance children does not hold across them, though a scan reads them all.
const factsQuery = (oid: number) => sql`
  select json_build_object(
    'columns', (select json_agg(json_build_object('name', attname, 'required', attnotnull and enforced and ${VALIDATED},
        'declared', attnotnull, 'readable', has_column_privilege(c.oid, attnum, 'select')) order by attnum)
      from pg_catalog.pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped),
    'indexes', (select json_agg(array[i.indexrelid::text, i.indisprimary::int::text, enforced::int::text, a.attname::text,
        i.indisunique::int::text, '1'] order by i.indexrelid, k.n)
      from pg_catalog.pg_index i cross join unnest(i.indkey::int2[]) with ordinality k(attnum, n)
      join pg_catalog.pg_class ic on ic.oid = i.indexrelid join pg_catalog.pg_am am on am.oid = ic.relam
      left join pg_catalog.pg_attribute a on a.attrelid = c.oid and a.attnum = k.attnum
      where i.indrelid = c.oid and i.indisvalid and i.indpred is null and am.amname = 'btree'
        and k.n <= cardinality(i.indoption::int2[])),
    'estimate', case when c.reltuples > 0 then c.reltuples::bigint end,
    'isFiltered', case when c.relkind <> 'v' then row_security_active(c.oid) end)
  from pg_catalog.pg_class c, lateral (select not (c.relkind = 'f' or (c.relkind = 'r' and c.relhassubclass))) e(enforced)
  where c.oid = ${oid}`;

/** Each row ends in what its type is made of: a domain's base, an array's element or a composite type's fields. */
const typesQuery = (wanted: readonly (readonly [oid: number, modifier: number])[]) => sql`
  select case when t.typnamespace = 'pg_catalog'::regnamespace then t.typname::text end,
    format_type(t.oid, f.modifier), t.typcategory,
    case when t.typtype = 'd' then 'domain' when t.typinput = 'array_in'::regproc then 'list' when t.typtype = 'c' then 'struct' end,
    coalesce((select json_agg(json_build_array(attname, atttypid::int8) order by attnum) from pg_catalog.pg_attribute
      where attrelid = t.typrelid and attnum > 0 and not attisdropped),
      case when t.typtype <> 'c' then json_build_array(json_build_array('', coalesce(nullif(t.typbasetype, 0), t.typelem)::int8)) end, '[]')
  from (values ${join(wanted.map(([oid, modifier], index) => sql`(${index}, ${oid}, ${modifier})`))}) f(n, type, modifier)
  join pg_catalog.pg_type t on t.oid = f.type::oid order by f.n`;

/** One query for each level of nesting. */
async function typesOf(ask: Ask, wanted: readonly (readonly [number, number])[]): Promise<ColumnType[]> {
  if (wanted.length === 0) return [];
  const { rows } = await ask(typesQuery(wanted));
  const members = rows.map((row): [string, number][] => (row[3] ? JSON.parse(String(row[4])) : []));
  const inner = await typesOf(
    ask,
    members.flat().map(([, oid]) => [oid, -1]),
  );
  return rows.map((row, index) => {
    const [builtIn = "", native = "", category = "", shape] = row.map((cell) => cell ?? "");
    const parts = at(members, index).map(([part]) => [part, at(inner.splice(0, 1), 0)] as const);
    if (shape === "domain") return at(parts, 0)[1];
    if (shape === "list" || shape === "struct") return nestedType(native, shape, parts);
    return columnType({ builtIn, native, category, modifier: at(wanted, index)[1] });
  });
}

/** A result's own description, which serves tables and queries alike. */
async function columnsOf(ask: Ask, from: Sql, selected: Sql, required: readonly string[] = []) {
  const query = sql`select ${selected} from ${from} limit 0`;
  const { fields } = await ask(query);
  const types = await typesOf(
    ask,
    fields.map((field) => [field.dataTypeID, field.dataTypeModifier]),
  );
  const columns = fields.map(
    ({ name }, index): Column => ({ name, type: at(types, index), nullable: !required.includes(name) }),
  );
  return { from, columns, signature: signature.of(query, fields) };
}

/**
 * With `row_security` off, the server refuses a query that a policy would filter, whoever owns the views on the way.
 * A function shows what it reads only when it runs, so a source that calls a user's function is asked for one row.
 */
async function isBehindRowSecurity(ask: Ask, from: Sql, selected: Sql): Promise<boolean> {
  const functions = await askJson<string[] | null>(
    ask,
    sql`select case when exists (select from pg_catalog.pg_class where relrowsecurity) then array_to_json(array(
      select distinct quote_ident(proname) from pg_catalog.pg_proc p join pg_catalog.pg_language l on l.oid = p.prolang
      where p.oid >= 16384 and l.lanname not in ('c', 'internal'))) end`,
  );
  if (!functions) return false;
  await ask(sql`savepoint datadiff_probe`);
  try {
    await ask(sql`set local row_security = off`);
    const plan = (await ask(sql`explain (verbose) select ${selected} from ${from}`)).rows.join();
    if (functions.some((one) => plan.includes(`${one}(`))) await ask(sql`select ${selected} from ${from} limit 1`);
    return false;
  } catch (error) {
    if (!hasCode(error, "ACCESS_DENIED", "QUERY_FAILED", "STATEMENT_TIMEOUT")) throw error;
    return (error.cause as { routine?: string }).routine === "check_enable_rls";
  } finally {
    await ask(sql`rollback to savepoint datadiff_probe`);
  }
}

const rowSecurityGap = (source: string): Unseen => ({
  kind: "row_security",
  detail: `Row-level security applies to ${source}: only rows that this login may see were compared.`,
});

export async function describe(ask: Ask, label: string, relation: Relation, onEstimate?: OnEstimate): Promise<Table> {
  if ("query" in relation) {
    const table = await columnsOf(ask, sql`${userSql(relation.query)} source`, sql`*`);
    const gaps = (await isBehindRowSecurity(ask, table.from, sql`*`)) ? [rowSecurityGap("the query")] : [];
    return { ...table, keys: [], seekable: [], gaps };
  }
  const found = await locate(ask, label, relation.path);
  const path = pathOf(found);
  const [from, title] = [name(...path.slice(1)), path.slice(1).join(".")];
  const facts = await askJson<Facts>(ask, factsQuery(Number(found[3])));
  onEstimate?.(facts.estimate ?? 0);
  const named = (test: (column: NonNullable<Facts["columns"]>[number]) => boolean) =>
    (facts.columns ?? []).filter(test).map((column) => column.name);
  const [readable, unreadableColumns] = [named((column) => column.readable), named((column) => !column.readable)];
  // With no column to read, the server is left to refuse the table.
  const selected = readable.length > 0 ? join(readable.map((column) => name(column))) : sql`*`;
  const table = await columnsOf(
    ask,
    from,
    selected,
    named((column) => column.required),
  );
  const declared = named((column) => column.declared);
  const isFiltered = facts.isFiltered ?? (await isBehindRowSecurity(ask, from, selected));
  return {
    ...table,
    columns: table.columns.map((column) =>
      column.nullable && declared.includes(column.name) ? { ...column, declared: "not null" } : column,
    ),
    ...indexesFrom(facts.indexes ?? [], readable),
    path,
    estimatedRows: facts.estimate ?? undefined,
    unreadableColumns,
    gaps: [
      ...(isFiltered ? [rowSecurityGap(title)] : []),
      ...(unreadableColumns.length > 0 ? [unreadableGap(title, unreadableColumns)] : []),
    ],
  };
}

/** The names of the tables in its own schema that hold a partition's rows. */
const ANCESTORS = sql`array_to_json(array(
  with recursive up(oid) as (select inhparent from pg_catalog.pg_inherits where inhrelid = c.oid and c.relispartition
    union all select inhparent from pg_catalog.pg_inherits join up on inhrelid = up.oid)
  select p.relname from up join pg_catalog.pg_class p using (oid) where p.relnamespace = c.relnamespace))`;

export async function listTables(ask: Ask, schema: readonly string[], _: string, isWanted: (name: string) => boolean) {
  const wanted = schema.at(-1);
  const scope = wanted === undefined ? sql`n.nspname = current_schema()` : isInSchema(wanted);
  const { rows } = await ask(relations(scope, ANCESTORS));
  const isCovered = (row: Row) => (JSON.parse(String(row[3])) as string[]).some(isWanted);
  return inSchema(wanted, rows.filter((row) => !isCovered(row)).map(pathOf));
}
