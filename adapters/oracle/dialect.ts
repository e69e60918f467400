import { bitsFor } from "../declaration.js";
import { byKind, type Dialect, defineDialect, differsByCase, standard, trimFraction } from "../dialect.js";
import { DiffError } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { asIs, concatByBars, divideByRemainder, hexDigits, shortFloatText } from "../spellings.js";
import { type Sql, sql, text } from "../sql.js";

/** A column of a result, as the driver describes it. */
export interface Metadata {
  readonly name: string;
  readonly dbType: { readonly columnTypeName: string };
  readonly nullable: boolean;
  readonly precision?: number;
  readonly scale?: number;
  /** The declared length: in characters for a national type or one declared so, whatever the name says. */
  readonly byteSize?: number;
}

/** Types that SQL can neither hash nor compare. */
const LARGE: Record<string, ColumnType["kind"]> = {
  CLOB: "text",
  NCLOB: "text",
  LONG: "text",
  BLOB: "binary",
  "LONG RAW": "binary",
  JSON: "json",
  VECTOR: "json",
  XMLTYPE: "other",
};

function numberType(precision: number, scale: number): ColumnType {
  // FLOAT is a decimal here, and has a scale of -127, as a bare NUMBER does.
  if (precision === 0 || scale === -127 || scale > 37) return { kind: "decimal", native: "NUMBER" };
  const native = `NUMBER(${precision}, ${scale})`;
  return scale === 0
    ? { kind: "integer", native, bits: bitsFor(precision) }
    : { kind: "decimal", native, precision, scale };
}

export function columnType({ dbType, precision = 0, scale = 0, byteSize = 0 }: Metadata, isUtf8: boolean): ColumnType {
  const base = dbType.columnTypeName;
  const large = LARGE[base];
  if (large) return { kind: large, native: base, fetchOnly: true };
  const sized = { native: `${base}(${byteSize})`, maxLength: byteSize };
  switch (base) {
    case "NUMBER":
      return numberType(precision, scale);
    case "BINARY_FLOAT":
    case "BINARY_DOUBLE":
      return { kind: "float", native: base, bits: base === "BINARY_FLOAT" ? 32 : 64 };
    case "BOOLEAN":
      return { kind: "boolean", native: base };
    case "CHAR":
    case "VARCHAR2":
      return { kind: "text", ...sized, padded: base === "CHAR", fetchOnly: byteSize > 4000 };
    case "NCHAR":
    case "NVARCHAR2":
      // Converting these for a checksum must neither lose characters nor pass 4,000 bytes, at three to each.
      return { kind: "text", ...sized, padded: base === "NCHAR", fetchOnly: !isUtf8 || byteSize > 1333 };
    case "RAW":
      return { kind: "binary", ...sized, fetchOnly: byteSize >= 2000 };
    case "DATE":
      return { kind: "timestamp", native: base, scale: 0 };
    case "TIMESTAMP":
    case "TIMESTAMP WITH TIME ZONE":
    case "TIMESTAMP WITH LOCAL TIME ZONE":
      // The driver gives the digits of the fraction as the precision.
      return { kind: "timestamp", native: base, scale: precision, zoned: base !== "TIMESTAMP" };
    default:
      return { kind: base.startsWith("INTERVAL") ? "interval" : "other", native: base };
  }
}

const asText = (value: Sql) => sql`to_char(${value}, 'TM9')`;
const fixedPoint = (value: Sql, whole: number, places: number) =>
  sql`to_char(${value}, ${text(`FM${"9".repeat(Math.max(whole - 1, 0))}0.${"0".repeat(places)}`)})`;

function decimalText(value: Sql, { precision = 0, scale = 0 }: ColumnType): Sql {
  if (scale <= 0) return sql`regexp_replace(${asText(value)}, '^(-?)\\.', '\\10.')`; // a half prints as .5
  // NUMBER(*, s) passes for 38 digits but holds more, which would all print as ####. The cast refuses them.
  return fixedPoint(precision === 38 ? sql`cast(${value} as number(38, ${scale}))` : value, precision - scale, scale);
}

/**
 * Stands for empty text or bytes until the connection has read it, since they would arrive as NULL. It is short enough
 * for the room that a CHAR(1) has in a row's text.
 */
export const EMPTY = "~dd:empty~7q";

const orEmpty = (lob: Sql, empty: Sql) => sql`case when length(${lob}) = 0 then ${empty} else ${lob} end`;

function characterText(value: Sql, { native, fetchOnly, padded }: ColumnType): Sql {
  if (native === "CLOB") return orEmpty(value, sql`to_clob(${text(EMPTY)})`);
  if (native === "NCLOB") return orEmpty(value, sql`to_nclob(${text(EMPTY)})`);
  const own = native.startsWith("N") && !fetchOnly ? sql`to_char(${value})` : value;
  return padded ? sql`nvl2(${value}, nvl(rtrim(${own}), ${text(EMPTY)}), null)` : own;
}

function binaryText(value: Sql, { native, fetchOnly }: ColumnType): Sql {
  if (!fetchOnly) return sql`nvl2(${value}, '\\x' || lower(rawtohex(${value})), null)`;
  // The connection spells the bytes of a long value.
  return native === "BLOB"
    ? orEmpty(value, sql`to_blob(hextoraw(${text(Buffer.from(EMPTY).toString("hex"))}))`)
    : value;
}

const TIMESTAMP = "YYYY-MM-DD HH24:MI:SS";

