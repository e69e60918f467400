import { setMaxListeners } from "node:events";
import { Pool } from "tarn";
import { cancellable, withinCancelTimeout } from "./cancel.js";
import { internalError } from "./errors.js";

/** Drivers time their own logins out, and the run limits how many sessions are open at once. */
const UNLIMITED = 2 ** 31 - 1;

export interface Logins<Client> {
  /** The signal fires once the pool has closed, so that sockets which still hang can be cut. */
  open(closed: AbortSignal): Promise<Client>;
  end(client: Client): unknown;
}

/** Logins to one server in knex's pool, tarn. Unlike tarn's own, it closes without waiting for busy logins. */
export class LoginPool<Client extends object> extends Pool<Client> {
  readonly #live: Set<Client>;
  readonly #closed: AbortController;
  readonly #ahead: Set<Promise<Client>>;
  readonly #open: () => Promise<Client>;
  /** What `close` has to wait for. */
  readonly #tidying = new Set<Promise<unknown>>();
  /** For each login that is on its way back, unless a request waits for it already. */
  readonly #returning = new Set<Promise<unknown>>();

  constructor(private readonly logins: Logins<Client>) {
    const [live, closed, ahead] = [new Set<Client>(), new AbortController(), new Set<Promise<Client>>()];
    setMaxListeners(0, closed.signal);
    async function open() {
      const client = await logins.open(closed.signal);
      if (closed.signal.aborted) await withinCancelTimeout(() => logins.end(client));
      else live.add(client);
      return client;
    }
    const start = () => cancellable(closed.signal, open);
    function create() {
      const [next = start()] = ahead;
      ahead.delete(next);
      return next;
    }
    super({
      create,
      validate: (client) => live.has(client),
      destroy: () => {},
      propagateCreateError: true,
      min: 0,
      max: UNLIMITED,
      acquireTimeoutMillis: UNLIMITED,
      createTimeoutMillis: UNLIMITED,
      idleTimeoutMillis: UNLIMITED,
    });
    [this.#live, this.#closed, this.#ahead] = [live, closed, ahead];
    this.#open = start;
  }

  /** Starts logins until there are so many, for requests that are yet to come. One that fails is forgotten. */
  openAhead(most: number): void {
    while (this.numUsed() + this.numFree() + this.numPendingCreates() + this.#ahead.size < most) {
      const login = this.#open();
      this.#ahead.add(login);
      login.catch(() => this.#ahead.delete(login));
    }
  }

  /** tarn would leave a request to a closed pool waiting. */
  override acquire(): ReturnType<Pool<Client>["acquire"]> {
    if (this.destroyed) throw internalError("The connection has been closed.");
    return super.acquire();
  }

  /** A free login, or else one that is on its way back, or else a new one. */
  async take(): Promise<Client> {
    for (const back of this.#returning) {
      // Those that were opened ahead are live before tarn knows of them.
      if (this.numFree() > 0 || (this.#ahead.size > 0 && this.#live.size > this.numUsed())) break;
      this.#returning.delete(back);
      await back;
    }
    return this.acquire().promise;
  }

  /** Takes a login back after a last step, which must not reject. Its user need not wait out that round trip. */
  releaseAfter(client: Client, step: Promise<unknown>): void {
    const back = step.then(() => {
      this.#returning.delete(back);
      this.release(client);
    });
    this.#returning.add(back);
    this.#tidy(back);
  }

  /** Ends the idle logins but one, once all are back. */
  shrink(): void {
    const endSpares = () => Promise.all(this.free.splice(1).map(({ resource }) => this.discard(resource)));
    this.#tidy(Promise.all(this.#returning).then(endSpares));
  }

  #tidy(step: Promise<unknown>): void {
    this.#tidying.add(step);
    void step.then(() => this.#tidying.delete(step));
  }

  /** Ends a login, which is then never handed out again. Never rejects. */
  discard(client: Client): Promise<void> {
    return this.#live.delete(client) ? withinCancelTimeout(() => this.logins.end(client)) : Promise.resolve();
  }

  async close(): Promise<void> {
    await Promise.all(this.#tidying);
    void this.destroy();
    while (this.#live.size > 0) await Promise.all([...this.#live].map((client) => this.discard(client)));
    this.#closed.abort();
  }
}
