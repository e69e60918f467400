import { describe, expect, test } from "vitest";
import { BISECT, compare, marks } from "../../support/compare.js";
import { uniqueName } from "../../support/databases.js";

/** For MySQL and its kin, which cut a row's text in silence if they reckon its length in characters. */
export function describeWideCharacters(engine: string, run: (statement: string) => Promise<unknown>, source) {
  const wide = "漢".repeat(99);

  describe(`${engine} hashes all of a row that is full of wide characters`, () => {
    test.each([
      ["varchar(100) character set utf8mb4", wide],
      ["varchar(100) character set utf8mb4 not null", wide],
      ["char(100) character set latin1", "€".repeat(99)],
      [`enum('${wide}') character set utf8mb4`, wide],
    ])("column type %#", async (type, value) => {
      const tables = [uniqueName("t"), uniqueName("t")];
      for (const [side, table] of tables.entries()) {
        const rows = Array.from({ length: 12 }, (_, id) => `(${id}, '${value}', ${id === 5 ? side : 0})`);
        await run(`create table ${table} (id int, v ${type}, n int); insert into ${table} values ${rows}`);
      }
      expect(marks(await compare(source(tables[0]), source(tables[1]), { ...BISECT, key: ["id"] }))).toEqual(["~5"]);
    });

    test("or has explicit collations", async () => {
      const view = uniqueName("v");
      const row = (id: number) =>
        `select ${id} as id, _utf8mb4'a' collate utf8mb4_bin as a, _utf8mb4'b' collate utf8mb4_general_ci as b`;
      await run(`create view ${view} as ${[1, 2, 3].map(row).join(" union all ")}`);
      const { rows, cost } = await compare(source(view), source(view), { ...BISECT, key: ["id"] });
      expect([rows.unchanged, cost.rows_fetched]).toEqual([3, 0]);
    });
  });
}
