import { describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { copyTo } from "../../adapters/files/writers.js";
import { compare, compareEveryWay, ENGINE_PAIRS, marks, USUAL_PAIRS } from "../../support/compare.js";
import { uniqueName, useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { isThorough } from "../../support/thorough.js";
import { describeFolding } from "./folding.js";

const databases = useDatabases();
const folder = useFolder();
const key = ["id"];

for (const [left, right] of isThorough ? ENGINE_PAIRS : [...USUAL_PAIRS, ["postgresql", "postgresql"]]) {
  describeFolding(`${left} and ${right}`, databases[left], databases[right]);
}

describe.each([
  ["parquet", "parquet"],
  ["csv", "csv"],
  ["csv", "parquet"],
])("a join of %s and %s", (...formats) => {
  const files = (...values) =>
    Promise.all(
      values.map((value, side) =>
        copyTo(folder.path(`${uniqueName("f")}.${formats[side]}`), `select range as id, ${value} as v from range(100)`),
      ),
    );
  const moment = (micros) => `timestamp '2030-01-02' + to_seconds(range) + to_microseconds(${micros})`;

  test.each([
    [{ toleranceAbs: ["v=0.001"] }, "range / 7", "range / 7 + if(range = 7, 0.00101, 0.00099)"],
    [{ toleranceRel: ["v=1e-9"] }, "(range + 1) / 7", "(range + 1) / 7 * (1 + if(range = 7, 2e-9, 1e-12))"],
    [{ toleranceAbs: ["v=0.01"] }, "range * 0.37", "range * 0.37 + if(range = 7, 0.02, 0.01)"],
    [{ toleranceAbs: ["v=1s"] }, moment(0), moment("if(range = 7, 1000001, 1000000)")],
    [{ trim: true, ignoreCase: true }, "'k' || range", "if(range = 7, 'x', 'K') || range || '  '"],
  ])("fetches only the row that %j does not accept", async (options, left, right) => {
    const result = await compare(...(await files(left, right)), { key, ...options });
    expect([marks(result), result.cost.rows_fetched]).toEqual([["~7"], 2]);
  });
});

test.each([
  ["float8", { toleranceAbs: ["v=0.01"] }],
  ["float8", { toleranceRel: ["v=0.01"] }],
  ["float4", { toleranceAbs: ["v=0.02"], toleranceRel: ["v=1e-3"] }],
])("PostgreSQL drops near pairs of %s under %j, and fails on no extreme value", async (type, options) => {
  const { postgresql } = databases;
  const extremes = type === "float8" ? ["5e-324", "1e-300", "1e199", "1.7e308"] : ["1e-45", "3e38"];
  const values = ["0", "1", "1.01", "1.0100001", "1.03", "Infinity", ...extremes].flatMap((one) => [one, `-${one}`]);
  const all = `unnest('{${values},NaN,NULL}'::${type}[]) with ordinality`;
  const [left, right] = [uniqueName("t"), uniqueName("t")];
  const making = (table, column) => `create table ${table} as select i * 100 + j as id, ${column} as v
    from ${all} l(a, i), ${all} r(b, j)`;
  await postgresql.run(`${making(left, "a")}; ${making(right, "b")}`);
  const sources = [postgresql.table(left), postgresql.table(right)] as const;
  const joined = await compare(...sources, { key, algorithm: "joindiff", ...options });
  const strict = await compare(...sources, { key, algorithm: "joindiff" });
  expect(marks(joined)).toEqual(marks(await compare(...sources, { key, algorithm: "hashdiff", ...options })));
  expect(joined.cost.rows_fetched).toBeLessThan(strict.cost.rows_fetched);
});

test("near rows do not cancel within a key that is spelled in two ways", async () => {
  const left = folder.write("spelled-left.csv", "id,v\n1,5.000\n1.0,7.000\n2,9\n");
  const right = folder.write("spelled-right.csv", "id,v\n1,5.001\n1.0,7.001\n2,9.001\n");
  const { rows } = await compareEveryWay(left, right, { key, toleranceAbs: ["v=0.01"] });
  expect(rows).toMatchObject({ removed: 2, added: 2, unchanged: 1 });
});

test("a tolerance hides no warning that two files spell a number differently", async () => {
  const left = folder.write("zeros-left.csv", "id,v,w\n1,1.50,1E5\n2,2,a\n");
  const right = folder.write("zeros-right.csv", "id,v,w\n1,1.5,1E5\n2,2.001,A\n3,1,1\n");
  const warningsOf = async (way) =>
    (await compare(left, right, { key, toleranceAbs: ["v=0.01"], ignoreCase: true, ...way })).warnings;
  const judged = await warningsOf({ algorithm: "hashdiff" });
  expect(judged.join()).toMatch(/spell/);
  expect(await warningsOf({ algorithm: "joindiff" })).toEqual(judged);
});

test("three sources are near only if every two are", async () => {
  const sources = ["1.00\n2,1.00", "1.01\n2,1.01", "0.99\n2,1.005"].map((cells, side) =>
    folder.write(`third-${side}.csv`, `id,v\n1,${cells}\n`),
  );
  const result = await diff({ sources, key, toleranceAbs: ["v=0.01"] });
  expect([marks(result), result.rows.unchanged]).toEqual([["~1"], 1]);
});
