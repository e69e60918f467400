import { BATCH_ROWS, textRow } from "../batches.js";
import { closingOnFailure, withinConnectTimeout } from "../cancel.js";
import type { Connect } from "../contract.js";
import { type Client, connectDedicated, type DedicatedServer } from "../dedicated.js";
import { classifier, codeOf, driverError, type EngineErrorCode, engineError, isTlsError } from "../errors.js";
import { loadDriver } from "../optional.js";
import { badSetting, readChoice, readSettings, readSwitch, type SettingsOf, URI_SETTINGS } from "../settings.js";
import { name, sql } from "../sql.js";
import { catalog } from "./catalog.js";
import { columnType, oracle as dialect, EMPTY, type Metadata, oracleWithoutUtf8 } from "./dialect.js";

interface ResultSet {
  getRows(count: number): Promise<unknown[][]>;
  close(): Promise<void>;
}

interface OracleDb {
  readonly STRING: unknown;
  readonly BUFFER: unknown;
  readonly OUT_FORMAT_ARRAY: unknown;
  initOracleClient(options: object): void;
  getConnection(config: object): Promise<{
    module: string;
    execute(query: string, binds: [], options: object): Promise<{ metaData?: Metadata[]; resultSet?: ResultSet }>;
    breakExecution(): Promise<void>;
    close(): Promise<void>;
  }>;
}

const WALLET = ["config_dir", "wallet_location", "wallet_password"] as const;
const KNOWN = [
  ...URI_SETTINGS,
  "service_name",
  "sid",
  "dsn",
  "schema",
  "protocol",
  "thick",
  "lib_dir",
  ...WALLET,
] as const;

const SET_UP = sql`alter session set time_zone = '+00:00' nls_numeric_characters = '.,' nls_calendar = 'GREGORIAN'
  nls_comp = 'BINARY' nls_sort = 'BINARY'`;

