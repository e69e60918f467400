import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { type Exchange, serveJson } from "../../support/loopback.js";

export const TAG_POLICIES = ["MASKING_POLICY", "PROJECTION_POLICY", "AGGREGATION_POLICY", "ROW_ACCESS_POLICY"];

const CHUNK_ROWS = 700;
/** A query with this in it runs until it is cancelled. */
export const ENDLESS = "/* endless */";
export const PASSWORD = "correct-horse";

// Enough of Snowflake's functions for integers and text. It exercises the adapter, and proves nothing of Snowflake's SQL.
const STAND_INS = `
  attach ':memory:' as SHOP; create schema SHOP."PUBLIC";
  create macro to_varchar(value) as value::varchar;
  create macro recollate(value, collation_name) as value;
  create macro to_number(hex, format) as ('0x' || hex)::bigint;
  create macro octet_length(value) as strlen(value)`;

const failure = (code: string, message: string, sqlState?: string) => ({
  success: false,
  code,
  message,
  data: { sqlState },
});

/** The part of Snowflake's protocol that its SDK uses, with DuckDB behind it. */
export async function startSnowflake() {
  const instance = await DuckDBInstance.create();
  async function run(statements: string) {
    const connection = await instance.connect();
    const result = await connection.runAndReadAll(statements).finally(() => connection.closeSync());
    return result.getRows().map((row) => row.map((cell) => (cell === null ? null : String(cell))));
  }
  await run(STAND_INS);

  const seen = { paths: [] as string[], logins: [], statements: [] as string[], aborted: [] as string[], chunks: 0 };
  const state = {
    refusal: undefined as Parameters<typeof failure> | undefined,
    isSilent: false,
    shortChunks: 0,
    secondFactor: undefined as (() => unknown) | undefined,
  };
  /** What the catalog says of policies, by a relation's quoted full name. A definition of null is refused. */
  const policies = { ddl: {} as Record<string, string | null>, tagged: {}, byTags: {}, mayApply: [] as string[] };
  const results = new Map();
  const described = async (relation: string) =>
    (await run(`describe ${relation}`)).map(([name, type, nullable, key]) => [
      ...[name, type === "VARCHAR" ? "VARCHAR(16777216)" : "NUMBER(38,0)", "COLUMN"],
      ...[nullable === "YES" ? "Y" : "N", null, key === "PRI" ? "Y" : "N"],
    ]);

  function answer(statement: string) {
    const [, kind, subject] = /^describe (table|result) (.*)/.exec(statement) ?? [];
    if (kind) return described(kind === "table" ? subject : results.get(subject.slice(1, -1)).statement);
    const [, lookUp, relation] =
      /(get_ddl|tag_references_all_columns|policy_references)\(.*?'(".*")'/.exec(statement) ?? [];
    if (lookUp === "get_ddl") {
      if (policies.ddl[relation] === null) throw new Error("Object does not exist, or operation cannot be performed.");
      return policies.ddl[relation]
        ? [[policies.ddl[relation]]]
        : described(relation).then(() => [["create or replace TABLE T (ID NUMBER);"]]);
    }
    if (lookUp === "policy_references")
      return (policies.byTags[relation] ?? []).filter(([, kind]) => policies.mayApply.includes(kind));
    if (lookUp) return (policies.tagged[relation] ?? []).map((column) => [column]);
    // Each kind of policy has a role of its name.
    if (statement === "show grants on account")
      return TAG_POLICIES.map((kind) => [null, `APPLY ${kind.replaceAll("_", " ")}`, "ACCOUNT", "ACME", "ROLE", kind]);
    const roles = [...statement.matchAll(/is_role_in_session\('(\w+)'\)/g)];
    if (roles.length > 0) return [roles.map(([, role]) => (policies.mayApply.includes(role) ? "1" : "0"))];
    if (statement.startsWith("alter session")) return [["Statement executed successfully."]];
    if (statement.startsWith("show terse databases")) return [[null, "SHOP"]];
    if (statement.includes("current_database()")) return [["SHOP", "PUBLIC"]];
    const tables = `(select database_name as table_catalog, schema_name as table_schema, table_name,
      'BASE TABLE' as table_type, estimated_size as row_count from duckdb_tables())`;
    const local = statement.replace('"SHOP".information_schema.tables', tables).replaceAll("collate(", "recollate(");
    return run(local.replaceAll("\\\\", "\\"));
  }

  async function query(statement: string, requestId: string, origin: string) {
    if (seen.aborted.includes(requestId)) return failure("000604", "SQL execution canceled", "57014");
    if (statement.includes(ENDLESS)) {
      results.set(requestId, { statement });
      return delay(50, { success: true, code: "333333", data: { getResultUrl: `/queries/${requestId}/result` } });
    }
    if (state.refusal && statement.includes(`"PUBLIC".`)) return failure(...state.refusal);
    const rows = await answer(statement);
    const queryId = randomUUID();
    results.set(queryId, { statement, rows });
    const chunks = [];
    for (let start = CHUNK_ROWS; start < rows.length; start += CHUNK_ROWS) {
      chunks.push({ url: `${origin}/chunks/${queryId}/${start}`, rowCount: Math.min(CHUNK_ROWS, rows.length - start) });
    }
    const rowtype = (rows[0] ?? [null]).map((_, index) => ({ name: `C${index}`, type: "text", nullable: true }));
    const sizes = { total: rows.length, returned: rows.length };
    return {
      success: true,
      data: { queryId, rowtype, rowset: rows.slice(0, CHUNK_ROWS), chunks, ...sizes, parameters: [] },
    };
  }

  async function route({ url, body, request, response }: Exchange) {
    const { pathname: path, searchParams, origin } = url;
    seen.paths.push(path);
    if (state.isSilent) return new Promise(() => {});
    if (path === "/oauth/token-request") {
      const form = new URLSearchParams(body);
      const isClient = request.headers.authorization === `Basic ${btoa("app:app-secret")}`;
      if (isClient && form.get("grant_type") === "refresh_token")
        return { access_token: `for-${form.get("refresh_token")}` };
      response.statusCode = 400;
      return { error: "invalid_client", message: "This is an invalid client." };
    }
    if (path === "/session/v1/login-request") {
      await state.secondFactor?.();
      seen.logins.push({ ...body.data, ...Object.fromEntries(searchParams) });
      if (!body.data.TOKEN && body.data.PASSWORD !== PASSWORD) {
        return failure("390100", "Incorrect username or password was specified.");
      }
      const tokens = {
        token: "session",
        masterToken: "master",
        validityInSeconds: 3600,
        masterValidityInSeconds: 3600,
      };
      const remembered = {
        idToken: body.data.SESSION_PARAMETERS.CLIENT_STORE_TEMPORARY_CREDENTIAL ? "remembered-id" : undefined,
        mfaToken:
          body.data.PASSCODE && body.data.SESSION_PARAMETERS.CLIENT_REQUEST_MFA_TOKEN ? "remembered-factor" : undefined,
      };
      return { success: true, data: { ...tokens, ...remembered, sessionId: 1, parameters: [] } };
    }
    if (path === "/queries/v1/query-request") {
      seen.statements.push(body.sqlText);
      return query(body.sqlText, searchParams.get("requestId"), origin).catch((error) =>
        failure("000904", `SQL compilation error:\n${error.message}`, "42000"),
      );
    }
    if (path === "/queries/v1/abort-request") seen.aborted.push(body.requestId);
    const [, resource, id, last] = path.split("/");
    if (last === "abort-request" && id !== "v1") seen.aborted.push(id);
    if (last === "result") return query(results.get(id).statement, id, origin);
    if (resource === "chunks") {
      seen.chunks += 1;
      const rows = results.get(id).rows.slice(Number(last), Number(last) + CHUNK_ROWS);
      if (state.shortChunks > 0) {
        state.shortChunks -= 1;
        rows.pop();
      }
      // Rows with no brackets around them, as cloud storage serves them.
      response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(JSON.stringify(rows).slice(1, -1)));
    }
    return { success: true };
  }

  const { port, stop } = await serveJson(route);
  return { port, seen, state, policies, run, stop: () => stop().then(() => instance.closeSync()) };
}
