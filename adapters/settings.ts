import { readFileSync } from "node:fs";
import type { ConnectionSettings } from "./contract.js";
import { DiffError, reasonOf } from "./errors.js";
import { didYouMean, listNames } from "./names.js";

/** A name without what users write in several ways. */
export const plain = (key: string) => key.toLowerCase().replace(/[-_]/g, "");

/** The parts of `ENGINE://USER:PASSWORD@HOST:PORT/DATABASE`. */
export const URI_SETTINGS = ["host", "port", "user", "password", "database"] as const;

/** What Prisma's URIs say of its own pool of connections. */
export const PRISMA_POOL = [
  ...["pgbouncer", "connection_limit", "pool_timeout", "socket_timeout", "statement_cache_size"],
  ...["max_connection_lifetime", "max_idle_connection_lifetime"],
];

export type SettingsOf<Known extends readonly string[]> = Partial<Record<Known[number], string>>;

export const badSetting = (problem: string, remedy: string, cause?: unknown): DiffError =>
  new DiffError("BAD_CONFIG", { problem, remedy, cause });

/**
 * A connection's settings as text, under the names in `known`, whatever their case, dashes or underscores.
 * Those in `harmless` are passed over. Any other is refused: dropping one silently could drop a TLS demand.
 */
export function readSettings<Key extends string>(
  { driver, ...given }: ConnectionSettings,
  known: readonly Key[],
  harmless: readonly string[] = [],
): Partial<Record<Key, string>> {
  const settings: Partial<Record<Key, string>> = {};
  for (const [key, value] of Object.entries(given)) {
    if (harmless.some((name) => plain(name) === plain(key))) continue;
    const match = known.find((name) => plain(name) === plain(key));
    if (!match) {
      const remedy = `${didYouMean(key, known)}It takes: ${listNames(known, known.length)}.`;
      throw badSetting(`A ${driver} connection has no setting "${key}".`, remedy);
    }
    if (value === undefined || value === "") continue;
    settings[match] = typeof value === "object" ? JSON.stringify(value) : String(value);
  }
  return settings;
}

/** One of a setting's few allowed words, in any case and with dashes or underscores. */
export function readChoice<Choice extends string>(setting: string, value: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((word) => plain(word) === plain(value));
  if (choice) return choice;
  throw badSetting(`The connection setting ${setting} cannot be "${value}".`, `Use one of: ${choices.join(", ")}.`);
}

export const readSwitch = (setting: string, value: string | undefined): boolean =>
  value !== undefined && ["true", "1"].includes(readChoice(setting, value, ["true", "false", "1", "0"]));

/** A certificate or key that a setting points to. */
export function readSettingFile(
  setting: string,
  path: string | undefined,
  encoding: BufferEncoding = "utf8",
): string | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path, encoding);
  } catch (cause) {
    // The system's message would quote the key.
    if (/-----BEGIN|"private_key"|^[\w+/=\s]{256,}$/.test(String(path)))
      throw badSetting(
        `The setting ${setting} holds a file's content.`,
        "Save it in a file, and give that file's path.",
      );
    const problem = `The file named by ${setting} cannot be read: ${reasonOf(cause)}`;
    throw badSetting(problem, "Check its path and permissions.", cause);
  }
}

/** The start of a URL. An IPv6 address goes in brackets. */
export function originOf(isSecure: boolean, host: string, port: string | number): string {
  const origin = `${isSecure ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${port}`;
  if (URL.canParse(origin)) return origin;
  const remedy = "Give a bare host name, with no scheme or path, and the port as a number of its own.";
  throw badSetting("The host or port of a connection cannot be read.", remedy);
}
