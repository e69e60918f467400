import { expect, onTestFinished, test, vi } from "vitest";
import { listAdapters } from "../../../adapters/registry.js";
import { takeDbtOptions } from "../../../conf/dbt/options.js";
import { planDbt } from "../../../conf/dbt/plan.js";
import { targetOf } from "../../../conf/dbt/targets.js";
import { useFolder } from "../../support/folder.js";
import { model, writeProject } from "./project.js";

const folder = useFolder();
const RELATION = { database: "db", schema: "s", name: "t" };

function connectionOf(profiles: string, options = {}, env = {}, args = {}, files = {}) {
  const project = writeProject(folder, { dev: [model("a")], args, files: { "profiles.yml": profiles, ...files } });
  return planDbt(takeDbtOptions({ ...project, ...options })[0], env)
    .targets()
    .dev.locate(RELATION).database;
}

const PROFILES = `
config: { send_anonymous_usage_stats: false }
shop:
  target: "{{ env_var('WHICH', 'dev') }}"
  outputs:
    dev: &dev
      type: postgres
      host: "{{ env_var('HOST', default='Near') | lower }}"
      port: "{{ env_var('PORT', '5432') | as_number }}"
      user: "{% if env_var('CI', '') %}robot{% else %}{{ 'ADA'.lower() }}{% endif %}"
      pass: "{{ env_var('DBT_ENV_SECRET_PASS', '') }}"
      connect_timeout: "{{ env_var('WAIT', '5') | int * 2 }}"
      role: read only
      retries: 3
    ci: { <<: *dev, host: ci }
    locked: { <<: *dev, pass: "{{ env_var('UNSET') }}" }
    broken: { <<: *dev, pass: "hunter2{{ 1 + }}" }
other:
  outputs: { default: { type: postgres, host: other } }
`;

test("renders the chosen target only, with defaults, filters and anchors", () => {
  expect(connectionOf(PROFILES)).toEqual({
    ...{ driver: "postgresql", host: "near", port: "5432", user: "ada", database: "db" },
    ...{ connect_timeout: "10", options: "-c role=read\\ only" },
  });
  const password = "007 <&> {{ x }}";
  expect(connectionOf(PROFILES, {}, { CI: "1", DBT_ENV_SECRET_PASS: password })).toMatchObject({
    user: "robot",
    password,
  });
});

test("the target comes from the flag, the environment, the last run, then the profile", () => {
  expect(connectionOf(PROFILES, { target: "ci" }, { DBT_TARGET: "locked" }).host).toBe("ci");
  expect(connectionOf(PROFILES, {}, { DBT_TARGET: "ci" }, { target: "locked" }).host).toBe("ci");
  expect(connectionOf(PROFILES, {}, { WHICH: "locked" }, { target: "ci" }).host).toBe("ci");
  expect(connectionOf(PROFILES, {}, { WHICH: "ci" }).host).toBe("ci");
  expect(connectionOf(PROFILES, { profile: "other" }).host).toBe("other");
});

test("the project's .env gives way to the environment", () => {
  const files = { ".env": "DBT_ENGINE_TARGET=ci\nPORT=1\nWAIT=1" };
  expect(connectionOf(PROFILES, {}, { WAIT: "2" }, {}, files)).toMatchObject({
    host: "ci",
    port: "1",
    connect_timeout: "4",
  });
});

test("the nearest .env above the current folder comes first, and may name other variables", () => {
  folder.write("repository/.env", `BASE=1\nPORT=\${BASE}\${UNSET:-2}\${LAST}\nLAST=0\nWAIT=\${WAIT:-3}`);
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(folder.path("repository", "below"));
  onTestFinished(() => cwd.mockRestore());
  const connection = connectionOf(PROFILES, {}, { LAST: "3" }, {}, { ".env": "PORT=9" });
  expect(connection).toMatchObject({ port: "123", connect_timeout: "6" });
});

test.each([
  ["Analyst", "analyst"],
  ['"Sales ""EU"""', 'Sales\\ "EU"'],
])("the role %s is the one that SET ROLE finds", (role, stored) =>
  expect(targetOf("t", { type: "postgres", role }, "/p").locate(RELATION).database.options).toBe(`-c role=${stored}`),
);

test("errors name the cause and no secret", () => {
  expect(() => connectionOf(PROFILES, { target: "locked" })).toThrow(/variable UNSET/);
  expect(() => connectionOf(PROFILES, { target: "qa" })).toThrow(/no target "qa".*dev, ci/s);
  expect(() => connectionOf(PROFILES, { profile: "qa" })).toThrow(/no profile "qa".*shop, other/s);
  expect(() => connectionOf(PROFILES, { target: "broken" })).toThrow(/^(?!.*hunter2).*cannot be rendered/s);
  expect(() => connectionOf('shop:\n  pass: "hunter2\n x: [')).toThrow(/^(?!.*hunter2).*not valid YAML/s);
});

