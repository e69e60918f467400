import { Decompress } from "fzstd";
import xxhash from "xxhash-wasm";
import { unsupported } from "./reading.js";

// The decoder skips checksums and misreads what it does not support, so it gets one checked frame at a time (RFC 8878).

const [FRAME, SKIPPABLE] = [0xfd2fb528, 0x184d2a5];
/** The decoder misreads a match from further back. */
const MOST_WINDOW = 2 ** 26;
/** It cannot make room for a larger one, however short the content. */
const MOST_DECODED_WINDOW = 2 ** 30;
const RUN_OF_ONE_BYTE = 1;
const SKIPPED_AT_ONCE = 2 ** 16;

const beyondDecoder = (label: string, need: string) =>
  unsupported(`${label} was compressed with ${need}.`, "Unpack it with zstd first.");

/** Bytes that come in chunks, taken in other lengths. */
class Input {
  #rest: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  async has(length: number): Promise<boolean> {
    while (this.#rest.length < length) {
      const next = await this.chunks.next();
      if (next.done) return false;
      this.#rest = Buffer.concat([this.#rest, next.value]);
    }
    return true;
  }

  async take(length: number): Promise<Buffer> {
    if (!(await this.has(length))) throw new Error("it ends early");
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }
}

/** The header that follows a frame's magic number. */
async function headerOf(input: Input, label: string) {
  const start = await input.take(1);
  const flags = start.readUInt8();
  if (flags & 3) throw beyondDecoder(label, "a dictionary");
  const isOneSegment = Boolean(flags & 0x20);
  const windowByte = await input.take(isOneSegment ? 0 : 1);
  const sizeBytes = await input.take([Number(isOneSegment), 2, 4, 8][flags >> 6] ?? 0);
  const stated = sizeBytes.reduceRight((sum, byte) => sum * 256 + byte, 0) + (sizeBytes.length === 2 ? 256 : 0);
  const [exponent = 0] = windowByte;
  return {
    bytes: Buffer.concat([start, windowByte, sizeBytes]),
    size: sizeBytes.length > 0 ? stated : undefined,
    window: isOneSegment ? stated : 2 ** (10 + (exponent >> 3)) * (1 + (exponent & 7) / 8),
    hasChecksum: Boolean(flags & 4),
  };
}

let hashes: ReturnType<typeof xxhash> | undefined;

async function* frame(input: Input, magic: Buffer, label: string): AsyncGenerator<Uint8Array> {
  const header = await headerOf(input, label);
  if (header.window > MOST_DECODED_WINDOW) throw beyondDecoder(label, "a window of over 1 GB");
  hashes ??= xxhash();
  const hash = (await hashes).create64();
  const blocks: Uint8Array[] = [];
  const decoder = new Decompress((block) => void blocks.push(block));
  let unsent = [magic, header.bytes];
  let size = 0;
  for (let isLast = false; !isLast; unsent = []) {
    const start = await input.take(3);
    const word = start.readUIntLE(0, 3);
    isLast = Boolean(word & 1);
    const content = await input.take(((word >> 1) & 3) === RUN_OF_ONE_BYTE ? 1 : word >> 3);
    const checksum = await input.take(isLast && header.hasChecksum ? 4 : 0);
    decoder.push(Buffer.concat([...unsent, start, content, checksum]), isLast);
    for (const block of blocks.splice(0)) {
      size += block.length;
      if (Math.min(size, header.window) > MOST_WINDOW) throw beyondDecoder(label, "a window of over 64 MB");
      hash.update(block);
      yield block;
    }
    if (checksum.length > 0 && BigInt.asUintN(32, hash.digest()) !== BigInt(checksum.readUInt32LE()))
      throw new Error("its checksum is wrong");
  }
  if (size !== (header.size ?? size)) throw new Error("it is not of the size that it states");
}

export async function* unzstd(packed: AsyncIterable<Buffer>, label: string): AsyncGenerator<Uint8Array> {
  const chunks = packed[Symbol.asyncIterator]();
  const input = new Input(chunks);
  try {
    while (await input.has(1)) {
      const magic = await input.take(4);
      if (magic.readUInt32LE() === FRAME) yield* frame(input, magic, label);
      else if (magic.readUInt32LE() >>> 4 !== SKIPPABLE) throw new Error("other bytes follow its end");
      else {
        for (let left = (await input.take(4)).readUInt32LE(); left > 0; left -= SKIPPED_AT_ONCE)
          await input.take(Math.min(left, SKIPPED_AT_ONCE));
      }
    }
  } finally {
    await chunks.return?.();
  }
}
