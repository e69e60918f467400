import type { Difference, PathChange } from "../../model/result.js";
import { anyItem, formatPath, mismatches } from "../../model/values/paths.js";
import { counted } from "../../model/words.js";

import type { Layout } from "./change-table.js";

const MOST_PATHS = 10;

/** One line of a changed row: a column or a path into one, and each source's value. */
export interface ChangeLine {
  readonly column: string;
  readonly label: string;
  /** Nothing for a source that has no such path. A line that only counts what is left out has no values. */
  readonly values: readonly (string | null | undefined)[];
  /** The values are JSON, and so need no quotes of ours. */
  readonly isJson?: boolean;
}

/** A stream of events has the values and the counts per path, but not each row's paths. */
function pathsFromValues(
  { changed_paths = {}, sources }: Layout,
  { values }: Difference,
  column: string,
): PathChange[] {
  if (!Object.keys(changed_paths).some((path) => path.startsWith(column))) return [];
  return (mismatches(sources.map(({ name }) => values[name]?.[column])) ?? [])
    .filter(({ path }) => path.length > 0 && Object.hasOwn(changed_paths, column + formatPath(anyItem(path))))
    .map((found) => ({
      column,
      path: column + formatPath(found.path),
      values: Object.fromEntries(sources.map(({ name }, side) => [name, found.values[side] ?? null])),
    }));
}

/** What changed in a row. A nested value is told by its paths. */
export function changeLines(result: Layout, difference: Difference): ChangeLine[] {
  const names = result.sources.map(({ name }) => name);
  return Object.keys(difference.values[names[0] ?? ""] ?? {}).flatMap((column): ChangeLine[] => {
    const paths =
      difference.paths?.filter((one) => one.column === column) ?? pathsFromValues(result, difference, column);
    if (paths.length === 0) {
      return [{ column, label: column, values: names.map((name) => difference.values[name]?.[column] ?? null) }];
    }
    const lines = paths.slice(0, MOST_PATHS).map(({ path, values }) => ({
      column,
      label: path,
      values: names.map((name) => values[name] ?? undefined),
      isJson: true,
    }));
    const rest = paths.length - lines.length;
    return rest > 0
      ? [...lines, { column, label: `${column}: at least ${counted(rest, "more path")}`, values: [] }]
      : lines;
  });
}

export const ABSENT = "(absent)";
