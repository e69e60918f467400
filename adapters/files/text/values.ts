import { DiffError } from "../../errors.js";
import { type ColumnType, groupedDigits, POINTED_NUMBER } from "../../kinds.js";
import { escapeRegExp } from "../../regexp.js";
import { join, type Sql, sql, text } from "../../sql.js";
import type { FileOptions, Reading } from "../reading.js";

const DATE_WORDS: Record<string, string> = {
  yyyy: "%Y",
  yy: "%y",
  mmmm: "%B",
  mmm: "%b",
  mon: "%b",
  mm: "%m",
  m: "%m",
  dd: "%d",
  d: "%d",
  hh: "%H",
  h: "%H",
  mi: "%M",
  ss: "%S",
};

/** `DD/MM/YYYY HH:MM` as `%d/%m/%Y %H:%M`. As in spreadsheets, MM after hours is minutes. */
function strptimeFormat(format: string): string {
  if (format.includes("%")) return format;
  return format
    .replace(/(h[^a-z]?)mm?(?![mio])/gi, "$1mi")
    .replace(/yyyy|yy|mon|mi|m{1,4}|dd?|hh?|ss/gi, (word) => DATE_WORDS[word.toLowerCase()] ?? word);
}

export async function checkSpellings({ options, channel, signal }: Reading): Promise<void> {
  if (options.thousands && options.thousands === options.decimal) {
    throw new DiffError("USAGE", {
      problem: "--decimal and --thousands name the same mark.",
      remedy: "For 1.234,5 use --decimal , --thousands .",
    });
  }
  for (const format of options.dateFormat ?? []) {
    const pattern = strptimeFormat(format);
    const tried = channel.rows(sql`select try_strptime('', ${text(pattern)})`, signal);
    // A format with no day or year, or with a field twice, would make different dates alike, or invent one.
    const isWhole = /%-?[dj]/.test(pattern) && /%[Yy]/.test(pattern) && !/%-?([a-z]).*%-?\1/.test(pattern);
    if ((await tried.catch(() => signal.throwIfAborted())) && isWhole) continue;
    throw new DiffError("USAGE", {
      problem: `--date-format cannot be "${format}".`,
      remedy: 'Give a day, a month and a year, once each, as in DD/MM/YYYY or "%d/%m/%Y %H:%M:%S".',
    });
  }
}

export const decimalMark = ({ decimal, thousands }: FileOptions): string => decimal ?? (thousands === "." ? "," : ".");

function grouping({ thousands = "" }: FileOptions) {
  // Spreadsheets group with no-break spaces and curly apostrophes, which nobody can type on a command line.
  const group = { " ": "[ \u00A0\u202F]", "'": "['\u2019]" }[thousands] ?? escapeRegExp(thousands);
  return { group, whole: thousands ? `(\\d+|${groupedDigits(group)})` : "\\d+" };
}

/** A number N with one of the user's units U, or with an accountant's minus. */
function plainAmount(value: Sql, options: FileOptions): Sql[] {
  const { percent, accounting } = options;
  const units = [...(options.units ?? []), ...(percent ? ["%"] : [])];
  const forms = [
    ...["NU", "UN", "-NU", "-UN", "U-N", "+NU", "+UN"],
    ...(accounting ? ["(N)", "(UN)", "(NU)", "U(N)", "(N)U", "N-", "UN-", "N-U", "NU-", "−N", "−NU", "−UN"] : []),
  ].filter((form) => units.length > 0 || !form.includes("U"));
  if (forms.length === 0) return [];
  const decimal = decimalMark(options);
  const unit = units
    .toSorted((one, other) => other.length - one.length)
    .map(escapeRegExp)
    .join("|");
  const parts: Record<string, string> = { N: `${grouping(options).whole}([${decimal}]\\d+)?`, U: `(${unit})` };
  const patterns = forms.map((form) =>
    ["", ...form, ""].map((part) => parts[part] ?? escapeRegExp(part)).join("[ \u00A0\u202F]*"),
  );
  const bare = unit ? sql`regexp_replace(${value}, ${text(unit)}, '')` : value;
  const sign = sql`case when regexp_matches(${bare}, '[-−(]') then '-' else '' end`;
  const digits = sql`replace(regexp_replace(${bare}, ${text(`[^0-9${decimal}]`)}, '', 'g'), ',', '.')`;
  // Moving the point in the text loses no digit.
  const hundredth = sql`regexp_replace('00' || ${digits}, '^0*(\\d+)(\\d\\d)(?:\\.|$)', '\\1.\\2')`;
  const size = percent ? sql`case when contains(${value}, '%') then ${hundredth} else ${digits} end` : digits;
  return [sql`when regexp_full_match(${value}, ${text(patterns.join("|"))}) then ${sign} || ${size}`];
}

