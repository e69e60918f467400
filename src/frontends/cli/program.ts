import { DiffError, hasCode, reasonOf } from "../../../adapters/errors.js";
import { Secrets } from "../../runtime/secrets.js";
import { EXIT } from "./command.js";
import { Console } from "./console.js";

/** How long a run gets to clean up after a fault, and a driver to let go after a failure. */
const GRACE_MS = 3000;

const fault = (cause: unknown) =>
  new DiffError("INTERNAL", {
    problem: `A driver or library failed unexpectedly: ${reasonOf(cause)}`,
    remedy: "Run it again. If it fails the same way, please report it, with the output of --debug.",
    cause,
  });

/** Runs a program's work with Ctrl-C handled, prints any error, and sets the exit code. */
export async function runProgram(args: readonly string[], work: (console: Console) => Promise<number>): Promise<void> {
  // Node 21 and later have this. Without it, pg loads all of fetch to learn where it runs, which slows every start.
  if (!("navigator" in globalThis)) Object.assign(globalThis, { navigator: { userAgent: "Node.js/20" } });
  const controller = new AbortController();
  // Once only, so that a second Ctrl-C ends the process at once.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"]) process.once(signal, () => controller.abort());
  const console = new Console(controller.signal);
  let hasFailed = false;
  function fail(error: unknown) {
    if (!hasFailed) console.fail(new Secrets().cleanse(error), args.includes("--debug") || args.includes("-d"));
    hasFailed = true;
    process.exitCode = EXIT.error;
    // A login that still waits for its server would hold the process for minutes.
    setTimeout(() => process.exit(), GRACE_MS).unref();
  }
  // A driver may throw from a socket's event, where no caller can catch it. The run stops as if cancelled, and cleans up.
  let stray: DiffError | undefined;
  let waiting: NodeJS.Timeout | undefined;
  let isRunning = true;
  process.on("uncaughtException", (error) => {
    stray ??= fault(error);
    controller.abort(stray);
    if (isRunning) waiting ??= setTimeout(fail, GRACE_MS, stray);
    else fail(stray);
  });
  // Until the work has finished, nothing may look like "same".
  process.exitCode = EXIT.error;
  try {
    const code = await work(console);
    if (stray) throw stray;
    process.exitCode = code;
  } catch (error) {
    // The run's own copy of the fault has its secrets hidden.
    fail(hasCode(error, "INTERNAL") ? error : (stray ?? error));
  } finally {
    isRunning = false;
    clearTimeout(waiting);
    console.close();
  }
}
