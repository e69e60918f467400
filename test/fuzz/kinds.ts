import type { Random } from "./random.js";

/** A value in the one spelling that the fuzzer has for it, so that equal values are equal strings. */
export type Value = string | null;

export interface Kind {
  /** Any value, often an awkward one. */
  any(random: Random): string;
  /** A value that no other index gives, for keys. */
  nth(index: number, random: Random): string;
  /** Another value, as easy as can be to mistake for this one. */
  near(value: string, random: Random): string;
  /** Another way in which text may spell the value. */
  respell(value: string, random: Random): string;
  /** The value of a text that the product printed. */
  read(printed: string): string;
}

/** Decimals have three places, and are reckoned as whole thousandths. */
export function thousandths(value: string): bigint {
  const [whole, fraction = ""] = value.split(".");
  return BigInt(whole + fraction.padEnd(3, "0"));
}

/** Any number, a float too, as a whole count of a unit that is small enough for all. */
export function finestUnits(value: string): bigint {
  const [whole, fraction = ""] = readNumber(value).split(".");
  return BigInt(whole + fraction.padEnd(80, "0"));
}

export const fromThousandths = (count: bigint): string => readNumber(`${count}e-3`);

export function readNumber(printed: string): string {
  const [, sign, whole, fraction = "", exponent = "0"] =
    /^([+-]?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(printed) ?? [];
  if (whole === undefined) return printed;
  const point = whole.length + Number(exponent);
  const digits = "0".repeat(Math.max(0, 1 - point)) + (whole + fraction).padEnd(point, "0");
  const cut = Math.max(point, 1);
  const plain = `${digits.slice(0, cut)}.${digits.slice(cut)}`.replace(/^0+(?=\d)/, "").replace(/\.?0*$/, "");
  return sign === "-" && plain !== "0" ? `-${plain}` : plain;
}

export function micros(value: string): bigint {
  const [seconds, fraction = ""] = value.split(".");
  const iso = seconds.length === 10 ? seconds : `${seconds.replace(" ", "T")}Z`;
  return BigInt(Date.parse(iso)) * 1000n + BigInt(fraction.padEnd(6, "0"));
}

export function fromMicros(count: bigint): string {
  const fraction = ((count % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const seconds = new Date(Number((count - fraction) / 1000n)).toISOString().slice(0, 19).replace("T", " ");
  return `${seconds}.${String(fraction).padStart(6, "0")}`.replace(/\.?0*$/, "");
}

export const later = (value: string, seconds: number): string =>
  fromMicros(micros(value) + BigInt(Math.round(seconds * 1e6)));

function readTimestamp(printed: string): string {
  const [, local, sign, hours = 0, minutes = 0] =
    /^(\d{4}-\d\d-\d\d(?:[T ][\d:.]{8,})?)(?:Z|([+-])(\d\d):?(\d\d)?(?::00)?)?$/.exec(printed) ?? [];
  return local ? later(local, (sign === "-" ? 60 : -60) * (Number(hours) * 60 + Number(minutes))) : printed;
}

/** Ages are cut at noon of the days after this moment, and no value lies within hours of a noon. */
export const EPOCH = "2020-01-01 00:00:00";
export const DAY = 86_400;

const TEXTS = [
  ...["", "", "a", "A", "a ", " a", "b", "ab", "a,b", "a;b", "a|b", "a\tb", 'say "a"', "it's", "a\nb", "a\r\nb"],
  ...[
    "\\",
    "a\\nb",
    "\\N",
    "a\x01b",
    "NULL",
    "null",
    "é",
    "e\u0301",
    "É",
    "日本",
    "😀",
    "%",
    "_",
    "-- a",
    "<a>&amp;",
    "=a",
    "{}",
    "1:a",
  ],
];

const hex = (random: Random, digits: number) =>
  Array.from({ length: digits }, () => random.integer(0, 15).toString(16)).join("");
const dashed = (digits: string) => digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
const readBoolean = (printed: string) =>
  /^(1|t|true|y|yes)$/i.test(printed) ? "true" : /^(0|f|false|n|no)$/i.test(printed) ? "false" : printed;
const respellNumber = (value: string, random: Random) =>
  random.pick([
    value.includes(".") ? `${value}0` : `${value}.0`,
    value.replace(/^(-?[1-9]\d*?)(0*)$/, (_, digits, zeros) => `${digits}e${zeros.length}`),
    value.replace(/^(?=\d)/, "+0"),
  ]);

export const KINDS = {
  integer: {
    any: (random) =>
      random.chance(0.85)
        ? String(random.integer(-3, 12))
        : random.pick(["1000", "2147483648", "9007199254740992", "9007199254740993", "-9223372036854775000"]),
    nth: (index, random) => String(random.chance(0.02) ? 2n ** 53n + BigInt(index) : (index - 3) * 10),
    near: (value, random) => String(BigInt(value) + random.pick([1n, -1n])),
    respell: respellNumber,
    read: readNumber,
  },
  decimal: {
    any: (random) =>
      random.chance(0.5)
        ? random.pick(["0", "0.3", "-0.3", "1.5", "1.49", "1", "1500", "12345678901234567.891"])
        : fromThousandths(BigInt(random.integer(-2000, 12_000))),
    nth: (index) => fromThousandths(BigInt(index - 5) * 125n),
    near: (value, random) => fromThousandths(thousandths(value) + random.pick([1n, -1n, 10n, 400n])),
    respell: respellNumber,
    read: readNumber,
  },
  float: {
    any: (random) => String(random.pick([0, 0.1, 0.1 + 0.2, -1.5, 1e-7, 1e21, 5, random.fraction() * 100])),
    nth: (index) => String(index / 8),
    near: (value) => String(Number(value) * (1 + 2 ** -52) || 1e-30),
    respell: (value) => Number(value).toExponential(),
    read: (printed) => (Number.isNaN(Number(printed)) ? printed : String(Number(printed))),
  },
  boolean: {
    any: (random) => String(random.chance(0.5)),
    nth: (index) => String(index % 2 === 0),
    near: (value) => String(value !== "true"),
    respell: (value, random) => random.pick(value === "true" ? ["1", "t", "TRUE", "yes"] : ["0", "f", "False", "no"]),
    read: readBoolean,
  },
  text: {
    any: (random) => (random.chance(0.8) ? random.pick(TEXTS) : random.pick(TEXTS) + random.pick(TEXTS)),
    nth: (index, random) => (index === 2 ? "" : `${random.pick(["k", "k", "K", "é", "k'", "k,"])}${index}`),
    near: (value, random) =>
      random.pick([`${value} `, ` ${value}`, `${value}x`, value.toUpperCase(), value.replace(/[ -~]$/, "")]),
    respell: (value) => value,
    read: (printed) => printed,
  },
  uuid: {
    any: (random) => dashed(`a${hex(random, 31)}`),
    nth: (index, random) => dashed(`${hex(random, 23)}a${index.toString(16).padStart(8, "0")}`),
    near: (value) => (value[0] === "f" ? "e" : "f") + value.slice(1),
    respell: (value, random) => random.pick([value.toUpperCase(), `{${value}}`, value.replaceAll("-", "")]),
    read: (printed) => dashed(printed.toLowerCase().replace(/[{}-]/g, "")),
  },
  date: {
    any: (random) => later(EPOCH, random.integer(0, 5) * DAY).slice(0, 10),
    nth: (index) => later(EPOCH, index * DAY).slice(0, 10),
    near: (value, random) => later(value, random.pick([DAY, -DAY])).slice(0, 10),
    respell: (value, random) => value + random.pick(["", " 00:00:00", "T00:00:00.000Z"]),
    read: (printed) => readTimestamp(printed).replace(" 00:00:00", ""),
  },
  timestamp: {
    any: (random) => later(EPOCH, random.integer(0, 5) * DAY + random.pick([0, 6, 18]) * 3600 + random.integer(0, 2)),
    nth: (index) => later(EPOCH, Math.floor(index / 1000) * DAY + (index % 1000) * 7),
    near: (value, random) => later(value, random.pick([1, -1, 3])),
    respell: (value, random) =>
      random.pick([
        value.replace(" ", "T") + random.pick(["", "Z"]),
        value.includes(".") ? `${value}0` : `${value}.000`,
        `${later(value, 5.5 * 3600)}+05:30`,
        `${later(value, -8 * 3600)}-08`,
      ]),
    read: readTimestamp,
  },
} satisfies Record<string, Kind>;

export type KindName = keyof typeof KINDS;

/** Starts a value that stands for a cell which its column's type cannot read. The cell's text follows. */
export const UNREADABLE = "\0";
