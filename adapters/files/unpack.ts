import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { DiffError, isDiskFull, reasonOf } from "../errors.js";
import { withProgress } from "./progress.js";
import { damaged, type LocalFile, type Reading } from "./reading.js";
import { readBytes, writeScratch } from "./scratch.js";

/** Node stops in silence at the first byte that starts no member. */
async function* gunzip(packed: Readable, { path }: LocalFile): AsyncGenerator<Uint8Array> {
  const decoder = createGunzip({ chunkSize: 1 << 18 });
  yield* pipeline(packed, decoder, () => {});
  for await (const rest of createReadStream(path, { start: decoder.bytesWritten })) {
    if ((rest as Buffer).some(Boolean)) throw new Error("other bytes follow its end");
  }
}

async function* unzstd(packed: Readable, { label }: LocalFile): AsyncGenerator<Uint8Array> {
  yield* (await import("./zstd.js")).unzstd(packed, label);
}

// pzstd starts with a frame that is to be skipped.
const CODECS = [
  { name: "gzip", magic: /^1f8b/, unpack: gunzip },
  { name: "zstd", magic: /^(28b52ffd|5.2a4d18)/, unpack: unzstd },
];

/** The file itself, or a plain copy of a compressed one, which DuckDB can then scan often and on every core. */
export async function unpacked(file: LocalFile, reading: Reading): Promise<LocalFile> {
  const start = (await readBytes(file.path, 0, 4)).toString("hex");
  const codec = CODECS.find(({ magic }) => magic.test(start));
  if (!codec) return file;
  const { unpack } = codec;
  async function* chunks(onRead: (bytes: number) => void) {
    const packed = createReadStream(file.path);
    for await (const chunk of unpack(packed, file)) {
      onRead(packed.bytesRead);
      yield chunk;
    }
  }
  try {
    const path = await withProgress(reading, file, (onRead) => writeScratch(chunks(onRead), "unpacked", reading));
    return { label: file.label, path };
  } catch (cause) {
    reading.signal.throwIfAborted();
    throw cause instanceof DiffError || isDiskFull(cause)
      ? cause
      : damaged(file.label, codec.name, reasonOf(cause), cause);
  }
}
