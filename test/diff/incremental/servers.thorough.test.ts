import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { LOOPBACK, waitUntil } from "../../servers/daemon.js";
import { changeUri, onPostgres } from "../../servers/index.js";
import { startPostgres } from "../../servers/postgresql.js";
import { useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { filled, ROWS, secondRuns } from "./second-runs.js";

// In most of these, two different rows come to have the same place and the same xmin.

const original = useDatabase("postgresql");
const folder = useFolder();
beforeAll(async () => void (await original.run(filled("t"))));

async function start(options = {}) {
  const server = await startPostgres({ settings: { autovacuum: "off" }, ...options });
  onTestFinished(server.stop);
  const ask = async (statements: string) => (await onPostgres(server.uri, statements))[0]?.[0];
  return { ...server, ask, data: String(await ask("show data_directory")) };
}

const against = (database: string) => secondRuns(folder.path(), original.table("t"), { database, table: "t" });
const VERSION = `select ctid || ' ' || xmin from t where id = ${ROWS}`;
const write = (value: string) => `update t set v = ${value} where id = ${ROWS}; ${VERSION}`;

test("a server that is restored from a copy of its files", async () => {
  const server = await start();
  await server.ask(filled("t"));
  await server.crash();
  execFileSync("cp", ["-a", server.data, folder.path("copy")]);
  await server.restart();
  const version = await server.ask(write("v"));
  const { run, warm } = against(server.uri);
  await warm();

  await server.crash();
  rmSync(server.data, { recursive: true });
  execFileSync("cp", ["-a", folder.path("copy"), server.data]);
  await server.restart();
  expect(await server.ask(write("'x'"))).toBe(version);
  expect((await run()).marks).toEqual([`~${ROWS}`]);
});

test("a standby, and then one that is promoted to its primary's address", async () => {
  const primary = await start();
  await primary.ask(filled("t"));
  const standby = await start({ replicaOf: primary });
  await against(standby.uri).warm();

  let target = primary;
  const address = createServer((client) => pipeline(client, connect(target.port, LOOPBACK), client, () => {}));
  await once(address.listen(0, LOOPBACK), "listening");
  onTestFinished(() => void address.close());
  const { run, warm } = against(changeUri(primary.uri, { port: String((address.address() as AddressInfo).port) }));
  await standby.ask("select pg_promote()");
  const version = await primary.ask(write("v"));
  await warm();
  expect(await standby.ask(write("'x'"))).toBe(version);
  target = standby;
  expect((await run()).marks).toEqual([`~${ROWS}`]);
});

test("a crash that the postmaster outlives, and that may have lost commits", async () => {
  const server = await start();
  await server.ask(filled("t"));
  const { run, warm } = against(server.uri);
  await warm();
  const started = await server.ask("select pg_postmaster_start_time()");
  const WRITER = "select pid from pg_stat_activity where backend_type = 'walwriter'";
  const writer = await server.ask(WRITER);
  process.kill(Number(writer), "SIGKILL");
  await waitUntil("it has recovered", async () => ![writer, undefined].includes(await server.ask(WRITER)));
  expect(await server.ask("select pg_postmaster_start_time()")).toBe(started);
  expect((await run()).reused).toBeLessThan(ROWS);
});

test("transaction numbers that wrap around", async () => {
  const server = await start();
  await server.ask(filled("t"));
  const [place, xmin] = String(await server.ask(VERSION)).split(" ");
  const pid = await server.ask("select pid from pg_stat_activity where backend_type = 'walwriter'");
  const programs = dirname(readlinkSync(`/proc/${pid}/exe`));
  for (const statement of ["vacuum freeze", "checkpoint"]) await server.ask(statement);
  await server.crash();
  const { uid, gid } = statSync(server.data);
  const next = String(2 ** 32 - 10);
  execFileSync(join(programs, "pg_resetwal"), ["-f", "-x", next, "-u", next, server.data], {
    uid,
    gid,
    cwd: server.data,
  });
  writeFileSync(join(server.data, "pg_xact/0FFF"), Buffer.alloc(2 ** 18));
  chownSync(join(server.data, "pg_xact/0FFF"), uid, gid);
  await server.restart();
  const advanceTo = (xid: number) =>
    server.ask(`do $$ begin while txid_current() < ${xid - 1} loop commit; end loop; end $$`);

  const { run, warm } = against(server.uri);
  await warm();
  await advanceTo(2 ** 32 + Number(xmin) - 1);
  expect((await run()).reused).toBeGreaterThan(1.8 * ROWS);
  for (const statement of [`delete from t where id = ${ROWS}`, "vacuum (index_cleanup on) t"])
    await server.ask(statement);
  expect(await server.ask(`insert into t values (${ROWS}, 'x0000'); ${VERSION}`)).toBe(`${place} ${xmin}`);
  expect((await run()).marks).toEqual([`~${ROWS}`]);
});
