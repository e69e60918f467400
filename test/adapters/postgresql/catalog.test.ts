import { describe, expect, test } from "vitest";
import { diff, diffMany } from "../../../src/index.js";
import { compare, compareEveryWay, marks } from "../../support/compare.js";
import { newLogin, useDatabase } from "../../support/databases.js";

const database = useDatabase("postgresql");
const ascii = useDatabase("postgresql", "encoding 'SQL_ASCII' locale 'C' template template0");
const duckdb = useDatabase("duckdb");

test("row-level security is a gap wherever it filters, and nowhere else", async () => {
  const uri = await newLogin(
    database,
    `create table guarded as select generate_series(1, 9) as id; alter table guarded enable row level security;
    create policy few on guarded using (id < 5);
    create view invoked with (security_invoker) as table guarded;
    create view nested with (security_invoker) as table invoked;
    create view by_owner as table guarded;
    create view by_login as table guarded; alter view by_login owner to LOGIN;
    create view over_login as table by_login;
    create function as_caller() returns setof guarded language plpgsql as 'begin return query table guarded; end';
    create function as_owner() returns setof guarded language sql security definer as 'table guarded';
    create view called as select * from as_caller();
    grant select on all tables in schema public to LOGIN`,
  );
  async function seen(table: string, login = uri) {
    const source = { database: login, table };
    const { gaps, rows } = await diff({ sources: [source, source], key: ["id"] });
    return [table, rows.unchanged, gaps[0]?.kind];
  }
  for (const table of ["guarded", "invoked", "nested", "by_login", "over_login", "called", "(select * from nested)"])
    expect(await seen(table)).toEqual([table, 4, "row_security"]);
  for (const table of ["by_owner", "(select * from as_owner())"])
    expect(await seen(table)).toEqual([table, 9, undefined]);
  expect(await seen("nested", database.uri)).toEqual(["nested", 9, undefined]);
});

test("a column that the login may not read is named in the ledger, and is no key", async () => {
  const uri = await newLogin(
    database,
    `create table wages (id int primary key, name text, pay int); insert into wages values (1, 'a', 5);
    grant select (name) on wages to LOGIN`,
  );
  const result = await compare({ database: uri, table: "wages" }, database.table("(select name from wages)"));
  expect(result).toMatchObject({ result: "same", key: [], gaps: [{ kind: "unreadable_column", source: "left" }] });
  expect(result.ledger?.[0].columns.left_out).toEqual([{ reason: "unreadable", columns: ["id", "pay"] }]);
});

test("a pattern takes in each partition whose parent it does not", async () => {
  await database.run(`create schema one; create schema two;
    create table one.events (id int) partition by list (id);
    create table one.events_1 partition of one.events for values in (1);
    create table two.middle partition of one.events for values in (2) partition by list (id);
    create table one.events_2 partition of two.middle for values in (2)`);
  async function listed(pattern: string) {
    const { tables } = await diffMany({ sources: [database.table(pattern), database.table(pattern)] });
    return tables.map(({ name }) => name);
  }
  expect(await listed("one.*")).toEqual(["events"]);
  expect(await listed("two.*")).toEqual(["middle"]);
  expect(await listed("one.events_*")).toEqual(["events_1", "events_2"]);
});

