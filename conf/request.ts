import { closest } from "fastest-levenshtein";
import type * as z from "zod";
import { DiffError } from "../adapters/errors.js";
import { checkCombination } from "./combinations.js";
import { FILE_OPTIONS } from "./file-options.js";
import { flagName, type Options } from "./option.js";
import { OPTIONS, type RunOptions, runSchema, SIDE_OPTIONS, type SideOptions, sideSchema } from "./options.js";
import { CATALOG_DRIVER, type DatabaseSettings, parseUri } from "./uri.js";

export type { RunOptions, SideOptions };

type Location =
  | { database: string | DatabaseSettings; table: string | readonly string[] }
  | { database: string | DatabaseSettings; query: string }
  | { path: string }
  | { rows: Rows };

/** Objects, or scalars, which make a table of one column named `value`. */
export type Rows = (Iterable<unknown> & object) | AsyncIterable<unknown>;

/** What reports call such a source, which has no path. */
const ROWS_TITLE = "(rows)";

const isRows = (given: unknown): given is Rows =>
  typeof given === "object" && given !== null && (Symbol.iterator in given || Symbol.asyncIterator in given);

/** A table, a query, a file or rows. A string is a file's path. */
export type SourceInput = string | Rows | (Location & z.input<typeof sideSchema>);

/** Settings for some tables of many: options, and under `1`, `2`… what differs on that side, such as the `table`. */
export type TableInput = z.input<typeof runSchema> & {
  [side: number]: { table?: string; query?: string; path?: string } & z.input<typeof sideSchema>;
};

export type RequestInput = {
  sources: readonly SourceInput[];
  /** By table name or `*` pattern, where the sources stand for many tables. */
  tables?: Readonly<Record<string, TableInput>>;
} & z.input<typeof runSchema>;

/** Unchecked settings by API name, as flags and TOML give them. */
export type Settings = Record<string, unknown>;

interface FileLocation {
  readonly path: string;
  readonly options: Readonly<Settings>;
  readonly rows?: Rows;
  /** A lake table by name. Its path is then an address that no file has. */
  readonly catalog?: {
    readonly settings: DatabaseSettings;
    readonly name: readonly string[];
    readonly version?: string;
  };
}

export type Source = {
  readonly name: string;
  readonly options: SideOptions;
  /** The tables or files whose union it is. Its own location is then the pattern or folder that they were found in. */
  readonly shards?: readonly Source[];
} & (
  | { readonly database: DatabaseSettings; readonly relation: { path: readonly string[] } | { query: string } }
  | { readonly file: FileLocation }
);

export interface Request {
  readonly sources: readonly Source[];
  readonly options: RunOptions;
  /** The options are those of many tables, so they may name columns that this one lacks. */
  readonly isOneOfMany?: boolean;
  /** Sides that the settings of its table name, and that it does not have. */
  readonly straySides?: readonly string[];
  /** With `--structure`: every comparison of its run, which tell how the targets of foreign keys pair. */
  readonly peers?: readonly Request[];
}

export const usage = (problem: string, remedy: string): DiffError => new DiffError("USAGE", { problem, remedy });

/** The declared name of an option, given that name or an alias. */
export const declaredName = (declared: Options, name: string): string | undefined =>
  Object.hasOwn(declared, name) ? name : Object.keys(declared).find((key) => declared[key]?.aliases?.includes(name));

/** The settings that these options declare, and the rest. */
export function splitSettings(declared: Options, given: Settings): [own: Settings, rest: Settings] {
  const part = (isOwn: boolean) =>
    Object.fromEntries(Object.entries(given).filter(([name]) => Object.hasOwn(declared, name) === isOwn));
  return [part(true), part(false)];
}

/** Checks settings against their declarations. */
export function parseOptions<Parsed>(declared: Options, schema: z.ZodType<Parsed>, given: Settings): Parsed {
  const named = Object.entries(given).map(([key, value]) => {
    const name = declaredName(declared, key);
    if (name) return [name, value];
    throw usage(`There is no option "${key}".`, `Did you mean "${closest(key, Object.keys(declared))}"?`);
  });
  const parsed = schema.safeParse(Object.fromEntries(named));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const name = String(issue?.path[0]);
  throw usage(`--${flagName(name)} ${issue?.message}.`, `--${flagName(name)}: ${declared[name]?.help}.`);
}

