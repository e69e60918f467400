import { beforeAll, describe, expect, test } from "vitest";
import { doubling } from "../../adapters/dialect.js";
import { type DiffOptions, diff, keys, type Result, show } from "../../src/index.js";
import { type Fixture, type Seed, seedTable } from "../conformance/fixture.js";
import { useDatabase } from "../support/databases.js";
import { isThorough } from "../support/thorough.js";

type Rows = (string | null)[][];

// One-letter names are those most likely to meet an alias in our own queries.
const COLUMNS: Seed["columns"] = [
  { name: "id", type: "int32" },
  { name: "b", type: "text" },
  { name: "t", type: "timestamp" },
  { name: "k", type: "money" },
  { name: "p", type: "float64" },
  { name: "d", type: "date" },
  { name: "paid", type: "boolean" },
  { name: "note", type: "text" },
];

const day = (id: number) => new Date(Date.UTC(2024, 0, id)).toISOString().slice(0, 10);
const order = (id: number) => [
  String(id),
  `order-${id}`,
  `${day(id)} 10:20:30.125`,
  `${id - 300}.50`,
  String(id * 1e5 + (id % 4) / 4),
  day(id),
  String(id % 2),
  id % 10 === 0 ? null : "café",
];

const ORIGINAL: Rows = Array.from({ length: 600 }, (_, index) => order(index + 1));
const EDITS: Record<string, [column: string, value: string]> = {
  7: ["note", "CAFÉ"],
  101: ["note", "café "],
  250: ["note", ""],
  301: ["p", "30100000.250000004"],
  599: ["paid", "0"],
};
const EDITED: Rows = [...ORIGINAL.filter(([id]) => id !== "400"), order(900)].map((row) => {
  const [column, value] = EDITS[String(row[0])] ?? [];
  return row.map((cell, index) => (COLUMNS[index]?.name === column ? String(value) : cell));
});

const seed = (name: string, rows: Rows): Seed => ({ name, columns: COLUMNS, rows });

function expectPlanted({ rows, changed_columns, differences }: Result) {
  expect(rows).toEqual({ removed: 1, added: 1, changed: 5, unchanged: 594, complete: true });
  expect(changed_columns).toEqual({ note: 3, p: 1, paid: 1 });
  const notes = differences.flatMap(({ kind, values }) => (kind === "changed" ? (values.right?.note ?? []) : []));
  expect(notes.sort()).toEqual(["", "CAFÉ", "café "]);
}

