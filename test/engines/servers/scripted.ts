import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { LOOPBACK } from "../../servers/daemon.js";

// Just enough of two wire protocols for the real drivers to log in, read text and cancel. No SQL is run.

export type Answer =
  { rows: (string | null)[][]; types?: number[] } | { error: string; code: number | string } | "never";

export interface Script {
  answer(query: string): Answer;
  refusesLogin: boolean;
  /** SQL Server asks for a Microsoft Entra token, and keeps those that it gets. */
  asksForToken?: boolean;
  tokens?: string[];
  readonly queries: string[];
  logins: number;
  cancels: number;
}

const bytes = (...parts: (Buffer | number[])[]) => Buffer.concat(parts.map((part) => Buffer.from(part)));

function whole(value: number, size: number, order: "LE" | "BE"): Buffer {
  const buffer = Buffer.alloc(size);
  buffer[`writeInt${order}`](value, 0, size);
  return buffer;
}

/** `handler` gets what has arrived, and gives how many bytes it used: none, until a message is whole. */
async function serve(handler: (socket: Socket, script: Script) => (arrived: Buffer) => number) {
  const script: Script = { answer: () => ({ rows: [] }), refusesLogin: false, queries: [], logins: 0, cancels: 0 };
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket.on("error", () => {}).on("close", () => sockets.delete(socket)));
    const take = handler(socket, script);
    let arrived = Buffer.alloc(0);
    socket.on("data", (chunk) => {
      arrived = bytes(arrived, chunk);
      for (let used = take(arrived); used > 0; used = take(arrived)) arrived = arrived.subarray(used);
    });
  }).listen(0, LOOPBACK);
  await once(server, "listening");
  const drop = () => [...sockets].map((socket) => socket.destroy());
  const stop = () => drop() && once(server.close(), "close");
  return { port: (server.address() as AddressInfo).port, script, sockets, drop, stop };
}

function ask(script: Script, query: string): Answer {
  script.queries.push(query);
  return script.answer(query);
}

const le = (value: number, size: number) => whole(value, size, "LE");
const be = (value: number, size: number) => whole(value, size, "BE");
const wide = (text: string) => Buffer.from(text, "utf16le");
const token = (type: number, body: Buffer) => bytes([type], le(body.length, 2), body);
const done = (status: number) => bytes([0xfd], le(status, 2), Buffer.alloc(10));
const tdsError = (code, message: string) =>
  bytes(token(0xaa, bytes(le(code, 4), [1, 14], le(message.length, 2), wide(message), [0, 0], le(1, 4))), done(2));

/** It names the token service and the resource. */
function tokenRequest(): Buffer {
  const [service, resource] = [wide("https://login.test/acme"), wide("https://database.test/")];
  const places = bytes([1], le(service.length, 4), le(22, 4), [2], le(resource.length, 4), le(22 + service.length, 4));
  const body = bytes(le(2, 4), places, service, resource);
  return bytes([0xee], le(body.length, 4), body);
}

function tdsRows(rows: (string | null)[][]): Buffer {
  const width = rows[0]?.length ?? 1;
  const nvarchar = bytes(le(0, 4), le(1, 2), [0xe7], le(8000, 2), [0x09, 0x04, 0xd0, 0x00, 0x34, 0]);
  const cell = (value: string | null) => (value === null ? le(-1, 2) : bytes(le(value.length * 2, 2), wide(value)));
  const body = Buffer.concat(rows.map((row) => bytes([0xd1], ...row.map(cell))));
  return bytes([0x81], le(width, 2), ...Array(width).fill(nvarchar), body, done(0));
}

