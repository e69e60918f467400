import { createHash } from "node:crypto";
import { at } from "../../../../adapters/errors.js";
import { headline, headlineOf } from "../../../model/headline.js";
import { type Result, type RunResult, type TableResult, wasCompared } from "../../../model/result.js";
import { VERSION } from "../../../model/version.js";
import { inWords } from "../../../model/words.js";
import { ACCEPTING, acceptingToml, commonCauses } from "../common-causes.js";
import type { Supply } from "../explorer/card.js";
import { embeddedIn } from "../explorer/embed.js";
import { comparisonsIn } from "../listing.js";
import type { Report } from "../report.js";
import { tableSection, VERDICTS } from "../sections.js";
import { downstreamOf, inReportOrder } from "../words.js";
import { comparisonHtml, gapsCard, tableCard } from "./comparison.js";
import { type Content, type Html, html, trusted } from "./markup.js";
import { recordHtml, structureHtml } from "./record.js";
import { pageScript } from "./script.js";
import { STYLE } from "./style.js";

/** With more tables than this to explain, they start folded. */
const MOST_OPEN = 3;

/** The browser itself then refuses any script but ours, and the network, but for the server that sent the page. */
function policyOf(script: string, isServed: boolean): string {
  const hash = createHash("sha256").update(script).digest("base64");
  return `default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash}'${isServed ? "; connect-src 'self'" : ""}`;
}

/** Where the explorer of a comparison gets its differences. `part` is its place among those of the run. */
type Supplies = (comparison: Result, part: number) => Supply;

/** The headline after the word that the badge shows. */
const lead = (result: Result | RunResult) => headlineOf(result).rest.replace(/^\W+/, "");
export const badge = (verdict: keyof typeof VERDICTS, word = VERDICTS[verdict]) =>
  html`<span class="badge ${verdict}">${word}</span>`;

function tableDetail(table: TableResult, index: number, isOpen: boolean, body: Content): Html {
  const [problem, ...remedy] = wasCompared(table) ? [lead(table)] : (table.error ?? "").split("\n");
  return html`<details id="table-${index}"${isOpen && html` open`}><summary><h2>${table.name}</h2> ${badge(table.result)}</summary>
${problem && html`<p class="lead">${problem}</p>`}${remedy.map((line) => html`<p class="note">${line}</p>`)}
${downstreamOf(table).map(([label, names]) => html`<p><strong>${label}:</strong> ${names}</p>`)}
${body}<p class="back"><a href="#tables">Back to the list</a></p></details>\n`;
}

function runHtml(run: RunResult, supplies: Supplies): Content {
  const compared = comparisonsIn(run);
  const bodyOf = (table: TableResult) =>
    wasCompared(table) && comparisonHtml(table, 3, supplies(table, compared.indexOf(table)));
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
    html`<div id="tables">${overview}</div>`,
    structureHtml(run),
    tables.map((table, index) => hasDetail(table) && tableDetail(table, index, isOpen(table), bodyOf(table))),
    causes.rows.length > 0 && tableCard(2, causes),
    toml && html`<p>${ACCEPTING}</p><pre>${toml.split("\n").map((line) => html`${line}\n`)}</pre>`,
  ];
}

export function page(title: string, heading: Html, body: Content, { origin = "", isServed = false } = {}): string {
  const script = pageScript();
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policyOf(script, isServed)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="datadiff ${VERSION}"><link rel="icon" href="data:,">
<title>${title}</title>
<style>${trusted(STYLE)}</style></head>
<body><main>
<header><p class="brand">datadiff report</p><button id="theme" type="button" hidden>Light or dark</button>
<h1>${heading}</h1>${origin && html`<p class="note origin">${origin}</p>`}</header>
${body}
</main><script>${trusted(script)}</script></body></html>
`.source;
}

/** When and where the data was read. */
function originOf(result: Result | RunResult): string {
  const settings = comparisonsIn(result).map((comparison) => comparison.settings);
  const started = result.record?.started_at ?? settings.map(({ started_at }) => started_at).sort()[0];
  const hosts = new Set([
    ...(result.record?.sources.flatMap(({ host }) => host ?? []) ?? []),
    ...settings.flatMap((own) => Object.values(own.hosts ?? {})),
  ]);
  const where = hosts.size > 0 ? `, on ${inWords([...hosts])}` : "";
  return started ? `Compared ${started.replace(/T(.*)Z/, " $1 UTC")}${where}` : "";
}

const reportPage = (result: Result | RunResult, supplies: Supplies, isServed = false): string =>
  page(
    headline(result),
    html`${badge(result.result, headlineOf(result).word)} ${lead(result)}`,
    [
      result.format === "datadiff.run" ? runHtml(result, supplies) : comparisonHtml(result, 2, supplies(result, 0)),
      recordHtml(result),
    ],
    { origin: originOf(result), isServed },
  );

/** One self-contained page, which needs no network. It holds the differences that the result lists. */
export const toHtml = (result: Result | RunResult): string =>
  reportPage(result, ({ differences }) => ({ differences }));

/** The same page, which asks its own address for the differences. A result that lists none is not meant to show any. */
export const servedHtml = (result: Result | RunResult): string =>
  reportPage(result, ({ differences }, part) => (differences.length > 0 ? { part } : { differences }), true);

export const htmlReport: Report = {
  async *draw(findings) {
    const embedded = await embeddedIn(findings);
    yield reportPage(findings.result, (_, part) => ({ differences: at(embedded, part) }));
  },
  drawFailure: ({ problem, remedy }) =>
    page(
      `Error: ${problem}`,
      html`${badge("error", "Error")} ${problem}`,
      remedy.split("\n").map((line) => html`<p>${line}</p>`),
    ),
};
