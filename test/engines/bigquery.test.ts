import { generateKeyPairSync } from "node:crypto";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { bigquery } from "../../adapters/bigquery/dialect.js";
import { parseRunOptions } from "../../conf/request.js";
import { parseUri } from "../../conf/uri.js";
import { diff, plan } from "../../src/index.js";
import { dryRunText } from "../../src/output/report/text/dry-run.js";
import { withRuntime } from "../../src/runtime/runtime.js";
import { diagnose } from "../../src/workflows/doctor/doctor.js";
import { describeConformance } from "../conformance/index.js";
import { waitUntil } from "../servers/daemon.js";
import { useDatabase, useServer } from "../support/databases.js";
import { useFolder } from "../support/folder.js";
import { useLoopbackOnly } from "../support/loopback.js";
import { BYTES_PER_ROW, ENDLESS, startBigQuery } from "./servers/bigquery.js";

useLoopbackOnly();
const folder = useFolder();
const front = useServer(startBigQuery);
const uri = (parameters = "access_token=a-token") =>
  `bigquery://acme-1/shop?api_endpoint=${front().origin}&${parameters}`;
const table = (name: string, parameters?: string) => ({ database: uri(parameters), table: name });

beforeAll(() => {
  vi.stubEnv("METADATA_SERVER_DETECTION", "none");
  vi.stubEnv("HOME", folder.root);
  vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", undefined);
});

const TYPES = {
  ...{ int32: "int64", int64: "int64", money: "numeric", wideDecimal: "bignumeric", float32: null, float64: "float64" },
  ...{ boolean: "bool", text: "string", longText: "string", char: "string", uuid: null, binary: "bytes" },
  ...{ date: "date", timestamp: "datetime", zonedTimestamp: "timestamp", time: "time", interval: "interval" },
  ...{ json: "json", intList: "array<int64>" },
};
const DECLARED = { money: { precision: "12", scale: "2" }, wideDecimal: { precision: "38", scale: "10" } };
const INTERVALS = {
  "1 month": "0-1 0 0:0:0",
  "30 days": "0-0 30 0:0:0",
  "1 day": "0-0 1 0:0:0",
  "24:00:00": "0-0 0 24:0:0",
  "1 year 2 months 3 days 04:05:06.5": "1-2 3 4:5:6.5",
};

function literal(value: string | null, type: string): string {
  if (value === null) return `cast(null as ${TYPES[type]})`;
  if (type === "boolean") return String(value === "1");
  if (type === "binary") return `from_hex('${value.slice(2)}')`;
  if (type === "intList") return `array<int64>${value}`;
  const quoted = `cast(from_hex('${Buffer.from(INTERVALS[value] ?? value).toString("hex")}') as string)`;
  return type === "json" ? `parse_json(${quoted})` : `cast(${quoted} as ${TYPES[type]})`;
}

describeConformance({
  name: "BigQuery's SQL in the reference engine",
  database: uri,
  types: TYPES,
  run: () => Promise.reject(new Error("The reference engine has no statements that write.")),
  seed({ name, columns, rows }) {
    const struct = (row) =>
      `struct(${columns.map((column, index) => `${literal(row[index], column.type)} as ${bigquery.quoteName(column.name)}`)})`;
    const declared = Object.fromEntries(columns.map((column) => [column.name, DECLARED[column.type]]));
    return front().createTable(`acme-1.shop.${name}`, `select * from unnest([${rows.map(struct)}])`, {
      declared,
      key: ["id"],
    });
  },
  gaps: { "names that need quoting": "no column's name may start with $" },
  primaryKeys: true,
  slowQuery: `select 1 ${ENDLESS}`,
});

const ROWS = 3000;
const orders = (note: string, where = "true") => `
  select id, cast(id as numeric) / 4 as total, ${note} as note, timestamp_seconds(1700000000 + id) as placed
  from unnest(generate_array(1, ${ROWS})) id where ${where}`;

