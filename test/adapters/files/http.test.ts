import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { afterAll, beforeAll, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { runCommand } from "../../support/command.js";
import { useFolder } from "../../support/folder.js";
import { read, rowsOf } from "./read.js";
import { parquetBytes } from "./writers.js";

const folder = useFolder();
const CSV = "id,v\n1,x\n2,y\n";
const handlers = new Map<string, (response: ServerResponse, request: IncomingMessage) => unknown>();
const server = createServer((request, response) => {
  const handler = handlers.get(String(request.url));
  return handler ? handler(response, request) : response.writeHead(404).end();
});
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => server.close().closeAllConnections());

function serve(path: string, handler?: (response: ServerResponse, request: IncomingMessage) => unknown): string {
  if (handler) handlers.set(path, handler);
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
}

function serveRanges(path: string, content: () => Buffer) {
  const served = { sent: 0, url: "" };
  served.url = serve(path, (response, { headers }) => {
    const bytes = content();
    const [start = 0, last = bytes.length - 1] = headers.range?.match(/\d+/g)?.map(Number) ?? [];
    served.sent += last + 1 - start;
    response
      .writeHead(headers.range ? 206 : 200, { "content-range": `bytes ${start}-${last}/${bytes.length}` })
      .end(bytes.subarray(start, last + 1));
  });
  return served;
}

test("a signed address, a redirect, compression and a login", async () => {
  serve("/moved", (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(CSV)));
  expect(
    await rowsOf(serve("/a%20b.csv?sig=1", (response) => response.writeHead(302, { location: "/moved" }).end())),
  ).toHaveLength(2);
  const guarded = serve("/login.csv", (response, { headers }) =>
    response.writeHead(headers.authorization === `Basic ${btoa("ada:p@ss")}` ? 200 : 401).end(CSV),
  );
  expect(await rowsOf(guarded.replace("//", "//ada:p%40ss@"))).toHaveLength(2);
});

test("a busy server and a body that breaks off are tried again, with progress", async () => {
  const replies = [
    (response: ServerResponse) => response.writeHead(503).end(),
    (response: ServerResponse) =>
      response.writeHead(200, { "content-length": CSV.length }).write(CSV.slice(0, 9), () => response.destroy()),
    (response: ServerResponse) => response.end(CSV),
  ];
  const progress: object[] = [];
  const sources = [serve("/flaky.csv", (response) => replies.shift()?.(response)), folder.write("a.csv", CSV)];
  const { rows } = await diff({ sources, onProgress: (each) => progress.push(each) });
  expect(rows).toMatchObject({ unchanged: 2, added: 0, removed: 0 });
  expect(progress).toContainEqual(expect.objectContaining({ unit: "bytes", done: CSV.length, total: CSV.length }));
});

test("failures name the file and its status, but no secret", async () => {
  await expect(read(serve("/none.csv"))).rejects.toMatchObject({
    code: "FILE_NOT_FOUND",
    problem: expect.stringContaining("404"),
  });
  const denied = await read(serve("/secret.csv?key=hunter2", (response) => response.writeHead(403).end())).catch(
    (error) => error,
  );
  expect(denied).toMatchObject({
    code: "ACCESS_DENIED",
    problem: expect.stringMatching(/secret\.csv was refused \(HTTP 403\)/),
  });
  expect(denied.message).not.toContain("hunter2");
  await expect(read(serve("/down.csv", (response) => response.writeHead(500).end()))).rejects.toThrow("HTTP 500");
  await expect(read(serve("/page.csv", (response) => response.end("\n<!DOCTYPE html><p>Log in")))).rejects.toThrow(
    "is a web page",
  );
});

test("a result leaves out the query of an address", async () => {
  const sources = [serve("/keyed.csv?key=hunter2", (response) => response.end(CSV)), folder.write("a.csv", CSV)];
  expect(JSON.stringify(await diff({ sources }))).not.toContain("hunter2");
});

