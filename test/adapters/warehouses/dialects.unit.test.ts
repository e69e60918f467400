import { describe, expect, test } from "vitest";
import { catalog as mssqlCatalog } from "../../../adapters/mssql/catalog.js";
import * as mssql from "../../../adapters/mssql/dialect.js";
import { catalog as oracleCatalog } from "../../../adapters/oracle/catalog.js";
import * as oracle from "../../../adapters/oracle/dialect.js";
import * as redshiftCatalog from "../../../adapters/redshift/catalog.js";
import * as redshift from "../../../adapters/redshift/dialect.js";
import { catalog as snowflakeCatalog } from "../../../adapters/snowflake/catalog.js";
import * as snowflake from "../../../adapters/snowflake/dialect.js";
import { name, sql, text } from "../../../adapters/sql.js";
import { catalog as verticaCatalog } from "../../../adapters/vertica/catalog.js";
import * as vertica from "../../../adapters/vertica/dialect.js";
import { samplesOf } from "../../../src/diff/self-check/samples.js";

// These engines cannot run here, so their SQL is kept in snapshots. Read a change against the vendor's reference.

const oracleType = (columnTypeName: string, sizes = {}) =>
  oracle.columnType({ dbType: { columnTypeName }, ...sizes }, true);
const list = (names: string) => names.split(/;\s+/);
const ID = { name: "id", type: { kind: "integer", native: "int" }, nullable: false };
const columnsOf = (ask) => (query) => ask(query).then(() => [ID]);

/** Each with its types, and with the answers that its catalog would get for a table with a key of two columns. */
const ENGINES = {
  snowflake: {
    dialect: snowflake.snowflake,
    types: list(`NUMBER(38,0); NUMBER(12,2); DECFLOAT(38); FLOAT; BOOLEAN; VARCHAR(20); VARCHAR(20) COLLATE 'en-ci';
      BINARY(3); UUID; DATE; TIME(9); TIMESTAMP_NTZ(9); TIMESTAMP_LTZ(3); TIMESTAMP_TZ(0); VARIANT; ARRAY(NUMBER(38,0));
      VECTOR(FLOAT, 3); GEOGRAPHY`).map(snowflake.columnType),
    answers: [
      [["SHOP", "SALES", "ORDERS", "BASE TABLE", "9"]],
      ["a", "b"].map((column) => [column, "DATE", "COLUMN", "N", null, "Y"]),
      [["create or replace TABLE ORDERS (A DATE, B DATE);"]],
      [["A"]],
      [[null, "APPLY ROW ACCESS POLICY", "ACCOUNT", "ACME", "ROLE", "GOVERNOR"]],
      [["1"]],
    ],
    describe: (ask, relation) =>
      snowflakeCatalog.describe({ label: "", database: "SHOP", schema: "PUBLIC", ask }, relation),
    enforced: false,
  },
  redshift: {
    dialect: redshift.redshift,
    types: list(`smallint; bigint; numeric(12,2); real; double precision; boolean; character(8); character varying(20);
      binary varying(3); date; time without time zone; time with time zone; timestamp without time zone;
      timestamp with time zone; intervaly2m; super; geometry; hllsketch`).map(redshift.columnType),
    answers: [
      [["shop", "public"]],
      [["shop", "sales", "orders"]],
      [],
      [["integer"]],
      ["a", "b"].map((column) => ["k", "1", "0", column]),
      [["9"]],
    ],
    describe(ask, relation) {
      const fields = [{ name: "id", dataTypeID: 23, dataTypeModifier: -1 }];
      return redshiftCatalog.describe(async (query) => ({ rows: await ask(query), fields }), "", relation);
    },
    enforced: false,
  },
  mssql: {
    dialect: mssql.mssql,
    types:
      list(`tinyint; bigint; decimal(12,2); money; real; float; bit; char(8); nvarchar(max); ntext; varbinary(3); image;
      timestamp; uniqueidentifier; date; time(7); smalldatetime; datetime; datetime2(7); datetimeoffset(3); json; xml;
      hierarchyid; geography; sql_variant`).map(mssql.columnType),
    answers: [
      [["Shop"]],
      [["Shop", "Sales", "Orders", "7"]],
      [
        ["1", "1", "1", "a", "1"],
        ["1", "1", "1", "b", "2"],
        ["2", "0", "0", "c", "1"],
      ],
      [["9"]],
      [["id", "int", "0", null]],
      [["open"]],
      [],
      [["1"]],
    ],
    describe: (ask, relation) => mssqlCatalog.describe({ label: "", ask }, relation),
    enforced: true,
  },
  oracle: {
    dialect: oracle.oracle,
    types: [
      ...[
        [19, 0],
        [12, 2],
        [0, -127],
      ].map(([precision, scale]) => oracleType("NUMBER", { precision, scale })),
      ...list("CHAR; VARCHAR2; NVARCHAR2; RAW").map((base) => oracleType(base, { byteSize: 3 })),
      ...list(`BINARY_FLOAT; BINARY_DOUBLE; BOOLEAN; DATE; TIMESTAMP; TIMESTAMP WITH TIME ZONE; INTERVAL YEAR TO MONTH;
        INTERVAL DAY TO SECOND; CLOB; BLOB; JSON; VECTOR; XMLTYPE; ROWID`).map((base) =>
        oracleType(base, { precision: 6 }),
      ),
    ],
    answers: [[["SALES", "ORDERS", "9"]], ["a", "b"].map((column) => ["K", "1", "1", column]), [["a"]]],
    describe: (ask, relation) => oracleCatalog.describe({ label: "", ask, columnsOf: columnsOf(ask) }, relation),
    enforced: true,
  },
  vertica: {
    dialect: vertica.vertica,
    types: [
      vertica.columnType(16, (12 << 16) + 2 + 4),
      ...[8, 9, 17, 115].map((id) => vertica.columnType(id, 3 + 4)),
      ...[5, 6, 7, 10, 11, 12, 13, 14, 15, 20, 114].map((id) => vertica.columnType(id, -1)),
    ],
    answers: [[["sales", "orders"]], ["a", "b"].map((column) => ["k", "1", "0", column])],
    describe: (ask, relation) => verticaCatalog.describe({ label: "", ask, columnsOf: columnsOf(ask) }, relation),
    enforced: false,
  },
};

