import { at } from "../../../adapters/errors.js";
import { isBuilt, isEphemeral, type Node, reach } from "../../../conf/dbt/manifest.js";
import type { DbtPlan, Model } from "../../../conf/dbt/plan.js";
import { comparesRows } from "../../model/mode.js";
import { type Exposure, type ModelFacts, type Result, type TableResult, wasCompared } from "../../model/result.js";

/** The planned models, each after all that it is built from, with the length of its longest chain of such. */
export function inDependencyOrder({ manifest, models }: DbtPlan): (Model & { depth: number })[] {
  const depths = new Map<string, number>();
  function depthOf(id: string): number {
    if (!depths.has(id)) {
      depths.set(id, 0); // dbt refuses a cycle only when it runs, so a parsed manifest may hold one
      const parents = manifest.parents(id).flatMap((parent) => manifest.nodes.get(parent) ?? []);
      depths.set(id, Math.max(0, ...parents.filter(isBuilt).map(({ unique_id }) => depthOf(unique_id) + 1)));
    }
    return depths.get(id) ?? 0;
  }
  return models.map((model) => ({ ...model, depth: depthOf(model.node.unique_id) })).sort((a, b) => a.depth - b.depth);
}

const exposureOf = ({ name, type, owner, url }: Node): Exposure => ({
  name,
  type: type ?? null,
  owner: owner?.name || [owner?.email ?? []].flat().join(", ") || null,
  url: url ?? null,
});

/** What the lineage says of each table of a run. `models` are in dependency order, and `tables` in the same. */
export function lineageOf(
  plan: DbtPlan,
  models: readonly Model[],
  tables: readonly TableResult[],
): Partial<ModelFacts>[] {
  const { manifest, nameOf, isModified } = plan;
  const nodesOf = (ids: Iterable<string>) => [...ids].flatMap((id) => manifest.nodes.get(id) ?? []);
  const results = new Map(models.map(({ node }, index) => [node.unique_id, at(tables, index)]));
  /** Equal totals or schemas do not show that a model's rows are the same. */
  function isSettled(id: string): boolean {
    const table = results.get(id);
    if (!table || !wasCompared(table)) return false;
    if (table.result === "different") return true;
    return table.result === "same" && comparesRows(table.settings.mode) && !mayPassOn(id, table);
  }
  /** Whether a column that was left out of a model's comparison differs in one that it is built from. */
  function mayPassOn(id: string, { ledger = [] }: Result): boolean {
    const unseen = ledger.flatMap(({ columns }) => columns.left_out.flatMap((some) => some.columns));
    return [...reach([id], manifest.parents)].some((parent) => {
      const table = results.get(parent);
      return table && wasCompared(table) && unseen.some((name) => Object.hasOwn(table.changed_columns, name));
    });
  }
  /** For each model that differs, those in which its differences start. */
  const origins = new Map<string, string[]>();

  function causesOf(node: Node): Pick<ModelFacts, "origin" | "inherits_from" | "unchecked_upstream"> {
    const parents = nodesOf(
      reach([node.unique_id], (id) => (id !== node.unique_id && isSettled(id) ? [] : manifest.parents(id))),
    );
    const unsettled = parents.filter((parent) => isBuilt(parent) && !isSettled(parent.unique_id));
    // An ephemeral or new model has no comparison, but its changed code has gone into this build.
    const edited = unsettled.filter((one) => isModified(one) && (isEphemeral(one) || results.has(one.unique_id)));
    const inherited = [
      ...new Set([...parents.flatMap(({ unique_id }) => origins.get(unique_id) ?? []), ...edited.map(nameOf)]),
    ];
    const origin = isModified(node) ? "code" : inherited.length > 0 ? "inherited" : "here";
    origins.set(node.unique_id, origin === "inherited" ? inherited : [...inherited, nameOf(node)]);
    const unchecked = origin === "here" ? unsettled.filter((one) => !isEphemeral(one)).map(nameOf) : [];
    return {
      origin,
      ...(inherited.length > 0 && { inherits_from: inherited }),
      ...(unchecked.length > 0 && { unchecked_upstream: unchecked }),
    };
  }

  return models.map(({ node }, index) => {
    const table = at(tables, index);
    const facts = { code_changed: isModified(node) };
    if (!wasCompared(table) || table.result !== "different") return facts;
    const fed = nodesOf(reach([node.unique_id], manifest.children));
    return {
      ...facts,
      ...causesOf(node),
      downstream: fed.filter(isBuilt).map(nameOf),
      exposures: fed.filter(({ resource_type }) => resource_type === "exposure").map(exposureOf),
    };
  });
}
