import { parseDeclaration } from "../declaration.js";
import { type Dialect, standard } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { concatByBars, differsByCase, exactFloatText, quoteWithBackslashes } from "../spellings.js";
import { type Sql, sql, text } from "../sql.js";

const TRAITS: Record<string, Omit<ColumnType, "native">> = {
  smallint: { kind: "integer", bits: 16 },
  integer: { kind: "integer", bits: 32 },
  bigint: { kind: "integer", bits: 64 },
  real: { kind: "float", bits: 32 },
  "double precision": { kind: "float", bits: 64 },
  boolean: { kind: "boolean" },
  text: { kind: "text" },
  date: { kind: "date" },
  "timestamp without time zone": { kind: "timestamp", scale: 6 },
  "timestamp with time zone": { kind: "timestamp", scale: 6, zoned: true },
  "time without time zone": { kind: "time", scale: 6 },
  super: { kind: "json" },
};

/** From a type as `format_type` prints it. */
export function columnType(native: string): ColumnType {
  const { base, size, places } = parseDeclaration(native);
  switch (base) {
    case "numeric":
      return { kind: "decimal", native, precision: size, scale: places };
    case "character":
    case "character varying":
      return { kind: "text", native, maxLength: size, padded: base === "character" };
    case "binary varying":
    case "varbyte":
      return { kind: "binary", native, maxLength: size };
    default:
      return { kind: base.startsWith("interval") ? "interval" : "other", ...TRAITS[base], native };
  }
}

const asText = (value: Sql) => sql`cast(${value} as varchar(64))`;

/** Half a second prints as .50 */
function clockText(value: Sql): Sql {
  const printed = asText(value);
  return sql`case when ${printed} like '%._0' then rtrim(${printed}, '0') else ${printed} end`;
}

/** With its prefix, the hex of this many bytes just fits a VARCHAR. */
const MOST_HEX_BYTES = 32_766;

function hexText(value: Sql, { maxLength = Infinity }: ColumnType): Sql {
  if (maxLength <= MOST_HEX_BYTES) return sql`to_hex(${value})`;
  // A longer value overflows the SMALLINT and stops the query, where its hex might be cut short in silence.
  return sql`substring(to_hex(${value}), 1, 2 * cast(octet_length(${value}) + 1 as smallint))`;
}

function valueText(value: Sql, type: ColumnType): Sql {
  const double = sql`double precision`;
  switch (type.kind) {
    case "decimal":
      return type.scale === undefined ? sql`cast(${value} as varchar(max))` : asText(value);
    case "float":
      return exactFloatText({ ...standard, double, asText }, sql`cast(${value} as ${double})`);
    case "boolean":
      // The guide warns against a bare boolean as a condition.
      return sql`case when ${value} is true then '1' when ${value} is false then '0' end`;
    case "text":
      // RTRIM keeps the type, and a CHAR must not set the rules of a union or a concatenation.
      return type.padded ? sql`cast(rtrim(${value}) as varchar(4096))` : value;
    case "timestamp":
    case "time":
      return clockText(type.zoned ? sql`${value} at time zone 'UTC'` : value);
    case "binary":
      return sql`(${text("\\x")} || ${hexText(value, type)})`;
    case "json":
      return sql`json_serialize(${value})`;
    case "other":
      return /^geo(graphy|metry)/.test(type.native) ? sql`st_ashexewkb(${value})` : sql`cast(${value} as varchar(max))`;
    default:
      return asText(value);
  }
}

function literal(spelling: string, type: ColumnType): Sql {
  if (type.kind === "boolean") return spelling === "1" ? sql`true` : sql`false`;
  if (type.kind === "binary") return sql`from_hex(${text(spelling.slice(2))})`;
  if (type.kind === "json") return sql`json_parse(${text(spelling)})`;
  // A decimal of 19 digits is kept in 64 bits, which not every number of 19 digits fits.
  if (type.precision === 19) return sql`cast(${text(spelling)} as numeric(20, ${type.scale ?? 0}))`;
  // A bare literal has no type in a subquery.
  return type.kind === "text" ? sql`cast(${text(spelling)} as varchar(65535))` : standard.literal(spelling, type);
}

export const redshift: Dialect = {
  ...standard,
  textType: "varchar(max)",
  quoteText: quoteWithBackslashes,
  text: valueText,
  literal,
  integerText: asText,
  lengthText: asText,
  concat: concatByBars,
  // SUBSTR runs only on the leader node, so it fails on any table.
  prefix: (value, length) => sql`substring(${value}, 1, ${length})`,
  hexToInt: (hex, digits) => sql`strtol(substring(${hex}, 1, ${digits}), 16)`,
  divide: (dividend, divisor) => sql`cast(${dividend} as bigint) / ${divisor}`,
  position(value, { kind }) {
    if (kind === "integer") return sql`cast(${value} as bigint)`;
    if (kind === "decimal") return sql`cast(floor(${value}) as bigint)`;
    return kind === "date" ? sql`cast(${value} - cast('1970-01-01' as date) as bigint)` : undefined;
  },
  // A comparison ignores trailing spaces, and in some databases letter case. Only the length is documented to count
  // those spaces.
  exactText: (value) => sql`(sha2(${value}, 256) || ${asText(sql`octet_length(${value})`)})`,
  groupingDigest: () => undefined,
  // A union of two decimals has at most 19 digits.
  comparesExactly: (type) => standard.comparesExactly(type) && (type.precision ?? 0) <= 19,
  differs: differsByCase,
  maxTextBytes: 65_535,
};
