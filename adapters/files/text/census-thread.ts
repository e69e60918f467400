import { on } from "node:events";
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { type Census, type CensusRequest, takeCensus } from "./census.js";

/** A smaller file is read before a thread has started. */
const FEWEST_BYTES = 16 * 2 ** 20;
/** Only the build has it. */
const WORKER = new URL("./census-worker.js", import.meta.url);

/** Of large files. */
let underWay = 0;

/** A large file gets a thread of its own, so that the sources are read side by side. */
export async function censusInPlace(
  given: CensusRequest,
  signal: AbortSignal,
  onRead: (bytes: number) => void,
): Promise<Census | undefined> {
  const { size } = await stat(given.path);
  const { indexing, width } = given;
  // Each cell takes at least the byte that ends it.
  const mostRecords = Math.ceil(Math.min(indexing?.mostRecords ?? 0, size / width));
  const request = { ...given, indexing: indexing && { ...indexing, mostRecords } };
  if (size < FEWEST_BYTES || !existsSync(WORKER)) return takeCensus(request, signal, onRead);
  // A thread takes time to start, so the second of two files is read on this one.
  underWay += 1;
  return (underWay === 2 ? takeCensus : onThread)(request, signal, onRead).finally(() => (underWay -= 1));
}

async function onThread(
  request: CensusRequest,
  signal: AbortSignal,
  onRead: (bytes: number) => void,
): Promise<Census | undefined> {
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(WORKER, { workerData: request, execArgv: [] });
  try {
    for await (const [message] of on(worker, "message", { signal })) {
      if (typeof message !== "number") return message;
      onRead(message);
    }
  } catch (error) {
    await worker.terminate();
    signal.throwIfAborted();
    throw error;
  }
}
