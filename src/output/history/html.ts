import * as Plot from "@observablehq/plot";
import { at } from "../../../adapters/errors.js";
import { groupBy } from "../../model/group.js";
import type { History, PastRun, Verdict } from "../../model/history.js";
import { counted, number } from "../../model/words.js";
import { tableHtml } from "../report/html/cells.js";
import { badge, page } from "../report/html/index.js";
import { type Content, html } from "../report/html/markup.js";
import { figure, plot, roomFor } from "../report/html/plot.js";
import { VERDICTS } from "../report/sections.js";
import {
  differingIn,
  keyList,
  type Listed,
  needsDetail,
  overview,
  type Story,
  sinceWords,
  storiesIn,
  verdictList,
  when,
} from "./sections.js";

const WIDTH = 1000;
/** Each stands for the worst of its runs. */
const MOST_STEPS = 400;
const MOST_OPEN = 3;

/** The page's tones, the worst first. */
const TONES = { removed: "different", changed: "failed or inconclusive", added: "same" };
const toneOf = (verdict: Verdict) =>
  verdict === "same" ? "added" : verdict === "different" || verdict === "missing" ? "removed" : "changed";

/** A run is drawn up to the next. A time when nothing ran stays blank, since nothing is known of it. */
function stepsOf(runs: readonly PastRun[]) {
  const times = runs.map(({ started_at }) => Date.parse(started_at));
  const pauses = times.slice(1).map((time, index) => time - at(times, index));
  const usual = Math.max(
    1000,
    pauses.sort((a, b) => a - b)[(pauses.length - 1) >> 1] ?? 0,
    (at(times, -1) - at(times, 0)) / MOST_STEPS,
  );
  const endOf = (index: number) => {
    const [own, next = Infinity] = [at(times, index), times[index + 1]];
    return next - own > 3 * usual ? own + usual : next;
  };
  // Runs too close to tell apart share a step.
  const width = Math.max(1, (at(times, -1) - at(times, 0)) / MOST_STEPS);
  const steps = groupBy(runs.keys(), (index) => Math.floor((at(times, index) - at(times, 0)) / width));
  return [...steps.values()].map((indexes) => {
    const some = indexes.map((index) => at(runs, index));
    const counts = some.flatMap((run) => differingIn(run) ?? []);
    const rows = counts.length > 0 ? Math.max(...counts) : undefined;
    const verdicts = [...new Set(some.map(({ result }) => result))];
    return {
      from: new Date(at(times, at(indexes, 0))),
      to: new Date(endOf(at(indexes, -1))),
      rows,
      tone: Object.keys(TONES).find((tone) => verdicts.some((verdict) => toneOf(verdict) === tone)),
      title: `${when(some[0]?.started_at ?? "")}: ${verdicts.join(", ")}${rows ? `, ${counted(rows, "row")}` : ""}`,
    };
  });
}

/** Differing rows over time, above a band of verdicts. A run that proved nothing has no count, and is not drawn as 0. */
function timeChart({ runs }: Story): Content {
  if (runs.length === 0) return false;
  const steps = stepsOf(runs);
  const most = Math.max(1, ...steps.map(({ rows = 0 }) => rows));
  const across = { x1: "from", x2: "to", title: "title", shapeRendering: "crispEdges" };
  const counts = steps.filter(({ rows }) => rows);
  const svg = plot({
    width: WIDTH,
    height: 240,
    marginLeft: roomFor([number(most)]) + 10,
    marginTop: 30,
    marginBottom: 44,
    x: { type: "utc", label: null, ticks: 8 },
    y: {
      domain: [-most * 0.14, most],
      label: "Differing rows",
      labelArrow: false,
      grid: true,
      ticks: [...new Set([0, Math.round(most / 2), most])],
      tickFormat: number,
    },
    marks: [
      // One row in a million must still show.
      Plot.rect(counts, {
        ...across,
        y1: 0,
        y2: ({ rows }) => Math.max(rows, most / 100),
        className: "fill-unchanged",
      }),
      ...Object.keys(TONES).map((tone) =>
        Plot.rect(
          steps.filter((step) => step.tone === tone),
          { ...across, y1: -most * 0.12, y2: -most * 0.04, className: `fill-${tone}` },
        ),
      ),
    ],
  });
  const legend = Object.entries(TONES).map(([tone, words]) => html`<span class="${tone}">${words}</span>`);
  return html`<section class="card"><h3>Over time</h3><p class="note">${counted(runs.length, "run")}, in UTC</p>
${figure(`Differing rows and verdicts of ${counted(runs.length, "run")}`, svg)}<p class="legend note">${legend.reverse()}</p></section>\n`;
}

const STATUS_TONES = { open: "different", unconfirmed: "inconclusive", healed: "same" } as const;

function card(listed: Listed, level: 2 | 3, link?: (row: number) => string | undefined): Content {
  const { title, note, header, rows } = listed;
  if (rows.length === 0 && !note) return false;
  const table = tableHtml(listed, (content, row, column) => {
    const word = rows[row]?.[column] ?? "";
    if (header[column] === "result") return badge(word as Verdict);
    if (header[column] === "status")
      return html`<span class="badge ${STATUS_TONES[word as keyof typeof STATUS_TONES]}">${word}</span>`;
    if (header[column] === "key") return html`<span class="value">${content}</span>`;
    return column === 0 && link?.(row) ? html`<a href="#${link(row)}">${content}</a>` : content;
  });
  return html`<section class="card"><h${level}>${title}</h${level}>${note && html`<p class="note">${note}</p>`}${rows.length > 0 && table}</section>\n`;
}

/** One self-contained page. `samples` is how many verdicts and keys are listed for each comparison. */
export function historyToHtml(history: History, { samples = 20 } = {}): string {
  const stories = storiesIn(history);
  const detail = (story: Story) => [
    html`<p class="lead note">${story.sources.join(" against ")}</p>`,
    timeChart(story),
    card(verdictList(story, samples), 3),
    card(keyList(story, samples), 3),
  ];
  const [only] = stories;
  if (only && stories.length === 1) {
    const title = `${only.name}: ${VERDICTS[only.result]} ${sinceWords(only)}`;
    return page(title, html`${badge(only.result)} ${only.name}, ${sinceWords(only)}`, detail(only));
  }
  const troubled = stories.filter(needsDetail);
  const anchor = (story?: Story) => (story && troubled.includes(story) ? `of-${story.id}` : undefined);
  const title = `History of ${counted(stories.length, "comparison")}`;
  return page(title, html`${title}`, [
    card(overview(stories), 2, (row) => anchor(stories[row])),
    troubled.map(
      (
        story,
        index,
      ) => html`<details id="${anchor(story)}"${index < MOST_OPEN && html` open`}><summary><h2>${story.name}</h2> ${badge(story.result)} ${sinceWords(story)}</summary>
${detail(story)}</details>\n`,
    ),
  ]);
}
