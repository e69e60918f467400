import { once } from "node:events";
import { createServer } from "node:https";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { makeCertificates } from "../../runtime/faults/certificates.js";
import { LOOPBACK } from "../../servers/daemon.js";

const require = createRequire(import.meta.url);
const [OK, FINISHED, COLUMN_BASED, STRING, PROTOCOL_V1] = [{ status: { statusCode: 0 } }, 2, 1, 7, 0xa501];

export const TENANT = "0b1c2d3e-tenant";
export const ENTRA_SECRET = "entra~secret";

/** A workspace that answers in the driver's own Thrift, from a script, and Microsoft Entra's token service. No SQL is run. */
export async function startDatabricks() {
  const { TBufferedTransport, TBinaryProtocol } = require("thrift");
  const { Processor } = require("@databricks/sql/thrift/TCLIService");
  const certificates = await makeCertificates();
  const state = { answer: (_statement: string): string[][] => [], bearers: new Set<string>(), grants: [] as object[] };
  const results: { rows: string[][]; first: string[] }[] = [];
  const handle = (id: number) => ({ guid: Buffer.alloc(16), secret: Buffer.from(String(id)) });
  const resultOf = ({ operationHandle }) => results[Number(String(operationHandle.operationId.secret))];
  const rowsOf = (request) => resultOf(request).rows;
  const places = (request) => [...resultOf(request).first.keys()];
  const calls = {
    OpenSession: () => ({ serverProtocolVersion: PROTOCOL_V1, sessionHandle: { sessionId: handle(0) } }),
    ExecuteStatement({ statement }) {
      const rows = [...state.answer(statement)];
      const operationId = handle(results.push({ rows, first: rows[0] ?? [""] }) - 1);
      return { operationHandle: { operationId, operationType: 0, hasResultSet: true } };
    },
    GetOperationStatus: () => ({ operationState: FINISHED, hasResultSet: true }),
    GetResultSetMetadata(request) {
      const typeDesc = { types: [{ primitiveEntry: { type: STRING } }] };
      const columns = places(request).map((place) => ({ columnName: `c${place}`, position: place + 1, typeDesc }));
      return { resultFormat: COLUMN_BASED, schema: { columns } };
    },
    FetchResults(request) {
      const column = (place: number) => ({ values: rowsOf(request).map((row) => row[place]), nulls: Buffer.alloc(8) });
      const columns = places(request).map((place) => ({ stringVal: column(place) }));
      // The driver asks until a page is empty.
      rowsOf(request).splice(0);
      return { hasMoreRows: false, results: { startRowOffset: 0, rows: [], columns } };
    },
    CloseOperation: () => ({}),
    CloseSession: () => ({}),
  };
  const processor = new Processor(
    Object.fromEntries(Object.entries(calls).map(([name, call]) => [name, (request) => ({ ...OK, ...call(request) })])),
  );

  const { "server.key": key, "server.crt": cert } = certificates.serverFiles;
  const server = createServer({ key, cert }, async (request, response) => {
    const body = await buffer(request);
    if (request.url === "/aad/auth")
      return response.writeHead(302, { location: `${origin}/${TENANT}/oauth2/authorize` }).end();
    if (request.url?.endsWith("/token")) {
      const form = Object.fromEntries(new URLSearchParams(String(body)));
      state.grants.push({ path: request.url, ...form });
      if (form.client_secret !== ENTRA_SECRET)
        return response
          .writeHead(401)
          .end(JSON.stringify({ error_description: "AADSTS7000215: Invalid client secret" }));
      const claims = Buffer.from(JSON.stringify({ exp: 2 ** 32 })).toString("base64url");
      return response.end(JSON.stringify({ access_token: `entra.${claims}.signed` }));
    }
    state.bearers.add(String(request.headers.authorization));
    const output = new TBinaryProtocol(new TBufferedTransport(undefined, (reply) => response.end(reply)));
    TBufferedTransport.receiver((input) => processor.process(new TBinaryProtocol(input), output))(body);
  }).listen(0, LOOPBACK);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const origin = `https://${LOOPBACK}:${port}`;
  async function stop() {
    server.closeAllConnections();
    await once(server.close(), "close");
    certificates.stop();
  }
  const settings = {
    driver: "databricks",
    host: LOOPBACK,
    port,
    http_path: "/sql",
    cert: certificates.path("right.crt"),
  };
  return { origin, settings, state, stop };
}
