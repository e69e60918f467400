import { nounOf, VERDICT_WORDS } from "../../model/headline.js";
import { comparesRows } from "../../model/mode.js";
import {
  type Cause,
  type ColumnChange,
  DIFFERENCE_KINDS,
  differingRows,
  type Result,
  type RunResult,
  type TableResult,
  wasCompared,
} from "../../model/result.js";
import { counted, inWords, number, percent, timeSpan } from "../../model/words.js";
import { gapNotes } from "./amounts.js";
import { causesIn, causeText, notesOn } from "./causes.js";
import { modelNotes, projectNotes } from "./dbt.js";
import { changedRows, oneSidedRows } from "./row-sections.js";
import { type Cell, named, type Section } from "./section.js";
import { inReportOrder, type RowList } from "./words.js";

export { type Cell, named, type Section, type Value } from "./section.js";

export const VERDICTS = {
  ...VERDICT_WORDS,
  missing: "Missing",
  new: "New",
  ephemeral: "Ephemeral",
};
export const ROW_KINDS = ["unchanged", ...DIFFERENCE_KINDS] as const;

export function sourceSection({ sources }: Result): Section {
  const hasDuplicates = sources.some(({ duplicate_keys }) => duplicate_keys > 0);
  const isMany = sources.length > 2;
  return {
    title: "Sources",
    header: [
      ...["Source", "Engine", "Table", "Rows"],
      ...(isMany ? ["Missing", "Only here", "Odd cells"] : []),
      ...(hasDuplicates ? ["Duplicate keys"] : []),
    ],
    rows: sources.map(({ name, engine, table, rows, missing = 0, only_here = 0, odd_cells = 0, duplicate_keys }) => [
      name,
      engine,
      named(table),
      rows === null ? "" : number(rows),
      ...[...(isMany ? [missing, only_here, odd_cells] : []), ...(hasDuplicates ? [duplicate_keys] : [])].map(number),
    ]),
    figures: [3, 4, 5, 6, 7],
  };
}

export function rowCounts(result: Result) {
  const all = differingRows(result) + result.rows.unchanged;
  return ROW_KINDS.map((kind) => ({ kind, count: result.rows[kind], share: percent(result.rows[kind], all) }));
}

export const countSection = (result: Result): Section => ({
  title: "Rows",
  header: ["Kind", "Rows", "Share"],
  rows:
    differingRows(result) > 0 ? rowCounts(result).map(({ kind, count, share }) => [kind, number(count), share]) : [],
  figures: [1, 2],
});

/** Each change of the schema, as its column and a phrase. */
export function schemaPhrases({ schema, sources }: Result) {
  const [first, second] = sources.map(({ name }) => name);
  const isMany = sources.length > 2;
  const oneSided = (columns: readonly string[], phrase: string) =>
    columns
      .filter((column) => !schema.renamed.some(({ left, right }) => column === left || column === right))
      .map((column) => [column, phrase] as const);
  const changed = <T>(changes: readonly ColumnChange<T>[], spell: (value: T) => string) =>
    changes
      .filter(({ equivalent }) => !equivalent)
      .map(
        ({ column, left, right, source }) =>
          [column, `${spell(left)} → ${spell(right)}${source ? ` in ${source}` : ""}`] as const,
      );
  return {
    removed: oneSided(schema.removed, isMany ? "not in every source" : `only in ${first}`),
    added: oneSided(schema.added, isMany ? `not in ${first}` : `only in ${second}`),
    renamed: schema.renamed.map(
      ({ left, right, similarity }) =>
        [left, `likely renamed to ${right} (similarity ${similarity.toFixed(2)})`] as const,
    ),
    types: changed(schema.type_changed, String),
    nullability: changed(schema.nullability_changed, (nullable) => (nullable ? "nullable" : "not null")),
  };
}

export function schemaSection(result: Result): Section {
  const { inferred, reordered } = result.schema;
  const rows = Object.values(schemaPhrases(result)).flatMap((list) => list.map(([name, text]) => [named(name), text]));
  return {
    title: "Schema changes",
    note: inferred && `The types of ${inWords(inferred)} are inferred from the cells.`,
    header: ["Column", "Change"],
    rows: reordered ? [...rows, ["", "the columns are in another order"]] : rows,
  };
}

export const mostChangedFirst = ({ changed_columns }: Result): [column: string, rows: number][] =>
  Object.entries(changed_columns).sort(([, a], [, b]) => b - a);

/** A line for each changed column, with its cause. Several causes get a line each, under the total. */
export const columnLines = (result: Result): { column: string; rows: number; cause?: Cause }[] =>
  mostChangedFirst(result).flatMap(([column, rows]) => {
    const causes = causesIn(result, column);
    const parts = causes.map((cause) => ({ column, rows: cause.rows, cause }));
    return parts.length === 1 ? parts : [{ column, rows }, ...parts];
  });

