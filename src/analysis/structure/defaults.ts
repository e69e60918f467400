import type { ColumnType } from "../../../adapters/kinds.js";
import { type Expression, meaningOf } from "./expression.js";

const TRUTHS = new Map([
  ["true", "1"],
  ["t", "1"],
  ["false", "0"],
  ["f", "0"],
]);

/** A literal's own text. `b'1'` is a number, and `x'ff'` and `0xff` are bytes. */
function literalOf({ kind, value, parts }: Expression): string | undefined {
  if (kind === "text" || kind === "number") return value;
  if (kind === "word")
    return value === "true" || value === "false"
      ? TRUTHS.get(value)
      : /^0x/.test(value)
        ? `\\${value.slice(1)}`
        : undefined;
  const [mark, content] = parts;
  if (kind !== "terms" || parts.length !== 2 || mark?.kind !== "word" || content?.kind !== "text") return undefined;
  if (mark.value === "x") return `\\x${content.value.toLowerCase()}`;
  return /^(b|date|time|timestamp)$/.test(mark.value) ? content.value : undefined;
}

/** Without a plus, and without zeros that add nothing. */
const plainNumber = (text: string) =>
  /^[-+]?[\d.]+$/.test(text)
    ? text
        .replace(/^\+?(-?)0*(?=\d)/, "$1")
        .replace(/^(-?)\./, "$10.")
        .replace(/(\.\d*?)0*$/, "$1")
        .replace(/\.$/, "")
    : text;

/** Sessions are in UTC. */
const plainTime = (text: string) =>
  text
    .replace(/(?<=\d)T/, " ")
    .replace(/(?<=:\d\d(\.\d+)?)(Z|\+00(:00)?)$/, "")
    .replace(/(\.\d*?)0*$/, "$1")
    .replace(/\.$/, "")
    .replace(/ 00:00(:00)?$/, "");

const plainJson = (text: string) => text.replace(/("(?:[^"\\]|\\.)*")|\s+/g, "$1");

/** The value that a literal gives a column of this type. */
function stored(literal: string, { kind, padded, bitString }: ColumnType): string {
  if (kind === "boolean") return TRUTHS.get(literal.toLowerCase()) ?? literal;
  if (bitString || kind === "integer" || kind === "decimal" || kind === "float") return plainNumber(literal);
  if (kind === "date" || kind === "timestamp" || kind === "time") return plainTime(literal);
  if (kind === "json") return plainJson(literal);
  if (kind === "binary" && !literal.startsWith("\\x")) return `\\x${Buffer.from(literal).toString("hex")}`;
  return kind === "uuid" ? literal.toLowerCase() : padded ? literal.trimEnd() : literal;
}

/** Kinds whose literals each engine spells in its own way. */
const isSpelledFreely = ({ kind, parts, notation }: ColumnType) =>
  kind === "interval" || (parts ?? notation) !== undefined;

export interface DefaultMeaning {
  /** What any engine would store: a value, the time, or a new UUID. */
  readonly portable?: string;
  /** Equal ones are the same anywhere. Unequal ones, only their own engine can judge. */
  readonly expression?: string;
}

/** Nothing for NULL, which is what a column with no default gets. */
export function meaningOfDefault(expression: Expression, type: ColumnType | undefined): DefaultMeaning | undefined {
  const { kind, value, parts } = expression;
  if (kind === "word" && value === "null") return undefined;
  if (kind === "word" && value.startsWith("current_") && /date|time/.test(value)) {
    return { portable: type?.kind === "date" ? "current_date" : value };
  }
  if (kind === "call" && value === "uuid" && parts.length === 0) return { portable: value };
  const literal = literalOf(expression);
  if (literal === undefined) return { expression: meaningOf(expression) };
  const written = kind === "number" && type?.kind === "untyped" ? plainNumber(literal) : literal;
  const own = `=${type ? stored(written, type) : written}`;
  return { portable: type && isSpelledFreely(type) ? undefined : own, expression: own };
}
