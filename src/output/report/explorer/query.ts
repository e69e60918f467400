import { DIFFERENCE_KINDS, type Difference } from "../../../model/result.js";
import { type Entry, type Explored, type Facts, factsIn, keyText } from "./entry.js";

export const SORTS = {
  key: "Key, ascending",
  reversed: "Key, descending",
  kind: "Kind",
  columns: "Most columns changed",
  largest: "Largest change",
  smallest: "Smallest change",
};
export type Sort = keyof typeof SORTS;

export const PAGE_SIZES = [25, 100, 1000] as const;

/** Which differences to show, and in what order. Every filter that is given must hold. */
export interface Query {
  /** Each is somewhere in the row's text. */
  readonly words: readonly string[];
  /** What was typed, as a key. The row that has it comes first. */
  readonly key: string;
  readonly isExact: boolean;
  readonly kind?: Difference["kind"];
  readonly column?: number;
  /** Exactly these columns changed. */
  readonly set?: readonly number[];
  readonly cause?: number;
  /** The column whose change is measured for sorting. Without one, a row counts by its largest. */
  readonly focus?: number;
  readonly sort: Sort;
  readonly offset: number;
  readonly size: number;
}

export interface Page {
  /** How many match, on all pages. */
  readonly total: number;
  readonly entries: readonly Entry[];
}

/** Reads the values of the explorer's controls. One that none of them offers counts as not given. */
export function parseQuery(table: Explored, given: URLSearchParams): Query {
  const numberIn = (name: string, prefix = "") => {
    const digits = RegExp(`^${prefix}(\\d{1,9})$`).exec(given.get(name) ?? "")?.[1];
    return digits === undefined ? undefined : Number(digits);
  };
  const text = given.get("text") ?? "";
  const isExact = given.get("match") === "key" && text !== "";
  const [column, cause] = [numberIn("column"), numberIn("cause")];
  return {
    words: isExact ? [] : text.toLowerCase().split(" ").filter(Boolean),
    key: keyText(text),
    isExact,
    kind: DIFFERENCE_KINDS.find((kind) => kind === given.get("kind")),
    column,
    set: table.sets[numberIn("column", "set-") ?? -1],
    cause,
    focus: column ?? table.causeColumns[cause ?? -1],
    sort: (Object.keys(SORTS) as Sort[]).find((sort) => sort === given.get("sort")) ?? "key",
    offset: numberIn("offset") ?? 0,
    size: PAGE_SIZES.find((size) => size === numberIn("size")) ?? PAGE_SIZES[0],
  };
}

const matches = (query: Query, facts: Facts) =>
  (!query.isExact || facts.key === query.key) &&
  (query.kind === undefined || facts.kind === query.kind) &&
  (query.column === undefined || facts.changed.includes(query.column)) &&
  (query.set === undefined || facts.changed.join() === query.set.join()) &&
  (query.cause === undefined || facts.causes.includes(query.cause)) &&
  query.words.every((word) => facts.text.includes(word));

/** Lower comes first, and ties stay in key order. */
function rankOf({ sort, focus, key, words }: Query, facts: Facts, place: number): number {
  if (sort === "key") return words.length > 0 && facts.key === key ? 0 : 1;
  if (sort === "reversed") return -place;
  if (sort === "kind") return DIFFERENCE_KINDS.indexOf(facts.kind);
  if (sort === "columns") return -facts.changed.length;
  const sizes = facts.sizes.flatMap((size, index) =>
    (focus ?? facts.changed[index]) === facts.changed[index] ? (size ?? []) : [],
  );
  if (sizes.length === 0) return Number.MAX_VALUE;
  return Math.max(...sizes) * (sort === "largest" ? -1 : 1);
}

/** Answers queries on entries that are in memory, with all that match. */
export function finderOf(table: Explored, entries: readonly Entry[]): (query: Query) => Entry[] {
  const factsOf = factsIn(table);
  const all = entries.map((entry, place) => ({ entry, place, facts: factsOf(entry) }));
  return (query) =>
    all
      .filter(({ facts }) => matches(query, facts))
      .map(({ entry, facts, place }) => ({ entry, rank: rankOf(query, facts, place) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ entry }) => entry);
}
