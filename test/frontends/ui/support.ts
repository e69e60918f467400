import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { COMMAND } from "../../support/command.js";

/** The built `datadiff ui`, once it has printed its address. Its scratch files and what it stores go to `folder` too. */
export async function startUi(folder: string, ...args: string[]) {
  const child = spawn(process.execPath, [COMMAND, "ui", ...args], {
    cwd: folder,
    env: { ...process.env, TMPDIR: folder, XDG_STATE_HOME: folder },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const closed = once(child, "close");
  const { value: address } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  return {
    url: new URL(address),
    /** Gives the exit code. */
    stop: async () => child.kill("SIGINT") && (await closed)[0],
  };
}

/** A page of its own for the calling test. */
export async function ownUi(folder: string, ...args: string[]) {
  const ui = await startUi(folder, ...args);
  onTestFinished(async () => void (await ui.stop()));
  return ui;
}

/** The last message of an action. */
export async function askAt(url: URL, action: string, question: object = {}) {
  const headers = { origin: url.origin, "content-type": "application/json" };
  const body = JSON.stringify({ sources: [], options: {}, ...question });
  const response = await fetch(new URL(`api/${action}`, url), { method: "POST", headers, body });
  return JSON.parse((await response.text()).trim().split("\n").at(-1));
}

export const button = (within, name, exact = false) => within.getByRole("button", { name, exact });
export const source = (page, side) => page.getByRole("group", { name: `Source ${side}` });

export function useUi(folder: string) {
  const ui = {} as Awaited<ReturnType<typeof startUi>>;
  beforeAll(async () => void Object.assign(ui, await startUi(folder)));
  afterAll(() => ui.stop());
  return ui;
}

export const file = (address: string, options = {}) => ({ kind: "file" as const, address, table: "", options });
export const table = (address: string, table: string, options = {}) => ({
  kind: "database" as const,
  address,
  table,
  options,
});
export const query = (address: string, code: string, options = {}) => ({
  ...table(address, code, options),
  kind: "query" as const,
});
