import type { Row } from "../../../adapters/contract.js";
import { at, hasCode } from "../../../adapters/errors.js";
import { allOf, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { allFinished, type Reader } from "../../runtime/link.js";
import { rowsOf, type Side, textOf } from "../../source/side.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { inRegion } from "./conditions.js";
import { beside, indexedColumns, isAnyKey, isPortable } from "./own-order.js";
import { askSomePages } from "./pages.js";
import { isKeyedBy } from "./range-join.js";
import type { Key, Region } from "./region.js";
import type { Slice } from "./slices.js";
import { largestSide, type Survey } from "./survey.js";

/** So many keys in a row are read at each cut, of which one has to be portable. */
const RUN = 128;
/** Rows read for each slice. Those of a page may be neighbours, so even slices take a few dozen pages each. */
const READ_PER_PART = 4096;
/** Every bound is a term of the slice's queries. */
const MOST_BOUNDS = 2048;

/** Keys of one side in its own order: those that `pick` leaves of a query that sorts them. */
function keysQuery(
  plan: Plan,
  side: number,
  conditions: Sql[],
  pick: (keys: Sql, order: Sql[], rows: Sql) => Sql,
): Sql {
  const own = at(plan.sides, side);
  const columns = indexedColumns(plan);
  const aliases = columns.map((_, place) => keyword(`dd_k${place}`));
  const names = columns.map((column) => columnName(column, side));
  const keys = join(names.map((name, place) => sql`${name} as ${at(aliases, place)}`));
  const texts = columns.map(({ types }, place) => textOf(own.dialect, at(aliases, place), at(types, side)));
  const picked = pick(keys, names, rowsOf(own, ...conditions));
  return sql`select ${join(texts.map((value, place) => sql`${value} as dd_${place}`))} from (${picked}) sampled
order by ${join(aliases)}`;
}

function keysAfter(
  plan: Plan,
  side: number,
  conditions: Sql[],
  skipped: number,
  most = RUN,
  direction = sql`asc`,
): Promise<Row[]> {
  const run = (keys: Sql, order: Sql[], rows: Sql) =>
    sql`select ${keys} ${rows} order by ${join(order.map((column) => sql`${column} ${direction}`))} limit ${most} offset ${skipped}`;
  return at(plan.sides, side).link.rows(keysQuery(plan, side, conditions, run));
}

/** Whether every side has most of these keys and of one side's first, last and next, and sorts them as that side does. */
async function ordersAgree(plan: Plan, side: number, bounds: readonly Key[]): Promise<boolean> {
  const [first, next, last] = await allFinished([
    keysAfter(plan, side, [], 0, 8),
    keysAfter(plan, side, [beside(plan, at(bounds, -1), false, side)], 1),
    keysAfter(plan, side, [], 0, 8, sql`desc`),
  ]);
  const keys = [...first, ...bounds, ...next, ...last].filter((key) => isPortable(plan, key));
  const places = new Map(keys.map((key, place) => [JSON.stringify(key), place]));
  const answers = await allFinished(
    plan.sides.map((_, each) => keysAfter(plan, each, [isAnyKey(plan, keys, each)], 0, 2 * keys.length)),
  );
  return answers.every((rows) => {
    const found = rows.flatMap((row) => places.get(JSON.stringify(row)) ?? []);
    return found.length >= places.size / 2 && found.every((place, index) => place >= (found[index - 1] ?? 0));
  });
}

/** Each cut parts what the cuts before it left, so no row is in two regions even where the bounds do not rise. */
function regionsBetween(bounds: readonly Key[], outer: Region = []): Region[] {
  if (bounds.length === 0) return [outer];
  const middle = bounds.length >> 1;
  const part = (isBelow: boolean): Region => [...outer, { kind: "beside", key: at(bounds, middle), isBelow }];
  return [
    ...regionsBetween(bounds.slice(0, middle), part(true)),
    ...regionsBetween(bounds.slice(middle + 1), part(false)),
  ];
}

interface Cutting {
  readonly side: number;
  readonly rows: number;
  /** The rows that a slice should have. */
  readonly target: number;
  /** The sides may put many rows in different slices. */
  readonly inAnyOrder: boolean;
  /** No statement may take longer for a larger table. */
  readonly isPaced?: boolean;
}

/** For each of so many parts but the first, some rising keys from its start. Each is found by skipping through the index. */
async function runsBySkipping(plan: Plan, { side, rows, inAnyOrder }: Cutting, parts: number): Promise<Row[][]> {
  const runs: Row[][] = [];
  for (let from: Sql[] = []; runs.length < parts - 1; ) {
    const run = await keysAfter(plan, side, from, Math.ceil(rows / parts));
    const portable = run.filter((key) => isPortable(plan, key));
    if (run.length > 0) runs.push(run);
    if (portable.length === 0 || (!inAnyOrder && !isMostlyPortable(plan, run))) break;
    from = [beside(plan, at(portable, 0), false, side)];
  }
  return runs;
}

/** The same from one query, which reads a few of the table's pages and not its whole index. Nothing, if the side cannot. */
async function runsFromPages(
  plan: Plan,
  { side, rows, isPaced }: Cutting,
  parts: number,
): Promise<Row[][] | undefined> {
  if (isPaced || !isKeyedBy(plan, side)) return undefined;
  const read = Math.min(rows, parts * READ_PER_PART);
  const step = Math.max(1, Math.floor(read / parts / RUN));
  const keys = await askSomePages(at(plan.sides, side), read / rows, (pages) => {
    // The limit is for a table that is far larger than its statistics say.
    const thinned = (
      keys: Sql,
    ) => sql`select * from (select ${keys}, row_number() over () as dd_n from ${pages}) numbered
    where dd_n % ${step} = 0 limit ${16 * parts * RUN}`;
    return keysQuery(plan, side, [], thinned);
  });
  if (!keys) return undefined;
  const startOf = (part: number) => Math.floor((part * keys.length) / parts);
  const runs = Array.from({ length: parts - 1 }, (_, part) => keys.slice(startOf(part + 1), startOf(part + 2)));
  return runs.filter((run) => run.length > 0);
}

const isMostlyPortable = (plan: Plan, run: readonly Row[]) =>
  run.filter((key) => isPortable(plan, key)).length >= run.length / 2;

/**
 * Slices cut at keys of one side. Nothing, if some side has no index for them or, unless `inAnyOrder`, if the sides would
 * put too many rows in different ones.
 */
export async function sampleSlices(plan: Plan, cutting: Cutting): Promise<Slice[] | undefined> {
  const { side, rows, target, inAnyOrder } = cutting;
  // Bounds would show in the log.
  if (indexedColumns(plan).length === 0 || plan.key.some(({ name }) => plan.masked.includes(name))) return undefined;
  const parts = Math.max(2, Math.round(rows / target));
  try {
    const runs = (await runsFromPages(plan, cutting, parts)) ?? (await runsBySkipping(plan, cutting, parts));
    const bounds = runs.flatMap((run) => run.filter((key) => isPortable(plan, key)).slice(0, 1));
    if (bounds.length === 0) return undefined;
    const isFit = async () =>
      runs.every((run) => isMostlyPortable(plan, run)) && (await ordersAgree(plan, side, bounds));
    if (!inAnyOrder && !(await isFit())) return undefined;
    return regionsBetween(bounds).map((region) => ({ region, rows: rows / (bounds.length + 1), sampledSide: side }));
  } catch (error) {
    if (hasCode(error, "STATEMENT_TIMEOUT")) return undefined;
    throw error;
  }
}

const hasLateral = ({ dialect }: Side) => Boolean(dialect.ownOrder?.rangeJoin?.isLateral);

/** A side that is about as large as any, and if possible one whose keys are cheap to sample. */
export function sampledSideOf({ sides }: Plan, survey: Survey): number {
  const large = [...sides.keys()].filter((side) => (survey.rows[side] ?? 0) >= (largestSide(survey) ?? 0) * 0.8);
  return large.find((side) => hasLateral(at(sides, side))) ?? at(large, 0);
}

/** Skips through the index from each bound to the next, for less than half of what numbering every key costs. */
function everyNthBySkipping(plan: Plan, side: number, conditions: Sql[], step: number): Sql {
  const own = at(plan.sides, side);
  const names = indexedColumns(plan).map((column) => columnName(column, side));
  const aliases = names.map((_, place) => keyword(`dd_k${place}`));
  const next = (...after: Sql[]) =>
    sql`(select ${join(names)} ${rowsOf(own, ...after)} order by ${join(names)} limit 1 offset ${step - 1})`;
  const pastLast = sql`(${join(names)}) > (${join(aliases.map((alias) => sql`dd_bounds.${alias}`))})`;
  return sql`with recursive dd_bounds (${join(aliases)}) as (${next(...conditions)}
    union all select dd_next.* from dd_bounds, lateral ${next(pastLast)} dd_next where ${allOf(conditions)})
  select * from dd_bounds`;
}

/** The slice with the bounds of its buckets, if it is one that needs them. They may be enough for so many `queries`. */
export async function withBounds(
  plan: Plan,
  slice: Slice,
  readers: readonly Reader[],
  leaf: number,
  queries = 1,
): Promise<Slice> {
  const { sampledSide: side, region, rows = 0 } = slice;
  if (side === undefined || region.some(({ kind }) => kind !== "beside") || indexedColumns(plan).length === 0)
    return slice;
  const most = queries * MOST_BOUNDS;
  const step = Math.ceil(Math.max(leaf, rows / most));
  const conditions = inRegion({ plan, axis: undefined }, region, side);
  // Anything but a plain table's index might be read whole for each bound.
  const canSkip = hasLateral(at(plan.sides, side)) && isKeyedBy(plan, side) && conditions.length > 0;
  const numbered = (keys: Sql, order: Sql[], from: Sql) => sql`select * from (
    select ${keys}, row_number() over (order by ${join(order)}) as dd_n ${from}) numbered where dd_n % ${step} = 0`;
  const everyNth = (keys: Sql, order: Sql[], from: Sql) =>
    sql`${canSkip ? everyNthBySkipping(plan, side, conditions, step) : numbered(keys, order, from)} limit ${2 * most}`;
  const found = await at(readers, side).rows(keysQuery(plan, side, conditions, everyNth));
  return { ...slice, rows: (found.length + 1) * step, bounds: found.filter((key) => isPortable(plan, key)) };
}

/** A slice as parts that have no more bounds than one query should hold. */
export function withFewBounds(slice: Slice): Slice[] {
  const { region, bounds = [], rows = 0 } = slice;
  const parts = Math.round(bounds.length / MOST_BOUNDS);
  if (parts <= 1) return [slice];
  // Each part but the first starts at a bound, which is then none of its own.
  const startOf = (part: number) => Math.floor((part * (bounds.length + 1)) / parts);
  const cuts = Array.from({ length: parts - 1 }, (_, part) => at(bounds, startOf(part + 1) - 1));
  return regionsBetween(cuts, region).map((own, part) => ({
    region: own,
    bounds: bounds.slice(startOf(part), startOf(part + 1) - 1),
    rows: rows / parts,
  }));
}
