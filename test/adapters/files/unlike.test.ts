import { parquetWriteBuffer } from "hyparquet-writer";
import { expect, test } from "vitest";
import { onDuckdb } from "../../servers/index.js";
import { BISECT, compare, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";

// Files of one folder that disagree, and spellings that a reader might merge.

const folder = useFolder();
const BY_ID = { key: "id" };
const text = (name: string, content: string) => ({ path: folder.write(name, content) });

async function queried(name: string, ...queries: string[]) {
  for (const [index, query] of queries.entries()) {
    await onDuckdb(":memory:", `copy (${query}) to '${folder.write(`${name}/${index}.parquet`, "")}'`);
  }
  return { path: folder.path(name) };
}

function declared(name: string, columns: Record<string, unknown[]>, declaration: object) {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  const schema = [
    { name: "root", num_children: columnData.length },
    ...columnData.map(({ name }) => ({ name, ...declaration })),
  ];
  return { path: folder.write(name, Buffer.from(parquetWriteBuffer({ columnData, schema } as never))) };
}

test("one file's NOT NULL does not hold for the next", async () => {
  const [left, right] = [
    [null, 5],
    [5, null],
  ].map(([n, v], side) => {
    const id = side === 0 ? [1, 2, 3] : [3, 2, 1];
    declared(`required${side}/1.parquet`, { id, n: id, v: id }, { type: "INT32", repetition_type: "REQUIRED" });
    declared(`required${side}/2.parquet`, { id: [4], n: [n], v: [v] }, { type: "INT32", repetition_type: "OPTIONAL" });
    return { path: folder.path(`required${side}`) };
  });
  expect(marks(await compare(left, right, { ...BY_ID, ...BISECT }))).toEqual(["~4"]);
});

test("a time of day in UTC keeps its nanoseconds", async () => {
  const logical_type = { type: "TIME", isAdjustedToUTC: true, unit: "NANOS" };
  const [left, right] = [1000000001n, 1000000002n].map((time) =>
    declared(`${time}.parquet`, { at: [time] }, { type: "INT64", repetition_type: "REQUIRED", logical_type }),
  );
  expect(marks(await compare(left, right, { key: "at" }))).toEqual([
    "+00:00:01.000000002+00",
    "-00:00:01.000000001+00",
  ]);
});

test("a side's zone moves only the files that have none", async () => {
  const mixed = await queried(
    "mixed",
    "select 1 id, timestamptz '2030-01-02 03:00Z' v",
    "select 2 id, timestamp '2030-01-02 03:00' v",
  );
  const zoned = await queried("zoned", "select unnest([1, 2]) id, timestamptz '2030-01-02 03:00Z' v");
  expect(marks(await compare({ ...mixed, timezone: "+01:00" }, zoned, BY_ID))).toEqual(["~2"]);
});

test("text stays text beside a file of NULLs, and a date is a timestamp beside one", async () => {
  const version = (spelling: string) => queried(`v${spelling}`, `select 1 id, '${spelling}' v`, "select 2 id, null v");
  expect(marks(await compare(await version("1.10"), await version("1.1"), BY_ID))).toEqual(["~1"]);
  const days = await queried("days", "select 1 id, date '2030-01-02' v", "select 2 id, timestamp '2030-01-03' v");
  expect(marks(await compare(days, text("days.csv", "id,v\n1,2030-01-02 00:00:00\n2,2030-01-03\n"), BY_ID))).toEqual(
    [],
  );
});

test("a partition that another JSON file has as a member is not lost", async () => {
  text("parted/y=1/a.jsonl", '{"id":1,"y":1}');
  text("parted/y=2/b.jsonl", '{"id":2}');
  const side = { path: folder.path("parted") };
  await expect(compare(side, side, BY_ID)).rejects.toThrow('has "y" only as a partition');
});

test.each([
  [{ dateFormat: "DD.MM.YYYY HH.MM" }, "01.02.2030 10.05", "01.03.2030 10.05"],
  [{ dateFormat: "D/M/YYYY H:M" }, "1/2/2030 10:5", "1/3/2030 10:5"],
  [{ thousands: "." }, "10.11.112.100", "10.111.12.100"],
])("%j keeps %s apart from %s", async (options, ...cells) => {
  const [left, right] = cells.map((cell, side) => text(`cell${side}.csv`, `id;v\n1;${cell}\n`));
  expect(marks(await compare(left, right, { ...BY_ID, ...options }))).toEqual(["~1"]);
});

test("rows that are taken as headers below a title, in another order, are in doubt", async () => {
  const [left, right] = [text("out.csv", "route\nOSL|FCO\nLHR|JFK\n"), text("back.csv", "route\nFCO|OSL\nJFK|LHR\n")];
  expect((await compare(left, right)).result).toBe("inconclusive");
});

test("a file whose column is all NULL has no say in its type", async () => {
  const left = await queried("untold", "select 1 id, timestamptz '2030-01-02 03:04:05+00' as at");
  declared(
    "untold/1.parquet",
    { at: [null] },
    { type: "INT32", repetition_type: "OPTIONAL", logical_type: { type: "NULL" } },
  );
  const right = await queried(
    "told",
    "select 1 id, timestamptz '2030-01-02 03:04:05+00' as at union all select null, null",
  );
  expect(marks(await compare(left, right, BY_ID))).toEqual([]);
});
