import type { RangeJoin } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { groupBy } from "../../model/group.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { inRegion, type KeySpace } from "./conditions.js";
import { besideTerms, literalsOf, shared, type Term, termsOf } from "./own-order.js";
import {
  areSpans,
  type Buckets,
  ceilDivide,
  type Grid,
  type Key,
  larger,
  type Region,
  smaller,
  spansOf,
} from "./region.js";

// Reads each bucket as a range of the primary key, which spares the engine placing every row and sorting them all.

/** Each range costs a descent of the index, so there may be many only if they are wide. */
const [FEW_RANGES, MOST_RANGES, WIDE] = [64n, 4096n, 64n];
/** Fewer ranges of rows cost less in a condition, and more in a scan. */
const [FEWEST_FETCHED, MOST_FETCHED] = [3, 2 ** 14];
/** Within this, no bound's arithmetic overflows. */
const FARTHEST = 2n ** 60n;
const RANGE_COLUMN = /^dd_(n|low\d*|high\d*)$/i;

/** A list of ranges. */
export interface Ranges {
  /** What follows FROM. It is called `dd_ranges`, and `dd_n` in it is the bucket's number. */
  readonly from: Sql;
  /** The table's rows that lie in one of them. */
  readonly holds: Sql;
}

/** A grid's buckets as ranges, and those that no range can hold. */
export interface RangedGrid {
  readonly ranges: readonly Ranges[];
  readonly others: readonly { readonly id: Sql; readonly conditions: readonly Sql[] }[];
}

/** Any other index, or a filter, might lead the engine to scan the table once for each range. */
export function isKeyedBy(plan: Plan, side: number): boolean {
  const { dialect, table, filters, transformations, shards } = at(plan.sides, side);
  const names = plan.key.map(({ columns }) => at(columns, side).name);
  const isTheKey = (columns: readonly string[]) =>
    columns.length === names.length && columns.every((name, place) => name === names[place]);
  const isPlain = table.path !== undefined && filters.length === 0 && !transformations && !shards;
  const hasPolicy = table.gaps?.some(({ kind }) => kind === "row_security");
  const isSoleLead = names.every((name, place) => table.seekable.includes(name) === (place === 0));
  // Without LATERAL, the table's columns are in one scope with those of the ranges.
  const isAmbiguous =
    !dialect.ownOrder?.rangeJoin?.isLateral && table.columns.some(({ name }) => RANGE_COLUMN.test(name));
  return (
    isPlain &&
    !isAmbiguous &&
    !hasPolicy &&
    isSoleLead &&
    table.keys.some(({ primary, enforced, columns }) => primary && enforced && isTheKey(columns))
  );
}

const inRange = (key: Sql) => sql`${key} between dd_ranges.dd_low and dd_ranges.dd_high`;

function ofIntegers(space: KeySpace, region: Region, grid: Grid, side: number, series: (count: bigint) => Sql) {
  const { origin, end, width } = grid;
  const [cut = { kind: "span" }, ...more] = region;
  const column = at(space.plan.key, 0);
  const count = ceilDivide(end - origin, width);
  const isWorthIt = count <= FEW_RANGES || (count <= MOST_RANGES && width >= WIDE);
  const isInteger = at(column.types, side).kind === "integer" && -FARTHEST < origin && end + width < FARTHEST;
  if (cut.kind !== "span" || more.length > 0 || !isWorthIt || !isInteger) return undefined;
  const key = columnName(column, side);
  const [low, high] = [larger(origin, cut.low ?? origin), smaller(end, cut.high ?? end)];
  const start = sql`dd_n * ${width} + (${origin})`;
  // The limit keeps the subquery whole. Merged, it would have its bounds worked out again for each row.
  const from = sql`(select dd_n, greatest(${start}, ${low}) as dd_low, least(${start} + ${width}, ${high}) - 1 as dd_high
    from ${series(count)} numbers limit ${count}) dd_ranges`;
  const outside = [...inRegion(space, region, side), anyOf([sql`${key} < (${origin})`, sql`${key} >= (${end})`])];
  return {
    ranges: [{ from, holds: inRange(key) }],
    others: grid.hasOutside ? [{ id: sql`nullif(0, 0)`, conditions: outside }] : [],
  };
}

/** The rows from one key up to another, under a bucket's number. */
type KeyRange = readonly [number: number, low: Key, high: Key];

/** One list for each number of leading columns that a range's ends share. */
function betweenKeys(plan: Plan, all: readonly KeyRange[], side: number, rangeJoin: RangeJoin): Ranges[] {
  return [...groupBy(all, ([, low, high]) => shared(low, high))].map(([skipped, some]): Ranges => {
    const columns = termsOf(plan, at(some, 0)[1], side).map(([column]) => column);
    const termsAt = (end: string) =>
      columns.map((column, place): Term => [column, keyword(`dd_ranges.${end}${place}`)]);
    const [low, high] = [termsAt("dd_low"), termsAt("dd_high")];
    const names = ["dd_n", ...["dd_low", "dd_high"].flatMap((end) => columns.map((_, place) => end + place))];
    const rows = some.map(([n, from, to]) => [
      sql`${n}`,
      ...literalsOf(plan, from, side),
      ...literalsOf(plan, to, side),
    ]);
    return {
      from: sql`${rangeJoin.list(at(plan.sides, side).table.from, [...columns, ...columns], rows)} dd_ranges (${keyword(names.join(", "))})`,
      holds: allOf([
        ...low.slice(0, skipped).map(([column, value]) => rangeJoin.equals(column, value)),
        // Without these, a planner expects a ninth of the table in each range.
        ...(skipped < columns.length - 1
          ? [sql`${at(columns, skipped)} between ${at(low, skipped)[1]} and ${at(high, skipped)[1]}`]
          : []),
        besideTerms(plan, low.slice(skipped), false, side),
        besideTerms(plan, high.slice(skipped), true, side),
      ]),
    };
  });
}

