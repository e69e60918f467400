import { expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { diffMany, exitCode, type RunResult } from "../../src/index.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();

async function workbook(name: string, sheets: Record<string, (string | number)[][]>): Promise<string> {
  await writeExcelFile(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toFile(folder.path(name));
  return folder.path(name);
}

const table = (key: string, amount: number) => [
  [key, "amount"],
  [1, 10],
  [2, amount],
];
const verdicts = ({ tables }: RunResult) =>
  Object.fromEntries(
    tables.map((one) => [one.name, "rows" in one ? [one.rows.changed, one.rows.removed].join() : one.result]),
  );

test("--sheet '*' compares every sheet, and reports those that a workbook lacks", async () => {
  const [same, codes] = [table("id", 20), (amount: number) => table("code", amount)];
  const sources = [
    await workbook("a.xlsx", { Q1: same, Q2: same, 1: codes(5), Cleared: same, Lost: same, Blank: [] }),
    await workbook("b.xlsx", { Fresh: same, Q2: table("id", 21), q1: same, 1: codes(6), Cleared: [], Blank: [] }),
  ];
  const options = { sources, sheet: "*", key: "id", tables: { 1: { key: "code" } } };
  const run = await diffMany(options);
  expect(verdicts(run)).toEqual({ Q1: "0,0", Q2: "1,0", 1: "1,0", Cleared: "0,2", Lost: "missing", Fresh: "new" });
  expect([exitCode(run), run.gaps.map(({ kind }) => kind)]).toEqual([2, ["new_table"]]);

  const some = await diffMany({ ...options, mapTable: "Lost=Fresh", excludeTables: ["Q*", "1", "Cleared"] });
  expect([verdicts(some), some.result]).toEqual([{ Lost: "0,0" }, "same"]);
  await expect(diffMany({ ...options, sheet: "nope*" })).rejects.toThrow(/No sheet/);
  const csv = folder.write("c.csv", "id\n1\n");
  await expect(diffMany({ ...options, sources: [sources[0], csv] })).rejects.toThrow(/c.csv cannot be read as xlsx/);
});
