import { createHash } from "node:crypto";
import { headline, headlineOf } from "../../../model/headline.js";
import { type Result, type RunResult, type TableResult, wasCompared } from "../../../model/result.js";
import { VERSION } from "../../../model/version.js";
import { ACCEPTING, acceptingToml, commonCauses } from "../common-causes.js";
import type { Report } from "../report.js";
import { tableSection, VERDICTS } from "../sections.js";
import { downstreamOf, inReportOrder } from "../words.js";
import { comparisonHtml, gapsCard, tableCard } from "./comparison.js";
import { type Content, type Html, html, trusted } from "./markup.js";
import { recordHtml, structureHtml } from "./record.js";
import { SCRIPT } from "./script.js";
import { STYLE } from "./style.js";

/** With more tables than this to explain, they start folded. */
const MOST_OPEN = 3;

// The browser itself then refuses the network, and any script but ours.
const POLICY = `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(SCRIPT).digest("base64")}'`;

/** The headline after the word that the badge shows. */
const lead = (result: Result | RunResult) => headlineOf(result).rest.replace(/^\W+/, "");
export const badge = (verdict: keyof typeof VERDICTS, word = VERDICTS[verdict]) =>
  html`<span class="badge ${verdict}">${word}</span>`;

function tableDetail(table: TableResult, index: number, isOpen: boolean): Html {
  const [problem, ...remedy] = wasCompared(table) ? [lead(table)] : (table.error ?? "").split("\n");
  return html`<details id="table-${index}"${isOpen && html` open`}><summary><h2>${table.name}</h2> ${badge(table.result)}</summary>
${problem && html`<p class="lead">${problem}</p>`}${remedy.map((line) => html`<p class="note">${line}</p>`)}
${downstreamOf(table).map(([label, names]) => html`<p><strong>${label}:</strong> ${names}</p>`)}
${wasCompared(table) && comparisonHtml(table, 3)}</details>\n`;
}

function runHtml(run: RunResult): Content {
  const tables = inReportOrder(run.tables);
  const hasDetail = (table?: TableResult) => table && (wasCompared(table) || table.error !== undefined);
  const troubled = tables.filter((table) => hasDetail(table) && table.result !== "same");
  const overview = tableCard(2, tableSection(run), (content, row, column) => {
    const table = tables[row];
    if (column === 1 && table) return badge(table.result);
    return column === 0 && hasDetail(table) ? html`<a href="#table-${row}">${content}</a>` : content;
  });
  const [causes, toml] = [commonCauses(run), acceptingToml(run)];
  const isOpen = (table: TableResult) => troubled.length <= MOST_OPEN && troubled.includes(table);
  return [
    gapsCard(run, 2),
    overview,
    structureHtml(run),
    tables.map((table, index) => hasDetail(table) && tableDetail(table, index, isOpen(table))),
    causes.rows.length > 0 && tableCard(2, causes),
    toml && html`<p>${ACCEPTING}</p><pre>${toml.split("\n").map((line) => html`${line}\n`)}</pre>`,
  ];
}

export function page(title: string, heading: Html, body: Content): string {
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="datadiff ${VERSION}"><link rel="icon" href="data:,">
<title>${title}</title>
<style>${trusted(STYLE)}</style></head>
<body><main>
<header><p class="brand">datadiff report</p><button id="theme" type="button" hidden>Light or dark</button>
<h1>${heading}</h1></header>
${body}
</main><script>${trusted(SCRIPT)}</script></body></html>
`.source;
}

/** One self-contained page, which needs no network. */
export const toHtml = (result: Result | RunResult): string =>
  page(headline(result), html`${badge(result.result, headlineOf(result).word)} ${lead(result)}`, [
    result.format === "datadiff.run" ? runHtml(result) : comparisonHtml(result, 2),
    recordHtml(result),
  ]);

export const htmlReport: Report = {
  draw: ({ result }) => [toHtml(result)],
  drawFailure: ({ problem, remedy }) =>
    page(
      `Error: ${problem}`,
      html`${badge("error", "Error")} ${problem}`,
      remedy.split("\n").map((line) => html`<p>${line}</p>`),
    ),
};
