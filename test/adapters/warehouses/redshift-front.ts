import { createHash } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { LOOPBACK } from "../../servers/daemon.js";

const [TLS_REQUEST, PROTOCOL] = [80877103, 196608];
const OWN_SETTINGS = /\b(enable_case_sensitive_\w+|describe_field_name_in_uppercase|query_group)\b/g;

/** What a PostgreSQL database needs to stand in. */
export const redshiftStandIns = (database: string) => `alter database ${database} set standard_conforming_strings = off;
  alter database ${database} set redshift.enable_case_sensitive_identifier = off;
  alter database ${database} set redshift.enable_case_sensitive_super_attribute = off;
  create function strtol(text, int) returns bigint return ('x' || lpad($1, 16, '0'))::bit(64)::bigint;
  -- The worst that the guide allows: blind to trailing spaces, and to NULL.
  create function sha2(text, int) returns text
    return encode(sha256(convert_to(rtrim(coalesce($1, '')), 'UTF8')), 'hex');
  create view svv_all_tables as
    select table_catalog as database_name, table_schema as schema_name, table_name from information_schema.tables`;

const word = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
const sized = (text: string) => Buffer.concat([word(text.length), Buffer.from(text)]);
const message = (type: string, body: Buffer) => Buffer.concat([Buffer.from(type), word(body.length + 4), body]);
const sha256 = (...parts: (Buffer | string)[]) =>
  parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();

/** PostgreSQL behind Redshift's own settings and, if `state.password` is set, its SHA-256 login. */
export async function startRedshift(upstreamUri: string) {
  const upstream = new URL(upstreamUri);
  const state = {
    password: undefined as string | undefined,
    /** The kind of login to ask for. */
    request: 13,
    wake: () => {},
    users: [] as string[],
  };
  const sockets = new Set<Socket>();
  const tracked = (socket: Socket) => {
    sockets.add(
      socket
        .setNoDelay()
        .on("error", () => {})
        .on("close", () => sockets.delete(socket)),
    );
    return socket;
  };

  function serve(client: Socket) {
    let [arrived, startUp, server]: [Buffer, Buffer?, Socket?] = [Buffer.alloc(0)];
    function passOn(first: Buffer) {
      server = tracked(connect(Number(upstream.port), upstream.hostname));
      client.on("close", () => server.end());
      server.pipe(client);
      server.write(first);
    }
    function greet(packet: Buffer) {
      if (packet.readInt32BE(4) === TLS_REQUEST) return client.write("N");
      if (packet.readInt32BE(4) !== PROTOCOL) return passOn(packet);
      state.wake();
      const fields = packet.toString("latin1", 4).replace(/(?<=user\0)[^\0]+/, (user) => {
        state.users.push(user);
        return decodeURIComponent(upstream.username);
      });
      startUp = Buffer.concat([word(fields.length + 4), Buffer.from(fields, "latin1")]);
      if (state.password === undefined) return passOn(startUp);
      const request = message("R", Buffer.concat([word(state.request), word(0), sized("salt"), sized("nonce")]));
      // In two pieces, as a network may deliver it.
      client.write(request.subarray(0, 11), () => setImmediate(() => client.write(request.subarray(11))));
    }
    function relay(type: string, body: Buffer) {
      if (server) {
        const renamed = () => Buffer.from(body.toString("latin1").replace(OWN_SETTINGS, "redshift.$1"), "latin1");
        return server.write(message(type, "QP".includes(type) ? renamed() : body));
      }
      const expected = sha256(sha256(state.password, "salt"), "nonce", body.subarray(40));
      if (type === "d" && body.subarray(4, 36).equals(expected)) return passOn(startUp);
      client.end(message("E", Buffer.from("SFATAL\0C28000\0Mpassword authentication failed\0\0")));
    }
    client.on("data", (chunk: Buffer) => {
      arrived = Buffer.concat([arrived, chunk]);
      for (;;) {
        const start = startUp ? 1 : 0;
        const end = arrived.length < start + 4 ? Infinity : start + arrived.readInt32BE(start);
        if (arrived.length < end) return;
        if (startUp) relay(arrived.toString("latin1", 0, 1), arrived.subarray(5, end));
        else greet(arrived.subarray(0, end));
        arrived = arrived.subarray(end);
      }
    });
  }

  const listener = createServer((client) => serve(tracked(client))).listen(0, LOOPBACK);
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  const login = upstream.password ? `${upstream.username}:${upstream.password}` : upstream.username;
  async function stop() {
    for (const socket of sockets) socket.destroy();
    await once(listener.close(), "close");
  }
  return { uri: `redshift://${login}@${LOOPBACK}:${port}${upstream.pathname}`, state, stop };
}
