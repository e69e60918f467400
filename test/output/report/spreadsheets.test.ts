import { existsSync, readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { describe, expect, test } from "vitest";
import { parseRunOptions } from "../../../conf/request.js";
import { diff, show } from "../../../src/index.js";
import { listedIn } from "../../../src/output/report/listing.js";
import { numberCell } from "../../../src/output/report/xlsx/cells.js";
import { drawWorkbook } from "../../../src/output/report/xlsx/index.js";
import { writeWhole } from "../../../src/runtime/write.js";
import { redraw } from "../../../src/workflows/redraw.js";
import { useFolder } from "../../support/folder.js";
import { AFTER, AWKWARD, BEFORE, manyTables, people } from "./samples.js";
import { sheetsIn } from "./workbook.js";

const folder = useFolder();
const files = (stem: string, ...extensions: string[]) => extensions.map((end) => folder.path(`${stem}.${end}`));
const parquetRows = async (source: string) => (await show({ source, rows: 1000 })).preview;
const delimited = (path: string, delimiter: string) =>
  parse(readFileSync(path), {
    delimiter,
    columns: true,
    cast: (value, { quoting }) => (value === "" && !quoting ? null : value),
  });

describe("the workbook", () => {
  test("has a summary, then every removed, added and changed row", async () => {
    const [path, saved] = files("people", "xlsx", "jsonl");
    await people({ out: [path, saved], samples: 1 });
    const { Summary, ...lists } = await sheetsIn(path);
    expect(Summary[0][0]).toMatch(/^Different: 5 of 6 rows differ/);
    expect(Summary).toContainEqual(["changed", "3", "50%"]);
    expect(Object.keys(lists)).toEqual(["Removed", "Added", "Changed"]);
    expect(lists.Removed).toEqual([
      ["id", "name", "city", "total"],
      ["3", "Edsger", "Austin", "30"],
    ]);
    expect(lists.Changed[0].slice(0, 4)).toEqual(["id", "name (left)", "name (right)", "city (left)"]);
    expect(lists.Changed[2]).toEqual(["4", "Alan", "Alan", "Wilmslow", "Wilmslow", "40", "-41"]);

    await redraw(saved, parseRunOptions({ out: path, mask: "total" }), {}, {});
    expect((await sheetsIn(path)).Changed[2]).toEqual(["4", "…", "…", "…", "…", "***", "***"]);
  });

  test("keeps every text exactly, and says where Excel's limit cuts one", async () => {
    const exact = [...AWKWARD, "007", "1e5", "9007199254740993", "constructor", "__proto__", "_x0041_", "\ufffd", "$&"];
    const rows = [...exact, "😀".repeat(20_000)].map((text, id) => ({ id, text }));
    const [out] = files("texts", "xlsx");
    await diff({ sources: [[], rows], key: "id", out });
    const { Summary, Added } = await sheetsIn(out);
    expect(Added.slice(1, -1).map(([, text]) => text)).toEqual(exact);
    expect(Added.at(-1)[1]).toMatch(/^(😀)+… \[cut: 40000 characters\]$/u);
    expect(Added.at(-1)[1].length).toBeLessThanOrEqual(32_767);
    expect(Summary[1][0]).toMatch(/"Added" has 1 cell cut at Excel's limit/);
  });

  test("holds a number as one only if it shows the same digits", () => {
    expect(["12.50", "-3", "123456789012345"].map((text) => numberCell(text))).toEqual([
      { value: 12.5, format: "0.00" },
      -3,
      { value: 123456789012345, format: "0" },
    ]);
    for (const text of ["1234567890123456", "0.1234567890123456", "007", "-0", "1e+21", "NaN", "***"])
      expect(numberCell(text)).toBeUndefined();
  });

  test("says so when it is full, and still lists the short lists whole", async () => {
    const many = Array.from({ length: 50 }, (_, id) => ({ id: id + 10, name: "n", city: "c", total: 1 }));
    const result = await diff({ sources: [[...BEFORE, ...many], AFTER], key: "id", samples: 100 });
    const [path] = files("full", "xlsx");
    await writeWhole(
      path,
      drawWorkbook({ result, outcomes: [], saved: [listedIn(result)] }, { cells: 65, characters: 1e6 }),
    );
    const { Summary, Removed, Changed } = await sheetsIn(path);
    expect([Removed.length - 1, Changed.length - 1]).toEqual([10, 3]);
    expect(Summary[1][0]).toMatch(/^The sheet "Removed" lists 10 of 51 rows: .*size limit/);
  });

  test("names the sources of three that lack a row", async () => {
    const [out] = files("three", "xlsx");
    await diff({ sources: [BEFORE, AFTER, BEFORE], key: "id", out, mask: "city" });
    expect((await sheetsIn(out)).Removed[1]).toEqual(["right", "left, source3", "3", "Edsger", "***", "30"]);
  });
});

test("a run gives sheets for each table, and the lines of its CSV report as TSV and Parquet", async () => {
  const out = files("run", "xlsx", "csv", "tsv", "parquet", "jsonl");
  const [xlsx, csv, tsv, parquet, saved] = out;
  await manyTables({ out });
  const { Summary, ...lists } = await sheetsIn(xlsx);
  expect(Object.keys(lists)).toEqual([
    ...["people removed", "people added", "people changed", "..__tags_ removed", "..__tags_ added"],
  ]);
  expect(Summary.flat().join("\n")).toMatch(/broken\nfailed.*lost\nmissing.*no column "nope"/s);
  const lines = delimited(csv, ",");
  expect(lines).toContainEqual({
    table: "people",
    kind: "changed",
    key: '{"id":"2"}',
    column: "city",
    left: null,
    right: "",
  });
  expect(delimited(tsv, "\t")).toEqual(lines);
  expect(await parquetRows(parquet)).toEqual(lines);
  await redraw(saved, parseRunOptions({ out: [tsv, parquet] }), {}, {});
  expect([delimited(tsv, "\t"), await parquetRows(parquet)]).toEqual([lines, lines]);
});

test("Parquet keeps every text exactly, and may have no rows", async () => {
  const [out] = files("exact", "parquet");
  const rows = AWKWARD.map((text, id) => ({ id, text }));
  await diff({ sources: [rows, rows.map(({ id }) => ({ id, text: "x" }))], key: "id", out });
  expect((await parquetRows(out)).map(({ left }) => left)).toEqual(AWKWARD);
  await diff({ sources: [rows, rows], key: "id", out });
  expect(await parquetRows(out)).toEqual([]);
});

test("an error replaces earlier reports in their own formats, but no file that may be a source", async () => {
  const out = files("stale", "xlsx", "tsv", "parquet");
  const [xlsx, tsv, parquet] = out;
  for (const mistake of [{ key: "nope" }, { limit: -1 }]) {
    await people({ out });
    await expect(people({ out, ...mistake })).rejects.toThrow();
    const sheets = await sheetsIn(xlsx);
    expect([Object.keys(sheets), sheets.Summary[0][0]]).toEqual([["Summary"], expect.stringMatching(/^Error: /)]);
    for (const rows of [delimited(tsv, "\t"), await parquetRows(parquet)])
      expect(rows).toMatchObject([{ kind: "error" }]);
  }
  const data = readFileSync(new URL("../../adapters/files/samples/wide-decimals.parquet", import.meta.url));
  const own = ["own.parquet", "own.xlsx"].map((name) => folder.write(name, data));
  await expect(people({ out: own, limit: -1 })).rejects.toThrow();
  for (const path of own) expect(readFileSync(path)).toEqual(data);
});

test("no text is written under the name of a binary format", async () => {
  for (const out of files("foreign", "xls", "ODS", "csv.gz")) {
    await expect(people({ out })).rejects.toThrow(/No report is written as/);
    expect(existsSync(out)).toBe(false);
  }
});

test("show masks the values of a column, and keeps its counts", async () => {
  const shown = await show({ source: BEFORE, mask: ["na%", "total"], stats: true, freq: ["name"], rows: 9 });
  expect(JSON.stringify(shown)).not.toMatch(/Ada|Niklaus|10\.5|32\.1/);
  expect(shown.preview[0]).toEqual({ id: "1", name: "***", city: "London", total: "***" });
  expect([shown.stats.name.distinct, shown.frequencies[0].values.length]).toEqual([5, 5]);
  await expect(show({ source: BEFORE, mask: "nmae" })).rejects.toThrow(/nmae/);
});
