import { DiffError } from "../../adapters/errors.js";
import { groupBy } from "./group.js";

export type NameMatching = "exact" | "loose";

/** A name as `--match-names loose` sees it. */
export const looseName = (name: string): string => name.toLowerCase().replace(/[\s_-]+/g, "") || name;

/** Names that are alike, of which no one can tell which belongs with which. */
export interface Rivals {
  readonly lefts: readonly string[];
  readonly rights: readonly string[];
}

function alike(lefts: readonly string[], rights: readonly string[], fold: (name: string) => string): Rivals[] {
  const others = groupBy(rights, fold);
  return [...groupBy(lefts, fold)]
    .map(([folded, own]) => ({ lefts: own, rights: others.get(folded) ?? [] }))
    .filter(({ rights }) => rights.length > 0);
}

const isClear = ({ lefts, rights }: Rivals) => lefts.length === 1 && rights.length === 1;
const byCase = ({ lefts, rights }: Rivals) => alike(lefts, rights, (name) => name.toLowerCase());

/** Letter case may tell loose namesakes apart, but only if it leaves none of them over. */
function settled(group: Rivals): Rivals[] {
  const parts = byCase(group).filter(isClear);
  return parts.length * 2 === group.lefts.length + group.rights.length ? parts : [group];
}

/** Pairs two lists of distinct names, from left to right: equal ones first, then those that are alike. */
export function pairNames(lefts: readonly string[], rights: readonly string[], matching: NameMatching) {
  const isRight = new Set(rights);
  const pairs = new Map(lefts.filter((name) => isRight.has(name)).map((name) => [name, name]));
  const open = { lefts: lefts.filter((name) => !pairs.has(name)), rights: rights.filter((name) => !pairs.has(name)) };
  const groups = matching === "loose" ? alike(open.lefts, open.rights, looseName).flatMap(settled) : byCase(open);
  for (const { lefts, rights } of groups.filter(isClear)) pairs.set(String(lefts[0]), String(rights[0]));
  return { pairs, rivals: groups.filter((group) => !isClear(group)) };
}

export function ambiguousPair({ lefts, rights }: Rivals, flag: "--map" | "--map-table"): DiffError {
  const either = (names: readonly string[]) => names.map((name) => `"${name}"`).join(" or ");
  return new DiffError("AMBIGUOUS_NAME", {
    problem: `${either(lefts)} could pair with ${either(rights)}.`,
    remedy: `Say which belong together, with ${flag} LEFT=RIGHT.`,
  });
}
