import { describe, expect, test } from "vitest";
import { parseArguments } from "../../conf/arguments.js";
import { parseRequest } from "../../conf/request.js";
import { loadConfig } from "../../conf/toml.js";
import { parseUri } from "../../conf/uri.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
const PG = "postgresql://app@db/shop";

describe("arguments", () => {
  const named = (name) => (name === "shop" ? { driver: "mysql" } : undefined);

  test.each([
    [
      `${PG} a b`,
      [
        { database: PG, table: "a" },
        { database: PG, table: "b" },
      ],
    ],
    [`${PG} a out/a`, [{ database: PG, table: "a" }, { path: "out/a" }]],
    [
      "old=a.csv new=shop a",
      [
        { name: "old", path: "a.csv" },
        { name: "new", database: { driver: "mysql" }, table: "a" },
      ],
    ],
    ["shop shop b.PARQUET", [{ database: { driver: "mysql" }, table: "shop" }, { path: "b.PARQUET" }]],
  ])("%s", (line, sources) => expect(parseArguments(line.split(" "), named)).toEqual(sources));

  test("a connection needs a table", () => {
    expect(() => parseArguments([PG, PG, "a"], named)).toThrow(/no table after it/);
  });
});

test.each([
  ["postgres://app:p%40ss%2F@db:6432/shop", { user: "app", password: "p@ss/", host: "db", database: "shop" }],
  ["mysql://app@[::1]/shop", { driver: "mysql", host: "::1" }],
  ["duckdb:data/shop.duckdb", { filepath: "data/shop.duckdb" }],
  ["duckdb:///data/shop.duckdb", { filepath: "/data/shop.duckdb" }],
  ["duckdb://shop@data/shop.duckdb", { filepath: "data/shop.duckdb" }],
  ["duckdb://shop@/data/shop.duckdb", { filepath: "/data/shop.duckdb" }],
  ["sqlite:shop.db", { driver: "sqlite", filepath: "shop.db" }],
  ["trino://ada@lake:8080/hive/sales", { user: "ada", catalog: "hive", schema: "sales" }],
  ["presto://lake/hive?schema=sales", { catalog: "hive", schema: "sales" }],
  ...[
    "databricks://:t%2Fk@dbc/sql/1.0/warehouses/a1?catalog=main&schema=sales",
    "databricks://sql/1.0/warehouses/a1:t%2Fk@dbc/main/sales",
    "databricks://sql%2F1.0%2Fwarehouses%2Fa1:t%2Fk@dbc/main/sales",
  ].map((uri) => [
    uri,
    { host: "dbc", password: "t/k", http_path: "sql/1.0/warehouses/a1", catalog: "main", schema: "sales" },
  ]),
  ["databricks:///sql/1.0/warehouses/a1:tk@dbc/main", { http_path: "/sql/1.0/warehouses/a1", catalog: "main" }],
])("the URI %s", (uri, settings) => expect(parseUri(uri)).toMatchObject(settings));

test.each([
  [{ bisectionFactor: 1 }, /--bisection-factor must be a whole number, 2 or more/],
  [{ ignoreColumn: ["a"] }, /Did you mean "ignoreColumns"/],
  [{ key: ["a"], noKey: true }, /contradict/],
  [{ sources: ["a.csv"] }, /needs two sources/],
])("the request %o is refused", (given, message) => {
  expect(() => parseRequest({ sources: ["a.csv", "b.csv"], ...given })).toThrow(message);
});

describe("TOML", () => {
  const requestOf = (config, run) => parseRequest({ ...config.options(run), sources: config.sources(run) });

  test("every run of the example loads", () => {
    const config = loadConfig("datadiff.toml.example", { SHOP_PASSWORD: "one", COPY_PASSWORD: "two" });
    expect(config.runNames.map((run) => requestOf(config, run).sources.length)).toEqual([2, 2, 2, 2]);
    const { sources, options } = requestOf(config, "orders");
    expect(options).toMatchObject({ key: ["id"], samples: 10, ignoreColumns: ["synced_at", "_airbyte%"] });
    expect(sources).toMatchObject([
      {
        database: { driver: "postgresql", host: "localhost", password: "one" },
        relation: { path: ["public", "orders"] },
      },
      { database: { driver: "mysql", password: "two" }, options: { where: "not is_deleted" } },
    ]);
  });

  test("only the variables of the chosen run are needed", () => {
    const config = loadConfig("datadiff.toml.example", {});
    expect(requestOf(config, "demo").sources.map(({ name }) => name)).toEqual(["table", "export"]);
    expect(() => requestOf(config, "orders")).toThrow(/SHOP_PASSWORD is not set/);
  });

  test("sides merge with the default key by key", () => {
    const toml = `[run.default]\nkey_columns = ["a"]\n1.database = "${PG}"\n2.database = "${PG}"\n1.table = "x"\n2.table = "y"
      [run.other]\nno_key = true\n2.table = "z"`;
    const { sources, options } = requestOf(loadConfig(folder.write("merge.toml", toml)), "other");
    expect(sources.map(({ relation }) => relation.path)).toEqual([["x"], ["z"]]);
    expect(options).toMatchObject({ key: [], noKey: true });
  });

  test.each([
    ["[run.a]\nignore_colums = []", /unknown key "ignore_colums".*\n.*"ignore_columns"/],
    ['[run.a]\n1.database = "nope"\n1.table = "t"', /no \[database.nope\]/],
    ["[run.b]", /no \[run.a\]/],
    ['[database.d]\npassword = "hunter2', /^(?!.*hunter2).*line 2/s],
  ])("%j is refused", (toml, message) => {
    expect(() => requestOf(loadConfig(folder.write("bad.toml", toml)), "a")).toThrow(message);
  });
});
