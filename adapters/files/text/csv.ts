import { duckdb } from "../../duckdb/dialect.js";
import { at } from "../../errors.js";
import { anyOf, type Sql, sql } from "../../sql.js";
import { longRowBytes, MAX_COLUMNS, SHORT_ROW_BYTES, tooManyColumns } from "../limits.js";
import { cell, distinctNames, oneByOne, type Piece } from "../piece.js";
import { withProgress } from "../progress.js";
import { badLine, excerpt, type FileOptions, flag, type LocalFile, type Reading } from "../reading.js";
import { writeScratch } from "../scratch.js";
import { UNTYPED } from "../unite.js";
import { adviceOn, remedyFor } from "./advice.js";
import type { Census } from "./census.js";
import { censusInPlace } from "./census-thread.js";
import { warnOfDamage } from "./damage.js";
import { isUtf8, textOf } from "./decode.js";
import { EMPTY_ROW, Footer } from "./footer.js";
import { headerNames } from "./header.js";
import { findLayout, headOf, type Layout, linesFrom, looksLikeData } from "./layout.js";
import { indexingBy } from "./record-index.js";
import { type CsvRecord, RecordSplitter, unquoted } from "./records.js";
import { csvScan } from "./scan.js";
import { respelled, respelledType } from "./values.js";

/** The cells that the table takes up. Spreadsheets save empty columns on either side of it. */
interface Span {
  readonly start: number;
  readonly end: number;
}

function spanOf({ sample }: Layout, { noHeader, padRows }: FileOptions): Span {
  const first = at(sample, 0).cells;
  if (noHeader) return { start: 0, end: padRows ? Math.max(...sample.map(({ cells }) => cells.length)) : first.length };
  const used = first.map((_, index) => sample.some(({ cells }) => cells[index]?.trim()));
  return { start: used.indexOf(true), end: used.lastIndexOf(true) + 1 };
}

const headerOf = ({ sample }: Layout, { noHeader, headerRows = 1 }: FileOptions) =>
  sample.slice(0, noHeader ? 0 : headerRows);
const furtherHeaderRows = (layout: Layout, options: FileOptions) => headerOf(layout, options).slice(1);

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

/** Writes the table alone, in UTF-8 and with one kind of line end, or rejects with the first line that is malformed. */
async function tidyCopy(
  file: LocalFile,
  layout: Layout,
  span: Span,
  footer: Footer,
  reading: Reading,
  onRead: (bytes: number) => void,
): Promise<Census> {
  const { options } = reading;
  const { encoding, head = Infinity, noHeader, padRows } = options;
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
    for await (const chunk of footer.cut(linesFrom(textOf(file, encoding, onRead), layout.skipLines))) {
      yield await lines(chunk, false);
      if (census.filled === wanted) return;
    }
    yield await lines("", true);
  }
  return { path: await writeScratch(chunks(), "tidy.csv", reading), ...census };
}

function columnNames(label: string, layout: Layout, span: Span, reading: Reading): string[] {
  const { options } = reading;
  const { line } = at(layout.sample, 0);
  if (span.end - span.start > MAX_COLUMNS) throw tooManyColumns(label, line);
  if (options.noHeader) return Array.from({ length: span.end }, (_, index) => `column${index + 1}`);
  const header = headerNames(headerOf(layout, options)).slice(span.start, span.end);
  if (layout.title.length > 0) {
    reading.warn(
      `${label}: line ${line} is taken as the header, and what is above it as a title. --skip-rows says otherwise.`,
    );
  }
  if (looksLikeData(at(header, 0))) {
    reading.warn(
      `${label}: the header on line ${line} starts with ${excerpt(at(header, 0))}. If that is a row, use ${flag(options, "no-header")}.`,
    );
  }
  const last = furtherHeaderRows(layout, options).at(-1);
  if (last && options.skipRows === undefined && layout.skipLines > 0 && looksLikeData(last.cells[span.start] ?? "")) {
    const detail = `In ${label}, empty lines are not counted in --header-rows, so line ${last.line} was taken as part of the header. Say how many lines to skip with --skip-rows.`;
    reading.gap({ kind: "skipped_lines", detail, inconclusive: true });
  }
  return distinctNames(header, label, reading);
}

