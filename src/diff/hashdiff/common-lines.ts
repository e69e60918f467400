import { at } from "../../../adapters/errors.js";

// Lines that the sides share can be very many, so they are passed over as bytes and never become strings.

const [TAB, LINE_FEED, ZERO] = [9, 10, 48];

export const linesIn = (text: string): string[] => text.split("\n").slice(0, -1);

const rooms: (WeakRef<Buffer> | undefined)[] = [];

/** Room for a side's text, until the next is asked for. Fresh buffers would pile up, since V8 frees them late. */
export function roomFor(side: number, bytes: number): Buffer {
  const kept = rooms[side]?.deref();
  const room = kept && kept.length >= bytes ? kept : Buffer.allocUnsafeSlow(Math.ceil(1.25 * bytes));
  if (room !== kept) rooms[side] = new WeakRef(room);
  return room.subarray(0, bytes);
}

/** How many bytes of whole lines two texts share from these places on. */
function sharedLength(one: Uint8Array, start: number, other: Uint8Array, otherStart: number): number {
  const most = Math.min(one.length - start, other.length - otherStart);
  let whole = 0;
  for (let length = 0; length < most; length++) {
    const byte = one[start + length];
    if (byte !== other[otherStart + length]) break;
    if (byte === LINE_FEED) whole = length + 1;
  }
  return whole;
}

/** What is left of each text without the lines that come in the same place in all. */
function unalignedLines(texts: readonly Buffer[]): string[][] {
  const readers = texts.map((text) => ({ text, start: 0, rest: [] as string[] }));
  const [first, others] = [at(readers, 0), readers.slice(1)];
  for (let isAtEnd = false; !isAtEnd; ) {
    let shared = first.text.length - first.start;
    for (const { text, start } of others) shared = Math.min(shared, sharedLength(first.text, first.start, text, start));
    for (const reader of readers) {
      reader.start += shared;
      const end = reader.text.indexOf(LINE_FEED, reader.start);
      if (end < 0) isAtEnd = true;
      else reader.rest.push(reader.text.toString("latin1", reader.start, end));
      reader.start = Math.max(reader.start, end + 1);
    }
  }
  return readers.map(({ text, start, rest }) => rest.concat(linesIn(text.toString("latin1", start))));
}

/** What is left of each text, in Latin-1, without the lines that all of them have. No text may have a line twice. */
export function withoutCommonLines(texts: readonly Buffer[]): string[][] {
  const rests = unalignedLines(texts);
  let common = new Set(at(rests, 0));
  for (const own of rests.slice(1)) common = new Set(own.filter((line) => common.has(line)));
  return common.size === 0 ? rests : rests.map((own) => own.filter((line) => !common.has(line)));
}

export function countLines(text: Uint8Array): number {
  let lines = 0;
  for (let place = 0; place < text.length; place++) if (text[place] === LINE_FEED) lines += 1;
  return lines;
}

/** Each line's second field has to be a whole number. */
export function sumOfSecondFields(text: Uint8Array): number {
  let [sum, value, field] = [0, 0, 0];
  for (let place = 0; place < text.length; place++) {
    const byte = text[place] as number;
    if (byte === TAB) field += 1;
    else if (byte === LINE_FEED) [sum, value, field] = [sum + value, 0, 0];
    else if (field === 1) value = 10 * value + byte - ZERO;
  }
  return sum;
}
