import { at } from "../../adapters/errors.js";
import { flag } from "../../adapters/files/reading.js";
import type { RunOptions } from "../../conf/request.js";
import { takePaths } from "../diff/plan/paths.js";
import { ruleFor } from "../model/values/rule.js";
import { pairColumns, resolve } from "../source/columns.js";
import type { Side } from "../source/side.js";
import { likelyRenames, type Rename } from "./renames.js";

/** Pairs of columns that are on one side only, have like names, and have types whose values can be equal. */
export function suggestedMapping(sides: readonly Side[], options: RunOptions): Rename[] {
  const pairings = pairColumns(sides, options.map, options.matchNames);
  const ignored = resolve(takePaths(options, pairings).options.ignoreColumns, pairings, "allowed");
  const open = pairings.filter((pairing) => !ignored.has(pairing));
  const lefts = open.flatMap(({ columns: [first, ...others] }) => (first && others.includes(undefined) ? first : []));
  const rights = open.flatMap(({ columns }) => (columns[0] ? [] : (columns.find(Boolean) ?? [])));
  const names = (columns: typeof lefts) => columns.map(({ name }) => name);
  const typeOf = (columns: typeof lefts, name: string) => at(columns, names(columns).indexOf(name)).type;
  return likelyRenames(names(lefts), names(rights)).filter(({ left, right }) =>
    ruleFor([typeOf(lefts, left), typeOf(rights, right)]),
  );
}

/** The options with those suggestions of `--fuzzy-map` that the user accepts, and a word on each. */
export async function withFuzzyMap(
  sides: readonly Side[],
  options: RunOptions,
  confirm: (question: string) => Promise<boolean>,
) {
  const [accepted, declined]: [Rename[], Rename[]] = [[], []];
  for (const rename of suggestedMapping(sides, options)) {
    const { left, right, similarity } = rename;
    const question = `${at(sides, 0).title}: compare "${left}" with "${right}" (similarity ${similarity.toFixed(2)})?`;
    (options.yes || (await confirm(question)) ? accepted : declined).push(rename);
  }
  const flags = (renames: Rename[]) => renames.map(({ left, right }) => flag({}, "map", `${left}=${right}`)).join(" ");
  return {
    options: { ...options, map: [...options.map, ...accepted] },
    warnings: [
      ...(accepted.length > 0 ? [`--fuzzy-map paired columns by their names: ${flags(accepted)}`] : []),
      ...(declined.length > 0 ? [`Suggested, and not used without a yes or --yes: ${flags(declined)}`] : []),
    ],
  };
}
