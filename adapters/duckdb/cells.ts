import type { CellReading } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { join, keyword, type Sql, sql, text } from "../sql.js";

const DATE = "\\d{4}-\\d\\d-\\d\\d";

// A leading zero makes a code, not a number.
const PATTERNS = {
  integer: "-?(0|[1-9]\\d{0,36})",
  number: "(?i)[-+]?(((0|[1-9]\\d*)(\\.\\d*)?|\\.\\d+)(e[-+]?\\d{1,3})?|nan|inf|infinity)",
  boolean: "t|f|(?i:true|false)",
  timestamp: `${DATE}[T ]\\d\\d:\\d\\d(:\\d\\d(\\.\\d+)?)? ?(Z|UTC|[-+]\\d\\d(:?\\d\\d)?)?`,
  date: DATE,
};

const TYPES: Partial<Record<ColumnType["kind"], ColumnType>> = {
  integer: { kind: "integer", native: "HUGEINT", bits: 128 },
  decimal: { kind: "float", native: "DOUBLE", bits: 64 },
  float: { kind: "float", native: "DOUBLE", bits: 64 },
  boolean: { kind: "boolean", native: "BOOLEAN" },
  date: { kind: "date", native: "DATE" },
  timestamp: { kind: "timestamp", native: "TIMESTAMP", scale: 6 },
};

const asTimestamp = (value: Sql) => sql`cast(try_cast(${value} as timestamptz) as timestamp)`;
export const matches = (value: Sql, pattern: string) => sql`regexp_full_match(${value}, ${text(pattern)})`;

export const cells: CellReading = {
  matches,
  fits(value, kind) {
    if (kind === "integer" || kind === "boolean") return matches(value, PATTERNS[kind]);
    if (kind === "decimal") return matches(value, PATTERNS.number);
    const pattern = kind === "date" ? PATTERNS.date : `${PATTERNS.date}|${PATTERNS.timestamp}`;
    return sql`(${matches(value, pattern)} and try_cast(left(${value}, 10) as date) is not null)`;
  },
  stack: (values) => sql`unnest(range(${values.length})) as place, unnest([${join(values)}]) as cell`,
  read(value, kind) {
    const type = TYPES[kind];
    if (!type) return undefined;
    return {
      type,
      value: kind === "timestamp" ? asTimestamp(value) : sql`try_cast(${value} as ${keyword(type.native)})`,
    };
  },
};
