import { readdirSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { diff } from "../../../src/index.js";
import { changeUri, SERVERS, waitUntil } from "../../servers/index.js";
import { startCommand } from "../../support/command.js";
import { compare } from "../../support/compare.js";
import { uniqueName, useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { startProxy } from "../../support/proxy.js";
import { statementsIn } from "./protocols.js";
import { EXPECTED, pausedSessions, pausing, SERVER_ENGINES, sourcesAt, useTables } from "./tables.js";

const folder = useFolder();
const CANCEL_PATIENCE_MS = 30_000;

describe.each(SERVER_ENGINES)("%s", (engine) => {
  const database = useTables(engine);
  const duckdb = useDatabase("duckdb");
  const isPaused = async () => (await pausedSessions(database)).length > 0;
  const untilIdle = () => waitUntil("the server has stopped", async () => !(await isPaused()), CANCEL_PATIENCE_MS);
  const where = `id > 0 or ${pausing(engine, 200)}`;

  test("an AbortSignal cancels the queries on the server and removes the scratch files", async () => {
    await duckdb.run("create or replace table a as select 1 as id, 'x' as v");
    const controller = new AbortController();
    const sources = [{ ...database.table("a"), where }, duckdb.table("a")];
    const running = diff({ sources, tempDir: folder.root, signal: controller.signal });
    await waitUntil("the query runs", isPaused);
    expect(readdirSync(folder.root)).toHaveLength(1);
    controller.abort();
    await expect(running).rejects.toMatchObject({ code: "CANCELLED" });
    expect(readdirSync(folder.root)).toEqual([]);
    await untilIdle();
  });

  test("so does Ctrl-C, with the error in place of a verdict in --out", async () => {
    const flags = ["-w", where, "--temp-dir", folder.root, "--out", folder.path("report.json")];
    const { child, finished } = startCommand([database.uri, "a", "b", ...flags]);
    await waitUntil("the query runs", isPaused);
    child.kill("SIGINT");
    expect(await finished).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("Cancelled") });
    expect(readFileSync(folder.path("report.json"), "utf8")).toContain('"CANCELLED"');
    rmSync(folder.path("report.json"));
    expect(readdirSync(folder.root)).toEqual([]);
    await untilIdle();
  });

  test("so does --timeout", async () => {
    await expect(diff({ sources: sourcesAt(database.uri), where, timeout: 1 })).rejects.toMatchObject({
      code: "TIMEOUT",
    });
    await untilIdle();
  });

  test("a session that an administrator ends is opened again", async () => {
    await database.run("create table gate as select 200 as seconds");
    const gated = `id > 0 or ${pausing(engine, "(select seconds from gate)")}`;
    const sources = [{ ...database.table("a"), where: gated }, database.table("b")];
    const log: string[] = [];
    const running = diff({ sources, algorithm: "joindiff", onLog: (_, message) => log.push(message) });
    await waitUntil("the query runs", isPaused);
    const end = (id: string) => (engine === "mysql" ? `kill ${id}` : `select pg_terminate_backend(${id})`);
    const paused = await pausedSessions(database);
    await database.run("update gate set seconds = 0");
    await database.run(paused.map(end).join(";"));
    expect((await running).rows).toEqual(EXPECTED);
    expect(log.join()).toContain("Trying again");
  });

  test("under constant writes, the counts are those of one moment", async () => {
    await database.run("create table live (id int primary key, v varchar(40)); insert into live select * from a");
    let [isWriting, moves] = [true, 0];
    // Each transaction moves one row to a new key, so every snapshot has the same number of rows.
    const move = () =>
      `begin; delete from live where id = ${(moves * 7) % 3000}; insert into live values (${3000 + moves++}, 'new'); commit`;
    const writer = (async () => {
      while (isWriting && moves < 2900) await database.run(Array.from({ length: 5 }, move).join(";"));
    })();
    for (const way of [
      { algorithm: "joindiff" },
      { bisectionFactor: 4, bisectionThreshold: 8 },
      { algorithm: "hashdiff" },
    ] as const) {
      const { rows, sources } = await compare(database.table("a"), database.table("live"), way);
      expect(sources.map((source) => source.rows)).toEqual([3000, 3000]);
      expect(rows).toMatchObject({ changed: 0, added: rows.removed });
    }
    isWriting = false;
    await writer;
    expect(moves).toBeGreaterThan(5);
  });

  describe("a login with only SELECT", () => {
    async function reader(tables: string[]): Promise<string> {
      const username = uniqueName("reader");
      const create =
        engine === "mysql" ? `create user ${username} identified by 'pw'` : `create user ${username} password 'pw'`;
      await database.run([create, ...tables.map((table) => `grant select ${table} to ${username}`)].join(";"));
      onTestFinished(async () => {
        await database.run(`${engine === "mysql" ? "" : `drop owned by ${username};`} drop user ${username}`);
      });
      return changeUri(database.uri, { username, password: "pw" });
    }

    test("is enough, and nothing but reads and session settings is sent", async () => {
      const uri = await reader(["on a", "on b"]);
      const search = engine === "mysql" ? "ssl-mode=disabled&allowPublicKeyRetrieval=true" : "sslmode=disable";
      const proxy = await startProxy(changeUri(uri, { search }), { record: true });
      onTestFinished(proxy.stop);
      for (const way of [
        { algorithm: "joindiff" },
        { bisectionThreshold: 10 },
        { noKey: true, algorithm: "joindiff" },
      ] as const) {
        const { rows } = await diff({ sources: sourcesAt(proxy.uri), ...way });
        expect(rows.unchanged).toBe(EXPECTED.unchanged);
      }
      const statements = proxy.sent().flatMap((bytes) => statementsIn[engine](bytes));
      const ALLOWED = [
        /^select\b(?!.*\b(into|for (update|share))\b)/s,
        /^copy \(select\b.*\) to stdout$/s,
        /^(begin isolation level repeatable read read only|rollback|savepoint \w+|)$/,
        /^(start transaction with consistent snapshot$|show (warnings$|create table |global status ))/,
        /^set names utf8mb4,/,
      ];
      expect(statements.length).toBeGreaterThan(20);
      expect(statements.filter((statement) => !ALLOWED.some((shape) => shape.test(statement)))).toEqual([]);
    });

    test("is told of a table that it may not read", async () => {
      const sources = sourcesAt(await reader(["on a"]));
      await expect(diff({ sources })).rejects.toMatchObject({
        code: engine === "mysql" ? "UNKNOWN_TABLE" : "ACCESS_DENIED",
      });
    });

    test("gets a gap for a column that it may not read", async () => {
      const { gaps, rows } = await diff({ sources: sourcesAt(await reader(["(id) on a", "(id) on b"])) });
      expect(rows).toMatchObject({ removed: 1, changed: 0 });
      expect(gaps).toMatchObject(["left", "right"].map((source) => ({ kind: "unreadable_column", source })));
    });
  });

  test("a filter that would write is refused, even for a login that may", async () => {
    await database.run(
      engine === "mysql"
        ? "create function wipe() returns int deterministic begin delete from b; return 1; end"
        : "create function wipe() returns int language sql as 'delete from b returning 1'",
    );
    const sources = [{ ...database.table("a"), where: "wipe() = 1" }, database.table("a")];
    await expect(diff({ sources })).rejects.toMatchObject({
      code: "QUERY_FAILED",
      problem: expect.stringMatching(/read.only/i),
    });
    expect(await SERVERS[engine].run(database.uri, "select count(*) from b")).toEqual([["2999"]]);
  });

  test("a query cannot end its transaction and go on to write", async () => {
    const table = "(select 1 as id) one; commit; delete from b; commit; select * from (select 1 as id)";
    await expect(diff({ sources: [database.table(table), database.table("a")] })).rejects.toMatchObject({
      code: "QUERY_FAILED",
    });
    expect(await SERVERS[engine].run(database.uri, "select count(*) from b")).toEqual([["2999"]]);
  });
});
