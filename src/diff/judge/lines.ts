import { createReadStream } from "node:fs";
import type { Spool } from "../../../adapters/contract.js";
import { DiffError } from "../../../adapters/errors.js";

const BLOCK_BYTES = 2 ** 20;
const MOST_LINE_BYTES = 256 * BLOCK_BYTES;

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
}

/** What has to be known to read a text spool. */
export async function surveyLines({ path }: Spool): Promise<Lines> {
  let longest = BLOCK_BYTES;
  let [open, mayHaveEscapes] = [0, false];
  for await (const block of createReadStream(path, { highWaterMark: BLOCK_BYTES }) as AsyncIterable<Buffer>) {
    mayHaveEscapes ||= hasEscape(block);
    const end = block.indexOf(10);
    open += end < 0 ? block.length : end + 1;
    longest = Math.max(longest, open);
    if (end >= 0) open = block.length - block.lastIndexOf(10) - 1;
    if (longest <= MOST_LINE_BYTES) continue;
    throw new DiffError("VALUE_TOO_LARGE", {
      problem: "A row that has to be fetched is over 256 MiB as text, which is the limit.",
      remedy: "Leave its largest column out with --ignore-columns, or compare a hash of it with the side's expr.",
    });
  }
  return { longest, mayHaveEscapes };
}
