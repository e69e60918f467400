import { closest } from "fastest-levenshtein";
import parser from "yargs-parser";
import { flagName, type Group, type Option, type Options, splitList } from "../../../conf/option.js";
import { type Settings, usage } from "../../../conf/request.js";
import type { Command, Invocation } from "./command.js";

export const HEADINGS: Record<Group, string> = {
  mode: "Choose what to compare:",
  dbt: "Find the models and prod:",
  demo: "Shape the tables:",
  ui: "Serve the page:",
  watch: "Compare again and again:",
  columns: "Choose the key and columns:",
  rows: "Choose the rows:",
  loosening: "Accept small differences:",
  live: "Watch a live copy:",
  verdict: "Decide the exit code:",
  tables: "Compare many tables:",
  files: "Read files:",
  output: "Report:",
  speed: "Tune the work:",
  config: "Use a TOML file:",
  side: "Set up one side:",
};

/** Flags for the options of every side that the arguments mention, such as `--2.where`. */
function sideOptionsIn(args: readonly string[], { sideOptions = {} }: Command): Options {
  const sides = new Set(args.flatMap((arg) => /^--([1-9]\d*)\./.exec(arg)?.[1] ?? []));
  const entries = [...sides].flatMap((side) =>
    Object.entries(sideOptions).map(([name, option]) => {
      const aliases = option.aliases?.map((alias) => `${side}.${alias}`);
      return [`${side}.${name}`, { ...option, short: undefined, aliases }];
    }),
  );
  return Object.fromEntries(entries);
}

export const spellingsOf = (name: string, { short, aliases = [] }: Option) => [
  flagName(name),
  ...(short ?? []),
  ...aliases.map(flagName),
];

function parse(args: readonly string[], options: Options) {
  const flags = Object.entries(options).map(([name, option]) => {
    const [flag = "", ...aliases] = spellingsOf(name, option);
    return { flag, aliases, isSwitch: option.form === "switch" };
  });
  const valued = flags.flatMap(({ flag, isSwitch }) => (isSwitch ? [] : flag));
  const { argv, error } = parser.detailed([...args], {
    alias: Object.fromEntries(flags.map(({ flag, aliases }) => [flag, aliases])),
    boolean: flags.flatMap(({ flag, isSwitch }) => (isSwitch ? flag : [])),
    string: valued,
    narg: Object.fromEntries(valued.map((flag) => [flag, 1])),
    configuration: {
      "boolean-negation": false,
      "camel-case-expansion": false,
      "dot-notation": false,
      "nargs-eats-options": true,
      "parse-numbers": false,
      "parse-positional-numbers": false,
    },
  });
  if (!error) return argv;
  const problem = error.message.replace(/^Not enough arguments following: (.*)/, "The flag $1 needs a value");
  throw usage(`${problem}.`, "See --help.");
}

function flagValue({ form }: Option, given: unknown): unknown {
  const all = [given].flat();
  if (form === "list") return all.map(String).flatMap(splitList);
  return form === "repeated" ? all : all.at(-1);
}

export function parseFlags(args: readonly string[], command: Command, { passesUnknown = false } = {}): Invocation {
  const options = { ...command.options, ...sideOptionsIn(args, command) };
  const { _: words, ...parsed } = parse(args, options);
  const known = Object.entries(options).flatMap(([name, option]) => spellingsOf(name, option));
  const unknown = Object.keys(parsed).find((flag) => !known.includes(flag));
  if (unknown !== undefined && !passesUnknown) {
    const guess =
      unknown.length > 1 && known.length > 0
        ? `Did you mean --${closest(
            unknown,
            known.filter((flag) => flag.length > 1),
          )}? `
        : "";
    throw usage(`There is no flag ${unknown.length > 1 ? "--" : "-"}${unknown}.`, `${guess}See --help.`);
  }
  const flags: Settings = {};
  const sideFlags = new Map<number, Settings>();
  for (const [name, option] of Object.entries(options)) {
    const given = parsed[flagName(name)];
    if (given === undefined) continue;
    const [, side, ownName = ""] = /^(\d+)\.(.*)/.exec(name) ?? [];
    if (side) sideFlags.set(Number(side), { ...sideFlags.get(Number(side)), [ownName]: flagValue(option, given) });
    else flags[name] = flagValue(option, given);
  }
  return { words: words.map(String), flags, sideFlags };
}
