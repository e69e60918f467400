import { SQL_TYPES, typeReader } from "../declaration.js";
import { byKind, defineDialect, differsByCase, standard, trimFraction } from "../dialect.js";
import { DiffError } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { asIs, hexDigits, numberRanges, separated, shortFloatText } from "../spellings.js";
import { join, type Sql, sql, text } from "../sql.js";

/** From a `system_type_name`, in which an alias type is already its base type, or `clr` and the name of a CLR type. */
export const columnType = typeReader({
  ...SQL_TYPES,
  tinyint: { kind: "integer", bits: 8, unsigned: true },
  smallmoney: { kind: "decimal", precision: 10, scale: 4 },
  money: { kind: "decimal", precision: 19, scale: 4 },
  float: { kind: "float", bits: 64 },
  bit: { kind: "boolean" },
  uniqueidentifier: { kind: "uuid" },
  smalldatetime: { kind: "timestamp", scale: 0 },
  datetime: { kind: "timestamp", scale: 3 },
  datetime2: { kind: "timestamp", scale: 7 },
  datetimeoffset: { kind: "timestamp", scale: 7, zoned: true },
  time: { kind: "time", scale: 7 },
  nchar: { kind: "text", padded: true },
  nvarchar: { kind: "text" },
  text: { kind: "text", irregular: true },
  ntext: { kind: "text" },
  image: { kind: "binary" },
  timestamp: { kind: "binary", maxLength: 8 }, // rowversion
  vector: { kind: "json" },
});

/** The type of a column whose values the server hides from this login. */
export interface MaskedType extends ColumnType {
  readonly maskedColumn: string;
}

const isMasked = (type: ColumnType): type is MaskedType => "maskedColumn" in type;

const asText = (value: Sql) => sql`cast(${value} as varchar(48))`;
const wide = (value: Sql) => sql`cast(${value} as nvarchar(max))`;
const bytes = (value: Sql) => sql`cast(${value} as varbinary(max))`;
const hexOf = (value: Sql) => sql`lower(convert(varchar(max), ${bytes(value)}, 2))`;

// Before 2022, RTRIM takes only spaces. This is asked of numbers and times, which hold no tilde.
function trimEnd(value: Sql, character: string): Sql {
  const trimmed = sql`rtrim(replace(replace(${value}, ' ', '~'), ${text(character)}, ' '))`;
  return sql`replace(replace(${trimmed}, ' ', ${text(character)}), '~', ' ')`;
}

const clockText = (value: Sql) => trimFraction({ trimEnd }, sql`convert(varchar(27), ${value}, 121)`);

function timestampText(value: Sql, { native, zoned }: ColumnType): Sql {
  // DATETIME counts 300ths of a second, which widening would spell as .0033333.
  if (native === "datetime") return clockText(value);
  return clockText(sql`cast(${zoned ? sql`switchoffset(${value}, '+00:00')` : value} as datetime2(7))`);
}

function stringText(value: Sql, { irregular, padded }: ColumnType): Sql {
  // TEXT is sure to convert whole only to VARCHAR(MAX).
  const whole = wide(irregular ? sql`cast(${value} as varchar(max))` : value);
  // Casting to bytes and back drops the column's collation, which could conflict with another column's.
  return wide(bytes(padded ? sql`rtrim(${whole} collate Latin1_General_100_BIN2)` : whole));
}

function otherText(value: Sql, type: ColumnType): Sql {
  if (type.native === "sql_variant") {
    const baseType = asText(sql`sql_variant_property(${value}, 'BaseType')`);
    return sql`(${baseType} + ':' + ${hexOf(sql`cast(${value} as varbinary(8000))`)})`;
  }
  if (/^(clr )?hierarchyid$/.test(type.native)) return sql`cast(${value} as nvarchar(4000))`;
  // A CLR type prints what its author chose, which for a shape leaves out the reference system.
  return /^(clr |geography$|geometry$)/.test(type.native) ? hexOf(value) : stringText(value, type);
}

const valueText = byKind<Sql>({
  integer: asText,
  boolean: asText,
  // Money prints two of its four places.
  decimal: (value, { native }) => asText(native.includes("money") ? sql`cast(${value} as decimal(19, 4))` : value),
  float(value) {
    const double = sql`cast(${value} as float)`;
    return shortFloatText({ trimEnd, asText, double: sql`float` }, double, sql`convert(varchar(48), ${double}, 3)`);
  },
  uuid: (value) => sql`lower(${asText(value)})`,
  date: (value) => sql`convert(varchar(10), ${value}, 23)`,
  timestamp: timestampText,
  time: (value) => clockText(sql`cast(${value} as time(7))`),
  binary: (value) => sql`('\\x' + ${hexOf(value)})`,
  default: otherText,
});

