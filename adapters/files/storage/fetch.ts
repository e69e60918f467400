import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import pLimit from "p-limit";
import { cancellable } from "../../cancel.js";
import { at, DiffError, diskFull, isDiskFull, isTlsError } from "../../errors.js";
import { type Host, type LocalFile, unsupported } from "../reading.js";
import { writeScratch } from "../scratch.js";
import { type ByteRange, labelOf, notFound, type Place, prefixOf, type Store, statusOf, storeError } from "./store.js";

const TRIES = 4;
const AT_ONCE = 8;
const FOOTER_GUESS = 64 * 1024;

/** By store and key. A remote store lasts for one run, so these do too. */
const downloads = new WeakMap<Store, Map<string, Promise<string>>>();

/** One request, tried again if the network or the server failed. SDKs do not retry a body that breaks off. */
export async function retried<T>(
  signal: AbortSignal,
  send: () => Promise<T>,
  errorOf: (cause: unknown) => DiffError,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await cancellable(signal, send);
    } catch (cause) {
      signal.throwIfAborted();
      if (isDiskFull(cause)) throw diskFull(cause);
      const status = statusOf(cause) ?? 500;
      const error = errorOf(cause);
      const isTransient = !(cause instanceof DiffError) && error.code === "CONNECT_FAILED" && !isTlsError(error);
      if (tries === TRIES || !isTransient || (status < 500 && status !== 408 && status !== 429)) throw error;
      await cancellable(signal, () => delay(100 * 3 ** (tries - 1)));
    }
  }
}

const request = <T>(place: Place, { signal }: Host, send: () => Promise<T>): Promise<T> =>
  retried(signal, send, (cause) => storeError(place, cause));

export const sizeOf = async (place: Place, host: Host): Promise<number | undefined> =>
  place.key === "" || place.key.endsWith("/")
    ? undefined
    : request(place, host, () => place.store.size(place.key, host.signal));

export interface Found extends Place {
  /** From the folder that was listed. */
  readonly relative: string;
  readonly bytes: number;
}

/** The files in a folder, in the order of their names. */
export function listFiles(folder: Place, host: Host, deep = true): Promise<Found[]> {
  const { store } = folder;
  const prefix = prefixOf(folder);
  return request(folder, host, async () => {
    if (!store.list) {
      throw unsupported(
        `${labelOf(folder)} cannot be listed, since web servers have no folders.`,
        "Give the address of one file, or of an Iceberg table's metadata file.",
      );
    }
    const found: Found[] = [];
    for await (const { key, bytes } of store.list(prefix, deep, host.signal)) {
      if (!key.endsWith("/")) found.push({ store, key, bytes, relative: key.slice(prefix.length) });
    }
    return found.sort((one, other) => (one.key < other.key ? -1 : 1));
  });
}

/** Runs several at a time. After a failure it starts no more, and waits for those that are running. */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const failures: unknown[] = [];
  const results = await pLimit(AT_ONCE).map(items, (item) =>
    failures.length ? undefined : work(item).catch((error) => void failures.push(error)),
  );
  if (failures.length) throw failures[0];
  return results as R[];
}

/** The whole of a small file, or part of a remote one. */
export function bytesOf(place: Place, host: Host, range?: ByteRange): Promise<Buffer> {
  return request(place, host, async () => {
    if (!place.store.read) return readFile(place.key);
    const chunks = [];
    for await (const chunk of (await place.store.read(place.key, range, host.signal)).chunks) chunks.push(chunk);
    return Buffer.concat(chunks);
  });
}

/** `onBytes` is told of each chunk, and takes back those of a failed try. */
function download(place: Place, host: Host, onBytes: (added: number, size: number | undefined) => void) {
  let received = 0;
  async function* chunks() {
    onBytes(-received, undefined);
    received = 0;
    const body = await place.store.read?.(place.key, undefined, host.signal);
    for await (const chunk of body?.chunks ?? []) {
      received += chunk.length;
      onBytes(chunk.length, body?.bytes);
      yield chunk;
    }
    if (received < (body?.bytes ?? 0)) throw new Error(`it broke off after ${received} of ${body?.bytes} bytes`);
  }
  return request(place, host, () => writeScratch(chunks(), "download", host));
}

/** Local files as they are, and remote ones downloaded into the scratch folder. */
export function localFiles(places: readonly Place[], host: Host): Promise<LocalFile[]> {
  const task = `Downloading ${places.length === 1 ? labelOf(at(places, 0)) : `${places.length} files`}`;
  let total = places.reduce((sum, { bytes = 0 }) => sum + bytes, 0);
  let done = 0;
  function onBytes(added: number, size: number | undefined): void {
    done += added;
    if (added > 0) host.context.onProgress({ task, unit: "bytes", done, total: total || size });
  }
  return inParallel(places, async (place) => {
    const label = labelOf(place);
    if (!place.store.read) {
      if ((await sizeOf(place, host)) !== undefined) return { label, path: place.key };
      throw notFound(label, "If a table's log lists it, that version may have been vacuumed away.");
    }
    const shared = downloads.get(place.store) ?? new Map<string, Promise<string>>();
    if (shared.has(place.key)) total -= place.bytes ?? 0;
    const path = shared.get(place.key) ?? download(place, host, onBytes);
    if (place.isImmutable) downloads.set(place.store, shared.set(place.key, path));
    return { label, path: await path };
  });
}

export const localFile = async (place: Place, host: Host): Promise<LocalFile> => at(await localFiles([place], host), 0);

/** The footer of a remote Parquet file, and where it starts. Nothing if it cannot be had apart from the file. */
export async function footerOf(place: Place, host: Host): Promise<{ start: number; bytes: Buffer } | undefined> {
  const size = place.store.read && (place.bytes ?? (await sizeOf(place, host)));
  const last = (length: number, end: number) => bytesOf(place, host, { start: Math.max(0, end - length), end });
  const tail = size && size > FOOTER_GUESS ? await last(FOOTER_GUESS, size) : undefined;
  if (!size || !tail?.subarray(-4).equals(Buffer.from("PAR1"))) return undefined;
  const length = tail.readUInt32LE(tail.length - 8) + 8;
  const before = length > tail.length ? [await last(length - tail.length, size - tail.length)] : [];
  const bytes = Buffer.concat([...before, tail]).subarray(-length);
  return { start: size - bytes.length, bytes };
}

/** Enough of each Parquet file to describe it: of a remote one, the footer alone. */
export function parquetFooters(places: readonly Place[], host: Host): Promise<LocalFile[]> {
  return inParallel(places, async (place) => {
    const footer = await footerOf(place, host);
    if (!footer) return localFile(place, host);
    return { label: labelOf(place), path: await writeScratch(["PAR1", footer.bytes], "footer", host) };
  });
}
