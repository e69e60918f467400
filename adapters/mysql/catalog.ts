import type { FieldPacket } from "mysql2";
import type { OnEstimate, Relation, Row, Table } from "../contract.js";
import { indexesFrom, signatures, unreadableGap } from "../described.js";
import { at, DiffError, hasCode } from "../errors.js";
import type { Column, ColumnType } from "../kinds.js";
import { findTable, matchName, unknownTable } from "../names.js";
import { join, name, type Sql, sql, text, userSql } from "../sql.js";
import type { Ask as AskFor } from "../transactions.js";
import { columnType } from "./dialect.js";

type Ask = AskFor<FieldPacket>;

const BINARY_CHARSET = 63;
const [UNSIGNED, ZEROFILL, ENUM, SET] = [32, 64, 256, 2048];

const PLAIN_TYPES: Record<number, string> = {
  1: "tinyint",
  2: "smallint",
  3: "int",
  4: "float",
  5: "double",
  6: "varchar(0)", // a bare NULL
  8: "bigint",
  9: "mediumint",
  10: "date",
  13: "year",
  242: "vector",
  245: "json",
  255: "geometry",
};

const TIME_TYPES: Record<number, string> = { 7: "timestamp", 11: "time", 12: "datetime" };

/** The declaration that the catalog would print for a column of a result. */
function declaration({ columnType: code = 0, columnLength = 0, decimals, flags, characterSet }: FieldPacket): string {
  const has = (flag: number) => (Number(flags) & flag) !== 0;
  const zeros = has(ZEROFILL) ? " zerofill" : "";
  if (PLAIN_TYPES[code]) return PLAIN_TYPES[code] + (has(UNSIGNED) && code < 10 ? ` unsigned${zeros}` : "");
  if (TIME_TYPES[code]) return `${TIME_TYPES[code]}(${Math.min(decimals, 6)})`;
  if (code === 16) return `bit(${columnLength})`;
  if (code === 0 || code === 246) {
    const digits = columnLength - (decimals ? 1 : 0) - (has(UNSIGNED) ? 0 : 1);
    return `decimal(${Math.min(65, Math.max(digits, decimals, 1))},${decimals})${zeros}`;
  }
  if (characterSet === BINARY_CHARSET) return `varbinary(${columnLength})`;
  const isChar = code === 254 && !has(ENUM) && !has(SET);
  return `${isChar ? "char" : "varchar"}(${Math.ceil(columnLength / 4)})`;
}

/** MariaDB declares JSON as `longtext` and sends a UUID as text. A result tells what they are. */
const trueType = ({ extendedFormat, extendedTypeName }: FieldPacket) => extendedFormat ?? extendedTypeName;

export const signature = signatures(declaration);

const tables = (condition: Sql) => sql`
  select table_schema, table_name, table_rows, table_type, engine from information_schema.tables
  where ${condition} order by 1, 2`;

const typeOf = (native: string, irregular: boolean): ColumnType => ({ ...columnType(native), irregular });

/** Character sets in which every stored byte sequence has a code point. */
const COMPLETE_CHARSET = /^(utf|ucs2|latin1$)/;

const pathOf = (row: Row) => row.slice(0, 2).map(String);

async function schemaName(ask: Ask, label: string, wanted: string | undefined): Promise<string> {
  const query =
    wanted === undefined ? sql`select database()` : sql`select schema_name from information_schema.schemata`;
  const names = (await ask(query)).rows.flatMap(([schema]) => schema ?? []);
  const found = wanted === undefined ? names[0] : (matchName(wanted, names, String) ?? wanted);
  if (found !== undefined) return found;
  throw new DiffError("USAGE", {
    problem: `${label}: no database is chosen.`,
    remedy: "End the URI with /DATABASE, or write the table as DATABASE.TABLE.",
  });
}

async function locate(ask: Ask, label: string, path: readonly string[]): Promise<Row> {
  const schema = path.at(-2);
  // Plain equality lets the server look up one table instead of opening them all.
  const inSchema = sql`table_schema = ${schema === undefined ? sql`database()` : text(schema)}`;
  const exact = await ask(tables(sql`${inSchema} and table_name = ${text(at(path, -1))}`));
  if (exact.rows.length) return findTable(label, path, exact.rows, pathOf);
  const all = await ask(tables(sql`table_schema = ${text(await schemaName(ask, label, schema))}`));
  return findTable(label, path, all.rows, pathOf);
}

