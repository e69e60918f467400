import { readdirSync, readFileSync } from "node:fs";
import { inspect } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseRequest } from "../../../conf/request.js";
import { diffMany } from "../../../src/index.js";
import { runId } from "../../../src/workflows/history/checks.js";
import { runCommand } from "../../support/command.js";
import { compare, marks } from "../../support/compare.js";
import { useFolder } from "../../support/folder.js";
import { type Catalog, CLIENT, startCatalog } from "../../support/iceberg-catalog.js";
import { avroBytes, avroRecord, copyTo } from "./writers.js";

const folder = useFolder();
const FILE = { file_path: "string", file_format: "string", partition: avroRecord({}, "partition") };
const ENTRY = avroRecord({ status: "int", data_file: avroRecord(FILE, "file") });
/** Consecutive ids from here are one and the same double. */
const FIRST_ID = 2n ** 62n;

/** The metadata of a table with a snapshot for each query. The first has the tag `v1.0`. */
async function table(name: string, ...queries: string[]) {
  const snapshots = [];
  for (const [index, query] of queries.entries()) {
    const file_path = folder.path(`${name}/${index}.parquet`);
    await copyTo(file_path, `from (${query}) rows(id, v)`, "format parquet, field_ids {id: 1, v: 2}");
    const entry = { status: 1, data_file: { file_path: `file://${file_path}`, file_format: "PARQUET", partition: {} } };
    const manifests = [folder.write(`${name}/${index}.avro`, await avroBytes(ENTRY, [entry]))];
    snapshots.push({ "snapshot-id": `#${FIRST_ID + BigInt(index)}`, manifests });
  }
  const fields = [
    { id: 1, name: "id", type: "long" },
    { id: 2, name: "v", type: "string" },
  ];
  const metadata = {
    "format-version": 1,
    location: `file://${folder.path(name)}`,
    schema: { fields, "identifier-field-ids": [1] },
    "partition-spec": [],
    "current-snapshot-id": snapshots.at(-1)?.["snapshot-id"],
    snapshots,
    refs: { "v1.0": { "snapshot-id": `#${FIRST_ID}`, type: "tag" } },
  };
  return { metadata: JSON.stringify(metadata).replace(/"#(\d+)"/g, "$1") };
}

let catalog: Catalog;
let copy: Catalog;
let csv: string;
const named = (name: string, database = catalog.uri) => ({ database, table: name });
const asClient = (password = CLIENT.password) => catalog.uriWith(`${CLIENT.user}:${encodeURIComponent(password)}@`);
const failure = (source: object) => compare(source as never, csv).catch((error) => error);

beforeAll(async () => {
  [catalog, copy] = [await startCatalog(), await startCatalog()];
  const orders = await table("orders", "values (1, 'a'), (2, 'b')", "values (1, 'a'), (2, 'c'), (3, 'd')");
  const old = await table("old", "values (1, 'a'), (2, 'b')");
  for (const name of ["sales/orders", "sales/a.b é", "sales/refunds", "org/eu/orders"])
    catalog.tables.set(name, orders);
  copy.tables.set("sales/orders", old).set("sales/a.b é", orders).set("sales/stock", old);
  csv = folder.write("old.csv", "id,v\n1,a\n2,b\n");
});
afterAll(() => [catalog.stop(), copy.stop()]);

test.each([`sales.orders@${FIRST_ID}`, "org.eu.orders@v1.0", 'sales."a.b é"@v1.0'])("%s is found", async (name) => {
  expect(marks(await compare(named(name), named("sales.orders")))).toEqual(["+3", "~2"]);
});

test("a catalog may choose what parts the levels of a namespace", async () => {
  copy.overrides["namespace-separator"] = "%2E";
  copy.tables.set("org/eu/orders", await table("nested", "values (1, 'a')"));
  expect(marks(await compare(named("org.eu.orders", copy.uri), csv))).toEqual(["+2"]);
});

test("a pattern takes every page of a namespace, and two catalogs' tables are not taken for one", async () => {
  const run = async (left: string) =>
    (await diffMany({ sources: [named(left), named("sales.*", copy.uri)] })).tables.map(
      ({ name, result }) => `${name} ${result}`,
    );
  expect(await run("sales.*")).toEqual(["a.b é same", "orders different", "refunds missing", "stock new"]);
  expect(await run("sales.*@v1.0")).toEqual(["a.b é different", "orders same", "refunds missing", "stock new"]);
});