describe("comparisons", () => {
  const local = useDatabase("duckdb");
  const scansOf = (name: string) =>
    [...front().jobs.values()].flatMap(({ scans }) => scans).filter((scanned) => scanned === `acme-1.shop.${name}`)
      .length;
  const PLANTED = { changed: 1, removed: 1, added: 0, unchanged: ROWS - 2 };

  beforeAll(async () => {
    const options = { declared: { total: { precision: "12", scale: "2" } }, key: ["id"] };
    await front().createTable("acme-1.shop.orders", orders("concat('é ', cast(id as string))"), options);
    await front().createTable(
      "acme-1.shop.copy",
      orders("if(id = 7, null, concat('é ', cast(id as string)))", "id <> 2900"),
      options,
    );
    await local.run(`create table orders as
      select id, (id / 4)::decimal(12, 2) as total, 'é ' || id as note, to_timestamp(1700000000 + id) as placed
      from range(1, ${ROWS + 1}) t(id)`);
  });
  beforeEach(() => {
    front().jobs.clear();
    front().state.refusal = undefined;
  });

  test("across engines, few differences cost two scans, and few rows travel", async () => {
    const result = await diff({ sources: [local.table("orders"), table("copy")] });
    expect(result.rows).toMatchObject(PLANTED);
    expect(result.changed_columns).toEqual({ note: 1 });
    expect(scansOf("copy")).toBe(2);
    expect(result.cost.rows_fetched).toBeLessThan(ROWS / 4);
  });

  test("across engines, equal tables cost one scan", async () => {
    const result = await diff({ sources: [table("orders"), local.table("orders")] });
    expect([result.result, scansOf("orders"), result.cost.rows_fetched]).toEqual(["same", 1, 0]);
  });

  test.each([
    ["hashdiff", 2],
    ["joindiff", 1],
  ] as const)("within BigQuery, %s scans each side %i times", async (algorithm, scans) => {
    const result = await diff({ sources: [table("orders"), table("copy")], algorithm });
    expect(result.rows).toMatchObject(PLANTED);
    expect([scansOf("orders"), scansOf("copy")]).toEqual([scans, scans]);
  });

  test("every job is labelled, and runs in the given location and project", async () => {
    const parameters = "access_token=a-token&location=EU&billing_project=payer";
    await diff({ sources: [table("orders", parameters), table("copy", parameters)], where: "id < 10" });
    expect(front().jobs.size).toBeGreaterThan(0);
    for (const job of front().jobs.values()) {
      expect(job).toMatchObject({ location: "EU", projectId: "payer", jobId: expect.stringMatching(/^datadiff_/) });
      expect(job.configuration.labels).toEqual({ application: "datadiff" });
    }
  });

  test("a dry run gives the bytes, and scans nothing", async () => {
    const planned = await plan({ sources: [table("orders"), local.table("orders")] });
    expect(planned.queries.map((query) => query.estimated_bytes)).toEqual([ROWS * BYTES_PER_ROW, undefined]);
    expect(dryRunText(planned, { color: false, width: 100 })).toContain("left: up to 293.0 KiB a scan");
    expect(scansOf("orders")).toBe(0);
  });

  test.each([
    ["250KB", 0],
    ["500KB", 1],
  ])("a limit of %s holds for the whole run, and stops it after %i scans", async (maxBytesBilled, scans) => {
    const run = diff({ sources: [local.table("orders"), table("copy")], maxBytesBilled });
    await expect(run).rejects.toMatchObject({
      code: "BILLING_LIMIT",
      problem: expect.stringContaining("299,900 bytes"),
    });
    expect(scansOf("copy")).toBe(scans);
  });

  test("a run within the limit finishes, and the server is told of it", async () => {
    const result = await diff({ sources: [local.table("orders"), table("copy")], maxBytesBilled: "1MB" });
    expect(result.rows).toMatchObject(PLANTED);
    expect(new Set([...front().jobs.values()].map((job) => job.maximumBytesBilled))).toEqual(new Set(["1048576"]));
  });

  test("cancelling a run cancels its job", async () => {
    const controller = new AbortController();
    const run = diff({
      sources: [table("orders"), table("copy")],
      where: `true ${ENDLESS}`,
      signal: controller.signal,
    });
    const endless = () => [...front().jobs.values()].find(({ query }) => query.includes(ENDLESS));
    await waitUntil("the job runs", () => endless() !== undefined);
    controller.abort();
    await expect(run).rejects.toMatchObject({ code: "CANCELLED" });
    expect(endless().isCancelled).toBe(true);
  });

  test("a column may be named after its table, and a dataset in another letter case", async () => {
    await front().createTable("acme-1.Other.note", "select 1 as id, 'a' as note, 'b' as source");
    const sources = [table("other.NOTE"), { database: uri(), query: "select 1 as id, 'a' as note, 'c' as source" }];
    expect((await diff({ sources, key: ["id"] })).changed_columns).toEqual({ source: 1 });
  });

  test("arrays and structs equal the same values in another engine", async () => {
    const nested = (last: number) => `select 1 as id, [struct(9007199254740993 as n, 'é"' as s, true as b, 0.1 as f,
      b'\\x00' as raw, timestamp '2024-01-02 03:04:05.5' as t, [1, ${last}] as l, cast(null as date) as d)] as v`;
    await local.run(`create table nested as select 1 as id, [{n: 9007199254740993, s: 'é"', b: true, f: 0.1::double,
      raw: '\\x00'::blob, t: timestamptz '2024-01-02 03:04:05.5+00', l: [1, 2], d: null::date}] as v`);
    const against = (query: string) =>
      diff({ sources: [local.table("nested"), { database: uri(), query }], key: ["id"] });
    expect((await against(nested(2))).result).toBe("same");
    expect((await against(nested(3))).changed_columns).toEqual({ v: 1 });
  });

  test.each([
    [401, "authError", "LOGIN_REFUSED"],
    [403, "accessDenied", "ACCESS_DENIED"],
    [400, "bytesBilledLimitExceeded", "BILLING_LIMIT"],
  ] as const)("the answer %i %s is %s", async (status, reason, code) => {
    front().state.refusal = [status, reason, "No."];
    await expect(diff({ sources: [table("orders"), table("copy")] })).rejects.toMatchObject({ code });
  });

  test.each(["jobBackendError", "jobInternalError", "jobRateLimitExceeded", "tableUnavailable"])(
    "a job that fails with %s is started again",
    async (reason) => {
      front().state.jobFailures = [reason];
      const result = await diff({ sources: [local.table("orders"), table("copy")], where: "id < 10" });
      expect([result.rows.changed, front().state.jobFailures]).toEqual([1, []]);
    },
  );

  test.each(["quotaExceeded", "resourcesExceeded"])("a job that fails with %s is not", async (reason) => {
    front().state.jobFailures = [reason];
    await expect(diff({ sources: [local.table("orders"), table("copy")] })).rejects.toMatchObject({
      code: "QUERY_FAILED",
    });
  });

  test("a connection's own limit goes with each job, unless the run's is lower", async () => {
    const sources = [table("orders", "access_token=a-token&maximum_bytes_billed=2000000"), local.table("orders")];
    await diff({ sources, where: "id < 10" });
    await diff({ sources, where: "id < 10", maxBytesBilled: "1MB" });
    expect([...new Set([...front().jobs.values()].map((job) => job.maximumBytesBilled))]).toEqual([
      "2000000",
      "1048576",
    ]);
  });

  test("doctor finds no fault, and scans nothing", async () => {
    const { checks } = await withRuntime(parseRunOptions({}), {}, (runtime) => diagnose(runtime, parseUri(uri())));
    expect(checks.filter(({ status }) => status === "failed")).toEqual([]);
    expect(checks.filter(({ status }) => status === "ok").length).toBeGreaterThan(20);
    expect([...front().jobs.values()].flatMap(({ scans }) => scans)).toEqual([]);
  });
});

