import { checkCombination, ignoredOptions } from "../../../conf/combinations.js";
import type { Request } from "../../../conf/request.js";
import { analyze, typesAfterRows } from "../../analysis/analyze.js";
import { keyHint } from "../../analysis/profile/key-hint.js";
import type { Adapt } from "../../diff/find.js";
import { Differences } from "../../diff/judge/differences.js";
import { selectByAge, selectSample } from "../../diff/live/select.js";
import type { Outcome } from "../../diff/outcome.js";
import { makePlan, type Plan } from "../../diff/plan/plan.js";
import { diffRows, type RowDiff } from "../../diff/rows.js";
import { leavesChoice } from "../../diff/strategy.js";
import { MOST_KEYS } from "../../model/history.js";
import { maskResult } from "../../model/mask.js";
import { comparesRows } from "../../model/mode.js";
import { differingRows, type Result, type ResultSettings } from "../../model/result.js";
import { isNested } from "../../model/shape.js";
import { decide, type Undecided } from "../../model/verdict.js";
import { allFinished } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { applicable } from "../../source/applicable.js";
import { isBlank } from "../../source/blank.js";
import { headerWarnings, withHeaderAdvice } from "../../source/header-advice.js";
import { withLooseAdvice } from "../../source/loose-advice.js";
import { openSides } from "../../source/open.js";
import { assertUnchanged } from "../../source/side.js";
import { withSkippedLines } from "../../source/skipped-lines.js";
import { hostOf } from "../host.js";
import { buildResult, costSince } from "./result.js";

/** The sides of a request as they are to be compared, and the options that apply to them. */
export async function openRequest(runtime: Runtime, request: Request, isForPlan = false) {
  const { sources, options } = request;
  const isComputed = sources.some((source) => source.options.expr.length > 0 || source.options.timezone);
  const describeOnly = options.mode === "schema" && !options.sanityCheck && !isComputed;
  const mayCancel = isForPlan && comparesRows(options.mode) && leavesChoice(options) && !isComputed;
  const readsSomeColumns =
    isForPlan && options.columns.length + options.ignoreColumns.length > 0 && !isComputed && !options.fuzzyMap;
  const opened = await openSides(runtime, sources, { ...options, describeOnly, mayCancel, readsSomeColumns });
  const sides = isComputed
    ? await (await import("../../source/expressions.js")).transformSides(runtime.secrets, opened, request)
    : opened;
  // Empty arrays have no columns to hold the options' names against.
  if (sides.every(isBlank)) return { sides, ...applicable({ ...options, ignoreColumns: [] }, sides) };
  return { sides, ...(request.isOneOfMany ? applicable(options, sides) : { options, warnings: [] }) };
}

/** The plan for all rows, and the options as they were settled for these sides. */
export async function planRequest(runtime: Runtime, request: Request) {
  checkCombination(request);
  const { sides, ...given } = await openRequest(runtime, request, true);
  const confirm = (question: string) => runtime.confirm(question);
  const { options, warnings } = given.options.fuzzyMap
    ? await (await import("../../analysis/mapping.js")).withFuzzyMap(sides, given.options, confirm)
    : { options: given.options, warnings: [] };
  const plan = withHeaderAdvice(sides, options.key, () =>
    withLooseAdvice(sides, options, () =>
      makePlan(withSkippedLines(sides, options), { ...options, isOneOfMany: request.isOneOfMany }),
    ),
  );
  const used = [...plan.chosen, ...(plan.updateColumn ? [plan.updateColumn] : [])];
  const usedOn = (side: number) => used.flatMap(({ columns }) => columns[side]?.name ?? []);
  await allFinished(sides.map(async ({ table }, side) => table.fetchColumns?.(usedOn(side), runtime.signal)));
  const ofPaths =
    plan.paths.length > 0 && comparesRows(options.mode) && !options.dryRun
      ? await (await import("../../analysis/breakdown/known-paths.js")).checkPaths(plan, Boolean(request.isOneOfMany))
      : [];
  return {
    whole: {
      ...plan,
      warnings: [
        ...ignoredOptions(request),
        ...given.warnings,
        ...warnings,
        ...plan.warnings,
        ...ofPaths,
        ...headerWarnings(sides),
      ],
    },
    options,
  };
}

