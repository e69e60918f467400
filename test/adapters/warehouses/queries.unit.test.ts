import { expect, test } from "vitest";
import * as mssql from "../../../adapters/mssql/dialect.js";
import * as oracle from "../../../adapters/oracle/dialect.js";
import * as redshift from "../../../adapters/redshift/dialect.js";
import * as snowflake from "../../../adapters/snowflake/dialect.js";
import { spoolText } from "../../../adapters/spool.js";
import { name } from "../../../adapters/sql.js";
import * as vertica from "../../../adapters/vertica/dialect.js";
import { parseRunOptions } from "../../../conf/request.js";
import { fetchQuery } from "../../../src/diff/fetch.js";
import { checksumQuestion, compareChecksums } from "../../../src/diff/hashdiff/checksum.js";
import { countPairsQuery, pairsOfKindQuery, pairsQuery } from "../../../src/diff/joindiff/full-join.js";
import { countGroupsQuery } from "../../../src/diff/joindiff/group-join.js";
import { limitedGroupsQuery } from "../../../src/diff/joindiff/groups.js";
import { keyCheckQuery } from "../../../src/diff/joindiff/key-check.js";
import { makePlan } from "../../../src/diff/plan/plan.js";
import { groupedQuery } from "../../../src/diff/ranges/buckets.js";
import { keyAxisOf } from "../../../src/diff/ranges/key-axis.js";
import { HASH_POSITIONS } from "../../../src/diff/ranges/region.js";

// These engines cannot run here. Read a change to a snapshot against the vendor's reference.

const BY_KEY = { axis: "key", origin: -5n, end: 1019n, width: 128n, hasOutside: true };
const BY_HASH = { axis: "hash", origin: 0n, end: HASH_POSITIONS, width: 2n ** 24n, hasOutside: false };
const ORACLE_TYPES = [
  ["NUMBER", { precision: 10, scale: 0 }],
  ["NUMBER", { precision: 6, scale: 2 }],
  ["VARCHAR2", { byteSize: 4000 }],
].map(([columnTypeName, sizes]) => oracle.columnType({ dbType: { columnTypeName }, ...sizes }, true));
const VERTICA_TYPES = [
  [6, -1],
  [16, (12 << 16) + 2 + 4],
  [9, 20 + 4],
].map(([id, modifier]) => vertica.columnType(id, modifier));

test.each([
  ["mssql", mssql.mssql, ["int", "decimal(12,2)", "varchar(20)"].map(mssql.columnType), false],
  ["oracle", oracle.oracle, ORACLE_TYPES, false],
  ["vertica", vertica.vertica, VERTICA_TYPES, false],
  ["redshift", redshift.redshift, ["bigint", "numeric(12,2)", "character varying(20)"].map(redshift.columnType), true],
  ["snowflake", snowflake.snowflake, ["NUMBER(38,0)", "NUMBER(12,2)", "VARCHAR(20)"].map(snowflake.columnType), true],
])("the queries of a comparison on %s", async (engine, dialect, types, billsByScan) => {
  const columns = ["id", "price", "note"].map((column, at) => ({ name: column, type: types[at], nullable: at > 0 }));
  const sides = ["orders", "copy"].map((title) => {
    const table = { from: name(title), columns, keys: [], seekable: [] };
    return { name: title, link: { connection: { billsByScan } }, dialect, table, filters: [] };
  });
  const plan = makePlan(sides, parseRunOptions({ key: ["id"] }));
  const terrain = { plan, axis: keyAxisOf(plan) };
  const fetchBy = (grid) => fetchQuery(terrain, [{ kind: "buckets", grid, ids: [2n, 7n] }], 0);
  const queries = {
    checksum: groupedQuery(
      checksumQuestion({ space: terrain, region: [], grid: billsByScan ? BY_HASH : BY_KEY, method: "summed MD5" }, 0),
    ),
    "fetch by hash": fetchBy(BY_HASH),
    grouping: limitedGroupsQuery(terrain, [], { most: 100, examples: 20 }),
    "grouping, counted": countGroupsQuery(terrain, []),
    ...(!billsByScan && {
      "fetch by key": fetchBy(BY_KEY),
      "key check": keyCheckQuery(terrain, [{ kind: "span", low: -5n, high: 1019n }], 0),
      "full join": dialect.limit(pairsQuery(terrain, []), 100),
      "removed rows": dialect.limit(pairsOfKindQuery(terrain, [], "removed"), 20),
      "full join, counted": countPairsQuery(terrain, []),
    }),
  };
  const entries = Object.entries(queries).map(([title, query]) => `-- ${title}\n${query.render(dialect)}\n`);
  await expect(entries.join("\n")).toMatchFileSnapshot(`snapshots/${engine}-queries.sql`);
});

test("a join of a time with its text has no boolean literal, which SQL Server lacks", () => {
  const sides = ["datetime2(6)", "varchar(30)"].map((declared) => {
    const columns = ["int", declared].map((own, at) => ({ name: `c${at}`, type: mssql.columnType(own) }));
    const table = { from: name("t"), columns, keys: [], seekable: [] };
    return { name: declared, link: { connection: {} }, dialect: mssql.mssql, table, filters: [] };
  });
  const plan = makePlan(sides, parseRunOptions({ key: ["c0"] }));
  expect(pairsQuery({ plan }, []).render(mssql.mssql)).not.toMatch(/\b(true|false)\b/);
});

test("a checksum that the server masks settles no bucket", () => {
  const settles = (checksum) => compareChecksums(Array(2).fill(spoolText([["0", "5", checksum]])))[0].isSettled;
  expect(["-12", "0a9f", "xxxx", "", null].map(settles)).toEqual([true, true, false, false, false]);
});

test("Redshift cuts text without SUBSTR, which fails on any table", () => {
  expect(redshift.redshift.prefix(name("v"), 10).render(redshift.redshift)).toBe('substring("v", 1, 10)');
});
