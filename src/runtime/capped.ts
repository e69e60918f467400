import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Spool } from "../../adapters/contract.js";
import { DiffError } from "../../adapters/errors.js";

const LOOK_EVERY_MS = 100;

const tooLarge = () =>
  new DiffError("VALUE_TOO_LARGE", {
    problem: "The rows take up far more room than their catalog says.",
    remedy: "Give --algorithm hashdiff.",
  });

/** Has a spool written, unless it passes a size. A spool that fails is removed, since the run may go on. */
export async function cappedSpool(
  path: string,
  mostBytes: number,
  signal: AbortSignal,
  write: (signal: AbortSignal) => Promise<Spool>,
): Promise<Spool> {
  const cap = new AbortController();
  function look() {
    if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > mostBytes) cap.abort(tooLarge());
  }
  const timer = setInterval(look, LOOK_EVERY_MS);
  try {
    const spool = await write(AbortSignal.any([signal, cap.signal]));
    if (spool.bytes > mostBytes) throw tooLarge();
    return spool;
  } catch (error) {
    await rm(path, { force: true }).catch(() => {});
    throw error;
  } finally {
    clearInterval(timer);
  }
}
