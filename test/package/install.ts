// Installs the package outside the checkout and uses it as its users would. A thorough run adds the lean install and a git URL.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { findProgram } from "../servers/programs.js";
import { isThorough } from "../support/thorough.js";

const NEWEST_LTS = 26;
const MOST_LEAN_BYTES = 130e6;

const TYPES = "@types/node@20";

const USE = `import { type Result, diff, toMarkdown } from "datadiff";
import type { Dialect } from "datadiff/adapter";

export type Spelling = Dialect["text"];
const result: Result = await diff({ sources: ["a.csv", { path: "b.csv" }], key: ["id"] });
const changed: number = result.rows.changed;
// @ts-expect-error An unknown option does not compile.
export const misspelt = () => diff({ sources: [], keyz: [] });
console.log(changed, typeof toMarkdown);
`;

const checkout = resolve(".");
const root = mkdtempSync(join(tmpdir(), "datadiff-package-"));
// npm's own variables would point a nested npm back at the checkout, and no test may reach a real account.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_package|npm_config_local|azure_)/i.test(name)),
);

/** Gives standard output, or the error of a run that is to fail. */
function run(cwd: string, expected: number, program: string, ...args: string[]): string {
  const shell = process.platform === "win32" && /^np[mx]$/.test(program);
  const words = shell ? args.map((arg) => `"${arg}"`) : args;
  const { status, stdout, stderr } = spawnSync(program, words, { cwd, env, shell, encoding: "utf8" });
  assert.equal(status, expected, `${program} ${args.join(" ")}\n${stdout}${stderr}`);
  return expected === 1 ? stderr : stdout;
}

const install = (folder: string, ...packages: string[]) =>
  run(folder, 0, "npm", "install", "--no-audit", "--no-fund", ...packages);

const COMMAND = join("node_modules", "datadiff", "dist", "datadiff.js");
const datadiff = (folder: string, expected: number, ...args: string[]) =>
  run(folder, expected, process.execPath, COMMAND, ...args);

function installed(name: string, ...packages: string[]): string {
  const folder = join(root, name);
  mkdirSync(folder);
  const files = {
    "package.json": '{"type":"module"}',
    "a.csv": "id,v\n1,a\n2,b\n",
    "b.csv": "id,v\n1,a\n2,c\n",
    "use.ts": USE,
  };
  for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content);
  install(folder, ...packages);
  return folder;
}

function use(folder: string): void {
  const contents = readdirSync(join(folder, "node_modules", "datadiff")).filter((name) => name !== "node_modules");
  assert.deepEqual(contents.sort(), ["LICENSE", "README.md", "dist", "package.json"]);
  assert.match(
    run(
      folder,
      2,
      "npx",
      "--no",
      "--",
      "datadiff",
      "a.csv",
      "b.csv",
      "-k",
      "id",
      "--out",
      "r.html",
      "--export",
      "rows",
    ),
    /^Different: 1 of 2/,
  );
  assert.match(readFileSync(join(folder, "r.html"), "utf8"), /<title>Different.*<script/s);
  assert.match(readFileSync(join(folder, "rows", "upset.svg"), "utf8"), /<circle/);
  const notices = readFileSync(join(folder, "node_modules", "datadiff", "dist", "THIRD-PARTY-NOTICES.txt"), "utf8");
  // Bundled in the commands, in the web page, and inside another package's own bundle.
  for (const name of ["mysql2", "preact", "htmlparser2"])
    assert.match(notices, new RegExp(`^${name} [\\d.]+ \\(MIT\\)\\n\\n[^=]*Copyright`, "m"));
  const rows = (value: string) => `(select 1 as id, '${value}' as v)`;
  const lines = run(folder, 0, "npx", "--no", "--", "data-diff", "duckdb://:memory:", rows("a"), rows("b"), "-c", "v");
  assert.equal(lines, "- 1, a\n+ 1, b\n");
  const tsc = join(checkout, "node_modules", "typescript", "bin", "tsc");
  run(
    folder,
    0,
    process.execPath,
    tsc,
    "use.ts",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
  );
  assert.equal(run(folder, 0, process.execPath, "use.js"), "1 function\n");
}

function useLean(): void {
  const folder = installed("lean", run(checkout, 0, process.execPath, "scripts/pack-lean.mjs", root).trim());
  const modules = join(folder, "node_modules");
  const files = readdirSync(modules, { recursive: true }).map((name) => statSync(join(modules, String(name))));
  const bytes = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0);
  assert.ok(bytes < MOST_LEAN_BYTES, `The lean install has ${bytes} bytes.`);

  // Each of these stops before it would connect.
  const commands = [
    [["snowflake://me:secret@account/db", "t"], "snowflake-sdk@3"],
    [["bigquery://project/dataset", "t"], "@google-cloud/bigquery@8 google-auth-library@10"],
    [["s3://bucket/a.csv"], "@aws-sdk/client-s3@3"],
    [["gs://bucket/a.csv"], "@google-cloud/storage@7"],
    [["az://container/a.csv"], "@azure/storage-blob@12.26 @azure/identity@4.13"],
  ] as const;
  for (const [source, packages] of commands) {
    const error = datadiff(folder, 1, ...source, "a.csv");
    assert.ok(error.includes(`Run: npm install ${packages}\n`), error);
  }
  install(folder, TYPES, "@azure/storage-blob@12.26", "@azure/identity@4.13");
  assert.match(datadiff(folder, 1, "az://container/a.csv", "a.csv"), /account is not known/);
  assert.ok(!readdirSync(modules).includes("snowflake-sdk"));
  use(folder);
  console.log(`The lean install works, and has ${Math.round(bytes / 1e6)} MB.`);
}

try {
  const packed = () =>
    join(root, run(checkout, 0, "npm", "pack", "--silent", "--pack-destination", root).trim().split("\n").at(-1) ?? "");
  const fromTarball = installed("tarball", process.env.DATADIFF_TARBALL ?? packed(), TYPES);
  use(fromTarball);
  console.log("It works from a tarball.");

  // Elsewhere, the workflows choose the release of Node.
  if (process.platform === "linux") {
    const node = await findProgram({
      name: "node",
      conda: `nodejs=${NEWEST_LTS}`,
      folders: [],
      version: new RegExp(`^v${NEWEST_LTS}\\.`),
    });
    assert.equal(run(fromTarball, 0, node, "use.js"), "1 function\n");
    assert.match(run(fromTarball, 2, node, COMMAND, "a.csv", "b.csv"), /^Different/);
    console.log(`It works on Node ${NEWEST_LTS}.`);
  }

  if (isThorough) {
    useLean();
    // This installs the last commit, not the working files.
    run(root, 0, "git", "clone", "--quiet", checkout, "clone");
    use(installed("git", `git+${pathToFileURL(join(root, "clone"))}`, TYPES));
    console.log("It works from a git URL.");
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
