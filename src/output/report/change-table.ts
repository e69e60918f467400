import type { Difference, Result } from "../../model/result.js";
import { distinctNames } from "../export/sheet.js";

/** As much of a result as it takes to lay out one of its differences. */
export interface Layout extends Pick<Result, "name" | "key" | "columns" | "changed_paths"> {
  readonly sources: readonly { readonly name: string }[];
}

export type Line = readonly (string | null)[];

/** The tables of a run have keys and sources of their own, but share one header. So the key is one cell of JSON. */
export interface RunLayout {
  readonly sources: readonly string[];
}

/** In place of a value, on the one line of a row that is not changed cell by cell. */
export const [PRESENT, MISSING] = ["(present)", "(missing)"];

/** What names a row: the key, or with none, every column. */
export const identityOf = ({ key, columns }: Layout): string[] => (key.length > 0 ? key : columns);

/** The names of the sources come first, so that no key column can take one. */
export function changesHeader(identity: readonly string[], sources: readonly string[]): string[] {
  const [kind = "", column = "", ...rest] = distinctNames(["kind", "column", ...sources, ...identity]);
  return [kind, ...rest.slice(sources.length), column, ...rest.slice(0, sources.length)];
}

export function savedLines(result: Layout, { kind, key, values }: Difference, run?: RunLayout): Line[] {
  const own = result.sources.map(({ name }) => name);
  const [row = {}] = Object.values(values);
  const identity = result.key.length > 0 ? key : row;
  const start = run
    ? [result.name ?? "", kind, JSON.stringify(identity)]
    : [kind, ...identityOf(result).map((column) => identity[column] ?? null)];
  const line = (column: string | null, valueIn: (source: string) => string | null) => [
    ...start,
    column,
    ...(run?.sources ?? own).map((source) => (own.includes(source) ? valueIn(source) : null)),
  ];
  if (kind !== "changed") return [line(null, (source) => (Object.hasOwn(values, source) ? PRESENT : MISSING))];
  const changed = result.columns.filter((column) => Object.hasOwn(row, column));
  return changed.map((column) => line(column, (source) => values[source]?.[column] ?? null));
}
