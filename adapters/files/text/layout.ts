import { at } from "../../errors.js";
import { MAX_ROW_BYTES } from "../limits.js";
import { badFile, type FileOptions, flag, type LocalFile } from "../reading.js";
import { textOf, wrongEncoding } from "./decode.js";
import { EMPTY_ROW, Footer } from "./footer.js";
import { type CsvRecord, type Punctuation, RecordSplitter, unquoted } from "./records.js";

/** Where the table is in a text file, and how it is punctuated. Nothing here decides what a value is. */
export interface Layout extends Punctuation {
  /** Lines above the header, or above the first row if there is no header. */
  readonly skipLines: number;
  /** The records in those lines that were skipped without being asked, less the empty ones. */
  readonly title: readonly CsvRecord[];
  /** A space follows every delimiter, and is no part of a cell. */
  readonly isSpaced: boolean;
  /** That of the first record. */
  readonly lineEnd: string;
  /** The first records from there on, unquoted, less the empty ones below the header. */
  readonly sample: readonly CsvRecord[];
}

interface Head {
  readonly content: string;
  readonly isWhole: boolean;
}

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_RECORDS = 200;
/** The head that is tried first, and one of which a few records are enough. */
const [FIRST_HEAD, LONG_HEAD] = [2 ** 18, 2 ** 20];
const MOST_EMPTY_LINES = 100_000;
export const MOST_TITLE_LINES = 30;
/** Of a title that no empty line sets apart from the header. */
const MOST_CAPTION_LINES = 5;

const isFilled = (value: string) => value.trim() !== "";
const filled = ({ cells }: CsvRecord) => cells.filter(isFilled);
export const looksLikeData = (value: string): boolean => /^\s*[-+]?\d[\d\s.,:/TZ+-]*$/.test(value);

/** More than so many characters from the start of a file's text, without the lines that the user said to skip. */
async function headOf(file: LocalFile, options: FileOptions, characters: number): Promise<Head> {
  const { encoding, skipRows = 0 } = options;
  let content = "";
  for await (const chunk of new Footer(options, EMPTY_ROW).cut(linesFrom(textOf(file, encoding), skipRows))) {
    if (chunk && content.length > characters) return { content, isWhole: false };
    // UTF-16 with no byte-order mark is also valid UTF-8.
    if (!content && /^(?:[^\0]\0){2}|^(?:\0[^\0]){2}/.test(chunk)) throw wrongEncoding(file.label, 1, encoding);
    content += chunk;
  }
  return { content, isWhole: true };
}

/** Text without its first lines, whatever quotes they hold. */
export async function* linesFrom(chunks: AsyncIterable<string>, skipLines: number): AsyncGenerator<string> {
  let left = skipLines;
  let afterReturn = false;
  for await (const chunk of chunks) {
    const lineEnd = /\r\n?|\n/g;
    let start: number = afterReturn && chunk.startsWith("\n") ? 1 : 0;
    afterReturn = false;
    for (; left > 0 && start < chunk.length; ) {
      lineEnd.lastIndex = start;
      const found = lineEnd.exec(chunk);
      start = found ? lineEnd.lastIndex : chunk.length;
      if (found) left--;
      afterReturn = found?.[0] === "\r" && start === chunk.length;
    }
    yield chunk.slice(start);
  }
}

const startsEmpty = (label: string) =>
  badFile(
    `${label} starts with more than ${MOST_EMPTY_LINES.toLocaleString("en-US")} empty lines.`,
    "Remove them, or leave them out with --skip-rows.",
  );

