import { version } from "@duckdb/node-api";
import { NEVER } from "../cancel.js";
import { DiffError, reasonOf } from "../errors.js";
import { readSwitch } from "../settings.js";
import { sql, text } from "../sql.js";
import type { Channel } from "./channel.js";
import type { Database } from "./database.js";

export interface Remote {
  readonly name: string;
  readonly token: string | undefined;
}

/** From `md:NAME?motherduck_token=TOKEN`; nothing for a file. */
export function remoteOf(filepath: string, givenToken: string | undefined): Remote | undefined {
  const [isRemote, name = "", query] = /^(?:md|motherduck):([^?]*)\??(.*)$/s.exec(filepath) ?? [];
  if (!isRemote) return undefined;
  const parameters = new URLSearchParams(query);
  if (readSwitch("saas_mode", parameters.get("saas_mode") ?? undefined)) {
    throw new DiffError("BAD_CONFIG", {
      problem: "MotherDuck's saas_mode forbids local files, and fetched rows are kept in scratch files.",
      remedy: "Leave saas_mode out.",
    });
  }
  const { motherduck_token: lower, MOTHERDUCK_TOKEN: upper } = process.env;
  const token = givenToken ?? parameters.get("motherduck_token") ?? parameters.get("token") ?? lower ?? upper;
  return { name: name || "my_db", token };
}

const WAY_ROUND = `MotherDuck supports new releases of DuckDB late. Export the table with one that it supports, such as 1.5, and compare the file:
  duckdb md:DATABASE -c "copy TABLE to 'TABLE.parquet'"`;

const unsupported = (name: string, reason: string) =>
  new DiffError("UNSUPPORTED", {
    problem: `motherduck ${name}: its extension cannot be used with DuckDB ${version()}, which datadiff has: ${reason}`,
    remedy: WAY_ROUND,
  });

// This is the one extension that is ever downloaded.
async function attach(channel: Channel, { name, token }: Remote, signal: AbortSignal): Promise<string> {
  const reasonIn = (error: Error) => reasonOf(error.cause ?? error).replaceAll(token || "***", "***");
  // Without one, the extension would open a browser and wait.
  if (!token) {
    throw new DiffError("LOGIN_REFUSED", {
      problem: "A MotherDuck connection needs a token.",
      remedy: "Set MOTHERDUCK_TOKEN, or write duckdb:md:DATABASE?motherduck_token=TOKEN.",
    });
  }
  await channel.read(sql`install motherduck; load motherduck`, signal).catch((error) => {
    throw unsupported(name, reasonIn(error));
  });
  await channel
    .read(sql`set motherduck_token = ${text(token)}; attach ${text(`md:${name}`)}`, signal)
    .catch((error) => {
      const reason = reasonIn(error);
      if (/not (yet )?supported/i.test(reason)) throw unsupported(name, reason);
      const remedy = "Check the database's name and the token.";
      throw new DiffError("CONNECT_FAILED", { problem: `motherduck ${name}: ${reason}`, remedy });
    });
  // A share, `_share/NAME/ID`, is attached as NAME.
  const alias = /^_share\/([^/]+)\//.exec(name)?.[1] ?? name;
  const attached = sql`select database_name from duckdb_databases() where lower(database_name) = lower(${text(alias)})`;
  return (await channel.rows(attached, signal))[0]?.[0] ?? alias;
}

/** Attaches a MotherDuck database, and gives its name in the catalog. */
export async function attachRemote(database: Database, remote: Remote): Promise<string> {
  const channel = await database.channel();
  return attach(channel, remote, NEVER).finally(channel.close);
}
