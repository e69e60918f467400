import { availableParallelism, totalmem } from "node:os";
import { setTimeout as delay } from "node:timers/promises";
import {
  DuckDBBlobVector,
  type DuckDBConnection,
  type DuckDBDataChunk,
  DuckDBInstance,
  type DuckDBMaterializedResult,
  DuckDBVarCharVector,
} from "@duckdb/node-api";
import bindings from "@duckdb/node-bindings";
import type { Context, Row } from "../contract.js";
import { DiffError, diskFull, engineError, reasonOf } from "../errors.js";
import { watchFiles } from "../files/watch.js";
import type { Sql } from "../sql.js";
import type { Channel } from "./channel.js";
import { duckdb, TOO_LONG_TO_JOIN } from "./dialect.js";
import { shareThreads, type Threads } from "./threads.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** A chunk's rows as text. Strings are read as bytes, since the driver drops U+FEFF from the start of each. */
export function textRows(chunk: DuckDBDataChunk): Row[] {
  const { rowCount, columnCount } = chunk;
  const columns = Array.from({ length: columnCount }, (_, index): ((row: number) => string | undefined) => {
    const vector = chunk.getColumnVector(index);
    if (!(vector instanceof DuckDBVarCharVector)) return (row) => vector.getItem(row)?.toString();
    const blobs = DuckDBBlobVector.fromRawVector(bindings.data_chunk_get_vector(chunk.chunk, index), rowCount);
    return (row) => {
      const bytes = blobs.getItemBytes(row);
      return bytes ? decoder.decode(bytes) : undefined;
    };
  });
  return Array.from({ length: rowCount }, (_, row) => columns.map((cell) => cell(row) ?? null));
}

const MB = 2 ** 20;
const LEAST_PER_THREAD = 128 * MB;
/** A grouping lets each branch of a UNION ALL fill the memory before it spills, so after a failure each gets less. */
const SPARING_SHARE = 1 / 8;

export interface Database extends Threads {
  /** The memory that it uses before it spills. */
  readonly memoryBytes: number;
  channel(): Promise<Channel>;
  /** Hands the process's freed memory back to the system. Each thread otherwise keeps the most that it has used. */
  trim(): Promise<void>;
  close(): void;
}

interface Instance extends Omit<Database, "channel"> {
  /** `label` names it in messages. */
  channel(label: string): Promise<Channel>;
}

function translate(label: string, cause: unknown): DiffError {
  const reason = reasonOf(cause);
  if (/No space left|quota exceeded|max_temp_directory_size/i.test(String(cause))) return diskFull(cause);
  if (reason.endsWith(TOO_LONG_TO_JOIN)) return engineError("VALUE_TOO_LARGE", label, cause);
  if (!reason.includes("Out of Memory")) return engineError("QUERY_FAILED", label, cause);
  return new DiffError("OUT_OF_MEMORY", {
    problem: `${label}: ${reason}`,
    remedy: "Raise --memory-limit, or compare fewer columns.",
    cause,
  });
}

/** Unlike a server's, this query cannot be left behind: closing under it would crash the process. */
async function interruptible<T>(connection: DuckDBConnection, signal: AbortSignal, run: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  let running = true;
  async function interrupt() {
    // An interrupt that comes before the query starts is lost.
    for (; running; await delay(20)) connection.interrupt();
  }
  signal.addEventListener("abort", interrupt);
  try {
    return await run();
  } finally {
    running = false;
    signal.removeEventListener("abort", interrupt);
  }
}

const newInstance = () =>
  DuckDBInstance.create(":memory:", {
    threads: "1",
    // Threads that read ahead cost more to start, and in memory, than they save on a local file.
    async_threads: "0",
    preserve_insertion_order: "false",
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    enable_external_file_cache: "false",
    // It hands a cast to the CSV reader, which then fails on a cell that TRY_CAST would pass over.
    disabled_optimizers: "type_pushdown",
  });

