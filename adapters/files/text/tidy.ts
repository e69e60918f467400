import { at } from "../../errors.js";
import { longRowBytes } from "../limits.js";
import { badLine, excerpt, type FileOptions, type LocalFile, type Reading } from "../reading.js";
import { writeScratch } from "../scratch.js";
import { remedyFor } from "./advice.js";
import type { Census } from "./census.js";
import { textOf } from "./decode.js";
import type { Footer } from "./footer.js";
import { type Layout, linesFrom } from "./layout.js";
import { type CsvRecord, RecordSplitter, unquoted } from "./records.js";

/** The cells that the table takes up. Spreadsheets save empty columns on either side of it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

export function spanOf({ sample }: Layout, { noHeader, padRows }: FileOptions): Span {
  const first = at(sample, 0).cells;
  if (noHeader) return { start: 0, end: padRows ? Math.max(...sample.map(({ cells }) => cells.length)) : first.length };
  const used = first.map((_, index) => sample.some(({ cells }) => cells[index]?.trim()));
  return { start: used.indexOf(true), end: used.lastIndexOf(true) + 1 };
}

export const headerOf = ({ sample }: Layout, { noHeader, headerRows = 1 }: FileOptions) =>
  sample.slice(0, noHeader ? 0 : headerRows);
export const furtherHeaderRows = (layout: Layout, options: FileOptions) => headerOf(layout, options).slice(1);

/** The record's cells that are in the table, nothing for a blank line, or else what is wrong with it. */
function tableCells(record: CsvRecord, layout: Layout, { start, end }: Span, padRows = false) {
  // A quote that is two spaces in is text, and would cease to be.
  const unspaced = (value: string, index: number) =>
    index > 0 && value[0] === " " && !(value[1] === " " && value[2] === layout.quote) ? value.slice(1) : value;
  const cells = layout.isSpaced ? record.cells.map(unspaced) : record.cells;
  const isOutside = (index: number) => index < start || index >= end;
  const isFilled = (value: string) => unquoted(value, layout).trim() !== "";
  if (start === 0 && cells.length === end) return end === 1 && cells[0] === "" ? undefined : cells;
  if (!cells.some(isFilled)) {
    const isBlank = end - start === 1 || (cells.length === 1 && at(cells, 0).trim() === "");
    return isBlank ? undefined : Array<string>(end - start).fill("");
  }
  const stray = cells.find((value, index) => isOutside(index) && isFilled(value));
  if ((cells.length >= end || padRows) && stray === undefined)
    return Array.from({ length: end - start }, (_, index) => cells[start + index] ?? "");
  const first = at(layout.sample, 0);
  const expected = first.cells.length;
  return cells.length === expected
    ? `${excerpt(stray ?? "")} is in a column that has no name.`
    : `the row has ${cells.length} ${cells.length === 1 ? "cell" : "cells"}, but line ${first.line} has ${expected}.`;
}

/** The text between the title and the footer. */
export const bodyOf = (
  file: LocalFile,
  layout: Layout,
  footer: Footer,
  { options }: Reading,
  onRead: (bytes: number) => void,
) => footer.cut(linesFrom(textOf(file, options.encoding, onRead), layout.skipLines));

/** Writes the table alone, in UTF-8 and with one kind of line end, or rejects with the first line that is malformed. */
export async function tidyCopy(
  file: LocalFile,
  layout: Layout,
  span: Span,
  footer: Footer,
  reading: Reading,
  onRead: (bytes: number) => void,
): Promise<Census> {
  const { options } = reading;
  const { head = Infinity, noHeader, padRows } = options;
  const wanted = head + (noHeader ? 0 : 1);
  const restOfHeader = furtherHeaderRows(layout, options).map(({ line }) => line);
  const splitter = new RecordSplitter(file.label, layout, layout.skipLines + 1);
  const census = { filled: 0, empty: 0, longest: 0, hasLineBreakInCell: false, lineEnd: "\n" };
  async function lines(chunk: string, isLast: boolean): Promise<string> {
    let content = "";
    for (const record of splitter.push(chunk, isLast)) {
      const cells = restOfHeader.includes(record.line) ? undefined : tableCells(record, layout, span, padRows);
      if (typeof cells === "string")
        throw badLine(file.label, record.line, cells, await remedyFor(record, file, layout, options));
      if (!cells) continue;
      const line = cells.join(layout.delimiter);
      if (cells.length > 1 && cells.every((value) => unquoted(value, layout) === "")) census.empty++;
      else census.filled++;
      census.longest = Math.max(census.longest, longRowBytes(line));
      census.hasLineBreakInCell ||= /[\r\n]/.test(line);
      content += `${line}\n`;
      if (census.filled === wanted) break;
    }
    return content;
  }
  async function* chunks() {
    for await (const chunk of bodyOf(file, layout, footer, reading, onRead)) {
      yield await lines(chunk, false);
      if (census.filled === wanted) return;
    }
    yield await lines("", true);
  }
  return { path: await writeScratch(chunks(), "tidy.csv", reading), ...census };
}
