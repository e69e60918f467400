import type { Job, QueryResultsOptions, TableRow } from "@google-cloud/bigquery";
import { batchReader, type Running, textRow, writingBy } from "../batches.js";
import { cancellable } from "../cancel.js";
import type { Connect, Context, Session } from "../contract.js";
import { DiffError } from "../errors.js";
import { charge } from "./billing.js";
import { describe, listTables } from "./catalog.js";
import { bigquerySettings, openClient } from "./client.js";
import { bigquery as dialect } from "./dialect.js";
import { translate } from "./failures.js";
import { dryRun, type Project, submit } from "./jobs.js";

/** The server also ends a page at about 10 MB. */
const PAGE_ROWS = 50_000;

const estimate = async (project: Project, query: string) =>
  Number((await dryRun(project, query)).totalBytesProcessed ?? 0);

function start(project: Project, context: Context, statement: string): Running {
  const { maxBytesBilled: limit } = context;
  let job: Promise<Job> | undefined;
  let isCancelled = false;
  async function* batches() {
    if (limit !== undefined) charge(context, project.label, await estimate(project, statement), limit);
    if (isCancelled) return;
    // The server's own cap holds for one job, and covers tables whose size a dry run cannot tell.
    const cap = Math.min(limit ?? Infinity, project.settings.mostBytesPerJob ?? Infinity);
    job = submit(project, statement, cap === Infinity ? {} : { maximumBytesBilled: String(Math.floor(cap)) });
    let next: QueryResultsOptions | null | undefined = {};
    while (next) {
      const options: QueryResultsOptions = { ...next, autoPaginate: false, skipParsing: true, maxResults: PAGE_ROWS };
      const page = await (await job).getQueryResults(options);
      next = page[1];
      yield (page[0] as TableRow[]).map(({ f = [] }) => textRow(f.map(({ v }) => v)));
    }
  }
  async function cancel() {
    isCancelled = true;
    await (await job)?.cancel();
  }
  return { batches: batches(), cancel };
}

export const connect: Connect = async (given, context) => {
  const settings = bigquerySettings(given);
  const label = `bigquery ${settings.project}${settings.dataset ? `/${settings.dataset}` : ""}`;
  const project = { client: await openClient(settings, label, context.connectTimeoutMs), settings, label };
  const failure = (error: unknown) => translate(label, error);
  const reader = batchReader({ label, dialect, context, failure, start: (query) => start(project, context, query) });
  const call = <T>(signal: AbortSignal, request: () => Promise<T>) =>
    cancellable(signal, request).catch((error) => {
      throw signal.aborted || error instanceof DiffError ? error : failure(error);
    });
  const session: Session = {
    ...reader,
    write: writingBy(reader.rows),
    describe: (relation, signal) => call(signal, () => describe(project, relation)),
    listTables: (schema, signal) => call(signal, () => listTables(project, schema)),
    estimateBytes: (query, signal) => call(signal, () => estimate(project, query.render(dialect))),
    close: async () => {},
  };
  return { engine: "bigquery", label, dialect, billsByScan: true, session: async () => session, close: async () => {} };
};
