import * as z from "zod";
import { FILE_OPTIONS } from "./file-options.js";
import { count, list, type Options, schemaOf, toggle, value } from "./option.js";
import { OPTIONS } from "./options.js";
import {
  parseOptions,
  parseRunOptions,
  parseSource,
  type RunOptions,
  type Settings,
  type Source,
  splitSettings,
} from "./request.js";

const { columns, ignoreColumns, where, json, verbose, debug, timeout, connectTimeout, memoryLimit, tempDir } = OPTIONS;

/** The options of a comparison that also apply to a look at one source. */
export const SOURCE_OPTIONS = {
  columns: { ...columns, help: "Columns to look at, by name or % pattern (default: all)" },
  ignoreColumns: { ...ignoreColumns, help: "Columns to leave out, by name or % pattern" },
  where: { ...where, help: "Look only at rows that match this SQL" },
  ...FILE_OPTIONS,
  json: { ...json, common: true, help: "Print JSON" },
  verbose,
  debug,
  timeout,
  connectTimeout,
  memoryLimit,
  tempDir,
} satisfies Options;

export const SHOW_OPTIONS = {
  schema: toggle({ group: "output", common: true, help: "Show the columns and their types" }),
  count: toggle({
    group: "output",
    common: true,
    help: "Show the number of rows and columns, the size and the format",
  }),
  stats: toggle({ group: "output", common: true, help: "Show statistics for each column" }),
  freq: list({ group: "output", common: true, help: "Show the ten most common values of these columns" }),
  rows: value(count(0).pipe(z.number().max(100_000, "must be 100000 or less")).optional(), {
    group: "rows",
    short: "n",
    common: true,
    help: "Rows to show (default: 5)",
  }),
  tail: toggle({ group: "rows", common: true, help: "Show the last rows" }),
  orderBy: list({ group: "rows", common: true, help: "COLUMN [ASC|DESC]: sort the rows" }),
  mask: { ...OPTIONS.mask, help: "Show no value of these columns" },
} satisfies Options;

type InputOf<Declared extends Options> = z.input<ReturnType<typeof schemaOf<Declared>>>;

export type SourceOptionsInput = InputOf<typeof SOURCE_OPTIONS>;
export type ShowInput = InputOf<typeof SHOW_OPTIONS>;
export type ShowOptions = z.output<ReturnType<typeof schemaOf<typeof SHOW_OPTIONS>>>;

/** A look at one source. */
export interface SourceRequest {
  readonly source: Source;
  readonly options: RunOptions;
}

export function parseSourceRequest({ source, ...rest }: Settings): SourceRequest {
  const options = parseRunOptions(rest);
  return { source: parseSource(source, "source", options), options };
}

export function parseShowRequest(given: Settings): SourceRequest & { readonly show: ShowOptions } {
  const [own, rest] = splitSettings(SHOW_OPTIONS, given);
  // The run needs the mask too, to keep values out of its logs and errors.
  return {
    ...parseSourceRequest({ ...rest, mask: own.mask }),
    show: parseOptions(SHOW_OPTIONS, schemaOf(SHOW_OPTIONS), own),
  };
}
