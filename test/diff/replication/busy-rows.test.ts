import { beforeAll, expect, test, vi } from "vitest";
import { diff, diffMany } from "../../../src/index.js";
import { marks } from "../../support/compare.js";
import { runNow, useDatabase } from "../../support/databases.js";
import { isThorough } from "../../support/thorough.js";
import { diffWithHook, valuesOf, whenLogged } from "./cases.js";

// With the clock stopped, a row is followed for its full number of looks, however slow the machine.
const clock = vi.hoisted(() => ({ isStopped: false }));
vi.mock(import("../../../src/diff/live/pause.js"), async (original) => {
  const own = await original();
  return { ...own, now: () => (clock.isStopped ? 0 : own.now()) };
});

const [source, copy] = [useDatabase("postgresql"), useDatabase("mysql")];
const both = (statements: string) => Promise.all([source.run(statements), copy.run(statements)]);

beforeAll(() =>
  both(
    `create table busy (id int primary key, n int, note text); insert into busy values ${valuesOf(6, () => "0, 'fine'")}`,
  ),
);

/** Before each reading of the source's rows, the copy gets the last update, and the source a new one. */
function oneUpdateBehind(update: (n: number) => [onSource: string, onCopy: string]) {
  let [n, waiting] = [0, "do 0"];
  return async (query: string) => {
    if (!/dd_1\b/.test(query) || !query.includes('"busy"')) return;
    const [due, [onSource, onCopy]] = [waiting, update(++n)];
    waiting = onCopy;
    await Promise.all([copy.run(due), source.run(onSource)]);
  };
}

const update = (n: number, ids: string) => `update busy set n = ${n} where id in (${ids})`;

test("a row that is never the same at one moment is confirmed, unless it is also corrupt", async () => {
  await copy.run("update busy set note = 'wrong' where id = 1; delete from busy where id = 2");
  const beforeQuery = oneUpdateBehind((n) => [update(n, "0, 1, 2"), update(n, "0, 1")]);
  const result = await diffWithHook({ sources: [source.table("busy"), copy.table("busy")], recheck: 0, beforeQuery });
  expect([marks(result), result.rows.pending, result.rows.unchanged]).toEqual([["-2", "~1"], 0, 4]);
});

test("where keys cannot be listed, a cell that stays wrong is still found", async () => {
  const beforeQuery = oneUpdateBehind((n) => [update(100 + n, "0, 1, 2"), update(100 + n, "0, 1")]);
  const sources = [source.table("busy"), copy.table("busy")].map((side) => ({ ...side, expr: "id=id + 0.5" }));
  const result = await diffWithHook({ sources, key: "id", recheck: 0, beforeQuery });
  expect([marks(result), result.rows.pending]).toEqual([["-2.5", "~1.5"], 1]);
});

test("with no key, rows that change between looks are a gap", async () => {
  const beforeQuery = oneUpdateBehind((n) => [update(200 + n, "0"), update(200 + n, "0")]);
  const sources = [source.table("busy"), copy.table("busy")];
  const { gaps } = await diffWithHook({ sources, noKey: true, where: "id = 0", recheck: 0, beforeQuery });
  expect(gaps).toMatchObject([{ kind: "moving_rows" }]);
});

test("a row that changed again just before the second look is confirmed by its first version", async () => {
  await source.run(update(300, "3"));
  const catchUp = whenLogged("Looking again", () => {
    runNow(source, update(301, "3"));
    runNow(copy, update(300, "3"));
  });
  const result = await diff({
    sources: [source.table("busy"), copy.table("busy")],
    where: "id = 3",
    recheck: 0,
    ...catchUp,
  });
  expect([result.result, result.rows.unchanged]).toEqual(["same", 1]);
});

test.runIf(isThorough)(
  "a row whose only wrong cell is the busy one is found, and a sound one is not",
  async ({ onTestFinished }) => {
    clock.isStopped = true;
    onTestFinished(() => {
      clock.isStopped = false;
    });
    await copy.run(update(-1, "4, 5"));
    const wandering = (n: number) => 1000 + ((n * 7919) % 1009);
    let readings = 0;
    async function beforeQuery(query: string) {
      if (!/dd_1\b/.test(query) || !query.includes('"busy"') || readings++ % 4 > 0) return;
      await source.run(update(wandering(readings), "4, 5"));
      await copy.run(`${update(wandering(readings - 4), "4")}; ${update(-wandering(readings), "5")}`);
    }
    const sources = [source.table("busy"), copy.table("busy")];
    const result = await diffWithHook({ sources, where: "id > 3", recheck: 0, beforeQuery });
    expect([marks(result), result.rows.pending, result.rows.unchanged]).toEqual([["~5"], 0, 1]);
  },
);

test("tables wait at the same time, however many they are", async () => {
  const tables = Array.from({ length: 8 }, (_, index) => `create table t${index} (id int primary key);`);
  await both(tables.join(""));
  await source.run(tables.map((_, index) => `insert into t${index} values (1);`).join(""));
  const stop = new AbortController();
  let waiting = 0;
  const onLog = (_: string, message: string) =>
    message.startsWith("Looking again") && ++waiting === tables.length && stop.abort();
  const run = diffMany({ sources: [source.table("t*"), copy.table("t*")], recheck: "1d", signal: stop.signal, onLog });
  await expect(run).rejects.toMatchObject({ code: "CANCELLED" });
});
