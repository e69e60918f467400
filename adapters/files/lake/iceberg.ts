import { at } from "../../errors.js";
import { groupBy } from "../piece.js";
import { damaged, type Reading } from "../reading.js";
import { locateBeside } from "../storage/locate.js";
import { labelOf, type Place, parentOf, within } from "../storage/store.js";
import { type IcebergFile, liveFiles } from "./iceberg-manifests.js";
import {
  chooseSnapshot,
  currentMetadata,
  type IcebergSnapshot,
  type IcebergTable,
  type MetadataFile,
} from "./iceberg-metadata.js";
import { TableSchema } from "./iceberg-schema.js";
import type { EqualityDeletes, Lake, LakeFile, Snapshot } from "./snapshot.js";

function withVectors(files: readonly IcebergFile[], vectors: readonly IcebergFile[]): LakeFile[] {
  const byDataFile = new Map(vectors.map((vector) => [vector.listed.referenced_data_file, vector]));
  return files.map((file) => {
    const found = byDataFile.get(file.recordedPath);
    if (!found || (found.sequence ?? 0) < (file.sequence ?? 0)) return file;
    const { record_count, content_offset } = found.listed;
    return { ...file, vector: { place: found.place, offset: Number(content_offset), rows: Number(record_count) } };
  });
}

function equalityDeletesOf(deletes: readonly IcebergFile[], schema: TableSchema): EqualityDeletes[] {
  return groupBy(deletes, ({ listed, partition }) => `${listed.equality_ids} ${partition === undefined}`).map(
    (files) => {
      const { listed, place } = at(files, 0);
      const ids = listed.equality_ids ?? [];
      const fields = ids.flatMap((id) => schema.pathTo(id) ?? []);
      if (fields.length > 0 && fields.length === ids.length) return { files, fields };
      throw damaged(labelOf(place), "a delete file", `it deletes by the field ids [${ids}], which the table lacks`);
    },
  );
}

export async function snapshotOf(
  table: IcebergTable,
  version: string | undefined,
  reading: Reading,
): Promise<Snapshot> {
  const { label } = table;
  const snapshot = chooseSnapshot(label, table.metadata, version);
  // An earlier snapshot is read with the columns that it had, and a branch with the table's.
  const isPast = version !== undefined && table.metadata.refs?.[version]?.type !== "branch";
  const schema = new TableSchema(label, table.metadata, isPast ? snapshot?.["schema-id"] : undefined);
  const live = snapshot ? await liveFiles(table, snapshot, schema, reading) : [];
  const filesOf = (wanted: IcebergFile["content"]) => live.filter(({ content }) => content === wanted);
  return {
    fields: schema.fields,
    key: schema.key,
    files: withVectors(filesOf("data"), filesOf("vector")),
    positionDeletes: filesOf("position deletes"),
    equalityDeletes: equalityDeletesOf(filesOf("equality deletes"), schema),
  };
}

/** Paths are absolute. Those under the table's old location are looked for where its metadata is now. */
function pathResolver({ place, metadata }: MetadataFile, snapshot: IcebergSnapshot, reading: Reading) {
  const bare = (path: string) => path.replace(/^([a-z][a-z\d+]+:\/+|\.?\/)/i, "");
  const folder = parentOf(place);
  const isUsualLayout = /^(\.\/)?$|(^|\/)metadata\/$/.test(folder.key);
  const ofManifests = /^(.*)\/metadata\/[^/]+$/.exec(snapshot["manifest-list"] ?? "")?.[1];
  const locations = isUsualLayout ? [ofManifests ?? metadata.location, metadata.location] : [];
  const roots = locations.map((location) => bare(location).replace(/\/*$/, "/"));
  return async (path: string): Promise<Place> => {
    const root = roots.find((each) => bare(path).startsWith(each));
    return root ? within(parentOf(folder), bare(path).slice(root.length)) : locateBeside(place, path, reading);
  };
}

export const readIceberg: Lake = async (given, version, reading) => {
  const file = await currentMetadata(given, reading);
  const resolver = (snapshot: IcebergSnapshot) => pathResolver(file, snapshot, reading);
  return snapshotOf({ label: labelOf(given), metadata: file.metadata, resolver }, version, reading);
};
