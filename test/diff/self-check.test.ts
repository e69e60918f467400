import { beforeAll, describe, expect, test } from "vitest";
import { type Dialect, withoutMd5 } from "../../adapters/dialect.js";
import { findAdapter, registerAdapter } from "../../adapters/registry.js";
import { sql } from "../../adapters/sql.js";
import { parseUri } from "../../conf/uri.js";
import { BISECT, compare, marks, type Options } from "../support/compare.js";
import { type TestDatabase, useDatabases } from "../support/databases.js";

const { postgresql, mysql, duckdb } = useDatabases();

type Flaw = (dialect: Dialect) => Partial<Dialect>;

function flawed({ engine, uri }: TestDatabase, flaw: Flaw, driver = "flawed") {
  const adapter = findAdapter(engine);
  registerAdapter({
    ...adapter,
    engine: driver,
    aliases: [],
    load: async () => async (settings, context) => {
      const connection = await (await adapter.load())({ ...settings, driver: engine }, context);
      return { ...connection, dialect: { ...connection.dialect, nativeHash: undefined, ...flaw(connection.dialect) } };
    },
  });
  return { ...parseUri(uri), driver };
}

/** Compares two tables that differ in the last digit of a double, through a dialect with a flaw. */
function compareFlawed(server: TestDatabase, flaw: Flaw, options: Options = BISECT) {
  const database = flawed(server, flaw);
  return compare({ database, table: "a" }, { database, table: "b" }, options);
}

beforeAll(async () => {
  for (const { run } of [postgresql, mysql]) {
    await run(`create table a (id int primary key, v double precision); create table b (id int primary key, v double precision);
      insert into a values (1, 0.3), (2, 1), (3, 1), (4, 1); insert into b values (1, 0.30000000000000004), (2, 1), (3, 1), (4, 1)`);
  }
});

test("a sound dialect passes in silence", async () => {
  expect(await compareFlawed(postgresql, () => ({}))).toMatchObject({ rows: { changed: 1 }, warnings: [] });
});

describe("a wrong or missing hash is warned of, and the rows are fetched", () => {
  test.each<[string, TestDatabase, Flaw]>([
    ["a constant", postgresql, () => ({ md5Hex: () => sql`md5('')` })],
    ["a constant SHA-256", mysql, () => ({ sha256Hex: () => sql`sha2('', 256)` })],
    ["no such function", postgresql, () => ({ md5Hex: (value) => sql`no_md5(${value})` })],
    ["a sum in doubles", mysql, () => ({ hexToInt: (hex, digits) => sql`conv(left(${hex}, ${digits}), 16, 10)` })],
    ["lengths in characters", mysql, () => ({ byteLength: (value) => sql`char_length(${value})` })],
    [
      "a join of rows that cuts them",
      mysql,
      () => ({ orderedConcat: (value) => sql`left(group_concat(${value}), 2)` }),
    ],
    ["a native hash that is constant", postgresql, () => ({ nativeHash: { name: "zero", of: () => sql`0` } })],
  ])("%s", async (_, database, flaw) => {
    const result = await compareFlawed(database, flaw);
    expect(marks(result)).toEqual(["~1"]);
    expect(result.warnings).toEqual([expect.stringContaining("failed the checksum self-check")]);
  });
});

describe("against an engine without MD5", () => {
  const rows = (changed) =>
    `select n as id, concat('é', n) as k, case when n = ${changed} then 1 else 0 end as v from (${Array.from({ length: 200 }, (_, n) => `select ${n} as n`).join(" union all ")}) numbers`;
  function against(other, options: Options) {
    return compare({ database: flawed(mysql, withoutMd5), query: rows(7) }, other, {
      key: ["k"],
      ...BISECT,
      ...options,
    });
  }

  test.each([postgresql, duckdb])("$engine hashes with SHA-256 too", async ({ uri }) => {
    const other = { database: uri, query: rows(-1) };
    const whole = await against(other, {});
    expect([marks(whole), whole.warnings]).toEqual([["~é7"], []]);
    expect(whole.cost.rows_fetched).toBeLessThan(40);
    const { rows: sampled } = await against(other, { sample: 50 });
    expect(sampled).toMatchObject({ added: 0, removed: 0, complete: false });
  });

  test("one without SHA-256 has its rows fetched, and gives no sample", async () => {
    const database = flawed(postgresql, () => ({ sha256Hex: undefined }), "plain");
    const result = await against({ database, query: rows(-1) }, { sample: 50 });
    expect(result.rows).toEqual({ changed: 1, added: 0, removed: 0, unchanged: 199, complete: true });
    expect(result.warnings).toContainEqual(expect.stringContaining("has no checksums"));
  });
});

test.each<Options>([BISECT, { algorithm: "joindiff" }])("lossy text stops the run: %j", async (options) => {
  const rounding: Flaw = ({ text }) => ({
    text: (value, type) => (type.kind === "float" ? sql`${value}::numeric::text` : text(value, type)),
  });
  await expect(compareFlawed(postgresql, rounding, options)).rejects.toMatchObject({
    code: "SELF_CHECK_FAILED",
    problem: expect.stringContaining("0.30000000000000004 into 0.3"),
  });
});
