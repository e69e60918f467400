import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import { counted } from "../../model/words.js";
import { allFinished, childController, type Reader, withRetries } from "../../runtime/link.js";
import { withSnapshots } from "../../runtime/snapshots.js";
import type { Monitor } from "../../runtime/workspace.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { type Evidence, rowsIn } from "../judge/evidence.js";
import type { Judge } from "../judge/judge.js";
import { type Judgement, withDifferences } from "../judge/judgement.js";
import type { Plan } from "../plan/plan.js";
import { columnsText, hashOf } from "../plan/row-text.js";
import { inRegion } from "../ranges/conditions.js";
import { keyAxisOf } from "../ranges/key-axis.js";
import type { Slice } from "../ranges/slices.js";
import { isReadOnly, replacementsFor, type Task } from "../scan.js";
import { selfCheck } from "../self-check/self-check.js";
import type { Strategy } from "../strategy.js";
import type { Pace } from "./pace.js";

/** What reading a row's key alone counts for, against reading the row. */
const KEY_COST = 1 / 8;
const ENOUGH = Symbol("enough differences");

/** Per side, the rows of a slice and a checksum of their keys. Nothing for a side whose keys cannot move. */
type Census = readonly ({ readonly rows: number; readonly checksum: string } | undefined)[];

type TakeCensus = (slice: Slice, readers: readonly Reader[]) => Promise<Census>;

const mostRows = (census: Census) => Math.max(0, ...census.map((one) => one?.rows ?? 0));

/** Reads slices, each in its own snapshot and when the pace allows. */
class PacedScan {
  constructor(
    private readonly monitor: Monitor,
    private readonly plan: Plan,
    private readonly strategy: Strategy,
    private readonly pace: Pace,
  ) {}

  /**
   * `read` also says how many rows it cost, of which `share` of the slice's are booked beforehand. `use` is called when
   * the snapshot is closed. A slice that fails is replaced by smaller ones.
   */
  async each<T extends { cost: number }>(
    slices: readonly Slice[],
    share: number,
    read: (slice: Slice, readers: Reader[]) => Promise<T>,
    use: (slice: Slice, found: T, isLast: boolean) => Promise<void> | void,
  ): Promise<void> {
    const { monitor, plan, strategy, pace } = this;
    const waiting: Task[] = slices.map((slice) => ({ slice, halvings: 0 })).reverse();
    const { controller, detach } = childController(monitor.signal);
    const { signal } = controller;
    let unfinished = waiting.length;

    async function inSnapshot(slice: Slice): Promise<T> {
      const found: T[] = [];
      await withSnapshots(monitor, plan.sides, 1, signal, (snapshots) =>
        snapshots.withWorker(
          async (withReaders) => void found.push(await withReaders((readers) => read(slice, readers))),
        ),
      );
      signal.throwIfAborted();
      return at(found, 0);
    }

    async function work() {
      for (let task = waiting.pop(); task; task = waiting.pop()) {
        const { slice } = task;
        const booked = (slice.rows ?? 0) * share;
        await pace.take(booked, signal);
        const found = await withRetries(monitor, () => inSnapshot(slice)).catch(async (error) => {
          const instead = await replacementsFor(monitor, plan, strategy, task, error);
          unfinished += instead.length - 1;
          waiting.push(...instead.reverse());
        });
        if (!found) continue;
        pace.correct(found.cost - booked);
        await use(slice, found, --unfinished === 0);
      }
    }

    const workers = Array.from({ length: strategy.workers }, () => work().catch((error) => controller.abort(error)));
    await Promise.all(workers).finally(detach);
    signal.throwIfAborted();
  }
}

async function censusOf(plan: Plan): Promise<TakeCensus> {
  const space = { plan, axis: keyAxisOf(plan) };
  const canHash = await allFinished(
    plan.sides.map(async (side) => !isReadOnly(side) && selfCheck(side.link, [], true, side.dialect)),
  );
  async function ofSide({ region }: Slice, reader: Reader, index: number): Promise<Census[number]> {
    const side = at(plan.sides, index);
    if (isReadOnly(side)) return undefined;
    const { dialect } = side;
    const key = columnsText(plan, plan.identity, index);
    const isHashed = canHash[index] && plan.identity.every(({ types }) => !at(types, index).fetchOnly);
    const sums = isHashed ? [dialect.exactSum(dialect.nativeHash?.of(key) ?? hashOf(dialect, key))] : [];
    const values = numbered([sql`count(*)`, ...sums].map((value) => dialect.integerText(value)));
    const row = at(await reader.rows(sql`select ${values} ${rowsOf(side, ...inRegion(space, region, index))}`), 0);
    return { rows: Number(row[0]), checksum: row.join() };
  }
  return (slice, readers) => allFinished(readers.map((reader, side) => ofSide(slice, reader, side)));
}

/** Readers that tell whether they were used, since `--resume` serves a slice without. */
function watched(readers: readonly Reader[], onUse: () => void): Reader[] {
  const used = (reader: Reader) => {
    onUse();
    return reader;
  };
  return readers.map((reader) => ({
    call: (work) => used(reader).call(work),
    rows: (query) => used(reader).rows(query),
    lines: (query, width) => used(reader).lines(query, width),
    spool: (...asked) => used(reader).spool(...asked),
  }));
}

