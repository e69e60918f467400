import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Row, Spool } from "./contract.js";
import { join, keyword, type Sql, sql, text } from "./sql.js";

/** NULL, in the spool's text format. */
export const NULL_FIELD = "\\N";

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

const field = (value: string | null) =>
  value === null ? NULL_FIELD : value.replace(/[\\\t\n\r]/g, (character) => ESCAPES[character] ?? character);

/** Rows in the spool's text format. */
export const spoolText = (rows: readonly Row[]): string => rows.map((row) => `${row.map(field).join("\t")}\n`).join("");

/** For `Session.lines`: the query's rows as one value, which costs a driver far less than many rows. It is NULL for none. */
export function asOneText(query: Sql, width: number): Sql {
  const names = Array.from({ length: width }, (_, place) => keyword(`dd_${place}`));
  const fields = names.map((name) => sql`coalesce(${name}, ${text(NULL_FIELD)})`);
  return sql`select string_agg(concat_ws(chr(9), ${join(fields)}) || chr(10), '') from (${query}) dd_lines (${join(names)})`;
}

/** Writes chunks that are already in the spool's text format. `rows` is asked once they are all written. */
export async function spoolChunks(
  chunks: AsyncIterable<string | Uint8Array>,
  path: string,
  rows: () => number,
): Promise<Spool> {
  const file = createWriteStream(path, { mode: 0o600, highWaterMark: 1 << 20 });
  await pipeline(chunks, file);
  return { path, format: "text", rows: rows(), bytes: file.bytesWritten };
}

/** `Session.spool` for a driver that yields batches of rows. */
export function spoolBatches(batches: AsyncIterable<readonly Row[]> | Iterable<readonly Row[]>, path: string) {
  let rows = 0;
  async function* chunks() {
    for await (const batch of batches) {
      rows += batch.length;
      yield spoolText(batch);
    }
  }
  return spoolChunks(chunks(), path, () => rows);
}
