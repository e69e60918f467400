import { DiffError } from "../../../adapters/errors.js";
import { didYouMean } from "../../../adapters/names.js";
import { splitGrain } from "../../../conf/breakdown-options.js";
import type { DbtPlan } from "../../../conf/dbt/plan.js";
import type { RunOptions } from "../../../conf/request.js";
import { unmatched } from "../../source/applicable.js";
import { isPattern, matching } from "../../source/columns.js";
import type { Side } from "../../source/side.js";

/**
 * Warnings for the names that no compared model has. One set of flags serves every pull request, so that alone is no
 * error. A likely misspelling is one, since the report would show what `--mask` was meant to hide.
 */
export function checkNames({ manifest }: DbtPlan, { mask, by, totals }: RunOptions, sides: readonly Side[]): string[] {
  if (sides.length === 0) return [];
  const described = [...manifest.nodes.values()].flatMap(({ columns = {} }) => Object.values(columns));
  const seen = [...new Set(sides.flatMap(({ table }) => table.columns.map(({ name }) => name)))];
  const grouped = unmatched(by, sides).map((entry) => splitGrain(entry).column);
  return Object.entries({ mask, by: grouped, totals }).flatMap(([option, names]) =>
    unmatched(names, sides)
      .filter((name) => !described.some((column) => matching(name, [column]).length > 0))
      .map((name) => {
        const problem = `--${option} names "${name}", which none of the compared models has.`;
        const hint = isPattern(name) ? "" : didYouMean(name, seen);
        if (!hint) return problem;
        const remedy = `${hint}If it is a column of another model, list it in that model's YAML.`;
        throw new DiffError("UNKNOWN_COLUMN", { problem, remedy });
      }),
  );
}
