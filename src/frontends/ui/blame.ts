import { at, type DiffError, type ErrorCode, hasCode } from "../../../adapters/errors.js";
import { escapeRegExp } from "../../../adapters/regexp.js";
import { sql } from "../../../adapters/sql.js";
import { splitList } from "../../../conf/option.js";
import { parseSourceRequest } from "../../../conf/profile-options.js";
import { defaultName, type Settings } from "../../../conf/request.js";
import type { Config } from "../../../conf/toml.js";
import { type Hooks, withRuntime } from "../../runtime/runtime.js";
import { Secrets } from "../../runtime/secrets.js";
import { rowsOf } from "../../source/side.js";
import { openRequest } from "../../workflows/compare/compare.js";
import { connectionOf, optionsOf, sourceOf, WrongEntry } from "./draft.js";
import type { Draft, Failure, Place } from "./protocol.js";
import { inPageWords, placesIn } from "./words.js";

const OF_ADDRESS: readonly ErrorCode[] = [
  ...(["BAD_URI", "MISSING_DRIVER", "CONNECT_FAILED", "LOGIN_REFUSED", "TLS_FAILED"] as const),
  ...(["FILE_NOT_FOUND", "BAD_FILE"] as const),
];

/** Every field that holds something. */
function entriesOf({ sources, options }: Draft): (Place & { text: string })[] {
  const ofSides = sources.flatMap((source, index) =>
    Object.entries(source.options).map(([name, value]) => ({ side: index + 1, name, value })),
  );
  return [...Object.entries(options).map(([name, value]) => ({ name, value })), ...ofSides]
    .filter(({ value }) => value)
    .map(({ value, ...place }) => ({ ...place, text: String(value) }));
}

/** The field that names a column which the message quotes. */
function namingColumn({ problem }: DiffError, draft: Draft): Place | undefined {
  const quoted = /"([^"]+)"/.exec(problem)?.[1];
  const namesIn = (text: string) =>
    text.split("\n").flatMap((line) => [line, ...splitList(line)].flatMap((entry) => [entry, ...entry.split(/[=:]/)]));
  return entriesOf(draft).find(({ text }) => namesIn(text).some((name) => name.trim() === quoted));
}

/** The one source that the message names most of. A login is not tried again to find out: that could lock it. */
function namingSource({ code, problem }: DiffError, { sources }: Draft, config: Config): Place | undefined {
  const name = code === "UNKNOWN_TABLE" ? "table" : "address";
  const scores = sources.map((source, index) => {
    const settings: Settings = source.kind === "file" ? {} : connectionOf(source, index + 1, config);
    const { driver, host, port, database, user, filepath } = settings;
    const own = source.kind === "file" ? source.address.split("?")[0] : name === "table" && source.table;
    const isNamed = (part: unknown) =>
      part && new RegExp(`(?<![\\w.])${escapeRegExp(String(part))}(?!\\w)`).test(problem);
    return [own, driver, host, port, database, user, filepath].filter(isNamed).length;
  });
  const best = Math.max(...scores);
  const { address, table } = at(sources, scores.indexOf(best));
  const isAlike = (index: number) =>
    sources[index]?.address === address && (name === "address" || sources[index]?.table === table);
  const isClear = best > 0 && scores.every((score, index) => score < best || isAlike(index));
  return isClear ? { side: scores.indexOf(best) + 1, name } : undefined;
}

async function isRefused(settings: Settings, hooks: Hooks): Promise<boolean> {
  const { source, options } = parseSourceRequest(settings);
  return withRuntime(options, hooks, async (runtime) => {
    const side = at((await openRequest(runtime, { sources: [source], options })).sides, 0);
    await side.link.rows(sql`select 1 as found ${rowsOf(side, sql`1 = 0`)}`);
    return false;
  }).catch((error) => hasCode(error, "QUERY_FAILED"));
}

/** The piece of SQL that its engine refuses, by trying each alone on no rows. */
async function refusedSql(draft: Draft, config: Config, hooks: Hooks): Promise<Place | undefined> {
  const { where: ofRun, timeout, connectTimeout } = optionsOf(draft, config);
  for (const [index, given] of draft.sources.entries()) {
    const side = index + 1;
    const { where, expr, timezone: _timezone, name = defaultName(index), ...rest } = sourceOf(given, side, config);
    const source = { ...rest, name };
    const trials: [Place, unknown, Settings][] = [
      [{ side, name: "table" }, given.kind === "query", { source }],
      [{ side, name: "where" }, where, { source: { ...source, where } }],
      [{ side, name: "expr" }, expr, { source: { ...source, expr } }],
      [{ name: "where" }, ofRun, { source, where: ofRun }],
    ];
    for (const [place, isGiven, settings] of trials) {
      if (isGiven && (await isRefused({ ...settings, timeout, connectTimeout }, hooks))) return place;
    }
  }
}

async function placeOf(error: DiffError, draft: Draft, config: Config, hooks: Hooks): Promise<Place | undefined> {
  const { code, problem } = error;
  if (code === "QUERY_FAILED") return refusedSql(draft, config, hooks);
  if (code === "UNKNOWN_TABLE" || OF_ADDRESS.includes(code)) return namingSource(error, draft, config);
  const entries = entriesOf(draft);
  const [flagged] = placesIn(problem).flatMap(({ name, side }) =>
    entries.filter((entry) => entry.name === name && (!side || entry.side === side)),
  );
  if (code === "WRITE_FAILED") return entries.find(({ text }) => problem.startsWith(`${text} `));
  return flagged ?? namingColumn(error, draft);
}

/** An error in the page's words, with the field that caused it where that can be told. */
export async function failureOf(thrown: unknown, draft: Draft, config: () => Config, hooks: Hooks): Promise<Failure> {
  const error = new Secrets().cleanse(thrown);
  const find = async () => (thrown instanceof WrongEntry ? thrown.place : placeOf(error, draft, config(), hooks));
  // The first failure is the one to report.
  const place = await find().catch(() => undefined);
  return {
    problem: inPageWords(error.problem),
    remedy: place && error.code === "QUERY_FAILED" ? "Correct this SQL." : inPageWords(error.remedy),
    ...(place && { place: { side: place.side, name: place.name } }),
  };
}
