import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  CACHE,
  execute,
  freePort,
  installedCopies,
  isRoot,
  LOOPBACK,
  onMysql,
  type Server,
  startDaemon,
  Unavailable,
} from "../../servers/index.js";
import { inFolder, provide } from "./provide.js";

const PACKAGES = ["mariadb-server-core", "mariadb-client-core"];

/** Unpacks Debian's packages into the cache, with package lists of its own, so nothing on the system changes. */
async function unpack(): Promise<string> {
  const root = join(CACHE, "mariadb");
  if (existsSync(root)) return join(root, "usr");
  const work = `${root}.${process.pid}`;
  for (const inner of ["lists", "archives"]) mkdirSync(join(work, inner, "partial"), { recursive: true });
  const own = [`Dir::State::Lists=${work}/lists`, `Dir::Cache=${work}`, "Debug::NoLocking=1"].flatMap((option) => [
    "-o",
    option,
  ]);
  try {
    await execute("apt-get", [...own, "update"]);
    await execute("apt-get", [...own, "install", "--download-only", "--no-install-recommends", "--yes", ...PACKAGES]);
    for (const file of readdirSync(join(work, "archives")).filter((name) => name.endsWith(".deb"))) {
      await execute("dpkg", ["--extract", join("archives", file), "root"], { cwd: work });
    }
    renameSync(join(work, "root"), root);
  } catch (error) {
    throw new Unavailable(`No MariaDB server is installed, and apt-get could not fetch one: ${error}`);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  return join(root, "usr");
}

const uriAt = (address: string) => `mariadb://root@${address}/mysql`;
const ready = (uri: string) => onMysql(uri, "select 1");

/** `settings` are further arguments of the server. */
export const startMariadb = (settings: readonly string[] = []): Promise<Server> =>
  inFolder(async (folder) => {
    const [installed] = installedCopies("mariadbd", ["/usr/sbin"]);
    const base = installed ? dirname(dirname(installed)) : await unpack();
    const machine = process.arch === "arm64" ? "aarch64-linux-gnu" : "x86_64-linux-gnu";
    const env = {
      ...process.env,
      LD_LIBRARY_PATH: [base, dirname(base)].map((top) => join(top, "lib", machine)).join(":"),
    };
    const common = [
      "--no-defaults",
      `--basedir=${base}`,
      `--datadir=${folder}`,
      "--skip-name-resolve",
      "--innodb-flush-method=nosync",
    ];
    await execute(join(base, "bin", "mariadb-install-db"), [...common, "--auth-root-authentication-method=normal"], {
      env,
    });
    const port = await freePort();
    const uri = uriAt(`${LOOPBACK}:${port}`);
    const own = [
      `--socket=${folder}/socket`,
      `--port=${port}`,
      `--bind-address=${LOOPBACK}`,
      ...(isRoot ? ["--user=root"] : []),
    ];
    const daemon = await startDaemon(installed ?? join(base, "sbin", "mariadbd"), [...common, ...own, ...settings], {
      env,
      ready: () => ready(uri),
    });
    return { uri, daemon };
  });

export const provideMariadb = () => provide({ service: "mariadb", port: 3306, uriAt, ready }, startMariadb);
