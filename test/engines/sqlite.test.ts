import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadDriver } from "../../adapters/optional.js";
import { diff, diffMany } from "../../src/index.js";
import { describeConformance, type Fixture } from "../conformance/index.js";
import { useFolder } from "../support/folder.js";
import { describeDiffs, describeTypes } from "./diffs.js";

const Database = loadDriver<new (path: string) => { exec(statements: string): { close(): void } }>(
  "SQLite",
  "better-sqlite3",
);
const folder = useFolder();

function create(file: string, statements: string): string {
  new Database(folder.path(file)).exec(statements).close();
  return `sqlite:${folder.path(file)}`;
}

const fixtureFor = (file: string, differences: Pick<Fixture, "name" | "types"> & Partial<Fixture>): Fixture => ({
  database: () => `sqlite:${folder.path(file)}`,
  run: async (statement) => create(file, statement),
  literal: (value, type) =>
    type === "binary"
      ? `x'${value.slice(2)}'`
      : value.endsWith("Infinity")
        ? value.replace("Infinity", "9e999")
        : undefined,
  primaryKeys: true,
  slowQuery: "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n",
  ...differences,
});

const LACKING = {
  float32: null,
  uuid: null,
  zonedTimestamp: null,
  time: null,
  interval: null,
  json: null,
  intList: null,
};
const TEXTS = { text: "text collate nocase", longText: "text", char: "text" };

describeConformance(
  fixtureFor("strict.db", {
    name: "SQLite, in STRICT tables,",
    types: {
      ...LACKING,
      ...TEXTS,
      int32: "integer",
      int64: "int",
      float64: "real",
      binary: "blob",
      money: null,
      wideDecimal: null,
      boolean: null,
      date: null,
      timestamp: null,
    },
    tableOptions: "strict",
    gaps: {
      "a query is a source": "the columns of a query have no binding type",
      "NaN and infinities": "SQLite cannot store NaN",
    },
  }),
);

const loose = fixtureFor("loose.db", {
  name: "SQLite",
  types: {
    ...LACKING,
    ...TEXTS,
    int32: "integer",
    int64: "bigint",
    float64: "double",
    binary: "blob",
    money: "decimal(12, 2)",
    wideDecimal: null,
    boolean: "boolean",
    date: "date",
    timestamp: "datetime",
  },
});
const untyped = ["int32", "int64", "float64", "binary", "boolean", "date", "timestamp"].map((type) => [
  type,
  "untyped",
]);
describeConformance({ ...loose, types: { ...loose.types, money: null }, kinds: Object.fromEntries(untyped) });
describeDiffs(loose, "postgresql");
describeTypes(loose, [
  ["0.1 + 0.2", "0.3", "0.1::double + 0.2::double"],
  ["-9e999", "9e999", "'-inf'::double"],
  ["cast(x'636166e9' as text)", "cast(x'636166e8' as text)", "unhex('636166e9')"],
  ["'a' || char(0) || 'b'", "'a' || char(0) || 'c'", "'a' || chr(0) || 'b'"],
  ["'2024-01-02T03:04:05.000Z'", "'2024-01-02T03:04:05.001Z'", "timestamp '2024-01-02 03:04:05'"],
]);

describe("SQLite files", () => {
  const compare = (left: string, right: string, options = {}) =>
    diff({ sources: [left, right].map((database) => ({ database, table: "t" })), ...options });
  const TABLE = "create table t (id integer primary key, n integer, version text, twice as (id * 2))";

  test("a value that does not fit its column's type counts in full", async () => {
    const left = create(
      "a.db",
      `${TABLE}; insert into t values (1, 'x', ''), (2, 1.5, ''), (3, 1, '1.10'), (4, 1, '')`,
    );
    const right = create(
      "b.db",
      `${TABLE}; insert into t values (1, 'y', ''), (2, 1, ''), (3, 1, '1.1'), (4, 1.0, '')`,
    );
    const before = readFileSync(folder.path("a.db"));
    const result = await compare(left, right);
    expect(result).toMatchObject({
      key: ["id"],
      columns: ["n", "version", "twice"],
      rows: { changed: 3, unchanged: 1 },
    });
    expect(readFileSync(folder.path("a.db"))).toEqual(before);
  });

  test("a UTF-16 database equals its UTF-8 copy", async () => {
    const rows = `${TABLE}; insert into t values (1, 1, 'é😀'), (2, 2, 'a'), (3, 3, 'b')`;
    const [wide, narrow] = [create("c.db", `pragma encoding = 'UTF-16'; ${rows}`), create("d.db", rows)];
    expect((await compare(wide, narrow, { algorithm: "hashdiff", bisectionThreshold: 2 })).rows.unchanged).toBe(3);
  });

  test.each(["x'61'", "cast(x'ff' as text)"])("a second look finds a text key that holds %s", async (key) => {
    const [left, right] = [1, 2].map((n) =>
      create(
        `${key.length}-${n}.db`,
        `create table t (id text primary key, n int); insert into t values (${key}, ${n})`,
      ),
    );
    expect((await compare(left, right, { recheck: 0 })).rows).toMatchObject({ changed: 1, unchanged: 0 });
  });

  test("a missing file and a file of another kind are named as such", async () => {
    const missing = `sqlite:${folder.path("none.db")}`;
    await expect(compare(missing, missing)).rejects.toMatchObject({ code: "FILE_NOT_FOUND" });
    writeFileSync(folder.path("text.db"), "This is not a database, though it is long enough to be taken for one.");
    const text = `sqlite:${folder.path("text.db")}`;
    await expect(compare(text, text)).rejects.toMatchObject({ code: "BAD_FILE" });
  });
});

test("a second look finds a number in a union that is described as text", async () => {
  const database = create(
    "union.db",
    "create table a (id text); create table b (id int); insert into a values ('x'); insert into b values (7)",
  );
  const sources = [
    { database, query: "select * from b union all select * from a" },
    { database, table: "a" },
  ];
  expect((await diff({ sources, key: "id", recheck: 0 })).rows).toMatchObject({ removed: 1, unchanged: 1 });
});

test("a pattern takes the content behind a full-text index, and an index with none is a gap", async () => {
  const sources = [0, 1].map((price) => ({
    database: create(
      `search${price}.db`,
      `create table notes_content (id integer primary key, body text, price); insert into notes_content values (1, 'a', ${price});
      create virtual table notes using fts5(body, content='notes_content', content_rowid='id');
      create virtual table plain using fts5(body);
      create virtual table words using fts5(body, content='')`,
    ),
    table: "*",
  }));
  const { tables, gaps } = await diffMany({ sources });
  expect(tables.map(({ name, result }) => `${name} ${result}`)).toEqual([
    "notes same",
    "notes_content different",
    "plain same",
    "words same",
  ]);
  expect(gaps).toMatchObject(Array(2).fill({ kind: "unreadable_column", table: "words" }));
});
