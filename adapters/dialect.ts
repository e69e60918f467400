import { internalError } from "./errors.js";
import type { Column, ColumnType, Kind } from "./kinds.js";
import type { Repair } from "./repair.js";
import { join, keyword, type Quoting, type Sql, sql, text } from "./sql.js";

export type CellKind = Extract<Kind, "integer" | "decimal" | "boolean" | "date" | "timestamp">;

/** How an engine that holds cells with no declared type finds one for them. */
export interface CellReading {
  fits(value: Sql, kind: CellKind): Sql;
  /** Whether a whole text matches a regular expression, which both RE2 and JavaScript can read. */
  readonly matches?: (value: Sql, pattern: string) => Sql;
  /** A select list that makes a row of each value: its `place` from 0, and the `cell`. */
  readonly stack?: (values: readonly Sql[]) => Sql;
  /** A text as a value of that kind, NULL if it is none. Nothing for a kind that is best left as text. */
  read(value: Sql, kind: Kind): { value: Sql; type: ColumnType } | undefined;
  /** By kind, a branch of a CASE. It takes other plain spellings of such a value, and gives the engine's, with no zeros to trail. */
  readonly respell?: Readonly<Record<"decimal" | "single" | "date" | "timestamp" | "uuid", (value: Sql) => Sql>>;
  /** A user's expression, changed so that it reads texts as numbers and times wherever it uses them so, without rounding. */
  readonly reread?: (code: string, source: CellSource) => Promise<Sql>;
}

/** The table that a user's expression is about. */
export interface CellSource {
  readonly from: Sql;
  readonly columns: readonly Column[];
  /** A column's kind in each source that has it. */
  kindsOf(column: Column): Kind[];
  ask(query: Sql): Promise<(readonly (string | null)[])[]>;
  warn(warning: string): void;
}

/** What makes statistics of large tables cheap. None of it may decide whether rows are equal. */
export interface Sketch {
  /** An aggregate within a quarter or so of `count(distinct value)`. */
  roughDistinct(value: Sql): Sql;
  /** A hash that is not negative. */
  hash(values: readonly Sql[]): Sql;
}

/** Several texts as one, which a join carries for far less. */
export interface Packing {
  /** Never NULL, and equal exactly when all the texts are, NULL being taken as empty. */
  pack(values: readonly Sql[]): Sql;
  /** A list whose items, counted from 1 in square brackets, are the texts. */
  unpack(packed: Sql): Sql;
}

/** How values become text. This is all that an engine has to say. */
export interface Core {
  /** Lossless text in the spelling that `Kind` gives; NULL for NULL. */
  text(value: Sql, type: ColumnType): Sql;
  /** What `=`, `<>` and GROUP BY compare as a text's code points, trailing spaces included. It may be a digest, with no order. */
  exactText(value: Sql): Sql;
}

/** Everyday SQL. An engine lists only what it writes differently from `standard`. */
export interface Syntax extends Quoting {
  /** The value of that type whose text this is. */
  literal(spelling: string, type: ColumnType): Sql;
  /** No part is NULL. The separator may be empty. */
  concat(parts: readonly Sql[], separator: string): Sql;
  /** Drops every trailing occurrence of one character. */
  trimEnd(value: Sql, character: string): Sql;
  /** The length of a text in UTF-8 bytes. */
  byteLength(value: Sql): Sql;
  /** Integer division of a 64-bit number that is not negative. */
  divide(dividend: Sql, divisor: bigint): Sql;
  /** A timestamp with no zone, so many seconds later. */
  addSeconds(value: Sql, seconds: number): Sql;
  /** The query may end in ORDER BY. */
  limit(query: Sql, rows: number): Sql;
  /** One row of expressions, from no table. */
  selectRow(values: Sql): Sql;
  /** The first characters of a text, from an engine that has no SUBSTR. */
  readonly prefix?: (value: Sql, length: number) => Sql;
  /** The most values that IN takes, where the engine has a limit. */
  readonly longestList?: number;
  /** For WHERE: the value is one of these integers. Nothing, for a list that IN can take. */
  readonly inManyIntegers?: (value: Sql, integers: readonly (string | bigint)[]) => Sql | undefined;
  /** Keeps rows in the engine that differ only as `--trim`, `--ignore-case` or `--empty-as-null` allow. */
  readonly folding?: {
    /** Without U+0020 at either end. */
    trim(value: Sql): Sql;
    /** In lower case if the text is all ASCII, whatever the locale, and otherwise as it is. */
    lowerAscii(value: Sql): Sql;
  };
}

