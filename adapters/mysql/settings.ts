import type { ConnectionOptions, SslOptions } from "mysql2";
import type { ConnectionSettings } from "../contract.js";
import {
  PRISMA_POOL,
  readChoice,
  readSettingFile,
  readSettings,
  readSwitch,
  type SettingsOf,
  URI_SETTINGS,
} from "../settings.js";

const KNOWN = [
  ...[...URI_SETTINGS, "socket", "socket_path", "unix_socket", "connect_timeout", "connection_timeout"],
  ...["ssl", "ssl_mode", "ssl_ca", "ssl_cert", "ssl_key", "ssl_disabled", "ssl_verify_cert", "ssl_verify_identity"],
  ...["sslaccept", "use_ssl", "allow_public_key_retrieval", "require_ssl", "verify_server_certificate"],
] as const;

/** What applications tune their own drivers and pools with. Our sessions always speak utf8mb4, in UTC. */
const HARMLESS = [
  ...["charset", "collation", "character_encoding", "use_unicode", "timezone", "time_zone", "server_timezone", "loc"],
  ...["parse_time", "autocommit", "use_pure", "auth_plugin", "prefer_socket", ...PRISMA_POOL],
];

/** From the laxest to the strictest. */
const MODES = ["disabled", "preferred", "required", "verify_ca", "verify_identity"] as const;
type Mode = (typeof MODES)[number];

/** The words of libpq, mysql2 and Prisma. */
const SYNONYMS: Record<string, Mode> = {
  disable: "disabled",
  false: "disabled",
  0: "disabled",
  prefer: "preferred",
  require: "required",
  accept_invalid_certs: "required",
  '{"rejectunauthorized":false}': "required",
  verify_full: "verify_identity",
  true: "verify_identity",
  1: "verify_identity",
  strict: "verify_identity",
  '{"rejectunauthorized":true}': "verify_identity",
};

type Settings = SettingsOf<typeof KNOWN>;

/** The strictest of the modes that the settings ask for, in the spellings of several clients. */
function tlsMode(settings: Settings): Mode {
  const named = (key: keyof Settings) => {
    const word = settings[key]?.toLowerCase().replaceAll("-", "_").replaceAll(" ", "");
    return word && (SYNONYMS[word] ?? readChoice(key, word, MODES));
  };
  const switched = (key: keyof Settings, on: Mode, off?: Mode) =>
    settings[key] && (readSwitch(key, settings[key]) ? on : off);
  const asked = [
    ...[named("ssl"), named("ssl_mode"), named("sslaccept")],
    switched("ssl_disabled", "disabled"),
    switched("use_ssl", "required", "disabled"),
    switched("require_ssl", "required"),
    switched("ssl_verify_cert", "verify_ca"),
    switched("verify_server_certificate", "verify_ca"),
    switched("ssl_verify_identity", "verify_identity"),
  ];
  const implied = asked.includes("disabled") ? [] : [settings.ssl_ca && "verify_ca", settings.ssl_cert && "required"];
  return MODES.findLast((mode) => [...asked, ...implied].includes(mode)) ?? "preferred";
}

/** The driver's settings, one per way to connect. */
export function clientConfigs(given: ConnectionSettings, connectTimeoutMs: number): ConnectionOptions[] {
  const read = readSettings(given, KNOWN, HARMLESS);
  // To Prisma, `sslcert` is the authority. A client's own certificate comes with a key.
  const settings = read.ssl_key || read.ssl_ca ? read : { ...read, ssl_ca: read.ssl_cert, ssl_cert: undefined };
  const mode = tlsMode(settings);
  const socketPath = settings.socket ?? settings.socket_path ?? settings.unix_socket;
  const tls: SslOptions = {
    // Node's own authorities take 25 ms to load, which is wasted where nothing is verified.
    ca: readSettingFile("ssl-ca", settings.ssl_ca) ?? (mode.startsWith("verify") ? undefined : []),
    cert: readSettingFile("ssl-cert", settings.ssl_cert),
    key: readSettingFile("ssl-key", settings.ssl_key),
    rejectUnauthorized: mode.startsWith("verify"),
    verifyIdentity: mode === "verify_identity",
  };
  const seconds = Number(settings.connect_timeout ?? settings.connection_timeout);
  const attempts = mode === "disabled" ? [undefined] : mode === "preferred" ? [tls, undefined] : [tls];
  return attempts.map((ssl) => ({
    host: settings.host ?? "localhost",
    port: Number(settings.port ?? 3306),
    socketPath,
    user: settings.user,
    password: settings.password ?? process.env.MYSQL_PWD,
    database: settings.database,
    charset: "utf8mb4",
    connectTimeout: seconds > 0 ? seconds * 1000 : connectTimeoutMs,
    connectAttributes: { program_name: "datadiff" },
    disableEval: true, // its compiled row parser, which we do not use, refuses a column named __proto__
    allowPublicKeyRetrieval: readSwitch("allowPublicKeyRetrieval", settings.allow_public_key_retrieval),
    flags: ["-LOCAL_FILES"],
    ssl,
  }));
}
