import { beforeAll, describe, expect, test } from "vitest";
import { createOrders, nameOf, selectOrders } from "../../../bench/orders.js";
import { diff } from "../../../src/index.js";
import { useDatabases } from "../../support/databases.js";

// Times wander from machine to machine. Queries and fetched rows do not.
const { postgresql, mysql, duckdb } = useDatabases();
const ROWS = 270_000;

async function made(database, orders) {
  const statements =
    database.engine === "duckdb"
      ? [`create table ${nameOf(orders)} as ${selectOrders("duckdb", orders)}`]
      : createOrders(database.engine, orders);
  for (const statement of statements) await database.run(statement);
  return database.table(nameOf(orders));
}

describe("the cost of a fixed case", () => {
  const tables = {};
  beforeAll(async () => {
    tables.copy = made(mysql, { rows: ROWS, changed: 27 });
    tables.original = await made(postgresql, { rows: ROWS });
    tables.few = await made(postgresql, { rows: ROWS, changed: 27 });
    tables.all = await made(postgresql, { rows: ROWS, changed: ROWS });
    tables.copy = await tables.copy;
  });

  test("equal tables fetch nothing", async () => {
    const { rows, cost } = await diff({ sources: [tables.few, tables.copy] });
    expect(rows).toMatchObject({ changed: 0, unchanged: ROWS });
    expect(cost.rows_fetched).toBe(0);
    expect(cost.queries).toBeLessThanOrEqual(26);
  });

  test("scattered differences fetch a few rows each", async () => {
    const { rows, cost } = await diff({ sources: [tables.original, tables.copy] });
    expect(rows).toMatchObject({ changed: 27, unchanged: ROWS - 27 });
    // A bucket that a slice's end leaves with up to 64 rows is fetched whole.
    expect(cost.rows_fetched).toBeLessThanOrEqual((27 * 8 + 64) * 2);
    expect(cost.queries).toBeLessThanOrEqual(38);
  });

  test("a difference in every hundredth row fetches a tenth of the rows, and hashes them once", async () => {
    const changed = ROWS / 100;
    const { rows, cost } = await diff({ sources: [await made(duckdb, { rows: ROWS, changed }), tables.original] });
    expect(rows).toMatchObject({ changed, unchanged: ROWS - changed });
    expect(cost.rows_fetched).toBeLessThanOrEqual((2 * ROWS) / 10);
    expect(cost.queries).toBeLessThanOrEqual(38);
  });

  test("with every row different, hashing stops early and no more queries are sent", async () => {
    const hashed = [];
    const onLog = (_, message) => message.includes("hashed") && hashed.push(message);
    const { rows, cost } = await diff({ sources: [tables.all, tables.copy], onLog });
    expect(rows).toMatchObject({ changed: ROWS - 27, unchanged: 27 });
    expect(hashed.length).toBeLessThanOrEqual(4);
    expect(cost.queries).toBeLessThanOrEqual(34);
  });

  test("a join sends only the rows that differ", async () => {
    const { rows, cost, algorithm } = await diff({ sources: [tables.original, tables.few] });
    expect([algorithm, rows.changed, cost.rows_fetched]).toEqual(["joindiff", 27, 54]);
  });

  test.each([{}, { noKey: true }, { key: ["id", "note"] }])(
    "a join counts a flood in the engine: %o",
    async (keying) => {
      const result = await diff({ sources: [tables.original, tables.all], ...keying });
      const [changed, oneSided] = keying.noKey ? [0, ROWS] : [ROWS, 0];
      expect(result.rows).toEqual({ changed, removed: oneSided, added: oneSided, unchanged: 0, complete: true });
      expect(result.changed_columns).toEqual(keying.noKey ? {} : { amount: ROWS });
      expect(result.differences.filter(({ kind }) => (kind === "changed") !== !keying.noKey)).toEqual([]);
      expect(result.differences).toHaveLength(20);
      expect(result.cost.rows_fetched).toBeLessThan(ROWS);
    },
  );

  test("--limit stops early, and says so", async () => {
    const { rows, differences, cost } = await diff({ sources: [tables.all, tables.copy], limit: 5, threads: 1 });
    expect(rows).toMatchObject({ changed: 5, complete: false });
    expect(differences.map(({ key }) => key.id)).toEqual(["1", "2", "3", "4", "5"]);
    expect(cost.rows_fetched).toBeLessThan(ROWS * 1.5);
  });
});

describe.each(["sparse", "skewed", "compound", "text", "uuid"])("a %s key", (key) => {
  test("takes a bounded number of queries, and fetches little", async () => {
    const rows = 140_000;
    const original = await made(postgresql, { rows, key });
    const changed = 53;
    const result = await diff({ sources: [original, await made(duckdb, { rows, key, changed })] });
    expect(result.rows).toMatchObject({ changed, unchanged: rows - changed });
    expect(result.cost.rows_fetched).toBeLessThan(changed * 256 * 2);
    expect(result.cost.queries).toBeLessThanOrEqual(40);
  });
});
