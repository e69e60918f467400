import { describe, expect, test } from "vitest";
import { catalog as mssqlCatalog } from "../../../adapters/mssql/catalog.js";
import * as mssql from "../../../adapters/mssql/dialect.js";
import { sql } from "../../../adapters/sql.js";
import * as vertica from "../../../adapters/vertica/dialect.js";

const v = sql`v`;

describe("SQL Server", () => {
  const textOf = (type) => mssql.mssql.text(v, type).render(mssql.mssql);

  /** A relation whose result has the columns `id` and `note`. */
  function described(relation, { probed = ["open", "open"], stored = [] }) {
    const answers = {
      "db_name()": [["Shop"]],
      "sys.objects": [["Shop", "dbo", "t", "7"]],
      describe_first_result_set: [
        ["id", "int", "0", null],
        ["note", "varchar(max)", "1", null],
      ],
      "where 1 = 0": [probed],
      masked_columns: stored,
    };
    const ask = async (query) =>
      Object.entries(answers).find(([mark]) => query.render(mssql.mssql).includes(mark))?.[1] ?? [];
    return mssqlCatalog.describe({ label: "", ask }, relation);
  }

  test.each([
    ["the catalog", { path: ["t"] }, { stored: [["note", "varchar", "0", "0"]] }],
    ["an expression", { query: "select * from t" }, { probed: ["open", "xxxx"] }],
  ])("a column is refused where %s shows it masked", async (_, relation, answers) => {
    const [id, note] = (await described(relation, answers)).columns;
    expect(textOf(id.type)).toBe("cast(v as varchar(48))");
    expect(() => textOf(note.type)).toThrow(/masks the column note/);
  });

  test("a masked number is not joined in its own type", async () => {
    const [id] = (await described({ path: ["t"] }, { probed: ["xxxx", "open"] })).columns;
    expect(mssql.mssql.comparesExactly(id.type)).toBe(false);
  });

  test("a long list of numbers is one text, however many it holds", () => {
    const numbers = Array.from({ length: 70_000 }, (_, index) => BigInt(index - 5));
    expect(mssql.mssql.inManyIntegers(v, numbers.slice(0, 5000))).toBeUndefined();
    expect(mssql.mssql.inManyIntegers(v, numbers).render(mssql.mssql)).toBe(
      `v in (select cast(value as bigint) from string_split(cast(N'${numbers}' as nvarchar(max)), ','))`,
    );
  });

  test("the self-check's text does not pass through a code page", () => {
    expect(textOf({ kind: "text", native: "text" })).not.toContain(" varchar");
  });

  test("vectors and hidden columns are warned of", async () => {
    const stored = [
      ["id", "int", "0", "1"],
      ["note", "vector", "0", "1"],
      ["valid_from", "datetime2", "0", "1"],
      ["in_a_set", "int", "1", "1"],
    ];
    expect((await described({ path: ["t"] }, { stored })).warnings).toEqual([
      expect.stringContaining("inside note with 8 digits"),
      "Hidden in Shop.dbo.t, and so not compared: valid_from.",
    ]);
  });

  test.each([
    ["clr geography", "lower(convert(varchar(max), cast(v as varbinary(max)), 2))"],
    ["clr Date", "lower(convert(varchar(max), cast(v as varbinary(max)), 2))"],
    ["clr hierarchyid", "cast(v as nvarchar(4000))"],
    ["text", "cast(cast(cast(cast(v as varchar(max)) as nvarchar(max)) as varbinary(max)) as nvarchar(max))"],
  ])("the text of %s", (native, expected) => {
    expect(textOf(mssql.columnType(native))).toBe(expected);
  });
});

describe("Vertica", () => {
  const textOf = (id: number, modifier: number) =>
    vertica.vertica.text(v, vertica.columnType(id, modifier)).render(vertica.vertica);

  test("bytes whose hex might not fit in a text are fetched as they are", () => {
    expect(textOf(17, 32_499 + 4)).toContain("to_hex(v)");
    expect([textOf(17, 32_500 + 4), textOf(17, -1), textOf(116, 100 + 4)]).toEqual(["v", "v", "v"]);
  });

  test.each([
    ["", "\\x"],
    ["ab\\000\\377", "\\x616200ff"],
    ["\\\\101\\1011", "\\x5c3130314131"],
  ])("the bytes sent as %j", (sent, expected) => {
    expect(vertica.bytesText(sent)).toBe(expected);
  });

  test("a numeric of unknown size has room for any, and no assumed scale", () => {
    expect(vertica.columnType(16, -1)).toEqual({ kind: "decimal", native: "numeric" });
    expect(textOf(16, -1)).toBe("cast(v as varchar(1027))");
  });
});
