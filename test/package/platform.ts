// Uses the built command where systems differ: paths, shells, signals and locks. It needs git, and no server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { posixQuoted } from "../../adapters/shell.js";
import { COMMAND, runCommand, startCommand } from "../support/command.js";

const cwd = mkdtempSync(join(tmpdir(), "datadiff it's é "));
after(() => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 }));

function write(name: string, content: string): string {
  const path = join(cwd, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

async function datadiff(expected: number, ...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await runCommand(args, { cwd, env: { HOME: cwd, USERPROFILE: cwd } });
  assert.equal(status, expected, stdout + stderr);
  return stdout + stderr;
}

const old = write("old [1].csv", "id,v\r\n1,a\r\n2,b\r\n");
write("parts/1.csv", "id,v\n1,a\n");
write("parts/2.csv", "id,v\n2,c\n");

test("a path may be whole, a URL, under ~, a folder or a pattern", async () => {
  const sources = [
    join(cwd, "parts"),
    join("parts", "*.csv"),
    join("~", "parts"),
    pathToFileURL(join(cwd, "parts")).href,
  ];
  mkdirSync(join(cwd, "scratch"));
  for (const source of sources)
    assert.match(await datadiff(2, old, source, "-k", "id", "--temp-dir", "scratch"), /1 changed/);
  assert.deepEqual(readdirSync(join(cwd, "scratch")), []);
});

test("a snapshot replaces an earlier one, but never its source", async () => {
  mkdirSync(join(cwd, "kept"));
  const path = join("kept", "snapshot.parquet");
  for (const source of ["parts", old]) await datadiff(0, "snapshot", source, "-k", "id", "--out", path);
  await datadiff(0, "kept", old, "-k", "id");
  assert.match(await datadiff(1, "snapshot", path, "--out", join(cwd, path)), /would be overwritten/);
});

test("--on-change runs in the system's shell, and history lets runs take turns", async () => {
  write(
    "note it.cjs",
    'fs = require("fs"); fs.writeFileSync("noted", process.argv[2] + JSON.parse(fs.readFileSync(0)).rows.changed)',
  );
  const variable = process.platform === "win32" ? "%DATADIFF_RESULT%" : "$DATADIFF_RESULT";
  const comparison = [old, "parts", "-k", "id", "--history", "history"];
  await datadiff(2, "watch", ...comparison, "--cycles", "1", "--on-change", `node "note it.cjs" ${variable}`);
  assert.equal(readFileSync(join(cwd, "noted"), "utf8"), "different1");
  const outputs = await Promise.all([datadiff(2, ...comparison), datadiff(2, ...comparison)]);
  assert.doesNotMatch(outputs.join(), /Warning/);
  assert.match(await datadiff(0, "history", "--history", "history"), /different/i);
});

// Node on Windows cannot send a signal that another process may catch.
test("a signal stops a watch", { skip: process.platform === "win32" }, async () => {
  const { child, finished } = startCommand(["watch", old, old, "-k", "id", "--history", "stopped"], { cwd });
  await once(child.stdout, "readable");
  child.kill("SIGTERM");
  assert.equal((await finished).status, 0);
});

test("git shows an added and a changed file", () => {
  const program = [process.execPath, COMMAND].map(posixQuoted).join(" ");
  const settings = ["user.name=t", "user.email=t@example.com", `diff.datadiff.command=${program} git-diff -k id --`];
  const git = (...args: string[]) =>
    execFileSync("git", [...settings.flatMap((one) => ["-c", one]), ...args], {
      cwd: join(cwd, "repo"),
      encoding: "utf8",
    });
  write("repo/.gitattributes", "*.csv diff=datadiff -text\n");
  write("repo/b c.csv", "id,v\n1,a\n");
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "-m", "first");
  write("repo/a.csv", "id,v\n1,a\n");
  write("repo/b c.csv", "id,v\n1,b\n");
  git("add", ".");
  assert.match(git("diff", "--cached"), /new file mode.*\(1 added\).*b c\.csv.*\(1 changed\)/s);
});
