import { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import type { Client } from "pg";

/** Sees the server's bytes before the driver does, and gives those that the driver is to read. */
export type Interceptor = (chunk: Buffer, stream: Duplex) => Buffer;

/** The driver's parser throws on a message that it does not know, where nobody could catch it. This fails the client. */
export function guarded(client: Client, intercept: Interceptor = (chunk) => chunk): Client {
  const connection = client.connection as unknown as { attachListeners(stream: EventEmitter): void };
  const attach = connection.attachListeners.bind(connection);
  connection.attachListeners = (stream: Duplex) => {
    const parsed = new EventEmitter();
    attach(parsed);
    stream.on("data", (chunk: Buffer) => {
      try {
        parsed.emit("data", intercept(chunk, stream));
      } catch (error) {
        stream.destroy(error as Error);
      }
    });
  };
  return client;
}
