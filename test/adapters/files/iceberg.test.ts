import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { compare, compareEveryWay, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { read, rowsOf } from "./read.js";
import { avroBytes, avroRecord, copyTo, framed, vectorBytes } from "./writers.js";

const folder = useFolder();
const LOCATION = "s3://bucket/moved";
/** Consecutive ids from here are one and the same double. */
const FIRST_ID = 2n ** 62n;

const entrySchema = (partitionType: unknown) =>
  avroRecord({
    status: "int",
    sequence_number: ["null", "int"],
    data_file: avroRecord(
      {
        content: "int",
        file_path: "string",
        file_format: "string",
        partition: avroRecord({ p: ["null", partitionType] }, "partition"),
        record_count: "long",
        equality_ids: ["null", { type: "array", items: "int" }],
        referenced_data_file: ["null", "string"],
        content_offset: ["null", "int"],
      },
      "file",
    ),
  });
const MANIFEST = avroRecord({ manifest_path: "string", partition_spec_id: "int", sequence_number: "long" });
const DEFAULTS = {
  content: 0,
  file_format: "PARQUET",
  record_count: -1,
  equality_ids: null,
  referenced_data_file: null,
  content_offset: null,
};
const field = (id: number, name: string, type: unknown, more = {}) => ({ id, name, type, ...more });
const FIELDS = [field(1, "id", "long"), field(2, "v", "string"), field(3, "p", "string")];

interface Listed {
  file: string;
  /** With none, the file is in the spec that has no partitions. */
  p?: unknown;
  /** The Avro type of `p`. */
  stored?: unknown;
  status?: number;
  [more: string]: unknown;
}

/** A table with a snapshot for each list of files, each adding to those before. The last schema is the current one. */
async function table(name: string, commits: Listed[][], schemas: object[][] = [FIELDS], more = {}): Promise<string> {
  const manifests = [];
  const snapshots = [];
  for (const [index, files] of commits.entries()) {
    for (const { file, p = null, stored = "string", status = 1, ...rest } of files) {
      const entry = {
        status,
        sequence_number: null,
        data_file: { ...DEFAULTS, file_path: `${LOCATION}/data/${file}`, partition: { p }, ...rest },
      };
      folder.write(`${name}/metadata/${file}.avro`, await avroBytes(entrySchema(stored), [entry]));
      manifests.push({
        manifest_path: `${LOCATION}/metadata/${file}.avro`,
        partition_spec_id: p ? 1 : 0,
        sequence_number: index + 1,
      });
    }
    folder.write(`${name}/metadata/snap-${index}.avro`, await avroBytes(MANIFEST, manifests));
    snapshots.push({
      "snapshot-id": `#${FIRST_ID + BigInt(index)}`,
      "schema-id": 0,
      "manifest-list": `${LOCATION}/metadata/snap-${index}.avro`,
    });
  }
  const metadata = {
    "format-version": 2,
    location: LOCATION,
    schemas: schemas.map((fields, id) => ({ "schema-id": id, fields, "identifier-field-ids": [1] })),
    "current-schema-id": schemas.length - 1,
    "partition-specs": [
      { "spec-id": 0, fields: [] },
      { "spec-id": 1, fields: [{ transform: "identity", "source-id": 3 }] },
    ],
    "current-snapshot-id": snapshots.at(-1)?.["snapshot-id"],
    snapshots,
    refs: { first: { "snapshot-id": `#${FIRST_ID}`, type: "tag" } },
    ...more,
  };
  folder.write(`${name}/metadata/v9.metadata.json`, "{}");
  folder.write(`${name}/metadata/version-hint.text`, "9");
  folder.write(`${name}/metadata/v10.gz.metadata.json`, gzipSync(JSON.stringify(metadata).replace(/"#(\d+)"/g, "$1")));
  return folder.path(name);
}

const data = (path: string, query: string, ids = "{id: 1, v: 2}") =>
  copyTo(folder.path(path.replace("/", "/data/")), query, `format parquet${ids && `, field_ids ${ids}`}`);

test("a file that two snapshots share cancels only under the same deletes", async () => {
  await data("shared/a", "select range as id, 'x' as v from range(8)");
  await data("shared/b", "select 8 as id, 'x' as v");
  await data("shared/by-id", "select 3 as id", "{id: 1}");
  const path = await table("shared", [
    [{ file: "a" }],
    [{ file: "by-id", content: 2, equality_ids: [1] }],
    [{ file: "b" }],
  ]);
  async function step(from: bigint) {
    const notes: string[] = [];
    const onLog = (_: string, message: string) => notes.push(message);
    const result = await compare(`${path}@${from}`, `${path}@${from + 1n}`, { onLog });
    return [marks(result), result.rows.unchanged, notes.filter((note) => note.includes("rows cancelled"))];
  }
  expect(await step(FIRST_ID)).toEqual([["-3"], 7, []]);
  expect(await step(FIRST_ID + 1n)).toEqual([["+8"], 7, ["7 rows cancelled, as identical files."]]);
});

test("a delete file keeps only the files that it deletes from out of cancelling", async () => {
  for (const [index, file] of ["a", "b", "c"].entries())
    await data(`spared/${file}`, `select range + ${index * 10} as id, 'x' as v from range(10)`);
  await data("spared/by-position", `select '${LOCATION}/data/a' as file_path, 2::bigint as pos`, "");
  await data("spared/again", `select '${LOCATION}/data/a' as file_path, 4::bigint as pos`, "");
  await data("spared/by-id", "select 13 as id", "{id: 1}");
  const path = await table("spared", [
    [{ file: "a" }, { file: "b" }, { file: "c" }],
    [{ file: "by-position", content: 1 }],
    [{ file: "by-id", content: 2, equality_ids: [1] }],
    [{ file: "again", content: 1 }],
  ]);
  async function step(from: bigint) {
    let cancelled = "";
    const onLog = (_: string, message: string) => {
      cancelled += /^(\d+) rows cancelled/.exec(message)?.[1] ?? "";
    };
    const result = await compare(`${path}@${FIRST_ID + from}`, `${path}@${FIRST_ID + from + 1n}`, { onLog });
    return [marks(result), result.rows.unchanged, cancelled];
  }
  expect(await step(0n)).toEqual([["-2"], 29, "20"]);
  expect(await step(1n)).toEqual([["-13"], 28, "19"]);
  expect(await step(2n)).toEqual([["-4"], 27, "19"]);
});

test("deletes reach only the older files of their partition", async () => {
  const rows = (values: string) => `from (values ${values}) t(id, v)`;
  await data("deletes/a", rows("(1, 'x'), (2, 'x'), (3, null), (4, 'y')"));
  await data("deletes/b", rows("(5, 'x'), (6, 'y')"));
  await data("deletes/again", rows("(2, 'x')"));
  await data("deletes/by-position", `select '${LOCATION}/data/a' as file_path, 3::bigint as pos`, "");
  await data("deletes/by-value", "from (values ('x'), (null)) t(v)", "{v: 2}");
  await data("deletes/by-id", "select 6 as id", "{id: 1}");
  const path = await table("deletes", [
    [
      { file: "a", p: "A" },
      { file: "b", p: "B" },
      { file: "gone", status: 2 },
    ],
    [{ file: "by-position", p: "A", content: 1 }],
    [
      { file: "by-value", p: "A", content: 2, equality_ids: [2] },
      { file: "again", p: "A" },
      { file: "by-id", content: 2, equality_ids: [1] },
    ],
  ]);
  expect(await rowsOf(path)).toEqual([
    ["2", "x", "A"],
    ["5", "x", "B"],
  ]);
  expect(await rowsOf(`${path}/metadata/v10.gz.metadata.json@first`)).toHaveLength(6);
  expect(marks(await compareEveryWay(`${path}@${FIRST_ID}`, `${path}@${FIRST_ID + 1n}`))).toEqual(["-4"]);
  await expect(read(`${path}@5`)).rejects.toThrow(`first, ${FIRST_ID + 2n}`);
});

const logical = (type: string, logicalType: string, more = {}) => ({ type, logicalType, ...more });
const fixed = (size: number) => ({ type: "fixed", name: "f", size });
const decimal = (size: number, precision: number) =>
  logical("fixed", "decimal", { name: "f", size, precision, scale: 2 });
const UUID = "abababab-abab-abab-abab-abababababab";

test.each([
  ["day", "timestamp", [7, "int"], [7, logical("int", "date")], null],
  ["identity", "date", [7, "int"], [7, logical("int", "date")], "1970-01-08"],
  ["identity", "time", [7, "long"], [7, logical("long", "time-micros")], "00:00:00.000007"],
  ["identity", "timestamptz", [7, "long"], [7, logical("long", "timestamp-micros")], "1970-01-01 00:00:00.000007"],
  ["identity", "uuid", [Buffer.alloc(16, 0xab), fixed(16)], [UUID, logical("string", "uuid")], UUID],
  ["identity", "double", [0.5, "float"], [0.5, "double"], "0.5"],
  ["identity", "decimal(9, 2)", [Buffer.from([255]), fixed(1)], [Buffer.alloc(4, 255), decimal(4, 9)], "-0.01"],
  ["truncate[5]", "decimal(9, 2)", [Buffer.from([5]), decimal(1, 2)], [Buffer.from([0, 5]), fixed(2)], null],
  ["bucket[8]", "date", [7, "int"], [7, "long"], null],
])(
  "deletes find their partition of %s(%s), however it is stored",
  async (transform, type, ofData, ofDeletes, value) => {
    const name = `${transform}-${type}`.replace(/\W/g, "");
    await data(`${name}/a`, "select range as id, 'x' as v from range(2)");
    await data(`${name}/gone`, "select 0 as id", "{id: 1}");
    const path = await table(
      name,
      [
        [{ file: "a", p: ofData[0], stored: ofData[1] }],
        [{ file: "gone", p: ofDeletes[0], stored: ofDeletes[1], content: 2, equality_ids: [1] }],
      ],
      [[...FIELDS.slice(0, 2), field(3, "p", type)]],
      { "partition-specs": [{ "spec-id": 1, fields: [{ transform, "source-id": 3 }] }] },
    );
    expect(await rowsOf(path)).toEqual([["1", "x", value]]);
  },
);

test.each([
  ["numbers in common", [0, 1, 2, 3], (number: number, uuid: string) => `0000${number}-${uuid.repeat(36)}`],
  ["no number in common", [2, 3], (number: number, uuid: string) => `0000${number}-${uuid.repeat(36)}`],
  ["overwritten files", [0, 1, 2, 3], (number: number) => `v${number}`],
])("a table that was created again is read from its new metadata: %s", async (name, oldNumbers, stem) => {
  function commit(uuid: string, numbers: number[], time: number) {
    const files = numbers.map((number) => `${name}/metadata/${stem(number, uuid)}.metadata.json`);
    for (const [index, file] of files.entries()) {
      const metadata = {
        "format-version": 1,
        "table-uuid": uuid,
        "last-updated-ms": time + index,
        "metadata-log": files.slice(0, index).map((earlier) => ({ "metadata-file": earlier })),
        schema: { fields: [field(1, `${uuid}${numbers[index]}`, "long")] },
      };
      folder.write(file, JSON.stringify(metadata));
    }
  }
  commit("a", oldNumbers, 100);
  expect(await read(folder.path(name))).toMatchObject({ names: ["a3"], warnings: [] });
  commit("b", [0, 1], 200);
  if (name === "overwritten files") folder.write(`${name}/metadata/version-hint.text`, "1");
  expect(await read(folder.path(name))).toMatchObject({
    names: ["b1"],
    warnings: [expect.stringContaining("catalog")],
  });
});

test("columns go by their ids through renames, drops and new types", async () => {
  const point = (...fields: object[]) => ({ type: "struct", fields });
  await data(
    "evolved/a",
    "select range::int as id, 'old' || range as v, {x: range, y: 0} as spot from range(3)",
    "{id: 1, v: 2, spot: {__duckdb_field_id: 4, x: 5, y: 6}}",
  );
  await data("evolved/by-dropped", "select 'old1' as v", "{v: 2}");
  await data("evolved/by-nested", "select {x: 2} as spot", "{spot: {__duckdb_field_id: 4, x: 5}}");
  const before = [
    field(1, "id", "int"),
    field(2, "v", "string"),
    field(4, "spot", point(field(5, "x", "long"), field(6, "y", "int"))),
  ];
  const after = [
    field(1, "key", "long"),
    field(7, "v", "string"),
    field(4, "spot", point(field(5, "y", "long"), field(8, "z", "int"))),
    field(9, "day", "date", { "initial-default": "2030-01-02" }),
  ];
  const deletes = [
    { file: "by-dropped", content: 2, equality_ids: [2] },
    { file: "by-nested", content: 2, equality_ids: [5] },
  ];
  const path = await table("evolved", [[{ file: "a" }], deletes], [before, after]);
  expect(await read(path)).toMatchObject({
    names: ["key", "v", "spot", "day"],
    rows: [["0", null, '{"y":0,"z":null}', "2030-01-02"]],
  });
  expect((await read(`${path}@first`)).names).toEqual(["id", "v", "spot"]);
});

test("files without ids go by the name mapping, and vectors delete rows", async () => {
  await data("adopted/a", "select range as old_id, 'x' as v from range(4)", "");
  folder.write("adopted/data/vector", Buffer.concat([Buffer.from("PFA1"), framed(vectorBytes([0, 2]))]));
  const vector = {
    file: "vector",
    content: 1,
    file_format: "puffin",
    referenced_data_file: `${LOCATION}/data/a`,
    content_offset: 4,
    record_count: 2,
  };
  const properties = {
    "schema.name-mapping.default": JSON.stringify([
      { "field-id": 1, names: ["old_id"] },
      { "field-id": 2, names: ["v"] },
    ]),
  };
  expect(
    await rowsOf(await table("adopted", [[{ file: "a" }], [vector]], [FIELDS], { "format-version": 3, properties })),
  ).toEqual([
    ["1", "x", null],
    ["3", "x", null],
  ]);
});

test("a table that was never written to has columns and no rows", async () => {
  expect(await read(await table("empty", []))).toMatchObject({ names: ["id", "v", "p"], rows: [] });
});

test("what cannot be read is refused by name", async () => {
  await expect(read(await table("orc", [[{ file: "a", file_format: "ORC" }]]))).rejects.toThrow("ORC data files");
  await expect(read(await table("shapes", [], [[field(1, "g", "geometry(srid:4326)")]]))).rejects.toThrow("geometry");
  await expect(read(await table("future", [], [FIELDS], { "format-version": 4 }))).rejects.toThrow("format version 4");
});

test("a manifest's counts are held against what is there", async () => {
  await data("counted/a", "select 1 as id, 'x' as v");
  const path = await table("counted", [[{ file: "a", record_count: 5 }]]);
  expect((await read(path)).warnings.join()).toContain("listed with 5 rows");
  const list = avroRecord({ manifest_path: "string", added_files_count: "int", manifest_length: "int" });
  async function listAs(manifest_length: number) {
    const manifest = { manifest_path: `${LOCATION}/metadata/a.avro`, added_files_count: 2, manifest_length };
    folder.write("counted/metadata/snap-0.avro", await avroBytes(list, [manifest]));
  }
  await listAs(1);
  expect(await rowsOf(path)).toHaveLength(1);
  await listAs(1_000_000);
  await expect(rowsOf(path)).rejects.toThrow("it has 1 of its 2 files");
});

test("in a file with no ids, the partition's value holds, and a renamed column is not guessed", async () => {
  for (const name of ["imported", "renamed"]) await data(`${name}/a`, "select 1 as id, 'x' as v, 'old' as p", "");
  expect(await rowsOf(await table("imported", [[{ file: "a", p: "new" }]]))).toEqual([["1", "x", "new"]]);
  const renamed = await table("renamed", [[{ file: "a" }]], [FIELDS, [FIELDS[0], field(2, "w", "string")]]);
  await expect(rowsOf(renamed)).rejects.toThrow('"w" has been renamed');
});
