import * as Plot from "@observablehq/plot";
import { at } from "../../../../adapters/errors.js";
import type { Categories, ColumnStats, Histogram, Result } from "../../../model/result.js";
import { mostMoved } from "../../../model/stats.js";
import { counted } from "../../../model/words.js";
import { visible } from "../escape.js";
import { type Content, html, trusted } from "./markup.js";
import { figure, label, plot, roomFor } from "./plot.js";

const [WIDTH, HEIGHT] = [490, 190];
const MOST_CHARTS = 24;
const [MOST_CATEGORIES, MOST_MOVED] = [10, 5];
/** They read on a light and on a dark page, and to colour-blind eyes. */
const SOURCE_COLORS = ["#3b82f6", "#f08c1a", "#10a37f", "#c760b4", "#8a93a3", "#b5a800"];

const colorOf = (side: number) => at(SOURCE_COLORS, side % SOURCE_COLORS.length);
const SHORT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 12 });
const SHARES = { label: null, tickFormat: "~%", ticks: 4, grid: true, tickSize: 0, zero: true } as const;

/** Shares rather than counts, so that sources of different sizes can lie over each other. */
function sharesOf(counts: readonly number[], source: string, all = counts.reduce((sum, count) => sum + count, 0)) {
  return counts.map((count, place) => ({
    place,
    share: count / (all || 1),
    title: `${visible(source)}: ${counted(count, "row")}`,
  }));
}

/** Only a round figure is shortened, so that a year or a code stays as it is written. */
function tickText(tick: number): string {
  const [plain, short] = [String(Number(tick.toPrecision(12))), SHORT.format(tick)];
  return Math.abs(tick) >= 10_000 && short.length < plain.length ? short : plain;
}

interface Chart {
  readonly svg: string;
  readonly note?: string;
}

/** An outer bin that stretches to an outlier is drawn as wide as the others, or it would take the whole chart. */
function unstretched(all: readonly number[]): { edges: number[]; note: string } {
  const edges = [...all];
  if (all.length < 4) return { edges, note: "" };
  const step = at(all, 2) - at(all, 1);
  const notes = [
    { name: "first", place: 0, edge: at(all, 1) - step },
    { name: "last", place: all.length - 1, edge: at(all, all.length - 2) + step },
  ].flatMap(({ name, place, edge }) => {
    if (Math.abs(at(all, place) - edge) <= step / 2) return [];
    edges[place] = edge;
    return `The ${name} bar reaches to ${tickText(at(all, place))}.`;
  });
  return { edges, note: notes.join(" ") };
}

const WHOLE_TYPE = /int|year|, ?0\)/i;

/** Gives each whole number a bar around it. A bin that lies between two would look like a gap in the data. */
const aroundWholes = (edges: readonly number[]): number[] =>
  edges.map((edge, place) => (place === edges.length - 1 ? Math.floor(edge) + 0.5 : Math.ceil(edge) - 0.5));

function histogramChart({ edges: stretched, counts }: Histogram, names: readonly string[], isWhole: boolean): Chart {
  const { edges: even, note } = unstretched(stretched);
  const isTooFine = isWhole && at(even, 1) - at(even, 0) < 1;
  const edges = isTooFine ? aroundWholes(even) : even;
  const marks = names.flatMap((name, side) => {
    const bins = sharesOf(counts[name] ?? [], name)
      .map((bin) => ({ ...bin, from: edges[bin.place], to: edges[bin.place + 1] }))
      .filter(({ from, to }) => from !== to);
    const outline = bins.flatMap(({ from, to, share }) => [
      [from, share],
      [to, share],
    ]);
    return [
      Plot.rectY(bins, {
        x1: "from",
        x2: "to",
        y1: 0,
        y2: "share",
        title: "title",
        fill: colorOf(side),
        fillOpacity: 0.28,
      }),
      Plot.line(outline, { stroke: colorOf(side) }),
    ];
  });
  const x = { label: null, ticks: 5, tickFormat: (tick: number) => (isWhole && tick % 1 ? "" : tickText(tick)) };
  return {
    svg: plot({ width: WIDTH, height: HEIGHT, marginLeft: 44, marginRight: 32, marginTop: 12, x, y: SHARES, marks }),
    note,
  };
}

function categoriesChart(
  { values, counts }: Categories,
  names: readonly string[],
  rows: Record<string, number>,
): Chart {
  const all = names.map((name) => sharesOf(counts[name] ?? [], name, rows[name]));
  const moved = mostMoved(
    all.map((bars) => bars.map(({ share }) => share)),
    MOST_MOVED,
  );
  const shown = [...new Set([...moved, ...values.keys()])].slice(0, MOST_CATEGORIES);
  const labels = values.map(label);
  const bars = all.flatMap((own, side) =>
    own.filter(({ place }) => shown.includes(place)).map((bar) => ({ ...bar, side })),
  );
  const svg = plot({
    ...{
      width: WIDTH,
      height: 40 + shown.length * (9 * names.length + 8),
      marginTop: 6,
      marginRight: 20,
    },
    marginLeft: roomFor(shown.map((place) => at(labels, place))),
    x: SHARES,
    y: { axis: null, padding: 0.1 },
    fy: { label: null, tickFormat: (place: number) => labels[place], padding: 0.25 },
    marks: [Plot.barX(bars, { fy: "place", y: "side", x: "share", title: "title", fill: ({ side }) => colorOf(side) })],
  });
  return { svg, note: shown.length < values.length ? "The commonest values, and those that moved most." : undefined };
}

/** Every source's distribution of a column in one chart, for the columns that drifted most. */
export function distributions({
  stats,
  sources,
  drift_alerts = [],
}: Result): { note?: string; body: Content } | undefined {
  const names = sources.map(({ name }) => name);
  const hasAlert = ({ column }: ColumnStats) => drift_alerts.some((alert) => alert.column === column);
  const drawable = (stats?.columns ?? [])
    .filter(({ histogram, categories }) => new Set(histogram?.edges).size > 1 || (categories?.values.length ?? 0) > 0)
    .sort((a, b) => Number(hasAlert(b)) - Number(hasAlert(a)) || (b.kl_divergence ?? 0) - (a.kl_divergence ?? 0));
  if (!stats || drawable.length === 0) return undefined;
  const charts = drawable.slice(0, MOST_CHARTS).map((own) => {
    const { column, histogram, categories, figures, kl_divergence: divergence } = own;
    const isWhole = Object.values(figures).every(({ type }) => WHOLE_TYPE.test(type));
    const chart =
      histogram && new Set(histogram.edges).size > 1
        ? histogramChart(histogram, names, isWhole)
        : categories && categoriesChart(categories, names, stats.rows);
    return html`<figure class="histogram"><figcaption><code>${column}</code>
${hasAlert(own) && html`<span class="badge different">drift</span>`}
<small>${divergence !== undefined && `KL divergence ${divergence.toFixed(3)}`}</small></figcaption>
${figure(`The distribution of ${column} in each source`, chart?.svg ?? "")}${chart?.note && html`<p class="note">${chart.note}</p>`}</figure>`;
  });
  const legend = names.map((name, side) => html`<span style="--tone:${trusted(colorOf(side))}">${name}</span>`);
  const part =
    drawable.length > charts.length ? ` The ${charts.length} of ${drawable.length} columns that moved most.` : "";
  return {
    note: `The share of each source's rows.${part}`,
    body: html`<p class="legend">${legend}</p><div class="histograms">${charts}</div>`,
  };
}
