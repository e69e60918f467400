import { describe, expect, test } from "vitest";
import { diff, exitCode } from "../../src/index.js";
import { compareEveryWay, marks } from "../support/compare.js";
import { useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const { postgresql, mysql, duckdb } = useDatabases();
const folder = useFolder();

const csv = (name, lines) => folder.write(`${name}.csv`, `${lines.join("\n")}\n`);
const stamp = (hoursAgo) => new Date(Date.now() - hoursAgo * 3_600_000).toISOString().slice(0, 19);

async function parquet(name, query) {
  const path = folder.path(`${name}.parquet`);
  await duckdb.run(`copy (${query}) to '${path}'`);
  return path;
}

test("every row and column is compared or left out for a reason", async () => {
  const sources = [
    await parquet("wide", "select range as id, 0 as v, 1 as skipped, 2 as own from range(100)"),
    await parquet("narrow", "select range as id, (range = 3)::int as v, 1 as skipped from range(90)"),
  ];
  const { ledger } = await diff({ sources, key: "id", ignoreColumns: "skipped", where: "id < 95" });
  const notChosen = { reason: "not_chosen", columns: ["skipped"] };
  expect(ledger).toEqual([
    {
      source: "left",
      rows: { held: 100, compared: 95, left_out: [{ reason: "filter", rows: 5 }] },
      columns: { held: 4, compared: 2, left_out: [notChosen, { reason: "one_sided", columns: ["own"] }] },
    },
    {
      source: "right",
      rows: { held: 90, compared: 90, left_out: [] },
      columns: { held: 3, compared: 2, left_out: [notChosen] },
    },
  ]);
});

test("--limit gives the true sizes, or none", async () => {
  await postgresql.run(`create table many as select id, 0 as v from generate_series(1, 300000) id;
    create table other as select id, 1 as v from generate_series(1, 299990) id;
    alter table many add primary key (id); alter table other add primary key (id); analyze many, other`);
  const options = { sources: [postgresql.table("many"), postgresql.table("other")], limit: 3, threads: 1 };
  const sizes = async (more) => (await diff({ ...options, ...more })).sources.map(({ rows }) => rows);
  expect(await sizes({ where: "id > 299900" })).toEqual([100, 90]);
  expect(await sizes({ algorithm: "hashdiff" })).toEqual([null, null]);
});

describe("pending keys", () => {
  const sides = (name, ats) =>
    [0, 1].map((v) =>
      csv(name + v, ["id,v,at", ...ats.map((at, id) => `${id},${at.startsWith("2001") ? 0 : v},${at}`)]),
    );
  const options = { key: "id", updateColumn: "at", minAge: "1h" };

  test("are listed, and are a gap", async () => {
    const result = await diff({ sources: sides("some", ["2001-01-01", stamp(0)]), ...options });
    expect(result).toMatchObject({ result: "same", gaps: [{ kind: "pending" }], pending: [{ key: { id: "1" } }] });
    expect(result.ledger[0].rows).toEqual({ held: 2, compared: 1, left_out: [{ reason: "pending", rows: 1 }] });
  });

  test("leave nothing proved when they are all there is", async () => {
    const result = await diff({ sources: sides("all", [stamp(0), stamp(0)]), ...options });
    expect([result.result, result.rows.pending, exitCode(result)]).toEqual(["inconclusive", 2, 3]);
  });
});

test("--max-age leaves out only cells that are surely older", async () => {
  const today = new Date().toISOString().slice(0, 10);
  const old = stamp(5);
  const inDoubt = [today, `${old}.123-05:00`, `${old} -0500`, `${old} EST`, `${old.replace("T", " ")} PM`];
  const ats = [...inDoubt, old, `${old}Z`, `${old}+00:00`, old.slice(0, 16), "2001-01-01"];
  const sources = [0, 1].map((v) => csv(`aged${v}`, ["id,v,at", ...ats.map((at, id) => `${id},${v},${at}`)]));
  const result = await diff({ sources, key: "id", updateColumn: "at", maxAge: "1h" });
  expect(marks(result)).toEqual(inDoubt.map((_, id) => `~${id}`));
});

test("--recheck finds again a key that holds an empty string", async () => {
  const sources = [1, 9].map((v) => csv(`blank${v}`, ["a,b,v", `"",1,${v}`, "x,2,2"]));
  expect((await diff({ sources, key: "a,b", recheck: "1ms" })).rows).toMatchObject({ changed: 1, unchanged: 1 });
});

test.each([
  ["exponents", "range * 1000", (id) => `${id}e3`, {}],
  ["letter case", "'É' || range", (id) => `é${id}`, { ignoreCase: true }],
  ["white space", "'k' || range", (id) => `k${id}\u00a0`, { trim: true }],
])("--sample invents no difference between keys that differ in %s", async (name, key, spelled, options) => {
  const typed = await parquet(name, `select ${key} as id, 0 as v from range(300)`);
  const text = csv(name, ["id,v", ...Array.from({ length: 300 }, (_, id) => `${spelled(id)},0`)]);
  const result = await diff({ sources: [typed, text], key: "id", sample: 50, ...options });
  expect(result).toMatchObject({ result: "same", rows: { complete: false } });
  expect(result.rows.unchanged).toBeGreaterThan(20);
});

test("a compound key that starts with a quoted empty cell is joined like any other", async () => {
  const sides = [1, 7].map((b) => ({ path: csv(`blank${b}`, ["a,b", `"",${b}`, "k,2"]) }));
  expect(marks(await compareEveryWay(sides[0], sides[1], { key: ["a", "b"] }))).toEqual(["+null,7", "-null,1"]);
});

test("rows of 9 MB among small ones are all compared", async () => {
  const rows = (tail) =>
    `(1, 'a'), (2, concat(repeat('ab', 4500000), '${tail}')), (3, 'c${tail}'), (4, repeat('d', 9000000))`;
  await postgresql.run(`create table big (id int, v text); insert into big values ${rows("x")};
    create table copy (id int, v text); insert into copy values ${rows("y")}`);
  await mysql.run(`create table big (id int, v longtext); insert into big values ${rows("y")}`);
  const options = { key: "id" };
  expect(marks(await compareEveryWay(postgresql.table("big"), postgresql.table("copy"), options))).toEqual([
    "~2",
    "~3",
  ]);
  expect(marks(await diff({ sources: [postgresql.table("big"), mysql.table("big")], ...options }))).toEqual([
    "~2",
    "~3",
  ]);
});
