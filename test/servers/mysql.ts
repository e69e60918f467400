import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onMysql } from "./clients.js";
import { type Daemon, freePort, LOOPBACK, startDaemon } from "./daemon.js";
import type { OwnServer, ServerOptions } from "./postgresql.js";
import { execute, findProgram, isRoot } from "./programs.js";

const SETTINGS = {
  "bind-address": LOOPBACK,
  mysqlx: "OFF",
  "max-connections": 300,
  "innodb-flush-log-at-trx-commit": 0,
  "innodb-doublewrite": 0,
  "innodb-flush-method": "nosync",
};

export async function startMysql({ settings, files = {} }: ServerOptions = {}): Promise<OwnServer> {
  const mysqld = await findProgram({
    name: "mysqld",
    conda: "mysql-server=8.4",
    folders: ["/usr/sbin"],
    version: /Ver [89]\.(?!.*MariaDB)/,
  });
  const data = mkdtempSync(join(tmpdir(), "datadiff-mysql-"));
  const port = await freePort();
  const socket = join(data, "mysql.sock");
  const base = [
    "--no-defaults",
    `--datadir=${data}`,
    ...(settings?.["log-bin"] ? [] : ["--skip-log-bin"]),
    ...(isRoot ? ["--user=root"] : []),
  ];
  const args = Object.entries({ ...SETTINGS, port, socket, ...settings }).map(([name, value]) => `--${name}=${value}`);
  // Through the socket, which a server that demands TLS still lets in.
  const ready = () => onMysql(`mysql://root@localhost/mysql?socketPath=${socket}`, "select 1");

  let daemon: Daemon | undefined;
  const crash = async () => daemon?.stop();
  async function restart() {
    await crash();
    daemon = await startDaemon(mysqld, [...base, ...args], { ready, cwd: data });
  }
  async function stop() {
    await crash();
    rmSync(data, { recursive: true, force: true });
  }

  try {
    await execute(mysqld, [...base, "--initialize-insecure", "--innodb-flush-method=nosync", "--innodb-doublewrite=0"]);
    for (const [name, content] of Object.entries(files)) writeFileSync(join(data, name), content, { mode: 0o600 });
    await restart();
  } catch (error) {
    await stop();
    throw error;
  }
  return { uri: `mysql://root@${LOOPBACK}:${port}/mysql`, port, crash, restart, stop };
}
