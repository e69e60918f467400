/** An exact number: `units` × 10^`exponent`. */
export interface Decimal {
  readonly units: bigint;
  readonly exponent: number;
}

const SPELLING = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,9}))?$/i;

export function parseDecimal(text: string): Decimal | undefined {
  const [, sign, whole = "", fraction = "", power = "0"] = SPELLING.exec(text) ?? [];
  const digits = whole + fraction;
  if (!digits) return undefined;
  let end = digits.length;
  while (end > 0 && digits[end - 1] === "0") end--;
  if (end === 0) return { units: 0n, exponent: 0 };
  const units = BigInt(digits.slice(0, end));
  return { units: sign === "-" ? -units : units, exponent: Number(power) - fraction.length + digits.length - end };
}

/** One spelling per number: every digit written out, unless that would take hundreds of zeros. */
export function formatDecimal({ units, exponent }: Decimal): string {
  if (units === 0n) return "0";
  const sign = units < 0n ? "-" : "";
  const all = abs(units).toString();
  let end = all.length;
  while (all[end - 1] === "0") end--;
  const digits = all.slice(0, end);
  const power = exponent + all.length - end;
  const point = digits.length + power;
  if (power > 400 || point < -400) return `${sign}${digits}e${power}`;
  if (power >= 0) return sign + digits + "0".repeat(power);
  return sign + (point > 0 ? `${digits.slice(0, point)}.${digits.slice(point)}` : `0.${"0".repeat(-point)}${digits}`);
}

export const abs = (units: bigint): bigint => (units < 0n ? -units : units);

/** Past this, lining two numbers up would take unbounded memory. */
export const isWorkable = ({ exponent }: Decimal): boolean => Math.abs(exponent) <= 200_000;

/** The units of several numbers at their common exponent. */
export function aligned<const Numbers extends readonly Decimal[]>(...numbers: Numbers) {
  const exponent = Math.min(...numbers.map((number) => number.exponent));
  const units = numbers.map((number) => number.units * 10n ** BigInt(number.exponent - exponent));
  return { exponent, units: units as { [Index in keyof Numbers]: bigint } };
}

export function add(a: Decimal, b: Decimal): Decimal {
  // Sums by group start from zero or have one scale, and aligning them would take most of their time.
  if (a.exponent === b.exponent) return { units: a.units + b.units, exponent: a.exponent };
  const [finer, coarser] = a.exponent < b.exponent ? [a, b] : [b, a];
  if (coarser.units === 0n) return finer;
  const { units, exponent } = aligned(a, b);
  return { units: units[0] + units[1], exponent };
}

export const whole = (units: bigint | number): Decimal => ({ units: BigInt(units), exponent: 0 });

export const floorDivide = (dividend: bigint, divisor: bigint): bigint =>
  (dividend - (((dividend % divisor) + divisor) % divisor)) / divisor;

export function floor(number: Decimal): bigint {
  const { units } = aligned(number, whole(1));
  return floorDivide(...units);
}

/** The exact value of a finite double. */
export function exactValue(double: number): Decimal {
  let halvings = 0;
  let scaled = double;
  for (; !Number.isInteger(scaled); halvings++) scaled *= 2;
  return { units: BigInt(scaled) * 5n ** BigInt(halvings), exponent: -halvings };
}

/** To so many places, a tie away from zero, as SQL's ROUND does for decimals. */
export function rounded(value: Decimal, places: number): Decimal {
  const [units, step] = aligned(value, { units: 1n, exponent: -places }).units;
  const size = (abs(units) * 2n + step) / (step * 2n);
  return { units: units < 0n ? -size : size, exponent: -places };
}
