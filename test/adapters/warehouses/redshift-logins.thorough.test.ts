import { createHash, createHmac } from "node:crypto";
import { afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { redshiftSettings } from "../../../adapters/redshift/settings.js";
import { parseUri } from "../../../conf/uri.js";
import { diff } from "../../../src/index.js";
import { useDatabase, useServer } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { serveJson, useLoopbackOnly } from "../../support/loopback.js";
import { redshiftStandIns, startRedshift } from "./redshift-front.js";

useLoopbackOnly();
const folder = useFolder();
const server = useDatabase("postgresql");
const front = useServer(() => startRedshift(server.uri));
/** PostgreSQL may ask for its own password after the front has. */
const PASSWORD = decodeURIComponent(new URL(server.uri).password) || "correct-horse";

beforeAll(() =>
  server.run(
    `${redshiftStandIns(server.name)}; create table one as select 1 as id; create table two as select 2 as id`,
  ),
);
beforeEach(() => void Object.assign(front().state, { password: PASSWORD, request: 13, wake() {}, users: [] }));
afterEach(() => void vi.useRealTimers());

const uri = (login: string, parameters = "") => `${front().uri.replace(/\/\/.*@/, `//${login}`)}?${parameters}`;
const compare = (database: string, options = {}) =>
  diff({ sources: ["one", "two"].map((table) => ({ database, table })), key: ["id"], ...options }).then(
    ({ rows }) => rows,
  );
const PLANTED = { added: 1, removed: 1 };

test("a password that is stored as SHA-256", async () => {
  expect(await compare(uri(`ada:${PASSWORD}@`))).toMatchObject(PLANTED);
  await expect(compare(uri("ada:wrong-horse@"))).rejects.toMatchObject({ code: "LOGIN_REFUSED" });
});

test.each(["redshift", "postgresql"])(
  "a kind of login that the driver does not know is an error of %s",
  async (scheme) => {
    front().state.request = 14;
    await expect(compare(uri(`ada:${PASSWORD}@`).replace("redshift", scheme))).rejects.toMatchObject({
      code: "CONNECT_FAILED",
      problem: expect.stringContaining("type 14"),
    });
  },
);

test.each([
  ["is_serverless=true", {}, PLANTED],
  ["", {}, { code: "CONNECT_FAILED" }],
  ["is_serverless=true", { connectTimeout: 20 }, { code: "CONNECT_FAILED" }],
])("a server that takes a minute to wake, with %j and %j", async (parameters, options, outcome) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  front().state.wake = () => front().state.users.length === 0 && vi.advanceTimersByTime(60_000);
  expect(await compare(uri(`ada:${PASSWORD}@`, parameters), options).catch((error) => error)).toMatchObject(outcome);
});

