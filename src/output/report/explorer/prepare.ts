import { causeFinder } from "../../../analysis/causes/assign.js";
import type { Difference, Result } from "../../../model/result.js";
import type { Entry, Explored } from "./entry.js";

export function exploredOf({
  name,
  key,
  columns,
  sources,
  changed_paths,
  change_patterns,
  causes = [],
  rows,
}: Result): Explored {
  const placesOf = (names: readonly string[]) => names.map((column) => columns.indexOf(column));
  return {
    ...{ name, key, columns, changed_paths },
    sources: sources.map((source) => ({ name: source.name })),
    sets: (change_patterns?.top ?? []).map((set) => placesOf(set.columns).sort((a, b) => a - b)),
    causeColumns: placesOf(causes.map(({ column }) => column)),
    hasChanges: rows.changed > 0,
  };
}

/** Gives each difference of a result its causes. */
export function entryMaker({ causes = [], sources }: Result): (difference: Difference) => Entry {
  const causeOf = causeFinder(causes);
  return ({ kind, key, values, odd_ones_out, paths }) => {
    const [left = {}, right = {}] = kind === "changed" ? sources.map(({ name }) => values[name]) : [];
    const found = Object.keys(left).flatMap(
      (column) => causeOf(column, { left: left[column] ?? null, right: right[column] ?? null }) ?? [],
    );
    return { kind, key, values, odd_ones_out, paths, causes: found.length > 0 ? found : undefined };
  };
}
