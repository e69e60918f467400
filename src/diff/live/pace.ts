import pLimit from "p-limit";
import type { Monitor } from "../../runtime/workspace.js";
import { now, pause } from "./pause.js";
import type { Replicas } from "./replicas.js";

/** A refund shortens a wait by no less than this many seconds. */
const STEP = 0.05;

/** The time that the rows read so far have used up, over all the tables of a run. */
class Clock {
  readonly turn = pLimit(1);
  freeAt = 0;
}

const CLOCKS = new WeakMap<Monitor, Clock>();

/** Says when the next slice may be read. */
export class Pace {
  readonly #clock: Clock;

  /** `run` is the same for all the tables that share the pace. */
  constructor(
    private readonly run: Monitor,
    readonly rowsPerSecond = Infinity,
    private readonly lag?: { replicas: Replicas; most: number },
  ) {
    this.#clock = CLOCKS.get(run) ?? new Clock();
    CLOCKS.set(run, this.#clock);
  }

  /** Waits until the rows before are paid for and no replica is far behind, and books about so many more. */
  take(rows: number, signal = this.run.signal): Promise<void> {
    const clock = this.#clock;
    return clock.turn(async () => {
      while (clock.freeAt > now()) await pause(Math.min(clock.freeAt - now(), STEP), signal);
      signal.throwIfAborted();
      await this.lag?.replicas.untilWithin(this.lag.most);
      // Time that went unused is not saved up for a burst.
      clock.freeAt = Math.max(clock.freeAt, now()) + rows / this.rowsPerSecond;
    });
  }

  /** Books the rows that a slice had more, or fewer, than was expected. */
  correct(rows: number): void {
    this.#clock.freeAt += rows / this.rowsPerSecond;
  }
}