const LOGIN = { host: "h", port: 1, user: "u", password: "p" };
const SENT = { ...LOGIN, port: "1" };
const OUTPUTS: [Record<string, unknown>, Record<string, unknown>, string][] = [
  [
    { type: "postgres", ...LOGIN, sslrootcert: "ca.pem" },
    { driver: "postgresql", ...SENT, database: "db", sslrootcert: "/p/ca.pem" },
    "s.t",
  ],
  [{ type: "redshift", ...LOGIN, ra3_node: true }, { driver: "redshift", ...SENT, database: "db" }, "s.t"],
  [
    { type: "redshift", method: "iam", ...LOGIN, cluster_id: "c", iam_profile: "work", db_groups: ["a", "b"] },
    {
      driver: "redshift",
      ...SENT,
      password: undefined,
      database: "db",
      iam: "true",
      cluster_id: "c",
      iam_profile: "work",
      db_groups: "a,b",
    },
    "s.t",
  ],
  [
    { type: "redshift", method: "iam_role", host: "h", user: "u" },
    { driver: "redshift", host: "h", database: "db", iam: "true" },
    "s.t",
  ],
  [
    {
      type: "snowflake",
      account: "a_b",
      authenticator: "oauth",
      token: "r",
      oauth_client_id: "i",
      oauth_client_secret: "s",
    },
    {
      driver: "snowflake",
      account: "a-b",
      authenticator: "oauth",
      token: "r",
      oauth_client_id: "i",
      oauth_client_secret: "s",
    },
    "db.s.t",
  ],
  [
    {
      type: "bigquery",
      method: "oauth-secrets",
      project: "g",
      refresh_token: "r",
      scopes: ["x", "y"],
      maximum_bytes_billed: 9,
    },
    { driver: "bigquery", project: "g", refresh_token: "r", scopes: "x,y", maximum_bytes_billed: 9 },
    "db.s.t",
  ],
  [
    { type: "databricks", host: "h", auth_type: "oauth", azure_client_id: "i", azure_client_secret: "s" },
    { driver: "databricks", host: "h", azure_client_id: "i", azure_client_secret: "s" },
    "db.s.t",
  ],
  [
    {
      type: "sqlserver",
      server: "h",
      authentication: "ServicePrincipal",
      tenant_id: "t",
      app_id: "i",
      client_secret: "s",
    },
    {
      driver: "mssql",
      host: "h",
      database: "db",
      authentication: "ServicePrincipal",
      tenant_id: "t",
      client_id: "i",
      client_secret: "s",
    },
    "s.t",
  ],
  [{ type: "mysql", server: "h", username: "u" }, { driver: "mysql", host: "h", user: "u" }, "s.t"],
  [{ type: "mariadb", server: "h" }, { driver: "mariadb", host: "h" }, "s.t"],
  [{ type: "duckdb", path: "db.duckdb" }, { driver: "duckdb", filepath: "/p/db.duckdb" }, "s.t"],
  [
    { type: "duckdb", path: "dev.duckdb", attach: [{ path: "/x.duckdb", alias: "db" }] },
    { driver: "duckdb", filepath: "/x.duckdb" },
    "s.t",
  ],
  [
    { type: "duckdb", path: "md:db?motherduck_token=k" },
    { driver: "duckdb", filepath: "md:db?motherduck_token=k" },
    "s.t",
  ],
  [{ type: "sqlite", schemas_and_paths: { s: "s.db" } }, { driver: "sqlite", filepath: "/p/s.db" }, "t"],
  [
    { type: "snowflake", account: "a", user: "u", private_key_path: "k.p8", threads: 4 },
    { driver: "snowflake", account: "a", user: "u", private_key_path: "/p/k.p8" },
    "db.s.t",
  ],
  [
    { type: "bigquery", method: "service-account-json", project: "g", execution_project: "e", keyfile_json: { a: 1 } },
    {
      driver: "bigquery",
      project: "g",
      billing_project: "e",
      keyfile_json: '{"a":1}',
      scopes: expect.stringContaining("auth/drive"),
    },
    "db.s.t",
  ],
  [
    { type: "databricks", host: "h", http_path: "/w", token: "k", catalog: "c" },
    { driver: "databricks", host: "h", http_path: "/w", token: "k", catalog: "c" },
    "db.s.t",
  ],
  [
    { type: "trino", method: "ldap", ...LOGIN, database: "c" },
    { driver: "trino", ...SENT, catalog: "c", http_scheme: "https" },
    "db.s.t",
  ],
  [{ type: "presto", host: "h" }, { driver: "presto", host: "h", http_scheme: "http" }, "db.s.t"],
  [{ type: "clickhouse", ...LOGIN, secure: true }, { driver: "clickhouse", ...SENT, secure: true }, "s.t"],
  [
    { type: "sqlserver", driver: "ODBC Driver 18", server: "h", UID: "u", trust_cert: true },
    { driver: "mssql", host: "h", user: "u", database: "db", trust_server_certificate: "true" },
    "s.t",
  ],
  [{ type: "oracle", ...LOGIN, service: "x" }, { driver: "oracle", ...SENT, service_name: "x" }, "s.t"],
  [
    { type: "vertica", host: "h", username: "u", ssl: true },
    { driver: "vertica", host: "h", user: "u", database: "db", tls_mode: "require" },
    "s.t",
  ],
];

test.each(OUTPUTS)("an output %j", (output, settings, table) => {
  expect(targetOf("dev", output, "/p").locate(RELATION)).toEqual({ database: settings, table: table.split(".") });
});

test("every engine has an output", () => {
  const drivers = [...OUTPUTS.map(([, { driver }]) => driver), "motherduck"];
  expect(listAdapters().filter(({ engine }) => !drivers.includes(engine))).toEqual([]);
});

test.each([
  [{ type: "athena" }, /type "athena"/],
  [{ type: "redshift", method: "browser_identity_center" }, /logs in by browser_identity_center/],
  [{ type: "sqlserver", authentication: "ActiveDirectoryIntegrated" }, /logs in by ActiveDirectoryIntegrated/],
  [{ type: "duckdb", path: "dev.duckdb" }, /--prod-target/],
])("%j is refused with a reason", (output, message) => {
  expect(() => targetOf("dev", output, "/p").locate(RELATION)).toThrow(message);
});
