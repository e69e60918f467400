import { headline } from "../../../model/headline.js";
import { type Result, type RunResult, type TableResult, wasCompared } from "../../../model/result.js";
import { breakdownSections, pathSection } from "../breakdown.js";
import { remarksOn } from "../causes.js";
import { alertSection, categorySection, sanitySection, statisticsSection } from "../drift.js";
import { gapLines, ledgerSection, NOT_SEEN } from "../gaps.js";
import {
  columnSection,
  countSection,
  rowListSection,
  type Section,
  schemaSection,
  settingsOf,
  sourceSection,
  tableSection,
} from "../sections.js";
import { structureSection } from "../structure.js";
import { downstreamOf, rowListsOf } from "../words.js";
import { type Cell, HEADER, type Look, MOST_COLUMNS, numberCell, textCell, valueCell } from "./cells.js";

type Rows = Cell[][];

const MOST_GROUPS = 1000;

export const TITLE: Look = { fontWeight: "bold", fontSize: 14 };
const BOLD: Look = { fontWeight: "bold" };

const line = (text: string, look?: Look): Cell[] => [textCell(text, look)];

/** Counts and sums become numbers again, so that they can be worked with. */
function figureCell(text: string): Cell {
  const cell = numberCell(text.replace(/^\+|,(?=\d{3})/g, ""), {});
  return cell instanceof Object && "format" in cell ? { ...cell, format: `#,##${cell.format}` } : textCell(text);
}

function sectionRows({ title, note, header, rows, figures = [] }: Section): Rows {
  const cellOf = (cell: Section["header"][number], index: number, look?: Look) => {
    if (typeof cell !== "string") return valueCell("name" in cell ? cell.name : cell.value, false, look);
    return !look && figures.includes(index) ? figureCell(cell) : textCell(cell, look);
  };
  if (rows.length === 0) return [];
  return [
    [],
    line(title, BOLD),
    ...(note ? [line(note)] : []),
    ...(header.length > 0 ? [header.slice(0, MOST_COLUMNS).map((cell, index) => cellOf(cell, index, HEADER))] : []),
    ...rows.map((row) => row.slice(0, MOST_COLUMNS).map((cell, index) => cellOf(cell, index))),
  ];
}

const listOf = (title: string, lines: readonly string[]): Section => ({
  title,
  header: [],
  rows: lines.map((text) => [text]),
});

const sectionsOf = (result: Result): Section[] => [
  sourceSection(result),
  countSection(result),
  listOf("Remarks", remarksOn(result)),
  listOf(NOT_SEEN, gapLines(result)),
  listOf("Warnings", result.warnings),
  ...breakdownSections(result, MOST_GROUPS),
  ...[sanitySection, schemaSection, structureSection, columnSection, pathSection, alertSection, categorySection].map(
    (of) => of(result),
  ),
  // The differences have sheets of their own, so only the pending rows are listed here.
  ...rowListsOf({ ...result, differences: [] }).map((list) => rowListSection(result, list)),
  ledgerSection(result),
  statisticsSection(result),
  { title: "Settings", header: [], rows: settingsOf(result) },
];

function tableRows(table: TableResult): Rows {
  if (!wasCompared(table))
    return table.error ? [[], line(table.name, TITLE), ...table.error.split("\n").map((text) => line(text))] : [];
  return [
    [],
    line(table.name, TITLE),
    line(headline(table)),
    ...downstreamOf(table).map(([label, names]) => line(`${label}: ${names}`)),
    ...sectionsOf(table).flatMap(sectionRows),
  ];
}

/** The first sheet. `contents` lists the others. */
export function summaryRows(result: Result | RunResult, notes: readonly string[], contents: Section): Rows {
  const opening = [line(headline(result), TITLE), ...notes.map((note) => line(note, BOLD))];
  if (result.format === "datadiff.result")
    return [...opening, ...[contents, ...sectionsOf(result)].flatMap(sectionRows)];
  const overview = [tableSection(result), listOf(NOT_SEEN, gapLines(result)), contents];
  return [...opening, ...overview.flatMap(sectionRows), ...result.tables.flatMap(tableRows)];
}
