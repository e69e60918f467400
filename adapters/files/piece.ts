import { resolve } from "node:path";
import type { Advice, GuessedHeader } from "../contract.js";
import { duckdb } from "../duckdb/dialect.js";
import { at } from "../errors.js";
import type { Column } from "../kinds.js";
import { join, name, type Sql, sql, text } from "../sql.js";
import type { StoredFile } from "./identical/stored.js";
import type { LocalFile, Reading } from "./reading.js";

export interface Field extends Column {
  readonly value: Sql;
}

/** How DuckDB reads a file. Files of one shape are read in one scan. */
export interface Shape {
  /** A table function over a list of paths, whose columns are named by `cell`. */
  scan(paths: Sql): Sql;
  readonly fields: readonly Field[];
  readonly where?: Sql;
}

/** One file, ready for DuckDB. */
export interface Piece extends Pick<StoredFile, "records" | "chunks"> {
  readonly path: string;
  readonly shape: Shape;
  /** Counted by other means than the scan. */
  readonly rows: number;
  /** Rows of empty cells, which the shape's `where` leaves out. */
  readonly emptyRows?: number;
  /** In lower case, the columns of a shared shape that only other files have. */
  readonly lacks?: readonly string[];
  readonly titleLines?: number;
  readonly footerLines?: number;
  /** The key that a snapshot keeps. */
  readonly key?: readonly string[];
  readonly advice?: Advice;
  readonly guessedHeader?: GuessedHeader;
  /** As for `StoredFile`, where the shape's `signature` would tell too much apart. */
  readonly rules?: string;
}

/** Gives a piece for each file, or nothing for a file that has neither rows nor columns. */
export type Reader = (files: readonly LocalFile[], reading: Reading) => Promise<(Piece | undefined)[]>;

/** A `Reader` from a function that reads one file. */
export const oneByOne =
  (read: (file: LocalFile, reading: Reading) => Promise<Piece | undefined>): Reader =>
  async (files, reading) => {
    const pieces = [];
    for (const file of files) pieces.push(await read(file, reading));
    return pieces;
  };

/** Scans name their columns by position, so that no user's column can hide one of DuckDB's own, such as file_index. */
export const cell = (index: number): Sql => name(`c${index}`);

export const cells = (count: number): Sql => join(Array.from({ length: count }, (_, index) => cell(index)));

/** DuckDB takes every path as a pattern. */
export const pathLiteral = (path: string): Sql => text(resolve(path).replace(/[*?[]/g, "[$&]"));

export const pathList = (paths: readonly string[]): Sql => sql`[${join(paths.map(pathLiteral))}]`;

/** Within a scan of several files, the text that belongs to the row's file. */
export function perFile(values: readonly (string | null)[]): Sql {
  const literals = values.map((value) => (value === null ? sql`cast(null as varchar)` : text(value)));
  if (values.every((value) => value === values[0])) return at(literals, 0);
  return sql`[${join(literals)}][cast(file_index as bigint) + 1]`;
}

export function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** Equal for shapes that read alike. */
export const signature = ({ scan, fields, where }: Shape): string =>
  JSON.stringify([
    scan(sql``).render(duckdb),
    where?.render(duckdb),
    fields.map((field) => [field.name, field.type, field.value.render(duckdb)]),
  ]);

/** Names as written, but with a number for one that is empty or repeats. */
export function distinctNames(names: readonly string[], label: string, { warn }: Pick<Reading, "warn">): string[] {
  const given = new Set(names.map((each) => each.toLowerCase()));
  const taken = new Set<string>();
  return names.map((original, index) => {
    const stem = original || `column${index + 1}`;
    const isFree = (each: string) => !taken.has(each) && (each === original || !given.has(each.toLowerCase()));
    let chosen = stem;
    for (let copy = 2; !isFree(chosen); copy++) chosen = `${stem}_${copy}`;
    if (original && chosen !== original)
      warn(`${label} repeats the column name "${original}"; the second is called "${chosen}".`);
    taken.add(chosen);
    return chosen;
  });
}
