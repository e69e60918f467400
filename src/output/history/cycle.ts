import { listNames } from "../../../adapters/names.js";
import { headline } from "../../model/headline.js";
import type { Cycle } from "../../model/watch.js";
import { safeJson, visible } from "../report/escape.js";
import { worstFirst } from "../report/words.js";

function summaryOf({ report }: Cycle): string {
  if (report.format === "datadiff.error") return `Error: ${report.error.split("\n")[0]}`;
  if (report.format === "datadiff.result") return headline(report);
  const troubled = worstFirst(report.tables).filter(({ result }) => result !== "same");
  const names = troubled.map(({ name, result }) => `${name} (${result})`);
  return troubled.length > 0 ? `${headline(report)} See ${listNames(names, 5)}.` : headline(report);
}

/** A cycle's line of the log. It holds no value of any row. */
export const cycleText = (cycle: Cycle): string =>
  `${cycle.started_at} cycle ${cycle.cycle} (${cycle.seconds.toFixed(2)} s) ${visible(summaryOf(cycle))}\n`;

export const cycleJson = (cycle: Cycle): string =>
  `${safeJson(JSON.stringify({ format: "datadiff.cycle", version: 1, ...cycle }))}\n`;
