import { AsyncLocalStorage } from "node:async_hooks";
import { setMaxListeners } from "node:events";
import { tmpdir } from "node:os";
import { cancellable } from "../../adapters/cancel.js";
import type { ConnectionSettings, Context, Progress } from "../../adapters/contract.js";
import { DiffError, hasCode } from "../../adapters/errors.js";
import { findAdapter } from "../../adapters/registry.js";
import type { Quoting, Sql } from "../../adapters/sql.js";
import type { RunOptions } from "../../conf/request.js";
import { withoutLiterals } from "../model/mask.js";
import { Link, type LinkHost } from "./link.js";
import { Scratch } from "./scratch.js";
import { Secrets } from "./secrets.js";
import { ScratchFolder } from "./temporary.js";
import type { LogLevel, Workspace } from "./workspace.js";

const DEFAULT_THREADS = 4;
const DEFAULT_CONNECT_SECONDS = 10;

export interface Hooks {
  /** Cancels the queries on their servers, and rejects with the code `CANCELLED`. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Findings that need not wait for the result at `notice`, the planner's choices at `info`, and every query at `debug`. */
  onLog?(level: LogLevel, message: string): void;
  /** Asks whether to use a pair of columns that `fuzzyMap` suggests. Without this or `yes`, none is used. */
  confirm?(question: string): boolean | Promise<boolean>;
  /** Awaited before each query other than a catalog's. Rejecting ends the run. */
  beforeQuery?(query: string): Promise<void>;
}

export interface OwnHooks extends Hooks {
  /** `onLog` wants no queries, in which secrets take long to look for. */
  readonly skipsQueries?: boolean;
}

interface Meter {
  queries: number;
  bytes: number;
}

const cancelled = () => new DiffError("CANCELLED", { problem: "Cancelled.", remedy: "The comparison did not finish." });

/** What the comparisons of one run share: connections, the scratch folder and database, and cancellation. */
export class Runtime implements Context, LinkHost, Workspace {
  readonly secrets: Secrets;
  readonly scratch = new Scratch(this);
  /** How many differences of a comparison its reports may read, beyond those that the result lists. */
  embedded = 0;
  /** The run makes one comparison. Its queries then need not be told from others', which slows every promise. */
  isSingle = false;
  #meter: Meter | undefined;
  readonly #meters = new AsyncLocalStorage<Meter>();
  readonly #controller = new AbortController();
  readonly #links = new Map<string, Promise<Link>>();
  readonly #opened: Link[] = [];
  readonly #cancel = () => this.#controller.abort(cancelled());
  readonly #folder: ScratchFolder;

  constructor(
    readonly options: RunOptions,
    private readonly hooks: OwnHooks,
  ) {
    this.secrets = new Secrets(options.mask.length > 0);
    this.#folder = new ScratchFolder(options.tempDir ?? tmpdir());
    setMaxListeners(0, this.signal);
    if (hooks.signal?.aborted) this.#cancel();
    hooks.signal?.addEventListener("abort", this.#cancel);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** What the calling comparison has cost so far. */
  get cost(): Meter {
    return this.#meter ?? this.#meters.getStore() ?? { queries: 0, bytes: 0 };
  }

  /** Runs work with a meter of its own, since the comparisons of a run share their connections. */
  metered<T>(work: () => Promise<T>): Promise<T> {
    const meter = { queries: 0, bytes: 0 };
    if (!this.isSingle) return this.#meters.run(meter, work);
    this.#meter = meter;
    return work().finally(() => (this.#meter = undefined));
  }

  get memoryLimit(): number | undefined {
    return this.options.memoryLimit;
  }

  get maxBytesBilled(): number | undefined {
    return this.options.maxBytesBilled;
  }

  get timeout(): number | undefined {
    return this.options.timeout;
  }

  get connectTimeoutMs(): number {
    return (this.options.connectTimeout ?? DEFAULT_CONNECT_SECONDS) * 1000;
  }

  get isConnectTimeoutChosen(): boolean {
    return this.options.connectTimeout !== undefined;
  }

  scratchPath(suffix: string): string {
    return this.#folder.newPath(suffix);
  }

  log(level: LogLevel, message: string): void {
    this.hooks.onLog?.(level, this.secrets.hide(message));
  }

  async confirm(question: string): Promise<boolean> {
    return cancellable(this.signal, async () => (await this.hooks.confirm?.(question)) ?? false);
  }

  onQuery(label: string, query: string): void {
    this.cost.queries += 1;
    if (this.hooks.skipsQueries) return;
    this.log("debug", `${label}: ${this.options.mask.length > 0 ? withoutLiterals(query.trim()) : query.trim()}`);
  }

  async approve(query: Sql, quoting: Quoting): Promise<void> {
    await this.hooks.beforeQuery?.(this.secrets.hide(query.render(quoting).trim()));
  }

  onProgress(progress: Progress): void {
    this.hooks.onProgress?.(progress);
  }

  /** Equal settings share one connection. */
  async link(settings: ConnectionSettings, threads = this.options.threads ?? DEFAULT_THREADS): Promise<Link> {
    this.secrets.learn(settings);
    const adapter = findAdapter(settings.driver);
    const resolved = { ...settings, driver: adapter.engine };
    const identity = JSON.stringify(Object.entries(resolved).sort(([a], [b]) => (a < b ? -1 : 1)));
    const connect = async () => {
      const connection = await (await adapter.load())(resolved, this);
      const link = new Link(connection, threads, this);
      if (this.signal.aborted) await connection.close();
      else this.#opened.push(link);
      return link;
    };
    const link = this.#links.get(identity) ?? connect();
    this.#links.set(identity, link);
    return cancellable(this.signal, () => link);
  }

  async close(): Promise<void> {
    this.hooks.signal?.removeEventListener("abort", this.#cancel);
    this.#cancel();
    this.#meters.disable();
    await Promise.all([...this.#opened.splice(0).map(({ connection }) => connection.close()), this.scratch.close()]);
    await this.#folder.remove();
  }
}

/** Runs work in a fresh runtime and cleans up after it. Any failure comes out as a `DiffError` that holds no secret. */
export async function withRuntime<T>(
  options: RunOptions,
  hooks: OwnHooks,
  work: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  const runtime = new Runtime(options, hooks);
  try {
    return await work(runtime);
  } catch (error) {
    // A run that a fault stopped fails with that fault.
    const reason = hooks.signal?.reason;
    throw runtime.secrets.cleanse(hasCode(reason, "INTERNAL") ? reason : error);
  } finally {
    await runtime.close();
  }
}
