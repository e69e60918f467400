import { beforeAll, describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { BISECT, compare, marks, type Options } from "../../support/compare.js";
import { useDatabases } from "../../support/databases.js";

const { postgresql, mysql } = useDatabases();
const ROWS = 600;

async function logged(left, right, options: Options = {}) {
  const log: string[] = [];
  const result = await compare(left, right, { ...options, onLog: (_, message) => log.push(message) });
  return { result, isSampled: log.some((line) => line.includes("between sampled keys")), log };
}

// MySQL sorts these letters together, and PostgreSQL's "C" apart.
const STARTS = { agreeing: ["a", "b", "c"], disagreeing: ["a", "B", "A", "b", "_", "é", "z'"] };

describe.each(Object.entries(STARTS))("keys in %s orders", (name, starts) => {
  const keyOf = (n: number) => `${starts[n % starts.length]}${String(n).padStart(4, "0")}`;
  const values = (numbers: number[], changed = (_) => false) =>
    numbers.map((n) => `(${n % 5}, '${keyOf(n).replace("'", "''")}', ${Number(changed(n))})`);
  const all = Array.from({ length: ROWS }, (_, n) => n);
  const isChanged = (n: number) => n % 97 === 1;

  beforeAll(async () => {
    const table = (suffix: string, collation: string, index: string, rows: string[]) =>
      `create table ${name}_${suffix} (t int not null, k varchar(9) ${collation} not null, v int);
      create ${index.replace(" on ", ` ${name}_${suffix}_key on ${name}_${suffix} `)};
      insert into ${name}_${suffix} values ${rows};`;
    const tables = (collation: string, rows: string[]) =>
      table("text", collation, "unique index on (k)", rows) +
      table("compound", collation, "unique index on (t, k)", rows) +
      table("repeated", collation, "index on (k)", [...rows, ...values([300, 301])]);
    await postgresql.run(tables('collate "C"', values(all)));
    await mysql.run(tables("character set latin1", values([...all.slice(1), ROWS], isChanged)));
  });

  describe.each(name === "agreeing" ? [false] : [false, true])("reversed: %s", (isReversed) => {
    const sides = (suffix: string) => {
      const pair = [postgresql, mysql].map((database) => database.table(`${name}_${suffix}`));
      return isReversed ? pair.reverse() : pair;
    };
    const expected = (spell: (n: number) => string) =>
      [
        ...all.filter(isChanged).map((n) => `~${spell(n)}`),
        (isReversed ? "+" : "-") + spell(0),
        (isReversed ? "-" : "+") + spell(ROWS),
      ].sort();

    test.each([
      ["text", ["k"], keyOf],
      ["compound", ["t", "k"], (n) => `${n % 5},${keyOf(n)}`],
    ])("each difference of a %s key is found once", async (suffix, key, spell) => {
      const [left, right] = sides(suffix);
      const { result, isSampled } = await logged(left, right, { ...BISECT, key });
      expect([isSampled, marks(result)]).toEqual([true, expected(spell)]);
      if (name === "agreeing") expect(result.cost.rows_fetched).toBeLessThan(60);
    });

    test("--limit lists only true differences", async () => {
      const [left, right] = sides("text");
      const found = marks(await diff({ sources: [left, right], ...BISECT, key: ["k"], limit: 3, threads: 1 }));
      expect(found).toHaveLength(3);
      expect(expected(keyOf)).toEqual(expect.arrayContaining(found));
    });

    test("a key that both sides repeat is counted", async () => {
      const [left, right] = sides("repeated");
      const { result, isSampled } = await logged(left, right, { ...BISECT, key: ["k"] });
      expect([isSampled, marks(result)]).toEqual([true, expected(keyOf)]);
      expect(result.sources.map((source) => source.duplicate_keys)).toEqual([2, 2]);
    });
  });

  test("a masked key stays out of the queries", async () => {
    const [left, right] = [postgresql, mysql].map((database) => database.table(`${name}_text`));
    const { log } = await logged(left, right, { ...BISECT, key: ["k"], mask: ["k"] });
    expect(log.filter((line) => /'[abc]\d{4}'/.test(line))).toEqual([]);
  });
});

test.each([
  ["b", true],
  ["B", false],
])("a large table is cut at its keys only if the engines sort them alike: a and %s", async (letter, isCut) => {
  const table = `large_${isCut}`;
  const digits = (count: number) =>
    `(${Array.from({ length: count }, (_, n) => `select ${n} as n`).join(" union all ")})`;
  const make = (
    collation: string,
    value: string,
  ) => `create table ${table} (k varchar(9) ${collation} primary key, v int);
    insert into ${table} select concat(case when n < 60000 then 'a' else '${letter}' end, n), ${value}
    from (select x.n * 400 + y.n as n from ${digits(350)} x, ${digits(400)} y) numbers order by 1`;
  await Promise.all([
    postgresql.run(make('collate "C"', "n")),
    mysql.run(`${make("", "if(n % 50000 = 1, 0, n)")}; analyze table ${table}`),
  ]);
  const { result, isSampled, log } = await logged(postgresql.table(table), mysql.table(table));
  expect(log.filter((line) => line.includes("tablesample"))).toHaveLength(1);
  expect([isSampled, marks(result)]).toEqual([isCut, ["~a1", "~a50001", `~${letter}100001`].sort()]);
  expect(result.cost.rows_fetched).toBeLessThan(2000);
});
