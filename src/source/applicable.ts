import type { Column } from "../../adapters/kinds.js";
import { splitGrain } from "../../conf/breakdown-options.js";
import type { RunOptions } from "../../conf/request.js";
import { isPattern, matching } from "./columns.js";
import { mayBeNested, splitPath } from "./paths.js";
import type { Side } from "./side.js";

const columnsOf = (sides: readonly Side[]): Column[] => sides.flatMap(({ table }) => table.columns);

const has = (sides: readonly Side[], wanted: string) =>
  columnsOf(sides).some(
    (column) => matching(wanted, [column]).length > 0 || (mayBeNested(column.type) && splitPath(wanted, [column])),
  );

/** The names that a run's options expect some table to have. */
export function namedColumns(options: Partial<RunOptions>): string[] {
  const { ignoreColumns = [], mask = [], asText = [], by = [], totals = [], map = [], updateColumn } = options;
  return [
    ...ignoreColumns.filter((wanted) => !isPattern(wanted)),
    ...mask,
    ...asText,
    ...by.map((entry) => splitGrain(entry).column),
    ...totals,
    ...map.flatMap(({ left, right }) => [left, right]),
    ...(updateColumn ? [updateColumn] : []),
  ];
}

/** Options for many tables name columns that only some of them have. These are the ones that apply to one table. */
export function applicable(options: RunOptions, sides: readonly Side[]): { options: RunOptions; warnings: string[] } {
  const isThere = (wanted: string) => has(sides, wanted);
  const { updateColumn, minAge, maxAge } = options;
  const isAgeless = updateColumn !== undefined && !isThere(updateColumn);
  const losesAges = isAgeless && (minAge ?? maxAge) !== undefined;
  return {
    options: {
      ...options,
      ignoreColumns: options.ignoreColumns.filter(isThere),
      asText: options.asText.filter(isThere),
      by: options.by.filter((entry) => isThere(entry) || isThere(splitGrain(entry).column)),
      totals: options.totals.filter(isThere),
      mask: options.mask.filter(isThere),
      map: options.map.filter(({ left, right }) => has(sides.slice(0, 1), left) && has(sides.slice(1), right)),
      toleranceAbs: options.toleranceAbs.filter(({ columns }) => isThere(columns)),
      toleranceRel: options.toleranceRel.filter(({ columns }) => isThere(columns)),
      ...(isAgeless && { updateColumn: undefined, minAge: undefined, maxAge: undefined }),
    },
    warnings: losesAges ? [`There is no column "${updateColumn}", so rows of every age were compared.`] : [],
  };
}

/** Of these names, those that no side has. */
export const unmatched = (names: readonly string[], sides: readonly Side[]): string[] =>
  names.filter((wanted) => !has(sides, wanted));
