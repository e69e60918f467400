import { expect, test } from "vitest";
import { connect } from "../../../adapters/duckdb/connection.js";
import { duckdb } from "../../../adapters/duckdb/dialect.js";
import { engineError } from "../../../adapters/errors.js";
import { registerAdapter } from "../../../adapters/registry.js";
import { sql } from "../../../adapters/sql.js";
import { parseRunOptions } from "../../../conf/request.js";
import { diff, doctor } from "../../../src/index.js";
import { withRuntime } from "../../../src/runtime/runtime.js";
import { diagnose } from "../../../src/workflows/doctor/doctor.js";
import { shareableVersion } from "../../../src/workflows/doctor/shareable.js";
import { changeUri } from "../../servers/clients.js";
import { runCommand } from "../../support/command.js";
import { useDatabase } from "../../support/databases.js";

const server = useDatabase("postgresql");

/** DuckDB, with something changed in its connection. */
function register(engine: string, change: (connection) => object) {
  const load = async () => async (_, context) => {
    const connection = await connect({ driver: "duckdb" }, context);
    return { ...connection, engine, ...change(connection) };
  };
  registerAdapter({ engine, title: engine, tested: "not run", load });
  return { driver: engine };
}

async function findings(status: string, faults: object) {
  const settings = register("faulty", () => ({ dialect: { ...duckdb, ...faults } }));
  const { checks } = await withRuntime(parseRunOptions({}), {}, (runtime) => diagnose(runtime, settings));
  return checks.filter((check) => check.status === status).map(({ name }) => name);
}

test("the command prints a short report that names no host or database", async () => {
  const { status, stdout } = await runCommand(["doctor", server.uri]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^\d\d ok/m);
  expect(stdout.split("\n").length).toBeLessThan(12);
  expect(stdout).toMatch(/Engine: postgresql, PostgreSQL [\d.]+ \(/);
  for (const part of [server.name, new URL(server.uri).host]) expect(stdout).not.toContain(part);
});

test.each([[[]], [["--json"]]])("a refused login is reported without its names: %j", async (flags) => {
  const uri = changeUri(server.uri, { username: "ada_lovelace", password: "hunter2", pathname: "payroll" });
  const { status, stdout, stderr } = await runCommand(["doctor", uri, ...flags]);
  expect(status).toBe(1);
  expect(stdout).toMatch(/LOGIN_REFUSED 28\w+: /);
  expect(stderr).toContain("--debug");
  const { hostname, port } = new URL(uri);
  for (const part of ["ada", "hunter2", "payroll", hostname, port].map((part) => new RegExp(`\\b${part}`)))
    expect(stdout.replace("adapter", "") + stderr).not.toMatch(part);
  if (flags.length > 0) expect(JSON.parse(stdout).checks).toMatchObject([{ name: "connection", status: "failed" }]);
});

test("--debug gives the whole error", async () => {
  const { stderr } = await runCommand(["doctor", changeUri(server.uri, { pathname: "payroll" }), "--debug"]);
  expect(stderr).toContain('database "payroll" does not exist');
});

test("a driver's error keeps its code and our function, and none of the names that only the server knows", async () => {
  const message = `function md5(text) does not exist for user 'grace'@'10.1.2.3' on node7.corp.example:5439,
    table hr.salaries, column "limit date", role SQL_ADMIN, token=eyJhbGciOi, value 4111111111111111 (Müller) in database`;
  const cause = Object.assign(new Error(message.replace(/\s+/g, " ")), { code: "42883" });
  const refusing = (session) => (query, signal) =>
    query.render(duckdb).includes("md5(")
      ? Promise.reject(engineError("QUERY_FAILED", "leaky at db.internal", cause))
      : session.rows(query, signal);
  const settings = register("leaky", (connection) => ({
    session: () => connection.session().then((session) => ({ ...session, rows: refusing(session) })),
  }));
  const { checks } = await doctor({ database: { ...settings, database: "database" } });
  expect(checks.find(({ name }) => name === "integers").detail).toBe(
    "the checksum is not the reference's: QUERY_FAILED 42883: … at … function md5(text) does not exist for user … on …, " +
      "table …, column …, role …, value … (…) in …",
  );
});

test.each([
  ["PostgreSQL 17.2 (Acme build 4) on db7.acme.example, compiled by gcc 12.2.0", "PostgreSQL 17.2"],
  ["PostgreSQL 8.0.2 on i686-pc-linux-gnu, Redshift 1.0.77467", "PostgreSQL 8.0.2, Redshift 1.0.77467"],
  ["10.11.6-MariaDB-acme-prod-10.0.0.5", "MariaDB 10.11.6"],
  ["Microsoft SQL Server 2019 (RTM) - 15.0.2000.5 (X64)", "SQL Server 2019 15.0.2000.5"],
  ["Vertica Analytic Database v24.1.0-0", "Vertica 24.1.0"],
  ["434", "434"],
  ["proxy at 10.0.0.5", null],
])("of the banner %s, only the product and its version are kept", (banner, kept) => {
  expect(shareableVersion(banner)).toBe(kept);
});

test("the command takes no table", async () => {
  expect(await runCommand(["doctor", server.uri, "orders"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no table"),
  });
});

test("a cast that loses digits fails", async () => {
  const text = (value, type) =>
    duckdb.text(type.kind === "time" ? sql`cast(left(${value}::text, 12) as time)` : value, type);
  expect(await findings("failed", { text })).toEqual(["times"]);
});

test("a comparison that ignores case fails", async () => {
  const exactText = (value) => sql`lower(${value})`;
  expect(await findings("failed", { exactText })).toEqual([
    "text that looks like NULL",
    "case, accents and trailing spaces",
  ]);
});

test("a sum that rounds is slow, not wrong", async () => {
  const exactSum = (value) => sql`sum(${value}::double)::hugeint`;
  expect(await findings("slow", { exactSum })).toContain("checksums past 64 bits");
});

test.each(["auto", "joindiff"] as const)(
  "a column that its engine cannot hash is fetched under %s",
  async (algorithm) => {
    const database = register("unhashing", (connection) => ({
      async session() {
        const session = await connection.session();
        async function describe(relation, signal) {
          const table = await session.describe(relation, signal);
          const marked = (column) => ({ ...column, type: { ...column.type, fetchOnly: column.name === "body" } });
          return { ...table, columns: table.columns.map(marked) };
        }
        return { ...session, describe };
      },
    }));
    const sources = ["'a'", "if(id = 5, 'b', 'a')"].map((body) => ({
      database,
      query: `select id, ${body} as body from range(2000) t(id)`,
    }));
    const result = await diff({ sources, key: ["id"], algorithm });
    expect(result).toMatchObject({
      algorithm: "hashdiff",
      rows: { changed: 1, unchanged: 1999 },
      cost: { rows_fetched: 4000 },
    });
    expect(result.warnings.join()).toContain("No checksum can be taken of body");
  },
);
