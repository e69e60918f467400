import { matches } from "../../../adapters/duckdb/cells.js";
import { microsOf } from "../../../adapters/duckdb/respell.js";
import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, flag, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { FIFTEEN_DIGITS, isSingle } from "../../model/values/codec.js";
import { type Decimal, floor, parseDecimal, whole } from "../../model/values/decimal.js";
import { coarserOf } from "../../model/values/near.js";
import type { Comparison } from "../../model/values/rule.js";

// `nearness` in SQL, for the usual values. It spares them the trip through JavaScript, and decides only that two values
// are near: any others are left to `nearness` itself.

/** A text as it is fetched, which only DuckDB can read here, or a float of any engine as a double. */
export type Operand = { readonly text: Sql } | { readonly double: Sql };

/** A leading zero makes a code. With so few digits, no sum or product below is out of a double's range. */
const NUMBER = "-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d\\d?)?";
const LONGEST_NUMBER = 60;
/** Several times the share by which a double may miss the number that the judge reads, and the same beside 32-bit floats. */
const [DOUBLE_ERROR, SINGLE_ERROR] = [2 ** -48, 2 ** -22];
/** The smallest 32-bit floats miss theirs by more than any share. */
const LEAST_ERROR = 1e-44;
const MOST_MILLIONTHS = 2n ** 61n;

const literal = (value: number) => keyword(value.toExponential());
const asDouble = (one: Operand) => ("text" in one ? sql`try_cast(${one.text} as double)` : one.double);
/** Unlike OR, this works out no test after one that holds. */
const firstOf = (tests: readonly Sql[]) =>
  sql`case ${join(
    tests.map((test) => sql`when ${test} then 1`),
    sql` `,
  )} end = 1`;

const isNumber = (one: Operand) =>
  "text" in one
    ? sql`strlen(${one.text}) <= ${LONGEST_NUMBER} and ${matches(one.text, NUMBER)}`
    : sql`abs(${one.double}) < 1e200`;

/** For numbers of any length, with a margin for rounding. */
function byDoubles({ types, loosening: { absolute, relative } }: Comparison, left: Operand, right: Operand): Sql[] {
  const error = types.some(isSingle) ? SINGLE_ERROR : DOUBLE_ERROR;
  const bound = absolute && !absolute.isDuration ? Math.min(Number(absolute.bound), 1e300) : 0;
  const share = Math.min(Number(relative?.bound ?? 0), 1);
  const gap = sql`abs(${asDouble(left)} - ${asDouble(right)}) * ${literal(1 + error)} + ${literal(LEAST_ERROR)}`;
  // PostgreSQL refuses a product that rounds to zero.
  const size = sql`(abs(${asDouble(left)}) + 1e-100)`;
  const tests = [
    ...(bound > LEAST_ERROR ? [sql`${gap} < ${literal(bound)} - ${size} * ${literal(error)}`] : []),
    ...(share > 2 * error ? [sql`${gap} < ${size} * ${literal(share - 2 * error)}`] : []),
  ];
  if (tests.length === 0) return [];
  return [sql`case when ${isNumber(left)} and ${isNumber(right)} then ${flag(anyOf(tests))} end = 1`];
}

/** A number of up to nine digits and six places, as whole millionths. NULL for any other. */
function millionthsOf(one: Operand): Sql {
  const millionths = sql`round(${asDouble(one)} * 1e6)`;
  const when = (condition: Sql, value = sql`cast(${millionths} as bigint)`) =>
    sql`case when ${condition} then ${value} end`;
  if ("text" in one) return when(matches(one.text, FIFTEEN_DIGITS));
  return when(sql`abs(${one.double}) < 1e9`, when(sql`${millionths} / 1e6 = ${one.double}`));
}

function wholeMillionths({ units, exponent }: Decimal): bigint {
  const millionths = floor({ units, exponent: exponent + 6 });
  return millionths < MOST_MILLIONTHS ? millionths : MOST_MILLIONTHS;
}

/** Exact tests of two counts of millionths. A difference is often the bound itself, which no margin would pass. */
function byMillionths(
  comparison: Comparison,
  sides: readonly number[],
  isTime: boolean,
  counts: readonly Sql[],
): Sql[] {
  const { absolute, lowestPrecision } = comparison.loosening;
  const [left, right] = [at(counts, 0), at(counts, 1)];
  const bound = absolute?.isDuration === isTime && wholeMillionths(parseDecimal(absolute.bound) ?? whole(0));
  const tests = bound ? [sql`abs(${left} - ${right}) <= ${bound}`] : [];

  const typeOn = (place: number) => at(comparison.types, at(sides, place));
  const coarser = lowestPrecision && comparison.rule !== "cells" && coarserOf(typeOn(0), typeOn(1));
  const step = coarser && wholeMillionths(coarser.step);
  if (!coarser || !step || step === MOST_MILLIONTHS) return tests;
  const [coarse, fine] = coarser.isLeft ? [left, right] : [right, left];
  const lost = isTime ? sql`(${fine} - ${coarse})` : sql`(${fine} - ${coarse}) * sign(${fine})`;
  // Rounding loses or gains up to half a step, and cutting loses less than a whole one.
  const isCopy = sql`${lost} between ${-step / 2n} and ${step - 1n}`;
  return [...tests, sql`${isCopy} and ${coarse} % ${step} = 0${isTime ? sql`` : sql` and ${fine} <> 0`}`];
}

/** A condition that holds only if two values are equal or within what the user allowed. Nothing, if it never would. */
export function surelyNear(
  comparison: Comparison,
  sides: readonly [number, number],
  [left, right]: readonly [Operand, Operand],
): Sql | undefined {
  const { rule, types, loosening } = comparison;
  if (loosening.paths?.length || types.some(({ marksPoints, bitString }) => marksPoints || bitString)) return undefined;
  const tests: Sql[] = [];
  if (rule === "number" || rule === "float" || rule === "cells") {
    tests.push(...byDoubles(comparison, left, right));
    // Beside a 32-bit float, a short number may be read as that float's shortest spelling.
    if (!types.some(isSingle)) tests.push(...byMillionths(comparison, sides, false, [left, right].map(millionthsOf)));
  }
  if ((rule === "instant" || rule === "cells") && "text" in left && "text" in right) {
    tests.push(...byMillionths(comparison, sides, true, [left.text, right.text].map(microsOf)));
  }
  return tests.length > 0 ? firstOf(tests) : undefined;
}

/** The query grows with the square of the sides. */
const MOST_SIDES = 4;

/** The same for every two of some texts, one from each side. */
export function allSurelyNear(comparison: Comparison, texts: readonly Sql[]): Sql | undefined {
  if (texts.length > MOST_SIDES) return undefined;
  const pairs = texts.flatMap((left, a) =>
    texts.slice(0, a).map((right, b) => {
      const isNear = surelyNear(comparison, [a, b], [{ text: left }, { text: right }]);
      return firstOf([sql`${left} = ${right}`, ...(isNear ? [isNear] : [])]);
    }),
  );
  return allOf(pairs);
}
