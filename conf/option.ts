import * as z from "zod";
import { splitList } from "./list.js";

export { joinList, splitList } from "./list.js";

export type Group =
  | "dbt"
  | "demo"
  | "ui"
  | "watch"
  | "mode"
  | "columns"
  | "rows"
  | "loosening"
  | "live"
  | "verdict"
  | "tables"
  | "files"
  | "output"
  | "speed"
  | "config"
  | "side";

/** One declaration, from which come an option's flag, TOML key, API type and help. */
export interface Option<Schema extends z.ZodType = z.ZodType> {
  readonly schema: Schema;
  /** How a flag is given: alone, with one value, repeated, or repeated and with commas. */
  readonly form: "switch" | "value" | "repeated" | "list";
  readonly group: Group;
  readonly help: string;
  /** It is listed in `--help`, and not only in `--help-all`. */
  readonly common?: true;
  readonly short?: string;
  /** Other spellings, as API names. */
  readonly aliases?: readonly string[];
}

export type Options = Readonly<Record<string, Option>>;
type About = Omit<Option, "schema" | "form">;

export const value = <Schema extends z.ZodType>(schema: Schema, about: About): Option<Schema> => ({
  schema,
  form: "value",
  ...about,
});

export const repeated = <Schema extends z.ZodType>(schema: Schema, about: About): Option<Schema> => ({
  schema,
  form: "repeated",
  ...about,
});

export const toggle = (about: About): Option<z.ZodDefault<z.ZodBoolean>> => ({
  schema: z.boolean("must be true or false").default(false),
  form: "switch",
  ...about,
});

const names = z
  .union([z.string().transform(splitList), z.array(z.string()).readonly()], "must be a name or a list of names")
  .default([]);

export const list = (about: About): Option<typeof names> => ({ schema: names, form: "list", ...about });

export const words = z.string("must be text").min(1, "must not be empty");

export const choice = <const Choices extends readonly [string, ...string[]]>(...choices: Choices) =>
  z.enum(choices, `must be one of: ${choices.join(", ")}`);

/** A number, or text that `parse` can read as one. */
const measure = (expected: string, parse: (text: string) => number | undefined) =>
  z.union([z.number(), z.string()], expected).transform((given, context) => {
    const parsed = parse(String(given).trim());
    if (parsed === undefined) context.addIssue(expected);
    return parsed ?? z.NEVER;
  });

export const count = (least: number) =>
  measure(`must be a whole number, ${least} or more`, (text) => {
    const number = /^\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
    return Number.isSafeInteger(number) && number >= least ? number : undefined;
  });

/** A number that is not negative, or a percentage. */
export const share = measure("must be a share, such as 0.15 or 15%", (text) => {
  const [, amount, percent] = /^(\d+\.?\d*|\.\d+|\d(?:\.\d+)?e-\d+)(%?)$/.exec(text) ?? [];
  return amount ? Number(amount) / (percent ? 100 : 1) : undefined;
});

const DAY = 86_400;
const UNITS: [RegExp, number][] = [
  [/^(us|µs|microseconds?)$/, 1e-6],
  [/^(ms|milliseconds?)$/, 1e-3],
  [/^(s|secs?|seconds?)$/, 1],
  [/^(m|mins?|minutes?)$/, 60],
  [/^(h|hours?)$/, 3600],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, 7 * DAY],
  [/^(mon|months?)$/, 30 * DAY],
  [/^(y|years?)$/, 365 * DAY],
];

/** Seconds in a text such as `2s` or `1d12h`. */
export function parseDuration(text: string): number | undefined {
  if (!/^(\d+(\.\d+)? ?[a-zµ]+ ?)+$/.test(text)) return undefined;
  let seconds = 0;
  for (const [, amount, unit = ""] of text.matchAll(/([\d.]+) ?([a-zµ]+)/g)) {
    seconds += Number(amount) * (UNITS.find(([spelling]) => spelling.test(unit))?.[1] ?? Number.NaN);
  }
  return Number.isNaN(seconds) ? undefined : Number(seconds.toPrecision(15));
}

/** In seconds, which is also what a bare number means. */
export const duration = measure("must be a duration, such as 30s, 5min or 1d12h", (text) =>
  parseDuration(/^[\d.]+$/.test(text) ? `${text}s` : text),
);

export const byteSize = measure("must be a size, such as 512MB or 4GB", (text) => {
  const [, amount, prefix = ""] = /^(\d+(?:\.\d+)?) ?(?:([kmgtp])i?)?b?$/i.exec(text) ?? [];
  return amount ? Math.floor(Number(amount) * 1024 ** ["", ..."kmgtp"].indexOf(prefix.toLowerCase())) : undefined;
});

type Shape<Declared extends Options> = { [Name in keyof Declared]: Declared[Name]["schema"] };

export const schemaOf = <Declared extends Options>(options: Declared): z.ZodObject<Shape<Declared>> =>
  z.object(Object.fromEntries(Object.entries(options).map(([name, { schema }]) => [name, schema])) as Shape<Declared>);

export const flagName = (option: string): string => option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
export const tomlKey = (option: string): string => flagName(option).replaceAll("-", "_");
