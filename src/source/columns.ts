import type { Table } from "../../adapters/contract.js";
import { at, DiffError } from "../../adapters/errors.js";
import type { Column } from "../../adapters/kinds.js";
import { didYouMean, listNames, matchName } from "../../adapters/names.js";
import { wildcardPattern } from "../../adapters/regexp.js";
import type { ColumnPair } from "../../conf/migration-options.js";
import type { RunOptions } from "../../conf/request.js";
import { ambiguousPair, looseName, type NameMatching, pairNames } from "../model/names.js";

/** One column across all sides, named as the first side that has it does. */
export interface Pairing {
  readonly name: string;
  readonly columns: readonly (Column | undefined)[];
}

export interface SharedPairing extends Pairing {
  readonly columns: readonly Column[];
}

export const isShared = (pairing: Pairing): pairing is SharedPairing => !pairing.columns.includes(undefined);

export interface Described {
  readonly name: string;
  readonly table: Table;
}

function refuseRepeats({ name, table }: Described): void {
  const seen = new Set<string>();
  const repeated = table.columns.find((column) => seen.size === seen.add(column.name).size);
  if (!repeated) return;
  throw new DiffError("AMBIGUOUS_NAME", {
    problem: `${name} has two columns named "${repeated.name}".`,
    remedy: "Give each column a name of its own.",
  });
}

/** For each column that `--map` names on a later side, its partner on the first. */
function mappedColumns(sides: readonly Described[], map: readonly ColumnPair[]): Map<Column, Column> {
  const partners = new Map<Column, Column>();
  const named = (wanted: string, { table }: Described) => matchName(wanted, table.columns, ({ name }) => name);
  for (const { left, right } of map) {
    const [first, second] = [at(sides, 0), at(sides, 1)];
    const own = named(left, first);
    if (!own) throw unknownColumn(first.name, left, first.table.columns);
    const others = sides.slice(1).flatMap((side) => named(right, side) ?? []);
    if (others.length === 0) throw unknownColumn(second.name, right, second.table.columns);
    for (const other of others) {
      if ((partners.get(other) ?? own) !== own) throw pairedTwice(right);
      partners.set(other, own);
    }
  }
  return partners;
}

const pairedTwice = (column: string) =>
  new DiffError("USAGE", { problem: `--map pairs "${column}" with two columns.`, remedy: "Keep one of the pairs." });

/** Pairs columns as mapped, and the rest by name. Names that are alike but for case stay unpaired if there is any doubt. */
export function pairColumns(
  sides: readonly Described[],
  map: readonly ColumnPair[] = [],
  matchNames: NameMatching = "exact",
): Pairing[] {
  const mapped = mappedColumns(sides, map);
  const pairings: { name: string; columns: (Column | undefined)[] }[] = [];
  for (const [index, side] of sides.entries()) {
    refuseRepeats(side);
    for (const column of side.table.columns.filter((one) => mapped.has(one))) {
      const pairing = pairings.find(({ columns }) => columns[0] === mapped.get(column));
      if (pairing?.columns[index]) throw pairedTwice(pairing.name);
      pairing?.columns.splice(index, 1, column);
    }
    const free = new Map(pairings.filter(({ columns }) => !columns[index]).map((pairing) => [pairing.name, pairing]));
    const unmapped = side.table.columns.filter((column) => !mapped.has(column));
    const {
      pairs,
      rivals: [doubt],
    } = pairNames(
      [...free.keys()],
      unmapped.map(({ name }) => name),
      matchNames,
    );
    if (doubt && matchNames === "loose") throw ambiguousPair(doubt, "--map");
    const partners = new Map([...pairs].map(([left, right]) => [right, free.get(left)]));
    const taken = new Set(pairings.map(({ name }) => name));
    for (const column of unmapped) {
      const partner = partners.get(column.name);
      // A mapped column may have taken the name.
      const name = taken.has(column.name) ? `${side.name}.${column.name}` : column.name;
      if (partner) partner.columns[index] = column;
      else pairings.push({ name, columns: sides.map((_, other) => (other === index ? column : undefined)) });
    }
  }
  return pairings;
}

export const isPattern = (wanted: string): boolean => wanted.includes("%");

/** A column, or a pairing with its column on each side. */
type Nameable = { readonly name: string; readonly columns?: Pairing["columns"] };

const namesOf = ({ name, columns = [] }: Nameable) => [name, ...columns.flatMap((column) => column?.name ?? [])];

function byAnyName<Named extends Nameable>(wanted: string, columns: readonly Named[]): Named | undefined {
  const own = (name: string | undefined) => columns.find((column) => column.name === name);
  const other = (name: string | undefined) => columns.find((column) => namesOf(column).some((one) => one === name));
  const spelled = (names: readonly string[]) => matchName(wanted, [...new Set(names)], String);
  const exact = own(wanted) ?? other(wanted);
  return exact ?? own(spelled(columns.map(({ name }) => name))) ?? other(spelled(columns.flatMap(namesOf)));
}

/**
 * The columns that a name or a `%` pattern stands for. A name may be that of any side, the first side's before another's.
 * A column whose own name holds a `%` wins.
 */
export function matching<Named extends Nameable>(wanted: string, columns: readonly Named[]): Named[] {
  const named = byAnyName(wanted, columns);
  if (named || !isPattern(wanted)) return named ? [named] : [];
  const pattern = wildcardPattern(wanted, "i");
  // A pattern sees every spelling of a name, but not the other name of a mapped column.
  return columns.filter((column) =>
    namesOf(column).some((name) => pattern.test(name) && looseName(name) === looseName(column.name)),
  );
}

export function unknownColumn(owner: string, wanted: string, columns: readonly { name: string }[]): DiffError {
  const names = columns.map(({ name }) => name);
  return new DiffError("UNKNOWN_COLUMN", {
    problem: `${owner} has no column ${isPattern(wanted) ? "that matches " : ""}"${wanted}".`,
    remedy: `${didYouMean(wanted, names)}The columns are: ${listNames(names)}.`,
  });
}

/** The columns that an option names. A name that matches nothing is an error; so is such a pattern, unless allowed. */
export function resolve<Named extends { name: string }>(
  wanted: readonly string[],
  columns: readonly Named[],
  emptyPatterns: "allowed" | "refused" = "refused",
): Set<Named> {
  return new Set(
    wanted.flatMap((entry) => {
      const found = matching(entry, columns);
      if (found.length > 0 || (emptyPatterns === "allowed" && isPattern(entry))) return found;
      throw unknownColumn("The data", entry, columns);
    }),
  );
}

/** The columns to ignore. One that a login may not read is left out already, and MySQL does not even tell its name. */
export function ignoredColumns<Named extends { name: string }>(
  sides: readonly { readonly table: Table }[],
  columns: readonly Named[],
  options: Pick<RunOptions, "key" | "columns" | "ignoreColumns">,
): Set<Named> {
  const gap = sides.flatMap(({ table }) => table.gaps ?? []).find(({ kind }) => kind === "unreadable_column");
  if (!gap) return resolve(options.ignoreColumns, columns, "allowed");
  const hidden = [...options.key, ...options.columns].find((entry) => matching(entry, columns).length === 0);
  if (hidden === undefined) return new Set(options.ignoreColumns.flatMap((entry) => matching(entry, columns)));
  const { code, problem, remedy } = unknownColumn("What this login may read", hidden, columns);
  throw new DiffError(code, { problem, remedy: `${remedy} ${gap.detail}` });
}
