import pLimit, { type LimitFunction } from "p-limit";
import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import { ledgerMismatch } from "../../model/ledger.js";
import type { RowShape } from "../../model/shape.js";
import { type Scratch, saveAsParquet } from "../../runtime/scratch.js";
import { Differences, type Part, SAMPLE_ORDER, SAMPLE_ROWS, savePart } from "./differences.js";
import { saveCountedDuplicates, saveDuplicates } from "./duplicates.js";
import { discard, type Evidence, type Fetched, rowsIn } from "./evidence.js";
import type { Judgement } from "./judgement.js";
import { type Batch, hasKeyCopies, leftOut, loadSide } from "./load.js";
import { patternsQuery } from "./patterns.js";
import { assignSlots } from "./slots.js";
import { wholeLines } from "./spools.js";
import { addTallies, differencesIn, emptyTally, type Tally } from "./tally.js";
import { countVerdicts, firstOfEachKind, verdictsQuery, withLists } from "./verdicts.js";

/** Enough to make a batch's fixed costs small, and few enough to judge in memory. */
const BATCH_ROWS = 200_000;
/** DuckDB gives a thread 122,880 rows of a table at a time, so a smaller batch gains nothing from more threads. */
const SHARED_BATCH_ROWS = 1_000_000;

/** Applies the value rules to whatever the engines could not show to be equal. */
export class Judge {
  readonly #turn: LimitFunction;
  readonly #files = { parts: [] as Part[], duplicates: [] as string[] };
  readonly #ready: Fetched[] = [];
  #tally: Tally;
  /** Per side, by the engines' own counts. NaN where some part had none. */
  #held: number[];
  #rowsFetched = 0;

  /** `keep` is how many differences of each kind will be asked for; it may be `Infinity`. */
  constructor(
    private readonly scratch: Scratch,
    private readonly shape: RowShape,
    private readonly keep: number,
    private readonly limit = Infinity,
  ) {
    // A batch has one thread.
    this.#turn = pLimit(scratch.turns);
    this.#tally = emptyTally(shape);
    this.#held = shape.sides.map(() => 0);
  }

