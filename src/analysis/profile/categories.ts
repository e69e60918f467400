import { at } from "../../../adapters/errors.js";
import { mostMoved } from "../../model/stats.js";
import { printed } from "../../source/typed.js";
import type { Tallies } from "./bins.js";
import type { MeasuredColumn } from "./figures.js";
import { binsFor } from "./histogram.js";

const ALWAYS_CATEGORIES = 20;
const MOST_CATEGORIES = 1000;
const [MOST_COMMON, MOST_MOVED] = [20, 5];

const isBoolean = ({ expression }: MeasuredColumn[number]) => expression.typed.valueType.kind === "boolean";

/** Few values, which repeat. Engines with no boolean type hold one as a number. */
export function isCategorical(column: MeasuredColumn): boolean {
  const filled = column.filter((side) => side.filled > 0);
  return (
    filled.length > 0 &&
    filled.every(
      ({ expression: { family }, figures: { distinct }, filled: rows }) =>
        (family === "label" || (family === "number" && column.some(isBoolean))) &&
        distinct <= Math.max(ALWAYS_CATEGORIES, Math.min(MOST_CATEGORIES, rows / 2)),
    )
  );
}

/** Each side's tallies of a column, with booleans spelled alike. */
export function spelledAlike(column: MeasuredColumn, sides: readonly Tallies[]): readonly Tallies[] {
  const { valueType } = (column.find(isBoolean) ?? at(column, 0)).expression.typed;
  if (valueType.kind !== "boolean") return sides;
  return sides.map(
    (tallies) => new Map([...tallies].map(([value, count]) => [printed(valueType, value) ?? value, count])),
  );
}

const rowsIn = (tallies: Tallies) => [...tallies.values()].reduce((sum, count) => sum + count, 0);

/** Every value, the one with the largest share of any side first. */
export function mostCommonFirst(sides: readonly Tallies[]): string[] {
  const shares = new Map<string, number>();
  for (const tallies of sides) {
    const rows = rowsIn(tallies);
    for (const [value, count] of tallies) shares.set(value, Math.max(shares.get(value) ?? 0, count / rows));
  }
  return [...shares].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1)).map(([value]) => value);
}

/** Of `values`, the commonest first, those that a result lists. */
export function listedOf(values: readonly string[], sides: readonly Tallies[]): string[] {
  const shares = sides.map((tallies) => {
    const rows = rowsIn(tallies) || 1;
    return values.map((value) => (tallies.get(value) ?? 0) / rows);
  });
  const moved = mostMoved(shares, MOST_MOVED);
  return values.filter((_, place) => place < MOST_COMMON || moved.includes(place));
}

/** Each side's counts of the most common values, and last of all the others together. */
export function pooled(sides: readonly Tallies[]): number[][] {
  const values = mostCommonFirst(sides);
  const size = binsFor(sides.map(rowsIn));
  return sides.map((tallies) => {
    const counts = values.map((value) => tallies.get(value) ?? 0);
    const rest = counts.splice(size);
    return rest.length > 0 ? [...counts, rest.reduce((sum, count) => sum + count)] : counts;
  });
}

export const lackedBy = (tallies: Tallies, values: Iterable<string>): string[] =>
  [...values].filter((value) => !tallies.has(value));
