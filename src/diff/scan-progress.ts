import type { Reader } from "../runtime/link.js";
import type { Monitor } from "../runtime/workspace.js";
import type { Slice } from "./ranges/slices.js";
import type { Strategy } from "./strategy.js";

const EVERY_MS = 500;
/** A slice's queries are not known ahead, so each slow one stands for a part of what is left of it. A fetch is usually its last. */
const PARTS = { rows: 0.4, spool: 0.85 };
/** No engine says how far a query has come. One counts as half done when it has had time for its rows at this rate. */
const ROWS_PER_MS = 500;

/** One side's queries for a slice. */
class Work {
  #share = 0;
  #query: { part: number; startedAt: number } | undefined;

  constructor(
    private readonly reader: Reader,
    private readonly rows: number,
  ) {}

  get share(): number {
    if (!this.#query) return this.#share;
    const spent = Date.now() - this.#query.startedAt;
    const ofQuery = spent / (spent + this.rows / ROWS_PER_MS + 1);
    return this.#share + (1 - this.#share) * this.#query.part * ofQuery;
  }

  watched(): Reader {
    const { reader } = this;
    const run = async <T>(part: number, ask: () => Promise<T>) => {
      const startedAt = Date.now();
      this.#query = { part, startedAt };
      const answer = await ask().finally(() => (this.#query = undefined));
      if (Date.now() - startedAt >= EVERY_MS) this.#share += (1 - this.#share) * part;
      return answer;
    };
    return {
      ...reader,
      rows: (query) => run(PARTS.rows, () => reader.rows(query)),
      lines: (query, width) => run(PARTS.rows, () => reader.lines(query, width)),
      spool: (...asked) => run(PARTS.spool, () => reader.spool(...asked)),
    };
  }
}

/** Reports the rows of finished slices. A table that cannot be cut is one slice, so the work under way is estimated too. */
export class ScanProgress {
  readonly #total: number | undefined;
  readonly #underWay = new Map<Slice, Work[]>();
  #done: number;
  #share = 0;

  constructor(
    private readonly monitor: Monitor,
    private readonly task: string,
    { slices, settled }: Pick<Strategy, "slices" | "settled">,
  ) {
    this.#done = settled?.unchanged ?? 0;
    this.#total = Math.round(slices.reduce((sum, { rows = 0 }) => sum + rows, this.#done)) || undefined;
  }

  /** Runs the scan, and reports as it goes. */
  async during<T>(scan: () => Promise<T>): Promise<T> {
    this.#report();
    let thrown: { error: unknown } | undefined;
    const timer = setInterval(() => {
      try {
        this.#report();
      } catch (error) {
        thrown ??= { error }; // a caller's hook must fail the run, not the process
      }
    }, EVERY_MS);
    const found = await scan().finally(() => clearInterval(timer));
    if (thrown) throw thrown.error;
    return found;
  }

  /** Runs the work on a slice, through readers that are watched. */
  async watch<T>(slice: Slice, readers: readonly Reader[], work: (readers: Reader[]) => Promise<T>): Promise<T> {
    const works = new Map(readers.map((reader) => [reader, new Work(reader, slice.rows ?? 0)]));
    const watched = new Map([...works].map(([reader, own]) => [reader, own.watched()]));
    this.#underWay.set(slice, [...works.values()]);
    return work(readers.map((reader) => watched.get(reader) ?? reader)).finally(() => this.#underWay.delete(slice));
  }

  finish(slice: Slice): void {
    this.#done += slice.rows ?? 0;
    this.#report();
  }

  #report(): void {
    const [task, total] = [this.task, this.#total];
    let rows = this.#done;
    for (const [slice, works] of this.#underWay) {
      for (const { share } of works) rows += (share * (slice.rows ?? 0)) / works.length;
    }
    this.#share = Math.max(this.#share, Math.min(rows / (total ?? 1), 1));
    this.monitor.onProgress({
      ...{ task, unit: "rows", done: Math.round(this.#done), total },
      ...(total && { share: this.#share }),
    });
  }
}
