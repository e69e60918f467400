import { generateKeyPairSync, verify } from "node:crypto";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { connectionOptions } from "../../../adapters/snowflake/settings.js";
import { parseUri } from "../../../conf/uri.js";
import { diff, plan } from "../../../src/index.js";
import { waitUntil } from "../../servers/daemon.js";
import { useDatabase, useServer } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { useLoopbackOnly } from "../../support/loopback.js";
import { ENDLESS, PASSWORD, startSnowflake, TAG_POLICIES } from "./snowflake-front.js";

useLoopbackOnly();
const folder = useFolder();
const front = useServer(startSnowflake);
const local = useDatabase("duckdb");

const uri = (login = `ada:${PASSWORD}`, parameters = "") =>
  `snowflake://${login}@127.0.0.1:${front().port}/SHOP/PUBLIC?account=acme&protocol=http&warehouse=SMALL&role=READER${parameters}`;
const both = (database = uri()) => ["orders", "copy"].map((table) => ({ database, table }));
const scansOf = (table: string) => front().seen.statements.join().split(`from "SHOP"."PUBLIC"."${table}"`).length - 1;

const ROWS = 3000;
const NOTES = `select id + 9007199254740000 as "ID", case id % 50 when 0 then null when 1 then 'NULL' else 'é ' || id end as "NOTE"
  from range(${ROWS}) t(id)`;
const PLANTED = { changed: 1, removed: 1, added: 0, unchanged: ROWS - 2 };

beforeAll(async () => {
  vi.stubEnv("HOME", folder.root);
  vi.stubEnv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true");
  await local.run(`create table orders as ${NOTES}`);
  await front().run(`use SHOP."PUBLIC";
    create table "ORDERS" ("ID" bigint primary key, "NOTE" text); insert into "ORDERS" ${NOTES};
    create table "COPY" as ${NOTES};
    update "COPY" set "NOTE" = 'NULL' where "ID" = 9007199254741000; delete from "COPY" where "ID" = 9007199254742999`);
});

beforeEach(() => {
  Object.assign(front().seen, { paths: [], logins: [], statements: [], aborted: [], chunks: 0 });
  Object.assign(front().state, { refusal: undefined, isSilent: false, secondFactor: undefined });
  Object.assign(front().policies, { ddl: {}, tagged: {}, byTags: {}, mayApply: [] });
});

describe("comparisons", () => {
  test("across engines, few differences cost two scans", async () => {
    const result = await diff({ sources: [local.table("orders"), { database: uri(), table: "copy" }], key: ["id"] });
    expect(result.rows).toMatchObject(PLANTED);
    expect(scansOf("COPY")).toBe(2);
    expect(result.cost.rows_fetched).toBeLessThan(ROWS / 4);
  });

  test.each([
    ["hashdiff", 2],
    ["joindiff", 1],
  ] as const)("within Snowflake, %s scans each side %i times, by the declared key", async (algorithm, scans) => {
    const result = await diff({ sources: both(), algorithm });
    expect(result).toMatchObject({ key: ["ID"], rows: PLANTED });
    expect([scansOf("ORDERS"), scansOf("COPY")]).toEqual([scans, scans]);
  });

  test("a result in chunks arrives whole, with NULL apart from the text NULL", async () => {
    const sources = [local.table("orders"), { database: uri(), table: "shop.public.copy" }];
    const result = await diff({ sources, key: ["id"], bisectionThreshold: ROWS * 2 });
    expect(result.rows).toMatchObject(PLANTED);
    expect(result.differences[0].values).toEqual({ left: { NOTE: null }, right: { NOTE: "NULL" } });
    expect(front().seen.chunks).toBe(4);
  });

  test("a chunk that comes short is no result", async () => {
    front().state.shortChunks = 1;
    const result = await diff({ sources: both(), algorithm: "hashdiff", bisectionThreshold: ROWS * 2 });
    expect([result.rows, front().state.shortChunks]).toMatchObject([PLANTED, 0]);
  });

  test("a query is a source", async () => {
    const sources = [{ database: uri(), query: 'select "ID" from SHOP."PUBLIC"."COPY"' }, both()[0]];
    expect((await diff({ sources, key: ["id"], columns: ["id"] })).rows).toMatchObject({
      added: 1,
      unchanged: ROWS - 1,
    });
  });

  test("one login is tagged, set to UTC and ended, with no telemetry and no log file", async () => {
    await diff({ sources: both(), algorithm: "hashdiff" });
    const { logins, statements, paths } = front().seen;
    const where = { warehouse: "SMALL", roleName: "READER", databaseName: "SHOP", schemaName: "PUBLIC" };
    expect(logins).toMatchObject([
      { ACCOUNT_NAME: "acme", LOGIN_NAME: "ada", ...where, SESSION_PARAMETERS: { QUERY_TAG: "datadiff" } },
    ]);
    expect(statements[0]).toContain("timezone = 'UTC'");
    expect(statements[0]).toContain("rows_per_resultset = 0");
    expect([...new Set(paths)]).toEqual(["/session/v1/login-request", "/queries/v1/query-request", "/session"]);
    expect(existsSync("snowflake.log")).toBe(false);
  });

  test("cancelling a run aborts its query", async () => {
    const controller = new AbortController();
    const run = diff({ sources: both(), where: `true ${ENDLESS}`, signal: controller.signal });
    await waitUntil("the query is polled", () => front().seen.paths.some((path) => path.endsWith("/result")));
    controller.abort();
    await expect(run).rejects.toMatchObject({ code: "CANCELLED" });
    expect(front().seen.aborted).toHaveLength(1);
  });
});

