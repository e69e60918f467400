import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { LOOPBACK } from "../servers/daemon.js";

export interface CatalogEntry {
  /** The text of its metadata file, whose snapshot ids no double holds. */
  readonly metadata: string;
  /** More of the answer, for a client that asks for vended credentials or not. */
  more?(isDelegated: boolean): object | Promise<object>;
}

export const CLIENT = { user: "reader", password: "s3cr3t/of+client" };

/**
 * A stand-in for an Iceberg REST catalog, written from its specification. It is below /api/catalog, has one warehouse
 * with a prefix, demands a token, and lists two tables on a page.
 */
export async function startCatalog() {
  /** By the levels of the namespace and the name, joined by slashes. */
  const tables = new Map<string, CatalogEntry>();
  const tokens = new Set(["fixed-token"]);
  const requests: string[] = [];
  const overrides: Record<string, string> = { prefix: "stores/main" };
  const failures: number[] = [];
  const error = (code: number, message: string): [number, object] => [code, { error: { code, message, type: "E" } }];

  function logIn(form: URLSearchParams): [number, object] {
    const [grant, user, password] = ["grant_type", "client_id", "client_secret"].map((name) => form.get(name));
    if (grant !== "client_credentials" || user !== CLIENT.user || password !== CLIENT.password)
      return [401, { error: "invalid_client", error_description: `No client has the secret ${password}` }];
    const token = `issued-token-${requests.length}`;
    tokens.add(token);
    return [200, { access_token: token, token_type: "bearer", expires_in: 3600 }];
  }

  async function answer({ pathname, searchParams }: URL, isDelegated: boolean): Promise<[number, object | string]> {
    if (pathname === "/api/catalog/v1/config")
      return searchParams.get("warehouse") === "main" ? [200, { defaults: {}, overrides }] : error(400, "No warehouse");
    const [, levels, name] =
      /^\/api\/catalog\/v1\/stores\/main\/namespaces\/([^/]+)\/tables(?:\/([^/]+))?$/.exec(pathname) ?? [];
    if (!levels) return error(404, "No route");
    const namespace = levels.split(overrides["namespace-separator"] ?? "%1F").map(decodeURIComponent);
    const start = `${namespace.join("/")}/`;
    const names = [...tables.keys()].flatMap((key) => (key.startsWith(start) ? key.slice(start.length) : []));
    if (names.length === 0) return error(404, "No namespace");
    if (name === undefined) {
      const end = Number(searchParams.get("pageToken")) + 2;
      const identifiers = names.slice(end - 2, end).map((one) => ({ namespace, name: one }));
      return [200, { identifiers, "next-page-token": end < names.length ? String(end) : null }];
    }
    const table = tables.get(start + decodeURIComponent(name));
    if (!table) return error(404, "No table");
    const more = JSON.stringify({ config: {}, ...(await table.more?.(isDelegated)) });
    return [200, `{"metadata":${table.metadata},${more.slice(1)}`];
  }

  const server = createServer(async (request, response) => {
    const url = new URL(String(request.url), "http://catalog");
    const token = request.headers.authorization?.replace(/^Bearer /, "") ?? "";
    const isDelegated = /vended-credentials/.test(String(request.headers["x-iceberg-access-delegation"]));
    const failure = failures.shift();
    requests.push(url.pathname);
    const [status, body] = failure
      ? error(failure, `Not now, ${token}`)
      : url.pathname === "/api/catalog/v1/oauth/tokens"
        ? logIn(new URLSearchParams(await text(request)))
        : tokens.has(token)
          ? await answer(url, isDelegated)
          : error(401, `Nobody has ${token}`);
    response.writeHead(status, { "content-type": "application/json" });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, LOOPBACK).unref(), "listening");
  const { port } = server.address() as AddressInfo;
  const uriWith = (login: string, more = "") =>
    `iceberg://${login}${LOOPBACK}:${port}/api/catalog?ssl=false&warehouse=main${more}`;
  return {
    tables,
    tokens,
    requests,
    overrides,
    /** Statuses for the next requests. */
    failures,
    address: `http://${LOOPBACK}:${port}/api/catalog`,
    uriWith,
    uri: uriWith("", "&token=fixed-token"),
    stop: () => server.close().closeAllConnections(),
  };
}

export type Catalog = Awaited<ReturnType<typeof startCatalog>>;
