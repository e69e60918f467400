import type { Difference } from "../../../model/result.js";
import { csvLine } from "../../export/sheet.js";
import { changesHeader, identityOf, type Layout, savedLines } from "../change-table.js";

/** A difference as the explorer holds it. */
export interface Entry extends Difference {
  /** The places of its causes among the result's. */
  causes?: number[];
}

/** One comparison, as the explorer knows it. Queries name columns, sets and causes by their places here. */
export interface Explored extends Layout {
  /** The bars of the UpSet plot, as places in `columns`, in ascending order. */
  readonly sets: readonly (readonly number[])[];
  /** For each cause, the place of its column. */
  readonly causeColumns: readonly number[];
  /** Whether any row changed, and so the table needs a line for each changed column. */
  readonly hasChanges: boolean;
}

/** What the page's script is told: the entries, or the comparison's place in the run that the server keeps. */
export type Embedded = { readonly table: Explored } & (
  | { readonly entries: readonly Entry[] }
  | { readonly part: number }
);

/** What queries look at in an entry. The saved page and the store on disk filter and sort on the same. */
export interface Facts {
  readonly kind: Difference["kind"];
  readonly key: string;
  /** In lower case: the key, the values, and the names of the changed columns. */
  readonly text: string;
  /** Places in `columns`, in ascending order. */
  readonly changed: readonly number[];
  /** For each changed column, how far its numbers lie apart. */
  readonly sizes: readonly (number | null)[];
  readonly causes: readonly number[];
}

/** The parts of a key are typed with commas between them, and may have a space after each. */
export const keyText = (typed: string): string => typed.replaceAll(", ", ",");

function sizeOf(values: readonly (string | null | undefined)[]): number | null {
  const numbers = values.map((value) => (value?.trim() ? Number(value) : Number.NaN));
  const size = Math.max(...numbers) - Math.min(...numbers);
  return Number.isFinite(size) ? size : null;
}

export function factsIn(table: Layout): (entry: Entry) => Facts {
  const places = new Map(table.columns.map((column, place) => [column, place]));
  const placeOf = (column: string) => places.get(column) ?? -1;
  return ({ kind, key, values, causes = [] }) => {
    const rows = Object.values(values);
    const [first = {}] = rows;
    const names = kind === "changed" ? Object.keys(first).sort((a, b) => placeOf(a) - placeOf(b)) : [];
    const identity = identityOf(table).map((column) => (table.key.length > 0 ? key : first)[column] ?? "NULL");
    const texts = [...identity, ...names];
    for (const row of rows) for (const value of Object.values(row)) texts.push(value ?? "NULL");
    return {
      kind,
      key: keyText(identity.join(",")),
      text: texts.join(" ").toLowerCase(),
      changed: names.map(placeOf),
      sizes: names.map((column) => sizeOf(rows.map((row) => row[column]))),
      causes,
    };
  };
}

export const csvHeader = (table: Layout): string =>
  csvLine(
    changesHeader(
      identityOf(table),
      table.sources.map(({ name }) => name),
    ),
  );

/** The lines that the CSV report has for these entries. */
export const csvLines = (table: Layout, entries: readonly Entry[]): string =>
  entries.flatMap((entry) => savedLines(table, entry).map((line) => csvLine(line))).join("");