describe("policies", () => {
  const full = (table: string) => `"SHOP"."PUBLIC"."${table}"`;
  async function gapsOf(source: object) {
    const result = await diff({ sources: [{ database: uri(), ...source }, local.table("orders")], key: ["id"] });
    expect(result.result).toBe("same");
    return result.gaps.map(({ kind, detail }) => `${kind}: ${detail}`);
  }
  const GUARDED = `create or replace TABLE ORDERS cluster by (ID)(
    ID NUMBER(38,0) NOT NULL COMMENT 'it\\'s no masking policy (yet',
    NOTE VARCHAR(16777216) WITH MASKING POLICY #unknown_policy
  ) WITH ROW ACCESS POLICY #unknown_policy;`;
  const BOTH = [
    expect.stringMatching(/^masking: Masking applies to NOTE of SHOP.PUBLIC.ORDERS:/),
    expect.stringMatching(/^row_security: Row-level security applies to SHOP.PUBLIC.ORDERS:/),
  ];

  beforeAll(() => front().run(`create view SHOP."PUBLIC"."SHOWN" as from SHOP."PUBLIC"."ORDERS"`));

  test("are gaps on a table, and behind a query and two views", async () => {
    const query = `with orders as (select * from ${full("SHOWN")}) select * from orders`;
    Object.assign(front().policies.ddl, {
      [full("SHOWN")]: "create or replace view SHOWN(ID, NOTE) as -- it's thin\n select * from shop..inner_view;",
      [full("INNER_VIEW")]: "create or replace secure view INNER_VIEW as select * from orders, lateral flatten(x);",
    });
    expect([await gapsOf({ table: "orders" }), await gapsOf({ query })]).toEqual([[], []]);
    front().policies.ddl[full("ORDERS")] = GUARDED;
    expect([await gapsOf({ table: "orders" }), await gapsOf({ query })]).toEqual([BOTH, BOTH]);
  });

  test("a definition that the role may not read leaves both open", async () => {
    front().policies.ddl[full("ORDERS")] = null;
    expect(await gapsOf({ table: "orders" })).toEqual([
      expect.stringMatching(/^masking: This login cannot tell .* GET_DDL/),
      expect.stringMatching(/^row_security: This login cannot tell/),
    ]);
  });

  test("a tag is a gap, until a role that sees every policy settles it", async () => {
    const { policies } = front();
    policies.tagged[full("ORDERS")] = ["ID", "NOTE"];
    expect(await gapsOf({ table: "orders" })).toEqual([
      expect.stringMatching(/^masking: The tags on ID, NOTE.*APPLY MASKING POLICY/),
      expect.stringMatching(/^row_security: The tags on ID, NOTE.*APPLY ROW ACCESS POLICY/),
    ]);
    policies.mayApply = ["MASKING_POLICY", "ROW_ACCESS_POLICY"];
    expect(await gapsOf({ table: "orders" })).toEqual([expect.stringMatching(/^masking: .*APPLY PROJECTION POLICY/)]);
    policies.mayApply = TAG_POLICIES;
    expect(await gapsOf({ table: "orders" })).toEqual([]);
    for (const kind of ["MASKING_POLICY", "PROJECTION_POLICY"]) {
      policies.byTags[full("ORDERS")] = [
        ["NOTE", kind],
        [null, "ROW_ACCESS_POLICY"],
      ];
      expect(await gapsOf({ table: "orders" })).toEqual(BOTH);
    }
  });

  test.each([
    ["(ID NUMBER, NOTE VARCHAR WITH PROJECTION POLICY #unknown_policy)", /^masking: Masking applies to NOTE of/],
    ["(ID NUMBER, NOTE VARCHAR) WITH AGGREGATION POLICY #unknown_policy", /^masking: Masking applies to SHOP/],
  ])("%s hides values too", async (definition, gap) => {
    front().policies.ddl[full("ORDERS")] = `create or replace TABLE ORDERS ${definition};`;
    expect(await gapsOf({ table: "orders" })).toEqual([expect.stringMatching(gap)]);
  });
});

