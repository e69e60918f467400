import { expect, test } from "vitest";
import { compare, marks, type Options } from "../../support/compare.js";
import { uniqueName, useDatabases } from "../../support/databases.js";

const { postgresql, mysql } = useDatabases();
const ROWS = 120_000;
const [LEAST, MOST] = ["-9223372036854775808", "9223372036854775807"];

/** Keys from 1 up in both engines, with no index, and then some more in each. */
async function heaps(extras: [string[], string[]], keying: Options = { key: ["id"] }) {
  const table = uniqueName("t");
  const [left, right] = extras.map((keys) =>
    keys.length > 0 ? `insert into ${table} values ${keys.map((key) => `(${key}, 0)`)};` : "",
  );
  const upTo = (most: number) =>
    `(with recursive counting(n) as (select 0 union all select n + 1 from counting where n < ${most}) select n from counting)`;
  await Promise.all([
    postgresql.run(`create table ${table} (id bigint, n int);
      insert into ${table} select generate_series(1, ${ROWS}), 0; ${left} analyze ${table}`),
    mysql.run(`create table ${table} (id bigint, n int);
      insert into ${table} select a.n * 400 + b.n + 1, 0 from ${upTo(ROWS / 400 - 1)} a, ${upTo(399)} b;
      update ${table} set n = 1 where id = 70000; ${right} analyze table ${table}`),
  ]);
  const log: string[] = [];
  const onLog = (_: string, message: string) => log.push(message);
  const result = await compare(postgresql.table(table), mysql.table(table), { ...keying, onLog });
  return { result, log };
}

test("the ends of an unindexed integer key come from a few pages, and keys are clamped to them", async () => {
  const { result, log } = await heaps([[], []]);
  expect(marks(result)).toEqual(["~70000"]);
  expect(result.cost.rows_fetched).toBeLessThanOrEqual(2 * 256);
  expect(log.filter((line) => line.includes('min("id")'))).toEqual([expect.stringContaining("tablesample")]);
  expect(log.join("\n")).toContain("least(greatest(`id`");
});

test.each([[["-1"]], [["-300"]], [["5000000"]], [[LEAST, MOST, "0", "null"]]])(
  "keys beyond those ends are found without fetching the table: %s",
  async (keys) => {
    const { result } = await heaps([["-7"], ["-7", ...keys]]);
    expect(result.rows).toMatchObject({ added: keys.length, removed: 0, changed: 1, unchanged: ROWS });
    expect(result.cost.rows_fetched).toBeLessThan(2000);
  },
);

test("keys that are strewn far beyond them share a bucket", async () => {
  const strewn = Array.from({ length: 4000 }, (_, place) => `${place % 2 ? "" : "-"}${place + 1}000000`);
  const [plain, { result }] = [await heaps([[], []]), await heaps([[], strewn])];
  expect(result.rows).toMatchObject({ added: 4000, removed: 0, changed: 1 });
  // Each is fetched, at 14 bytes. A checksum of its own would take twice as many more.
  expect(result.cost.bytes_fetched - plain.result.cost.bytes_fetched).toBeLessThan(4000 * 20);
});

test("the least integer is placed in buckets of one key each", async () => {
  const make = (more: string) => `create table crowded (id bigint, n int);
    insert into crowded values ${Array.from({ length: 400 }, (_, n) => `(${n % 20}, ${n})`)}${more}`;
  await Promise.all([postgresql.run(make("")), mysql.run(make(`, (${LEAST}, 0)`))]);
  const sides = [postgresql.table("crowded"), mysql.table("crowded")] as const;
  expect(marks(await compare(...sides, { key: ["id", "n"], bisectionThreshold: 25 }))).toEqual([`+${LEAST},0`]);
});

test("with no key, one MD5 of a row both places it and is summed", async () => {
  const { result, log } = await heaps([["5", "null"], ["null"]], { noKey: true });
  expect(result.rows).toMatchObject({ added: 1, removed: 2, unchanged: ROWS });
  expect(result.cost.rows_fetched).toBeLessThan(1200);
  const scans = log.filter((line) => line.includes("group by dd_b"));
  expect(scans.map((query) => query.split("md5(").length - 1)).toEqual([1, 1]);
});
