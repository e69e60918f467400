import { setTimeout as delay } from "node:timers/promises";

/** Seconds on a clock that is never set back. */
export const now = (): number => performance.now() / 1000;

export const pause = (seconds: number, signal: AbortSignal): Promise<void> =>
  delay(Math.min(seconds * 1000, 2 ** 31 - 1), undefined, { signal }).catch(() => signal.throwIfAborted());

/** How long to leave a server alone that has been waited for since then: briefly at first, and then up to half a second. */
export const pollingPause = (since: number): number => Math.min(Math.max((now() - since) / 4, 0.002), 0.5);
