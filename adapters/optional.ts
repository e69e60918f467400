import { createRequire } from "node:module";
import manifest from "../package.json" with { type: "json" };
import { DiffError, reasonOf } from "./errors.js";

/** A driver that is not installed with datadiff: one of the optional peers in `package.json`. */
export type OptionalDriver = keyof typeof manifest.peerDependencies;

// Unlike `import`, this also looks in NODE_PATH, so drivers may be kept apart from datadiff.
const requireDriver = createRequire(import.meta.url);

/** A lean install also lacks some of the dependencies: the cloud SDKs. */
export type Package = OptionalDriver | keyof typeof manifest.dependencies;

const RANGES = { ...manifest.dependencies, ...manifest.peerDependencies };

/** The newest release of the line that datadiff is tested with. */
const releaseOf = (name: Package) => `${name}@${/(?<=~)\d+\.\d+|(0\.)?\d+/.exec(RANGES[name])?.[0]}`;

export const installCommand = (...names: Package[]): string => `npm install ${names.map(releaseOf).join(" ")}`;

function isMissing(name: Package): boolean {
  try {
    return !requireDriver.resolve(name);
  } catch {
    return true;
  }
}

/** Throws `MISSING_DRIVER` with one command that installs whichever of these packages are missing. */
export function requireInstalled(title: string, ...names: Package[]): void {
  const missing = names.filter(isMissing);
  if (missing.length === 0) return;
  const [noun, verb] = missing.length > 1 ? ["packages", "are"] : ["package", "is"];
  throw new DiffError("MISSING_DRIVER", {
    problem: `${title} needs the ${noun} ${missing.join(" and ")}, which ${verb} not installed.`,
    remedy: `Run: ${installCommand(...missing)}\nAdd --global if datadiff was installed that way.`,
  });
}

/** The file of an installed driver. Throws `MISSING_DRIVER` with the command that installs it. */
export function locateDriver(title: string, driver: OptionalDriver): string {
  requireInstalled(title, driver);
  return requireDriver.resolve(driver);
}

export const brokenDriver = (driver: OptionalDriver, cause: unknown): DiffError =>
  new DiffError("MISSING_DRIVER", {
    problem: `The package ${driver} is installed but does not load: ${reasonOf(cause)}`,
    remedy: `Remove it, and install it again with this version of Node: ${installCommand(driver)}`,
    cause,
  });

/** A driver's exports. The caller declares the part that it uses, so datadiff type-checks without the package. */
export function loadDriver<Exports>(title: string, driver: OptionalDriver): Exports {
  const path = locateDriver(title, driver);
  try {
    return requireDriver(path);
  } catch (cause) {
    throw brokenDriver(driver, cause);
  }
}
