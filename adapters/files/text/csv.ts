import { rm } from "node:fs/promises";
import { duckdb } from "../../duckdb/dialect.js";
import { at } from "../../errors.js";
import { anyOf, type Sql, sql } from "../../sql.js";
import { MAX_COLUMNS, SHORT_ROW_BYTES, tooManyColumns } from "../limits.js";
import { cell, distinctNames, oneByOne, type Piece } from "../piece.js";
import { withProgress } from "../progress.js";
import { excerpt, flag, type LocalFile, type Reading } from "../reading.js";
import { writeScratch } from "../scratch.js";
import { UNTYPED } from "../unite.js";
import { adviceOn } from "./advice.js";
import type { Census } from "./census.js";
import { censusInPlace } from "./census-thread.js";
import { warnOfDamage } from "./damage.js";
import { isUtf8 } from "./decode.js";
import { EMPTY_ROW, Footer } from "./footer.js";
import { headerNames } from "./header.js";
import { indexingFor } from "./indexing.js";
import { findLayout, type Layout, looksLikeData } from "./layout.js";
import type { Indexing } from "./record-index.js";
import { csvScan } from "./scan.js";
import { bodyOf, furtherHeaderRows, headerOf, type Span, spanOf, tidyCopy } from "./tidy.js";
import { respelled, respelledType } from "./values.js";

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

/**
 * Counts the rows of a file that DuckDB can read: the user's own if it is clean, else its body in UTF-8 if that is, and
 * else a tidy copy, which takes several times as long.
 */
async function readable(file: LocalFile, layout: Layout, span: Span, indexing: Indexing | undefined, reading: Reading) {
  const { options, signal } = reading;
  const { delimiter, quote } = layout;
  const form = { delimiter, quote, width: span.end - span.start, mostRowBytes: SHORT_ROW_BYTES, indexing };
  const censusOf = (path: string, lineEnd: string) =>
    withProgress(reading, { ...file, path }, (onRead) => censusInPlace({ ...form, path, lineEnd }, signal, onRead));
  const footer = new Footer(options, EMPTY_ROW);

  async function asItIs(): Promise<Census | undefined> {
    if (layout.skipLines === 0 && !options.skipFooter && isUtf8(options.encoding))
      return censusOf(file.path, layout.lineEnd);
    const path = await withProgress(reading, file, (onRead) =>
      writeScratch(bodyOf(file, layout, footer, reading, onRead), "body.csv", reading),
    );
    return (await censusOf(path, layout.lineEnd)) ?? rm(path).then(() => undefined);
  }
  const mayBeClean =
    furtherHeaderRows(layout, options).length === 0 && !options.head && span.start === 0 && !layout.isSpaced;
  const clean = mayBeClean ? await asItIs() : undefined;
  const census =
    clean ?? (await withProgress(reading, file, (onRead) => tidyCopy(file, layout, span, footer, reading, onRead)));
  const { path, lineEnd } = census;
  const indexed = async (until: AbortSignal) =>
    (clean ?? (await censusInPlace({ ...form, path, lineEnd }, until)))?.index;
  return { census, footerLines: footer.lines, indexed };
}

export async function readDelimited(
  file: LocalFile,
  reading: Reading,
  usual: string,
  hasBooleans?: ReadonlyMap<number, boolean>,
): Promise<Piece | undefined> {
  const { options } = reading;
  const layout = await findLayout(file, options, usual);
  if (layout.sample.length === 0) return undefined;
  const hasHeader = !options.noHeader;
  const span = spanOf(layout, options);
  const names = columnNames(file.label, layout, span, reading);
  await warnOfDamage(file, reading);

  if (layout.isSpaced) reading.warn(`${file.label}: the space after each delimiter is taken as part of it.`);

  const restOfHeader = furtherHeaderRows(layout, options).length;
  const { delimiter, quote } = layout;
  const indexing = indexingFor(names, reading);
  const { census, footerLines, indexed } = await readable(file, layout, span, indexing, reading);
  async function records(signal: AbortSignal) {
    const index = await indexed(signal);
    return index && { index, key: indexing?.key ?? [] };
  }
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
    records: indexing && records,
    titleLines: (options.skipRows ?? 0) + layout.title.length + restOfHeader,
    footerLines,
    advice: await adviceOn(file, layout, options),
    guessedHeader: isGuessed
      ? { title: layout.title.map(({ cells }) => cells), cells: at(layout.sample, 0).cells.slice(span.start, span.end) }
      : undefined,
  };
}

export const readCsv = oneByOne((file, reading) => readDelimited(file, reading, ","));
export const readTsv = oneByOne((file, reading) => readDelimited(file, reading, "\t"));
