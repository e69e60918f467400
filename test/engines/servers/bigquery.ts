import { setTimeout as delay } from "node:timers/promises";
import { type Exchange, serveJson } from "../../support/loopback.js";
import { startGoogleSql } from "./googlesql.js";

/** The API's names for the reference engine's type numbers. */
const TYPE_NAMES = {
  ...{ 2: "INTEGER", 5: "BOOLEAN", 7: "FLOAT", 8: "STRING", 9: "BYTES", 10: "DATE", 17: "RECORD", 19: "TIMESTAMP" },
  ...{ 20: "TIME", 21: "DATETIME", 23: "NUMERIC", 24: "BIGNUMERIC", 26: "JSON", 27: "INTERVAL" },
};

function fieldOf(name: string, { typeKind, arrayType, structType }) {
  if (arrayType) return { ...fieldOf(name, arrayType.elementType), mode: "REPEATED" };
  const fields = structType?.field.map(({ fieldName, fieldType }) => fieldOf(fieldName, fieldType));
  return { name, type: TYPE_NAMES[typeKind], mode: "NULLABLE", fields };
}

const schemaOf = (columns, declared = {}) => ({
  fields: columns.map(({ name, type }) => ({ ...fieldOf(name, type), ...declared[name] })),
});

const PAGE_ROWS = 1000;
export const BYTES_PER_ROW = 100;
/** A query with this in it runs until it is cancelled. */
export const ENDLESS = "/* endless */";

