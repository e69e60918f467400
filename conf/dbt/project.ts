import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Settings } from "../request.js";
import { absolute, badProject, dbtVariable, nearest, readYaml, tableIn, textIn, varsIn, withEnvFile } from "./files.js";
import { type LastRun, type Manifest, readLastRun, readManifest } from "./manifest.js";
import type { DbtOptions } from "./options.js";
import { render, type Variables } from "./template.js";

const PROJECT_FILE = "dbt_project.yml";

export interface Project {
  readonly folder: string;
  readonly manifest: Manifest;
  readonly lastRun: LastRun | undefined;
  readonly variables: Variables;
  profileName(): string | undefined;
  /** What stands under `vars: data_diff:`, or only the keys that are named. */
  diffVars(...keys: string[]): Settings;
}

function findFolder(given: string | undefined): string {
  const start = absolute(given ?? ".");
  const path = given === undefined ? nearest(PROJECT_FILE, start) : join(start, PROJECT_FILE);
  if (path && existsSync(path)) return dirname(path);
  const remedy = "Run this inside a dbt project, or name its folder with --project-dir.";
  throw badProject(`There is no ${PROJECT_FILE} in ${start}${given ? "" : " or above it"}.`, remedy);
}

/** The project file and dev's artifacts. Only the settings that are used are rendered: hooks hold other Jinja. */
export function readProject(options: DbtOptions, given: NodeJS.ProcessEnv): Project {
  // dbt looks for `.env` from where it is started, which may well have been the project's folder.
  const ambient = withEnvFile(given, nearest(".env", absolute(".")));
  const folder = findFolder(options.projectDir ?? dbtVariable(ambient, "PROJECT_DIR"));
  const env = withEnvFile(ambient, join(folder, ".env"));
  const file = readYaml(join(folder, PROJECT_FILE));
  const varsFile = join(folder, "vars.yml");
  const declared = existsSync(varsFile) ? tableIn(readYaml(varsFile).vars) : {};
  const targetPath =
    options.targetPath ??
    dbtVariable(env, "TARGET_PATH") ??
    textIn(render(file["target-path"], `target-path in ${PROJECT_FILE}`, { env, vars: declared }));
  const artifacts = absolute(targetPath ?? "target", folder);
  const lastRun = readLastRun(artifacts);
  const variables = { env, vars: varsIn(lastRun?.args.vars) };
  // profiles.yml knows only --vars, and the project file those of vars.yml too.
  const inProject = { env, vars: { ...declared, ...variables.vars } };
  const vars = { ...tableIn(file.vars), ...declared };
  const diffVars = { ...tableIn(vars.data_diff), ...tableIn(tableIn(vars[String(file.name)]).data_diff) };
  return {
    folder,
    manifest: readManifest(artifacts, "Run dbt build first, or name the folder that it wrote to with --target-path."),
    lastRun,
    variables,
    profileName: () => textIn(render(file.profile, `profile in ${PROJECT_FILE}`, inProject)),
    diffVars(...keys) {
      const wanted = Object.entries(diffVars).filter(([key]) => keys.length === 0 || keys.includes(key));
      return tableIn(render(Object.fromEntries(wanted), "vars: data_diff:", inProject));
    },
  };
}
