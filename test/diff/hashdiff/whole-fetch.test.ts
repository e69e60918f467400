import { existsSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as spools from "../../../adapters/spool.js";
import { Judge } from "../../../src/diff/judge/judge.js";
import { compare, marks, type Options } from "../../support/compare.js";
import { uniqueName, useDatabase } from "../../support/databases.js";
import { startProxy } from "../../support/proxy.js";

const [postgresql, other, mysql] = [useDatabase("postgresql"), useDatabase("postgresql"), useDatabase("mysql")];
const ROWS = 900;
const NOTE = "fetching every row costs less";

/** On a clock that stands still, every link is fast. */
function stopClock() {
  const spy = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => spy.mockRestore());
}

const overstated = (table: string, rows = 600_000) =>
  `update pg_class set reltuples = ${rows} where oid = '${table}'::regclass`;

/** Equal rows in opposite orders, and then some more on each side. PostgreSQL's statistics say that they are many. */
async function tables(left: string[] = [], right: string[] = []) {
  const table = uniqueName("t");
  const common = Array.from({ length: ROWS }, (_, id) => `('k${id}', ${id % 3 ? `'a\tb\n${id}'` : "null"})`);
  const filled = (rows: string[]) => `create table ${table} (id varchar(20), v text);
    insert into ${table} values ${rows}`;
  await postgresql.run(`${filled([...left, ...common])}; ${overstated(table)}`);
  await mysql.run(filled([...common.toReversed(), ...right]));
  return [postgresql.table(table), mysql.table(table)] as const;
}

async function watched(sources: readonly [object, object], options: Options = { key: ["id"] }) {
  const [log, judged] = [[] as string[], [0, 0]];
  const { accept } = Judge.prototype;
  const spy = vi.spyOn(Judge.prototype, "accept").mockImplementation(function (evidence) {
    for (const { side, spool } of evidence.fetched) judged[side] += spool.rows;
    return accept.call(this, evidence);
  });
  const onLog = (_: string, message: string) => log.push(message);
  const result = await compare(...sources, { ...options, onLog }).finally(() => spy.mockRestore());
  return { result, judged, log: log.join("\n") };
}

describe("over fast links, tables with no index are fetched whole", () => {
  test("and only their unequal rows are judged", async () => {
    stopClock();
    const sources = await tables(
      ["('c', '1')", "('gone', '')", "('n', null)"],
      ["('c', '2')", "('n', '')", "('new', '')"],
    );
    const { result, judged, log } = await watched(sources);
    expect(marks(result)).toEqual(["+new", "-gone", "~c", "~n"]);
    expect([judged, result.rows.unchanged, result.cost.rows_fetched]).toEqual([[3, 3], ROWS, 2 * (ROWS + 3)]);
    expect(log).toContain(NOTE);
  });

  test("and so are the rows of a key that repeats on either side", async () => {
    stopClock();
    const [twice, nulls] = [Array(2).fill("('both', '')"), Array(2).fill("(null, '')")];
    const sources = await tables([...twice, ...nulls, "('k1', 'more')"], [...twice, ...nulls, "('k0', null)"]);
    const { result } = await watched(sources);
    expect(marks(result)).toEqual(["+k0", "-k1"]);
    expect(result.sources.map(({ duplicate_keys }) => duplicate_keys)).toEqual([3, 3]);
  });

  test("and all rows, where one is too long to index", async () => {
    stopClock();
    const table = uniqueName("t");
    const filled = (last: string) => `create table ${table} (id int, v text); ${overstated(table)};
      insert into ${table} values (1, 'a'), (2, repeat('x', 2000000) || '${last}'), (3, 'b')`;
    await Promise.all([postgresql.run(filled("y")), other.run(filled("z"))]);
    const { result, judged } = await watched([postgresql.table(table), other.table(table)], { noKey: true });
    expect([result.rows, judged]).toMatchObject([{ removed: 1, added: 1, unchanged: 2 }, [3, 3]]);
  });

  test("with no key, copies of a row are counted", async () => {
    stopClock();
    const sources = await tables(Array(3).fill("('x', '')"), Array(2).fill("('x', '')"));
    const { result, judged, log } = await watched(sources, { noKey: true });
    expect(result.rows).toMatchObject({ removed: 1, added: 0, unchanged: ROWS + 2 });
    expect([judged[0] < 10, log.includes(NOTE)]).toEqual([true, true]);
  });

  test("until one proves far larger than its statistics say", async () => {
    stopClock();
    const filled = (rows: number) => `create unlogged table stale with (autovacuum_enabled = off) as
      select generate_series(1, ${rows}) as id; ${overstated("stale", 500_000)}`;
    await Promise.all([postgresql.run(filled(1_000_000)), other.run(filled(1_000_001))]);
    const { result, log } = await watched([postgresql.table("stale"), other.table("stale")], { noKey: true });
    expect(result.rows).toMatchObject({ added: 1, removed: 0, unchanged: 1_000_000 });
    expect(log).toContain("more rows than its statistics say. The tables are hashed after all");
  });

  test("or far larger as text than as stored", async () => {
    stopClock();
    const table = uniqueName("t");
    const filled = (
      changed: number,
    ) => `create table ${table} as select id, repeat('x', 50000) || (id = ${changed}) as v
      from generate_series(1, 500) id; ${overstated(table)}`;
    await Promise.all([postgresql.run(filled(0)), other.run(filled(7))]);
    const { result, log } = await watched([postgresql.table(table), other.table(table)], { noKey: true });
    expect(result.rows).toMatchObject({ added: 1, removed: 1, unchanged: 499 });
    expect(log).toContain("more room than their catalog says. The tables are hashed after all");
  });

  test.runIf(existsSync("/dev/full"))("or the disk fills", async () => {
    stopClock();
    const { spoolChunks } = spools;
    const spy = vi.spyOn(spools, "spoolChunks");
    spy.mockImplementationOnce((chunks, _, rows) => spoolChunks(chunks, "/dev/full", rows));
    onTestFinished(() => spy.mockRestore());
    const { result, log } = await watched(await tables(["('c', '1')"], ["('c', '2')"]));
    expect([marks(result), result.rows.unchanged]).toEqual([["~c"], ROWS]);
    expect(log).toMatch(/disk is full.* hashed after all/);
  });
});

