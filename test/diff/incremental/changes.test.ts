import { existsSync } from "node:fs";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { diffMany, plan } from "../../../src/index.js";
import type { Options } from "../../support/compare.js";
import { newLogin, uniqueName, useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { isThorough } from "../../support/thorough.js";
import { filled, ROWS, secondRuns } from "./second-runs.js";

const [one, other, mysql] = [useDatabase("postgresql"), useDatabase("postgresql"), useDatabase("mysql")];
const folder = useFolder();

/** Runs the statements in both databases. They call the table `T`. */
async function pair(statements = filled("T"), options: Options = {}) {
  const table = uniqueName("t");
  const named = (text: string) => text.replace(/\bT(?![A-Za-z])/g, table);
  await Promise.all([one, other].map(({ run }) => run(named(statements))));
  const runs = secondRuns(folder.path(), one.table(table), other.table(table), options);
  return { ...runs, table, named, write: (text: string, side = other) => side.run(named(text)) };
}

/** A usual run tries the cases whose names match. */
const some = <Case extends [string, ...unknown[]]>(usual: RegExp, cases: Case[]) =>
  cases.filter(([name]) => isThorough || usual.test(name));

const ENUM = "create type T_mood as enum ('ok', 'sad')";
const PARTS = `create table T (id int primary key, v text) partition by range (id);
  create table T_1 partition of T for values from (1) to (1500); create table T_2 partition of T for values from (1500) to (9999);
  insert into T select id, 'v' || id from generate_series(1, ${ROWS}) id`;

describe("a silent change is found", () => {
  test("on either side, while the other buckets are reused", async () => {
    const { run, warm, write } = await pair();
    await warm();
    await write("update T set v = 'x' where id = 2000; delete from T where id = 900; insert into T values (5000, 'y')");
    await write("update T set v = 'x' where id = 1500; update T set id = -1 where id = 2900", one);
    const expected = ["+2900", "+5000", "--1", "-900", "~1500", "~2000"];
    const after = await run();
    expect(after.marks).toEqual(expected);
    expect(after.reused).toBeGreaterThan(ROWS);
    expect((await run()).marks).toEqual(expected);
  });

  test("from a transaction that was open during the last run", async () => {
    const { run, named, write } = await pair();
    const client = new pg.Client(other.uri);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(
      named("begin; savepoint s; update T set v = 'x' where id = 2000; delete from T where id = 2500"),
    );
    // A younger transaction, in the same bucket, ends first.
    await write("update T set v = v where id = 2001");
    expect((await run()).result).toBe("same");
    await client.query("commit");
    expect(await run()).toMatchObject({ marks: ["-2500", "~2000"], reused: expect.toSatisfy((rows) => rows > ROWS) });
  });

  const [ALL, EDITED] = [ROWS, "select id, case when id = 2000 then 'x' else 'v' || id end"];
  test.each(
    some<[string, string, string, number]>(/rewriting|inside|default|child/, [
      ["a rewriting ALTER", filled("T"), "alter table T alter v type varchar using replace(v, 'v2000', 'x')", 1],
      ["a reloaded table", filled("T"), `truncate T; insert into T ${EDITED} from generate_series(1, ${ROWS}) id`, 1],
      [
        "a table made anew",
        filled("T"),
        `drop table T; create table T as ${EDITED} as v from generate_series(1, ${ROWS}) id`,
        1,
      ],
      [
        "a renamed enum label",
        `${ENUM}; ${filled("T", ", (case when id = 2000 then 'sad' else 'ok' end)::T_mood as mood")}`,
        "alter type T_mood rename value 'sad' to 'glum'",
        1,
      ],
      [
        "an enum label inside a domain, an array and a composite",
        `${ENUM}; create type T_pair as (moods T_mood[]); create domain T_d as T_pair;
      ${filled("T", ", case when id = 2000 then row('{sad}')::T_pair::T_d end as nested")}`,
        "alter type T_mood rename value 'sad' to 'glum'",
        1,
      ],
      [
        "a renamed field of a composite",
        `create type T_pair as (a int); ${filled("T", ", case when id = 2000 then row(1)::T_pair end as nested")}`,
        "alter type T_pair rename attribute a to b",
        1,
      ],
      [
        "a column added again with another default",
        `${filled("T")}; alter table T add w int default 1`,
        "alter table T drop w; alter table T add w int default 2",
        ALL,
      ],
      [
        "two columns that traded names",
        filled("T", ", 'v' || (id + (id = 2000)::int) as w"),
        "alter table T rename v to u; alter table T rename w to v; alter table T rename u to w",
        1,
      ],
      ["a write to a partition", PARTS, "update T_2 set v = 'x' where id = 2000", 1],
      [
        "an exchanged partition",
        `${PARTS}; create table T_3 (like T); insert into T_3 ${EDITED} from generate_series(1500, ${ROWS}) id`,
        "alter table T detach partition T_2; alter table T attach partition T_3 for values from (1500) to (9999)",
        1,
      ],
      [
        "an exchanged child, whose rows lie at the same places",
        `create table T (id int primary key, v text); create table T_1 () inherits (T); create table T_2 (like T);
      insert into T_1 select id, 'v' || id from generate_series(1, ${ROWS}) id;
      insert into T_2 ${EDITED} from generate_series(1, ${ROWS}) id`,
        "alter table T_1 no inherit T; alter table T_2 inherit T",
        1,
      ],
      [
        "a refreshed materialized view",
        `${filled("T_base")}; create materialized view T as table T_base; create unique index on T (id)`,
        "update T_base set v = 'x' where id = 2000; refresh materialized view concurrently T",
        1,
      ],
    ]),
  )("after %s", async (_, before, change, changed) => {
    const { run, warm, write } = await pair(before, { key: ["id"], samples: 1 });
    await warm();
    await write(change);
    expect((await run()).rows).toMatchObject({ changed, added: 0, removed: 0 });
  });

  test("after other options", async () => {
    const { run, warm, write } = await pair(filled("T", ", id % 1500 as half"));
    await write("update T set v = 'V2000' where id = 2000");
    await warm({ ignoreColumns: ["v"] });
    expect((await run()).marks).toEqual(["~2000"]);
    expect((await run({ ignoreCase: true })).marks).toEqual([]);
    expect((await run()).marks).toEqual(["~2000"]);
    await warm({ where: "id <> 2000" });
    expect((await run({ where: "id <> 2001" })).marks).toEqual(["~2000"]);
    const twice = { key: ["half"], ignoreColumns: ["v"] };
    await warm({ ...twice, assumeUniqueKey: true });
    expect((await run(twice)).sources.map((source) => source.duplicate_keys)).toEqual([1500, 1500]);
  });

  test("when a filter or a policy lets other rows through", async () => {
    const where = "id not in (select id from hidden)";
    await Promise.all([one, other].map(({ run }) => run("create table hidden as select 2000 as id")));
    const { run, warm, write, table, named } = await pair(filled("T"), { where });
    await warm();
    await write("update hidden set id = 2001");
    expect((await run()).marks).toEqual(["+2000", "-2001"]);

    const database = await newLogin(
      other,
      named("grant select on T to LOGIN; alter table T enable row level security; create policy p on T using (true)"),
    );
    const secured = secondRuns(folder.path(), one.table(table), { database, table });
    await secured.warm();
    await write("alter policy p on T using (id <> 2500)");
    expect((await secured.run()).marks).toEqual(["-2500"]);
  });

  test("with a filter that chooses other rows each time", async () => {
    const { run, write } = await pair(filled("T"), { where: "id > 100 or random() < 0.5" });
    await run();
    await write("update T set v = 'x' where id = 2000");
    expect((await run()).marks).toContain("~2000");
  });

  test("as rows leave the window of --max-age", async () => {
    const { run, warm, write } = await pair(filled("T", ", current_date - (id = 2000)::int * 5 as day"));
    const ages = (maxAge: string) => ({ updateColumn: "day", maxAge });
    await write("update T set v = 'x' where id = 2000");
    await warm(ages("2d"));
    expect(await run(ages("9d"))).toMatchObject({ marks: ["~2000"], reused: expect.toSatisfy((rows) => rows > ROWS) });
  });

  test.each(
    some<[string, string, Options]>(/sampled/, [
      ["a text key", "id::text", {}],
      ["a text key that is cut at sampled keys", "id::text", { bisectionThreshold: 100 }],
      ["a UUID key", "md5(id::text)::uuid", {}],
      ["a timestamp key", "timestamp '2020-01-01' + id * interval '1 minute'", {}],
    ]),
  )("with %s, which grows", async (_, key, options) => {
    const rows = (from: number, to: number) => `select ${key} as k, id from generate_series(${from}, ${to}) id`;
    const { run, warm, write } = await pair(
      `create table T as ${rows(1, ROWS)}; alter table T add primary key (k)`,
      options,
    );
    await warm();
    for (const side of [one, other]) await write(`insert into T ${rows(-1, 0)}`, side);
    await write("update T set id = 0 where id = 2000");
    const { rows: counts, reused } = await run();
    expect(counts).toMatchObject({ changed: 1, unchanged: ROWS + 1 });
    expect(reused).toBeGreaterThan(ROWS);
  });
});

describe("a side that proves nothing is hashed in full, and the other is reused", () => {
  const isOneSide = expect.toSatisfy((rows) => rows > ROWS / 2 && rows < ROWS);

  test("MySQL", async () => {
    await one.run(filled("copied"));
    const values = Array.from({ length: ROWS }, (_, index) => `(${index + 1}, 'v${index + 1}')`);
    await mysql.run(`create table copied (id int primary key, v text); insert into copied values ${values}`);
    const { run, warm } = secondRuns(folder.path(), one.table("copied"), mysql.table("copied"));
    await warm();
    await mysql.run("update copied set v = 'x' where id = 2000");
    await one.run("update copied set v = 'x' where id = 2500");
    expect(await run()).toMatchObject({ marks: ["~2000", "~2500"], reused: isOneSide });
  });

  const LOOKED_UP = "v || coalesce((select tail from T_tails where T_tails.at = id), '')";
  test.each(
    some(/expr/, [
      ["a view", (named) => other.table(named("T_view"))],
      ["a query", (named) => ({ database: other.uri, query: named("select * from T_view") })],
      ["an expr", (named) => ({ ...other.table(named("T")), expr: { v: named(LOOKED_UP) } })],
    ]),
  )("%s", async (_, source) => {
    const { table, named, write } = await pair(
      `${filled("T")}; create table T_tails (at int, tail text); create view T_view as select id, ${LOOKED_UP} as v from T`,
    );
    const { run, warm } = secondRuns(folder.path(), one.table(table), source(named));
    await warm();
    await write("insert into T_tails values (2000, '!')");
    expect(await run()).toMatchObject({ marks: ["~2000"], reused: isOneSide });
  });

  test("a login that may not see row versions", async () => {
    const { table, named } = await pair();
    const database = await newLogin(other, named("grant select (id, v) on T to LOGIN"));
    await secondRuns(folder.path(), one.table(table), { database, table }).warm();
  });

  test("with no such side, a warning says why", async () => {
    const { run, write } = await pair(`create table T_x (); ${filled("T", ", 'T_x'::regclass as named")}`);
    expect((await run()).warnings).toEqual([expect.stringMatching(/^--incremental had no effect: left .* types can/)]);
    await write("alter table T_x rename to T_y");
    expect(await run({ samples: 1 })).toMatchObject({ rows: { changed: ROWS }, reused: 0 });
    expect((await run({ noKey: true, samples: 1 })).warnings.join()).toContain("it has no key");
  });
});

test("two tables of one database are hashed and not joined, unless a join is asked for", async () => {
  await one.run(`${filled("near")}; ${filled("by")}`);
  const { run, warm } = secondRuns(folder.path(), one.table("near"), one.table("by"));
  await warm();
  expect(await run({ algorithm: "joindiff" })).toMatchObject({
    reused: 0,
    warnings: ["--incremental had no effect with -a joindiff."],
  });
});

test("a paced run, and a dry one", async () => {
  const { run, warm, write, table, incremental } = await pair();
  const { algorithm } = await plan({ sources: [one.table(table), other.table(table)], incremental });
  expect([algorithm, existsSync(incremental)]).toEqual(["hashdiff", false]);
  const paced = { rowsPerSecond: 15_000 };
  await warm(paced);
  await write("update T set v = 'x' where id = 2000");
  expect((await run(paced)).marks).toEqual(["~2000"]);
});

test("each run reads the oldest twentieth afresh, and states the oldest age", async () => {
  const { run } = await pair(filled("T", "", 128 * 20 - 1));
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const days = [];
  for (let day = 0; day < 22; day++) {
    vi.setSystemTime(Date.UTC(2020, 0, 1 + day));
    const { cost } = await run();
    days.push((cost.oldest_reused_seconds ?? 0) / 86_400);
    if (day > 0) expect(Math.round(Number(cost.rows_reused) / 2 / 128)).toBe(19);
  }
  expect(days).toEqual([...Array(20).keys(), 19, 19]);
});

test("a run over many tables keeps the checksums of each", async () => {
  for (const { run } of [one, other]) await run(`create schema many; ${filled("many.a")}; ${filled("many.b")}`);
  const request = { sources: [one.table("many.*"), other.table("many.*")], incremental: folder.path("many") };
  await diffMany(request);
  await other.run("update many.b set v = 'x' where id = 2000");
  const { tables } = await diffMany(request);
  expect(tables.map(({ result, cost }) => [result, cost.rows_reused > ROWS])).toEqual([
    ["same", true],
    ["different", true],
  ]);
});
