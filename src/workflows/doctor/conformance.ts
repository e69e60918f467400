import type { Kind } from "../../../adapters/kinds.js";

/** The column types that a fixture has to name in its engine's words, and the kind that each should be given. */
export const SAMPLE_TYPES = {
  int32: "integer",
  int64: "integer",
  /** 12 digits, 2 after the point. */
  money: "decimal",
  /** 38 digits, 10 after the point. */
  wideDecimal: "decimal",
  float32: "float",
  float64: "float",
  boolean: "boolean",
  /** At least 100 characters, in the collation that users get by default. */
  text: "text",
  /** At least 100,000 characters. */
  longText: "text",
  /** CHAR(8), or any text type where there is none. */
  char: "text",
  uuid: "uuid",
  date: "date",
  /** To the microsecond, as are the next two. */
  timestamp: "timestamp",
  zonedTimestamp: "timestamp",
  time: "time",
  interval: "interval",
  binary: "binary",
  json: "json",
  intList: "json",
} as const satisfies Record<string, Kind>;

export type SampleType = keyof typeof SAMPLE_TYPES;

export interface Sample {
  readonly name: string;
  readonly type: SampleType;
  /** All different, in the spelling that `Kind` gives. A NULL is added to each sample. */
  readonly values: readonly string[];
  /** Engines may spell these their own way, so long as the value can be read back. */
  readonly freeSpelling?: boolean;
}

export const AWKWARD_TEXTS = [
  ...["it's", '"', "`", "\\", "\\'", "\\\\", "?", "\\?", ":x", "$1", "$$", "%s", "{x}", "@x", "--", "/*", ";"],
  ...["a\tb", "a\nb", "a\r\nb", "\\N", "\\.", "a,b", "\u001f", "\ufeffa", "\u2028"],
];

const sample = (name: string, type: SampleType, ...values: string[]): Sample => ({ name, type, values });
const freelySpelled = (...parts: Parameters<typeof sample>): Sample => ({ ...sample(...parts), freeSpelling: true });

export const SAMPLES: readonly Sample[] = [
  sample("integers", "int32", "-2147483648", "-5", "0", "5", "100", "2147483647"),
  sample("integers past 2^53", "int64", "-9223372036854775807", "9007199254740992", "9007199254740993"),
  sample("decimals", "money", "-0.50", "0.00", "0.01", "100.00", "9999999999.99"),
  sample(
    "decimals of 38 digits",
    "wideDecimal",
    "-0.0000000001",
    `${"9".repeat(28)}.9999999998`,
    `${"9".repeat(28)}.9999999999`,
  ),
  freelySpelled("floats", "float32", "0.5", "1", "1.0000001192092896", "0.10000000149011612", "16777216"),
  freelySpelled("doubles", "float64", "-2.5", "0", "3", "0.3", "0.30000000000000004", "9007199254740992"),
  freelySpelled("very large and small doubles", "float64", "1e-20", "2e-20", "1e+300", "-1.2345678901234568e-300"),
  freelySpelled("NaN and infinities", "float64", "NaN", "Infinity", "-Infinity"),
  sample("booleans", "boolean", "0", "1"),
  sample("text that looks like NULL", "text", "", "NULL", "null", "<null>", "N", "-"),
  sample("case, accents and trailing spaces", "text", "a", "A", "a ", " a", "á", "a\u0301", "ß", "ss"),
  sample("text beyond ASCII", "text", "é", "Ã©", "日本語", "😀", "😁"),
  sample("text that looks like SQL or a separator", "text", ...AWKWARD_TEXTS),
  sample("long text", "longText", `${"x".repeat(70_000)}a`, `${"x".repeat(70_000)}b`),
  sample("CHAR without its padding", "char", "a", " a", "12345678"),
  sample("UUIDs", "uuid", "00000000-0000-4000-8000-00000000000a", "ffffffff-ffff-4fff-bfff-ffffffffffff"),
  sample("dates", "date", "1970-01-01", "2024-02-29", "2030-10-10"),
  sample("distant dates", "date", "0001-01-01", "1582-10-01", "1969-12-31", "9999-12-31"),
  sample("timestamps", "timestamp", "1969-12-31 23:59:59.5", "2024-03-10 02:30:00", "2030-01-01 00:00:00.01"),
  sample("microseconds", "timestamp", "2024-02-29 23:59:59.999998", "2024-02-29 23:59:59.999999"),
  sample("zoned timestamps in UTC", "zonedTimestamp", "2024-03-10 02:30:00", "2024-10-27 01:30:00.000001"),
  sample("times", "time", "00:00:00", "10:20:30.5", "23:59:59.999999"),
  freelySpelled(
    "intervals",
    "interval",
    "1 month",
    "30 days",
    "1 day",
    "24:00:00",
    "1 year 2 months 3 days 04:05:06.5",
  ),
  sample("bytes", "binary", "\\x", "\\x00", "\\x41", "\\x61", "\\xfe", "\\xff00"),
  freelySpelled("JSON", "json", '{"a":1,"b":[true,null]}', '{"a":"x y"}', '{"a":"xy"}', "[9007199254740993]", "[]"),
  freelySpelled("lists", "intList", "[]", "[1,2]", "[2,1]", "[12]", "[1,null]"),
];
