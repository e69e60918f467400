import { sqlName } from "../../adapters/column-names.js";
import type { Dialect } from "../../adapters/dialect.js";
import { at } from "../../adapters/errors.js";
import { type Column, type ColumnType, isTextual } from "../../adapters/kinds.js";
import { allOf, type Sql, sql, text } from "../../adapters/sql.js";
import { fixedOffset } from "../../conf/zones.js";
import { textOf } from "./side.js";

const WEEK = 7 * 86_400;
/** A zone's rules are followed between these years. Before and after, the nearest offset stands. */
const [FIRST, LAST] = [Date.UTC(1900, 0, 1) / 1000, Date.UTC(2100, 0, 1) / 1000];

/** From this reading of a zone's clocks on, they are so many seconds ahead of UTC. */
interface Period {
  readonly from: string;
  readonly offset: number;
}

const known = new Map<string, Period[]>();

/** The seconds by which a named zone's clocks are ahead of UTC, at so many seconds since 1970. */
export function offsetsIn(timeZone: string): (seconds: number) => number {
  const format = new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  return (seconds) => {
    const [, sign, ...parts] = /GMT([+-])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(seconds * 1000)) ?? [];
    const [hours = 0, minutes = 0, rest = 0] = parts.map((part) => Number(part ?? 0));
    return (sign === "-" ? -1 : 1) * (hours * 3600 + minutes * 60 + rest);
  };
}

/**
 * The zone's history, from Node's own tables, so that servers need none and all agree. An hour that the clocks repeat
 * is taken as its second pass, and one that they skip by the offset before it, as PostgreSQL does.
 */
function historyOf(timeZone: string): Period[] {
  const offsetAt = offsetsIn(timeZone);
  const periods = [{ from: "", offset: offsetAt(FIRST) }];
  for (let low = FIRST; low < LAST; ) {
    const { offset } = at(periods, -1);
    let high = low + WEEK;
    if (offsetAt(high) !== offset) {
      while (high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (offsetAt(middle) === offset) low = middle;
        else high = middle;
      }
      const reading = new Date((high + offsetAt(high)) * 1000).toISOString();
      periods.push({ from: reading.slice(0, 19).replace("T", " "), offset: offsetAt(high) });
    }
    low = high;
  }
  return periods;
}

/** No engine is given a zone or an offset by name, so none can read its sign the POSIX way. */
function periodsOf(zone: string): Period[] {
  const offset = fixedOffset(zone);
  const periods = known.get(zone) ?? (offset === undefined ? historyOf(zone) : [{ from: "", offset }]);
  known.set(zone, periods);
  return periods;
}

/** A search by halves, since a chain of hundreds of cases would be tried for every row. */
function byPeriod(zone: string, isBefore: (reading: string) => Sql, result: (offset: number) => Sql): Sql {
  function search(periods: readonly Period[]): Sql {
    if (periods.length === 1) return result(at(periods, 0).offset);
    const half = periods.length >> 1;
    return sql`case when ${isBefore(at(periods, half).from)} then ${search(periods.slice(0, half))} else ${search(periods.slice(half))} end`;
  }
  return search(periodsOf(zone));
}

/** Outside these, a date stands for "never" or "for ever". */
const [EARLIEST, LATEST] = ["1753-01-02 00:00:00", "9999-12-30 00:00:00"];

/** A timestamp that its engine holds as one, and not as text. */
export const isNative = ({ kind, spelled }: ColumnType): boolean => kind === "timestamp" && !spelled;

/**
 * Zoneless timestamps take a zone, and so does text that is set against a timestamp. A date has no time of day, so it
 * takes only the zone that is given for its own column.
 */
export function takesZone(type: ColumnType, against: readonly (ColumnType | undefined)[], isNamed: boolean): boolean {
  if (type.kind === "timestamp") return !type.zoned;
  return (isTextual(type) || (isNamed && type.kind === "date")) && against.some((one) => one?.kind === "timestamp");
}

const suffixOf = (offset: number) =>
  (offset < 0 ? "-" : "+") + new Date(Math.abs(offset) * 1000).toISOString().slice(11, 19);

const timestampBefore = (dialect: Dialect, column: Column) => (reading: string) =>
  sql`${sqlName(column)} < ${dialect.literal(reading, column.type)}`;

/** An ISO time with a space after its date. */
export const withSpace = (value: Sql): Sql => sql`replace(replace(${value}, 'T', ' '), 't', ' ')`;

// Readings have their digits in the same places, so every collation orders them alike.
const textBefore = (value: Sql) => (reading: string) => sql`${withSpace(value)} < ${text(reading.replace(/:00$/, ""))}`;

function isLocalText(value: Sql): Sql {
  const lacks = ["%Z", "%z", "%UTC", "%+%", "%:__%-%"].map((shape) => sql`${value} not like ${text(shape)}`);
  const isBefore = textBefore(value);
  return allOf([
    sql`${withSpace(value)} like '____-__-__ __:__%'`,
    ...lacks,
    sql`not ${isBefore(EARLIEST)}`,
    isBefore(LATEST),
  ]);
}

/** A column's text, in which a bare date has gained its midnight. */
function textWithTime(dialect: Dialect, column: Column): Sql {
  const value = textOf(dialect, sqlName(column), column.type);
  return sql`case when ${value} like '____-__-__' then ${dialect.concat([value, text(" 00:00:00")], "")} else ${value} end`;
}

/** A timestamp of that zone in UTC, or text that spells one with the zone's offset added. Other values stay as they are. */
export function inZone(dialect: Dialect, column: Column, zone: string, isNamed: boolean): Sql {
  const stored = sqlName(column);
  if (isNative(column.type)) {
    const isBefore = timestampBefore(dialect, column);
    const shifted = byPeriod(zone, isBefore, (offset) => dialect.addSeconds(stored, -offset));
    // Arithmetic on a date that does not exist, such as 2030-02-00, gives NULL.
    return sql`case when ${isBefore(EARLIEST)} or not ${isBefore(LATEST)} then ${stored} else coalesce(${shifted}, ${stored}) end`;
  }
  const written = textOf(dialect, stored, column.type);
  const value = isNamed ? textWithTime(dialect, column) : written;
  const suffix = byPeriod(zone, textBefore(value), (offset) => text(suffixOf(offset)));
  return sql`case when ${isLocalText(value)} then ${dialect.concat([value, suffix], "")} else ${written} end`;
}

/** The condition for the values that `inZone` would move, given for their own column. */
export function isMovedBy(dialect: Dialect, column: Column, zone: string): Sql {
  const moves = (isBefore: (reading: string) => Sql) =>
    sql`${byPeriod(zone, isBefore, (offset) => sql`${offset}`)} <> 0`;
  if (!isNative(column.type)) {
    const value = textWithTime(dialect, column);
    return allOf([isLocalText(value), moves(textBefore(value))]);
  }
  const isBefore = timestampBefore(dialect, column);
  return allOf([sql`not ${isBefore(EARLIEST)}`, isBefore(LATEST), moves(isBefore)]);
}

/** The same as `inZone`, for one value's text. */
export function readingIn(zone: string, written: string): string {
  const reading = (written.length === 10 ? `${written} 00:00:00` : written).replace(/t/i, " ");
  const isLocal = /^\d{4}-\d\d-\d\d \d\d:[\d:.,]+$/.test(reading) && reading >= EARLIEST && reading < LATEST;
  const period = isLocal && periodsOf(zone).findLast(({ from }) => reading >= from.replace(/:00$/, ""));
  return period ? reading + suffixOf(period.offset) : written;
}
