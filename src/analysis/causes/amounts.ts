import { at } from "../../../adapters/errors.js";
import type { CauseTest, TextTest } from "../../model/cause-rule.js";
import { largestGroups } from "../../model/group.js";
import { abs, add, aligned, type Decimal, formatDecimal, parseDecimal, whole } from "../../model/values/decimal.js";
import { parseInstant } from "../../model/values/time.js";
import { counted } from "../../model/words.js";
import { takesZone } from "../../source/zone.js";
import { type Change, type ChangedColumn, type Detector, isSignificant, type Remedy, type Values } from "./change.js";
import { zoneRemedies } from "./zones.js";

/** A change of a number, or of an instant in seconds. */
interface Pair {
  readonly left: Decimal;
  readonly right: Decimal;
}

interface Amounts extends Pair {
  readonly change: Change;
}

const HOUR = 3600;
/** Small whole numbers that change at random often change by the same amount, so most must agree. */
const MAJORITY = 0.6;

function pairIn(change: Values, parse: (text: string) => Decimal | undefined): Pair | undefined {
  const [left, right] = [parse(change.left ?? ""), parse(change.right ?? "")];
  if (!left || !right || Math.abs(left.exponent) + Math.abs(right.exponent) >= 100) return undefined;
  // Two spellings of one amount are neither rounded nor shifted.
  return formatDecimal(left) === formatDecimal(right) ? undefined : { left, right };
}

function readAmounts(changes: readonly Change[], { column }: ChangedColumn): { amounts: Amounts[]; isTime: boolean } {
  const read = (parse: (text: string) => Decimal | undefined) =>
    changes.flatMap((change) => {
      const pair = pairIn(change, parse);
      return pair ? [{ change, ...pair }] : [];
    });
  const numbers = ["number", "float", "cells"].includes(column.rule) ? read(parseDecimal) : [];
  return numbers.length > 0 ? { amounts: numbers, isTime: false } : { amounts: read(parseInstant), isTime: true };
}

/** One detector after another is given the same changes, until one explains some. */
const alreadyRead = new WeakMap<readonly Change[], ReturnType<typeof readAmounts>>();

function amountsIn(changes: readonly Change[], context: ChangedColumn) {
  const read = alreadyRead.get(changes) ?? readAmounts(changes, context);
  alreadyRead.set(changes, read);
  return read;
}

const changesOf = (amounts: readonly Amounts[]) => amounts.map(({ change }) => change);
const asNumber = (amount: Decimal) => Number(formatDecimal(amount));

function isShared(found: readonly Amounts[], of: number, context: ChangedColumn, isTime: boolean): boolean {
  const isVaried = isTime || new Set(found.map(({ change }) => change.left)).size > 1;
  return (
    found.length >= (isTime ? 2 : 3) &&
    found.length >= of * MAJORITY &&
    isVaried &&
    isSignificant(found.length, context)
  );
}

function span(seconds: number): string {
  if (seconds % (24 * HOUR) === 0) return counted(seconds / (24 * HOUR), "day");
  if (seconds % (HOUR / 4) === 0 && seconds >= HOUR) return `${seconds / HOUR} h`;
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;
}

const isZoneOffset = (seconds: number) =>
  seconds % (HOUR / 4) === 0 && Math.abs(seconds) >= HOUR / 2 && Math.abs(seconds) <= 14 * HOUR;

const tolerance = (bound: string, isTime: boolean): Remedy => ({
  kind: "loosen",
  option: "toleranceAbs",
  value: isTime ? `${bound}s` : bound,
  hides: `any change of up to ${isTime ? span(Number(bound)) : bound} in this column, either way`,
});

const gapOf = ({ left, right }: Pair) => formatDecimal(add(right, { ...left, units: -left.units }));
const floatGapOf = (pair: Pair) => String(Number(Number(gapOf(pair)).toPrecision(7)));
const isMidnight = (instant: Decimal) => asNumber(instant) % (24 * HOUR) === 0;

/** Times that are off by the offset of a zone, or by its two in summer and winter. A tolerance would only hide that. */
const zoneShift: Detector = (changes, context) => {
  const { amounts, isTime } = amountsIn(changes, context);
  const groups = isTime ? largestGroups(amounts, gapOf) : [];
  const [gap = 0, next = 0] = groups.map(([shared]) => Number(shared));
  if (!isZoneOffset(gap)) return undefined;
  const inTwo = groups.slice(0, 2).flatMap(([, group]) => group);
  const hasSummer = Math.abs(next - gap) === HOUR && gap * next > 0;
  const found = hasSummer ? inTwo : at(groups, 0)[1];
  // Of one midnight, a whole number of hours is better read as a shift than as a rounding.
  const isLone = context.total === 1 && found.some(({ left, right }) => isMidnight(left) || isMidnight(right));
  if (!isLone && !isShared(found, amounts.length, context, true)) return undefined;
  if (
    hasSummer &&
    found.length < amounts.length * 0.9 &&
    !found.every(({ left, right }) => isMidnight(left) || isMidnight(right))
  )
    return undefined;
  const sizes = (hasSummer ? [gap, next] : [gap]).map(Math.abs).sort((a, b) => a - b);
  const { types } = context.column;
  const sides = [0, 1].filter((side) => takesZone(at(types, side), types, true));
  const readings = found.map(({ left, right }) => [asNumber(left), asNumber(right)] as const);
  return {
    cause: "constant_offset",
    changes: changesOf(found),
    detail: `${context.right} is ${sizes.map(span).join(" or ")} ${gap > 0 ? "later" : "earlier"}`,
    match: { test: "offset", of: "times", amounts: groups.slice(0, hasSummer ? 2 : 1).map(([shared]) => shared) },
    guess: hasSummer ? "a time zone with summer time?" : "a time zone?",
    // Where winter time is UTC, only the summer's hour shows.
    remedies: zoneRemedies(readings, gap, sides, hasSummer || Math.abs(gap) === HOUR),
  };
};

