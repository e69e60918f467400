import { spawnSync } from "node:child_process";
import { beforeAll, describe, expect, test } from "vitest";
import writeExcelFile from "write-excel-file/node";
import { shellWord } from "../../../src/output/report/escape.js";
import { copyTo } from "../../adapters/files/writers.js";
import { findProgram } from "../../servers/programs.js";
import { COMMAND, runCommand } from "../../support/command.js";
import { useFolder } from "../../support/folder.js";
import { isThorough } from "../../support/thorough.js";

const folder = useFolder();
const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", NO_COLOR: "1", NODE_EXTRA_CA_CERTS: undefined };
const run = (program: string, ...args: string[]) =>
  spawnSync(program, ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
    cwd: folder.root,
    encoding: "utf8",
    env,
  });
const git = (...args: string[]) => run("git", ...args);
const driver = (flags: string) => [
  "-c",
  `diff.datadiff.command=${shellWord(process.execPath)} ${shellWord(COMMAND)} git-diff ${flags} --`,
];
const regions = (last: string) => `code,name\n${[..."abcdefgh"].map((code) => `${code},Region\n`).join("")}z,${last}\n`;
const book = (sheets: object) =>
  writeExcelFile(Object.entries(sheets).map(([sheet, data]) => ({ sheet, data }))).toFile(folder.path("book.xlsx"));

beforeAll(async () => {
  git("init");
  folder.write(".gitattributes", "*.csv diff=datadiff\n*.parquet diff=datadiff\n*.xlsx diff=datadiff\n");
  folder.write("-my orders.csv", "id,status\n1,open\n2,open\n");
  folder.write("regions.csv", regions("North"));
  folder.write("sorted.csv", "id\n1\n2\n");
  folder.write("header.csv", "a,b\n1,x\n");
  await copyTo(folder.path("gone.parquet"), "select 7 as id, 'farewell' as note");
  await book({ One: [["id"], [1]] });
  git("add", ".");
  git("commit", "-m", "first");
  folder.write("-my orders.csv", "id,status\n2,paid\n1,open\n");
  folder.write("added.csv", "sku,note\nx,welcome\n");
  folder.write("header.csv", "c,d\n1,x\n");
  folder.write("broken.parquet", "not Parquet");
  folder.write("sorted.csv", "id\n2\n1\n");
  git("rm", "gone.parquet", "regions.csv");
  folder.write("zones.csv", regions("South"));
  await book({ One: [["id"], [1]], Two: [["id"], [22]] });
  git("add", ".");
});

test("git shows the rows of changed, added, deleted and renamed files, and goes on past one that fails", () => {
  folder.write(".git/keys.toml", '[run.default.tables."zones.*"]\nkey = ["code"]');
  const { status, stdout, stderr } = git(...driver("-k id --conf .git/keys.toml"), "diff", "--cached", "-M");
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout.split(/^diff --datadiff /m).slice(1)).toEqual(
    [
      /^a\/-my orders.csv .*\(1 changed\).*2 +status +open +paid/s,
      /^a\/added.csv .*new file mode.*\(1 added\).*welcome.*--key was not used/s,
      /^a\/book.xlsx .*1 different, 1 same.*Only in new\s+id\s+22/s,
      /^a\/broken.parquet .*Error: b\/broken.parquet /s,
      /^a\/gone.parquet .*deleted file mode.*\(1 removed\).*farewell/s,
      /^a\/header.csv .*Error: The sources have no column in common.* a\/header.csv /s,
      /^a\/sorted.csv .*\nSame: 2 rows/s,
      /^a\/regions.csv b\/zones.csv\n.*rename to zones.csv.*z +name +North +South/s,
    ].map((shape) => expect.stringMatching(shape)),
  );
});

test("a wrong set-up fails, with git's code for that under --exit-code", async () => {
  const [plain, trusted] = await Promise.all([
    runCommand(["git-diff", "a.csv", "b.csv"]),
    runCommand(["git-diff", "--exit-code", "a.csv", "b.csv"]),
  ]);
  expect([plain.status, trusted.status, plain.stderr]).toEqual([1, 2, expect.stringContaining("git config")]);
});

describe.runIf(isThorough)("a git that trusts the exit code", () => {
  test("goes by the rows", { timeout: 600_000 }, async () => {
    const newer = await findProgram({ name: "git", conda: "git", version: /version (2\.(4[6-9]|[5-9]\d)|[3-9])/ });
    const trusting = [...driver("--exit-code"), "-c", "diff.datadiff.trustExitCode=true"];
    const codeFor = (path: string) => run(newer, ...trusting, "diff", "--cached", "--exit-code", "--", path).status;
    expect(["sorted.csv", "-my orders.csv", "added.csv", "broken.parquet"].map(codeFor)).toEqual([0, 1, 1, 1]);
  });
});
