import { AssertionError } from "node:assert";
import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { assertSame, diff, differences, events, generatePair, readConfig, toJson } from "../../../src/index.js";
import { runCommand } from "../../support/command.js";
import { useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";

const verdictOf = async (left: unknown, right: unknown) =>
  (await diff({ sources: [[{ id: 1, value: left }], [{ id: 1, value: right }]], key: ["id"] })).result;

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

describe("rows as a source", () => {
  const postgresql = useDatabase("postgresql");

  test("scalars are compared as multisets", async () => {
    const { rows, differences } = await diff({ sources: [[1, 2, 2, null, 3.5], new Set([2, 1, 4])] });
    expect(rows).toMatchObject({ unchanged: 2, removed: 3, added: 1 });
    expect(differences.map(({ values }) => (values.left ?? values.right).value)).toEqual(["2", "3.5", "4", null]);
  });

  test("values that JSON would make alike stay apart", async () => {
    const pairs = [
      [Number.NaN, null],
      [Infinity, -Infinity],
      [2n ** 70n, 2n ** 70n + 1n],
      [0.1 + 0.2, 0.3],
      [new Date(0), new Date(1)],
      [Buffer.of(0), Buffer.of(0, 0)],
      ["", null],
      ["\ud800", "\ud801"],
      [new Map([["a", 1]]), new Map([["a", 2]])],
      [{ n: [Number.NaN] }, { n: [null] }],
      [new Set([1]), new Set([2])],
    ];
    const row = (side: number) => ({
      id: 1,
      ...Object.fromEntries(pairs.map((pair, index) => [`c${index}`, pair[side]])),
    });
    const { changed_columns } = await diff({ sources: [[row(0)], [row(1)]], key: ["id"] });
    expect(Object.keys(changed_columns)).toEqual(pairs.map((_, index) => `c${index}`));
  });

  test("equal values are equal however they are held", async () => {
    expect(await verdictOf(5, 5n)).toBe("same");
    expect(await verdictOf(undefined, null)).toBe("same");
    expect(await verdictOf({ a: 1, b: [2] }, { b: [2], a: 1 })).toBe("same");
  });

  test("a type holds for every row, not the first few", async () => {
    const rows = (last: unknown) =>
      Array.from({ length: 5000 }, (_, id) => (id < 4999 ? { id, n: id } : { id, n: last, late: 1 }));
    const result = await diff({ sources: [rows(1.25), rows("1.25")], key: ["id"] });
    expect(result).toMatchObject({ columns: ["n", "late"], rows: { changed: 1, unchanged: 4999 } });
  });

  test("a stream is compared with a table by its types", async () => {
    await postgresql.run(`create table t (id bigint primary key, at timestamptz, day date, price numeric(6, 2), data bytea, doc jsonb, ok boolean);
      insert into t select i, '2030-01-02 03:04:05.006+00', '2030-01-02', 1.1, '\\x00ff', '{"a": [1]}', true from generate_series(1, 3) i`);
    const row = (id: number) => ({
      ...{ id, at: new Date("2030-01-02T03:04:05.006Z"), day: "2030-01-02", price: id === 2 ? 1.11 : 1.1 },
      ...{ data: Buffer.of(0, 255), doc: { a: [1] }, ok: true },
    });
    const result = await diff({
      sources: [postgresql.table("t"), { name: "api", rows: Readable.from([1, 2, 3].map(row)) }],
    });
    expect(result.differences).toEqual([
      { kind: "changed", key: { id: "2" }, values: { left: { price: "1.1" }, api: { price: "1.11" } } },
    ]);
  });

  test("an empty array is an empty table", async () => {
    const result = await diff({ sources: [[], [{ id: 1, n: 2 }]], key: ["id"], where: "n > 1" });
    expect(result).toMatchObject({ result: "different", rows: { added: 1 }, schema: { added: [] } });
    expect(await diff({ sources: [[], []] })).toMatchObject({
      result: "same",
      warnings: [expect.stringContaining("empty")],
    });
  });

  test("what cannot be compared is refused, with its row", async () => {
    const circle: Record<string, unknown> = {};
    circle.self = circle;
    for (const value of [() => 1, /a/, new Date(Number.NaN), circle, Promise.resolve(1)]) {
      await expect(diff({ sources: [[{ value: 1 }, { value }], [1]] })).rejects.toThrow(
        "Row 2 of a source cannot be read",
      );
    }
  });

  test("a generator that is used up inside another iterable proves nothing", async () => {
    const wrapped = (once) => ({
      *[Symbol.iterator]() {
        yield* once;
      },
    });
    const sources = [wrapped([1].values()), wrapped([2].values())];
    expect((await diff({ sources })).result).toBe("different");
    expect(await diff({ sources })).toMatchObject({
      result: "inconclusive",
      gaps: Array(2).fill({ kind: "spent_source" }),
    });
  });

  test("a used generator is not taken for an empty table", async () => {
    const sources = [[1].values(), [2].values()];
    expect((await diff({ sources })).result).toBe("different");
    await expect(diff({ sources })).rejects.toThrow("has no rows left");
  });

  test("an iterable that hangs can be cancelled", async () => {
    const controller = new AbortController();
    async function* hanging() {
      yield 1;
      controller.abort();
      await new Promise(() => {});
    }
    await expect(diff({ sources: [hanging(), [1]], signal: controller.signal })).rejects.toMatchObject({
      code: "CANCELLED",
    });
  });
});

describe("streams", () => {
  const [folder, files] = [useFolder(), useFolder()];
  const { left, right, key, expected } = generatePair({ rows: 6000, changed: 0.5, removedRows: 7 });
  const options = { sources: [left, right], key, tempDir: folder.root };

  test("differences gives every one, in key order", async () => {
    const found = await all(differences(options));
    expect(found).toHaveLength(expected.rows.changed + expected.rows.added + 7);
    expect(found.map(({ key }) => Number(key.id))).toEqual(
      found.map(({ key }) => Number(key.id)).sort((a, b) => a - b),
    );
    expect(found).toEqual(expect.arrayContaining((await diff(options)).differences));
  });

  test("events end with the result, and a failure rejects", async () => {
    expect((await all(events(options))).at(-1)).toMatchObject({ type: "summary", result: expected });
    await expect(events({ ...options, key: ["nope"] }).next()).rejects.toMatchObject({ code: "UNKNOWN_COLUMN" });
    await expect(events({ sources: [] }).next()).rejects.toMatchObject({ code: "USAGE" });
  });

  test("several runs of a TOML file stream table by table", async () => {
    const [one, two] = [files.write("one.csv", "id\n1\n"), files.write("two.csv", "id\n2\n")].map((path) =>
      JSON.stringify(path),
    );
    const toml = `[run.default]\nkey = "id"\n1.path = ${one}\n[run.copy]\n2.path = ${one}\n[run.other]\n2.path = ${two}`;
    const config = readConfig(files.write("datadiff.toml", toml));
    const runs = Object.fromEntries(config.runNames.map((name) => [name, config.run(name)]));
    expect(await all(differences({ runs }))).toMatchObject([
      { table: "other", kind: "removed", key: { id: "1" } },
      { table: "other", kind: "added", key: { id: "2" } },
    ]);
    await assertSame(config.run("copy"));
    await expect(assertSame({ runs })).rejects.toThrow("2 tables (1 different, 1 same)");
  });

  test("leaving early, or cancelling, leaves no scratch file", async () => {
    for await (const _ of differences(options)) {
      expect(readdirSync(folder.root)).toHaveLength(1);
      break;
    }
    expect(readdirSync(folder.root)).toEqual([]);
    const controller = new AbortController();
    const stream = events({ ...options, signal: controller.signal });
    await stream.next();
    controller.abort();
    await expect(all(stream)).rejects.toMatchObject({ code: "CANCELLED" });
    expect(readdirSync(folder.root)).toEqual([]);
  });
});

test("assertSame shows the differences, and keeps to the options", async () => {
  const options = { sources: [[{ id: 1, total: 10 }], [{ id: 1, total: 10.01 }]], key: ["id"] };
  const error = await assertSame(options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(AssertionError);
  expect(error.message).toMatch(/1 +total +10 +10\.01/);
  expect(JSON.parse(toJson(error.result)).rows.changed).toBe(1);
  await assertSame({ ...options, toleranceAbs: ["total=0.01"] });
  await assertSame({ ...options, maxDifferences: 1 });
});

describe("the generator", () => {
  const folder = useFolder();

  test.each([
    { rows: 500, columns: 15, newRows: 9, removedRows: 4, newColumns: 2, changed: 0.1, seed: 7 },
    { rows: 50, changed: 1 },
    { rows: 50, changed: 0, newRows: 0 },
    { rows: 0, newRows: 3 },
    { rows: 20, columns: 1, removedRows: 5 },
  ])("knows the right answer for %o", async (options) => {
    const { left, right, key, expected } = generatePair(options);
    const result = await diff({ sources: [left, right], key });
    expect(result).toMatchObject(expected);
    expect(result.changed_columns).toEqual(expected.changed_columns);
  });

  test("has exactly the chosen shape, and follows its seed", () => {
    const options = { rows: 200, columns: 11, newRows: 3, newColumns: 2, changed: "2.5%" };
    const { left, right } = generatePair(options);
    expect([left.length, right.length, Object.keys(left[0]).length, Object.keys(right[0]).length]).toEqual([
      200, 203, 11, 13,
    ]);
    expect(
      left.flatMap((row, index) => Object.keys(row).filter((name) => row[name] !== right[index][name])),
    ).toHaveLength(50);
    expect(generatePair(options).right).toEqual(right);
    expect(generatePair({ ...options, seed: 2 }).right).not.toEqual(right);
    expect(() => generatePair({ changed: 2 })).toThrow("must be a share");
  });

  test("datadiff demo finds what it planted, in memory and in files", async () => {
    const flags = ["demo", "--rows", "300", "--new-rows", "2", "--changed", "5%", "--seed", "3", "--json"];
    const { expected } = generatePair({ rows: 300, newRows: 2, changed: 0.05, seed: 3 });
    for (const { status, stdout } of await Promise.all([
      runCommand(flags),
      runCommand([...flags, "--dir", folder.path("demo")]),
    ])) {
      expect([status, JSON.parse(stdout)]).toMatchObject([0, expected]);
    }
    expect(readdirSync(folder.path("demo")).sort()).toEqual(["after.csv", "before.csv"]);
  });
});

test("failOn changed counts a removed and an added row only within one duplicated key", async () => {
  const rows = (...pairs: string[]) => pairs.map(([id, v]) => ({ id, v }));
  const gate = async (left, right) => (await diff({ sources: [left, right], key: "id", failOn: "changed" })).gate;
  expect(await gate(rows("1a", "1b", "2a"), rows("1c", "1d", "3a"))).toEqual({
    passed: false,
    reasons: ["2 rows perhaps changed, since keys repeat"],
  });
  expect(await gate(rows("1a", "1a", "2b"), rows("1a", "1a", "3c"))).toEqual({ passed: true, reasons: [] });
});
