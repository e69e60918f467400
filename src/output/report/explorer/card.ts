import { isAssignable } from "../../../analysis/causes/assign.js";
import { DIFFERENCE_KINDS, type Difference, differingRows, type Result } from "../../../model/result.js";
import { counted, number } from "../../../model/words.js";
import { around, safeJson } from "../escape.js";
import { type Content, type Html, html, trusted } from "../html/markup.js";
import { mostChangedFirst } from "../sections.js";
import { kindTitle } from "../words.js";
import type { Embedded } from "./entry.js";
import { entryMaker, exploredOf } from "./prepare.js";
import { PAGE_SIZES, type Page, parseQuery, SORTS } from "./query.js";
import { rowsHtml, statusOf } from "./rows.js";

/** Where an explorer finds its differences: in the page, or from the server, by their comparison's place in the run. */
export type Supply = { readonly differences: readonly Difference[] } | { readonly part: number };

const LONGEST_OPTION = 90;

const option = (value: string | number, label: string) =>
  html`<option value="${value}">${around(label, 0, LONGEST_OPTION)}</option>`;

const select = (name: string, label: string, options: Content) =>
  html`<label class="field-${name}"><span>${label}</span><select name="${name}" autocomplete="off">${options}</select></label>`;

function filtersOf(result: Result): Content {
  const { rows, columns, change_patterns: patterns, causes = [] } = result;
  const kinds = DIFFERENCE_KINDS.filter((kind) => rows[kind] > 0).map((kind) =>
    option(
      kind,
      kind === "changed"
        ? "Changed"
        : `${kind === "added" ? "Added" : "Removed"}: ${kindTitle(result, kind).replace(/^./, (letter) => letter.toLowerCase())}`,
    ),
  );
  const changed = mostChangedFirst(result).map(([column]) => option(columns.indexOf(column), column));
  const sets =
    changed.length > 1 && patterns?.top.map((set, place) => option(`set-${place}`, `Only ${set.columns.join(" + ")}`));
  const known = causes.flatMap(({ column, detail }, place) =>
    isAssignable(causes, column) ? [option(place, `${column}: ${detail}`)] : [],
  );
  const any = option("", "Any");
  return [
    select("kind", "Kind", [any, kinds]),
    changed.length > 0 &&
      select("column", "Column", [
        any,
        changed,
        sets && html`<optgroup label="Exactly these columns">${sets}</optgroup>`,
      ]),
    known.length > 0 && select("cause", "Cause", [any, known]),
  ];
}

function controlsOf(result: Result, isByAmount: boolean): Html {
  const sorts = { ...SORTS, ...(isByAmount && { key: "Effect on the totals", reversed: "The reverse" }) };
  const exact = result.key.length > 0 ? `Exact key: ${result.key.join(", ")}` : "Exact row";
  return html`<div class="controls" hidden>
<label class="field-text"><span>Search</span><input type="search" name="text" autocomplete="off" placeholder="A key, column or value  ( / )"></label>
${select("match", "Match", [option("", "Any text"), option("key", exact)])}
${select(
  "sort",
  "Sort by",
  Object.entries(sorts).map(([sort, label]) => option(sort, label)),
)}
${filtersOf(result)}</div>`;
}

/** What the explorer says of how many differences it has. */
export function holdingsOf(result: Result, supply: Supply): string {
  const all = differingRows(result);
  if ("part" in supply)
    return all === 1 ? "The one differing row." : `All ${number(all)} differing rows can be searched.`;
  const { length } = supply.differences;
  if (length === all)
    return `This file holds ${all === 1 ? "the one differing row" : `all ${number(all)} differing rows`}.`;
  return `This file holds ${number(length)} of ${counted(all, "differing row")}, and searches only those. A CSV or JSONL report has them all.`;
}

const PREPARING = html`<label class="preparing note" hidden><progress max="100"></progress>Indexing the differences, once for this result. A search is answered when that is done.</label>`;

/** The result's own list draws on every kind, so it is not the first page of all. */
const sampleStatus = ({ entries, total }: Page) => `A sample: ${number(entries.length)} of ${counted(total, "row")}`;

/** The first page is drawn here, so that it shows with no script, and while a server reads the differences. */
export function explorerHtml(result: Result, supply: Supply): Html {
  const table = exploredOf(result);
  const listed = "part" in supply ? result.differences : supply.differences;
  const entries = listed.map(entryMaker(result));
  const embedded: Embedded = "part" in supply ? { table, part: supply.part } : { table, entries };
  const query = parseQuery(table, new URLSearchParams());
  const page = {
    total: "part" in supply ? differingRows(result) : entries.length,
    entries: entries.slice(0, query.size),
  };
  const data = safeJson(JSON.stringify(embedded)).replaceAll("<", "\\u003c");
  return html`<div class="explorer">${controlsOf(
    result,
    "differences" in supply && listed.some(({ deltas }) => deltas),
  )}
${"part" in supply && PREPARING}<div class="bar"><span role="status">${"part" in supply ? sampleStatus(page) : statusOf(query, page)}</span>
<button type="button" name="clear" hidden>Clear filters</button><button type="button" name="download" hidden>Download as CSV</button></div>
<div class="found">${rowsHtml(table, query, page)}</div>
<div class="pager" hidden><button type="button" name="previous">Previous</button>
<label>Page <input type="number" name="page" min="1" value="1" autocomplete="off"> <span></span></label>
<button type="button" name="next">Next</button>
${select(
  "size",
  "Rows per page",
  PAGE_SIZES.map((size) => option(size, number(size))),
)}</div>
<script type="application/json">${trusted(data)}</script></div>`;
}
