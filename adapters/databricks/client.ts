import type { Agent } from "node:https";
import { networkFailure, type Running, textRow } from "../batches.js";
import { withinCancelTimeout } from "../cancel.js";
import type { ConnectionSettings } from "../contract.js";
import { classifier, DiffError, engineError } from "../errors.js";
import { loadDriver } from "../optional.js";
import { badSetting, readSettingFile, readSettings } from "../settings.js";
import { LOGIN_SETTINGS, loginOptions } from "./login.js";

interface Operation {
  fetchChunk(options: object): Promise<Record<string, unknown>[]>;
  hasMoreRows(): Promise<boolean>;
  getSchema(): Promise<{ columns: { columnName: string }[] } | null>;
  cancel(): Promise<unknown>;
  close(): Promise<unknown>;
}

export interface DriverSession {
  executeStatement(statement: string, options: object): Promise<Operation>;
  close(): Promise<unknown>;
}

interface Client {
  connect(options: object): Promise<unknown>;
  openSession(): Promise<DriverSession>;
  getConnectionProvider(): Promise<{ getAgent(): Promise<Agent> }>;
  close(): Promise<void>;
}

const KNOWN = [
  ...["server_hostname", "host", "port", "http_path", "catalog", "database", "schema", "cert"],
  ...LOGIN_SETTINGS,
] as const;

const BATCH_ROWS = 10_000;

const FORM =
  "Write databricks://:TOKEN@HOST/HTTP_PATH, with the host and path from the warehouse's connection details.";
const lacking = (what: string) => badSetting(`A databricks connection needs ${what}.`, FORM);

export async function createClient(given: ConnectionSettings) {
  const settings = readSettings(given, KNOWN);
  const { http_path: path, schema } = settings;
  const host = (settings.server_hostname ?? settings.host)?.replace(/^https:\/\/|\/$/g, "");
  if (!host) throw lacking("a server_hostname");
  if (!path) throw lacking("an http_path");
  const [label, port, ca] = [
    `databricks at ${host}`,
    Number(settings.port ?? 443),
    readSettingFile("cert", settings.cert),
  ];
  const login = loginOptions(settings, { label, host, port, ca });
  if (!login) throw lacking("an access_token, or a client_id and a client_secret");

  const { DBSQLClient } = loadDriver<{ DBSQLClient: new (options: object) => Client }>("Databricks", "@databricks/sql");
  const client = new DBSQLClient({ logger: { log() {} } });
  await client.connect({
    host,
    path,
    port,
    ...login,
    customCaCert: ca,
    userAgentEntry: "datadiff",
    telemetryEnabled: false,
    preserveBigNumericPrecision: true,
  });
  const agent = await (await client.getConnectionProvider()).getAgent();
  async function close() {
    await withinCancelTimeout(() => client.close());
    agent.destroy();
  }
  const catalog = settings.catalog ?? settings.database;
  return { label, catalog, schema, openSession: () => client.openSession(), close };
}

export function start(session: DriverSession, query: string): Running {
  let starting: Promise<Operation> | undefined;
  async function* batches() {
    // With direct results, the first call would wait for rows and could not be cancelled.
    starting = session.executeStatement(query, { maxRows: null });
    const running = await starting;
    try {
      // Rows come as objects. Columns with no alias are named after their expression, so equal names hold equal values.
      const names = (await running.getSchema())?.columns.map(({ columnName }) => columnName) ?? [];
      do {
        const chunk = await running.fetchChunk({ maxRows: BATCH_ROWS });
        yield chunk.map((row) => textRow(names.map((name) => row[name])));
      } while (await running.hasMoreRows());
    } finally {
      await withinCancelTimeout(() => running.close());
    }
  }
  return { batches: batches(), cancel: () => starting?.then((running) => running.cancel()) };
}

const errorCode = classifier({
  ACCESS_DENIED: /INSUFFICIENT_PERMISSIONS|PERMISSION_DENIED/,
  STATEMENT_TIMEOUT: /timed out state|QUERY_EXECUTION_TIMEOUT/,
  CONNECTION_LOST: /Invalid (Session|Operation)Handle/,
});

interface DriverError extends Error {
  readonly statusCode?: number;
  readonly errorCode?: string;
  readonly response?: { displayMessage?: string; errorMessage?: string };
}

export function translate(label: string, cause: unknown): DiffError {
  if (cause instanceof DiffError) return cause;
  const error = cause as DriverError;
  const { name, message, statusCode = 0, response } = error;
  if ([401, 403].includes(statusCode) || name === "OPError") return engineError("LOGIN_REFUSED", label, message);
  if (error.errorCode === undefined && name !== "Status Error") return networkFailure(label, error);
  const said = (response?.displayMessage ?? response?.errorMessage ?? message).replace(/^.*?Error running query: /, "");
  return engineError(errorCode(said), label, said);
}
