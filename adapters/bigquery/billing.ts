import type { Context } from "../contract.js";
import { DiffError } from "../errors.js";

/** Kept per run, so that two projects share one limit. */
const spent = new WeakMap<Context, number>();

const exactly = (bytes: number) => `${bytes.toLocaleString("en-US")} bytes`;

export const overLimit = (problem: string, cause?: unknown): DiffError =>
  new DiffError("BILLING_LIMIT", {
    problem,
    remedy:
      "Raise --max-bytes-billed or maximum_bytes_billed, compare fewer columns, or pick partitions with --where. --dry-run shows the estimate.",
    cause,
  });

/** Sets a query's estimate against the run's limit, or refuses it. */
export function charge(context: Context, label: string, bytes: number, limit: number): void {
  const before = spent.get(context) ?? 0;
  if (before + bytes > limit) {
    const soFar = before > 0 ? `, after ${exactly(before)} so far` : "";
    throw overLimit(`${label}: the next query would scan ${exactly(bytes)}${soFar}. The limit is ${exactly(limit)}.`);
  }
  spent.set(context, before + bytes);
}
