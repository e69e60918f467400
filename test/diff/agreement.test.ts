import { describe, expect, test } from "vitest";
import { diffMany, type Result } from "../../src/index.js";
import { BISECT, compare, marks, type Options } from "../support/compare.js";
import { useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

// Filters, zones, ages, samples and second looks must see a value as the judge does.

const { postgresql, mysql } = useDatabases();
const folder = useFolder();
const file = (name: string, ...lines: string[]) => ({ path: folder.write(name, `${lines.join("\n")}\n`) });

test.each(["gone is null", "coalesce(gone, 'n') = 'n'", "gone = ''"])(
  "a filter finds a blank cell, quoted or not: %s",
  async (where) => {
    const [left, right] = [
      file("quoted.csv", "id,gone,v", '1,"",a', "2,y,a"),
      file("bare.csv", "id,gone,v", "1,,b", "2,y,b"),
    ];
    expect(marks(await compare(left, right, { key: "id", where }))).toEqual(["~1"]);
  },
);

test("a second look finds a key with a point under --decimal ,", async () => {
  await postgresql.run("create table versions as select 'a' id");
  const left = { ...file("versions.jsonl", '{"id":"a"}', '{"id":"1.2"}'), decimal: "," };
  expect(marks(await compare(left, postgresql.table("versions"), { key: "id", recheck: 0 }))).toEqual(["-1.2"]);
});

test("a zone hides no row whose date does not exist", async () => {
  await mysql.run(`set sql_mode = 'ALLOW_INVALID_DATES'; create table odd0 (id int primary key, at datetime not null, v int);
    insert into odd0 values (1, '2030-02-00 10:00', 1), (2, '2020-01-01', 1), (3, '2030-00-00 10:00', 1);
    create table odd1 like odd0; insert into odd1 values (1, '2030-02-00 10:00', 9), (2, '2020-01-01', 1), (3, '2011-00-00', 1)`);
  const [left, right] = ["odd0", "odd1"].map((table) => ({ ...mysql.table(table), timezone: "+01:00" }));
  expect(marks(await compare(left, right, BISECT))).toEqual(["~1", "~3"]);
});

test("a zone moves the same years in text as in a timestamp", async () => {
  const days = ["1000-01-01", "1753-01-01", "9999-01-01"];
  await postgresql.run(
    `create table far as select n::int as id, at::timestamp from unnest('{${days}}'::date[]) with ordinality t(at, n)`,
  );
  const sides = [
    postgresql.table("far"),
    file("far.csv", "id,at", ...days.map((day, n) => `${n + 1},${day} 00:00:00`)),
  ];
  const [left, right] = sides.map((side) => ({ ...side, timezone: "+01:00" }));
  expect((await compare(left, right, { key: "id" })).rows.unchanged).toBe(3);
});

test("a recent row outside the filter excuses no loosened key", async () => {
  await postgresql.run(`create table mine (id text primary key, tenant int, v int, at timestamptz); create table yours (like mine including all);
    insert into mine values ('a', 1, 1, '2020-01-01'), ('A', 2, 5, now()); insert into yours values ('a', 1, 2, '2020-01-01')`);
  const options = { where: "tenant = 1", ignoreCase: true, updateColumn: "at", minAge: "1h" };
  expect(marks(await compare(postgresql.table("mine"), postgresql.table("yours"), options))).toEqual(["~a"]);
});

test("a time with a small t has its true age", async () => {
  const [left, right] = ["a", "b"].map((v) => file(`${v}.csv`, "id,v,at", `1,${v},2020-06-01t01:00:00Z`));
  const minAge = `${Math.round((Date.now() - Date.UTC(2020, 5, 1, 12)) / 1000)}s`;
  expect(marks(await compare(left, right, { key: "id", updateColumn: "at", minAge }))).toEqual(["~1"]);
});

test("a sample draws an invisible key on both sides or on neither", async () => {
  const statements =
    "create table unseen (id varchar(9) primary key); insert into unseen values ('\u200b'), ('a'), ('b'), ('c')";
  await Promise.all([postgresql.run(statements), mysql.run(statements)]);
  const result = await compare(postgresql.table("unseen"), mysql.table("unseen"), { sample: 2, seed: 1 });
  expect(marks(result)).toEqual([]);
});

describe("shards of unlike types", () => {
  async function changed(sources: object[], options: Options = {}) {
    const { tables } = await diffMany({ sources, key: "id", mapTable: "t_*=t", ...options } as never);
    return marks(tables[0] as Result);
  }

  test("a zone moves only those that have none", async () => {
    await postgresql.run(`create table t_1 as select 1 id, timestamp '2024-01-01 13:00' as at;
      create table t_2 as select 2 id, timestamptz '2024-01-01 12:00Z' as at;
      create table t as select id, timestamptz '2024-01-01 12:00Z' as at from generate_series(1, 2) id`);
    expect(await changed([{ ...postgresql.table("t_*"), timezone: "Europe/Berlin" }, postgresql.table("t")])).toEqual(
      [],
    );
  });

  test("a quoted empty cell beside a JSON file is not taken for a text's NULL, in shards or in a glob", async () => {
    file("blank/t_1.csv", "id,v", '1,""');
    file("blank/t_2.jsonl", '{"id":2,"v":"x"}');
    const whole = file("texts/t.jsonl", '{"id":1,"v":null}', '{"id":2,"v":"x"}');
    expect(await changed([{ path: folder.path("blank") }, whole])).toEqual(["~1"]);
    expect(marks(await compare({ path: folder.path("blank/*") }, whole, { key: "id" }))).toEqual(["~1"]);
  });

  test("one of nulls alone changes no rule", async () => {
    file("nulls/t_1.jsonl", '{"id":1,"version":"1.10","ok":true}', '{"id":3,"version":"1","ok":true}');
    file("nulls/t_2.jsonl", '{"id":2,"version":null,"ok":null}');
    file("whole/t.csv", "id,version,ok", "1,1.1,true", "2,,", "3,1,true");
    expect(await changed([folder.path("nulls"), folder.path("whole")].map((path) => ({ path })))).toEqual(["~1"]);
  });
});