/** Splits at dots, except inside double quotes or backticks. */
export function splitPath(table: string): string[] {
  const parts = table.match(/"(?:[^"]|"")+"(?=\.|$)|`(?:[^`]|``)+`(?=\.|$)|[^.]+/g) ?? [];
  if (parts.length === 0 || parts.join(".") !== table) {
    throw usage(
      `"${table}" is not a table's name.`,
      'Write TABLE or SCHEMA.TABLE, with "quotes" around a part that holds a dot.',
    );
  }
  return parts.map((part) => {
    const mark = /^(["`]).+\1$/s.exec(part)?.[1];
    return mark ? part.slice(1, -1).replaceAll(mark + mark, mark) : part;
  });
}

function relationOf(name: string, table: unknown, query: unknown) {
  if (typeof query === "string" && table === undefined) return { query };
  if (query === undefined && Array.isArray(table) && table.length > 0) return { path: table.map(String) };
  if (query === undefined && typeof table === "string") {
    const inner = /^\s*\(\s*((?:select|with|from|values|table|\(|--|\/\*)[\s\S]*)\)\s*$/i.exec(table)?.[1];
    return inner ? { query: table.trim().slice(1, -1) } : { path: splitPath(table) };
  }
  throw usage(`The source "${name}" needs either a table or a query.`, "Name one of them after its connection.");
}

function databaseOf(name: string, database: unknown): DatabaseSettings {
  if (typeof database === "string") return parseUri(database);
  if (typeof (database as Settings | undefined)?.driver === "string") return database as DatabaseSettings;
  throw usage(
    `The source "${name}" has neither a database nor a path.`,
    "Give a URI, settings with a driver, or a file's path.",
  );
}

/** `NAMESPACE.TABLE`, or that with `@SNAPSHOT`. */
function catalogTable(source: string, settings: DatabaseSettings, table: unknown, query: unknown) {
  const [, plain = table, version] = (typeof table === "string" && /^(.+)@([\w.-]+)$/s.exec(table)) || [];
  const { path: name } = relationOf(source, plain, query);
  if (!name) throw usage("An Iceberg catalog runs no query.", "Name a table, and filter it with --where.");
  if (name.length < 2) throw usage(`The table "${name[0]}" has no namespace.`, "Write NAMESPACE.TABLE.");
  const path = `${CATALOG_DRIVER}://${name.join(".")}${version ? `@${version}` : ""}`;
  return { path, catalog: { settings, name, version } };
}

/** One source. File options that it does not set come from the run. */
export function parseSource(input: unknown, defaultName: string, run: RunOptions): Source {
  const given = typeof input === "string" ? { path: input } : isRows(input) ? { rows: input } : (input ?? {});
  const {
    database,
    table,
    query,
    rows,
    path = rows === undefined ? undefined : ROWS_TITLE,
    ...rest
  } = given as Settings;
  const ofRun = Object.keys(FILE_OPTIONS).map((key) => [key, (run as Settings)[key]]);
  const options = parseOptions(SIDE_OPTIONS, sideSchema, rest);
  const name = options.name ?? defaultName;
  const own = Object.keys(rest).flatMap((key) => declaredName(FILE_OPTIONS, key) ?? []);
  const fileOptions = Object.fromEntries([...ofRun, ...own.map((key) => [key, (options as Settings)[key]])]);
  if (path === undefined) {
    const settings = databaseOf(name, database);
    return settings.driver === CATALOG_DRIVER
      ? { name, options, file: { ...catalogTable(name, settings, table, query), options: fileOptions } }
      : { name, options, database: settings, relation: relationOf(name, table, query) };
  }
  if (typeof path !== "string" || [database, table, query].some((other) => other !== undefined)) {
    throw usage(`The source "${name}" must be a path or a database, not both.`, "Keep one of the two.");
  }
  if (rows !== undefined && (!isRows(rows) || path !== ROWS_TITLE)) {
    throw usage(
      `The rows of "${name}" must be an array or an iterable, with no path beside them.`,
      "Await them first if they are a promise.",
    );
  }
  return { name, options, file: { path, options: fileOptions, ...(rows && { rows }) } };
}

export function parseRunOptions(given: Settings): RunOptions {
  const options = parseOptions(OPTIONS, runSchema, given);
  checkCombination({ options });
  return options.summary || given.samples !== undefined ? { ...options, boundsLists: true } : options;
}

export const defaultName = (index: number): string => ["left", "right"][index] ?? `source${index + 1}`;

export function parseRequest({ sources: given, tables: _tables, ...rest }: RequestInput | Settings): Request {
  const options = parseRunOptions(rest);
  if (!Array.isArray(given) || given.length < 2) {
    throw usage("A comparison needs two sources.", "For example: datadiff old.csv new.csv -k id");
  }
  const sources = given.map((source, index) => parseSource(source, defaultName(index), options));
  const repeated = sources.find(({ name }, index) => sources.findIndex((other) => other.name === name) < index);
  if (repeated) throw usage(`Two sources are named "${repeated.name}".`, "Give each a name of its own.");
  return { sources, options };
}
