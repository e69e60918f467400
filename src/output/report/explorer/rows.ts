import type { Cells } from "../../../model/result.js";
import { counted, number } from "../../../model/words.js";
import { MISSING, PRESENT } from "../change-table.js";
import { cellHtml, ofSide, scrolling } from "../html/cells.js";
import { type Content, type Html, html } from "../html/markup.js";
import { changedRows, oneSidedRows } from "../row-sections.js";
import { type Cell, named } from "../section.js";
import type { Entry, Explored } from "./entry.js";
import type { Page, Query } from "./query.js";

/** Among changed rows, a whole row shows this many cells before it folds. */
const CELLS_SHOWN = 6;

const kindHtml = ({ kind }: Entry) => html`<span class="kind">${kind}</span>`;

/** The lines of one difference. Its kind and key are on the first. */
function groupHtml(table: Explored, entry: Entry, lines: readonly (readonly Content[])[]): Html {
  const identity = [kindHtml(entry), ...table.key.map((name) => cellHtml({ value: entry.key[name] ?? null }))];
  const start = identity.map((cell) => html`<td rowspan="${lines.length}">${cell}</td>`);
  const drawn = lines.map(
    (cells, line) => html`<tr>${line === 0 && start}${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`,
  );
  return html`<tbody class="${entry.kind}">${drawn}</tbody>\n`;
}

function wholeRow({ columns }: Explored, cells: Cells | undefined): Html {
  if (!cells) return html`<i class="none">${MISSING}</i>`;
  const pairs = columns.map(
    (name) => html`<span class="pair">${cellHtml(named(name))} ${cellHtml({ value: cells[name] ?? null })}</span> `,
  );
  const rest = pairs.splice(pairs.length > CELLS_SHOWN + 1 ? CELLS_SHOWN : pairs.length);
  if (pairs.length === 0) return html`<i class="none">${PRESENT}</i>`;
  return html`${pairs}${rest.length > 0 && html`<details class="more"><summary>${counted(rest.length, "more column")}</summary>${rest}</details>`}`;
}

/** A line for each changed column, with the one that was asked for first. */
function changeLinesOf(table: Explored, entry: Entry, focus: string | undefined): Content[][] {
  const isMany = table.sources.length > 2;
  if (entry.kind !== "changed") {
    const rows = table.sources.map(({ name }) =>
      wholeRow(table, Object.hasOwn(entry.values, name) ? entry.values[name] : undefined),
    );
    return [[html`<i class="none">whole row</i>`, ...rows, ...(isMany ? [""] : [])]];
  }
  const lines = changedRows(table, [entry]).rows.map((cells) => cells.slice(table.key.length));
  const isFocus = ([label]: readonly Cell[]) => typeof label === "object" && "name" in label && label.name === focus;
  return lines
    .sort((a, b) => Number(isFocus(b)) - Number(isFocus(a)))
    .map((cells) =>
      cells.map((cell, place) => (place === 0 ? cellHtml(cell) : ofSide(cellHtml(cell), isMany ? 0 : place - 1))),
    );
}

/** One page of differences. Where none can be a changed row, each column of the data has a column of its own. */
export function rowsHtml(table: Explored, query: Query, { entries }: Page): Content {
  if (entries.length === 0) return false;
  const isByColumn = table.hasChanges && (query.kind ?? "changed") === "changed";
  const { header } = (isByColumn ? changedRows : oneSidedRows)(table, []);
  const linesOf = (entry: Entry) =>
    isByColumn
      ? changeLinesOf(table, entry, table.columns[query.focus ?? -1])
      : oneSidedRows(table, [entry]).rows.map((cells) => cells.slice(table.key.length).map(cellHtml));
  // One whole row on a page would otherwise push the two sources' values far apart.
  const isSide = (place: number) => isByColumn && table.sources.length === 2 && place >= header.length - 1;
  const heads = ["Kind", ...header].map(
    (cell, place) => html`<th scope="col"${isSide(place) && html` class="side"`}>${cellHtml(cell)}</th>`,
  );
  const groups = entries.map((entry) => groupHtml(table, entry, linesOf(entry)));
  return scrolling("Differences", html`<table><thead><tr>${heads}</tr></thead>${groups}</table>`);
}

export function statusOf({ offset }: Query, { total, entries }: Page): string {
  if (total === 0) return "No row matches.";
  const part = entries.length < total ? `${number(offset + 1)}–${number(offset + entries.length)} of ` : "";
  return part + counted(total, "row");
}
