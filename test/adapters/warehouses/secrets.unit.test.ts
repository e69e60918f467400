import { inspect } from "node:util";
import { expect, test } from "vitest";
import { bigquerySettings, openClient } from "../../../adapters/bigquery/client.js";
import { loginOptions } from "../../../adapters/databricks/login.js";
import { connect as oracle } from "../../../adapters/oracle/connection.js";
import { connectionOptions } from "../../../adapters/snowflake/settings.js";
import { isSecret, Secrets } from "../../../src/runtime/secrets.js";

test.each([
  ...["passcode", "client_secret", "oauth_client_secret", "azure_client_secret", "secret_access_key", "session_token"],
  ...["private_key", "private-key", "key_content", "private_key_passphrase", "keyfile_json", "wallet_password"],
])("%s is hidden in an address that was never read", (setting) => {
  expect(isSecret(setting)).toBe(true);
  expect(new Secrets().hide(`engine://host?${setting}=hunter2&role=r`)).toBe(`engine://host?${setting}=***&role=r`);
});

const snowflake = async (key: string) => connectionOptions({ driver: "snowflake", account: "acme", key });
const bigquery = (keyfile: string) =>
  openClient(bigquerySettings({ driver: "bigquery", project: "p", keyfile }), "", 1);

test.each([
  ["PEM for a path", () => snowflake("-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----")],
  ["base64 for a path", () => snowflake("hunter2/".repeat(200))],
  ["JSON for a path", () => bigquery('{"private_key": "hunter2"}')],
  [
    "a login in a dsn",
    () => oracle({ driver: "oracle", dsn: "ada/hunter2@127.0.0.1:1/shop" }, { connectTimeoutMs: 1, onQuery() {} }),
  ],
])("%s is refused, and not quoted", async (_, attempt) => {
  const error = await attempt().catch((thrown) => thrown);
  expect(error.code).toBe("BAD_CONFIG");
  expect(inspect(error)).not.toContain("hunter2");
});

test("a Databricks token loses the line break of its file", () => {
  const workspace = { label: "", host: "localhost", port: 443, ca: undefined };
  expect(loginOptions({ token: "hunter2\n" }, workspace)).toEqual({ token: "hunter2" });
});
