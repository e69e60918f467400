import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import type { Row, Spool } from "./contract.js";

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

const field = (value: string | null) =>
  value === null ? "\\N" : value.replace(/[\\\t\n\r]/g, (character) => ESCAPES[character] ?? character);

/** Rows in the spool's text format. */
export const spoolText = (rows: readonly Row[]): string => rows.map((row) => `${row.map(field).join("\t")}\n`).join("");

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
