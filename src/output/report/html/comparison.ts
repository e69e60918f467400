import { at } from "../../../../adapters/errors.js";
import { isAssignable } from "../../../analysis/causes/assign.js";
import type { Cause, Result, RunResult } from "../../../model/result.js";
import { differingRows } from "../../../model/result.js";
import { counted, number } from "../../../model/words.js";
import { breakdownSections, pathSection } from "../breakdown.js";
import { remarksOn } from "../causes.js";
import { alertSection, categorySection, sanitySection, statisticsSection } from "../drift.js";
import { explorerHtml, holdingsOf, type Supply } from "../explorer/card.js";
import { gapLines, ledgerSection, NOT_SEEN } from "../gaps.js";
import {
  columnLines,
  columnSection,
  rowCounts,
  rowListSection,
  type Section,
  schemaSection,
  settingsOf,
  sourceSection,
} from "../sections.js";
import { structureSection } from "../structure.js";
import { kindTitle, rowListsOf } from "../words.js";
import { type Decorate, ofSide, tableHtml } from "./cells.js";
import { rowChart, upsetChart, upsetOmission } from "./charts.js";
import { distributions } from "./histograms.js";
import { type Content, type Html, html } from "./markup.js";

/** Under the page's title, or under a table's name in a run. */
export type Level = 2 | 3;

const card = (level: Level, title: string, note: string | undefined, body: Content): Html =>
  html`<section class="card"><h${level}>${title}</h${level}>${note && html`<p class="note">${note}</p>`}${body}</section>\n`;

export const tableCard = (level: Level, section: Section, decorate?: Decorate): Content =>
  section.rows.length > 0 && card(level, section.title, section.note, tableHtml(section, decorate));

function tiles(result: Result): Html {
  const drawn = rowCounts(result).map(({ kind, count, share }) => {
    const meaning =
      (kind === "removed" || kind === "added") &&
      ` · ${kindTitle(result, kind).replace(/^./, (letter) => letter.toLowerCase())}`;
    return html`<div class="tile ${kind}${count === 0 && " zero"}"><dt>${kind}</dt><dd>${kind !== "unchanged" && count > 0 ? filtering(`kind=${kind}`, number(count)) : number(count)}</dd>
<dd class="note">${share}${meaning}</dd></div>`;
  });
  return html`<dl class="tiles">${drawn}</dl>`;
}

/** Filters the differences when it is pressed. The script enables it, if the page has any to filter. */
const filtering = (filter: string, content: Content) =>
  html`<button type="button" class="filter" data-filter="${filter}" disabled>${content}</button>`;

const causeHtml = (
  { detail, option, sampled }: Cause,
  filter: string,
) => html`<div class="cause">${filtering(filter, detail)}
<small>${option && html`<code>${option}</code> `}${sampled !== undefined && `from a sample of ${number(sampled)}`}</small></div>`;

function columnsCard(result: Result, level: Level): Content {
  const { columns, causes = [] } = result;
  const lines = columnLines(result);
  const most = Math.max(1, ...lines.map(({ rows }) => rows));
  return tableCard(level, columnSection(result), (content, row, place) => {
    const { column, rows, cause } = at(lines, row);
    const byColumn = `column=${columns.indexOf(column)}`;
    const byCause = cause && isAssignable(causes, column) ? `cause=${causes.indexOf(cause)}` : byColumn;
    const isFirst = lines[row - 1]?.column !== column;
    if (place === 0) return isFirst ? filtering(byColumn, content) : content;
    if (place === 3 && cause) return causeHtml(cause, byCause);
    if (place !== 1) return place > 3 ? ofSide(content, place - 4) : content;
    const meter = html`<span class="meter"><i style="width:${((100 * rows) / most).toFixed(1)}%"></i></span>`;
    return html`<span data-filter="${isFirst ? byColumn : byCause}">${meter}<b>${content}</b></span>`;
  });
}

