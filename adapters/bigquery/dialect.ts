import { byKind, defineDialect, standard, trimFraction } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { type Nesting, nestedJson } from "../nested.js";
import { asIs, comparesBytesToo, hexDigits, separated } from "../spellings.js";
import { join, name, type Sql, sql, text } from "../sql.js";

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\0": "\\x00" };

/** GoogleSQL has no doubled quotes, and allows no line break between quotes. */
const escaping = (mark: string) => (content: string) =>
  mark + content.replace(new RegExp(`[\\\\\n\r\0${mark}]`, "g"), (found) => ESCAPES[found] ?? `\\${found}`) + mark;

const asText = (value: Sql) => sql`cast(${value} as string)`;
const concat = (parts: readonly Sql[], separator: string) => sql`concat(${join(separated(parts, separator))})`;

// A cast jumps from 15 digits to 17, where other engines print the 16 that are enough.
function floatText(value: Sql): Sql {
  const printed = (digits: number) => sql`format(${text(`%.${digits}g`)}, ${value})`;
  const tries = [15, 16].map(
    (digits) => sql`when safe_cast(${printed(digits)} as float64) = ${value} then ${printed(digits)}`,
  );
  return sql`case when is_nan(${value}) then 'NaN' when is_inf(${value}) then if(${value} > 0, 'Infinity', '-Infinity')
    when ${value} = 0 then '0' ${join(tries, sql` `)} else ${printed(17)} end`;
}

const clock = (digits: number) => text(`%E4Y-%m-%d %H:%M:%E${digits}S`);

/** A TIMESTAMP(12) has picoseconds. */
const isFine = ({ kind, scale = 6 }: ColumnType) => kind === "timestamp" && scale > 6;

/** An interval prints as `-1-2 3 -4:5:6.5`, with one sign for its months and one for its time. */
const INTERVAL = text("^(-?)(\\d+)-(\\d+) (-?\\d+) (-?)(\\d+):(\\d+):([\\d.]+)$");
const ISO_INTERVAL = text("P\\1\\2Y\\1\\3M\\4DT\\5\\6H\\5\\7M\\5\\8S");

const valueText = byKind<Sql>({
  decimal: (value, { scale }) => (scale ? sql`format(${text(`%.${scale}f`)}, ${value})` : asText(value)),
  float: floatText,
  boolean: standard.text,
  text: (value, { native }) => (native.includes("COLLATE") ? sql`collate(${value}, '')` : value),
  timestamp: (value, type) =>
    trimFraction(
      standard,
      type.zoned
        ? sql`format_timestamp(${clock(isFine(type) ? 12 : 6)}, ${value}, 'UTC')`
        : sql`format_datetime(${clock(6)}, ${value})`,
    ),
  time: (value) => trimFraction(standard, sql`format_time('%H:%M:%E6S', ${value})`),
  interval: (value) => sql`regexp_replace(${asText(value)}, ${INTERVAL}, ${ISO_INTERVAL})`,
  binary: (value) => sql`concat(${text("\\x")}, to_hex(${value}))`,
  json: (value, { parts }) =>
    parts ? nestedJson(nesting, value, parts) : sql`if(${value} is null, null, to_json_string(${value}))`,
  // Well-known text has only 15 digits.
  default: (value, { native }) => (native === "GEOGRAPHY" ? sql`to_hex(st_asbinary(${value}))` : asText(value)),
});

// TO_JSON_STRING puts wide numbers in quotes and bytes in base64, so arrays and structs are spelled part by part.
const nesting: Nesting = {
  text: valueText,
  concat,
  joinItems(list, item, spelled) {
    const items = sql`select ${spelled} from unnest(${list}) ${item} with offset dd_place order by dd_place`;
    return sql`array_to_string(array(${items}), ',')`;
  },
  member: (struct, field) => sql`${struct}.${name(field.name)}`,
  jsonString: (value) => sql`to_json_string(${value})`,
  // BigQuery has neither maps nor 32-bit floats.
  entries: (map) => map,
  singleText: floatText,
};

export const bigquery = defineDialect({
  identity: {
    views: (dataset) =>
      sql`select table_name from ${name(dataset.join("."))}.INFORMATION_SCHEMA.TABLES where table_type like '%VIEW'`,
  },
  text: valueText,
  exactText: asIs,
  quoteName: escaping("`"),
  quoteText: escaping("'"),
  literal: byKind<string>({
    boolean: (spelling) => (spelling === "1" ? sql`true` : sql`false`),
    binary: (spelling) => sql`from_hex(${hexDigits(spelling)})`,
    json: (spelling) => sql`parse_json(${text(spelling)})`,
    // A cast takes no length or scale. Text with no zone is read as UTC.
    default: (spelling, type) =>
      standard.literal(spelling, isFine(type) ? type : { ...type, native: type.native.replace(/\(.*/, "") }),
  }),
  concat,
  byteLength: (value) => sql`byte_length(${value})`,
  divide: (dividend, divisor) => sql`div(${dividend}, ${divisor})`,
  addSeconds: (value, seconds) => sql`datetime_add(${value}, interval ${seconds} second)`,
  checksums: {
    md5Hex: (value) => sql`to_hex(md5(${value}))`,
    hexToInt: (hex, digits) => sql`cast(concat('0x', substr(${hex}, 1, ${digits})) as int64)`,
    exactSum: (value) => sql`sum(cast(${value} as bignumeric))`,
  },
  keyRanges: {
    integer: asIs,
    decimal: (value) => sql`cast(floor(${value}) as int64)`,
    date: (value) => sql`unix_date(${value})`,
    timestamp: (value, type) =>
      isFine(type) ? undefined : sql`unix_seconds(${type.zoned ? value : sql`timestamp(${value}, 'UTC')`})`,
  },
  joins: { comparesExactly: comparesBytesToo },
  statistics: { double: (value) => sql`cast(${value} as float64)` },
  writing: { textType: "string" },
});