/** The bucket before the first bound or after the last, which only the region closes. */
function edgeOf(space: KeySpace, region: Region, bounds: readonly Key[], isBelow: boolean, side: number): Sql[] {
  return inRegion(space, [...region, { kind: "beside", key: at(bounds, isBelow ? 0 : -1), isBelow }], side);
}

const isBetweenKeys = (region: Region) => region.every(({ kind }) => kind === "beside");

/**
 * The ranges between bounds carry none of the region's conditions, and would overlap if the bounds did not rise in this
 * engine's order. So they part the region only if every bucket proves to hold a row.
 */
function ofSampledKeys(space: KeySpace, region: Region, bounds: readonly Key[], side: number, rangeJoin: RangeJoin) {
  if (bounds.length === 0 || !isBetweenKeys(region)) return undefined;
  const inner = bounds.slice(1).map((high, place): KeyRange => [place + 1, at(bounds, place), high]);
  return {
    ranges: betweenKeys(space.plan, inner, side, rangeJoin),
    others: [0, bounds.length].map((id) => ({
      id: sql`${id} + 0`,
      conditions: edgeOf(space, region, bounds, id === 0, side),
    })),
  };
}

/** Nothing, where the side cannot read this grid by ranges or would gain nothing. */
export function rangedGrid(space: KeySpace, region: Region, grid: Grid, side: number): RangedGrid | undefined {
  const { rangeJoin } = at(space.plan.sides, side).dialect.ownOrder ?? {};
  if (!rangeJoin || !isKeyedBy(space.plan, side)) return undefined;
  if (grid.axis === "sampled") return ofSampledKeys(space, region, grid.bounds ?? [], side, rangeJoin);
  return grid.axis === "key" ? ofIntegers(space, region, grid, side, rangeJoin.series) : undefined;
}

/** Some buckets as ranges, and the conditions for each that no range can hold. */
interface RangedBuckets {
  readonly ranges: readonly Ranges[];
  readonly others: readonly (readonly Sql[])[];
}

const areWorthJoining = ({ length }: readonly unknown[]) => length >= FEWEST_FETCHED && length <= MOST_FETCHED;

function integerBuckets({ plan }: KeySpace, outer: Region, buckets: Buckets, side: number, rangeJoin: RangeJoin) {
  const [cut = { kind: "span" }, ...more] = outer;
  if (cut.kind !== "span" || more.length > 0 || buckets.grid.axis !== "key" || !areSpans(buckets)) return undefined;
  const column = at(plan.key, 0);
  const spans = spansOf(buckets);
  if (at(column.types, side).kind !== "integer" || !areWorthJoining(spans)) return undefined;
  const key = columnName(column, side);
  const rows = spans.map(({ low, high }) => [
    keyword(`0, ${larger(low, cut.low ?? low)}, ${smaller(high, cut.high ?? high) - 1n}`),
  ]);
  const from = sql`${rangeJoin.list(at(plan.sides, side).table.from, [key, key], rows)} dd_ranges (dd_n, dd_low, dd_high)`;
  return { ranges: [{ from, holds: inRange(key) }], others: [] };
}

function sampledBuckets(space: KeySpace, outer: Region, buckets: Buckets, side: number, rangeJoin: RangeJoin) {
  const { bounds = [] } = buckets.grid;
  if (!buckets.areRanges || !isBetweenKeys(outer)) return undefined;
  const edges = [0n, BigInt(bounds.length)];
  const inner = spansOf({ ...buckets, ids: buckets.ids.filter((id) => id !== null && !edges.includes(id)) });
  if (!areWorthJoining(inner)) return undefined;
  const boundAt = (place: bigint) => at(bounds, Number(place) - 1);
  const ranges = inner.map(({ low, high }): KeyRange => [0, boundAt(low), boundAt(high)]);
  return {
    ranges: betweenKeys(space.plan, ranges, side, rangeJoin),
    others: edges.filter((id) => buckets.ids.includes(id)).map((id) => edgeOf(space, outer, bounds, id === 0n, side)),
  };
}

/** These values of the rows in many buckets, each read as a range. Nothing, for any other region. */
export function rangedRows(space: KeySpace, region: Region, side: number, values: Sql): Sql | undefined {
  const { dialect, table } = at(space.plan.sides, side);
  const { rangeJoin } = dialect.ownOrder ?? {};
  // The cuts of later levels only sift what the ranges between sampled keys hold.
  const place = region.findIndex((cut) => cut.kind === "buckets" && cut.grid.axis === "sampled");
  const buckets = region.at(place);
  if (!rangeJoin || buckets?.kind !== "buckets" || !isKeyedBy(space.plan, side)) return undefined;
  const asRanges = place < 0 ? integerBuckets : sampledBuckets;
  const ranged: RangedBuckets | undefined = asRanges(space, region.slice(0, place), buckets, side, rangeJoin);
  if (!ranged) return undefined;
  const later = place < 0 ? [] : inRegion(space, region.slice(place + 1), side);
  const sifted = (condition: Sql) => (later.length > 0 ? allOf([condition, ...later]) : condition);
  const where = (condition: Sql) => sql`select ${values} from ${table.from} where ${sifted(condition)}`;
  const joins = ranged.ranges.map(({ from, holds }) =>
    rangeJoin.isLateral
      ? sql`select dd_each.* from ${from}, lateral (${where(holds)} offset 0) dd_each`
      : sql`select ${values} from ${from} straight_join ${table.from} on ${sifted(holds)}`,
  );
  return join([...joins, ...ranged.others.map((conditions) => where(allOf(conditions)))], keyword("\nunion all "));
}
