import { createReadStream } from "node:fs";
import { OUTPUT_FORMATS, type OutputFormat } from "../../../conf/options.js";
import { parseRunOptions } from "../../../conf/request.js";
import { deliver, PAGE, type Target } from "../../output/report/deliver.js";
import { FORMATS } from "../../output/report/formats.js";
import { redraw } from "../../workflows/redraw.js";
import { type Explorable, savedReport } from "./explore.js";

/** A repair script needs the tables themselves, which the events do not hold. */
export const formatsFor = (hasRows: boolean): OutputFormat[] =>
  OUTPUT_FORMATS.filter((format) => format !== "sql" && (hasRows || format === "jsonl" || !FORMATS[format].listsAll));

export const fileNameOf = (format: OutputFormat): string => `datadiff${FORMATS[format].extensions[0]}`;

/** Draws a report of a kept run. */
export function download(run: Explorable, format: OutputFormat, write: Target["write"], signal: AbortSignal) {
  const target = { format, screen: PAGE, write };
  if (format === "jsonl") return write(createReadStream(run.events, "utf8"));
  if (format === "html") return savedReport(run, write, signal);
  if (FORMATS[format].listsAll) return redraw(run.events, parseRunOptions({}), {}, { signal, target });
  return deliver({ result: run.result, outcomes: [] }, [target]);
}
