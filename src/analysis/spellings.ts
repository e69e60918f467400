import { groupedDigits } from "../../adapters/kinds.js";
import { type Decimal, formatDecimal, parseDecimal } from "../model/values/decimal.js";
import { formatInstant, parseInstant, withoutMidnight } from "../model/values/time.js";

/** An option that respells cells. Two settings of one `slot` cannot be used together. */
export interface Setting {
  readonly option: string;
  readonly value?: string;
  readonly slot?: string;
  /** What the cells are, as a plural. */
  readonly what: string;
}

/** What a file's reader would make of a cell, given these settings. */
export interface Respelling {
  readonly text: string | null;
  readonly settings: readonly Setting[];
}

const NULL_WORD = /^(null|nil|#?n\/?a|n\.a\.|nan|none|missing|\(null\)|\(blank\)|<na>|\\N|[-–—.?]|--)$/i;
const AMOUNT = /^([^\d.,]{0,12})(\d(?:[\d.,'’_ \u00A0\u202F]*\d)?)((?:[^\d,][^\d,]{0,11})?)$/;
const UNIT = /[^-−+()\s](?:[^-−+()]*[^-−+()\s])?/;
const PERCENT = { option: "percent", what: "percentages" };
const MARKS = [".", ","].flatMap((decimal) =>
  ["", ",", ".", " ", "'", "_"].filter((mark) => mark !== decimal).map((thousands) => ({ decimal, thousands })),
);

const CURRENCY = /\p{Sc}|^(kr|rs|rp|fr|r|rm|zł|kč|ft|s\/)$/iu;
let currencyCodes: ReadonlySet<string> | undefined;

/** Listing them takes several milliseconds, which few runs need to spend. */
function isCurrencyCode(text: string): boolean {
  if (!/^[A-Z]{3}$/.test(text)) return false;
  currencyCodes ??= new Set(Intl.supportedValuesOf("currency"));
  return currencyCodes.has(text);
}

/** Before a number, any word but a currency is a label, as in "Room 12". After it, a phrase is, as in "12 Main Street". */
const isUnit = (text: string, isBefore: boolean): boolean =>
  isBefore ? text === "%" || CURRENCY.test(text) || isCurrencyCode(text) : /^\S+$|^\S{1,3} \S{1,3}$/.test(text);

const isSignOf = (sign: string, currency: string): boolean =>
  isCurrencyCode(currency) &&
  new Intl.NumberFormat("en", { style: "currency", currency, currencyDisplay: "narrowSymbol" })
    .formatToParts(0)
    .some(({ value }) => value === sign);

/** Whether these settings would hide a change of unit, as from "5 kg" to "5 lb". */
export function hidesUnits(settings: readonly Setting[]): boolean {
  const [one, other] = settings.flatMap(({ option, value = "%" }) =>
    ["units", "percent"].includes(option) ? value : [],
  );
  return one !== undefined && other !== undefined && one !== other && !isSignOf(one, other) && !isSignOf(other, one);
}

function numbers(cell: string, hasDecimalComma: boolean): Respelling[] {
  const [, before = "", written, after = ""] = AMOUNT.exec(cell) ?? [];
  if (written === undefined) return [];
  const unit = UNIT.exec(before)?.[0] ?? UNIT.exec(after)?.[0];
  if (unit && !isUnit(unit, UNIT.test(before))) return [];
  const signed = `${before.replace(UNIT, "")}1${UNIT.test(before) ? after : after.replace(UNIT, "")}`.replace(
    /\s/g,
    "",
  );
  const isAccounting = ["(1)", "1-", "−1"].includes(signed);
  if (!isAccounting && !/^[-+]?1$/.test(signed)) return [];
  const digits = written.replace(/[\u00A0\u202F]/g, " ").replaceAll("’", "'");
  const what = "numbers with a decimal comma or grouped digits";
  return MARKS.flatMap(({ decimal, thousands }) => {
    const whole = thousands ? groupedDigits(`[${thousands}]`) : "\\d+";
    if (!new RegExp(`^${whole}([${decimal}]\\d+)?$`).test(digits)) return [];
    const isOtherMark = (decimal === ",") !== hasDecimalComma;
    if (isOtherMark && !digits.includes(decimal) && thousands !== (hasDecimalComma ? "," : ".")) return [];
    const settings: Setting[] = [
      ...(isOtherMark
        ? [
            {
              option: "decimal",
              value: decimal,
              slot: "decimal",
              what: hasDecimalComma ? "numbers with a decimal point" : what,
            },
          ]
        : []),
      ...(thousands ? [{ option: "thousands", value: thousands.replace(" ", "space"), slot: "thousands", what }] : []),
      ...(unit ? [{ option: "units", value: unit, what: "numbers with a currency sign or a unit" }] : []),
      ...(isAccounting ? [{ option: "accounting", what: "numbers with an accountant's minus" }] : []),
    ];
    const plain = (thousands ? digits.replaceAll(thousands, "") : digits).replace(",", ".");
    const text = (/[-−(]/.test(signed) ? "-" : "") + plain;
    const hundredth = unit === "%" && parseDecimal(`${text}e-2`);
    const asPercent = settings.map((setting) => (setting.option === "units" ? PERCENT : setting));
    return [
      ...(settings.length > 0 ? [{ text, settings }] : []),
      ...(hundredth ? [{ text: formatDecimal(hundredth), settings: asPercent }] : []),
    ];
  });
}

const MONTHS = "january february march april may june july august september october november december".split(" ");
const PART = "(\\d{1,4}|[a-z]{3,9})";
const DATE = new RegExp(
  `^((?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?${PART}([-./, ]{1,2})${PART}([-./, ]{1,2})(\\d{1,4})(.*)$`,
  "i",
);
const COMPACT_DATE = /^()((?:19|20)\d\d)()(\d\d)()(\d\d)()$/;
const CLOCK =
  /^(T|,? )(\d\d?):(\d\d)(?::(\d\d)(\.\d{1,9})?)?(?:( ?)([ap]m))?(?:( ?)(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?$/i;
const WORDS: Record<string, string> = {
  Y: "YYYY",
  y: "YY",
  m: "MM",
  d: "DD",
  b: "MMM",
  B: "MMMM",
  H: "HH",
  M: "MM",
  S: "SS",
};

const two = (number: number | string) => String(number).padStart(2, "0");

/** The formats for what follows a date, each with the time in ISO 8601. Midnight may also be mere filling. */
function clocks(written: string): { format: string; time: string }[] {
  if (!written) return [{ format: "", time: "" }];
  const [, lead, hours, minutes, seconds, fraction = "", gap, half, beforeZone = "", zone = ""] =
    CLOCK.exec(written) ?? [];
  if (hours === undefined) return [];
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  const isOffset = /\d/.test(zone);
  const time = ` ${two(hour)}:${minutes}:${seconds ?? "00"}${fraction.replace(/\.?0*$/, "")}${isOffset ? zone : ""}`;
  const format = [
    `${lead}${half ? "%I" : "%H"}:%M`,
    seconds ? ":%S" : "",
    fraction && (fraction.length > 7 ? ".%n" : ".%f"),
    half ? `${gap}%p` : "",
    beforeZone + (isOffset ? "%z" : zone),
  ].join("");
  return [{ format, time }, ...(time === " 00:00:00" ? [{ format: written, time: "" }] : [])];
}

function dates(cell: string): Respelling[] {
  const [, weekday = "", first, one = "", second = "", other = "", third = "", rest = ""] =
    DATE.exec(cell) ?? COMPACT_DATE.exec(cell) ?? [];
  if (first === undefined) return [];
  const parts = [first, second, third];
  return ["dmy", "mdy", "ymd"].flatMap((order) => {
    const [day = "", month = "", year = ""] = [..."dmy"].map((letter) => parts[order.indexOf(letter)]);
    const named = MONTHS.findIndex((name) => [name, name.slice(0, 3)].includes(month.toLowerCase())) + 1;
    const fullYear = year.length === 2 ? `${Number(year) < 69 ? 20 : 19}${year}` : year;
    const date = `${fullYear}-${two(named || month)}-${two(day)}`;
    if (!/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/.test(date)) return [];
    const codes = { d: "%d", m: named ? (month.length > 3 ? "%B" : "%b") : "%m", y: year.length > 2 ? "%Y" : "%y" };
    const [a, b, c] = [...order].map((letter) => codes[letter as keyof typeof codes]);
    const start = weekday.replace(/\w+/, (name) => (name.length > 3 ? "%A" : "%a"));
    return clocks(rest).flatMap(({ format, time }) => {
      const coded = `${start}${a}${one}${b}${other}${c}${format}`;
      const value = /^(%[YymdbBHMS]|[^%a-z])*$/i.test(coded)
        ? coded.replace(/%(.)/g, (_, code) => WORDS[code] ?? "")
        : coded;
      const slot = `date ${coded.replace(/%[dmy]/g, "%")}`;
      const text = /[-+]/.test(time) ? withZoneTaken(date + time) : date + time;
      return text === cell
        ? []
        : [{ text, settings: [{ option: "date-format", value, slot, what: "dates in another spelling" }] }];
    });
  });
}

function withZoneTaken(text: string): string {
  const instant = parseInstant(text);
  return instant ? formatInstant(instant) : text;
}

function serials(cell: string, column: string): Respelling[] {
  if (!/^\d{4,5}([.,]\d+)?$/.test(cell)) return [];
  const units = BigInt(Math.round((Number(cell.replace(",", ".")) - 25_569) * 86_400_000));
  const setting = { option: "date-serials", value: column, what: "dates as a spreadsheet's serial numbers" };
  return [{ text: withoutMidnight(formatInstant({ units, exponent: -3 })), settings: [setting] }];
}

/** A cell's number, if a double holds it exactly. Leading zeros make a code, which a cast would damage. */
export function asDouble(cell: string): Decimal | undefined {
  const number = /^[-+]?0\d/.test(cell) ? undefined : parseDecimal(cell);
  return number && String(number.units).length <= 15 && Math.abs(number.exponent) <= 100 ? number : undefined;
}

/** Between text files only plain numbers are numbers. */
function unplain(cell: string, column: string): Respelling[] {
  const number = /^\+|^-?\.|\.$|e/i.test(cell) && asDouble(cell);
  if (!number) return [];
  const value = `${column}=cast("${column.replaceAll('"', '""')}" as double)`;
  const what = "numbers with an exponent, a plus sign or a bare point";
  return [{ text: formatDecimal(number), settings: [{ option: "expr", value, what }] }];
}

/** Everything that the file options could make of a cell. */
export function respellings(cell: string, column: string, hasDecimalComma: boolean): Respelling[] {
  if (cell.length > 60) return [];
  if (NULL_WORD.test(cell))
    return [{ text: null, settings: [{ option: "null-values", value: cell, what: "words that may stand for NULL" }] }];
  return [...numbers(cell, hasDecimalComma), ...dates(cell), ...serials(cell, column), ...unplain(cell, column)];
}
