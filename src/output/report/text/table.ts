import stringWidth from "string-width";
import { visible } from "../escape.js";

const GAP = "  ";
const NARROWEST = 12;

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
/** It has no width, and stands between spaces so that it is not copied with a value. */
const LEFT_TO_RIGHT_MARK = "\u200e";

/** A terminal that lays out right-to-left text would swap two such values, if only spaces or an arrow parted them. */
function lineOf(cells: readonly string[]): string {
  const mark = cells.some((cell) => RIGHT_TO_LEFT.test(cell)) ? LEFT_TO_RIGHT_MARK : "";
  const filled = cells.slice(0, cells.findLastIndex((cell) => cell.trim() !== "") + 1);
  return filled
    .map((cell) => ` ${mark} ${cell.replaceAll(" → ", ` ${mark}→ `)}`)
    .join("")
    .trimEnd();
}

export type Paint = (text: string) => string;

export type Cell =
  | string
  | {
      readonly text: string;
      readonly paint?: Paint;
      /** The index of a character that should stay in view if the text has to be cut. */
      readonly focus?: number;
    };

export interface TableLayout {
  /** In terminal cells, with the indent. */
  readonly width: number;
  readonly rightAligned?: readonly number[];
}

function cut(text: string, width: number, focus: number): string {
  if (stringWidth(text) <= width) return text;
  const lead = Math.floor(width / 3);
  const isFar = stringWidth(text.slice(0, focus)) > width - lead;
  const shown = isFar ? `…${[...text.slice(0, focus)].slice(-lead).join("")}${text.slice(focus)}` : text;
  if (stringWidth(shown) <= width) return shown;
  let kept = "";
  for (const character of shown) {
    if (stringWidth(kept + character) >= width) break;
    kept += character;
  }
  return `${kept}…`;
}

/** A cell's text made safe, and no longer than any screen needs. */
function prepared(cell: Cell, most: number): Required<Exclude<Cell, string>> {
  const { text, paint = String, focus = 0 } = typeof cell === "string" ? { text: cell } : cell;
  const before = visible(text.slice(Math.max(0, focus - most), focus));
  return { text: before + visible(text.slice(focus, focus + most)), paint, focus: before.length };
}

/** Narrows the widest columns until all fit, then gives up the last ones. */
function fitted(natural: readonly number[], room: number): number[] {
  const needed = (widths: readonly number[]) => widths.reduce((sum, width) => sum + width + GAP.length, 0);
  const capped = (widths: readonly number[], cap: number) => widths.map((width) => Math.min(width, cap));
  const kept = [...natural];
  while (kept.length > 1 && needed(capped(kept, NARROWEST * 2)) > room && needed(capped(kept, NARROWEST)) > room - 3)
    kept.pop();
  let cap = room;
  while (cap > NARROWEST && needed(capped(kept, cap)) > room - (kept.length < natural.length ? 3 : 0)) cap -= 1;
  return capped(kept, cap);
}

/** Indented, aligned lines that fit the screen. Cell text is escaped here. */
export function table(rows: readonly (readonly Cell[])[], { width, rightAligned = [] }: TableLayout): string[] {
  const cells = rows.map((row) => row.slice(0, width).map((cell) => prepared(cell, width * 2)));
  const natural: number[] = [];
  for (const row of cells) {
    for (const [index, { text }] of row.entries()) natural[index] = Math.max(natural[index] ?? 0, stringWidth(text));
  }
  const widths = fitted(natural, width);
  return cells.map((row) => {
    const padded = row.slice(0, widths.length).map(({ text, paint, focus }, index) => {
      const room = widths[index] ?? 0;
      const shown = cut(text, room, focus);
      const padding = " ".repeat(Math.max(0, room - stringWidth(shown)));
      return rightAligned.includes(index) ? padding + paint(shown) : paint(shown) + padding;
    });
    return lineOf([...padded, ...(row.length > widths.length ? ["…"] : [])]);
  });
}
