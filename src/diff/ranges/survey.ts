import type { Row } from "../../../adapters/contract.js";
import { at, hasCode } from "../../../adapters/errors.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import { allFinished } from "../../runtime/link.js";
import { rowsOf, type Side, textOf } from "../../source/side.js";
import { columnName } from "../plan/spelling.js";
import { bucketOf, inRegion, type KeySpace } from "./conditions.js";
import { isSeekableOn, type KeyAxis } from "./key-axis.js";
import { askSomePages } from "./pages.js";
import { ascending, ceilDivide, type Grid, larger, smaller } from "./region.js";

/** Statistics are trusted from here up. Below, counting is cheap, and a stale figure would mislead most. */
const TRUSTED_ESTIMATE = 100_000;
/** At worst, all rows of a table whose ends were not read fall into one bucket. */
const MOST_UNSEEN_ROWS = 2 ** 22;
/** Keys that fill at least this share of their range are taken to be spread evenly. */
const DENSE = 0.25;
const SAMPLED_ROWS = 20_000;
const BINS = 1024n;
const MOST_REFINEMENTS = 4;

/** About how many rows lie between two key positions. */
export interface KeyRange {
  readonly low: bigint;
  readonly high: bigint;
  readonly rows: number;
}

/** The size and spread of the tables. It guides the work and decides no verdict, so it may be stale or rough. */
export interface Survey {
  /** Per side, where known. */
  readonly rows: readonly (number | undefined)[];
  /** In key order; none if the key has no usable order. */
  readonly ranges: readonly KeyRange[];
  /** There is one range, from the least key of any side to the greatest, and keys fill much of it. */
  readonly isDense?: boolean;
}

export const largestSide = ({ rows }: Survey): number | undefined =>
  rows.every((count) => count === undefined) ? undefined : Math.max(...rows.map((count) => count ?? 0));

/** A survey that the server finds too slow is done without. */
const unlessSlow = <T>(answer: Promise<T>) =>
  answer.catch((error): Row[] | Promise<never> => (hasCode(error, "STATEMENT_TIMEOUT") ? [] : Promise.reject(error)));

const ask = (side: Side, query: Sql) => unlessSlow(side.link.rows(query));

const endsOf = ({ dialect }: Side, axis: KeyAxis | undefined, index: number): Sql[] =>
  axis?.positionOf
    ? [sql`min`, sql`max`].map((end) =>
        textOf(dialect, sql`${end}(${columnName(axis.column, index)})`, at(axis.column.types, index)),
      )
    : [];

/** A row of values from a few of a table's pages. Nothing, if the side cannot give them all. */
async function fromSomePages(side: Side, values: readonly Sql[], rows: number): Promise<Row | undefined> {
  if (values.length === 0) return undefined;
  const query = (pages: Sql) => sql`select ${join(values)} from ${pages}`;
  const [row] = (await unlessSlow(askSomePages(side, SAMPLED_ROWS / rows, query))) ?? [];
  return row?.includes(null) ? undefined : row;
}

async function measure({ plan, axis, mayClamp }: KeySpace, index: number, isDryRun: boolean) {
  const side = at(plan.sides, index);
  const { dialect, table, filters, link } = side;
  const estimate = table.exactRows ?? table.estimatedRows;
  if (link.connection.billsByScan) return { rows: estimate, ends: undefined };
  if (isDryRun && !(axis && isSeekableOn(plan, axis.column, index))) return { rows: estimate, ends: undefined };
  const isTrusted =
    isDryRun || (filters.length === 0 && (table.exactRows !== undefined || (estimate ?? 0) >= TRUSTED_ESTIMATE));
  // Keys past the first side's ends differ, and are fetched anyway. So a table of its size is not scanned for its own.
  const isLikeFirst =
    index > 0 && (estimate ?? 0) < Math.min(MOST_UNSEEN_ROWS, 1.1 * (plan.sides[0]?.table.estimatedRows ?? 0));
  const needsScan = axis && !isSeekableOn(plan, axis.column, index) && !link.connection.inProcess;
  const ends = isTrusted && isLikeFirst && needsScan ? [] : endsOf(side, axis, index);
  const rough = isTrusted && mayClamp && estimate ? await fromSomePages(side, ends, estimate) : undefined;
  if (rough) return { rows: estimate, ends: rough };
  const values = isTrusted ? ends : [...ends, dialect.integerText(sql`count(*)`)];
  const [row] = values.length > 0 ? await ask(side, sql`select ${join(values)} ${rowsOf(side)}`) : [[]];
  return { rows: isTrusted || !row ? estimate : Number(row.at(-1)), ends: row?.slice(0, ends.length) };
}