function upsetCard(result: Result, level: Level): Content {
  const { change_patterns: patterns, rows, changed_columns } = result;
  if (!patterns || Object.keys(changed_columns).length < 2) return false;
  const shown = patterns.top.reduce((sum, pattern) => sum + pattern.rows, 0);
  const notes = [
    "Each bar counts the rows in which exactly the dotted columns changed.",
    patterns.rows < rows.changed &&
      `The bars come from a sample: ${number(patterns.rows)} of ${counted(rows.changed, "changed row")}.`,
    shown < patterns.rows && `Rarer sets make up ${counted(patterns.rows - shown, "more row")}.`,
    upsetOmission(result),
  ];
  return card(level, "Columns that change together", notes.filter(Boolean).join(" "), upsetChart(result));
}

function differencesCard(result: Result, level: Level, supply: Supply): Content {
  const isEmpty = "part" in supply ? differingRows(result) === 0 : supply.differences.length === 0;
  return !isEmpty && card(level, "Differences", holdingsOf(result, supply), explorerHtml(result, supply));
}

const pendingCards = (result: Result, level: Level): Content =>
  rowListsOf({ ...result, differences: [] }).map((list) =>
    tableCard(level, rowListSection(result, list), (content, _, column) => {
      const side = column - result.key.length - 1;
      return list.kind === "changed" && side >= 0 ? ofSide(content, result.sources.length > 2 ? 0 : side) : content;
    }),
  );

/** The sources, with the server that each is on. */
function sourcesHtml(result: Result): Html {
  const hosts = new Map(Object.entries(result.settings.hosts ?? {}));
  return tableHtml(sourceSection(result), (content, row, column) => {
    const host = column === 1 && hosts.get(at(result.sources, row).name);
    return host ? html`${content} at <code>${host}</code>` : content;
  });
}

const warningsHtml = (warnings: readonly string[]): Content =>
  warnings.length > 0 &&
  html`<ul class="warnings">${warnings.map((warning) => html`<li><b>Warning:</b> ${warning}</li>`)}</ul>`;

export function gapsCard(result: Result | RunResult, level: Level): Content {
  const items = gapLines(result).map((line) => html`<li>${line}</li>`);
  return items.length > 0 && card(level, NOT_SEEN, undefined, html`<ul class="warnings">${items}</ul>`);
}

/** All that there is to say of one comparison, after its verdict. */
export function comparisonHtml(result: Result, level: Level, supply: Supply): Html {
  const settings = settingsOf(result).map(([label, text]) => html`<div><dt>${label}</dt><dd>${text}</dd></div>`);
  const isCounted = result.sources.some(({ rows }) => rows !== null);
  const charts = distributions(result);
  const cards = [
    warningsHtml(result.warnings),
    gapsCard(result, level),
    card(level, isCounted ? "Rows" : "Sources", undefined, [
      result.algorithm !== "none" && tiles(result),
      isCounted && rowChart(result),
      result.sources.length > 2 &&
        result.rows.removed + result.rows.added > 0 &&
        html`<p class="legend note"><span class="partial">not in every source</span></p>`,
      remarksOn(result).map((remark) => html`<p class="remark">${remark}</p>`),
      sourcesHtml(result),
    ]),
    tableCard(level, sanitySection(result)),
    breakdownSections(result).map((section) => tableCard(level, section)),
    columnsCard(result, level),
    tableCard(level, pathSection(result)),
    upsetCard(result, level),
    differencesCard(result, level, supply),
    pendingCards(result, level),
    tableCard(level, schemaSection(result)),
    tableCard(level, structureSection(result)),
    tableCard(level, alertSection(result)),
    charts && card(level, "Distributions", charts.note, charts.body),
    tableCard(level, categorySection(result)),
    tableCard(level, statisticsSection(result)),
    tableCard(level, ledgerSection(result)),
    html`<dl class="settings">${settings}</dl>`,
  ];
  return html`<div class="comparison">${cards}</div>`;
}
