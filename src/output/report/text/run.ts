import { type RunResult, type TableResult, wasCompared } from "../../../model/result.js";
import { ACCEPTING, acceptingToml, commonCauses } from "../common-causes.js";
import { projectNotes } from "../dbt.js";
import { visible } from "../escape.js";
import { tableFigures, tableNotes, tableSection } from "../sections.js";
import { differsOnlyInStructure, structureNotice } from "../structure.js";
import { downstreamOf, inReportOrder } from "../words.js";
import { gapSection, headlineText, resultLines } from "./result.js";
import { structureLines } from "./structure.js";
import type { Style } from "./style.js";

const downstreamLines = (table: TableResult, style: Style) =>
  downstreamOf(table).map(([label, names]) => `${style.bold(`${label}:`)} ${visible(names)}`);

function causeLines(run: RunResult, style: Style): string[] {
  const { title, rows, figures } = commonCauses(run);
  const toml = acceptingToml(run);
  return [
    ...style.section(title, style.table(rows, figures)),
    ...style.section(ACCEPTING, toml ? toml.split("\n") : []),
  ];
}

/** Several comparisons: a table of tables, then the detail of those that differ or failed. */
export function runLines(run: RunResult, style: Style): string[] {
  const tables = inReportOrder(run.tables);
  const paints = {
    error: style.red,
    missing: style.red,
    different: style.yellow,
    inconclusive: style.yellow,
    new: style.cyan,
    same: style.green,
    ephemeral: style.dim,
  };
  const { cellsOf } = tableFigures(run);
  const rows = tables.map((table) => [
    table.name,
    { text: table.result, paint: paints[table.result] },
    ...cellsOf(table),
    ...(tableNotes(table) ? [{ text: tableNotes(table), paint: style.dim }] : []),
  ]);
  const details = tables.flatMap((table) => {
    if (wasCompared(table))
      return (table.result === "same" || differsOnlyInStructure(table)) && !table.pending?.length && !style.verbose
        ? []
        : [
            "",
            style.underline(visible(table.name)),
            ...resultLines(table, style, false),
            ...downstreamLines(table, style),
          ];
    return style.section(visible(table.name), table.error?.split("\n").map((line) => `  ${visible(line)}`) ?? []);
  });
  const notice = structureNotice(run);
  const { header, figures } = tableSection(run);
  const heads = style.header(header.map((head) => String(head).toLowerCase()));
  return [
    headlineText(run, style),
    ...(rows.length > 0 ? ["", ...style.table([heads, ...rows], figures)] : []),
    ...(run.excluded_tables ? ["", style.dim(visible(`excluded ${run.excluded_tables.join(", ")}`))] : []),
    ...projectNotes(run).flatMap((note) => ["", visible(note)]),
    ...(notice ? ["", notice] : []),
    ...structureLines(run, style),
    ...gapSection(run, style),
    ...details,
    ...causeLines(run, style),
  ];
}
