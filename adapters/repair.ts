import type { ColumnType } from "./kinds.js";
import type { Sql } from "./sql.js";

type Row = readonly (string | null)[];

export type Verb = "DELETE" | "UPDATE" | "INSERT";

/** Takes something out of the way for the length of a transaction, and puts it back. */
export interface Suspension {
  readonly before: Sql;
  readonly after: Sql;
}

/** A foreign key. Tables are named by schema and name. */
export interface Reference {
  readonly name: string;
  readonly child: readonly string[];
  readonly columns: readonly string[];
  readonly parent: readonly string[];
  readonly parentColumns: readonly string[];
  /** CASCADE, SET NULL or SET DEFAULT. Absent where the engine refuses the change instead. */
  readonly onDelete?: string;
  readonly onUpdate?: string;
  readonly suspension?: Suspension;
}

/** A primary key, or a unique constraint or index, that is checked row by row. */
export interface Unique {
  /** Those that it holds, or that its expressions read. */
  readonly columns: readonly string[];
  /** Those that decide whether a row is in a partial index. */
  readonly deciding?: readonly string[];
  readonly nullsMayClash?: boolean;
}

/** A trigger, or a rule. */
export interface Trigger {
  /** Such as `the trigger audit on orders`. */
  readonly title: string;
  readonly verbs: readonly string[];
  readonly suspension?: Suspension;
}

export interface TargetColumn {
  readonly name: string;
  readonly isGenerated: boolean;
  /** It is NOT NULL and has no default. */
  readonly isRequired: boolean;
  /** An UPDATE that does not mention it sets it. */
  readonly setsItself?: boolean;
  /** What an UPDATE of it needs. */
  readonly suspension?: Suspension;
  /** Absent where it holds all of Unicode, or no text. */
  readonly charset?: string;
}

/** What numbers a column, and does not follow the values that the column is given. */
export interface Sequence {
  readonly column: string;
  /** Holds if it may yet give a value that is in the column. */
  readonly isBehind: Sql;
  /** It never goes back. */
  readonly moveOn: Sql;
}

/** What the catalog says of a table that is to be written to. */
export interface Target {
  /** Why no script can mend it, such as `is a view`. */
  readonly obstacle?: string;
  /** The other tables that may hold its rows: its partitions and heirs, or what a view reads. */
  readonly parts?: readonly (readonly string[])[];
  readonly columns: readonly TargetColumn[];
  readonly uniques: readonly Unique[];
  /** From it and to it, except those that can wait for the commit. */
  readonly references: readonly Reference[];
  readonly triggers: readonly Trigger[];
  /** What follows WHERE to take only one of the rows that meet a condition. */
  onlyOne(condition: Sql): Sql;
  /** Where the catalog hides things from some logins: holds if the one that runs the script sees more in its way. */
  seesMore?(verbs: readonly Verb[], checksKeys: boolean): Sql;
}

export type Ask = (query: Sql) => Promise<Row[]>;

/** A rendered statement for one row. */
export interface Change {
  readonly statement: string;
  /** What follows FROM to find the row. An INSERT has none. */
  readonly row?: string;
  /** Why the script stops, unless the statement changes exactly one row. */
  readonly reason: string;
}

/**
 * How one engine spells a script that mends tables. A person reads it, and the engine's own client runs it. Clients go
 * on after an error, so where an error leaves the transaction open, each change and check counts itself as passed.
 */
export interface Repair {
  describe(path: readonly string[], ask: Ask): Promise<Target>;
  sequences(path: readonly string[], ask: Ask): Promise<Sequence[]>;

  /** A text with no control character in it, since clients and terminals act on those. */
  quoteText(text: string): string;
  /** The value with that spelling, to be stored in such a column. Nothing if the column would refuse or alter it. */
  value(spelling: string, type: ColumnType, from: ColumnType): Sql | undefined;
  /** What the column would make of a value, where only the engine can tell. Documents and its own types are always asked about. */
  stored?(value: Sql, spelling: string, type: ColumnType, column: TargetColumn): Sql | undefined;
  /** Holds for a cell that has this text, where `Dialect.text` uses functions that the engine's client lacks. */
  holds?(cell: Sql, spelling: string, type: ColumnType): Sql;

  /** Opens the transaction, in a session that spells values as ours do and refuses what does not fit. */
  readonly opening: readonly Sql[];
  /** Where they are not the standard's. */
  readonly statements?: Partial<Statements>;
  /** The statement, with what checks that it changed one row. The reason is a literal here. */
  changeOne(change: Change): string[];
  /** Fails with the reason if the condition holds. Both are rendered already. */
  stopIf(condition: string, reason: string): string;
  /** Runs the checks that were put off, so that suspensions can end. */
  readonly settling?: Sql;
  /** Moves the sequences on and commits, if so many changes and checks have passed. Otherwise it rolls back. */
  closing(passed: number, sequences: readonly Sql[]): Sql[];

  /** When foreign keys are checked, if not as each statement ends: `never` in a script, or against `committed` children. */
  readonly keyChecks?: "never" | "committed";
  /** Where foreign keys have no suspension of their own: one for them all. */
  readonly withoutKeys?: Suspension;
  /** Holds where the login that runs the script may not see every row of a table. */
  readonly hidesRows?: (table: Sql) => Sql;
  /** A statement that runs the one in this text. It is the only way to escape a control character in a name. */
  readonly execute?: (statement: Sql) => Sql;
}

export interface Statements {
  insert(table: Sql, columns: Sql, values: Sql): Sql;
  update(table: Sql, assignments: Sql, condition: Sql): Sql;
  delete(table: Sql, condition: Sql): Sql;
}

export const CONTROL_CHARACTER = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/u;

const AROUND_CONTROLS = new RegExp(`(${CONTROL_CHARACTER.source})`, "u");

/** A text as quoted pieces, between which a function such as `chr` gives each control character. */
export const piecesOf = (value: string, character: string): string[] =>
  value
    .split(AROUND_CONTROLS)
    .map((piece, index) => (index % 2 ? `${character}(${piece.charCodeAt(0)})` : `'${piece.replaceAll("'", "''")}'`));

/** For an engine's last check, whose failure follows the one that says why. */
export const ROLLED_BACK = "Nothing was changed: an earlier statement failed";

export const actionOf = (rule: string | null | undefined): string | undefined =>
  rule && /^(CASCADE|SET )/.test(rule) ? rule : undefined;

/** The rows of a catalog query, by their first cell. */
export function grouped(rows: readonly Row[]): { first: Row; cells(index: number): string[] }[] {
  return [...new Map(rows.map((row) => [row[0], row])).values()].map((first) => ({
    first,
    cells: (index) => rows.flatMap((row) => (row[0] === first[0] ? (row[index] ?? []) : [])),
  }));
}

/** MySQL's dates with a zero in them, and its impossible ones, which no other engine holds. */
export function isCalendarDate(spelling: string): boolean {
  const [day] = /^\d{4}-\d\d-\d\d(?!.*BC)/.exec(spelling) ?? [];
  return day === undefined || (!day.startsWith("0000") && new Date(day).toJSON()?.startsWith(day));
}

/** Whether a time is past midnight at either end, as MySQL's may be. */
export const isOffTheClock = (spelling: string): boolean => !/^(([01]\d|2[0-3]):|24:00:00$)/.test(spelling);
