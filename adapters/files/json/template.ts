import type { JsonColumn } from "./column.js";
import { NUMBER, PLAIN_RUN } from "./records.js";

/** A longer pattern takes more to compile than it saves. */
const MOST_PATTERN_LENGTH = 50_000;
/** A match on a longer text could overflow the stack. */
const MOST_MATCHED = 2 ** 19;
const NESTED_LEVELS = 3;
/** Compiling a pattern takes about as long as reading half as many records token by token. */
const FIRST_MISFITS = 100;

const SPACE = "[ \\t\\r\\n]*";
/** An escaped surrogate has to have its other half. */
const CODE_POINT = "u(?![dD][89a-fA-F])[\\da-fA-F]{4}|u[dD][89abAB][\\da-fA-F]{2}\\\\u[dD][c-fC-F][\\da-fA-F]{2}";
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

/** The values that would leave the column's type as it is. */
function valuesOf(column: JsonColumn): string {
  const patterns = { string: STRING, number: numbersOf(column), boolean: "true|false", json: NESTED };
  return [...column.kinds].map((kind) => patterns[kind]).join("|") || "(?!)";
}

/** For the records that have some of these members, in this order, and tell nothing new of their types. */
function patternOf(members: readonly JsonColumn[]): RegExp | undefined {
  const optional = members.map((column) => {
    const name = JSON.stringify(column.name).replace(/[^\w\s]/g, "\\$&");
    const member = `${name}${SPACE}:${SPACE}(?:(${valuesOf(column)})|null)${SPACE}(?:,${SPACE}(?=")|(?=\\}))`;
    // If a member that is there could be skipped, a misfit would take quadratic time.
    return `(?:${member}|(?!${name}))`;
  });
  const source = `\\{${SPACE}${optional.join("")}\\}`;
  return source.length <= MOST_PATTERN_LENGTH ? new RegExp(source, "y") : undefined;
}

/** By column, the JSON text of each value of a record, but for null. */
export type Cells = readonly (string | undefined)[];

/** Reads a record that is like an earlier one in a single match, which is several times faster than token by token. */
export class Template {
  private pattern?: RegExp;
  /** By column, its group in the pattern. It has holes. */
  private groups: number[] = [];
  private misfits = 0;
  private renewAt = FIRST_MISFITS;

  /** Told of each record that was read token by token. It learns from ever fewer, since they may all be unlike. */
  learn(members: () => readonly JsonColumn[]): void {
    if (++this.misfits < this.renewAt) return;
    this.renewAt = FIRST_MISFITS + this.misfits * 1.25;
    const columns = members();
    this.pattern = patternOf(columns);
    this.groups = [];
    for (const [place, { index }] of columns.entries()) this.groups[index] = place + 1;
  }

  /** Gives the end of the record at `start`, if it fits and so was passed to `take`. */
  read(content: string, start: number, take: (cells: Cells) => void): number | undefined {
    const { pattern } = this;
    if (!pattern || content.length - start > MOST_MATCHED) return undefined;
    pattern.lastIndex = start;
    const match = pattern.exec(content);
    if (!match) return undefined;
    take(this.groups.map((group) => match[group]));
    return pattern.lastIndex;
  }
}