test("a client logs in once, and again when its token expires; a busy catalog is asked again", async () => {
  catalog.requests.length = 0;
  const sources = [named("sales.orders@v1.0", asClient()), named("sales.orders", asClient())] as const;
  const logins = () => catalog.requests.filter((path) => path.endsWith("/tokens")).length;
  await compare(...sources);
  expect(logins()).toBe(1);
  catalog.failures.push(503, 0, 0, 419);
  expect(marks(await compare(sources[1], csv))).toEqual(["-3", "~2"]);
  expect(logins()).toBe(4);
});

test("a wrong name, login or address says so, and shows no secret", async () => {
  expect(await failure(named("sales.ordres"))).toMatchObject({
    code: "UNKNOWN_TABLE",
    remedy: expect.stringContaining('"orders"?'),
  });
  expect((await failure(named("Sales.orders"))).problem).toContain('no namespace "Sales"');
  expect((await failure(named("orders"))).remedy).toBe("Write NAMESPACE.TABLE.");
  expect((await failure(named("(select 1)"))).problem).toContain("runs no query");
  expect((await failure(named("sales.orders@7"))).problem).toBe("sales.orders has no snapshot 7.");
  const codes = [
    [catalog.uriWith("", "&token=hush-hush"), "LOGIN_REFUSED"],
    [asClient("hush-hush"), "LOGIN_REFUSED"],
    [catalog.uri.replace("=main", "=other"), "CONNECT_FAILED"],
    [catalog.uri.replace("ssl=false&", ""), "TLS_FAILED"],
    [`${catalog.uri}&tokn=hush-hush`, "BAD_CONFIG"],
  ];
  for (const [uri, code] of codes) {
    const error = await failure(named("sales.orders", uri));
    expect(error.code, uri).toBe(code);
    expect(inspect(error)).not.toMatch(/hush|fixed-token/);
  }
  catalog.failures.push(0, 0, 403);
  const denied = await failure(named("sales.orders", asClient()));
  expect([denied.code, denied.problem]).toEqual(["ACCESS_DENIED", expect.stringMatching(/HTTP 403: Not now, \*\*\*$/)]);
});

test.each([
  { "read-restrictions": { "required-row-filter": false } },
  { "read-restrictions": { "required-column-projections": [{ "field-id": 2, action: "replace-with-null" }] } },
  { config: { "scan-planning-mode": "server" } },
])("a table under %j is refused", async (more) => {
  const { metadata = "" } = catalog.tables.get("sales/orders") ?? {};
  catalog.tables.set("closed/orders", { metadata, more: () => more });
  expect((await failure(named("closed.orders"))).code).toBe("UNSUPPORTED");
});

test("history tells catalogs and warehouses apart, but not logins", () => {
  const idOf = (uri: string) => runId(parseRequest({ sources: [named("sales.orders", uri), csv] }));
  const uris = [catalog.uri, asClient(), copy.uri, catalog.uri.replace("=main", "=other")];
  expect(uris.map((uri) => idOf(uri) === idOf(catalog.uri))).toEqual([true, true, false, false]);
});

test("the command takes a catalog from TOML, and writes its token nowhere", async () => {
  const settings = `driver = "iceberg"\nhost = "127.0.0.1"\nport = ${new URL(catalog.address).port}\npath = "api/catalog"`;
  folder.write("run/datadiff.toml", `[database.lake]\n${settings}\nssl = false\nwarehouse = "main"\ntoken = "\${T}"`);
  const outputs = ["--out", "r.json", "--out", "r.html", "--out", "r.md", "--resume", "state", "--debug"];
  const { status, stdout, stderr } = await runCommand(
    ["lake", "sales.orders@v1.0", catalog.uri, "sales.orders", ...outputs],
    { cwd: folder.path("run"), env: { T: "fixed-token" } },
  );
  expect([status, stdout]).toEqual([2, expect.stringContaining("between sales.orders@v1.0 and sales.orders")]);
  const files = readdirSync(folder.path("run"), { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  const written = files.map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, "utf8"));
  expect([stdout, stderr, ...written].join()).not.toContain("fixed-token");
});
