import type { CatalogTable, Context } from "../../contract.js";
import { at, DiffError } from "../../errors.js";
import { didYouMean, listNames } from "../../names.js";
import { snapshotOf } from "../lake/iceberg.js";
import { checkedMetadata, type Metadata } from "../lake/iceberg-metadata.js";
import { type Snapshot, unsupportedFeature } from "../lake/snapshot.js";
import type { Host, Reading } from "../reading.js";
import { locateListed } from "../storage/locate.js";
import { type Properties, statusOf } from "../storage/store.js";
import { CatalogClient } from "./client.js";
import { type Access, VendedStorage } from "./vended.js";

interface Loaded {
  readonly metadata?: Metadata;
  readonly config?: Properties;
  readonly "storage-credentials"?: Access["credentials"];
  readonly "read-restrictions"?: { "required-row-filter"?: unknown; "required-column-projections"?: unknown[] };
}

interface Page {
  readonly identifiers?: readonly { readonly name: string }[];
  readonly "next-page-token"?: string | null;
}

/** A run logs in once. Metadata is never kept, since a table may change between two readings. */
const clients = new WeakMap<Context, Map<string, Promise<CatalogClient>>>();
/** By table, so that two snapshots share their downloads. */
const storages = new WeakMap<CatalogClient, Map<string, VendedStorage>>();

function clientFor({ settings }: CatalogTable, { context, signal }: Host): Promise<CatalogClient> {
  const known = clients.get(context) ?? new Map<string, Promise<CatalogClient>>();
  const identity = JSON.stringify(settings);
  const client = known.get(identity) ?? CatalogClient.connect(settings, context, signal);
  clients.set(context, known.set(identity, client));
  client.catch(() => known.delete(identity));
  return client;
}

const isAbsent = (error: DiffError) => statusOf(error.cause) === 404;

async function namesIn(client: CatalogClient, namespace: readonly string[], signal: AbortSignal): Promise<string[]> {
  const names: string[] = [];
  let query = "";
  do {
    const page = await client.get<Page>(`${client.namespace(namespace)}/tables${query}`, signal).catch((error) => {
      if (!isAbsent(error)) throw error;
      throw new DiffError("UNKNOWN_TABLE", {
        problem: `${client.label} has no namespace "${namespace.join(".")}".`,
        remedy: "Check its name, whose letter case counts, and the warehouse.",
      });
    });
    for (const { name } of page.identifiers ?? []) names.push(name);
    const token = page["next-page-token"];
    query = token ? `?pageToken=${encodeURIComponent(token)}` : "";
  } while (query);
  return names.sort();
}

/** The names of the tables in the same namespace. */
export const listCatalogTables = async (table: CatalogTable, host: Host): Promise<string[]> =>
  namesIn(await clientFor(table, host), table.name.slice(0, -1), host.signal);

async function load(client: CatalogClient, name: readonly string[], signal: AbortSignal) {
  const [namespace, table, label] = [name.slice(0, -1), at(name, -1), name.join(".")];
  const route = `${client.namespace(namespace)}/tables/${encodeURIComponent(table)}`;
  const loaded = await client.get<Loaded>(route, signal).catch(async (error) => {
    if (!isAbsent(error)) throw error;
    const names = await namesIn(client, namespace, signal).catch((failure) =>
      failure.code === "UNKNOWN_TABLE" ? Promise.reject(failure) : [],
    );
    throw new DiffError("UNKNOWN_TABLE", {
      problem: `${client.label} has no table "${label}".`,
      remedy: names.length > 0 ? `${didYouMean(table, names)}It has: ${listNames(names)}.` : "Check its name.",
    });
  });
  const config = { ...client.properties, ...loaded.config };
  const credentials = loaded["storage-credentials"] ?? [];
  for (const secrets of [config, ...credentials.map((each) => each.config)]) client.hideSecretsIn(secrets);
  // The specification bids a reader fail unless it obeys these.
  const { "required-row-filter": filter, "required-column-projections": masks } = loaded["read-restrictions"] ?? {};
  if ((filter ?? true) !== true || masks?.length) throw unsupportedFeature(label, "a catalog's row filter or masks");
  if (config["scan-planning-mode"] === "server") throw unsupportedFeature(label, "scan planning by its catalog");
  const access: Access = client.vends ? { config, credentials } : { config: {}, credentials: [] };
  return { route, access, metadata: checkedMetadata(label, loaded.metadata) };
}

/** The snapshot that a REST catalog gives for a name. */
export async function readCatalogTable(table: CatalogTable, reading: Reading): Promise<Snapshot> {
  const { context } = reading;
  const client = await clientFor(table, reading);
  const { route, access, metadata } = await load(client, table.name, reading.signal);
  const askAgain = async (signal: AbortSignal) => (await load(client, table.name, signal)).access;
  const known = storages.get(client) ?? new Map<string, VendedStorage>();
  const storage = known.get(route) ?? new VendedStorage(access, askAgain, context);
  storages.set(client, known.set(route, storage));
  storage.access = access;
  const label = table.name.join(".");
  const resolve = (address: string) =>
    locateListed(metadata.location, address, (scheme, authority) => storage.store(scheme, authority));
  return snapshotOf({ label, metadata, resolver: () => resolve }, table.version, reading);
}
