import type { Cell, CellObject } from "write-excel-file/node";

export type { Cell };
export type Look = Pick<CellObject, "backgroundColor" | "fontWeight" | "fontStyle" | "textColor" | "fontSize">;

/** Excel's limits. */
export const MOST_ROWS = 1_048_576;
export const MOST_COLUMNS = 16_384;
export const LONGEST_CELL = 32_767;
const MOST_DIGITS = 15;
const MOST_DECIMALS = 30;

export const HEADER: Look = { fontWeight: "bold", backgroundColor: "#EAEEF2" };
export const BEFORE: Look = { backgroundColor: "#FFD7D5" };
export const AFTER: Look = { backgroundColor: "#CCFFD8" };
export const FAINT: Look = { fontStyle: "italic", textColor: "#6E7781" };

/** What XML cannot hold or the writer would drop, and text that would be read as such an escape. */
const NEEDS_ESCAPE = /[^\P{Cc}\t\n]|[\p{Cs}\p{Noncharacter_Code_Point}\ufffd]|_(?=x[\da-fA-F]{4})/gu;

const escaped = (character: string) =>
  character
    .split("")
    .map((unit) => `_x${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`)
    .join("");

function cut(text: string): string {
  const note = `… [cut: ${text.length} characters]`;
  return text.slice(0, LONGEST_CELL - note.length).replace(/\p{Cs}$/u, "") + note;
}

/** A cell that a spreadsheet shows as it is, and never runs or converts. */
export function textCell(text: string, look?: Look): Cell {
  const exact = (text.length > LONGEST_CELL ? cut(text) : text).replace(NEEDS_ESCAPE, escaped);
  // The writer looks texts up in a plain object, where "constructor" is taken. It drops the NUL afterwards.
  const value = exact in Object.prototype ? `\0${exact}` : exact;
  return look ? { value, ...look } : value;
}

/** A number that shows the same digits, if Excel can hold them all. */
export function numberCell(text: string, look?: Look): Cell | undefined {
  const [, whole, decimals = ""] = /^-?(0|[1-9]\d*)(?:\.(\d+))?$/.exec(text) ?? [];
  if (whole === undefined || decimals.length > MOST_DECIMALS || Object.is(Number(text), -0)) return undefined;
  const digits = (whole + decimals.replace(/0+$/, "")).replace(/^0+/, "");
  if (digits.length > MOST_DIGITS) return undefined;
  // With no format, a whole number of 12 digits is shown with an exponent.
  if (!look && !decimals && whole.length < 12) return Number(text);
  return { value: Number(text), format: decimals ? `0.${"0".repeat(decimals.length)}` : "0", ...look };
}

export const valueCell = (value: string | null, isNumber: boolean, look?: Look): Cell =>
  value === null
    ? textCell("NULL", { ...look, ...FAINT })
    : ((isNumber ? numberCell(value, look) : undefined) ?? textCell(value, look));

/** Wide enough for the first rows of each column, within reason. */
export function widthsOf(rows: readonly (readonly Cell[])[]): { width: number }[] {
  const widths: number[] = [];
  for (const row of rows.slice(0, 200)) {
    for (const [index, cell] of row.entries()) {
      const { value, format = "" } = (cell instanceof Object ? cell : { value: cell }) as CellObject;
      const length = String(value ?? "").length + format.length;
      widths[index] = Math.max(widths[index] ?? 8, Math.min(length + 3, 50));
    }
  }
  return widths.map((width) => ({ width }));
}
