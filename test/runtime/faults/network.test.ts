import { describe, expect, onTestFinished, test } from "vitest";
import { diff } from "../../../src/index.js";
import { changeUri, freePort } from "../../servers/index.js";
import { runCommand } from "../../support/command.js";
import { BISECT } from "../../support/compare.js";
import { type ProxyOptions, startProxy } from "../../support/proxy.js";
import { isThorough } from "../../support/thorough.js";
import { EXPECTED, SERVER_ENGINES, sourcesAt, useTables } from "./tables.js";

describe.each(isThorough ? SERVER_ENGINES : SERVER_ENGINES.slice(0, 1))("%s", (engine) => {
  const database = useTables(engine);

  async function proxied(options: ProxyOptions, uri = database.uri) {
    const proxy = await startProxy(engine === "mysql" ? changeUri(uri, { search: "ssl-mode=disabled" }) : uri, options);
    onTestFinished(proxy.stop);
    return proxy;
  }

  /** Acts on the first chunk from the client that holds the word, or on all of them. */
  const at = (word: string, action: "cut" | "hang", times = 1): ProxyOptions => ({
    intercept: (chunk, direction) => (direction === "up" && chunk.includes(word) && times-- > 0 ? action : undefined),
  });

  test.each([
    ["hashdiff", { algorithm: "hashdiff", bisectionThreshold: 100 }],
    ["joindiff", { algorithm: "joindiff" }],
  ] as const)("a connection that is cut at any point of %s leaves the right answer", async (_, way) => {
    let [seen, victim] = [0, -1];
    const proxy = await proxied({
      intercept: (_, direction) => (direction === "down" && seen++ === victim ? "cut" : undefined),
    });
    const run = () => diff({ sources: sourcesAt(proxy.uri), ...way });
    expect((await run()).rows).toEqual(EXPECTED);
    const chunks = seen;
    for (const share of [0.3, 0.5, 0.65, 0.8, 0.9, 0.95]) {
      [seen, victim] = [0, Math.floor(chunks * share)];
      expect((await run()).rows, `chunk ${victim} of ${chunks}`).toEqual(EXPECTED);
    }
  });

  test("rows that stop in mid-stream are fetched again, and none is counted twice", async () => {
    let bytes = 0;
    const proxy = await proxied({
      intercept(chunk, direction) {
        const before = bytes;
        bytes += direction === "down" ? chunk.length : 0;
        return before < 90_000 && bytes >= 90_000 ? "cut" : undefined;
      },
    });
    const log: string[] = [];
    const onLog = (_: string, message: string) => log.push(message);
    const result = await diff({
      sources: sourcesAt(proxy.uri),
      algorithm: "hashdiff",
      bisectionThreshold: 5000,
      onLog,
    });
    expect(result.rows).toEqual(EXPECTED);
    expect(log.filter((line) => line.includes("Trying again"))).toHaveLength(1);
  });

  test("a connection that is always lost is tried a few times, with growing pauses, and the command exits 1", async () => {
    const proxy = await proxied(at("hashed", "cut", Infinity));
    const { status, stdout, stderr } = await runCommand([proxy.uri, "a", "b", "-a", "hashdiff", "-v", "-o", "jsonl"]);
    expect(status).toBe(1);
    expect(stderr.match(/(?<=Trying again in )[\d.]+/g)).toEqual(["0.2", "1", "3"]);
    expect(JSON.parse(stdout.trim().split("\n").at(-1) ?? "")).toMatchObject({
      type: "error",
      code: "CONNECTION_LOST",
    });
  });

  test("a server that never answers the login meets the connect time-out", async () => {
    const proxy = await proxied({});
    proxy.hang();
    await expect(diff({ sources: sourcesAt(proxy.uri), connectTimeout: "300ms" })).rejects.toMatchObject({
      code: "CONNECT_FAILED",
      problem: expect.stringMatching(/time/i),
    });
  });

  test("a server that falls silent after the login meets it too", async () => {
    const proxy = await proxied(at(engine === "mysql" ? "max_allowed_packet" : "server_encoding", "hang"));
    await expect(diff({ sources: sourcesAt(proxy.uri), connectTimeout: "2s" })).rejects.toMatchObject({
      code: "CONNECT_FAILED",
    });
  });

  test("a server that hangs in mid-run meets --timeout, and the command ends", async () => {
    const proxy = await proxied({ intercept: (chunk) => void (chunk.includes("hashed") && proxy.hang()) });
    const { status, stderr } = await runCommand([proxy.uri, "a", "b", "-a", "hashdiff", "--timeout", "2s"]);
    expect({ status, stderr }).toEqual({
      status: 1,
      stderr: expect.stringContaining("did not finish a query within 2 s"),
    });
  });

  test("a port where nothing listens", async () => {
    const uri = changeUri(database.uri, { hostname: "127.0.0.1", port: String(await freePort()) });
    await expect(diff({ sources: sourcesAt(uri), ...BISECT })).rejects.toMatchObject({ code: "CONNECT_FAILED" });
  });
});
