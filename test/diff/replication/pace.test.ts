import { expect, test, vi } from "vitest";
import { Pace } from "../../../src/diff/live/pace.js";
import { diff } from "../../../src/index.js";
import { marks } from "../../support/compare.js";
import { useDatabase } from "../../support/databases.js";
import { diffWithHook, valuesOf } from "./cases.js";

const [source, copy] = [useDatabase("postgresql"), useDatabase("mysql")];
const both = (statements: string) => Promise.all([source.run(statements), copy.run(statements)]);
const ROWS = 400;

test("the tables of a run share one pace, and what was not read is given back", async () => {
  let clock = 0;
  const time = vi.spyOn(performance, "now").mockImplementation(() => clock);
  const run = { signal: new AbortController().signal, log() {}, onProgress() {} };
  const [one, other] = [new Pace(run, 100), new Pace(run, 100)];
  try {
    await one.take(1000);
    const taken = other.take(1).then(() => clock);
    one.correct(-500);
    for (clock = 4999; clock <= 5000; clock++) await new Promise((resolve) => setTimeout(resolve, 120));
    expect(await taken).toBeGreaterThanOrEqual(5000);
  } finally {
    time.mockRestore();
  }
});

test.each([
  ["an indexed number", "id int primary key", (id: number) => `${1000 + id}`, "1"],
  ["indexed text", "id varchar(9) primary key", (id: number) => `'k${1000 + id}'`, "'a'"],
  ["a number with no index", "id int", (id: number) => `${1000 + id}`, "1"],
])("by %s, a damaged row that moves into a slice that has been read is found", async (_, key, spelled, least) => {
  const rows = Array.from({ length: ROWS }, (_, id) => `(${spelled(id)}, 0)`);
  await both(`drop table if exists moving; create table moving (${key}, v int); insert into moving values ${rows}`);
  await copy.run(`update moving set v = 1 where id in (${spelled(200)}, ${spelled(ROWS - 1)})`);
  let [slices, hasMoved] = [0, false];
  const result = await diffWithHook({
    sources: [source.table("moving"), copy.table("moving")],
    key: "id",
    threads: 1,
    rowsPerSecond: ROWS * 2.5,
    onProgress: ({ done }) => done > 0 && slices++,
    // Before the first query of a slice, its snapshot is open already. So the move is seen from the third slice on.
    async beforeQuery() {
      if (slices === 0 || hasMoved) return;
      hasMoved = true;
      await both(`update moving set id = ${least} where id = ${spelled(ROWS - 1)}`);
    },
  });
  expect(slices).toBeGreaterThan(2);
  expect(marks(result)).toEqual([least, spelled(200)].map((id) => `~${id.replaceAll("'", "")}`));
  expect([result.rows.unchanged, result.gaps]).toEqual([ROWS - 2, []]);
});

test.each([{ noKey: true }, { noKey: true, asText: "id" }, { key: "v,id" }, { algorithm: "joindiff" } as const])(
  "%o is read in slices too",
  async (options) => {
    await source.run(`drop table if exists a, b; create table a (id int primary key, v int); create table b (like a including all);
    insert into a values ${valuesOf(ROWS, () => "0")}; insert into b select * from a where id <> 7`);
    let slices = 0;
    const onProgress = () => void slices++;
    const sources = [source.table("a"), source.table("b")];
    const { rows } = await diff({ sources, rowsPerSecond: ROWS * 2.5, onProgress, ...options });
    expect([rows.removed, rows.unchanged, slices > 3]).toEqual([1, ROWS - 1, true]);
  },
);

test("rows that only stale statistics have are not waited for", async () => {
  await source.run(`create table shrunk as select md5((n / 2)::text) as id from generate_series(1, 20) n;
    update pg_class set reltuples = 600000 where oid = 'shrunk'::regclass`);
  const spies = [vi.spyOn(Pace.prototype, "take"), vi.spyOn(Pace.prototype, "correct")];
  try {
    const sources = [source.table("shrunk"), source.table("shrunk")];
    const { rows } = await diff({ sources, key: "id", algorithm: "joindiff", rowsPerSecond: 1e7 });
    const booked = spies.flatMap((spy) => spy.mock.calls).reduce((sum, [rows]) => sum + rows, 0);
    expect([rows.unchanged, booked < 100]).toEqual([20, true]);
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
});
