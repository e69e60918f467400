import { createReadStream, existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { basename, dirname, join as joinPath } from "node:path";
import { at } from "../../../adapters/errors.js";
import { join, name, sql } from "../../../adapters/sql.js";
import type { RunOptions, Source } from "../../../conf/request.js";
import type { Outcome } from "../../diff/outcome.js";
import { wasCompared } from "../../model/result.js";
import type { Scratch } from "../../runtime/scratch.js";
import { saveAsParquet } from "../../runtime/scratch.js";
import { makeFolder, writeWhole } from "../../runtime/write.js";
import { checkWritable, pathsOf } from "../report/deliver.js";
import { toJson } from "../report/escape.js";
import { upsetSvg } from "../report/html/charts.js";
import type { ReportInput } from "../report/listing.js";
import { listingsOf } from "../report/listing.js";
import { csvLine, csvQuery, distinctNames, type Sheet, withoutControls } from "./sheet.js";
import {
  bitmapSheet,
  changesSheet,
  columnsSheet,
  logSheet,
  oneSidedSheet,
  structureSheet,
  unchangedSheet,
} from "./sheets.js";
import { exportedIn, STALE, setAside, VERDICT_FILE } from "./stale.js";

/** A name that is safe as one part of a path on any system. */
const fileName = (wanted: string) =>
  wanted
    .replace(/[^\p{L}\p{N}._-]|^\.|\.$/gu, "_")
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)/i, "$1_")
    .slice(0, 60);

/** Refuses, before any scan, a folder that cannot be written. */
export async function prepareExport(folder: string): Promise<void> {
  await makeFolder(folder);
  checkWritable(joinPath(folder, "upset.svg"), []);
}

/** Writes a sheet to a scratch file, and gives its path. */
async function draft({ differences }: Outcome, sheet: Sheet, format: RunOptions["exportFormat"]): Promise<string> {
  const path = differences.scratch.path("export");
  if (format === "csv") {
    await writeWhole(
      path,
      (async function* () {
        yield csvLine(sheet.header);
        for await (const chunk of differences.streamed(csvQuery(sheet))) yield withoutControls(chunk);
      })(),
    );
    return path;
  }
  const cells = distinctNames(sheet.header).map((column, index) => sql`field_${index} as ${name(column)}`);
  const fields = sheet.cells.map((cell, index) => sql`${cell} as field_${index}`);
  const query = sql`select ${join(cells)} from (select ${join(fields)} ${sheet.from})`;
  await differences.scratch.run(saveAsParquet(query, path));
  return path;
}

/** Scratch files by the paths that they are to have. */
async function draftsOf(
  outcome: Outcome,
  folder: string,
  { exportFormat, includeUnchanged }: RunOptions,
): Promise<Map<string, string>> {
  const { result } = outcome;
  const drafts = new Map<string, string>();
  const pathOf = (stem: string) => joinPath(folder, `${stem}.${exportFormat}`);
  const add = async (stem: string, sheet: Sheet) => drafts.set(pathOf(stem), await draft(outcome, sheet, exportFormat));

  await add("changes", await changesSheet(outcome));
  const prefix = result.sources.length === 2 ? "only_in" : "unmatched_in";
  for (const [side, source] of distinctNames(result.sources.map((source) => fileName(source.name))).entries()) {
    await add(`${prefix}_${source}`, await oneSidedSheet(outcome, side));
  }
  if (includeUnchanged) await add("unchanged", await unchangedSheet(outcome));
  await add("bitmap", await bitmapSheet(outcome));
  await add("columns", columnsSheet(result));
  if (result.structure) await add("structure", structureSheet(result));
  const image = outcome.differences.scratch.path("svg");
  await writeFile(image, `${upsetSvg(result)}\n`);
  drafts.set(joinPath(folder, "upset.svg"), image);

  // Records add up from run to run, even within one second.
  let log = `log_${result.settings.started_at.replaceAll(":", "")}`;
  while (existsSync(pathOf(log))) log += "_";
  await add(
    log,
    logSheet(
      result,
      [...drafts.keys()].map((path) => basename(path)),
    ),
  );
  return drafts;
}

/** Writes the files of `--export`. None is replaced until all have been made. */
export async function writeExport(
  scratch: Scratch,
  findings: ReportInput,
  { options, sources }: { options: RunOptions; sources: readonly Source[] },
): Promise<void> {
  const { result } = findings;
  const root = options.export ?? "";
  const outcomes = listingsOf(findings).flatMap(({ outcome }) => outcome ?? []);
  const isRun = result.format === "datadiff.run";
  const uncompared = isRun ? result.tables.filter((table) => !wasCompared(table)) : [];
  const names = [...outcomes.map((outcome) => outcome.result), ...uncompared].map(({ name = "" }) => fileName(name));
  const folders = isRun
    ? distinctNames([VERDICT_FILE, ...names])
        .slice(1)
        .map((name) => joinPath(root, name))
    : [root];
  const drafts: [path: string, draft: string][] = [];
  for (const [index, outcome] of outcomes.entries())
    drafts.push(...(await draftsOf(outcome, at(folders, index), options)));
  const verdict = joinPath(root, VERDICT_FILE);
  if (isRun || existsSync(verdict)) {
    const scratchFile = scratch.path("json");
    await writeFile(scratchFile, toJson(result));
    drafts.push([verdict, scratchFile]);
  }
  for (const [path] of drafts) {
    await makeFolder(dirname(path));
    checkWritable(path, sources);
  }
  for (const [path, scratchFile] of drafts) {
    await writeWhole(path, createReadStream(scratchFile));
    await Promise.all([rm(scratchFile), rm(path + STALE, { force: true })]);
  }
  const written = new Set(drafts.map(([path]) => path));
  const earlier = (await Promise.all(folders.map(exportedIn))).flat().filter((path) => !written.has(path));
  await setAside(earlier, pathsOf(sources));
}