class Refusal extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** The part of BigQuery's REST API that the adapter uses, and Google's token services, over the reference engine. */
export async function startBigQuery() {
  const engine = await startGoogleSql();
  const tables = new Map();
  const jobs = new Map();
  const state = {
    tokens: [] as string[],
    jobFailures: [] as string[],
    scopes: [] as string[],
    refusal: undefined as ConstructorParameters<typeof Refusal> | undefined,
  };

  /** A table once for each time that a query reads it. */
  const scansOf = (query: string) =>
    [...query.matchAll(/`([\w-]+\.\w+\.[^`]+)`/g)].flatMap(([, name]) => tables.get(name) ?? []);
  // The reference engine has no picoseconds, so text stands in for them.
  const withPicoseconds = (query: string) =>
    query.replaceAll("TIMESTAMP(12)", "STRING").replace(/format_timestamp\('[^']*%E12S', (.*?), 'UTC'\)/g, "$1");
  const run = (query: string, given) =>
    engine
      .query(withPicoseconds(query), [...new Map(given.map((table) => [table.name, table])).values()])
      .catch((error) => {
        throw new Refusal(400, "invalidQuery", error.details);
      });

  async function insert({ jobReference, configuration }) {
    const { query, maximumBytesBilled } = configuration.query;
    const scans = scansOf(query);
    const bytes = scans.reduce((sum, { rows }) => sum + rows.length * BYTES_PER_ROW, 0);
    const reference = { location: "US", ...jobReference };
    if (configuration.dryRun) {
      const { columns } = await run(
        query,
        scans.map((table) => ({ ...table, rows: [] })),
      );
      const read = scans.flatMap((table) => table.reads?.map((name) => tables.get(name)) ?? table);
      if (read.some((table) => table.needsFilter) && !/\bwhere\b/.test(query))
        throw new Refusal(400, "invalidQuery", "Cannot query over table without a filter");
      const referencedTables = read
        .map(({ name }) => name.split("."))
        .map(([projectId, datasetId, tableId]) => ({ projectId, datasetId, tableId }));
      const totalBytesProcessed = read.some((table) => table.hasRowPolicy) ? undefined : String(bytes);
      const statistics = { totalBytesProcessed, query: { schema: schemaOf(columns), referencedTables } };
      return { jobReference: reference, status: { state: "DONE" }, statistics };
    }
    const result = () => run(query, scans);
    const job = { ...reference, configuration, query, maximumBytesBilled, bytes, result, polls: 0, isCancelled: false };
    jobs.set(reference.jobId, Object.assign(job, { scans: scans.map(({ name }) => name) }));
    return { jobReference: reference, status: { state: "RUNNING" } };
  }

  async function results(job, { searchParams }: URL) {
    if (searchParams.get("location") !== job.location) throw new Refusal(404, "notFound", "Not found: Job");
    if (job.isCancelled) throw new Refusal(499, "stopped", "Job execution was cancelled: User requested cancellation");
    if (job.query.includes(ENDLESS)) return delay(50, { jobComplete: false });
    if (job.polls++ === 0) return { jobComplete: false };
    const failure = scansOf(job.query).length > 0 && state.jobFailures.shift();
    if (failure) throw new Refusal(400, failure, "The job failed.");
    job.done ??= job.result();
    const { columns, rows } = await job.done;
    const start = Number(searchParams.get("pageToken") ?? 0);
    const page = rows.slice(start, start + PAGE_ROWS).map(({ cell }) => ({
      f: cell.map((value) => ({ v: value.value ? String(value[value.value]) : null })),
    }));
    const pageToken = start + PAGE_ROWS < rows.length ? String(start + PAGE_ROWS) : undefined;
    return { jobComplete: true, schema: schemaOf(columns), rows: page.length > 0 ? page : undefined, pageToken };
  }

  function catalog(project: string, [dataset, , table, policies]: string[], { searchParams }: URL) {
    const paths = [...tables.keys()].map((name) => name.split(".")).filter((path) => path[0] === project);
    if (!dataset)
      return {
        datasets: [...new Set(paths.map((path) => path[1]))].map((datasetId) => ({ datasetReference: { datasetId } })),
      };
    const ids = paths.filter((path) => path[1] === dataset).map((path) => path[2]);
    if (ids.length === 0 || (table && !ids.includes(table))) throw new Refusal(404, "notFound", "Not found");
    const found = tables.get(`${project}.${dataset}.${table}`);
    if (found?.isHidden || (policies && !found.listsPolicies)) throw new Refusal(403, "accessDenied", "Access Denied");
    if (policies) return found.hasRowPolicy ? { rowAccessPolicies: [{ filterPredicate: "true" }] } : {};
    if (table) return found.metadata;
    const start = Number(searchParams.get("pageToken") ?? 0);
    const page = ids.slice(start, start + 10).map((tableId) => ({ tableReference: { tableId } }));
    return { tables: page, nextPageToken: start + 10 < ids.length ? String(start + 10) : undefined };
  }

  function route({ url, request, body }: Exchange) {
    const bearer = request.headers.authorization?.replace("Bearer ", "") ?? "";
    if (url.pathname === "/sts") {
      const form = new URLSearchParams(body);
      return { access_token: `for-${form.get("subject_token") ?? form.get("refresh_token")}`, expires_in: 3600 };
    }
    const [, account] = /serviceAccounts\/(.+):generateAccessToken/.exec(url.pathname) ?? [];
    if (account) state.scopes = body.scope;
    if (account) return { accessToken: `${bearer}-as-${account}`, expireTime: "2999-01-01T00:00:00Z" };
    state.tokens.push(bearer);
    if (state.refusal) throw new Refusal(...state.refusal);
    const [project, resource, ...rest] = url.pathname.split("/").slice(4).map(decodeURIComponent);
    if (resource === "datasets") return catalog(project, rest, url);
    if (resource === "queries") return results(jobs.get(rest[0]), url);
    if (rest[1] !== "cancel") return insert(body);
    jobs.get(rest[0]).isCancelled = true;
    return {};
  }

  const { origin, stop } = await serveJson(async (exchange) => {
    try {
      return await route(exchange);
    } catch (error) {
      const { code = 400, reason = "invalid", message } = error as Refusal;
      exchange.response.statusCode = code;
      return { error: { code, message, errors: [{ reason, message }] } };
    }
  });

  return {
    origin,
    state,
    jobs,
    /** `declared` adds to the schema's fields, by name, what a query's result does not tell. A view `reads` tables. */
    async createTable(
      name: string,
      select: string,
      { declared = {}, key = undefined as string[] | undefined, ...traits } = {},
    ) {
      const { columns, rows } = await engine.query(select);
      const tableConstraints = key && { primaryKey: { columns: key } };
      const metadata = { schema: schemaOf(columns, declared), numRows: String(rows.length), tableConstraints };
      const stored = traits.storedAs && { schema: schemaOf((await engine.query(traits.storedAs)).columns) };
      tables.set(name, {
        name,
        columns,
        rows,
        ...traits,
        metadata: { ...metadata, type: traits.reads ? "VIEW" : "TABLE", ...stored },
      });
    },
    async stop() {
      await stop();
      await engine.stop();
    },
  };
}
