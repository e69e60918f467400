import { DiffError } from "../adapters/errors.js";
import { FILE_SCHEMES } from "./file-options.js";

/** The keys of a `[database.NAME]` entry. */
export interface DatabaseSettings {
  readonly driver: string;
  readonly [key: string]: unknown;
}

/** What the parts of a URI's path mean, where it is more than a database. */
const PATH_KEYS: Record<string, readonly string[]> = {
  iceberg: ["path"],
  trino: ["catalog", "schema"],
  presto: ["catalog", "schema"],
  databricks: ["catalog", "schema"],
  snowflake: ["database", "schema"],
  mssql: ["database", "schema"],
  sqlserver: ["database", "schema"],
};

/** The driver of a REST catalog, whose tables are read as files. Its URI's path is that of its address. */
export const CATALOG_DRIVER = "iceberg";

/** Engines whose URI names a file. */
const FILE_DATABASES = ["duckdb", "sqlite"];

const SCHEME = /^(?:jdbc:)?([a-z][a-z\d]*)(?:\+[\w-]+)?:/i;

/** Whether an argument is meant as a connection, well formed or not. */
export function isConnectionUri(argument: string): boolean {
  const [prefix = "", scheme = ""] = SCHEME.exec(argument.toLowerCase()) ?? [];
  if (scheme.length < 2 || FILE_SCHEMES.includes(scheme)) return false; // one letter is a Windows drive
  return FILE_DATABASES.includes(scheme) || argument[prefix.length] === "/" || /\w@\w/.test(argument);
}

// The URI itself is never quoted back: it may hold a password.
const badUri = (problem: string, remedy: string) => new DiffError("BAD_URI", { problem, remedy });
const ENCODE_IT = "Percent-encode characters such as @ / ? and % in the password: %40 %2F %3F %25.";

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw badUri("A connection URI has a % that starts no escape.", ENCODE_IT);
  }
}

function parameters(query: string): [string, string][] {
  return query
    .split("&")
    .filter(Boolean)
    .map((pair) => {
      const [, key, value] = /^([\w.-]+)=(.*)$/s.exec(pair) ?? [];
      if (key === undefined || value === undefined) {
        throw badUri("A connection URI has a parameter that is not NAME=VALUE.", ENCODE_IT);
      }
      return [key, decode(value)];
    });
}

/** `duckdb:FILE`, `duckdb:///ABSOLUTE`, `duckdb://RELATIVE` and `duckdb://NAME@FILE`. */
function fileDatabase(driver: string, rest: string): DatabaseSettings {
  const filepath = rest.replace(/^\/\/([\w-]+:?@)?/, "").replace(/^\/(?=[a-z]:[\\/]|:memory:$)/i, "");
  const isEncoded = rest.startsWith("//") && /%[\da-f]{2}/i.test(filepath);
  return { driver, filepath: (isEncoded ? decode(filepath) : filepath) || ":memory:" };
}

/** Both `:TOKEN@HOST/HTTP_PATH` and `HTTP_PATH:TOKEN@HOST/CATALOG/SCHEMA`, as an ordinary URI with an `http_path`. */
function withHttpPath(rest: string): string {
  const [, first = "", token, host, path = "", query = ""] =
    /^\/\/(?:([^:@]*):([^@]*)@)?([^/?]*)([^?]*)\??(.*)$/s.exec(rest) ?? [];
  if (host === undefined) return rest;
  const isPathFirst = /\/|%2f/i.test(first);
  const httpPath = isPathFirst ? first : path.replace(/^\/+/, "");
  const login = token === undefined ? "" : `:${token}@`;
  return `//${login}${host}${isPathFirst ? path : ""}?${query}${httpPath && `&http_path=${httpPath}`}`;
}

export function parseUri(uri: string): DatabaseSettings {
  const [prefix = "", scheme = ""] = SCHEME.exec(uri) ?? [];
  const driver = scheme.toLowerCase();
  const rest = uri.slice(prefix.length);
  if (FILE_DATABASES.includes(driver)) return fileDatabase(driver, rest);

  const ordinary = driver === "databricks" ? withHttpPath(rest) : rest;
  const [, authority, path = "", query = ""] = /^\/\/([^/?]*)([^?]*)\??(.*)$/s.exec(ordinary) ?? [];
  if (!driver || authority === undefined) {
    throw badUri("A connection is not a URI.", "Write it as DRIVER://USER:PASSWORD@HOST:PORT/DATABASE.");
  }
  const mark = authority.lastIndexOf("@");
  const [, user, password] = /^([^:]*)(?::(.*))?$/s.exec(authority.slice(0, Math.max(mark, 0))) ?? [];
  const address = /^(?:\[([\da-f:.]+)\]|([\w.%-]*))(?::(\d{0,5}))?$/i.exec(authority.slice(mark + 1));
  // An @ further on means that a / or ? in the password has cut the authority short.
  const isCutShort = path.includes("@") || (mark < 0 && !path && address?.[3] !== undefined && query.includes("@"));
  if (!address || isCutShort || Number(address[3]) > 65535) {
    throw badUri(`The host or port of a ${driver} URI cannot be read.`, `Write one HOST:PORT. ${ENCODE_IT}`);
  }
  const pathKeys = PATH_KEYS[driver] ?? ["database"];
  const parts = driver === CATALOG_DRIVER ? [path] : path.split("/").filter(Boolean);
  if (parts.length > pathKeys.length) {
    throw badUri(
      `A ${driver} URI has too many parts in its path.`,
      `Its path is /${pathKeys.join("/").toUpperCase()}. The table is an argument of its own.`,
    );
  }

  const named = { user, password, host: address[1] ?? address[2], port: address[3] };
  const given = [...Object.entries(named), ...parts.map((part, index) => [pathKeys[index], part])];
  const settings = new Map(given.flatMap(([key, value]) => (key && value ? [[key, decode(value)] as const] : [])));
  for (const [key, value] of parameters(query)) {
    if (settings.has(key) && key !== "host") {
      throw badUri(`A ${driver} URI gives ${key} twice.`, "Keep one of the two.");
    }
    settings.set(key, value);
  }
  return { ...Object.fromEntries(settings), driver };
}
