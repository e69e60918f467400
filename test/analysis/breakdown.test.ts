import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { diff, diffMany, type Result, readResult, toText } from "../../src/index.js";
import { maskResult } from "../../src/model/mask.js";
import { toMarkdown } from "../../src/output/report/markdown/index.js";
import { sheetsIn } from "../output/report/workbook.js";
import { BISECT, compare, type Options } from "../support/compare.js";
import { useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const { postgresql, mysql, duckdb } = useDatabases();
const folder = useFolder();

let files = 0;
const csv = (...lines: string[]) => ({ path: folder.write(`${files++}.csv`, `${lines.join("\n")}\n`) });
const jsonl = (rows: object[]) => ({
  path: folder.write(`${files++}.jsonl`, rows.map((row) => JSON.stringify(row)).join("\n")),
});
const total = (left: string, removed: string, added: string, changed: string, right: string) => ({
  ...{ left, right, removed, added, changed },
});
const totalsOnly = (left: object, right: object, options: Options) =>
  diff({ sources: [left, right], mode: "totals", ...options } as Parameters<typeof diff>[0]);

describe("across engines", () => {
  const LEFT = `(1, 'EU', 9007199254740993.01, '2030-01-31 23:59:59'), (2, 'eu', 0.10, '2030-02-01 00:00:00'),
    (3, 'EU ', 0.20, '2030-02-02 10:00:00'), (4, null, null, null), (5, 'US', 7.00, '2030-02-03 10:00:00')`;
  const RIGHT = `(1, 'EU', 9007199254740993.02, '2030-01-31 23:59:59'), (2, 'EU ', 0.10, '2030-02-01 00:00:00'),
    (3, 'EU ', 0.20, '2030-02-02 10:00:00'), (4, null, 5.00, null), (6, 'US', -1.50, '2031-01-01 10:00:00')`;
  beforeAll(async () => {
    for (const database of [postgresql, mysql, duckdb]) {
      const [amount, time] = database === mysql ? ["decimal(20, 2)", "datetime"] : ["numeric(20, 2)", "timestamp"];
      for (const [name, rows] of Object.entries({ a: LEFT, b: RIGHT })) {
        await database.run(`create table ${name} (id int primary key, region varchar(9), amount ${amount}, placed ${time});
          insert into ${name} values ${rows}`);
      }
    }
  });

  test.each([
    ["checksums", postgresql, mysql, BISECT],
    ["a join", duckdb, duckdb, {}],
  ])("the gap adds up to the cent, in each group too, by %s", async (_, left, right, way) => {
    const result = await compare(left.table("a"), right.table("b"), { by: "region", totals: "amount", ...way });
    expect(result.totals).toEqual({
      amount: total("9007199254741000.31", "-7.00", "-1.50", "5.01", "9007199254740996.82"),
    });
    expect(
      result.groups?.map(({ by, removed, added, changed, totals }) => [
        by.region,
        removed,
        added,
        changed,
        totals?.amount,
      ]),
    ).toEqual([
      ["US", 1, 1, 0, total("7.00", "-7.00", "-1.50", "0.00", "-1.50")],
      [null, 0, 0, 1, total("0.00", "0.00", "0.00", "5.00", "5.00")],
      ["eu", 0, 0, 1, total("0.10", "0.00", "0.00", "-0.10", "0.00")],
      ["EU", 0, 0, 1, total("9007199254740993.01", "0.00", "0.00", "0.01", "9007199254740993.02")],
      ["EU ", 0, 0, 0, total("0.20", "0.00", "0.00", "0.10", "0.30")],
    ]);
    expect(result.differences.map(({ key, deltas }) => [key.id, deltas?.amount])).toEqual([
      ["5", "-7.00"],
      ["4", "5.00"],
      ["6", "-1.50"],
      ["1", "0.01"],
      ["2", undefined],
    ]);
    expect(result.warnings).toEqual([]);
  });

  test("--mode totals groups by our rules, fetches no row, and says that it compared none", async () => {
    const options = { by: ["region", "placed:month"], totals: "amount" };
    const same = await totalsOnly(postgresql.table("a"), mysql.table("a"), options);
    expect([same.result, same.groups?.length, same.cost.rows_fetched]).toEqual(["same", 5, 0]);
    expect(toMarkdown(same)).toMatch(/agree in 5 groups .*; rows were not compared/);

    const result = await totalsOnly(mysql.table("a"), postgresql.table("b"), { by: "placed:year", totals: "amount" });
    expect(result.result).toBe("different");
    expect(result.groups?.map(({ by, rows, totals }) => [by.placed, rows, totals?.amount?.changed])).toEqual([
      ["2030", { left: 4, right: 3 }, "-6.99"],
      [null, { left: 1, right: 1 }, "5.00"],
      ["2031", { left: 0, right: 1 }, "-1.50"],
    ]);
    const gated = await totalsOnly(mysql.table("a"), mysql.table("b"), { totals: "amount", failOn: ["changed"] });
    expect(gated.gate).toEqual({ passed: false, reasons: ["the totals differ"] });
  });

  test("sums that an engine cannot hold, floats and NaN", async () => {
    const nines = "9".repeat(38);
    await duckdb.run(
      `create table wide as select '${nines}'::decimal(38, 0) as n, f from (values (0.1::double), (0.2)) t(f)`,
    );
    await postgresql.run(
      `create table wide (n numeric, f float8); insert into wide values (${nines}, 0.3), (${nines}, 0)`,
    );
    const options = { totals: ["n", "f"] };
    const result = await totalsOnly(duckdb.table("wide"), postgresql.table("wide"), options);
    expect([result.result, result.totals?.n?.left, result.totals?.f?.left]).toEqual([
      "same",
      `1${nines.slice(1)}8`,
      "0.3",
    ]);

    await postgresql.run("update wide set n = 'NaN' where f = 0");
    const unsure = await totalsOnly(postgresql.table("wide"), postgresql.table("wide"), options);
    expect([unsure.result, unsure.totals?.n?.left]).toEqual(["inconclusive", nines]);
  });
});

test("totals hold under a tolerance, duplicate keys, no key and pending rows", async () => {
  const sides = [
    csv("id,n,at", "1,1.00,2020-01-01", "2,5,2020-01-01", "2,5,2020-01-01", "3,10,2020-01-01", "4,100,2999-01-01"),
    csv("id,n,at", "1,1.01,2020-01-01", "2,5,2020-01-01", "3,12,2020-01-01", "4,300,2999-01-01"),
  ] as const;
  const sums = async (options: Options) => (await compare(...sides, { totals: "n", ...options })).totals?.n;
  expect(await sums({ key: "id", toleranceAbs: "n=0.01" })).toEqual({
    ...total("121", "-5", "0", "202.01", "318.01"),
    tolerated: "0.01",
  });
  expect(await sums({ noKey: true })).toEqual(total("121", "-116", "313.01", "0", "318.01"));
  expect(await sums({ key: "id", updateColumn: "at", minAge: "1h" })).toEqual(total("21", "-5", "0", "2.01", "18.01"));
});

test("an exact column keeps its digits in a sum beside a 32-bit float", async () => {
  await duckdb.run(`create table exact as from (values (1, 1234567.25), (2, 0.00)) t(id, n);
    create table single as select id, n::real as n from (values (1, 1234567), (2, 0.3)) t(id, n)`);
  const result = await totalsOnly(duckdb.table("exact"), duckdb.table("single"), { totals: "n" });
  expect([result.result, result.totals?.n.left, result.totals?.n.right]).toEqual([
    "different",
    "1234567.25",
    "1234567.30",
  ]);
});

test("a column that a pattern does not sum, and a date that is not read, are told of", async () => {
  const side = jsonl([{ day: "01/02/2024", net: 1, net_tax: "5" }]);
  const { warnings } = await totalsOnly(side, side, { totals: "net%", by: "day:month" });
  expect(warnings.join()).toMatch(/leaves out net_tax.*no ISO dates/);
  await expect(totalsOnly(csv("n,n2", "1,2"), csv("n", "1"), { totals: "n%" })).rejects.toThrow(
    '"n2", which is not on every side',
  );
});

test("a named path's tolerance beats a pattern's", async () => {
  const [left, right] = [1, 5].map((price) => jsonl([{ id: 1, v: { price, tax: price } }]));
  const result = await compare(left, right, { key: "id", toleranceAbs: ["v.price=0.01", "v.%=10"] });
  expect(result.changed_paths).toEqual({ "v.price": 1 });
});

test("a point under --decimal , is not summed as a decimal mark against a text column", async () => {
  await duckdb.run("create table texts as select 1 as id, '1.5' as n");
  const against = (cell: string, reading: object) =>
    totalsOnly(duckdb.table("texts"), { ...csv("id;n", `1;${cell}`), ...reading }, { totals: "n" });
  await expect(against("1.500", { decimal: "," })).rejects.toThrow(/"n" has no sure sum/);
  expect((await against("1.500", { thousands: "." })).totals?.n).toMatchObject({ left: "1.5", right: "1500" });
  expect((await against("1,500", { decimal: "," })).result).toBe("same");
});

test("more differences than an engine would send are all summed, and their first few make no remark", async () => {
  await duckdb.run(`create table big as select i::int as id, i::int as n, i // 110000 as part from range(400000) t(i);
    create table big2 as select id, n + (id < 130000)::int as n, part from big`);
  const sides = [duckdb.table("big"), duckdb.table("big2")] as const;
  const result = await compare(...sides, { key: "id", by: "part", totals: "n", samples: 1 });
  expect(result.groups?.map(({ totals }) => totals?.n?.changed)).toEqual(["110000", "20000", "0", "0"]);
  expect((await compare(...sides, { key: "id", samples: 1 })).concentrations).toBeUndefined();
});

test.each([
  [{ by: "nme" }, /no column "nme"/],
  [{ by: "name", ignoreColumns: "name" }, /not compared/],
  [{ totals: "name" }, /holds no plain number/],
  [{ key: [], mode: "totals" as const, totals: "id", ignoreColumns: "id" }, /"id", which is not compared/],
  [{ mask: "name.first" }, /--mask takes whole columns/],
  [{ totals: "id", limit: 1 }, /--limit stops/],
])("%j is refused", async (options, problem) => {
  const side = csv("id,name", "1,a");
  await expect(compare(side, side, { key: "id", ...options })).rejects.toThrow(problem);
});

test("a workbook's summary has the totals, the groups and the paths", async () => {
  const side = (n: number) => jsonl([...Array(30).keys()].map((id) => ({ id, n: n * 1000.25, doc: { n } })));
  const out = folder.path("totals.xlsx");
  await compare(side(1), side(2), { key: "id", by: "id", totals: "n", out });
  const { Summary } = await sheetsIn(out);
  expect(Summary).toContainEqual(["n", "30007.5", "0", "0", "30007.5", "60015", "30007.5"]);
  expect(Summary.filter((row) => row.length === 7 && row[6] === "1000.25")).toHaveLength(30);
  expect(Summary).toContainEqual(["doc.n", "30"]);
});

describe("over many tables", () => {
  beforeAll(() =>
    duckdb.run(`create schema l; create schema r;
      create table l.sales as select 1 as id, 1000.50 as amount; create table r.sales as select 1 as id, 3000.75 as amount;
      create table l.grown as select 1 as id; create table r.grown as select 2 as id, 5 as amount`),
  );
  const run = (options: object) =>
    diffMany({ sources: [duckdb.table("l.*"), duckdb.table("r.*")], totals: "amount", ...options });

  test("each line has its gap, and a column that does not suit a table leaves its rows compared", async () => {
    const found = await run({ key: "id" });
    expect(toText(found)).toMatch(/sales +different +0 +1 +0 +0 +amount \+2,000.25/);
    expect(found.tables[0]).toMatchObject({
      rows: { removed: 1, added: 1 },
      warnings: [expect.stringContaining('"amount", which is not on every side')],
    });
  });

  test("totals alone give row counts, and fail a table whose sum cannot be checked", async () => {
    const found = await run({ mode: "totals" });
    expect(toText(found)).toMatch(/rows in left +rows in right.*sales +different +1 +1 +amount \+2,000.25/s);
    expect(found.tables[0]).toMatchObject({ result: "error", error: expect.stringContaining("not on every side") });
  });
});

describe("the remark", () => {
  const rows = Array.from({ length: 400 }, (_, id) => ({
    ...{ id, region: ["EU", "US", "APAC", "LATAM"][id % 4], country: id === 1 ? "x" : "y", n: 1 },
    day: `2030-${String(1 + ((id * 7) % 12)).padStart(2, "0")}-1${id % 9}`,
  }));
  const found = async (isChanged: (row: (typeof rows)[number]) => boolean, options?: Options) => {
    const right = jsonl(rows.map((row) => ({ ...row, n: isChanged(row) ? 2 : 1 })));
    return (await compare(jsonl(rows), right, { key: "id", ...options })).concentrations;
  };

  test("names a value or a range", async () => {
    expect(await found(({ id }) => id % 28 === 0)).toEqual([
      { column: "region", value: "EU", rows: 15, table_share: 0.25 },
    ]);
    expect(await found(({ day }) => /-0[34]-/.test(day))).toMatchObject([
      { column: "day", range: { from: "2030-03-12" } },
    ]);
    expect(await found(({ id }) => id >= 380)).toMatchObject([{ column: "id", range: { from: "380", to: "399" } }]);
  });

  test("counts only the first rows of a large table, and says so", async () => {
    await duckdb.run(`create table large as select range as id, range // 60000 || 'x' as part, 1 as n from range(120000);
      create table moved as select id, part, n + (id > 60000 and id % 3000 = 1)::int as n from large`);
    const result = await compare(duckdb.table("large"), duckdb.table("moved"), { key: "id" });
    expect(toText(result)).toContain("All 20 differences are in part = 1x, which holds 0% of the first 10,000 rows.");
  });

  test("says nothing that is true of the whole table, or of a masked column", async () => {
    expect(await found(({ id }) => id % 13 === 0)).toBeUndefined();
    expect(await found(({ id }) => id % 28 === 0, { mask: "region" })).toBeUndefined();
  });
});

describe("nested values", () => {
  const left = `{"meta": {"ts": "2030-01-01T00:00:00Z"}, "items": [{"price": 1}, {"price": 9007199254740993}]}`;
  const right = `{"items": [{"price": 1.01}, {"price": 9007199254740992}], "meta": {"ts": "2030-01-01T00:00:01Z"}}`;
  beforeAll(async () => {
    await postgresql.run(
      `create table docs (id int primary key, payload jsonb); insert into docs values (1, '${left}'), (2, '[]')`,
    );
    await mysql.run(
      `create table docs (id int primary key, payload json); insert into docs values (1, '${right}'), (2, '[null]')`,
    );
  });
  const docs = (options?: Options) => compare(postgresql.table("docs"), mysql.table("docs"), options);

  test("are shown and counted by path, in a saved stream too", async () => {
    const out = folder.path("docs.jsonl");
    const result = await docs({ out });
    expect(result.changed_paths).toEqual({ "payload.items[].price": 1, "payload.meta.ts": 1, "payload[]": 1 });
    for (const one of [result, await readResult(out)]) {
      expect(toMarkdown(one)).toContain("| `payload.items[1].price` | `9007199254740993` | `9007199254740992` |");
      expect(toMarkdown(one)).toContain("| `payload[0]` | (absent) | `null` |");
    }
  });

  test("-x and tolerances take paths", async () => {
    const options = { where: "id = 1", ignoreColumns: "payload.meta.ts" };
    const near = await docs({ ...options, toleranceAbs: "payload.items[].price=0.5" });
    expect(near.differences[0]?.paths?.map(({ path }) => path)).toEqual(["payload.items[1].price"]);
    expect(near.settings).toMatchObject({
      ignored_columns: ["payload.meta.ts"],
      loosened: ["--tolerance-abs payload.items[].price=0.5"],
    });
    expect((await docs({ where: "id = 1", toleranceAbs: ["payload.items=1", "payload.meta.ts=1s"] })).result).toBe(
      "same",
    );
    expect(
      (await docs({ where: "id = 1", noKey: true, ignoreColumns: ["payload.meta", "payload.items[].price"] })).result,
    ).toBe("same");
  });

  test("an unknown path is refused, or warned of where a filter may hide it", async () => {
    await expect(docs({ ignoreColumns: "payload.meta.tz" })).rejects.toThrow('Did you mean "payload.meta.ts"');
    await expect(docs({ ignoreColumns: "id.x" })).rejects.toThrow('no column "id.x"');
    expect((await docs({ where: "id = 1", toleranceAbs: "payload.cost=1" })).warnings.join()).toContain(
      '"payload.cost" is in none',
    );
  });

  test("JSON in text is told by path too, and is still compared as text", async () => {
    const side = (...cells: string[]) =>
      csv("id,doc", ...cells.map((cell, id) => `${id},"${cell.replaceAll('"', '""')}"`));
    const result = await compare(side('{"a": [1, 2]}', '{"a": 1}', "[x"), side('{"a": [1, 3]}', '{"a":1}', "[y"), {
      key: "id",
    });
    expect([result.rows.changed, result.changed_paths]).toEqual([3, { "doc.a[]": 1 }]);
    expect(result.differences.map(({ paths }) => paths?.[0]?.path)).toEqual(["doc.a[1]", undefined, undefined]);
  });

  test("leaving a path out hides no repeated name", async () => {
    const side = (first: number) => csv("id,doc", `1,"{""a"": ${first}, ""a"": 0, ""ts"": 1}"`);
    expect((await compare(side(1), side(2), { key: "id", ignoreColumns: "doc.ts" })).changed_paths).toEqual({
      "doc.a": 1,
    });
  });
});

test("masked columns show in no report, nor in a result that is masked later", async () => {
  const sides = [
    jsonl([{ id: 1, team: "hidden1", pay: 77123, doc: { hidden2: 1 } }]),
    jsonl([{ id: 1, team: "hidden1", pay: 77579, doc: { hidden2: 2 } }]),
  ] as const;
  const [options, mask] = [{ key: "id", by: "team", totals: "pay" }, ["team", "pay", "doc"]];
  const out = ["txt", "md", "html", "json"].map((extension) => folder.path(`masked.${extension}`));
  const secret = /hidden\d|77,?123|77,?579|\+456|"456"/;
  const plain = await compare(...sides, { ...options, out });
  for (const path of out) expect(readFileSync(path, "utf8"), path).toMatch(/\+456|"456"/);
  expect(JSON.stringify(maskResult((await readResult(out[3] as string)) as Result, mask))).not.toMatch(secret);
  expect((await compare(...sides, { ...options, mask, out })).rows).toEqual(plain.rows);
  for (const path of out) expect(readFileSync(path, "utf8"), path).not.toMatch(secret);
});

test("a long text shows its first and its last change", async () => {
  const long = Array.from({ length: 300 }, (_, index) => `w${index}`).join(" ");
  const out = ["txt", "md"].map((extension) => folder.path(`long.${extension}`));
  await compare(csv("id,t", `1,${long}`), csv("id,t", `1,${long.replace("w100", "FIRST").replace("w250", "LAST")}`), {
    key: "id",
    out,
  });
  for (const path of out) expect(readFileSync(path, "utf8")).toMatch(/w99 FIRST.*LAST/);
});

test("the drift table's change goes from the one figure to the other", async () => {
  const side = (last: number, day: string) => csv("n,day", "-100,2030-01-01", "100,2030-01-02", `${last},${day}`);
  const report = toMarkdown(await diff({ sources: [side(3, "2030-01-03"), side(90, "2030-01-06")], mode: "stats" }));
  expect(report).toContain("| mean | 1 | 30 | \\+2900% |");
  expect(report).toContain("| 2030-01-03 | 2030-01-06 | 3 days later |");
});