describe("IAM", () => {
  const calls: { scope: string; body: string }[] = [];
  const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();
  const hex = (text: string) => createHash("sha256").update(text).digest("hex");

  /** The scope of a request that is signed, by Signature Version 4, with the test's key. */
  function signedScope({ headers, url }, body: string): string | undefined {
    const [, scope, names, signature] = /KEY\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization);
    const listed = names.split(";").map((name) => `${name}:${headers[name]}\n`);
    const canonical = ["POST", url, "", listed.join(""), names, hex(body)].join("\n");
    const key = scope.split("/").reduce(hmac, "AWS4the-secret");
    const expected = hmac(key, ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hex(canonical)].join("\n"));
    return expected.toString("hex") === signature ? scope.slice(9) : undefined;
  }

  const aws = useServer(() =>
    serveJson(({ request, response, body: given }) => {
      const body = typeof given === "string" ? given : JSON.stringify(given);
      const scope = signedScope(request, body);
      if (!scope)
        return response
          .writeHead(403)
          .end(
            `<Error><Message>The signature doesn&apos;t match.\n\nx-amz-security-token:${request.headers["x-amz-security-token"]}</Message></Error>`,
          );
      calls.push({ scope, body });
      if (request.headers["x-amz-target"]) return { dbUser: "IAMR:reader", dbPassword: PASSWORD };
      response.end(
        `<Result><DbUser>IAM:${new URLSearchParams(body).get("DbUser") ?? "own"}</DbUser><DbPassword>${PASSWORD}</DbPassword></Result>`,
      );
    }),
  );

  beforeAll(() => {
    for (const name of Object.keys(process.env).filter((name) => name.startsWith("AWS_"))) vi.stubEnv(name, undefined);
    vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
    vi.stubEnv("AWS_CONFIG_FILE", folder.write("config", "[profile work]\nregion = eu-west-1\n"));
    const keys = "[work]\naws_access_key_id = KEY\naws_secret_access_key = the-secret\n";
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", folder.write("credentials", keys));
  });
  beforeEach(() => void calls.splice(0));
  const withIam = (login: string, parameters: string) =>
    compare(uri(login, `iam=true&sslmode=disable&iam_endpoint=${aws().origin}&${parameters}`));

  test.each([
    [
      "ada@",
      "cluster_id=shop&iam_profile=work&db_groups=a,b",
      "IAM:ada",
      "eu-west-1/redshift",
      /Action=GetClusterCredentials&.*DbGroups.DbGroup.2=b/,
    ],
    ["", "cluster_id=shop&iam_profile=work", "IAM:own", "eu-west-1/redshift", /Action=GetClusterCredentialsWithIAM&/],
    [
      "",
      "workgroup=shop&region=us-east-2&access_key_id=KEY&secret_access_key=the-secret",
      "IAMR:reader",
      "us-east-2/redshift-serverless",
      /"workgroupName":"shop"/,
    ],
  ])("%s with %s logs in as %s, on one call to AWS", async (login, parameters, user, scope, body) => {
    expect(await withIam(login, parameters)).toMatchObject(PLANTED);
    expect(calls).toEqual([{ scope: `${scope}/aws4_request`, body: expect.stringMatching(body) }]);
    expect(new Set(front().state.users)).toEqual(new Set([user]));
  });

  test.each([
    [
      "cluster_id=shop&region=us-east-2&access_key_id=KEY&secret_access_key=wrong",
      "LOGIN_REFUSED",
      /doesn't match.*redshift:GetCluster/s,
    ],
    ["cluster_id=shop&region=us-east-2", "LOGIN_REFUSED", /AWS_PROFILE/],
    ["cluster_id=shop", "BAD_CONFIG", /needs a region/],
    ["iam_profile=work", "BAD_CONFIG", /cluster_id or a workgroup/],
  ])("%s is %s", async (parameters, code, message) => {
    await expect(withIam("", parameters)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });

  test("a refused signature does not give away the token of a profile", async () => {
    const keys = "[stale]\naws_access_key_id = KEY\naws_secret_access_key = wrong\naws_session_token = hunter2\n";
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", folder.write("stale", keys));
    const error = await withIam("", "cluster_id=shop&region=us-east-2&iam_profile=stale").catch((thrown) => thrown);
    expect(error.problem).toContain("doesn't match");
    expect(`${error.message} ${error.cause}`).not.toContain("hunter2");
  });

  test.each([
    ["shop.c1a2b3.eu-west-1.redshift.amazonaws.com", { isServerless: false, iam: { cluster_id: "shop" } }],
    [
      "shop.123456789012.eu-west-1.redshift-serverless.amazonaws.com",
      { isServerless: true, iam: { workgroup: "shop" } },
    ],
  ])("the host %s says what to ask for, and TLS is required", (host, expected) => {
    const settings = redshiftSettings(parseUri(`redshift://${host}/dev?iam=true`));
    expect(settings).toMatchObject(expected);
    expect(settings).toMatchObject({ common: { sslmode: "require" }, iam: { region: "eu-west-1", database: "dev" } });
  });
});
