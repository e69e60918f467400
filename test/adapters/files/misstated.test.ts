// Files whose footer, log or path says less than their rows do.
import { symlinkSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parquetMetadata } from "hyparquet";
import { parquetWriteBuffer } from "hyparquet-writer";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writeMetadata } from "hyparquet-writer/src/metadata.js";
import { expect, test } from "vitest";
import { diff, snapshot } from "../../../src/index.js";
import { compare, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { isThorough } from "../../support/thorough.js";
import { read, rowsOf } from "./read.js";
import { copyTo } from "./writers.js";

const folder = useFolder();

/** Four rows in two row groups, under a footer that `edit` has changed. */
function edited(name: string, columns: Record<string, number[]>, edit: (footer) => void): string {
  const columnData = Object.entries({ id: [1, 2, 3, 4], ...columns }).map(([name, data]) => ({ name, data }));
  const bytes = parquetWriteBuffer({ columnData, rowGroupSize: 2 });
  const [footer, writer, file] = [parquetMetadata(bytes), new ByteWriter(), Buffer.from(bytes)];
  edit(footer);
  writeMetadata(writer, footer);
  const body = file.subarray(0, -8 - file.readUInt32LE(file.length - 8));
  return folder.write(name, Buffer.concat([body, Buffer.from(writer.getBuffer()), Buffer.from("PAR1")]));
}

function delta(name: string, type: string, ...commits: object[][]): string {
  const schemaString = JSON.stringify({ type: "struct", fields: [{ name: "v", type }] });
  const head = [{ protocol: { minReaderVersion: 1 } }, { metaData: { schemaString } }];
  for (const [version, actions] of commits.entries()) {
    const lines = [...head, ...actions].map((action) => JSON.stringify(action));
    folder.write(`${name}/_delta_log/${String(version).padStart(20, "0")}.json`, lines.join("\n"));
  }
  return folder.path(name);
}

test("a filter finds the NaN that statistics leave out", async () => {
  const [left, right] = [0, 9].map((y) =>
    edited(`nan${y}.parquet`, { x: [0.5, Number.NaN, 3.5, 4.5], y: [0, y, 0, 0] }, ({ row_groups }) => {
      for (const { meta_data } of row_groups.flatMap(({ columns }) => columns)) delete meta_data.statistics.nan_count;
    }),
  );
  expect(marks(await compare(left, right, { key: "id", where: "x > 2" }))).toEqual(["~2"]);
});

test("a footer that understates its rows is an error", async () => {
  const sources = [0, 1].map((v) =>
    edited(`short${v}.parquet`, { v: [0, 0, v, v] }, (footer) => Object.assign(footer, { num_rows: 2n })),
  );
  await expect(diff({ sources, key: "id" })).rejects.toMatchObject({ code: "LEDGER_MISMATCH" });
});

test("a path goes up from where its link leads", async () => {
  folder.write("release/inner/keep", "");
  symlinkSync(folder.path("release/inner"), folder.path("current"));
  const [beside] = [folder.write("a.csv", "id,v\n1,1\n"), folder.write("release/a.csv", "id,v\n1,2\n")];
  expect(marks(await compare(`${folder.root}/current/../a.csv`, beside, { key: "id" }))).toEqual(["~1"]);
});

test("partitions that are not UTF-8 stay apart", async () => {
  for (const byte of ["E8", "E9"]) folder.write(`latin/k=%${byte}/a.csv`, "id\n1\n");
  expect(await rowsOf(folder.path("latin"))).toEqual([
    ["1", "%E8"],
    ["1", "%E9"],
  ]);
});

test("snapshots in one folder keep their own digits", async () => {
  for (const [name, value] of Object.entries({ a: "1.5", b: "2.54" })) {
    await copyTo(folder.path(name, "1.parquet"), `select ${value}::decimal(10, ${value.length - 2}) v`);
    await copyTo(folder.path(name, "2.parquet"), "select null::decimal(10, 5) v where false");
    folder.write("taken/.keep", "");
    await snapshot({ source: folder.path(name), out: folder.path("taken", `${name}.parquet`) });
  }
  expect(await rowsOf(folder.path("taken"))).toEqual([["1.5"], ["2.54"]]);
});

test("a lake's file has the rows that its log says, and no number that its type would round", async () => {
  await copyTo(folder.path("counted/a.parquet"), "select 1 v");
  const counted = delta("counted", "integer", [{ add: { path: "a.parquet", stats: '{"numRecords":5}' } }]);
  expect((await read(counted)).warnings.join()).toContain("listed with 5 rows and has 1");
  await copyTo(folder.path("wide/a.parquet"), "select 9007199254740993 v");
  await expect(rowsOf(delta("wide", "double", [{ add: { path: "a.parquet" } }]))).rejects.toThrow("would round");
  await copyTo(folder.path("fine/a.parquet"), "select 1.234::decimal(10, 3) v");
  await expect(rowsOf(delta("fine", "decimal(10,2)", [{ add: { path: "a.parquet" } }]))).rejects.toThrow("would round");
});

test("a Delta file is removed under either spelling of its path, and a second log is named", async () => {
  const path = await copyTo(folder.path("spelled/a.parquet"), "select 1 v");
  const table = delta("spelled", "integer", [{ add: { path } }], [{ remove: { path: `file://${path}` } }]);
  folder.write("spelled/metadata/v1.metadata.json", "{}");
  const { rows, warnings } = await diff({ sources: [`${table}@0`, table] });
  expect([rows.removed, warnings.join()]).toEqual([1, expect.stringContaining("both a Delta log and Iceberg")]);
});

test("what a decoder would pass over or misread is refused", async () => {
  const padded = Buffer.concat([gzipSync("id\n1\n"), Buffer.alloc(4)]);
  expect(await rowsOf(folder.write("padded.csv.gz", padded))).toEqual([["1"]]);
  const short = Buffer.from("28b52ffd0088210000610a310a", "hex");
  expect(await rowsOf(folder.write("short.csv.zst", short))).toEqual([["1"]]);
  const refused = {
    "more.csv.gz": [Buffer.concat([padded, gzipSync("2\n")]), "other bytes follow"],
    "dictionary.csv.zst": [Buffer.from("28b52ffd210702110000310a", "hex"), "with a dictionary"],
    "zero.jsonl": ["01\n2\n", "the end of a value"],
  };
  for (const [name, [content, reason]] of Object.entries(refused))
    await expect(rowsOf(folder.write(name, content))).rejects.toThrow(reason);
});

test.each([",", ""])("the header's second row may be %j", async (row) => {
  const path = folder.write(`header${row.length}.csv`, `id,v\n${row}\n1,a\n`);
  expect(await rowsOf(path, { headerRows: 2 })).toEqual([["1", "a"]]);
});

test("a row that may have been taken for the header leaves the result inconclusive", async () => {
  const sources = ["a", "b"].map((value) => folder.write(`top-${value}.csv`, `,\nid,v\n1,${value}\n2,c\n`));
  expect((await diff({ sources, key: "id", headerRows: 2 })).result).toBe("inconclusive");
});

test.runIf(isThorough)("a zstd file is refused once it outgrows what a long window decodes to", async () => {
  const blocks = Buffer.from(`28b52ffd0088${"0200100a".repeat(513)}010000`, "hex");
  await expect(rowsOf(folder.write("long.csv.zst", blocks))).rejects.toThrow("a window of over");
});