export interface LoosePart {
  readonly value: Sql;
  readonly nullable: boolean;
  /** Otherwise it is a length, or a stand-in for a number or a time. */
  readonly isText: boolean;
  /** The column's type, if the value is a stand-in. */
  readonly standsFor?: ColumnType;
}

/** Keeps equal rows on the server. Without it, every row is fetched. */
export interface Checksums {
  /** Lower-case hex of the MD5 of a text's UTF-8 bytes. */
  md5Hex(value: Sql): Sql;
  /** The same for SHA-256. It serves against an engine that has no MD5. */
  readonly sha256Hex?: (value: Sql) => Sql;
  /** `sha256Hex` uses the processor's SHA instructions, which makes it about twice as quick as MD5. */
  readonly prefersSha256?: boolean;
  /** Set by `withoutMd5`. */
  readonly lacksMd5?: boolean;
  /** The first `digits` hex digits, at most 15, as an integer. */
  hexToInt(hex: Sql, digits: number): Sql;
  /** The sum of 60-bit integers, with neither rounding nor overflow. */
  exactSum(value: Sql): Sql;
  /** A length, as a part that `concat` accepts. Where `concat` takes numbers, this saves a cast. */
  lengthText(value: Sql): Sql;
  /** The longest text that the engine can build. Columns that might pass it are hashed on their own first. */
  readonly maxTextBytes?: number;
  /** A faster way to join texts with commas, which writes NULL as nothing. `takes` is not asked. */
  readonly looseConcat?: { takes?(type: ColumnType): boolean; of(parts: readonly Sql[]): Sql };
  /** The same, from an engine that can do with fewer casts. It may give the text as its UTF-8 bytes. */
  readonly directConcat?: {
    /** A cheaper stand-in for the value's text, for which `of` and a spool write the same. That of a text also suits `byteLength`. */
    standIn(value: Sql, type: ColumnType): Sql | undefined;
    of(parts: readonly LoosePart[]): Sql;
  };
  /** The aggregate that joins texts with a semicolon, in the given order. One hash then serves a whole bucket. */
  readonly orderedConcat?: (value: Sql, order: Sql) => Sql;
  /**
   * In its place, from an engine for which sorting is dear: the same in the order that the rows are stored. It fails with
   * `VALUE_TOO_LARGE` on texts that would take too much memory.
   */
  readonly storedConcat?: (value: Sql) => Sql;
  /** From an engine that would work out a subquery's value again for each use: the subquery, kept from being merged. */
  readonly unmerged?: (query: Sql) => Sql;
  /** A 64-bit hash of a text, faster than MD5 and used when every side has one of the same name. */
  readonly nativeHash?: {
    readonly name: string;
    of(value: Sql): Sql;
    /** The same for a row, without joining its fields. Each is a text or a 64-bit integer, and may be NULL. */
    readonly ofFields?: (fields: readonly ({ text: Sql } | { integer: Sql })[]) => Sql;
    /** An integer that no other value of the type has, where that costs less than its text. */
    readonly asInteger?: (value: Sql, type: ColumnType) => Sql | undefined;
  };
  /** Hex of a text's UTF-8 bytes, from an engine that also has SUBSTR and RPAD. It makes buckets of text keys cheap. */
  readonly textHex?: (value: Sql) => Sql;
}

/** Lets an index read one slice or bucket. Without it, keys are hashed, and each step scans the table. */
export interface KeyRanges {
  /**
   * A 64-bit integer that rises with the value: an integer itself, the floor of a decimal, days since 1970 for a date,
   * whole seconds since 1970 for a timestamp, the first eight hex digits of a UUID.
   */
  position(value: Sql, type: ColumnType): Sql | undefined;
  /** From an engine with ordered indexes, LIMIT with OFFSET, LEAST, GREATEST and ROW_NUMBER: keys with no position can be cut into ranges too. */
  readonly ownOrder?: {
    /** An index serves `(a, b) < (1, 2)`, and not the same written with OR. */
    readonly seeksRows: boolean;
    /** It tests each row that an index gives against a list of ranges again, one by one. */
    readonly walksRanges?: boolean;
    /** How many of these rising texts are no greater than the value, for less than nested CASEs cost. Nothing, unless it agrees with `<` on that type. */
    readonly search?: (value: Sql, bounds: readonly Sql[], type: ColumnType) => Sql | undefined;
    readonly rangeJoin?: RangeJoin;
    /** What follows FROM to read only this percentage of a table's pages, and the same ones each time. */
    readonly somePages?: (table: Sql, percent: number) => Sql;
  };
}

