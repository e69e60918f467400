import { asDiffError, at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import { isEphemeral } from "../../../conf/dbt/manifest.js";
import type { DbtPlan, Model } from "../../../conf/dbt/plan.js";
import { parseRunOptions, type Settings } from "../../../conf/request.js";
import { type Gap, type ModelFacts, type RunResult, type TableResult, wasCompared } from "../../model/result.js";
import { decideRun } from "../../model/verdict.js";
import type { Side } from "../../source/side.js";
import { findAndReport, openComparer, type RunHooks } from "../execute.js";
import { compareMany, type Job } from "../tables/many.js";
import { inDependencyOrder, lineageOf } from "./lineage.js";
import { openModel, requestFor, type Targets } from "./model.js";
import { checkNames } from "./names.js";
import { keyAdvice, suggestKey } from "./suggest-key.js";

/** A model's comparison, or the reason that it needs or allows none. */
function jobFor(model: Model, targets: Targets, flags: Settings): Job {
  const { name, failure } = model;
  if (isEphemeral(model.node)) return { name, result: "ephemeral" };
  if (failure) {
    const error = `dbt's last run did not build it (${failure}), so its table may be out of date.\nBuild it again.`;
    return { name, result: "error", error, code: "BAD_CONFIG" };
  }
  if (!model.prod) return { name, result: "new" };
  try {
    return { name, request: requestFor(model, model.prod, targets, flags) };
  } catch (thrown) {
    const { message, code } = asDiffError(thrown);
    return { name, result: "error", error: message, code };
  }
}

/** A window that misses every row would make any model the same. */
function windowGaps(tables: readonly TableResult[]): Gap[] {
  const limited = tables.filter(wasCompared).filter(({ dbt }) => dbt?.window_column);
  const empty = limited.filter(({ sources }) => sources.every(({ rows }) => rows === 0)).map(({ name }) => name);
  if (empty.length === 0) return [];
  const detail = `The window holds no row of ${listNames(empty)}. Check --window.`;
  return [{ kind: "selection", source: null, detail, ...(empty.length === limited.length && { inconclusive: true }) }];
}

/** A manifest that names another database than the target was written for some other target. */
function targetWarnings({ models }: DbtPlan, { dev }: Targets): string[] {
  const isElsewhere = (database: string | undefined) =>
    database && database.toLowerCase() !== dev.database?.toLowerCase();
  const named = models.map((model) => model.dev.database).find(isElsewhere);
  if (!named || !dev.isBoundToDatabase) return [];
  return [`dbt built dev in the database ${named}, but the target "${dev.name}" reads ${dev.database}. See --target.`];
}

/** Compares the planned models side by side, and writes the reports that the flags ask for. */
export function runDbt(
  plan: DbtPlan,
  flags: Settings,
  hooks: RunHooks,
  warn: (warning: string) => void,
): Promise<RunResult> {
  const options = parseRunOptions(flags);
  const targets = plan.models.length > 0 ? plan.targets() : undefined;
  for (const warning of targets ? targetWarnings(plan, targets) : []) warn(warning);
  const models = inDependencyOrder(plan);
  const jobs = targets ? models.map((model) => jobFor(model, targets, flags)) : [];
  const sources = jobs.find((job) => "request" in job)?.request.sources ?? [];
  const places = new Map(models.map(({ name }, index) => [name, index]));
  const learned = new Map<string, Partial<ModelFacts>>();
  const sides: Side[] = [];
  const { window } = plan;

  function withFacts(tables: readonly TableResult[]): TableResult[] {
    const lineage = lineageOf(plan, models, tables);
    return tables.map((table, index) => {
      const { node, depth } = at(models, index);
      return { ...table, dbt: { unique_id: node.unique_id, ...learned.get(table.name), depth, ...lineage[index] } };
    });
  }

  // A history knows the project by its databases, since the first model depends on the selection.
  const everyModel = sources.map((source) => ({ ...source, relation: { path: ["*"] } }));
  const runs = sources.length > 0 ? [{ name: "dbt", options, sources: everyModel }] : [];
  return findAndReport({ options, sources, runs }, hooks, async (runtime, keepsAll) => {
    const compared = jobs.flatMap((job) => ("request" in job ? { name: job.name, ...job.request } : []));
    const comparer = await openComparer(runtime, compared, compared.length, keepsAll);
    const { result, outcomes } = await compareMany(runtime, jobs, async ({ name, request }) => {
      const opened = await openModel(runtime, plan, at(models, places.get(name) ?? 0), request);
      if (!("request" in opened)) return opened;
      sides.push(...opened.sides);
      // A rebuilt view shows no sign of a write, so saved work is tied to the dbt run that built the models.
      const days = opened.windowColumn ? ` ${JSON.stringify([opened.windowColumn, window])}` : "";
      const found = await comparer.compare({
        name: `${name} ${plan.manifest.generatedAt}${days}`,
        request: opened.request,
      });
      const suggested = opened.lacksKey && "plan" in found ? await suggestKey(found) : undefined;
      const { warnings } = "plan" in found ? found.result : found;
      warnings.unshift(...opened.warnings, ...(suggested ? [keyAdvice(suggested)] : []));
      learned.set(name, { key_from: opened.key?.from, suggested_key: suggested, window_column: opened.windowColumn });
      return found;
    });
    await comparer.close(result.result !== "error");
    for (const warning of checkNames(plan, options, sides)) warn(warning);
    const gaps = plan.doubts.map((doubt): Gap => ({ kind: "selection", source: null, ...doubt }));
    const tables = withFacts(result.tables);
    const run = decideRun(tables, options, plan.noModels, [...gaps, ...windowGaps(tables)]);
    return { result: { ...run, ...(window && { window }) }, outcomes };
  });
}