function unmaskedText(value: Sql, type: ColumnType): Sql {
  if (!isMasked(type)) return valueText(value, type);
  throw new DiffError("UNSUPPORTED", {
    problem: `SQL Server masks the column ${type.maskedColumn} for this login, so different values would look alike.`,
    remedy: "Use a login that has the UNMASK permission, or leave the column out with --ignore-columns.",
  });
}

function literal(spelling: string, type: ColumnType): Sql {
  if (type.kind === "binary") return sql`convert(varbinary(max), ${hexDigits(spelling)}, 2)`;
  if (type.kind === "decimal" && type.scale !== undefined)
    return sql`cast(${text(spelling)} as decimal(38, ${type.scale}))`;
  if (type.kind !== "timestamp" || type.zoned) return standard.literal(spelling, type);
  // A bound may lie before 1753, where the older types begin.
  const isOld = type.native === "datetime" && spelling.includes(".");
  return sql`convert(${isOld ? sql`datetime` : sql`datetime2(7)`}, ${text(spelling)}, 121)`;
}

// CONCAT takes at most 254 arguments, and cuts its result unless one of them has no limit.
function concat(parts: readonly Sql[], separator: string): Sql {
  if (parts.length > 120) return concat([concat(parts.slice(0, 120), separator), ...parts.slice(120)], separator);
  return sql`concat(${join([wide(text("")), ...separated(parts, separator)])})`;
}

/** Needs SQL Server 2019. Before that, the self-check finds that no checksum can be taken. */
const utf8 = (value: Sql) => sql`cast(${wide(value)} collate Latin1_General_100_BIN2_UTF8 as varchar(max))`;

/** A query's own code, less everything in parentheses. */
function outermost(query: Sql): string {
  let code = query.parts.map((part) => ("code" in part ? part.code : "")).join("");
  for (let before = ""; before !== code; ) [before, code] = [code, code.replace(/\([^()]*\)/g, "")];
  return code;
}

function limit(query: Sql, rows: number): Sql {
  if (rows === 0) return sql`select top (0) * from (${query}) limited`;
  const code = outermost(query);
  const anyOrder = /\b(union|distinct)\b/.test(code) ? sql` order by 1` : sql` order by (select null)`;
  return sql`${query}${/\border by\b/.test(code) ? sql`` : anyOrder} offset 0 rows fetch next ${rows} rows only`;
}

/** Each value of a list is an expression to plan, however the list is cut. Far more than this give error 8623 or 8632. */
const MOST_LISTED = 5000;

export const mssql = defineDialect({
  text: unmaskedText,
  // Every collation ignores trailing spaces, and bytes are compared as if padded with zeros.
  exactText: (value) => bytes(sql`${wide(value)} + N'.'`),
  quoteName: (name) => `[${name.replaceAll("]", "]]")}]`,
  // A backslash before a line break would continue the line, and both would be dropped.
  quoteText: (value) => `N${standard.quoteText(value).replace(/\\(?=\r?\n)/g, "\\' + N'")}`,
  literal,
  prefix: (value, length) => sql`left(${value}, ${length})`,
  concat,
  trimEnd,
  byteLength: (value) => sql`datalength(${utf8(value)})`,
  // A numeral past 2^31 is a decimal, which would make the quotient one too.
  divide: (dividend, divisor) => sql`cast(${dividend} as bigint) / cast(${divisor} as bigint)`,
  addSeconds: (value, seconds) => sql`dateadd(second, ${seconds}, ${value})`,
  limit,
  longestList: 1000,
  inManyIntegers: (value, integers) =>
    integers.length > MOST_LISTED
      ? sql`${value} in (select cast(value as bigint) from string_split(${wide(text(integers.join()))}, ','))`
      : undefined,
  checksums: {
    md5Hex: (value) => sql`lower(convert(varchar(32), hashbytes('MD5', ${utf8(value)}), 2))`,
    hexToInt: (hex, digits) =>
      sql`cast(convert(binary(8), ${text("0".repeat(16 - digits))} + left(${hex}, ${digits}), 2) as bigint)`,
    lengthText: asIs,
  },
  keyRanges: {
    ...numberRanges,
    date: (value) => sql`cast(datediff(day, cast('1970-01-01' as date), ${value}) as bigint)`,
    timestamp: (value, { zoned }) =>
      zoned ? undefined : sql`datediff_big(second, cast('1970-01-01' as datetime2), ${value})`,
  },
  joins: {
    // A masked column is then joined by its text, which is refused, whichever side has it.
    comparesExactly: (type) => !isMasked(type) && standard.comparesExactly(type),
    differs: differsByCase,
    groupingDigest: () => undefined,
  },
});
