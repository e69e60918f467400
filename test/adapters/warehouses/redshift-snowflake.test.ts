import { describe, expect, test } from "vitest";
import * as redshiftCatalog from "../../../adapters/redshift/catalog.js";
import * as redshift from "../../../adapters/redshift/dialect.js";
import { catalog as snowflakeCatalog } from "../../../adapters/snowflake/catalog.js";
import * as snowflake from "../../../adapters/snowflake/dialect.js";
import { sql } from "../../../adapters/sql.js";

describe("Redshift", () => {
  const { redshift: dialect, columnType } = redshift;

  test("a literal of 19 digits gets more than 64 bits", () => {
    expect(dialect.literal("987654321987654.9876", columnType("numeric(19,4)")).render(dialect)).toBe(
      "cast('987654321987654.9876' as numeric(20, 4))",
    );
  });

  test("bytes whose hex may not fit a text are guarded", () => {
    expect(dialect.text(sql`v`, columnType("binary varying(64000)")).render(dialect)).toBe(
      "('\\\\x' || substring(to_hex(v), 1, 2 * cast(octet_length(v) + 1 as smallint)))",
    );
  });

  test("a type that the server does not name is known by its id", async () => {
    const fields = [4000, 6551, 3999].map((id) => ({ name: `c${id}`, dataTypeID: id, dataTypeModifier: -1 }));
    const ask = async () => ({ fields, rows: [fields.map(() => "???")] });
    const { columns } = await redshiftCatalog.describe(ask, "", { query: "select 1" });
    expect(columns.map(({ type }) => type.native)).toEqual(["super", "varbyte", "geometry"]);
  });
});

describe("Snowflake", () => {
  const { snowflake: dialect, columnType } = snowflake;

  function described(native: string, tableType = "BASE TABLE") {
    const answers = [[["SHOP", "PUBLIC", "T", tableType, "9"]], [["C", native, "COLUMN", "N", null, "N"]]];
    const ask = async () => answers.shift() ?? [];
    answers.push([["create or replace TABLE T (C DATE);"]]);
    const catalog = { label: "", database: "SHOP", schema: "PUBLIC", ask };
    return snowflakeCatalog.describe(catalog, { path: ["t"] });
  }

  test("the bounds of a period keep every digit", () => {
    const bound = (end: string) => `rtrim(rtrim(to_varchar(period_${end}(v), 'HH24:MI:SS.FF9'), '0'), '.')`;
    expect(dialect.text(sql`v`, columnType("PERIOD(TIME(9))")).render(dialect)).toBe(
      `('[' || ${bound("begin")} || ', ' || ${bound("end")} || ')')`,
    );
  });

  test.each([
    ["BASE TABLE", false],
    ["VIEW", true],
    ["EXTERNAL TABLE", true],
  ])("a NOT NULL column of a %s may hold NULL: %s", async (tableType, nullable) => {
    expect((await described("DATE", tableType)).columns).toMatchObject([{ nullable }]);
  });

  test.each([
    ["VARIANT", ["float", "TIMESTAMP"]],
    ["MAP(VARCHAR(9), ARRAY)", ["float", "TIMESTAMP"]],
    ["ARRAY(FLOAT)", ["float"]],
    ["OBJECT(at TIMESTAMP_NTZ(6))", ["TIMESTAMP"]],
    ["ARRAY(NUMBER(38,0))", []],
    ["VECTOR(FLOAT, 3)", []],
    ["FLOAT", []],
  ])("%s is warned of for %j", async (native, losses) => {
    expect((await described(native)).warnings).toEqual(losses.map((loss) => expect.stringContaining(loss)));
  });
});
