import { homedir } from "node:os";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import { cancellable } from "../../cancel.js";
import type { Context } from "../../contract.js";
import { DiffError, reasonOf } from "../../errors.js";
import { requireInstalled } from "../../optional.js";
import { type Host, unsupported } from "../reading.js";
import { localStore } from "./local.js";
import { labelOf, type Place, type Store } from "./store.js";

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
  key: path.replace(/^~(?=\/)/, homedir()).replaceAll(sep, "/"),
});

async function placeAt(scheme: string, authority: string, key: string, address: string, host: Host): Promise<Place> {
  if (scheme === "file") return localPlace(fileURLToPath(address));
  if (scheme === "http" || scheme === "https") {
    const url = new URL(address);
    return { store: (await import("./http.js")).httpStore(url), key: url.pathname };
  }
  const kind = OBJECT_STORES.find(({ schemes }) => schemes.includes(scheme));
  if (!kind)
    throw unsupported(
      `Files cannot be read from ${scheme}:// addresses.`,
      "Copy them to disk. datadiff formats lists what can be read.",
    );
  const stores = opened.get(host.context) ?? new Map<string, Promise<Store>>();
  const name = `${scheme}://${authority}`;
  const store = stores.get(name) ?? kind.load().then((open) => open(scheme, authority));
  opened.set(host.context, stores.set(name, store));
  return { store: await cancellable(host.signal, () => store), key };
}

/** The place of a path or an address. As with the vendors' own tools, an object's key is taken as written. */
export async function locate(address: string, host: Host): Promise<Place> {
  const [, scheme, authority = "", key = ""] = /^([a-z][a-z\d+]+):\/\/([^/]*)\/?(.*)$/is.exec(address) ?? [];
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
export async function locateBeside(table: Place, address: string, host: Host): Promise<Place> {
  const kind = kindOf(address);
  if (kind && kind === kindOf(labelOf(table))) return locate(address.replace(/^file:(\/\/)?/i, ""), host);
  throw unsupported(
    `${labelOf(table)} lists a file in other storage: ${address}`,
    "Read the table where it was written, or copy it with all its files.",
  );
}
