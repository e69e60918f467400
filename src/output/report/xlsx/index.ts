import writeExcelFile from "write-excel-file/node";
import { Archive } from "../../../../adapters/files/xlsx/archive.js";
import { readWorkbook } from "../../../../adapters/files/xlsx/workbook.js";
import { counted, number } from "../../../model/words.js";
import { listingsOf, type ReportInput } from "../listing.js";
import type { BinaryReport } from "../report.js";
import { named, type Section } from "../sections.js";
import { failureLines, kindTitle } from "../words.js";
import { type Cell, LONGEST_CELL, MOST_COLUMNS, MOST_ROWS, textCell, widthsOf } from "./cells.js";
import { ROOM, type Room, type RowSheet, rowSheets } from "./rows.js";
import { summaryRows, TITLE } from "./summary.js";

const SUMMARY = "Summary";
const LONGEST_NAME = 31;
const TITLES = { removed: "Removed", added: "Added", changed: "Changed" };
const WHOLE = "A CSV or Parquet report has every value.";

/** Names that Excel takes: short, distinct in any letter case, and free of the marks that it reserves. */
function sheetNames(sheets: readonly RowSheet[]): string[] {
  const taken = new Set<string>();
  return sheets.map(({ result, kind }) => {
    if (result.name === undefined) return TITLES[kind];
    const table = result.name.replace(/[^\p{L}\p{N} .()-]/gu, "_").replace(/_(?=x[\da-f]{4})/gi, "-");
    for (let copy = 1; ; copy++) {
      const end = `${copy > 1 ? `~${copy}` : ""} ${kind}`;
      const name = table.slice(0, LONGEST_NAME - end.length).replace(/\p{Cs}$/u, "") + end;
      if (!taken.has(name.toLowerCase()) && taken.add(name.toLowerCase())) return name;
    }
  });
}

/** All that a sheet lacks. */
function notesOn({ result, kind, listed, limit, cutCells, cutColumns }: RowSheet, name: string): string[] {
  const reasons = {
    rows: `a sheet ends at Excel's limit of ${number(MOST_ROWS)} rows. ${WHOLE}`,
    room: `the workbook has reached its size limit. ${WHOLE}`,
  };
  const all = result.rows[kind];
  return [
    listed < all &&
      `lists ${number(listed)} of ${counted(all, "row")}: ${limit ? reasons[limit] : "the others were not kept."}`,
    cutCells > 0 &&
      `has ${counted(cutCells, "cell")} cut at Excel's limit of ${number(LONGEST_CELL)} characters. ${WHOLE}`,
    cutColumns > 0 && `lacks ${counted(cutColumns, "column")} past Excel's limit of ${number(MOST_COLUMNS)}. ${WHOLE}`,
  ].flatMap((note) => (note ? `The sheet "${name}" ${note}` : []));
}

async function* workbookOf(summary: Cell[][], lists: readonly { sheet: string; data: Cell[][] }[] = []) {
  yield await writeExcelFile([
    // A sentence runs on over the empty cells beside it, so it sets no width.
    { sheet: SUMMARY, data: summary, columns: widthsOf(summary.filter(({ length }) => length > 1)) },
    ...lists.map((list) => ({ ...list, columns: widthsOf(list.data), stickyRowsCount: 1 })),
  ]).toBuffer();
}

export async function* drawWorkbook(findings: ReportInput, room: Room = ROOM): AsyncGenerator<Uint8Array> {
  const sheets = await rowSheets(listingsOf(findings), room);
  const names = sheetNames(sheets);
  const lists = sheets.map((sheet, index) => ({ ...sheet, name: names[index] ?? "" }));
  const contents: Section = {
    title: "Sheets",
    header: ["Sheet", "Holds", "Rows"],
    rows: lists.map(({ name, result, kind, listed }) => [
      named(name),
      [result.name ?? [], kindTitle(result, kind)].flat().join(": "),
      number(listed),
    ]),
    figures: [2],
  };
  const notes = lists.flatMap((list) => notesOn(list, list.name));
  yield* workbookOf(
    summaryRows(findings.result, notes, contents).slice(0, MOST_ROWS),
    lists.map(({ name, data }) => ({ sheet: name, data })),
  );
}

/** A summary, then a sheet each for the removed, added and changed rows. */
export const xlsxReport: BinaryReport = {
  draw: (findings) => drawWorkbook(findings),
  drawFailure: (error) =>
    workbookOf(failureLines(error).map((text, index) => [textCell(text, index ? undefined : TITLE)])),
  async openingOf(path) {
    const archive = new Archive(new AbortController().signal);
    try {
      await archive.open(path);
      const { sheets, strings } = await readWorkbook(archive);
      return sheets[0]?.name === SUMMARY ? (strings[0] ?? "") : "";
    } finally {
      archive.close();
    }
  },
};