/** To the millisecond. Before March 1900, spreadsheets disagree on the day. */
function serialDate(value: Sql): Sql {
  const days = sql`try_cast(replace(${value}, ',', '.') as double)`;
  const instant = sql`cast(epoch_ms(cast(round((${days} - 25569) * 86400000) as bigint)) as varchar)`;
  return sql`when regexp_full_match(${value}, '\\d+([.,]\\d+)?') and ${days} between 61 and 2958465 then regexp_replace(${instant}, ' 00:00:00$', '')`;
}

export const hasSerials = (column: string, { dateSerials = [] }: FileOptions): boolean =>
  dateSerials.some((name) => name.toLowerCase() === column.toLowerCase());

function plainNumber(value: Sql, options: FileOptions): Sql[] {
  const { thousands } = options;
  const decimal = decimalMark(options);
  if (decimal === "." && !thousands) return [];
  const { group, whole } = grouping(options);
  const pattern = `[-+]?${whole}(${escapeRegExp(decimal)}\\d+)?([eE][-+]?\\d+)?`;
  const ungrouped = thousands ? sql`regexp_replace(${value}, ${text(group)}, '', 'g')` : value;
  const number = sql`when regexp_full_match(${value}, ${text(pattern)}) then replace(${ungrouped}, ${text(decimal)}, '.')`;
  // Left as written, 1.500 would pass for the respelling of 1,500.
  const noNumber = sql`when contains(${value}, '.') and regexp_full_match(${value}, ${text(POINTED_NUMBER)}) then '''' || ${value}`;
  return decimal === "." ? [number] : [number, noNumber];
}

function isoDate(value: Sql, format: string, { timezone }: FileOptions): Sql {
  const pattern = strptimeFormat(format);
  const parsed = sql`try_strptime(${value}, ${text(pattern)})`;
  const hasTime = /%[^aAbBdjmuUwWyYGVh]/.test(pattern.replace(/%%|(?<=%)-/g, ""));
  // A time keeps the type that it was read in, and so all its digits. Zones are taken to UTC.
  const zone = timezone && /%z|(Z|UTC)$|%Z/.test(pattern) ? sql` || '+00'` : sql``;
  const spelled = hasTime
    ? sql`replace(cast(${parsed} as varchar), '+00', '')${zone}`
    : sql`cast(cast(${parsed} as date) as varchar)`;
  // strptime also takes words such as "epoch", and reads the year 24 for %Y.
  const isDate = sql`regexp_matches(${value}, ${text(pattern.includes("%Y") ? "\\d{4}" : "\\d")}) and ${parsed} is not null`;
  return sql`when ${isDate} then ${spelled}`;
}

export const respelledType = (type: ColumnType, options: FileOptions): ColumnType =>
  decimalMark(options) === "," ? { ...type, marksPoints: true } : type;

/** A cell with the user's NULL words, numbers and dates respelled the standard way. Any other stays as written. */
export function respelled(value: Sql, options: FileOptions, column: string): Sql {
  const { nullValues = [], dateFormat = [] } = options;
  const rules = [
    ...(nullValues.length ? [sql`when ${value} in (${join(nullValues.map(text))}) then null`] : []),
    ...(hasSerials(column, options) ? [serialDate(value)] : []),
    ...dateFormat.map((format) => isoDate(value, format, options)),
    ...plainAmount(value, options),
    ...plainNumber(value, options),
  ];
  return rules.length ? sql`case ${join(rules, sql` `)} else ${value} end` : value;
}