  /** Whether more differences are known than `--limit` asks for. */
  get hasEnough(): boolean {
    return differencesIn(this.#tally) >= this.limit;
  }

  async accept({ held, unchanged, fetched, counted, sharesKeys, dropped = 0 }: Evidence): Promise<void> {
    this.#rowsFetched += dropped;
    this.#held = this.#held.map((rows, side) => rows + (held?.[side] ?? Number.NaN));
    this.#count({ ...emptyTally(this.shape), unchanged });
    for (const { layout, spool } of fetched) this.#rowsFetched += spool.rows * (layout === "pairs" ? 2 : 1);
    if (counted) {
      await this.#judge(
        fetched.filter(({ layout }) => layout !== "rows"),
        { areExamples: true },
      );
      this.#count(counted);
    }
    this.#ready.push(...fetched.filter(({ layout }) => !counted || layout === "rows"));
    if (rowsIn(fetched) > 0) this.scratch.openAhead();
    if (!sharesKeys && rowsIn(this.#ready) >= (this.limit < Infinity ? 1 : BATCH_ROWS)) {
      this.#count(await this.#judge(this.#ready.splice(0)));
    }
  }

  /** `whole` says that all of the evidence was given. */
  async finish(whole: boolean): Promise<Judgement> {
    const { shape, scratch } = this;
    // Each thread keeps what it has freed, which after a large scan would be a tenth of the run's memory.
    const isAfterScan = this.#tally.unchanged >= BATCH_ROWS && this.#ready.some(({ layout }) => layout === "rows");
    const isLean = isAfterScan && this.#rowsFetched < SHARED_BATCH_ROWS;
    this.#count(await this.#judge(this.#ready.splice(0), { isLean }));
    // The servers are done, and what was judged is yet to be sorted and written.
    if (this.#rowsFetched >= BATCH_ROWS) await scratch.useAllCores();
    const tally = this.#tally;
    for (const [side, held] of this.#held.entries()) {
      const judged = tally.unchanged + at(tally.present, side);
      if (!Number.isNaN(held) && held !== judged) throw ledgerMismatch(at(shape.sides, side).name, held, judged);
    }
    const differences = new Differences(scratch, shape, this.#files);
    return { tally, differences, rowsFetched: this.#rowsFetched, ...(!whole && { overLimit: [] }) };
  }

  #count(tally: Tally): void {
    this.#tally = addTallies(this.#tally, tally);
  }

  async #judge(fetched: readonly Fetched[], { isLean = false, areExamples = false } = {}): Promise<Tally> {
    const { shape, scratch } = this;
    await scratch.setLean(isLean);
    if (rowsIn(fetched) === 0) return emptyTally(shape);
    try {
      if (rowsIn(fetched) >= SHARED_BATCH_ROWS) await scratch.useAllCores();
      const lines = await wholeLines(fetched);
      return await this.#turn(() =>
        scratch.session((run) => this.#judgeBatch({ shape, scratch, run, lines }, fetched, areExamples)),
      );
    } finally {
      await discard(fetched);
    }
  }

  async #judgeBatch(batch: Batch, fetched: readonly Fetched[], areExamples: boolean): Promise<Tally> {
    const { shape, run } = batch;
    const loaded: number[] = [];
    for (const side of shape.sides.keys()) loaded.push(await loadSide(batch, fetched, side));
    const hasRepeats = await assignSlots(batch);
    const duplicateKeys = await this.#duplicates(batch, fetched, hasRepeats, areExamples);

    await run(sql`create temp table verdicts as ${verdictsQuery(batch)}`);
    const counts = await countVerdicts(shape, run, sql`verdicts`);
    if (differencesIn(counts) > 0) this.#files.parts.push(await this.#save(batch, differencesIn(counts)));
    const unchanged = at(loaded, 0) - at(counts.present, 0) + (await leftOut(batch, fetched));
    return { ...counts, unchanged, duplicateKeys };
  }

  /** Saves the duplicated keys and counts them by side, unless the engine that sent examples has counted them. */
  async #duplicates(batch: Batch, fetched: readonly Fetched[], hasRepeats: boolean, areExamples: boolean) {
    const { shape, scratch } = batch;
    const none = shape.sides.map(() => 0);
    const groups = fetched.filter(({ layout, spool }) => layout === "groups" && spool.rows > 0);
    if (!shape.countsDuplicates || !(hasRepeats || groups.length > 0)) return none;
    const path = scratch.path("duplicates");
    const counted = areExamples ? groups.find(hasKeyCopies) : undefined;
    if (counted) await saveCountedDuplicates(batch, counted, path);
    const found = counted ? none : await saveDuplicates(batch, groups, path);
    if (counted || found.some(Boolean)) this.#files.duplicates.push(path);
    return found;
  }

  /** Saves the verdicts that may be asked for: all of them, or the first of each kind and a sample. */
  async #save(batch: Batch, differences: number): Promise<Part> {
    const { shape, scratch, run } = batch;
    const all = sql`select * from verdicts where kind is not null`;
    if (differences <= this.keep + SAMPLE_ROWS) return savePart(scratch, run, withLists(batch, all));
    const numbered = sql`(${withLists(batch, sql`select rowid as row, * from verdicts where kind is not null`, true)})`;
    const some = sql`${all} and rowid in (select row from (${firstOfEachKind(shape, numbered, this.keep)})
      union all (select row from ${numbered} order by ${SAMPLE_ORDER} limit ${SAMPLE_ROWS}))`;
    const patterns = scratch.path("patterns");
    await run(saveAsParquet(patternsQuery(sql`verdicts`), patterns));
    return { ...(await savePart(scratch, run, withLists(batch, some))), patterns, judged: differences };
  }
}
