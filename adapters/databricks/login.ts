import { callService, requestToken } from "../http.js";
import { badSetting, originOf, type SettingsOf } from "../settings.js";

export const LOGIN_SETTINGS = [
  ...["access_token", "token", "password", "client_id", "client_secret"],
  ...["azure_client_id", "azure_client_secret", "azure_tenant_id"],
] as const;

interface Workspace {
  readonly label: string;
  readonly host: string;
  readonly port: number;
  readonly ca: string | undefined;
}

/** Microsoft Entra's address, by the ending of a workspace's. */
const AUTHORITIES = {
  ".azuredatabricks.net": "https://login.microsoftonline.com",
  ".databricks.azure.us": "https://login.microsoftonline.us",
  ".databricks.azure.cn": "https://login.chinacloudapi.cn",
};

/** Azure Databricks, as Microsoft Entra knows it. */
const SCOPE = "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d/.default";

const authorityOf = (host: string) =>
  Object.entries(AUTHORITIES).find(([ending]) => host.toLowerCase().endsWith(ending))?.[1];

/** A workspace's sign-in page leads to its tenant's. */
async function tenantOf({ label, host, port, ca }: Workspace): Promise<string> {
  const page = new URL("/aad/auth", originOf(true, host, port));
  const { location = "" } = await callService(label, page, { ca });
  const tenant = /^https:\/\/[^/]+\/([\w.-]+)\//.exec(location)?.[1];
  if (tenant) return tenant;
  throw badSetting(`${label} does not name its Microsoft Entra tenant.`, "Give it as azure_tenant_id.");
}

// The driver's own Entra login knows only the public cloud, and cannot find the tenant.
function entraLogin(workspace: Workspace, id: string, secret: string, givenTenant: string | undefined) {
  const { label, host, ca } = workspace;
  const authority = process.env.AZURE_AUTHORITY_HOST || (authorityOf(host) ?? AUTHORITIES[".azuredatabricks.net"]);
  let tenant = givenTenant;
  async function getToken() {
    tenant ??= await tenantOf(workspace);
    return requestToken(label, new URL(`/${encodeURIComponent(tenant)}/oauth2/v2.0/token`, authority), {
      ca,
      form: { grant_type: "client_credentials", client_id: id, client_secret: secret, scope: SCOPE },
      remedy: "Check the service principal's id, secret and tenant.",
    });
  }
  return { authType: "external-token", getToken };
}

/** The driver's options for the login that the settings describe, if they describe one. */
export function loginOptions(settings: SettingsOf<typeof LOGIN_SETTINGS>, workspace: Workspace): object | undefined {
  const { client_id, client_secret, azure_client_id = client_id, azure_tenant_id: tenant } = settings;
  // Databricks' own secrets start with "dose". On Azure, dbt takes any other for Microsoft Entra's.
  const isEntras = (tenant || authorityOf(workspace.host)) && !client_secret?.startsWith("dose");
  const entraSecret = settings.azure_client_secret ?? (isEntras ? client_secret : undefined);
  if (entraSecret) return azure_client_id ? entraLogin(workspace, azure_client_id, entraSecret, tenant) : undefined;
  if (client_secret) {
    const secrets = { oauthClientId: client_id, oauthClientSecret: client_secret };
    return { authType: "databricks-oauth", useDatabricksOAuthInAzure: true, ...secrets };
  }
  const token = settings.access_token ?? settings.token ?? settings.password ?? process.env.DATABRICKS_TOKEN;
  // The driver's refusal of a line break would quote the token.
  return token ? { token: token.replace(/\s/g, "") } : undefined;
}
