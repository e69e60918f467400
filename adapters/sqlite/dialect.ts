import { type CellReading, defineDialect, doubling } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { asIs, concatByBars, hexDigits } from "../spellings.js";
import { type Sql, sql, text } from "../sql.js";

// The datadiff_ functions are those of worker.ts.

const STRICT_TYPES: Record<string, Omit<ColumnType, "native">> = {
  INT: { kind: "integer", bits: 64 },
  INTEGER: { kind: "integer", bits: 64 },
  REAL: { kind: "float", bits: 64 },
  BLOB: { kind: "binary" },
};

/**
 * A declared type binds only in a STRICT table and for the row id. Elsewhere a column may hold anything, though one
 * with text affinity never holds a number.
 */
export function columnType(declared: string, isEnforced: boolean): ColumnType {
  const native = declared || "ANY";
  const enforced = isEnforced ? STRICT_TYPES[declared.toUpperCase()] : undefined;
  if (enforced) return { ...enforced, native };
  return { kind: /CHAR|CLOB|TEXT/i.test(declared) && !/INT/i.test(declared) ? "text" : "untyped", native };
}

const asText = (value: Sql) => sql`cast(${value} as text)`;
const bytesOf = (value: Sql) => sql`cast(${value} as blob)`;

function valueText(value: Sql, { kind }: ColumnType): Sql {
  if (kind === "integer") return asText(value);
  // Text need not be valid UTF-8. Plain ASCII is spared the trip through JavaScript.
  return sql`case typeof(${value})
    when 'real' then datadiff_real(${value})
    when 'blob' then '\\x' || lower(hex(${value}))
    when 'text' then iif(${value} glob '*[^ -~]*' or length(${value}) < octet_length(${value}),
      datadiff_text(${bytesOf(value)}), ${value})
    else ${asText(value)} end`;
}

const cells: CellReading = {
  matches: (value, pattern) => sql`datadiff_matches(${value}, ${text(pattern)})`,
  fits(value, kind) {
    if (kind === "integer") return sql`typeof(${value}) = 'integer'`;
    if (kind === "decimal") return sql`typeof(${value}) in ('integer', 'real')`;
    if (kind === "date") return sql`date(${value}) = ${value}`;
    // An ISO timestamp sorts as its text does, unless it names a zone.
    const isPlain = sql`${value} glob '[0-9][0-9][0-9][0-9]-*' and substr(${value}, 11) not glob '*[+-]*'`;
    return kind === "timestamp" ? sql`${isPlain} and julianday(${value}) is not null` : sql`0`;
  },
  read(value, kind) {
    if (kind === "decimal") return { value, type: { kind: "float", native: "REAL", bits: 64 } };
    return ["integer", "date", "timestamp"].includes(kind) ? { value, type: { kind, native: kind } } : undefined;
  },
};

export const sqlite = defineDialect({
  identity: { views: () => sql`select name from sqlite_schema where type = 'view'` },
  text: valueText,
  exactText: (value) => sql`(${value}) collate binary`,
  quoteText: (value) =>
    value.includes("\0") ? `(${value.split("\0").map(doubling("'")).join(" || char(0) || ")})` : doubling("'")(value),
  literal(spelling, type) {
    if (type.kind === "binary") return sql`unhex(${hexDigits(spelling)})`;
    if (type.kind === "float") return sql`datadiff_parse_real(${text(spelling)})`; // a cast can miss the last bit
    return type.kind === "integer" ? sql`cast(${text(spelling)} as integer)` : text(spelling);
  },
  concat: concatByBars, // concat_ws leaves out empty texts in some releases
  checksums: {
    md5Hex: (value) => sql`datadiff_md5(${value})`,
    hexToInt: (hex, digits) => sql`datadiff_hex_to_int(${hex}, ${digits})`,
    exactSum: (value) => sql`datadiff_sum(${value})`,
    lengthText: asIs,
  },
  keyRanges: { integer: asIs },
  // SQLite builds no index for a FULL JOIN, which therefore takes quadratic time.
  joins: { fullJoin: false },
  statistics: { cells },
  writing: { repair: async () => (await import("./repair.js")).repair },
});