describe("what could hide a difference", () => {
  const ONE = "select 1 as id, 'a' as note, struct('b' as city) as address";
  const TAGS = { policyTags: { names: ["projects/acme-1/locations/us/taxonomies/1/policyTags/2"] } };
  const create = (name: string, traits = {}, select = ONE) =>
    front().createTable(`acme-1.guards.${name}`, select, traits);
  const against = (left: object, right = "plain", options = {}) =>
    diff({ sources: [{ database: uri(), ...left }, table(`guards.${right}`)], key: ["id"], ...options });
  const reading = (...names: string[]) => ({ reads: names.map((name) => `acme-1.guards.${name}`) });

  beforeAll(async () => {
    front().state.refusal = undefined;
    await create("plain");
    await create("tagged", {
      listsPolicies: true,
      declared: { note: TAGS, address: { fields: [{ name: "city", type: "STRING", ...TAGS }] } },
    });
    await create("filtered", { hasRowPolicy: true, listsPolicies: true });
    await create("unlisted", { hasRowPolicy: true });
    await create("hidden", { isHidden: true });
    await create("over_plain", reading("plain"));
    await create("over_both", reading("tagged", "filtered"));
    await create("authorised", reading("hidden"));
  });

  const MASKED = /^masking: .* may mask note, address of acme-1.guards.tagged/;
  const FILTERED = /^row_security: Row-level security applies to acme-1.guards.filtered/;

  test.each([
    [{ table: "guards.over_plain" }, []],
    [{ table: "guards.tagged" }, [MASKED]],
    [{ table: "guards.filtered" }, [FILTERED]],
    [{ table: "guards.over_both" }, [MASKED, FILTERED]],
    [{ query: "select * from `acme-1.guards.over_both`" }, [MASKED, FILTERED]],
    [{ table: "guards.unlisted" }, [/^row_security: This login cannot tell.*rowAccessPolicies.list/]],
    [{ table: "guards.authorised" }, [/^masking: This login cannot tell.*guards.hidden/]],
  ])("the gaps of %j", async (source, expected) => {
    const { result, gaps } = await against(source);
    expect(result).toBe("same");
    expect(gaps.map(({ kind, detail }) => `${kind}: ${detail}`)).toEqual(
      expected.map((gap) => expect.stringMatching(gap)),
    );
  });

  test.each([false, true])(
    "a view has the columns of today, with a required partition filter: %s",
    async (needsFilter) => {
      await create("base", { needsFilter });
      const stale = { ...reading("base"), storedAs: "select 1 as id" };
      await create("old", stale, "select 1 as id, 'a' as added");
      await create("new", stale, "select 1 as id, 'b' as added");
      expect((await against({ table: "guards.old" }, "new", { where: "id > 0" })).changed_columns).toEqual({
        added: 1,
      });
    },
  );

  test.each(["hashdiff", "joindiff"])("%s finds a picosecond", async (algorithm) => {
    const declared = { fine: { type: "TIMESTAMP", timestampPrecision: "12" } };
    for (const last of [1, 2])
      await create(`pico${last}`, { declared }, `select 1 as id, '2024-01-02 03:04:05.12345678901${last}' as fine`);
    const { differences } = await against({ table: "guards.pico1" }, "pico2", { algorithm });
    expect(differences[0].values).toEqual({
      left: { fine: "2024-01-02T03:04:05.123456789011Z" },
      right: { fine: "2024-01-02T03:04:05.123456789012Z" },
    });
  });
});

