import { columnsFrom, defineCatalog, describeResult, type ScopedReader, unenforcedKey } from "../catalog.js";
import type { Row } from "../contract.js";
import { DiffError } from "../errors.js";
import type { Column } from "../kinds.js";
import { listNames, matchName } from "../names.js";
import { name, sql, text } from "../sql.js";
import { columnType } from "./dialect.js";
import { queryPolicies, tablePolicies } from "./policies.js";

async function databaseNamed({ database, ask }: ScopedReader, wanted: string | undefined): Promise<string | undefined> {
  if (wanted === undefined || wanted === database) return database;
  const names = (await ask(sql`show terse databases`)).map((row) => String(row[1]));
  return matchName(wanted, names, String);
}

/** Database, schema, name, type and rows of each table in a schema of that name. */
async function tables(reader: ScopedReader, scope: readonly string[]): Promise<Row[]> {
  const schema = scope.at(-1);
  if (schema === undefined || (scope.at(-2) ?? reader.database) === undefined) {
    throw new DiffError("UNKNOWN_TABLE", {
      problem: `${reader.label} has no default database and schema that this role can use.`,
      remedy: "Check the path /DATABASE/SCHEMA and the role, or write the table as DATABASE.SCHEMA.TABLE.",
    });
  }
  const database = await databaseNamed(reader, scope.at(-2));
  if (database === undefined) return [];
  return reader.ask(sql`select table_catalog, table_schema, table_name, table_type, row_count
    from ${name(database)}.information_schema.tables where upper(table_schema) = upper(${text(schema)}) order by 2, 3`);
}

/** A member that may be of any type. With parentheses, an ARRAY or OBJECT names the types of its members. */
const UNTYPED = /\b(VARIANT|ARRAY|OBJECT)\b(?!\()/;

/** TO_JSON takes no format, so these lose digits inside a document. */
const LOSSES: readonly [RegExp, (names: string) => string][] = [
  [/\bFLOAT\b/, (names) => `Snowflake prints a float inside ${names} with 16 digits, so its 17th is not compared.`],
  [
    /\bTIME(STAMP_\w+)?\b/,
    (names) => `A TIME or TIMESTAMP inside ${names} is compared only as finely as Snowflake's output format prints it.`,
  ],
];

function warningsFor(columns: readonly Column[]): string[] {
  // The floats of a vector have 32 bits.
  const nested = columns.filter(({ type }) => type.kind === "json" && !type.native.startsWith("VECTOR"));
  return LOSSES.flatMap(([member, warning]) => {
    const affected = nested.filter(({ type }) => UNTYPED.test(type.native) || member.test(type.native));
    return affected.length > 0 ? warning(listNames(affected.map((column) => column.name))) : [];
  });
}

export const catalog = defineCatalog({
  pathLength: 3,
  tables,
  async describeQuery(reader, from, query) {
    const { columns } = await describeResult(reader, from);
    return { columns, warnings: warningsFor(columns), gaps: await queryPolicies(reader, query) };
  },
  async describeTable(reader, { from, path, facts: [tableType, rowCount] }) {
    // Each row is: name, type, kind, null?, default, primary key.
    const rows = await reader.ask(sql`describe table ${from}`);
    const gaps = await tablePolicies(reader, path);
    // An unexpected NULL would drop its row from a checksum, so NOT NULL is believed only where it is enforced.
    const isEnforced = tableType === "BASE TABLE" && !gaps.some(({ kind }) => kind === "masking");
    const columns = columnsFrom(rows, columnType, (row) => !isEnforced || row[3] !== "N");
    const keys = unenforcedKey(rows.filter((row) => row[5] === "Y").map((row) => String(row[0])));
    return { columns, keys, gaps, warnings: warningsFor(columns), estimatedRows: Number(rowCount) || undefined };
  },
});
