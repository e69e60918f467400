import { DiffError } from "../../../adapters/errors.js";
import { flagName } from "../../../conf/option.js";
import type { RunOptions } from "../../../conf/request.js";
import type { Tolerance } from "../../../conf/tolerance.js";
import type { Loosening, Rule } from "../../model/values/rule.js";
import { isPattern, type Pairing, resolve } from "../../source/columns.js";

export type LooseningOptions = Pick<
  RunOptions,
  "ignoreCase" | "trim" | "emptyAsNull" | "precision" | "toleranceAbs" | "toleranceRel"
>;

function suits(rule: Rule, { isDuration }: Tolerance): boolean {
  return (
    rule === "cells" || (isDuration ? rule === "instant" || rule === "duration" : rule === "number" || rule === "float")
  );
}

/** Gives each column what the user allowed for it. */
export function looseningFor(options: LooseningOptions, pairings: readonly Pairing[]) {
  const targets = (tolerances: readonly Tolerance[]) =>
    tolerances.map((tolerance) => ({ tolerance, columns: resolve([tolerance.columns], pairings) }));
  const [absolute, relative] = [targets(options.toleranceAbs), targets(options.toleranceRel)];

  return (pairing: Pairing, rule: Rule, isKey: boolean): Loosening => {
    function pick(candidates: typeof absolute): Tolerance | undefined {
      const given = candidates.filter(({ columns }) => columns.has(pairing)).map(({ tolerance }) => tolerance);
      const applies = (tolerance: Tolerance) => !isKey && suits(rule, tolerance);
      const byName = given.findLast(({ columns }) => !isPattern(columns));
      if (!byName || applies(byName)) return byName ?? given.findLast(applies);
      throw new DiffError("USAGE", {
        problem: `A tolerance of ${byName.written} cannot apply to "${pairing.name}"${isKey ? ", which identifies rows" : ""}.`,
        remedy: isKey
          ? "Tolerances apply to rows that a key has paired. Give --key, with other columns."
          : "Give a number for a column of numbers, and a duration such as 2s for one of dates or times.",
      });
    }
    return {
      ignoreCase: options.ignoreCase,
      trim: options.trim,
      emptyAsNull: options.emptyAsNull,
      lowestPrecision: options.precision === "lowest" && !isKey,
      absolute: pick(absolute),
      relative: pick(relative),
    };
  };
}

/** The loosening options in force, as they would be typed. */
export function describeLoosening(options: RunOptions): string[] {
  const tolerances = (flag: string, given: readonly Tolerance[]) =>
    given.map(({ columns, written }) => `${flag} ${columns}=${written}`);
  return [
    ...(options.precision === "lowest" ? ["--precision lowest"] : []),
    ...tolerances("--tolerance-abs", options.toleranceAbs),
    ...tolerances("--tolerance-rel", options.toleranceRel),
    ...(options.ignoreCase ? ["--ignore-case"] : []),
    ...(options.trim ? ["--trim"] : []),
    ...(options.emptyAsNull ? ["--empty-as-null"] : []),
    ...options.map.map(({ left, right }) => `--map ${left}=${right}`),
    ...(options.matchNames === "loose" ? ["--match-names loose"] : []),
    ...(options.autoIntersect ? ["--auto-intersect"] : []),
    ...(["minAge", "maxAge", "recheck", "sync"] as const).flatMap((option) =>
      options[option] === undefined ? [] : `--${flagName(option)} ${options[option]}s`,
    ),
  ];
}
