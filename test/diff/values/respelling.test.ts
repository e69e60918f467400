import { describe, expect, test } from "vitest";
import { copyTo } from "../../adapters/files/writers.js";
import { BISECT, compare, compareEveryWay, marks } from "../../support/compare.js";
import { ENGINES, uniqueName, useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";

const databases = useDatabases();
const folder = useFolder();
const key = ["id"];
const UUID = "0a1b2c3d-0000-4000-8000-00000000abcd";

const csv = (cells: string[]) =>
  folder.write(`${uniqueName("f")}.csv`, `id,v\n${cells.map((cell, id) => `${id},"${cell}"\n`).join("")}`);

/** A type, a value, the cells that spell it, and some that nearly do. */
const SPELLINGS: [string, string, string[], string[]][] = [
  ["boolean", "true", ["true", "t", "True", "TRUE", "1"], ["false", "f", "trúe", "2"]],
  ["boolean", "false", ["false", "f", "False", "FALSE", "0"], ["TRUE", ""]],
  ["integer", "100", ["100", "100.0", "100.000"], ["1.00", "10.0", "100.10", "1000"]],
  ["decimal(12, 2)", "-92.50", ["-92.5", "-92.50", "-92.5000"], ["92.50", "-92.050", "-92.5001"]],
  ["float4", "12345.67", ["12345.67", "12345.670", "1.234567e4"], ["12345.671", "12345.6701", "-12345.67"]],
  ["float4", "0", ["0", "0.0"], ["1e-99", "1e-400"]],
  ["date", "'2030-01-02'", ["2030-01-02 00:00:00", "2030-01-02T00:00:00.000Z"], ["2030-01-02T00:00:00+01"]],
  ["timestamp(6)", "'2030-01-02 00:00:00'", ["2030-01-02", "2030-01-01T19:00:00-05:00"], ["2030-01-01T23:59:60"]],
  [
    "timestamp(6)",
    "'2030-03-02 03:04:05.5'",
    ["2030-03-02T03:04:05.500Z", "2030-03-02 03:04:05.500000000 UTC", "2030-03-02 08:34:05.5+0530"],
    ["2030-03-02T03:04:05.5000001", "2030-03-02 03:04:05.5+01", "2030-02-30T03:04:05.5", "2030-03-02T03:04:05.05"],
  ],
];

describe.each(ENGINES)("against %s", (engine) => {
  const database = databases[engine];
  const uuids: typeof SPELLINGS = [["uuid", `'${UUID}'`, [UUID.toUpperCase()], [UUID.toUpperCase().replace("A", "B")]]];

  test.each([...SPELLINGS, ...(engine === "mysql" ? [] : uuids)])(
    "a file's spellings of %s %s are not fetched, and other values are reported as written",
    async (type, value, same, others) => {
      async function holding(rows: number) {
        const table = uniqueName("t");
        const declared = engine === "mysql" ? type.replace("timestamp", "datetime") : type;
        await database.run(`create table ${table} (id integer, v ${declared});
          insert into ${table} values ${Array.from({ length: rows }, (_, id) => `(${id}, ${value})`)}`);
        return database.table(table);
      }
      const copies = [...same, ...same, ...same];
      const equal = await compare(await holding(copies.length), csv(copies), { ...BISECT, key });
      expect([equal.result, equal.cost.rows_fetched]).toEqual(["same", 0]);

      const cells = [...others, ...same];
      const { differences } = await compareEveryWay(await holding(cells.length), csv(cells), { key });
      expect(differences.map(({ values }) => values.right.v ?? "")).toEqual(others);
    },
  );
});

describe("a join of files", () => {
  test.each(["double", "decimal(12, 4)"])(
    "matches 32-bit floats with their shortest spellings in a %s",
    async (type) => {
      const [single, wide] = await Promise.all(
        [`(range / 100)::float`, `(range / 100 + if(range = 9999999, 0.0001, 0))::${type}`].map((value) =>
          copyTo(
            folder.path(`${uniqueName("f")}.parquet`),
            `select range as id, ${value} as v from range(9999000, 10000000)`,
          ),
        ),
      );
      const result = await compare(single, wide, { key });
      expect([marks(result), result.cost.rows_fetched < 500]).toEqual([["~9999999"], true]);
    },
  );

  test("gives way to checksums where it would be by grouping, and so match no row", async () => {
    const rows = (last: number) => `select range % 49990 as n, range = ${last} as flag from range(50000)`;
    const text = await copyTo(folder.path("keyless.csv"), rows(7));
    const { algorithm, cost, differences } = await compare(
      text,
      await copyTo(folder.path("keyless.parquet"), rows(-1)),
    );
    expect([algorithm, cost.rows_fetched < 2000]).toEqual(["hashdiff", true]);
    expect(differences.map(({ kind, values }) => [kind, values.left ?? values.right]).sort()).toEqual([
      ["added", { n: "7", flag: "false" }],
      ["removed", { n: "7", flag: "true" }],
    ]);
  });

  test("drops the rows that JSON spells in its own way", async () => {
    const typed = await copyTo(folder.path("typed.parquet"), "select 1 as id, timestamp '2030-01-02 03:04:05' as v");
    const json = folder.write("iso.jsonl", '{"id": 1, "v": "2030-01-02T03:04:05.000Z"}\n');
    const { result, cost } = await compare(typed, json, { key });
    expect([result, cost.rows_fetched]).toEqual(["same", 0]);
  });

  test("leaves the zeros that both files have", async () => {
    const json = folder.write("long.jsonl", '{"id": 0, "v": 0.12345670}\n');
    const { result, cost } = await compare(csv(["0.12345670"]), json, { key });
    expect([result, cost.rows_fetched]).toEqual(["same", 0]);
  });

  /** Each text with one character dropped, changed or added. */
  const damaged = (texts: string[]) =>
    texts.flatMap((text) =>
      [...Array(text.length + 1).keys()].flatMap((place) =>
        ["", ..."0169-+. TZe"].flatMap((put) =>
          [0, 1].map((cut) => text.slice(0, place) + put + text.slice(place + cut)),
        ),
      ),
    );

  test.each([
    ["timestamptz", ["2024-02-29T23:59:59.123450+14:00", "1900-03-01 00:00:00Z", "2999-12-31T20:00:00.000000-0930"]],
    ["date", ["2023-02-28T00:00:00.0Z", "2030-01-02 01:00:00+01"]],
    ["decimal(9, 1)", ["-10.50", "0.00"]],
    ["bigint", ["100.0"]],
    ["float", ["0.10", "16777217.0"]],
    ["double", ["0.30000000000000000", "5.0"]],
    ["boolean", ["True", "f"]],
    ["uuid", [UUID.toUpperCase()]],
  ])("agrees with the judge, where the other side has DuckDB's reading of each cell as %s", async (type, texts) => {
    const cells = csv([...new Set(damaged(texts))]);
    // The sort keeps the cast from the CSV reader, which would fail on it.
    const typed = await copyTo(
      folder.path(`${uniqueName("f")}.parquet`),
      `select id::int as id, try_cast(v as ${type}) as v from (from read_csv('${cells}', all_varchar = true) order by id)`,
    );
    const judged = await compare(typed, cells, { key, algorithm: "hashdiff", bisectionThreshold: 100_000 });
    const joined = await compare(typed, cells, { key, algorithm: "joindiff" });
    expect(marks(joined)).toEqual(marks(judged));
    expect(joined.cost.rows_fetched).toBeLessThan(judged.cost.rows_fetched);
  });
});

test.each([BISECT, { algorithm: "joindiff" } as const])("a collation makes no word a boolean: %j", async (way) => {
  const { duckdb } = databases;
  const [words, flags] = [uniqueName("t"), uniqueName("t")];
  await duckdb.run(`create table ${words} (id int, v varchar collate noaccent);
    insert into ${words} values (0, 'true'), (1, 'trúe'), (2, 't');
    create table ${flags} as select id, true as v from ${words}`);
  expect(marks(await compare(duckdb.table(words), duckdb.table(flags), { ...way, key }))).toEqual(["~1"]);
});
