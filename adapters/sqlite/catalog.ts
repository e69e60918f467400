import { type Description, defineCatalog, type FoundTable, type ScopedReader } from "../catalog.js";
import type { Unseen } from "../contract.js";
import { at } from "../errors.js";
import { sql, text } from "../sql.js";
import { columnType } from "./dialect.js";

// SQLite knows the helpers of a virtual table by their names alone. One that the definition names is the user's own.
const IS_USERS = sql`(type <> 'shadow' or exists (select 1 from sqlite_schema defined
  where defined.sql like 'create virtual table %' and instr(lower(defined.sql), lower(list.name))))`;

const tablesFor = (purpose: "list" | "find") => sql`
  select schema, name, strict, type from pragma_table_list list
  where schema = 'main' and substr(name, 1, 7) <> 'sqlite_' and ${purpose === "list" ? IS_USERS : sql`true`} order by name`;

const CONTENTLESS = /[(,]\s*content\s*=\s*(''|""|[,)])/i;
const NO_CONTENT: Unseen = {
  kind: "unreadable_column",
  detail: "It is a full-text index that keeps no content, so its columns read as NULL.",
};

async function describeTable({ ask }: ScopedReader, { path, facts: [strict, kind] }: FoundTable): Promise<Description> {
  const table = text(at(path, 1));
  // Generated columns count. The hidden ones of a virtual table are its arguments.
  const declared = await ask(
    sql`select name, type, "notnull", pk, hidden from pragma_table_xinfo(${table}) where hidden <> 1`,
  );
  const indexes = await ask(sql`
    select list."unique", list.origin, json_group_array(info.name order by info.seqno)
    from pragma_index_list(${table}) list, pragma_index_info(list.name) info
    where not list.partial group by list.name having count(info.name) = count(*)`);
  const indexed = indexes.map(([unique, origin, columns]) => ({
    columns: JSON.parse(String(columns)) as string[],
    primary: origin === "pk",
    unique: unique === "1",
  }));
  // A primary key with no index of its own is the row id.
  const rowId = indexed.some(({ primary }) => primary)
    ? undefined
    : declared.find(([, native, , place]) => place === "1" && native?.toUpperCase() === "INTEGER")?.[0];
  const all = rowId ? [{ columns: [rowId], primary: true, unique: true }, ...indexed] : indexed;
  const columns = declared.map(([column, native, notNull, , generated]) => ({
    name: String(column),
    type: columnType(native ?? "", (strict === "1" && generated === "0") || column === rowId),
    nullable: notNull === "0" && column !== rowId,
  }));
  // To SQLite, 1 and '1' are two keys in a column with no affinity. To us they are one.
  const isTyped = (wanted: string) =>
    columns.some((column) => column.name === wanted && column.type.kind !== "untyped");
  const keys = all
    .filter(({ unique }) => unique)
    .map((key) => ({ columns: key.columns, primary: key.primary, enforced: key.columns.every(isTyped) }));
  const definition = kind === "virtual" ? await ask(sql`select sql from sqlite_schema where name = ${table}`) : [];
  const gaps = CONTENTLESS.test(definition.join()) ? [NO_CONTENT] : [];
  return { columns, keys, gaps, seekable: all.map((index) => at(index.columns, 0)) };
}

export const catalog = defineCatalog({
  pathLength: 2,
  tables: async ({ ask }, schema, purpose) =>
    schema.every((part) => part.toLowerCase() === "main") ? ask(tablesFor(purpose)) : [],
  describeTable,
});
