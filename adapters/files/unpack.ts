import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { isDiskFull, reasonOf } from "../errors.js";
import { withProgress } from "./progress.js";
import { damaged, type LocalFile, type Reading } from "./reading.js";
import { readBytes, writeScratch } from "./scratch.js";

async function* unzstd(packed: Readable): AsyncGenerator<Uint8Array> {
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => blocks.push(block));
  for await (const chunk of packed) {
    decoder.push(chunk);
    yield* blocks.splice(0);
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}

const CODECS = [
  {
    name: "gzip",
    magic: "1f8b",
    step: 1 << 16,
    unpack: (packed: Readable) => pipeline(packed, createGunzip({ chunkSize: 1 << 18 }), () => {}),
  },
  // Small steps, since one may swell a thousandfold.
  { name: "zstd", magic: "28b52ffd", step: 1 << 15, unpack: unzstd },
];

/** The file itself, or a plain copy of a compressed one, which DuckDB can then scan often and on every core. */
export async function unpacked(file: LocalFile, reading: Reading): Promise<LocalFile> {
  const start = (await readBytes(file.path, 0, 4)).toString("hex");
  const codec = CODECS.find(({ magic }) => start.startsWith(magic));
  if (!codec) return file;
  const { step, unpack } = codec;
  async function* chunks(onRead: (bytes: number) => void) {
    const packed = createReadStream(file.path, { highWaterMark: step });
    for await (const chunk of unpack(packed)) {
      onRead(packed.bytesRead);
      yield chunk;
    }
  }
  try {
    const path = await withProgress(reading, file, (onRead) => writeScratch(chunks(onRead), "unpacked", reading));
    return { label: file.label, path };
  } catch (cause) {
    reading.signal.throwIfAborted();
    throw isDiskFull(cause) ? cause : damaged(file.label, codec.name, reasonOf(cause), cause);
  }
}
