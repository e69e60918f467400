import type { ColumnStats, Result } from "../../../model/result.js";
import { number } from "../../../model/words.js";
import { alertSection, statisticsSection, timeShift } from "../drift.js";
import { quotedIfUnclear, visible } from "../escape.js";
import type { Cell, Section } from "../sections.js";
import type { Style } from "./style.js";

const BLOCKS = "▁▂▃▄▅▆▇█";
const MOST_VALUES = 8;

export function sectionLines({ title, note, header, rows, figures }: Section, style: Style): string[] {
  if (rows.length === 0) return [];
  const text = (cell: Cell) =>
    typeof cell === "string"
      ? cell
      : "name" in cell
        ? cell.name
        : cell.value === null
          ? "NULL"
          : quotedIfUnclear(cell.value);
  const lines = style.table([style.header(header.map(text)), ...rows.map((row) => row.map(text))], figures);
  return style.section(visible(title), [...lines, ...(note ? [style.dim(`  ${visible(note)}`)] : [])]);
}

function valueRows({ column, categories, range_shift: shift }: ColumnStats): string[][] {
  const changes = (["appeared", "vanished"] as const).flatMap((change) => {
    const values = categories?.[change] ?? [];
    const rest = values.length > MOST_VALUES ? ` and ${number(values.length - MOST_VALUES)} more` : "";
    const listed = values.slice(0, MOST_VALUES).map((value) => JSON.stringify(value));
    return values.length > 0 ? [[column, `${change}: ${listed.join(", ")}${rest}`]] : [];
  });
  return shift?.min || shift?.max
    ? [[column, `starts ${timeShift(shift.min)}, ends ${timeShift(shift.max)}`]]
    : changes;
}

/** Each source's histogram in a line, all to one scale of shares. */
function shapeRows({ column, histogram }: ColumnStats): string[][] {
  const shares = Object.entries(histogram?.counts ?? {}).map(([source, counts]) => {
    const rows = counts.reduce((sum, count) => sum + count, 0);
    return { source, bins: counts.map((count) => count && count / rows) };
  });
  const most = Math.max(...shares.flatMap(({ bins }) => bins));
  return shares.map(({ source, bins }, side) => [
    side === 0 ? column : "",
    source,
    `│${bins.map((share) => BLOCKS[Math.ceil((BLOCKS.length * share) / most) - 1] ?? " ").join("")}│`,
  ]);
}

export const sanityLines = ({ sanity }: Result, style: Style): string[] =>
  sanity
    ? style.section(
        "Sanity check",
        sanity.length > 0 ? sanity.map(({ message }) => `  ${style.yellow(visible(message))}`) : ["  Nothing amiss."],
      )
    : [];

/** The alerts, what lies behind them, and every figure. */
export function driftLines(result: Result, style: Style): string[] {
  const { stats, drift_alerts = [] } = result;
  if (!stats) return [];
  const reshaped = stats.columns.filter(({ column }) =>
    drift_alerts.some((alert) => alert.column === column && alert.metric === "kl_divergence"),
  );
  return [
    ...sectionLines(alertSection(result), style),
    ...style.section("Distributions that changed", style.table(reshaped.flatMap(shapeRows))),
    ...style.section("Values and ranges", style.table(stats.columns.flatMap(valueRows))),
    ...sectionLines(statisticsSection(result), style),
  ];
}
