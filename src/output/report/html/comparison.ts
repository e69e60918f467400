import type { Cause, Result, RunResult } from "../../../model/result.js";
import { differingRows } from "../../../model/result.js";
import { counted, number } from "../../../model/words.js";
import { breakdownSections, pathSection } from "../breakdown.js";
import { remarksOn } from "../causes.js";
import { alertSection, categorySection, sanitySection, statisticsSection } from "../drift.js";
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
import { type Decorate, tableHtml } from "./cells.js";
import { rowChart, upsetChart } from "./charts.js";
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
    return html`<div class="tile ${kind}${count === 0 && " zero"}"><dt>${kind}</dt><dd>${number(count)}</dd>
<dd class="note">${share}${meaning}</dd></div>`;
  });
  return html`<dl class="tiles">${drawn}</dl>`;
}

/** The colours of a value's marks: one for the first source, and one for the others. */
const ofSide = (content: Html, side: number) =>
  html`<span class="${side === 0 ? "before" : "after"}">${content}</span>`;

const causeHtml = ({ detail, option, sampled }: Cause) => html`<div class="cause">${detail}
<small>${option && html`<code>${option}</code> `}${sampled !== undefined && `from a sample of ${number(sampled)}`}</small></div>`;

function columnsCard(result: Result, level: Level): Content {
  const lines = columnLines(result);
  const counts = lines.map(({ rows }) => rows);
  const most = Math.max(1, ...counts);
  return tableCard(level, columnSection(result), (content, row, column) => {
    const cause = lines[row]?.cause;
    if (column === 3 && cause) return causeHtml(cause);
    if (column !== 1) return column > 3 ? ofSide(content, column - 4) : content;
    const share = (100 * (counts[row] ?? 0)) / most;
    return html`<span class="meter"><i style="width:${share.toFixed(1)}%"></i></span><b>${content}</b>`;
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
  ];
  return card(level, "Columns that change together", notes.filter(Boolean).join(" "), upsetChart(result));
}

function differencesCard(result: Result, level: Level): Content {
  const lists = rowListsOf(result);
  if (lists.length === 0) return false;
  const firstValue = result.key.length + 1;
  const groups = lists.map((list) => {
    const { kind } = list;
    const section = rowListSection(result, list);
    const bySide: Decorate = (content, _, column) =>
      kind === "changed" && column >= firstValue
        ? ofSide(content, result.sources.length > 2 ? 0 : column - firstValue)
        : content;
    return html`<div class="group ${kind}"><h${level + 1}>${section.title} <small>${section.note}</small></h${level + 1}>
${tableHtml(section, bySide)}</div>`;
  });
  const isPart = result.differences.length < differingRows(result);
  const note = `${number(result.differences.length)} of ${counted(differingRows(result), "differing row")} are listed, and can be searched.`;
  const search = html`<div class="search" hidden>
<input type="search" placeholder="Search keys, columns and values  ( / )" aria-label="Search the differences">
<span class="note" role="status"></span></div>`;
  return card(level, differingRows(result) > 0 ? "Differences" : "Pending rows", isPart ? note : undefined, [
    search,
    groups,
  ]);
}

const warningsHtml = (warnings: readonly string[]): Content =>
  warnings.length > 0 &&
  html`<ul class="warnings">${warnings.map((warning) => html`<li><b>Warning:</b> ${warning}</li>`)}</ul>`;

export function gapsCard(result: Result | RunResult, level: Level): Content {
  const items = gapLines(result).map((line) => html`<li>${line}</li>`);
  return items.length > 0 && card(level, NOT_SEEN, undefined, html`<ul class="warnings">${items}</ul>`);
}

/** All that there is to say of one comparison, after its verdict. */
export function comparisonHtml(result: Result, level: Level): Content {
  const settings = settingsOf(result).map(([label, text]) => html`<div><dt>${label}</dt><dd>${text}</dd></div>`);
  const isCounted = result.sources.some(({ rows }) => rows !== null);
  const charts = distributions(result);
  return [
    warningsHtml(result.warnings),
    gapsCard(result, level),
    card(level, isCounted ? "Rows" : "Sources", undefined, [
      result.algorithm !== "none" && tiles(result),
      isCounted && rowChart(result),
      result.sources.length > 2 &&
        result.rows.removed + result.rows.added > 0 &&
        html`<p class="legend note"><span class="partial">not in every source</span></p>`,
      remarksOn(result).map((remark) => html`<p class="remark">${remark}</p>`),
      tableHtml(sourceSection(result)),
    ]),
    tableCard(level, sanitySection(result)),
    breakdownSections(result).map((section) => tableCard(level, section)),
    columnsCard(result, level),
    tableCard(level, pathSection(result)),
    upsetCard(result, level),
    tableCard(level, schemaSection(result)),
    tableCard(level, structureSection(result)),
    tableCard(level, alertSection(result)),
    charts && card(level, "Distributions", charts.note, charts.body),
    tableCard(level, categorySection(result)),
    differencesCard(result, level),
    tableCard(level, statisticsSection(result)),
    tableCard(level, ledgerSection(result)),
    html`<dl class="settings">${settings}</dl>`,
  ];
}
