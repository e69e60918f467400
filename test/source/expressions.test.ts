import { describe, expect, test } from "vitest";
import { diff, diffMany, suggestMapping } from "../../src/index.js";
import { ENGINES, useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const databases = useDatabases();
const { postgresql, mysql } = databases;
const folder = useFolder();

describe("renamed columns", () => {
  const sources = [[{ id: 1, post_code: "W1", a: 1, b: 2 }], [{ ID: 1, postal_code: "W2", a: 2, b: 1 }]];
  const options = { sources, key: "id", map: ["a=b", "b=a"] };

  test("--map pairs them, even crosswise, and the result says so", async () => {
    const result = await diff({ ...options, map: { a: "b", b: "a", post_code: "postal_code" } });
    expect(result.changed_columns).toEqual({ post_code: 1 });
    expect(result.settings.loosened).toContain("--map post_code=postal_code");
  });

  test("a wrong pair is an error", async () => {
    await expect(diff({ ...options, map: "post_cod=a" })).rejects.toThrow('Did you mean "post_code"');
    await expect(diff({ ...options, map: "a=a,b=a" })).rejects.toThrow("two columns");
    await expect(diff({ ...options, map: "a" })).rejects.toThrow("LEFT=RIGHT");
  });

  test("one-sided columns are a difference, unless --auto-intersect lets them pass", async () => {
    expect((await diff(options)).result).toBe("different");
    const warnings = [expect.stringContaining("post_code, postal_code")];
    expect(await diff({ ...options, autoIntersect: true })).toMatchObject({ result: "same", warnings });
  });

  test("a suggestion is used only when it is accepted", async () => {
    const map = await suggestMapping(options);
    expect(map).toMatchObject([{ left: "post_code", right: "postal_code" }]);
    expect((await diff({ ...options, map })).columns).toContain("post_code");
    const unasked = await diff({ ...options, fuzzyMap: true });
    expect(unasked.columns).not.toContain("post_code");
    expect(unasked.warnings.join()).toContain("not used without a yes or --yes: --map post_code=postal_code");
    expect((await diff({ ...options, fuzzyMap: true, confirm: () => true })).columns).toContain("post_code");
    expect((await diff({ ...options, fuzzyMap: true, yes: true })).warnings.join()).toContain("--fuzzy-map paired");
  });
});

test("expr replaces or adds a column, and a side's filter sees what is stored", async () => {
  const rows = Array.from({ length: 3000 }, (_, id) => `(${id}, ${id}, 'a', 'b')`).join();
  await mysql.run(
    `create table sales (id int primary key, total int, first text, last text); insert into sales values ${rows}`,
  );
  await postgresql.run(`create table sales (id int primary key, total numeric, name text);
    insert into sales select id, id / 100.0, case id when 77 then 'x' else 'a b' end from generate_series(10, 2999) id`);
  const left = {
    ...mysql.table("sales"),
    where: "sales.total >= 10",
    expr: { TOTAL: "total / 100", name: "concat(first, ' ', last)" },
  };
  const result = await diff({ sources: [left, postgresql.table("sales")], ignoreColumns: "first,last" });
  expect(result).toMatchObject({
    key: ["id"],
    rows: { changed: 1, unchanged: 2989, removed: 0 },
    changed_columns: { name: 1 },
  });
  expect(result.settings.loosened).toContain("--1.expr TOTAL=total / 100");
});

test("a key that expr has changed is no longer taken to be unique", async () => {
  const folded = { ...postgresql.table("sales"), expr: "id=id / 2" };
  expect((await diff({ sources: [folded, folded] })).sources[0]?.duplicate_keys).toBe(1495);
});

describe.each(["America/New_York", "Australia/Lord_Howe"])("timezone %s", (timezone) => {
  const local = [
    "1950-07-01 12:00:00",
    "2024-01-15 12:00:00.123456",
    "2024-03-10 01:59:59",
    "2024-03-10 02:30:00",
    "2024-03-10 03:00:00",
    "2024-04-07 01:45:00",
    "2024-11-03 01:30:00",
    "2050-07-01 00:00:00",
  ];
  const values = local.map((moment, id) => `(${id}, '${moment}')`).join();
  const query = `select id, at::timestamp at time zone '${timezone}' as seen from (values ${values}, (99, null)) given (id, at)`;
  const expected = { database: postgresql.uri, query };
  const name = timezone.replace("/", "_").toLowerCase();

  test.each(ENGINES)("moves the timestamps of %s as PostgreSQL itself would", async (engine) => {
    await databases[
      engine
    ].run(`create table ${name} (id int, seen ${engine === "mysql" ? "datetime(6)" : "timestamp"});
      insert into ${name} values ${values}, (99, null)`);
    const result = await diff({ sources: [{ ...databases[engine].table(name), timezone }, expected], key: "id" });
    expect(result).toMatchObject({ differences: [], rows: { unchanged: 9 } });
  });

  test("and those of a text file that name no zone", async () => {
    const lines = local.map((moment, id) => `${id},${id === 0 ? moment.replace(" ", "T") : moment}`);
    const path = folder.write(`${name}.csv`, `id,seen\n${lines.join("\n")}\n99,\n100,2024-01-01 00:00:00-02:00\n`);
    const result = await diff({ sources: [{ path, timezone }, expected], key: "id" });
    expect(result.differences).toMatchObject([{ values: { left: { seen: "2024-01-01 00:00:00-02:00" } } }]);
  });
});

describe("zones by column", () => {
  const utc = "2024-07-01 00:00:00";
  const query = `select 1 as id, at as east, at as west, at as kept, at - interval '2h' as day from (select timestamptz '${utc}Z' as at) one`;
  const expected = { database: postgresql.uri, query };
  const timezone = ["+05:30", "WEST=-08", "kept=UTC", "d%=Europe/Berlin"];
  const row = ["2024-07-01 05:30:00", "2024-06-30 16:00:00", utc, "2024-07-01"];

  test.each([...ENGINES, "file"] as const)("take offsets, east being +, on %s", async (engine) => {
    const type = engine === "mysql" ? "datetime" : "timestamp";
    if (engine !== "file")
      await databases[engine].run(`create table zoned (id int, east ${type}, west ${type}, kept ${type}, day date);
        insert into zoned values (1, '${row.join("', '")}')`);
    const source =
      engine === "file"
        ? { path: folder.write("zoned.csv", `id,east,west,kept,day\n1,${row}\n`) }
        : databases[engine].table("zoned");
    const result = await diff({ sources: [{ ...source, timezone }, expected], key: "id" });
    expect(result).toMatchObject({ differences: [], rows: { unchanged: 1 }, warnings: [] });
    expect(result.settings.loosened).toContain("--1.timezone WEST=-08");
  });

  test("must name a column, and warn if it takes none", async () => {
    const zoned = (timezone: string) => diff({ sources: [{ ...expected, timezone }, expected] });
    await expect(zoned("eats=UTC")).rejects.toThrow('Did you mean "east"');
    expect((await zoned("east=+01")).warnings.join()).toContain("--1.timezone east=+01 had no effect");
    await expect(zoned("+25:00")).rejects.toThrow("or an offset");
  });

  test("a table's zones and expr add to the run's, which apply where their column is", async () => {
    await postgresql.run(`create schema was; create schema now;
      create table was.a as select 1 as x, 1 as y, timestamp '2030-01-01 01:00' as s, timestamp '2030-01-01 02:00' as t;
      create table now.a as select 2 as x, 3 as y, timestamp '2030-01-01' as s, timestamp '2030-01-01' as t;
      create table was.b as select 1 as id; create table now.b as select 1 as id`);
    const run = await diffMany({
      sources: [
        { ...postgresql.table("was.*"), expr: ["x=x + 1", "y=y + 1"], timezone: "+01:00" },
        postgresql.table("now.*"),
      ],
      tables: { a: { 1: { expr: { y: "y + 2" }, timezone: { t: "+02:00" } } } },
    });
    expect(run.tables).toMatchObject([{ result: "same" }, { result: "same" }]);
  });
});

test("an unknown zone is refused", async () => {
  await expect(diff({ sources: [{ path: "a.csv", timezone: "Mars/Base" }, "b.csv"] })).rejects.toThrow(
    "time zone's name",
  );
});
