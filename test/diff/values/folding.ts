import { describe, expect, test } from "vitest";
import { BISECT, compare, compareEveryWay } from "../../support/compare.js";
import { uniqueName } from "../../support/databases.js";

interface Database {
  readonly engine: string;
  run(statements: string): Promise<unknown>;
  table(table: string): { database: string; table: string };
}

/** Each has rules of its own for case, accents or padding. */
const COLLATED = {
  postgresql: "text",
  mysql: "varchar(20) collate utf8mb4_turkish_ci",
  duckdb: "varchar collate nocase.noaccent",
};

async function holding(database: Database, texts) {
  const table = uniqueName("t");
  const rows = texts.map((value, id) => `(${id}, ${value === null ? "null" : `'${value}'`})`);
  await database.run(`create table ${table} (id integer primary key, v ${COLLATED[database.engine]});
    insert into ${table} values ${rows}`);
  return database.table(table);
}

// biome-ignore format: a table
/** The options, pairs that the engines match, pairs that only the judge does, and pairs that differ. */
const FOLDINGS = [
  [{ trim: true }, [["a", " a  "], ["é b ", "é b"], ["", " "]], [["a\t", "a"]], [["a b", "a  b"], [" ", null], ["a", "A "]]],
  [{ ignoreCase: true }, [["TITLE", "title"], ["É", "É"]], [["É", "é"]], [["İ", "i"], ["I", "ı"], ["e", "É"], ["a", "A "]]],
  [{ emptyAsNull: true }, [["", null], [null, ""], ["a", "a"]], [], [[" ", null], [" ", ""]]],
  [{ trim: true, ignoreCase: true, emptyAsNull: true }, [[" ", null], ["Ab ", " aB"]], [["\t", null]], [["a", null]]],
];

export function describeFolding(title: string, left: Database, right: Database): void {
  const sidesOf = (pairs) =>
    Promise.all(
      [left, right].map((database, side) =>
        holding(
          database,
          pairs.map((pair) => pair[side]),
        ),
      ),
    );
  const canJoin = left === right && left.engine !== "mysql";

  describe(`texts in ${title}`, () => {
    test.each(FOLDINGS)("are not fetched if %j accepts them plainly", async (options, matched, judged, different) => {
      const equal = await sidesOf([...matched, ...matched, ...matched]);
      for (const way of [BISECT, ...(canJoin ? [{ algorithm: "joindiff" }] : [])]) {
        const { result, cost } = await compare(...equal, { ...way, ...options });
        expect([result, cost.rows_fetched]).toEqual(["same", 0]);
      }
      const { differences } = await compareEveryWay(...(await sidesOf([...different, ...judged, ...matched])), options);
      expect(differences.map(({ values }) => [values.left.v, values.right.v])).toEqual(different);
    });
  });
}
