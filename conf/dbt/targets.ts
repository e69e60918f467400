import { parse } from "node:path";
import type { Settings } from "../request.js";
import type { DatabaseSettings } from "../uri.js";
import { absolute, badProject, tableIn, textIn } from "./files.js";

/** Where dbt puts a model. */
export interface Relation {
  readonly database: string | undefined;
  readonly schema: string | undefined;
  readonly name: string;
}

export const partsOf = ({ database, schema, name }: Relation): string[] =>
  [database, schema, name].flatMap((part) => part || []);

/** One output of a profile. */
export interface Target {
  readonly name: string;
  readonly driver: string;
  /** How many models dbt builds at once. */
  readonly threads: number;
  readonly database: string | undefined;
  readonly schema: string | undefined;
  /** A connection serves one database, so a relation in another needs a connection of its own. */
  readonly isBoundToDatabase: boolean;
  locate(relation: Relation): { database: DatabaseSettings; table: string[] };
}

interface Output {
  /** The first of these fields that is set. */
  get(...fields: string[]): string | undefined;
  /** The fields that dbt and our adapter call by one name. */
  pick(...fields: string[]): Settings;
  /** A file that a field names. */
  file(path: unknown): string | undefined;
  readonly fields: Settings;
  refuse(what: string, remedy: string): never;
}

interface Adapter {
  readonly driver: string;
  /** What of a relation's name goes into SQL: all of it, or all but a database that is connected to or means nothing. */
  readonly database: "named" | "connected" | "unused";
  settings(output: Output, relation: Relation): Settings;
}

const DATABASE = ["database", "dbname", "project", "catalog"];
const isOn = (word: string | undefined) => /^(true|yes|on|1)$/i.test(word ?? "");

const listIn = (value: unknown) => [value ?? []].flat().join(",") || undefined;

const login = ({ get }: Output) => ({
  host: get("host", "server"),
  port: get("port"),
  user: get("user", "username", "UID"),
  password: get("password", "pass", "PWD"),
});

