import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parseRequest } from "../../../conf/request.js";
import { loadConfig } from "../../../conf/toml.js";
import { diffCommand } from "../../../src/frontends/cli/commands/diff.js";
import { parseFlags } from "../../../src/frontends/cli/flags.js";
import { settingsOf as settingsOfCommand } from "../../../src/frontends/cli/request.js";
import { settingsOf } from "../../../src/frontends/ui/draft.js";
import { equivalentOf } from "../../../src/frontends/ui/equivalent.js";
import { useFolder } from "../../support/folder.js";
import { file, query, table } from "./support.js";

const folder = useFolder();
const AWKWARD = `it's "$HOME" \`id\` \${HOME} \\ * ; é`;

test.each([
  {
    name: "awkward text",
    sources: [file(`${AWKWARD}.csv`, { delimiter: ";", name: "1", noHeader: true }), file("b.csv", { sheet: "2" })],
    options: { key: '"a,b", c d', where: `-x < 0 or ${AWKWARD}`, map: '"a,b=c"\n\nd=e', limit: "10", trim: false },
    env: {},
  },
  {
    name: "words that look like others",
    sources: [table("duckdb:a.duckdb", "a=b"), query("b.duckdb", "select 1 as id;", { expr: "x=f(a, b)\ny=-1" })],
    options: { mode: "full", nullValues: "--help2,\\N", toleranceAbs: "x=0.1", where: "'a' = 'a'" },
    env: {},
  },
  {
    name: "SQL of several lines",
    sources: [query("a.duckdb", "-- all\nselect 1 -- one\nas id", { expr: "x=a -- a\n + b\ny=1" }), file("b.csv")],
    options: { where: "-- first\na > 0 -- and\nand b > 0" },
    env: {},
  },
  {
    name: "secrets",
    sources: [
      table("postgresql://me@corp:hunter'1@x@db:5432/shop?sslmode=require&sslpassword=hunter2", "public.*"),
      table("databricks://sql/1.0/abc:hunter3@host/main/default", "t"),
      file("https://host:8443/a.csv?v=1&X-Amz-Signature=hunter4"),
    ],
    options: {},
    env: {
      DATADIFF_1_PASSWORD: "hunter'1@x",
      DATADIFF_1_SSLPASSWORD: "hunter2",
      DATADIFF_2_PASSWORD: "hunter3",
      DATADIFF_3_X_AMZ_SIGNATURE: "hunter4",
    },
  },
])("the command and the TOML ask for what the form does: $name", ({ env, sources, options }) => {
  const none = loadConfig(folder.write("empty.toml", ""));
  const wanted = parseRequest(settingsOf({ sources, options }, none));
  const { command, toml, variables } = equivalentOf({ sources, options }, none);
  expect(command + toml).not.toContain("hunter");
  expect(variables).toEqual(Object.keys(env));

  const script = `datadiff() { shift; printf '%s\\0' "$@"; }\n${command}`;
  const args = execFileSync("sh", ["-c", script], { env: { ...process.env, ...env }, encoding: "utf8" }).split("\0");
  const typed = parseRequest(settingsOfCommand(parseFlags(args.slice(0, -1), diffCommand), none, undefined));
  expect(typed.options).toEqual(wanted.options);
  const unnamed = ({ sources }) => sources.map((source) => ({ ...source, options: { ...source.options, name: "" } }));
  expect(unnamed(typed)).toEqual(unnamed(wanted));

  const config = loadConfig(folder.write("run.toml", toml), env);
  expect(parseRequest({ ...config.options("comparison"), sources: config.sources("comparison") })).toEqual(wanted);
});

test("a folder after a connection is not taken for a table, nor a path for a flag", () => {
  const sources = [table("a.duckdb", "t"), file("export"), file("-b.csv")];
  expect(equivalentOf({ sources, options: {} }, loadConfig(folder.write("empty.toml", ""))).command).toBe(
    "datadiff diff a.duckdb t ./export ./-b.csv",
  );
});

test("a query, a filter and an expression keep their lines", () => {
  const [code, where, expr] = [
    "-- all\nselect 1 -- one\nas id",
    "a -- b\nand c",
    "case -- x=1\n  when a = 1 then 2\n-- b=2\nend",
  ];
  const draft = {
    sources: [query("a.duckdb", code, { expr: `x=${expr}\n\ny=1\n` }), file("b.csv")],
    options: { where },
  };
  expect(parseRequest(settingsOf(draft, loadConfig(folder.write("empty.toml", ""))))).toMatchObject({
    options: { where },
    sources: [
      {
        relation: { query: code },
        options: {
          expr: [
            ["x", expr],
            ["y", "1"],
          ],
        },
      },
      {},
    ],
  });
});

test("the TOML and the command give the page's run, alone and under run.default", () => {
  const defaults = `[run.default]
ignore_case = true
trim = true
key = "code"
tolerance_abs = { "Unit Price" = 0.5 }
tables."audit_*" = { ignore_columns = ["at"], 2.skip_rows = 1 }
1.path = "other.csv"
2.where = "id > 3"
2.no_header = true
2.expr.total = "cents / 100"
`;
  const config = loadConfig(folder.write("defaults.toml", defaults));
  const draft = { sources: [file("a.csv"), file("b.csv", { noHeader: false })], options: { trim: false, noKey: true } };
  const settings = settingsOf(draft, config);
  const wanted = parseRequest(settings);
  expect(wanted.options).toMatchObject({ ignoreCase: true, trim: false, key: [], noKey: true });
  expect(wanted.sources[1].options).toMatchObject({ where: "id > 3", noHeader: false });

  const { command, toml } = equivalentOf(draft, config);
  for (const text of [toml, defaults + toml]) {
    const copied = loadConfig(folder.write("run.toml", text));
    expect(parseRequest({ ...copied.options("comparison"), sources: copied.sources("comparison") })).toEqual(wanted);
    expect(copied.options("comparison").tables).toEqual(settings.tables);
  }
  const args = execFileSync("sh", ["-c", `datadiff() { shift; printf '%s\\0' "$@"; }\n${command}`], {
    encoding: "utf8",
  });
  const invocation = parseFlags(args.split("\0").slice(0, -1), diffCommand);
  expect(parseRequest(settingsOfCommand(invocation, config, undefined))).toEqual(wanted);
});
