import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, readlinkSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { codeOf, DiffError, diskFull, isDiskFull, reasonOf } from "../../adapters/errors.js";

const NAME = /^\.?datadiff-([\da-f]{12})-(\d+)-[\da-f]{12}$/;

function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}

/** Where a process id means one process: a folder may be shared with other hosts and containers. */
const SCOPE = createHash("sha256")
  .update(hostname())
  .update(orEmpty(() => readFileSync("/etc/machine-id", "utf8")))
  .update(orEmpty(() => readlinkSync("/proc/self/ns/pid")))
  .digest("hex")
  .slice(0, 12);

/** How the names of this process's temporary paths start. The random part keeps a later owner of its id apart. */
const STEM = `datadiff-${SCOPE}-${process.pid}-${randomBytes(2).toString("hex")}`;

export function isDead(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** Removes what this user's dead processes left in a folder. Never rejects. */
async function sweep(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [, scope, pid] = NAME.exec(name) ?? [];
    if (scope !== SCOPE || !isDead(Number(pid))) continue;
    const path = join(folder, name);
    const found = await lstat(path).catch(() => undefined);
    if (found?.uid === (process.getuid?.() ?? 0)) await rm(path, { recursive: true, force: true }).catch(() => {});
  }
}

const WATCHER = `while IFS= read -r folder; do set -- "$@" "$folder"; done
  for folder; do rm -rf -- "$folder/$0"* "$folder/.$0"*; done`;
const watched = new Set<string>();
let watcher: Socket | undefined;

/** Has a shell remove this process's temporary paths in a folder when its input ends, as that does however the process dies. */
function watch(folder: string): void {
  if (process.platform === "win32" || watched.has(folder) || folder.includes("\n")) return;
  watched.add(folder);
  try {
    if (!watcher) {
      // One serves the whole process, since a fork takes long in a large one.
      const shell = spawn("/bin/sh", ["-c", WATCHER, STEM], {
        cwd: "/",
        detached: true,
        env: { PATH: process.env.PATH },
        stdio: ["pipe", "ignore", "ignore"],
      });
      shell.on("error", () => {}).unref();
      watcher = (shell.stdin as Socket).on("error", () => {}).unref();
    }
    watcher.write(`${folder}\n`);
  } catch {
    // With no shell, it is left to a later run's sweep.
  }
}

/** A path that may hold users' rows, and so must not outlive this process. */
export interface Temporary {
  readonly path: string;
  remove(): Promise<void>;
}

export function temporaryIn(folder: string, prefix: "" | "." = ""): Temporary {
  const path = resolve(folder, prefix + STEM + randomBytes(4).toString("hex"));
  const swept = sweep(folder);
  watch(resolve(folder));
  return {
    path,
    async remove() {
      try {
        // On Windows, a file stays locked for a moment after it is closed.
        if (existsSync(path)) await rm(path, { recursive: true, force: true, maxRetries: 5 });
      } finally {
        await swept;
      }
    },
  };
}

/** A run's private folder, made on first use. */
export class ScratchFolder {
  #folder: Temporary | undefined;
  #paths = 0;

  constructor(private readonly parent: string) {}

  newPath(suffix: string): string {
    try {
      this.#folder ??= temporaryIn(this.parent);
      if (this.#paths === 0) mkdirSync(this.#folder.path, { mode: 0o700 });
    } catch (cause) {
      if (isDiskFull(cause)) throw diskFull(cause);
      throw new DiffError("WRITE_FAILED", {
        problem: `No scratch folder can be made: ${reasonOf(cause)}`,
        remedy: "Name an existing folder that you can write to with --temp-dir.",
        cause,
      });
    }
    return join(this.#folder.path, `${this.#paths++}.${suffix}`);
  }

  async remove(): Promise<void> {
    await this.#folder?.remove();
  }
}
