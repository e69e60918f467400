import { on } from "node:events";
import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { DiffError, internalError } from "../errors.js";

/** A smaller file is read before a thread has started. */
const FEWEST_BYTES = 16 * 2 ** 20;

type OnRead = (bytes: number) => void;

/** One pass over a file. */
interface Pass<Request, Answer> {
  /** Its thread's script posts the bytes read so far, and then the answer. Only the build has those. */
  readonly name: "census" | "json";
  readonly path: string;
  run(request: Request, signal: AbortSignal, onRead: OnRead): Promise<Answer>;
  readonly request: Request;
}

/** Of large files. */
let underWay = 0;

/** A large file gets a thread of its own, so that the sources are read side by side. */
export async function runPass<Request, Answer>(
  { name, path, run, request }: Pass<Request, Answer>,
  signal: AbortSignal,
  onRead: OnRead,
): Promise<Answer> {
  const script = new URL(`./${name}-worker.js`, import.meta.url);
  if ((await stat(path)).size < FEWEST_BYTES || !existsSync(script)) return run(request, signal, onRead);
  // A thread takes time to start, so the second of two files is read on this one.
  underWay += 1;
  const reading = underWay === 2 ? run(request, signal, onRead) : onThread<Answer>(script, request, signal, onRead);
  return reading.finally(() => (underWay -= 1));
}

/** An error keeps its fields on the way from a thread, but not its class. */
function withClass(error: unknown): unknown {
  const { name, code, problem, remedy } = Object(error) as DiffError;
  return name === "DiffError" ? new DiffError(code, { problem, remedy }) : error;
}

async function onThread<Answer>(script: URL, request: unknown, signal: AbortSignal, onRead: OnRead): Promise<Answer> {
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(script, { workerData: request, execArgv: [] });
  try {
    for await (const [message] of on(worker, "message", { signal })) {
      if (typeof message !== "number") return message;
      onRead(message);
    }
  } catch (error) {
    await worker.terminate();
    signal.throwIfAborted();
    throw withClass(error);
  }
  throw internalError("A thread's messages ended without an answer.");
}
