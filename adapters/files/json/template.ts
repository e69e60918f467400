import { escapeRegExp } from "../../regexp.js";
import type { JsonColumn } from "./column.js";
import { NUMBER, PLAIN_RUN } from "./records.js";

/** A longer pattern takes more to compile than it saves. */
const MOST_PATTERN_LENGTH = 50_000;
/** A match on a longer text could overflow the stack, or give a line that is not short. */
const MOST_MATCHED = 2 ** 18;
const NESTED_LEVELS = 3;
/** Compiling a pattern takes about as long as reading half as many records token by token. */
const FIRST_MISFITS = 100;
/** Each piece of a run is so many times as long as the one before. */
const GROWTH = 8;

const SPACE = "[ \\t\\r\\n]*";
/** An escaped surrogate has to have its other half. */
const CODE_POINT = "u(?![dD][89a-fA-F])[\\da-fA-F]{4}|u[dD][89abAB][\\da-fA-F]{2}\\\\u[dD][c-fC-F][\\da-fA-F]{2}";
const PLAIN_STRING = `"${PLAIN_RUN.source}"`;
const STRING = `"${PLAIN_RUN.source}(?:\\\\(?:["\\\\/bfnrt]|${CODE_POINT})${PLAIN_RUN.source})*"`;

/** Objects and arrays on one line. No two runs of spaces adjoin, so a text that fails does so in linear time. */
function nested(levels: number): string {
  const item = `(?:${[STRING, NUMBER, "true|false|null", ...(levels > 1 ? [nested(levels - 1)] : [])].join("|")})`;
  const list = (open: string, each: string, close: string) =>
    `\\${open} *(?:${each} *(?:, *(?=[^ \\${close}])|(?=\\${close})))*\\${close}`;
  return `${list("[", item, "]")}|${list("{", `${STRING} *: *${item}`, "}")}`;
}
const NESTED = nested(NESTED_LEVELS);

function numbersOf({ digits }: JsonColumn): string {
  if (!digits) return NUMBER;
  return `-?(?:0|[1-9]\\d{0,${digits.whole - 1}})${digits.scale > 0 ? `(?:\\.\\d{1,${digits.scale}})?` : ""}`;
}

/** The values that would leave the column's type as it is, and a plain column plain. */
function valuesOf(column: JsonColumn): string {
  const patterns = {
    string: column.isPlain ? PLAIN_STRING : STRING,
    number: `${column.isPlain ? "(?!-0)" : ""}${numbersOf(column)}`,
    boolean: "true|false",
    json: NESTED,
  };
  return [...column.kinds].map((kind) => patterns[kind]).join("|") || "(?!)";
}

/** For the records that have some of these members, in this order, and tell nothing new of their types. */
function patternOf(members: readonly JsonColumn[]): string | undefined {
  const optional = members.map((column) => {
    const name = escapeRegExp(JSON.stringify(column.name));
    const member = `${name}${SPACE}:${SPACE}(?:(?<c${column.index}>${valuesOf(column)})|null)${SPACE}(?:,${SPACE}(?=")|(?=\\}))`;
    // If a member that is there could be skipped, a misfit would take quadratic time.
    return `(?:${member}|(?!${name}))`;
  });
  const source = `\\{${SPACE}${optional.join("")}\\}`;
  return source.length <= MOST_PATTERN_LENGTH ? source : undefined;
}

/** By column, the JSON text of each value of a record, but for null. */
export type Cells = readonly (string | undefined)[];

/** The mark at the start keeps an empty record from being an empty line. */
export const lineOf = (cells: Cells): string => (cells.length ? `r\t${cells.join("\t")}\n` : "r\n");

/** Records in a row, as lines. */
export interface Run {
  readonly lines: string;
  readonly records: number;
  /** Where the next record starts. */
  readonly end: number;
}

/** Rewrites the records that are like an earlier one in a single call, which is several times faster than token by token. */
export class Template {
  /** Each takes a record and what parts it from the next object. */
  private patterns?: { readonly alone: RegExp; readonly inArray: RegExp };
  private line = "";
  private misfits = 0;
  private renewAt = FIRST_MISFITS;

  /** Told of each record that was read token by token. It learns from ever fewer, since they may all be unlike. */
  learn(members: () => readonly JsonColumn[]): void {
    if (++this.misfits < this.renewAt) return;
    this.renewAt = FIRST_MISFITS + this.misfits * 1.25;
    const columns = members();
    const record = patternOf(columns);
    const before = (separator: string) => new RegExp(`${record}${SPACE}${separator}(?=\\{)`, "gy");
    this.patterns = record ? { alone: before(""), inArray: before(`,${SPACE}`) } : undefined;
    const cells: string[] = [];
    for (const { index } of columns) cells[index] = `$<c${index}>`;
    this.line = lineOf(cells);
  }

  /** The records that fit from `start` on, if any does. */
  read(content: string, start: number, isInArray: boolean): Run | undefined {
    const pattern = this.patterns?.[isInArray ? "inArray" : "alone"];
    if (!pattern || content.length - start > MOST_MATCHED) return undefined;
    pattern.lastIndex = start;
    if (!pattern.test(content)) return undefined;
    let [lines, records, end] = ["", 0, start];
    // What follows a run is copied too, so a piece is no longer than the run so far promises.
    for (let size = GROWTH * (pattern.lastIndex - start); ; size *= GROWTH) {
      const piece = content.slice(end, end + size);
      const rewritten = piece.replace(pattern, this.line);
      let length = 0;
      // The rest starts with a brace, and no line does.
      for (; rewritten[length] !== "{"; records++) length = rewritten.indexOf("\n", length) + 1;
      const taken = piece.length - (rewritten.length - length);
      lines += rewritten.slice(0, length);
      end += taken;
      if (2 * taken < size) return { lines, records, end };
    }
  }
}
