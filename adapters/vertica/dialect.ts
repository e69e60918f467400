import { byKind, defineDialect, doubling, standard, trimFraction } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { asIs, concatByBars, exactFloatText } from "../spellings.js";
import { type Sql, sql, text } from "../sql.js";

/** By the protocol's type ids. */
const TYPES: Record<number, ColumnType> = {
  5: { kind: "boolean", native: "boolean" },
  6: { kind: "integer", native: "int", bits: 64 },
  7: { kind: "float", native: "float", bits: 64 },
  8: { kind: "text", native: "char", padded: true },
  9: { kind: "text", native: "varchar" },
  10: { kind: "date", native: "date" },
  11: { kind: "time", native: "time" },
  12: { kind: "timestamp", native: "timestamp" },
  13: { kind: "timestamp", native: "timestamptz", zoned: true },
  14: { kind: "interval", native: "interval day to second" },
  15: { kind: "other", native: "timetz" },
  16: { kind: "decimal", native: "numeric" },
  17: { kind: "binary", native: "varbinary" },
  20: { kind: "uuid", native: "uuid" },
  114: { kind: "interval", native: "interval year to month" },
  // Arrays, rows and sets also arrive as this, in JSON.
  115: { kind: "text", native: "long varchar", fetchOnly: true },
  116: { kind: "binary", native: "long varbinary", fetchOnly: true },
  117: { kind: "binary", native: "binary" },
};

const MOST_TEXT_BYTES = 65_000;
/** The most bytes whose hex, with its prefix, fits in a text. */
const MOST_HEX_BYTES = (MOST_TEXT_BYTES - 2) / 2;

/** The modifier is -1, or holds a length, a precision and scale, or the digits of a second. */
export function columnType(id: number, modifier: number): ColumnType {
  const type = TYPES[id] ?? { kind: "other", native: `type ${id}`, fetchOnly: true };
  if (type.kind === "time" || type.kind === "timestamp") return { ...type, scale: modifier < 0 ? 6 : modifier & 0xf };
  if (modifier < 0) return type.kind === "binary" ? { ...type, fetchOnly: true } : type;
  if (type.kind === "decimal") {
    const [precision, scale] = [(modifier - 4) >> 16, (modifier - 4) & 0xffff];
    return { ...type, native: `numeric(${precision}, ${scale})`, precision, scale };
  }
  if (type.kind !== "text" && type.kind !== "binary") return type;
  const maxLength = modifier - 4;
  const sized = { ...type, native: `${type.native}(${maxLength})`, maxLength };
  return type.kind === "binary" && maxLength > MOST_HEX_BYTES ? { ...sized, fetchOnly: true } : sized;
}

/** Bytes as `Kind` spells them. The server sends each as itself, as three octal digits, or as a doubled backslash. */
export function bytesText(sent: string): string {
  const letters = sent.replace(/\\([0-7]{3}|\\)/g, (_, code: string) =>
    code === "\\" ? code : String.fromCharCode(Number.parseInt(code, 8)),
  );
  return `\\x${Buffer.from(letters, "latin1").toString("hex")}`;
}

// A bare VARCHAR holds 80 bytes, and a cast cuts what does not fit.
const asText = (value: Sql, length = 80) => sql`cast(${value} as varchar(${length}))`;

function intervalText(value: Sql, { native }: ColumnType): Sql {
  const whole = (field: Sql) => asText(sql`cast(extract(${field} from ${value}) as int)`);
  const seconds = asText(sql`extract(second from ${value})`);
  const parts = native.includes("year")
    ? [whole(sql`year`), text("Y"), whole(sql`month`), text("M")]
    : [whole(sql`day`), text("DT"), whole(sql`hour`), text("H"), whole(sql`minute`), text("M"), seconds, text("S")];
  return concatByBars([text("P"), ...parts], "");
}

// Loading does not check that text is UTF-8, and the bad bytes would all arrive as U+FFFD.
const stringText = (value: Sql) =>
  sql`case when not isutf8(${value}) then ${text("\ufffdnot UTF-8, MD5 ")} || md5(${value}) else ${value} end`;

const valueText = byKind<Sql>({
  decimal: (value, { precision = 1024 }) => asText(value, precision + 3),
  // A cast keeps 15 digits, and NaN is not equal to itself.
  float: (value) =>
    sql`case when ${value} <> ${value} then 'NaN' else ${exactFloatText({ ...standard, double: sql`float`, asText }, value)} end`,
  boolean: standard.text,
  text: (value, { padded }) => stringText(padded ? sql`rtrim(${value})` : value),
  timestamp: (value, { zoned }) => asText(zoned ? sql`${value} at time zone 'UTC'` : value),
  time: (value) => trimFraction(standard, sql`to_char(${value}, 'HH24:MI:SS.US')`),
  interval: intervalText,
  binary: (value) => sql`(${text("\\x")} || to_hex(${value}))`,
  default: (value) => asText(value),
});

export const vertica = defineDialect({
  identity: {
    views: ([schema = ""]) => sql`select table_name from v_catalog.views where table_schema = ${text(schema)}`,
  },
  // No function is sure to keep all of a long value. The connection spells bytes that arrive as such.
  text: (value, type) => (type.fetchOnly ? value : valueText(value, type)),
  exactText: (value) => sql`sha256(${value})`,
  // The E form reads alike whatever standard_conforming_strings says.
  quoteText: (value) => (value.includes("\\") ? "E" : "") + doubling("'")(value.replaceAll("\\", "\\\\")),
  literal: (spelling, type) =>
    type.kind === "binary" ? sql`hex_to_binary(${text(`0x${spelling.slice(2)}`)})` : standard.literal(spelling, type),
  concat: concatByBars,
  divide: (dividend, divisor) => sql`(${dividend}) // ${divisor}`,
  checksums: {
    hexToInt: (hex, digits) => sql`hex_to_integer(substr(${hex}, 1, ${digits}))`,
    maxTextBytes: MOST_TEXT_BYTES,
  },
  keyRanges: { integer: asIs, decimal: (value) => sql`cast(floor(${value}) as int)` },
  joins: { differs: (left, right) => sql`not (${left} <=> ${right})`, groupingDigest: () => undefined },
});
