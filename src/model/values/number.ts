import { exactValue, formatDecimal, parseDecimal } from "./decimal.js";

function nonFinite(text: string): string | undefined {
  if (/^[+-]?nan$/i.test(text)) return "NaN";
  return /^[+-]?inf(inity)?$/i.test(text) ? `${text.startsWith("-") ? "-" : ""}Infinity` : undefined;
}

export function canonicalNumber(text: string): string {
  const number = parseDecimal(text);
  return number ? formatDecimal(number) : (nonFinite(text) ?? text);
}

const LEAST_NORMAL_SINGLE = 2 ** -126;

/** The decimals of so many digits that may read back as a positive 32-bit float, the better first. */
function decimalsNear(single: number, digits: number): number[] {
  const nearest = single.toExponential(digits - 1);
  function beside(step: number) {
    const [units, power] = nearest.replace(".", "").split("e").map(Number);
    return Number(`${Number(units) + step}e${Number(power) - digits + 1}`);
  }
  // JavaScript rounds a tie up, and the engines and exporters round it to an even digit.
  const finer = /[13579]e/.test(nearest) ? single.toExponential(digits) : "";
  if (finer.includes("5e") && Number(finer) === single) return [beside(-1), Number(nearest)];
  // A power of two has twice the room above it as below.
  return 2 ** Math.round(Math.log2(single)) === single ? [Number(nearest), beside(1)] : [Number(nearest)];
}

/** The shortest decimal that reads back as this 32-bit float. */
function shortestSingle(single: number): string {
  if (single <= 0) return single === 0 ? "0" : `-${shortestSingle(-single)}`;
  // Only one decimal of up to six digits reads back as a normal float.
  for (let digits = single < LEAST_NORMAL_SINGLE ? 1 : 6; digits <= 9; digits++) {
    const found = decimalsNear(single, digits).find((decimal) => Math.fround(decimal) === single);
    if (found) return String(found);
  }
  return String(single);
}

const shortest = (double: number, asSingle: boolean) =>
  asSingle && Math.fround(double) === double ? shortestSingle(double) : String(double);

// In two steps, since the power itself may be out of range.
const timesPowerOfTwo = (units: number, power: number) => units * 2 ** (power >> 1) * 2 ** (power - (power >> 1));

/** An engine's text of a float in its shortest spelling. With `asSingle`, a value that fits 32 bits is spelled as such. */
export function shortestFloat(text: string, asSingle: boolean): string {
  const [, units, power] = /^(-?\d+)p(-?\d+)$/.exec(text) ?? [];
  if (units && power) return shortest(timesPowerOfTwo(Number(units), Number(power)), asSingle);
  return parseDecimal(text) ? shortest(Number(text), asSingle) : canonicalNumber(text);
}

/**
 * A decimal that is set against floats. If it is some float's exact value or shortest spelling, it stands for that
 * float; any other is left as it is, and so equals no float.
 */
export function decimalAmongFloats(text: string, asSingle: boolean): string {
  const canonical = canonicalNumber(text);
  const double = Number(text);
  if (!parseDecimal(text) || !Number.isFinite(double)) return canonical;
  const isFloat = canonical === canonicalNumber(String(double)) || canonical === formatDecimal(exactValue(double));
  return isFloat ? canonicalNumber(shortest(double, asSingle)) : canonical;
}
