import type { Connection as Client, RowStatement } from "snowflake-sdk";
import { batchReader, inBatches, type Running } from "../batches.js";
import { closingOnFailure, NEVER, withinConnectTimeout } from "../cancel.js";
import { columnsFrom, sessionOver } from "../catalog.js";
import type { Connect } from "../contract.js";
import { at, classifier, codeOf, type DiffError, driverError, engineError } from "../errors.js";
import { sql, text } from "../sql.js";
import { catalog } from "./catalog.js";
import { columnType, snowflake as dialect } from "./dialect.js";
import { logIn, logOut } from "./login.js";
import { connectionOptions } from "./settings.js";

// An account or a user can have other defaults: a cap that cuts results short, or JSON that prints two values alike.
const SET_UP = sql`alter session set
  timezone = 'UTC', quoted_identifiers_ignore_case = false, multi_statement_count = 1, abort_detached_query = true,
  rows_per_resultset = 0, strict_json_output = false`;

const WAREHOUSE_REMEDY = "Name a warehouse that this role may use, with ?warehouse=NAME.";

const errorCode = classifier({ STATEMENT_TIMEOUT: /^000630$/, ACCESS_DENIED: /^003001$/, VALUE_TOO_LARGE: /^100078$/ });

function translate(label: string, cause: unknown): DiffError {
  const code = codeOf(cause);
  // The detail of a compilation error is on its second line.
  const message = (cause instanceof Error ? cause.message : String(cause)).replaceAll("\n", " ");
  if (code === "000606") return driverError("BAD_CONFIG", label, message, WAREHOUSE_REMEDY);
  const isFromEngine = Boolean((cause as { sqlState?: string }).sqlState) && !/^(39|40)\d{4}$/.test(code);
  return engineError(errorCode(code, isFromEngine ? "QUERY_FAILED" : "CONNECTION_LOST"), label, message);
}

function start(client: Client, sqlText: string): Running {
  let statement: RowStatement;
  const finished = new Promise<void>((resolve, reject) => {
    statement = client.execute({ sqlText, complete: (error) => (error ? reject(error) : resolve()) });
  });
  async function* batches() {
    await finished;
    let missing = statement.getNumRows();
    for await (const batch of inBatches(statement.streamRows())) {
      missing -= batch.length;
      yield batch;
    }
    if (missing > 0) throw new Error(`${missing} rows of a result did not arrive.`);
  }
  return {
    batches: batches(),
    cancel: () => new Promise((resolve) => statement.cancel(resolve)),
    columns: async (ask) => columnsFrom(await ask(sql`describe result ${text(statement.getQueryId())}`), columnType),
  };
}

export const connect: Connect = async (settings, context) => {
  const options = connectionOptions(settings);
  const label = `snowflake ${[options.account, options.database, options.schema].filter(Boolean).join("/")}`;
  // Snowflake runs a session's queries side by side, so one login serves them all.
  const client = await logIn(options, label, context);
  const close = () => logOut(client);
  const failure = (error: unknown) => translate(label, error);
  const reader = batchReader({ label, dialect, context, failure, start: (query) => start(client, query) });
  const setUp = reader
    .rows(SET_UP, NEVER)
    .then(() => reader.rows(sql`select current_database(), current_schema()`, NEVER));
  const defaults = withinConnectTimeout(label, context.connectTimeoutMs, setUp).then((rows) => at(rows, 0));
  const [database, schema] = (await closingOnFailure(defaults, close)).map((name) => name ?? undefined);
  const session = sessionOver(reader, catalog, { label, database, schema });
  return { engine: "snowflake", label, dialect, billsByScan: true, session: async () => session, close };
};
