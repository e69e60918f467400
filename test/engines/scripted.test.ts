import { once } from "node:events";
import { createServer } from "node:net";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { loadDriver } from "../../adapters/optional.js";
import { sql } from "../../adapters/sql.js";
import { parseRunOptions } from "../../conf/request.js";
import { parseUri } from "../../conf/uri.js";
import type { Reader } from "../../src/runtime/link.js";
import { withRuntime } from "../../src/runtime/runtime.js";
import { readSpool } from "../conformance/probe.js";
import { LOOPBACK, waitUntil } from "../servers/daemon.js";
import { useServer } from "../support/databases.js";
import { useLoopbackOnly } from "../support/loopback.js";
import { startTds, startVertica } from "./servers/scripted.js";

useLoopbackOnly();

/** Runs each piece of work in a session of its own, on one connection. */
const inSessions = (uri: string, works: ((reader: Reader) => Promise<unknown>)[], signal?: AbortSignal) =>
  withRuntime(parseRunOptions({}), { signal }, async (runtime) => {
    const link = await runtime.link(parseUri(uri));
    const results = [];
    for (const work of works) results.push(await link.read(work));
    return results;
  });

const select = (reader: Reader) => reader.rows(sql`select v from t`);
const spool = async (reader: Reader) => readSpool(await reader.spool(sql`select v from t`));
const describeQuery = (reader: Reader) =>
  reader.call((session, signal) => session.describe({ query: "select 1" }, signal));
const MANY = Array.from({ length: 9000 }, (_, id) => [String(id), [null, "", "é\t😀"][id % 3]]);

describe.each([
  { engine: "mssql", start: startTds, ending: "/dbo?encrypt=no", invalid: 207, denied: 229 },
  { engine: "vertica", start: startVertica, ending: "", invalid: "42703", denied: "42501" },
])("the driver of $engine, against a scripted server", ({ engine, start, ending, invalid, denied }) => {
  const server = useServer(start);
  const uri = () => `${engine}://ada:secret@${LOOPBACK}:${server().port}/shop${ending}`;
  beforeEach(() => void Object.assign(server().script, { refusesLogin: false, queries: [], logins: 0, cancels: 0 }));
  afterEach(() => waitUntil("every socket is closed", () => server().sockets.size === 0, 5000));

  test("long results arrive whole, on one login", async () => {
    server().script.answer = () => ({ rows: MANY });
    expect(await inSessions(uri(), [select, spool, select])).toEqual([MANY, MANY, MANY]);
    expect(server().script.logins).toBe(1);
  });

  test("a query's columns are described", async () => {
    server().script.answer = () =>
      engine === "mssql" ? { rows: [["c0", "date", "1", null]] } : { rows: [], types: [10] };
    expect(await inSessions(uri(), [describeQuery])).toMatchObject([
      { columns: [{ name: "c0", type: { kind: "date" } }] },
    ]);
  });

  test.each([
    [invalid, "QUERY_FAILED"],
    [denied, "ACCESS_DENIED"],
  ])("the error %s is %s", async (given, code) => {
    server().script.answer = () => ({ error: "Not that.", code: given });
    for (const work of [select, spool]) {
      await expect(inSessions(uri(), [work])).rejects.toMatchObject({
        code,
        problem: expect.stringContaining("Not that."),
      });
    }
  });

  test("a wrong password", async () => {
    server().script.refusesLogin = true;
    await expect(inSessions(uri(), [])).rejects.toMatchObject({ code: "LOGIN_REFUSED" });
  });

  test("a lost connection is tried again", async () => {
    const { script, drop } = server();
    script.answer = () => (script.queries.length === 1 && drop() ? "never" : { rows: [["a"]] });
    expect(await inSessions(uri(), [select])).toEqual([[["a"]]]);
    expect(script.logins).toBe(2);
  });

  test("cancelling tells the server", async () => {
    const controller = new AbortController();
    server().script.answer = () => {
      setTimeout(() => controller.abort(), 20);
      return "never";
    };
    await expect(inSessions(uri(), [spool], controller.signal)).rejects.toMatchObject({ code: "CANCELLED" });
    expect(server().script.cancels).toBe(1);
  });
});