describe("credentials", () => {
  async function tokensOf(parameters: string) {
    await front().createTable("acme-1.shop.one", "select 1 as id");
    front().state.tokens.length = 0;
    await plan({ sources: [table("one", parameters), table("one", parameters)] });
    return [...new Set(front().state.tokens)];
  }

  test("default credentials", async () => {
    const federated = {
      type: "external_account",
      audience: "//iam.googleapis.com/locations/global/workforcePools/pool/providers/provider",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      token_url: `${front().origin}/sts`,
      credential_source: { file: folder.write("identity", "ada") },
    };
    vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", folder.write("default.json", JSON.stringify(federated)));
    expect(await tokensOf("").finally(() => vi.stubEnv("GOOGLE_APPLICATION_CREDENTIALS", undefined))).toEqual([
      "for-ada",
    ]);
  });

  test.each([
    ["a file", (key: string) => `keyfile=${folder.write("key.json", key)}`],
    [
      "base64, with its line breaks escaped",
      (key: string) => `keyfile_json=${encodeURIComponent(btoa(key.replaceAll("\\n", "\\\\n")))}`,
    ],
  ])("a key in %s", async (_, parameter) => {
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    // Outside Google's own universe the SDK signs its tokens itself, and so asks no server for them.
    const key = {
      type: "service_account",
      client_email: "robot@acme.test",
      private_key: privateKey.export({ format: "pem", type: "pkcs8" }),
      universe_domain: "acme.test",
    };
    const [token] = await tokensOf(parameter(JSON.stringify(key)));
    expect(JSON.parse(Buffer.from(token.split(".")[1], "base64url").toString())).toMatchObject({
      iss: "robot@acme.test",
    });
  });

  test("impersonation", async () => {
    const parameters = `access_token=mine&impersonate_service_account=robot@acme.test&iam_endpoint=${front().origin}`;
    expect(await tokensOf(`${parameters}&scopes=drive,bigquery`)).toEqual(["mine-as-robot@acme.test"]);
    expect(front().state.scopes).toEqual(["drive", "bigquery"]);
  });

  test("a refresh token", async () => {
    const parameters = `refresh_token=lasting&client_id=app&client_secret=its-secret&token_uri=${front().origin}/sts`;
    expect(await tokensOf(parameters)).toEqual(["for-lasting"]);
  });

  test("with none, the error says how to log in", async () => {
    await expect(tokensOf("")).rejects.toMatchObject({
      code: "LOGIN_REFUSED",
      remedy: expect.stringContaining("gcloud auth"),
    });
  });

  test("a key file that is not JSON is not quoted", async () => {
    const error = await tokensOf(`keyfile=${folder.write("key.pem", "SECRET-KEY")}`).catch((thrown) => thrown);
    expect(error.code).toBe("BAD_CONFIG");
    expect(`${error.stack}${error.cause}`).not.toContain("SECRET");
  });
});
