import type { EventEmitter } from "node:events";
import { pushedRows } from "../batches.js";
import { patientTimeoutMs } from "../cancel.js";
import type { Connect, Context } from "../contract.js";
import { type Client, connectDedicated, type DedicatedServer } from "../dedicated.js";
import { classifier, codeOf, type DiffError, driverError, engineError, isTlsError, reasonOf } from "../errors.js";
import { installCommand, loadDriver } from "../optional.js";
import { readChoice, readSettingFile, readSettings, type SettingsOf, URI_SETTINGS } from "../settings.js";
import { catalog } from "./catalog.js";
import { mssql as dialect } from "./dialect.js";
import { authentication, LOGIN_SETTINGS, waitsForPerson } from "./login.js";

type Request = EventEmitter & { pause(): void; resume(): void; cancel(): void };

interface DriverConnection extends EventEmitter {
  connect(done: (error?: Error) => void): void;
  execSqlBatch(request: Request): void;
  close(): void;
}

interface Tedious {
  Request: new (query: string, done: (error?: Error | null) => void) => Request;
  Connection: new (config: object) => DriverConnection;
}

const TLS = ["encrypt", "trust_server_certificate", "ca"] as const;
const KNOWN = [...URI_SETTINGS, "schema", "instance", ...LOGIN_SETTINGS, ...TLS, "application_intent"] as const;

type Settings = SettingsOf<typeof KNOWN>;

const YES = ["true", "yes", "1", "mandatory"];
const NO = ["false", "no", "0", "optional"];

async function driverConfig(settings: Settings, context: Context): Promise<object> {
  const { host = "localhost", port = 1433, instance, database, application_intent: intent = "ReadWrite" } = settings;
  const encrypt = readChoice("encrypt", settings.encrypt ?? "yes", [...YES, ...NO, "strict"]);
  const trust = readChoice("trust_server_certificate", settings.trust_server_certificate ?? "no", [...YES, ...NO]);
  return {
    server: host,
    authentication: await authentication(settings),
    options: {
      ...(instance ? { instanceName: instance } : { port: Number(port) }),
      database,
      appName: "datadiff",
      encrypt: encrypt === "strict" ? encrypt : YES.includes(encrypt),
      trustServerCertificate: YES.includes(trust),
      cryptoCredentialsDetails: { ca: readSettingFile("ca", settings.ca) },
      readOnlyIntent: readChoice("application_intent", intent, ["ReadOnly", "ReadWrite"]) === "ReadOnly",
      connectTimeout: waitsForPerson(settings) ? patientTimeoutMs(context) : context.connectTimeoutMs,
      requestTimeout: 0,
    },
  };
}

const firstOf = (error: unknown): unknown => (error instanceof AggregateError ? error.errors[0] : error);

function loginError(label: string, error: unknown): DiffError {
  const cause = firstOf(error);
  if (reasonOf(cause).includes("withResolvers")) {
    const remedy = `Use Node 22 or later, or run: ${installCommand("tedious")}`;
    return driverError("MISSING_DRIVER", label, "This release of tedious needs a newer Node.", remedy);
  }
  if (codeOf(cause) === "EFEDAUTH") {
    // The second error is Microsoft Entra's own.
    const reason = (error as Partial<AggregateError>).errors?.[1] ?? cause;
    return driverError(
      "LOGIN_REFUSED",
      label,
      reason,
      "Check the Microsoft Entra login: its tenant, client and secret.",
    );
  }
  if (codeOf(cause) === "ELOGIN") return engineError("LOGIN_REFUSED", label, cause);
  if (!isTlsError(cause)) return engineError("CONNECT_FAILED", label, cause);
  const remedy = "Name the CA certificate with ?ca=PATH, or accept any with ?trust_server_certificate=yes.";
  return driverError("TLS_FAILED", label, cause, remedy);
}

/** By error number. 1205 is the loser of a deadlock, which may try again. */
const errorCode = classifier({ ACCESS_DENIED: /^(229|230|916)$/, CONNECTION_LOST: /^1205$/ });

function queryError(label: string, error: unknown): DiffError {
  const cause = firstOf(error) as { number?: number };
  const otherwise = codeOf(cause) === "EREQUEST" ? "QUERY_FAILED" : "CONNECTION_LOST";
  return engineError(errorCode(cause.number, otherwise), label, cause);
}

async function open({ Connection, Request }: Tedious, config: object, label: string): Promise<Client> {
  const connection = new Connection(config).on("error", () => {}); // a running request hears of it too
  await new Promise<void>((resolve, reject) =>
    connection.connect((error) => (error ? reject(loginError(label, error)) : resolve())),
  );
  return {
    start(query) {
      const { batches, add, end } = pushedRows({ pause: () => request.pause(), resume: () => request.resume() });
      const request: Request = new Request(query, end);
      request.on("row", (cells: { value: unknown }[]) => add(cells.map(({ value }) => value)));
      const finished = new Promise((resolve) => request.once("requestCompleted", resolve));
      connection.execSqlBatch(request);
      function cancel() {
        request.cancel();
        request.resume();
        return finished;
      }
      return { batches, cancel };
    },
    close: () => connection.close(),
  };
}

export const connect: Connect = async (given, context) => {
  const settings = readSettings(given, KNOWN);
  const { host = "localhost", port = 1433, instance, database, schema } = settings;
  const label = `mssql at ${host}${instance ? `\\${instance}` : `:${port}`}${database ? `/${database}` : ""}`;
  const config = await driverConfig(settings, context);
  const tedious = loadDriver<Tedious>("SQL Server", "tedious");
  const server: DedicatedServer = {
    engine: "mssql",
    label,
    dialect,
    open: () => open(tedious, config, label),
    setUp: [],
    failure: (error) => queryError(label, error),
    describe: (reader, relation) => catalog.describe({ ...reader, schema }, relation),
    listTables: (reader, wanted) => catalog.listTables({ ...reader, schema }, wanted),
  };
  return connectDedicated(server, context);
};
