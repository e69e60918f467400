import { cpSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { Section } from "../../../src/diff/incremental/section.js";
import { Store } from "../../../src/diff/incremental/store.js";
import { useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { filled, ROWS, secondRuns } from "./second-runs.js";

const database = useDatabase("postgresql");
const folder = useFolder();
beforeAll(
  async () =>
    void (await database.run(`${filled("a")}; ${filled("b")}; ${filled("c")}; delete from c where id % 1000 = 0`)),
);

const runs = (right = "b") => secondRuns(folder.path(), database.table("a"), database.table(right));
const filesIn = (path: string) => readdirSync(path).map((name) => join(path, name));

test.each<[string, (text: string) => string, string]>([
  ["cut short", (text) => text.slice(0, 300), "is damaged"],
  [
    "with one letter changed",
    (text) => text.replace(/.(?=.{99}\n)/, (letter) => (letter === "A" ? "B" : "A")),
    "is damaged",
  ],
  ["of something else", () => "null", "is damaged"],
  ["of a later version", (text) => text.replace('"version":2', '"version":3'), "another version"],
])("a file %s gets a warning and a fresh start", async (_, spoil, warning) => {
  const { run, incremental } = runs();
  await run();
  for (const path of filesIn(incremental)) writeFileSync(path, spoil(readFileSync(path, "utf8")));
  const warnings = Array(2).fill(expect.stringContaining(warning));
  expect(await run()).toMatchObject({ result: "same", reused: 0, warnings });
  expect(await run()).toMatchObject({ reused: expect.toSatisfy((rows) => rows > ROWS), warnings: [] });
});

test.each([1, 2])("a file of version %i opens whole, and its oldest entry falls due", async (version) => {
  const copy = folder.path(`version-${version}`);
  cpSync(new URL(`version-${version}`, import.meta.url), copy, { recursive: true });
  const store = await Store.open(copy, ["server", ["public", "orders"]], "every column");
  const section = store.section("a secret");
  expect([store.warning, store.layout]).toEqual([undefined, { widths: ["key 128"] }]);
  expect(["-5\t128", "7\t128", "9\t3"].map((versions) => section.reuse(versions))).toEqual([
    "-5\t128\t11\t1700000002000",
    undefined,
    "9\t3\t0a9f\t2\t1700000003000",
  ]);
});

test("entries fall due in turn, whatever the clock said when they were hashed", () => {
  const entryOf = (marks: number, time: number) => `${marks}\t128\tabc\t${time}`;
  const all = [...Array(40).keys()];
  let stored = all.map((marks) => entryOf(marks, marks % 2 ? 0 : 9e15));
  const renewed = [];
  for (let run = 0; run < 20; run++) {
    const section = new Section(`${stored.join("\n")}\n`);
    const due = all.filter((marks) => !section.reuse(`${marks}\t128`));
    for (const marks of due) section.add(entryOf(marks, 1000 - run));
    renewed.push(...due);
    stored = section.entries(true);
  }
  expect(renewed).toEqual(all);
});

test("runs at once share a folder", async () => {
  const { run, incremental } = runs("c");
  for (const _ of [1, 2]) {
    for (const result of await Promise.all([run(), run(), run()]))
      expect(result).toMatchObject({ marks: ["-1000", "-2000", "-3000"], warnings: [] });
  }
  expect((await run()).reused).toBeGreaterThan(ROWS);
  expect(filesIn(incremental)).toHaveLength(2);
});

test("a checksum that changed with no write is reported, and nothing stored is trusted", async () => {
  const { run } = runs();
  const { entries } = Section.prototype;
  const spy = vi.spyOn(Section.prototype, "entries").mockImplementation(function (isWhole) {
    return entries.call(this, isWhole).map((entry) => entry.split("\t").with(2, "1").join("\t"));
  });
  await run().finally(() => spy.mockRestore());
  expect(await run()).toMatchObject({ reused: 0, warnings: Array(2).fill(expect.stringContaining("damaged storage")) });
});

test("it holds no checksum in the clear, no masked key and no password", async () => {
  await database.run(`create table people as select 'secret' || id as name from generate_series(1, ${ROWS}) id;
    alter table people add primary key (name)`);
  const source = { database: database.uri.replace("@", ":hunter2@"), table: "people" };
  const { warm, incremental } = secondRuns(folder.path(), source, source, { mask: ["name"], bisectionThreshold: 100 });
  await warm();
  for (const path of filesIn(incremental)) {
    const text = readFileSync(path, "utf8");
    const opened = Object.values<string>(JSON.parse(text).content.sections).map((sealed) => atob(sealed));
    expect(text + opened).not.toMatch(/secret|hunter2|\d{15}\t/);
  }
});

test("it does not grow with the writes, and unused files go", async () => {
  await database.run(filled("busy"));
  const { run, incremental } = runs("busy");
  const bytes = () => filesIn(incremental).reduce((sum, path) => sum + readFileSync(path).length, 0);
  await run();
  const before = bytes();
  for (const _ of [1, 2]) await database.run("update busy set v = v").then(() => run());
  expect(bytes()).toBeLessThan(before * 1.1);

  const stale = (table: string, choice: number) =>
    `checksums-${table.repeat(24)}-${String(choice).padStart(24, "0")}.json`;
  const [old, foreign] = [stale("a", 0), "notes.json"].map((name) => join(incremental, name));
  for (const path of [old, foreign]) writeFileSync(path, "");
  for (const path of [old, foreign]) utimesSync(path, 0, 0);
  for (let choice = 0; choice < 40; choice++) writeFileSync(join(incremental, stale("b", choice)), "");
  await run();
  expect([existsSync(old), existsSync(foreign), filesIn(incremental).length]).toEqual([false, true, 2 + 1 + 32]);
});

test("a folder that cannot be made is refused", async () => {
  const incremental = folder.write("a-file", "");
  await expect(runs().run({ incremental })).rejects.toMatchObject({ code: "WRITE_FAILED" });
});
