import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { reasonOf } from "../../../adapters/errors.js";
import { usage } from "../../../conf/request.js";
import { type Config, loadConfig } from "../../../conf/toml.js";
import { DARK, LIGHT } from "../../output/report/html/style.js";
import { Secrets } from "../../runtime/secrets.js";
import { amount, shareOf } from "../cli/progress.js";
import { type Actions, actionsFor } from "./actions.js";
import { failureOf } from "./blame.js";
import { download, fileNameOf, formatsFor } from "./downloads.js";
import { EXPLORE, explore } from "./explore.js";
import { Forms } from "./forms.js";
import { admit, Refusal, readQuestion } from "./guard.js";
import type { Message, Question } from "./protocol.js";
import { Runs } from "./runs.js";
import { usualStateFolder } from "./stored.js";
import { inPageWords } from "./words.js";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
  "cross-origin-resource-policy": "same-origin",
  "content-type": "text/plain; charset=utf-8",
};

const PROGRESS_MS = 100;

function loadAssets(): Map<string, [type: string, body: string]> {
  // The build puts the page beside this module's bundle.
  const built = (name: string) => readFileSync(new URL(`ui/${name}`, import.meta.url), "utf8");
  const palette = `:root { ${LIGHT} }\n@media (prefers-color-scheme: dark) { :root { ${DARK} } }\n`;
  return new Map([
    ["", ["text/html", built("index.html")]],
    ["page.js", ["text/javascript", built("page.js")]],
    ["page.css", ["text/css", palette + built("page.css")]],
  ]);
}

/** Answers in lines of JSON: progress and logs as they come, and then the answer or a failure. */
async function perform(
  action: Actions[keyof Actions],
  draft: Question,
  config: () => Config,
  response: ServerResponse,
  signal: AbortSignal,
) {
  const send = (message: Message<unknown>) => void response.write(`${JSON.stringify(message)}\n`);
  const { verbose, debug } = draft.options;
  let last = { at: 0, task: "", isAmidTables: false };
  response.writeHead(200, { "content-type": "application/x-ndjson" }).flushHeaders();
  try {
    const answer = await action(draft, config(), {
      signal,
      onLog: (level, log) =>
        (debug || level === "notice" || (verbose && level === "info")) &&
        send({ log: level === "debug" ? log : inPageWords(log) }),
      onProgress(progress) {
        const { task, unit } = progress;
        const isTooSoon = task === last.task && unit !== "tables" && Date.now() - last.at < PROGRESS_MS;
        if (isTooSoon || (last.isAmidTables && unit !== "tables")) return;
        last = { at: Date.now(), task, isAmidTables: unit === "tables" && shareOf(progress) !== 1 };
        send({ step: { task, amount: amount(progress), share: shareOf(progress) } });
      },
    });
    send({ answer });
  } catch (error) {
    send({ failure: await failureOf(error, draft, config, { signal }) });
  }
  response.end();
}

const notFound = () => new Refusal(404, "There is nothing here. Only the reports of the latest runs are kept.");

/** Answers for `runs/ID/NAME`: the report that the page shows, or a file to save. */
async function sendReport(
  runs: Runs,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
  signal: AbortSignal,
) {
  const [, id = "", name] = path.split("/");
  const run = await runs.find(id);
  if (run && name === EXPLORE) return explore(run, request, response, signal);
  const format = run && formatsFor(run.hasRows).find((one) => fileNameOf(one) === name);
  if (!run || !format) throw notFound();
  response.setHeader("content-disposition", "attachment").setHeader("content-type", "application/octet-stream");
  await download(run, format, (chunks) => pipeline(chunks, response), signal);
}

export interface UiServer {
  /** With the token, without which nothing is served. */
  readonly address: string;
  /** Cancels what is running. */
  close(): Promise<void>;
}

export async function serve({
  port,
  conf,
  state = usualStateFolder(),
}: {
  port: number;
  conf?: string;
  state?: string;
}): Promise<UiServer> {
  // Read anew each time, so that an edit needs no restart.
  const config = () => loadConfig(conf);
  config(); // a bad file is refused now, and not on the page
  const token = randomBytes(24).toString("hex");
  const assets = loadAssets();
  const [runs, forms] = [await Runs.open(state), await Forms.open(state)];
  const actions = new Map(
    Object.entries(actionsFor(runs, forms, conf)).map(([name, action]) => [`api/${name}`, action]),
  );
  const pending = new Set<Promise<void>>();

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    const path = admit(request, token);
    // Hanging up is how the page cancels, so closing its tab cancels too.
    const hangUp = new AbortController();
    response.on("close", () => response.writableFinished || hangUp.abort());
    const [action, asset] = [actions.get(path), assets.get(path)];
    const { method } = request;
    if (method === "POST" && action)
      await perform(action, await readQuestion(request), config, response, hangUp.signal);
    else if (method === "GET" && path.startsWith("runs/"))
      await sendReport(runs, path, request, response, hangUp.signal);
    else if (method === "GET" && asset) response.setHeader("content-type", `${asset[0]}; charset=utf-8`).end(asset[1]);
    else throw notFound();
  }

  const server = createServer((request, response) => {
    const work = respond(request, response).catch((error) => {
      // A download that breaks off must not look whole.
      if (response.headersSent) response.destroy();
      else if (error instanceof Refusal) response.writeHead(error.status).end(error.message);
      else response.writeHead(500, HEADERS).end(new Secrets().cleanse(error).message);
    });
    pending.add(work);
    void work.finally(() => pending.delete(work));
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error) => {
    throw usage(`Port ${port} cannot be used: ${reasonOf(error)}`, "Give another --port, or none for a free one.");
  });
  return {
    address: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    async close() {
      server.close().closeAllConnections();
      await Promise.all(pending);
    },
  };
}
