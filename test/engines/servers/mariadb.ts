import { dirname, join } from "node:path";
import {
  execute,
  freePort,
  installedCopies,
  isRoot,
  LOOPBACK,
  onMysql,
  type Server,
  startDaemon,
} from "../../servers/index.js";
import { debianPackages } from "../../servers/programs.js";
import { inFolder, provide } from "./provide.js";

const PACKAGES = ["mariadb-server-core", "mariadb-client-core"];

const uriAt = (address: string) => `mariadb://root@${address}/mysql`;
const ready = (uri: string) => onMysql(uri, "select 1");

/** `settings` are further arguments of the server. */
export const startMariadb = (settings: readonly string[] = []): Promise<Server> =>
  inFolder(async (folder) => {
    const [installed] = installedCopies("mariadbd", ["/usr/sbin"]);
    const base = installed ? dirname(dirname(installed)) : await debianPackages("mariadb", PACKAGES);
    const machine = process.arch === "arm64" ? "aarch64-linux-gnu" : "x86_64-linux-gnu";
    const env = {
      ...process.env,
      LD_LIBRARY_PATH: [base, dirname(base)].map((top) => join(top, "lib", machine)).join(":"),
    };
    const common = [
      "--no-defaults",
      `--basedir=${base}`,
      `--datadir=${folder}`,
      // A server that starts deletes the temporary tables in this folder, whoever made them.
      `--tmpdir=${folder}`,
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
