import { canonicalNumber } from "./number.js";

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const TOKEN = new RegExp(`(${STRING})(\\s*:)?|-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?|NaN|-?Infinity`, "g");
const STRING_OR_SPACE = new RegExp(`(${STRING})|\\s+`, "g");

export const compactJson = (text: string): string => text.replace(STRING_OR_SPACE, "$1");

/** Tags strings and numbers, so that JSON.parse loses no digit, and numbers keys, so that it drops no repeated one. */
function tagged(text: string): string {
  let keys = 0;
  return text.replace(TOKEN, (token, string: string | undefined, colon: string | undefined) => {
    if (string) return colon ? `"k${keys++}:${string.slice(1)}:` : `"s${string.slice(1)}`;
    // PostgreSQL quotes the numbers that JSON lacks; DuckDB does not.
    return /\d/.test(token) ? `"n${token}"` : `"s${token}"`;
  });
}

/** What a declared type says of a document's strings, such as that they are timestamps. */
export interface Schema {
  /** Gives a string in one spelling. */
  readonly string?: (text: string) => string;
  readonly number?: (text: string) => string;
  readonly key?: Schema;
  /** Of an item or a member. */
  part?(place: number | string): Schema | undefined;
}

const respelled = (text: string, schema?: Schema) => schema?.string?.(text) ?? text;

function write(value: unknown, schema?: Schema): string {
  if (typeof value === "string") {
    return value.startsWith("n")
      ? (schema?.number ?? canonicalNumber)(value.slice(1))
      : JSON.stringify(respelled(value.slice(1), schema));
  }
  if (Array.isArray(value)) return `[${value.map((item, index) => write(item, schema?.part?.(index))).join(",")}]`;
  if (typeof value !== "object" || value === null) return String(value);
  const members = Object.entries(value).map(([key, member]) => {
    if (!key.startsWith("k")) throw new SyntaxError("A key must be a string.");
    return { key: respelled(key.slice(key.indexOf(":") + 1), schema?.key), member };
  });
  members.sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0));
  return `{${members.map(({ key, member }) => `${JSON.stringify(key)}:${write(member, schema?.part?.(key))}`).join(",")}}`;
}

/** One spelling per document. Text that is no document, or is nested too deep to walk, goes to `otherwise`. */
export function canonicalJson(text: string, otherwise: (text: string) => string = String, schema?: Schema): string {
  try {
    return write(JSON.parse(tagged(text)), schema);
  } catch {
    return otherwise(text);
  }
}

/** A scalar as JSON, the items of an array, or the values under each name of an object, which may repeat a name. */
export type Node = string | Node[] | Map<string, Node[]>;

const MOST_LEVELS = 200;

function nodeOf(value: unknown, level: number): Node {
  if (level > MOST_LEVELS) throw new RangeError("The document is nested too deep.");
  if (Array.isArray(value)) return value.map((item) => nodeOf(item, level + 1));
  if (typeof value !== "object" || value === null) return write(value);
  const members = new Map<string, Node[]>();
  for (const [key, member] of Object.entries(value)) {
    if (!key.startsWith("k")) throw new SyntaxError("A key must be a string.");
    const name = key.slice(key.indexOf(":") + 1);
    members.set(name, [...(members.get(name) ?? []), nodeOf(member, level + 1)]);
  }
  return members;
}

/** Nothing, unless the text is an object or an array. */
export function parseDocument(text: string): Node | undefined {
  try {
    return /^\s*[[{]/.test(text) ? nodeOf(JSON.parse(tagged(text)), 0) : undefined;
  } catch {
    return undefined;
  }
}

/** In the spelling of `canonicalJson`. */
export function writeDocument(node: Node): string {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return `[${node.map(writeDocument).join(",")}]`;
  const members = [...node].sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.flatMap(([name, values]) => values.map((value) => `${JSON.stringify(name)}:${writeDocument(value)}`)).join(",")}}`;
}
