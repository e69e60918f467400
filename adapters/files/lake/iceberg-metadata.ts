import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import { at, DiffError, hasCode } from "../../errors.js";
import { listNames } from "../../names.js";
import { badFile, type Reading } from "../reading.js";
import { bytesOf, type Found, listFiles, localFile } from "../storage/fetch.js";
import { labelOf, type Place, within } from "../storage/store.js";
import { unpacked } from "../unpack.js";
import { ICEBERG_METADATA } from "./iceberg-names.js";
import { parseMetadata, unsupportedFeature } from "./snapshot.js";

type Id = number | string;

export type IcebergType =
  | string
  | { readonly type: "struct"; readonly fields: readonly IcebergField[] }
  | { readonly type: "list"; readonly "element-id": number; readonly element: IcebergType }
  | { readonly type: "map"; "key-id": number; key: IcebergType; "value-id": number; value: IcebergType };

export interface IcebergField {
  readonly id: number;
  readonly name: string;
  readonly type: IcebergType;
  readonly required?: boolean;
  readonly "initial-default"?: unknown;
}

export interface IcebergSchema {
  readonly "schema-id"?: number;
  readonly "identifier-field-ids"?: readonly number[];
  readonly fields: readonly IcebergField[];
}

interface PartitionField {
  readonly transform: string;
  readonly "source-id": number;
}

export interface IcebergSnapshot {
  readonly "snapshot-id": Id;
  readonly "schema-id"?: number;
  readonly "manifest-list"?: string;
  readonly manifests?: readonly string[];
  readonly "key-id"?: string;
}

/** `schema`, `partition-spec` and a snapshot's `manifests` are the first format version's. */
export interface Metadata {
  readonly "format-version": number;
  readonly "table-uuid"?: string;
  readonly "metadata-log"?: readonly { readonly "metadata-file": string }[];
  readonly location: string;
  readonly "last-updated-ms": number;
  readonly schema?: IcebergSchema;
  readonly schemas?: readonly IcebergSchema[];
  readonly "current-schema-id"?: number;
  readonly "partition-spec"?: readonly PartitionField[];
  readonly "partition-specs"?: readonly { readonly "spec-id": number; readonly fields: readonly PartitionField[] }[];
  readonly "current-snapshot-id"?: Id | null;
  readonly snapshots?: readonly IcebergSnapshot[];
  readonly refs?: Readonly<Record<string, { readonly "snapshot-id": Id; readonly type: string }>>;
  readonly properties?: Readonly<Record<string, string>>;
}

export interface MetadataFile {
  readonly place: Place;
  readonly metadata: Metadata;
}

/** A table, whether its metadata came from a file or from a catalog. */
export interface IcebergTable {
  readonly label: string;
  readonly metadata: Metadata;
  /** Gives the places of the paths that a snapshot lists. */
  resolver(snapshot: IcebergSnapshot): (path: string) => Promise<Place>;
}

export function checkedMetadata(label: string, metadata: Metadata | null | undefined): Metadata {
  const version = metadata?.["format-version"];
  if (!metadata || !version)
    throw badFile(`${label} is not the metadata of an Iceberg table.`, "If it holds records, use --format json.");
  if (version > 3) throw unsupportedFeature(label, `Iceberg format version ${version}`);
  return metadata;
}

async function metadataAt(place: Place, reading: Reading): Promise<MetadataFile> {
  const { label, path } = await unpacked(await localFile(place, reading), reading);
  return { place, metadata: checkedMetadata(label, parseMetadata(label, await readFile(path, "utf8"))) };
}

const numberOf = ({ key }: Place) => Number(/^v?(\d+)(-[\da-f-]{36})?\./.exec(posix.basename(key))?.[1] ?? -1);

/**
 * The last file of each line of commits, highest number first. A folder has several after a failed commit, or when its
 * table was dropped and created again, which restarts the numbers.
 */
async function lastCommits(files: readonly Found[], hinted: number, reading: Reading): Promise<MetadataFile[]> {
  const superseded = new Set<string>();
  const found: MetadataFile[] = [];
  for (const file of files.toSorted((one, other) => numberOf(other) - numberOf(one))) {
    // A new table may have overwritten the v1, v2 and so on that the old one lists.
    if (superseded.has(file.relative) && numberOf(file) !== hinted) continue;
    try {
      const { metadata } = await metadataAt(file, reading);
      for (const entry of metadata["metadata-log"] ?? []) superseded.add(posix.basename(entry["metadata-file"]));
      found.push({ place: file, metadata });
    } catch (error) {
      // A half-written file was never committed.
      if (found.length === 0 || !hasCode(error, "BAD_FILE")) throw error;
    }
  }
  return found;
}

/** The metadata file that was named, or else the one that a table's folder shows to be current. */
export async function currentMetadata(place: Place, reading: Reading): Promise<MetadataFile> {
  if (ICEBERG_METADATA.test(place.key)) return metadataAt(place, reading);
  const listed = await listFiles(within(place, "metadata"), reading, false);
  const files = listed.filter(({ relative }) => ICEBERG_METADATA.test(relative) && !relative.startsWith("."));
  if (files.length === 0)
    throw badFile(`${labelOf(place)} is not an Iceberg table: it has no metadata file.`, "Check the path.");
  const hintFile = listed.find(({ relative }) => relative === "version-hint.text");
  const hint = hintFile && (await bytesOf(hintFile, reading)).toString().trim();
  // A hint that is a number may lag, since the commit is the metadata file itself.
  const names = /^\d+$/.test(hint ?? "") ? [] : [hint, `${hint}.metadata.json`, `v${hint}.metadata.json`];
  const named = files.find(({ relative }) => names.includes(relative));
  if (named) return metadataAt(named, reading);

  const newestFirst = (await lastCommits(files, Number(hint), reading)).sort(
    (one, other) => other.metadata["last-updated-ms"] - one.metadata["last-updated-ms"],
  );
  const newest = at(newestFirst, 0);
  // Within one table the numbers decide, since its writers' clocks may disagree.
  const ofTable = newestFirst.filter(({ metadata }) => metadata["table-uuid"] === newest.metadata["table-uuid"]);
  const highest = Math.max(...ofTable.map((file) => numberOf(file.place)));
  const rivals = ofTable.filter((file) => numberOf(file.place) === highest);
  const current = at(rivals, 0);
  if (rivals.length > 1 || current !== newest || ofTable.length < newestFirst.length) {
    reading.warn(
      `${labelOf(place)} has several metadata files that may be current. ${labelOf(current.place)} was read; name the one that the catalog gives.`,
    );
  }
  return current;
}

/** By id, tag or branch. Nothing for a table that was never written to. */
export function chooseSnapshot(
  label: string,
  metadata: Metadata,
  wanted: string | undefined,
): IcebergSnapshot | undefined {
  const { snapshots = [], refs = {} } = metadata;
  const id = String(
    wanted === undefined ? (metadata["current-snapshot-id"] ?? -1) : (refs[wanted]?.["snapshot-id"] ?? wanted),
  );
  const snapshot = snapshots.find((each) => String(each["snapshot-id"]) === id);
  if (snapshot?.["key-id"]) throw unsupportedFeature(label, "Iceberg table encryption");
  if (snapshot || (wanted === undefined && id === "-1")) return snapshot;
  const known = [...Object.keys(refs), ...snapshots.map((each) => String(each["snapshot-id"])).reverse()];
  throw new DiffError("FILE_NOT_FOUND", {
    problem: `${label} has no snapshot ${id}.`,
    remedy: `It has, newest first: ${listNames(known) || "none"}.`,
  });
}
