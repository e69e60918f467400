import { splitList } from "./option.js";
import { OPTIONS } from "./options.js";
import { declaredName, parseRequest, parseSource, type Request, type Settings, type Source, usage } from "./request.js";
import { isSide, isTable, overlay, overlaySide } from "./toml.js";

/** The settings of a run, whose sources may be patterns. One that has a name is one of several. */
export interface Run {
  readonly name?: string;
  /** What the TOML file calls a lone run. */
  readonly title?: string;
  readonly settings: Settings;
}

/** A table's own entries in these lists join those of its run. */
const CUMULATIVE = ["ignoreColumns", "ignoreStructure", "asText", "mask", "map", "toleranceAbs", "toleranceRel"];
const CUMULATIVE_ON_SIDE = ["expr", "timezone"];

/** The last part of a source's table name, if it has a `*` and so stands for many tables. */
export function patternOf(source: Source): string | undefined {
  const name = "file" in source ? source.file.catalog?.name : "path" in source.relation ? source.relation.path : [];
  const last = name?.at(-1);
  return last?.includes("*") ? last : undefined;
}

/** A file's `--sheet`, if it has a `*`, which no sheet's name may. */
export function sheetPatternOf(source: Source): string | undefined {
  const sheet = "file" in source ? source.file.options.sheet : undefined;
  return typeof sheet === "string" && sheet.includes("*") ? sheet : undefined;
}

export const hasPattern = ({ sources }: Request): boolean =>
  sources.some((source) => (patternOf(source) ?? sheetPatternOf(source)) !== undefined);

/** What each `*` of a pattern stands for in a table's name, if that fits. Letter case does not count. */
export function capturesOf(pattern: string, table: string): string[] | undefined {
  const pieces = pattern.split("*").map((piece) => piece.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${pieces.join("(.*)")}$`, "is").exec(table)?.slice(1);
}

/** Whether a table's name fits a pattern, in which `*` or `%` is any run of characters. */
export const fits = (pattern: string, table: string): boolean =>
  capturesOf(pattern.replaceAll("%", "*"), table) !== undefined;

/** Only a pattern with a dot is held against a name with its schema, or `p*s` would fit `prod.orders`. */
export const fitsAny = (pattern: string, names: readonly string[], qualified: readonly string[] = []): boolean =>
  [...names, ...(pattern.includes(".") ? qualified : [])].some((name) => fits(pattern, name));

function asList(given: unknown): unknown[] {
  if (isTable(given)) return Object.entries(given).map(([name, value]) => `${name}=${value}`);
  return typeof given === "string" ? splitList(given) : [given ?? []].flat();
}

function sideWithOwn(run: Settings, own: Settings): Settings {
  // These hold SQL and single entries, whose commas part nothing.
  const entries = (given: unknown) => (typeof given === "string" ? [given] : asList(given));
  const added = CUMULATIVE_ON_SIDE.filter((key) => key in own).map((key) => [
    key,
    [...entries(run[key]), ...entries(own[key])],
  ]);
  return overlaySide(run, { ...own, ...Object.fromEntries(added) });
}

function withOwn(run: Settings, own: Settings): Settings {
  const entries = Object.entries(own).map(([key, value]): [string, unknown] => [
    declaredName(OPTIONS, key) ?? key,
    value,
  ]);
  const options = entries.flatMap(([key, value]) =>
    isSide(key) ? [] : [[key, CUMULATIVE.includes(key) ? [...asList(run[key]), ...asList(value)] : value]],
  );
  const sources = (run.sources as Settings[]).map((source, index) =>
    sideWithOwn(source, (own[index + 1] ?? {}) as Settings),
  );
  return { ...overlay(run, Object.fromEntries(options)), sources };
}

/** The entries of `tables` that are for a table, which is given by each name that it goes by. Later ones win. */
export function entriesFor(
  { tables = {} }: Settings,
  names: readonly string[],
  qualified: readonly string[] = [],
): Settings[] {
  if (!isTable(tables) || !Object.values(tables).every(isTable)) {
    throw usage("tables must hold settings by table name or pattern.", 'For example: { "audit_*": { key: "id" } }.');
  }
  const matching = Object.entries(tables).filter(([pattern]) => fitsAny(pattern, names, qualified));
  return matching.map(([, own]) => own as Settings);
}

/** The request for one table of a run. A side's locations take the place of its pattern or folder; several are shards. */
export function tableRequest(
  run: Settings,
  entries: readonly Settings[],
  locations: readonly (readonly Settings[])[],
): Request {
  const named = Object.fromEntries(
    Object.entries(run).map(([key, value]) => [declaredName(OPTIONS, key) ?? key, value]),
  );
  const given = (run.sources as unknown[]).map((source) => (typeof source === "string" ? { path: source } : source));
  const settings = entries.reduce(withOwn, { ...named, sources: given });
  const sides = settings.sources as Settings[];
  const single = sides.map((side, index) =>
    overlaySide(side, (locations[index]?.length === 1 && locations[index][0]) || {}),
  );
  const request = parseRequest({ ...settings, sources: single });
  const sources = request.sources.map((source, index): Source => {
    const own = locations[index] ?? [];
    const shardAt = (location: Settings) =>
      parseSource(overlaySide(sides[index] ?? {}, location), source.name, request.options);
    return own.length > 1 ? { ...source, shards: own.map(shardAt) } : source;
  });
  const straySides = entries.flatMap(Object.keys).filter((key) => isSide(key) && Number(key) > sources.length);
  return { ...request, sources, isOneOfMany: true, ...(straySides.length > 0 && { straySides }) };
}
