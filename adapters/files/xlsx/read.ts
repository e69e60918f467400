import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { DiffError, isDiskFull, reasonOf } from "../../errors.js";
import { didYouMean, listNames, matchName } from "../../names.js";
import { oneByOne } from "../piece.js";
import { badFile, damaged, type LocalFile, type Reading, unsupported } from "../reading.js";
import { readBytes, writeScratch } from "../scratch.js";
import { readDelimited } from "../text/csv.js";
import { quoted } from "../text/records.js";
import { decimalMark } from "../text/values.js";
import { Archive } from "./archive.js";
import { RowCollector } from "./cells.js";
import { readWorkbook, type Sheet, type Workbook } from "./workbook.js";

const OLD_OFFICE_FILE = "d0cf11e0";

function chooseSheet(label: string, sheets: readonly Sheet[], { options }: Reading): Sheet {
  const names = sheets.map(({ name }) => name);
  const { sheet: wanted } = options;
  const visible = sheets.filter(({ isHidden }) => !isHidden);
  const chosen =
    wanted === undefined ? visible[0] : (matchName(wanted, sheets, ({ name }) => name) ?? sheets[Number(wanted) - 1]);
  if (!chosen)
    throw badFile(
      `${label} has no sheet${wanted ? ` "${wanted}"` : " to show"}.`,
      `${didYouMean(wanted ?? "", names)}Its sheets are: ${listNames(names)}.`,
    );
  return chosen;
}

/** Of each value and its position, so that styles and the writer do not count. Nothing for an empty sheet. */
async function digestOf(archive: Archive, workbook: Workbook, { part }: Sheet): Promise<string | undefined> {
  const collector = new RowCollector(workbook, ".", true);
  const hash = createHash("sha256");
  let row = 0;
  for await (const _ of archive.stream(part, collector)) {
    for (const cells of collector.rows.splice(0)) {
      const filled = Object.entries(cells).filter(([, text]) => text);
      if (filled.length > 0) hash.update(JSON.stringify([row, filled]));
      row++;
    }
  }
  return collector.width > 0 ? hash.digest("hex") : undefined;
}

async function otherSheets(archive: Archive, workbook: Workbook, read: Sheet) {
  const others = [];
  for (const sheet of workbook.sheets) {
    const digest = sheet === read ? undefined : await digestOf(archive, workbook, sheet);
    if (digest) others.push({ name: sheet.name, digest });
  }
  return others;
}

type SheetFile = LocalFile & Pick<RowCollector, "hasBooleans">;

/** Rows are staged as JSON, since the width that CSV needs is known only after the last of them. */
async function sheetAsCsv(label: string, archive: Archive, reading: Reading): Promise<SheetFile> {
  const workbook = await readWorkbook(archive);
  const sheet = chooseSheet(label, workbook.sheets, reading);
  const collector = new RowCollector(workbook, decimalMark(reading.options));
  let [rows, filledRows] = [0, 0];
  async function* staged() {
    for await (const _ of archive.stream(sheet.part, collector)) {
      const batch = collector.rows.splice(0);
      const last = batch.findLastIndex((row) => row.some((cell) => typeof cell === "string"));
      if (last >= 0) filledRows = rows + last + 1;
      rows += batch.length;
      if (batch.length > 0) yield `${JSON.stringify(batch)}\n`;
    }
  }
  const batches = await writeScratch(staged(), "sheet.jsonl", reading);
  const { skipRows = 0, skipFooter = 0 } = reading.options;
  let written = 0;
  function line(row: readonly (string | null)[]): string {
    const cells = Array.from({ length: collector.width }, (_, index) => row[index]);
    const text = cells.map((cell) => (typeof cell === "string" ? quoted(cell) : "")).join(",");
    // These options count lines, so each row that they skip has to be one.
    const isSkipped = ++written <= skipRows || written > filledRows - skipFooter;
    return `${isSkipped ? text.replace(/[\r\n]/g, " ") : text}\n`;
  }
  async function* lines() {
    // As single bytes, since readline may also end a line at U+2028.
    for await (const batch of createInterface({ input: createReadStream(batches, "latin1") })) {
      yield JSON.parse(Buffer.from(batch, "latin1").toString()).map(line).join("");
    }
  }
  if (collector.uncalculated) {
    reading.gap({
      kind: "uncalculated",
      detail: `In ${label}, formulas such as that in ${collector.uncalculated} were never calculated. Recalculate and save the workbook in a spreadsheet program.`,
      inconclusive: true,
    });
  }
  if (reading.options.sheet === undefined)
    reading.workbook({ label, sheet: sheet.name, otherSheets: await otherSheets(archive, workbook, sheet) });
  return {
    label: `${label} (sheet "${sheet.name}")`,
    path: await writeScratch(lines(), "sheet.csv", reading),
    hasBooleans: collector.hasBooleans,
  };
}

/**
 * A sheet is read as the CSV file that holds its exact values, so titles and empty rows are treated alike.
 *
 * The libraries tried are not exact. exceljs 4.4 rounds integers past 2^53, breaks characters that span two chunks and
 * leaves escapes such as _x000D_ in text. It and read-excel-file turn 30:00:00 into a date, and are a day off before
 * March 1900.
 */
export const readXlsx = oneByOne(async ({ label, path }, reading) => {
  if ((await readBytes(path, 0, 4)).toString("hex") === OLD_OFFICE_FILE) {
    throw unsupported(`${label} has a password, or is in the old xls format.`, "Save it as xlsx with no password.");
  }
  const archive = new Archive(reading.signal);
  let csv: SheetFile;
  try {
    await archive.open(path);
    csv = await sheetAsCsv(label, archive, reading);
  } catch (cause) {
    reading.signal.throwIfAborted();
    throw cause instanceof DiffError || isDiskFull(cause) ? cause : damaged(label, "xlsx", reasonOf(cause), cause);
  } finally {
    archive.close();
  }
  const options = { ...reading.options, delimiter: ",", quote: '"', encoding: undefined };
  const piece = await readDelimited(csv, { ...reading, options }, ",", csv.hasBooleans);
  const header = `${piece?.advice?.header} --sheet NAME reads another sheet.`;
  return piece && { ...piece, advice: { ...piece.advice, header } };
});
