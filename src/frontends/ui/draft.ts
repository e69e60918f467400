import * as z from "zod";
import { DiffError } from "../../../adapters/errors.js";
import { connectionIn } from "../../../conf/arguments.js";
import { type Options, splitList } from "../../../conf/option.js";
import { SIDE_OPTIONS } from "../../../conf/options.js";
import { type Settings, splitPath, usage } from "../../../conf/request.js";
import { type Config, overlay } from "../../../conf/toml.js";
import { type DatabaseSettings, parseUri } from "../../../conf/uri.js";
import { PAGE_OPTIONS } from "./form.js";
import { type Draft, type DraftSource, NOT_KEPT, type Place, type Values } from "./protocol.js";
import { labelOf } from "./words.js";

const values = z.record(z.string(), z.union([z.string(), z.boolean()]));

export const draftSchema = z.object({
  sources: z.array(
    z.object({
      kind: z.enum(["file", "database", "query"]),
      address: z.string().trim(),
      table: z.string().trim(),
      options: values,
    }),
  ),
  options: values,
}) satisfies z.ZodType<Draft>;

/** A wrong entry in one field. */
export class WrongEntry extends DiffError {
  constructor(
    readonly place: Place,
    problem: string,
    remedy = "",
  ) {
    super("USAGE", { problem, remedy });
  }
}

/** Reads a field, and puts what is wrong with it down to that field. */
function reading<T>(place: Place, typed: string, read: () => T): T {
  if (typed.includes(NOT_KEPT)) {
    throw new WrongEntry(
      place,
      "Passwords and masked values are not stored.",
      `Type it again in the place of ${NOT_KEPT}.`,
    );
  }
  try {
    return read();
  } catch (error) {
    throw error instanceof DiffError ? new WrongEntry(place, error.problem, error.remedy) : error;
  }
}

export type Filled = Record<string, string | string[] | boolean>;

/** SQL may take several lines. Only one that starts with `COLUMN=`, and no space, begins another expression. */
const NEXT_EXPRESSION = /\n+(?=(?!--|\/\*)[^\s=][^\n=]*=|$)/;
/** In these, spaces around the name and the value would be taken for part of them. */
const BY_COLUMN = ["toleranceAbs", "toleranceRel", "timezone"];

function linesOf(name: string, typed: string): string[] {
  const lines = typed.split(name === "expr" ? NEXT_EXPRESSION : "\n").filter((line) => line.trim());
  return BY_COLUMN.includes(name) ? lines.map((line) => line.trim().replace(/\s*=\s*(?=[^=]*$)/, "=")) : lines;
}

/** The fields that were filled in, as their flags would give them. A switch that is off counts only against an inherited one. */
export function filledIn(given: Values, declared: Options, inherited: Settings = {}, side?: number): Filled {
  const entries = Object.entries(given).flatMap(([name, typed]): [string, Filled[string]][] => {
    const option = Object.hasOwn(declared, name) ? declared[name] : undefined;
    if (!option) throw usage(`The page has no option "${name}".`, "Load the page again.");
    if (typeof typed === "boolean") return typed || inherited[name] === true ? [[name, typed]] : [];
    const read = option.form === "list" ? splitList(typed) : option.form === "repeated" ? linesOf(name, typed) : typed;
    if (read.length === 0) return [];
    return reading({ side, name }, typed, () => {
      const [issue] = option.schema.safeParse(read).error?.issues ?? [];
      if (issue) throw usage(`${labelOf(name)} ${issue.message}.`, "");
      return [[name, read]];
    });
  });
  return Object.fromEntries(entries);
}

export const queryOf = ({ table }: DraftSource): string => table.replace(/;$/, "");

export const connectionOf = ({ address }: DraftSource, side: number, config: Config): DatabaseSettings =>
  reading({ side, name: "address" }, address, () => {
    if (!address) throw usage("This source has no connection.", "Fill it in, or remove the source.");
    const database = connectionIn(address, config.database);
    if (database) return typeof database === "string" ? parseUri(database) : database;
    // The text is not quoted back: it may hold a password.
    throw usage(
      "This is not a URI, a .duckdb file or a name in the TOML file.",
      "Write it as DRIVER://USER:PASSWORD@HOST:PORT/DATABASE.",
    );
  });

const pathOf = ({ address }: DraftSource, side: number) =>
  reading({ side, name: "address" }, address, () => {
    if (!address) throw usage("This source has no path.", "Fill it in, or remove the source.");
    if (address === "-") throw usage("The page cannot read standard input.", "Give a file's path.");
    if (!connectionIn(address, () => undefined)) return address;
    throw usage("A connection was given as a file.", "Switch this source to Table or Query.");
  });

const relationOf = (source: DraftSource, side: number) =>
  reading({ side, name: "table" }, source.table, () => {
    const { kind, table } = source;
    if (!table) throw usage(`This source has no ${kind === "query" ? kind : "table"}.`, "Fill it in.");
    if (kind === "query") return { query: queryOf(source) };
    // A field of one line joins what is pasted into it, and a `--` would then swallow the rest.
    if (/^\(?\s*((select|with|from|values)\s|--|\/\*)/i.test(table))
      throw usage("This is a query, not a table's name.", "Switch this source to Query.");
    return splitPath(table) && { table };
  });

/** Where a source is, with none of its options. */
export const locationOf = (source: DraftSource, side: number, config: Config): Settings =>
  source.kind === "file"
    ? { path: pathOf(source, side) }
    : { database: connectionOf(source, side, config), ...relationOf(source, side) };

/** The form's options of a side beat those of the same side of `run.default`. */
export function sideOptionsOf({ options }: DraftSource, side: number, config: Config): Settings {
  const inherited = config.defaultSideOptions().get(side);
  return { ...inherited, ...filledIn(options, SIDE_OPTIONS, inherited, side) };
}

export const sourceOf = (source: DraftSource, side: number, config: Config): Settings => ({
  ...locationOf(source, side, config),
  ...sideOptionsOf(source, side, config),
});

/** The form's options beat those of `run.default`, as flags do. */
export function optionsOf(draft: Draft, config: Config): Settings {
  const inherited = config.options(undefined);
  const filled = filledIn(draft.options, PAGE_OPTIONS, inherited);
  const { output: _output, json: _json, dryRun: _dryRun, ...options } = overlay(inherited, filled);
  return options;
}

export function settingsOf(draft: Draft, config: Config): Settings {
  const sources = draft.sources.map((source, index) => sourceOf(source, index + 1, config));
  return { ...optionsOf(draft, config), sources };
}
