/**
 * What a column holds, and the text that `Dialect.text` gives for it. Text must be lossless. Where an engine cannot
 * cheaply keep to the spelling below, any other that the kind's codec reads costs time, never a wrong answer.
 */
export type Kind =
  | "integer" // -12
  | "decimal" // 0.50: exactly `scale` digits after the point; with no declared scale, no trailing zeros
  | "float" // widened to 64 bits, with the digits to read it back: 0.1, 3, 1e+300, NaN, -Infinity; -0 as 0; 3p-1 for 3 × 2^-1
  | "boolean" // 1 or 0
  | "text" // as stored, less the padding of CHAR(n)
  | "uuid" // lower case, with dashes
  | "date" // 2030-01-02
  | "timestamp" // 2030-01-02 03:04:05.5: zoned values in UTC, no zone suffix, no trailing zeros in the fraction
  | "time" // 03:04:05.5
  | "interval" // ISO 8601, or 1 year 2 months 3 days 04:05:06.5
  | "binary" // \x00ff
  | "json" // documents, arrays, structs and maps, as JSON
  | "other" // the engine's lossless text
  | "untyped"; // a cell with no declared type, as written

export interface ColumnType {
  readonly kind: Kind;
  /** The engine's own name for the type, with its length or precision. */
  readonly native: string;
  /** In a snapshot: the engine or file format that the column came from, and its name for the type. */
  readonly declared?: { readonly system: string; readonly native: string };
  /** Width of an integer or float. */
  readonly bits?: number;
  readonly unsigned?: boolean;
  /** An integer that stands in for the boolean which its engine lacks. */
  readonly isFlag?: boolean;
  /** All digits of a decimal. */
  readonly precision?: number;
  /** Declared digits after the point: of a decimal, or of the seconds of a timestamp or time. */
  readonly scale?: number;
  /** A timestamp that names an instant. */
  readonly zoned?: boolean;
  /** CHAR(n), whose trailing spaces are not data. */
  readonly padded?: boolean;
  /** Declared limit, in characters or bytes. */
  readonly maxLength?: number;
  /** A string of 0s and 1s, which must not be read as a decimal number. */
  readonly bitString?: boolean;
  /**
   * How a value is written where its kind does not say: `a,b`, `"a"=>"1"`, WKT or WKB, `[1,2)`. `literal` marks the
   * blobs and nested values that DuckDB exports as `a\x00` and `[a, b]`.
   */
  readonly notation?: "set" | "hstore" | "geometry" | "number range" | "time range" | "literal";
  /** The reference system of a geometry: the column's, or `own` where each value carries one. */
  readonly srid?: string;
  /** What an array, struct or map is made of, for a dialect that has to spell the parts itself. */
  readonly parts?: { readonly shape: "list" | "struct" | "map"; readonly fields: readonly Column[] };
  /** The engine holds the value as text already, as a file reader does with a decimal too wide for its engine. */
  readonly spelled?: boolean;
  /** The declaration does not settle how a value prints, so the dialect has to take more care. */
  readonly irregular?: boolean;
  /** Text that the catalog says is stored as UTF-8, in an engine where each column has its own character set. */
  readonly inUtf8?: boolean;
  /** Such text in a view, where an explicit collation may come with it. */
  readonly inView?: boolean;
  /** Text by its name alone, which may be a number that no text literal equals. */
  readonly mayHoldNumbers?: boolean;
  /** The engine can send the value, but neither hash nor compare it. */
  readonly fetchOnly?: boolean;
  /** A cell of a text file, where an empty one stands for NULL. */
  readonly blankIsNull?: boolean;
  /** Cells of a sheet, where `true` and `false` are booleans and never text. */
  readonly hasBooleans?: boolean;
  /** Text with a decimal comma, where a cell that is a `POINTED_NUMBER` has gained an apostrophe, as in a spreadsheet. */
  readonly marksPoints?: boolean;
  /** A member of a JSON file's records, where a column that mixes strings with other values is of the kind `json`. */
  readonly inJsonFile?: boolean;
}

/** An integer that any engine's `bigint` holds. MySQL's YEAR is none, since a union may clip it. */
export const isSignedInteger = ({ kind, native, unsigned, bits = 128 }: ColumnType): boolean =>
  kind === "integer" && !native.startsWith("year") && !unsigned && bits <= 64;

/** A JSON column of nothing but nulls, which says nothing of its type. */
export const isAllNull = ({ kind, inJsonFile }: ColumnType): boolean => kind === "untyped" && Boolean(inJsonFile);

/** A pattern for digits that a mark groups in threes, or as in India. Any other mix may be an IP address. */
export const groupedDigits = (mark: string): string =>
  `([1-9]\\d{0,2}(${mark}\\d{3})*|[1-9]\\d?(${mark}\\d{2})+)${mark}\\d{3}`;

/** What would be a number if a point were the decimal mark, after any apostrophes. */
export const POINTED_NUMBER = "'*[\\s\\p{Z}]*[-+]?(\\d+\\.\\d*|\\.\\d+)([eE][-+]?\\d+)?[\\s\\p{Z}]*";

export interface Column {
  readonly name: string;
  /** Its name in `Table.from`, where that is another. See `sqlName`. */
  readonly alias?: string;
  readonly type: ColumnType;
  /** Whether a scan may meet NULL in it. */
  readonly nullable: boolean;
  /** For reports, where `nullable` is only cautious: a table's children may drop its NOT NULL, and an expression has none. */
  readonly declared?: "not null" | "nothing";
  /** An ambiguous spelling among its values, and the option that settles it. It is shown if the column differs. */
  readonly doubt?: string;
}

export const isDeclaredNullable = ({ nullable, declared }: Column): boolean => nullable && declared !== "not null";

/** Kinds whose text can be anything, so that it can be read as another kind. */
export const isTextual = ({ kind }: ColumnType): boolean => kind === "text" || kind === "untyped" || kind === "other";
