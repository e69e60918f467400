import type { TextTest } from "../../model/cause-rule.js";
import { largestGroups } from "../../model/group.js";
import { counted } from "../../model/words.js";
import {
  type ChangedColumn,
  type Detector,
  type Explanation,
  isSignificant,
  type Remedy,
  type Values,
} from "./change.js";

type Test = (left: string, right: string) => boolean;

const passes = (test: Test) => (change: Values) =>
  change.left !== null && change.right !== null && test(change.left, change.right);

const eitherWay =
  (test: Test): Test =>
  (left, right) =>
    test(left, right) || test(right, left);

/** For a pattern that no change fits by chance. */
const exactPattern =
  (test: TextTest, describe: (context: ChangedColumn) => Omit<Explanation, "changes">): Detector =>
  (changes, context) => {
    const found = changes.filter(TEXT_TESTS[test]);
    return found.length > 0 ? { ...describe(context), changes: found, match: { test } } : undefined;
  };

/** UTF-8 read as Latin-1 or as Windows-1252, which differ only from 0x80 to 0x9f. */
function isMisread(original: string, misread: string): boolean {
  const bytes = Buffer.from(original);
  const agrees = (byte: number, index: number) =>
    byte >= 0x80 && byte < 0xa0 ? misread.charCodeAt(index) > 0x7f : misread.charCodeAt(index) === byte;
  return bytes.length === misread.length && bytes.every(agrees);
}

/** Some characters outside ASCII became question marks or replacement characters, one each or one for each byte. */
function isReplaced(original: string, lossy: string): boolean {
  const kept = new Set(lossy);
  const marked = (text: string) => text.replace(/[?\ufffd]+/g, "?");
  const expected = original.replace(/[^\0-\x7f]/gu, (character) => (kept.has(character) ? character : "?"));
  return expected !== original && marked(expected) === marked(lossy);
}

const withoutAccents = (text: string) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");

const withoutZeros = (code: string) => code.replace(/^0+(?=\d+$)/, "");
const swap = (date: string) => date.replace(/^(\d{4})-(\d\d)-(\d\d)/, "$1-$3-$2");
const bare = (date: string) => date.replace(/([T ]00:00:00)?Z?$/, "").replace("T", " ");

export const TEXT_TESTS: Record<TextTest, (change: Values) => boolean> = {
  null_vs_empty: ({ left, right }) => !left && !right,
  became_null: ({ right }) => right === null,
  outer_space: passes((left, right) => left.trim() === right.trim()),
  inner_space: passes((left, right) => left.replace(/\s+/g, " ").trim() === right.replace(/\s+/g, " ").trim()),
  letter_case: passes((left, right) => left.toLowerCase() === right.toLowerCase()),
  misread: passes(eitherWay(isMisread)),
  replaced: passes(eitherWay(isReplaced)),
  accents: passes((left, right) => withoutAccents(left) === withoutAccents(right)),
  leading_zeros: passes((left, right) => withoutZeros(left) === withoutZeros(right)),
  day_month_swapped: passes((left, right) => swap(left) !== left && bare(swap(left)) === bare(right)),
};

/** If one text is the start of the other: the side of the shorter, and its length. */
export function cutOf({ left, right }: Values): string | undefined {
  const cutTo = (whole: string | null, part: string | null) =>
    part && whole?.startsWith(part) && !/^-?\d+\.\d+$/.test(whole) ? [...part].length : 0;
  if (cutTo(left, right)) return `1 ${cutTo(left, right)}`;
  return cutTo(right, left) ? `0 ${cutTo(right, left)}` : undefined;
}

export const truncated: Detector = (changes, context) => {
  if (context.column.rule !== "text" && context.column.rule !== "cells") return undefined;
  const [[shared = "", found = []] = []] = largestGroups(changes, cutOf);
  const [side = 0, length = 0] = shared.split(" ").map(Number);
  const isAtLimit = found.length > 0 && context.column.types[side]?.maxLength === length;
  // A single short text more likely had something added on the other side.
  if (!isAtLimit && (found.length < 2 || !isSignificant(found.length, context))) return undefined;
  const isAppended = new Set(found.map(({ left, right }) => (side ? left : right)?.slice(length))).size === 1;
  if (!isAtLimit && side === 0 && isAppended) return undefined;
  const detail = `${side ? context.right : context.left} is cut to ${counted(length, "character")}`;
  return { cause: "truncated", changes: found, detail, match: { test: "cut_text", side, length } };
};

const swapped: Detector = (changes, context) => {
  const test = "day_month_swapped";
  const found = changes.filter(TEXT_TESTS[test]);
  if (found.length === 0 || !isSignificant(found.length, context)) return undefined;
  return { cause: test, changes: found, detail: "day and month are swapped", match: { test } };
};

const switchOn = (option: "emptyAsNull" | "trim" | "ignoreCase", what: string): Remedy[] => [
  { kind: "loosen", option, value: true, hides: `${what} in every text column, keys included` },
];

/** In order of precedence: a change goes to the first detector that explains it. */
export const TEXT_DETECTORS: readonly Detector[] = [
  exactPattern("null_vs_empty", () => ({
    cause: "null_vs_empty",
    detail: "NULL on one side, empty text on the other",
    remedies: switchOn("emptyAsNull", "NULL against empty text"),
  })),
  exactPattern("became_null", ({ right }) => ({ cause: "became_null", detail: `${right} is NULL` })),
  exactPattern("outer_space", () => ({
    cause: "whitespace",
    detail: "only white space at the ends differs",
    remedies: switchOn("trim", "white space at the ends"),
  })),
  exactPattern("inner_space", () => ({ cause: "whitespace", detail: "only white space or line ends within differ" })),
  exactPattern("letter_case", () => ({
    cause: "letter_case",
    detail: "only letter case differs",
    remedies: switchOn("ignoreCase", "letter case"),
  })),
  exactPattern("misread", () => ({
    cause: "encoding",
    detail: "UTF-8 was read as Latin-1 on one side",
  })),
  exactPattern("replaced", () => ({
    cause: "encoding",
    detail: "characters outside ASCII were lost on one side",
    guess: "a narrower character set?",
  })),
  exactPattern("accents", () => ({ cause: "encoding", detail: "only accents, or their Unicode form, differ" })),
  // A code that lost its zeros is damaged, so no option is offered.
  exactPattern("leading_zeros", () => ({
    cause: "leading_zeros",
    detail: "only leading zeros differ",
    guess: "a code stored as a number?",
  })),
  swapped,
];
