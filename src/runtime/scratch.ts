import { createReadStream } from "node:fs";
import { rm } from "node:fs/promises";
import pLimit, { type LimitFunction } from "p-limit";
import type { Context, Row } from "../../adapters/contract.js";
import type { Database } from "../../adapters/duckdb/database.js";
import { type Sql, sql, text } from "../../adapters/sql.js";
import { applySteps, type Step, stepsInSql } from "../model/values/codec.js";

type Callback = (first: string, second: string) => string | null;

/** Runs a statement on one connection to the scratch database. */
export type Run = (statement: Sql) => Promise<Row[]>;

export const saveAsParquet = (query: Sql, path: string): Sql => sql`copy (${query}) to ${text(path)} (format parquet)`;

/** A run's private folder, and the in-process database where fetched rows are judged. It is opened on first use. */
export class Scratch {
  readonly #callbacks: Callback[] = [];
  #turn: LimitFunction | undefined;
  #database: Promise<Database> | undefined;
  #isLean = false;
  #trimming: Promise<void> | undefined;

  constructor(private readonly host: Context & { readonly signal: AbortSignal }) {}

  get signal(): AbortSignal {
    return this.host.signal;
  }

  get hasMemoryLimit(): boolean {
    return this.host.memoryLimit !== undefined;
  }

  /** How many statements or batches may run at once. Two need twice the memory. */
  get turns(): number {
    return this.hasMemoryLimit ? 1 : 2;
  }

  /** A new path, which is removed when the run ends. */
  path(suffix: string): string {
    return this.host.scratchPath(suffix);
  }

  open(): Promise<Database> {
    this.#database ??= import("./scratch-database.js").then(({ openScratchDatabase }) =>
      openScratchDatabase(this.host, this.#callbacks),
    );
    return this.#database;
  }

  /** For work that is sure to come, while other work goes on. That work is told of any failure. */
  openAhead(): void {
    this.open().catch(() => {});
  }

  async useAllCores(): Promise<void> {
    await (await this.open()).useAllCores();
  }

  /** Whether freed memory is handed back to the system now, and after each statement. That slows large ones. */
  async setLean(isLean: boolean): Promise<void> {
    this.#isLean = isLean;
    if (isLean) await (await this.#database)?.trim();
  }

  /** Runs work on a connection of its own, whose temporary tables no other work sees. */
  async session<T>(work: (run: Run) => Promise<T>): Promise<T> {
    const database = await this.open();
    const channel = await database.channel();
    const run: Run = async (statement) => {
      const rows = await channel.rows(statement, this.signal);
      if (this.#isLean) this.#trimming ??= database.trim().finally(() => (this.#trimming = undefined));
      return rows;
    };
    return work(run).finally(channel.close);
  }

  readonly run: Run = (statement) => {
    this.#turn ??= pLimit(this.turns);
    return this.#turn(() => this.session((run) => run(statement)));
  };

  /** The one column of a query, as lines. They come through a file, so a slow reader holds no memory and no query open. */
  async *streamed(query: Sql): AsyncGenerator<string> {
    const path = this.path("lines");
    await this.run(sql`copy (${query}) to ${text(path)} (format csv, header false, quote '', escape '')`);
    for await (const chunk of createReadStream(path, { encoding: "utf8", highWaterMark: 1 << 20 })) {
      this.signal.throwIfAborted();
      yield chunk;
    }
    await rm(path);
  }

  /** SQL that calls JavaScript on one or two texts. NULL in gives NULL out. */
  call(callback: Callback, first: Sql, second = sql`''`): Sql {
    return sql`datadiff_call(${this.#callbacks.push(callback) - 1}, ${first}, ${second})`;
  }

  /** SQL that applies the steps to a text. */
  apply(steps: readonly Step[], value: Sql): Sql {
    return stepsInSql(steps, value, (step, input) => this.call((given) => applySteps([step], given), input));
  }

  async close(): Promise<void> {
    await this.#trimming;
    await this.#database?.then((database) => database.close()).catch(() => {});
  }
}
