import { at, DiffError } from "../../adapters/errors.js";
import type { Workspace } from "../runtime/workspace.js";
import { fetchOnlyColumn } from "./fetch.js";
import { hashdiff } from "./hashdiff/hashdiff.js";
import { joindiff } from "./joindiff/joindiff.js";
import type { Plan } from "./plan/plan.js";
import { isOftenRespelled } from "./plan/respelling.js";
import type { PlannerOptions, Strategy } from "./strategy.js";

/** Planning a join of more columns takes longer than judging so few rows. */
const [WIDE_COLUMNS, FEW_ROWS] = [200, 1000];
/** Judging so many rows takes longer than hashing them. */
const MANY_ROWS = 50_000;

function choose(
  plan: Plan,
  options: PlannerOptions,
  isReusing: boolean,
): { algorithm: Strategy["algorithm"]; reason: string } {
  const { sides } = plan;
  const { link, dialect } = at(sides, 0);
  const isOneEngine = sides.every((side) => side.link === link);
  if (options.algorithm === "joindiff" && !isOneEngine) {
    throw new DiffError("USAGE", {
      problem: "joindiff needs every table in one database, and these are on different connections.",
      remedy: "Leave --algorithm out, or name one connection followed by both tables.",
    });
  }
  const unjoinable = fetchOnlyColumn(plan);
  if (unjoinable) return { algorithm: "hashdiff", reason: `since its engine cannot compare ${unjoinable.name}` };
  if (options.algorithm !== "auto") return { algorithm: options.algorithm, reason: "as asked" };
  if (!isOneEngine) return { algorithm: "hashdiff", reason: "since the tables are on different connections" };
  if (isReusing) return { algorithm: "hashdiff", reason: "to keep checksums" };
  if (options.bisectionFactor || options.bisectionThreshold)
    return { algorithm: "hashdiff", reason: "to bisect as asked" };
  if (!dialect.fullJoin) return { algorithm: "hashdiff", reason: "since this engine has no FULL JOIN" };
  if (plan.columns.length > WIDE_COLUMNS && sides.every(({ table }) => (table.exactRows ?? Infinity) <= FEW_ROWS)) {
    return { algorithm: "hashdiff", reason: "since the tables are short and very wide" };
  }
  const isGrouped = plan.key.length === 0 || sides.length > 2;
  const isLong = sides.some(({ table }) => (table.estimatedRows ?? 0) >= MANY_ROWS);
  if (isGrouped && isLong && dialect.cells?.respell && plan.columns.some(isOftenRespelled)) {
    return { algorithm: "hashdiff", reason: "since a join by grouping would match no other spelling of a value" };
  }
  return { algorithm: "joindiff", reason: "since one engine holds every table" };
}

/** A side may have no estimate of its own, or a stale one. */
function logInAhead({ sides }: Plan): void {
  if (sides.some(({ table }) => table.seekable.length === 0)) return;
  const rows = Math.max(...sides.map(({ table }) => table.estimatedRows ?? 0));
  for (const { link } of sides) link.logInFor(rows, Math.min(...sides.map((side) => side.link.threads)));
}

/** Looks at the tables' sizes and keys, and works out how to compare them. `keep` is as for the judge. */
export async function chooseStrategy(
  workspace: Workspace,
  plan: Plan,
  options: PlannerOptions,
  keep: number,
): Promise<Strategy> {
  if (!options.dryRun) logInAhead(plan);
  const stored =
    options.incremental && options.algorithm !== "joindiff"
      ? await (await import("./incremental/incremental.js")).openIncremental(
          workspace,
          plan,
          options.incremental,
          options.dryRun,
        )
      : undefined;
  const [reuse, unused] = stored && "warning" in stored ? [undefined, stored.warning] : [stored];
  const { algorithm, reason } = choose(plan, options, reuse !== undefined);
  const strategy = await (algorithm === "hashdiff"
    ? hashdiff(workspace, plan, options, reuse)
    : joindiff(workspace.scratch, plan, keep, options));
  return {
    ...strategy,
    notes: [`${algorithm}, ${reason}.`, ...strategy.notes, ...(reuse?.notes ?? [])],
    warnings: () => [...strategy.warnings(), ...(reuse?.warnings ?? []), ...(unused ? [unused] : [])],
    ...(reuse && { finish: (isWhole) => reuse.finish(isWhole), reused: () => reuse.reused() }),
  };
}
