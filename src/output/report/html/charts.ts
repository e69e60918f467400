import * as Plot from "@observablehq/plot";
import { at } from "../../../../adapters/errors.js";
import { listNames } from "../../../../adapters/names.js";
import type { ChangePatterns, Result } from "../../../model/result.js";
import { counted, number } from "../../../model/words.js";
import { escapeMarkup, visible } from "../escape.js";
import { mostChangedFirst } from "../sections.js";
import { type Html, html } from "./markup.js";
import { figure, label, plot, roomFor } from "./plot.js";

/** For an image that stands alone. In the page, each mark's class takes a colour from the theme. */
const COLORS = {
  unchanged: "#c3cad4",
  changed: "#e09112",
  idle: "#e3e7ed",
};
type Tone = keyof typeof COLORS;

const LINE = 26;
const MOST_UPSET_COLUMNS = 30;

const filled = (tone: Tone) => ({ fill: COLORS[tone], className: `fill-${tone}` });

/** What each source's rows are made of, as one bar a source. It is not SVG, so that it fits any width. */
export function rowChart({ sources, rows, algorithm, ledger }: Result): Html {
  const sizes = sources.map((source, side) => ledger?.[side]?.rows.compared ?? source.rows ?? 0);
  const longest = Math.max(1, ...sizes);
  // Among three or more, a source's other rows may be of either kind.
  const restTone = (side: number) => (sources.length > 2 ? "partial" : side === 0 ? "removed" : "added");
  const lines = sizes.map((size, side) => {
    const rest = Math.max(0, size - rows.unchanged - rows.changed);
    const counts =
      algorithm === "none"
        ? { unchanged: rest }
        : { unchanged: rows.unchanged, changed: rows.changed, [restTone(side)]: rest };
    const parts = Object.entries(counts).map(([kind, count]) => {
      const meaning = algorithm === "none" ? "in all" : kind === "partial" ? "not in every source" : kind;
      const width = ((100 * count) / longest).toFixed(2);
      return (
        count > 0 && html`<i class="${kind}" style="width:${width}%" title="${counted(count, "row")} ${meaning}"></i>`
      );
    });
    return html`<bdi>${label(at(sources, side).name)}</bdi><div>${parts}</div><span>${counted(size, "row")}</span>`;
  });
  return html`<div class="row-bars">${lines}</div>`;
}

/** The columns that the UpSet plot has a line for. */
const upsetColumns = (result: Result) =>
  mostChangedFirst(result)
    .filter(([column]) => result.change_patterns?.top.some((pattern) => pattern.columns.includes(column)))
    .slice(0, MOST_UPSET_COLUMNS);

/** Names the changed columns that the plot has no line for, if there are any. */
export function upsetOmission(result: Result): string | undefined {
  const shown = new Map(upsetColumns(result));
  const all = mostChangedFirst(result).map(([column]) => column);
  const leftOut = all.filter((column) => !shown.has(column));
  if (leftOut.length === 0) return undefined;
  const isInBars = result.change_patterns?.top.some(({ columns }) => columns.some((column) => !shown.has(column)));
  return `The plot leaves out ${leftOut.length} of ${all.length} changed columns: ${listNames(leftOut, 10)}.${isInBars ? " Its bars still count them." : ""}`;
}

/** An UpSet plot: a bar for each set of columns that changed in the same rows, over dots that say which they are. */
export function upsetSvg(result: Result): string {
  const { top } = result.change_patterns ?? { top: [] };
  const columns = upsetColumns(result);
  const leftOut = Object.keys(result.changed_columns).length - columns.length;
  const names = columns.map(([column]) => label(column));
  const step = Math.max(64, roomFor(top.map(({ rows }) => number(rows))));
  const [totalsWidth, barsHeight, dotsHeight] = [210, 170, LINE * Math.max(1, columns.length)];
  const marginLeft = roomFor(names);
  const width = marginLeft + step * Math.max(1, top.length);
  const [x, y] = [
    { type: "band", domain: [...top.keys()], axis: null, padding: 0 },
    { type: "band", domain: [...columns.keys()], padding: 0 },
  ] as const;
  const [nth, title] = [
    (_: unknown, index: number) => index,
    (pattern: ChangePatterns["top"][number]) =>
      `${counted(pattern.rows, "row")}: ${visible(pattern.columns.join(", "))}`,
  ];
  const bars = plot({
    ...{ width, height: barsHeight, margin: 0, marginLeft, marginTop: 22, marginBottom: 6, x, y: { axis: null } },
    marks: [
      Plot.barY(top, { x: nth, y: "rows", insetLeft: 14, insetRight: 14, insetTop: -1, ...filled("changed") }),
      Plot.text(top, { x: nth, y: "rows", text: ({ rows }) => number(rows), dy: -12 }),
    ],
  });
  const grid = top.flatMap((pattern, set) =>
    columns.map(([column], line) => ({ set, line, isIn: pattern.columns.includes(column) })),
  );
  const members = grid.filter(({ isIn }) => isIn);
  const dots = plot({
    ...{ width, height: dotsHeight, margin: 0, marginLeft, x },
    y: { ...y, tickFormat: (line: number) => names[line], tickSize: 0, label: null },
    marks: [
      Plot.dot(grid, { x: "set", y: "line", r: 6, ...filled("idle") }),
      Plot.line(members, { x: "set", y: "line", z: "set", strokeWidth: 2 }),
      Plot.dot(members, { x: "set", y: "line", r: 6, fill: "currentColor" }),
    ],
  });
  const totals = plot({
    ...{ width: totalsWidth, height: dotsHeight, margin: 0, marginLeft: 12, marginRight: 100, x: { axis: null } },
    y: { ...y, axis: null },
    marks: [
      Plot.barX(columns, { y: nth, x: "1", insetTop: 7, insetBottom: 7, insetRight: -1, ...filled("unchanged") }),
      Plot.text(columns, { y: nth, x: "1", text: ([, rows]) => number(rows), textAnchor: "start", dx: 8 }),
    ],
  });
  const [fullWidth, height] = [width + totalsWidth, barsHeight + dotsHeight + (leftOut > 0 ? LINE : 0)];
  const omission =
    leftOut > 0
      ? `<text x="12" y="${height - 6}">and ${counted(leftOut, "more changed column")}, not drawn</text>`
      : "";
  // A bar may be a pixel high, so the whole of its column takes the click.
  const targets = top.map(
    (pattern, set) =>
      `<rect data-filter="column=set-${set}" x="${marginLeft + set * step}" width="${step}" height="${barsHeight + dotsHeight}" fill-opacity="0"><title>${escapeMarkup(title(pattern))}</title></rect>`,
  );
  const drawn =
    top.length === 0
      ? '<text x="12" y="24">No row changed.</text>'
      : `${bars}<g transform="translate(0 ${barsHeight})">${dots}<g transform="translate(${width})">${totals}
<text x="12" y="-6" opacity="0.7">rows per column</text></g></g>${omission}${targets.join("")}`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${fullWidth}" height="${height}" viewBox="0 0 ${fullWidth} ${height}" fill="currentColor" font-family="system-ui, sans-serif" font-size="13"><rect class="paper" width="100%" height="100%" fill="#fff"/>${drawn}</svg>`;
}

export function upsetChart(result: Result): Html {
  const sets = result.change_patterns?.top.map(
    ({ columns, rows }) => `${columns.join(" and ")} in ${counted(rows, "row")}`,
  );
  return figure(`Columns that change together: ${sets?.join("; ")}`, upsetSvg(result));
}
