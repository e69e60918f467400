import { beforeAll, describe, expect, test } from "vitest";
import { loadConfig } from "../../conf/toml.js";
import { diff, diffMany, type Result, type RunResult, toText } from "../../src/index.js";
import { BISECT, marks } from "../support/compare.js";
import { useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const databases = useDatabases();
const { postgresql, mysql, duckdb } = databases;
const folder = useFolder();

const verdicts = ({ tables }: RunResult) => Object.fromEntries(tables.map(({ name, result }) => [name, result]));
const only = ({ tables }: RunResult) => {
  expect(tables).toEqual([expect.objectContaining({ rows: expect.anything() })]);
  return tables[0] as Result;
};

/** A folder with a table for each name, whose one row holds the given value. */
function tablesIn(name: string, values: Record<string, number>): string {
  for (const [table, value] of Object.entries(values)) folder.write(`${name}/${table}.csv`, `id\n${value}\n`);
  return folder.path(name);
}

describe("loose names", () => {
  const sources = [mysql.table("Invoice*"), postgresql.table("invoice*")];
  const pair = [mysql.table("InvoiceLine"), postgresql.table("invoice_line")];
  beforeAll(async () => {
    await mysql.run(`create table InvoiceLine (LineId int primary key, UnitPrice decimal(6, 2), SyncedAt int);
      insert into InvoiceLine values (1, 0.99, 1), (2, 1.99, 1)`);
    await postgresql.run(`create table invoice_line (line_id int primary key, unit_price numeric, synced_at int);
      insert into invoice_line values (1, 0.99, 2), (2, 2.99, 2)`);
  });

  test("an empty array takes the spelling that the options use", async () => {
    const options = { matchNames: "loose", key: "LineId", mask: "UnitPrice" } as const;
    const result = await diff({ sources: [{ rows: [] }, pair[1]], ...options });
    expect(result).toMatchObject({ key: ["LineId"], rows: { added: 2 } });
    expect(JSON.stringify(result)).not.toContain("2.99");
  });

  test("pair tables and columns, and options take either side's names", async () => {
    const options = { matchNames: "loose", key: "line_id", ignoreColumns: "%_at", mask: "unit_price" } as const;
    const result = only(await diffMany({ sources, ...options }));
    expect(result).toMatchObject({ key: ["LineId"], changed_columns: { UnitPrice: 1 }, rows: { unchanged: 1 } });
    expect(JSON.stringify(result)).not.toContain("2.99");
    const mapped = await diff({ sources: pair, map: "LineId=line_id", key: "line_id", autoIntersect: true });
    expect(mapped).toMatchObject({ key: ["LineId"], rows: { unchanged: 2 } });
  });

  test("are advised where they would pair more", async () => {
    expect(toText(await diffMany({ sources }))).toContain("--match-names loose would pair it with invoice_line.");
    await expect(diff({ sources: pair })).rejects.toThrow("--match-names loose would pair LineId with line_id, Unit");
    const { warnings } = await diff({ sources: pair, map: "LineId=line_id", ignoreColumns: "SyncedAt,synced_at" });
    expect(warnings).toEqual(["--match-names loose would pair UnitPrice with unit_price."]);
  });

  test("refuse an ambiguous pair until it is mapped", async () => {
    const rows = [[{ a_b: 1, ab: 2 }], [{ AB: 1 }]];
    await expect(diff({ sources: rows, matchNames: "loose" })).rejects.toThrow('"a_b" or "ab" could pair with "AB"');
    expect((await diff({ sources: rows, matchNames: "loose", map: "a_b=AB" })).rows.unchanged).toBe(1);

    const options = {
      sources: [postgresql.table("rivals.*"), tablesIn("rival", { AB: 2 })],
      matchNames: "loose",
    } as const;
    await postgresql.run(
      `create schema rivals; create table rivals."a-b" as select 1 id; create table rivals.a_b as select 2 id`,
    );
    expect((await diffMany(options)).tables).toMatchObject([{ result: "error", code: "AMBIGUOUS_NAME" }]);
    expect(verdicts(await diffMany({ ...options, mapTable: "a_b=AB" }))).toEqual({ a_b: "same", "a-b": "missing" });
    expect(verdicts(await diffMany({ ...options, excludeTables: "a-b" }))).toEqual({ a_b: "same" });
  });
});

describe("--map-table", () => {
  beforeAll(async () => {
    const tables = { tbl_a: 1, tbl_b: 2, tbl_c: 3, old: 4, a: 1, b: 9, new: 4 };
    const made = Object.entries(tables).map(([name, id]) => `create table maps.${name} as select ${id} as id;`);
    await postgresql.run(`create schema maps; ${made.join("")}`);
  });

  test("pairs by name and by wildcard, and an excluded table takes its partner along", async () => {
    const sources = [postgresql.table("maps.*"), tablesIn("mapped", { A: 1, b: 9, fresh: 4, x: 0 })];
    const run = await diffMany({ sources, mapTable: ["tbl_*=*", "old=fresh"], excludeTables: "new,tbl_c" });
    expect(verdicts(run)).toEqual({
      tbl_a: "same",
      tbl_b: "different",
      old: "same",
      a: "missing",
      b: "missing",
      x: "new",
    });
    const fewer = await diffMany({ sources, mapTable: ["tbl_*=*", "old=fresh"], excludeTables: "new,tbl_c,fresh,x" });
    expect(Object.keys(verdicts(fewer))).not.toContain("old");
  });

  test("never sets a table against itself for want of its partner", async () => {
    const sources = [postgresql.table("maps.tbl_*"), postgresql.table("maps.*")];
    const run = await diffMany({ sources, mapTable: "tbl_*=*" });
    expect(verdicts(run)).toMatchObject({ tbl_a: "same", tbl_b: "different", tbl_c: "missing" });
  });
});

describe.each(["postgresql", "mysql", "duckdb"] as const)("on %s", (engine) => {
  const database = databases[engine];
  const collation = engine === "mysql" ? "collate utf8mb4_general_ci" : engine === "postgresql" ? 'collate "C"' : "";
  const whole = folder.path("orders.csv");
  const options = { sources: [database.table("orders_*"), whole], mapTable: "orders_*=orders" };
  beforeAll(async () => {
    // 2^53 + 1 would be rounded by the engine's own union of a bigint and a double.
    await database.run(`create table orders_1 (id int primary key, who varchar(9), big bigint);
      create table orders_2 (big double precision, who varchar(9) ${collation}, id bigint primary key);
      create table orders_3 (id int primary key, who varchar(9), big bigint, day date);
      insert into orders_1 values (1, 'a', 9007199254740993), (2, 'b', 9007199254740993);
      insert into orders_2 values (0.5, 'c', 3), (null, 'd', 4);
      insert into orders_3 values (4, 'd', null, null), (5, 'e', 5, '2030-01-02');
      create table plain (id int); create view plain_view as select * from plain;
      ${engine === "postgresql" ? "create materialized view plain_kept as select * from plain;" : ""}`);
    folder.write(
      "orders.csv",
      "id,who,big,day\n1,a,9007199254740993,\n2,b,9007199254740992,\n3,c,0.5,\n4,d,,\n5,e,5,2030-01-02\n",
    );
  });

  test("shards are compared as their union, with their duplicates and uneven columns", async () => {
    for (const way of [{}, BISECT]) {
      const result = only(await diffMany({ ...options, ...way }));
      expect([result.name, marks(result)]).toEqual(["orders", ["-4", "~2"]]);
      expect(result.sources[0]).toMatchObject({ rows: 6, duplicate_keys: 1, shards: { length: 3 } });
      expect(result.ledger?.[0]).toMatchObject({ rows: { held: 6, compared: 6 }, columns: { held: 4, compared: 4 } });
      expect(result.gaps).toMatchObject([{ kind: "uneven_shards", detail: expect.stringMatching(/"day".*_1, .*_2/) }]);
    }
    const some = only(await diffMany({ ...options, where: "id in (1, 3, 5)", ignoreColumns: "day" }));
    expect(some).toMatchObject({ result: "same", rows: { unchanged: 3 }, gaps: [] });
  });

  test("--tables-only leaves out views, and names them", async () => {
    const run = await diffMany({ sources: [database.table("plain*"), database.table("plain*")], tablesOnly: true });
    expect(verdicts(run)).toEqual({ plain: "same" });
    expect(run.excluded_tables).toContain("plain_view");
  });
});

test("PostgreSQL shards keep names that differ only in case", async () => {
  await postgresql.run(`create table acid_1 as select 1 id, 2 "pH", 10 "PH"; create table acid_2 as select 2 id, 2 "pH", 10 "PH";
    create table acid as select id, 2 "pH", 3 "PH" from generate_series(1, 2) id`);
  const sources = [{ ...postgresql.table("acid_*"), expr: 'PH="PH" - 7' }, postgresql.table("acid")];
  const result = only(await diffMany({ sources, key: "id", mapTable: [{ left: "acid_*", right: "acid" }] }));
  expect(result.rows).toMatchObject({ changed: 0, unchanged: 2 });
});

test("options may name the columns of empty JSON files, but a misspelled mask is still refused", async () => {
  folder.write("blank/l/t.csv", "id,amount\n1,5\n");
  for (const path of ["r/t", "l/u", "r/u"]) folder.write(`blank/${path}.json`, "[]");
  const sources = ["l", "r"].map((side) => ({ path: folder.path(`blank/${side}`) }));
  const options = { sources, key: "id", map: "amount=price", totals: "amount" };
  const { tables } = await diffMany(options);
  expect(tables).toMatchObject([{ totals: { amount: { left: "5" } } }, { totals: { amount: { left: "0" } } }]);
  await expect(diffMany({ ...options, mask: "amont" })).rejects.toThrow('None of the tables has a column "amont"');
});

test("a pattern fits no schema's name, and names no other database", async () => {
  await postgresql.run(`create schema prod; create schema copy;
    create table prod.orders as select 1 id, 1 price; create table copy.orders as select 1 id, 2 price`);
  const sources = ["prod.*", "copy.*"].map(postgresql.table);
  const run = await diffMany({
    sources,
    key: "id",
    excludeTables: "p*s",
    tables: { "prod*": { ignoreColumns: "price" } },
  });
  expect(verdicts(run)).toEqual({ orders: "different" });
  await expect(diffMany({ sources: ["prod.*", "other.prod.*"].map(postgresql.table) })).rejects.toThrow(
    'not of "other"',
  );
});

test("files that are not taken as tables are named", async () => {
  const sources = ["passed1", "passed2"].map((name) => tablesIn(name, { ok: 1, _audit: 1 }));
  folder.write("passed1/orders.dat", "id\n1\n");
  const notices: string[] = [];
  await diffMany({ sources, onLog: (level, message) => level === "notice" && notices.push(message) });
  expect(notices.join()).toMatch(/passed1: _audit.csv.* orders.dat/);
});

test("files are shards too, and their lines are all accounted for", async () => {
  folder.write("parts/t_1.csv", "id,v\n1,a\n2,b\nTotal\n");
  folder.write("parts/t_2.csv", "V,id\nc,3\nTotal\n");
  await duckdb.run("create table t as from (values (1, 'a'), (2, 'b'), (3, 'x')) t(id, v)");
  const sources = [duckdb.table("t*"), { path: folder.path("parts"), skipFooter: 1 }];
  const result = only(await diffMany({ sources, mapTable: "t=t_*", key: "id" }));
  expect(marks(result)).toEqual(["~3"]);
  expect(result.ledger?.[1].rows).toEqual({ held: 5, compared: 3, left_out: [{ reason: "footer", rows: 2 }] });
});

test("shards cannot be repaired", async () => {
  const sources = [postgresql.table("orders_1"), mysql.table("orders_*")];
  const repair = diffMany({ sources, mapTable: "orders_1=orders_*", out: folder.path("fix.sql") });
  await expect(repair).rejects.toThrow("-o sql cannot repair orders_1: nothing says in which of its shards");
});

test("a schema is not taken for a namesake in another letter case because it is empty", async () => {
  await postgresql.run(`create schema "Sales"; create schema sales; create table sales.t as select 1 id`);
  const copy = tablesIn("sales", { t: 1 });
  expect(verdicts(await diffMany({ sources: [copy, postgresql.table('"Sales".*')] }))).toEqual({ t: "missing" });
  await expect(diff({ sources: [`${copy}/t.csv`, postgresql.table('"Sales".t')] })).rejects.toThrow("has no table");
});

test("a name that one side spells exactly beats another's in another case", async () => {
  const sources = [[{ id: 1, Code: "a", old: "x" }], [{ id: 1, Code: "b", code: "x" }]];
  const { changed_columns } = await diff({ sources, key: "id", map: "old=code", ignoreColumns: "code" });
  expect(changed_columns).toEqual({ Code: 1 });
});

test("a run's settings for a table add to those of run.default, side by side", async () => {
  const path = folder.write(
    "layers.toml",
    `[run.default.tables.t]\n2.table = "other"\n[run.own.tables.t]\n2.where = "id > 0"\n`,
  );
  expect(loadConfig(path).options("own").tables).toEqual({ t: { 2: { table: "other", where: "id > 0" } } });
});

test("a time zone hides no change of type, and JSON declares no precision", async () => {
  await postgresql.run("create table coarse (v timestamp(0)); create table fine (v timestamp)");
  const sources = [{ ...postgresql.table("coarse"), timezone: "Europe/Berlin" }, postgresql.table("fine")];
  expect((await diff({ sources, mode: "schema" })).schema.type_changed).toHaveLength(1);
  const files = ["1", "1.9"].map((v) => folder.write(`${v}.jsonl`, `{"id":1,"v":${v}}`));
  expect((await diff({ sources: files, key: "id", precision: "lowest" })).rows.changed).toBe(1);
});

test("a table's settings for a side that the run lacks get a warning", async () => {
  const sources = ["stray1", "stray2"].map((name) => tablesIn(name, { t: 1 }));
  const { warnings } = only(await diffMany({ sources, tables: { t: { 3: { where: "id = 2" } } } }));
  expect(warnings).toContainEqual(expect.stringContaining("side 3 had no effect"));
});
