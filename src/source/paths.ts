import { type ColumnType, isTextual } from "../../adapters/kinds.js";
import { type PathPattern, parsePath } from "../model/values/paths.js";
import { isPattern, matching } from "./columns.js";

/** Text may hold JSON, as in a CSV export. */
export const mayBeNested = (type: ColumnType): boolean => type.kind === "json" || isTextual(type);

/** Reads an option's entry as a column and a path into it. An entry that names a column itself is no path. */
export function splitPath<Named extends { name: string }>(
  entry: string,
  columns: readonly Named[],
): { column: Named; pattern: PathPattern } | undefined {
  const cuts = [...entry.matchAll(/[.[]/g)].map(({ index }) => index).reverse();
  if (cuts.length === 0 || matching(entry, columns).length > 0) return undefined;
  for (const cut of cuts) {
    const [name, pattern] = [entry.slice(0, cut), parsePath(entry.slice(cut))];
    const [column] = isPattern(name) ? [] : matching(name, columns);
    if (column && pattern) return { column, pattern };
  }
  return undefined;
}
