import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { STORE_FILE } from "../../../src/output/report/explorer/store.js";
import { runCommand } from "../../support/command.js";
import { useFolder } from "../../support/folder.js";
import { file, startUi, table, useUi } from "./support.js";

const folder = useFolder();
const ui = useUi(folder.root);
const EMPTY = JSON.stringify({ sources: [], options: {} });

async function send(path, { body = undefined, headers = {} } = {}) {
  const usual = body === undefined ? {} : { origin: ui.url.origin, "content-type": "application/json" };
  const given = Object.entries({ ...usual, ...headers }).filter(([, value]) => value !== undefined);
  const options = { method: body === undefined ? "GET" : "POST", headers: Object.fromEntries(given), agent: false };
  const [response] = await once(request(new URL(path, ui.url), options).end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

async function ask(action, sources, options = {}) {
  const { body } = await send(`api/${action}`, { body: JSON.stringify({ sources, options }) });
  return JSON.parse(body.trim().split("\n").at(-1));
}

test("the page is on loopback, behind a token, under a strict policy", async () => {
  expect(ui.url.href).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\da-f]{48}\/$/);
  const { status, headers } = await send("");
  expect(status).toBe(200);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  expect((await send("", { headers: { host: `localhost:${ui.url.port}` } })).status).toBe(200);
});

test.each([
  ["no token", "/", {}, 403],
  ["no token for a script", "/page.js", {}, 403],
  ["a wrong token", `/${"0".repeat(48)}/api/setup`, { body: EMPTY }, 403],
  ["another host", "", { headers: { host: "other.example" } }, 403],
  ["another origin", "api/setup", { body: EMPTY, headers: { origin: "http://other.example" } }, 403],
  ["another origin's GET", "", { headers: { origin: "http://other.example" } }, 403],
  ["a sandbox's origin", "api/setup", { body: EMPTY, headers: { origin: "null" } }, 403],
  ["a sandbox's origin for a download", "runs/1/datadiff.csv?answer", { headers: { origin: "null" } }, 403],
  ["no origin", "api/setup", { body: EMPTY, headers: { origin: undefined } }, 403],
  ["a plain form", "api/setup", { body: EMPTY, headers: { "content-type": "text/plain" } }, 415],
  ["a large body", "api/setup", { body: EMPTY, headers: { "content-length": 2 ** 20 + 1 } }, 413],
  ["a body of no stated size", "api/setup", { body: EMPTY, headers: { "transfer-encoding": "chunked" } }, 411],
  ["broken JSON", "api/setup", { body: "{" }, 400],
  ["an action by GET", "api/run", {}, 404],
  ["a file that is not the page's", "..%2Fdatadiff.js", {}, 404],
])("refuses %s", async (_, path, options, status) => {
  expect((await send(path, options)).status).toBe(status);
});

test("bad input gets a cause and a remedy, with no password", async () => {
  for (const [source, problem] of [
    [file("-"), "standard input"],
    [file("nowhere.csv"), "nowhere.csv"],
    [file("mysql://me:hunter2@127.0.0.1/db"), "given as a file"],
    [table("host=db password=hunter2", "t"), "not a URI"],
    [table("mysql://me:hunter2/x@127.0.0.1/db", "t"), "cannot be read"],
  ]) {
    const { failure } = await ask("run", [source, source]);
    expect(failure).toMatchObject({ problem: expect.stringContaining(problem), remedy: expect.stringMatching(/\w/) });
    expect(JSON.stringify([failure, await ask("equivalent", [source, source])])).not.toContain("hunter2");
  }
});

test("compares many tables of a named database, with the TOML file's defaults, in every format", async () => {
  const instance = await DuckDBInstance.create(folder.path("shop.duckdb"));
  const connection = await instance.connect();
  await connection.run(`create schema a; create schema b;
    create table a.t as select range as id, 'x' as v, 'private' as email from range(50);
    create table b.t as select range as id, 'y' as v, 'private2' as email from range(50)`);
  connection.closeSync();
  instance.closeSync();
  folder.write(
    "datadiff.toml",
    '[database.shop]\ndriver = "duckdb"\nfilepath = "shop.duckdb"\n[run.default]\nmask = ["email"]',
  );

  const { answer } = await ask("run", [table("shop", "a.*"), table("shop", "b.*")], { key: "id", summary: true });
  expect(answer.summary).toMatch(/^Different/i);
  const reports = {};
  for (const { format, address } of answer.downloads) {
    const { status, body } = await send(address);
    expect([format, status, body.length > 0, body.includes("private")]).toEqual([format, 200, true, false]);
    reports[format] = body;
  }
  expect(Object.keys(reports)).toEqual([
    "text",
    "json",
    "jsonl",
    "plain",
    "csv",
    "markdown",
    "html",
    "junit",
    "tsv",
    "parquet",
    "xlsx",
  ]);
  expect(reports.csv.match(/,v,x,y/g)).toHaveLength(50);

  const isIndexed = () =>
    readdirSync(folder.root, { recursive: true }).some((name) => String(name).endsWith(STORE_FILE));
  expect(isIndexed()).toBe(false);
  const { status, body } = await send(`${answer.report}?answer=progress`);
  expect([status, body, isIndexed()]).toEqual([200, expect.stringMatching(/^(\d\d?\n)*$/), true]);
});

test("each start has its own token, says when its port is taken, and leaves nothing behind", async () => {
  const own = folder.path("second");
  mkdirSync(own);
  const state = folder.path("state");
  const second = await startUi(own, "--state", state);
  expect(second.url.pathname).not.toBe(ui.url.pathname);
  expect(await second.stop()).toBe(0);
  const taken = await runCommand(["ui", "--port", ui.url.port, "--state", state], { env: { TMPDIR: own } });
  expect([taken.status, taken.stderr]).toEqual([1, expect.stringContaining("Give another --port")]);
  expect(readdirSync(own)).toEqual([]);
});
