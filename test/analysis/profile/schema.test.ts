import { beforeAll, expect, test } from "vitest";
import { jaroWinkler, likelyRenames } from "../../../src/analysis/renames.js";
import { diff } from "../../../src/index.js";
import { useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";

const { postgresql, mysql, duckdb } = useDatabases();
const folder = useFolder();
const schema = (...sources) => diff({ sources, mode: "schema" });
const counting = ({ schema }) =>
  schema.type_changed.filter(({ equivalent }) => !equivalent).map(({ column }) => column);

beforeAll(async () => {
  await postgresql.run(`
    create table users (user_id int not null, name varchar(20), age int, fax text, paid numeric(10, 2));
    create table later ("userId" int not null, age bigint, name varchar(20) not null, paid numeric(10, 2), plan text);
    create table shuffled (name varchar(20), user_id int not null, age int, fax text, paid numeric(10, 2));
    create table kinds (a int, b varchar(20), c numeric(10, 2), d timestamp(3), e boolean, f float8, g date)`);
  await mysql.run(`
    create table wider (a bigint, b text, c decimal(12, 4), d datetime(6), e boolean, f double, g datetime);
    create table narrower (a smallint, b varchar(5), c decimal(10, 1), d datetime, e char(1), f float, g varchar(10))`);
});

// Winkler's own examples.
test.each([
  ["MARTHA", "MARHTA", 0.961],
  ["DWAYNE", "DUANE", 0.84],
  ["DIXON", "DICKSONX", 0.813],
  ["abc", "xyz", 0],
])("%s and %s score %d", (left, right, score) => expect(jaroWinkler(left, right)).toBeCloseTo(score, 3));

test("each name is in one rename at most, the likeliest", () => {
  expect(likelyRenames(["customer_no", "customer_name", "fax"], ["CustomerName", "plan"])).toEqual([
    { left: "customer_name", right: "CustomerName", similarity: 1 },
  ]);
});

test("every kind of change is found with no scan", async () => {
  const queries = [];
  const onLog = (_, message) => queries.push(message);
  const result = await diff({ sources: ["users", "later"].map(postgresql.table), mode: "schema", onLog });
  expect(result.schema).toEqual({
    added: ["userId", "plan"],
    removed: ["user_id", "fax"],
    renamed: [{ left: "user_id", right: "userId", similarity: 1 }],
    type_changed: [{ column: "age", left: "integer", right: "bigint" }],
    nullability_changed: [{ column: "name", left: true, right: false }],
    reordered: true,
  });
  expect(result).toMatchObject({ result: "different", algorithm: "none", sources: [{ rows: null }, { rows: null }] });
  expect(queries.filter((query) => /from "public"/.test(query) && !query.endsWith("limit 0"))).toEqual([]);
});

test("another order is listed, but does not count", async () => {
  expect(await schema(...["users", "shuffled"].map(postgresql.table))).toMatchObject({
    result: "same",
    schema: { reordered: true },
  });
});

test("between engines, only another kind or a narrower type counts", async () => {
  expect((await schema(postgresql.table("kinds"), mysql.table("wider"))).result).toBe("same");
  expect(counting(await schema(postgresql.table("kinds"), mysql.table("narrower")))).toEqual([..."abcdefg"]);
  expect((await diff({ sources: [postgresql.table("kinds"), mysql.table("narrower")] })).result).toBe("same");
});

test("the types of text files are inferred from every cell, and said to be", async () => {
  const lines = Array.from({ length: 3000 }, (_, index) => `${index},${index},2030-01-01,\n`).join("");
  const clean = folder.write("clean.csv", `id,qty,day,spare\n${lines}`);
  const spoilt = folder.write("spoilt.csv", `id,qty,day,spare\n${lines}3000,n/a,2030-01-01 10:00,7\n`);
  const expected = {
    inferred: ["left", "right"],
    type_changed: [
      { column: "qty", left: "integer", right: "text" },
      { column: "day", left: "date", right: "timestamp" },
    ],
  };
  expect(await schema(clean, spoilt)).toMatchObject({ result: "different", schema: expected });
  expect((await diff({ sources: [clean, spoilt], key: ["id"] })).schema).toMatchObject(expected);
});

test.each([
  ["1,x,2.0,3", ["a", "b"]],
  ["1,1,2,3\n2,1,2,x", ["c"]],
])("a comparison of rows lists the types that changed with them: %j", async (rows, columns) => {
  const sources = ["1,1,2,3", rows].map((body, side) => folder.write(`rows${side}.csv`, `id,a,b,c\n${body}\n`));
  expect(counting(await diff({ sources, key: ["id"] }))).toEqual(columns);
});

test("a table and its export have one schema", async () => {
  await duckdb.run(`create table typed (id bigint not null, zip varchar, price double, ok boolean, code uuid);
    insert into typed values (1, '10115', 2, true, uuid()); copy typed to '${folder.path("typed.csv")}'`);
  expect((await schema(folder.path("typed.csv"), duckdb.table("typed"))).result).toBe("same");
  const other = folder.write("other.csv", "id,zip,price,ok,code\n1.5,10115,free,true,x\n");
  expect(counting(await schema(duckdb.table("typed"), other))).toEqual(["id", "price"]);
});

test("sources with no column in common still have a schema diff", async () => {
  const result = await schema(folder.write("a.csv", "a\n1\n"), folder.write("b.csv", "b\n1\n"));
  expect(result.schema).toMatchObject({ added: ["b"], removed: ["a"] });
});

test("a report of rows is refused where no row is compared", async () => {
  const file = folder.write("rows.csv", "a\n1\n");
  const out = [folder.path("changes.csv")];
  await expect(diff({ sources: [file, file], mode: "schema", out })).rejects.toThrow("-o csv lists rows");
});