export function columnSection(result: Result): Section {
  const common = result.rows.changed + result.rows.unchanged;
  const lines = columnLines(result);
  const hasCauses = lines.some(({ cause }) => cause);
  const causeCells = (cause?: Cause): Cell[] => {
    const example = cause?.cause === "other" ? undefined : cause?.example;
    return [
      cause ? causeText(cause) : "",
      example ? { value: example.left, against: example.right } : "",
      example ? { value: example.right, against: example.left } : "",
    ];
  };
  return {
    title: "Changes per column",
    header: [
      "Column",
      "Rows",
      "Share",
      ...(hasCauses ? ["Cause", ...result.sources.map(({ name }) => `Example in ${name}`)] : []),
    ],
    rows: lines.map(({ column, rows, cause }, index) => [
      lines[index - 1]?.column === column ? "" : named(column),
      number(rows),
      percent(rows, common),
      ...(hasCauses ? causeCells(cause) : []),
    ]),
    figures: [1, 2],
  };
}

export const rowListSection = (result: Result, { kind, title, listed, part }: RowList): Section => ({
  title,
  note: part && `The first ${part}.`,
  ...(kind === "changed" ? changedRows : oneSidedRows)(result, listed),
});

export const reusedText = ({ rows_reused: rows, oldest_reused_seconds: seconds = 0 }: Result["cost"]): string =>
  rows ? `stored checksums of ${counted(rows, "row")}, up to ${timeSpan(seconds)} old` : "";

/** What was compared and how, as labels and their texts. */
export function settingsOf({ key, columns, settings, algorithm, cost }: Result): [label: string, text: string][] {
  const entries: [string, string][] = [
    ["Mode", settings.mode ?? ""],
    ["Key", key.join(", ") || (algorithm === "none" ? "" : "none, whole rows compared")],
    ["Compared", counted(key.length + columns.length, "column")],
    ["Where", settings.where ?? ""],
    ["Ignored", settings.ignored_columns.join(", ")],
    ["Loosened by", settings.loosened.join(" ")],
    ["Masked", settings.masked_columns?.join(", ") ?? ""],
    ["Algorithm", algorithm === "none" ? "" : algorithm],
    ["Reused", reusedText(cost)],
    ["Started", settings.started_at],
    ["Took", `${cost.seconds.toFixed(2)} s`],
  ];
  return entries.filter(([, text]) => text !== "");
}

export const tableNotes = (table: TableResult): string =>
  [...modelNotes(table), ...(wasCompared(table) ? [...gapNotes(table), notesOn(table)] : [])]
    .filter(Boolean)
    .join("; ");

/** The figures on each table's line. Totals pair no rows, so a run of them gives each side's count. */
export function tableFigures({ tables }: RunResult): { header: string[]; cellsOf(table: TableResult): string[] } {
  const compared = tables.filter(wasCompared);
  const [first] = compared;
  const names = ({ sources }: Result) => sources.map(({ name }) => name);
  if (first && compared.every(({ settings }) => settings.mode === "totals")) {
    const areAlike = compared.every((table) => names(table).join() === names(first).join());
    return {
      header: (areAlike ? names(first) : ["left", "right"]).map((name) => `Rows in ${name}`),
      cellsOf: (table) => (wasCompared(table) ? table.sources.map(({ rows }) => number(rows ?? 0)) : ["", ""]),
    };
  }
  return {
    header: ["Unchanged", "Changed", "Removed", "Added"],
    cellsOf: (table) =>
      ROW_KINDS.map((kind) =>
        wasCompared(table) && comparesRows(table.settings.mode) ? number(table.rows[kind]) : "",
      ),
  };
}

/** A line for each table of a run. */
export function tableSection(run: RunResult): Section {
  const noun = nounOf(run) === "model" ? "Model" : "Table";
  const excluded = run.excluded_tables ? [`Excluded: ${run.excluded_tables.join(", ")}.`] : [];
  const hasNotes = run.tables.some((table) => tableNotes(table) !== "");
  const { header, cellsOf } = tableFigures(run);
  return {
    title: `${noun}s`,
    note: [...excluded, ...projectNotes(run)].join(" ") || undefined,
    header: [noun, "Result", ...header, ...(hasNotes ? ["Notes"] : [])],
    rows: inReportOrder(run.tables).map((table) => [
      named(table.name),
      VERDICTS[table.result].toLowerCase(),
      ...cellsOf(table),
      ...(hasNotes ? [tableNotes(table)] : []),
    ]),
    figures: header.map((_, index) => index + 2),
  };
}