/** The positions that the keys lie between. An end off the scale, such as an infinite date, is taken as the scale's. */
function extentOf(axis: KeyAxis, ends: readonly (readonly (string | null)[] | undefined)[]) {
  const { first, last, positionOf } = axis;
  if (ends.includes(undefined)) return undefined;
  if (!positionOf) return { low: first, high: last + 1n };
  const positions = (end: number, otherwise: bigint) =>
    ends.flatMap((pair) => (pair?.[end] ? [positionOf(pair[end]) ?? otherwise] : []));
  const [lows, highs] = [positions(0, first), positions(1, last)];
  if (lows.length === 0 || highs.length === 0) return undefined;
  const [low, high] = [lows.reduce(smaller), highs.reduce(larger)];
  return low < first || high > last ? undefined : { low, high: high + 1n };
}

/** Where the keys lie, from the ends of the whole tables, which an index gives however slow their filters are. */
export async function roughExtent({ plan, axis }: KeySpace) {
  if (!axis) return undefined;
  const ends = plan.sides.map(async (side, index) => {
    const values = endsOf(side, axis, index);
    return values.length > 0 ? (await ask(side, sql`select ${join(values)} from ${side.table.from}`))[0] : [];
  });
  return extentOf(axis, await allFinished(ends));
}

/** Counts rows in bins, without hashing. A bin shrinks to the keys in it, so gaps and outliers cost nothing later. */
async function histogram(space: KeySpace, index: number, { low, high }: KeyRange) {
  const side = at(space.plan.sides, index);
  const grid: Grid = { axis: "key", origin: low, end: high, width: ceilDivide(high - low, BINS), hasOutside: false };
  const within = rowsOf(side, ...inRegion(space, [{ kind: "span", low, high }], index));
  const values = [sql`min(dd_p)`, sql`max(dd_p)`, sql`count(*)`].map((value) => side.dialect.integerText(value));
  const query = sql`select ${join(values)} from (
    select ${bucketOf(space, grid, index)} as dd_b, ${space.axis?.position(index) ?? 0} as dd_p ${within}) binned group by dd_b`;
  return (await ask(side, query)).map(
    ([least, most, rows]): KeyRange => ({
      low: BigInt(least ?? low),
      high: BigInt(most ?? low) + 1n,
      rows: Number(rows),
    }),
  );
}

const isDense = ({ low, high, rows }: KeyRange) => rows >= Number(high - low) * DENSE;

async function spread(space: KeySpace, side: number, whole: KeyRange): Promise<KeyRange[]> {
  let ranges = [whole];
  const isHeavy = (range: KeyRange) => range.rows > whole.rows / 8 && !isDense(range);
  for (let round = 0; round < MOST_REFINEMENTS && ranges.some(isHeavy); round++) {
    const finer = await allFinished(
      ranges.map(async (range) => {
        const bins = isHeavy(range) ? await histogram(space, side, range) : [];
        return bins.length > 0 ? bins : [range];
      }),
    );
    ranges = finer.flat();
  }
  return ranges.sort((a, b) => ascending(a.low, b.low));
}

/** `detailed` is the number of rows from which it pays to learn how sparse keys are spread. */
export async function surveyTables(space: KeySpace, detailed: number, isDryRun = false): Promise<Survey> {
  const measures = await allFinished(space.plan.sides.map((_, side) => measure(space, side, isDryRun)));
  const rows = measures.map((measured) => measured.rows);
  const most = largestSide({ rows, ranges: [] });
  const extent =
    space.axis &&
    extentOf(
      space.axis,
      measures.map(({ ends }) => ends),
    );
  if (!extent) return { rows, ranges: [] };
  const whole = { ...extent, rows: most ?? Number(extent.high - extent.low) };
  if (isDense(whole)) return { rows, ranges: [whole], isDense: true };
  if (whole.rows < detailed || isDryRun) return { rows, ranges: [whole] };
  const side = rows.findIndex((count) => (count ?? 0) >= whole.rows * 0.8);
  return { rows, ranges: await spread(space, Math.max(side, 0), whole) };
}
