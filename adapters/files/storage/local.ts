import { statSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { codeOf } from "../../errors.js";
import type { Listed, Store } from "./store.js";

const orNothing = (error: unknown) => {
  if (["ENOENT", "ENOTDIR"].includes(codeOf(error))) return undefined;
  throw error;
};

async function* list(prefix: string, deep: boolean, signal: AbortSignal): AsyncGenerator<Listed> {
  signal.throwIfAborted();
  const names = (await readdir(prefix || ".").catch(orNothing)) ?? [];
  // A broken link is listed, so that reading it fails rather than its rows going missing.
  const found = await Promise.all(names.map((name) => stat(prefix + name).catch(orNothing)));
  for (const [index, stats] of found.entries()) {
    const key = prefix + names[index];
    if (!stats?.isDirectory()) yield { key, bytes: stats?.size ?? 0 };
    else if (deep) yield* list(`${key}/`, deep, signal);
  }
}

export const localStore: Store = {
  label: (key) => key || ".",
  async size(key) {
    try {
      // A lake asks this of each of its files, and waiting for each would cost several times as much.
      const stats = statSync(key);
      return stats.isDirectory() ? undefined : stats.size;
    } catch (error) {
      return orNothing(error);
    }
  },
  list,
  credentials: "Check the file's permissions.",
};
