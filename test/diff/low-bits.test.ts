import { expect, test } from "vitest";
import { onDuckdb } from "../servers/clients.js";
import { compare, marks } from "../support/compare.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
let files = 0;

test.each<[string, string, string, boolean, string[], number]>([
  ["keys that count up", "bigint", "5", true, ["+5"], 0],
  ["a negative key", "tinyint", "-1", true, ["+-1"], 0],
  ["a key past 64 bits", "uhugeint", `${2n ** 100n + 5n}`, true, [`+${2n ** 100n + 5n}`], 0],
  ["a key with the low bits of another", "bigint", `${2 ** 40 + 1}`, false, [`+${2 ** 40 + 1}`], 0],
  ["a repeated key", "bigint", "1", false, ["+1"], 1],
  ["a NULL key", "bigint", "null", false, ["+null"], 0],
  ["integers of any size", "bignum", "5", false, ["+5"], 0],
])("a join in DuckDB with %s", async (_, type, key, isQuick, added, duplicates) => {
  const path = folder.path(`${files++}.duckdb`);
  await onDuckdb(
    path,
    `create table a as select range::${type} as id, 0 as v from range(5);
    create table b as select id, (id::text = '3')::int as v from a union all select (${key})::${type}, 0`,
  );
  const log: string[] = [];
  const [left, right] = ["a", "b"].map((table) => ({ database: `duckdb://${path}`, table }));
  const result = await compare(left, right, { key: ["id"], onLog: (_, message) => log.push(message) });
  expect(marks(result)).toEqual([...added, "~3"]);
  expect(result.sources.map((source) => source.duplicate_keys)).toEqual([0, duplicates]);
  expect(log.some((message) => message.includes("count(distinct"))).toBe(!isQuick);
});

test.each([
  ["keys that count up", "5", true, ["+5"], 0],
  ["a repeated key", "1", false, ["+1"], 1],
  ["a NULL key", "null", false, ["+null"], 0],
])("a join of a CSV file and a table with %s", async (_, key, isQuick, added, duplicates) => {
  const path = folder.path(`${files++}.duckdb`);
  await onDuckdb(path, `create table b as select range as id, 0 as v from range(5) union all select ${key}, 0`);
  const csv = folder.write(`${files++}.csv`, "id,v\n0,0\n1,0\n2,0\n3,1\n4,0\n");
  const log: string[] = [];
  const table = { database: `duckdb://${path}`, table: "b" };
  const result = await compare(csv, table, { key: ["id"], onLog: (_, message) => log.push(message) });
  expect(marks(result)).toEqual([...added, "~3"]);
  expect(result.sources.map((source) => source.duplicate_keys)).toEqual([0, duplicates]);
  expect(log.some((message) => message.includes('count(distinct "id")'))).toBe(!isQuick);
});
