import { createWriteStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Host } from "./reading.js";

type Chunks = AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;

export const writePrivate = (chunks: Chunks, path: string, signal?: AbortSignal): Promise<void> =>
  pipeline(chunks, createWriteStream(path, { mode: 0o600, highWaterMark: 1 << 20 }), { signal });

/** Streams into a new scratch file, and gives its path. */
export async function writeScratch(chunks: Chunks, suffix: string, { context, signal }: Host): Promise<string> {
  const path = context.scratchPath(suffix);
  await writePrivate(chunks, path, signal);
  return path;
}

/** Up to `length` bytes of a local file. */
export async function readBytes(path: string, position: number, length: number): Promise<Buffer> {
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}
