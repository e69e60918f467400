import { DiffError, hasCode } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import { type Grain, splitGrain } from "../../../conf/breakdown-options.js";
import type { RunOptions } from "../../../conf/request.js";
import type { PlannedColumn } from "../../model/shape.js";
import { isPattern, isShared, matching, type Pairing, resolve } from "../../source/columns.js";

export type BreakdownOptions = Pick<RunOptions, "by" | "totals" | "mode"> & { readonly isOneOfMany?: boolean };

/** The columns of `--by` and `--totals`. They are among those that are compared. */
export interface BreakdownPlan {
  readonly by: readonly { readonly column: PlannedColumn; readonly grain?: Grain }[];
  readonly totals: readonly PlannedColumn[];
}

const groupings = (by: readonly string[], pairings: readonly Pairing[]) =>
  by.map(
    (entry): ReturnType<typeof splitGrain> =>
      pairings.some(({ name }) => name === entry) ? { column: entry } : splitGrain(entry),
  );

/** `--mode totals` reads only the columns that it groups by and sums, and pairs no rows. */
export const totalsOnly = ({ by, totals }: BreakdownOptions, pairings: readonly Pairing[]) => ({
  noKey: true,
  columns: [...groupings(by, pairings).map(({ column }) => column), ...totals],
  precision: "exact" as const,
  toleranceAbs: [],
  toleranceRel: [],
});

const refusal = (problem: string, remedy: string) => new DiffError("USAGE", { problem, remedy });
const typesOf = ({ types }: PlannedColumn) => [...new Set(types.map(({ native }) => native))].join(" against ");

export function planBreakdown(
  { by, totals, mode, isOneOfMany }: BreakdownOptions,
  pairings: readonly Pairing[],
  columns: readonly PlannedColumn[],
  warn: (warning: string) => void,
): BreakdownPlan | undefined {
  if (mode === "schema" || mode === "stats" || (mode !== "totals" && by.length + totals.length === 0)) return undefined;

  function compared(flag: string, entry: string): PlannedColumn[] {
    const named = [...resolve([entry], pairings)];
    const found = columns.filter(({ name }) => named.some((pairing) => pairing.name === name));
    const lone = named.find((pairing) => !isShared(pairing));
    if (found.length > 0 && !lone) return found;
    // Sums alone would pass over a column that only one side has.
    if (found.length > 0 && mode !== "totals") {
      warn(`${flag} leaves out "${lone?.name}", which is not on every side.`);
      return found;
    }
    throw !lone
      ? refusal(
          `${flag} names "${entry}", which is not compared.`,
          "Add it to --columns, or take it out of --ignore-columns.",
        )
      : refusal(
          `${flag} names "${lone.name}", which is not on every side.`,
          "Pair it with --map, or compute it with the side's expr.",
        );
  }

  function grouped({ column: entry, grain }: ReturnType<typeof splitGrain>): BreakdownPlan["by"] {
    return compared("--by", entry).map((column) => {
      if (!grain || ["instant", "cells", "text"].includes(column.rule)) return { column, grain };
      throw refusal(`"${column.name}" is ${typesOf(column)}, so it has no ${grain}.`, "Name a date or a timestamp.");
    });
  }

  function summed(entry: string): PlannedColumn[] {
    const named = compared("--totals", entry);
    const isByName = !isPattern(entry) || matching(entry, named)[0]?.name === entry;
    const found = named.filter(
      ({ rule }) => ["number", "float", "cells"].includes(rule) || (isByName && rule === "text"),
    );
    const passed = named.filter((column) => ["text", "json"].includes(column.rule) && !found.includes(column));
    if (found.length > 0 && passed.length > 0) {
      const names = listNames(
        passed.map(({ name }) => name),
        5,
      );
      warn(`--totals "${entry}" leaves out ${names}: a pattern takes only numbers. Text is summed if it is named.`);
    }
    if (found.length > 0) return found;
    throw refusal(
      `"${entry}" is ${named.map(typesOf).join(", ")}, so it has no sum.`,
      "Give --totals a column of numbers.",
    );
  }

  /** A column that does not suit one table of a run must not cost it the comparison of its rows. */
  const ifSuited =
    <Entry, Found>(find: (entry: Entry) => readonly Found[]) =>
    (entry: Entry) => {
      try {
        return find(entry);
      } catch (error) {
        if (!isOneOfMany || mode === "totals" || !hasCode(error, "USAGE")) throw error;
        warn(`${(error as DiffError).problem} The rows were compared without that.`);
        return [];
      }
    };

  const groups = groupings(by, pairings).flatMap(ifSuited(grouped));
  const repeated = groups.find(({ column }, index) => groups.findIndex((one) => one.column === column) < index);
  if (repeated) throw refusal(`--by names "${repeated.column.name}" twice.`, "Keep the finer grouping.");
  const sums = [...new Set(totals.flatMap(ifSuited(summed)))];
  return mode === "totals" || groups.length + sums.length > 0 ? { by: groups, totals: sums } : undefined;
}