/** The records up to the first that is malformed, which is reported once the delimiter is known. */
function sampleOf(label: string, head: Head, punctuation: Punctuation, firstLine: number) {
  const records: (CsvRecord & { leads: string[] })[] = [];
  let emptyAbove = 0;
  try {
    for (const written of new RecordSplitter(label, punctuation, firstLine).push(head.content, head.isWhole)) {
      const cells = written.cells.map((cell) => unquoted(cell, punctuation));
      const record = { ...written, cells, leads: written.cells.slice(1).map((cell) => cell.charAt(0)) };
      if (records.length > 0 || cells.some(isFilled)) records.push(record);
      else if (written.line >= firstLine + MOST_EMPTY_LINES) throw startsEmpty(label);
      else emptyAbove += 1;
      if (records.length === SAMPLE_RECORDS) break;
    }
    return { records, emptyAbove };
  } catch (fault) {
    return { records, emptyAbove, fault };
  }
}

const shareOfWidth = (records: readonly CsvRecord[], width: number, mayBeShort = false) =>
  records.filter(({ cells }) => cells.length === width || (mayBeShort && cells.length < width)).length / records.length;

/** How many records stand above the header: lines of one cell, comments, labelled notes, or a block of another width and then an empty line. */
function titleLength(records: readonly CsvRecord[], { padRows }: FileOptions): number {
  const isLabelled = (record: CsvRecord) => /:\s*$/.test(filled(record)[0] ?? "");
  const isCaption = (record: CsvRecord) => filled(record).length <= 1 || at(record.cells, 0).startsWith("#");
  for (const [index, header] of records.slice(0, MOST_TITLE_LINES).entries()) {
    const names = filled(header);
    const above = records.slice(0, index);
    if (index === 0 || names.length < 2 || looksLikeData(at(names, 0))) continue;
    const gap = above.findLastIndex((record) => filled(record).length === 0);
    const isNarrower = (record: CsvRecord) => filled(record).length < names.length;
    const isComment = (record: CsvRecord) =>
      at(record.cells, 0).startsWith("#") && record.cells.length !== header.cells.length;
    const below = records.slice(index).filter((record) => filled(record).length > 0);
    const isSummary = (record: CsvRecord) =>
      record.cells.length > header.cells.length && !padRows && below.length > gap && !names.some(looksLikeData);
    const isTitle = above.every(
      (record, place) =>
        isComment(record) ||
        (isLabelled(record) && !isLabelled(header)) ||
        (place < gap ? isNarrower(record) || isSummary(record) : isNarrower(record) && isCaption(record)),
    );
    // An index column has no name, so a header of two cells may have only its second filled.
    const isUnnamedIndex =
      index === 1 &&
      header.cells.length === 2 &&
      at(above, 0).cells.length === 2 &&
      !isFilled(at(at(above, 0).cells, 0));
    // Rows of one column, and then a stray delimiter, must not pass for a long title above a short table.
    const isOutweighed =
      above.slice(gap + 1).filter((record) => !isComment(record) && !isLabelled(record)).length >
      Math.min(below.length, MOST_CAPTION_LINES);
    if (isTitle && !isUnnamedIndex && !isOutweighed && shareOfWidth(below, header.cells.length, padRows) >= 0.75)
      return index;
  }
  return 0;
}

function attempt(label: string, head: Head, punctuation: Punctuation, firstLine: number, options: FileOptions) {
  const findsTitle = options.skipRows === undefined && !options.noHeader && (options.headerRows ?? 1) === 1;
  const { records, emptyAbove, fault } = sampleOf(label, head, punctuation, firstLine);
  const titleRecords = findsTitle ? titleLength(records, options) : 0;
  const start = records.findIndex((record, index) => index >= titleRecords && filled(record).length > 0);
  // An empty row of the header must not leave its place to a row of data.
  const isInHeader = (index: number) => index < (options.noHeader ? 0 : (options.headerRows ?? 1));
  const sample = (start < 0 ? [] : records.slice(start)).filter(
    (record, index) => isInHeader(index) || filled(record).length > 0,
  );
  const width = sample[0]?.cells.length ?? 0;
  const title = records.slice(0, titleRecords).filter((record) => filled(record).length > 0);
  const { line = firstLine, lineEnd = "" } = sample[0] ?? {};
  // With no header, empty rows at the top are rows like any others.
  const skipLines = (options.noHeader ? firstLine : line) - 1;
  const isSpaced =
    sample[0]?.leads.includes(" ") === true &&
    sample.every(({ leads }) => leads.every((lead) => [" ", "", punctuation.quote].includes(lead)));
  const layout: Layout = { ...punctuation, skipLines, title, isSpaced, lineEnd: lineEnd || "\n", sample };
  // Short rows fit where they are to be padded. A row of one cell may also be one that this delimiter fails to split.
  const share = options.padRows
    ? shareOfWidth(sample, width, true) - shareOfWidth(sample, 1) / 2
    : shareOfWidth(sample, width);
  const fit = width > 1 ? share - (fault ? 0.01 : 0) : 0;
  return { layout, width, fault, records: records.length, emptyAbove, fit };
}

