import type { Data, Row } from "./data.js";
import { readNumber, UNREADABLE, type Value } from "./kinds.js";

// The rules of docs/comparison.md and docs/replication.md, read as plainly as can be. Nothing here is the product's.

/** What a run asks. Columns are given by their places. */
export interface Question {
  key: number[];
  /** The key's columns too. */
  compared: number[];
  /** Whether a column that only one side has is a difference. */
  countsExtras: boolean;
  /** By side. */
  filters: ((row: Row) => boolean)[][];
  heads: (number | undefined)[];
  ages?: { place: number; recentFrom?: string; windowFrom?: string };
  nearness: { place: number; isNear(a: string, b: string): boolean }[];
  asText: number[];
  masked: number[];
  by?: { place: number; grain?: "day" | "month" | "year" }[];
  totals?: number[];
  ignoreCase?: boolean;
  trim?: boolean;
  emptyAsNull?: boolean;
}

export interface Pairing {
  kind: "unchanged" | "changed" | "removed" | "added";
  /** By side. */
  rows: (Row | undefined)[];
  changed: number[];
}

export interface Answer {
  unchanged: number;
  /** The unchanged rows. */
  matched: Pairing[];
  differences: Pairing[];
  pending: Pairing[];
  /** By side: keys that it has more than once. */
  duplicateKeys: number[];
  /** By side: rows of empty cells that cancel none. */
  padding: number[];
  /** The age window holds only some of a key's rows, and the docs do not say which of the rest are compared. */
  isVague: boolean;
}

/** A value as it counts: two are equal when these are. */
export function folded({ columns, sides }: Data, question: Question): (value: Value, place: number) => Value {
  // Where the values give a column its type, one of NULLs alone has none.
  const isUntyped = ({ fields, store, rows }: Data["sides"][number], place: number) =>
    fields[place].form === "cells" || (store.infersTypes && rows.every((row) => row[place] === null));
  const areCells = columns.map((_, place) => sides.every((side) => isUntyped(side, place)));
  return (given, place) => {
    if (given === null || columns[place].kind !== "text") return given;
    let value = question.trim ? given.trim() : given;
    if (question.ignoreCase) value = value.toLowerCase();
    if (value === "" && (question.emptyAsNull || areCells[place])) return null;
    const isNumber = areCells[place] && !question.asText.includes(place) && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value);
    return isNumber ? readNumber(value) : value;
  };
}

/** By each text that `nameOf` gives, the rows of each side that give it. */
function grouped(sides: readonly (readonly Row[])[], nameOf: (row: Row) => string): Map<string, Row[][]> {
  const groups = new Map<string, Row[][]>();
  for (const [side, rows] of sides.entries()) {
    for (const row of rows) {
      const name = nameOf(row);
      const group = groups.get(name) ?? sides.map(() => []);
      groups.set(name, group);
      group[side].push(row);
    }
  }
  return groups;
}

/** A text file's row of empty cells cancels a row of NULLs on the other side. The rest of them are padding. */
function withoutPadding({ sides }: Data, kept: Row[][], { compared }: Question): Row[][] {
  const blanks = kept.map((rows) => rows.filter((row) => compared.every((place) => row[place] === null)));
  const isPadding = (row: Row, side: number) =>
    sides[side].fields[0].form === "cells" && row.every((value) => value === null);
  const real = blanks.map((rows, side) => rows.filter((row) => !isPadding(row, side)).length);
  const wanted = Math.max(...real, Math.min(...blanks.map(({ length }) => length)));
  return kept.map((rows, side) => {
    let spare = wanted - real[side];
    return rows.filter((row) => !isPadding(row, side) || spare-- > 0);
  });
}

/** `unfiltered` lists the sides on which a recent row makes its key pending even if a filter leaves that row out. */
export function answer(data: Data, question: Question, unfiltered: readonly number[] = []): Answer {
  const { key, compared, ages } = question;
  const fold = folded(data, question);
  const textOf = (places: number[]) => (row: Row) => JSON.stringify(places.map((place) => fold(row[place], place)));
  const [identityOf, wholeOf] = [textOf(key.length > 0 ? key : compared), textOf(compared)];

  function areEqual(a: Value, b: Value, place: number): boolean {
    if (fold(a, place) === fold(b, place)) return true;
    if (a === null || b === null || a.startsWith(UNREADABLE) || b.startsWith(UNREADABLE)) return false;
    return question.nearness.some((near) => near.place === place && near.isNear(a, b));
  }

  function pairing(rows: (Row | undefined)[]): Pairing {
    if (rows.includes(undefined)) return { kind: rows[0] ? "removed" : "added", rows, changed: [] };
    const all = rows as Row[];
    const changed = compared.filter((place) =>
      all.some((a, side) => all.slice(side + 1).some((b) => !areEqual(a[place], b[place], place))),
    );
    return { kind: changed.length > 0 ? "changed" : "unchanged", rows, changed };
  }

  /** Equal rows cancel. If no side then has more than one left, those are a pair. */
  function pairings(group: Row[][]): Pairing[] {
    if (group.every((rows) => rows.length <= 1)) return [pairing(group.map(([row]) => row))];
    const alike = [...grouped(group, wholeOf).values()].flatMap((copies) =>
      Array.from({ length: Math.max(...copies.map(({ length }) => length)) }, (_, copy) =>
        pairing(copies.map((rows) => rows[copy])),
      ),
    );
    const rest = group.map((_, side) =>
      alike.flatMap(({ kind, rows }) => (kind !== "unchanged" && rows[side] ? [rows[side]] : [])),
    );
    if (rest.some(({ length }) => length > 1) || rest.every(({ length }) => length === 0)) return alike;
    return [...alike.filter(({ kind }) => kind === "unchanged"), pairing(rest.map(([row]) => row))];
  }

  // A date may stand for any moment of its day.
  const isSince = (row: Row, moment: string | undefined) => {
    const value = ages ? row[ages.place] : null;
    return value !== null && moment !== undefined && value >= moment.slice(0, value.length);
  };
  const isInWindow = (row: Row) => !ages?.windowFrom || row[ages.place] === null || isSince(row, ages.windowFrom);

  const read = data.sides.map(({ rows }, side) => rows.slice(0, question.heads[side]));
  const kept = read.map((rows, side) => rows.filter((row) => question.filters[side].every((keeps) => keeps(row))));
  const sides = withoutPadding(data, kept, question);
  const dated = sides.flatMap((rows, side) => (unfiltered.includes(side) ? read[side] : rows));
  const recent = new Set(dated.filter((row) => isSince(row, ages?.recentFrom)).map(identityOf));

  const found: Answer = {
    ...{ unchanged: 0, matched: [], differences: [], pending: [], isVague: false },
    duplicateKeys: sides.map(() => 0),
    padding: sides.map((rows, side) => kept[side].length - rows.length),
  };
  for (const [identity, group] of grouped(sides, identityOf)) {
    if (!group.some((rows) => rows.some(isInWindow))) continue;
    for (const [side, rows] of group.entries()) {
      if (rows.length < 2 || key.length === 0) continue;
      found.duplicateKeys[side] += 1;
      found.isVague ||= !group.flat().every(isInWindow);
    }
    for (const one of pairings(group)) {
      if (one.kind === "unchanged") found.unchanged = found.matched.push(one);
      else found[recent.has(identity) ? "pending" : "differences"].push(one);
    }
  }
  return found;
}
