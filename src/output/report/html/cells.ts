import { counted } from "../../../model/words.js";
import { around, firstMismatch } from "../escape.js";
import type { Cell, Section, Value } from "../section.js";
import { changedPieces } from "./changes.js";
import { type Content, type Html, html } from "./markup.js";

const LONGEST_VALUE = 2000;
/** Of a long stretch that both values share, this much is kept at either end. */
const CONTEXT = 60;

const SYMBOLS: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\u00a0": "NBSP", "\u200b": "ZWSP" };
const UNSEEN = /([\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}])/u;

const codePoint = (mark: string) => `U+${mark.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
const codePoints = (text: string) => [...text].map(codePoint).join(" ");

/** Text with a sign for each character that has no shape. A space gets one only if it changed, doubles or ends the text. */
function revealed(text: string, showsSpaces: boolean, isEnd: readonly [boolean, boolean]): Content {
  const parts = text.split(UNSEEN).filter(Boolean);
  return parts.map((part, index) => {
    if (!UNSEEN.test(part)) return part;
    if (part !== " ")
      return html`<span class="sign" title="${codePoint(part)}">${SYMBOLS[part] ?? codePoint(part)}</span>`;
    const isAtEnd = (isEnd[0] && index === 0) || (isEnd[1] && index === parts.length - 1);
    const isDoubled = parts[index - 1] === " " || parts[index + 1] === " ";
    return showsSpaces || isAtEnd || isDoubled ? html`<span class="space" title="a space"> </span>` : " ";
  });
}

const shortened = (text: string) =>
  text.length > 3 * CONTEXT ? around(text, 0, CONTEXT) + around(text, text.length, CONTEXT).slice(1) : text;

function valueHtml({ value, against }: Value): Html {
  const wholly = (word: string) => {
    const shown = html`<i class="none">${word}</i>`;
    return against === undefined ? shown : html`<mark>${shown}</mark>`;
  };
  if (value === null) return wholly("NULL");
  if (value === "") return wholly("empty");
  const focus = firstMismatch([value, against]);
  const start = Math.max(0, focus - LONGEST_VALUE / 2);
  const part = (text: string) => text.slice(start, start + LONGEST_VALUE);
  const pieces =
    against === undefined ? [{ text: part(value), isChanged: false }] : changedPieces(part(value), part(against ?? ""));
  // An é in one code point and in two look the same, so only their numbers can show the change.
  const looksAlike = value.normalize("NFKC") === against?.normalize("NFKC");
  const drawn = pieces.map(({ text, isChanged }, index) => {
    const isEnd = [index === 0, index === pieces.length - 1] as const;
    if (!isChanged) return revealed(against === undefined ? text : shortened(text), false, isEnd);
    const numbers = text.length <= 8 && /[^ -~]/.test(text) && !UNSEEN.test(text) && codePoints(text);
    const note = looksAlike && numbers && html`<span class="sign">${numbers}</span>`;
    return html`<mark${numbers && html` title="${numbers}"`}>${revealed(text, text.trim() === "", isEnd)}</mark>${note}`;
  });
  const isCut = value.length > start + LONGEST_VALUE;
  const length = (start > 0 || isCut) && html` <i class="none">${counted(value.length, "character")} in all</i>`;
  return html`${start > 0 && "…"}${drawn}${isCut && "…"}${length}`;
}

/** Two right-to-left texts around an arrow would change places, were they not kept apart. */
const prose = (text: string): Html =>
  text.includes(" → ")
    ? html`${text.split(" → ").map((part, index) => html`${index > 0 && " → "}<bdi>${part}</bdi>`)}`
    : html`${text}`;

/** The colours of a value's marks: one for the first source, and one for the others. */
export const ofSide = (content: Html, side: number): Html =>
  html`<span class="${side === 0 ? "before" : "after"}">${content}</span>`;

export function cellHtml(cell: Cell): Html {
  if (typeof cell === "string") return prose(cell);
  return "name" in cell ? html`<code>${cell.name}</code>` : html`<span class="value">${valueHtml(cell)}</span>`;
}

/** Draws one cell of a table in its own way. */
export type Decorate = (content: Html, row: number, column: number) => Html;

/** Lets a table scroll sideways, by keyboard too, if it is wider than the page. */
export const scrolling = (title: string, table: Html): Html =>
  html`<div class="scroll" tabindex="0" role="group" aria-label="${title}">${table}</div>`;

export function tableHtml({ title, header, rows, figures = [] }: Section, decorate: Decorate = (same) => same): Html {
  const align = (column: number) => figures.includes(column) && html` class="figure"`;
  const heads = header.map((cell, column) => html`<th scope="col"${align(column)}>${cellHtml(cell)}</th>`);
  const lines = rows.map((cells, row) => {
    const drawn = cells.map((cell, column) => html`<td${align(column)}>${decorate(cellHtml(cell), row, column)}</td>`);
    return html`<tr>${drawn}</tr>\n`;
  });
  return scrolling(
    title,
    html`<table>
<thead><tr>${heads}</tr></thead><tbody>${lines}</tbody></table>`,
  );
}