/** The first reading, with what the second found added. `gained` is how many more rows the first side has by now. */
async function merged(plan: Plan, first: Judgement, second: Judgement, gained: number): Promise<Judgement> {
  const [earlier, later] = [first.differences.verdicts, second.differences.verdicts];
  const rest = earlier
    ? sql` union all select * from ${earlier} where id not in (select id from ${later ?? sql``})`
    : sql``;
  const all = later
    ? await withDifferences(first, await first.differences.replaced(sql`select * from ${later}${rest}`))
    : first;
  // A side that cannot change still has as many rows.
  const still = plan.sides.findIndex(isReadOnly);
  const side = Math.max(still, 0);
  const held = first.tally.unchanged + at(first.tally.present, side) + (still < 0 ? gained : 0);
  const unchanged = Math.max(0, held - at(all.tally.present, side));
  return { ...all, tally: { ...all.tally, unchanged }, rowsFetched: first.rowsFetched + second.rowsFetched };
}

/**
 * Compares the slices at a pace. They share no snapshot, so a key can move from one that is yet to be read into one that
 * has been. The keys of each are therefore checked at the end, and a slice that has others is compared again, `afresh`.
 */
export async function scanAtPace(
  monitor: Monitor,
  plan: Plan,
  strategy: Strategy,
  newJudge: () => Judge,
  pace: Pace,
  afresh: Strategy,
): Promise<Judgement> {
  const scan = new PacedScan(monitor, plan, strategy, pace);
  const isBilled = plan.sides.some(({ link }) => link.connection.billsByScan);
  const takeCensus: TakeCensus = isBilled ? async () => [] : await censusOf(plan);
  const total = Math.round(strategy.slices.reduce((sum, { rows = 0 }) => sum + rows, 0)) || undefined;
  const task = at(plan.sides, 0).title;
  const censuses = new Map<Slice, Census>();
  /** Their rows may pair with those of another slice, and would look one-sided without them. */
  const withPartners: Slice[] = [];
  let done = 0;

  async function pass(
    chosen: Strategy,
    slices: readonly Slice[],
    onSlice: (slice: Slice, census: Census, evidence: Evidence) => void,
  ) {
    const judge = newJudge();
    if (chosen.settled) await judge.accept(chosen.settled);
    let estimated = 0;
    async function read(slice: Slice, readers: Reader[]) {
      const census = slice.region.length === 0 ? [] : await takeCensus(slice, readers);
      let share = KEY_COST;
      const evidence = await chosen.work(
        slice,
        watched(readers, () => (share = 1)),
      );
      const counts = [...census.map((one) => one?.rows), ...(evidence.held ?? [])].filter((rows) => rows !== undefined);
      const rows = counts.length > 0 ? Math.max(...counts) : (slice.rows ?? 0);
      if (counts.length === 0) estimated += rows * share;
      return { census, evidence, cost: rows * share };
    }
    const isWhole = await scan
      .each(slices, 1, read, async (slice, { census, evidence }, isLast) => {
        await judge.accept(evidence);
        onSlice(slice, census, evidence);
        if (!isLast && judge.hasEnough) throw ENOUGH;
      })
      .then(
        () => true,
        (error) => (error === ENOUGH ? false : Promise.reject(error)),
      );
    const found = await judge.finish(isWhole);
    // Stale statistics would otherwise have the next reading wait for rows that are long gone.
    pace.correct(Math.min(0, found.tally.unchanged + Math.max(...found.tally.present) - estimated));
    return { found, hasEnough: judge.hasEnough };
  }

  monitor.onProgress({ task, unit: "rows", done, total });
  const first = await pass(strategy, strategy.slices, (slice, census, { fetched }) => {
    if (rowsIn(fetched) > 0 && slice.region.some(({ kind }) => kind === "beside")) withPartners.push(slice);
    if (census.some(Boolean)) censuses.set(slice, census);
    done += slice.rows ?? 0;
    monitor.onProgress({ task, unit: "rows", done: Math.round(done), total });
  });
  if (first.hasEnough) return first.found;

  const changed: Slice[] = [];
  let gained = 0;
  await scan.each(
    [...censuses.keys()],
    KEY_COST,
    (slice, readers) => takeCensus(slice, readers).then((census) => ({ census, cost: mostRows(census) * KEY_COST })),
    (slice, { census }) => {
      const before = censuses.get(slice);
      if (census.some((one, side) => one?.checksum !== before?.[side]?.checksum)) changed.push(slice);
      if (before) gained += (census[0]?.rows ?? 0) - (before[0]?.rows ?? 0);
    },
  );
  if (changed.length === 0) return first.found;
  monitor.log("info", `Keys of ${task} changed in ${counted(changed.length, "slice")}, which are compared again.`);
  const second = await pass(afresh, [...new Set([...changed, ...withPartners])], () => {});
  const found = await merged(plan, first.found, second.found, gained);
  return second.hasEnough ? { ...found, overLimit: [] } : found;
}
