import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { DiffError, reasonOf } from "../../../adapters/errors.js";
import { metricsOf } from "./metrics.js";
import type { Status } from "./status.js";

const PLAIN = "text/plain; charset=utf-8";

async function answer(path: string | undefined, status: Status): Promise<[code: number, type: string, body: string]> {
  if (path === "/metrics") {
    const metrics = metricsOf(status);
    return [200, metrics.contentType, await metrics.metrics()];
  }
  if (path !== "/health" && path !== "/healthz") return [404, PLAIN, "There are /metrics and /health.\n"];
  const health = status.health();
  return [health === "ok" ? 200 : 503, PLAIN, `${health}\n`];
}

/** Serves a watch's metrics and its health check. */
export async function serveStatus({ host, port }: { host: string; port: number }, status: Status) {
  const server = createServer(async (request, response) => {
    const [code, type, body] = await answer(request.url?.split("?")[0], status);
    response.writeHead(code, { "content-type": type }).end(body);
  });
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new DiffError("USAGE", {
      problem: `The metrics cannot be served: ${reasonOf(cause)}`,
      remedy: "Give --metrics a free port, on an address of this machine.",
      cause,
    });
  });
  return {
    address: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
