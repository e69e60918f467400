import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import type { Context } from "./contract.js";
import { type DiffError, engineError } from "./errors.js";

/** How long a server gets to hear of a cancellation. One that hangs must not hold up Ctrl-C. */
export const CANCEL_TIMEOUT_MS = 1500;

/** For a short step that must not be cancelled. Any number of sessions may wait on it without a warning from Node. */
export const NEVER: AbortSignal = new AbortController().signal;
setMaxListeners(0, NEVER);

/** Runs a driver call. When the signal fires, tells the server to stop and rejects with the signal's reason. */
export async function cancellable<T>(
  signal: AbortSignal,
  run: () => Promise<T>,
  cancel: () => unknown = () => {},
): Promise<T> {
  signal.throwIfAborted();
  let onAbort = () => {};
  const aborted = new Promise<never>((_, reject) => {
    onAbort = () => reject(signal.reason);
  });
  signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([run(), aborted]);
  } catch (error) {
    if (!signal.aborted) throw error;
    await withinCancelTimeout(cancel);
    throw signal.reason;
  } finally {
    signal.removeEventListener("abort", onAbort);
  }
}

/** Waits briefly for a clean-up step, whose failure would only hide the error that led to it. */
export async function withinCancelTimeout(step: () => unknown): Promise<void> {
  const timer = new AbortController();
  const expiry = delay(CANCEL_TIMEOUT_MS, undefined, { signal: timer.signal });
  await Promise.race([Promise.resolve().then(step), expiry]).catch(() => {});
  timer.abort();
}

/** Frees what a step of connecting has opened, if that step fails. */
export const closingOnFailure = <T>(step: Promise<T>, close: () => unknown): Promise<T> =>
  step.catch(async (error) => {
    await close();
    throw error;
  });

const noAnswer = (label: string, timeoutMs: number): DiffError =>
  engineError("CONNECT_FAILED", label, `no answer within ${timeoutMs / 1000} s`);

/** The time for a login that may wait for a person, or for a server to wake. */
export const patientTimeoutMs = ({ connectTimeoutMs, isConnectTimeoutChosen }: Context): number =>
  isConnectTimeoutChosen ? connectTimeoutMs : 150_000;

/** For the first queries of a connection, which are a part of connecting. */
export function connectDeadline(label: string, timeoutMs: number): AbortSignal {
  const controller = new AbortController();
  setTimeout(() => controller.abort(noAnswer(label, timeoutMs)), Math.min(timeoutMs, 2 ** 31 - 1)).unref();
  return controller.signal;
}

/** For a driver whose login has no time limit of its own, or tries again for minutes. */
export async function withinConnectTimeout<T>(label: string, timeoutMs: number, login: Promise<T>): Promise<T> {
  const controller = new AbortController();
  const expire = () => controller.abort(noAnswer(label, timeoutMs));
  const timer = setTimeout(expire, Math.min(timeoutMs, 2 ** 31 - 1));
  return cancellable(controller.signal, () => login).finally(() => clearTimeout(timer));
}
