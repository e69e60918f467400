import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sql } from "../../adapters/sql.js";
import { type DiffOptions, diff, diffMany, historyToHtml, readHistory } from "../../src/index.js";
import { MOST_KEYS, MOST_RUNS } from "../../src/model/history.js";
import { withStore } from "../../src/workflows/history/store.js";
import { runCommand } from "../support/command.js";
import { useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";

const database = useDatabase("postgresql");
const folder = useFolder();

async function pair(name: string, rows = 40) {
  await database.run(`create table ${name} (id int primary key, a text, b int, at timestamp);
    insert into ${name} select n, 'value' || n, n, '2020-01-01' from generate_series(1, ${rows}) n;
    create table ${name}_copy (like ${name} including all); insert into ${name}_copy table ${name}`);
  const history = folder.path(name);
  const sources = [database.table(name), database.table(`${name}_copy`)];
  return {
    history,
    change: (how: string) => database.run(how.replaceAll("COPY", `${name}_copy`)),
    record: (options: Partial<DiffOptions> = {}) => diff({ sources, history, ...options }),
    statuses: async () => (await readHistory({ history })).keys.map(({ key, status }) => `${key.id} ${status}`),
    edit: (statement: ReturnType<typeof sql>) => withStore({ folder: history }, "write", (run) => run(statement)),
  };
}

test("it says when each key was first seen, that it healed, and that it came back", async () => {
  const { history, change, record, statuses, edit } = await pair("story");
  await change("update COPY set a = '<b>x' where id = 3; delete from COPY where id = 7");
  await record({ samples: 1 });
  await edit(sql`update keys set first_seen = first_seen - 3600000; update comparisons set since = since - 3600000`);
  const [{ first_seen }] = (await readHistory({ history })).keys;
  await change("insert into COPY select * from story where id = 7");
  await record();
  await change("delete from COPY where id = 7");
  await record();
  expect(await statuses()).toEqual(["3 open", "7 healed", "7 open"]);
  const found = await readHistory({ history });
  expect(found.keys[0]).toMatchObject({ first_seen, runs: 3, kind: "changed", columns: ["a"], healed_at: null });
  expect(found.comparisons).toMatchObject([{ name: "story", result: "different", since: first_seen }]);
  expect(found.runs.map(({ rows }) => rows?.removed)).toEqual([1, 0, 1]);
  expect(historyToHtml(found)).toMatch(/<svg.*id=3.*healed/s);
});

test("no run that could have missed a key heals it", async () => {
  const { change, record, statuses } = await pair("doubt");
  await change("update COPY set b = b + 1 where id in (1, 40)");
  await record();
  await change("update COPY set at = now() at time zone 'utc' where id = 40");
  const partial: Partial<DiffOptions>[] = [
    { limit: 1 },
    { sample: 2, seed: 1 },
    { where: "id < 40" },
    { ignoreColumns: ["b", "at"] },
    { toleranceAbs: "b=1", ignoreColumns: "at" },
    { updateColumn: "at", minAge: "1h" },
    { updateColumn: "at", maxAge: "1h" },
    { mode: "schema" },
    { noKey: true },
    { where: "1 / 0 = 1" },
  ];
  for (const options of partial) {
    await record(options).catch((error) => expect(error.code).toBe("QUERY_FAILED"));
    expect((await statuses()).join(), JSON.stringify(options)).toMatch(/^1 (open|unconfirmed),40 (open|unconfirmed)$/);
  }
  await change("update COPY set b = id, at = '2020-01-01'");
  await record();
  expect(await statuses()).toEqual(["1 healed", "40 healed"]);
});

test("a comparison that always has a filter heals its keys, but not those of other tables in the folder", async () => {
  const { history, change, record, statuses } = await pair("narrow");
  await change("update COPY set b = 0 where id = 2");
  const options = { where: "id < 9", ignoreColumns: "at" };
  await record(options);
  await diff({ sources: [database.table("narrow"), database.table("narrow")], history });
  expect(await statuses()).toEqual(["2 open"]);
  await change("update COPY set b = id");
  await record(options);
  expect(await statuses()).toEqual(["2 healed"]);
});

test("no value but an unmasked key is stored, and no password", async () => {
  const history = folder.path("masked");
  const sources = [[{ email: "ada@secret", pin: "hush-1" }], [{ email: "ada@secret", pin: "hush-2" }]];
  await diff({ sources, history, key: "email", mask: "email" });
  await diff({ sources, history });
  const failing = { database: database.uri.replace(/(:\w*)?@/, ":hunter22@"), table: "absent" };
  await expect(diff({ sources: [failing, failing], history })).rejects.toThrow();
  const found = await readHistory({ history });
  expect([found.runs.map(({ result }) => result), found.keys]).toEqual([["different", "different", "error"], []]);
  expect(JSON.stringify(found) + readFileSync(`${history}/history.duckdb`, "latin1")).not.toMatch(
    /secret|hush|hunter22/,
  );
  await diff({ sources, history, key: "email" });
  expect((await readHistory({ history })).keys).toHaveLength(1);
  await diff({ sources, history, key: "email", mask: "email" });
  expect((await readHistory({ history })).keys).toEqual([]);
});

test.runIf(isThorough)(
  "runs and keys are bounded by age and by number, and keys past the limit heal nothing",
  async () => {
    const { history, change, record, statuses, edit } = await pair("bounded", MOST_KEYS + 5);
    await change(`update COPY set b = 0 where id = ${MOST_KEYS + 5}`);
    await record();
    await change(`update COPY set b = 0`);
    await edit(sql`update comparisons set serial = ${MOST_RUNS}`);
    await record();
    const found = await readHistory({ history });
    expect([found.runs.length, found.keys.length]).toEqual([1, MOST_KEYS]);
    expect(found.keys.filter(({ healed_at }) => healed_at)).toEqual([]);
    await edit(sql`update keys set last_seen = last_seen - 7200000; update runs set started = started - 7200000`);
    await record({ historyKeep: "1h", where: "id = 1" });
    expect([await statuses(), (await readHistory({ history })).runs.length]).toEqual([["1 open"], 1]);
  },
);

test("each table of many has its own history, and a run that fails as a whole fails them all", async () => {
  await database.run(`create schema l; create schema r; create table l.a (id int primary key); create table l.b (like l.a);
    create table r.a (like l.a); insert into l.a values (1)`);
  const history = folder.path("many");
  const runs = { shop: { sources: [database.table("l.*"), database.table("r.*")] } };
  await diffMany({ runs, history });
  await diffMany({ runs, history, mask: "absent" });
  const found = await readHistory({ history });
  const results = found.runs.map(({ name, result }) => `${name} ${result}`);
  expect(results.sort()).toEqual(["shop/a different", "shop/a error", "shop/b error", "shop/b missing"]);
  expect(found.keys).toMatchObject([{ name: "shop/a", key: { id: "1" }, status: "unconfirmed" }]);
  expect((await readHistory({ history, names: ["b"] })).comparisons).toMatchObject([{ name: "shop/b" }]);
  await expect(readHistory({ history, names: ["shop/c"] })).rejects.toThrow(/It has: shop\/a/);
});

describe("the store", () => {
  const history = folder.path("shared");
  const files = () => [folder.write("l.csv", "id\n1\n"), folder.write("r.csv", "id\n2\n")];

  test("takes runs from processes that start together, and the command reads them", async () => {
    const args = [...files(), "-k", "id", "--history", history];
    const sources = files();
    const [first, second] = await Promise.all([
      runCommand(args),
      runCommand(args),
      diff({ sources, key: "id", history }),
    ]);
    expect([first.status, second.status]).toEqual([2, 2]);
    const { stdout } = await runCommand(["history", "--history", history]);
    expect(stdout).toMatch(/Different since.* 3 +different +2\n.*id=1 +open +removed/s);
  });

  test("is refused if it is absent, damaged or of a later version, before any comparison", async () => {
    await expect(readHistory({ history: folder.path("absent") })).rejects.toMatchObject({ code: "FILE_NOT_FOUND" });
    expect(existsSync(folder.path("absent"))).toBe(false);
    folder.write("damaged/history.duckdb", "not a database");
    await expect(diff({ sources: ["no.csv", "no.csv"], history: folder.path("damaged") })).rejects.toThrow(
      /move it away/,
    );
    await withStore({ folder: history }, "write", (run) => run(sql`update about set version = 2`));
    await expect(readHistory({ history })).rejects.toThrow(/a later datadiff/);
  });
});
