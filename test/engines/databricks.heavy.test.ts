import { afterAll, expect, test } from "vitest";
import { collectRows } from "../../adapters/batches.js";
import { createClient, type DriverSession, start } from "../../adapters/databricks/client.js";
import { doubling } from "../../adapters/dialect.js";
import { parseUri } from "../../conf/uri.js";
import { diff } from "../../src/index.js";
import { describeConformance, type Fixture } from "../conformance/index.js";
import { uniqueName, useServer } from "../support/databases.js";
import { describeDiffs, describeTypes } from "./diffs.js";
import { adaptDriverToSpark, startSpark } from "./servers/spark.js";

// A real warehouse can be named instead: the URI of a catalog in which the login may create a schema.
const given = process.env.DATADIFF_TEST_DATABRICKS;
const isSpark = !given || given.includes("/cliservice");
if (isSpark) adaptDriverToSpark();
const server = useServer(async () => (given ? { uri: given, stop() {} } : startSpark()));
const schema = uniqueName("datadiff");
const database = () => ({ ...parseUri(server().uri), schema });

async function logIn() {
  const client = await createClient(parseUri(server().uri));
  const session: DriverSession = await client.openSession();
  const run = (statement: string) => collectRows(start(session, statement).batches);
  if (client.catalog) await run(`set catalog ${client.catalog}`);
  for (const statement of ["set time zone 'UTC'", `create schema ${schema}`, `use ${schema}`]) await run(statement);
  return { run, close: () => run(`drop schema ${schema} cascade`).finally(client.close) };
}
let writer: ReturnType<typeof logIn> | undefined;
async function run(statement: string) {
  writer ??= logIn();
  return (await writer).run(statement);
}
afterAll(async () => void (await (await writer)?.close()));

const types = {
  int32: "int",
  int64: "bigint",
  money: "decimal(12, 2)",
  wideDecimal: "decimal(38, 10)",
  float32: "float",
  float64: "double",
  boolean: "boolean",
  text: "string",
  longText: "string",
  char: "char(8)",
  uuid: null,
  date: "date",
  timestamp: "timestamp_ntz",
  zonedTimestamp: "timestamp",
  time: null,
  interval: null, // it has two kinds, and the samples mix them
  binary: "binary",
  json: "variant",
  intList: "array<int>",
};

const fixture: Fixture = {
  name: "Databricks",
  database,
  run,
  types,
  quoteName: doubling("`"),
  literal(value, type) {
    const quoted = `'${value.replace(/[\\']/g, "\\$&")}'`;
    if (type === "binary") return `unhex('${value.slice(2)}')`;
    if (type === "intList") return `cast(array(${value.slice(1, -1)}) as array<int>)`;
    return type === "json" ? `parse_json(${quoted})` : `cast(${quoted} as ${types[type]})`;
  },
  tableOptions: isSpark ? "using parquet" : "",
  gaps: { "names that need quoting": "a table's name cannot hold a space" },
  // Spark can start a job that was cancelled while it was planned, so this one ends by itself and takes no CPU.
  slowQuery: "select reflect('java.lang.Thread', 'sleep', 20000L) as slept",
};

describeConformance(fixture);
describeDiffs(fixture, "duckdb");

const wide = (last: string) => `named_struct(${Array.from({ length: 30 }, (_, n) => `'f${n}', ${n < 29 ? n : last}`)})`;
describeTypes(fixture, [
  ["interval '-14' month", "interval '14' month", "interval '-14 months'"],
  [
    "interval '-2 03:04:05.5' day to second",
    "interval '-2 03:04:05.500001' day to second",
    "-interval '2 days 03:04:05.5'",
  ],
  ["cast(1e-10 as decimal(38, 38))", "cast(1e-1 as decimal(38, 38))", "0.0000000001"],
  ["'a' collate utf8_lcase", "'A' collate utf8_lcase", "'a'"],
  ["cast(x'636166e9' as string)", "cast(x'636166e8' as string)", "unhex('636166e9')"],
  ["1e-4 + 2e-4", "3e-4", "1e-4::double + 2e-4::double"],
  ["array(0.1f, float('nan'), null)", "array(0.1f, null, null)", "[0.1::real, 'nan', null]"],
  ["map(1, array('a\"\\n', null))", "map(1, array('a\"\\n', 'null'))", "map {1: ['a\"' || chr(10), null]}"],
  [
    "named_struct('a b', timestamp_ntz '2024-01-02 03:04:05.000001', 'b', x'ff', 'c', true)",
    "named_struct('a b', timestamp_ntz '2024-01-02 03:04:05.000002', 'b', x'ff', 'c', true)",
    "{'a b': timestamp '2024-01-02 03:04:05.000001', b: unhex('ff'), c: true}",
  ],
  [wide("29"), wide("30"), `{${Array.from({ length: 30 }, (_, n) => `f${n}: ${n}`)}}`],
]);

test("a partitioned table has each column once, under its own name", async () => {
  await run(`create table parted (id int, \`A \`\`v\` string, day date) ${fixture.tableOptions} partitioned by (day)`);
  await run("insert into parted values (1, 'a', date '2024-01-01')");
  const sources = ["parted", `${schema}.PARTED`].map((table) => ({ database: database(), table }));
  expect(await diff({ sources, key: ["id"] })).toMatchObject({ columns: ["A `v", "day"], rows: { unchanged: 1 } });
});

test("the plan of a plain view leaves no gap, and that of a dynamic one does", async () => {
  await run("create view open_view as select id from range(3)");
  await run("create view dynamic_view as select id from range(3) where current_user() <> 'nobody'");
  const gapsOf = async (table: string) => {
    const { gaps } = await diff({
      sources: ["open_view", table].map((table) => ({ database: database(), table })),
      key: ["id"],
    });
    return gaps.map(({ kind }) => kind);
  };
  expect([await gapsOf("open_view"), await gapsOf("dynamic_view")]).toEqual([[], ["masking", "row_security"]]);
});
