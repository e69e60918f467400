import { DiffError, hasCode } from "../../adapters/errors.js";
import { listNames } from "../../adapters/names.js";
import type { RunOptions } from "../../conf/request.js";
import { type Described, isShared, matching, pairColumns } from "./columns.js";

type Options = Pick<RunOptions, "map" | "matchNames" | "ignoreColumns">;

/** The sentence on the columns that only `--match-names loose` would pair, if there are any. */
function looseAdvice(sides: readonly Described[], { map, matchNames, ignoreColumns }: Options): string[] {
  if (matchNames === "loose") return [];
  const unpaired = pairColumns(sides, map).filter((pairing) => !isShared(pairing));
  const ignored = new Set(ignoreColumns.flatMap((wanted) => matching(wanted, unpaired)));
  const open = new Set(unpaired.flatMap((pairing) => (ignored.has(pairing) ? [] : (pairing.columns[0] ?? []))));
  if (open.size === 0) return [];
  try {
    const pairs = pairColumns(sides, map, "loose")
      .filter(isShared)
      .filter(({ columns }) => columns.some((column) => open.has(column)))
      .map(({ columns }) => [...new Set(columns.map(({ name }) => name))].join(" with "));
    return pairs.length > 0 ? [`--match-names loose would pair ${listNames(pairs, 3)}.`] : [];
  } catch (error) {
    if (hasCode(error, "AMBIGUOUS_NAME")) return [];
    throw error;
  }
}

/** Runs the planning. Its warnings, or its error about a column, then say if loose names would pair more. */
export function withLooseAdvice<Plan extends { readonly warnings: readonly string[] }>(
  sides: readonly Described[],
  options: Options,
  makePlan: () => Plan,
): Plan {
  const advice = looseAdvice(sides, options);
  try {
    const plan = makePlan();
    return { ...plan, warnings: [...plan.warnings, ...advice] };
  } catch (error) {
    if (!hasCode(error, "UNKNOWN_COLUMN") || advice.length === 0) throw error;
    throw new DiffError(error.code, { problem: error.problem, remedy: [...advice, error.remedy].join(" ") });
  }
}
