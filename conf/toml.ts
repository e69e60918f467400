import { existsSync, readFileSync } from "node:fs";
import { closest } from "fastest-levenshtein";
import { parse, TomlError } from "smol-toml";
import { DiffError, reasonOf } from "../adapters/errors.js";
import { connectionIn, type NamedDatabases } from "./arguments.js";
import { WATCH_OPTIONS } from "./history-options.js";
import { type Options, tomlKey } from "./option.js";
import { OPTIONS, SIDE_OPTIONS } from "./options.js";
import { declaredName, type Settings, splitSettings } from "./request.js";

export const DEFAULT_CONFIG = "datadiff.toml";
const SEE_EXAMPLE = "Check the file against datadiff.toml.example.";
const LOCATION_KEYS = ["database", "table", "query", "path"];

export const isTable = (value: unknown): value is Settings =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);

export const isSide = (key: string) => /^[1-9]\d*$/.test(key);
const withoutSides = (table: Settings) => Object.fromEntries(Object.entries(table).filter(([key]) => !isSide(key)));
const namesIn = (table: Settings) => Object.keys(table).join(", ") || "none";
export const apiName = (key: string) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** Settings where later ones win, and where a key and --no-key displace each other. */
export function overlay(base: Settings, over: Settings): Settings {
  const { key, noKey, output, json, ...rest } = base;
  const keying = "key" in over || "noKey" in over ? {} : { key, noKey };
  const format = "output" in over || "json" in over ? {} : { output, json };
  return { ...rest, ...keying, ...format, ...over };
}

export function overlaySide(base: Settings, over: Settings): Settings {
  const displaced =
    "path" in over ? LOCATION_KEYS : "query" in over ? ["table", "path"] : "table" in over ? ["query", "path"] : [];
  return { ...Object.fromEntries(Object.entries(base).filter(([key]) => !displaced.includes(key))), ...over };
}

/** A value with each of its texts rewritten, however deep. */
export function mapTexts<T>(value: T, rewrite: (text: string) => string | undefined): T {
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, rewrite)) as T;
  if (!isTable(value)) return (typeof value === "string" ? rewrite(value) : value) as T;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, rewrite)])) as T;
}

export const withVariables = (text: string, env: NodeJS.ProcessEnv, unset: (variable: string) => string): string =>
  text.replace(
    /\$\{(\w+)(?::-([^}]*))?\}/g,
    (_, variable: string, fallback: string | undefined) =>
      (fallback === undefined ? env[variable] : env[variable] || fallback) ?? unset(variable),
  );

export function readDocument(path: string): Settings {
  try {
    return parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    // The parser's own message goes on to quote the line, which may hold a password.
    const place = error instanceof TomlError ? `, line ${error.line}` : "";
    throw new DiffError("BAD_CONFIG", {
      problem: `${path}${place}: ${reasonOf(error)}`,
      remedy: SEE_EXAMPLE,
    });
  }
}

/** A TOML file of databases and runs. */
export class Config {
  /** Every run but `default`. */
  readonly runNames: readonly string[];
  readonly databaseNames: string[];
  readonly #databases: Settings;
  readonly #runs: Settings;