describe("the driver of Oracle", () => {
  const driver = loadDriver("Oracle", "oracledb");
  afterEach(() => void vi.restoreAllMocks());

  test("asks the listener for the service, and reports one that hangs up", async () => {
    let request = "";
    const listener = createServer((socket) => {
      socket.on("data", (chunk) => {
        request += chunk.toString("latin1");
        if (request.includes("SERVICE_NAME")) socket.destroy();
      });
    }).listen(0, LOOPBACK);
    await once(listener, "listening");
    const run = inSessions(`oracle://ada:secret@${LOOPBACK}:${listener.address().port}/SHOP`, []);
    await expect(run.finally(() => listener.close())).rejects.toMatchObject({ code: "CONNECT_FAILED" });
    expect(request).toContain("SERVICE_NAME=SHOP");
  });

  test("thick mode with no client library says how to get one", async () => {
    const run = inSessions(`oracle://ada:secret@${LOOPBACK}:1/SHOP?lib_dir=/no/such/folder`, []);
    await expect(run).rejects.toMatchObject({ code: "MISSING_DRIVER", problem: expect.stringContaining("DPI-1047") });
  });

  test("thick mode starts the client library first, and a server that needs it says so", async () => {
    const start = vi.spyOn(driver, "initOracleClient").mockReturnValue(undefined);
    const refusal = Object.assign(new Error("NJS-533: native encryption"), { code: "NJS-533" });
    const logIn = vi.spyOn(driver, "getConnection").mockRejectedValue(refusal);
    await expect(inSessions(`oracle://ada:secret@${LOOPBACK}/SHOP`, [])).rejects.toMatchObject({
      remedy: expect.stringContaining("thick=true"),
    });
    expect(start).not.toHaveBeenCalled();
    await inSessions(`oracle://${LOOPBACK}/SHOP?thick=true&config_dir=/etc/oracle`, []).catch(() => {});
    expect(start).toHaveBeenCalledExactlyOnceWith({ configDir: "/etc/oracle" });
    expect(logIn).toHaveBeenLastCalledWith(expect.objectContaining({ externalAuth: true }));
  });

  // Past the login, the protocol is too much to script, so the driver's connection is a mock with its real type objects.
  test("sessions are read-only, and results are read in batches", async () => {
    const statements: string[] = [];
    const metaData = [{ name: "BODY", dbType: driver.DB_TYPE_BLOB, nullable: true }];
    async function execute(query: string, _, { fetchTypeHandler }) {
      statements.push(query);
      if (!query.startsWith("select")) return {};
      const { type, converter } = fetchTypeHandler(metaData[0]);
      expect(type).toBe(driver.BUFFER);
      const rows = query.includes("from t")
        ? MANY.map(([id]) => [converter(Buffer.from([Number(id) % 2]))])
        : [["AL32UTF8"]];
      return {
        metaData,
        resultSet: { getRows: async (count: number) => rows.splice(0, count), close: async () => {} },
      };
    }
    const close = vi.fn();
    vi.spyOn(driver, "getConnection").mockResolvedValue({ execute, close });
    const [rows, table] = await inSessions(`oracle://ada:secret@${LOOPBACK}/SHOP?schema=sales`, [spool, describeQuery]);
    expect(rows).toEqual(MANY.map(([id]) => [`\\x0${Number(id) % 2}`]));
    expect(table.columns).toMatchObject([{ name: "BODY", type: { kind: "binary", fetchOnly: true } }]);
    expect(statements).toContain('alter session set current_schema = "SALES"');
    expect(statements.at(-2)).toBe("set transaction read only");
    expect(close).toHaveBeenCalledOnce();
  });
});
