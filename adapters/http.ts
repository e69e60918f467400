import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { text } from "node:stream/consumers";
import { rootCertificates } from "node:tls";
import { driverError, engineError, isTlsError } from "./errors.js";

// The calls that a login makes to a token service.

const TIMEOUT_MS = 30_000;

export interface Call {
  readonly headers?: Record<string, string>;
  /** With one, the call is a POST. */
  readonly body?: string;
  /** A further authority to trust. */
  readonly ca?: string;
}

/** Goes through HTTPS_PROXY, and follows no redirect. */
export async function callService(label: string, url: URL, { headers, body, ca }: Call = {}) {
  const isSecure = url.protocol === "https:";
  const { httpsAgent } = await import("./files/storage/agent.js");
  const agent = isSecure ? httpsAgent(ca && [...rootCertificates, ca].join("\n")) : undefined;
  const method = body === undefined ? "GET" : "POST";
  try {
    const options = { method, headers, agent: agent ?? false, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const request = (isSecure ? secureRequest : plainRequest)(url, options).end(body);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    return { status: response.statusCode ?? 0, location: response.headers.location, body: await text(response) };
  } catch (error) {
    const remedy = `Check that ${url.host} can be reached.`;
    throw driverError(isTlsError(error) ? "TLS_FAILED" : "CONNECT_FAILED", label, error, remedy);
  } finally {
    agent?.destroy();
  }
}

export function jsonIn(body: string): Record<string, string | undefined> {
  try {
    return { ...JSON.parse(body) };
  } catch {
    return {};
  }
}

/** An OAuth access token. `remedy` is for a refusal. */
export async function requestToken(
  label: string,
  url: URL,
  { form, remedy, ...call }: Omit<Call, "body"> & { form: Record<string, string>; remedy: string },
): Promise<string> {
  const headers = { ...call.headers, "content-type": "application/x-www-form-urlencoded" };
  const { status, body } = await callService(label, url, { ...call, headers, body: String(new URLSearchParams(form)) });
  const { access_token, error_description, message, error } = jsonIn(body);
  if (access_token) return access_token;
  const reason = error_description ?? message ?? error ?? `${url.host} answered with status ${status}`;
  throw status >= 500
    ? engineError("CONNECT_FAILED", label, reason)
    : driverError("LOGIN_REFUSED", label, reason, remedy);
}
