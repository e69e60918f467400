import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import pg from "pg";
import { changeUri, onMysql, onPostgres } from "../../servers/index.js";
import type { Value } from "../kinds.js";
import { hasTwins } from "../side-traits.js";
import { standardType } from "./duckdb.js";
import { doubleQuoted, type Store, type Table, type TableColumn, typedExcept } from "./store.js";

const database = `datadiff_fuzz_${randomBytes(5).toString("hex")}`;
const STATEMENT_LENGTH = 1_000_000;

/** Statements that make the table afresh. */
function* statements(
  table: Table,
  quote: Store["quote"],
  typeOf: (column: TableColumn) => string,
  literal: (value: string, column: TableColumn) => string,
): Generator<string> {
  const [name, key] = [quote(table.name), table.key.map(quote)];
  const isFull = (column: TableColumn) =>
    table.index && column.isKey && table.rows.every((row) => row[table.columns.indexOf(column)] !== null);
  const columns = table.columns.map(
    (column) => `${quote(column.name)} ${typeOf(column)}${isFull(column) ? " not null" : ""}`,
  );
  if (table.index === "primary key") columns.push(`primary key (${key})`);
  yield `drop table if exists ${name}`;
  yield `create table ${name} (${columns})`;
  if (table.index === "index") yield `create index ${table.name}_key on ${name} (${key})`;
  const tuple = (row: Value[]) => row.map((value, at) => (value === null ? "null" : literal(value, table.columns[at])));
  let values = "";
  for (const [index, row] of table.rows.entries()) {
    values += `${values && ","}(${tuple(row)})`;
    if (values.length < STATEMENT_LENGTH && index < table.rows.length - 1) continue;
    yield `insert into ${name} values ${values}`;
    values = "";
  }
}

const singleQuoted = (value: string) => `'${value.replaceAll("'", "''")}'`;
const orBit = (literal: (value: string) => string) => (value: string, column: TableColumn) =>
  column.kind === "boolean" ? String(Number(value === "true")) : literal(value);

export async function postgresqlStore(admin: string): Promise<Store> {
  await onPostgres(admin, `create database ${database}`);
  const uri = changeUri(admin, { pathname: database });
  const client = new pg.Client({ connectionString: uri, options: "-c synchronous_commit=off" });
  await client.connect();
  const { rows: collations } = await client.query("select from pg_collation where collname = 'und-x-icu'");
  return {
    name: "postgresql",
    weight: 20,
    formOf: () => "typed",
    quote: doubleQuoted,
    isDatabase: true,
    hasIndexes: true,
    declaresTypes: true,
    async write(table, _, random) {
      const collation = collations.length > 0 && random.part("collation", 0.5) ? 'collate "und-x-icu"' : "";
      const typeOf = (column: TableColumn) => `${standardType(column)} ${column.kind === "text" ? collation : ""}`;
      for (const statement of statements(table, doubleQuoted, typeOf, singleQuoted)) {
        await client.query(statement.replace(/^create table/, "create unlogged table"));
      }
      if (random.part("analyzed", 0.6)) await client.query(`analyze ${doubleQuoted(table.name)}`);
      // The planner then treats it as a large table: with no index, it fetches it whole or samples its pages.
      if (!table.index && random.part("overstated", 0.4))
        await client.query(
          `update pg_class set reltuples = 600000 where oid = '${doubleQuoted(table.name)}'::regclass`,
        );
      return { database: uri, table: table.name };
    },
    async update(table) {
      const wanted = { ...table, name: "wanted", index: undefined };
      for (const statement of statements(wanted, doubleQuoted, standardType, singleQuoted))
        await client.query(statement);
      const name = doubleQuoted(table.name);
      const copies = (from: string) =>
        `select ctid as place, md5(dd::text) as digest, row_number() over (partition by md5(dd::text)) as copy from ${from} dd`;
      const onlyIn = (one: string, other: string) => `ctid = any(array(select a.place from (${copies(one)}) a
        left join (${copies(other)}) b using (digest, copy) where b.place is null))`;
      await client.query(`delete from ${name} where ${onlyIn(name, "wanted")};
        insert into ${name} select * from wanted where ${onlyIn("wanted", name)}`);
    },
    async close() {
      await client.end();
      await onPostgres(admin, `drop database ${database} (force)`);
    },
  };
}

export async function mysqlStore(name: "mysql" | "mariadb", admin: string): Promise<Store> {
  await onMysql(admin, `create database ${database} character set utf8mb4`);
  const uri = changeUri(admin, { pathname: database });
  const client = await createConnection({ uri, charset: "utf8mb4" });
  const quote = (column: string) => `\`${column}\``;
  const exact = name === "mysql" ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin";
  return {
    name,
    weight: name === "mysql" ? 14 : 6,
    formOf: typedExcept("uuid"),
    quote,
    // MariaDB's usual packet is 16 MB, and a text's quotes double in a statement.
    holds: (columns, cellLength) => !hasTwins(columns) && (name === "mysql" || cellLength < 5_000_000),
    isDatabase: true,
    hasIndexes: true,
    declaresTypes: true,
    async write(table, _, random) {
      const long = `longtext ${random.part("utf16", 0.3) ? "character set utf16" : ""}`;
      const integer = random.part("display width", 0.3) ? "bigint(1)" : "bigint";
      // The usual collation ignores case, which a primary key must not.
      const keyText = `varchar(100) ${table.index === "primary key" ? `collate ${exact}` : ""}`;
      const typeOf = (column: TableColumn) =>
        ({ text: column.isKey ? keyText : long, timestamp: "datetime(6)", integer })[column.kind as string] ??
        standardType(column);
      const literal = orBit((value) => client.escape(value));
      for (const statement of statements(table, quote, typeOf, literal)) await client.query(statement);
      if (table.rows.length > 1000) await client.query(`analyze table ${quote(table.name)}`);
      return { database: uri, table: table.name };
    },
    async close() {
      await client.query(`drop database ${database}`);
      await client.end();
    },
  };
}

/** Nothing, unless the driver is installed in test/engines. The product finds it there through NODE_PATH. */
export function sqliteStore(): Store | undefined {
  const require = createRequire(import.meta.url);
  try {
    require.resolve("better-sqlite3");
  } catch {
    return undefined;
  }
  const Database = require("better-sqlite3");
  const typeOf = ({ kind }: TableColumn) => (kind === "integer" ? "bigint" : "text");
  return {
    name: "sqlite",
    // The product starts a process for each connection.
    weight: 2,
    formOf: typedExcept("decimal", "float", "boolean", "uuid", "date", "timestamp"),
    isLoose: true,
    quote: doubleQuoted,
    holds: (columns) => !hasTwins(columns),
    isDatabase: true,
    hasIndexes: true,
    async write(table, folder) {
      const path = join(folder, "..", "tables.sqlite");
      const file = new Database(path);
      file.pragma("synchronous = off");
      for (const statement of statements(table, doubleQuoted, typeOf, singleQuoted)) file.exec(statement);
      file.close();
      return { database: `sqlite://${path}`, table: table.name };
    },
  };
}
