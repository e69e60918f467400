import { isDeepStrictEqual } from "node:util";
import { hasCode } from "../../adapters/errors.js";
import { flagName, joinList, type Options, splitList } from "../../conf/option.js";
import { OPTIONS, SIDE_OPTIONS } from "../../conf/options.js";
import { declaredName, type Settings, type Source } from "../../conf/request.js";
import { isSide, isTable } from "../../conf/toml.js";
import type { DatabaseSettings } from "../../conf/uri.js";
import { maskSql } from "../model/mask.js";
import type { RecordedSetting, RecordedSource, RunRecord } from "../model/record.js";
import { VERSION } from "../model/version.js";
import { isoSeconds } from "../model/words.js";
import { isConnectionError } from "../runtime/link.js";
import type { Runtime } from "../runtime/runtime.js";
import { serverVersion } from "../runtime/server-version.js";
import { titleOf } from "../source/open.js";
import { hostOf } from "./host.js";
import type { DescribedRun } from "./resume/settings.js";

/** A parsed value as it would be typed. */
function typed(value: unknown): string {
  if (Array.isArray(value)) return joinList(value.map((item) => (Array.isArray(item) ? item.join("=") : typed(item))));
  if (!isTable(value)) return String(value);
  if ("written" in value) return `${value.columns}=${value.written}`;
  if ("percent" in value) return `${value.percent}%`;
  return Object.values(value).filter(Boolean).map(typed).join("=") || "0";
}

/** Unparsed settings hold lists as tables too, such as `map = { a = "b" }`. */
const written = (value: unknown): string => typed(isTable(value) ? Object.entries(value) : value);

/** A bare number is of seconds. */
const isDuration = ({ schema }: Options[string]) => schema.safeParse("1min").data === 60;

function givenIn(declared: Options, options: Settings, prefix = ""): RecordedSetting[] {
  return Object.entries(declared).flatMap(([name, option]) => {
    const value = options[name];
    if (isDeepStrictEqual(value, option.schema.parse(undefined))) return [];
    return { option: `--${prefix}${flagName(name)}`, value: typed(value) + (isDuration(option) ? "s" : "") };
  });
}

/** A side's `database` may hold a password, so of its location only these are kept. */
const LOCATIONS = ["table", "query", "path"];

function ofTables(own: Settings, prefix = ""): RecordedSetting[] {
  return Object.entries(own).flatMap(([key, value]) => {
    if (!prefix && isSide(key) && isTable(value)) return ofTables(value, `${key}.`);
    const name = prefix && LOCATIONS.includes(key) ? key : declaredName(prefix ? SIDE_OPTIONS : OPTIONS, key);
    const text = name === "path" ? String(value).replace(/^(https?:[^?]*)\?.*/is, "$1") : written(value);
    return name && value !== undefined ? { option: `--${prefix}${flagName(name)}`, value: text } : [];
  });
}

function settingsOf({ name, options, sources, tables }: DescribedRun): RecordedSetting[] {
  const within = (scope: string | undefined, settings: RecordedSetting[]) =>
    settings.map((setting) => ({ ...(scope !== undefined && { scope }), ...setting }));
  const ofSides = sources.flatMap((source, side) => givenIn(SIDE_OPTIONS, source.options, `${side + 1}.`));
  return [
    ...within(name, [...givenIn(OPTIONS, options), ...ofSides]),
    ...Object.entries((tables ?? {}) as Record<string, Settings>).flatMap(([pattern, own]) =>
      within(name === undefined ? pattern : `${name}/${pattern}`, ofTables(own)),
    ),
  ];
}

type Server = Pick<RecordedSource, "engine" | "host" | "database" | "login" | "server_version">;

/** A server that cannot be reached has failed its tables already, and has no version here. */
async function serverOf(runtime: Runtime, settings: DatabaseSettings): Promise<Server> {
  const first = (...keys: string[]) => keys.map((key) => settings[key]?.toString()).find(Boolean);
  const link = await runtime.link(settings).catch(() => undefined);
  const server = link?.connection.server;
  const unlessRefused = (error: unknown) => {
    if (isConnectionError(error) || hasCode(error, "TIMEOUT", "CANCELLED")) throw error;
  };
  return {
    engine: link?.connection.engine ?? settings.driver,
    host: hostOf(settings, link),
    database: server?.database ?? first("filepath", "database", "catalog", "project"),
    login: server?.login ?? first("user", "username"),
    server_version: server?.version ?? (link && (await serverVersion(link, unlessRefused).catch(() => undefined))),
  };
}

/** The record of these runs, which end now. */
export async function recordOf(runtime: Runtime, runs: readonly DescribedRun[], startedAt: Date): Promise<RunRecord> {
  const perTable = runs.flatMap(({ tables = {} }) => Object.values(tables as Record<string, Settings>));
  const masked = [...runs.map(({ options }) => options), ...perTable].flatMap(({ mask }) =>
    typeof mask === "string" ? splitList(mask) : ((mask ?? []) as string[]),
  );
  const shown = (setting: RecordedSetting) =>
    /\b(where|expr|query)$/.test(setting.option) ? { ...setting, value: maskSql(setting.value, masked) } : setting;
  const servers = new Map<string, Promise<Server>>();
  async function recorded(source: Source, run: string | undefined): Promise<RecordedSource> {
    const tables =
      "relation" in source && "query" in source.relation
        ? maskSql(source.relation.query.trim(), masked)
        : titleOf(source);
    const own = { name: source.name, run, tables };
    if ("file" in source) return { ...own, engine: source.file.rows ? "memory" : "file" };
    const identity = JSON.stringify(source.database);
    const server = servers.get(identity) ?? serverOf(runtime, source.database);
    servers.set(identity, server);
    return { ...own, ...(await server) };
  }
  const record: RunRecord = {
    tool_version: VERSION,
    started_at: isoSeconds(startedAt),
    finished_at: isoSeconds(),
    sources: await Promise.all(runs.flatMap(({ name, sources }) => sources.map((source) => recorded(source, name)))),
    settings: runs.flatMap(settingsOf).map(shown),
  };
  const isOurs = (key: string) => /_at$|^(tool_version|engine|option)$/.test(key);
  return JSON.parse(JSON.stringify(record), (key, value) =>
    typeof value === "string" && !isOurs(key) ? runtime.secrets.hide(value) : value,
  );
}
