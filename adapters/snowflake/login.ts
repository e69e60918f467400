import type { Connection as Client, ConnectionOptions } from "snowflake-sdk";
import { closingOnFailure, patientTimeoutMs, withinCancelTimeout, withinConnectTimeout } from "../cancel.js";
import type { Context } from "../contract.js";
import { codeOf, type DiffError, driverError, engineError, isTlsError } from "../errors.js";
import { requestToken } from "../http.js";

const BY_BROWSER = ["EXTERNALBROWSER", "OAUTH_AUTHORIZATION_CODE"];
/** The account decides whether these need a second factor. */
const BY_PASSWORD = ["SNOWFLAKE", "USERNAME_PASSWORD_MFA"];

/** The tokens by which a later login needs no person. They stay in memory, where the SDK would write a file. */
const tokens = new Map<string, string>();
const tokenStore = {
  read: async (key: string) => tokens.get(key),
  write: async (key: string, token: string) => void tokens.set(key, token),
  remove: async (key: string) => void tokens.delete(key),
};

async function loadSdk() {
  // Importing it would otherwise probe cloud metadata addresses, and using it would report on this machine.
  process.env.SNOWFLAKE_DISABLE_PLATFORM_DETECTION ??= "true";
  process.env.SF_TELEMETRY_DISABLE_CONNECTION_SHAPE ??= "true";
  process.env.SNOWFLAKE_DISABLE_MINICORE ??= "true";
  const { default: sdk } = await import("snowflake-sdk");
  // With logging on, it writes snowflake.log.
  sdk.configure({ logLevel: "OFF", customCredentialManager: tokenStore });
  return sdk;
}

const REMEDIES = {
  credentials: "Give a password, a private key with ?key=PATH, an OAuth ?token= or ?authenticator=externalbrowser.",
  login:
    "Check the user, the role and the password, key or token. In a URI, percent-encode characters such as @ and /.",
  account: "Check the account, as in ORGANIZATION-ACCOUNT, and the network.",
  refresh: "Check the OAuth client's id and secret, or get a new refresh token.",
};

function loginError(label: string, cause: unknown): DiffError {
  if (codeOf(cause).startsWith("404")) return driverError("BAD_CONFIG", label, cause, REMEDIES.credentials);
  if (codeOf(cause).startsWith("39")) return driverError("LOGIN_REFUSED", label, cause, REMEDIES.login);
  if (isTlsError((cause as Error).cause)) return engineError("TLS_FAILED", label, (cause as Error).cause);
  return driverError("CONNECT_FAILED", label, cause, REMEDIES.account);
}

/** With a client's id and secret, the token is a refresh token, as in dbt. */
async function withAccessToken(options: ConnectionOptions, label: string): Promise<ConnectionOptions> {
  const { authenticator, token, oauthClientId: id, oauthClientSecret: secret, account, accessUrl } = options;
  if (authenticator !== "OAUTH" || !token || !id || !secret) return options;
  const server = accessUrl ?? `https://${account}.snowflakecomputing.com`;
  const accessToken = await requestToken(
    label,
    new URL(options.oauthTokenRequestUrl ?? "/oauth/token-request", server),
    {
      headers: { authorization: `Basic ${Buffer.from(`${id}:${secret}`).toString("base64")}` },
      form: { grant_type: "refresh_token", refresh_token: token },
      remedy: REMEDIES.refresh,
    },
  );
  return { ...options, token: accessToken };
}

async function attempt(given: ConnectionOptions, label: string, context: Context): Promise<Client> {
  const sdk = await loadSdk();
  const options = await withAccessToken(given, label);
  const { authenticator = "" } = options;
  const [usesBrowser, usesPassword] = [BY_BROWSER.includes(authenticator), BY_PASSWORD.includes(authenticator)];
  const login = new Promise<Client>((resolve, reject) => {
    const remembering = { clientStoreTemporaryCredential: usesBrowser, clientRequestMFAToken: usesPassword };
    const client = sdk.createConnection({ ...options, ...remembering, sfRetryMaxLoginRetries: 0 });
    client.connect((error) => (error ? reject(error) : resolve(client)));
  }).catch((error) => Promise.reject(loginError(label, error)));
  // An authenticator that is an address is Okta's.
  const mayWaitForPerson = usesBrowser || usesPassword || authenticator.includes("://");
  const limitMs = mayWaitForPerson ? patientTimeoutMs(context) : context.connectTimeoutMs;
  return closingOnFailure(withinConnectTimeout(label, limitMs, login), () => void login.then(logOut, () => {}));
}

/** Each run's latest login with a password, by account and user. */
const turns = new WeakMap<Context, Map<string, Promise<unknown>>>();

export function logIn(options: ConnectionOptions, label: string, context: Context): Promise<Client> {
  // The SDK itself lets logins that start together share one visit to the browser.
  if (!BY_PASSWORD.includes(options.authenticator ?? "")) return attempt(options, label, context);
  // A passcode works once, so a second login waits for the token that the first brings.
  const queue = turns.get(context) ?? new Map<string, Promise<unknown>>();
  const person = JSON.stringify([options.account, options.username]);
  const next = (isRemembered: boolean) =>
    attempt(isRemembered ? { ...options, passcode: undefined } : options, label, context);
  const login = Promise.resolve(queue.get(person)).then(
    (earlier) => next(earlier !== undefined),
    () => next(false),
  );
  turns.set(context, queue.set(person, login));
  return login;
}

export const logOut = (client: Client): Promise<void> =>
  withinCancelTimeout(() => new Promise((resolve) => client.destroy(resolve)));
