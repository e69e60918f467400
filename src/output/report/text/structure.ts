import stringWidth from "string-width";
import type { AnyResult } from "../../../model/events.js";
import { visible } from "../escape.js";
import { findingsIn, structureSection } from "../structure.js";
import type { Style } from "./style.js";

/** A longer name pushes the rest of its own line along. */
const WIDEST = 28;

/** A line for each finding. None is cut, since the end of a definition is often where it differs. */
export function structureLines(result: AnyResult, style: Style): string[] {
  const paints = { removed: style.red, behind: style.red, added: style.green, changed: style.yellow };
  const { title, rows } = structureSection(result);
  const texts = rows.map((row) =>
    row.map((cell) => visible(typeof cell === "string" ? cell : Object.values(cell).join())),
  );
  const widths = (texts[0] ?? []).map((_, column) =>
    Math.min(
      WIDEST,
      texts.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? "")), 0),
    ),
  );
  const lines = findingsIn(result).map(({ change }, index) => {
    const cells = (texts[index] ?? []).map((text, column) => {
      const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(text)));
      return (column === widths.length - 3 && change !== "not_compared" ? paints[change](text) : text) + padding;
    });
    const line = `  ${cells.join("  ")}`.trimEnd();
    return change === "not_compared" ? style.dim(line) : line;
  });
  return style.section(title, lines);
}