export const offset: Detector = (changes, context) => {
  const { amounts, isTime } = amountsIn(changes, context);
  const isFloat = context.column.rule === "float";
  const [[gap = "0", found = []] = []] = largestGroups(amounts, isFloat ? floatGapOf : gapOf);
  if (!isShared(found, amounts.length, context, isTime)) return undefined;
  const [size, isMore] = [gap.replace("-", ""), Number(gap) > 0];
  const change = isTime
    ? `${span(Number(size))} ${isMore ? "later" : "earlier"}`
    : `${size} ${isMore ? "more" : "less"}`;
  // The gaps between floats are a little off, to either side.
  const bounds = isFloat ? [size, String(Number((Number(size) * 1.000001).toPrecision(8)))] : [size];
  return {
    cause: "constant_offset",
    changes: changesOf(found),
    detail: `${context.right} is ${change}`,
    match: { test: "offset", of: isTime ? "times" : isFloat ? "floats" : "numbers", amounts: [gap] },
    remedies: isTime && isZoneOffset(Number(gap)) ? [] : bounds.map((bound) => tolerance(bound, isTime)),
  };
};

/** Times that are all off by the same whole seconds, or by a zone. */
export const timeShift: Detector = (changes, context) => {
  const { amounts, isTime } = amountsIn(changes, context);
  const whole = isTime ? changesOf(amounts.filter((one) => !gapOf(one).includes("."))) : [];
  return whole.length * 2 > amounts.length ? (zoneShift(changes, context) ?? offset(changes, context)) : undefined;
};

/** A ratio that is fitted to a few small changes fits them by chance. It must foretell this many digits more than it has. */
const SPARE_DIGITS = 3;

function isForetelling(ratio: number, found: readonly Amounts[], lastPlace: number): boolean {
  const gaps = new Map(found.map((one) => [one.change.left, Math.abs(Number(gapOf(one)))]));
  const foretold = [...gaps.values()].reduce((digits, gap) => digits + Math.max(0, Math.log10(gap / lastPlace)), 0);
  return foretold >= ratio.toExponential().replace(/e.*|\D/g, "").length + SPARE_DIGITS;
}

/** Allows for a rounded product, but by at most a tenth of the change, or any small change would match. */
function isMultiple(left: number, right: number, ratio: number, lastPlace: number): boolean {
  const slack = Math.min(lastPlace * 0.500001, Math.abs(right - left) / 10);
  return Math.abs(left * ratio - right) <= Math.max(slack, Math.abs(right - left) * 1e-7);
}

export const factor: Detector = (changes, context) => {
  const { amounts, isTime } = amountsIn(changes, context);
  if (isTime) return undefined;
  const numbers = amounts.map((one) => ({ one, left: asNumber(one.left), right: asNumber(one.right) }));
  const lastPlace = 10 ** Math.min(0, ...amounts.map(({ right }) => right.exponent));
  const fitting = (ratio: number) => numbers.filter(({ left, right }) => isMultiple(left, right, ratio, lastPlace));
  const largest = numbers.toSorted((a, b) => Math.abs(b.left) - Math.abs(a.left)).slice(0, 4);
  const ratios = [1, 2, 3, 4, 5, 6, 9].flatMap((digits) =>
    largest.map(({ left, right }) => Number((right / left).toPrecision(digits))),
  );
  const [best] = [...new Set(ratios)]
    .filter((ratio) => Number.isFinite(ratio) && ratio !== 0 && ratio !== 1)
    .map((ratio) => ({ ratio, found: fitting(ratio).map(({ one }) => one) }))
    .sort((a, b) => b.found.length - a.found.length);
  if (!best || !isShared(best.found, amounts.length, context, false)) return undefined;
  if (!isForetelling(best.ratio, best.found, lastPlace)) return undefined;
  const { ratio } = best;
  const inverse = Number((1 / ratio).toPrecision(6));
  const places = Math.round(-Math.log10(lastPlace));
  return {
    cause: "constant_factor",
    changes: changesOf(best.found),
    detail: `${context.right} is ${best.ratio} times ${context.left}`,
    match: { test: "factor", ratio, last_place: lastPlace },
    remedies: [
      { kind: "factor", side: 0, ratio },
      { kind: "factor", side: 0, ratio, places },
      { kind: "factor", side: 1, ratio: inverse },
    ],
  };
};

