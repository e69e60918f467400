import { expect, test } from "vitest";
import { compare } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { copyTo, sample } from "./writers.js";

const folder = useFolder();
const counting = (unit: string) => sample(`durations-${unit}.parquet`);
const KEY = { key: ["id"] };

test.each([
  ["s", "ms"],
  ["us", "ns"],
])("equal counts of %s and %s differ, in a column and inside one", async (left, right) => {
  for (const column of ["wait", "steps"]) {
    const { rows } = await compare(counting(left), counting(right), { ...KEY, columns: [column] });
    expect(rows).toMatchObject({ changed: 3, unchanged: 1 });
  }
});

test("a duration equals an interval or a cell of the same length", async () => {
  const options = { ...KEY, columns: ["wait"] };
  const cells = folder.write("cells.csv", "id,wait\n1,PT0.000000005S\n2,-00:00:00.0000015\n3,PT1S\n4,\n");
  expect((await compare(counting("ns"), cells, options)).rows).toMatchObject({ changed: 1, unchanged: 3 });
  const query = "select * from (values (1, interval 5 second), (2, interval 25 minute)) t(id, wait)";
  const intervals = await copyTo(folder.path("intervals.parquet"), query);
  expect((await compare(counting("s"), intervals, options)).rows).toMatchObject({ changed: 1, unchanged: 1 });
});
