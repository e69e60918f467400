import { closeSync, openSync, readSync } from "node:fs";
import { hashTableOf, type RecordIndex, slotOf } from "./record-index.js";

const COPY_BYTES = 2 ** 20;
/** Where differences are dense, one read of so much serves many of them. */
const WINDOW_BYTES = 2 ** 15;

/** Finds a tag's record in `left`, or gives -1. It is asked for the tags of `right`, in their order. */
function finderIn(left: RecordIndex, right: RecordIndex): (tag: number, number: number) => number {
  const { count, hashes } = left;
  const slots = left.slots ?? (right.slots && hashTableOf(left));
  let next = 1;
  if (!slots) {
    return (tag, number) => {
      if (number === 0) return count > 0 && hashes[0] === tag ? 0 : -1;
      while (next < count && (hashes[3 * next] ?? 0) < tag) next++;
      return next < count && hashes[3 * next] === tag ? next : -1;
    };
  }
  return (tag) => {
    // In files of one order it is the next record, which spares a jump in memory.
    next = next < count && hashes[3 * next] === tag ? next + 1 : (slots[slotOf(slots, hashes, tag)] ?? 0);
    return next - 1;
  };
}

/** Marks the records that have an equal on the other side, and a key of their own on both. The first `kept` of each stay. */
export function matchRecords(left: RecordIndex, right: RecordIndex, kept = 0) {
  const [onLeft, onRight] = [new Uint8Array(left.count), new Uint8Array(right.count)];
  const [ours, theirs] = [left.hashes, right.hashes];
  const find = finderIn(left, right);
  let rows = 0;
  for (let number = kept; number < right.count; number++) {
    const partner = find(theirs[3 * number] ?? 0, number);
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
  const window = Buffer.allocUnsafe(WINDOW_BYTES);
  let [windowStart, windowEnd] = [0, 0];
  let [chunk, filled] = [Buffer.allocUnsafe(COPY_BYTES), 0];
  try {
    for (let first = 0; first >= 0; ) {
      const next = matched.indexOf(1, first);
      const end = starts[next < 0 ? count : next] ?? 0;
      for (let position = first === 0 ? 0 : (starts[first] ?? 0); position < end; ) {
        if (position >= windowEnd) {
          [windowStart, windowEnd] = [position, position + readSync(file, window, 0, WINDOW_BYTES, position)];
          if (windowEnd === position) throw new Error(`${path} ends early.`);
        }
        const copied = window.copy(chunk, filled, position - windowStart, Math.min(end, windowEnd) - windowStart);
        position += copied;
        filled += copied;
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
