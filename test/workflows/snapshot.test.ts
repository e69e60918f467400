import { readdirSync, readFileSync } from "node:fs";
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { parquetWriteFile } from "hyparquet-writer";
import { describe, expect, test } from "vitest";
import { diff, snapshot } from "../../src/index.js";
import { useTypedDatabases } from "../diff/values/tables.js";
import { TYPES } from "../diff/values/types.js";
import { runCommand } from "../support/command.js";
import { marks } from "../support/compare.js";
import { ENGINES, newLogin } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { checkTypes } from "./snapshot-types.js";

const databases = useTypedDatabases();
const { postgresql, duckdb } = databases;
const folder = useFolder();

// The thorough test has them all.
test.each(ENGINES)("every eighth type of %s equals its snapshot, and a change of it is found", async (engine) => {
  const types = TYPES[engine].filter((_, index) => index % 8 === 5);
  await checkTypes(databases[engine], types, folder.path(engine), [{}]);
});

describe("a table of orders", () => {
  const before = folder.path("before.parquet");

  test("is saved by the command, and compared by its key after a deploy", async () => {
    await postgresql.run(`create table orders (region text, id int, total numeric, at timestamptz, note varchar(9), primary key (region, id));
      insert into orders values ('us', 1, 7, null, ''), ('eu', 2, 0.125, '2030-01-02 03:04:05.678+00', null), ('eu', 1, 1.5, null, 'a')`);
    const { status, stdout } = await runCommand(["snapshot", postgresql.uri, "orders", "--out", before]);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^Saved 3 rows and 5 columns .* key region, id\.\n$/)]);
    await postgresql.run(
      "update orders set note = null where region = 'us'; alter table orders alter note type varchar(20)",
    );
    const result = await diff({ sources: [before, postgresql.table("orders")], where: "total > 1" });
    expect([marks(result), result.rows.unchanged]).toEqual([["~us,1"], 1]);
    expect(result.schema.type_changed).toEqual([
      { column: "note", left: "character varying(9)", right: "character varying(20)" },
    ]);
  });

  test("is ordinary Parquet, in key order, to another reader", async () => {
    const file = await asyncBufferFromFile(before);
    expect(await parquetReadObjects({ file })).toEqual([
      { region: "eu", id: 1, total: 1.5, at: null, note: "a" },
      { region: "eu", id: 2, total: 0.125, at: new Date("2030-01-02T03:04:05.678Z"), note: null },
      { region: "us", id: 1, total: 7, at: null, note: "" },
    ]);
  });

  test("is an ordinary file once another program has rewritten it, with its note", async () => {
    const { key_value_metadata: kvMetadata } = await parquetMetadataAsync(await asyncBufferFromFile(before));
    const filename = folder.path("rewritten.parquet");
    parquetWriteFile({ filename, kvMetadata, columnData: [{ name: "other", data: ["x"] }] });
    expect(await diff({ sources: [filename, [{ other: "x" }]] })).toMatchObject({ result: "same", key: [] });
  });
});

test("a query or a file keeps the key that it is given, its duplicates and its empty cells", async () => {
  const csv = folder.write("in.csv", 'id,pH,PH\n1,"",007\n1,,1.50\n2,"a\tb\\",\n');
  const { path } = await snapshot({ source: csv, key: "id", out: folder.path("csv.parquet") });
  const same = await diff({ sources: [path, csv] });
  expect(same).toMatchObject({
    result: "same",
    key: ["id"],
    columns: ["pH", "PH"],
    sources: [{ duplicate_keys: 1 }, {}],
  });
  const query = `select * from (values (1, '', '007'), (1, null, '1.50'), (2, e'a\\tb\\\\', null)) t (id, "pH", "PH")`;
  const saved = await snapshot({ source: { database: postgresql.uri, query }, out: folder.path("query.parquet") });
  expect([saved.key, saved.warnings]).toEqual([[], [expect.stringContaining("Give -k")]]);
  expect((await diff({ sources: [saved.path, path] })).result).toBe("same");
});

test("an empty table keeps its columns, and a filter and -x choose what is saved", async () => {
  await duckdb.run(
    "create table few (id int primary key, a text, secret text); insert into few values (1, 'a', 'hush')",
  );
  const out = folder.path("none.parquet");
  await snapshot({ source: duckdb.table("few"), out, where: "id > 1", ignoreColumns: "secret" });
  const result = await diff({ sources: [out, duckdb.table("few")] });
  expect([marks(result), result.schema.added]).toEqual([["+1"], ["secret"]]);
});

test("what the login could not see stays a gap", async () => {
  await postgresql.run("create table guarded (id int primary key); alter table guarded enable row level security");
  const database = await newLogin(postgresql, "grant select on guarded to LOGIN");
  const { path } = await snapshot({ source: { database, table: "guarded" }, out: folder.path("guarded.parquet") });
  expect((await diff({ sources: [path, postgresql.table("guarded")] })).gaps).toMatchObject([
    { kind: "row_security", source: "left" },
  ]);
});

test("a later version and a damaged note are refused", async () => {
  for (const [note, code] of [
    ['{"version":2}', "UNSUPPORTED"],
    ['{"version":1', "BAD_FILE"],
  ]) {
    const path = folder.path(`${code}.parquet`);
    await duckdb.run(`copy (select 1 as id) to '${path}' (kv_metadata {'datadiff.snapshot': '${note}'})`);
    await expect(diff({ sources: [path, path] })).rejects.toMatchObject({ code });
  }
});

test("a failure leaves the earlier file, a source is never replaced, and two writers leave one whole file", async () => {
  const out = folder.write("own/kept.parquet", "earlier");
  const failing = { database: postgresql.uri, query: "select 1 / (n - 5000) as n from generate_series(1, 9000) n" };
  await expect(snapshot({ source: failing, out })).rejects.toMatchObject({ code: "QUERY_FAILED" });
  expect(readFileSync(out, "utf8")).toBe("earlier");
  await Promise.all([1, 2].map((id) => snapshot({ source: [{ id }], out })));
  expect((await diff({ sources: [out, [{ id: 1 }, { id: 2 }]] })).rows).toMatchObject({ unchanged: 1, added: 1 });
  for (const source of [out, folder.path("own")])
    await expect(snapshot({ source, out })).rejects.toThrow(/overwritten/);
  await expect(snapshot({ source: out, out: folder.path("own/a.csv") })).rejects.toThrow(/is a Parquet file/);
  await expect(snapshot({ source: postgresql.table("*"), out })).rejects.toThrow(/one table/);
  await expect(snapshot({ source: [{ id: 1 }], out, mask: "id" } as never)).rejects.toThrow(/no option "mask"/);
  expect(readdirSync(folder.path("own"))).toEqual(["kept.parquet"]);
});

test("a title that a snapshot left out is a gap of its comparisons", async () => {
  const source = folder.write("titled.csv", "Report 100\nid,v,w\n1,a,b\n2,c,d\n");
  const { path } = await snapshot({ source, out: folder.path("titled.parquet") });
  const { gaps } = await diff({ sources: [path, path] });
  expect(gaps?.[0]).toMatchObject({
    kind: "skipped_lines",
    detail: expect.stringContaining("1 line above the header, taken"),
  });
});
