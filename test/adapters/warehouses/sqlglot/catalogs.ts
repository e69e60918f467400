import { catalog as databricks } from "../../../../adapters/databricks/catalog.js";
import { catalog as mssql } from "../../../../adapters/mssql/catalog.js";
import { catalog as oracle } from "../../../../adapters/oracle/catalog.js";
import * as redshift from "../../../../adapters/redshift/catalog.js";
import { catalog as snowflake } from "../../../../adapters/snowflake/catalog.js";
import { join, keyword, name, type Sql, sql, text } from "../../../../adapters/sql.js";
import { catalog as vertica } from "../../../../adapters/vertica/catalog.js";
import { samplesOf } from "../../../../src/diff/self-check/samples.js";
import type { Template } from "./templates.js";
import type { Warehouse } from "./warehouses.js";

const FIELDS = [{ name: "id", dataTypeID: 23, dataTypeModifier: -1 }];
const onPg = (ask) => async (query) => ({ rows: await ask(query), fields: FIELDS });

/** Each catalog, with the answers that lead it through all of its queries. Any other query has no rows. */
const CATALOGS: Record<string, [catalog: object, answers: [RegExp, ...string[]][]]> = {
  snowflake: [
    snowflake,
    [
      [/^show terse/, "", "OTHER"],
      [/information_schema.tables/, "OTHER", "SALES", "ORDERS", "BASE TABLE", "9"],
      [/^describe table/, "ID", "DATE", "COLUMN", "N", "", "Y"],
      [/get_ddl/, "create table ORDERS (ID date)"],
      [/tag_references/, "ID"],
      [/^show grants/, "", "APPLY ROW ACCESS POLICY", "", "", "", "ADMIN"],
      [/is_role_in_session/, "1"],
    ],
  ],
  redshift: [
    {
      describe: ({ ask }, relation) => redshift.describe(onPg(ask), "", relation),
      listTables: ({ ask }, schema) => redshift.listTables(onPg(ask), schema),
    },
    [
      [/current_database/, "other", "sales"],
      [/svv_all_tables/, "other", "sales", "orders"],
      [/format_type/, "integer"],
    ],
  ],
  databricks: [
    databricks,
    [
      [/current_catalog/, "other", "sales"],
      [/^show tables/, "sales", "orders"],
    ],
  ],
  mssql: [
    mssql,
    [
      [/db_name|sys.databases/, "other"],
      [/is_ms_shipped/, "other", "sales", "orders", "7"],
      [/describe_first_result_set/, "id", "int", "0", null],
      [/VIEW DEFINITION/, "1"],
    ],
  ],
  oracle: [
    oracle,
    [
      [/all_tables/, "SALES", "ORDERS", "9"],
      [/hidden_column/, "SECRET"],
    ],
  ],
  vertica: [vertica, [[/all_tables/, "sales", "orders"]]],
};

/** What an adapter's catalog asks. BigQuery's asks its API. */
export async function catalogQueries({ engine, dialect }: Warehouse): Promise<Sql[]> {
  if (engine === "bigquery") return [];
  const [catalog, answers] = CATALOGS[engine];
  const asked: Sql[] = [];
  async function ask(query: Sql) {
    asked.push(query);
    return answers.filter(([pattern]) => pattern.test(query.render(dialect))).map((answer) => answer.slice(1));
  }
  const reader = { label: engine, database: "SHOP", ask, columnsOf: ask };
  const relations = [{ path: ["other", "sales", "orders"].slice(/oracle|vertica/.test(engine) ? 1 : 0) }];
  for (const relation of [...relations, { query: "select id from sales.orders" }])
    await catalog.describe({ ...reader, schema: "sales" }, relation);
  await catalog.listTables(engine === "snowflake" ? { ...reader, schema: "sales" } : reader, []);
  return asked;
}

/** Expressions that take a huge list, a rare type or an unbilled scan to reach. */
export function rareQueries({ dialect, types, rareTypes = [] }: Warehouse): Sql[] {
  const [value, table] = [name("v"), name("t")];
  const integers = Array.from({ length: 6000 }, (_, index) => String(index));
  const listed = dialect.inManyIntegers?.(value, integers);
  const values = [
    ...Object.values(types).flatMap((type) => dialect.position(value, type) ?? []),
    ...rareTypes.flatMap((type) => [dialect.text(value, type), dialect.literal(samplesOf(type)[0], type)]),
  ];
  return [
    sql`select ${join(values)} from ${table} where ${listed ?? sql`1 = 1`}`,
    ...[0, 1].map((rows) => dialect.limit(sql`select distinct ${value} from ${table}`, rows)),
  ];
}

export const isStatement = ({ code }: Template) =>
  /^(select|show|describe|explain|alter|set|use|rollback)\b/.test(code);

/** A statement that only a live connection sends, with a text or a name in each hole, and nothing in an ending. */
export const filled = ({ code }: Template): Sql =>
  code
    .replace(/\?\?$/, "?")
    .split("?")
    .map((piece) => keyword(piece))
    .reduce(
      (before, piece) => sql`${before}${code.startsWith("describe result") ? text("id") : name("sales")}${piece}`,
    );