/** SQL Server's protocol, TDS 7.4, without encryption. */
export const startTds = () =>
  serve((socket, script) => {
    function send(message: Buffer) {
      for (let start = 0; start < message.length; start += 4088) {
        const part = message.subarray(start, start + 4088);
        socket.write(bytes([4, start + 4088 >= message.length ? 1 : 0], be(part.length + 8, 2), [0, 0, 1, 0], part));
      }
    }
    let message = Buffer.alloc(0);
    function reply(type: number) {
      if (type === 0x12) return send(bytes([1], be(6, 2), be(1, 2), [0xff, 2]));
      if (type === 0x10 && script.asksForToken) return send(tokenRequest());
      if (type === 0x08) script.tokens?.push(message.toString("utf16le", 8));
      if (type === 0x10 || type === 0x08) {
        script.logins += 1;
        const features = type === 0x08 ? bytes([0xae, 2], le(0, 4), [0xff]) : [];
        const accepted = bytes(token(0xad, bytes([1, 0x74, 0, 0, 4, 0, 16, 0, 0, 0])), features, done(0));
        return send(script.refusesLogin ? tdsError(18456, "Login failed for user.") : accepted);
      }
      if (type === 0x06) {
        script.cancels += 1;
        send(done(2));
        return send(done(0x20));
      }
      const query = message.subarray(message.readUInt32LE(0)).toString("utf16le");
      if (query.includes("set ansi_nulls")) return send(done(0));
      const answer = ask(script, query);
      if (answer !== "never") send("error" in answer ? tdsError(answer.code, answer.error) : tdsRows(answer.rows));
    }
    return (arrived) => {
      const length = arrived.length >= 8 ? arrived.readUInt16BE(2) : Infinity;
      if (arrived.length < length) return 0;
      message = bytes(message, arrived.subarray(8, length));
      if (arrived[1] & 1) {
        reply(arrived[0]);
        message = Buffer.alloc(0);
      }
      return length;
    };
  });

const framed = (type: string, ...parts: (Buffer | number[])[]) =>
  bytes(Buffer.from(type), be(bytes(...parts).length + 4, 4), ...parts);
const ended = (text: string) => Buffer.from(`${text}\0`);
const READY = framed("Z", Buffer.from("I"));
const verticaError = (code, message: string) =>
  framed("E", ended("SERROR"), ended(`C${code}`), ended(`M${message}`), [0]);

function verticaRows(rows: (string | null)[][], types = (rows[0] ?? [null]).map(() => 9)): Buffer {
  const field = (type: number, index: number) =>
    bytes(ended(`c${index}`), Buffer.alloc(11), be(type, 4), be(-1, 2), be(1, 2), be(0, 2), be(-1, 4), be(0, 2));
  const cell = (value: string | null) =>
    value === null ? be(-1, 4) : bytes(be(Buffer.byteLength(value), 4), Buffer.from(value));
  const body = Buffer.concat(rows.map((row) => framed("D", be(row.length, 2), ...row.map(cell))));
  return bytes(framed("T", be(types.length, 2), be(0, 4), ...types.map(field)), body, framed("C", ended("")));
}

const [CANCEL_REQUEST, TLS_REQUEST] = [80877102, 80877103];

/** Vertica's protocol, without TLS. */
export const startVertica = () =>
  serve((socket, script) => {
    let isIn = false;
    function greet(request: number) {
      if (request === TLS_REQUEST) return socket.write("N");
      if (request === CANCEL_REQUEST) {
        script.cancels += 1;
        return socket.end();
      }
      script.logins += 1;
      isIn = !script.refusesLogin;
      if (isIn) return socket.write(bytes(framed("R", be(0, 4)), framed("K", be(7, 4), be(9, 4)), READY));
      return socket.end(verticaError("28000", "Invalid username or password"));
    }
    function reply(query: string) {
      const answer = query.startsWith("set ") ? { rows: [] } : ask(script, query);
      if (answer === "never") return;
      socket.write(
        bytes(
          "error" in answer ? verticaError(answer.code, answer.error) : verticaRows(answer.rows, answer.types),
          READY,
        ),
      );
    }
    return (arrived) => {
      const start = isIn ? 1 : 0;
      const length = arrived.length >= start + 4 ? start + arrived.readInt32BE(start) : Infinity;
      if (arrived.length < length) return 0;
      if (!isIn) greet(arrived.readInt32BE(4));
      else if (arrived.toString("latin1", 0, 1) === "Q") reply(arrived.toString("utf8", 5, length - 1));
      else socket.end();
      return length;
    };
  });
