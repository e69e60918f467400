import { resolve } from "node:path";
import { at, type DiffError } from "../../../adapters/errors.js";
import type { Request, Source } from "../../../conf/request.js";
import { digest } from "../../diff/resume/files.js";
import type { Result, RunResult, TableResult, Uncompared } from "../../model/result.js";
import { Secrets } from "../../runtime/secrets.js";
import { titleOf } from "../../source/open.js";

/** A run of the configuration: one comparison, or many tables. */
export interface RecordedRun extends Request {
  /** In the TOML file. */
  readonly name?: string;
  /** The result lists it among others, under its name. */
  readonly isOneOfSeveral?: boolean;
  /** Its settings for single tables. */
  readonly tables?: unknown;
}

/** A run that compared no table, and so proved nothing. */
type NoTables = Omit<Uncompared, "result"> & { readonly result: "inconclusive" };

/** What one run found of one table. History and metrics are both kept by these. */
export interface Check {
  /** The same from one time to the next. */
  readonly id: string;
  readonly run: RecordedRun;
  readonly table: string;
  readonly name: string;
  readonly found: TableResult | NoTables;
}

const hidden = (text: string) => new Secrets().hide(text);

/** What says which database it is. A new login or TLS setting must not start a new history. */
const PLACE_KEYS = [
  "driver",
  "host",
  "server_hostname",
  "account",
  "project",
  "port",
  "catalog",
  "database",
  "dbname",
  "dataset",
  "schema",
];

function placeOf(source: Source): unknown {
  const catalog = "file" in source && source.file.catalog;
  if (catalog)
    return [
      ["host", "port", "path", "warehouse", "prefix"].map((key) => String(catalog.settings[key] ?? "")),
      titleOf(source),
    ];
  if ("file" in source)
    return source.file.rows || source.file.path.includes("://") ? hidden(titleOf(source)) : resolve(source.file.path);
  const { database, relation } = source;
  const file = typeof database.filepath === "string" && resolve(database.filepath);
  return [PLACE_KEYS.map((key) => String(database[key] ?? "")), file, relation];
}

export const runId = ({ name, sources }: RecordedRun): string => digest([name, sources.map(placeOf)]);

/** The id of the check of a run's own sources. */
export const wholeRunId = (ofRun: string): string => digest([ofRun, undefined]);

export function sourceLabel(source: Source): string {
  if ("file" in source) return hidden(titleOf(source));
  const { driver, host, port, database, filepath } = source.database;
  const server = filepath ?? [[host, port].filter(Boolean).join(":"), database].filter(Boolean).join("/");
  return hidden([driver, server, titleOf(source)].filter(Boolean).join(" "));
}

/** A table's check. Without a table, it is that of the run's own sources. */
function checkOf(run: RecordedRun, found: Result | Check["found"], table?: string): Check {
  const title = hidden(titleOf(at(run.sources, 0)));
  const name = [run.name, table].filter((part) => part !== undefined).join("/") || title;
  return { id: digest([runId(run), table]), run, table: table ?? title, name, found: { name, ...found } };
}

/** The checks in a result, or in the error that took its place. */
export function checksIn(runs: readonly RecordedRun[], result: Result | RunResult | DiffError): Check[] {
  if (result instanceof Error)
    return runs.map((run) => checkOf(run, { name: "", result: "error", error: result.message, code: result.code }));
  if (result.format === "datadiff.result") return [checkOf(at(runs, 0), result)];
  const longestFirst = runs.toSorted((a, b) => (b.name?.length ?? 0) - (a.name?.length ?? 0));
  const checks = result.tables.flatMap((found) => {
    const run = longestFirst.find(
      ({ name, isOneOfSeveral }) => !isOneOfSeveral || `${found.name}/`.startsWith(`${name}/`),
    );
    if (!run || found.result === "ephemeral") return [];
    return checkOf(run, found, run.isOneOfSeveral ? found.name.slice(`${run.name}/`.length) || undefined : found.name);
  });
  const busy = new Set(checks.filter(({ found }) => found.result !== "new").map(({ run }) => run));
  const idle =
    result.nothing_compared !== undefined && result.result === "same" ? [] : runs.filter((run) => !busy.has(run));
  return [
    ...checks,
    ...idle.map((run) => checkOf(run, { name: "", result: "inconclusive", error: "No table was compared." })),
  ];
}

/** A table that an earlier time of a run had. */
export interface KnownTable {
  readonly id: string;
  readonly runId: string;
  readonly table: string;
  readonly name: string;
}

/** Where a run failed before it could list its tables, the failure is that of each one that it had. */
export const withKnownTables = (checks: readonly Check[], known: readonly KnownTable[]): Check[] =>
  checks.flatMap((check) => {
    const own = runId(check.run);
    const isOfWholeRun = check.found.result === "error" && check.id === wholeRunId(own);
    const tables = isOfWholeRun ? known.filter((table) => table.runId === own) : [];
    return tables.length > 0 ? tables.map(({ id, table, name }) => ({ ...check, id, table, name })) : check;
  });
