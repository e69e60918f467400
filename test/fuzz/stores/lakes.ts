import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { avroBytes, avroRecord } from "../../adapters/files/writers.js";
import { type Catalog, startCatalog } from "../../support/iceberg-catalog.js";
import { throughDuckdb, writeParquet } from "./duckdb.js";
import { save } from "./files.js";
import { type Store, split, type Table, type TableColumn, typedExcept } from "./store.js";

// Each lake also holds rows that are no longer the table's, which a reader of plain files would count.

const typeOf = ({ kind, scale, isSingle }: TableColumn) =>
  ({ integer: "long", float: isSingle ? "float" : "double", text: "string", decimal: `decimal(21,${scale})` })[
    kind as string
  ] ?? kind;

const delta: Store = {
  ...throughDuckdb,
  name: "delta",
  weight: 2,
  formOf: typedExcept("uuid"),
  async write(table, folder, random) {
    const commit = (version: number, actions: object[]) =>
      save(
        join(folder, "_delta_log", `${String(version).padStart(20, "0")}.json`),
        actions.map((action) => JSON.stringify(action)).join("\n"),
      );
    async function add(part: Table, path: string) {
      const { size } = statSync(await writeParquet(part, join(folder, path)));
      return { add: { path, size, partitionValues: {}, stats: JSON.stringify({ numRecords: part.rows.length }) } };
    }
    const fields = table.columns.map((column) => ({
      name: column.name,
      type: column.kind === "timestamp" ? "timestamp_ntz" : typeOf(column),
      nullable: true,
      metadata: {},
    }));
    commit(0, [
      { protocol: { minReaderVersion: 3, readerFeatures: ["timestampNtz"] } },
      { metaData: { schemaString: JSON.stringify({ type: "struct", fields }), partitionColumns: [] } },
      await add({ ...table, rows: table.rows.slice(0, 2) }, "old.parquet"),
    ]);
    commit(1, [{ remove: { path: "old.parquet" } }]);
    for (const [index, part] of split(table, random).entries())
      commit(index + 2, [await add(part, `${index}.parquet`)]);
    return { path: folder };
  },
};

const DATA_FILE = avroRecord(
  {
    content: "int",
    file_path: "string",
    file_format: "string",
    partition: avroRecord({}, "partition"),
    record_count: "long",
  },
  "file",
);
const ENTRY = avroRecord({ status: "int", sequence_number: "long", data_file: DATA_FILE });
const MANIFEST = avroRecord({ manifest_path: "string", partition_spec_id: "int", sequence_number: "long" });

const POSITION_COLUMNS: TableColumn[] = [
  { name: "file_path", kind: "text", scale: 0, isKey: false },
  { name: "pos", kind: "integer", scale: 0, isKey: false },
];

const iceberg: Store = {
  ...throughDuckdb,
  name: "iceberg",
  weight: 2,
  async write(table, folder, random) {
    mkdirSync(join(folder, "data"));
    const ids = `field_ids {${table.columns.map(({ name }, at) => `${throughDuckdb.quote(name)}: ${at + 1}`)}}`;
    const manifests: object[] = [];
    async function add(part: Table, content: number): Promise<string> {
      const sequence_number = manifests.length + 1;
      const file_path = await writeParquet(part, join(folder, `data/${sequence_number}.parquet`), content ? "" : ids);
      const data_file = { content, file_path, file_format: "PARQUET", partition: {}, record_count: part.rows.length };
      const entries = await avroBytes(ENTRY, [{ status: 1, sequence_number, data_file }]);
      const manifest_path = save(join(folder, `metadata/${sequence_number}.avro`), entries);
      manifests.push({ manifest_path, partition_spec_id: 0, sequence_number });
      return file_path;
    }
    for (const part of split(table, random)) {
      const hasDeleted = part.rows.length > 0 && random.part("deleted rows", 0.5);
      const path = await add(hasDeleted ? { ...part, rows: [part.rows[0], ...part.rows] } : part, 0);
      if (hasDeleted) await add({ ...part, columns: POSITION_COLUMNS, rows: [[path, "0"]] }, 1);
    }
    const list = save(join(folder, "metadata/snapshot.avro"), await avroBytes(MANIFEST, manifests));
    const fields = table.columns.map((column, at) => ({ id: at + 1, name: column.name, type: typeOf(column) }));
    const metadata = {
      "format-version": 2,
      location: folder,
      schemas: [{ "schema-id": 0, fields }],
      "current-schema-id": 0,
      "partition-specs": [{ "spec-id": 0, fields: [] }],
      "current-snapshot-id": 1,
      snapshots: [{ "snapshot-id": 1, "schema-id": 0, "manifest-list": list }],
    };
    save(join(folder, "metadata/v1.metadata.json"), JSON.stringify(metadata));
    return { path: folder };
  },
};

let catalog: Promise<Catalog> | undefined;

const icebergByName: Store = {
  ...iceberg,
  name: "iceberg catalog",
  weight: 1,
  async write(table, folder, random) {
    await iceberg.write(table, folder, random);
    catalog ??= startCatalog();
    const { tables, uri } = await catalog;
    tables.set(`fuzz/${table.name}`, { metadata: readFileSync(join(folder, "metadata/v1.metadata.json"), "utf8") });
    return { database: uri, table: `fuzz.${table.name}` };
  },
  close: async () => (await catalog)?.stop(),
};

export const LAKE_STORES: Store[] = [delta, iceberg, icebergByName];
