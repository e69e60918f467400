import { reasonOf } from "../../errors.js";
import { scalar, type Wanted, type WantedField } from "../parquet/project.js";
import { damaged, type Reading, unsupported } from "../reading.js";
import type { Place } from "../storage/store.js";
import type { DeletionVector } from "./deletion-vector.js";

export interface LakeFile {
  readonly place: Place;
  /** Values, as text, of columns that the file does not store. */
  readonly constants: ReadonlyMap<string, string | null>;
  /** By the log or the manifest, where that tells. */
  readonly listedRows?: number;
  readonly vector?: DeletionVector;
  /** Iceberg's delete files apply by path, sequence number and partition. */
  readonly recordedPath?: string;
  readonly sequence?: number;
  readonly partition?: string;
}

/** Files of values. Each deletes the equal rows of older files in its partition, or in all if it has none. */
export interface EqualityDeletes {
  /** A nested one is a struct that holds nothing else. */
  readonly fields: readonly WantedField[];
  readonly files: readonly LakeFile[];
}

/** One version of a lake table. */
export interface Snapshot {
  readonly fields: readonly WantedField[];
  readonly files: readonly LakeFile[];
  readonly key?: readonly string[];
  readonly positionDeletes?: readonly LakeFile[];
  readonly equalityDeletes?: readonly EqualityDeletes[];
}

export type Lake = (place: Place, version: string | undefined, reading: Reading) => Promise<Snapshot>;

export const unsupportedFeature = (label: string, feature: string) =>
  unsupported(
    `${label} uses ${feature}, which datadiff cannot read.`,
    "Compare it through an engine that can, such as Trino or Databricks.",
  );

/** Integers that a double cannot hold, such as snapshot ids, become strings. */
export function parseMetadata<Parsed>(label: string, json: string): Parsed {
  try {
    const token = /"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]{16,}/g;
    return JSON.parse(json.replace(token, (found) => (/^-?\d+$/.test(found) ? `"${found}"` : found)));
  } catch (cause) {
    throw damaged(label, "a table's metadata", reasonOf(cause), cause);
  }
}

/** DuckDB's names for the primitive types of Delta Lake and Iceberg, but for `timestamp`, on which they disagree. */
const TYPES = new Map(
  Object.entries({
    boolean: "BOOLEAN",
    byte: "TINYINT",
    short: "SMALLINT",
    int: "INTEGER",
    integer: "INTEGER",
    long: "BIGINT",
    float: "FLOAT",
    double: "DOUBLE",
    date: "DATE",
    time: "TIME",
    timestamp_ntz: "TIMESTAMP",
    timestamptz: "TIMESTAMP WITH TIME ZONE",
    timestamp_ns: "TIMESTAMP_NS",
    timestamptz_ns: "TIMESTAMPTZ_NS",
    uuid: "UUID",
  }),
);

export function primitiveType(label: string, type: unknown): Wanted {
  const name = typeof type === "string" ? type : "";
  const [, precision, scale] = /^decimal\( *(\d+) *, *(\d+) *\)$/.exec(name) ?? [];
  if (Number(precision) <= 38) return scalar(`DECIMAL(${precision},${scale})`);
  if (/^(string|void|unknown|(var)?char\(.*)$/.test(name)) return scalar("VARCHAR");
  if (/^(binary|fixed\[.*)$/.test(name)) return scalar("BLOB");
  if (TYPES.has(name)) return scalar(TYPES.get(name));
  throw unsupportedFeature(label, `the type ${JSON.stringify(type)}`);
}