describe.each(Object.entries(ENGINES))(
  "%s",
  (engine, { dialect, types, answers, describe: describeTable, enforced }) => {
    const v = sql`v`;
    const entry = (title: string, ...pieces) =>
      [
        `-- ${title}`,
        ...pieces.filter(Boolean).map((piece) => piece.render(dialect).trim().replace(/\n\s*/g, "\n  ")),
      ].join("\n");

    test("types, expressions and catalog queries", async () => {
      const asked = [];
      const table = await describeTable(async (query) => answers[asked.push(query) - 1] ?? [], {
        path: ["sales", "orders"],
      });
      expect(table.keys).toEqual([{ columns: ["a", "b"], primary: true, enforced }]);
      expect(table.path.slice(-2).join(".").toLowerCase()).toBe("sales.orders");

      const typed = types.map((type) => {
        const literals = samplesOf(type).map((spelling) => dialect.literal(spelling, type));
        const title = `${type.native}: ${type.kind}${type.fetchOnly ? ", fetched only" : ""}`;
        return entry(title, dialect.text(v, type), dialect.position(v, type), literals[0]);
      });
      const entries = [
        entry("quoting", name('a"]b'), text("it's \\\n")),
        entry("row text", dialect.concat([dialect.lengthText(dialect.byteLength(v)), v], ",")),
        entry("checksum", dialect.integerText(dialect.exactSum(dialect.hexToInt(dialect.md5Hex(v), 15)))),
        entry("statistics", dialect.double(v, types[0])),
        entry("bucket", dialect.divide(v, 4096n)),
        entry("comparison", dialect.exactText(v), dialect.differs(sql`a`, sql`b`)),
        entry(
          "limits",
          ...[sql`select v from t`, sql`select v from t order by v`].map((query) => dialect.limit(query, 5)),
        ),
        entry("no table", dialect.selectRow(sql`1`)),
        entry("catalog", ...asked),
        "-- Each type: its text, its position if it has one, and a literal if the self-check uses one.",
        ...typed,
      ];
      await expect(`${entries.join("\n\n")}\n`).toMatchFileSnapshot(`snapshots/${engine}.sql`);
    });
  },
);

test.each([
  [sql`select rank() over (order by v) from t`, "order by (select null) offset"],
  [sql`select v from t union all select v from u`, "u order by 1 offset"],
  [sql`select ${text("order by")} from t`, "t order by (select null) offset"],
  [sql`select v from (select v from t) t order by abs(v)`, "order by abs(v) offset"],
])("SQL Server's limit adds an order only where a query has none: %#", (query, ending) => {
  expect(mssql.mssql.limit(query, 5).render(mssql.mssql)).toContain(ending);
});

test("Oracle refuses a type that has no lossless text", () => {
  expect(() => oracle.oracle.text(sql`v`, oracleType("OBJECT"))).toThrow(/--ignore-columns/);
});
