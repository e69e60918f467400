import { headline, nounOf } from "../../../model/headline.js";
import { type Result, type RunResult, type TableResult, wasCompared } from "../../../model/result.js";
import { counted } from "../../../model/words.js";
import { breakdownSections, pathSection } from "../breakdown.js";
import { remarksOn } from "../causes.js";
import { ACCEPTING, acceptingToml, commonCauses } from "../common-causes.js";
import { alertSection, categorySection, sanitySection, statisticsSection } from "../drift.js";
import { around } from "../escape.js";
import { gapLines, ledgerSection, NOT_SEEN } from "../gaps.js";
import { RECORD, recordParts } from "../record.js";
import type { Report } from "../report.js";
import {
  columnSection,
  countSection,
  rowListSection,
  type Section,
  schemaSection,
  settingsOf,
  sourceSection,
  tableSection,
  VERDICTS,
} from "../sections.js";
import { differsOnlyInStructure, structureNotice, structureSection } from "../structure.js";
import { downstreamOf, failureLines, inReportOrder, rowListsOf, worstFirst } from "../words.js";
import { cellText, codeElement, prose } from "./cells.js";

/** GitHub takes 65,536 characters. Counting bytes is safe however it counts, and the rest is room for a script's own lines. */
const COMMENT_BYTES = 65_000;
/** Detail that has less room than this is not worth giving. */
const LEAST_DETAIL_BYTES = 4000;
/** For the outer fold, and the line that says what was left out. */
const FOLD_BYTES = 200;
// These keep what a run shows unfolded to about 40 lines.
const MOST_LEADING = 14;
const MOST_OPEN_GAPS = 3;
const MOST_FOLDS = 5;
const MOST_COLUMNS = 24;
const MARKS = {
  inconclusive: "❔",
  same: "✅",
  different: "❌",
  error: "⚠️",
  missing: "❌",
  new: "🆕",
  ephemeral: "➖",
};

const size = (text: string) => Buffer.byteLength(text);
const blocks = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n\n");
const titleOf = (result: Result | RunResult) => `### ${MARKS[result.result]} ${prose(headline(result))}`;

/** The fullest drawing that fits, given how many lines each list may have. */
function fitted(room: number, draw: (most: number) => string): string {
  let most = 4096;
  let drawn = draw(most);
  while (size(drawn) > room && most > 0) {
    most = Math.floor(most * 0.75);
    drawn = draw(most);
  }
  return drawn;
}

function table({ header, rows, figures = [] }: Section, most: number): string {
  const line = (cells: readonly string[]) => `| ${cells.join(" | ")} |`;
  const kept = header.slice(0, MOST_COLUMNS);
  const lines = [
    line(kept.map(cellText)),
    line(kept.map((_, index) => (figures.includes(index) ? "--:" : "---"))),
    ...rows.slice(0, most).map((row) => line(row.slice(0, MOST_COLUMNS).map(cellText))),
  ];
  return blocks(
    most > 0 && lines.join("\n"),
    rows.length > most && `*${counted(rows.length - most, "more line")} left out to fit a comment.*`,
    header.length > kept.length && `*${counted(header.length - kept.length, "more column")} left out.*`,
  );
}

const titled = (section: Section, most: number) =>
  section.rows.length > 0 &&
  blocks(`**${prose(section.title)}**`, section.note && prose(section.note), table(section, most));

function gapList(result: Result | RunResult, most: number): string | false {
  const lines = gapLines(result);
  const items = lines.slice(0, Math.max(most, 1)).map((line) => `- ${prose(line)}`);
  const more = items.length < lines.length && `*${counted(lines.length - items.length, "more gap")}.*`;
  return lines.length > 0 && blocks(`**${NOT_SEEN}**`, items.join("\n"), more);
}

/** The room that a long record may take from the findings. */
const RECORD_BYTES = COMMENT_BYTES / 5;

function recordOf(result: Result | RunResult): string {
  const parts = recordParts(result);
  if (!parts) return "";
  return fitted(RECORD_BYTES, (most) =>
    blocks(`#### ${RECORD}`, prose(parts.summary), ...parts.sections.map((section) => titled(section, most))),
  );
}

function resultBody(result: Result, most: number): string {
  const counts = countSection(result);
  const warnings = result.warnings.slice(0, Math.max(most, 1));
  const settings = settingsOf(result).map(([label, text]) => `${label}: ${prose(text)}`);
  return blocks(
    table(sourceSection(result), Math.max(most, 2)),
    counts.rows.length > 0 && table(counts, Infinity),
    ...remarksOn(result).map(prose),
    gapList(result, most),
    ...warnings.map((warning) => `> **Warning:** ${prose(warning)}`),
    warnings.length < result.warnings.length &&
      `*${counted(result.warnings.length - warnings.length, "more warning")}.*`,
    result.name === undefined && titled(structureSection(result), most),
    ...breakdownSections(result).map((section) => titled(section, most)),
    ...[sanitySection, schemaSection, columnSection, pathSection, alertSection, categorySection].map((of) =>
      titled(of(result), most),
    ),
    ...rowListsOf(result).map((list) => titled(rowListSection(result, list), most)),
    titled(ledgerSection(result), most),
    titled(statisticsSection(result), most),
    `<sub>${settings.join(" · ")}</sub>`,
  );
}