describe("they are hashed", () => {
  const CHANGE: [string[], string[]] = [["('0', '1')"], ["('0', '2')"]];
  async function expectHashed(sources: readonly [object, object], options: Options = {}) {
    const { result, log } = await watched(sources, { key: ["id"], ...options });
    expect(marks(result)).toEqual(["~0"]);
    expect(log.includes(NOTE)).toBe(false);
    expect(result.cost.rows_fetched).toBeLessThan(100);
  }

  test("if one link is slow, although its address is local", async () => {
    const [left, right] = await tables(...CHANGE);
    const proxy = await startProxy(mysql.uri, { delayMs: 30 });
    onTestFinished(() => proxy.stop());
    await expectHashed([left, { ...right, database: proxy.uri }]);
  });

  test.each([{ algorithm: "hashdiff" }, { memoryLimit: "200MB" }, { mask: ["v"] }, { ignoreCase: true }])(
    "with %o",
    async (options) => {
      stopClock();
      await expectHashed(await tables(...CHANGE), options);
    },
  );

  test("if no scratch folder can be made, which equal tables do not need", async () => {
    stopClock();
    const { result } = await watched(await tables(), { key: ["id"], tempDir: "/dev/null/scratch" });
    expect([result.result, result.cost.rows_fetched]).toEqual(["same", 0]);
  });

  test("if one's size is unknown", async () => {
    stopClock();
    const [left, { table }] = await tables(...CHANGE);
    await mysql.run(`create view ${table}_view as select * from ${table}`);
    await expectHashed([left, mysql.table(`${table}_view`)]);
  });

  test("if an index gives ranges of their keys", async () => {
    stopClock();
    const filled = (v: number) => `create table indexed (id int primary key, v int);
      insert into indexed values (0, ${v}), ${Array.from({ length: ROWS }, (_, id) => `(${1000 * (id + 1)}, 0)`)}`;
    await Promise.all([postgresql.run(`${filled(1)}; ${overstated("indexed")}`), mysql.run(filled(2))]);
    await expectHashed([postgresql.table("indexed"), mysql.table("indexed")]);
  });
});

test("a small table's rows are all judged where a key has several spellings", async () => {
  const table = uniqueName("t");
  const filled = `create table ${table} (id varchar(9)); insert into ${table} values ('k'), ('K'), ('other')`;
  await Promise.all([postgresql.run(filled), mysql.run(filled)]);
  const { result } = await watched([postgresql.table(table), mysql.table(table)], { key: ["id"], ignoreCase: true });
  expect(result.sources.map(({ duplicate_keys }) => duplicate_keys)).toEqual([1, 1]);
});
