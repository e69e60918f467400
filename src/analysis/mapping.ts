import { at } from "../../adapters/errors.js";
import { flag } from "../../adapters/files/reading.js";
import type { RunOptions } from "../../conf/request.js";
import { takePaths } from "../diff/plan/paths.js";
import { ruleFor } from "../model/values/rule.js";
import { pairColumns, resolve } from "../source/columns.js";
import type { Side } from "../source/side.js";
import { equalColumns } from "./equal-columns.js";
import { eachOnce, likelyRenames, nameSimilarity, type Rename } from "./renames.js";

/** Pairs of columns that are on one side only, and have either like names and types whose values can be equal, or equal values. */
export async function suggestedMapping(sides: readonly Side[], options: RunOptions): Promise<Rename[]> {
  const pairings = pairColumns(sides, options.map, options.matchNames);
  const ignored = resolve(takePaths(options, pairings).options.ignoreColumns, pairings, "allowed");
  const open = pairings.filter((pairing) => !ignored.has(pairing));
  const lefts = open.flatMap(({ columns: [first, ...others] }) => (first && others.includes(undefined) ? first : []));
  const rights = open.flatMap(({ columns }) => (columns[0] ? [] : (columns.find(Boolean) ?? [])));
  const names = (columns: typeof lefts) => columns.map(({ name }) => name);
  const typeOf = (columns: typeof lefts, name: string) => at(columns, names(columns).indexOf(name)).type;
  const byName = likelyRenames(names(lefts), names(rights)).filter(({ left, right }) =>
    ruleFor([typeOf(lefts, left), typeOf(rights, right)]),
  );
  const mayRead =
    !options.dryRun && options.mode !== "schema" && !sides.some(({ link }) => link.connection.billsByScan);
  if (!mayRead) return byName;
  const ofSecond = rights.filter((column) => at(sides, 1).table.columns.includes(column));
  // The key may be among the pairs that the names suggest.
  const equal = await equalColumns(sides, lefts, ofSecond, { ...options, map: [...options.map, ...byName] });
  const byValue = equal
    .map(({ left, right, share }) => ({ left, right, similarity: nameSimilarity(left, right), equalValues: share }))
    .sort((a, b) => b.equalValues - a.equalValues || b.similarity - a.similarity);
  const byBoth = byName.filter((named) =>
    equal.some(({ left, right }) => left === named.left && right === named.right),
  );
  return eachOnce([...byBoth, ...byValue, ...byName]);
}

/** The options with those suggestions of `--fuzzy-map` that the user accepts, and a word on each. */
export async function withFuzzyMap(
  sides: readonly Side[],
  options: RunOptions,
  confirm: (question: string) => Promise<boolean>,
) {
  const [accepted, declined]: [Rename[], Rename[]] = [[], []];
  for (const rename of await suggestedMapping(sides, options)) {
    const { left, right, similarity, equalValues } = rename;
    const reason = equalValues ? "equal values in a sample" : `similarity ${similarity.toFixed(2)}`;
    const question = `${at(sides, 0).title}: compare "${left}" with "${right}" (${reason})?`;
    (options.yes || (await confirm(question)) ? accepted : declined).push(rename);
  }
  const flags = (renames: Rename[]) => renames.map(({ left, right }) => flag({}, "map", `${left}=${right}`)).join(" ");
  return {
    options: { ...options, map: [...options.map, ...accepted] },
    warnings: [
      ...(accepted.length > 0 ? [`--fuzzy-map paired columns by their names or values: ${flags(accepted)}`] : []),
      ...(declined.length > 0 ? [`Suggested, and not used without a yes or --yes: ${flags(declined)}`] : []),
    ],
  };
}
