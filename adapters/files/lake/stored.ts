import { createHash } from "node:crypto";
import type { Row } from "../../contract.js";
import { type Sql, sql } from "../../sql.js";
import type { StoredFile } from "../identical/stored.js";
import type { ParquetFile } from "../parquet/schema.js";
import type { Place } from "../storage/store.js";
import { unionAll } from "../unite.js";
import type { LakeFile, Snapshot } from "./snapshot.js";

/** Two stores may have different files under one key, so a remote one is told by a number for its store. */
const stores = new WeakMap<object, number>();
let storesSeen = 0;

function addressOf({ store, key }: Place): unknown {
  if (store.read && !stores.has(store)) stores.set(store, storesSeen++);
  return [stores.get(store), key];
}

/** A snapshot's data files, each with all that decides which rows it stands for, delete files aside. */
export function storedFiles(snapshot: Snapshot, files: readonly (LakeFile & ParquetFile)[]): StoredFile[] {
  const schema = createHash("sha256").update(JSON.stringify(snapshot.fields)).digest("hex");
  return files.map(({ path, rows, constants, vector }) => {
    const deleted = vector && { ...vector, place: addressOf(vector.place) };
    return { path, rules: JSON.stringify([schema, [...constants], deleted]), rows: rows - (vector?.rows ?? 0) };
  });
}

/** `deleted` are queries for the number of a file and the position of a row. */
export async function withDeletes(
  files: readonly StoredFile[],
  deleted: readonly Sql[],
  ask: (query: Sql) => Promise<Row[]>,
): Promise<StoredFile[]> {
  const found = await ask(sql`select number::text, sha256(string_agg(position, ',' order by position))
    from (select distinct number, position from (${unionAll(deleted)})) group by number`);
  const digests = new Map(found.map(([number, digest]) => [Number(number), digest]));
  return files.map((file, number) =>
    digests.has(number) ? { path: file.path, rules: file.rules + digests.get(number) } : file,
  );
}
