import { at, type DiffError } from "../../../adapters/errors.js";
import type { ColumnPair } from "../../../conf/migration-options.js";
import { capturesOf } from "../../../conf/tables.js";
import { groupBy } from "../../model/group.js";
import { ambiguousPair, type NameMatching, pairNames, type Rivals } from "../../model/names.js";

export interface Named {
  readonly name: string;
  /** The bare name, and the name within its schema. */
  readonly names: readonly string[];
}

/** The tables of one comparison, by side. Several on one side are its shards. */
export interface Group<Table> {
  readonly sides: readonly (readonly Table[])[];
  /** Why it is not known which of them belong together. */
  readonly error?: DiffError;
}

export interface Matching<Table> {
  readonly mapTable: readonly ColumnPair[];
  readonly matchNames: NameMatching;
  isOneTable(left: Table, right: Table): boolean;
}

/** Tables of the first side and of one other that go together, or with `isDoubtful`, that might. */
interface Link<Table> {
  readonly lefts: readonly Table[];
  readonly rights: readonly Table[];
  readonly isDoubtful?: boolean;
  readonly rule?: ColumnPair;
}

const starsIn = (pattern: string) => pattern.split("*").length - 1;
const isLiteral = ({ left, right }: ColumnPair) => starsIn(left + right) === 0;

const captured = (pattern: string, { name, names }: Named) =>
  capturesOf(pattern, name) ?? (pattern.includes(".") ? capturesOf(pattern, at(names, -1)) : undefined);

function linkByStem<Table>(lefts: Map<string, Table[]>, rights: Map<string, Table[]>, matching: NameMatching) {
  const { pairs, rivals } = pairNames([...lefts.keys()], [...rights.keys()], matching);
  const link = (stems: Rivals): Link<Table> => ({
    lefts: stems.lefts.flatMap((stem) => lefts.get(stem) ?? []),
    rights: stems.rights.flatMap((stem) => rights.get(stem) ?? []),
  });
  return [
    ...[...pairs].map(([left, right]) => link({ lefts: [left], rights: [right] })),
    ...rivals.map((stems) => ({ ...link(stems), isDoubtful: true })),
  ];
}

/** The stars of both patterns stand for the same text, in order. Further stars in one of them stand for its shards. */
function linkByRule<Table extends Named>(rule: ColumnPair, among: Link<Table>, matching: NameMatching): Link<Table>[] {
  const shared = Math.min(starsIn(rule.left), starsIn(rule.right));
  function byStem(pattern: string, tables: readonly Table[]) {
    const exact = tables.filter(({ names }) => names.includes(pattern));
    const fitting = exact.length > 0 ? exact : tables.filter((table) => captured(pattern, table));
    return groupBy(fitting, (table) => (captured(pattern, table) ?? []).slice(0, shared).join("\0"));
  }
  const isCrowded = (pattern: string, tables: readonly Table[]) => tables.length > 1 && starsIn(pattern) === shared;
  return linkByStem(byStem(rule.left, among.lefts), byStem(rule.right, among.rights), matching).map((link) => ({
    ...link,
    isDoubtful: link.isDoubtful || isCrowded(rule.left, link.lefts) || isCrowded(rule.right, link.rights),
    rule,
  }));
}

function without<Table>({ lefts, rights }: Link<Table>, links: readonly Link<Table>[]): Link<Table> {
  const taken = new Set(links.flatMap((link) => [...link.lefts, ...link.rights]));
  return { lefts: lefts.filter((table) => !taken.has(table)), rights: rights.filter((table) => !taken.has(table)) };
}

function linkByRules<Table extends Named>(all: Link<Table>, { mapTable, matchNames }: Matching<Table>): Link<Table>[] {
  const literal = mapTable.filter(isLiteral).flatMap((rule) => linkByRule(rule, all, matchNames));
  const rest = without(all, literal);
  const wild = mapTable.filter((rule) => !isLiteral(rule)).flatMap((rule) => linkByRule(rule, rest, matchNames));
  return [...literal, ...wild];
}

/** Joins the links that have a table in common. */
function groupsOf<Table extends Named>(lists: readonly (readonly Table[])[], links: readonly Link<Table>[]) {
  const members = new Map(lists.flat().map((table) => [table, [table]]));
  for (const { lefts, rights } of links) {
    const joined = [...new Set([...lefts, ...rights].flatMap((table) => members.get(table) ?? []))];
    for (const table of joined) members.set(table, joined);
  }
  const doubts = new Map(links.flatMap((link) => (link.isDoubtful ? [[members.get(at(link.lefts, 0)), link]] : [])));
  const bySide = lists.map((list) => groupBy(list, (table) => members.get(table)));
  const names = (tables: readonly Table[]) => tables.map(({ name }) => name);
  return [...new Set(members.values())].map((tables): Group<Table> => {
    const doubt = doubts.get(tables);
    const error = doubt && ambiguousPair({ lefts: names(doubt.lefts), rights: names(doubt.rights) }, "--map-table");
    return { sides: bySide.map((groups) => groups.get(tables) ?? []), error };
  });
}

/**
 * Puts every table in one group: by the rules without a star, then by those with one, then by name. `unused` are the
 * rules that paired nothing.
 */
export function groupTables<Table extends Named>(lists: readonly (readonly Table[])[], matching: Matching<Table>) {
  const sides = lists.slice(1).map((rights) => ({ lefts: at(lists, 0), rights }));
  const mapped = sides.map((side) => linkByRules(side, matching));
  const unused = matching.mapTable.filter((rule) => !mapped.flat().some((link) => link.rule === rule));
  const isMeant = (rules: readonly ColumnPair[], table: Table) => rules.some(({ left }) => captured(left, table));
  const named = sides.flatMap((side, index) => {
    const { lefts, rights } = without(side, at(mapped, index));
    const byName = (tables: readonly Table[]) => groupBy(tables, ({ name }) => name);
    // A table whose partner is not there is missing. Its namesake may be a stale copy, or the table itself.
    return linkByStem(
      byName(lefts.filter((left) => !isMeant(unused, left))),
      byName(rights),
      matching.matchNames,
    ).filter(
      ({ lefts, rights }) =>
        !(isMeant(matching.mapTable, at(lefts, 0)) && matching.isOneTable(at(lefts, 0), at(rights, 0))),
    );
  });
  return { groups: groupsOf(lists, [...mapped.flat(), ...named]), unused };
}
