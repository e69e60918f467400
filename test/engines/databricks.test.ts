import { beforeEach, expect, test, vi } from "vitest";
import { connect } from "../../adapters/databricks/connection.js";
import { loginOptions } from "../../adapters/databricks/login.js";
import { loadDriver } from "../../adapters/optional.js";
import { useServer } from "../support/databases.js";
import { useLoopbackOnly } from "../support/loopback.js";
import { ENTRA_SECRET, startDatabricks, TENANT } from "./servers/databricks.js";

useLoopbackOnly();
const front = useServer(startDatabricks);
const PLAN = "== Physical Plan ==\nPhotonResultStage\n+- PhotonScan parquet orders[id#1, is_member#2]";

function script(plan = PLAN, facts: string[][] = []) {
  const answers = {
    "select current_catalog": [["main", "sales"]],
    "show tables": [["sales", "orders"]],
    "describe query": [["id", "bigint"]],
    "describe table": [["id", "bigint"], ["note", "string"], ["# Detailed Table Information", ""], ...facts],
    "explain extended": [[plan]],
  };
  front().state.answer = (statement) =>
    Object.entries(answers).find(([start]) => statement.startsWith(start))?.[1] ?? [];
}

beforeEach(() => {
  vi.stubEnv("AZURE_AUTHORITY_HOST", front().origin);
  Object.assign(front().state, { bearers: new Set(), grants: [] });
  script();
});

async function gapsOf(relation, login: object = { token: "a-token" }) {
  const connection = await connect({ ...front().settings, ...login }, { connectTimeoutMs: 60_000, onQuery() {} });
  const session = await connection.session();
  const { gaps } = await session.describe(relation, new AbortController().signal).finally(connection.close);
  return gaps.map(({ kind, detail }) => `${kind}: ${detail}`);
}

test("a table's own masks and row filter are gaps, and a table with none has none", async () => {
  expect(await gapsOf({ path: ["orders"] })).toEqual([]);
  script(PLAN, [
    ["Row Filter", "`main`.`sales`.`own_region` ON (id)"],
    ["", ""],
    ["# Column Masks", ""],
    ["note", "`main`.`sales`.`hide`"],
    ["", ""],
  ]);
  expect(await gapsOf({ path: ["orders"] })).toEqual([
    expect.stringMatching(/^masking: Masking applies to note of main.sales.orders/),
    expect.stringMatching(/^row_security: Row-level security applies to main.sales.orders/),
  ]);
});

test.each([
  [`${PLAN}\n   +- PhotonSecureView orders`, /guards the query/],
  [`Project [CASE WHEN is_account_group_member(auditors) THEN note#2 END]\n${PLAN}`, /guards the query/],
  ["Error occurred during query planning:", /cannot tell/],
  ["== Physical Plan ==\norg.apache.spark.sql.AnalysisException: no", /cannot tell/],
])("behind a query, the plan %j leaves both gaps", async (plan, detail) => {
  script(plan);
  const gaps = await gapsOf({ query: "select * from a_view" });
  expect(gaps.map((gap) => gap.split(":")[0])).toEqual(["masking", "row_security"]);
  for (const gap of gaps) expect(gap).toMatch(detail);
});

test.each([
  [{ azure_client_id: "robot", azure_client_secret: ENTRA_SECRET }, TENANT],
  [{ client_id: "robot", client_secret: ENTRA_SECRET, azure_tenant_id: "given" }, "given"],
])("the Entra service principal %j gets one token, from the tenant %s", async (login, tenant) => {
  await gapsOf({ path: ["orders"] }, login);
  expect(front().state.grants).toMatchObject([
    {
      path: `/${tenant}/oauth2/v2.0/token`,
      client_id: "robot",
      scope: expect.stringMatching(/^2ff814a6.*\/\.default$/),
    },
  ]);
  expect([...front().state.bearers]).toEqual([expect.stringMatching(/^Bearer entra\./)]);
});

test("a wrong Entra secret is refused once", async () => {
  await expect(
    gapsOf({ path: ["orders"] }, { azure_client_id: "robot", azure_client_secret: "wrong" }),
  ).rejects.toMatchObject({
    code: "LOGIN_REFUSED",
    problem: expect.stringContaining("AADSTS7000215"),
  });
  expect(front().state.grants).toHaveLength(1);
});

// The driver chooses by the host's name, so this stops short of connecting.
test("on Azure, a secret of Databricks' own goes to the workspace, and any other to Entra", () => {
  const host = "adb-1.2.azuredatabricks.net";
  const options = (client_secret: string) => loginOptions({ client_id: "robot", client_secret }, { host });
  const client = new (loadDriver("Databricks", "@databricks/sql").DBSQLClient)({ logger: { log() {} } });
  const provider = client.createAuthProvider({ host, ...options("dose123") });
  expect(provider.getManager().getOIDCConfigUrl()).toContain(`https://${host}/oidc/`);
  expect(options(ENTRA_SECRET)).toMatchObject({ authType: "external-token" });
});