/** Plants differences, and demands them back from whole comparisons: against another engine, and inside this one. */
export function describeDiffs(fixture: Fixture, other: "postgresql" | "duckdb"): void {
  describe(`${fixture.name} compares`, () => {
    const peer = useDatabase(other);
    const own = (table: string) => ({ database: fixture.database(), table });
    const bisecting = { algorithm: "hashdiff", bisectionFactor: 16, bisectionThreshold: 10 } as const;
    const compare = (left: object, right: object, options: object) =>
      diff({ sources: [left, right], key: ["id"], ...options } as DiffOptions);

    beforeAll(async () => {
      const keyless = { ...fixture, primaryKeys: false };
      await seedTable(fixture, seed("original", ORIGINAL));
      await seedTable(fixture, seed("edited", EDITED));
      await seedTable(keyless, seed("repeated", [...ORIGINAL, order(5), order(5)]));
      await seedTable(keyless, seed("nothing", []));
      const standard = { int32: "integer", text: "text", timestamp: "timestamp", money: "decimal(12, 2)" };
      const types = { ...fixture.types, ...standard, float64: "float8", date: "date", boolean: "boolean" };
      await seedTable({ name: other, database: () => peer.uri, run: peer.run, types }, seed("original", ORIGINAL));
    });

    const keyings = [{}, { key: undefined, noKey: true }];
    test.each(keyings)(`equal rows have the checksums that ${other} gives, so none is fetched: %j`, async (keying) => {
      const result = await compare(peer.table("original"), own("original"), { ...bisecting, ...keying });
      expect(result).toMatchObject({ result: "same", rows: { unchanged: 600 }, cost: { rows_fetched: 0 } });
    });

    test.each(isThorough ? ["id", "b", "t", "k", "d"] : ["id"])(
      `hashdiff against ${other}, by the key %s`,
      async (key) => {
        const result = await compare(peer.table("original"), own("edited"), { ...bisecting, key: [key] });
        expectPlanted(result);
        expect(result.cost.rows_fetched).toBeLessThan(600);
      },
    );

    const ways: [string, string[]][] = [
      ["joindiff", ["id"]],
      ["joindiff", ["b", "d"]],
      ["hashdiff", ["id"]],
    ];
    test.each(isThorough ? ways : ways.slice(0, 1))("%s inside the engine, by %j", async (algorithm, key) => {
      const result = await compare(own("original"), own("edited"), { algorithm, key });
      expectPlanted(result);
      expect(result.algorithm).toBe(algorithm);
    });

    if (!isThorough) return;

    test.each(["hashdiff", "joindiff"])("%s counts repeated rows and an empty side", async (algorithm) => {
      const repeated = await compare(own("original"), own("repeated"), { algorithm });
      expect(repeated.rows).toMatchObject({ added: 2, removed: 0, changed: 0, unchanged: 600 });
      const emptied = await compare(own("original"), own("nothing"), { algorithm, where: "id <= 20" });
      expect(emptied.rows).toMatchObject({ added: 0, removed: 20, unchanged: 0 });
    });

    test.each([
      ["no key repeats", "n", 1, {}],
      ["a key repeats", "case when n = 3 then 2 else n end", 3, {}],
      ["many keys repeat", "case when n < 5000 then 0 else n end", 5000, {}],
      ["there is no key", "n", 119_999, { key: undefined, noKey: true }],
    ])("joindiff counts very many differences and lists each kind, where %s", async (_, id, unpaired, keying) => {
      const quoted = fixture.quoteName ?? doubling('"');
      const [table, column] = ["original", "id"].map(quoted);
      const pairs = `select (x.${column} - 1) * 200 + y.${column} as n from ${table} x cross join ${table} y where y.${column} <= 200`;
      const [left, right] = [0, 1].map((side) => ({
        database: fixture.database(),
        query: `select ${id} as id, 2 * n + ${side} as v from (${pairs}) pairs where n <> ${119_999 + side}`,
      }));
      const { rows, differences, cost } = await compare(left, right, { algorithm: "joindiff", samples: 6, ...keying });
      const kinds = new Set(differences.map(({ kind }) => kind));
      expect(rows).toMatchObject({ removed: unpaired, added: unpaired, changed: 119_999 - unpaired });
      expect([...kinds].sort()).toEqual(rows.changed > 0 ? ["added", "changed", "removed"] : ["added", "removed"]);
      // SQLite gives a query's columns no type, so only the judge can count them.
      if (fixture.name !== "SQLite") expect(cost.rows_fetched).toBeLessThan(210_000);
    });

    test("every power of two has its own digits", async () => {
      const powers = Array.from({ length: 2046 }, (_, id) => ({ id, p: 2 ** (id - 1022) }));
      const columns = COLUMNS.filter(({ name }) => name in powers[0]);
      await seedTable(fixture, { name: "powers", columns, rows: powers.map(({ id, p }) => [String(id), String(p)]) });
      expect((await compare({ rows: powers }, own("powers"), {})).differences).toEqual([]);
    });

    test(`a sample takes the same keys as in ${other}`, async () => {
      const { rows } = await compare(peer.table("original"), own("original"), { sample: 100 });
      expect(rows).toMatchObject({ added: 0, removed: 0, changed: 0, complete: false });
      expect(rows.unchanged).toBeGreaterThan(30);
      expect(rows.unchanged).toBeLessThan(300);
    });

    test("an age leaves out the older rows", async () => {
      const options = { updateColumn: "t", maxAge: `${Math.round((Date.now() - Date.parse(day(302))) / 1000)}s` };
      const { rows } = await compare(own("original"), own("edited"), options);
      expect(rows).toMatchObject({ removed: 1, added: 1, changed: 1, unchanged: 297 });
    });

    test(`statistics agree with ${other}'s`, async () => {
      const result = await compare(peer.table("original"), own("original"), { mode: "stats" });
      expect(result).toMatchObject({ result: "same", drift_alerts: [] });
    });

    test("one table is shown, and its keys are found", async () => {
      const source = own("original") as DiffOptions["sources"][number];
      const shown = await show({ source, stats: true, freq: ["note"], rows: 1, orderBy: ["id desc"] });
      expect(shown).toMatchObject({ rows: 600, preview: [{ id: "600" }], stats: { note: { nulls: 60 } } });
      expect((await keys({ source })).keys).toContainEqual(["id"]);
    });

    test("the differences are written to a table", async () => {
      await compare(own("original"), own("edited"), { materializeToTable: "found" });
      const written = await show({ source: own("found") as DiffOptions["sources"][number], count: true, rows: 10 });
      expect(written.rows).toBe(7);
      expect(written.preview).toContainEqual(expect.objectContaining({ id_a: "250", note_a: null, note_b: "" }));
    });
  });
}

/** A value in the engine's SQL, the nearest other value, and the first in DuckDB's SQL. */
export type TypeCase = readonly [value: string, neighbour: string, inDuckdb: string];

/** For types and values that the conformance suite has no name for. */
export function describeTypes({ name, database }: Fixture, cases: readonly TypeCase[]): void {
  describe(`${name}'s types`, () => {
    const duckdb = useDatabase("duckdb");
    const rows = (first: string, second: string) => `select 1 as id, ${first} as v union all select 2, ${second}`;
    test.each(cases)("%s", async (value, neighbour, inDuckdb) => {
      const result = await diff({
        sources: [
          { database: duckdb.uri, query: rows(inDuckdb, inDuckdb) },
          { database: database(), query: rows(value, neighbour) },
        ],
        key: ["id"],
      } as DiffOptions);
      expect(result.differences).toMatchObject([{ kind: "changed", key: { id: "2" } }]);
    });
  });
}
