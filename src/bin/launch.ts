import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { Script } from "node:vm";
import type * as Programs from "./programs.js";

/** The file that `programs.ts` is bundled into, and those of the large packages. A name changes with its content. */
declare const SCRIPTS: Readonly<Record<string, string>>;

function read(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch {
    return undefined;
  }
}

function save(path: string, script: Script): void {
  const draft = `${path}.${process.pid}`;
  try {
    writeFileSync(draft, "");
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, path);
  } catch {
    rmSync(draft, { force: true }); // in a read-only install, each run compiles
  }
}

const DIFFERENT = 2;
/** In a longer run, V8 may throw away the code that ran only at its start. */
const SHORT_RUN_SECONDS = 5;

function saveOnExit(script: Script, ifDifferent: string, otherwise: string | undefined): void {
  process.once("exit", (code) => {
    const path = code === DIFFERENT ? ifDifferent : otherwise;
    if (path && process.uptime() < SHORT_RUN_SECONDS) save(path, script);
  });
}

/** A cache holds what one run has compiled, and these sources need different code. */
function useOf(args: readonly string[]): string {
  if (args.some((arg) => arg.includes("://"))) return "servers";
  return /\.(csv|parquet|jsonl?)$/.exec(args[0] ?? "")?.[1] ?? "files";
}

/** Loads the commands through V8's code caches, which the first comparison writes beside them. Node 20 has none of its own. */
export function loadPrograms(args: readonly string[]): typeof Programs {
  const require = createRequire(import.meta.url);
  const loaded = new Map<string, unknown>();
  const use = useOf(args);
  let isOutdated: boolean | undefined;

  function run(file: string): unknown {
    const url = new URL(file, import.meta.url);
    const filename = fileURLToPath(url);
    const cacheOf = (runs: string) => `${filename}.${use}-${runs}-${process.version}-${process.arch}.cache`;
    const fullest = read(cacheOf("different"));
    const cachedData = fullest ?? read(cacheOf("any"));
    const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
    // V8 rejects a cache that was made under other flags. Only the first script tells, since a scan changes them.
    isOutdated ??= script.cachedDataRejected === true;
    // A run that finds differences compiles the most, and one that only prints help too little.
    const ifSame = cachedData || args.length <= 2 ? undefined : cacheOf("any");
    if (!fullest || isOutdated) saveOnExit(script, cacheOf("different"), ifSame);
    return script.runInThisContext()(Object.assign(load, require), url.href);
  }

  function load(name: string): unknown {
    const file = Object.hasOwn(SCRIPTS, name) && SCRIPTS[name];
    if (!file) return require(name);
    if (!loaded.has(name)) loaded.set(name, run(file));
    return loaded.get(name);
  }
  return load("programs") as typeof Programs;
}
