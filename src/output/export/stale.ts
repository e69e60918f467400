import { existsSync } from "node:fs";
import { readdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DiffError } from "../../../adapters/errors.js";
import { isSameFile } from "../report/deliver.js";
import { jsonReport } from "../report/formats.js";

/** What the folders of a run's tables cannot say: the verdict on the whole, or a failure. */
export const VERDICT_FILE = "verdict.json";
export const STALE = ".stale";

const EXPORTED = /^((changes|unchanged|bitmap|columns|structure|(only|unmatched)_in_.+)\.(csv|parquet)|upset\.svg)$/;
const LOG = /^log_\d{4}-\d\d-\d\dT\d{6}Z_*\.(csv|parquet)$/;

/** The files that earlier exports left in a folder, less their logs, which are dated. */
export async function exportedIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.some((name) => LOG.test(name))
    ? names.filter((name) => EXPORTED.test(name)).map((name) => join(folder, name))
    : [];
}

/** Renames files so that no reader takes them for this run's. A source among them stays. */
export async function setAside(paths: readonly string[], inputs: readonly string[]): Promise<void> {
  for (const path of paths) if (!inputs.some((input) => isSameFile(input, path))) await rename(path, path + STALE);
}

/** Sets aside the earlier export in a folder, and leaves the error in its place. */
export async function exportFailure(error: DiffError, folder: string, inputs: readonly string[]): Promise<void> {
  const folders = [folder, ...(await readdir(folder)).map((name) => join(folder, name))];
  const earlier = (await Promise.all(folders.map(exportedIn))).flat();
  await setAside(earlier, inputs);
  const verdict = join(folder, VERDICT_FILE);
  if (inputs.some((input) => isSameFile(input, verdict))) return;
  if (earlier.length > 0 || existsSync(verdict)) await writeFile(verdict, jsonReport.drawFailure(error));
}
