import { describe, expect, test } from "vitest";
import { diff } from "../../src/index.js";
import { copyTo } from "../adapters/files/writers.js";
import { compare, compareEveryWay } from "../support/compare.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
let files = 0;
const csv = (content: string) => folder.write(`${files++}.csv`, content);
const parquet = (query: string) => copyTo(folder.path(`${files++}.parquet`), query);

const TABLE = "id,name,n\n1,a,5\n2,b,6\n";
const SPARSE = "B2,x,y\nC3,z,w\n";
const KEY = { key: ["id"] };

test("a title is found above rows that are all short", async () => {
  const [left, right] = [csv("Report\nMade by finance\n\nid,n\n1\n2\n"), csv("id,n\n1,\n2,5\n")];
  expect((await compare(left, right, { ...KEY, padRows: true })).rows).toMatchObject({ unchanged: 1, changed: 1 });
});

test("two empty arrays are the same, whatever columns the options name", async () => {
  const options = { ...KEY, columns: ["a"], asText: ["b"], toleranceAbs: { c: 1 } };
  expect((await diff({ sources: [[], []], ...options })).result).toBe("same");
});

test("an empty array has the columns that --map gives it", async () => {
  const options = { ...KEY, map: ["old=new"] };
  expect((await diff({ sources: [[], [{ id: 1, new: 2 }]], ...options })).rows).toMatchObject({ added: 1 });
  expect((await diff({ sources: [[{ id: 1, old: 2 }], []], ...options })).rows).toMatchObject({ removed: 1 });
});

test.each<[string, string, string, object, string, string[]]>([
  ["sparse first lines", `sku,,\nA1,,\n${SPARSE}`, `sku,,\nA9,,\n${SPARSE}`, {}, "inconclusive", ['"A1"', '"A9"']],
  ["a first block", `k,v\n1,p\n\n${SPARSE}`, `k,v\n1,q\n\n${SPARSE}`, {}, "inconclusive", ["1,p", "--skip-rows"]],
  ["a first row in another case", "Ann,Oslo\nBo,Rome\n", "ann,Oslo\nBo,Rome\n", {}, "inconclusive", ["Ann", "ann"]],
  ["the same, said to be a header", "Ann,Oslo\nBo,Rome\n", "ann,Oslo\nBo,Rome\n", { skipRows: 0 }, "same", []],
  ["a header in another case that names the key", TABLE, TABLE.replace("id", "ID"), KEY, "same", []],
  ["titles above the key", `March\n${TABLE}`, `April\n${TABLE}`, KEY, "same", ["March", "April"]],
  ["a title above the other side's columns", `March\n${TABLE}`, TABLE, {}, "same", ["March"]],
  ["equal titles", `March,,\n\n${TABLE}`, `March\n${TABLE}`, {}, "same", []],
  ["titles skipped on request", `March\n${TABLE}`, `April\n${TABLE}`, { skipRows: 1 }, "same", []],
  ["padding on one side", `${TABLE},,\n\n`, TABLE, {}, "same", ["1 row of empty cells"]],
  ["more padding on one side", `${TABLE},,\n`, `${TABLE},,\n,,\n,,\n`, KEY, "same", ["2 rows of empty cells"]],
])("%s", async (_, left, right, options, verdict, details) => {
  const { result, gaps } = await compare(csv(left), csv(right), { ...options });
  expect(result).toBe(verdict);
  expect(gaps).toMatchObject(details.map((part) => ({ kind: "skipped_lines", detail: expect.stringContaining(part) })));
});

test("a skipped line is not quoted where it may hold a masked value", async () => {
  const result = await compare(csv(`secret,,\n${TABLE}`), csv(TABLE), { mask: ["name"] });
  expect(result.gaps).toHaveLength(1);
  expect(JSON.stringify(result)).not.toContain("secret");
});

describe("a row of empty cells", () => {
  test("cancels against another", async () => {
    const { rows, gaps } = await compareEveryWay(csv("a,b\n,\n1,2\n"), csv("a,b\n1,2\n,\n"), {});
    expect([rows.unchanged, gaps]).toEqual([2, []]);
  });

  test.each([
    [1, { unchanged: 2, added: 1 }, 0],
    [2, { unchanged: 3, added: 0 }, 0],
    [3, { unchanged: 3, removed: 0 }, 1],
  ])("%i of them against two rows of NULLs", async (count, rows, gaps) => {
    const typed = await parquet("from (values (1, 'x'), (null, null), (null, null)) t(a, b)");
    const result = await compareEveryWay(csv(`a,b\n1,x\n${",\n".repeat(count)}`), typed, { key: ["a"] });
    expect(result.rows).toMatchObject(rows);
    expect(result.gaps).toHaveLength(gaps);
  });

  test("stays padding where a filter leaves out its counterpart", async () => {
    const text = "a,b\n1,2\n,\n";
    for (const path of [csv(text), await parquet("from (values (1, 2), (null, null)) t(a, b)")]) {
      const { rows, gaps } = await diff({ sources: [csv(text), { path, where: "b < 5" }], key: "a" });
      expect(rows).toMatchObject({ unchanged: 1, removed: 0, added: 0 });
      expect(gaps).toContainEqual(expect.objectContaining({ kind: "skipped_lines" }));
    }
  });

  test("cancels against a row whose compared columns are NULL", async () => {
    const typed = await parquet("from (values (1, 'x', 7), (null, null, 8)) t(a, b, loaded)");
    const { result, gaps } = await compare(csv("a,b\n1,x\n,\n"), typed, { ignoreColumns: ["loaded"] });
    expect([result, gaps]).toEqual(["same", []]);
  });

  test("counts among the first rows that --head takes", async () => {
    const typed = await parquet("from (values (1, 2), (null, null), (3, 4), (5, 6)) t(a, b)");
    const { rows } = await diff({ sources: [csv("a,b\n1,2\n,\n3,4\n5,7\n,\n"), typed], head: 3 });
    expect(rows).toMatchObject({ unchanged: 3, removed: 0, added: 0, complete: false });
  });

  test("keeps its quoted empty text", async () => {
    const left = csv('a,b\n1,x\n,""\n');
    const against = async (b: string) =>
      compare(left, await parquet(`from (values (1, 'x'), (null, ${b})) t(a, b)`), {});
    expect([(await against("''")).result, (await against("null")).result]).toEqual(["same", "different"]);
  });
});

test.each([{ matchNames: "loose" }, { map: ["id=I_d"] }])(
  "a row of empty cells is data where the key has the other side's name: %o",
  async (pairing) => {
    const rows = [
      { I_d: null, note: null },
      { I_d: 1, note: "" },
    ];
    const sources = [csv('id,note\n1,""\n,\n'), rows];
    expect((await diff({ sources, key: ["I_d"], columns: ["note"], ...pairing })).rows.unchanged).toBe(2);
  },
);
