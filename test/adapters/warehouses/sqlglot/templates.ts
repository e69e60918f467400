import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { parseAst } from "vite";

// Finds the queries in the source that no test has sent, so that a new one cannot go unchecked.

export interface Template {
  readonly file: string;
  /** With a ? for each hole. */
  readonly code: string;
}

const codeOf = (strings: readonly string[]) => strings.join("?").replace(/\s+/g, " ").trim();
const keyOf = ({ file, code }: Template) => `${file}: ${code}`;

const keys = new WeakMap<readonly string[], string>();
const origins = new WeakMap<object, readonly string[]>();
const sent = new Set<readonly string[]>();

/** The `sql` tag, which now remembers where each piece was written. */
export const tracing =
  (tag) =>
  (strings: readonly string[], ...holes: unknown[]) => {
    if (!keys.has(strings)) {
      const [, path = ""] = /([^ (]+):\d+:\d+\)?$/.exec(new Error().stack.split("\n")[2]) ?? [];
      keys.set(strings, keyOf({ file: relative(".", path), code: codeOf(strings) }));
    }
    const piece = tag(strings, ...holes);
    // Mere code is flattened, which would hide its parts.
    if (typeof piece.pieces === "string") piece.pieces = [piece.pieces];
    origins.set(piece, strings);
    return piece;
  };

export const forgetSent = () => sent.clear();

export function markSent(piece): void {
  if (origins.has(piece)) sent.add(origins.get(piece));
  if (Array.isArray(piece.pieces)) piece.pieces.forEach(markSent);
}

function* templatesIn(node, file: string): Generator<Template> {
  if (node?.type === "TaggedTemplateExpression" && node.tag.name === "sql")
    yield { file, code: codeOf(node.quasi.quasis.map(({ value }) => value.cooked)) };
  if (node && typeof node === "object") for (const child of Object.values(node)) yield* templatesIn(child, file);
}

/** The `sql` templates under a folder that were part of no query so far. */
export function unsentIn(folder: string): Template[] {
  // One file may have several templates that look alike.
  const unmatched = [...sent].map((strings) => keys.get(strings));
  function isSent(template: Template): boolean {
    const index = unmatched.indexOf(keyOf(template));
    if (index >= 0) unmatched.splice(index, 1);
    return index >= 0;
  }
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .sort()
    .map((file) => join(folder, file))
    .flatMap((file) => [...templatesIn(parseAst(readFileSync(file, "utf8"), { lang: "ts" }), file)])
    .filter((template) => !isSent(template));
}