describe("errors", () => {
  test("an unknown table gets the nearest name", async () => {
    const run = diff({ sources: [{ database: uri(), table: "ordres" }, both()[1]] });
    await expect(run).rejects.toMatchObject({ code: "UNKNOWN_TABLE", remedy: expect.stringContaining('"ORDERS"') });
  });

  test("a bad filter gives the engine's whole reason", async () => {
    const run = diff({ sources: both(), where: "no_such_column = 1" });
    await expect(run).rejects.toMatchObject({
      code: "QUERY_FAILED",
      problem: expect.stringContaining("no_such_column"),
    });
  });

  test.each([
    ["000606", "BAD_CONFIG"],
    ["003001", "ACCESS_DENIED"],
    ["000630", "STATEMENT_TIMEOUT"],
  ])("Snowflake's %s is %s", async (refusal, code) => {
    front().state.refusal = [refusal, "No.", "57P03"];
    await expect(diff({ sources: both() })).rejects.toMatchObject({ code });
  });

  test("a wrong password is refused once, and not shown", async () => {
    const error = await diff({ sources: both(uri("ada:wrong-horse")) }).catch((thrown) => thrown);
    expect([error.code, front().seen.logins.length]).toEqual(["LOGIN_REFUSED", 1]);
    expect(`${error.stack}${error.cause}`).not.toContain("wrong-horse");
  });

  test("with no password, the error lists the ways to log in", async () => {
    const run = diff({ sources: both(uri("ada")) });
    await expect(run).rejects.toMatchObject({ code: "BAD_CONFIG", remedy: expect.stringContaining("externalbrowser") });
  });

  test("a server that does not answer is given up on", async () => {
    front().state.isSilent = true;
    await expect(diff({ sources: both(), connectTimeout: 0.2 })).rejects.toMatchObject({ code: "CONNECT_FAILED" });
  });
});

