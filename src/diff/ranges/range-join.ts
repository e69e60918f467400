import type { RangeJoin } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { groupBy } from "../../model/group.js";
import type { Plan } from "../plan/plan.js";
import { columnName } from "../plan/spelling.js";
import { inRegion, type KeySpace } from "./conditions.js";
import { besideTerms, literalsOf, shared, type Term, termsOf } from "./own-order.js";
import { areSpans, ceilDivide, type Grid, type Key, larger, type Region, smaller, spansOf } from "./region.js";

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

/**
 * The ranges between bounds carry none of the region's conditions, and would overlap if the bounds did not rise in this
 * engine's order. So they part the region only if every bucket proves to hold a row.
 */
function ofSampledKeys(space: KeySpace, region: Region, bounds: readonly Key[], side: number, rangeJoin: RangeJoin) {
  const { plan } = space;
  if (bounds.length === 0 || region.some(({ kind }) => kind !== "beside")) return undefined;
  const columns = termsOf(plan, at(bounds, 0), side).map(([column]) => column);
  const termsAt = (end: string) => columns.map((column, place): Term => [column, keyword(`dd_ranges.${end}${place}`)]);
  const [low, high] = [termsAt("dd_low"), termsAt("dd_high")];
  const names = ["dd_n", ...["dd_low", "dd_high"].flatMap((end) => columns.map((_, place) => end + place))];
  const values = bounds.map((key) => literalsOf(plan, key, side));
  const numbers = [...bounds.keys()].slice(1);

  const ranges = [...groupBy(numbers, (n) => shared(bounds[n - 1], bounds[n]))].map(([skipped, some]): Ranges => {
    const rows = some.map((n) => [sql`${n}`, ...at(values, n - 1), ...at(values, n)]);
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
  const edge = (id: number, key: Key) => ({
    id: sql`${id} + 0`,
    conditions: inRegion(space, [...region, { kind: "beside", key, isBelow: id === 0 }], side),
  });
  return { ranges, others: [edge(0, at(bounds, 0)), edge(bounds.length, at(bounds, -1))] };
}

/** Nothing, where the side cannot read this grid by ranges or would gain nothing. */
export function rangedGrid(space: KeySpace, region: Region, grid: Grid, side: number): RangedGrid | undefined {
  const { rangeJoin } = at(space.plan.sides, side).dialect.ownOrder ?? {};
  if (!rangeJoin || !isKeyedBy(space.plan, side)) return undefined;
  if (grid.axis === "sampled") return ofSampledKeys(space, region, grid.bounds ?? [], side, rangeJoin);
  return grid.axis === "key" ? ofIntegers(space, region, grid, side, rangeJoin.series) : undefined;
}

/** These values of the rows in many buckets of an integer key, each read as a range. Nothing, for any other region. */
export function rangedRows({ plan }: KeySpace, region: Region, side: number, values: Sql): Sql | undefined {
  const { dialect, table } = at(plan.sides, side);
  const { rangeJoin } = dialect.ownOrder ?? {};
  const [cut = { kind: "span" }, ...more] = region.slice(0, -1);
  const buckets = region.at(-1);
  if (!rangeJoin || cut.kind !== "span" || more.length > 0 || buckets?.kind !== "buckets") return undefined;
  if (buckets.grid.axis !== "key" || !areSpans(buckets) || !isKeyedBy(plan, side)) return undefined;
  const column = at(plan.key, 0);
  const spans = spansOf(buckets);
  if (at(column.types, side).kind !== "integer" || spans.length < FEWEST_FETCHED || spans.length > MOST_FETCHED)
    return undefined;
  const key = columnName(column, side);
  const rows = spans.map(({ low, high }) => [
    keyword(`0, ${larger(low, cut.low ?? low)}, ${smaller(high, cut.high ?? high) - 1n}`),
  ]);
  const from = sql`${rangeJoin.list(table.from, [key, key], rows)} dd_ranges (dd_n, dd_low, dd_high)`;
  const holds = inRange(key);
  return rangeJoin.isLateral
    ? sql`select dd_each.* from ${from}, lateral (select ${values} from ${table.from} where ${holds} offset 0) dd_each`
    : sql`select ${values} from ${from} straight_join ${table.from} on ${holds}`;
}
