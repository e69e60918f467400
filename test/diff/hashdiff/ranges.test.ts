import { expect, test } from "vitest";
import { compare, marks, type Options } from "../../support/compare.js";
import { type TestDatabase, uniqueName, useDatabases } from "../../support/databases.js";
import { isThorough } from "../../support/thorough.js";

const { postgresql, mysql } = useDatabases();
const ROWS = 4000;
const all = Array.from({ length: ROWS }, (_, n) => n);
const padded = (n: number) => String(n).padStart(5, "0");

interface Shape {
  /** The key's columns in PostgreSQL, and in MySQL. */
  columns: [string, string];
  keyOf(n: number): (string | number)[];
  changed?(n: number): boolean;
  primary?: string;
  mysqlEnd?: string;
  /** Run in PostgreSQL, where the table is `TABLE_NAME`. */
  after?: string;
}

/** The left table lacks the last row and the right one the first, and some rows differ. */
async function compareShape(shape: Shape, options: Options = {}) {
  const { columns, keyOf, primary, mysqlEnd = "", after = "", changed: isChanged = (n) => n % 997 === 5 } = shape;
  const table = uniqueName("t");
  const key = ["a", "b"].slice(0, keyOf(0).length);
  const fill = (rows: number[], changed = (_) => false) =>
    `insert into ${table} values ${rows.map((n) => `(${keyOf(n).map((part) => `'${part}'`)}, ${Number(changed(n))})`)}`;
  await postgresql.run(`create table ${table} (${columns[0]}, n int, primary key (${key}));
    ${fill(all.slice(0, -1))}; analyze ${table}; ${after.replace("TABLE_NAME", table)}`);
  await mysql.run(`create table ${table} (${columns[1]}, n int, primary key (${primary ?? key})) ${mysqlEnd};
    ${fill(all.slice(1), isChanged)}`);
  const log: string[] = [];
  const result = await compare(postgresql.table(table), mysql.table(table), {
    ...{ key, bisectionThreshold: 30, ...options },
    onLog: (_, message) => log.push(message),
  });
  const spelled = (sign: string) => (n: number) => sign + keyOf(n).join();
  const planted = [...all.filter(isChanged).map(spelled("~")), spelled("-")(0), spelled("+")(ROWS - 1)];
  expect(marks(result)).toEqual(planted.sort());
  const byRanges = ({ engine }: TestDatabase) =>
    log.filter((line) => line.startsWith(engine) && line.includes("dd_ranges")).map((line) => line.split(/: (.*)/s)[1]);
  return { result, byRanges };
}

const text = (type: string, inPostgresql = "text"): Shape => ({
  columns: [`a ${inPostgresql}`, `a ${type}`],
  keyOf: (n) => [`k${padded(n)}`],
});
const pairs = (perValue: number, type = "int"): Shape => ({
  columns: [`a ${type}, b int`, `a ${type}, b int`],
  keyOf: (n) => [type === "int" ? Math.floor(n / perValue) : `t${padded(Math.floor(n / perValue))}`, n],
});

test.each(
  Object.entries<Shape>({
    "negative and sparse": { columns: ["a int", "a bigint"], keyOf: (n) => [n * 9 - 20_000] },
    latin1: text("varchar(9) character set latin1", 'varchar(9) collate "C"'),
    "few first values": pairs(900),
    ...(isThorough && {
      unsigned: { columns: ["a smallint", "a bigint unsigned"], keyOf: (n) => [n * 8] },
      utf8mb4: text("varchar(9)"),
      binary: text("varchar(9) collate utf8mb4_bin"),
      utf8mb3: text("varchar(9) collate utf8mb3_unicode_ci"),
      utf16: text("varchar(9) character set utf16"),
      padded: text("char(9) character set ascii", "char(9)"),
      uuid: { columns: ["a uuid", "a char(36)"], keyOf: (n) => [`${padded(n)}abc-0000-4000-8000-000000000000`] },
      "many first texts": pairs(3, "varchar(9)"),
      "few first texts": pairs(900, "varchar(9)"),
      dated: { columns: ["a date, b int", "a date, b int"], keyOf: (n) => [`2020-01-0${1 + Math.floor(n / 900)}`, n] },
    }),
  }),
)("the buckets of a primary key are read as ranges, each row once: %s", async (_, shape) => {
  const { result, byRanges } = await compareShape(shape);
  expect(result.cost.rows_fetched).toBeLessThan(400);

  const reads = await mysql.run(`flush status; ${byRanges(mysql).at(0)};
    show session status where variable_name in ('Handler_read_next', 'Handler_read_rnd_next')`);
  expect(reads.reduce((sum, [, rows]) => sum + Number(rows), 0)).toBeLessThan(ROWS * 1.5);
  const plan = await postgresql.run(`explain (analyze) ${byRanges(postgresql).at(0)}`);
  expect(plan.join("\n")).not.toMatch(/Seq Scan.*loops=(?!1\))\d/);
});

