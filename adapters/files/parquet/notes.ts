import { resolve } from "node:path";
import { sql, text } from "../../sql.js";
import { pathList } from "../piece.js";
import type { Reading } from "../reading.js";
import type { ParquetFile } from "./schema.js";

/** What these files' footers hold under a key, for those that have it. */
export async function notesOf(
  files: readonly ParquetFile[],
  key: string,
  { channel, signal }: Reading,
): Promise<[ParquetFile, string][]> {
  if (files.length === 0) return [];
  const paths = pathList([...new Set(files.map(({ path }) => path))]);
  const found = await channel.rows(
    sql`select file_name, decode(value) from parquet_kv_metadata(${paths}) where key = encode(${text(key)})`,
    signal,
  );
  const notes = new Map(found.map(([path, note]) => [resolve(String(path)), String(note)]));
  return files.flatMap((file): [ParquetFile, string][] => {
    const note = notes.get(resolve(file.path));
    return note === undefined ? [] : [[file, note]];
  });
}
