import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { DIFFERENCE_KINDS } from "../../src/model/result.js";
import { copyTo } from "../adapters/files/writers.js";
import { runCommand } from "../support/command.js";
import { compare, marks } from "../support/compare.js";
import { ENGINES, uniqueName, useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";
import { model } from "./property/model.js";

// Past a quota of differing rows, the engine of a join counts them and sends only examples.

const SAMPLES = 6;
const quota = vi.hoisted(() => ({ most: undefined as number | undefined }));
vi.mock(import("../../src/diff/joindiff/quota.js"), async (original) => {
  const own = await original();
  const quotaFor: typeof own.quotaFor = (...given) => ({
    ...own.quotaFor(...given),
    ...(quota.most && { most: quota.most }),
  });
  return { ...own, quotaFor };
});

const databases = useDatabases();
const folder = useFolder();

/** A run of keys, each with so many rows that are only on the left, only on the right, and on both sides. */
const stretch = (rows: fc.Arbitrary<number[]>) => fc.tuple(fc.constantFrom(1, 1, 2, 45), rows);
const few = fc.constantFrom(0, 0, 1, 1, 2, 40);
const UNIQUE = stretch(fc.constantFrom([1, 1, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]));
const REPEATED = stretch(fc.tuple(few, few, few));

const HARD = [
  "[[1, [0, 1, 0]], [45, [1, 2, 0]]]", // the limit leaves a key with one row on each side
  "[[1, [1, 1, 0]], [45, [1, 0, 0]]]", // a row is fetched twice
  "[[45, [0, 1, 0]], [1, [1, 0, 40]]]", // the last key has the only removed row, and many that cancel
];

function tablesOf(stretches: readonly [number, number[]][]): string[][][] {
  const keys = stretches.flatMap(([length, rows]) => Array<number[]>(length).fill(rows));
  const rowsOf = (id: number, count: number, from: number) =>
    Array.from({ length: count }, (_, place) => [String(id), String(from + place)]);
  return [0, 1].map((side) =>
    keys.flatMap((rows, id) => [...rowsOf(id, rows[side], 100 * (side + 1)), ...rowsOf(id, rows[2], 0)]),
  );
}

test.each(isThorough ? ENGINES : (["duckdb", "mysql"] as const))(
  "%s lists true examples of every kind that it counts",
  { timeout: 600_000 },
  async (engine) => {
    quota.most = 3 * SAMPLES + 12;
    onTestFinished(() => void Object.assign(quota, { most: undefined }));
    const database = databases[engine];
    async function stored(rows: string[][]) {
      const table = uniqueName("side");
      await database.run(`create table ${table} (id int, v int);
      insert into ${table} values ${[["-1", "0"], ...rows].map((row) => `(${row})`)}`);
      return database.table(table);
    }
    const stretches = fc.oneof(...[UNIQUE, REPEATED].map((one) => fc.array(one, { minLength: 2, maxLength: 6 })));
    const listsEveryKind = fc.asyncProperty(stretches, fc.constantFrom(1, 1, 1, 0), async (given, keyLength) => {
      const [left, right] = tablesOf(given);
      const expected = model(left, right, ["id", "v"], keyLength);
      const keying = keyLength > 0 ? { key: ["id"] } : { noKey: true };
      const options = { ...keying, algorithm: "joindiff", samples: SAMPLES } as const;
      const result = await compare(await stored(left), await stored(right), options);
      expect(result.rows).toMatchObject({ ...expected.rows, unchanged: expected.rows.unchanged + 1 });

      const unlisted = [...expected.marks];
      for (const { kind, key, values } of result.differences) {
        const mark = { changed: "~", removed: "-", added: "+" }[kind] + (key.id ?? (values.left ?? values.right)?.id);
        expect(unlisted).toContain(mark);
        unlisted.splice(unlisted.indexOf(mark), 1);
      }
      expect(result.differences).toHaveLength(Math.min(SAMPLES, expected.marks.length));
      for (const kind of DIFFERENCE_KINDS) {
        const listed = result.differences.filter((difference) => difference.kind === kind);
        expect(listed.length, kind).toBeGreaterThanOrEqual(Math.min(SAMPLES / 3, expected.rows[kind]));
      }
    });
    const examples = [...HARD.map((given) => [JSON.parse(given), 1]), [JSON.parse(HARD[1]), 0]];
    await fc.assert(listsEveryKind, { examples, numRuns: isThorough ? 150 : examples.length });
  },
);

const file = (name: string, rows: string) => copyTo(folder.path(`${name}.parquet`), rows);
const LAST = ["(200000, 1), (200001, 1)", "(200000, 2), (200002, 1)"];

test.each([
  ["many keys repeat", "range // 2", "range", ["+200002", "-200001", "~200000"]],
  ...(isThorough ? [["one key repeats very often", "0", "range", ["+200002", "-200001", "~200000"]]] : []),
  ["every row has changed", "range", "range + side", ["+200002", "-200001"]],
])("differences are listed although %s before them", async (name, id, value, listed) => {
  const [left, right] = await Promise.all(
    LAST.map((last, side) =>
      file(
        `${name} ${side}`,
        `select ${id} as id, ${value} as v from range(110000), (select ${side} as side)
          union all select * from (values ${last})`,
      ),
    ),
  );
  expect(marks(await compare(left, right, { key: ["id"], samples: 3 }))).toEqual(expect.arrayContaining(listed));
});

test("a key with more differing rows than are fetched has examples, and its whole count", async () => {
  const [left, right] = await Promise.all(
    [0, 1].map((side) =>
      file(`one key ${side}`, `select 7 as id, 2 * range + ${side} as v from range(60000 + ${side})`),
    ),
  );
  const result = await compare(left, right, { key: ["id"], samples: 4 });
  expect(marks(result)).toEqual(["+7", "+7", "-7", "-7"]);
  expect(result.warnings.join()).toContain("The key has very few distinct values");

  const { stdout } = await runCommand([left, right, "-k", "id", "--limit", "4", "-o", "jsonl"]);
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.filter(({ type }) => type === "duplicate_key").map(({ count }) => count)).toEqual([60000, 60001]);
});
