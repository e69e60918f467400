import { at } from "../../../adapters/errors.js";
import type { Reference, Unique } from "../../../adapters/repair.js";
import type { DifferenceKind } from "../../diff/judge/verdicts.js";
import type { Event, Step } from "./steps.js";

/** Deleting first frees what later rows may need, even under a constraint that is not known here. */
const IN_ORDER: readonly DifferenceKind[] = ["added", "changed", "removed"];

/** A step, or the parking of its row, which gives up its value of a unique constraint ahead of the step. */
export interface Turn {
  readonly step: Step;
  readonly parks?: Unique;
}

const isReference = (constraint: Reference | Unique): constraint is Reference => "parent" in constraint;

/**
 * Gives each step after those that it waits for. Steps that wait in a circle are freed by suspending a foreign key
 * of the circle, or where it has only unique values, by parking a row.
 */
export function* ordered(steps: readonly Step[], suspend: (reference: Reference) => void): Generator<Turn> {
  const givers = new Map<string, Set<Step>>();
  const needers = new Map<string, Step[]>();
  for (const step of steps) {
    for (const { id } of step.gives) givers.set(id, (givers.get(id) ?? new Set()).add(step));
    for (const { id } of step.needs) needers.get(id)?.push(step) ?? needers.set(id, [step]);
  }
  const suspended = new Set<Reference | Unique>();
  const waiting = new Set(steps);
  const ready = IN_ORDER.map(() => ({ steps: [] as Step[], next: 0 }));

  function obstacleOf(step: Step): { event: Event; giver: Step } | undefined {
    for (const event of step.needs) {
      // A new row may be its own parent. To remove or renumber such a row is a circle.
      const waitsForItself = isReference(event.constraint) && step.difference.kind !== "removed";
      for (const giver of suspended.has(event.constraint) ? [] : (givers.get(event.id) ?? [])) {
        if (giver !== step || waitsForItself) return { event, giver };
      }
    }
    return undefined;
  }

  function wake(some: Iterable<Step>): void {
    for (const step of some) {
      if (!waiting.has(step) || obstacleOf(step)) continue;
      waiting.delete(step);
      at(ready, IN_ORDER.indexOf(step.difference.kind)).steps.push(step);
    }
  }

  function give(step: Step, { id }: Event): void {
    const left = givers.get(id);
    // The last giver may be among those that need it.
    if (left?.delete(step) && left.size <= 1) wake(needers.get(id) ?? []);
  }

  function circleFrom(first: Step) {
    const [path, places] = [[] as { event: Event; giver: Step }[], new Map<Step, number>()];
    let step = first;
    for (let obstacle = obstacleOf(step); obstacle && !places.has(step); obstacle = obstacleOf(step)) {
      places.set(step, path.push(obstacle) - 1);
      step = obstacle.giver;
    }
    return path.slice(places.get(step));
  }

  function* drain(): Generator<Turn> {
    for (let queue = ready.find(hasMore); queue; queue = ready.find(hasMore)) {
      const step = at(queue.steps, queue.next++);
      yield { step };
      for (const event of step.gives) give(step, event);
    }
  }

  wake(steps);
  yield* drain();
  for (const stuck of steps) {
    while (waiting.has(stuck)) {
      const circle = circleFrom(stuck);
      const reference = circle.map(({ event }) => event.constraint).find(isReference);
      if (reference) {
        suspend(reference);
        suspended.add(reference);
        wake(waiting);
      } else {
        const { event, giver } = at(circle, 0);
        yield { step: giver, parks: event.constraint };
        give(giver, event);
      }
      yield* drain();
    }
  }
}

const hasMore = ({ steps, next }: { steps: readonly Step[]; next: number }) => next < steps.length;