/** From an engine that can read a range of its primary key for each row of a list. */
export interface RangeJoin {
  /** Each range is a LATERAL subquery. Otherwise the table follows a STRAIGHT_JOIN. */
  readonly isLateral: boolean;
  /** A subquery whose column `dd_n` counts from 0. */
  series(count: bigint): Sql;
  /** A subquery of rows that each have a number, and then values in the types and collations of these columns of a table. */
  list(table: Sql, columns: readonly Sql[], rows: readonly (readonly Sql[])[]): Sql;
  /** A leading column of the key has this value, written so that the next column still narrows the range. */
  equals(column: Sql, value: Sql): Sql;
  /** As `orderedConcat`, in the order that the rows come. */
  concat(value: Sql): Sql;
}

/** Compares two tables of one database in a join. Without it, they are compared as if on two servers. */
export interface Joins {
  /** Whether `=` between two columns of this type holds exactly when their texts are equal. */
  comparesExactly(type: ColumnType): boolean;
  /** Two values differ, NULL being a value. */
  differs(left: Sql, right: Sql): Sql;
  /** Without FULL JOIN, two checksums are cheaper than a join. */
  readonly fullJoin: boolean;
  /** The most values that one SELECT may give. */
  readonly mostSelected: number;
  /**
   * A short stand-in for a text too long for the engine to group by reliably. Having this function also says that
   * `exactText` has no order, so a dialect whose `exactText` is bytes or a digest needs it even if it never gives one.
   */
  readonly groupingDigest?: (value: Sql, type: ColumnType) => Sql | undefined;
  /** A cheaper `count(distinct value)` for integers known to lie in a narrow range, both ends included. */
  readonly countDistinctBetween?: (value: Sql, low: bigint, high: bigint) => Sql;
  /** Sets with a bit for each integer of such a range. `of` is an aggregate. */
  readonly bitSets?: {
    of(value: Sql, low: bigint, high: bigint): Sql;
    size(set: Sql): Sql;
    union(one: Sql, other: Sql): Sql;
  };
  /** Equal for equal values, and seldom for others. It may show that values differ, but never that they are equal. */
  readonly quickHash?: (values: readonly Sql[]) => Sql;
  /** How many rows meet a condition, where that is quicker than a sum of flags. */
  readonly countIf?: (condition: Sql) => Sql;
  /** From an engine that reads text files. */
  readonly packing?: Packing;
}

/** Figures about columns. Without it, they are taken in standard SQL. */
export interface Statistics {
  /** A number of any type as a 64-bit float. */
  double(value: Sql, type: ColumnType): Sql;
  readonly decimalsHoldNaN?: boolean;
  /** SUM is exact for decimals with no declared scale too. */
  readonly sumsAnyDecimal?: boolean;
  /** Without it, statistics take cells with no declared type as text. */
  readonly cells?: CellReading;
  /** Without it, statistics count every distinct value and sample by MD5. */
  readonly sketch?: Sketch;
}

/** Result tables and repair scripts. */
export interface Writing {
  /** The type of a column for text of any length, unless that is `varchar`. */
  readonly textType?: string;
  /** Without it, `-o sql` is refused for this engine. */
  readonly repair?: () => Promise<Repair>;
}

/** Recognises one database behind two addresses, and a table that was written to since a run was interrupted. */
export interface Identity {
  /** A text that is the same for two sessions exactly when a table's path means one table to both, whatever their addresses. */
  readonly whereAmI?: Sql;
  /** From a row store that has REPEAT: a query of about how many bytes a table's rows take up. It scans nothing. */
  readonly storedBytes?: (path: readonly string[]) => Sql;
  /** Queries, none of them a scan, whose answers change when a table is written to. Equal answers prove nothing. */
  readonly signsOfWrites?: (path: readonly string[]) => readonly Sql[];
  /** A query that is denied to a login from which the catalog may hide some of a schema's tables. It may fail otherwise too. */
  readonly probeOfAllTables?: (schema: readonly string[]) => Sql;
  /** A query for the names of a schema's views, materialized ones included, unless INFORMATION_SCHEMA.TABLES has them. */
  readonly views?: (schema: readonly string[]) => Sql;
}

/** How one engine writes the expressions that the shared queries are made of. `defineDialect` makes one. */
export interface Dialect extends Core, Syntax, Checksums, KeyRanges, Joins, Statistics, Writing, Identity {
  /** A count or a sum as text. */
  integerText(value: Sql): Sql;
  /** The engine has no `Checksums`, so no query may ask for a hash. */
  readonly lacksChecksums?: boolean;
}

/** A function for each kind of column that needs its own. */
export type ByKind<From, To = Sql> = { readonly [K in Kind]?: (from: From, type: ColumnType) => To };

