import { isUtf8 } from "node:buffer";
import { closeSync, openSync, readSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Indexing, type RecordIndex, RecordIndexer, withKeyCell } from "./record-index.js";

/** What a pass over a delimited file found. It owes nothing to DuckDB, whose rows are checked against it. */
export interface Census {
  readonly path: string;
  /** Records with a value, the header included. */
  filled: number;
  /** Records of empty cells. Blank lines are not records. */
  empty: number;
  /** In bytes. Exact only above `SHORT_ROW_BYTES`. */
  longest: number;
  hasLineBreakInCell: boolean;
  lineEnd: string;
  readonly index?: RecordIndex;
}

/** What a clean file is like throughout. */
export interface CensusRequest {
  readonly path: string;
  readonly delimiter: string;
  readonly quote: string;
  readonly lineEnd: string;
  readonly width: number;
  /** A record may have more cells than that, or fewer, if it quotes none. */
  readonly isRagged?: boolean;
  readonly mostRowBytes: number;
  readonly indexing?: Indexing;
}

const [LF, CR, SPACE, NONE] = [10, 13, 32, -1];
/** Room after the bytes that were read, for a last line end and for line feeds that stop every search. */
const MARGIN = 16;

/** The next byte that is `mark`, or a control character up to CR. It looks at four at a time. */
function seek(words: DataView, from: number, mark: number): number {
  const marks = Math.imul(mark, 0x01010101);
  for (let position = from; ; position += 4) {
    const word = words.getInt32(position, true);
    const unlike = word ^ marks;
    const hits = (((unlike - 0x01010101) & ~unlike) | ((word - 0x0e0e0e0e) & ~word)) & 0x80808080;
    if (hits !== 0) return position + ((31 - Math.clz32(hits & -hits)) >> 3);
  }
}

function isAt(bytes: Uint8Array, position: number, wanted: Uint8Array): boolean {
  for (let index = 0; index < wanted.length; index++) if (bytes[position + index] !== wanted[index]) return false;
  return true;
}

/** Counts the whole, well-formed records between two positions, and gives where they end. `offset` is that of the bytes in the file. */
function countRecords(
  bytes: Uint8Array,
  offset: number,
  start: number,
  end: number,
  request: CensusRequest,
  census: Census,
  indexer: RecordIndexer | undefined,
): number {
  const { width, isRagged } = request;
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const [delimiter, lineEnd] = [Buffer.from(request.delimiter), Buffer.from(request.lineEnd)];
  const [mark, step] = [delimiter.readUInt8(0), delimiter.length];
  const quote = request.quote ? request.quote.charCodeAt(0) : NONE;
  const space = mark === SPACE ? NONE : SPACE;
  const isKey = new Uint8Array(width);
  for (const cell of request.indexing?.keyCells ?? []) isKey[cell] = 1;

  for (let done = start; ; ) {
    if (done + lineEnd.length > end) return done;
    if (isAt(bytes, done, lineEnd)) {
      done += lineEnd.length;
      continue;
    }
    let position = done;
    let isEmpty = width > 1;
    let hasLineBreak = false;
    let lacksKey = false;
    let key = 0;
    for (let cell = 0; ; position += step) {
      let first = position;
      let last: number;
      const opening = bytes[position] === space ? position + 1 : position;
      if (bytes[opening] === quote) {
        for (first = position = opening + 1; ; position++) {
          position = seek(words, position, quote);
          if (position >= end) return done;
          const byte = bytes[position];
          if (byte === LF || byte === CR) hasLineBreak = true;
          else if (byte === quote && bytes[++position] !== quote) break;
        }
        last = position - 1;
        while (bytes[position] === space) position++;
      } else {
        for (; ; position++) {
          position = seek(words, position, mark);
          const byte = bytes[position];
          if (byte === mark ? step === 1 || isAt(bytes, position, delimiter) : byte === LF || byte === CR) break;
        }
        last = position;
      }
      if (last > first) isEmpty = false;
      else if (isKey[cell] === 1) lacksKey = true;
      if (isKey[cell] === 1) key = withKeyCell(key, bytes, first, last, quote);
      if (++cell === width) break;
      if (bytes[position] === mark && (step === 1 || isAt(bytes, position, delimiter))) continue;
      if (!isRagged) return done;
      // The cells that it lacks are read as empty.
      position -= step;
    }
    if (isRagged) position = bytes.indexOf(LF, position);
    const cellsEnd = position;
    while (width > 1 && isAt(bytes, position, delimiter)) position += step;
    if (position + lineEnd.length > end || !isAt(bytes, position, lineEnd)) return done;
    // A line break in the first record would be taken for the file's line end.
    if (hasLineBreak && census.filled === 0 && request.lineEnd !== "\n") return done;
    if (hasLineBreak) census.hasLineBreakInCell = true;
    if (isEmpty) census.empty++;
    else {
      census.filled++;
      if (lacksKey && indexer) indexer.hasEmptyKey = true;
      indexer?.add(words, offset, done, cellsEnd, key);
    }
    done = position + lineEnd.length;
  }
}

/**
 * The census of a file that DuckDB can read where it is: UTF-8, with this line end throughout and short records of this
 * many cells. Nothing for any other file.
 */
export async function takeCensus(
  request: CensusRequest,
  signal?: AbortSignal,
  onRead?: (bytes: number) => void,
): Promise<Census | undefined> {
  const { path, delimiter, quote, lineEnd, mostRowBytes, indexing } = request;
  if (!/^[!-~]?$/.test(quote) || /[\r\n]/.test(delimiter)) return undefined;
  const census = { path, filled: 0, empty: 0, longest: 0, hasLineBreakInCell: false, lineEnd };
  const indexer = indexing && new RecordIndexer(indexing);
  const buffer = Buffer.allocUnsafe(mostRowBytes + MARGIN);
  const file = openSync(path, "r");
  try {
    for (let position = 0; ; ) {
      await nextTurn();
      signal?.throwIfAborted();
      // Read on this thread, the bytes are in its core's cache.
      const bytesRead = readSync(file, buffer, 0, mostRowBytes, position);
      if (bytesRead === 0) return { ...census, index: indexer?.finish(position) };
      const start = position === 0 && buffer.toString("hex", 0, Math.min(3, bytesRead)) === "efbbbf" ? 3 : 0;
      const isUnended =
        bytesRead < mostRowBytes && !buffer.toString("latin1", Math.max(0, bytesRead - 2), bytesRead).endsWith(lineEnd);
      const end = bytesRead + (isUnended ? buffer.write(lineEnd, bytesRead) : 0);
      buffer.fill(LF, end, end + 8);
      const done = Math.min(countRecords(buffer, position, start, end, request, census, indexer), bytesRead);
      if (done === 0 || !isUtf8(buffer.subarray(0, done))) return undefined;
      position += done;
      onRead?.(position);
    }
  } finally {
    closeSync(file);
  }
}
