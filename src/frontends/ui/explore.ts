import { existsSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { parseRunOptions } from "../../../conf/request.js";
import type { AnyResult } from "../../model/events.js";
import { differingRows } from "../../model/result.js";
import { deliver, MOST_EMBEDDED, PAGE, type Target } from "../../output/report/deliver.js";
import { csvHeader, csvLines } from "../../output/report/explorer/entry.js";
import { exploredOf } from "../../output/report/explorer/prepare.js";
import { parseQuery } from "../../output/report/explorer/query.js";
import { buildStore, STORE_FILE, Store } from "../../output/report/explorer/store.js";
import { comparisonsIn, listedIn } from "../../output/report/listing.js";
import { withRuntime } from "../../runtime/runtime.js";
import type { Scratch } from "../../runtime/scratch.js";

/** A finished run whose differences are on disk. */
export interface Explorable {
  readonly result: AnyResult;
  /** The path of its report in the format `jsonl`. */
  readonly events: string;
  /** The run's own folder. Its first view adds a file to it, which queries read, after a restart too. */
  readonly folder: string;
  /** As in the run's options: `samples` or `summary` was given. */
  readonly boundsLists?: boolean;
}

/** The last part of the address that `explore` answers at. */
export const EXPLORE = "explore";

/** The sandbox keeps the report from acting as the page. Its frame must allow scripts and downloads too. */
const POLICY = "sandbox allow-scripts allow-modals allow-downloads; frame-ancestors 'self'";

/** A sandbox has no origin to name, so the guard must let this one request in without. It still needs the token. */
export const isExplorerQuery = ({ method, url = "", headers }: IncomingMessage): boolean =>
  method === "GET" &&
  headers.origin === "null" &&
  url.includes("?") &&
  url.split("?")[0]?.endsWith(`/${EXPLORE}`) === true;

const PROGRESS_MS = 250;

const withScratch = (signal: AbortSignal, work: (scratch: Scratch) => Promise<void>) =>
  withRuntime(parseRunOptions({}), { signal }, ({ scratch }) => work(scratch));

/** By the run's folder. Builds take turns, so one that is cancelled is taken up by the next request. */
const builds = new Map<string, { turn?: Promise<void>; count: number }>();

/** The path of the run's store, which is built if it is not there yet. */
async function indexOf({ result, events, folder }: Explorable, scratch: Scratch): Promise<string> {
  const path = join(folder, STORE_FILE);
  const build = builds.get(folder) ?? { count: 0 };
  const onCount = (count: number) => void Object.assign(build, { count });
  const work = async () => (existsSync(path) ? undefined : buildStore(scratch, result, events, path, onCount));
  const turn = (build.turn ?? Promise.resolve()).then(work, work);
  builds.set(folder, Object.assign(build, { turn }));
  await turn.finally(() => build.turn === turn && builds.delete(folder));
  return path;
}

/** Builds the store, and meanwhile answers with lines that say how many percent are done. */
async function prepare(run: Explorable, response: ServerResponse, signal: AbortSignal): Promise<void> {
  const all = comparisonsIn(run.result).reduce((sum, table) => sum + differingRows(table), 0);
  const tell = () => {
    const build = builds.get(run.folder);
    if (build) response.write(`${Math.floor((99 * build.count) / all)}\n`);
  };
  const timer = setInterval(tell, PROGRESS_MS);
  await withScratch(signal, async (scratch) => void (await indexOf(run, scratch))).finally(() => clearInterval(timer));
  response.end();
}

/** Answers a GET with the run's report, and that report's own requests with a page or a file of differences. */
export async function explore(
  run: Explorable,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const asked = new URL(request.url ?? "", "http://localhost").searchParams;
  if (!asked.has("answer")) {
    const { servedHtml } = await import("../../output/report/html/index.js");
    response.setHeader("content-type", "text/html; charset=utf-8").setHeader("content-security-policy", POLICY);
    return void response.end(servedHtml(run.result));
  }
  response.setHeader("access-control-allow-origin", "null").setHeader("cross-origin-resource-policy", "cross-origin");
  if (asked.get("answer") === "progress") return prepare(run, response, signal);
  const part = Number(asked.get("part"));
  const comparison = comparisonsIn(run.result)[part];
  if (!comparison) return void response.writeHead(404).end("This result has no such table.");
  const table = exploredOf(comparison);
  const query = parseQuery(table, asked);
  await withScratch(signal, async (scratch) => {
    const store = new Store(scratch, await indexOf(run, scratch), part);
    if (asked.get("answer") !== "csv") {
      const page = JSON.stringify(await store.page(query));
      return void response.setHeader("content-type", "application/json").end(page);
    }
    const name = encodeURIComponent(`${table.name ?? "datadiff"}-differences.csv`).replaceAll("'", "%27");
    response.setHeader("content-disposition", `attachment; filename*=UTF-8''${name}`);
    response.setHeader("content-type", "text/csv; charset=utf-8");
    await pipeline(async function* () {
      yield csvHeader(table);
      for await (const entries of store.all(query)) yield csvLines(table, entries);
    }, response);
  });
}

/** The run's HTML report as a file to keep, with its differences inside. */
export async function savedReport(run: Explorable, write: Target["write"], signal: AbortSignal): Promise<void> {
  const { result, boundsLists } = run;
  await withScratch(signal, (scratch) => {
    const saved = comparisonsIn(result).map((table, part) => ({
      ...listedIn(table),
      async *differences() {
        yield* new Store(scratch, await indexOf(run, scratch), part).firstOfEachKind(MOST_EMBEDDED);
      },
    }));
    const findings = { result, outcomes: [], saved, embedded: boundsLists ? 0 : MOST_EMBEDDED };
    return deliver(findings, [{ format: "html", screen: PAGE, write }]);
  });
}
