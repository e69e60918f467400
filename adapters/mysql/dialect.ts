import { type Dialect, doubling, type RangeJoin, standard, trimFraction, withoutMd5 } from "../dialect.js";
import { at } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { join, keyword, name, type Sql, sql, text } from "../sql.js";

const INTEGER_BITS: Record<string, number> = { tinyint: 8, smallint: 16, mediumint: 24, int: 32, bigint: 64, year: 16 };
const LONG_LENGTHS: Record<string, number> = { tiny: 2 ** 8, "": 2 ** 16, medium: 2 ** 24, long: 2 ** 32 };
const INTEGER_CHARACTERS = 20;
const SPATIAL = /^(geom|point|linestring|polygon|multi)/;

/** From a declaration as the catalog prints it, such as `decimal(12,2) unsigned`. */
export function columnType(native: string): ColumnType {
  const [, base = "", size, places] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(native.toLowerCase()) ?? [];
  const length = Number(size ?? 0);
  const bits = INTEGER_BITS[base];
  if (bits)
    return { kind: "integer", native, bits, unsigned: native.includes("unsigned"), isFlag: native === "tinyint(1)" };
  const [, longSize = "", longKind] = /^(tiny|medium|long)?(text|blob)$/.exec(base) ?? [];
  if (longKind) return { kind: longKind === "text" ? "text" : "binary", native, maxLength: LONG_LENGTHS[longSize] };
  switch (base) {
    case "decimal":
      return { kind: "decimal", native, precision: length, scale: Number(places ?? 0) };
    case "float":
    case "double":
      return { kind: "float", native, bits: base === "float" ? 32 : 64 };
    case "bit":
      return length === 1 ? { kind: "boolean", native } : { kind: "other", native, bitString: true, maxLength: length };
    case "char":
    case "varchar":
      return { kind: "text", native, maxLength: length, padded: base === "char" };
    case "binary":
    case "varbinary":
      return { kind: "binary", native, maxLength: length };
    case "vector":
      return { kind: "binary", native };
    case "datetime":
    case "timestamp":
      return { kind: "timestamp", native, scale: length, zoned: base === "timestamp" };
    case "time":
      return { kind: "time", native, scale: length };
    case "date":
    case "json":
    case "uuid":
      return { kind: base, native };
    case "enum":
    case "set": {
      // A label that starts like an array would be taken for one.
      const isSet = base === "set" && !/[(,]'[[{]/.test(native);
      return { kind: "other", native, maxLength: native.length, ...(isSet && { notation: "set" }) };
    }
    default:
      return { kind: "other", native, ...(SPATIAL.test(base) && { notation: "geometry", srid: "own" }) };
  }
}

// The cast also converts to the session's utf8mb4, whatever the column's character set and collation.
const asText = (value: Sql) => sql`cast(${value} as char)`;
const trimEnd = (value: Sql, character: string) => sql`trim(trailing ${text(character)} from ${value})`;
const hexOf = (value: Sql) => sql`concat(${text("\\x")}, lower(hex(${value})))`;

/** Bytes that a character set assigns to nothing all turn into `?`, with no warning. Such a text gets its bytes too. */
function withLostBytes(value: Sql, converted: Sql): Sql {
  const others = (characters: Sql) => sql`char_length(replace(${characters}, '?', ''))`;
  const marked = sql`concat(${converted}, ${text("\ufffd")}, ${asText(hexOf(value))})`;
  return sql`if(${others(value)} > ${others(asText(value))}, ${marked}, ${converted})`;
}

/** In a grouped MIN or MAX, a bare cast is converted from its column's character set a second time. */
const convertedOnce = (converted: Sql) => sql`coalesce(${converted})`;

function timeText(value: Sql, { scale }: ColumnType, printed: Sql): Sql {
  if (!scale) return printed;
  // Trimming is slow, and most values have nothing to trim.
  return sql`if(microsecond(${value}) % ${10 ** (7 - scale)} > 0, ${printed}, ${trimFraction({ trimEnd }, printed)})`;
}

function valueText(value: Sql, type: ColumnType): Sql {
  switch (type.kind) {
    case "integer":
    case "decimal":
      // IF(c, 100, 1.5) is declared with a fraction, and printed without one.
      if (type.irregular && type.scale) return asText(sql`cast(${value} as decimal(65, ${type.scale}))`);
      // Arithmetic drops the leading zeros of these.
      return asText(/zerofill|year/.test(type.native) ? sql`${value} + 0` : value);
    case "boolean":
      return asText(sql`${value} + 0`);
    case "float":
      // A FLOAT prints six digits unless widened, and a computed double is rounded to 22 characters unless it is JSON.
      return trimEnd(sql`cast(cast(${value} + 0e0 as json) as char(48))`, ".0");
    case "timestamp":
    case "time":
      return timeText(value, type, asText(value));
    case "binary":
      return asText(hexOf(value));
    case "text": {
      const converted = type.padded ? sql`rtrim(${asText(value)})` : asText(value);
      return convertedOnce(type.irregular ? withLostBytes(value, converted) : converted);
    }
    default:
      if (type.bitString) return sql`lpad(bin(${value}), ${type.maxLength ?? 64}, '0')`;
      if (SPATIAL.test(type.native)) return asText(hexOf(value));
      return type.kind === "other" ? convertedOnce(asText(value)) : asText(value);
  }
}

function castTarget(type: ColumnType): string | undefined {
  switch (type.kind) {
    case "integer":
      return type.unsigned ? "unsigned" : "signed";
    case "boolean":
      return "unsigned";
    case "decimal":
      return `decimal(${type.precision}, ${type.scale})`;
    case "date":
      return "date";
    case "timestamp":
      return `datetime(${type.scale})`;
    case "time":
      return `time(${type.scale})`;
    default:
      return undefined;
  }
}

function literal(spelling: string, type: ColumnType): Sql {
  if (type.kind === "float") return sql`(${text(spelling)} + 0e0)`;
  if (type.kind === "binary" || SPATIAL.test(type.native)) return sql`unhex(${text(spelling.slice(2))})`;
  if (type.bitString) return sql`cast(conv(${text(spelling)}, 2, 10) as unsigned)`;
  const target = castTarget(type);
  return target ? sql`cast(${text(spelling)} as ${keyword(target)})` : text(spelling);
}

// CONV returns text, which SUM would add as doubles, dropping the low bits.
const hexToInt = (hex: Sql, digits: number) => sql`cast(conv(left(${hex}, ${digits}), 16, 10) as unsigned)`;

const asBytes = (value: Sql) => sql`cast(${value} as binary)`;

/** Joins bytes, since a CONCAT of characters validates every part, for a third of a checksum's time. */
const directConcat: Dialect["directConcat"] = {
  standIn(value, type) {
    const { kind, native, irregular } = type;
    if (kind === "timestamp" || kind === "time") return timeText(value, type, asBytes(value));
    if (kind === "text") return type.inUtf8 && !type.padded ? value : undefined;
    const isPlain = ["integer", "decimal", "date"].includes(kind) && !irregular && !/zerofill|year/.test(native);
    return isPlain ? value : undefined;
  },
  // On its way through a temporary table, a row is cut in silence to the length that the server reckons for it.
  of(parts) {
    const values = parts.map(({ value, nullable, isText, standsFor }) => {
      // Without a cast, MariaDB and MySQL 5.7 reckon a byte for each character. A cast reads every byte, so this one only
      // lends its type. A view's explicit collation would outrank that.
      if (standsFor?.inUtf8 && !standsFor.inView) return sql`coalesce(${value}, ${asBytes(value)}, _binary'')`;
      const bytes = isText ? asBytes(value) : value;
      return nullable ? sql`ifnull(${bytes}, _binary'')` : bytes;
    });
    // A number may be reckoned by its display width, or without its leading zero. This empty text adds room for that.
    const room = sql`cast('' as char(${INTEGER_CHARACTERS * parts.filter(({ isText }) => !isText).length}))`;
    // Unlike a literal, a cast makes the whole result bytes. CONCAT_WS takes a third longer.
    return sql`concat(${asBytes(room)}, ${join(values, sql`, _binary',', `)})`;
  },
};

const aboutTable = (value: Sql, path: readonly string[]) =>
  sql`select ${value} from information_schema.tables
    where table_schema = ${text(at(path, 0))} and table_name = ${text(at(path, 1))}`;

const timesOf = (path: readonly string[]) => aboutTable(sql`concat_ws(' ', create_time, update_time)`, path);

const ownOrder = { seeksRows: false, walksRanges: true };

export const mysql: Dialect = {
  ...standard,
  // The times are otherwise cached for a day.
  signsOfWrites: (path) => [sql`set information_schema_stats_expiry = 0`, timesOf(path)],
  storedBytes: (path) => aboutTable(sql`data_length`, path),
  // Only a login with rights on the whole database, through a role or not, is told that a table does not exist.
  probeOfAllTables: (schema) => sql`select 1 from ${name(...schema, "datadiff_no_such_table")} limit 0`,
  repair: async () => (await import("./repair.js")).repairFor(mysql),
  textType: "longtext character set utf8mb4",
  quoteName: doubling("`"),
  // What a backslash means depends on sql_mode; hex does not.
  quoteText: (value) =>
    /[\\\0]/.test(value) ? `_utf8mb4 x'${Buffer.from(value).toString("hex")}'` : doubling("'")(value),
  text: valueText,
  literal,
  // The high bits of UUID_SHORT hold the second in which the server started.
  whereAmI: sql`concat_ws(' ', @@hostname, @@port, @@datadir, uuid_short() >> 24)`,
  integerText: asText,
  directConcat,
  trimEnd,
  folding: {
    trim: (value) => sql`trim(${value})`,
    lowerAscii: (value) =>
      sql`if(length(${value}) = char_length(${value}), lower((${value}) collate utf8mb4_bin), ${value})`,
  },
  textHex: (value) => sql`hex(${value})`,
  sha256Hex: (value) => sql`sha2(${value}, 256)`,
  prefersSha256: true,
  hexToInt,
  exactSum: (value) => sql`sum(${value})`, // a sum of integers is a decimal
  divide: (dividend, divisor) => sql`(${dividend}) div ${divisor}`,
  position(value, type) {
    if (type.native === "year") return undefined;
    if (type.kind === "integer") return type.unsigned || type.irregular ? sql`cast(${value} as signed)` : value;
    if (type.kind === "decimal") return sql`cast(floor(${value}) as signed)`;
    if (type.kind === "date") return sql`datediff(${value}, '1970-01-01')`;
    return type.kind === "timestamp" ? sql`(to_seconds(${value}) - to_seconds('1970-01-01'))` : undefined;
  },
  ownOrder,
  exactText: asBytes,
  differs: (left, right) => sql`not (${left} <=> ${right})`,
  orderedConcat: (value, order) => sql`group_concat(${value} order by ${order} separator ';')`,
  unmerged: (query) => sql`${query} limit ${2n ** 62n}`,
  // Sorting, and so grouping, may look at only the first max_sort_length bytes: 1,024 by default.
  groupingDigest: (value, { kind, maxLength = Infinity }) =>
    ["text", "binary", "json", "other"].includes(kind) && maxLength > 250 ? sql`sha2(${value}, 256)` : undefined,
  double: (value) => sql`(${value} + 0e0)`,
  fullJoin: false,
};

const rangeJoin: RangeJoin = {
  isLateral: false,
  series: (count) => sql`(select cast(place as signed) - 1 as dd_n
    from json_table(concat('[', repeat('0,', ${count - 1n}), '0]'), '$[*]' columns (place for ordinality)) places)`,
  list: (table, columns, rows) => sql`(select 0, ${join(columns)} from ${table} where false
    union all values ${join(rows.map((row) => sql`row(${join(row)})`))})`,
  // With =, it would read every row that has the value.
  equals: (column, value) => sql`${column} >= ${value} and ${column} <= ${value}`,
  concat: (value) => sql`group_concat(${value} separator ';')`,
};

/** The dialect for a server of this version. MySQL 5 has no window functions, and 9.6 has dropped MD5. */
export function dialectFor(version: string): Dialect {
  if (version.includes("MariaDB")) return mariadb;
  const [major = 0, minor = 0] = version.split(".").map(Number);
  if (major < 8) return { ...mysql, ownOrder: undefined };
  const release = major * 100 + minor;
  // Servers that only imitate MySQL call themselves 8.0, and might scan the table for each range.
  const own = release >= 804 ? { ...mysql, ownOrder: { ...ownOrder, rangeJoin } } : mysql;
  return release >= 906 ? withoutMd5(own) : own;
}

/** It has no JSON type to cast a double to, and no need of one. */
export const mariadb: Dialect = {
  ...mysql,
  signsOfWrites: (path) => [timesOf(path)],
  text: (value, type) => (type.kind === "float" ? sql`cast(${value} + 0e0 as char(48))` : valueText(value, type)),
};
