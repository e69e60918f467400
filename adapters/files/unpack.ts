import { createReadStream } from "node:fs";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { DiffError, isDiskFull, reasonOf } from "../errors.js";
import { withProgress } from "./progress.js";
import { damaged, type LocalFile, type Reading, unsupported } from "./reading.js";
import { readBytes, writeScratch } from "./scratch.js";

/** The decoder misreads a match from further back. */
const MOST_ZSTD_WINDOW = 2 ** 26;

const beyondDecoder = (label: string, need: string) =>
  unsupported(`${label} was compressed with ${need}.`, "Unpack it with zstd first.");

/** How many bytes the decoder gets right, by the first frame's header. */
function mostSoundBytes(label: string, header: Buffer): number {
  const [descriptor = 0, windowByte = 0] = header.subarray(4);
  const sizeBytes = [0, 0, 4, 6][descriptor >> 6] ?? 0;
  const isOneSegment = descriptor & 0x20;
  const contentSize = () => (sizeBytes > 0 && header.length >= 5 + sizeBytes ? header.readUIntLE(5, sizeBytes) : 0);
  const window = isOneSegment ? contentSize() : 2 ** (10 + (windowByte >> 3)) * (1 + (windowByte & 7) / 8);
  if (descriptor & 3) throw beyondDecoder(label, "a dictionary");
  return window > MOST_ZSTD_WINDOW ? MOST_ZSTD_WINDOW : Infinity;
}

/** Node stops in silence at the first byte that starts no member. */
async function* gunzip(packed: Readable, { path }: LocalFile): AsyncGenerator<Uint8Array> {
  const decoder = createGunzip({ chunkSize: 1 << 18 });
  yield* pipeline(packed, decoder, () => {});
  for await (const rest of createReadStream(path, { start: decoder.bytesWritten })) {
    if ((rest as Buffer).some(Boolean)) throw new Error("other bytes follow its end");
  }
}

async function* unzstd(packed: Readable, { label, path }: LocalFile): AsyncGenerator<Uint8Array> {
  let left = mostSoundBytes(label, await readBytes(path, 0, 16));
  const { Decompress } = await import("fzstd");
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => {
    left -= block.length;
    if (left < 0) throw beyondDecoder(label, "a window of over 64 MB");
    blocks.push(block);
  });
  for await (const chunk of packed) {
    decoder.push(chunk);
    yield* blocks.splice(0);
  }
  decoder.push(new Uint8Array(), true);
  yield* blocks;
}

const CODECS = [
  { name: "gzip", magic: "1f8b", step: 1 << 16, unpack: gunzip },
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
