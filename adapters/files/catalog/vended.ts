import type { Context } from "../../contract.js";
import { openStore } from "../storage/locate.js";
import { type Body, type Properties, type Store, statusOf } from "../storage/store.js";

/** How a catalog lets one table's files be read. */
export interface Access {
  readonly config: Properties;
  readonly credentials: readonly { readonly prefix: string; readonly config: Properties }[];
}

/** What stores answer to credentials that have expired. */
const REFUSALS = [400, 401, 403];
const STORAGE_PROPERTY = /^(s3|gcs|adls)\.|^client\.region$/;
const LOGIN_PROPERTY = /^s3\.(access-key-id|secret-access-key|session-token)$/;

/** The credentials with the longest prefix come before the table's own. */
function propertiesFor(address: string, { config, credentials }: Access): Properties {
  const plain = (text: string) => text.replace(/^s3a:/, "s3:");
  const [best] = credentials
    .filter(({ prefix }) => plain(address).startsWith(plain(prefix)))
    .sort((one, other) => other.prefix.length - one.prefix.length);
  // One login's session token does not go with another's keys.
  const hasLogin = best?.config["s3.access-key-id"] !== undefined;
  const general = Object.entries(config).filter(([name]) => !(hasLogin && LOGIN_PROPERTY.test(name)));
  const all = [...general, ...Object.entries(best?.config ?? {})];
  return Object.fromEntries(all.filter(([name]) => STORAGE_PROPERTY.test(name)));
}

/** Waits for the first chunk, since some SDKs send their request only then. */
async function started({ chunks, bytes }: Body): Promise<Body> {
  const iterator = chunks[Symbol.asyncIterator]();
  const first = await iterator.next();
  async function* all() {
    try {
      for (let next = first; !next.done; next = await iterator.next()) yield next.value;
    } finally {
      await iterator.return?.();
    }
  }
  return { chunks: all(), bytes };
}

/** One table's buckets. Vended credentials may expire before a large table is read, so a refusal asks for new ones. */
export class VendedStorage {
  readonly #stores = new Map<string, Store>();
  #renewal: Promise<void> | undefined;

  constructor(
    public access: Access,
    private readonly askAgain: (signal: AbortSignal) => Promise<Access>,
    private readonly context: Context,
  ) {}

  store(scheme: string, authority: string): Store {
    const label = (key: string) => `${scheme}://${authority}/${key}`;
    const attempt = <T>(key: string, signal: AbortSignal, work: (store: Store) => Promise<T>) =>
      this.#renewing(signal, async (access) =>
        work(await openStore(scheme, authority, { context: this.context, signal }, propertiesFor(label(key), access))),
      );
    const store = this.#stores.get(label("")) ?? {
      label,
      credentials:
        "Have the catalog vend credentials that read this table, or set the store's own as for any remote file. Remote signing is not supported.",
      size: (key, signal) => attempt(key, signal, (inner) => inner.size(key, signal)),
      read: (key, range, signal) =>
        attempt(key, signal, async (inner) => started((await inner.read?.(key, range, signal)) as Body)),
    };
    this.#stores.set(label(""), store);
    return store;
  }

  async #renewing<T>(signal: AbortSignal, work: (access: Access) => Promise<T>): Promise<T> {
    const used = this.access;
    try {
      return await work(used);
    } catch (error) {
      if (!REFUSALS.includes(statusOf(error) ?? 0)) throw error;
      // Downloads that are refused together share one renewal.
      if (this.access === used) this.#renewal ??= this.#renew(signal);
      await this.#renewal;
      return work(this.access);
    }
  }

  async #renew(signal: AbortSignal): Promise<void> {
    try {
      this.access = await this.askAgain(signal);
    } finally {
      this.#renewal = undefined;
    }
  }
}
