import { open } from "node:fs/promises";
import type { Spool } from "../../../adapters/contract.js";
import { DiffError } from "../../../adapters/errors.js";

const BLOCK_BYTES = 2 ** 20;
const MOST_LINE_BYTES = 256 * BLOCK_BYTES;

/** Hardly any text holds this character, so a reader that takes it for the separator gets each line whole. */
export const RARE_SEPARATOR = "\x01";

const [BACKSLASH, NULL_MARK] = ["\\".charCodeAt(0), "N".charCodeAt(0)];

/** A backslash that ends the block counts, whatever follows it. */
function hasEscape(block: Buffer): boolean {
  let place = block.indexOf(BACKSLASH);
  while (place >= 0 && block[place + 1] === NULL_MARK) place = block.indexOf(BACKSLASH, place + 2);
  return place >= 0;
}

export interface Lines {
  /** Bytes that no line passes. DuckDB has to be told, since a line that outgrows its buffer can be dropped without an error. */
  readonly longest: number;
  readonly mayHaveEscapes: boolean;
  readonly hasRareSeparator: boolean;
}

/** Each is valid until the next is read. Fresh ones would soon cost a full garbage collection. */
async function* blocksOf({ path, bytes }: Spool): AsyncGenerator<Buffer> {
  const [file, block] = [await open(path), Buffer.allocUnsafe(Math.min(BLOCK_BYTES, bytes + 1))];
  try {
    for (let read = await file.read(block); read.bytesRead > 0; read = await file.read(block))
      yield block.subarray(0, read.bytesRead);
  } finally {
    await file.close();
  }
}

async function survey(spool: Spool): Promise<Lines> {
  let longest = BLOCK_BYTES;
  let [unended, mayHaveEscapes, hasRareSeparator] = [0, false, false];
  for await (const block of blocksOf(spool)) {
    mayHaveEscapes ||= hasEscape(block);
    hasRareSeparator ||= block.includes(RARE_SEPARATOR);
    const end = block.indexOf(10);
    unended += end < 0 ? block.length : end + 1;
    longest = Math.max(longest, unended);
    if (end >= 0) unended = block.length - block.lastIndexOf(10) - 1;
    if (longest <= MOST_LINE_BYTES) continue;
    throw new DiffError("VALUE_TOO_LARGE", {
      problem: "A row that has to be fetched is over 256 MiB as text, which is the limit.",
      remedy: "Leave its largest column out with --ignore-columns, or compare a hash of it with the side's expr.",
    });
  }
  return { longest, mayHaveEscapes, hasRareSeparator };
}

const surveys = new WeakMap<Spool, Promise<Lines>>();

/** What has to be known to read a text spool. It is found out once, however often the spool is read. */
export function surveyLines(spool: Spool): Promise<Lines> {
  const lines = surveys.get(spool) ?? survey(spool);
  surveys.set(spool, lines);
  return lines;
}
