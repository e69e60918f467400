import { createHash } from "node:crypto";
import type { ColumnType } from "../../../adapters/kinds.js";

const MOST_TRIED = 200;
const TRIED_FIRST = 20;
const DAY = 86_400_000;
const [DIGITS, LETTERS] = ["0123456789", "abcdefghijklmnopqrstuvwxyz"];

const counts = (most: number) => Array.from({ length: most }, (_, index) => index + 1);
const digestOf = (old: string, count: number) => createHash("sha256").update(`${count} ${old}`).digest();

/** A gap between the column's ends, or else a number past one of them. */
function numbers(ends: readonly string[]): bigint[] {
  const [low = 0n, high = 0n] = ends.map((end) => BigInt(/^-?\d+/.exec(end)?.[0] ?? 0));
  const from = (start: bigint, step: bigint, most: number) => counts(most).map((count) => start + step * BigInt(count));
  const gaps = from(low, 1n, TRIED_FIRST).filter((number) => number < high);
  return [...gaps, ...from(high, 1n, MOST_TRIED), ...from(low, -1n, MOST_TRIED)];
}

/** Its first four letters and digits are replaced by others of their class. */
function scrambled(old: string, count: number, classes: readonly string[]): string {
  const bytes = [...digestOf(old, count).subarray(0, 4)];
  return old.replace(/[\da-z]/gi, (found) => {
    const [byte, others] = [bytes.pop(), classes.find((one) => one.includes(found))];
    return byte === undefined || !others ? found : others.charAt(byte % others.length);
  });
}

/** Values that look like the old one, so that a CHECK is likely to let them pass. `ends` are the column's least and greatest. */
export function candidates({ kind, maxLength = Infinity }: ColumnType, old: string, ends: readonly string[]): string[] {
  const each = (make: (count: number) => string | undefined) =>
    counts(MOST_TRIED).flatMap((count) => make(count) ?? []);
  const hex = (count: number, digits: number) => digestOf(old, count).toString("hex").slice(0, digits);
  if (["integer", "decimal", "float"].includes(kind) || (kind === "untyped" && /^-?[\d.]+$/.test(old))) {
    return numbers(ends).map(String);
  }
  if (kind === "date" || kind === "timestamp") {
    const last = Date.parse(ends.at(-1)?.slice(0, 10) ?? "");
    return each((count) => new Date(last + count * DAY).toJSON()?.replace(/T.*/, old.slice(10)));
  }
  if (kind === "binary") return each((count) => `\\x${hex(count, Math.min(16, maxLength * 2))}${old.slice(18)}`);
  if (kind === "uuid") return each((count) => scrambled(old, count, [`${DIGITS}abcdef`]));
  if (kind !== "text" && kind !== "untyped") return [];
  const classes = [DIGITS, LETTERS, LETTERS.toUpperCase()];
  return each((count) => (count <= TRIED_FIRST ? scrambled(old, count, classes) : hex(count, Math.min(8, maxLength))));
}
