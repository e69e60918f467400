import { chmodSync, readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { diff } from "../../../src/index.js";
import {
  changeUri,
  execute,
  findProgram,
  type OwnServer,
  onMysql,
  onPostgres,
  startMysql,
  startPostgres,
  waitUntil,
} from "../../servers/index.js";
import { runCommand, startCommand } from "../../support/command.js";
import { useServer } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { makeCertificates } from "./certificates.js";
import { EXPECTED, MAKE_TABLES, pausing, sourcesAt } from "./tables.js";

// Servers that take only TLS and passwords, and that a test may reconfigure or crash.

const certificates = useServer(makeCertificates);
const folder = useFolder();
const PASSWORD = "p@ss:w/rd?#%é &x";

const SLEEPING = "select 1 from pg_stat_activity where wait_event = 'PgSleep'";

const HBA = `local all all trust
hostssl all holder 127.0.0.1/32 cert
hostssl all postgres 127.0.0.1/32 trust
hostssl replication postgres 127.0.0.1/32 trust
hostssl all all 127.0.0.1/32 scram-sha-256`;

const ENGINES = {
  postgresql: {
    start: () =>
      startPostgres({
        settings: { ssl: "on", ssl_ca_file: "right.crt" },
        files: { ...certificates().serverFiles, "pg_hba.conf": HBA },
      }),
    run: ({ uri }: OwnServer, statements: string) => onPostgres(`${uri}?sslmode=no-verify`, statements),
    database: "postgres",
    setUp: `${MAKE_TABLES}; create user reader password '${PASSWORD}'; create user holder; grant select on a, b to reader, holder`,
    limit: (ms: number) => `alter user reader set statement_timeout = ${ms}`,
    words: { mode: "sslmode", ca: "sslrootcert", cert: "sslcert", key: "sslkey" },
    modes: { off: "disable", any: "require", ca: "verify-ca", full: "verify-full" },
  },
  mysql: {
    start: () =>
      startMysql({
        settings: {
          "require-secure-transport": "ON",
          "transaction-isolation": "READ-COMMITTED",
          "ssl-ca": "right.crt",
          "ssl-cert": "server.crt",
          "ssl-key": "server.key",
        },
        files: certificates().serverFiles,
      }),
    run: ({ uri }: OwnServer, statements: string) => onMysql(`${uri}?ssl={"rejectUnauthorized":false}`, statements),
    database: "shop",
    setUp: `create database shop; use shop; ${MAKE_TABLES}; create user reader identified by '${PASSWORD}';
      create user holder require x509; grant select on shop.* to reader, holder; set persist super_read_only = on`,
    limit: (ms: number) => `set global max_execution_time = ${ms}`,
    words: { mode: "ssl-mode", ca: "ssl-ca", cert: "ssl-cert", key: "ssl-key" },
    modes: { off: "DISABLED", any: "REQUIRED", ca: "VERIFY_CA", full: "VERIFY_IDENTITY" },
  },
};

describe.each(["postgresql", "mysql"] as const)("%s", (engine) => {
  const { start, run, database, setUp, limit, words, modes } = ENGINES[engine];
  const server = useServer(async () => {
    const started = await start();
    await run(started, setUp);
    return started;
  });
  const login = { username: "reader", password: encodeURIComponent(PASSWORD), pathname: database };
  const uriWith = (search = "", parts = {}) => changeUri(server().uri, { ...login, search, ...parts });
  const tls = (mode: keyof typeof modes, authority?: string) =>
    `${words.mode}=${modes[mode]}${authority ? `&${words.ca}=${certificates().path(`${authority}.crt`)}` : ""}`;
  const prisma = (authority: string) => `sslaccept=strict&sslcert=${certificates().path(`${authority}.crt`)}`;
  const outcomeOf = (uri: string) =>
    diff({ sources: sourcesAt(uri), where: "id < 10", algorithm: "hashdiff" }).then(
      ({ rows }) => (rows.removed === 1 && rows.unchanged === 9 ? "connects" : "wrong"),
      (error) => error.code,
    );

  test.each<[string, () => string, string]>([
    ["no parameter", () => uriWith(), "connects"],
    ["TLS with no check", () => uriWith(tls("any")), "connects"],
    ["the right CA", () => uriWith(tls("full", "right")), "connects"],
    ["the wrong CA", () => uriWith(tls("full", "wrong")), "TLS_FAILED"],
    ["the wrong CA, checking no name", () => uriWith(tls("ca", "wrong")), "TLS_FAILED"],
    ["the wrong CA and no mode", () => uriWith(`${words.ca}=${certificates().path("wrong.crt")}`), "TLS_FAILED"],
    ["a check with no CA", () => uriWith(tls("full")), "TLS_FAILED"],
    ["Prisma's words", () => uriWith(`${prisma("right")}&connection_limit=1&socket_timeout=5`), "connects"],
    ["Prisma's words and the wrong CA", () => uriWith(prisma("wrong")), "TLS_FAILED"],
    ["ssl=true", () => uriWith("ssl=true"), "TLS_FAILED"],
    ["another host name", () => uriWith(tls("full", "right"), { hostname: "localhost" }), "TLS_FAILED"],
    ["another host name, checking no name", () => uriWith(tls("ca", "right"), { hostname: "localhost" }), "connects"],
    ["TLS turned off", () => uriWith(tls("off")), "TLS_FAILED"],
    ["a CA file that is missing", () => uriWith(tls("full", "absent")), "BAD_CONFIG"],
    ["a mistyped parameter", () => uriWith("sslmod=require"), "BAD_CONFIG"],
    ["a wrong password", () => uriWith("", { password: "other" }), "LOGIN_REFUSED"],
    ["no password", () => uriWith("", { password: "" }), "LOGIN_REFUSED"],
    ["no client certificate", () => uriWith("", { username: "holder", password: "" }), "LOGIN_REFUSED"],
  ])("%s", async (_, uri, expected) => expect(await outcomeOf(uri())).toBe(expected));

  test.runIf(engine === "mysql")("sessions keep their snapshot, whatever the server's default", async () => {
    const where = "id < 10 and @@transaction_isolation = 'REPEATABLE-READ'";
    expect((await diff({ sources: sourcesAt(uriWith()), where })).rows.unchanged).toBe(9);
  });

  test("a client certificate", async () => {
    const { path } = certificates();
    const search = `${words.cert}=${path("holder.crt")}&${words.key}=${path("holder.key")}`;
    expect(await outcomeOf(uriWith(search, { username: "holder", password: "" }))).toBe("connects");
  });

  test("the password is in no output of a run, a dry run or a failure", async () => {
    const runs = await Promise.all([
      runCommand([uriWith(), "a", "b", "--debug", "--json"]),
      runCommand([uriWith(), "a", "b", "--debug", "--dry-run"]),
      runCommand([uriWith(), "a", "nothing", "--debug", "-o", "jsonl"]),
      runCommand([uriWith("", { username: "nobody" }), "a", "b", "--debug"]),
    ]);
    expect(runs.map(({ status }) => status)).toEqual([2, 0, 1, 1]);
    expect(JSON.stringify(runs)).not.toMatch(/w(\/|%2F)rd/);
  });

  test.each(["hashdiff", "joindiff"] as const)(
    "a statement time-out makes %s take smaller slices",
    async (algorithm) => {
      await run(server(), limit(1000));
      onTestFinished(async () => void (await run(server(), limit(0))));
      // A scan of the whole table takes 1.2 seconds, whatever the machine.
      const [left, right] = sourcesAt(uriWith());
      const sources = [{ ...left, where: `case when id % 100 = 0 then ${pausing(engine, 0.04)} else true end` }, right];
      const log: string[] = [];
      const result = await diff({ sources, algorithm, onLog: (_, message) => log.push(message) });
      expect(result.rows).toEqual(EXPECTED);
      expect(log.join()).toContain("its slice is cut in two");
    },
  );

  test("a key with no order is sliced by its hash", async () => {
    await run(server(), limit(1000));
    onTestFinished(async () => void (await run(server(), limit(0))));
    // The pause stands for the work on each row, so it comes after the filters.
    const query = (table: string) =>
      `select concat('k', id) as k, concat(v, case when id % 100 = 0 then ${pausing(engine, 0.04)} else true end) as v from ${table}`;
    const [left, right] = ["a", "b"].map((table) => ({ database: uriWith(), query: query(table) }));
    const log: string[] = [];
    const result = await diff({
      sources: [left, right],
      key: ["k"],
      algorithm: "hashdiff",
      bisectionThreshold: 5000,
      onLog: (_, message) => log.push(message),
    });
    expect(result.rows).toEqual(EXPECTED);
    expect(log.join()).toContain("its slice is cut in two");
  });

  if (engine === "postgresql") {
    test("PG* variables fill in a bare URI, and a password file is read in silence", async () => {
      const place = { PGHOST: "127.0.0.1", PGPORT: String(server().port), PGDATABASE: database, PGUSER: "reader" };
      const trust = { PGSSLMODE: "verify-full", PGSSLROOTCERT: certificates().path("right.crt") };
      const PGPASSFILE = folder.write("pgpass", `*:*:*:reader:${PASSWORD.replace(":", "\\:")}\n`);
      chmodSync(PGPASSFILE, 0o600);
      const command = await runCommand(["postgres:///", "a", "b"], { env: { ...place, ...trust, PGPASSFILE } });
      expect(command).toMatchObject({ status: 2, stderr: "" });
      onTestFinished(() => void vi.unstubAllEnvs());
      for (const [name, value] of Object.entries({ ...place, ...trust, PGPASSWORD: PASSWORD })) vi.stubEnv(name, value);
      expect(await outcomeOf("postgresql://")).toBe("connects");
      vi.stubEnv("PGSSLROOTCERT", certificates().path("wrong.crt"));
      expect(await outcomeOf("postgresql://")).toBe("TLS_FAILED");
    });

    test("the root certificate in its usual place is checked under sslmode=require", async () => {
      onTestFinished(() => void vi.unstubAllEnvs());
      vi.stubEnv("HOME", folder.path("home"));
      for (const [authority, outcome] of Object.entries({ right: "connects", wrong: "TLS_FAILED" })) {
        folder.write("home/.postgresql/root.crt", readFileSync(certificates().path(`${authority}.crt`), "utf8"));
        expect(await outcomeOf(uriWith(tls("any")))).toBe(outcome);
      }
    });

    test("Prisma's client identity", async () => {
      const { path } = certificates();
      const files = ["-in", path("holder.crt"), "-inkey", path("holder.key"), "-out", path("holder.p12")];
      const openssl = await findProgram({ name: "openssl", conda: "openssl" });
      await execute(openssl, ["pkcs12", "-export", ...files, "-passout", "pass:pw"]);
      const search = `${prisma("right")}&sslidentity=${path("holder.p12")}&sslpassword=pw`;
      expect(await outcomeOf(uriWith(search, { username: "holder", password: "" }))).toBe("connects");
    });

    test("a query that a standby cancels for its recovery is tried again", async () => {
      // Each query that reads the gate sleeps, until replaying its change cancels that query.
      await run(server(), "create table gate as select 60 as seconds; grant select on gate to reader");
      const replica = await startPostgres({
        replicaOf: server(),
        settings: { ssl: "on", max_standby_streaming_delay: 0 },
      });
      onTestFinished(replica.stop);
      for (const algorithm of ["hashdiff", "joindiff"] as const) {
        await run(server(), "update gate set seconds = 60");
        await waitUntil("the gate is shut", async () => String(await run(replica, "table gate")) === "60");
        const log: string[] = [];
        const where = "id > 0 or (select pg_sleep(seconds) from gate) is not null";
        const sources = sourcesAt(uriWith("", { port: replica.port }));
        const comparing = diff({ sources, algorithm, where, onLog: (_, message) => log.push(message) });
        await waitUntil("the query runs", async () => (await run(replica, SLEEPING)).length > 0);
        await run(server(), "update gate set seconds = 0");
        await run(server(), "vacuum gate");
        await run(server(), "select pg_switch_wal()");
        expect((await comparing).rows).toEqual(EXPECTED);
        expect(log.join()).toMatch(/conflict with recovery.*Trying again/s);
      }
    });

    test("a read replica serves both algorithms", async () => {
      const replica = await startPostgres({ replicaOf: server(), settings: { ssl: "on" } });
      onTestFinished(replica.stop);
      expect(await run(replica, "select pg_is_in_recovery()")).toEqual([["t"]]);
      for (const algorithm of ["hashdiff", "joindiff"] as const) {
        expect((await diff({ sources: sourcesAt(uriWith("", { port: replica.port })), algorithm })).rows).toEqual(
          EXPECTED,
        );
      }
    });

    test("a server that restarts in mid-run gives the right answer", async () => {
      let restart: Promise<void> | undefined;
      const onLog = (_: string, message: string) => {
        if (message.includes("hashed")) restart ??= server().restart();
      };
      const where = `id > 0 or ${pausing(engine, 0.3)}`;
      const result = await diff({ sources: sourcesAt(uriWith()), algorithm: "hashdiff", where, onLog }).finally(
        () => restart,
      );
      expect(result.rows).toEqual(EXPECTED);
    });
  }

  test("a server that stops in mid-run makes the command exit 1", async () => {
    const { finished } = startCommand([uriWith(), "a", "a", "-w", `id > 0 or ${pausing(engine, 40)}`]);
    const busy =
      engine === "mysql" ? "select 1 from information_schema.processlist where state = 'User sleep'" : SLEEPING;
    await waitUntil("the query runs", async () => (await run(server(), busy)).length > 0);
    await server().crash();
    expect(await finished).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("Error: ") });
  });
});
