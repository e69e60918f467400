import { posixQuoted } from "../../../adapters/shell.js";

const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

// Controls, and the marks that reorder, join or hide text.
const INVISIBLE = /[\p{Cc}\p{Zl}\p{Zp}\u00a0\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/gu;

/** Text that cannot move a terminal's cursor or hide a character. */
export const visible = (text: string): string =>
  text.replace(INVISIBLE, (mark) => NAMED[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Quotes a value that could be taken for NULL, or has white space at an end. */
export const quotedIfUnclear = (value: string): string => (/^(NULL|".*"|)$|^\s|\s$/.test(value) ? `"${value}"` : value);

/** About `most` characters of a text, among them the one at `focus`. */
export function around(text: string, focus: number, most: number): string {
  if (text.length <= most) return text;
  const start = Math.max(0, Math.min(focus - Math.floor(most / 3), text.length - most));
  const kept = text.slice(start, start + most).replace(/\p{Cs}/gu, "");
  return `${start > 0 ? "…" : ""}${kept}${start + most < text.length ? "…" : ""}`;
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };

/** Text for an element or an attribute of HTML or XML. */
export const escapeMarkup = (text: string): string => text.replace(/[&<>"']/g, (mark) => ENTITIES[mark] ?? mark);

/** The index at which values stop being alike. */
export function firstMismatch(values: readonly (string | null | undefined)[]): number {
  const [first = "", ...others] = values.map((value) => value ?? "");
  let index = 0;
  while (index < first.length && others.every((other) => other[index] === first[index])) index += 1;
  return index;
}

/** The same JSON, less the codes that it allows as they are but a terminal obeys. */
export const safeJson = (json: string): string => json.replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, visible);

export const toJson = (value: unknown): string => `${safeJson(JSON.stringify(value, null, 2))}\n`;

/** One argument for a POSIX shell. */
export const shellWord = (word: string): string =>
  /^[\p{L}\p{N}_][\p{L}\p{N}_,.:/@=-]*$|^[./-][\w./-]*$/u.test(word) ? word : posixQuoted(word);