/** Takes the delimiter that splits the header, and the first rows into as many cells. Nothing, if the head has too few. */
function layoutIn(label: string, whole: Head, options: FileOptions, usual: string): Layout | undefined {
  const [declaration = "", declared] = /^"?sep=(.)"?[,;\t]*(?:\r\n?|\n|$)/i.exec(whole.content) ?? [];
  const head = { ...whole, content: whole.content.slice(declaration.length) };
  const firstLine = 1 + (options.skipRows ?? 0) + (declared ? 1 : 0);
  const given = options.delimiter ?? declared;
  const others = DELIMITERS.filter((other) => other !== usual && head.content.includes(other));
  // Under --decimal ",", a file of one column holds commas that part no cells.
  const fallback = options.decimal === usual ? [";"] : [];
  const candidates = given ? [given] : [...new Set([...fallback, usual, ...others])];
  const attempts = candidates
    .map((delimiter) => attempt(label, head, { delimiter, quote: options.quote ?? '"' }, firstLine, options))
    .sort(
      (one, other) =>
        other.fit - one.fit ||
        (one.fit > 0 ? one.layout.skipLines - other.layout.skipLines || other.width - one.width : 0),
    );
  const best = at(attempts, 0);
  // Under the wrong delimiter, empty rows pass for the values of one column, and may fill its whole sample.
  // Only the rows below them can tell, so the head has to reach those.
  const furthest = attempts.find(({ emptyAbove }) => emptyAbove >= best.emptyAbove + SAMPLE_RECORDS) ?? best;
  const { length } = whole.content;
  const fewest = length > MAX_ROW_BYTES ? 1 : length > LONG_HEAD ? 3 : SAMPLE_RECORDS;
  if (!whole.isWhole && !furthest.fault && furthest.records < fewest) return undefined;
  const rival = attempts[1];
  const isTie = rival?.fit === 1 && rival.width === best.width && rival.layout.skipLines === best.layout.skipLines;
  if (isTie && best.layout.delimiter !== "\t" && rival.layout.delimiter !== options.decimal) {
    const [one, other] = [best, rival].map(({ layout }) => JSON.stringify(layout.delimiter));
    throw badFile(
      `${label} splits into columns at ${one} as well as at ${other}.`,
      `Say which is meant: ${[best, rival].map(({ layout }) => flag(options, "delimiter", layout.delimiter)).join(" or ")}.`,
    );
  }
  const fault = best.fault ?? furthest.fault;
  if (fault) throw fault;
  return best.layout;
}

/** Its sample is empty only if no cell of the whole file has a value. */
export async function findLayout(file: LocalFile, options: FileOptions, usual: string): Promise<Layout> {
  for (let characters = FIRST_HEAD; ; characters = Math.min(8 * characters, MAX_ROW_BYTES)) {
    const layout = layoutIn(file.label, await headOf(file, options, characters), options, usual);
    if (layout) return layout;
    if (characters < MAX_ROW_BYTES) continue;
    throw badFile(
      `${file.label} has no whole row with a value in its first ${MAX_ROW_BYTES / 2 ** 20} MB.`,
      "Check it for a quote that is never closed, or leave out its empty lines with --skip-rows.",
    );
  }
}
