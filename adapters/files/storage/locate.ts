import { homedir } from "node:os";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { cancellable } from "../../cancel.js";
import type { Context } from "../../contract.js";
import { DiffError, reasonOf } from "../../errors.js";
import { requireInstalled } from "../../optional.js";
import { pastLinks } from "../../paths.js";
import { type Host, unsupported } from "../reading.js";
import { localStore } from "./local.js";
import { labelOf, type Place, type Properties, type Store } from "./store.js";

export const OBJECT_STORES = [
  {
    schemes: ["s3", "s3a"],
    about: "Amazon S3, and others with AWS_ENDPOINT_URL",
    tested: "stand-in: MinIO",
    load: async () => {
      requireInstalled("S3", "@aws-sdk/client-s3");
      return (await import("./s3.js")).s3Store;
    },
  },
  {
    schemes: ["gs"],
    about: "Google Cloud Storage",
    tested: "stand-in: a local front",
    load: async () => {
      requireInstalled("Google Cloud Storage", "@google-cloud/storage");
      return (await import("./gcs.js")).gcsStore;
    },
  },
  {
    schemes: ["az", "abfs", "abfss"],
    about: "Azure Blob Storage and Data Lake Storage",
    tested: "stand-in: Azurite",
    load: async () => {
      requireInstalled("Azure Storage", "@azure/storage-blob", "@azure/identity");
      return (await import("./azure.js")).azureStore;
    },
  },
];

/** A run looks for credentials once for each bucket. */
const opened = new WeakMap<Context, Map<string, Promise<Store>>>();

const localPlace = (path: string): Place => ({
  store: localStore,
  key: pastLinks(path.replaceAll(sep, "/").replace(/^~(?=\/)/, homedir)).replaceAll(sep, "/"),
});

const ADDRESS = /^([a-z][a-z\d+]+):\/\/([^/]*)\/?(.*)$/is;

function objectStoreFor(scheme: string) {
  const kind = OBJECT_STORES.find(({ schemes }) => schemes.includes(scheme));
  if (kind) return kind;
  throw unsupported(
    `Files cannot be read from ${scheme}:// addresses.`,
    "Copy them to disk. datadiff formats lists what can be read.",
  );
}

export function openStore(scheme: string, authority: string, host: Host, properties: Properties = {}): Promise<Store> {
  const stores = opened.get(host.context) ?? new Map<string, Promise<Store>>();
  const identity = JSON.stringify([scheme, authority, properties]);
  const store =
    stores.get(identity) ??
    objectStoreFor(scheme)
      .load()
      .then((open) => open(scheme, authority, properties));
  opened.set(host.context, stores.set(identity, store));
  return cancellable(host.signal, () => store);
}

async function placeAt(scheme: string, authority: string, key: string, address: string, host: Host): Promise<Place> {
  if (scheme === "file") return localPlace(fileURLToPath(address));
  if (scheme === "http" || scheme === "https") {
    const url = new URL(address);
    return { store: (await import("./http.js")).httpStore(url), key: url.pathname };
  }
  return { store: await openStore(scheme, authority, host), key };
}

/** The place of a path or an address. As with the vendors' own tools, an object's key is taken as written. */
export async function locate(address: string, host: Host): Promise<Place> {
  const [, scheme, authority = "", key = ""] = ADDRESS.exec(address) ?? [];
  if (!scheme) return localPlace(address);
  try {
    return await placeAt(scheme.toLowerCase(), authority, key, address, host);
  } catch (cause) {
    if (cause instanceof DiffError) throw cause;
    const problem = `The ${scheme}:// source cannot be opened: ${reasonOf(cause)}`;
    throw new DiffError("BAD_URI", { problem, remedy: "Check its address and the settings of its store.", cause });
  }
}

const kindOf = (address: string) => {
  const scheme = /^([a-z][a-z\d+]+):\//i.exec(address)?.[1]?.toLowerCase() ?? "file";
  return scheme === "file" ? localStore : OBJECT_STORES.find(({ schemes }) => schemes.includes(scheme));
};

/** A full address in a table's log. It must be in the table's own kind of storage, so a log cannot send us anywhere. */
export async function locateListed(
  table: string,
  address: string,
  open: (scheme: string, authority: string) => Store | Promise<Store>,
): Promise<Place> {
  const kind = kindOf(address);
  // On Windows, a drive letter follows the slashes.
  if (kind === localStore && kind === kindOf(table))
    return localPlace(address.replace(/^file:(\/\/)?(\/(?=[a-z]:[/\\]))?/i, ""));
  const [, scheme, authority = "", key = ""] = ADDRESS.exec(address) ?? [];
  if (scheme && kind && kind === kindOf(table)) return { store: await open(scheme.toLowerCase(), authority), key };
  throw unsupported(
    `${table} lists a file in ${kind ? "other storage" : "storage that datadiff cannot read"}: ${address}`,
    "Read the table where it was written, or copy it with all its files.",
  );
}

export const locateBeside = (table: Place, address: string, host: Host): Promise<Place> =>
  locateListed(labelOf(table), address, (scheme, authority) => openStore(scheme, authority, host));
