import { stat } from "node:fs/promises";
import { at } from "../../errors.js";
import { openContainer } from "../avro/container.js";
import { damaged, type Reading } from "../reading.js";
import { inParallel, localFile } from "../storage/fetch.js";
import type { Place } from "../storage/store.js";
import type { IcebergSnapshot, IcebergTable } from "./iceberg-metadata.js";
import { partitionText, type TableSchema } from "./iceberg-schema.js";
import { type LakeFile, parseMetadata, unsupportedFeature } from "./snapshot.js";

const DELETED_ENTRY = 2;

interface Manifest {
  readonly manifest_path: string;
  readonly partition_spec_id?: number;
  readonly sequence_number?: number;
  readonly manifest_length?: number;
  readonly added_files_count?: number | null;
  readonly existing_files_count?: number | null;
  /** The same two, as older writers name them. */
  readonly added_data_files_count?: number | null;
  readonly existing_data_files_count?: number | null;
}

interface ListedFile {
  readonly content?: number;
  readonly file_path: string;
  readonly file_format: string;
  readonly file_size_in_bytes: number;
  readonly record_count: number;
  readonly partition: Readonly<Record<string, unknown>>;
  readonly key_metadata?: string | null;
  readonly equality_ids?: readonly number[] | null;
  readonly referenced_data_file?: string | null;
  readonly content_offset?: number | null;
}

interface Entry {
  readonly status: number;
  readonly sequence_number?: number | null;
  readonly data_file: ListedFile;
}

export interface IcebergFile extends LakeFile {
  readonly content: "data" | "position deletes" | "equality deletes" | "vector";
  readonly listed: ListedFile;
}

/** Writers disagree on the logical types in a manifest, so its values are read as stored. */
async function readRecords<Parsed>(place: Place, reading: Reading) {
  const file = await localFile(place, reading);
  const { metadata: header, decoder, blocks } = await openContainer(file, { logicalTypes: false });
  const records: Parsed[] = [];
  for await (const block of blocks((cursor) => decoder.read(cursor, 0))) {
    for (const json of block) records.push(parseMetadata(file.label, json));
  }
  return { header, records, bytes: (await stat(file.path)).size };
}

function partitionOf(listed: ListedFile, specId: number, { label, metadata }: IcebergTable, schema: TableSchema) {
  const spec =
    metadata["partition-specs"]?.find((each) => each["spec-id"] === specId)?.fields ?? metadata["partition-spec"];
  if (!spec) throw damaged(label, "an Iceberg table", `it lacks the partition spec ${specId}`);
  const stored = Object.values(listed.partition);
  const constants = new Map<string, string | null>();
  const values = spec.map(({ transform, "source-id": id }, index) => {
    const value = partitionText(stored[index], /^(identity|truncate)/.test(transform) ? schema.pathTo(id) : undefined);
    const column = transform === "identity" && schema.fields.find((field) => field.id === id);
    if (column) constants.set(column.name, value);
    return value;
  });
  const isPartitioned = spec.some(({ transform }) => transform !== "void");
  return { constants, partition: isPartitioned ? JSON.stringify([specId, values]) : undefined };
}

function contentOf(label: string, { file_format, key_metadata, content = 0 }: ListedFile): IcebergFile["content"] {
  const format = file_format.toUpperCase();
  if (key_metadata) throw unsupportedFeature(label, "Iceberg table encryption");
  if (format === "PUFFIN") return "vector";
  if (format !== "PARQUET") throw unsupportedFeature(label, `${format} data files`);
  return at(["data", "position deletes", "equality deletes"] as const, content);
}

/** The data and delete files of a snapshot. */
export async function liveFiles(table: IcebergTable, snapshot: IcebergSnapshot, schema: TableSchema, reading: Reading) {
  const resolve = table.resolver(snapshot);
  const list = snapshot["manifest-list"];
  const manifests: Manifest[] = list
    ? (await readRecords<Manifest>(await resolve(list), reading)).records
    : (snapshot.manifests ?? []).map((path) => ({ manifest_path: path }));
  const found = await inParallel(manifests, async (manifest) => {
    const { header, records, bytes } = await readRecords<Entry>(await resolve(manifest.manifest_path), reading);
    const specId = manifest.partition_spec_id ?? Number(header.get("partition-spec-id") ?? 0);
    const files: IcebergFile[] = [];
    for (const { status, sequence_number, data_file: listed } of records) {
      if (status === DELETED_ENTRY) continue;
      files.push({
        listed,
        content: contentOf(table.label, listed),
        place: { ...(await resolve(listed.file_path)), bytes: Number(listed.file_size_in_bytes) },
        listedRows: Number(listed.record_count) >= 0 ? Number(listed.record_count) : undefined,
        recordedPath: listed.file_path,
        sequence: Number(sequence_number ?? manifest.sequence_number ?? 0),
        ...partitionOf(listed, specId, table, schema),
      });
    }
    // A manifest that is cut between two blocks is still valid Avro. Some writers misstate its count or its length.
    const added = manifest.added_files_count ?? manifest.added_data_files_count;
    const stated =
      Number(added ?? 0) + Number(manifest.existing_files_count ?? manifest.existing_data_files_count ?? 0);
    if (files.length >= stated || bytes >= Number(manifest.manifest_length ?? 0)) return files;
    throw damaged(manifest.manifest_path, "an Iceberg manifest", `it has ${files.length} of its ${stated} files`);
  });
  return found.flat();
}