function detail(entry: TableResult, room: number, isOpen: boolean): string {
  const name = codeElement(around(entry.name, 0, 200));
  const summary = `<summary>${MARKS[entry.result]} ${name}: ${VERDICTS[entry.result].toLowerCase()}</summary>`;
  return fitted(room, (most) =>
    blocks(
      `<details${isOpen ? " open" : ""}>${summary}`,
      ...(wasCompared(entry)
        ? [
            prose(headline(entry)),
            ...downstreamOf(entry).map(([label, names]) => `**${label}:** ${prose(names)}`),
            resultBody(entry, most),
          ]
        : (entry.error ?? "").split("\n", 10).map(prose)),
      "</details>",
    ),
  );
}

/** Whether a table of a run has more to say than its line in the table of tables. */
const hasDetail = (entry: TableResult): boolean =>
  wasCompared(entry)
    ? (entry.result !== "same" && !differsOnlyInStructure(entry)) ||
      Boolean(entry.pending?.length) ||
      entry.warnings.length + entry.settings.ignored_columns.length + entry.settings.loosened.length > 0
    : entry.error !== undefined;

const folded = (summary: string, body: string) => blocks(`<details><summary>${summary}</summary>`, body, "</details>");

/** Of a long run, the tables that most need a look: failures, then where differences start, then the largest. */
function leading({ tables }: RunResult): readonly TableResult[] {
  if (tables.length <= MOST_LEADING) return tables;
  const inherits = ({ dbt }: TableResult) => Number(dbt?.origin === "inherited");
  const troubled = worstFirst(tables).filter(({ result }) => result !== "same" && result !== "ephemeral");
  const chosen = new Set(troubled.sort((a, b) => inherits(a) - inherits(b)).slice(0, MOST_LEADING));
  return tables.filter((entry) => chosen.has(entry));
}

/** The one table that a comment leads with, and the gaps. What would make it long is folded. */
function overviewOf(run: RunResult, most: number): string {
  const [all, first] = [tableSection(run), tableSection({ ...run, tables: [...leading(run)] })];
  const gaps = gapLines(run).length;
  return blocks(
    first.rows.length > 0 && table(first, most),
    all.note && prose(all.note),
    prose(structureNotice(run) ?? ""),
    titled(structureSection(run), most),
    gaps > MOST_OPEN_GAPS
      ? folded(`${NOT_SEEN}: ${counted(gaps, "gap")}`, gapList(run, most) || "")
      : gapList(run, most),
    all.rows.length > first.rows.length && folded(`All ${counted(all.rows.length, nounOf(run))}`, table(all, most)),
  );
}

/** Every line of the TOML starts with a key, `#` or `[`, so none can close its fence. It is given whole or not at all. */
function causesOf(run: RunResult, most: number): string {
  const [causes, toml] = [commonCauses(run), acceptingToml(run)];
  if (causes.rows.length === 0) return "";
  const fenced = toml.split("\n").length <= most ? `\`\`\`toml\n${toml}\n\`\`\`` : "*It is left out to fit a comment.*";
  return folded(causes.title, blocks(table(causes, most), toml && blocks(ACCEPTING, fenced)));
}

function runMarkdown(run: RunResult): string {
  const detailed = run.tables.filter(hasDetail);
  const record = recordOf(run);
  const lead = blocks(
    titleOf(run),
    fitted((COMMENT_BYTES - size(record)) / (detailed.length > 0 ? 2 : 1.1), (most) => overviewOf(run, most)),
  );
  const causes = fitted(COMMENT_BYTES / 5, (most) => causesOf(run, most));
  let room = COMMENT_BYTES - FOLD_BYTES - size(blocks(lead, causes, record));
  // The worst get room first, wherever they stand in the report.
  const drawn = new Map<TableResult, string>();
  for (const entry of worstFirst(detailed)) {
    const share = Math.max(room / (detailed.length - drawn.size), LEAST_DETAIL_BYTES);
    const text = detail(entry, share - 2, detailed.length === 1 && !entry.dbt);
    room -= size(text) + 2;
    if (room < 0) break;
    drawn.set(entry, text);
  }
  const details = blocks(...inReportOrder(detailed).map((entry) => drawn.get(entry)));
  const leftOut = detailed.length - drawn.size;
  return blocks(
    lead,
    drawn.size > MOST_FOLDS ? folded(`The detail of ${counted(drawn.size, nounOf(run))}`, details) : details,
    leftOut > 0 && `*The detail of ${counted(leftOut, nounOf(run))} is left out to fit a comment.*`,
    causes,
    record,
  );
}

/** A report that fits one GitHub comment, however large the result. */
export function toMarkdown(result: Result | RunResult): string {
  const title = titleOf(result);
  const drawn =
    result.format === "datadiff.run"
      ? runMarkdown(result)
      : fitted(COMMENT_BYTES, (most) => blocks(title, resultBody(result, most), recordOf(result)));
  return `${size(drawn) <= COMMENT_BYTES ? drawn : blocks(title, "*The rest is left out to fit a comment.*")}\n`;
}

export const markdownReport: Report = {
  draw: ({ result }) => [toMarkdown(result)],
  drawFailure: (error) =>
    `${fitted(COMMENT_BYTES, (most) => `### ${MARKS.error} ${blocks(...failureLines(error).slice(0, Math.min(most, 10)).map(prose))}`)}\n`,
};
