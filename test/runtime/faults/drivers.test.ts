import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runCommand } from "../../support/command.js";
import { useFolder } from "../../support/folder.js";

const folder = useFolder();

/** A driver that throws where no caller can catch it, never answers, and keeps the process alive. */
const driver = (throwing: string) => `exports.Connection = class extends require("node:events") {
  constructor(config) { super(); this.secret = config.authentication.options.password; }
  connect() { const error = new Error("Bad packet after " + this.secret); ${throwing}; }
}`;

test.each([
  ["an exception", "setImmediate(() => { throw error; })"],
  ["a rejection", "Promise.reject(error); setInterval(() => {}, 1000)"],
])("%s inside a driver is one error, in the report too, with no secret or scratch file", async (name, throwing) => {
  folder.write(`${name}/drivers/tedious/index.js`, driver(throwing));
  const file = folder.write(`${name}/scratch/a.csv`, "id\n1\n");
  const scratch = folder.path(`${name}/scratch`);
  const report = folder.path(`${name}/report.json`);
  const args = [file, "mssql://ada:correct-horse@127.0.0.1/shop", "orders", "--out", report, "--temp-dir", scratch];
  const { status, stderr } = await runCommand(args, { env: { NODE_PATH: folder.path(`${name}/drivers`) } });
  expect([status, readdirSync(scratch)]).toEqual([1, ["a.csv"]]);
  expect(stderr).toMatch(/^Error: A driver or library failed unexpectedly: Bad packet after \*\*\*\n.*--debug\.\n$/);
  expect(readFileSync(report, "utf8")).toContain("Bad packet after ***");
});
