import { at, hasCode, internalError } from "../../adapters/errors.js";
import { sql } from "../../adapters/sql.js";
import type { Gap } from "../model/ledger.js";
import { allFinished, childController, isConnectionError, type Reader, withRetries } from "../runtime/link.js";
import { type Read, type Snapshots, withSnapshots } from "../runtime/snapshots.js";
import type { Monitor } from "../runtime/workspace.js";
import { rowsOf, type Side } from "../source/side.js";
import type { Evidence } from "./judge/evidence.js";
import type { Judge } from "./judge/judge.js";
import type { Judgement } from "./judge/judgement.js";
import type { Plan } from "./plan/plan.js";
import { halve } from "./ranges/halve.js";
import { type Slice, wholeTable } from "./ranges/slices.js";
import { ScanProgress } from "./scan-progress.js";
import type { Strategy } from "./strategy.js";

/** A slice that the server times out is halved at most this often. */
const MOST_HALVINGS = 8;
const SLICES_PER_WORKER = 4;
const ENOUGH = Symbol("enough differences");

export interface Task {
  readonly slice: Slice;
  readonly halvings: number;
}

const isWhole = ({ slice }: Task) => slice.region.length === 0;
export const isReadOnly = ({ link: { connection } }: Side) => connection.inProcess && !connection.isRemote;
const hasSnapshots = ({ link, table }: Side) => link.connection.snapshot !== undefined && !table.lacksSnapshots;

/** A strategy that works through its slices in a way of its own. */
export interface ScanningStrategy extends Strategy {
  scan?(monitor: Monitor, strategy: Strategy, newJudge: () => Judge): Promise<Judgement>;
}

/** What to try in place of a slice that failed. Throws the error if there is nothing. */
export async function replacementsFor(
  monitor: Monitor,
  plan: Plan,
  strategy: Strategy,
  { slice, halvings }: Task,
  error: unknown,
): Promise<Task[]> {
  const isTooSlow = hasCode(error, "STATEMENT_TIMEOUT") && halvings < MOST_HALVINGS;
  const halves = isTooSlow ? await halve(plan, slice) : [];
  if (halves.length > 0) monitor.log("info", "The server timed a query out, so its slice is cut in two.");
  const instead = halves.length > 0 ? halves : [strategy.recover?.(slice, error) ?? []].flat();
  if (instead.length === 0) throw error;
  return instead.map((part) => ({ slice: part, halvings: halvings + 1 }));
}

/**
 * One pass over the slices. It takes one round, in one snapshot per link, unless every worker loses its connection
 * or a lone slice has to be replaced.
 */
class Scan {
  /** By side, where a count has to confirm the rows that were read. NaN if the server timed it out. */
  readonly counts = new Map<number, number>();
  readonly #waiting: Task[];
  readonly #progress: ScanProgress;
  #uncounted: number[] = [];
  #unfinished: number;
  #finished = 0;

  constructor(
    private readonly monitor: Monitor,
    private readonly plan: Plan,
    private readonly strategy: Strategy,
    private readonly judge: Judge,
    /** The sides whose count failed in an earlier pass. With any, each link gets one session. */
    private readonly suspects: readonly Side[],
  ) {
    this.#waiting = strategy.slices.map((slice) => ({ slice, halvings: 0 }));
    this.#unfinished = this.#waiting.length;
    this.#progress = new ScanProgress(monitor, plan.sides[0]?.title ?? "", strategy);
  }

  /** False if it stopped early, having enough differences. */
  run(): Promise<boolean> {
    const { workers, slices } = this.strategy;
    // With fewer slices, a worker would be alone for long.
    const queries = Math.min(workers, Math.floor(slices.length / SLICES_PER_WORKER));
    const { connection } = this.plan.sides.find(({ link }) => link.connection.sideBySide)?.link ?? {};
    const scan = () => this.#progress.during(() => this.#rounds());
    return queries > 1 && connection?.sideBySide ? connection.sideBySide(queries, scan) : scan();
  }