describe("logins", () => {
  const loginWith = (parameters: string) =>
    plan({ sources: both(uri("ada", parameters)) }).then(() => front().seen.logins[0]);
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const encrypted = privateKey.export({
    format: "pem",
    type: "pkcs8",
    cipher: "aes-256-cbc",
    passphrase: "open-sesame",
  });
  const content = (key: string | Buffer) => `&key_content=${encodeURIComponent(Buffer.from(key).toString("base64"))}`;

  test.each([
    ["an encrypted file", () => `&key=${folder.write("ada.p8", encrypted)}&private_key_passphrase=open-sesame`],
    ["a DER file", () => `&key=${folder.write("ada.der", privateKey.export({ format: "der", type: "pkcs8" }))}`],
    [
      "one line, beside dbt's default authenticator",
      () =>
        `&authenticator=snowflake&private_key=${encodeURIComponent(String(privateKey.export({ format: "pem", type: "pkcs8" })).replaceAll("\n", "\\n"))}`,
    ],
    ["PEM in base64", () => content(privateKey.export({ format: "pem", type: "pkcs1" }))],
    ["DER in base64", () => content(privateKey.export({ format: "der", type: "pkcs8" }))],
  ])("a key pair, from %s", async (_, parameters) => {
    const { AUTHENTICATOR, TOKEN } = await loginWith(parameters());
    const [header, claims, signature] = TOKEN.split(".");
    expect([AUTHENTICATOR, JSON.parse(Buffer.from(claims, "base64url").toString()).sub]).toEqual([
      "SNOWFLAKE_JWT",
      "ACME.ADA",
    ]);
    expect(verify("sha256", Buffer.from(`${header}.${claims}`), publicKey, Buffer.from(signature, "base64url"))).toBe(
      true,
    );
  });

  test("an encrypted key with no passphrase", async () => {
    await expect(loginWith(content(encrypted))).rejects.toMatchObject({ code: "BAD_CONFIG" });
  });

  test("OAuth", async () => {
    expect(await loginWith("&authenticator=oauth&token=a-token")).toMatchObject({
      AUTHENTICATOR: "OAUTH",
      TOKEN: "a-token",
    });
  });

  test.each([
    ["dbt's jwt", "&authenticator=jwt&token=a-token", "OAUTH", "a-token"],
    [
      "a refresh token",
      "&authenticator=oauth&token=refresh&oauth_client_id=app&oauth_client_secret=app-secret",
      "OAUTH",
      "for-refresh",
    ],
    [
      "an access token",
      "&authenticator=programmatic_access_token&token=a-token",
      "PROGRAMMATIC_ACCESS_TOKEN",
      "a-token",
    ],
  ])("%s", async (_, parameters, AUTHENTICATOR, TOKEN) => {
    expect(await loginWith(parameters)).toMatchObject({ AUTHENTICATOR, TOKEN });
  });

  test("a refresh that is refused", async () => {
    const login = loginWith("&authenticator=oauth&token=refresh&oauth_client_id=app&oauth_client_secret=wrong");
    await expect(login).rejects.toMatchObject({
      code: "LOGIN_REFUSED",
      problem: expect.stringContaining("invalid client"),
    });
  });

  test("a second factor may take a minute, and a run asks for it once", async () => {
    const as = (role: string) => uri(`bob:${PASSWORD}`, "&passcode=123456").replace("READER", role);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
    front().state.secondFactor = () => vi.advanceTimersByTime(front().seen.logins.length === 0 ? 60_000 : 0);
    await plan({ sources: [both(as("DEV"))[0], both(as("PROD"))[1]] }).finally(() => vi.useRealTimers());
    expect(front().seen.logins.map(({ TOKEN, PASSCODE }) => [TOKEN, PASSCODE])).toEqual([
      [undefined, "123456"],
      ["remembered-factor", undefined],
    ]);
  });

  test("the external browser is opened once, for connections that start together or later", async () => {
    // The SDK opens the browser through this package.
    const require = createRequire(createRequire(import.meta.url).resolve("snowflake-sdk"));
    const browser = vi.fn(async (url: string) => {
      const port = new URL(url).searchParams.get("browser_mode_redirect_port");
      await (await fetch(`http://127.0.0.1:${port}/?token=from-the-browser`)).text();
    });
    require("open");
    require.cache[require.resolve("open")].exports = browser;
    // The other way to the login page asks port 443 for it, wherever the server is.
    const as = (role: string) =>
      uri("ada", "&authenticator=externalbrowser&disable_console_login=false").replace("READER", role);
    await plan({ sources: [both(as("DEV"))[0], both(as("PROD"))[1]] });
    await plan({ sources: both(as("LATER")) });
    const byBrowser = { AUTHENTICATOR: "EXTERNALBROWSER", TOKEN: "from-the-browser" };
    const remembered = { AUTHENTICATOR: "ID_TOKEN", TOKEN: "remembered-id" };
    expect(front().seen.logins).toMatchObject([byBrowser, byBrowser, remembered]);
    expect(browser).toHaveBeenCalledOnce();
    expect(existsSync(folder.path(".cache/snowflake/credential_cache_v1.json"))).toBe(false);
  });

  test.each(["acme-prod", "xy12345.eu-west-1", "acme-prod.snowflakecomputing.com"])(
    "a URI's host %s is the account",
    (host) => {
      const options = connectionOptions(parseUri(`snowflake://ada:secret@${host}/SHOP/PUBLIC?warehouse=SMALL`));
      expect(options).toMatchObject({
        account: host.replace(".snowflakecomputing.com", ""),
        database: "SHOP",
        schema: "PUBLIC",
      });
      expect(options.accessUrl).toBeUndefined();
    },
  );
});
