import { describe, expect, test } from "vitest";
import { copyTo } from "../../adapters/files/writers.js";
import { BISECT, compare, marks, type Options } from "../../support/compare.js";
import { uniqueName, useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";

const folder = useFolder();
const IDS = Array.from({ length: 40 }, (_, place) => ((place * 17) % 40) - 5);
const LINES = IDS.map((id) => `${id},${id % 3},v${id}`);
const csv = (lines: string[]) => folder.write(`${uniqueName("f")}.csv`, `id,part,v\n${lines.join("\n")}\n`);

describe.each(["postgresql", "mysql"] as const)("a file against an index of %s", (engine) => {
  const database = useDatabase(engine);

  /** Demands the result of a search that sorts nothing. */
  async function against(file: string, options: Options = {}) {
    const table = uniqueName("t");
    await database.run(`create table ${table} (id integer primary key, part integer, v varchar(9));
      insert into ${table} values ${IDS.map((id) => `(${id}, ${id % 3}, 'v${id}')`)}; analyze ${engine === "mysql" ? "table" : ""} ${table}`);
    let isSorted = false;
    const onLog = (_: string, message: string) => (isSorted ||= message.startsWith("A copy of"));
    const result = await compare(database.table(table), file, { ...BISECT, ...options, onLog });
    const plain = await compare(database.table(table), file, options);
    for (const part of ["result", "rows", "sources", "ledger", "differences"])
      expect(result[part]).toEqual(plain[part]);
    return { isSorted, marks: marks(result), duplicates: result.sources[1].duplicate_keys };
  }

  test.each<[string, string[], boolean, string[], number?]>([
    [
      "is sorted, and every kind of difference is found",
      [...LINES.slice(2), "12,0,x", "900,0,v"],
      true,
      ["+900", "--5", "~12"],
    ],
    ["keeps its duplicates", [...LINES, "3,0,v3", "4,1,other"], true, ["+3", "+4"], 2],
    ["is left as it is if a key has a leading zero", [...LINES, "0900,0,v"], false, ["+0900"]],
    ["or a fraction", [...LINES.slice(1), "-5.4,-2,v-5"], false, ["+-5.4", "--5"]],
    ["or is empty", [...LINES, ",0,v"], false, ["+"]],
  ])("%s", async (_, lines, isSorted, expected, duplicates = 0) => {
    const found = await against(csv(lines));
    expect({ ...found, marks: found.marks.map((mark) => mark.replace("null", "")) }).toEqual({
      isSorted,
      marks: expected,
      duplicates,
    });
  });

  test("is filtered by a column that is not compared", async () => {
    const file = csv(LINES.map((line) => line.replace(/v(3|4)$/, "x")));
    const found = await against(file, { where: "part = 0", ignoreColumns: ["part"] });
    expect(found).toEqual({ isSorted: true, marks: ["~3"], duplicates: 0 });
  });

  test("is sorted by the first column of a typed key", async () => {
    const rows = "select 34 - range as id, id % 3 as part, if(id = 7, 'x', 'v' || id) as v from range(40)";
    const file = await copyTo(folder.path(`${uniqueName("f")}.parquet`), `${rows} union all select null, 0, 'v'`);
    const found = await against(file, { key: ["id", "part"] });
    expect(found).toEqual({ isSorted: true, marks: ["+null,0", "~7,1"], duplicates: 0 });
  });
});