  async #rounds(): Promise<boolean> {
    while (this.#waiting.length + this.#uncounted.length > 0) {
      try {
        await withRetries(this.monitor, () => this.#round());
      } catch (error) {
        if (error === ENOUGH) return this.#unfinished === 0;
        const [lone] = this.#waiting;
        if (!lone || !isWhole(lone)) throw error;
        this.#waiting.splice(0, 1, ...(await this.#replace(lone, error)));
      }
    }
    if (this.#unfinished > 0) throw internalError("A slice was neither compared nor tried again.");
    return true;
  }

  async #round(): Promise<void> {
    const { monitor, plan, strategy } = this;
    const lone = this.#waiting.find(isWhole);
    const isSerial = this.suspects.length > 0;
    const workers = isSerial ? 1 : Math.max(1, Math.min(strategy.workers, this.#waiting.length));
    const { controller, detach } = childController(monitor.signal);
    const finishedBefore = this.#finished;

    await withSnapshots(monitor, plan.sides, workers, controller.signal, async (snapshots) => {
      // A key can hide by moving from a part that is yet to be read into one that has been.
      const isInParts = !lone || strategy.splits?.(lone.slice);
      // A suspect is counted again, since --resume may serve slices of the earlier pass.
      const isAtOneMoment = (side: Side) =>
        !this.suspects.includes(side) && finishedBefore === 0 && hasSnapshots(side) && snapshots.isShared(side.link);
      this.#uncounted = plan.sides.flatMap((side, index) =>
        isInParts && !isReadOnly(side) && !isAtOneMoment(side) ? index : [],
      );
      const losses = await allFinished(
        Array.from({ length: snapshots.workers }, () => this.#work(snapshots, controller)),
      );
      controller.signal.throwIfAborted();
      const loss = losses.find(Boolean);
      if (loss && this.#finished === finishedBefore) throw loss;
    }).finally(detach);
  }

  /** Gives the error, if the worker loses a connection. The others then take over its slice, in the same snapshots. */
  async #work(snapshots: Snapshots, round: AbortController): Promise<unknown> {
    try {
      await snapshots.withWorker(async (read) => {
        for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) await this.#compare(next, read);
        snapshots.stopJoining();
        await this.#count(read);
      });
    } catch (error) {
      if (!isConnectionError(error)) return round.abort(error);
      if (this.#finished > 0) this.monitor.log("info", `${error.problem} Trying again.`);
      return error;
    }
  }

  async #compare(task: Task, read: Read): Promise<void> {
    const work = (readers: Reader[]) => this.strategy.work(task.slice, readers);
    let evidence: Evidence;
    try {
      evidence = await read((readers) => this.#progress.watch(task.slice, readers, work));
    } catch (error) {
      // Halving a whole table takes a query, and so a session that this round holds.
      const endsWorker = isConnectionError(error) || isWhole(task);
      this.#waiting.unshift(...(endsWorker ? [task] : await this.#replace(task, error)));
      if (endsWorker) throw error;
      return;
    }
    // The judge has counted the slice by the time it can fail, so its failure is never a reason to read it again.
    await this.judge.accept(evidence);
    this.#finished += 1;
    this.#unfinished -= 1;
    this.#progress.finish(task.slice);
    if (this.judge.hasEnough && this.#unfinished > 0) throw ENOUGH;
  }

  async #replace(task: Task, error: unknown): Promise<Task[]> {
    const instead = await replacementsFor(this.monitor, this.plan, this.strategy, task, error);
    this.#unfinished += instead.length - 1;
    return instead;
  }

  async #count(read: Read): Promise<void> {
    const sides = this.#uncounted.splice(0);
    const countSide = async (readers: Reader[], index: number) => {
      const side = at(this.plan.sides, index);
      const query = sql`select ${side.dialect.integerText(sql`count(*)`)} ${rowsOf(side)}`;
      const rows = await at(readers, index)
        .rows(query)
        .catch((error) => (hasCode(error, "STATEMENT_TIMEOUT") ? [] : Promise.reject(error)));
      this.counts.set(index, Number(rows[0]?.[0]));
    };
    await read((readers) => allFinished(sides.map((index) => countSide(readers, index)))).catch((error) => {
      this.#uncounted.push(...sides);
      throw error;
    });
  }
}

const movingRows = ({ name }: Side): Gap => ({
  kind: "moving_rows",
  source: name,
  detail:
    "It was read in parts at different moments, and a count did not confirm them, so a row whose key changed meanwhile may have been missed. Compare it while nobody writes to it, or raise the server's statement time-out.",
});

/**
 * Compares the slices side by side, and has the evidence judged. A side that was not read at one moment must hold as
 * many rows as were read from it. If it does not, everything is read again through one session per link.
 */
export async function workThrough(
  monitor: Monitor,
  plan: Plan,
  strategy: ScanningStrategy,
  newJudge: () => Judge,
): Promise<Judgement> {
  if (strategy.scan) return strategy.scan(monitor, strategy, newJudge);

  async function pass(chosen: Strategy, suspects: readonly Side[] = []) {
    const judge = newJudge();
    if (chosen.settled) await judge.accept(chosen.settled);
    const scan = new Scan(monitor, plan, chosen, judge, suspects);
    const found = await judge.finish(await scan.run());
    const { unchanged, present } = found.tally;
    const unconfirmed = [...scan.counts].filter(([side, rows]) => rows !== unchanged + at(present, side));
    return { found, moved: !found.overLimit ? unconfirmed.map(([side]) => at(plan.sides, side)) : [] };
  }

  const first = await pass(strategy);
  if (first.moved.length === 0) return first.found;
  monitor.log("info", `Rows of ${at(first.moved, 0).title} may have moved between slices, so it is read again.`);
  // Without snapshots, only a single statement sees one moment.
  const rows = strategy.slices.reduce((sum, slice) => sum + (slice.rows ?? 0), 0) || undefined;
  const slices = first.moved.every(hasSnapshots) ? strategy.slices : [wholeTable([], rows)];
  const { found, moved } = await pass({ ...strategy, slices }, first.moved);
  return { ...found, gaps: moved.map(movingRows) };
}
