import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { outputFor, writeProject } from "../conf/dbt/project.js";
import { SHOP, shopSql } from "../conf/dbt/shop.js";
import { condaEnvironment } from "../servers/programs.js";
import { COMMAND } from "../support/command.js";
import { useDatabase } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
const database = useDatabase("duckdb");
const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const action = parse(read("action.yml"));
let tools: string;

beforeAll(async () => {
  tools = join(await condaEnvironment("actionlint", "shellcheck", "jq"), "bin");
  await database.run(shopSql("prod", "dev"));
  // Stands in for gh: it lists the comments of a file, and records what is posted.
  const gh = `#!/bin/bash
    if [ "$2" = --paginate ]; then jq "$5" comments.json; else echo "$4 $5" > posted; cat "\${7#body=@}" >> posted; fi`;
  chmodSync(folder.write("bin/gh", gh), 0o755);
}, 900_000);

const path = () => [folder.path("bin"), tools, process.env.PATH].join(delimiter);

test("actionlint and ShellCheck pass the action, its steps and the manual's workflow", () => {
  const example = /```yaml\n(name: Data diff.*?)```/s.exec(read("docs/dbt.md"))[1];
  // actionlint reads only the metadata of an action, so the steps are also checked as a workflow's.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]));
  const steps = {
    on: { workflow_call: { inputs } },
    jobs: { all: { "runs-on": "ubuntu-latest", steps: action.runs.steps } },
  };
  folder.write("repo/.git/HEAD", "");
  folder.write("repo/action.yml", read("action.yml"));
  folder.write("repo/.github/workflows/example.yml", example.replace("OWNER/datadiff@REF", "./"));
  folder.write("repo/.github/workflows/steps.yml", stringify(steps));
  const linted = spawnSync("actionlint", ["-verbose"], {
    cwd: folder.path("repo"),
    env: { PATH: path() },
    encoding: "utf8",
  });
  expect([linted.stdout, linted.status]).toEqual(["", 0]);
  expect(linted.stderr).toContain("Found 0 errors in 2 files");
  expect(linted.stderr).not.toMatch(/"shellcheck" was disabled/);
  for (const { run } of action.runs.steps) expect(run).not.toContain("${{");
});

/** Runs the steps after the build as a runner would, and gives the exit code and what was posted. */
function runAction(given: Record<string, string>, comments: object[] = []) {
  const defaults = Object.entries<{ default: string }>(action.inputs).map(([name, input]) => [name, input.default]);
  const inputs = { ...Object.fromEntries(defaults), "pull-request": "7", token: "t", executable: COMMAND, ...given };
  const [outputs, posted] = ["outputs", "posted"].map((name) => folder.write(name, ""));
  folder.write("comments.json", JSON.stringify(comments));
  const evaluated = (expression: string) => {
    const [, context, name] = /(inputs|outputs)\.([\w-]+)/.exec(expression);
    return context === "inputs" ? inputs[name] : RegExp(`^${name}=(.*)`, "m").exec(readFileSync(outputs, "utf8"))[1];
  };
  let status = 0;
  for (const { run, env } of action.runs.steps.slice(1)) {
    status ||= spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", run], {
      cwd: folder.root,
      env: {
        ...Object.fromEntries(Object.entries<string>(env).map(([name, value]) => [name, evaluated(value)])),
        ...{ PATH: path(), RUNNER_TEMP: folder.root, GITHUB_REPOSITORY: "shop/dbt" },
        ...{ GITHUB_OUTPUT: outputs, GITHUB_STEP_SUMMARY: folder.path("summary") },
      },
    }).status;
  }
  return { status, posted: readFileSync(posted, "utf8") };
}

test("its scripts post one comment, update it, and fail as asked", () => {
  const { projectDir, state } = writeProject(folder, {
    ...SHOP,
    database: database.name,
    outputs: { dev: outputFor(database.uri) },
  });
  const inputs = {
    "project-dir": projectDir,
    state,
    select: "people orders",
    args: "--mask\nname\n\n--where=id > 0\n",
  };
  const first = runAction(inputs);
  expect(first).toEqual({
    status: 0,
    posted: expect.stringMatching(/^POST repos\/shop\/dbt\/issues\/7\/comments\n<!--.*Different: 2 models/s),
  });
  expect(first.posted).not.toContain("Ada");
  expect(first.posted).toContain("`***`");

  const body = first.posted.slice(first.posted.indexOf("\n") + 1);
  const comments = [
    { id: 1, user: { type: "Bot" }, body },
    { id: 2, user: { type: "User" }, body },
    { id: 3, user: { type: "Bot" }, body: "Coverage" },
  ];
  expect(runAction({ ...inputs, "fail-on": "" }, comments)).toEqual({
    status: 2,
    posted: expect.stringMatching(/^PATCH \S+\/comments\/1\n/),
  });

  const odd = 'a "b" $(touch ran) `touch ran` *';
  expect(runAction({ ...inputs, state: odd })).toEqual({
    status: 1,
    posted: expect.stringMatching(/Error: .*\(touch ran\)/),
  });
  expect(existsSync(folder.path("ran"))).toBe(false);
});