test("a download that hangs can be cancelled", async () => {
  const controller = new AbortController();
  const url = serve("/slow.csv", (response) => response.write("id\n", () => controller.abort()));
  await expect(diff({ sources: [url, folder.write("a.csv", CSV)], signal: controller.signal })).rejects.toMatchObject({
    code: "CANCELLED",
  });
});

test("the schema and count of a Parquet file cost its footer, if the server has ranges", async () => {
  const bytes = await parquetBytes(
    folder.path("big.parquet"),
    "select range as id, md5(range::text) as s from range(60000)",
  );
  const ranged = serveRanges("/big.parquet", () => bytes);
  for (const url of [ranged.url, serve("/whole.parquet", (response) => response.end(bytes))]) {
    const { stdout } = await runCommand(["show", url, "--schema", "--count", "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ rows: 60_000, columns: [{ name: "id" }, { name: "s" }] });
  }
  expect(ranged.sent).toBeLessThan(bytes.length / 20);
});

const wide = (name: string, amount: string, where = "true") =>
  parquetBytes(
    folder.path(name),
    `select range as id, md5(range::text) as s, ${amount} as "Amount", {'t': sha256(range::text)} as nested
      from range(40000) where ${where}`,
    "row_group_size 20000",
  );

test("only the wanted columns of a Parquet file are fetched, and the others when an export needs them", async () => {
  const bytes = await wide("wide.parquet", "range * 3");
  await wide("edited.parquet", "range * 3 + (range = 25000)::int", "range <> 39999");
  const ranged = serveRanges("/wide.parquet", () => bytes);
  const sources = [ranged.url, folder.path("edited.parquet")];
  for (const chosen of [{ columns: ["amount"] }, { ignoreColumns: ["s", "nested"] }]) {
    ranged.sent = 0;
    const { rows } = await diff({ sources, key: ["id"], ...chosen });
    expect(rows).toMatchObject({ changed: 1, removed: 1, unchanged: 39_998 });
    expect(ranged.sent).toBeLessThan(bytes.length / 5);
  }
  const filtered = await diff({ sources, key: ["id"], columns: ["amount"], where: "s = md5('25000')" });
  expect(filtered.rows).toMatchObject({ changed: 1, unchanged: 0 });
  await diff({ sources, key: ["id"], columns: ["amount"], export: folder.path("export") });
  const [removed] = await rowsOf(folder.path("export", "only_in_left.parquet"));
  expect(removed).toContain(createHash("md5").update("39999").digest("hex"));
});

test("a Parquet file that is replaced between two requests is refused", async () => {
  const [first, second] = [await wide("first.parquet", "range * 3"), await wide("second.parquet", "range * 5")];
  const ranged = serveRanges("/replaced.parquet", () => (ranged.sent > 2 ** 16 ? second : first));
  const sources = [ranged.url, folder.path("first.parquet")];
  await expect(diff({ sources, key: ["id"], columns: ["amount"] })).rejects.toThrow("was changed while");
});

test("a Parquet file that has to be copied is fetched whole", async () => {
  const type = { type: "INT64", repetition_type: "REQUIRED" } as const;
  const time = { type: "TIME", isAdjustedToUTC: true, unit: "NANOS" } as const;
  const columns = [{ name: "v" }, { name: "t", logical_type: time }, { name: "note" }].map((one) => ({
    ...one,
    ...type,
  }));
  const sources = [0, 1_000_000].map((first) => {
    const data = Array.from({ length: 20_000 }, (_, row) => BigInt(first + row));
    const columnData = columns.map(({ name }) => ({ name, data }));
    const schema = [{ name: "root", num_children: 3 }, ...columns];
    const bytes = Buffer.from(parquetWriteBuffer({ codec: "UNCOMPRESSED", schema, columnData }));
    return serveRanges(`/times${first}.parquet`, () => bytes).url;
  });
  expect((await diff({ sources, noKey: true, ignoreColumns: "note" })).rows.removed).toBe(20_000);
});
