import type { Wanted, WantedField } from "../parquet/project.js";
import type { Reading } from "../reading.js";
import { blobText, uuidText } from "../spelling.js";
import { locateBeside } from "../storage/locate.js";
import { labelOf, type Place, percentDecoded, within } from "../storage/store.js";
import type { DeletionVector } from "./deletion-vector.js";
import { type DeltaState, type FileAction, replayLog, type VectorDescriptor } from "./delta-log.js";
import { type Lake, type LakeFile, parseMetadata, primitiveType, unsupportedFeature } from "./snapshot.js";

type DeltaType =
  | string
  | { readonly type: "struct"; readonly fields: readonly DeltaField[] }
  | { readonly type: "array"; readonly elementType: DeltaType }
  | { readonly type: "map"; readonly keyType: DeltaType; readonly valueType: DeltaType };

interface DeltaField {
  readonly name: string;
  readonly type: DeltaType;
  readonly nullable?: boolean;
  readonly metadata?: {
    readonly "delta.columnMapping.id"?: number;
    readonly "delta.columnMapping.physicalName"?: string;
  };
}

// Writers turn the variant features on for tables that have no such column. One that has is refused by its type.
const READER_FEATURES =
  /^(columnMapping|deletionVectors|timestampNtz|v2Checkpoint|vacuumProtocolCheck|typeWidening|variantType|variantShredding)(-preview)?$/;

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

function fromZ85(encoded: string): Buffer {
  const words = (encoded.match(/.{5}/g) ?? []).map((group) =>
    [...group].reduce((word, digit) => word * 85 + Z85.indexOf(digit), 0),
  );
  return Buffer.from(words.flatMap((word) => [word >>> 24, word >>> 16, word >>> 8, word]));
}

function checkReadable(label: string, { protocol, metaData }: DeltaState): void {
  const { minReaderVersion, readerFeatures } = protocol;
  if (minReaderVersion > 3) throw unsupportedFeature(label, `Delta reader version ${minReaderVersion}`);
  const feature = readerFeatures?.find((each) => !READER_FEATURES.test(each));
  if (feature) throw unsupportedFeature(label, `the Delta reader feature "${feature}"`);
  const provider = metaData.format?.provider ?? "parquet";
  if (provider !== "parquet") throw unsupportedFeature(label, `${provider} data files`);
}

function fieldsOf(label: string, { protocol, metaData }: DeltaState): readonly WantedField[] {
  const mayMap = protocol.minReaderVersion >= 2;
  const mode = (mayMap && metaData.configuration?.["delta.columnMapping.mode"]?.toLowerCase()) || "none";
  if (!["none", "name", "id"].includes(mode)) throw unsupportedFeature(label, `the column mapping mode "${mode}"`);

  const fieldOf = ({ name, type, nullable = true, metadata }: DeltaField): WantedField => ({
    name,
    nullable,
    type: typeOf(type),
    id: mode === "id" ? metadata?.["delta.columnMapping.id"] : undefined,
    storedNames: [(mode !== "none" && metadata?.["delta.columnMapping.physicalName"]) || name],
  });
  function typeOf(type: DeltaType): Wanted {
    if (typeof type === "string") return primitiveType(label, type === "timestamp" ? "timestamptz" : type);
    const parts = (...types: DeltaType[]) => types.map((part) => fieldOf({ name: "", type: part }));
    if (type.type === "struct") return { shape: "struct", fields: type.fields.map(fieldOf) };
    if (type.type === "array") return { shape: "list", fields: parts(type.elementType) };
    if (type.type === "map") return { shape: "map", fields: parts(type.keyType, type.valueType) };
    return primitiveType(label, type);
  }
  return parseMetadata<{ fields: DeltaField[] }>(label, metaData.schemaString).fields.map(fieldOf);
}

/** A path in the log is a URI: relative to the table, or whole. */
const placeOf = async (table: Place, uri: string, reading: Reading): Promise<Place> =>
  /^([a-z][a-z\d+]+:)?\//i.test(uri)
    ? locateBeside(table, percentDecoded(uri), reading)
    : within(table, percentDecoded(uri));

async function vectorOf(table: Place, descriptor: VectorDescriptor, reading: Reading): Promise<DeletionVector> {
  const { storageType, pathOrInlineDv: encoded, offset, sizeInBytes, cardinality: rows } = descriptor;
  if (storageType === "i") return { place: table, rows, inline: fromZ85(encoded).subarray(0, sizeInBytes) };
  if (storageType !== "u" && storageType !== "p")
    throw unsupportedFeature(labelOf(table), `deletion vectors of the storage type "${storageType}"`);
  const folder = encoded.length > 20 ? `${encoded.slice(0, -20)}/` : "";
  const place =
    storageType === "p"
      ? await placeOf(table, encoded, reading)
      : within(table, `${folder}deletion_vector_${uuidText(fromZ85(encoded.slice(-20)))}.bin`);
  // The first byte of the file is its format's version.
  return { place, rows, offset: offset ?? 1 };
}

function partitionValue({ type, storedNames: [stored = ""] }: WantedField, { partitionValues: values }: FileAction) {
  const ignoringCase = Object.entries(values ?? {}).find(([key]) => key.toLowerCase() === stored.toLowerCase());
  const value = values?.[stored] ?? ignoringCase?.[1];
  if (!value) return null;
  if (type.shape !== "scalar" || type.native !== "BLOB") return value;
  // Some writers store the escapes themselves rather than the characters.
  const isEscaped = /^(\\u00[\da-f]{2})+$/i.test(value);
  return blobText(isEscaped ? Buffer.from(value.replaceAll("\\u00", ""), "hex") : Buffer.from(value));
}

/** The protocol leaves such a value in the time zone of its writer, which the log does not record. */
function warnOfZones(label: string, partitions: readonly WantedField[], files: readonly LakeFile[], { warn }: Reading) {
  for (const { name, type } of partitions) {
    if (type.shape !== "scalar" || type.native !== "TIMESTAMP WITH TIME ZONE") continue;
    if (!files.some(({ constants }) => /^[\d-]+([ T][\d:.]+)?$/.test(constants.get(name) ?? ""))) continue;
    warn(
      `${label} is partitioned by the timestamp "${name}", whose values are stored with no time zone. They are read as UTC, and are off if their writer used another zone.`,
    );
  }
}

export const readDelta: Lake = async (table, version, reading) => {
  const label = labelOf(table);
  const state = await replayLog(table, version, reading);
  checkReadable(label, state);
  const fields = fieldsOf(label, state);
  const partitionNames = (state.metaData.partitionColumns ?? []).map((name) => name.toLowerCase());
  const partitions = fields.filter(({ name }) => partitionNames.includes(name.toLowerCase()));
  const files: LakeFile[] = [];
  for (const file of state.files) {
    const { path, size, stats, deletionVector } = file;
    const records = /^\{\s*"numRecords":\s*(\d+)/.exec(stats ?? "")?.[1];
    files.push({
      place: { ...(await placeOf(table, path, reading)), bytes: size },
      listedRows: records === undefined ? undefined : Number(records),
      constants: new Map(partitions.map((field) => [field.name, partitionValue(field, file)])),
      vector: deletionVector?.storageType ? await vectorOf(table, deletionVector, reading) : undefined,
    });
  }
  warnOfZones(label, partitions, files, reading);
  // The log's partition value holds even where a file stores the column too.
  return {
    fields: fields.map((field) => (partitions.includes(field) ? { ...field, id: undefined, storedNames: [] } : field)),
    files,
  };
};
