import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { listNames } from "../../../adapters/names.js";
import type { VerdictChange } from "../../model/watch.js";
import { toJson, visible } from "../../output/report/escape.js";

const PATIENCE_SECONDS = 60;
const MOST_NAMED = 20;
const HAS_GROUPS = process.platform !== "win32";

/** Ends a shell and all that it started. */
function endAll(child: ChildProcess): void {
  if (!child.pid) return;
  try {
    if (HAS_GROUPS) process.kill(-child.pid, "SIGKILL");
    else
      execFileSync(`${process.env.SystemRoot}\\System32\\taskkill.exe`, ["/pid", `${child.pid}`, "/t", "/f"], {
        stdio: "ignore",
      });
  } catch {
    // It has just ended, which macOS reports as a lack of permission.
    child.kill("SIGKILL");
  }
}

/** Runs the user's shell command with a change's result on its input. It rejects unless the command exits with 0. */
export async function runOnChange(command: string, change: VerdictChange): Promise<void> {
  const tables = change.tables.map(({ name, from, to }) => `${name}: ${from} -> ${to}`);
  const env = {
    ...process.env,
    DATADIFF_RESULT: change.result,
    DATADIFF_EXIT_CODE: String(change.exit_code),
    DATADIFF_CHANGES: visible(listNames(tables, MOST_NAMED)),
    DATADIFF_CHANGE_ID: change.id,
  };
  // In a group of its own, Ctrl-C lets it finish, and the time limit ends all that it started.
  const child = spawn(command, {
    shell: true,
    env,
    detached: HAS_GROUPS,
    stdio: ["pipe", process.stderr, process.stderr],
  });
  child.stdin.on("error", () => {}).end(toJson(change.report));
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    endAll(child);
  }, PATIENCE_SECONDS * 1000);
  const [code, signal] = await once(child, "exit").finally(() => {
    clearTimeout(timer);
    child.stdin.destroy();
  });
  if (isLate) throw new Error(`--on-change took more than ${PATIENCE_SECONDS} s.`);
  if (code !== 0) throw new Error(`--on-change ${signal ? `was ended by ${signal}` : `exited with ${code}`}.`);
}
