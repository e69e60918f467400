import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { codeOf, DiffError, diskFull, isDiskFull, reasonOf } from "../../../adapters/errors.js";
import { replaceFile } from "../../runtime/write.js";

export const STATE_VERSION = 1;

// Key positions pass 2^53.
const encode = (value: unknown) =>
  JSON.stringify(value, (_, item) => (typeof item === "bigint" ? { $bigint: String(item) } : item));

const decode = (json: string): unknown =>
  JSON.parse(json, (_, item) => (/^-?\d+$/.test(item?.$bigint ?? "") ? BigInt(item.$bigint) : item));

export const digest = (value: unknown): string =>
  createHash("sha256")
    .update(encode(value ?? null))
    .digest("hex")
    .slice(0, 24);

export const unusableState = (folder: string, reason: string): DiffError =>
  new DiffError("USAGE", {
    problem: `${folder} cannot be resumed: ${reason}.`,
    remedy: "Run with the settings that it was made with, or give --resume an empty folder.",
  });

export function unwritable(path: string, cause: unknown): DiffError {
  if (isDiskFull(cause)) return diskFull(cause);
  const remedy = "Give --resume a folder that you can write to.";
  return new DiffError("WRITE_FAILED", { problem: `${path} cannot be written: ${reasonOf(cause)}`, remedy, cause });
}

/** Only its owner may read it, since it holds rows. */
export const makeFolder = (path: string): Promise<unknown> =>
  mkdir(path, { recursive: true, mode: 0o700 }).catch((cause) => Promise.reject(unwritable(path, cause)));

/** A record appears whole or not at all. */
export async function writeRecord(path: string, record: object): Promise<void> {
  // Unlike a report's, this draft needs no watching: it is in the state's own folder, and is removed with it.
  try {
    await writeFile(`${path}.draft`, encode({ format: "datadiff.resume", version: STATE_VERSION, ...record }));
    await replaceFile(`${path}.draft`, path);
  } catch (cause) {
    throw unwritable(path, cause);
  }
}

export async function readRecord<Fields>(path: string): Promise<Fields | undefined> {
  let record: { format?: unknown; version?: unknown } | null;
  try {
    record = decode(await readFile(path, "utf8")) as typeof record;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw unusableState(path, error instanceof SyntaxError ? "the file is damaged" : reasonOf(error));
  }
  if (record?.format === "datadiff.resume" && record.version === STATE_VERSION) return record as Fields;
  throw unusableState(path, "this version of datadiff did not write it");
}
