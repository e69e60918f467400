/** How to index a file's records, so that they can be set against another file's. */
export interface Indexing {
  /** With none, a record is found by all of its bytes. */
  readonly keyCells: readonly number[];
  /** Four random words: the same for every file, and unknown to whoever wrote them. */
  readonly seed: readonly number[];
  /** A file with more gets no index. */
  readonly mostRecords: number;
}

/** An index takes up to 37 bytes for each record. */
const MOST_RECORDS = 2 ** 24 - 1;
const SEED = Array.from({ length: 4 }, () => Math.random() * 2 ** 32);

export const indexingBy = (keyCells: readonly number[], memoryLimit = Infinity): Indexing => ({
  keyCells,
  seed: SEED,
  mostRecords: Math.min(MOST_RECORDS, memoryLimit / 128),
});

/** The records with a value, the header included, by their number. */
export interface RecordIndex {
  readonly count: number;
  /** Where each starts in the file, and then where the file ends. */
  readonly starts: Float64Array;
  /** Three for each: a tag that is equal for equal keys, then a 64-bit hash of its bytes. */
  readonly hashes: Int32Array;
  /** 1 for each that shares its tag with another, so that its key may be a duplicate. */
  readonly repeats: Uint8Array;
  /** Whether a cell of some key has nothing in it. */
  readonly hasEmptyKey: boolean;
  /** A hash table by tag: 0, or a record's number plus 1. There is none if the tags after the first rise, and none repeats. */
  readonly slots?: Int32Array;
}

const rotated = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));

/**
 * The slot that has this tag, or the free one where it belongs. Tags that count up stay together in runs of 256, which
 * spares jumps in memory. A probe steps over a whole run.
 */
export function slotOf(slots: Int32Array, hashes: Int32Array, tag: number): number {
  const mask = slots.length - 1;
  const run = Math.imul(tag >>> 8, 0x9e3779b1) >>> Math.clz32(mask);
  for (let slot = (run + (tag & 255)) & mask; ; slot = (slot + 257) & mask) {
    const held = slots[slot] ?? 0;
    if (held === 0 || hashes[3 * (held - 1)] === tag) return slot;
  }
}

/** A key has one tag however it is quoted, and a whole number is its own tag, so that an export in key order has rising tags. */
export function withKeyCell(tag: number, bytes: Uint8Array, start: number, end: number, quote: number): number {
  let mixed = rotated(Math.imul(tag, 0x9e3779b1), 13);
  for (let position = start; position < end; position++) {
    const byte = bytes[position] ?? 0;
    if (byte === quote) continue;
    if (byte >= 48 && byte <= 57) mixed = (Math.imul(mixed, 10) + byte - 48) | 0;
    else mixed = rotated(Math.imul(rotated(Math.imul(mixed, 0x85ebca77), 15) ^ byte, 0x9e3779b1), 13);
  }
  return mixed;
}

/** The first record may be a header, so it only has to differ from the rest. */
function tagsRise({ count, hashes }: RecordIndex): boolean {
  for (let number = 1; number < count; number++) {
    const tag = hashes[3 * number] ?? 0;
    if (tag === hashes[0] || (number > 1 && tag <= (hashes[3 * number - 3] ?? 0))) return false;
  }
  return true;
}

/** Also marks the index's `repeats`. */
export function hashTableOf({ count, hashes, repeats }: RecordIndex): Int32Array {
  const slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * count + 2)));
  for (let number = 0; number < count; number++) {
    const slot = slotOf(slots, hashes, hashes[3 * number] ?? 0);
    const held = slots[slot] ?? 0;
    if (held === 0) slots[slot] = number + 1;
    else repeats[number] = repeats[held - 1] = 1;
  }
  return slots;
}

export class RecordIndexer {
  hasEmptyKey = false;
  private count = 0;
  private readonly starts: Float64Array;
  private readonly hashes: Int32Array;
  private readonly seed: Int32Array;
  private readonly hasKey: boolean;

  /** The room for `mostRecords` takes no memory until it is used. */
  constructor({ keyCells, seed, mostRecords }: Indexing) {
    this.starts = new Float64Array(mostRecords + 1);
    this.hashes = new Int32Array(3 * mostRecords);
    this.seed = Int32Array.from(seed);
    this.hasKey = keyCells.length > 0;
  }

  /** `words` start at `offset` in the file, and go on for three bytes past `end`. */
  add(words: DataView, offset: number, start: number, end: number, keyTag: number): void {
    const { starts, hashes, seed } = this;
    const number = this.count++;
    if (number + 1 >= starts.length) return;
    // Each step is one to one, and the second half takes in the first, so a difference has to vanish from all 64 bits.
    const lowFactor = (seed[0] ?? 0) | 1;
    const highFactor = (seed[1] ?? 0) | 1;
    let low = (seed[2] ?? 0) | 0;
    let high = (seed[3] ?? 0) ^ (end - start);
    for (let position = start; position < end; position = (position + 4) | 0) {
      const excess = (position + 4 - end) | 0;
      const word = words.getInt32(position, true);
      low = Math.imul(low ^ (excess > 0 ? word << (excess << 3) : word), lowFactor);
      low = (low << 15) | (low >>> 17);
      high = Math.imul((high + low) | 0, highFactor);
      high = (high << 13) | (high >>> 19);
    }
    starts[number] = offset + start;
    hashes[3 * number] = this.hasKey ? keyTag : high;
    hashes[3 * number + 1] = low;
    hashes[3 * number + 2] = high;
  }

  finish(fileBytes: number): RecordIndex | undefined {
    const { count, starts, hashes, hasEmptyKey } = this;
    if (count >= starts.length) return undefined;
    starts[count] = fileBytes;
    const index = { count, starts, hashes, hasEmptyKey, repeats: new Uint8Array(count) };
    return tagsRise(index) ? index : { ...index, slots: hashTableOf(index) };
  }
}
