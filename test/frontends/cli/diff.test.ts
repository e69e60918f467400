import { existsSync, readdirSync, readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { diff } from "../../../src/index.js";
import { changeUri, onDuckdb } from "../../servers/index.js";
import { runCommand, startCommand } from "../../support/command.js";
import { useDatabases } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";

const databases = useDatabases();
const { postgresql, mysql, duckdb } = databases;
const folder = useFolder();

const COLUMNS = "id int primary key, name varchar(20), amount decimal(8, 2), paid boolean, day date";
const rowsOf = (ids) => ids.map((id) => `(${id}, 'name ${id}', ${id}.50, ${id % 2 === 0}, '2030-01-02')`).join();
const IDS = Array.from({ length: 3000 }, (_, index) => index + 1);
const PLANTED = { removed: 1, added: 1, changed: 2, unchanged: 2997, complete: true };

const sourcesOf = (kind, table) => {
  if (kind === "csv" || kind === "parquet") return { path: folder.path(`${table}.${kind}`) };
  return databases[kind].table(table);
};
const argsOf = (kind, table) => Object.values(sourcesOf(kind, table));

beforeAll(async () => {
  for (const database of Object.values(databases)) {
    await database.run(`create table old (${COLUMNS}); insert into old values ${rowsOf(IDS)};
      create table newer (${COLUMNS}); insert into newer values ${rowsOf([...IDS.slice(1), 9000])};
      update newer set name = 'other' where id = 20; update newer set name = null, amount = 0.01 where id = 2100`);
  }
  for (const table of ["old", "newer"]) {
    await duckdb.run(
      `copy ${table} to '${folder.path(`${table}.csv`)}'; copy ${table} to '${folder.path(`${table}.parquet`)}'`,
    );
  }
});

const KINDS = ["postgresql", "mysql", "duckdb", "csv", "parquet"];

describe.each(KINDS)("%s", (left) => {
  test.each(KINDS)("against %s gives back the planted differences", async (right) => {
    const sources = [sourcesOf(left, "old"), sourcesOf(right, "newer")];
    for (const algorithm of left === right ? ["hashdiff", "joindiff"] : ["auto"]) {
      const result = await diff({ sources, key: ["id"], algorithm });
      expect(result.rows).toEqual(PLANTED);
      expect(result.changed_columns).toEqual({ name: 2, amount: 1 });
      expect(result.differences.map(({ kind, key }) => `${kind} ${key.id}`)).toEqual([
        "removed 1",
        "changed 20",
        "changed 2100",
        "added 9000",
      ]);
    }
  });
});

describe("the command", () => {
  const across = () => [...argsOf("postgresql", "old"), ...argsOf("mysql", "newer")];

  test("finds the primary key, shows the changed cells, and exits with 2", async () => {
    const { status, stdout, stderr } = await runCommand(across());
    expect([status, stderr]).toEqual([2, ""]);
    expect(stdout).toMatch(
      /^Different: 4 of 3,001 rows differ between postgresql old and mysql newer \(2 changed, 1 removed, 1 added\)\.\n/,
    );
    expect(stdout).toContain(
      [
        "Changed rows",
        "  id    column  left       right",
        "  20    name    name 20    other",
        "  2100  name    name 2100  NULL",
        "        amount  2100.50    0.01",
      ].join("\n"),
    );
    expect(stdout).not.toContain("\u001b");
  });

  test("exits with 0 once filters and columns leave the differences out", async () => {
    const { status, stdout } = await runCommand([...across(), "-w", "id between 2 and 2000", "-x", "name", "-j", "1"]);
    expect([status, stdout.split("\n")[0]]).toEqual([
      0,
      "Same: 1,999 rows match between postgresql old and mysql newer.",
    ]);
  });

  test("prints JSON, with every value as text", async () => {
    const result = JSON.parse(
      (await runCommand([...across(), "--json", "-c", "amount,paid", "--2.where", "id < 9000"])).stdout,
    );
    expect(result).toMatchObject({
      format: "datadiff.result",
      version: 1,
      result: "different",
      columns: ["amount", "paid"],
    });
    expect(result.differences).toEqual([
      { kind: "removed", key: { id: "1" }, values: { left: { amount: "1.50", paid: "false" } } },
      { kind: "changed", key: { id: "2100" }, values: { left: { amount: "2100.50" }, right: { amount: "0.01" } } },
    ]);
  });

  test("prints plain lines", async () => {
    const { stdout } = await runCommand([
      ...across(),
      "-o",
      "plain",
      "-c",
      "name",
      "--bisection-factor",
      "3",
      "--bisection-threshold",
      "5",
    ]);
    expect(stdout).toBe(
      "- 1, name 1\n- 20, name 20\n+ 20, other\n- 2100, name 2100\n+ 2100, NULL\n+ 9000, name 9000\n",
    );
  });

  test("writes several reports from one scan", async () => {
    const [json, text] = [folder.path("r.json"), folder.path("r.txt")];
    const { stdout } = await runCommand([...across(), "--out", json, "--out", text]);
    expect(JSON.parse(readFileSync(json, "utf8")).rows).toEqual(PLANTED);
    expect(readFileSync(text, "utf8")).toBe(stdout);
  });

  test("runs from ./datadiff.toml, under its flags", async () => {
    folder.write(
      "datadiff.toml",
      `[run.default]\nkey = "id"\n[run.one]\nsummary = true\ncolumns = ["day"]\n1.path = "old.csv"\n2.path = "\${COPY}"`,
    );
    const { stdout } = await runCommand(["--run", "one", "-c", "name", "--json"], {
      cwd: folder.root,
      env: { COPY: "newer.parquet" },
    });
    expect(JSON.parse(stdout)).toMatchObject({ columns: ["name"], rows: PLANTED, differences: [] });
  });

  test("a dry run shows the SQL and sends no checksum", async () => {
    const { status, stdout, stderr } = await runCommand([
      ...across(),
      "--dry-run",
      "--debug",
      "--bisection-threshold",
      "9",
    ]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/First query of right\n.*sha2/);
    expect(stderr).not.toMatch(/group by dd_b|count\(\*\)/);
  });

  test("colours only when it may", async () => {
    const files = [folder.path("old.csv"), folder.path("newer.csv"), "-k", "id"];
    expect((await runCommand(files, { env: { FORCE_COLOR: "1", NO_COLOR: "" } })).stdout).toContain("\u001b[31m");
    expect((await runCommand(files, { env: { FORCE_COLOR: "1", NO_COLOR: "1" } })).stdout).not.toContain("\u001b");
  });

  test("keeps a cell's control codes from the terminal", async () => {
    const files = [folder.write("a.csv", "id,v\n1,a\n"), folder.write("b.csv", 'id,v\n1,"\u001b[2Ja\nb"\n')];
    expect((await runCommand([...files, "-k", "id"])).stdout).toContain("\\u001b[2Ja\\nb");
  });

  test("is quiet when its reader has gone", async () => {
    await onDuckdb(
      ":memory:",
      `copy (select i as id, 'x' as name from range(200000) t(i)) to '${folder.path("big.parquet")}'`,
    );
    const { child, finished } = startCommand([
      folder.path("old.parquet"),
      folder.path("big.parquet"),
      "-k",
      "id",
      "-o",
      "plain",
    ]);
    finished.catch(() => {});
    let stderr = "";
    child.stderr.on("data", (chunk) => (stderr += chunk));
    child.stdout.once("data", () => child.stdout.destroy());
    expect([await new Promise((resolve) => child.on("exit", resolve)), stderr]).toEqual([2, ""]);
  });

  test.each([
    ["a bad URI", () => ["postgress://app@localhost/shop", "a", "b"], /Did you mean "postgres/],
    ["an unknown table", () => [postgresql.uri, "old", "newr"], /has no table "newr"\.\nDid you mean "newer"/],
    ["an unknown column", () => [...across(), "-k", "idd"], /no column "idd"\.\nDid you mean "id"/],
    ["a refused login", () => [changeUri(mysql.uri, { password: "not-this-one" }), "old", "newer"], /Access denied/],
    ["a missing file", () => ["nope.csv", "nope.csv"], /nope\.csv/],
    ["a missing DuckDB file", () => ["duckdb:nope.duckdb", "a", "b"], /no DuckDB database at nope\.duckdb/],
    ["an unknown flag", () => [...across(), "--ignore-colums", "a"], /Did you mean --ignore-columns/],
    ["a flag with no value", () => [...across(), "-k"], /needs a value/],
    ["a join across servers", () => [...across(), "-a", "joindiff"], /one database/],
    [
      "a report over a source",
      () => [folder.path("old.csv"), folder.path("newer.csv"), "--out", folder.path("old.csv")],
      /overwritten/,
    ],
  ])("%s gives one error and creates nothing", async (_, args, message) => {
    const cwd = folder.path("empty");
    if (!existsSync(cwd)) folder.write("empty/.keep", "");
    const { status, stdout, stderr } = await runCommand(args(), { cwd });
    expect([status, stdout, readdirSync(cwd)]).toEqual([1, "", [".keep"]]);
    expect(stderr).toMatch(/^Error: .+\n.+\n$/);
    expect(stderr).toMatch(message);
    expect(stderr).not.toContain("not-this-one");
  });
});
