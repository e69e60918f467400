import type { EventEmitter } from "node:events";
import { Readable } from "node:stream";
import driver, { type Connection, type FieldPacket } from "mysql2";
import type { Row } from "../contract.js";

/** The parts of the driver's packet and query objects that we rely on. */
interface Packet {
  readonly buffer: Buffer;
  readonly end: number;
  offset: number;
  isEOF(): boolean;
  eofWarningCount(): number;
  readLengthCodedNumber(): number | null;
}

interface Command extends EventEmitter {
  row(packet: Packet, connection: Connection): unknown;
}

const Query = (driver as unknown as { createQuery(query: string): object }).createQuery("")
  .constructor as new (options: {
  sql: string;
}) => Command;

/** Hands over each row's packet. The driver's own rows cost several times as much, and hide the warning count. */
class PacketQuery extends Query {
  warnings = 0;

  constructor(
    sql: string,
    private readonly onRow: (packet: Packet) => void,
  ) {
    super({ sql });
  }

  /** Gives the method that takes the next packet. */
  override row(packet: Packet, connection: Connection): unknown {
    if (!packet.isEOF()) {
      this.onRow(packet);
      return this.row;
    }
    this.warnings = packet.eofWarningCount();
    return super.row(packet, connection);
  }
}

export interface Outcome {
  readonly fields: FieldPacket[];
  /** MySQL answers some failures with a NULL or a cut value and only a warning. */
  readonly warnings: number;
}

function readPackets(connection: Connection, query: string, onRow: (packet: Packet) => void): Promise<Outcome> {
  const command = new PacketQuery(query, onRow);
  let fields: FieldPacket[] = [];
  return new Promise<Outcome>((resolve, reject) => {
    // A lost socket is reported to the connection, not to a query without a callback; at once, if it is lost already.
    connection.once("error", reject);
    command.on("error", reject).on("fields", (described) => (fields = described ?? []));
    command.on("end", () => {
      connection.off("error", reject);
      resolve({ fields, warnings: command.warnings });
    });
    (connection as Connection & { addCommand(command: Command): void }).addCommand(command);
  });
}

export async function readRows(connection: Connection, query: string): Promise<Outcome & { rows: Row[] }> {
  const rows: Row[] = [];
  const outcome = await readPackets(connection, query, (packet) => {
    const row: (string | null)[] = [];
    while (packet.offset < packet.end) {
      const length = packet.readLengthCodedNumber();
      row.push(length === null ? null : packet.buffer.toString("utf8", packet.offset, packet.offset + length));
      packet.offset += length ?? 0;
    }
    rows.push(row);
  });
  return { ...outcome, rows };
}

/** Most results are small, so chunks start small and grow. */
const [FIRST_CHUNK_BYTES, CHUNK_BYTES] = [1 << 14, 1 << 18];
const [TAB, LINE_FEED, BACKSLASH, NULL_MARK] = Buffer.from("\t\n\\N") as unknown as [number, number, number, number];

/** For each byte, the letter that follows a backslash in its place, or 0. */
const ESCAPES = new Uint8Array(256);
for (const pair of ["\\\\", "\tt", "\nn", "\rr"]) ESCAPES[pair.charCodeAt(0)] = pair.charCodeAt(1);

/** Copies one row into the spool's text format, and returns where it ends. */
function transcribe(packet: Packet, chunk: Buffer, start: number): number {
  const { buffer } = packet;
  let end = start;
  while (packet.offset < packet.end) {
    const length = packet.readLengthCodedNumber();
    if (length === null) {
      chunk[end++] = BACKSLASH;
      chunk[end++] = NULL_MARK;
    }
    const stop = packet.offset + (length ?? 0);
    for (let index = packet.offset; index < stop; index++) {
      const byte = buffer[index] as number;
      const letter = ESCAPES[byte];
      if (letter) chunk[end++] = BACKSLASH;
      chunk[end++] = letter || byte;
    }
    packet.offset = stop;
    chunk[end++] = TAB;
  }
  chunk[end - 1] = LINE_FEED;
  return end;
}

/** Takes chunks in the spool's text format. `rows` is asked once they are all taken. */
export type Sink<T> = (chunks: Readable, rows: () => number) => Promise<T>;

export async function streamRows<T>(
  connection: Connection,
  query: string,
  sink: Sink<T>,
): Promise<Outcome & { taken: T }> {
  const chunks = new Readable({ highWaterMark: 4 * CHUNK_BYTES, read: () => connection.resume() });
  let chunk = Buffer.allocUnsafe(FIRST_CHUNK_BYTES);
  let used = 0;
  let rows = 0;
  const reading = readPackets(connection, query, (packet) => {
    const most = 3 * (packet.end - packet.offset); // a NULL is one byte here and three there
    if (used + most > chunk.length) {
      const hasRoom = used === 0 || chunks.push(chunk.subarray(0, used));
      chunk = Buffer.allocUnsafe(Math.max(Math.min(2 * chunk.length, CHUNK_BYTES), most));
      used = 0;
      if (!hasRoom) connection.pause();
    }
    used = transcribe(packet, chunk, used);
    rows += 1;
  });
  reading
    .then(
      () => {
        if (used > 0) chunks.push(chunk.subarray(0, used));
        chunks.push(null);
      },
      (error) => chunks.destroy(error),
    )
    .finally(() => connection.resume());
  const taken = await sink(chunks, () => rows);
  return { ...(await reading), taken };
}
