import { around, quotedIfUnclear, visible } from "../escape.js";
import { changedPart } from "../excerpt.js";
import type { Cell } from "../sections.js";

const LONGEST_CELL = 120;
const LONGEST_PROSE = 1000;

const entity = (mark: string) => `&#${mark.charCodeAt(0)};`;

/** Text that draws as itself, and that GitHub turns into no mention, link to an issue or emoji. */
export const prose = (text: string): string =>
  visible(around(text, 0, LONGEST_PROSE))
    .replace(/[&<>|]/g, entity)
    .replace(/[\\`*[\]~$]|(?<![a-z\d])_|_(?![a-z\d])|^[-+=]|(?<=^\d+)[.)](?= )|^#/gi, "\\$&")
    .replace(/@|(?<!&)#(?=\d)|:(?=\/\/|[\w+-]+:(?!\d))|(?<=www)\./gi, "$&<!---->");

/** Code for where Markdown's own spans are not read, or not read alike by every renderer. */
export const codeElement = (text: string): string =>
  `<code>${visible(text)
    .replace(/[&<>|\\`*[\]~$]|(?<![a-z\d])_|_(?![a-z\d])/gi, entity)
    .replace(/@|:(?=\/\/)|(?<=www)\./gi, "$&<!---->")}</code>`;

const code = (text: string) => (/[`|<>]|^\s|\s$|^$/.test(text) ? codeElement(text) : `\`${visible(text)}\``);

export function cellText(cell: Cell): string {
  if (typeof cell === "string") return prose(cell);
  if ("name" in cell) return code(around(cell.name, 0, LONGEST_CELL));
  if (cell.value === null) return "*NULL*";
  const part = around(changedPart(cell.value, cell.against), 0, LONGEST_CELL);
  return code(cell.isJson ? part : quotedIfUnclear(part));
}
