import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Settings, usage } from "../request.js";
import { readJson, tableIn } from "./files.js";
import { type Manifest, type Node, reach, readLastRun } from "./manifest.js";

type Test = (node: Node) => boolean;

const LOCATION = ["database", "schema", "alias"];

/** The configuration as written, since a rendered one differs from target to target. */
const written = ({ unrendered_config = {} }: Node, keeps: (key: string) => boolean) =>
  Object.fromEntries(Object.entries(unrendered_config).filter(([key]) => keeps(key)));

// A seed has no code, and a model's checksum changes with its file's line ends.
const bodyOf = ({ raw_code, checksum }: Node) =>
  raw_code ? raw_code.replaceAll("\r\n", "\n").trim() : checksum?.checksum;

/** What defines each kind of node, besides its code and configuration. */
const DEFINED_BY: Readonly<Record<string, readonly string[]>> = {
  // The latest version is the one that a plain ref() reads.
  model: ["fqn", "latest_version", "access", "deprecation_date"],
  seed: ["fqn"],
  snapshot: ["fqn"],
  source: ["database", "schema", "identifier", "external"],
  function: ["arguments", "returns"],
  exposure: ["fqn", "type", "owner", "maturity", "url", "description", "label", "depends_on"],
  // Up to v9 a model could be built from a metric.
  metric: ["model", "calculation_method", "expression", "timestamp", "time_grains", "dimensions", "filters", "window"],
};

function definitionOf(node: Node): unknown[] {
  const fields: Settings = { access: "protected", ...node };
  // What one version of the manifest leaves out, the next writes as null.
  return (DEFINED_BY[node.resource_type] ?? []).map((field) => fields[field] ?? null);
}

/** The descriptions that dbt writes into the database. */
function persistedDocs({ config, description, columns = {} }: Node): unknown[] {
  const persists = tableIn(config?.persist_docs);
  const ofColumns = Object.entries(columns).map(([name, column]) => [name, column.description]);
  return [persists.relation ? description : null, persists.columns ? Object.fromEntries(ofColumns) : null];
}

/** Seeds over 1 MB, whose checksum is only their path on both sides. */
export const unhashedSeeds = (dev: Manifest, prod: Manifest): Node[] =>
  [...dev.nodes.values()].filter(
    ({ unique_id, checksum }) =>
      checksum?.name === "path" && isDeepStrictEqual(checksum, prod.nodes.get(unique_id)?.checksum),
  );

/** Changed macros, and those that call one. */
function changedMacros(dev: Manifest, prod: Manifest): Set<string> {
  const callers = new Map<string, string[]>();
  for (const [id, { depends_on }] of dev.macros) {
    for (const called of depends_on?.macros ?? []) callers.get(called)?.push(id) ?? callers.set(called, [id]);
  }
  const ids = new Set([...dev.macros.keys(), ...prod.macros.keys()]);
  const changed = [...ids].filter((id) => dev.macros.get(id)?.macro_sql !== prod.macros.get(id)?.macro_sql);
  return new Set([...changed, ...reach(changed, (id) => callers.get(id) ?? [])]);
}

/** What may follow `state:` in a selector. */
export function stateTests(dev: Manifest, prod: Manifest): Record<string, Test> {
  const macros = changedMacros(dev, prod);
  const isNew: Test = ({ unique_id }) => !prod.nodes.has(unique_id);
  const differsIn =
    (read: (node: Node) => unknown): Test =>
    (node) => {
      const old = prod.nodes.get(node.unique_id);
      return !old || !isDeepStrictEqual(read(node), read(old));
    };
  const changes = {
    "modified.body": differsIn(bodyOf),
    "modified.configs": differsIn((node) => written(node, (key) => ![...LOCATION, "tags", "group"].includes(key))),
    "modified.relation": differsIn((node) => written(node, (key) => LOCATION.includes(key))),
    "modified.contract": differsIn(({ contract }) => contract?.checksum ?? undefined),
    "modified.persisted_descriptions": differsIn(persistedDocs),
    "modified.macros": (node: Node) => node.depends_on?.macros?.some((id) => macros.has(id)) ?? false,
  };
  const tests = [...Object.values(changes), differsIn(definitionOf)];
  const modified: Test = (node) => tests.some((test) => test(node));
  return { modified, ...changes, new: isNew, old: (node) => !isNew(node), unmodified: (node) => !modified(node) };
}

/** Whether what builds a node has changed. Nothing, for a seed whose content cannot be told. */
export function codeTest(dev: Manifest, prod: Manifest): (node: Node) => boolean | undefined {
  const tests = stateTests(dev, prod);
  const unhashed = new Set(unhashedSeeds(dev, prod));
  return (node) =>
    ["body", "configs", "macros"].some((part) => tests[`modified.${part}`]?.(node)) ||
    (unhashed.has(node) ? undefined : false);
}

/** When each source last got rows, from the sources.json beside a manifest. Zero where dbt could not tell. */
function loadTimes({ path }: Manifest): Map<unknown, number> {
  const remedy = "Run dbt source freshness, for prod's artifacts and for dev's.";
  const results = [readJson(join(dirname(path), "sources.json"), remedy).results ?? []].flat().map(tableIn);
  return new Map(results.map(({ unique_id, max_loaded_at }) => [unique_id, Date.parse(String(max_loaded_at)) || 0]));
}

export function isFresher(dev: Manifest, prod: Manifest): Test {
  const [now, before] = [loadTimes(dev), loadTimes(prod)];
  return ({ unique_id }) => (now.get(unique_id) ?? 0) > (before.get(unique_id) ?? 0);
}

export function endedIn(status: string, prod: Manifest): Test {
  const run = readLastRun(dirname(prod.path));
  if (run) return ({ unique_id }) => run.statuses.get(unique_id) === status;
  throw usage(`result:${status} needs the run_results.json beside ${prod.path}.`, "Copy it there.");
}
