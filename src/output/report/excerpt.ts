import { firstMismatch } from "./escape.js";

const LONGEST_WHOLE = 80;
const CONTEXT = 12;
/** Of a long stretch from the first change to the last, this much is shown at either end. */
const ENDS = 16;

/** A long text as the part in which it differs from another: from the first change to the last, with a little around. */
export function changedPart(value: string, against: string | null | undefined): string {
  if (typeof against !== "string" || Math.max(value.length, against.length) <= LONGEST_WHOLE) return value;
  const first = firstMismatch([value, against]);
  let shared = 0;
  while (shared < Math.min(value.length, against.length) - first && value.at(-1 - shared) === against.at(-1 - shared)) {
    shared += 1;
  }
  const last = value.length - shared;
  const [start, end] = [Math.max(0, first - CONTEXT), Math.min(value.length, last + CONTEXT)];
  const pieces =
    last - first > LONGEST_WHOLE
      ? [value.slice(start, first + ENDS), value.slice(last - ENDS, end)]
      : [value.slice(start, end)];
  return `${start > 0 ? "…" : ""}${pieces.join("…")}${end < value.length ? "…" : ""}`.replace(/\p{Cs}/gu, "");
}