/** The verdict on what was found, and on the structure if that is asked for. */
export async function concluded(runtime: Runtime, request: Request, plan: Plan, found: Undecided): Promise<Result> {
  const open = (peer: Request) => openRequest(runtime, peer);
  const all = request.options.structure
    ? await (await import("./structure.js")).withStructure(found, plan, request, open)
    : found;
  return maskResult(decide(all, request.options), plan.masked);
}

function hostsOf({ secrets }: Runtime, { sources }: Request, { sides }: Plan): Pick<ResultSettings, "hosts"> {
  const hosts = sources.flatMap((source, side) => {
    const host = "database" in source && hostOf(source.database, sides[side]?.link);
    return host ? [[source.name, secrets.hide(host)]] : [];
  });
  return hosts.length > 0 ? { hosts: Object.fromEntries(hosts) } : {};
}

const differs = ({ tally }: RowDiff) => differingRows({ rows: tally }) > 0;

async function compareMetered(runtime: Runtime, request: Request, keepsAll: boolean, adapt?: Adapt): Promise<Outcome> {
  const startedAt = new Date();
  const { whole, options } = await planRequest(runtime, request);
  const aged = selectByAge(whole, options);
  const writeTable =
    options.materializeToTable &&
    (await (await import("../../output/materialize/write.js")).tableWriter(whole, options));
  const earlyAnalysis =
    !["rows", "totals"].includes(options.mode) || options.sanityCheck ? await analyze(aged.plan, options) : undefined;
  if (earlyAnalysis) assertUnchanged(whole.sides);

  const selection = comparesRows(options.mode) ? await selectSample(aged, options) : aged;
  const { plan } = selection;
  const breakdowns = () => import("../../analysis/breakdown/index.js");
  const books =
    plan.breakdown && (plan.breakdown.totals.length > 0 || options.mode === "totals")
      ? await (await breakdowns()).sumSides(runtime.scratch, plan, plan.breakdown)
      : undefined;
  const readsAll = keepsAll || writeTable || plan.breakdown || plan.columns.some(isNested);
  const keep = readsAll ? Infinity : Math.max(options.samples, runtime.embedded, options.history ? MOST_KEYS : 0);

  async function summary(rows?: RowDiff): Promise<Undecided> {
    const isDifferent = rows !== undefined && differs(rows);
    const analysis = earlyAnalysis ?? (isDifferent ? await typesAfterRows(plan, rows) : undefined);
    const hints = isDifferent && plan.key.length === 0 && !options.noKey ? await keyHint(plan) : [];
    return buildResult({ selection, diff: rows, analysis, hints, startedAt, cost: runtime.cost }, options);
  }
  async function explain(rows: RowDiff) {
    // A server takes a while to end a session that has read much, and can do so while the differences are explained.
    if (runtime.isSingle) for (const { link } of plan.sides) link.connection.logOutSpares?.();
    const [counted, causes, gathered] = await allFinished([
      summary(rows),
      rows.differences.verdicts && plan.sides.length === 2
        ? import("../../analysis/causes/index.js").then(({ findCauses }) => findCauses(plan, rows, options.summary))
        : {},
      differs(rows) ? breakdowns().then(({ gatherings }) => gatherings(plan, rows, options)) : [],
    ]);
    return { ...rows, found: { ...counted, ...causes }, gathered };
  }
  const rows = comparesRows(options.mode)
    ? await diffRows(runtime, selection, { ...options, keep, adapt }, explain)
    : undefined;
  const { found, gathered } = rows ?? { found: await summary(), gathered: [] };
  const explained =
    (rows && differs(rows)) || plan.breakdown
      ? await (await breakdowns()).explainWhere(found, { plan, diff: rows, books, gathered }, options)
      : found;
  const cost = { ...found.cost, ...costSince(startedAt, runtime.cost) };
  const settings = { ...explained.settings, ...hostsOf(runtime, request, plan) };
  const result = await concluded(runtime, request, plan, { ...explained, settings, cost });
  const outcome = {
    result,
    plan,
    whole,
    options,
    differences: rows?.differences ?? new Differences(runtime.scratch, plan),
    pending: rows?.pending?.differences,
    firstPass: rows?.firstPass,
  };
  if (writeTable) result.warnings.push(...(await writeTable(outcome)));
  return outcome;
}

/** One comparison, from request to result. `keepsAll` is for a reader that wants every difference, not the first few. */
export const compare = (runtime: Runtime, request: Request, keepsAll: boolean, adapt?: Adapt): Promise<Outcome> =>
  runtime.metered(() => compareMetered(runtime, request, keepsAll, adapt));
