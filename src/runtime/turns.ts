import { AsyncLocalStorage } from "node:async_hooks";
import pLimit from "p-limit";

interface Turn {
  take(): Promise<void>;
  give(): void;
}

const current = new AsyncLocalStorage<Turn>();

/** Like `pLimit`, but a task lets another run while it is `outOfTurn`. */
export function takingTurns(most: number) {
  const limit = pLimit(most);
  return async <Given, T>(task: (given: Given) => Promise<T>, given: Given): Promise<T> => {
    const turn: Turn = {
      take: () =>
        new Promise((taken) =>
          limit(
            () =>
              new Promise<void>((release) => {
                turn.give = release;
                taken();
              }),
          ),
        ),
      give() {},
    };
    await turn.take();
    return current.run(turn, task, given).finally(() => turn.give());
  };
}

/** Waits without holding up the tasks that have not begun, so that their waits overlap. */
export async function outOfTurn<T>(wait: () => Promise<T>): Promise<T> {
  const turn = current.getStore();
  turn?.give();
  return wait().finally(() => turn?.take());
}