/** The core, and the capabilities that the engine has. Within one, what is left out is as in `standard`. */
export interface DialectDefinition extends Core, Partial<Syntax> {
  readonly checksums?: Pick<Checksums, "hexToInt"> & Partial<Checksums>;
  readonly keyRanges?: ByKind<Sql, Sql | undefined>;
  readonly joins?: Partial<Joins>;
  readonly statistics?: Partial<Statistics>;
  readonly writing?: Writing;
  readonly identity?: Identity;
}

/** A `text` or `literal` that takes the function for the type's kind. */
export const byKind =
  <From>(cases: ByKind<From> & { default(from: From, type: ColumnType): Sql }) =>
  (from: From, type: ColumnType): Sql =>
    (cases[type.kind] ?? cases.default)(from, type);

/** `Joins.differs` without IS DISTINCT FROM. It is never NULL. */
export const differsByCase = (left: Sql, right: Sql): Sql =>
  sql`case when ${left} = ${right} or (${left} is null and ${right} is null) then 0 else 1 end = 1`;

export const doubling =
  (mark: string) =>
  (content: string): string =>
    mark + content.replaceAll(mark, mark + mark) + mark;

const NATIVELY_EXACT = new Set(["integer", "decimal", "boolean", "uuid", "date", "timestamp", "time"]);

/** What most engines accept. */
export const standard: Omit<Dialect, "hexToInt"> = {
  quoteName: doubling('"'),
  quoteText: doubling("'"),
  text: (value, { kind }) =>
    kind === "boolean"
      ? sql`case when ${value} then '1' when not ${value} then '0' end`
      : sql`cast(${value} as varchar)`,
  literal: (spelling, type) =>
    type.kind === "text" ? text(spelling) : sql`cast(${text(spelling)} as ${keyword(type.native)})`,
  integerText: (value) => sql`cast(${value} as varchar)`,
  lengthText: (value) => value,
  concat: (parts, separator) => sql`concat_ws(${text(separator)}, ${join(parts)})`,
  trimEnd: (value, character) => sql`rtrim(${value}, ${text(character)})`,
  byteLength: (value) => sql`octet_length(${value})`,
  md5Hex: (value) => sql`md5(${value})`,
  exactSum: (value) => sql`sum(cast(${value} as decimal(38, 0)))`,
  divide: (dividend, divisor) => sql`(${dividend}) / ${divisor}`,
  position: (value, { kind }) => (kind === "integer" ? sql`cast(${value} as bigint)` : undefined),
  exactText: (value) => value,
  comparesExactly: ({ kind }) => NATIVELY_EXACT.has(kind),
  differs: (left, right) => sql`${left} is distinct from ${right}`,
  addSeconds: (value, seconds) => sql`${value} + interval ${text(String(seconds))} second`,
  limit: (query, rows) => sql`${query} limit ${rows}`,
  selectRow: (values) => sql`select ${values}`,
  double: (value) => sql`cast(${value} as double precision)`,
  mostSelected: 1600,
  fullJoin: true,
};

const NO_JOINS = { fullJoin: false, comparesExactly: () => false, differs: differsByCase };

function hexToInt(): never {
  throw internalError("A hash was asked of an engine that has no checksums.");
}

export function defineDialect(definition: DialectDefinition): Dialect {
  const { checksums, keyRanges, joins = NO_JOINS, statistics, writing, identity, ...core } = definition;
  const integerText = (value: Sql) => core.text(value, { kind: "integer", native: "bigint" });
  return {
    ...standard,
    ...core,
    integerText,
    lengthText: integerText,
    position: (value, type) => keyRanges?.[type.kind]?.(value, type),
    ...(checksums ?? { lacksChecksums: true, hexToInt }),
    ...joins,
    ...statistics,
    ...writing,
    ...identity,
  };
}

/** The dialect with the first half of a SHA-256 in the place of each MD5. */
export function withoutMd5(dialect: Dialect): Dialect {
  const { sha256Hex } = dialect;
  if (!sha256Hex) throw internalError("SHA-256 was asked of an engine that has none.");
  return { ...dialect, lacksMd5: true, md5Hex: (value) => sql`substr(${sha256Hex(value)}, 1, 32)` };
}

/** Drops the trailing zeros of a text that is sure to hold a point, and then the point if nothing follows it. */
export const trimFraction = ({ trimEnd }: Pick<Dialect, "trimEnd">, value: Sql): Sql =>
  trimEnd(trimEnd(value, "0"), ".");

/** The first so many characters of a text. */
export const leading = ({ prefix }: Pick<Dialect, "prefix">, value: Sql, length: number): Sql =>
  prefix?.(value, length) ?? sql`substr(${value}, 1, ${length})`;