/** dbt writes the role into SET ROLE as it is, so it is in lower case unless it has quotes of its own. */
function storedName(written = ""): string {
  const [, quote = "", name] = /^(["'])(.*)\1$/s.exec(written) ?? [];
  return name?.replaceAll(quote + quote, quote) ?? written.replace(/[A-Z]+/g, (run) => run.toLowerCase());
}

function postgres(output: Output, { database }: Relation): Settings {
  const { get, pick, file } = output;
  const escaped = (value: string) => value.replace(/[\s\\]/g, "\\$&");
  const options = Object.entries({ role: storedName(get("role")), search_path: get("search_path") }).flatMap(
    ([name, value]) => (value ? `-c ${name}=${escaped(value)}` : []),
  );
  const certificates = ["sslcert", "sslkey", "sslrootcert"].map((name) => [
    name,
    get(name) === "system" ? "system" : file(get(name)),
  ]);
  return {
    ...login(output),
    ...pick("sslmode", "connect_timeout"),
    ...Object.fromEntries(certificates),
    database,
    options: options.join(" ") || undefined,
  };
}

function redshift(output: Output, { database }: Relation): Settings {
  const { get, pick, fields, refuse } = output;
  const method = get("method") ?? "database";
  const common = { ...login(output), ...pick("sslmode", "connect_timeout", "is_serverless"), database };
  if (method === "database") return common;
  if (method !== "iam" && method !== "iam_role")
    refuse(`logs in by ${method}`, "Add a target whose method is database, iam or iam_role.");
  return {
    ...common,
    ...pick("cluster_id", "region", "iam_profile", "access_key_id", "secret_access_key", "autocreate"),
    iam: "true",
    user: method === "iam" ? common.user : undefined,
    password: undefined,
    db_groups: listIn(fields.db_groups),
    workgroup: get("serverless_work_group"),
  };
}

const mysql = (output: Output) => ({ ...login(output), ...output.pick("unix_socket", "ssl_disabled") });

function duckdb({ get, file, fields, refuse }: Output, { database }: Relation): Settings {
  const own = { path: get("path") ?? ":memory:", alias: get("database") };
  const files = [own, ...[fields.attach ?? []].flat().map(tableIn)];
  const found = files.find(({ path, alias }) => !database || database === (alias ?? catalogOf(String(path))));
  if (!found)
    return refuse(`does not reach the database "${database}"`, "Name the target that does with --prod-target.");
  if (found.path === ":memory:") refuse("is in memory, so dbt's tables are gone", "Give it a path, and build again.");
  return { filepath: /^(md|motherduck):/.test(String(found.path)) ? found.path : file(found.path) };
}

const catalogOf = (path: string) => parse(path.replace(/^(md|motherduck):|\?.*$/g, "")).name;

/** dbt's default, by which a table over Google Sheets can be read. */
const BIGQUERY_SCOPES = ["bigquery", "cloud-platform", "drive"].map(
  (name) => `https://www.googleapis.com/auth/${name}`,
);

function bigquery({ get, pick, file, fields, refuse }: Output): Settings {
  if (get("method") === "external-oauth-wif") {
    refuse("logs in by external-oauth-wif", "Add a target whose method is oauth, oauth-secrets or service-account.");
  }
  return {
    ...pick("location", "impersonate_service_account", "api_endpoint", "quota_project", "maximum_bytes_billed"),
    ...pick("refresh_token", "client_id", "client_secret", "token_uri"),
    project: get(...DATABASE),
    dataset: get("dataset", "schema"),
    billing_project: get("execution_project"),
    keyfile: file(get("keyfile")),
    keyfile_json: typeof fields.keyfile_json === "object" ? JSON.stringify(fields.keyfile_json) : get("keyfile_json"),
    access_token: get("token"),
    scopes: listIn(fields.scopes ?? BIGQUERY_SCOPES),
  };
}

const snowflake = ({ get, pick, file }: Output) => ({
  ...pick("host", "port", "protocol", "user", "password", "database", "warehouse", "role", "token"),
  ...pick("private_key", "private_key_passphrase", "oauth_client_id", "oauth_client_secret"),
  ...pick("query_tag", "client_session_keep_alive"),
  // As dbt does, since a host name has no underscores.
  account: get("account")?.replaceAll("_", "-"),
  private_key_path: file(get("private_key_path")),
  authenticator: get("authenticator"),
});

const databricks = ({ get, pick }: Output) => ({
  ...pick("host", "port", "http_path", "token", "client_id", "client_secret"),
  ...pick("azure_client_id", "azure_client_secret", "azure_tenant_id"),
  catalog: get(...DATABASE),
});

function trino(output: Output): Settings {
  const { get, pick, file, refuse } = output;
  const method = get("method") ?? "none";
  if (!["none", "ldap", "basicauth", "jwt"].includes(method.toLowerCase())) {
    refuse(`logs in by ${method}`, "Add a target whose method is none, ldap or jwt.");
  }
  const cert = get("cert");
  return {
    ...login(output),
    ...pick("session_properties"),
    catalog: get(...DATABASE),
    access_token: get("jwt_token"),
    http_scheme: get("http_scheme") ?? (method === "none" ? "http" : "https"),
    ...(/^(true|false)$/i.test(cert ?? "") ? { verify: cert } : { cert: file(cert) }),
  };
}

const clickhouse = (output: Output) => ({
  ...login(output),
  ...output.pick("secure", "verify"),
  certfile: output.file(output.get("client_cert")),
  keyfile: output.file(output.get("client_cert_key")),
});

function sqlite({ file, fields, refuse }: Output, { schema = "main" }: Relation): Settings {
  const filepath = file(tableIn(fields.schemas_and_paths)[schema]);
  return filepath ? { filepath } : refuse(`has no file for the schema "${schema}"`, "Add it to schemas_and_paths.");
}

function sqlserver(output: Output, { database }: Relation): Settings {
  const { get, pick, refuse } = output;
  const method = isOn(get("windows_login", "trusted_connection")) ? "Windows" : get("authentication");
  if (/^Windows|Integrated$/i.test(method ?? "") && !get("access_token")) {
    refuse(`logs in by ${method}`, "Add a target with a user and a password, or with a Microsoft Entra login.");
  }
  return {
    ...login(output),
    ...pick("encrypt", "access_token", "tenant_id"),
    authentication: get("access_token") ? undefined : method,
    client_id: get("client_id", "app_id"),
    client_secret: get("client_secret", "app_secret"),
    database,
    trust_server_certificate: get("trust_cert"),
  };
}

const oracle = (output: Output) => ({
  ...login(output),
  protocol: output.get("protocol"),
  service_name: output.get("service", ...DATABASE),
  dsn: output.get("connection_string", "tns_name"),
  // dbt-oracle takes its driver's mode from this variable.
  thick: /^(thick|cx)$/i.test(process.env.ORA_PYTHON_DRIVER_TYPE ?? "") ? "true" : undefined,
});

const vertica = (output: Output, { database }: Relation) => ({
  ...login(output),
  database,
  tls_mode: isOn(output.get("ssl")) ? "require" : undefined,
});

/** By the `type` of an output. */
const ADAPTERS: Record<string, Adapter> = {
  postgres: { driver: "postgresql", database: "connected", settings: postgres },
  redshift: { driver: "redshift", database: "connected", settings: redshift },
  mysql: { driver: "mysql", database: "unused", settings: mysql },
  mariadb: { driver: "mariadb", database: "unused", settings: mysql },
  duckdb: { driver: "duckdb", database: "connected", settings: duckdb },
  snowflake: { driver: "snowflake", database: "named", settings: snowflake },
  bigquery: { driver: "bigquery", database: "named", settings: bigquery },
  databricks: { driver: "databricks", database: "named", settings: databricks },
  trino: { driver: "trino", database: "named", settings: trino },
  presto: { driver: "presto", database: "named", settings: trino },
  clickhouse: { driver: "clickhouse", database: "unused", settings: clickhouse },
  sqlite: { driver: "sqlite", database: "unused", settings: sqlite },
  sqlserver: { driver: "mssql", database: "connected", settings: sqlserver },
  oracle: { driver: "oracle", database: "unused", settings: oracle },
  vertica: { driver: "vertica", database: "connected", settings: vertica },
};

/** Translates a rendered output of profiles.yml. Its relative paths start from `folder`. */
export function targetOf(name: string, fields: Settings, folder: string): Target {
  const output: Output = {
    fields,
    get: (...names) => names.map((field) => textIn(fields[field])).find(Boolean),
    pick: (...names) => Object.fromEntries(names.map((field) => [field, fields[field]])),
    file: (path) => textIn(path) && absolute(String(path), folder),
    refuse(what, remedy) {
      throw badProject(`The dbt target "${name}" ${what}.`, remedy);
    },
  };
  const type = output.get("type") ?? "";
  const adapter = Object.hasOwn(ADAPTERS, type) ? ADAPTERS[type] : undefined;
  if (!adapter) return output.refuse(`has the type "${type}"`, `datadiff knows: ${Object.keys(ADAPTERS).join(", ")}.`);
  const isFile = type === "duckdb";
  return {
    name,
    driver: adapter.driver,
    threads: Math.max(1, Math.trunc(Number(fields.threads)) || 1),
    database: output.get(...DATABASE) ?? (isFile ? catalogOf(output.get("path") ?? "") : undefined),
    schema: output.get("schema", "dataset") ?? (isFile ? "main" : undefined),
    isBoundToDatabase: adapter.database === "connected" && !fields.attach,
    locate(relation) {
      const settings = Object.entries(adapter.settings(output, relation)).filter(([, value]) => textIn(value));
      const table = partsOf(adapter.database === "named" ? relation : { ...relation, database: undefined });
      return {
        database: { ...Object.fromEntries(settings), driver: adapter.driver },
        table: type === "sqlite" ? [relation.name] : table,
      };
    },
  };
}
