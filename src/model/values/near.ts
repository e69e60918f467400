import { at } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { abs, aligned, type Decimal, floorDivide, isWorkable, parseDecimal, whole } from "./decimal.js";
import { isSameButForSrid } from "./geometry.js";
import { isAtOrBelow, type Mismatch, mismatches } from "./paths.js";
import { type Comparison, STRICT } from "./rule.js";
import { parseDuration, parseInstant } from "./time.js";

/** Whether two unequal values, in canonical form, are close enough for what the user allowed. */
export type Nearness = (left: string, right: string) => boolean;

type Amounts = (left: string, right: string) => readonly [Decimal | undefined, Decimal | undefined];

const numbers: Amounts = (left, right) => [parseDecimal(left), parseDecimal(right)];
const instants: Amounts = (left, right) => [parseInstant(left), parseInstant(right)];

// A code such as 007 is no number.
const cellNumbers: Amounts = (left, right) =>
  [left, right].some((cell) => /^[+-]?0\d/.test(cell)) ? [undefined, undefined] : numbers(left, right);

const durations: Amounts = (left, right) => {
  const [a, b] = [parseDuration(left), parseDuration(right)];
  return a?.months === b?.months && a?.days === b?.days ? [a?.seconds, b?.seconds] : [undefined, undefined];
};

type Test = (left: Decimal, right: Decimal) => boolean;

const withinAbsolute =
  (bound: Decimal): Test =>
  (left, right) => {
    const [a, b, most] = aligned(left, right, bound).units;
    return abs(a - b) <= most;
  };

const withinRelative =
  (share: Decimal): Test =>
  (left, right) => {
    const { units, exponent } = aligned(left, right);
    const shareOf = (size: bigint) => ({ units: abs(size) * share.units, exponent: exponent + share.exponent });
    return units.some((size) => withinAbsolute(shareOf(size))(left, right));
  };

/** Whether `coarse` is `fine` cut, or rounded either way at a tie, to a multiple of `step`. */
function isCopy(fine: Decimal, coarse: Decimal, step: Decimal, cut: "down" | "toward zero"): boolean {
  const [value, copy, unit] = aligned(fine, coarse, step).units;
  const wasCut = copy === (cut === "down" ? floorDivide(value, unit) : value / unit) * unit;
  return wasCut || (copy % unit === 0n && abs(value - copy) * 2n <= unit);
}

const DAY = whole(86_400);

/** The smallest difference that a type can hold, where it declares one. */
function stepOf({ kind, scale, inJsonFile }: ColumnType): Decimal | undefined {
  if (inJsonFile) return undefined;
  if (kind === "date") return DAY;
  if (kind === "integer") return whole(1);
  return scale === undefined ? undefined : { units: 1n, exponent: -scale };
}

/** Which of two types holds less, and its step. Nothing, if neither does. */
export function coarserOf(left: ColumnType, right: ColumnType): { isLeft: boolean; step: Decimal } | undefined {
  if ([left, right].some(({ kind }) => kind === "boolean") || [left, right].every(({ kind }) => kind === "float")) {
    return undefined;
  }
  const [leftStep, rightStep] = [stepOf(left), stepOf(right)];
  const [a, b] = aligned(leftStep ?? whole(0), rightStep ?? whole(0)).units;
  const step = a > b ? leftStep : rightStep;
  return a !== b && step ? { isLeft: a > b, step } : undefined;
}

function atLowestPrecision(left: ColumnType, right: ColumnType, isInstant: boolean): Test | undefined {
  if (left.kind === "float" && right.kind === "float") {
    const single = ({ units, exponent }: Decimal) => Math.fround(Number(`${units}e${exponent}`));
    return left.bits === right.bits ? undefined : (a, b) => single(a) === single(b);
  }
  const { isLeft, step } = coarserOf(left, right) ?? {};
  if (!step) return undefined;
  const cut = isInstant ? "down" : "toward zero";
  return isLeft ? (x, y) => isCopy(y, x, step, cut) : (x, y) => isCopy(x, y, step, cut);
}

function amountsOf({ rule }: Comparison, isTime: boolean): Amounts | undefined {
  if (rule === "cells") return isTime ? instants : cellNumbers;
  if (rule === "instant") return instants;
  if (rule === "duration") return durations;
  return rule === "number" || rule === "float" ? numbers : undefined;
}

/** Whether the values at a place of some documents are all within a tolerance for it. Nothing, where there is none. */
export function isTolerated({
  types,
  loosening: { paths = [] },
}: Comparison): ((found: Mismatch) => boolean) | undefined {
  const tolerances = paths.flatMap(({ pattern, absolute, relative }) => {
    const isNear = wholeNearness({ rule: "cells", types, loosening: { ...STRICT, absolute, relative } }, 0, 0);
    const isNamed = !pattern.some((step) => typeof step === "string" && step.includes("%"));
    return isNear ? [{ pattern, isNear, isNamed, isAbsolute: absolute !== undefined }] : [];
  });
  // As with columns, a name beats a pattern. Then the deeper path wins, and then the later.
  tolerances.sort((a, b) => Number(a.isNamed) - Number(b.isNamed) || a.pattern.length - b.pattern.length);
  // A number in a string, as JSON often has for money, is near only another in a string.
  const bare = (value: string) => value.replace(/^"(.*)"$/, "$1");
  const agree = (a: string | undefined, b: string | undefined, isNear: Nearness) =>
    a !== undefined && b !== undefined && a.startsWith('"') === b.startsWith('"') && isNear(bare(a), bare(b));
  if (tolerances.length === 0) return undefined;
  return ({ path, values }) => {
    const own = [true, false].flatMap(
      (kind) =>
        tolerances.findLast(({ pattern, isAbsolute }) => isAbsolute === kind && isAtOrBelow(path, pattern)) ?? [],
    );
    return values.every((a) => values.every((b) => a === b || own.some(({ isNear }) => agree(a, b, isNear))));
  };
}

/** Nothing, where only equal values will do. */
export function nearness(comparison: Comparison, leftSide: number, rightSide: number): Nearness | undefined {
  const [isNear, tolerates] = [wholeNearness(comparison, leftSide, rightSide), isTolerated(comparison)];
  if (!tolerates) return isNear;
  return (left, right) => Boolean(isNear?.(left, right) || mismatches([left, right])?.every(tolerates));
}

function wholeNearness(comparison: Comparison, leftSide: number, rightSide: number): Nearness | undefined {
  const { absolute, relative, lowestPrecision } = comparison.loosening;
  const [left, right] = [at(comparison.types, leftSide), at(comparison.types, rightSide)];
  if (comparison.rule === "geometry") return isSameButForSrid(left, right);
  const boundOf = ({ bound }: { bound: string }) => parseDecimal(bound) ?? whole(0);
  const allowances = [
    { test: absolute && withinAbsolute(boundOf(absolute)), isTime: absolute?.isDuration ?? false },
    { test: relative && withinRelative(boundOf(relative)), isTime: false },
    { test: lowestPrecision && atLowestPrecision(left, right, comparison.rule === "instant"), isTime: false },
  ].flatMap(({ test, isTime }) => {
    const amounts = amountsOf(comparison, isTime);
    return test && amounts ? [{ test, amounts }] : [];
  });
  if (allowances.length === 0) return undefined;
  return (leftText, rightText) =>
    allowances.some(({ test, amounts }) => {
      const [a, b] = amounts(leftText, rightText);
      return a !== undefined && b !== undefined && isWorkable(a) && isWorkable(b) && test(a, b);
    });
}
