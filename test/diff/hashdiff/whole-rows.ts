import { describe, expect, test } from "vitest";
import { BISECT, compare, marks } from "../../support/compare.js";
import { uniqueName } from "../../support/databases.js";

/** For MySQL and its kin, which cut a row's text in silence if they reckon it shorter than it is. */
export function describeWholeRows(engine: string, run: (statement: string) => Promise<unknown>, source) {
  const wide = "漢".repeat(99);

  test.each([
    ["bigint(1)", "-9223372036854775807", "-9223372036854775806"],
    ["int(1) unsigned", "4294967295", "4294967294"],
    ["tinyint(1)", "-128", "-127"],
    ["decimal(2, 2) unsigned", "0.10", "0.11"],
    ["decimal(4, 4) not null", "-0.1234", "-0.1235"],
    ["decimal(65, 0)", `-${"9".repeat(65)}`, `-${"9".repeat(64)}8`],
    ["time(6)", "'-838:59:58.999999'", "'-838:59:58.999998'"],
  ])(`${engine} hashes all of a row of many %s`, async (type, value, other) => {
    const [tables, places] = [[uniqueName("t"), uniqueName("t")], [...Array(16).keys()]];
    for (const [side, table] of tables.entries()) {
      const row = (id: number) => places.map((place) => (side === 1 && id === 5 && place === 15 ? other : value));
      await run(`create table ${table} (id tinyint unsigned primary key, ${places.map((place) => `v${place} ${type}`)});
        insert into ${table} values ${places.map((id) => `(${100 + id}, ${row(id)})`)}`);
    }
    // With a filter, the rows of a bucket are sorted.
    const options = { ...BISECT, where: "id > 0" };
    expect(marks(await compare(source(tables[0]), source(tables[1]), options))).toEqual(["~105"]);
  });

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