test.each<[string, Partial<Shape>]>([
  ["descends", { primary: "a desc" }],
  ["is partitioned by hash", { mysqlEnd: "partition by hash(a) partitions 3" }],
])("where an index %s, the rows are sorted and not fetched", async (_, shape) => {
  const { result } = await compareShape({ columns: ["a int", "a int"], keyOf: (n) => [n * 9], ...shape });
  expect(result.cost.rows_fetched).toBeLessThan(400);
});

test.each(
  Object.entries<Shape>({
    integers: { columns: ["a smallint", "a bigint unsigned"], keyOf: (n) => [n * 8] },
    texts: text("varchar(9) character set latin1"),
    pairs: pairs(300, "varchar(9)"),
  }),
)("many unequal buckets are fetched as ranges, each row once: %s", async (_, shape) => {
  const { result, byRanges } = await compareShape(
    { ...shape, changed: (n) => n % 97 === 5 },
    { bisectionThreshold: 10 },
  );
  expect(result.cost.rows_fetched).toBeLessThan(ROWS / 2);
  for (const database of [postgresql, mysql]) {
    expect(byRanges(database).filter((query) => !query.includes("hashed"))).not.toEqual([]);
  }
});

test("no range is read where another index, or none, would serve it", async () => {
  const { byRanges } = await compareShape({ ...pairs(900), after: "create index on TABLE_NAME (b)" });
  expect(byRanges(postgresql)).toEqual([]);
  const inMemory = await compareShape(
    { columns: ["a int", "a int"], keyOf: (n) => [n * 40], mysqlEnd: "engine=memory" },
    { bisectionFactor: 8 },
  );
  expect([inMemory.byRanges(mysql).length, inMemory.byRanges(postgresql).length > 0]).toEqual([0, true]);
});

test("a key that ignores case lies in the same bucket at every level", async () => {
  await postgresql.run("create extension if not exists citext");
  const { result } = await compareShape({ ...text("varchar(9)", "citext"), keyOf: (n) => ["kK"[n % 2] + padded(n)] });
  expect(result.cost.rows_fetched).toBeLessThan(400);
});

test("bounds that do not rise in MySQL's order count no row twice", async () => {
  const starts = ["a", "B", "A", "b", "_", "Z"];
  const { result, byRanges } = await compareShape(
    { columns: ['a text collate "C"', "a varchar(9)"], keyOf: (n) => [starts[n % starts.length] + padded(n)] },
    { bisectionThreshold: 400 },
  );
  expect(byRanges(mysql)).not.toEqual([]);
  expect(result.sources.map(({ rows }) => rows)).toEqual([ROWS - 1, ROWS - 1]);
});

test("between two PostgreSQL tables, no trade of values or of NULL keeps a checksum", async () => {
  const trades = [
    ["5, 0, '', ''", "-5, 0, '', ''"],
    ["1, 2, '', ''", "2, 1, '', ''"],
    ["0, 0, 'x', 'y'", "0, 0, 'y', 'x'"],
    ["0, 0, 'x', ''", "0, 0, '', 'x'"],
    ["0, 0, '', ''", "null, 0, '', ''"],
    ["0, 0, '', ''", "0, 0, null, ''"],
    ["7, 7, 'x', 'x'", "8, 8, 'y', 'y'"],
    ["4294967297, 0, '', ''", "0, 0, '', ''"],
  ];
  // Each pair stands alone in a bucket, and then again with the row beside it changed the other way.
  const rows = (side: number) =>
    trades.flatMap((pair, n) => [
      `(${n * 1000}, ${pair[side]})`,
      `(${n * 1000 + 500}, ${pair[side]})`,
      `(${n * 1000 + 501}, ${pair[1 - side]})`,
    ]);
  for (const side of [0, 1]) {
    await postgresql.run(`create table trade${side} (id int primary key, a bigint, b int, c text, d text);
      insert into trade${side} values ${rows(side)}`);
  }
  const sides = [postgresql.table("trade0"), postgresql.table("trade1")] as const;
  const result = await compare(...sides, { algorithm: "hashdiff", bisectionThreshold: 2, bisectionFactor: 64 });
  expect(result.rows).toMatchObject({ changed: trades.length * 3, unchanged: 0 });
});

test("a column may have the name of one of a range's", async () => {
  const make = (changed: number) => `create table named (id int primary key, dd_n int, dd_high int);
    insert into named values ${Array.from({ length: 200 }, (_, id) => `(${id}, ${Number(id % 40 === changed)}, 0)`)}`;
  await Promise.all([postgresql.run(make(-1)), mysql.run(make(7))]);
  const result = await compare(postgresql.table("named"), mysql.table("named"), { bisectionThreshold: 10 });
  expect(marks(result)).toEqual(["~127", "~167", "~47", "~7", "~87"]);
});

test.each([
  ["evenly", (n: number) => n * 1_000_003],
  ["in one crowd", (n: number) => (n < ROWS - 5 ? n : n * 1_000_000_007)],
])("the rows of a bucket are joined for one hash where keys lie far apart, %s", async (_, spread) => {
  const { result, byRanges } = await compareShape({ columns: ["a bigint", "a bigint"], keyOf: (n) => [spread(n)] });
  expect(result.cost.rows_fetched).toBeLessThan(400);
  expect(byRanges(mysql)[0]).toContain("sha2(group_concat(");
});
