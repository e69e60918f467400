import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { DiffError, reasonOf } from "../../errors.js";

export interface Listed {
  readonly key: string;
  readonly bytes: number;
}

export interface ByteRange {
  readonly start: number;
  /** The first byte that is not wanted. */
  readonly end: number;
}

export interface Body {
  readonly chunks: AsyncIterable<Uint8Array>;
  readonly bytes: number | undefined;
}

/** The local disk, a bucket or a web server. Keys are paths with forward slashes. */
export interface Store {
  /** Names a key in messages. Holds no secret. */
  label(key: string): string;
  /** Nothing if the key is not a file. */
  size(key: string, signal: AbortSignal): Promise<number | undefined>;
  /** The files under a prefix that ends in a slash. Absent where a folder cannot be listed. */
  list?(prefix: string, deep: boolean, signal: AbortSignal): AsyncIterable<Listed>;
  /** Absent for the local disk, whose files are read where they are. */
  read?(key: string, range: ByteRange | undefined, signal: AbortSignal): Promise<Body>;
  /** Turns a path into part of a key, where the two differ. */
  escape?(path: string): string;
  /** What to check when access is refused. */
  readonly credentials: string;
}

/** What an Iceberg catalog says of a store, such as `s3.endpoint`. They come before the user's own settings. */
export type Properties = Readonly<Record<string, string>>;

/** A file or folder in a store. */
export interface Place {
  readonly store: Store;
  readonly key: string;
  readonly bytes?: number;
  /** A lake never rewrites a file, so two versions of a table can share its download. */
  readonly isImmutable?: boolean;
}

export const labelOf = ({ store, key }: Place): string => store.label(key);

export const prefixOf = ({ key }: Place): string => (key === "" || key.endsWith("/") ? key : `${key}/`);

export const within = (folder: Place, path: string): Place => ({
  store: folder.store,
  key: prefixOf(folder) + (folder.store.escape?.(path) ?? path),
});

export function parentOf({ store, key }: Place): Place {
  const name = posix.basename(key);
  if (name === "." || name === ".." || key === "") return { store, key: posix.join(key, "..") };
  return { store, key: key.slice(0, key.lastIndexOf(name)) };
}

/** Percent-decoding that leaves a stray % alone, as Hive and Spark do, and bytes that are not UTF-8. */
export function percentDecoded(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => {
    const bytes = Buffer.from(run.replaceAll("%", ""), "hex");
    return isUtf8(bytes) ? bytes.toString() : run;
  });
}

export const notFound = (label: string, remedy = "Check the path."): DiffError =>
  new DiffError("FILE_NOT_FOUND", { problem: `There is no file ${label}.`, remedy });

/** The HTTP status of a failure, wherever its SDK keeps it. */
export function statusOf(error: unknown): number | undefined {
  const { $metadata, statusCode, status, code } = (error ?? {}) as Record<string, unknown>;
  const candidates = [($metadata as { httpStatusCode?: number })?.httpStatusCode, statusCode, status, code];
  return candidates.find((each): each is number => typeof each === "number" && each >= 300 && each < 600);
}

export const orAbsent = <T>(request: Promise<T>): Promise<T | undefined> =>
  request.catch((error) => {
    if (statusOf(error) === 404) return undefined;
    throw error;
  });

export function storeError(place: Place, cause: unknown): DiffError {
  if (cause instanceof DiffError) return cause;
  const label = labelOf(place);
  const status = statusOf(cause);
  const { code, name, message, cause: inner } = (cause ?? {}) as NodeJS.ErrnoException;
  // fetch keeps the reason one level down.
  const reason = reasonOf(message === "fetch failed" || message === "terminated" ? (inner ?? cause) : cause);
  if (code === "ENOENT") return notFound(label);
  if (status === 404) {
    const remedy = "Check the address, whose letter case counts.";
    return new DiffError("FILE_NOT_FOUND", { problem: `${label} was not found (HTTP 404).`, remedy, cause });
  }
  if (status === 401 || status === 403 || code === "EACCES" || /Credential|Authentication/.test(name ?? "")) {
    const problem = `Access to ${label} was refused${status ? ` (HTTP ${status})` : ""}: ${reason}`;
    return new DiffError("ACCESS_DENIED", { problem, remedy: place.store.credentials, cause });
  }
  if (place.store.read && /\bcertificate\b/.test(reason)) {
    const remedy = "Check the address, or name its authority's file in NODE_EXTRA_CA_CERTS or, for S3, AWS_CA_BUNDLE.";
    return new DiffError("TLS_FAILED", { problem: `${label} cannot be read: ${reason}`, remedy, cause });
  }
  return new DiffError(place.store.read ? "CONNECT_FAILED" : "BAD_FILE", {
    problem: `${label} cannot be read${status ? ` (HTTP ${status})` : ""}: ${reason}`,
    remedy: place.store.read ? "Check the address and the network, then try again." : "Check the path.",
    cause,
  });
}