/** How to index a file that is to be set against another. Respelled keys may be equal where their bytes are not. */
function indexingFor(names: readonly string[], { pairedBy, options, context }: Reading) {
  if (!pairedBy) return undefined;
  const written = cell(0);
  const wanted = pairedBy.every((name) => respelled(written, options, name) === written) ? pairedBy : [];
  const key = wanted.flatMap((one) =>
    names.includes(one) ? one : (names.find((name) => name.toLowerCase() === one.toLowerCase()) ?? []),
  );
  const keyCells = key.map((name) => names.indexOf(name));
  return { key, ...indexingBy(keyCells, context.memoryLimit) };
}

/** A clean file is read where it is, and any other from a tidy copy. Either way its rows are counted first. */
export async function readDelimited(
  file: LocalFile,
  reading: Reading,
  usual: string,
  hasBooleans?: ReadonlyMap<number, boolean>,
): Promise<Piece | undefined> {
  const { options } = reading;
  const layout = findLayout(file.label, await headOf(file, options), options, usual);
  if (layout.sample.length === 0) return undefined;
  const hasHeader = !options.noHeader;
  const span = spanOf(layout, options);
  const names = columnNames(file.label, layout, span, reading);
  await warnOfDamage(file, reading);

  if (layout.isSpaced) reading.warn(`${file.label}: the space after each delimiter is taken as part of it.`);

  const footer = new Footer(options, EMPTY_ROW);
  const restOfHeader = furtherHeaderRows(layout, options).length;
  const losesLines = layout.skipLines > 0 || restOfHeader > 0 || options.skipFooter || options.head;
  const mayBeClean = !losesLines && span.start === 0 && !layout.isSpaced && isUtf8(options.encoding);
  const { delimiter, quote, lineEnd } = layout;
  const indexing = indexingFor(names, reading);
  const clean = { path: file.path, delimiter, quote, lineEnd, width: names.length, mostRowBytes: SHORT_ROW_BYTES };
  const census =
    (mayBeClean &&
      (await withProgress(reading, file, (onRead) => censusInPlace({ ...clean, indexing }, reading.signal, onRead)))) ||
    (await withProgress(reading, file, (onRead) => tidyCopy(file, layout, span, footer, reading, onRead)));
  reading.channel.files.add({ label: file.label, path: census.path, format: "CSV" });

  const isFilled = anyOf(names.map((_, index) => sql`coalesce(${cell(index)}, '') <> ''`));
  const shape = {
    scan: (paths: Sql) => csvScan(paths, { ...layout, ...census, width: names.length, hasHeader }),
    fields: names.map((name, index) => ({
      name,
      type: respelledType(hasBooleans?.get(span.start + index) ? { ...UNTYPED, hasBooleans: true } : UNTYPED, options),
      nullable: true,
      value: respelled(cell(index), options, name),
    })),
    // In a file of one column, "" is how writers tell an empty value from an empty line.
    where: names.length === 1 ? sql`${cell(0)} is not null` : census.empty > 0 ? isFilled : undefined,
  };
  const isGuessed = hasHeader && options.skipRows === undefined && restOfHeader === 0;
  return {
    path: census.path,
    shape,
    rows: census.filled - (hasHeader ? 1 : 0),
    emptyRows: census.empty,
    rules: JSON.stringify([delimiter, quote, hasHeader, names, shape.fields.map(({ value }) => value.render(duckdb))]),
    records: census.index && { index: census.index, key: indexing?.key ?? [] },
    titleLines: (options.skipRows ?? 0) + layout.title.length + restOfHeader,
    footerLines: footer.lines,
    advice: await adviceOn(file, layout, options),
    guessedHeader: isGuessed
      ? { title: layout.title.map(({ cells }) => cells), cells: at(layout.sample, 0).cells.slice(span.start, span.end) }
      : undefined,
  };
}

export const readCsv = oneByOne((file, reading) => readDelimited(file, reading, ","));
export const readTsv = oneByOne((file, reading) => readDelimited(file, reading, "\t"));