const places = (count: number): Decimal => ({ units: 1n, exponent: -count });
const NUMBER_UNITS = [12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0].map(places);
const TIME_UNITS = [...[6, 3, 2, 1, 0].map(places), whole(60), whole(24 * HOUR)];

function isCoarser(fine: Decimal, coarse: Decimal, step: Decimal, way: "rounded" | "cut"): boolean {
  const [exact, rough, unit] = aligned(fine, coarse, step).units;
  if (rough % unit !== 0n) return false;
  return way === "rounded"
    ? abs(exact - rough) * 2n <= unit
    : abs(exact - rough) < unit && (rough < exact || abs(rough) < abs(exact));
}

function unitName(unit: Decimal, isTime: boolean): string {
  if (!isTime) return unit.exponent === 0 ? "whole numbers" : counted(-unit.exponent, "decimal place");
  const names: Record<string, string> = {
    "0.000001": "microseconds",
    "0.001": "milliseconds",
    1: "seconds",
    60: "minutes",
    86400: "days",
  };
  return names[formatDecimal(unit)] ?? `${formatDecimal(unit)} s`;
}

const LOWEST_PRECISION: Remedy = {
  kind: "loosen",
  option: "precision",
  value: "lowest",
  hides: "the digits that one side's type cannot hold, in every column",
};

export const coarser: Detector = (changes, context) => {
  const { amounts, isTime } = amountsIn(changes, context);
  const finest = Math.min(0, ...amounts.flatMap(({ left, right }) => [left.exponent, right.exponent]));
  const units = (isTime ? TIME_UNITS : NUMBER_UNITS).filter((unit) => isTime || unit.exponent > finest);
  const candidates = (["rounded", "cut"] as const).flatMap((way) =>
    units.flatMap((unit) =>
      [context.right, context.left].map((side, isLeft) => ({
        way,
        unit,
        side,
        isLeft,
        found: amounts.filter(({ left, right }) => isCoarser(isLeft ? right : left, isLeft ? left : right, unit, way)),
      })),
    ),
  );
  const [best] = candidates.sort((a, b) => b.found.length - a.found.length);
  // Half of all small random changes to a whole number look like its rounding.
  if (
    !best ||
    best.found.length === 0 ||
    best.found.length < amounts.length * MAJORITY ||
    !isSignificant(best.found.length, context)
  )
    return undefined;
  const [first, second] = context.column.types.map(({ kind, scale }) => (kind === "integer" ? 0 : scale));
  const isDeclared =
    first !== second &&
    Math.min(first ?? Infinity, second ?? Infinity) === -best.unit.exponent &&
    best.unit.units === 1n;
  return {
    cause: best.way === "rounded" ? "rounded" : "truncated",
    changes: changesOf(best.found),
    detail: `${best.side} is ${best.way} to ${unitName(best.unit, isTime)}`,
    match: { test: best.way, of: isTime ? "times" : "numbers", side: 1 - best.isLeft, unit: formatDecimal(best.unit) },
    remedies: [...(isDeclared ? [LOWEST_PRECISION] : []), tolerance(formatDecimal(best.unit), isTime)],
  };
};

const isOneSingle = ({ left, right }: Values) =>
  Boolean(left && right) && Math.fround(Number(left)) === Math.fround(Number(right));

export const narrowedFloat: Detector = (changes, context) => {
  const side = context.column.types.findIndex(({ kind, bits }) => kind === "float" && bits === 32);
  const found = changes.filter(isOneSingle);
  if (side < 0 || found.length === 0) return undefined;
  return {
    cause: "rounded",
    changes: found,
    detail: `${side ? context.right : context.left} is rounded to a 32-bit float`,
    match: { test: "float32" },
    remedies: [
      {
        kind: "loosen",
        option: "toleranceRel",
        value: "1e-6",
        hides: "any change of up to a millionth of a value in this column",
      },
    ],
  };
};

/** The test that a detector of this file stated, for any change. */
export function amountTest(match: Exclude<CauseTest, { test: TextTest | "cut_text" }>): (change: Values) => boolean {
  if (match.test === "float32") return isOneSingle;
  const parse = "of" in match && match.of === "times" ? parseInstant : parseDecimal;
  return (change) => {
    const pair = pairIn(change, parse);
    if (!pair) return false;
    const { left, right } = pair;
    if (match.test === "offset") return match.amounts.includes((match.of === "floats" ? floatGapOf : gapOf)(pair));
    if (match.test === "factor") return isMultiple(asNumber(left), asNumber(right), match.ratio, match.last_place);
    const [fine, coarse] = match.side === 0 ? [right, left] : [left, right];
    return isCoarser(fine, coarse, parseDecimal(match.unit) ?? whole(1), match.test);
  };
}
