import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import pLimit from "p-limit";
import { condaEnvironment } from "../../../servers/programs.js";

export const SQLGLOT_VERSION = "28.10.1";
export const FUNCTIONS = readFileSync(join(import.meta.dirname, "functions.sql"), "utf8");

export interface Reading {
  readonly words: readonly string[];
  /** Why it does not parse. */
  readonly error?: string;
  readonly duckdb?: string | null;
}

/** How to translate: by sqlglot alone, or with the help of `functions.sql`. */
export type Way = "alone" | "helped";

export type Read = (dialect: string, query: string, way?: Way) => Promise<Reading>;

export async function startSqlglot(): Promise<{ read: Read; stop(): unknown }> {
  const python = join(await condaEnvironment(`sqlglot=${SQLGLOT_VERSION}`), "bin", "python");
  const child = spawn(python, [join(import.meta.dirname, "translate.py")], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const queue = pLimit(1);
  async function read(dialect: string, query: string, way?: Way) {
    const functions = FUNCTIONS.match(new RegExp(`(?<=macro ${dialect}_)\\w+`, "g")) ?? [];
    child.stdin.write(`${JSON.stringify({ dialect, functions, query, way })}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error(`sqlglot crashed on: ${query}`);
    return JSON.parse(value);
  }
  return { read: (...args) => queue(read, ...args), stop: () => child.stdin.end() };
}
