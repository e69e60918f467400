import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { hasTwins } from "../side-traits.js";
import { doubleQuoted, type Store, type Table, type TableColumn } from "./store.js";

const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false", threads: "1" });
export const duckdb = await instance.connect();

/** PostgreSQL knows these names too. */
export const standardType = ({ kind, scale, isSingle }: TableColumn): string =>
  ({ integer: "bigint", decimal: `decimal(21, ${scale})`, float: isSingle ? "float4" : "double precision" })[
    kind as string
  ] ?? kind;

/** A query for the table's rows, which holds until the next call. */
async function staged({ columns, rows }: Table): Promise<string> {
  await duckdb.run(`create or replace table staged (${columns.map((_, place) => `c${place} text`)})`);
  const appender = await duckdb.createAppender("staged");
  for (const row of rows) {
    for (const value of row) value === null ? appender.appendNull() : appender.appendVarchar(value);
    appender.endRow();
  }
  appender.closeSync();
  const cells = columns.map((column, place) => `c${place}::${standardType(column)} as ${doubleQuoted(column.name)}`);
  return `select ${cells} from memory.staged`;
}

export async function writeParquet(table: Table, path: string, options = ""): Promise<string> {
  await duckdb.run(`copy (${await staged(table)}) to '${path}' (format parquet${options && `, ${options}`})`);
  return path;
}

/** What is written through DuckDB, to which two names that differ in case are one. */
export const throughDuckdb = {
  formOf: () => "typed",
  quote: doubleQuoted,
  holds: (columns) => !hasTwins(columns),
  declaresTypes: true,
} satisfies Partial<Store>;

export const duckdbStore: Store = {
  ...throughDuckdb,
  name: "duckdb",
  weight: 10,
  isDatabase: true,
  hasIndexes: true,
  async write(table, folder) {
    const path = join(folder, "..", "tables.duckdb");
    const name = `written.${doubleQuoted(table.name)}`;
    const columns = table.columns.map((column) => `${doubleQuoted(column.name)} ${standardType(column)}`);
    if (table.index === "primary key") columns.push(`primary key (${table.key.map(doubleQuoted)})`);
    const rows = await staged(table);
    await duckdb.run(`attach '${path}' as written; create or replace table ${name} (${columns});
      insert into ${name} ${rows}; detach written`);
    return { database: `duckdb://${path}`, table: table.name };
  },
  close() {
    duckdb.closeSync();
    instance.closeSync();
  },
};
