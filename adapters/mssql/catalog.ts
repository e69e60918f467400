import { columnsFrom, type Description, defineCatalog, type FoundTable } from "../catalog.js";
import type { Row } from "../contract.js";
import type { CatalogReader } from "../dedicated.js";
import { at, engineError } from "../errors.js";
import { keysFrom } from "../keys.js";
import type { Column } from "../kinds.js";
import { listNames, matchName } from "../names.js";
import { join, name, type Sql, sql, text } from "../sql.js";
import { columnType, type MaskedType, mssql } from "./dialect.js";
import { queryPolicies, tablePolicies } from "./policies.js";

/** Database, schema, name and id of each table and view in a schema of that name. */
async function tables({ ask }: CatalogReader, scope: readonly string[]): Promise<Row[]> {
  const [wanted, schema] = [scope.at(-2), scope.at(-1)];
  const named = await ask(wanted === undefined ? sql`select db_name()` : sql`select name from sys.databases`);
  const names = named.map((row) => String(row[0]));
  const database = wanted === undefined ? names[0] : matchName(wanted, names, String);
  if (database === undefined) return [];
  return ask(sql`select ${text(database)}, s.name, o.name, o.object_id
    from ${name(database)}.sys.objects o join ${name(database)}.sys.schemas s on s.schema_id = o.schema_id
    where o.type in ('U', 'V', 'ET') and o.is_ms_shipped = 0
      and lower(s.name) = lower(${schema === undefined ? sql`schema_name()` : text(schema)})
    order by o.name`);
}

const masked = (column: Column): Column & { type: MaskedType } => ({
  ...column,
  type: { ...column.type, maskedColumn: column.name },
});

/** Any expression of a masked column comes back as Xs, also through a view or a computed column. No row is read. */
async function withMasks({ ask }: CatalogReader, from: Sql, columns: readonly Column[]): Promise<Column[]> {
  if (columns.length === 0) return [];
  const probes = columns.map((column) => sql`concat('open', max(case when ${name(column.name)} is null then '' end))`);
  const [answers] = await ask(sql`select ${join(probes)} from ${from} where 1 = 0`);
  return columns.map((column, index) => (/^x+$/i.test(answers?.[index] ?? "") ? masked(column) : column));
}

async function columnsOf(reader: CatalogReader, from: Sql): Promise<Column[]> {
  const { ask, label } = reader;
  // A CLR type has no system name.
  const rows = await ask(sql`
    select name, coalesce(system_type_name, concat('clr ', user_type_name)), cast(is_nullable as int), error_message
    from sys.dm_exec_describe_first_result_set(${text(sql`select * from ${from}`.render(mssql))}, null, 0)
    order by column_ordinal`);
  const failure = rows.find((row) => row[3] !== null)?.[3];
  if (failure) throw engineError(/permission/i.test(failure) ? "ACCESS_DENIED" : "QUERY_FAILED", label, failure);
  const columns = columnsFrom(rows, columnType, (row) => row[2] !== "0");
  return withMasks(reader, from, columns);
}

/** A table's columns, with what the description of a result does not tell: masks, vectors and hidden columns. */
async function storedColumns(reader: CatalogReader, path: string[], id: number): Promise<Description> {
  const [table, database] = [name(...path), name(at(path, 0))];
  const columns = await columnsOf(reader, table);
  // Before 2022, UNMASK is a permission on the database alone, and asking about a column gives NULL.
  const stored = await reader.ask(sql`select c.name, type_name(c.user_type_id), cast(c.is_sparse as int),
      case when m.is_masked = 1 then coalesce(
        has_perms_by_name(${text(table.render(mssql))}, 'OBJECT', 'UNMASK', c.name, 'COLUMN'),
        has_perms_by_name(${text(database.render(mssql))}, 'DATABASE', 'UNMASK'), 0) else 1 end
    from ${database}.sys.columns c
    left join ${database}.sys.masked_columns m on m.object_id = c.object_id and m.column_id = c.column_id
    where c.object_id = ${id} order by c.column_id`);
  const namesOf = (test: (row: Row) => boolean) => stored.filter(test).map((row) => String(row[0]));
  const unreadable = namesOf((row) => row[3] === "0");
  const vectors = namesOf((row) => row[1] === "vector");
  // A sparse column that * leaves out is compared as part of its column set.
  const hidden = namesOf((row) => row[2] === "0" && !columns.some((column) => column.name === row[0]));
  const warnings: string[] = [];
  if (vectors.length > 0)
    warnings.push(`SQL Server prints a float inside ${listNames(vectors)} with 8 digits, so its 9th is not compared.`);
  if (hidden.length > 0) warnings.push(`Hidden in ${path.join(".")}, and so not compared: ${listNames(hidden)}.`);
  return { columns: columns.map((column) => (unreadable.includes(column.name) ? masked(column) : column)), warnings };
}

async function describeTable(reader: CatalogReader, { path, facts }: FoundTable): Promise<Description> {
  const [system, id] = [name(at(path, 0), "sys"), Number(facts[0])];
  const indexed = await reader.ask(sql`
    select i.index_id, cast(i.is_primary_key as int), cast(i.is_unique as int), c.name, k.key_ordinal
    from ${system}.indexes i
    join ${system}.index_columns k on k.object_id = i.object_id and k.index_id = i.index_id and k.key_ordinal > 0
    join ${system}.columns c on c.object_id = k.object_id and c.column_id = k.column_id
    where i.object_id = ${id} and i.type in (1, 2) and i.has_filter = 0 and i.is_disabled = 0 and i.is_hypothetical = 0
    order by i.index_id, k.key_ordinal`);
  const sizes = await reader.ask(
    sql`select sum(rows) from ${system}.partitions where object_id = ${id} and index_id < 2`,
  );
  return {
    ...(await storedColumns(reader, path, id)),
    keys: keysFrom(indexed).filter(({ enforced }) => enforced),
    seekable: indexed.filter((row) => row[4] === "1").map((row) => String(row[3])),
    estimatedRows: Number(sizes[0]?.[0]) || undefined,
    gaps: await tablePolicies(reader.ask, path),
  };
}

export const catalog = defineCatalog({
  pathLength: 3,
  tables,
  describeTable,
  describeQuery: async (reader, from, query) => ({
    columns: await columnsOf(reader, from),
    gaps: await queryPolicies(reader.ask, query),
  }),
});