  constructor(
    private readonly path: string,
    { database = {}, run = {}, ...others }: Settings,
    private readonly env: NodeJS.ProcessEnv,
    private readonly runOptions: Options,
  ) {
    const [other] = Object.keys(others);
    if (other) this.#fail(`unknown section "${other}".`, "The file holds [database.NAME] and [run.NAME] tables.");
    this.#databases = this.#table(database, "database");
    this.databaseNames = Object.keys(this.#databases);
    this.#runs = this.#table(run, "run");
    this.runNames = Object.keys(this.#runs).filter((name) => name !== "default");
  }

  readonly database: NamedDatabases = (name) => {
    if (!Object.hasOwn(this.#databases, name)) return undefined;
    const { driver, ...rest } = this.#expand(this.#table(this.#databases[name], `[database.${name}]`));
    if (typeof driver === "string") return { ...rest, driver };
    return this.#fail(`[database.${name}] has no driver.`, 'Add one, such as driver = "postgresql".');
  };

  /** A run's options over those of `run.default`, by API name. */
  options(run: string | undefined): Settings {
    let options: Settings = {};
    const tables = new Map<string, Settings>();
    for (const [place, layer] of this.#layers(run)) {
      const declared = { ...WATCH_OPTIONS, ...this.runOptions };
      const { tables: given = {}, ...own } = this.#byApiName(withoutSides(layer), declared, ["tables"], place);
      options = overlay(options, splitSettings(this.runOptions, own)[0]);
      for (const [pattern, value] of Object.entries(this.#table(given, `tables in ${place}`))) {
        const where = `${place.slice(0, -1)}.tables."${pattern}"]`;
        const table = this.#table(value, where);
        const before = tables.get(pattern) ?? {};
        const sides = this.#sides(table, where).map(([number, side]) => [
          number,
          overlaySide((before[number] ?? {}) as Settings, side),
        ]);
        const ofTable = this.#byApiName(withoutSides(table), OPTIONS, [], where);
        tables.set(pattern, { ...before, ...ofTable, ...Object.fromEntries(sides) });
      }
    }
    return this.#expand(tables.size > 0 ? { ...options, tables: Object.fromEntries(tables) } : options);
  }

  /** A run's sides, each over the same side of `run.default`. */
  sources(run: string | undefined): Settings[] {
    const sides: Record<string, Settings> = {}; // integer keys iterate in ascending order
    for (const [number, side] of this.#layers(run).flatMap(([place, layer]) => this.#sides(layer, place))) {
      sides[number] = overlaySide(sides[number] ?? {}, side);
    }
    return Object.values(sides).map((given) => {
      const side = this.#expand(given);
      if (typeof side.database !== "string") return side;
      const database = connectionIn(side.database, this.database);
      if (database) return { ...side, database };
      return this.#fail(`there is no [database.${side.database}].`, `It has: ${namesIn(this.#databases)}.`);
    });
  }

  /** The options of the sides of `run.default`, by their numbers, less where their sources are. */
  defaultSideOptions(): Map<number, Settings> {
    const sides = this.#layers(undefined).flatMap(([place, layer]) => this.#sides(layer, place));
    return new Map(sides.map(([number, side]) => [Number(number), this.#expand(splitSettings(SIDE_OPTIONS, side)[0])]));
  }

  #fail(problem: string, remedy: string): never {
    throw new DiffError("BAD_CONFIG", { problem: `${this.path}: ${problem}`, remedy });
  }

  #table(value: unknown, place: string): Settings {
    return isTable(value) ? value : this.#fail(`${place} must be a table.`, SEE_EXAMPLE);
  }

  /** Only what a run uses is expanded, so that another run's variables need not be set. */
  #expand(settings: Settings): Settings {
    const unset = (name: string) =>
      this.#fail(`the variable ${name} is not set.`, `Set it, or give a fallback: \${${name}:-VALUE}.`);
    return mapTexts(settings, (text) => withVariables(text, this.env, unset));
  }

  #byApiName(settings: Settings, declared: Options, extra: readonly string[], place: string): Settings {
    const named = Object.entries(settings).map(([key, value]) => {
      const name = extra.includes(key) ? key : declaredName(declared, apiName(key));
      if (name) return [name, value];
      const nearest = closest(key, [...Object.keys(declared).map(tomlKey), ...extra]);
      return this.#fail(`unknown key "${key}" in ${place}.`, `Did you mean "${nearest}"?`);
    });
    return Object.fromEntries(named);
  }

  #sides(settings: Settings, place: string): [number: string, side: Settings][] {
    return Object.entries(settings).flatMap(([key, value]) => {
      const where = `side ${key} of ${place}`;
      return isSide(key) ? [[key, this.#byApiName(this.#table(value, where), SIDE_OPTIONS, LOCATION_KEYS, where)]] : [];
    });
  }

  /** `run.default`, and then the named run. */
  #layers(run: string | undefined): [place: string, settings: Settings][] {
    if (run !== undefined && !Object.hasOwn(this.#runs, run)) {
      this.#fail(`there is no [run.${run}].`, `Its runs are: ${namesIn(this.#runs)}.`);
    }
    const names = run === undefined ? ["default"] : ["default", run];
    return names.map((name) => [`[run.${name}]`, this.#table(this.#runs[name] ?? {}, `[run.${name}]`)]);
  }
}

/** The named file, or else ./datadiff.toml where there is one. */
export function loadConfig(given: string | undefined, env = process.env, runOptions: Options = OPTIONS): Config {
  const path = given ?? DEFAULT_CONFIG;
  return new Config(path, given !== undefined || existsSync(path) ? readDocument(path) : {}, env, runOptions);
}
