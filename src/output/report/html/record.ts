import type { AnyResult } from "../../../model/events.js";
import { RECORD, recordParts } from "../record.js";
import { structureNotice, structureSection } from "../structure.js";
import { tableHtml } from "./cells.js";
import { type Content, html } from "./markup.js";

/** The findings of `--structure`, or for a run without it, the line that says so. */
export function structureHtml(result: AnyResult): Content {
  const [section, notice] = [structureSection(result), structureNotice(result)];
  return [
    section.rows.length > 0 && html`<section class="card"><h2>${section.title}</h2>${tableHtml(section)}</section>\n`,
    notice && html`<p class="note">${notice}</p>\n`,
  ];
}

export function recordHtml(result: AnyResult): Content {
  const parts = recordParts(result);
  if (!parts) return false;
  const tables = parts.sections.map((section) => html`<h3>${section.title}</h3>${tableHtml(section)}`);
  return html`<section class="card" id="record"><h2>${RECORD}</h2><p class="note">${parts.summary}</p>${tables}</section>\n`;
}
