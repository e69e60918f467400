import type { SingleBar } from "cli-progress";
import type { Progress } from "../../../adapters/contract.js";
import { number } from "../../model/words.js";
import { visible } from "../../output/report/escape.js";

/** A quicker run shows no bar. */
const QUIET_MS = 1000;

/** From 0 to 1, where the total is known. */
export const shareOf = ({ done, total, share }: Progress): number | undefined =>
  share ?? (total ? Math.min(done / total, 1) : undefined);

export function amount({ unit, done, total, share = 0 }: Progress): string {
  const show = (count: number) => number(unit === "bytes" ? count / 2 ** 20 : count);
  const isEstimated = total !== undefined && share * total > done + 1;
  const part = isEstimated ? `about ${Math.floor(share * 100)}%` : show(done);
  return `${part}${total ? ` of ${show(total)}` : ""} ${unit === "bytes" ? "MB" : unit}`;
}

/** A bar on standard error, if that is a terminal. */
export class ProgressBar {
  #bar: SingleBar | undefined;
  #timer: NodeJS.Timeout | undefined;
  #latest: Progress | undefined;

  update(progress: Progress): void {
    // While tables are being counted off, their own rows would only make the bar jump.
    if (!process.stderr.isTTY || (this.#latest?.unit === "tables" && progress.unit !== "tables")) return;
    this.#latest = progress;
    this.#timer ??= setTimeout(() => void this.#open(), QUIET_MS).unref();
    this.#draw();
  }

  /** Clears the line. The bar comes back with later progress. */
  clear(): void {
    clearTimeout(this.#timer);
    this.#bar?.stop();
    this.#bar = this.#timer = undefined;
  }

  async #open(): Promise<void> {
    const timer = this.#timer;
    const { SingleBar, Presets } = await import("cli-progress");
    if (timer !== this.#timer) return;
    const format = "{bar} {amount} · {duration_formatted} · {task}";
    this.#bar = new SingleBar({ format, barsize: 24, clearOnComplete: true, linewrap: true }, Presets.shades_classic);
    this.#bar.start(1, 0, { amount: "", task: "" });
    this.#draw();
  }

  #draw(): void {
    if (!this.#latest) return;
    this.#bar?.update(shareOf(this.#latest) ?? 0, { amount: amount(this.#latest), task: visible(this.#latest.task) });
  }
}