function connectString({ host = "localhost", port = "1521", sid, dsn, ...settings }: SettingsOf<typeof KNOWN>): string {
  // Other drivers take USER/PASSWORD@ there, and the dsn names the server in messages.
  if (dsn && /^[^(]*@/.test(dsn))
    throw badSetting("An Oracle dsn cannot hold a login.", "Give it as user and password.");
  if (dsn) return dsn;
  const protocol = readChoice("protocol", settings.protocol ?? "tcp", ["tcp", "tcps"]);
  if (sid)
    return `(description=(address=(protocol=${protocol})(host=${host})(port=${port}))(connect_data=(sid=${sid})))`;
  const service = settings.service_name ?? settings.database;
  if (service) return `${protocol}://${host.includes(":") ? `[${host}]` : host}:${port}/${service}`;
  const remedy = "Write it as oracle://USER:PASSWORD@HOST:1521/SERVICE, or give ?sid= or ?dsn=.";
  throw badSetting("An Oracle connection needs a service name.", remedy);
}

/** Refusals that Oracle's client library would not meet: an old server or password verifier, or native encryption. */
const NEEDS_THICK = /^(NJS-(089|116|138|533)|ORA-12660)$/;

/** The mode is the whole process's, and is fixed by its first connection. */
function useThickMode(driver: OracleDb, label: string, settings: SettingsOf<typeof KNOWN>): void {
  if (settings.wallet_location || settings.wallet_password) {
    const remedy = "Name the wallet in sqlnet.ora, and the folder of that file with config_dir.";
    throw badSetting("Oracle's thick mode takes no wallet_location or wallet_password.", remedy);
  }
  try {
    driver.initOracleClient({ libDir: settings.lib_dir, configDir: settings.config_dir });
  } catch (cause) {
    if (/^NJS-(090|118)$/.test(codeOf(cause)))
      throw driverError(
        "BAD_CONFIG",
        label,
        cause,
        "Give every Oracle connection the same thick, lib_dir and config_dir.",
      );
    const remedy =
      "Install Oracle Instant Client. On Linux, add its folder to LD_LIBRARY_PATH; elsewhere, name it with ?lib_dir=PATH.";
    throw driverError("MISSING_DRIVER", label, cause, remedy);
  }
}

const loginError = (label: string, error: unknown) =>
  NEEDS_THICK.test(codeOf(error))
    ? driverError(
        "CONNECT_FAILED",
        label,
        error,
        "This server needs Oracle Instant Client. Install it, and add ?thick=true.",
      )
    : engineError(loginErrorCode(error), label, error);

function loginErrorCode(error: unknown): EngineErrorCode {
  if (/^(ORA-(01017|01045|28000|28001)|NJS-101)$/.test(codeOf(error))) return "LOGIN_REFUSED";
  return isTlsError(error) ? "TLS_FAILED" : "CONNECT_FAILED";
}

const errorCode = classifier({
  // 01466 and 08176: a snapshot cannot read a table that was made or loaded about when it began, but a new one can.
  CONNECTION_LOST: /^(NJS-(003|5\d\d)|DPI-10[18]0|ORA-(00028|01012|03113|03114|03135|01466|08176))$/,
  // A snapshot that has grown too old also calls for smaller slices.
  STATEMENT_TIMEOUT: /^ORA-(00040|01555|56735)$/,
  ACCESS_DENIED: /^ORA-(01031|41900)$/,
  VALUE_TOO_LARGE: /^ORA-(01438|01489)$/,
});

const EMPTY_BYTES = Buffer.from(EMPTY);

function spelled(cell: unknown): unknown {
  if (Buffer.isBuffer(cell)) return `\\x${cell.equals(EMPTY_BYTES) ? "" : cell.toString("hex")}`;
  return cell === EMPTY ? "" : cell;
}

async function open(driver: OracleDb, config: object, label: string, charset: { isUtf8: boolean }): Promise<Client> {
  const connection = await driver.getConnection(config).catch((error) => Promise.reject(loginError(label, error)));
  connection.module = "datadiff";
  const fetchedAs: Record<string, unknown> = { CLOB: driver.STRING, NCLOB: driver.STRING, BLOB: driver.BUFFER };
  const options = {
    resultSet: true,
    outFormat: driver.OUT_FORMAT_ARRAY,
    fetchArraySize: BATCH_ROWS,
    // With a converter of ours, text that is declared to hold JSON is not parsed.
    fetchTypeHandler: ({ dbType }: Metadata) => ({ type: fetchedAs[dbType.columnTypeName], converter: spelled }),
  };
  let described: Metadata[] = [];
  async function* batches(query: string) {
    const { metaData = [], resultSet } = await connection.execute(query, [], options);
    described = metaData;
    if (!resultSet) return;
    try {
      const next = () => resultSet.getRows(BATCH_ROWS);
      for (let rows = await next(); rows.length > 0; rows = await next()) yield rows.map(textRow);
    } finally {
      await resultSet.close().catch(() => {});
    }
  }
  return {
    start: (query) => ({ batches: batches(query), cancel: () => connection.breakExecution() }),
    columns: () =>
      described.map((column) => ({
        name: column.name,
        type: columnType(column, charset.isUtf8),
        nullable: column.nullable,
      })),
    close: () => connection.close(),
  };
}

export const connect: Connect = async (given, context) => {
  const settings = readSettings(given, KNOWN);
  const { user, password, schema, host = "localhost", port = 1521, dsn } = settings;
  const isThick = readSwitch("thick", settings.thick) || settings.lib_dir !== undefined;
  const config = {
    // With no user, the client library takes the login from a wallet, Kerberos or the operating system.
    ...(isThick && !user && { externalAuth: true }),
    user,
    password,
    connectString: connectString(settings),
    configDir: settings.config_dir,
    walletLocation: settings.wallet_location,
    walletPassword: settings.wallet_password,
    connectTimeout: Math.ceil(context.connectTimeoutMs / 1000),
  };
  const label = `oracle at ${dsn ?? `${host}:${port}/${settings.service_name ?? settings.database ?? settings.sid}`}`;
  const driver = loadDriver<OracleDb>("Oracle", "oracledb");
  if (isThick) useThickMode(driver, label, settings);
  // As in SQL, a name in one letter case stands for its upper case.
  const owner = schema === schema?.toLowerCase() ? schema?.toUpperCase() : schema;
  const charset = { isUtf8: false };
  const server: DedicatedServer = {
    ...catalog,
    engine: "oracle",
    label,
    dialect,
    open() {
      const login = open(driver, config, label, charset);
      if (!isThick) return login;
      // Thick mode does not heed connectTimeout.
      const abandon = () => void login.then((client) => client.close()).catch(() => {});
      return closingOnFailure(withinConnectTimeout(label, context.connectTimeoutMs, login), abandon);
    },
    async adapt(ask) {
      const rows = await ask(sql`select value from nls_database_parameters where parameter = 'NLS_CHARACTERSET'`);
      charset.isUtf8 = rows[0]?.[0] === "AL32UTF8";
      return charset.isUtf8 ? dialect : oracleWithoutUtf8;
    },
    setUp: owner ? [SET_UP, sql`alter session set current_schema = ${name(owner)}`] : [SET_UP],
    begin: [sql`rollback`, sql`set transaction read only`],
    failure: (error) => engineError(errorCode(codeOf(error)), label, error),
  };
  return connectDedicated(server, context);
};
