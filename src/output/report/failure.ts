import { existsSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { DiffError } from "../../../adapters/errors.js";
import type { OutputFormat } from "../../../conf/options.js";
import { writeWhole } from "../../runtime/write.js";
import { holdsReport, isForeign, isInside, isSameFile, type Target } from "./deliver.js";
import { FORMATS } from "./formats.js";

/** The paths that a run reads. Of a request that was not understood, they are a guess, and may not be all. */
export interface Inputs {
  readonly paths: readonly string[];
  readonly isGuess: boolean;
}

/** A source is never replaced. A file that may be one, as after `--out a.csv b.csv`, must be an earlier report. */
async function mayReplace(path: string, format: OutputFormat, { paths, isGuess }: Inputs): Promise<boolean> {
  if (isForeign(path) || paths.some((input) => isSameFile(input, path))) return false;
  const mayBeSource = isGuess || paths.some((input) => isInside(path, input));
  return !mayBeSource || !existsSync(path) || holdsReport(path, format);
}

async function tell(error: DiffError, { format, path, write }: Target, inputs: Inputs): Promise<void> {
  const failure = (await FORMATS[format].load()).drawFailure(error);
  const drawn = typeof failure === "string" ? Buffer.from(failure) : await buffer(failure);
  const isStream = path === undefined || statSync(path, { throwIfNoEntry: false })?.isFile() === false;
  if (isStream) return FORMATS[format].printsFailure && !inputs.isGuess ? write([String(drawn)]) : undefined;
  // A full disk or a read-only folder allows no temporary file, so the report is then overwritten in place.
  if (await mayReplace(path, format, inputs))
    await writeWhole(path, Readable.from(drawn)).catch(() => writeFile(path, drawn));
}

/** Puts an error in the place of each report, so that an earlier run's is not taken for this one's. */
export async function deliverFailure(error: DiffError, targets: readonly Target[], inputs: Inputs): Promise<void> {
  // The first failure is the one to report.
  for (const target of targets) await tell(error, target, inputs).catch(() => {});
}
