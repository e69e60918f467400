import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { draftSchema } from "./draft.js";
import { isExplorerQuery } from "./explore.js";
import type { Question } from "./protocol.js";

const questionSchema = draftSchema.extend({ subject: z.string().optional() });
const MOST_BYTES = 1024 * 1024;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Lets in only the page itself, and gives the path that follows the token. */
export function admit(request: IncomingMessage, token: string): string {
  const { headers, method, url = "", socket } = request;
  // Checking Host stops DNS rebinding, by which another site's pages would get our origin.
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!hosts.includes(headers.host ?? ""))
    throw new Refusal(403, "This page is served to 127.0.0.1 and localhost only.");
  const isOwn = headers.origin === `http://${headers.host}` || isExplorerQuery(request);
  if ((method !== "GET" || headers.origin !== undefined) && !isOwn) {
    throw new Refusal(403, "Requests from other pages are refused.");
  }
  const [, given = "", path = ""] = /^\/([^/]*)\/([^?]*)/.exec(url) ?? [];
  const [offered, wanted] = [Buffer.from(given), Buffer.from(token)];
  if (offered.length !== wanted.length || !timingSafeEqual(offered, wanted)) {
    throw new Refusal(403, "Open the whole address that datadiff ui printed.");
  }
  return path;
}

export async function readQuestion(request: IncomingMessage): Promise<Question> {
  const { "content-type": type, "content-length": length } = request.headers;
  if (type !== "application/json") throw new Refusal(415, "A request must be JSON.");
  // Node reads no more than the stated length, so checking it is enough.
  if (length === undefined) throw new Refusal(411, "A request must state its length.");
  if (Number(length) > MOST_BYTES) throw new Refusal(413, "A request may be 1 MB at most. Give a file by its path.");
  const { data } = questionSchema.safeParse(await json(request).catch(() => undefined));
  if (!data) throw new Refusal(400, "The request is not a form of this page.");
  return data;
}
