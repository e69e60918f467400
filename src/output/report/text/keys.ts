import { argument } from "../../../../adapters/shell.js";
import { joinList } from "../../../../conf/option.js";
import type { KeySuggestions } from "../../../model/inspection.js";
import { counted } from "../../../model/words.js";
import { shellWord, visible } from "../escape.js";
import type { Screen } from "../report.js";
import { styleFor } from "./style.js";

/** The flag for a key, quoted for the list that it takes and then for a shell. */
export function keyFlag(columns: readonly string[]): string {
  const list = joinList(columns);
  // PowerShell would take a bare a,b for an array.
  return `-k ${process.platform === "win32" ? argument(list) : shellWord(list)}`;
}

export function keysText(found: KeySuggestions, screen: Screen): string {
  // A flag that was cut short could not be pasted.
  const style = styleFor({ ...screen, width: 1000 });
  const keys = found.keys.map((key, index) => [
    { text: keyFlag(key), paint: style.green },
    index < found.declared.length ? "declared" : "unique in every row",
  ]);
  const misses = found.near_misses.map(({ columns, duplicate_keys, duplicate_rows }) => [
    { text: keyFlag(columns), paint: style.yellow },
    `${counted(duplicate_keys, "duplicate key")}, in ${counted(duplicate_rows, "row")}`,
  ]);
  const notes = [
    ...(found.measures.length > 0 ? [`Left out as measures: ${found.measures.join(", ")}.`] : []),
    ...(found.exhaustive ? [] : ["Only the likeliest sets were tried. --columns narrows the search."]),
  ];
  const lines = [
    style.bold(visible(found.table)),
    counted(found.rows, "row"),
    ...style.section(
      "Keys",
      keys.length > 0 ? style.table(keys) : ["  None of up to three columns. --no-key compares whole rows."],
    ),
    ...style.section("Near misses", style.table(misses)),
    ...(notes.length > 0 ? ["", ...notes.map((note) => style.dim(visible(note)))] : []),
  ];
  return `${lines.join("\n")}\n`;
}
