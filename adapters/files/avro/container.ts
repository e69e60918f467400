import { stat } from "node:fs/promises";
import { createRequire } from "node:module";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { crc32, inflateRawSync } from "node:zlib";
import { reasonOf } from "../../errors.js";
import { damaged, type LocalFile, unsupported } from "../reading.js";
import { readBytes } from "../scratch.js";
import { Cursor } from "./cursor.js";
import { decoderOf } from "./decoder.js";

const SYNC_BYTES = 16;
const WINDOW_BYTES = 1 << 20;

type Unpack = (block: Uint8Array) => Uint8Array;
// These packages are CommonJS, and two of them have no types.
const load: <Exports>(name: string) => Exports = createRequire(import.meta.url);

const CODECS: Record<string, (block: Buffer) => Promise<Uint8Array>> = {
  null: async (block) => block,
  deflate: async (block) => inflateRawSync(block),
  async snappy(block) {
    const plain = load<{ uncompress: Unpack }>("snappyjs").uncompress(block.subarray(0, -4));
    if (crc32(plain) !== block.readUInt32BE(block.length - 4)) throw new Error("a block's checksum is wrong");
    return plain;
  },
  zstandard: async (block) => buffer((await import("../zstd.js")).unzstd(Readable.from([block]), "A block")),
  bzip2: async (block) => load<{ decode: Unpack }>("seek-bzip").decode(block),
  async xz(block) {
    const { XzReadableStream } = load<typeof import("xz-decompress")>("xz-decompress");
    return buffer(new XzReadableStream(new Blob([new Uint8Array(block)]).stream()));
  },
};

/** Reads a file from start to end through a window, which grows until it holds what is wanted. */
class Window {
  private cursor = new Cursor(Buffer.alloc(0));
  private offset = 0;

  constructor(
    private readonly path: string,
    private readonly size: number,
  ) {}

  get isAtEnd(): boolean {
    return this.offset + this.cursor.position >= this.size;
  }

  async next<T>(read: (cursor: Cursor) => T): Promise<T> {
    const start = this.offset + this.cursor.position;
    for (let length = WINDOW_BYTES; ; length *= 4) {
      try {
        return read(this.cursor);
      } catch (error) {
        if (!(error instanceof RangeError) || this.offset + this.cursor.buffer.length >= this.size) throw error;
        this.cursor = new Cursor(await readBytes(this.path, start, Math.min(length, this.size - start)));
        this.offset = start;
        if (this.cursor.buffer.length < Math.min(length, this.size - start)) throw error;
      }
    }
  }
}

function readHeader(cursor: Cursor) {
  if (cursor.fixed(4).toString() !== "Obj\u0001") throw new Error("it does not start as an Avro file does");
  const entries = cursor.items((): [string, string] => [cursor.bytes().toString(), cursor.bytes().toString()]);
  return { metadata: new Map(entries), sync: cursor.fixed(SYNC_BYTES) };
}

const readBlock = (cursor: Cursor) => ({
  count: cursor.count(),
  bytes: cursor.bytes(),
  sync: cursor.fixed(SYNC_BYTES),
});

/** Opens an Avro object container file. `blocks` gives the records of each block, as `decode` reads them. */
export async function openContainer({ label, path }: LocalFile, { logicalTypes = true } = {}) {
  function fail(cause: unknown): never {
    throw damaged(label, "Avro", cause instanceof RangeError ? "it ends too soon" : reasonOf(cause), cause);
  }
  const window = new Window(path, (await stat(path)).size);
  const { metadata, sync } = await window.next(readHeader).catch(fail);
  const codec = metadata.get("avro.codec") ?? "null";
  const unpack = Object.hasOwn(CODECS, codec) ? CODECS[codec] : undefined;
  const known = Object.keys(CODECS).join(", ");
  if (!unpack) throw unsupported(`${label} uses the Avro codec "${codec}".`, `Write it with one of: ${known}.`);

  const nextBlock = async (decode: (cursor: Cursor) => string) => {
    const block = await window.next(readBlock);
    if (!block.sync.equals(sync)) throw new Error("a block does not end with the file's marker");
    const plain = await unpack(block.bytes);
    const cursor = new Cursor(Buffer.from(plain.buffer, plain.byteOffset, plain.byteLength));
    const records = Array.from({ length: block.count }, () => decode(cursor));
    if (cursor.position !== plain.byteLength) throw new Error("a block is longer than its records");
    return records;
  };
  async function* blocks(decode: (cursor: Cursor) => string) {
    while (!window.isAtEnd) yield await nextBlock(decode).catch(fail);
  }
  try {
    return { metadata, blocks, decoder: decoderOf(JSON.parse(metadata.get("avro.schema") ?? ""), logicalTypes) };
  } catch (cause) {
    return fail(cause);
  }
}
