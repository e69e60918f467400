import { escapeRegExp } from "../../regexp.js";
import { longRowBytes, MAX_COLUMNS, MAX_ROW_BYTES, rowTooLong, tooManyColumns } from "../limits.js";
import { badLine, excerpt } from "../reading.js";
import { countLineEnds } from "./decode.js";

export interface Punctuation {
  readonly delimiter: string;
  /** Empty if cells are never quoted. */
  readonly quote: string;
}

export interface CsvRecord {
  /** The line it starts on, from 1. */
  readonly line: number;
  /** As written, quotes included. */
  readonly cells: readonly string[];
  /** Empty at the end of the file. */
  readonly lineEnd: string;
}

const QUOTING_RULE =
  "A quoted cell ends with a quote, and a quote inside it is doubled. If the file quotes nothing, use --quote none.";

/** Where the quote that opens a cell is, or -1. Like DuckDB, this allows one space before it. */
function openingQuote(content: string, start: number, { delimiter, quote }: Punctuation): number {
  const position = content[start] === " " && delimiter !== " " ? start + 1 : start;
  return content[position] === quote ? position : -1;
}

export function unquoted(cell: string, punctuation: Punctuation): string {
  const { quote } = punctuation;
  const opening = openingQuote(cell, 0, punctuation);
  return opening < 0 ? cell : cell.slice(opening + 1, cell.lastIndexOf(quote)).replaceAll(quote + quote, quote);
}

export const quoted = (value: string): string => `"${value.replaceAll('"', '""')}"`;

/**
 * Cuts text into records where DuckDB would, but takes any mix of line ends and knows its line numbers. DuckDB reads
 * the cells of every file; this finds the header, and tidies or refuses a file that DuckDB cannot take as it is.
 */
export class RecordSplitter {
  private pending = "";
  private retryAt = 0;
  private readonly cellEnd: RegExp;

  constructor(
    private readonly label: string,
    private readonly punctuation: Punctuation,
    private line = 1,
  ) {
    this.cellEnd = new RegExp(`${escapeRegExp(punctuation.delimiter)}|\\r\\n?|\\n|$`, "g");
  }

  /** The records that this chunk completes. */
  *push(chunk: string, isLast: boolean): Generator<CsvRecord> {
    this.pending += chunk;
    // Waiting until a long record has doubled keeps the work linear.
    if (!isLast && this.pending.length < this.retryAt) return;
    const content = this.pending;
    let start = 0;
    while (start < content.length) {
      const record = this.recordAt(content, start, isLast);
      if (!record) break;
      if (longRowBytes(content.slice(start, record.end)) > MAX_ROW_BYTES) throw this.tooLong();
      yield { line: this.line, cells: record.cells, lineEnd: record.lineEnd };
      this.line += record.lines;
      start = record.end;
    }
    this.pending = content.slice(start);
    if (this.pending.length > MAX_ROW_BYTES) throw this.tooLong();
    this.retryAt = Math.min(this.pending.length * 2, MAX_ROW_BYTES + 1);
  }

  private tooLong() {
    return rowTooLong(this.label, this.line, "Check that line for a quote that is never closed.");
  }

  private recordAt(content: string, start: number, isLast: boolean) {
    const { delimiter, quote } = this.punctuation;
    const cells: string[] = [];
    let lines = 1;
    for (let position = start; ; ) {
      const opening = openingQuote(content, position, this.punctuation);
      let closed = position;
      if (opening >= 0) {
        closed = opening;
        do closed = content.indexOf(quote, closed + 1) + 1;
        while (closed > 0 && content[closed] === quote);
        if (closed === 0 && !isLast) return undefined;
        if (closed === 0) throw badLine(this.label, this.line + lines - 1, "a quote is never closed.", QUOTING_RULE);
      }
      this.cellEnd.lastIndex = closed;
      const { 0: separator = "", index: end = content.length } = this.cellEnd.exec(content) ?? {};
      const next = end + separator.length;
      if (next === content.length && !isLast && !separator.endsWith("\n")) return undefined;
      const cell = content.slice(position, end);
      if (opening >= 0) {
        if (end > closed && !/^ +$/.test(content.slice(closed, end))) {
          throw badLine(
            this.label,
            this.line + lines - 1,
            `text follows a closing quote in ${excerpt(cell)}.`,
            QUOTING_RULE,
          );
        }
        lines += countLineEnds(cell);
      }
      cells.push(cell);
      if (separator !== delimiter) return { cells, lines, lineEnd: separator, end: next };
      // Far past the limit, since a header is held to that once the delimiter is known.
      if (cells.length > 50 * MAX_COLUMNS) throw tooManyColumns(this.label, this.line);
      position = next;
    }
  }
}
