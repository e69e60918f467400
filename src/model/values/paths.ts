import { wildcardPattern } from "../../../adapters/regexp.js";
import { type Node, parseDocument, writeDocument } from "./json.js";

/** A place in a document: the names of members, and the indexes of items from 0. */
export type Path = readonly (string | number)[];

/** The same, where `null` is any item and `%` in a name is any text. */
export type PathPattern = readonly (string | number | null)[];

const SEGMENT = /\.([^.[\]]+)|\[(\d+|\*?)\]|\[("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")\]/guy;

/** Reads what follows a column's name, such as `.items[].price` or `["unit price"]`. */
export function parsePath(written: string): PathPattern | undefined {
  const found = [...written.matchAll(SEGMENT)];
  if (found.length === 0 || found.map(([all]) => all).join("") !== written) return undefined;
  return found.map(([, name, index = "", quoted]) => {
    if (name !== undefined) return name;
    return quoted ? (JSON.parse(quoted) as string) : /\d/.test(index) ? Number(index) : null;
  });
}

export const formatPath = (path: PathPattern): string =>
  path
    .map((step) => {
      if (typeof step !== "string") return `[${step ?? ""}]`;
      return /^[\p{L}\p{N}_$@-]+$/u.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
    })
    .join("");

/** The path with every index left open, under which changes are counted. */
export const anyItem = (path: PathPattern): PathPattern => path.map((step) => (typeof step === "number" ? null : step));

function fits(wanted: PathPattern[number] | undefined, step: Path[number] | undefined): boolean {
  if (typeof step !== "string") return step !== undefined && (wanted === null || wanted === step);
  if (typeof wanted !== "string" || !wanted.includes("%")) return wanted === step;
  return wildcardPattern(wanted).test(step);
}

export const isAtOrBelow = (path: Path, pattern: PathPattern): boolean =>
  pattern.every((wanted, depth) => fits(wanted, path[depth]));

const childrenOf = (node: Node): (readonly [Path[number], Node])[] =>
  typeof node === "string"
    ? []
    : Array.isArray(node)
      ? [...node.entries()]
      : [...node].flatMap(([name, members]) => members.map((member) => [name, member] as const));

export const hasPath = (node: Node, [wanted, ...rest]: PathPattern): boolean =>
  wanted === undefined || childrenOf(node).some(([step, child]) => fits(wanted, step) && hasPath(child, rest));

export const pathsIn = (node: Node, above: Path = []): Path[] =>
  childrenOf(node).flatMap(([step, child]) => [[...above, step], ...pathsIn(child, [...above, step])]);

function remove(node: Node, [wanted, ...rest]: PathPattern): void {
  for (const [step, child] of childrenOf(node)) {
    if (!fits(wanted, step)) continue;
    if (rest.length > 0) remove(child, rest);
    else if (node instanceof Map) node.delete(String(step));
    else if (Array.isArray(node) && wanted === null) node.length = 0;
    // One item is blanked, so that the others keep their indexes.
    else if (Array.isArray(node)) node[Number(step)] = "null";
  }
}

/** A document in its one spelling, less these places. Any other text stays as it is. */
export function withoutPaths(text: string, patterns: readonly PathPattern[]): string {
  const document = parseDocument(text);
  if (!document) return text;
  for (const pattern of patterns) remove(document, pattern);
  return writeDocument(document);
}

/** A place at which documents differ, and what each has there, as JSON. */
export interface Mismatch {
  readonly path: Path;
  readonly values: readonly (string | undefined)[];
}

function* walk(nodes: readonly (Node | undefined)[], path: Path): Generator<Mismatch> {
  if (nodes.every((node) => Array.isArray(node))) {
    const length = Math.max(...nodes.map((items) => items.length));
    for (let index = 0; index < length; index++) {
      const items = nodes.map((all) => all[index]);
      yield* walk(items, [...path, index]);
    }
  } else if (nodes.every((node) => node instanceof Map)) {
    for (const name of [...new Set(nodes.flatMap((members) => [...members.keys()]))].sort()) {
      // A name that is there twice is compared as one value.
      const members = nodes
        .map((all) => all.get(name))
        .map((own) => (own?.[1] ? own.map(writeDocument).join() : own?.[0]));
      yield* walk(members, [...path, name]);
    }
  } else {
    const values = nodes.map((node) => (node === undefined ? undefined : writeDocument(node)));
    if (values.some((value) => value !== values[0])) yield { path, values };
  }
}

/** The deepest places at which these texts differ. Nothing, unless each is an object or an array. */
export function mismatches(texts: readonly (string | null | undefined)[]): Mismatch[] | undefined {
  const documents = texts.map((text) => parseDocument(text ?? ""));
  return documents.includes(undefined) ? undefined : [...walk(documents, [])];
}
