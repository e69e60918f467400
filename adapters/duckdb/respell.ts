import { type CellReading, standard, trimFraction } from "../dialect.js";
import { type Sql, sql } from "../sql.js";
import { matches } from "./cells.js";
import { floatText } from "./floats.js";

// Each pattern takes only what DuckDB reads as the judge does: no rounding, no leap second, no old calendar.
const DAY = "(19|2\\d)\\d\\d-\\d\\d-\\d\\d";
const CLOCK = "([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d";
const OFFSET = "Z| UTC|[-+](0\\d|1[0-4])(:?[0-5]\\d)?";
const INSTANT = `${DAY}([T ]${CLOCK}(\\.\\d{1,6}0{0,3})?(${OFFSET})?)?`;
const USUAL_TIMESTAMP = "[-0-9]+ [:0-9]+(\\.\\d*[1-9])?";
const FRACTION = "-?(0|[1-9]\\d*)\\.\\d+";
const UUID = "[\\dA-F]{8}(-[\\dA-F]{4}){3}-[\\dA-F]{12}";

/** NULL for a day that no calendar has. */
const micros = (value: Sql) => sql`epoch_us(try_cast(${value} as timestamptz))`;

/** Microseconds since 1970. NULL, unless the text is a date or a timestamp in a usual spelling. */
export const microsOf = (value: Sql): Sql => sql`case when ${matches(value, INSTANT)} then ${micros(value)} end`;

/** A cast to TIMESTAMP would take half as long again. */
const inUtc = (value: Sql) => sql`cast(make_timestamp(${micros(value)}) as varchar)`;

/** The first test is the cheaper, and spares most cells the second. */
const instant = (value: Sql, isUnusual: Sql, respelled: Sql) =>
  sql`when ${isUnusual} and ${matches(value, INSTANT)} then coalesce(${respelled}, ${value})`;

/** Only so few digits are sure to be the number that their double is printed as. */
const SHORT_NUMBER = "-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d\\d?)?";
const SHORT_LENGTH = 15;

/** A 32-bit float is printed with all its digits, and exported with as few as will read back. */
function single(value: Sql): Sql {
  const narrow = sql`try_cast(${value} as float)`;
  const isShortest = sql`cast(cast(${narrow} as varchar) as double) = try_cast(${value} as double)`;
  return sql`when strlen(${value}) <= ${SHORT_LENGTH} and ${matches(value, SHORT_NUMBER)} and ${isShortest} then ${floatText(narrow)}`;
}

export const respell: CellReading["respell"] = {
  decimal: (value) =>
    sql`when suffix(${value}, '0') and ${matches(value, FRACTION)} then ${trimFraction(standard, value)}`,
  single,
  date: (value) => instant(value, sql`strlen(${value}) > 10`, sql`regexp_replace(${inUtc(value)}, ' 00:00:00$', '')`),
  timestamp: (value) => instant(value, sql`not ${matches(value, USUAL_TIMESTAMP)}`, inUtc(value)),
  uuid: (value) => sql`when ${matches(value, UUID)} then lower(${value})`,
};
