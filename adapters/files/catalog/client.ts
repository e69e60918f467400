import { once } from "node:events";
import { request as httpRequest, type IncomingMessage, type RequestOptions } from "node:http";
import { request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import type { ConnectionSettings, Context } from "../../contract.js";
import { DiffError, driverError, engineError, isTlsError } from "../../errors.js";
import { badSetting, originOf, readSettingFile, readSettings, readSwitch } from "../../settings.js";
import { parseMetadata } from "../lake/snapshot.js";
import { httpsAgent } from "../storage/agent.js";
import { retried } from "../storage/fetch.js";
import { type Properties, statusOf } from "../storage/store.js";

const SETTINGS = [
  ...["host", "port", "path", "ssl", "sslrootcert", "warehouse", "prefix", "vended_credentials"],
  ...["token", "user", "password", "scope", "oauth2_server_uri"],
] as const;
/** A large table's metadata can take a catalog far longer than connecting does. */
const PATIENCE_MS = 120_000;
/** 419 is the specification's status for a token that has expired. */
const LOGIN_STATUSES = [401, 419];
const LOGIN = "Give a valid token, or an OAuth client's id and secret as the user and password.";
const ADDRESS = "Check the catalog's host, port, path and warehouse. The path ends before /v1.";

interface Configuration {
  readonly defaults?: Properties;
  readonly overrides?: Properties;
}

/** The catalog's own words for a refusal. OAuth errors have another shape than the rest. */
function reasonIn(body: string): string | undefined {
  try {
    const { error, error_description, message } = JSON.parse(body);
    return [error?.message, error_description, error, message].find((one) => one && typeof one === "string");
  } catch {
    return undefined;
  }
}

function failure(label: string, cause: unknown): DiffError {
  if (cause instanceof DiffError) return cause;
  const status = statusOf(cause) ?? 0;
  if (LOGIN_STATUSES.includes(status)) return driverError("LOGIN_REFUSED", label, cause, LOGIN);
  if (status === 403) {
    const remedy = "Let this login read the table's data. With vended_credentials=false, your own keys read its files.";
    return driverError("ACCESS_DENIED", label, cause, remedy);
  }
  if (!status && isTlsError(cause)) {
    const remedy = "Name the catalog's authority in sslrootcert, or give ssl=false if it speaks plain HTTP.";
    return driverError("TLS_FAILED", label, cause, remedy);
  }
  return driverError("CONNECT_FAILED", label, cause, ADDRESS);
}

/** A session with an Iceberg REST catalog. It follows no redirect, so a token goes nowhere else. */
export class CatalogClient {
  readonly label: string;
  /** Whether the catalog is asked how to reach a table's files. */
  readonly vends: boolean;
  /** What the catalog says of itself. */
  properties: Properties = {};
  readonly #settings;
  readonly #agent;
  #base: string;
  #token: string | undefined;

  private constructor(
    given: ConnectionSettings,
    private readonly context: Context,
  ) {
    context.secrets?.learn(given);
    this.#settings = readSettings(given, SETTINGS);
    const { host = "localhost", path = "", ssl = "true", sslrootcert, token, user, password } = this.#settings;
    if (user !== undefined && password === undefined) throw badSetting("An OAuth client's id has no secret.", LOGIN);
    const isSecure = readSwitch("ssl", ssl);
    const origin = originOf(isSecure, host, this.#settings.port ?? (isSecure ? 443 : 80));
    this.#base = [origin, ...path.split("/").filter(Boolean)].join("/");
    this.#agent = httpsAgent(readSettingFile("sslrootcert", sslrootcert));
    this.#token = token;
    this.label = `iceberg ${new URL(origin).host}`;
    this.vends = readSwitch("vended_credentials", this.#settings.vended_credentials ?? "true");
  }

  static async connect(given: ConnectionSettings, context: Context, signal: AbortSignal): Promise<CatalogClient> {
    const client = new CatalogClient(given, context);
    await client.#configure(signal);
    return client;
  }

  /** A switch such as `token-refresh-enabled` is named like a secret, and hiding its "true" would garble messages. */
  hideSecretsIn(properties: Properties): void {
    const texts = Object.entries(properties).filter(([, value]) => !/^(true|false)$/i.test(value));
    this.context.secrets?.learn(Object.fromEntries(texts));
  }

  /** A namespace as part of a route. */
  namespace(levels: readonly string[]): string {
    return `namespaces/${levels.map(encodeURIComponent).join(this.properties["namespace-separator"] ?? "%1F")}`;
  }

  /** The answer at a route below the catalog's prefix. */
  get<Answer>(route: string, signal: AbortSignal): Promise<Answer> {
    const prefix = this.properties.prefix?.replace(/^\/+|\/+$/g, "");
    return this.#get(prefix ? `${prefix}/${route}` : route, signal, PATIENCE_MS);
  }

  async #configure(signal: AbortSignal): Promise<void> {
    const { warehouse, prefix, password } = this.#settings;
    if (password !== undefined && this.#token === undefined) await this.#logIn(signal);
    const route = warehouse ? `config?warehouse=${encodeURIComponent(warehouse)}` : "config";
    const { defaults, overrides } = await this.#get<Configuration>(route, signal, this.context.connectTimeoutMs);
    this.properties = { ...defaults, ...(prefix && { prefix }), ...overrides };
    this.hideSecretsIn(this.properties);
    if (overrides?.uri) this.#base = this.#checked("The catalog's own address", overrides.uri).replace(/\/+$/, "");
  }

  /** A login that was meant for TLS is never sent without it. */
  #checked(what: string, address: string): string {
    const schemes = this.#base.startsWith("https:") ? ["https:"] : ["https:", "http:"];
    if (URL.canParse(address) && schemes.includes(new URL(address).protocol)) return address;
    throw badSetting(`${what} is not an ${schemes.join("// or ")}// address.`, "Correct it, or give ssl=false.");
  }

  /** OAuth's flow for a client's credentials. */
  async #logIn(signal: AbortSignal): Promise<void> {
    const { user, password = "", scope = "catalog", oauth2_server_uri: server } = this.#settings;
    const form = { grant_type: "client_credentials", ...(user && { client_id: user }), client_secret: password, scope };
    const { access_token: token } = await this.#send<{ access_token?: string }>(
      this.#checked("oauth2_server_uri", server ?? `${this.#base}/v1/oauth/tokens`),
      {
        method: "POST",
        headers: { "content-type": "application/x-www-form-urlencoded" },
        timeout: this.context.connectTimeoutMs,
      },
      signal,
      String(new URLSearchParams(form)),
    ).catch((error: DiffError) => {
      const status = statusOf(error.cause);
      if (status !== 400 && status !== 404) throw error;
      throw driverError("LOGIN_REFUSED", this.label, error.cause, "Check the client, scope and oauth2_server_uri.");
    });
    if (!token) throw driverError("LOGIN_REFUSED", this.label, "the login gave no token", "Check oauth2_server_uri.");
    this.context.secrets?.learn({ token });
    this.#token = token;
  }

  async #get<Answer>(route: string, signal: AbortSignal, timeout: number): Promise<Answer> {
    const send = () => {
      const headers = {
        ...(this.#token && { authorization: `Bearer ${this.#token}` }),
        ...(this.vends && { "x-iceberg-access-delegation": "vended-credentials" }),
      };
      return this.#send<Answer>(`${this.#base}/v1/${route}`, { headers, timeout }, signal);
    };
    return send().catch(async (error: DiffError) => {
      if (error.code !== "LOGIN_REFUSED" || this.#settings.password === undefined) throw error;
      await this.#logIn(signal);
      return send();
    });
  }

  async #send<Answer>(url: string, options: RequestOptions, signal: AbortSignal, body?: string): Promise<Answer> {
    const exchange = async () => {
      const request = url.startsWith("https:")
        ? httpsRequest(url, { ...options, signal, agent: this.#agent })
        : httpRequest(url, { ...options, signal });
      const silence = `no answer within ${Number(options.timeout) / 1000} s`;
      request.on("timeout", () => request.destroy(engineError("CONNECT_FAILED", this.label, silence)));
      const [response] = (await once(
        request.end(body).on("error", () => {}),
        "response",
      )) as [IncomingMessage];
      const [answer, status] = [await text(response), response.statusCode];
      if (status === 200) return answer;
      throw Object.assign(new Error(`HTTP ${status}: ${reasonIn(answer) ?? response.statusMessage}`), { status });
    };
    const answer = await retried(signal, exchange, (cause) => failure(this.label, cause));
    try {
      const parsed = parseMetadata<Answer | null>(this.label, answer);
      if (parsed && typeof parsed === "object") return parsed;
    } catch {
      // The parser's error would quote the answer, which may hold credentials.
    }
    throw driverError("CONNECT_FAILED", this.label, "the answer is not that of an Iceberg REST catalog", ADDRESS);
  }
}
