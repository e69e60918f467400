import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, join, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import type { Key } from "./region.js";

// Conditions on keys that each engine evaluates in its own order, so that its index serves them.

/** Texts that are a literal of the kind in every engine, whatever the column's width or character set. */
const PORTABLE: Partial<Record<string, RegExp>> = {
  integer: /^-?\d{1,18}$/,
  text: /^[ -[\]-~]{1,200}$/,
  uuid: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/,
  date: /^[12]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])$/,
  timestamp: /^20[0-2]\d-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8]) [\d:]{8}(\.\d{1,6})?$/,
};

/** Whether the sides are likely to sort a column alike, once text is compared as bytes. */
export function sortsAlike({ types }: PlannedColumn): boolean {
  const kinds = new Set(types.map(({ kind }) => (kind === "uuid" ? "text" : kind)));
  return kinds.size === 1 && types.every(({ kind, spelled }) => PORTABLE[kind] && !spelled);
}

/** The leading columns of the key that are never NULL, and that an index holds in this order on every side. */
export function indexedColumns({ key, sides }: Plan): PlannedColumn[] {
  const isIndexed = (columns: readonly PlannedColumn[]) =>
    sides.every(({ table, dialect, link }, side) => {
      const names = columns.map((column) => at(column.columns, side).name);
      const isLed = table.keys.some((index) => names.every((name, place) => index.columns[place] === name));
      const canSeek = dialect.ownOrder && !link.connection.billsByScan && table.seekable.includes(at(names, 0));
      return canSeek && (names.length === 1 || isLed);
    });
  const end = key.findIndex(
    (column, place) =>
      !sortsAlike(column) || column.columns.some(({ nullable }) => nullable) || !isIndexed(key.slice(0, place + 1)),
  );
  return end < 0 ? [...key] : key.slice(0, end);
}

export const isPortable = (plan: Plan, key: readonly (string | null)[]): key is Key =>
  key.every((value, place) => at(plan.key, place).types.every(({ kind }) => PORTABLE[kind]?.test(value ?? "")));

/** An engine's own search may walk its list, so it gets short ones. */
const MOST_SEARCHED = 20;

export type Term = readonly [column: Sql, value: Sql];

export function literalsOf(plan: Plan, key: Key, side: number): Sql[] {
  return key.map((value, place) => {
    const type = at(at(plan.key, place).types, side);
    // A bare text takes the column's collation, and a bare numeral need not fit its type.
    const bare = type.kind === "integer" ? keyword(`(${value})`) : type.kind === "text" && text(value);
    return bare || at(plan.sides, side).dialect.literal(value, type);
  });
}

export const termsOf = (plan: Plan, key: Key, side: number): Term[] =>
  literalsOf(plan, key, side).map((value, place) => [columnName(at(plan.key, place), side), value]);

const equal = (terms: readonly Term[]) => terms.map(([column, value]) => sql`${column} = ${value}`);

/** Every row is either below a key or not. `skipped` leading columns are left out of the comparison. */
export const beside = (plan: Plan, key: Key, isBelow: boolean, side: number, skipped = 0): Sql =>
  besideTerms(plan, termsOf(plan, key, side).slice(skipped), isBelow, side);

export function besideTerms(plan: Plan, terms: readonly Term[], isBelow: boolean, side: number): Sql {
  const [strict, last] = isBelow ? [sql`<`, sql`<`] : [sql`>`, sql`>=`];
  if (terms.length > 1 && at(plan.sides, side).dialect.ownOrder?.seeksRows) {
    return sql`(${join(terms.map(([column]) => column))}) ${last} (${join(terms.map(([, value]) => value))})`;
  }
  const [column, value] = at(terms, -1);
  return terms
    .slice(0, -1)
    .reduceRight(
      (rest, [outer, bound]) => sql`(${outer} ${strict} ${bound} or ${outer} = ${bound} and ${rest})`,
      sql`${column} ${last} ${value}`,
    );
}

/** How many leading columns, short of all, two keys share. */
export function shared(low: Key | undefined, high: Key | undefined): number {
  return low && high ? low.findIndex((value, place) => value !== high[place] || place === low.length - 1) : 0;
}

/** The rows from one key up to another. */
export function between(plan: Plan, low: Key | undefined, high: Key | undefined, side: number): Sql {
  const skipped = shared(low, high);
  return allOf([
    ...(low ? [...equal(termsOf(plan, low, side).slice(0, skipped)), beside(plan, low, false, side, skipped)] : []),
    ...(high ? [beside(plan, high, true, side, skipped)] : []),
  ]);
}

/** How many bounds a row's key has passed, by a binary search. It gives each row one number even if they do not rise. */
export function placeAmong(plan: Plan, bounds: readonly Key[], side: number): Sql {
  const { search: own } = at(plan.sides, side).dialect.ownOrder ?? {};
  const column = at(plan.key, 0);
  const type = at(column.types, side);
  const isOneText = bounds[0]?.length === 1 && type.kind === "text";
  function search(first: number, last: number): Sql {
    if (first === last) return sql`${first}`;
    const isShort = isOneText && last - first <= MOST_SEARCHED;
    const found = isShort && own?.(columnName(column, side), bounds.slice(first, last).flat().map(text), type);
    if (found) return sql`${first} + ${found}`;
    const middle = (first + last) >> 1;
    const isBelow = beside(plan, at(bounds, middle), true, side, shared(bounds[first - 1], bounds[last]));
    return sql`case when ${isBelow} then ${search(first, middle)} else ${search(middle + 1, last)} end`;
  }
  return search(0, bounds.length);
}

export const isAnyKey = (plan: Plan, keys: readonly Key[], side: number): Sql =>
  anyOf(keys.map((key) => allOf(equal(termsOf(plan, key, side)))));
