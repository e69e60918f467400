import { isDeepStrictEqual } from "node:util";
import { DiffError } from "../../../adapters/errors.js";
import { didYouMean } from "../../../adapters/names.js";
import { checkCombination } from "../../../conf/combinations.js";
import { parseRequest, type Request, type RunOptions, type Settings } from "../../../conf/request.js";
import { hasPattern, type Run, sheetPatternOf } from "../../../conf/tables.js";
import { zonesIn } from "../../../conf/zones.js";
import type { RunResult } from "../../model/result.js";
import { decideUncompared } from "../../model/verdict.js";
import { targetsOf } from "../../output/report/deliver.js";
import type { Runtime } from "../../runtime/runtime.js";
import { namedColumns, unmatched } from "../../source/applicable.js";
import { isBlank } from "../../source/blank.js";
import { openSides } from "../../source/open.js";
import { findAndReport, openComparer, type RunHooks } from "../execute.js";
import type { RecordedRun } from "../history/checks.js";
import { recordOf } from "../record.js";
import { compareMany, failedTable, type Job } from "./many.js";
import { type LeftOut, pairTables } from "./pair.js";
import { withViewFindings } from "./views.js";

/** A misspelled `--mask` would show what it was meant to hide, so such names are looked up before any scan. */
async function refuseUnknownColumns(runtime: Runtime, run: Request, jobs: readonly Job[]): Promise<void> {
  const requests = jobs.flatMap((job) => ("request" in job ? job.request : []));
  const sources = requests.flatMap((request) => request.sources);
  const seen = new Set<string>();
  const zoned = run.sources.flatMap(({ options }) => zonesIn(options.timezone).flatMap(([column]) => column ?? []));
  let names = [...namedColumns(run.options), ...zoned];
  // A catalog is cheaper to read than a file.
  for (const source of sources.toSorted((a, b) => Number("file" in a) - Number("file" in b))) {
    if (names.length === 0) return;
    const open = (some: Request["sources"], options = {}) => openSides(runtime, some, options).catch(() => []); // its own comparison will say why
    const alone = await open([source]);
    const own = alone.some(isBlank) && requests.find((request) => request.sources.includes(source));
    // A mask that only a blank side answers to would leave the other tables' values in the clear.
    const opened = own ? await open(own.sources, { ...own.options, ...(requests.length > 1 && { mask: [] }) }) : alone;
    // Blank sides take their names from the options, and so confirm none.
    const sides = opened.every(isBlank) ? [] : opened;
    for (const { name } of sides.flatMap(({ table }) => table.columns)) seen.add(name);
    names = unmatched(names, sides).filter((name) => !source.options.expr.some(([column]) => column === name));
  }
  const [unknown] = names;
  if (unknown === undefined || seen.size === 0) return;
  throw new DiffError("UNKNOWN_COLUMN", {
    problem: `None of the tables has a column "${unknown}".`,
    remedy: `${didYouMean(unknown, [...seen])}An option of the whole run must name a column of at least one table.`,
  });
}

/** What the runs left out, and the options of a run that has gaps: if possible, of one that fails on them. */
type Omissions = LeftOut & { terms?: RunOptions };

async function jobsOfRun(
  runtime: Runtime,
  { name, title, settings }: Run,
  request: Request,
  leftOut: Omissions,
): Promise<Job[]> {
  if (name !== undefined && !hasPattern(request)) return [{ name, request, tomlTable: ["run", name] }];
  checkCombination({ options: request.options, isPattern: true });
  const {
    jobs: paired,
    views,
    gaps,
  } = request.sources.some(sheetPatternOf)
    ? { jobs: await (await import("./sheets.js")).pairSheets(runtime, settings), views: [], gaps: [] }
    : await pairTables(runtime, settings);
  const jobs = await withViewFindings(runtime, request, paired);
  leftOut.views.push(...views);
  leftOut.gaps.push(...gaps.map((gap) => (name === undefined ? gap : { ...gap, source: `${name}/${gap.source}` })));
  if (gaps.length > 0 && !leftOut.terms?.failOn.includes("gaps")) leftOut.terms = request.options;
  await refuseUnknownColumns(runtime, request, jobs);
  return jobs.map((job) => ({
    ...("request" in job || job.gate ? job : decideUncompared(job, request.options)),
    name: name === undefined ? job.name : `${name}/${job.name}`,
    ...("request" in job && { tomlTable: ["run", name ?? title ?? "default", "tables", job.name] }),
  }));
}

