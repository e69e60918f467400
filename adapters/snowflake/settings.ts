import { createPrivateKey } from "node:crypto";
import type { ConnectionOptions } from "snowflake-sdk";
import type { ConnectionSettings } from "../contract.js";
import { badSetting, readSettingFile, readSettings, readSwitch, type SettingsOf, URI_SETTINGS } from "../settings.js";

const TARGET = ["account", "protocol", "schema", "warehouse", "role"] as const;
const LOGIN = ["passcode", "authenticator", "token", "disable_console_login"] as const;
const KEY_PAIR = ["key", "key_content", "private_key_path", "private_key", "private_key_passphrase"] as const;
const OAUTH = ["oauth_client_id", "oauth_client_secret", "oauth_token_request_url", "oauth_scope"] as const;
const KNOWN = [
  ...URI_SETTINGS,
  ...TARGET,
  ...LOGIN,
  ...OAUTH,
  ...KEY_PAIR,
  "query_tag",
  "client_session_keep_alive",
] as const;

/** This turns off a check of certificate revocation, which the SDK makes only on request. */
const HARMLESS = ["insecure_mode"];

type Settings = SettingsOf<typeof KNOWN>;

/** The SDK takes only PKCS #8 in PEM, unencrypted. Users have PEM or DER, either perhaps in base64. */
function privateKey(settings: Settings): string | undefined {
  const path = settings.key ?? settings.private_key_path;
  const given = settings.key_content ?? settings.private_key ?? readSettingFile("key", path, "base64");
  if (given === undefined) return undefined;
  // A key that came through a variable may have `\n` for its line breaks.
  const decoded = given.includes("-----") ? Buffer.from(given.replaceAll("\\n", "\n")) : Buffer.from(given, "base64");
  // A file may itself hold base64.
  const key = /^[\w+/=\s]+$/.test(String(decoded)) ? Buffer.from(String(decoded), "base64") : decoded;
  try {
    const format = key.includes("-----") ? "pem" : "der";
    const parsed = createPrivateKey({ key, format, type: "pkcs8", passphrase: settings.private_key_passphrase ?? "" });
    return String(parsed.export({ format: "pem", type: "pkcs8" }));
  } catch (cause) {
    const remedy = "Check that it is the private half of the pair, and give private_key_passphrase if it is encrypted.";
    throw badSetting("The Snowflake private key cannot be read.", remedy, cause);
  }
}

/** A URI has the account where others have a host. With an account as well, the host is the server's address. */
function address({ account, host, port, protocol = "https" }: Settings): ConnectionOptions {
  const named = (account ?? host)?.replace(/\.snowflakecomputing\.(com|cn)$/i, "");
  if (!named) {
    const remedy = "Write it as snowflake://USER:PASSWORD@ACCOUNT/DATABASE/SCHEMA?warehouse=NAME.";
    throw badSetting("A Snowflake connection needs an account.", remedy);
  }
  return { account: named, ...(account && host && { accessUrl: `${protocol}://${host}${port ? `:${port}` : ""}` }) };
}

/** As Snowflake's Python driver and dbt read these settings. */
function authenticatorOf({ authenticator, token }: Settings, hasKey: boolean): string {
  const word = authenticator?.includes("://") ? authenticator : authenticator?.toUpperCase();
  if (hasKey && (word === undefined || word === "SNOWFLAKE" || word === "JWT")) return "SNOWFLAKE_JWT";
  if (word === "JWT") return token ? "OAUTH" : "SNOWFLAKE_JWT";
  return word ?? (token ? "OAUTH" : "SNOWFLAKE");
}

export function connectionOptions(given: ConnectionSettings): ConnectionOptions {
  const settings = readSettings(given, KNOWN, HARMLESS);
  const { user, password, passcode, token, database, schema, warehouse, role, query_tag: tag } = settings;
  const key = privateKey(settings);
  const authenticator = authenticatorOf(settings, key !== undefined);
  return {
    ...address(settings),
    ...{ username: user, password, passcode, token, privateKey: key, authenticator },
    ...{ database, schema, warehouse, role },
    oauthClientId: settings.oauth_client_id,
    oauthClientSecret: settings.oauth_client_secret,
    oauthTokenRequestUrl: settings.oauth_token_request_url,
    oauthScope: settings.oauth_scope,
    application: "datadiff",
    queryTag: tag ? `datadiff ${tag}` : "datadiff",
    clientSessionKeepAlive: readSwitch("client_session_keep_alive", settings.client_session_keep_alive),
    disableConsoleLogin: readSwitch("disable_console_login", settings.disable_console_login ?? "true"),
    rowMode: "array",
    streamResult: true,
    fetchAsString: ["Number"],
    representNullAsStringNull: false,
  };
}
