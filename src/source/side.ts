import { existsSync, realpathSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Table } from "../../adapters/contract.js";
import type { Dialect } from "../../adapters/dialect.js";
import type { ColumnType } from "../../adapters/kinds.js";
import { allOf, type Sql, sql } from "../../adapters/sql.js";
import type { RowReason } from "../model/ledger.js";
import type { Link } from "../runtime/link.js";

/** An opened source. */
export interface Side {
  readonly name: string;
  /** For reports: the engine, `file` or `memory`. */
  readonly engine: string;
  /** For reports: the table's name or the file's path. */
  readonly title: string;
  /** The titles of the tables or files whose union it is. */
  readonly shards?: readonly string[];
  readonly link: Link;
  readonly dialect: Dialect;
  readonly table: Table;
  /** Conditions that every query of this side carries. */
  readonly filters: readonly Sql[];
  /** What follows FROM for all rows, where `table.from` may have the filters inside it. */
  readonly unfiltered?: Sql;
  /** Why rows are left out, for the ledger. */
  readonly restrictions: readonly RowReason[];
  /** The rows of the source before any filter, by a count that does not depend on reading them, where one is cheap. */
  countStored(signal: AbortSignal): Promise<number> | number | undefined;
  /** Its `expr` and `timezone`, as they would be typed. With any, `table.from` is a query. */
  readonly transformations?: readonly string[];
  /** The columns that those give. */
  readonly computed?: readonly string[];
}

/** A value's own lossless text. */
export const textOf = (dialect: Dialect, value: Sql, type: ColumnType): Sql =>
  type.spelled ? value : dialect.text(value, type);

/** FROM and WHERE for a side's rows. The table keeps its own name, which a user's filter may mention. */
export function rowsOf(side: Side, ...conditions: Sql[]): Sql {
  const all = [...side.filters, ...conditions];
  return all.length ? sql`from ${side.table.from} where ${allOf(all)}` : sql`from ${side.table.from}`;
}

/** A side's files, if its rows are theirs and no others. */
export const storedOf = ({ table, filters, link }: Side): Table["stored"] =>
  table.stored?.from === table.from && filters.length === 0 && !link.connection.isRemote ? table.stored : undefined;

/** The side with only the rows that meet a condition, and the reason written down. */
export const restricted = (side: Side, reason: RowReason, condition: Sql | undefined): Side =>
  condition ? { ...side, filters: [...side.filters, condition], restrictions: [...side.restrictions, reason] } : side;

/** A file that changes between two scans would give rows from both of its versions. */
export function assertUnchanged(sides: readonly Side[]): void {
  const error = sides.map(({ table }) => table.changeError?.()).find(Boolean);
  if (error) throw error;
}

type Located = Pick<Side, "link" | "table">;

/** A label without what may differ between two ways to one table: a path's spelling, or a default database. */
function serverOf({ link, table }: Located): string {
  const place = link.connection.label.replace(/^\S+ (at )?/, "");
  if (existsSync(place)) return realpathSync(place);
  const address = place.replace(/^(127\.0\.0\.1|::1):/, "localhost:");
  return table.path?.length === 3 ? address.replace(/(?<=\w)\/[^:]*$/, "") : address;
}

/** Whether two sides are one table of one server, under whatever names and logins. */
export const isOneTable = (a: Located, b: Located): boolean =>
  a.table.path !== undefined && isDeepStrictEqual(a.table.path, b.table.path) && serverOf(a) === serverOf(b);
