import { getHeapStatistics } from "node:v8";
import { at } from "../../../../adapters/errors.js";
import type { RowDifference } from "../../../diff/judge/differences.js";
import type { Difference, Result } from "../../../model/result.js";
import type { Listing } from "../listing.js";
import { agreeingSources } from "../row-sections.js";
import {
  AFTER,
  BEFORE,
  type Cell,
  FAINT,
  HEADER,
  LONGEST_CELL,
  MOST_COLUMNS,
  MOST_ROWS,
  textCell,
  valueCell,
} from "./cells.js";

const KINDS = ["removed", "added", "changed"] as const;
const NUMERIC = ["integer", "decimal", "float"];

/** A workbook is built in memory, so all its lists together may hold this much. */
export interface Room {
  readonly cells: number;
  readonly characters: number;
}

const HEAP_BYTES = getHeapStatistics().heap_size_limit;

/** Enough for three columns to reach Excel's last row, unless Node has less than 2 GB. */
export const ROOM: Room = {
  cells: Math.min(3_200_000, HEAP_BYTES / 640),
  characters: Math.min(64_000_000, HEAP_BYTES / 32),
};

/** A saved result lacks the cells that did not change. */
type Value = string | null | undefined;

interface Found extends Pick<RowDifference, "kind" | "changed"> {
  readonly rows: readonly (readonly Value[] | null)[];
}

/** The differences of one kind in one table, as a sheet. */
export interface RowSheet {
  readonly result: Result;
  readonly kind: Difference["kind"];
  /** With the header. */
  readonly data: Cell[][];
  /** How many differences it holds. */
  listed: number;
  /** What ended it early. */
  limit?: "rows" | "room";
  cutCells: number;
  readonly cutColumns: number;
}

interface Field {
  readonly title: string;
  /** Its place among the key and the other columns. */
  readonly column: number;
  /** Set where each source has a field of its own. */
  readonly side?: number;
}

function fieldsOf({ key, columns, sources, changed_columns }: Result, kind: Difference["kind"]): Field[] {
  return [...key, ...columns].flatMap((name, column) =>
    kind === "changed" && Object.hasOwn(changed_columns, name)
      ? sources.map((source, side) => ({ title: `${name} (${source.name})`, column, side }))
      : { title: name, column },
  );
}

async function* foundIn({ result, outcome, differences }: Listing): AsyncGenerator<readonly Found[]> {
  if (outcome) return yield* outcome.differences.all();
  const names = [...result.key, ...result.columns];
  const saved = ({ kind, key, values }: Difference): Found => {
    const sides = result.sources.map(({ name }) =>
      Object.hasOwn(values, name) ? new Map(Object.entries({ ...key, ...values[name] })) : null,
    );
    return {
      kind,
      rows: sides.map((cells) => cells && names.map((name) => cells.get(name))),
      changed: names.flatMap((name, column) => (column >= result.key.length && sides[0]?.has(name) ? column : [])),
    };
  };
  for await (const batch of differences()) yield batch.map(saved);
}

/** Gives a sheet, and what adds a difference to it while there is room. */
function openSheet({ result, outcome }: Listing, kind: Difference["kind"], room: Room) {
  const names = result.sources.map(({ name }) => name);
  const labels = kind !== "changed" && names.length > 2 ? ["Missing from", "In"] : [];
  const all = fieldsOf(result, kind);
  const fields = all.slice(0, MOST_COLUMNS - labels.length);
  const header = [...labels, ...fields.map(({ title }) => title)].map((title) => textCell(title, HEADER));
  const sheet: RowSheet = {
    result,
    kind,
    data: [header],
    listed: 0,
    cutCells: 0,
    cutColumns: all.length - fields.length,
  };
  // Text files declare no types, and a saved result has none, so their cells stay text.
  const isNumber = (outcome?.plan.columns ?? []).map(({ columns }) => {
    const declared = columns.map(({ type }) => type.kind).filter((type) => type !== "untyped");
    return declared.length > 0 && declared.every((type) => NUMERIC.includes(type));
  });
  let characters = 0;

  const lineOf = ({ rows, changed }: Found, shown: number): Cell[] =>
    fields.map(({ column, side }) => {
      const value = rows[side ?? shown]?.[column];
      if (value === undefined) return textCell("…", FAINT);
      characters += Math.min(value?.length ?? 0, LONGEST_CELL);
      if (value && value.length > LONGEST_CELL) sheet.cutCells += 1;
      const isMarked = side !== undefined && changed.includes(column);
      return valueCell(value, isNumber[column] ?? false, isMarked ? (side === 0 ? BEFORE : AFTER) : undefined);
    });

  function linesOf(found: Found): Cell[][] {
    if (labels.length === 0) return [lineOf(found, found.rows.findIndex(Boolean))];
    const rowOf = (name: string) => found.rows[names.indexOf(name)];
    const lacking = textCell(names.filter((name) => !rowOf(name)).join(", "));
    // The sources that have the row may still disagree on it.
    return agreeingSources(names.filter(rowOf), rowOf).map((group) => [
      lacking,
      textCell(group.join(", ")),
      ...lineOf(found, names.indexOf(at(group, 0))),
    ]);
  }

  function add(found: Found): void {
    if (sheet.data.length * header.length > room.cells || characters > room.characters) sheet.limit ??= "room";
    if (sheet.limit) return;
    const lines = linesOf(found);
    if (sheet.data.length + lines.length > MOST_ROWS) sheet.limit = "rows";
    else {
      sheet.data.push(...lines);
      sheet.listed += 1;
    }
  }
  return { sheet, add, characters: () => characters };
}

/** The most cells that a list may have, so that short lists are whole and the long ones share the rest evenly. */
function fairShare(needs: readonly number[], room: number): number {
  let left = room;
  for (const [index, need] of needs.toSorted((a, b) => a - b).entries()) {
    const share = left / (needs.length - index);
    if (need > share) return share;
    left -= need;
  }
  return room;
}

/** A sheet for each kind of difference that each table has. */
export async function rowSheets(listings: readonly Listing[], room: Room): Promise<RowSheet[]> {
  const kindsOf = ({ rows }: Result) => KINDS.filter((kind) => rows[kind] > 0);
  const needs = listings.flatMap(({ result }) =>
    kindsOf(result).map((kind) => Math.min(result.rows[kind], MOST_ROWS) * fieldsOf(result, kind).length),
  );
  const cells = fairShare(needs, room.cells);
  const sheets: RowSheet[] = [];
  let charactersLeft = room.characters;
  for (const listing of listings) {
    const characters = charactersLeft / (needs.length - sheets.length);
    const lists = kindsOf(listing.result).map((kind) => openSheet(listing, kind, { cells, characters }));
    for await (const batch of lists.length > 0 ? foundIn(listing) : []) {
      for (const found of batch) lists.find(({ sheet }) => sheet.kind === found.kind)?.add(found);
      if (lists.every(({ sheet }) => sheet.limit)) break;
    }
    for (const list of lists) charactersLeft -= list.characters();
    sheets.push(...lists.map(({ sheet }) => sheet));
  }
  return sheets;
}