function timestampText(value: Sql, type: ColumnType): Sql {
  const inUtc = type.zoned ? sql`sys_extract_utc(${value})` : sql`cast(${value} as timestamp(9))`;
  const digits = trimFraction(standard, sql`to_char(${inUtc}, ${text(`${TIMESTAMP}.FF9`)})`);
  return sql`(${digits} || case when extract(year from ${inUtc}) < 0 then ' BC' end)`;
}

/** Intervals print as `-01-02` and as `-03 04:05:06.5`, with one sign for all parts. */
function intervalText(value: Sql, { native }: ColumnType): Sql {
  const [printed, iso] = native.includes("YEAR")
    ? ["^\\+?(-?)(\\d+)-(\\d+)$", "P\\1\\2Y\\1\\3M"]
    : ["^\\+?(-?)(\\d+) (\\d+):(\\d+):([0-9.]+)$", "P\\1\\2DT\\1\\3H\\1\\4M\\1\\5S"];
  return sql`regexp_replace(to_char(${value}), ${text(printed)}, ${text(iso)})`;
}

function otherText(value: Sql, { native }: ColumnType): Sql {
  if (native === "XMLTYPE") return sql`xmlserialize(content ${value} as clob)`;
  if (native.endsWith("ROWID")) return sql`cast(${value} as varchar2(4000))`;
  throw new DiffError("UNSUPPORTED", {
    problem: `Oracle has no lossless text for values of the type ${native}.`,
    remedy: "Leave such columns out with --ignore-columns, or compare a query that takes them apart.",
  });
}

const valueText = byKind<Sql>({
  integer: asText,
  decimal: decimalText,
  float(value) {
    const double = sql`to_binary_double(${value})`;
    const spelling = { ...standard, double: sql`binary_double`, asText: (number: Sql) => fixedPoint(number, 16, 6) };
    return shortFloatText(spelling, double, sql`to_char(${double})`);
  },
  boolean: standard.text,
  text: characterText,
  timestamp: timestampText,
  interval: intervalText,
  binary: binaryText,
  // The reference for 21c gives NULL ON ERROR as the default.
  json: (value, { native }) =>
    native === "VECTOR"
      ? sql`vector_serialize(${value} returning clob)`
      : sql`json_serialize(${value} returning clob error on error)`,
  default: otherText,
});

const literal = byKind<string>({
  integer: (spelling) => sql`to_number(${text(spelling)})`,
  decimal: (spelling) => sql`to_number(${text(spelling)})`,
  float: (spelling, { bits }) => sql`${bits === 32 ? sql`to_binary_float` : sql`to_binary_double`}(${text(spelling)})`,
  timestamp(spelling, { zoned }) {
    const format = text(spelling.includes(".") ? `${TIMESTAMP}.FF9` : TIMESTAMP);
    const zoneless = sql`to_timestamp(${text(spelling)}, ${format})`;
    return zoned ? sql`from_tz(${zoneless}, '+00:00')` : zoneless;
  },
  text: (spelling, { padded }) => text(spelling === "" && padded ? " " : spelling),
  binary: (spelling) => sql`hextoraw(${hexDigits(spelling)})`,
  default: standard.literal,
});

const digest = (value: Sql, algorithm: string) =>
  sql`nvl2(${value}, lower(rawtohex(standard_hash(${value}, ${text(algorithm)}))), null)`;

/** Empty text is NULL here, so a row of one NULL would have no hash. */
const MD5_OF_NOTHING = text("d41d8cd98f00b204e9800998ecf8427e");

export const oracle = defineDialect({
  identity: {
    views: ([owner = ""]) => sql`select view_name from all_views where owner = ${text(owner)}
      union all select mview_name from all_mviews where owner = ${text(owner)}`,
  },
  text: valueText,
  // A column may have a collation of its own, and a grouping by many long texts is refused.
  exactText: (value) => digest(value, "SHA256"),
  literal,
  concat: concatByBars,
  byteLength: (value) => sql`lengthb(${value})`,
  divide: divideByRemainder,
  addSeconds: (value, seconds) => sql`${value} + numtodsinterval(${seconds}, 'second')`,
  limit: (query, rows) => sql`${query} fetch first ${rows} rows only`,
  selectRow: (values) => sql`select ${values} from dual`,
  longestList: 1000,
  checksums: {
    md5Hex: (value) => digest(value, "MD5"),
    hexToInt: (hex, digits) =>
      sql`to_number(substr(nvl(${hex}, ${MD5_OF_NOTHING}), 1, ${digits}), ${text("x".repeat(digits))})`,
    exactSum: (value) => sql`sum(${value})`, // every number has 38 digits
    lengthText: asIs,
    maxTextBytes: 4000,
  },
  // Dates have none: before 1582 they follow the Julian calendar.
  keyRanges: { integer: (value) => sql`floor(${value})`, decimal: (value) => sql`floor(${value})` },
  joins: { differs: differsByCase, groupingDigest: () => undefined, mostSelected: 1000 },
  statistics: { double: (value) => sql`to_binary_double(${value})` }, // DOUBLE PRECISION is a decimal here
});

const escaped = (character: string) => `\\${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/**
 * For a database whose character set is not UTF-8. Its hashes are of other bytes, so the self-check turns checksums
 * off. A literal is national text, since the database's own may lack its characters.
 */
export const oracleWithoutUtf8: Dialect = {
  ...oracle,
  literal: (spelling, type) =>
    type.kind === "text" && spelling !== ""
      ? sql`unistr(${text(spelling.replace(/[^ -~]|\\/g, escaped))})`
      : literal(spelling, type),
};