const openedAhead: Promise<DuckDBInstance>[] = [];

/** Starts the next database on another thread, while its run is still being set up. */
export function openAhead(): void {
  const opening = newInstance();
  opening.catch(() => {}); // its run is told
  openedAhead.push(opening);
}

/** A DuckDB in memory that spills into the scratch folder and never downloads an extension. */
async function createInstance(context: Context): Promise<Instance> {
  const ceiling = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2;
  const cores = availableParallelism();
  const memory = context.memoryLimit ?? Math.min(ceiling, Math.max(768 * MB, cores * 256 * MB));
  const spill = duckdb.quoteText(context.scratchPath("spill"));
  const instance = await (openedAhead.pop() ?? newInstance());
  async function configure(settings: string): Promise<void> {
    const connection = await instance.connect();
    await connection.run(settings).finally(() => connection.closeSync());
  }
  await configure(`set global TimeZone = 'UTC'; set global Calendar = 'gregorian';
    set global temp_directory = ${spill}; set global memory_limit = '${Math.floor(memory)}B'`);
  const threads = shareThreads(Math.max(1, Math.min(cores, Math.floor(memory / LEAST_PER_THREAD))), (count) =>
    configure(`set global threads = ${count}`),
  );
  // The modest default suits most work. Very wide rows cannot spill, so they may have more unless the user said no.
  let mayGrow = context.memoryLimit === undefined && memory < ceiling;
  let limit = memory;
  // Setting the limit flushes the allocator.
  const trim = () => configure(`set global memory_limit = '${Math.floor(limit)}B'`).catch(() => {});

  const files = watchFiles();

  async function channel(label: string): Promise<Channel> {
    const native = await instance.connect();
    let isSparing = false;

    /** The settings under which a statement that ran out of memory is worth another try. */
    function relief(couldGrow: boolean): string | undefined {
      if (!isSparing) {
        isSparing = true;
        return `set operator_memory_limit = '${Math.floor(limit * SPARING_SHARE)}B'`;
      }
      if (!couldGrow) return undefined;
      [mayGrow, limit] = [false, ceiling];
      return `set memory_limit = '${Math.floor(ceiling)}B'`;
    }

    async function read(statement: Sql, signal: AbortSignal): Promise<DuckDBMaterializedResult> {
      const couldGrow = mayGrow;
      const code = statement.render(duckdb);
      try {
        return await interruptible(native, signal, () => native.run(code));
      } catch (cause) {
        signal.throwIfAborted();
        const error = translate(label, cause);
        if (error.code === "QUERY_FAILED") throw files.changed(code) ?? files.blame(code, cause) ?? error;
        const settings = error.code === "OUT_OF_MEMORY" && relief(couldGrow);
        if (!settings) throw error;
        // In a transaction, the failure has ended it.
        await native.run(settings).catch(() => Promise.reject(error));
        return read(statement, signal);
      }
    }
    const rows = async (statement: Sql, signal: AbortSignal) =>
      (await (await read(statement, signal)).fetchAllChunks()).flatMap(textRows);
    return { native, files, read, rows, close: () => native.closeSync() };
  }

  return { memoryBytes: memory, channel, ...threads, trim, close: () => instance.closeSync() };
}

const shared = new WeakMap<Context, { instance: Promise<Instance>; users: number }>();

/**
 * The run's own DuckDB, which reads files and judges rows within one memory limit. `isPrivate` gives another, for a
 * database whose name could clash with those of others.
 */
export async function openDatabase(label: string, context: Context, isPrivate = false): Promise<Database> {
  const use = (!isPrivate && shared.get(context)) || { instance: createInstance(context), users: 0 };
  if (!isPrivate) shared.set(context, use);
  use.users += 1;
  const instance = await use.instance;
  return {
    ...instance,
    channel: () => instance.channel(label),
    close() {
      if (--use.users > 0) return;
      if (!isPrivate) shared.delete(context);
      instance.close();
    },
  };
}
