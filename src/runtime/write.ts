import { createWriteStream, realpathSync, statSync } from "node:fs";
import { mkdir, rename } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as delay } from "node:timers/promises";
import { codeOf, DiffError, diskFull, isDiskFull, reasonOf } from "../../adapters/errors.js";
import { temporaryIn } from "./temporary.js";

export type Chunks = AsyncIterable<string> | Iterable<string>;

export const writeFailed = (path: string, cause: unknown): DiffError =>
  isDiskFull(cause)
    ? diskFull(cause)
    : new DiffError("WRITE_FAILED", {
        problem: `${path} cannot be written: ${reasonOf(cause)}`,
        remedy: "Name a file in an existing folder that you can write to.",
        cause,
      });

export async function makeFolder(path: string): Promise<void> {
  await mkdir(path, { recursive: true }).catch((cause) => {
    throw writeFailed(path, cause);
  });
}

const RENAME_TRIES = process.platform === "win32" ? 20 : 1;

/** Windows refuses while a reader, an indexer or a virus scanner has either file open, which is seldom for long. */
export async function replaceFile(draft: string, path: string): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await rename(draft, path);
    } catch (error) {
      if (tries === RENAME_TRIES || !["EPERM", "EACCES", "EBUSY"].includes(codeOf(error))) throw error;
      await delay(100);
    }
  }
}

/** Writes beside the file and then renames, so that a failure leaves what was there before. */
export async function writeWhole(path: string, chunks: Chunks | AsyncIterable<Uint8Array>): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  const isDevice = existing && !existing.isFile();
  const final = existing && !isDevice ? realpathSync(path) : path;
  const draft = isDevice ? undefined : temporaryIn(dirname(final), ".");
  try {
    await pipeline(chunks, createWriteStream(draft?.path ?? path, { mode: existing?.mode }));
    if (draft) await replaceFile(draft.path, final);
  } catch (cause) {
    throw cause instanceof Error && "syscall" in cause ? writeFailed(path, cause) : cause;
  } finally {
    await draft?.remove();
  }
}
