import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type DiffOptions, diff, diffMany } from "../../src/index.js";
import { copyTo } from "../adapters/files/writers.js";
import type { TestType } from "../diff/values/families.js";
import { chunks, ID, makeTable, useTypedDatabases } from "../diff/values/tables.js";
import { TYPES } from "../diff/values/types.js";
import { ENGINES, newLogin, type TestDatabase, uniqueName } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { isThorough } from "../support/thorough.js";

const databases = useTypedDatabases();
const { postgresql, mysql } = databases;
const folder = useFolder();
const PAIRS = isThorough
  ? ENGINES.flatMap((from) => ENGINES.map((to) => [from, to] as const))
  : [["postgresql", "mysql"] as const];

/** Types whose text an engine may not read back: some of DuckDB's nested ones, and text with unassigned bytes. */
const isExotic = (type: TestType) =>
  /cp1250|sjis/.test(type.native) || (TYPES.duckdb.includes(type) && !type.family && /[[(]|variant/.test(type.native));

async function scriptFor(options: DiffOptions): Promise<string> {
  const out = folder.path(`${uniqueName("repair")}.sql`);
  await diff({ ...options, out });
  return readFileSync(out, "utf8");
}

/** Applies the repair in a session that starts in another time zone, and demands that nothing differs afterwards. */
async function expectMended(target: TestDatabase, options: DiffOptions): Promise<string> {
  const script = await scriptFor(options);
  await target.run(
    `${target.engine === "mysql" ? "set time_zone = '+05:00'" : "set timezone = 'Asia/Tokyo'"};\n${script}`,
  );
  expect((await diff(options)).differences).toEqual([]);
  expect(script).not.toMatch(/(?!\n)\p{Cc}/u);
  return script;
}

describe.each(PAIRS)("from %s to %s", (from, to) => {
  const [source, target] = [databases[from], databases[to]];

  test("every type is given the values that it shares with another, and found again by them", async () => {
    const pairs = TYPES[to].flatMap((type, index) => {
      const kin = from === to ? [type] : TYPES[from].filter(({ family }) => family && family === type.family);
      const other = kin[index % kin.length];
      const values = other?.values.filter((value) => type.values.includes(value)) ?? [];
      return other && values.length > 0 && !isExotic(type) ? [{ name: `c${index}`, types: [other, type], values }] : [];
    });
    for (const some of chunks(pairs, 60)) {
      const table = (database: TestDatabase, side: number, ids: number[], shift: number) =>
        makeTable(
          database,
          [ID, ...some.map(({ name, types }) => ({ name, type: types[side] as TestType }))],
          ids.map((id) => ({
            id: String(id),
            ...Object.fromEntries(
              some.map(({ name, values }) => [name, values[(id + shift) % (values.length + 1)] ?? null]),
            ),
          })),
        );
      const ids = [...Array(Math.max(...some.map(({ values }) => values.length)) + 1).keys()];
      const left = await table(source, 0, ids, 0);
      await expectMended(target, { sources: [left, await table(target, 1, ids.slice(2), 1)], key: "id" });
      await expectMended(target, { sources: [left, await table(target, 1, ids, 1)], noKey: true });
    }
  });

  test("random tables with awkward text, NULL keys and repeated keys", async () => {
    const awkward = [
      "",
      " ",
      "a",
      "A",
      "a ",
      "é",
      "e",
      "'",
      "\\",
      "\\N",
      "a\r\nb",
      "';--",
      "NULL",
      "😀",
      "\u001b[2J",
      "$$",
      "%",
    ];
    const row = fc.record({
      id: fc.constantFrom(null, "1", "2", "-3"),
      code: fc.constantFrom(null, "a", "A", "a ", "é", "'", ""),
      note: fc.constantFrom(null, ...awkward),
      amount: fc.constantFrom(null, "0", "1.5", "-99999999.99"),
    });
    const column = (name: string, native: string) => ({ name, type: { native, values: [] } });
    const columns = [ID, column("code", "varchar(9)"), column("note", "text"), column("amount", "decimal(10, 2)")];
    const rows = fc.array(row, { minLength: 8, maxLength: 30, size: "max" });
    const keying = fc.constantFrom({ key: "id,code" }, { key: "code" }, { noKey: true });
    const property = fc.asyncProperty(rows, rows, rows, keying, async (shared, lefts, rights, key) => {
      const left = await makeTable(source, columns, [...shared, ...lefts]);
      const right = await makeTable(target, columns, [...shared, ...rights, ...shared.slice(0, 3)]);
      await expectMended(target, { sources: [left, right], ...key });
    });
    await fc.assert(property, { numRuns: 3, endOnFailure: true });
  });
});

test
  .runIf(isThorough)
  .each(
    ENGINES.flatMap((engine) => TYPES[engine].filter(isExotic).map((type) => [engine, type.native, type] as const)),
  )("%s %s is mended exactly or refused", async (engine, _, type) => {
  const rows = type.values.map((v, id) => ({ id: String(id), v }));
  const table = (some: typeof rows) => makeTable(databases[engine], [ID, { name: "v", type }], some);
  const options = { sources: [await table(rows), await table([])], key: "id" };
  await expectMended(databases[engine], options).catch((error) => expect(error.message).toMatch(/^No exact repair/));
});

test("a CSV file mends a table, whose own timestamps and generated keys do not get in the way", async () => {
  const path = folder.write(
    "people.csv",
    "id,name,ok,seen\n0,Ada,true,2030-01-02T03:04:05+01:00\n1,Bo,false,2030-01-01\n",
  );
  await mysql.run(`create table people (id int auto_increment primary key, name text, ok boolean,
      seen timestamp not null default current_timestamp on update current_timestamp);
    set time_zone = '+00:00'; insert into people values (1, 'bo', 0, '2030-01-01'), (2, 'Cy', 1, '2030-01-01')`);
  await postgresql.run(
    `create table people (id int generated always as identity primary key, name text, ok boolean, seen timestamptz)`,
  );
  const script = await expectMended(mysql, { sources: [path, mysql.table("people")] });
  expect(script).toMatch(
    /1 delete, 1 update, 1 insert.*START TRANSACTION;\n.*DELETE FROM .* WHERE `id` = 2 AND .*\nCOMMIT;\n/s,
  );
  await expectMended(postgresql, { sources: [path, postgresql.table("people")] });
});

test("nothing is run, and rows outside a filter are left alone", async () => {
  await postgresql.run(`create table one (id int, tenant int, v text); create table two (like one);
    insert into one values (1, 1, 'new'), (2, 1, 'new'); insert into two values (1, 1, 'old'), (1, 2, 'other')`);
  const options = { sources: [postgresql.table("one"), postgresql.table("two")], key: "id", where: "tenant = 1" };
  await scriptFor(options);
  expect(await postgresql.run("select v from two order by tenant")).toEqual([["old"], ["other"]]);
  await expectMended(postgresql, options);
  expect(await postgresql.run("select v from two order by tenant")).toEqual([["new"], ["new"], ["other"]]);
});

test.each([
  ["int", "1", "2"],
  ["text", "'é'", "'ü'"],
])("a row that has left the filter on one side is not taken for a stray, by a key of %s", async (type, one, two) => {
  const [was, now] = [uniqueName("t"), uniqueName("t")];
  await postgresql.run(`create table ${was} (id ${type} primary key, status text); create table ${now} (like ${was} including all);
    insert into ${was} values (${one}, 'sent'); insert into ${now} values (${one}, 'paid'), (${two}, 'paid')`);
  const [first, second] = [{ ...postgresql.table(was), expr: "status=lower(status)" }, postgresql.table(now)];
  const paid = { sources: [first, second], where: "status = 'paid'" };
  await expect(scriptFor(paid)).rejects.toThrow(/\(id [1é]\) would be deleted, though left has it outside the filter/);
  await expect(scriptFor({ ...paid, where: "status = 'sent'" })).rejects.toThrow("would be inserted, though right has");
  await expectMended(postgresql, { ...paid, where: `id <> ${one}` });
  await expectMended(postgresql, { sources: [{ ...first, where: paid.where }, second] });
  expect(await postgresql.run(`select id from ${now}`)).toEqual([]);
});

test("nor is one of a stream or of a shard", async () => {
  await postgresql.run(`create table paid (id int primary key, status text); insert into paid values (1, 'paid');
    create table due_1 as select 1 as id, 'sent' as status; create table due_2 as select 2 as id, 'paid' as status`);
  const options = { where: "status = 'paid'", out: folder.path("filtered.sql") };
  const stream = { rows: [{ id: 1, status: "sent" }].values() };
  await expect(diff({ ...options, sources: [stream, postgresql.table("paid")] })).rejects.toThrow(
    "(id 1) would be deleted",
  );
  const shards = { sources: [postgresql.table("due_*"), postgresql.table("paid*")], mapTable: "due_*=paid" };
  await expect(diffMany({ ...options, ...shards })).rejects.toThrow("(id 1) would be deleted");
});

test("with no key, the script says that a changed row loses what was not compared", async () => {
  await postgresql.run("create table keyless (v int, note text); insert into keyless values (1, 'kept')");
  const sources = [folder.write("keyless.csv", "v\n2\n"), postgresql.table("keyless")];
  expect(await scriptFor({ sources, ignoreColumns: "note" })).toMatch(/default: note\.\n-- With no key, a changed row/);
});

test("the tables of a run are mended in one transaction", async () => {
  await mysql.run("create table run_a (id int); create table run_b (id int); insert into run_a values (1)");
  await postgresql.run("create table run_a (id int); create table run_b (id int); insert into run_b values (2)");
  const [sources, out] = [[mysql.table("run_*"), postgresql.table("run_*")], folder.path("run.sql")];
  await diffMany({ sources, out });
  await postgresql.run(readFileSync(out, "utf8"));
  expect((await diffMany({ sources })).result).toBe("same");
});

describe("a repair that cannot be exact is refused, and its file holds no statement", () => {
  test.each([
    ["postgresql", "numeric(5, 1)", "1.25"],
    ["postgresql", "smallint", "70000"],
    ["postgresql", "varchar(2)", "abc"],
    ["postgresql", "char(3)", '"a "'],
    ["postgresql", "real", "0.123456789"],
    ["postgresql", "timestamp(0)", "2030-01-02 03:04:05.5"],
    ["postgresql", "date", "2030-01-02 03:04:05"],
    ["postgresql", "date", "0000-00-00"],
    ["postgresql", "inet", "10.0.0.1/32"],
    ["postgresql", "integer not null", ""],
    ["postgresql", "time", "25:00:00"],
    ["mysql", "double", "NaN"],
    ["mysql", "varchar(9) character set latin1", "Łódź"],
    ["mysql", "varchar(9) character set utf8mb3", "😀"],
    ["mysql", "tinytext", "é".repeat(128)],
    ["mysql", "timestamp", "2040-01-01 00:00:00"],
    ["mysql", "decimal(5, 1) unsigned", "-1"],
    ["mysql", "year", "1900"],
    ["mysql", "enum('a', 'b')", "A"],
    ["mysql", "json", "[0.12345678901234567890123]"],
    ["duckdb", "boolean", "2"],
    ["duckdb", "integer[]", "[1.5]"],
  ] as const)("%s %s cannot hold %s", async (engine, native, value) => {
    const [name, out] = [uniqueName("t"), folder.path("refused.sql")];
    await databases[engine].run(`create table ${name} (id int, v ${native})`);
    const sources = [folder.write("one.csv", `id,v\n1,${value}\n`), databases[engine].table(name)];
    await expect(diff({ sources, key: "id", out })).rejects.toThrow(/No exact repair.*"v".*cannot hold .*\(id 1\)/);
    expect(readFileSync(out, "utf8")).toMatch(/^(--.*\n)+$/);
  });

  test("what a source did not show is not taken for what it lacks", async () => {
    await postgresql.run(`create table shown (id int primary key, v int); create table copied (like shown including all);
      insert into shown values (1, 1), (2, 2); insert into copied table shown;
      create table part_1 as select 1 as id, 1 as v; create table part_2 as select 2 as id;
      alter table shown enable row level security; create policy odd on shown using (id = 1)`);
    const copied = postgresql.table("copied");
    const shown = { database: await newLogin(postgresql, "grant select on shown to LOGIN"), table: "shown" };
    await expect(scriptFor({ sources: [shown, copied] })).rejects.toThrow("left was not seen whole");
    const shards = { sources: [postgresql.table("part_*"), postgresql.table("copied*")], mapTable: "part_*=copied" };
    await expect(diffMany({ ...shards, out: folder.path("shards.sql") })).rejects.toThrow("left was not seen whole");
  });

  test("values that a policy may have masked are not written over real ones", async () => {
    await postgresql.run("create table unmasked as select 1 as id, 'ada' as v");
    const columns = [
      { name: "id", type: { kind: "integer", native: "INTEGER", bits: 32 } },
      { name: "v", type: { kind: "text", native: "VARCHAR" } },
    ];
    const note = { version: 1, key: ["id"], columns, gaps: [{ kind: "masking", detail: "Masking applies to v." }] };
    const footer = `format parquet, kv_metadata {'datadiff.snapshot': '${JSON.stringify(note)}'}`;
    const snapshot = await copyTo(folder.path("masked.parquet"), "select 1 as id, '***' as v", footer);
    await expect(scriptFor({ sources: [snapshot, postgresql.table("unmasked")] })).rejects.toThrow("Masking applies");
  });

  test("nor can a partial, masked or transformed comparison, or one of other columns", async () => {
    await postgresql.run("create table partial (id int primary key, v int)");
    const [path, table] = [folder.write("two.csv", "id,v\n1,1\n2,2\n"), postgresql.table("partial")];
    const refusal = (options: Partial<DiffOptions>) =>
      expect(scriptFor({ sources: [path, table], ...options })).rejects;
    await refusal({ limit: 1 }).toThrow("not every row was compared");
    await refusal({ mask: "v" }).toThrow("masked v");
    await refusal({ sources: [table, path] }).toThrow("right is not a table");
    await refusal({ sources: [path, { ...table, expr: { v: "v + 1" } }] }).toThrow("through an expr");
    await refusal({ sources: [folder.write("three.csv", "id,v,w\n1,1,1\n"), table] }).toThrow("only one side");
  });
});
