import { execFile } from "node:child_process";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";

export const execute = promisify(execFile);

export const isRoot = process.getuid?.() === 0;

/** A server that this machine cannot provide. Its tests are skipped with the message, or fail under CI=true. */
export class Unavailable extends Error {}

// PostgreSQL will not run as root, and the user it runs as instead cannot read root's home.
export const CACHE =
  process.env.DATADIFF_TEST_PROGRAMS ??
  (isRoot ? "/var/cache/datadiff-test" : join(homedir(), ".cache", "datadiff-test"));

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Every copy of a program on the PATH, then in the further folders. */
export const installedCopies = (name: string, folders: readonly string[] = []): string[] =>
  [...(process.env.PATH ?? "").split(delimiter), ...folders].map((folder) => join(folder, name)).filter(isExecutable);

function isHeld(lock: string): boolean {
  try {
    return process.kill(Number(readlinkSync(lock)), 0);
  } catch {
    return false;
  }
}

/** Test files run side by side, and two of them may want the same package. */
export async function exclusively(lock: string, work: () => Promise<void>): Promise<void> {
  for (;;) {
    try {
      symlinkSync(String(process.pid), lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      if (isHeld(lock)) await delay(200);
      else rmSync(lock, { force: true });
    }
  }
  await work().finally(() => rmSync(lock, { force: true }));
}

/** The folder of a conda-forge environment with these packages, such as `postgresql=17`. It is installed once and kept. */
export async function condaEnvironment(...packages: string[]): Promise<string> {
  const prefix = join(CACHE, packages.join("+").replace(/[^\w.+-]+/g, "-"));
  const finished = join(prefix, ".installed");
  if (existsSync(finished)) return prefix;
  const [micromamba] = installedCopies("micromamba");
  if (!micromamba) throw new Unavailable(`there is no micromamba to install ${packages.join(" and ")}`);
  mkdirSync(CACHE, { recursive: true });
  await exclusively(`${prefix}.lock`, async () => {
    if (existsSync(finished)) return;
    rmSync(prefix, { recursive: true, force: true });
    console.error(`Installing ${packages.join(" and ")} from conda-forge into ${prefix}`);
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await execute(micromamba, ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages], {
      maxBuffer: 1 << 26,
    }).catch((error) => {
      throw new Unavailable(`micromamba could not install ${packages.join(" and ")}: ${error.stderr || error.message}`);
    });
    writeFileSync(finished, "");
  });
  return prefix;
}

/** Unpacks Debian's packages into the cache, with package lists of its own, so nothing on the system changes. Gives their `usr`. */
export async function debianPackages(name: string, packages: readonly string[]): Promise<string> {
  const root = join(CACHE, name);
  if (existsSync(root)) return join(root, "usr");
  const work = `${root}.${process.pid}`;
  for (const inner of ["lists", "archives"]) mkdirSync(join(work, inner, "partial"), { recursive: true });
  const own = [`Dir::State::Lists=${work}/lists`, `Dir::Cache=${work}`, "Debug::NoLocking=1"].flatMap((option) => [
    "-o",
    option,
  ]);
  try {
    await execute("apt-get", [...own, "update"]);
    await execute("apt-get", [...own, "install", "--download-only", "--no-install-recommends", "--yes", ...packages]);
    for (const file of readdirSync(join(work, "archives")).filter((name) => name.endsWith(".deb"))) {
      await execute("dpkg", ["--extract", join("archives", file), "root"], { cwd: work });
    }
    renameSync(join(work, "root"), root);
  } catch (error) {
    throw new Unavailable(`No ${name} is installed, and apt-get could not fetch it: ${error}`);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  return join(root, "usr");
}

/** The folder of the commands of an npm package, such as `azurite@3.35.0`, that is too big to be a dependency. */
export async function npmCommands(spec: string): Promise<string> {
  const prefix = join(CACHE, spec.replace(/[^\w.+-]+/g, "-"));
  const finished = join(prefix, ".installed");
  mkdirSync(CACHE, { recursive: true });
  await exclusively(`${prefix}.lock`, async () => {
    if (existsSync(finished)) return;
    console.error(`Installing ${spec} into ${prefix}`);
    await execute("npm", ["install", "--prefix", prefix, "--no-audit", "--no-fund", "--ignore-scripts", spec]);
    writeFileSync(finished, "");
  });
  return join(prefix, "node_modules", ".bin");
}

export interface Program {
  readonly name: string;
  /** The conda-forge package that has it in `bin`. */
  readonly conda: string;
  /** Where to look besides the PATH. */
  readonly folders?: readonly string[];
  /** What `--version` must print for an installed copy to serve. */
  readonly version?: RegExp;
}

/** The path of a program: an installed copy, else conda-forge's. */
export async function findProgram({ name, conda, folders, version }: Program): Promise<string> {
  for (const path of installedCopies(name, folders)) {
    if (!version) return path;
    const { stdout } = await execute(path, ["--version"]).catch(() => ({ stdout: "" }));
    if (version.test(stdout)) return path;
  }
  const prefix = await condaEnvironment(conda).catch((error) => {
    throw error instanceof Unavailable
      ? new Unavailable(`no suitable ${name} is installed, and ${error.message}`)
      : error;
  });
  return join(prefix, "bin", name);
}
