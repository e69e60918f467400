import { beforeAll, describe, expect, test, vi } from "vitest";
import { Judge } from "../../../src/diff/judge/judge.js";
import { withFewBounds } from "../../../src/diff/ranges/sampled.js";
import { diff } from "../../../src/index.js";
import { uniqueName, useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { isThorough } from "../../support/thorough.js";

const { postgresql, mysql } = useDatabases();
const folder = useFolder();
const ROWS = 140_000;

const numbers = (count: number) =>
  `(${Array.from({ length: count }, (_, n) => `select ${n} as n`).join(" union all ")})`;
const SHAPES = {
  text: { columns: "k varchar(12)", key: "k", values: "concat('k', 1000000 + n)" },
  ...(isThorough && { compound: { columns: "t int, k int", key: "t, k", values: "n % 7, n" } }),
};

describe.each(Object.entries(SHAPES))("a %s key", (name, { columns, key, values }) => {
  const make = (table: string, changed = "false", dropped = "false") =>
    `create table ${table} (${columns}, v int, primary key (${key}));
    insert into ${table} select ${values}, case when ${changed} then -n - 1 else n end
    from (select x.n * 400 + y.n as n from ${numbers(350)} x, ${numbers(400)} y) numbers where not (${dropped}) order by 1, 2`;
  beforeAll(() => postgresql.run(`${make(name)}; analyze ${name}`).then(() => {}));

  /** MySQL's table has the rows changed and dropped that a test picks. The bounds are PostgreSQL's keys. */
  async function compareWith(table: string, changed: [string, (n) => boolean], dropped: [string, (n) => boolean]) {
    await mysql.run(`${make(table, changed[0], dropped[0])}; analyze table ${table}`);
    const log: string[] = [];
    const onLog = (_, message) => log.push(message);
    const result = await diff({ sources: [postgresql.table(name), mysql.table(table)], samples: ROWS, onLog });
    const all = [...Array(ROWS).keys()];
    const found = (kind: string) =>
      result.differences
        .filter((one) => one.kind === kind)
        .map((one) => Number(String(one.key.k).replace("k", "")) % 1_000_000)
        .sort((a, b) => a - b);
    expect(found("removed")).toEqual(all.filter(dropped[1]));
    expect(found("changed")).toEqual(all.filter((n) => changed[1](n) && !dropped[1](n)));
    expect(result.sources.map(({ rows }) => rows)).toEqual([ROWS, ROWS - found("removed").length]);
    return { result, log };
  }

  test("with a difference in every 61st row, buckets are ranges between finer bounds, and no key is hashed", async () => {
    const { result, log } = await compareWith(
      `${name}_dense`,
      ["n % 61 = 0 or n = 139999", (n) => n % 61 === 0 || n === ROWS - 1],
      ["n % 9973 = 5", (n) => n % 9973 === 5],
    );
    expect(log).toContainEqual(expect.stringMatching(/^Differences are dense/));
    expect(log.filter((line) => /md5\(/.test(line) && line.includes("dd_b"))).toEqual([]);
    for (const { engine } of [postgresql, mysql]) {
      const isRangedFetch = (line) => line.startsWith(engine) && line.includes("dd_low0") && !line.includes("hashed");
      expect(log.some(isRangedFetch)).toBe(true);
    }
    expect(result.cost.rows_fetched).toBeLessThan((2 * ROWS) / 3);
  });

  test("a gap that empties some of those buckets loses no row", async () => {
    const { log } = await compareWith(
      `${name}_gap`,
      ["n % 101 = 0", (n) => n % 101 === 0],
      ["n between 30000 and 31000", (n) => n >= 30_000 && n <= 31_000],
    );
    const isRowByRow = (line) => line.startsWith("mysql") && line.includes("dd_b") && !line.includes("dd_ranges");
    expect(log.some(isRowByRow)).toBe(true);
  });

  test("with a difference in every 11th row, slices are fetched, and their equal rows never judged", async () => {
    const { log } = await compareWith(
      `${name}_denser`,
      ["n % 11 = 0", (n) => n % 11 === 0],
      ["n % 9973 = 5", (n) => n % 9973 === 5],
    );
    expect(log).toContainEqual(expect.stringMatching(/were the same text/));
  });
});

test.each([3071, 3072, 4095, 5121, 9000])(
  "a slice of %i bounds is cut at some, and each other is in its own part",
  (count) => {
    const bounds = Array.from({ length: count }, (_, place) => [String(place)]);
    const parts = withFewBounds({ region: [], bounds, rows: count });
    const endOf = ({ region }, isBelow: boolean) => region.findLast((cut) => cut.isBelow === isBelow)?.key;
    expect(parts).toHaveLength(Math.round(count / 2048));
    expect(parts.flatMap((part) => [...part.bounds, endOf(part, true)]).slice(0, -1)).toEqual(bounds);
    expect(parts.slice(1).map((part) => endOf(part, false))).toEqual(
      parts.slice(0, -1).map((part) => endOf(part, true)),
    );
  },
);

test.each([
  ["the last part of a slice", "g"],
  ["a part between two others", "case when g > 1 then ('0190' || substr(md5(g::text), 5))::uuid end"],
  ["the slice of NULL keys", "g", { incremental: true, rows: 270_000 }],
])("the judge is told each side's rows although there is none in %s", async (_, key, more = {}) => {
  const [table, rows] = [uniqueName("t"), more.rows ?? 40_000];
  await postgresql.run(`create table ${table} as select ${key} as k, g from generate_series(1, ${rows}) g;
    create unique index on ${table} (k); analyze ${table}`);
  const source = postgresql.table(table);
  const incremental = more.incremental && folder.path("checksums");
  const accept = vi.spyOn(Judge.prototype, "accept");
  try {
    const { result } = await diff({ sources: [source, source], key: ["k"], algorithm: "hashdiff", incremental });
    const held = [0, 1].map((side) => accept.mock.calls.reduce((sum, [{ held }]) => sum + held[side], 0));
    expect([result, held]).toEqual(["same", [rows, rows]]);
  } finally {
    accept.mockRestore();
  }
});
