import type { Readable } from "node:stream";
import { BlobServiceClient, StorageSharedKeyCredential } from "@azure/storage-blob";
import { DiffError } from "../../errors.js";
import { orAbsent, type Properties, type Store } from "./store.js";

const OPTIONS = { retryOptions: { maxTries: 3, retryDelayInMs: 500 } };
const CREDENTIALS =
  "Set AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or run az login.";

const urlOf = (host: string) =>
  `https://${host.includes(".") ? host.replace(".dfs.", ".blob.") : `${host}.blob.core.windows.net`}`;

const withToken = (url: string, token: string) =>
  new BlobServiceClient(`${url}?${token.replace(/^\?/, "")}`, undefined, OPTIONS);

/** Catalogs end a property's name with the account's host, its name or nothing. Iceberg's connection string is an address. */
function vendedIn(properties: Properties, host = ""): BlobServiceClient | undefined {
  const endings = [`.${host}`, `.${host.split(".")[0]}`, ""];
  const given = (name: string) => endings.map((ending) => properties[`adls.${name}${ending}`]).find(Boolean);
  const [token, address = ""] = [given("sas-token"), given("connection-string")];
  const url = /^https?:/.test(address) ? address.replace(".dfs.", ".blob.") : urlOf(host);
  return token && host ? withToken(url, token) : undefined;
}

async function serviceFor(host: string | undefined): Promise<BlobServiceClient> {
  const { env } = process;
  const named = host?.split(".")[0];
  if (env.AZURE_STORAGE_CONNECTION_STRING) {
    const service = BlobServiceClient.fromConnectionString(env.AZURE_STORAGE_CONNECTION_STRING, OPTIONS);
    // Reading a container of the same name in another account would compare the wrong table.
    if (!named || service.accountName === named) return service;
  }
  const usual = env.AZURE_STORAGE_ACCOUNT ?? env.AZURE_STORAGE_ACCOUNT_NAME;
  const account = named ?? usual;
  if (!account)
    throw new DiffError("USAGE", { problem: "The Azure storage account is not known.", remedy: CREDENTIALS });
  const url = urlOf(host || account);
  const own = usual === undefined || usual === account ? env : {};
  const key = own.AZURE_STORAGE_KEY ?? own.AZURE_STORAGE_ACCOUNT_KEY;
  if (key) return new BlobServiceClient(url, new StorageSharedKeyCredential(account, key), OPTIONS);
  const token = own.AZURE_STORAGE_SAS_TOKEN;
  if (token) return withToken(url, token);
  const { DefaultAzureCredential } = await import("@azure/identity");
  return new BlobServiceClient(url, new DefaultAzureCredential(), OPTIONS);
}

/** The authority is `CONTAINER` or `CONTAINER@ACCOUNT.dfs.core.windows.net`. */
export async function azureStore(scheme: string, authority: string, properties: Properties): Promise<Store> {
  const [name = "", host] = authority.split("@");
  const container = (vendedIn(properties, host) ?? (await serviceFor(host))).getContainerClient(name);
  return {
    label: (key) => `${scheme}://${authority}/${key}`,
    credentials: CREDENTIALS,
    async size(key, abortSignal) {
      const found = await orAbsent(container.getBlobClient(key).getProperties({ abortSignal }));
      return found?.metadata?.hdi_isfolder === "true" ? undefined : found?.contentLength;
    },
    async *list(prefix, deep, abortSignal) {
      const options = { prefix, abortSignal, includeMetadata: true };
      for await (const item of deep ? container.listBlobsFlat(options) : container.listBlobsByHierarchy("/", options)) {
        // A data lake account lists its folders as empty blobs.
        if (!("properties" in item) || item.metadata?.hdi_isfolder === "true") continue;
        yield { key: item.name, bytes: item.properties.contentLength ?? 0 };
      }
    },
    async read(key, range, abortSignal) {
      const count = range && range.end - range.start;
      const response = await container.getBlobClient(key).download(range?.start, count, { abortSignal });
      return { chunks: response.readableStreamBody as Readable, bytes: response.contentLength };
    },
  };
}
