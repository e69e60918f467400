import type { BigQuery } from "@google-cloud/bigquery";
import type { AuthClient } from "google-auth-library";
import { withinConnectTimeout } from "../cancel.js";
import type { ConnectionSettings } from "../contract.js";
import { driverError } from "../errors.js";
import { badSetting, readSettingFile, readSettings, type SettingsOf } from "../settings.js";

const CREDENTIALS = ["keyfile", "keyfile_json", "access_token", "impersonate_service_account", "iam_endpoint"] as const;
const OAUTH = ["refresh_token", "client_id", "client_secret", "token_uri", "scopes"] as const;
const BILLING = ["billing_project", "quota_project", "maximum_bytes_billed"] as const;
const KNOWN = ["project", "dataset", "location", "api_endpoint", ...BILLING, ...CREDENTIALS, ...OAUTH] as const;

export type Settings = SettingsOf<typeof KNOWN> & { project: string; mostBytesPerJob?: number };

const USUAL_SCOPE = "https://www.googleapis.com/auth/cloud-platform";

export const LOGIN_REMEDY =
  "Run `gcloud auth application-default login`, or name a service account's key with ?keyfile=PATH.";

export function bigquerySettings({ host, database, ...given }: ConnectionSettings): Settings {
  // A URI has the project where others have a host.
  const settings = readSettings({ project: host, dataset: database, ...given }, KNOWN);
  const { project, maximum_bytes_billed: cap = "0" } = settings;
  if (!project) throw badSetting("A BigQuery connection needs a project.", "Write it as bigquery://PROJECT/DATASET.");
  if (!/^\d+$/.test(cap)) throw badSetting(`maximum_bytes_billed cannot be "${cap}".`, "Give a whole number of bytes.");
  return { ...settings, project, mostBytesPerJob: Number(cap) || undefined };
}

/** JSON, perhaps in base64. A private key that came through a variable may have `\n` for its line breaks. */
function parseKey(key: string | undefined): object | undefined {
  if (key === undefined) return undefined;
  try {
    const json = key.includes("{") ? key : Buffer.from(key, "base64").toString();
    return JSON.parse(json, (field, value) => (field === "private_key" ? value.replaceAll("\\n", "\n") : value));
  } catch {
    // The parser's message would quote the key.
    const remedy = "Use the JSON key file that Google Cloud made for the service account.";
    throw badSetting("The BigQuery key is not JSON.", remedy);
  }
}

async function authorise(settings: Settings, key: object | undefined): Promise<AuthClient> {
  const { GoogleAuth, Impersonated, OAuth2Client } = await import("google-auth-library");
  const { access_token, refresh_token, token_uri, impersonate_service_account: targetPrincipal } = settings;
  // A list in TOML, or names with commas or spaces between them.
  const scopes = settings.scopes?.match(/[^\s,"[\]]+/g) ?? [USUAL_SCOPE];
  const sourceClient =
    access_token || refresh_token
      ? new OAuth2Client({
          clientId: settings.client_id,
          clientSecret: settings.client_secret,
          credentials: refresh_token ? { refresh_token } : { access_token },
          ...(token_uri && { endpoints: { oauth2TokenUrl: token_uri } }),
        })
      : await new GoogleAuth({
          credentials: key,
          projectId: settings.project,
          scopes: targetPrincipal ? [USUAL_SCOPE] : scopes,
        }).getClient();
  const endpoint = settings.iam_endpoint;
  const client = targetPrincipal
    ? new Impersonated({ sourceClient, targetPrincipal, targetScopes: scopes, ...(endpoint && { endpoint }) })
    : sourceClient;
  if (settings.quota_project) client.quotaProjectId = settings.quota_project;
  await client.getRequestHeaders();
  return client;
}

export async function openClient(settings: Settings, label: string, timeoutMs: number): Promise<BigQuery> {
  // With no credentials, the SDK would probe a metadata address. It knows Google's own machines without that.
  process.env.METADATA_SERVER_DETECTION ??= "bios-only";
  const key = parseKey(settings.keyfile_json ?? readSettingFile("keyfile", settings.keyfile));
  const { BigQuery } = await import("@google-cloud/bigquery");
  const login = authorise(settings, key).catch((cause) => {
    throw driverError("LOGIN_REFUSED", label, cause, LOGIN_REMEDY);
  });
  const authClient = await withinConnectTimeout(label, timeoutMs, login);
  return new BigQuery({
    authClient,
    projectId: settings.billing_project ?? settings.project,
    location: settings.location,
    apiEndpoint: settings.api_endpoint,
    userAgent: "datadiff",
  });
}
