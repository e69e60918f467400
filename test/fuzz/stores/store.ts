import type { KindName, Value } from "../kinds.js";
import type { Random } from "../random.js";

/** A column has its own type, or is declared as text, or is the untyped cells of a text file. */
export type Form = "typed" | "text" | "cells";

export interface TableColumn {
  name: string;
  kind: KindName;
  scale: number;
  isKey: boolean;
  /** A float of 32 bits, in a store that has them. */
  isSingle?: boolean;
}

export interface Table {
  name: string;
  columns: TableColumn[];
  key: string[];
  index?: "primary key" | "index";
  rows: Value[][];
  title?: string[];
  options: Record<string, unknown>;
}

export type Location = { database: string; table: string } | { path: string } | { rows: object[] };

/** An engine or a file format. */
export interface Store {
  name: string;
  weight: number;
  formOf(kind: KindName): Form;
  quote(name: string): string;
  holds?(columns: readonly { name: string }[], cellLength: number): boolean;
  /** Writes the table, in place of an earlier one of its name. `folder` is empty, and is this table's own. */
  write(table: Table, folder: string, random: Random): Promise<Location>;
  /** Makes the table hold these rows, by writing to only those that differ. */
  update?(table: Table): Promise<void>;
  close?(): Promise<void> | void;
  /** Its tables share a connection, so they can be joined. */
  isDatabase?: boolean;
  hasIndexes?: boolean;
  /** Each column has the type that it is given, down to a decimal's scale. */
  declaresTypes?: boolean;
  /** A column's type comes from its values. */
  infersTypes?: boolean;
  /** Its numbers have no declared type, and are read as the other side's. */
  isLoose?: boolean;
  /** It takes the options for reading CSV. */
  isDelimited?: boolean;
  /** Rows are read in the order that they were written, so `head` is foreseeable. */
  keepsOrder?: boolean;
}

export const doubleQuoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Types all kinds but these, which it keeps as text. */
export const typedExcept =
  (...kinds: KindName[]) =>
  (kind: KindName): Form =>
    kinds.includes(kind) ? "text" : "typed";

/** The table cut into a few, in order. None is empty unless the table is. */
export function split(table: Table, random: Random): Table[] {
  const size = Math.ceil(table.rows.length / random.integer(1, 3));
  if (size === 0) return [table];
  return Array.from({ length: Math.ceil(table.rows.length / size) }, (_, part) => ({
    ...table,
    rows: table.rows.slice(part * size, (part + 1) * size),
  }));
}
