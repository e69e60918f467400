import { cell } from "../piece.js";
import type { Reading } from "../reading.js";
import { type Indexing, indexingBy } from "./record-index.js";
import { respelled } from "./values.js";

/** How to index a file that is to be set against another. Respelled keys may be equal where their bytes are not. */
export function indexingFor(
  names: readonly string[],
  { pairedBy, options, context }: Reading,
): (Indexing & { readonly key: readonly string[] }) | undefined {
  if (!pairedBy) return undefined;
  const written = cell(0);
  const wanted = pairedBy.every((name) => respelled(written, options, name) === written) ? pairedBy : [];
  const key = wanted.flatMap((one) =>
    names.includes(one) ? one : (names.find((name) => name.toLowerCase() === one.toLowerCase()) ?? []),
  );
  const keyCells = key.map((name) => names.indexOf(name));
  return { key, ...indexingBy(keyCells, context.memoryLimit) };
}
