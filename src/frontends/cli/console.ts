import { fstatSync, writeFileSync } from "node:fs";
import pLimit from "p-limit";
import picocolors from "picocolors";
import type { Progress } from "../../../adapters/contract.js";
import { codeOf, DiffError, isDiskFull, reasonOf } from "../../../adapters/errors.js";
import type { RunOptions } from "../../../conf/request.js";
import type { AnyResult } from "../../model/events.js";
import type { Terminal } from "../../output/report/deliver.js";
import { toJson, visible } from "../../output/report/escape.js";
import { caveatsOf } from "../../output/report/gaps.js";
import type { RunHooks } from "../../workflows/execute.js";
import { ProgressBar } from "./progress.js";
import { tuneForScan } from "./v8.js";

const PIPED_WIDTH = 160;
const LARGE_SCAN_ROWS = 500_000;

function hasColor(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== "0" : Boolean(stream.isTTY) && TERM !== "dumb";
}

const safely = (message: string) => message.split("\n").map(visible).join("\n");

async function writeOut(chunk: string): Promise<void> {
  // Node's stream writes to a file once, and takes no notice if only a part fitted.
  if (!process.stdout.isTTY && fstatSync(process.stdout.fd).isFile()) return writeFileSync(process.stdout.fd, chunk);
  return new Promise((resolve, reject) => process.stdout.write(chunk, (error) => (error ? reject(error) : resolve())));
}

/** The command's side of the process: results go to standard output, and everything else to standard error. */
export class Console {
  readonly #bar = new ProgressBar();
  readonly #questions = pLimit(1);
  readonly #colors = picocolors.createColors(hasColor(process.stderr));
  #endTuning: (() => void) | undefined;

  constructor(readonly signal: AbortSignal) {
    // A failed write is dealt with where it was made.
    for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  }

  readonly terminal: Terminal = {
    color: hasColor(process.stdout),
    width: (process.stdout.isTTY && process.stdout.columns) || Number(process.env.COLUMNS) || PIPED_WIDTH,
    write: async (chunks) => {
      this.#bar.clear();
      for await (const chunk of chunks) {
        const failure = await writeOut(chunk).catch((error) => error);
        // The reader has seen enough, as `head` does.
        if (["EPIPE", "ERR_STREAM_DESTROYED", "EOF"].includes(codeOf(failure))) return;
        if (!failure) continue;
        throw new DiffError(isDiskFull(failure) ? "DISK_FULL" : "WRITE_FAILED", {
          problem: `Standard output was cut short: ${reasonOf(failure)}`,
          remedy: "Free some space where it goes, or send it elsewhere.",
          cause: failure,
        });
      }
    },
  };

  print(text: string): Promise<void> {
    return this.terminal.write([text]);
  }

  /** Prints a command's answer as JSON or as text, as the flags ask, and then its warnings. */
  async answer<Value extends object>(
    value: Value & { warnings?: readonly string[] },
    { json, output }: Pick<RunOptions, "json" | "output">,
    asText: (value: Value, screen: Terminal) => string,
  ): Promise<void> {
    await this.print(json || output === "json" ? toJson(value) : asText(value, this.terminal));
    for (const warning of value.warnings ?? []) this.warn(warning);
  }

  /** Hooks for a run: cancellation, the progress bar, and logs as the flags ask. */
  hooks({ verbose, debug }: { verbose?: boolean; debug?: boolean }): RunHooks {
    return {
      signal: this.signal,
      terminal: this.terminal,
      onProgress: (progress) => this.#onProgress(progress),
      confirm: (question) => this.#questions(() => this.#confirm(question)),
      skipsQueries: !debug,
      onLog: (level, message) => (debug || level === "notice" || (verbose && level === "info")) && this.note(message),
    };
  }

  note(message: string): void {
    this.#say(this.#colors.dim(safely(message)));
  }

  warn(message: string): void {
    this.#say(`${this.#colors.yellow("Warning:")} ${visible(message)}`);
  }

  /** Says what was not seen, unless a text report has just said so on the same screen. */
  warnOfGaps(result: AnyResult, { output, json }: Pick<RunOptions, "output" | "json">): void {
    if (process.stdout.isTTY && process.stderr.isTTY && !json && output === undefined) return;
    for (const caveat of caveatsOf(result)) this.warn(caveat);
  }

  fail({ problem, remedy, stack, cause }: DiffError, withStack: boolean): void {
    this.#say(`${this.#colors.red("Error:")} ${visible(problem)}\n${safely(remedy)}`);
    if (withStack) this.note([stack, cause].filter((part) => typeof part === "string").join("\nCaused by: "));
  }

  close(): void {
    this.#bar.clear();
    this.#endTuning?.();
  }

  #onProgress(progress: Progress): void {
    if (progress.unit === "rows" && (progress.total ?? 0) >= LARGE_SCAN_ROWS) this.#endTuning ??= tuneForScan();
    if (this.#questions.activeCount === 0) this.#bar.update(progress);
  }

  /** Where nobody can be asked, the answer is no. */
  async #confirm(question: string): Promise<boolean> {
    if (!process.stdin.isTTY || this.signal.aborted) return false;
    const { createInterface } = await import("node:readline");
    this.#bar.clear();
    process.stderr.write(`${visible(question)} [y/N] `);
    const lines = createInterface({ input: process.stdin, signal: this.signal });
    const { value: answer = "" } = await lines[Symbol.asyncIterator]().next();
    lines.close();
    return /^y(es)?$/i.test(answer.trim());
  }

  #say(line: string): void {
    this.#bar.clear();
    process.stderr.write(`${line}\n`);
  }
}
