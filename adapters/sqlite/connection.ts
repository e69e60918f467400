import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type BatchDriver, batchReader, type Running } from "../batches.js";
import { NEVER } from "../cancel.js";
import { sessionOver } from "../catalog.js";
import type { Connect, Session } from "../contract.js";
import { codeOf, DiffError, engineError, reasonOf } from "../errors.js";
import { brokenDriver, locateDriver } from "../optional.js";
import { readSettings } from "../settings.js";
import { type Sql, sql } from "../sql.js";
import type { ReadStructure } from "../structure.js";
import { catalog } from "./catalog.js";
import { columnType, sqlite as dialect } from "./dialect.js";
import { type Reply, type Request, type ResultColumn, serve } from "./worker.js";

// Some compilers wrap each function in a call of __name. Ctrl-C is for the parent to handle.
const PROGRAM = `const __name = (f) => f; process.on("SIGINT", () => {}); (${serve})(require)`;

/** A child process with the database open. It takes one request at a time. */
class Worker {
  readonly #child: ChildProcess = spawn(process.execPath, ["--input-type=commonjs", "--eval", PROGRAM], {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  readonly #ended = once(this.#child, "exit").catch(() => {});

  get isAlive(): boolean {
    return this.#child.connected && !this.#child.killed;
  }

  async ask(request: Request): Promise<Extract<Reply, { rows: unknown }>> {
    const reply = await new Promise<Reply>((resolve) => {
      const lost = () => resolve({ error: { message: "The process that reads the file has ended.", code: "LOST" } });
      this.#child.once("exit", lost).once("message", (message: Reply) => {
        this.#child.off("exit", lost);
        resolve(message);
      });
      this.#child.send(request, (error) => error && lost());
    });
    if ("error" in reply) throw Object.assign(new Error(reply.error.message), { code: reply.error.code });
    return reply;
  }

  async stop(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.#ended;
  }
}

function translate(label: string, cause: unknown): DiffError {
  const code = codeOf(cause);
  if (/^SQLITE_(NOTADB|CORRUPT|CANTOPEN|READONLY|IOERR|BUSY)/.test(code)) {
    return new DiffError("BAD_FILE", {
      problem: `${label} cannot be read: ${reasonOf(cause)}`,
      remedy: "Check that it is an SQLite database that you may read, and that no program holds it locked.",
      cause,
    });
  }
  return engineError(code === "LOST" ? "CONNECTION_LOST" : "QUERY_FAILED", label, cause);
}

function start(worker: Worker, request: Request): Running {
  let described: ResultColumn[] = [];
  async function* batches() {
    for (let reply = await worker.ask(request); ; reply = await worker.ask({ more: true })) {
      described = reply.columns ?? described;
      yield reply.rows;
      if (reply.done) return;
    }
  }
  // A union is described by one of its parts.
  const typeOf = (declared: string) => ({ ...columnType(declared, false), mayHoldNumbers: true });
  const columns = () => described.map(({ name, type }) => ({ name, type: typeOf(type ?? ""), nullable: true }));
  return { batches: batches(), cancel: () => worker.stop(), columns };
}

type Driver = Omit<BatchDriver, "start">;
type Statements = AsyncIterable<Sql> | Iterable<Sql>;

async function write(worker: Worker, driver: Driver, statements: Statements, signal: AbortSignal) {
  const { rows } = batchReader({ ...driver, start: (run) => start(worker, { run }) });
  // A writer that is killed leaves a journal that no reader can roll back, so it stops only between statements.
  const run = (statement: Sql) => rows(statement, NEVER);
  try {
    await run(sql`begin`);
    for await (const statement of statements) await run(statement).then(() => signal.throwIfAborted());
    await run(sql`commit`);
  } catch (error) {
    await worker.ask({ run: "rollback" }).catch(() => {});
    throw error;
  } finally {
    await worker.stop();
  }
}

const structure: ReadStructure = async (path, ask) => (await import("./structure.js")).readStructure(path, ask);

export const connect: Connect = async (given, context) => {
  const settings = readSettings(given, ["filepath", "database"]);
  const filepath = settings.filepath ?? settings.database ?? "";
  const driverPath = locateDriver("SQLite", "better-sqlite3");
  if (!existsSync(filepath)) {
    throw new DiffError("FILE_NOT_FOUND", {
      problem: `There is no SQLite database at ${filepath}.`,
      remedy: "Write a relative path as sqlite:shop.db and an absolute one as sqlite:///data/shop.db.",
    });
  }
  const label = `sqlite ${filepath}`;
  const failure = (error: unknown) => translate(label, error);
  const driver = { label, context, dialect, failure };
  const [started, idle] = [new Set<Worker>(), [] as Worker[]];

  async function startWorker(readonly = true): Promise<Worker> {
    const worker = new Worker();
    started.add(worker);
    await worker.ask({ open: { driver: driverPath, filepath, readonly } }).catch(async (error) => {
      await worker.stop();
      throw /^(SQLITE|LOST)/.test(codeOf(error)) ? failure(error) : brokenDriver("better-sqlite3", error);
    });
    return worker;
  }

  async function session(): Promise<Session> {
    const worker = idle.pop() ?? (await startWorker());
    await worker.ask({ run: "begin" }).catch((error) => Promise.reject(failure(error)));
    const reader = batchReader({ ...driver, start: (query) => start(worker, { query }) });
    const release = () => worker.ask({ run: "rollback" }).then(() => void idle.push(worker));
    return {
      ...sessionOver(reader, catalog, { label }),
      write: async (statements, signal) => write(await startWorker(false), driver, statements, signal),
      close: () => (worker.isAlive ? release().catch(() => worker.stop()) : worker.stop()),
    };
  }

  idle.push(await startWorker());
  const close = async () => void (await Promise.all([...started].map((worker) => worker.stop())));
  return { engine: "sqlite", label, dialect, structure, session, close };
};
