import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onPostgres } from "./clients.js";
import { type Daemon, freePort, LOOPBACK, type Server, startDaemon } from "./daemon.js";
import { execute, findProgram, isRoot } from "./programs.js";

export interface ServerOptions {
  /** The server's own settings, by its own names. */
  readonly settings?: Readonly<Record<string, string | number>>;
  /** Written into the data folder before the start, by name: certificates, or a `pg_hba.conf`. */
  readonly files?: Readonly<Record<string, string>>;
}

/** A server that this process runs, so a test may also crash it. */
export interface OwnServer extends Server {
  readonly port: number;
  /** Ends the process at once and keeps the data. */
  crash(): Promise<void>;
  restart(): Promise<void>;
}

const NOBODY = 65534;
const owner = isRoot ? { uid: NOBODY, gid: NOBODY } : {};

const DEBIAN = "/usr/lib/postgresql";
const debianFolders = () =>
  (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN, version, "bin"));

export async function startPostgres({
  settings,
  files = {},
  replicaOf,
  major,
}: ServerOptions & { readonly replicaOf?: Server; readonly major?: number } = {}): Promise<OwnServer> {
  const postgres = await findProgram({
    name: "postgres",
    conda: `postgresql=${major ?? 17}`,
    folders: debianFolders(),
    version: major ? new RegExp(`\\) ${major}\\b`) : /\) (1[5-9]|[2-9]\d)/,
  });
  const data = mkdtempSync(join(tmpdir(), "datadiff-postgresql-"));
  const giveAway = (path: string) => isRoot && chownSync(path, NOBODY, NOBODY);
  const options = { ...owner, cwd: data, env: { ...process.env, HOME: data } };
  const tool = (name: string, ...args: string[]) =>
    execute(join(dirname(realpathSync(postgres)), name), ["--pgdata", data, "--no-sync", ...args], options);

  const port = await freePort();
  const uri = `postgresql://postgres@${LOOPBACK}:${port}/postgres`;
  const all = { port, listen_addresses: LOOPBACK, unix_socket_directories: data, fsync: "off", max_connections: 300 };
  const args = Object.entries({ ...all, ...settings }).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  // Through the socket, which a server that demands TLS or a password over TCP still lets in.
  const ready = () => onPostgres(`postgresql://postgres@${encodeURIComponent(data)}:${port}/postgres`, "select 1");

  let daemon: Daemon | undefined;
  const crash = async () => daemon?.stop();
  async function restart() {
    await crash();
    daemon = await startDaemon(postgres, ["-D", data, ...args], { ...options, ready, stopSignal: "SIGQUIT" });
  }
  async function stop() {
    await crash();
    rmSync(data, { recursive: true, force: true });
  }

  try {
    giveAway(data);
    if (replicaOf) await tool("pg_basebackup", "--dbname", replicaOf.uri, "--write-recovery-conf", "--checkpoint=fast");
    else await tool("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C");
    for (const [name, content] of Object.entries(files)) {
      writeFileSync(join(data, name), content, { mode: 0o600 });
      giveAway(join(data, name));
    }
    await restart();
  } catch (error) {
    await stop();
    throw error;
  }
  return { uri, port, crash, restart, stop };
}