const unlessDenied = <T>(asking: Promise<T>) =>
  asking.catch((error) => (hasCode(error, "ACCESS_DENIED") ? undefined : Promise.reject(error)));

/** The key that `sql_generate_invisible_primary_key` adds. It numbers rows in the order in which they arrived. */
const isGeneratedKey = ([column, , , , extra]: Row) =>
  column === "my_row_id" && /auto_increment.*invisible/i.test(extra ?? "");

export async function describe(ask: Ask, label: string, relation: Relation, onEstimate?: OnEstimate): Promise<Table> {
  if ("query" in relation) {
    const from = sql`${userSql(relation.query)} source`;
    const query = sql`select * from ${from} limit 0`;
    const { fields } = await ask(query);
    const columns = fields.map((field) => ({
      name: field.name,
      type: typeOf(trueType(field) ?? declaration(field), true),
      nullable: true,
    }));
    return { from, columns, keys: [], seekable: [], signature: signature.of(query, fields) };
  }
  const found = await locate(ask, label, relation.path);
  onEstimate?.(Number(found[2]));
  const [path, from, isView] = [pathOf(found), name(...pathOf(found)), found[3] === "VIEW"];
  const ofTable = sql`table_schema = ${text(at(path, 0))} and table_name = ${text(at(path, 1))}`;
  // The catalog, unlike SELECT *, has the invisible columns too.
  const { rows: listed } = await ask(sql`
    select column_name, column_type, is_nullable, character_set_name, extra, privileges from information_schema.columns
    where ${ofTable} order by ordinal_position`);
  const namesOf = (rows: readonly Row[]) => rows.map(([column]) => String(column));
  const probe = async (rows: readonly Row[]) => {
    const query = sql`select ${rows.length ? join(namesOf(rows).map((column) => name(column))) : sql`*`} from ${from} limit 0`;
    return { rows, query, fields: (await ask(query)).fields };
  };
  const readable =
    (await unlessDenied(probe(listed))) ?? (await probe(listed.filter((row) => row[5]?.includes("select"))));
  const unreadableColumns = namesOf(listed.filter((row) => !readable.rows.includes(row)));
  // The catalog hides the columns on which a login has no right at all. SHOW CREATE TABLE needs a right on the whole table.
  const seesAll = await unlessDenied(ask(isView ? sql`select * from ${from} limit 0` : sql`show create table ${from}`));
  const columnOf = (row: Row): Column => {
    const [column, native, nullable, charset] = row;
    const declared = trueType(at(readable.fields, readable.rows.indexOf(row))) ?? String(native);
    const type = typeOf(declared, charset ? !COMPLETE_CHARSET.test(charset) : isView);
    const inUtf8 = type.kind === "text" && /^utf8(mb[34])?$/.test(charset ?? "");
    const traits = inUtf8 && { inUtf8, ...(isView && { inView: true }) };
    return { name: String(column), type: { ...type, ...traits }, nullable: nullable === "YES" };
  };
  const own = readable.rows.filter((row) => !isGeneratedKey(row));
  // These engines only pass a key on to tables that are kept elsewhere.
  const isEnforced = Number(!/^(mrg_myisam|federated)$/i.test(found[4] ?? ""));
  const indexes = await ask(sql`
    select index_name, index_name = 'PRIMARY', ${isEnforced}, column_name, non_unique = 0, index_type = 'BTREE'
    from information_schema.statistics where ${ofTable} order by index_name, seq_in_index`);
  return {
    from,
    path,
    columns: own.map(columnOf),
    systemColumns: readable.rows.filter(isGeneratedKey).map(columnOf),
    ...indexesFrom(indexes.rows, namesOf(own)),
    estimatedRows: Number(found[2]) || undefined,
    unreadableColumns,
    gaps: !seesAll || unreadableColumns.length > 0 ? [unreadableGap(path.join("."), unreadableColumns)] : [],
    signature: signature.of(readable.query, readable.fields),
    lacksSnapshots: !isView && found[4] !== "InnoDB",
  };
}

export async function listTables(ask: Ask, schema: readonly string[], label: string): Promise<string[][]> {
  if (schema.length > 1) throw unknownTable(label, [...schema, "*"], "");
  const found = await schemaName(ask, label, schema.at(-1));
  return (await ask(tables(sql`table_schema = ${text(found)}`))).rows.map(pathOf);
}
