import { describe, expect, test } from "vitest";
import { listFolderTables } from "../../../adapters/files/folder-tables.js";
import { parseRunOptions } from "../../../conf/request.js";
import { withRuntime } from "../../../src/runtime/runtime.js";
import { runCommand } from "../../support/command.js";
import { compare, compareEveryWay, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { read, rowsOf } from "./read.js";
import { copyTo, parquetBytes } from "./writers.js";

const folder = useFolder();

function tree(root: string, files: Record<string, string>): string {
  for (const [name, content] of Object.entries(files)) folder.write(`${root}/${name}`, content);
  return folder.path(root);
}

test.each<[string, string, object]>([
  ["a first cell of many lines", `"${"a line of text\n".repeat(80_000)}",v\n`, { noHeader: true }],
  ["many empty rows", `${",,,,,,,,,\n".repeat(40_000)}id,v\n`, {}],
  ["many rows of quoted empty cells", `${'"",""\n'.repeat(300)}id,v\n`, {}],
])("a file that starts with %s is not taken for an empty one", async (name, start, options) => {
  const side = (value: string) => tree(`${name} ${value}`, { "a.csv": "id,v\n1,x\n", "b.csv": `${start}2,${value}\n` });
  expect((await compare(side("old"), side("new"), options)).rows).toMatchObject({ removed: 1, added: 1 });
});

test.each([";", "\t", "|"])("many empty rows on top do not hide the delimiter %j", async (delimiter) => {
  const rows = `${",,,,,,,,,\n".repeat(40_000)}id,v\n1,x\n2,y\n`.replaceAll(",", delimiter);
  const result = await compare(folder.write("late.csv", rows), folder.write("clean.csv", "id,v\n1,x\n2,z\n"));
  expect(result.rows).toMatchObject({ unchanged: 1, removed: 1, added: 1 });
});

test.each([
  [250, ""],
  [250, "x\n"],
  [90_000, "x\n"],
])("%i lone bars and then %j are the values of one column", async (bars, rest) => {
  const side = (rows: number) => folder.write(`bars${rows}.csv`, `${"||\n".repeat(rows)}${rest}`);
  const { rows } = await compare(side(bars), side(bars + 50), { noHeader: true });
  expect(rows).toMatchObject({ added: 50, removed: 0, unchanged: bars + (rest ? 1 : 0) });
});

test.each(["\n", ";;\n"])("a file that starts with too many empty lines is refused: %j", async (line) => {
  const root = tree(`blank ${line.length}`, { "a.csv": "id\n1\n", "b.csv": `${line.repeat(100_001)}id\n2\n` });
  await expect(read(root)).rejects.toThrow("b.csv starts with more than 100,000 empty lines");
});

test("a folder's files are merged by column name, less its markers and notes", async () => {
  const root = tree("merged", {
    "a.csv": "id,v\n1,x\n",
    "deep/b.CSV": "W;ID\ny;2\n",
    "empty.csv": "",
    _SUCCESS: "",
    ".a.csv.crc": "?",
    "_temporary/c.csv": "id\n3\n",
    "README.txt": "hello",
  });
  const { names, rows, warnings } = await read(root);
  expect([names, rows]).toEqual([
    ["id", "v", "W"],
    [
      ["1", "x", null],
      ["2", null, "y"],
    ],
  ]);
  expect(warnings).toEqual([expect.stringContaining("README.txt")]);
});

test("of more Parquet files than one query describes, each is read by its own schema", async () => {
  const layouts = [
    await parquetBytes(folder.path("id-first.parquet"), "select 1 as id, 2 as v"),
    await parquetBytes(folder.path("id-last.parquet"), "select 2 as v, 1 as id"),
  ];
  for (let file = 0; file < 205; file++) folder.write(`batches/${file}.parquet`, layouts[file % 2]);
  const { rows } = await compare(folder.path("batches"), Array(206).fill({ id: 1, v: 2 }), { noKey: true });
  expect(rows).toMatchObject({ unchanged: 205, removed: 0, added: 1 });
});

test("files that disagree on a type lose no digit", async () => {
  await copyTo(folder.path("types/a.parquet"), "select 1 as id, 9007199254740993 as n");
  await copyTo(folder.path("types/b.parquet"), "select 2::bigint as id, 0.5::double as n");
  const rounded = folder.write("rounded.csv", "id,n\n1,9007199254740992\n2,0.50\n");
  expect(marks(await compareEveryWay(folder.path("types"), rounded, { key: ["id"] }))).toEqual(["~1"]);
});

test("Hive partitions are columns, spelled as their folders are", async () => {
  const root = tree("hive", {
    "y=01/k=a%2Fb/0.csv": "id\n1\n",
    "y=2/k=__HIVE_DEFAULT_PARTITION__/0.csv": "id\n2\n",
    "y=3/k=c/0.csv": "id,k\n3,own\n",
  });
  const all = [
    ["1", "01", "a/b"],
    ["2", "2", null],
    ["3", "3", "own"],
  ];
  expect(await rowsOf(root)).toEqual(all);
  expect(await rowsOf(`${root}/**/*.csv`)).toEqual(all);
  expect(await rowsOf(`${root}/y={01,2}/*/?.csv`)).toEqual(all.slice(0, 2));
  const query = "select range as id, range % 3 as p, date '2030-01-01' + (range % 2)::int as day from range(100)";
  await copyTo(folder.path("parts"), query, "format parquet, partition_by (p, day)");
  const flat = await copyTo(folder.path("flat.parquet"), `select * replace (if(id = 5, 0, p) as p) from (${query})`);
  expect(marks(await compareEveryWay(folder.path("parts"), flat, { key: ["id"] }))).toEqual(["~5"]);
});

test("a name that exists is not a pattern or a version", async () => {
  const root = tree("odd", { "a[1].csv": "v\nbrackets\n", "a1.csv": "v\nplain\n", "it's@2": "v\nat\n" });
  expect(await rowsOf(`${root}/a[1].csv`)).toEqual([["brackets"]]);
  expect(await rowsOf(`${root}/it's@2`)).toEqual([["at"]]);
});

test("the format comes from --format, the extension or the content", async () => {
  const root = tree("formats", { "a.csv": "v\n1\n", "b.json": '[{"v": 2}]', "c.dat": "v\n3\n" });
  await expect(read(root)).rejects.toThrow(/holds csv and json files.*\n.*--format/);
  expect(await rowsOf(root, { format: "json" })).toEqual([["2"]]);
  await expect(read(`${root}/c.dat`)).rejects.toThrow("--format");
  expect(await rowsOf(`${root}/c.dat`, { format: "CSV" })).toEqual([["3"]]);
  await expect(read(`${root}/c.dat`, { format: "parqet" })).rejects.toThrow('Did you mean "parquet"?');
  folder.write("bare/000000_0", await parquetBytes(folder.path("four.parquet"), "select 4 as v"));
  expect(await rowsOf(folder.path("bare"))).toEqual([["4"]]);
});

test("what is missing, or must not be read as plain files, is refused", async () => {
  await expect(read(folder.path("none.csv"))).rejects.toMatchObject({ code: "FILE_NOT_FOUND" });
  await expect(read(folder.path("*.none"))).rejects.toThrow("No file matches");
  await expect(read(tree("marked", { _SUCCESS: "" }))).rejects.toThrow("holds no data files");
  await expect(read(tree("hudi", { ".hoodie/x": "", "a.parquet": "" }))).rejects.toThrow("Hudi");
  await expect(read(tree("lakes", { "t/_delta_log/0.json": "", "t/a.parquet": "" }))).rejects.toThrow(
    "of the lake table",
  );
});

describe("--head", () => {
  const numbers = (from: number, to: number) => `select range as id, md5(range::text) as s from range(${from}, ${to})`;

  test.each(["csv", "jsonl", "parquet"])(
    "takes the first rows of %s files, in the order of their names",
    async (format) => {
      const options = format === "parquet" ? "row_group_size 2048" : "";
      await copyTo(folder.path(`head-${format}/b.${format}`), numbers(10, 60_000), options);
      await copyTo(folder.path(`head-${format}/a.${format}`), numbers(0, 10), options);
      const expected = await copyTo(folder.path("first.parquet"), numbers(0, 5000));
      const { rows } = await compareEveryWay({ path: folder.path(`head-${format}`), head: 5000 }, expected, {
        key: ["id"],
      });
      expect(rows).toEqual({ removed: 0, added: 0, changed: 0, unchanged: 5000, complete: false });
    },
  );

  test("is complete when the files are shorter", async () => {
    const path = folder.write("short.csv", "id\n1\n");
    expect((await compare(path, path, { head: 5 })).rows.complete).toBe(true);
  });
});

test("the tables of a folder are its files and subfolders", async () => {
  const tables = (path: string) =>
    withRuntime(parseRunOptions({}), {}, (context) => listFolderTables(path, { context, signal: context.signal }));
  const root = tree("export", { "orders.csv.gz": "", "items/y=1/0.parquet": "", "README.md": "", "_logs/a.txt": "" });
  expect(await tables(root)).toEqual([
    { name: "items", path: `${root}/items` },
    { name: "orders", path: `${root}/orders.csv.gz` },
  ]);
  expect(await tables(`${root}/items`)).toBeUndefined();
  await expect(tables(tree("twice", { "a.csv": "", "a.json": "" }))).rejects.toThrow("would both be");
});

describe("the command", () => {
  test.each(["id,v\n1,y\n", '{"id": 1, "v": "y"}\n'])("reads %j from standard input", async (input) => {
    const { status, stdout } = await runCommand([folder.write("left.csv", "id,v\n1,x\n"), "-", "-k", "id", "--json"], {
      input,
    });
    expect([status, JSON.parse(stdout).rows.changed]).toEqual([2, 1]);
  });

  test("takes file options for one side", async () => {
    const [left, right] = [folder.write("named.csv", "column1,column2\n1,1.5\n"), folder.write("bare.csv", "1;1,5\n")];
    const { status } = await runCommand([left, right, "--2.no-header", "--2.decimal", ",", "--2.delimiter", ";"]);
    expect(status).toBe(0);
  });

  test("lists formats, stores and how each engine was tested", async () => {
    const { stdout } = await runCommand(["formats"]);
    for (const part of [".ndjson", "iceberg", "abfss://", "real server: PostgreSQL", "not run"])
      expect(stdout).toContain(part);
  });
});
