import { existsSync } from "node:fs";
import type { Settings } from "../request.js";
import { type Choice, chooseNodes } from "./choice.js";
import { absolute, dbtVariable, textIn } from "./files.js";
import { keysOf, type ModelKey } from "./keys.js";
import { isBuilt, type Manifest, type Node, readManifest, versionOf } from "./manifest.js";
import { settingsInMeta } from "./meta.js";
import { type DbtOptions, takeDbtOptions } from "./options.js";
import { findProd, relationOf } from "./prod.js";
import { readTarget } from "./profiles.js";
import { type Project, readProject } from "./project.js";
import { codeTest } from "./state.js";
import type { Relation, Target } from "./targets.js";
import type { DateWindow } from "./window.js";

/** What the project says of one model, seed or snapshot. */
export interface Model {
  readonly name: string;
  readonly node: Node;
  readonly dev: Relation;
  /** Absent if prod's manifest has no table for it. */
  readonly prod: Relation | undefined;
  readonly keys: readonly ModelKey[];
  /** Options from its `meta`, not yet checked. */
  readonly settings: Settings;
  /** The columns that may date its rows, the best first. */
  readonly windowColumns: readonly string[];
  /** Its status in the last run, if that did not build it. */
  readonly failure: string | undefined;
}

export interface DbtPlan extends Pick<Choice, "doubts" | "noModels"> {
  readonly manifest: Manifest;
  readonly models: readonly Model[];
  /** Whether prod's manifest says which tables exist. Otherwise only its catalog can. */
  readonly hasState: boolean;
  readonly prodSchema: string | undefined;
  readonly warnings: readonly string[];
  readonly window: DateWindow | undefined;
  nameOf(node: Node): string;
  /** Whether a node's code differs from prod's. Nothing, without prod's manifest. */
  isModified(node: Node): boolean | undefined;
  /** Reads profiles.yml, which planning alone does not need. */
  targets(): { dev: Target; prod: Target | undefined };
}

const FAILURES = ["error", "skipped", "fail", "runtime error", "partial success"];

/** Plain names, with the version where there is one, and with the package where two would clash. */
function namer({ nodes }: Manifest): DbtPlan["nameOf"] {
  const plain = (node: Node) => [node.name, versionOf(node) ?? []].flat().join(".");
  const uses = new Map<string, number>();
  for (const name of [...nodes.values()].filter(isBuilt).map(plain)) uses.set(name, (uses.get(name) ?? 0) + 1);
  return (node) => (uses.get(plain(node)) === 1 ? plain(node) : `${node.package_name}.${plain(node)}`);
}

function readState({ folder, variables }: Project, options: DbtOptions): Manifest | undefined {
  const isLocatedByFlags = options.prodSchema ?? options.prodDatabase ?? options.prodTarget;
  const given = options.state ?? (isLocatedByFlags ? undefined : dbtVariable(variables.env, "STATE"));
  if (given === undefined) return undefined;
  // dbt takes a relative path from the project's folder, and a shell from the current one.
  const path = [absolute(given), absolute(given, folder)].find(existsSync) ?? absolute(given);
  return readManifest(path, "Give --state the manifest.json that dbt wrote for prod, or its folder.");
}

/** The flags beat the project's `vars`. */
function windowOf(project: Project, options: DbtOptions): Pick<DbtOptions, "window" | "windowColumn"> {
  const vars = project.diffVars(...(options.window ? [] : ["window"]), "window_column");
  const [set] = takeDbtOptions({ window: textIn(vars.window), windowColumn: vars.window_column ?? undefined });
  return {
    window: options.window ?? set.window,
    windowColumn: options.windowColumn.length > 0 ? options.windowColumn : set.windowColumn,
  };
}

/** Works out which models to compare, and where, from the project's files alone. */
export function planDbt(options: DbtOptions, env: NodeJS.ProcessEnv = process.env): DbtPlan {
  const project = readProject(options, env);
  const { manifest, lastRun } = project;
  const state = readState(project, options);
  const prodTarget = options.prodTarget === undefined ? undefined : readTarget(project, options, options.prodTarget);
  const prod = findProd(project, options, state, prodTarget);

  const warnings: string[] = [];
  if (state?.path === manifest.path) warnings.push("--state names dev's own manifest, which dbt has written over.");
  for (const flag of ["empty", "sample"].filter((flag) => lastRun?.args[flag])) {
    warnings.push(`dbt last ran with --${flag}, so the tables that it built lack rows.`);
  }
  const { nodes, doubts, noModels, ...choice } = chooseNodes(project, options, state);
  warnings.push(...choice.warnings, ...doubts.map(({ detail }) => detail));

  const { window, windowColumn: windowColumns } = windowOf(project, options);
  if (!window && options.windowColumn.length > 0) warnings.push("--window-column had no effect without --window.");
  const nameOf = namer(manifest);
  const models = nodes.map((node): Model => {
    const name = nameOf(node);
    const { settings, windowColumn, unknown } = settingsInMeta(node);
    if (unknown.length > 0) warnings.push(`${name}: datadiff does not use ${unknown.join(", ")} in its meta.`);
    const failure = FAILURES.find((status) => status === lastRun?.statuses.get(node.unique_id));
    return {
      name,
      node,
      dev: relationOf(node),
      prod: prod.locate(node),
      keys: keysOf(node, manifest),
      settings,
      windowColumns: [windowColumn, textIn(node.config?.event_time), ...windowColumns].flatMap((one) => one ?? []),
      failure,
    };
  });
  return {
    manifest,
    models: models.sort((a, b) => (a.name < b.name ? -1 : 1)),
    hasState: state !== undefined,
    prodSchema: prod.schema,
    warnings,
    doubts,
    noModels,
    window,
    nameOf,
    isModified: state ? codeTest(manifest, state) : () => undefined,
    targets: () => ({ dev: readTarget(project, options), prod: prodTarget }),
  };
}
