import type { Dialect } from "../../../adapters/dialect.js";
import { at, internalError } from "../../../adapters/errors.js";
import { allOf, anyOf, flag, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import type { Plan } from "../plan/plan.js";
import { columnsText } from "../plan/row-text.js";
import { columnName } from "../plan/spelling.js";
import { isBelow, isFrom, isSeekableOn, type KeyAxis, keyAxisOf } from "./key-axis.js";
import { beside, between, placeAmong } from "./own-order.js";
import { areSpans, type Buckets, type Grid, type Region, type Span, spansOf } from "./region.js";
import { textPosition } from "./text-axis.js";

/** Past this many ranges, planning the query costs more than scanning the slice. */
const MOST_RANGES = 512;
const MOST_WALKED = 4;

/** A plan, and the axis along which its tables can be cut. */
export interface KeySpace {
  readonly plan: Plan;
  readonly axis: KeyAxis | undefined;
  /** Where in the key's text the `text` axis reads. */
  readonly textWindow?: number;
  /** Its first grid can clamp positions, so rough ends will do. */
  readonly mayClamp?: boolean;
}

/** As if that column of the plan were its key. */
export const spaceAlong = (plan: Plan, column: number): KeySpace => ({
  plan,
  axis: keyAxisOf({ ...plan, key: [at(plan.columns, column)] }),
});

function keyAxis({ axis }: KeySpace): KeyAxis {
  if (!axis) throw internalError("A key range was asked of a key that has no order.");
  return axis;
}

function inSpan(axis: KeyAxis, { low, high }: Pick<Span, "low" | "high">, side: number): Sql[] {
  // A scale that its values fill has no bound past its end. Any other needs one, to keep out infinities.
  const isOpen = high === undefined || (high > axis.last && !axis.positionOf);
  return [...(low === undefined ? [] : [isFrom(axis, low, side)]), ...(isOpen ? [] : [isBelow(axis, high, side)])];
}

/** The hash axis takes so many hex digits from the start of an MD5. */
export const POSITION_DIGITS = 8;

/** The number of a row's bucket. `known` is its position, where that has been worked out already. */
export function bucketOf(space: KeySpace, grid: Grid, side: number, known?: Sql): Sql {
  const { plan } = space;
  const { dialect } = at(plan.sides, side);
  if (grid.axis === "sampled") return placeAmong(plan, grid.bounds ?? [], side);
  const positionOn = {
    key: () => keyAxis(space).position(side),
    text: () => textPosition(plan, space.textWindow ?? 0, side),
    hash: () => dialect.hexToInt(dialect.md5Hex(columnsText(plan, plan.identity, side)), POSITION_DIGITS),
  };
  const position = known ?? positionOn[grid.axis]();
  const clamped = grid.clamp ? sql`least(greatest(${position}, ${grid.clamp.least}), ${grid.clamp.most})` : position;
  const offset = grid.origin === 0n ? clamped : sql`${clamped} - (${grid.origin})`;
  const bucket = dialect.divide(offset, grid.width);
  if (!grid.hasOutside) return bucket;
  return sql`case when ${allOf(inSpan(keyAxis(space), { low: grid.origin, high: grid.end }, side))} then ${bucket} end`;
}

/** The rows in any of some rising spans. Nested, they make a binary search. */
function inAny(
  spans: readonly Required<Span>[],
  within: (span: Pick<Span, "low" | "high">) => Sql,
  isNested = false,
): Sql {
  if (!isNested || spans.length <= MOST_WALKED) return anyOf(spans.map(within));
  const middle = spans.length >> 1;
  const { low } = at(spans, middle);
  return anyOf([
    allOf([within({ high: low }), inAny(spans.slice(0, middle), within, true)]),
    allOf([within({ low }), inAny(spans.slice(middle), within, true)]),
  ]);
}

/** A value is one of some literals, in lists as long as the engine takes. */
export function isAmong({ longestList = Number.MAX_SAFE_INTEGER }: Dialect, value: Sql, literals: readonly Sql[]): Sql {
  const list = (index: number) => join(literals.slice(index * longestList, (index + 1) * longestList));
  const length = Math.ceil(literals.length / longestList);
  return anyOf(Array.from({ length }, (_, index) => sql`${value} in (${list(index)})`));
}

function inBuckets(space: KeySpace, buckets: Buckets, side: number): Sql {
  const { plan, axis } = space;
  const { grid, ids } = buckets;
  const { dialect } = at(plan.sides, side);
  const isNested = dialect.ownOrder?.walksRanges;
  const numbers = ids.filter((id) => id !== null);
  if (axis && grid.axis === "key" && areSpans(buckets)) {
    const spans = spansOf(buckets);
    const hasIndex = isSeekableOn(plan, axis.column, side) && !at(plan.sides, side).link.connection.inProcess;
    if (spans.length <= (hasIndex ? MOST_RANGES : 4))
      return inAny(spans, (span) => allOf(inSpan(axis, span, side)), isNested);
  }
  const { bounds } = grid;
  const boundAt = (place?: bigint) => (place === undefined ? undefined : bounds?.[Number(place) - 1]);
  const ranges =
    bounds &&
    numbers.length <= MOST_RANGES &&
    inAny(spansOf(buckets), ({ low, high }) => between(plan, boundAt(low), boundAt(high), side), isNested);
  if (ranges && buckets.areRanges) return ranges;
  const bucket = bucketOf(space, grid, side);
  const size = dialect.longestList ?? Number.MAX_SAFE_INTEGER;
  const whole = dialect.inManyIntegers?.(bucket, numbers);
  const lists = whole
    ? [whole]
    : Array.from({ length: Math.ceil(numbers.length / size) }, (_, index) => {
        return sql`${bucket} in (${keyword(numbers.slice(index * size, (index + 1) * size).join(", "))})`;
      });
  const listed = anyOf(numbers.length < ids.length ? [...lists, sql`${bucket} is null`] : lists);
  // The ranges only lead the engine to the rows. If bounds do not rise in its order they miss some, which the counts show.
  return ranges ? allOf([ranges, listed]) : listed;
}

/** The conditions that select a region of one side. */
export function inRegion(space: KeySpace, region: Region, side: number): Sql[] {
  // Of several bounds on a compound key, PostgreSQL starts its scan at the first. So the closest comes first.
  const bounds = region.filter(({ kind }) => kind === "beside").reverse();
  return [...bounds, ...region.filter(({ kind }) => kind !== "beside")].flatMap((cut) => {
    if (cut.kind === "buckets") return inBuckets(space, cut, side);
    if (cut.kind === "beside") return beside(space.plan, cut.key, cut.isBelow, side);
    if (cut.kind === "along") return inRegion(spaceAlong(space.plan, cut.column), cut.cuts, side);
    const axis = keyAxis(space);
    const key = columnName(axis.column, side);
    // A zero date may claim to be NULL and yet lie in the first span.
    if (cut.kind === "nulls") return sql`${key} is null and ${flag(sql`${key} = ${key}`)} = 0`;
    const ends = inSpan(axis, cut, side);
    return ends.length > 0 ? ends : sql`${key} is not null`;
  });
}