/** Every table of these runs. Among several runs, one whose tables cannot be listed is a failed entry. It adds to `leftOut`. */
export async function jobsOf(
  runtime: Runtime,
  runs: readonly Run[],
  leftOut: Omissions = { views: [], gaps: [] },
): Promise<Job[]> {
  const jobs = runs.map((run) =>
    jobsOfRun(runtime, run, parseRequest(run.settings), leftOut).catch((error): Job[] => {
      if (run.name === undefined) throw error;
      return [failedTable(runtime, run.name, error)];
    }),
  );
  return (await Promise.all(jobs)).flat();
}

export const recordedRuns = (runs: readonly Run[]): RecordedRun[] =>
  runs.map(({ name, title, settings }) => ({
    ...parseRequest(settings),
    name: name ?? title,
    isOneOfSeveral: name !== undefined,
    tables: settings.tables,
  }));

/** A file that a run names for itself keeps an earlier verdict, which could be taken for this one. */
function unusedTargets({ name, options: own }: { name?: string; options: RunOptions }, shared: RunOptions): string[] {
  return (["out", "export", "resume"] as const)
    .filter((option) => name !== undefined && !isDeepStrictEqual(own[option], shared[option]))
    .filter((option) => own[option]?.length)
    .map(
      (option) =>
        `The run "${name}" has its own ${option}, which several runs share, so ${own[option]} was left as it was.`,
    );
}

/** Compares all the tables of these runs side by side. `options` are for what they share: reports and connections. */
export function executeRuns(runs: readonly Run[], options: RunOptions, hooks: RunHooks): Promise<RunResult> {
  const described = runs.map(({ name, settings }) => ({ name, tables: settings.tables, ...parseRequest(settings) }));
  const sources = described.flatMap((run) => run.sources);
  // Queries are logged without their literals if any table has a masked column.
  const ofTables = runs.flatMap(({ settings }) => Object.values((settings.tables ?? {}) as Record<string, Settings>));
  const mask = [...described.map((run) => run.options), ...ofTables].flatMap((own) => own?.mask ?? []).map(String);
  const sourceCount = Math.max(...described.map((run) => run.sources.length));
  const work = { options: { ...options, mask }, sources, sourceCount, runs: recordedRuns(runs) };
  return findAndReport(work, hooks, async (runtime, keepsAll) => {
    const startedAt = new Date();
    for (const notice of described.flatMap((run) => unusedTargets(run, options))) runtime.log("notice", notice);
    const leftOut: Omissions = { views: [], gaps: [] };
    const jobs = await jobsOf(runtime, runs, leftOut);
    const excluded = [...new Set([...described.flatMap((run) => run.options.excludeTables), ...leftOut.views])];
    checkCombination({
      options,
      formats: targetsOf(options, hooks.terminal)
        .concat(hooks.target ?? [])
        .map(({ format }) => format),
      shardedTarget: jobs.find((job) => "request" in job && job.request.sources[1]?.shards)?.name,
    });
    const tables = jobs.filter((job) => "request" in job || job.result === "error").length;
    const comparer = await openComparer(runtime, described, tables, keepsAll);
    const found = await compareMany(runtime, jobs, (job) => comparer.compare(job), leftOut);
    await comparer.close(found.result.result !== "error");
    const record = await recordOf(runtime, described, startedAt);
    return { ...found, result: { ...found.result, ...(excluded.length > 0 && { excluded_tables: excluded }), record } };
  });
}
