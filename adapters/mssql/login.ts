import type { TokenCredential } from "@azure/identity";
import { requireInstalled } from "../optional.js";
import { badSetting, readChoice, type SettingsOf } from "../settings.js";

export const LOGIN_SETTINGS = [
  "domain",
  "access_token",
  "authentication",
  "tenant_id",
  "client_id",
  "client_secret",
] as const;

type Settings = SettingsOf<[...typeof LOGIN_SETTINGS, "user", "password"]>;

const METHODS = [
  ...["sql", "default", "cli", "environment"],
  ...["managed_identity", "service_principal", "password", "interactive"],
] as const;

/** dbt's and ODBC's words, less the "ActiveDirectory" that some start with. */
const SYNONYMS: Record<string, string> = { auto: "default", msi: "managed_identity", azcli: "cli", sqlpassword: "sql" };

/** The application that Microsoft's own SQL drivers sign users in as. */
const SQL_CLIENT = "2fd908ad-0664-4344-b9be-cd3e8b574c38";

function methodOf({ authentication, client_secret }: Settings) {
  const word =
    authentication?.replace(/^active[ _]?directory|\s/gi, "") ?? (client_secret ? "service_principal" : "sql");
  return readChoice("authentication", SYNONYMS[word.toLowerCase()] ?? word, METHODS);
}

export const waitsForPerson = (settings: Settings): boolean => methodOf(settings) === "interactive";

async function entraCredential(settings: Settings): Promise<TokenCredential> {
  const { user, password, tenant_id: tenantId, client_id: clientId } = settings;
  const method = methodOf(settings);
  function needed(setting: keyof Settings, value = settings[setting]): string {
    if (value) return value;
    throw badSetting(`authentication=${method} needs the setting ${setting}.`, "Add it to the connection.");
  }
  requireInstalled("A Microsoft Entra login", "@azure/identity");
  const identity = await import("@azure/identity");
  switch (method) {
    case "cli":
      return new identity.AzureCliCredential({ tenantId });
    case "environment":
      return new identity.EnvironmentCredential();
    case "managed_identity":
      return new identity.ManagedIdentityCredential({ clientId: clientId ?? user });
    case "service_principal": {
      const [id, secret] = [
        needed("client_id", clientId ?? user),
        needed("client_secret", settings.client_secret ?? password),
      ];
      return new identity.ClientSecretCredential(needed("tenant_id"), id, secret);
    }
    case "password": {
      const application = [tenantId ?? "organizations", clientId ?? SQL_CLIENT] as const;
      return new identity.UsernamePasswordCredential(...application, needed("user"), needed("password"));
    }
    case "interactive":
      return new identity.InteractiveBrowserCredential({ tenantId, clientId: clientId ?? SQL_CLIENT, loginHint: user });
    default:
      return new identity.DefaultAzureCredential({ tenantId, managedIdentityClientId: clientId });
  }
}

/** The driver's `authentication`. One credential serves all of a connection's logins, so a person signs in once. */
export async function authentication(settings: Settings): Promise<object> {
  const { user: userName, password, domain, access_token: token } = settings;
  if (token) return { type: "azure-active-directory-access-token", options: { token } };
  if (methodOf(settings) !== "sql")
    return { type: "token-credential", options: { credential: await entraCredential(settings) } };
  return domain
    ? { type: "ntlm", options: { userName, password, domain } }
    : { type: "default", options: { userName, password } };
}