describe("nested values", () => {
  test("in DuckDB, JSON's null is not NULL either", async () => {
    const row = (value: string) => duckdb.table(`(select 1 id, [${value}::json] list, {a: ${value}::json} members)`);
    const { changed_columns } = await compareEveryWay(row("'null'"), row("null"), { key: "id" });
    expect(changed_columns).toEqual({ list: 1, members: 1 });
  });

  test("that JSON would spell alike are told apart", async () => {
    const pairs = [
      ["int[]", "'[0:1]={7,8}'", "'{7,8}'"],
      ["int[]", "'[1:1][2:3]={{7,8}}'", "'{{7,8}}'"],
      ["jsonb[]", "array['null'::jsonb]", "array[null::jsonb]"],
      ["json[]", "array[' null'::json]", "array[null::json]"],
      ["jsonb[]", "array['[1]'::jsonb]", "array[['1'::jsonb]]"],
      ["document[]", "array['null'::document]", "array[null::document]"],
      ["numbers", "'[0:0]={1}'", "'{1}'"],
      ["numbers[]", "array['[0:0]={1}'::numbers]", "array['{1}'::numbers]"],
      ["pair", "row('null', null)", "row(null, null)"],
      ["pair[]", "array[row(null, '[0:0]={1}')::pair]", "array[row(null, '{1}')::pair]"],
      ["box2", "row(array[row('null', null)::pair])", "row(array[row(null, null)::pair])"],
    ];
    const values = (side: number) => pairs.map((pair, index) => `(${pair[side]})::${pair[0]} as c${index}`);
    await database.run(`create domain document as jsonb; create domain numbers as int[];
      create type pair as (doc document, "the list" numbers); create type box2 as (pairs pair[]);
      create table odd as select 1 as id, ${values(1)}; create table plain as select 1 as id, ${values(2)}`);
    const result = await compareEveryWay(database.table("odd"), database.table("plain"), { key: ["id"] });
    expect(Object.keys(result.changed_columns)).toHaveLength(pairs.length);
    expect(result.differences[0].values).toMatchObject({ left: { c0: "[0:1]={7,8}" }, right: { c0: "[7,8]" } });
    expect((await compareEveryWay(database.table("odd"), database.table("odd"))).result).toBe("same");
    const anonymous = (value: string) => database.table(`(select 1 as id, row(${value}::jsonb) as v)`);
    expect(marks(await compare(anonymous("'null'"), anonymous("null"), { key: ["id"] }))).toEqual(["~1"]);
  });

  test("that are ordinary equal the same JSON elsewhere", async () => {
    await duckdb.run(`create table j as select 1 as id, '[[1,null]]'::json a, '[{"k":null},null]'::json b,
      '["null","[0:0]={"]'::json c, '[]'::json d, null::json e`);
    const arrays = database.table(`(select 1 as id, array[[1, null]] a, array['{"k": null}'::jsonb, null] b,
      array['null', '[0:0]={'] c, '{}'::jsonb[] d, null::int[] e)`);
    expect((await compareEveryWay(arrays, duckdb.table("j"), { key: ["id"] })).rows.unchanged).toBe(1);
  });
});

test("bytes that are not UTF-8 in a SQL_ASCII database are compared as bytes", async () => {
  // Latin-1, a surrogate, an overlong form, past U+10FFFF and a cut character; then what is well formed.
  const [broken, whole] = [
    ["636166e9", "eda080", "c0af", "f4908080", "e282"],
    ["636166c3a9", "ed9fbf", "f48fbfbf", "0a"],
  ];
  const bytes = (hex: string) => `convert_from('\\x${hex}', 'SQL_ASCII')`;
  await ascii.run(`create table a (id int primary key, v text, list text[]);
    insert into a values ${[...broken, ...whole].map((hex, id) => `(${id}, ${bytes(hex)}, array[${bytes(hex)}])`)};
    create table b (like a including all); insert into b table a;
    update b set v = ${bytes("636166e8")} where id = 0; update b set list = array[${bytes("eda081")}] where id = 1;
    update b set v = '\\xc0af' where id = 2`);
  const [a, b] = [ascii.table("a"), ascii.table("b")];
  expect(marks(await compareEveryWay(a, b))).toEqual(["~0", "~1", "~2"]);
  expect((await compareEveryWay(a, b, { key: ["v"] })).rows).toMatchObject({ removed: 2, added: 2, changed: 1 });
  const decoded = [...broken, ...whole].map((hex, id) => ({ id, v: Buffer.from(hex, "hex").toString() }));
  expect(marks(await compare(a, decoded, { columns: ["v"] }))).toEqual(["~0", "~1", "~2", "~3", "~4"]);
});
