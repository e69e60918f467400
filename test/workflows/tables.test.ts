import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { diff, diffMany, exitCode, type Result, type RunResult, toText } from "../../src/index.js";
import { changeUri } from "../servers/index.js";
import { runCommand, startCommand } from "../support/command.js";
import { newLogin, uniqueName, useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { startProxy } from "../support/proxy.js";

const { postgresql, mysql, duckdb } = useDatabases();
const folder = useFolder();
const sources = [mysql.table(`${mysql.name}.*`), postgresql.table("public.*")];

const verdicts = ({ tables }: RunResult) => Object.fromEntries(tables.map(({ name, result }) => [name, result]));

beforeAll(async () => {
  await mysql.run(`create table Orders (id int primary key, v int, synced int); insert into Orders values (1, 1, 1), (2, 2, 2);
    create table events (id int primary key); insert into events values (1), (200);
    create table customers (id int primary key); create table broken (id int); insert into broken values (1)`);
  await postgresql.run(`create table orders (id int primary key, v int, synced int); insert into orders values (1, 1, 0), (2, 3, 0);
    create table events (id int primary key) partition by range (id);
    create table events_a partition of events for values from (0) to (100); create table events_b partition of events default;
    insert into events values (1), (200); create table clients (id int primary key);
    create view broken as select 1 / (id - id) as id from events`);
});

test("tables pair by name, partitions count once, and one failure stops nothing", async () => {
  const progress: string[] = [];
  const run = await diffMany({
    sources,
    onProgress: ({ unit, done, total }) => unit === "tables" && progress.push(`${done}/${total}`),
  });
  expect(verdicts(run)).toEqual({
    Orders: "different",
    events: "same",
    customers: "missing",
    clients: "new",
    broken: "error",
  });
  expect([exitCode(run), progress.at(-1)]).toEqual([1, "3/3"]);
  expect(toText(run)).toMatch(
    /broken +error\n +customers +missing\n +Orders +different.*\n +clients +new\n +events +same/,
  );
});

test("tables that the first login cannot see are a gap", async () => {
  const username = uniqueName("narrow");
  await mysql.run(`create user ${username} identified by 'pw'; grant select on ${mysql.name}.events to ${username}`);
  onTestFinished(async () => void (await mysql.run(`drop user ${username}`)));
  const narrow = { database: changeUri(mysql.uri, { username, password: "pw" }), table: "*" };
  const run = await diffMany({ sources: [narrow, postgresql.table("public.*")], failOn: "new" });
  expect(toText(run)).toMatch(
    /^Same in the 1 table compared; tables may be hidden from a login; 3 new, and not compared.*Not seen.*clients.*hidden/s,
  );
  expect(exitCode(run)).toBe(2);
});

test("tables have settings of their own, which the summary states", async () => {
  const tables = { customers: { 2: { table: "clients" } }, "ord*": { ignoreColumns: "v" } };
  const run = await diffMany({ sources, tables, excludeTables: "bro*", ignoreColumns: "synced" });
  expect(verdicts(run)).toEqual({ Orders: "same", events: "same", customers: "same" });
  expect(toText(run)).toMatch(/Orders +same .* ignored synced, v\n.*excluded bro\*/s);
});

test("the terms for passing apply to each table", async () => {
  const options = { sources, excludeTables: "broken" };
  expect(exitCode(await diffMany({ ...options, failOn: "added" }))).toBe(0);
  expect(exitCode(await diffMany({ ...options, maxDifferences: 2 }))).toBe(2);
});

test("what would compare nothing, or hide nothing, is an error", async () => {
  await expect(diffMany({ sources: [mysql.table("nothing*"), postgresql.table("*")] })).rejects.toThrow(
    "No table matches",
  );
  await expect(diffMany({ sources, excludeTables: "*" })).rejects.toThrow("leaves no table");
  await expect(diffMany({ sources, mask: "syncd" })).rejects.toThrow('Did you mean "synced"');
  await expect(diffMany({ sources: [mysql.table("*"), postgresql.table("orders")] })).rejects.toThrow(
    "not a set of tables",
  );
  await expect(diff({ sources })).rejects.toThrow("diffMany");
});

test("a folder of files is set against a schema, whose keys serve", async () => {
  await duckdb.run(`create table events (id int primary key); insert into events values (1); create table orders (id int primary key, v int);
    insert into orders values (1, 5); copy events to '${folder.write("export/EVENTS.parquet", "")}'`);
  folder.write("export/orders.csv", "id,v\n1,6\n");
  folder.write("export/extra.csv", "id\n1\n");
  const run = await diffMany({ sources: [folder.path("export"), duckdb.table("*")] });
  expect(verdicts(run)).toEqual({ EVENTS: "same", orders: "different", extra: "missing" });
  expect(run.tables.find(({ name }) => name === "orders")).toMatchObject({ key: ["id"], rows: { changed: 1 } });
  const some = await diffMany({ sources: [duckdb.table("main.*"), folder.path("export/*.csv")] });
  expect(verdicts(some)).toEqual({ events: "missing", orders: "different", extra: "new" });
});

test("many tables keep to one budget of connections", async () => {
  const tables = Array.from({ length: 20 }, (_, n) => `create table many.t${n} as select ${n} as id;`);
  await postgresql.run(`create schema many; ${tables.join("")}`);
  const proxy = await startProxy(postgresql.uri, { record: true });
  const run = await diffMany({
    sources: [{ database: proxy.uri, table: "many.*" }, postgresql.table("many.*")],
    threads: 2,
  });
  await proxy.stop();
  expect([run.result, run.tables.length]).toEqual(["same", 20]);
  expect(proxy.sent().filter((sent) => sent.includes("select")).length).toBeLessThanOrEqual(2);
});

test("--all and repeated --run make one report of several runs", async () => {
  const sides = (table: string) => `1.table = "${table}"\n2.table = "${table}"`;
  const toml = `[run.default]\n1.database = "${mysql.uri}"\n2.database = "${postgresql.uri}"
    [run.one]\n${sides("events")}\n[run.some]\n${sides("ord*")}\n[run.some.tables.orders]\nignore = ["v", "synced"]
    [run.lost]\n${sides("nothing*")}`;
  const conf = folder.write("runs.toml", toml);
  const all = await runCommand(["--conf", conf, "--all", "--json"]);
  expect([all.status, verdicts(JSON.parse(all.stdout))]).toEqual([
    1,
    { one: "same", "some/Orders": "same", lost: "error" },
  ]);
  const planned = await runCommand(["--conf", conf, "--run", "one", "--run", "some", "--dry-run"]);
  expect([planned.status, planned.stdout]).toEqual([0, expect.stringContaining("some/Orders")]);
});

describe("--resume", () => {
  const stable = (run: RunResult) =>
    run.tables.map((table) => ({
      ...table,
      cost: undefined,
      gaps: undefined,
      settings: { ...(table as Result).settings, started_at: undefined },
    }));
  const filesIn = (state: string) =>
    existsSync(state) ? readdirSync(state, { recursive: true, encoding: "utf8" }) : [];

  test("goes on after kill -9, with finished tables and slices, to the same result", async () => {
    const fill = (
      schema: string,
      v: string,
    ) => `create schema ${schema}; create table ${schema}.small as select 1 as id;
      create table ${schema}.big as select id, ${v} as v from generate_series(1, 400000) id;
      alter table ${schema}.big add primary key (id); analyze ${schema}.big;`;
    await postgresql.run(`${fill("was", "0") + fill("now", "(id % 50000 = 7)::int")}select pg_stat_force_next_flush()`);
    const state = folder.path("state");
    const hasSlice = () => filesIn(state).some((name) => /slice-\w+\.json$/.test(name));
    const hasTable = () => filesIn(state).some((name) => /^table-\w+\.json$/.test(name));
    let isHeld = true;
    const proxy = await startProxy(postgresql.uri, {
      // A differing row of the last slice never arrives, so the big table cannot finish.
      intercept: (chunk) => (isHeld && chunk.includes("350007\t0\n") ? "hang" : undefined),
    });
    const password = new URL(postgresql.uri).password || "open-sesame";
    const args = [changeUri(proxy.uri, { password }), "was.*", postgresql.uri, "now.*", "-j", "8", "--json"];
    const { child, finished } = startCommand([...args, "--resume", state, "--temp-dir", folder.root]);
    while (!(hasSlice() && hasTable()) && child.exitCode === null) await delay(20);
    child.kill("SIGKILL");
    expect((await finished).signal).toBe("SIGKILL");
    const files = filesIn(state).filter((name) => statSync(`${state}/${name}`).isFile());
    expect(files.filter((name) => readFileSync(`${state}/${name}`).includes(password))).toEqual([]);

    isHeld = false;
    const [resumed, whole] = await Promise.all([runCommand([...args, "--resume", state]), runCommand(args)]);
    await proxy.stop();
    expect(resumed.stderr).toMatch(/Took 1 table and [12] slices? from/);
    expect(JSON.parse(resumed.stdout).tables[0].rows).toMatchObject({ changed: 8, unchanged: 399_992 });
    expect(stable(JSON.parse(resumed.stdout))).toEqual(stable(JSON.parse(whole.stdout)));
  });
});

describe("what has no row to show for it", () => {
  const [one, two] = [folder.path("rowless/one"), folder.path("rowless/two")];
  beforeAll(() => {
    for (const file of ["one/t.csv", "two/t.csv", "two/extra.csv", "one/_audit/p.csv"])
      folder.write(`rowless/${file}`, "id\n1\n");
  });

  test("a run among several fails on a new table by its own terms, and is told what it leaves alone", async () => {
    await postgresql.run(
      "create schema rowless; create table rowless.t as select 1 id; create table rowless.extra (id int)",
    );
    const notices: string[] = [];
    const runs = {
      own: { sources: [one, postgresql.table("rowless.*")], failOn: "new", out: folder.path("own.json") },
    } as const;
    expect(exitCode(await diffMany({ runs, onLog: (_, message) => notices.push(message) }))).toBe(2);
    expect(notices.join()).toMatch(/has its own out.*own\.json was left as it was/);
    expect(notices.join()).toMatch(/Not taken as tables.*_audit/);
  });

  test("a plain report names a missing table, and a column on one side", async () => {
    const out = folder.path("rowless.diff");
    await diffMany({ sources: [two, one], out });
    expect(readFileSync(out, "utf8")).toMatch(/^# Different.*\n# extra: It is not in right/);
    await diff({ sources: [[{ id: 1, v: 1 }], [{ id: 1 }]], out });
    expect(readFileSync(out, "utf8")).toMatch(/^# Different.*1 column on one side only/);
  });
});

test("tables that are hidden from both logins are a gap", async () => {
  async function seenWith(grant: string) {
    const database = await newLogin(mysql, `grant select on ${mysql.name}.${grant} to LOGIN`);
    const source = { database, table: "cust*" };
    const run = await diffMany({ sources: [source, source], failOn: "gaps" });
    return [exitCode(run), toText(run).split("\n")[0]];
  }
  expect(await seenWith("customers")).toEqual([2, "Same in the 1 table compared; tables may be hidden from a login."]);
  expect(await seenWith("*")).toEqual([0, "Same: 1 table (1 same)."]);
});

test("a run fails on its own hidden tables, and not on another's", async () => {
  const narrow = {
    database: await newLogin(mysql, `grant select on ${mysql.name}.customers to LOGIN`),
    table: "cust*",
  };
  const [hidden, seen] = [narrow, mysql.table("cust*")].map((source) => ({ sources: [source, source] }));
  expect(exitCode(await diffMany({ runs: { hidden, seen: { ...seen, failOn: "gaps" } } }))).toBe(0);
  expect(exitCode(await diffMany({ runs: { hidden: { ...hidden, failOn: "gaps" }, seen } }))).toBe(2);
});
