import { closeSync, openSync, readSync } from "node:fs";
import { type RecordIndex, slotOf } from "./record-index.js";

const COPY_BYTES = 2 ** 20;

/** Marks the records that have an equal on the other side, and a key of their own on both. The first `kept` of each stay. */
export function matchRecords(left: RecordIndex, right: RecordIndex, kept = 0) {
  const [onLeft, onRight] = [new Uint8Array(left.count), new Uint8Array(right.count)];
  const [ours, theirs] = [left.hashes, right.hashes];
  let rows = 0;
  let partner = kept - 1;
  for (let number = kept; number < right.count; number++) {
    const tag = theirs[3 * number] ?? 0;
    // In files of one order the partner is the next record, which spares a jump in memory.
    const isNext = partner + 1 < left.count && ours[3 * (partner + 1)] === tag;
    partner = isNext ? partner + 1 : (left.slots[slotOf(left.slots, ours, tag)] ?? 0) - 1;
    if (partner < kept || left.repeats[partner] || right.repeats[number]) continue;
    if (ours[3 * partner + 1] !== theirs[3 * number + 1] || ours[3 * partner + 2] !== theirs[3 * number + 2]) continue;
    onLeft[partner] = onRight[number] = 1;
    rows++;
  }
  return { rows, matched: [onLeft, onRight] };
}

/** The bytes of a file without its matched records. Each read is short, and too many to wait for one by one. */
export function* unmatchedBytes(path: string, { count, starts }: RecordIndex, matched: Uint8Array): Generator<Buffer> {
  const file = openSync(path, "r");
  let [chunk, filled] = [Buffer.allocUnsafe(COPY_BYTES), 0];
  try {
    for (let first = 0; first >= 0; ) {
      const next = matched.indexOf(1, first);
      const end = starts[next < 0 ? count : next] ?? 0;
      for (let position = first === 0 ? 0 : (starts[first] ?? 0); position < end; ) {
        const read = readSync(file, chunk, filled, Math.min(COPY_BYTES - filled, end - position), position);
        if (read === 0) throw new Error(`${path} ends early.`);
        position += read;
        filled += read;
        if (filled < COPY_BYTES) continue;
        yield chunk;
        [chunk, filled] = [Buffer.allocUnsafe(COPY_BYTES), 0];
      }
      first = next < 0 ? -1 : matched.indexOf(0, next);
    }
    yield chunk.subarray(0, filled);
  } finally {
    closeSync(file);
  }
}
