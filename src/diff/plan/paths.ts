import { DiffError } from "../../../adapters/errors.js";
import type { RunOptions } from "../../../conf/request.js";
import type { Tolerance } from "../../../conf/tolerance.js";
import type { Loosening, PathRule, Rule } from "../../model/values/rule.js";
import type { Pairing } from "../../source/columns.js";
import { mayBeNested, splitPath } from "../../source/paths.js";

type PathOptions = Pick<RunOptions, "ignoreColumns" | "toleranceAbs" | "toleranceRel" | "mask" | "by" | "totals">;

/** An option's entry that reaches into a nested column. */
export interface NamedPath {
  /** As the user wrote it. */
  readonly entry: string;
  readonly column: string;
  readonly rule: PathRule;
}

function pathIn(entry: string, pairings: readonly Pairing[]) {
  const found = splitPath(entry, pairings);
  return found?.column.columns.some((own) => own && mayBeNested(own.type)) ? found : undefined;
}

function refuseOtherPaths(options: PathOptions, pairings: readonly Pairing[]): void {
  for (const option of ["mask", "by", "totals"] as const) {
    for (const entry of options[option]) {
      const { column } = pathIn(entry, pairings) ?? {};
      if (!column) continue;
      throw new DiffError("UNKNOWN_COLUMN", {
        problem: `--${option} takes whole columns, and "${entry}" is a path into "${column.name}".`,
        remedy: option === "mask" ? `Mask all of "${column.name}".` : "Make a column of it with the side's expr.",
      });
    }
  }
}

/** Parts the entries that are paths from those that name columns. */
export function takePaths<Options extends PathOptions>(options: Options, pairings: readonly Pairing[]) {
  refuseOtherPaths(options, pairings);
  const paths: NamedPath[] = [];
  function isColumn(entry: string, rule: Omit<PathRule, "pattern">): boolean {
    const { column, pattern } = pathIn(entry, pairings) ?? {};
    if (!column || !pattern) return true;
    paths.push({ entry, column: column.name, rule: { ...rule, pattern } });
    return false;
  }
  const ofColumns = (given: readonly Tolerance[], kind: "absolute" | "relative") =>
    given.filter((tolerance) => isColumn(tolerance.columns, { [kind]: tolerance }));
  const rest: Options = {
    ...options,
    ignoreColumns: options.ignoreColumns.filter((entry) => isColumn(entry, { isIgnored: true })),
    toleranceAbs: ofColumns(options.toleranceAbs, "absolute"),
    toleranceRel: ofColumns(options.toleranceRel, "relative"),
  };
  return { paths, options: rest };
}

/** A column's loosening with the rules for its paths. */
export function withPaths(
  loosening: Loosening,
  paths: readonly NamedPath[],
  column: { name: string; rule: Rule; isKey: boolean; hasKey: boolean },
): Loosening {
  const own = paths.filter((path) => path.column === column.name);
  for (const { entry, rule } of own) {
    if (!["json", "text", "cells"].includes(column.rule)) {
      throw new DiffError("USAGE", {
        problem: `"${entry}" is a path, but "${column.name}" is not compared as a nested value.`,
        remedy: "Name the whole column.",
      });
    }
    if (column.isKey || !(column.hasKey || rule.isIgnored)) {
      throw new DiffError("USAGE", {
        problem: `"${entry}" is a path into "${column.name}", which identifies rows.`,
        remedy: "Give --key, with other columns.",
      });
    }
  }
  // Such text is put in lower case before it is read as a document.
  const isFolded = loosening.ignoreCase && column.rule !== "json";
  const folded = (step: PathRule["pattern"][number]) =>
    isFolded && typeof step === "string" ? step.toLowerCase() : step;
  const rules = own.map(({ rule }) => ({ ...rule, pattern: rule.pattern.map(folded) }));
  return rules.length > 0 ? { ...loosening, paths: rules } : loosening;
}
