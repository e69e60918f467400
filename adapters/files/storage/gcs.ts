import { type File, Storage, type StorageOptions } from "@google-cloud/storage";
import { cancellable } from "../../cancel.js";
import { orAbsent, type Properties, type Store } from "./store.js";

/** The SDK takes a bare token only from a client of its own copy of Google's library, of which it calls one method. */
function vendedIn({ "gcs.oauth2.token": token, "gcs.service.host": apiEndpoint }: Properties): StorageOptions {
  const authClient = { getRequestHeaders: async () => ({ Authorization: `Bearer ${token}` }) };
  // With no project, it would look for one on a metadata server.
  const login = { authClient, projectId: "none", useAuthWithCustomEndpoint: true } as unknown as StorageOptions;
  return { ...(apiEndpoint && { apiEndpoint }), ...(token && login) };
}

/** Uses Application Default Credentials, or none where there are none. */
export function gcsStore(scheme: string, name: string, properties: Properties): Store {
  const bucket = new Storage({ ...vendedIn(properties), retryOptions: { maxRetries: 2 } }).bucket(name);
  return {
    label: (key) => `${scheme}://${name}/${key}`,
    credentials:
      "Run gcloud auth application-default login or set GOOGLE_APPLICATION_CREDENTIALS, and check that the account may get and list objects.",
    async size(key, signal) {
      const found = await cancellable(signal, () => orAbsent(bucket.file(key).getMetadata()));
      return found && Number(found[0].size);
    },
    async *list(prefix, deep, signal) {
      for await (const file of bucket.getFilesStream({ prefix, ...(!deep && { delimiter: "/" }) })) {
        signal.throwIfAborted();
        yield { key: file.name, bytes: Number((file as File).metadata.size) };
      }
    },
    read: async (key, range) => ({
      chunks: bucket
        .file(key)
        .createReadStream({ decompress: false, ...(range && { start: range.start, end: range.end - 1 }) }),
      bytes: undefined,
    }),
  };
}
