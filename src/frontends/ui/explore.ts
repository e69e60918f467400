import { existsSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { parseRunOptions } from "../../../conf/request.js";
import type { AnyResult } from "../../model/events.js";
import { MOST_EMBEDDED, PAGE } from "../../output/report/deliver.js";
import { csvHeader, csvLines } from "../../output/report/explorer/entry.js";
import { exploredOf } from "../../output/report/explorer/prepare.js";
import { parseQuery } from "../../output/report/explorer/query.js";
import { buildStore, STORE_FILE, Store } from "../../output/report/explorer/store.js";
import { comparisonsIn } from "../../output/report/listing.js";
import { loadSaved } from "../../output/report/saved/load.js";
import { withRuntime } from "../../runtime/runtime.js";

/** A finished run whose differences are on disk. */
export interface Explorable {
  readonly result: AnyResult;
  /** The path of its report in the format `jsonl`. */
  readonly events: string;
  /** The run's own folder. The first query adds a file to it, which later ones read, after a restart too. */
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

/** By the path of the store. Builds take turns, so one that is cancelled is taken up by the next request. */
const turns = new Map<string, Promise<unknown>>();

function inTurn(path: string, work: () => Promise<void>): Promise<void> {
  const turn = (turns.get(path) ?? Promise.resolve()).then(work, work).finally(() => {
    if (turns.get(path) === turn) turns.delete(path);
  });
  turns.set(path, turn);
  return turn;
}

/** Answers a GET with the run's report, and that report's own requests with a page or a file of differences. */
export async function explore(
  { result, events, folder }: Explorable,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  const asked = new URL(request.url ?? "", "http://localhost").searchParams;
  if (!asked.has("answer")) {
    const { servedHtml } = await import("../../output/report/html/index.js");
    response.setHeader("content-type", "text/html; charset=utf-8").setHeader("content-security-policy", POLICY);
    return void response.end(servedHtml(result));
  }
  response.setHeader("access-control-allow-origin", "null").setHeader("cross-origin-resource-policy", "cross-origin");
  const part = Number(asked.get("part"));
  const comparison = comparisonsIn(result)[part];
  if (!comparison) return void response.writeHead(404).end("This result has no such table.");
  const [table, path] = [exploredOf(comparison), join(folder, STORE_FILE)];
  const query = parseQuery(table, asked);
  await withRuntime(parseRunOptions({}), { signal }, async ({ scratch }) => {
    await inTurn(path, async () => (existsSync(path) ? undefined : buildStore(scratch, result, events, path)));
    const store = new Store(scratch, path, part);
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
export async function* savedReport({
  result,
  events,
  boundsLists,
}: Omit<Explorable, "folder">): AsyncGenerator<string> {
  const { htmlReport } = await import("../../output/report/html/index.js");
  const saved = boundsLists ? undefined : (await loadSaved(events, 0)).listings;
  yield* htmlReport.draw({ result, outcomes: [], saved, embedded: saved && MOST_EMBEDDED }, PAGE);
}
