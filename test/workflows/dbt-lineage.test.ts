import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { keysOf } from "../../conf/dbt/keys.js";
import { dateWindow } from "../../conf/dbt/window.js";
import { diffDbt, exitCode, type RunResult, readResult, toHtml, toMarkdown, toText } from "../../src/index.js";
import { model, type Node, outputFor, type ProjectFiles, unique, writeProject } from "../conf/dbt/project.js";
import { ENGINES, uniqueName, useDatabases } from "../support/databases.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
const databases = useDatabases();
const schemas: [string, string] = [uniqueName("prod"), uniqueName("dev")];
const [PROD, DEV] = schemas;

/** Dev was built for February alone, and has changed the amount of its last second. */
const EVENTS = `create schema ${PROD}; create schema ${DEV};
  create table ${PROD}.events (id int, happened timestamp null, day date, iso varchar(30), amount int);
  insert into ${PROD}.events values (1, '2030-01-31 23:59:59', '2030-01-31', '2030-01-31T23:59:59', 1),
    (2, '2030-02-01 00:00:00', '2030-02-01', '2030-02-01', 2),
    (3, '2030-02-28 23:59:59', '2030-02-28', '2030-02-28T23:59:59', 3),
    (4, '2030-03-01 00:00:00', '2030-03-01', '2030-03-01T00:00:00', 4), (5, null, null, 'soon', 5);
  create table ${DEV}.events as select * from ${PROD}.events where id in (2, 3, 5);
  update ${DEV}.events set amount = 30 where id = 3;
  create table ${PROD}.kept as select 1 as id, 1 as amount; create table ${DEV}.kept as select 1 as id, 1 as amount;
  create table ${PROD}.moved as select 1 as id, 1 as amount; create table ${DEV}.moved as select 1 as id, 2 as amount`;

beforeAll(async () => {
  await Promise.all(ENGINES.map((engine) => databases[engine].run(EVENTS)));
  const lines = (schema: string, price: number) => `create table ${schema}.lines as
    select range // 2 as order_id, range % 2 as line_no, ${price}.5 as price from range(8)`;
  await databases.duckdb.run(`${lines(PROD, 1)}; ${lines(DEV, 2)}`);
});
afterAll(async () => void (await databases.mysql.run(`drop schema ${PROD}; drop schema ${DEV}`)));

function project(files: ProjectFiles, { engine, name, uri } = databases.duckdb) {
  const database = engine === "mysql" ? null : name;
  return writeProject(folder, { schemas, database, outputs: { dev: outputFor(uri, DEV) }, ...files });
}

const keyed = (name: string, alias: string, rest = {}) => model(name, { alias, config: { unique_key: "id" }, ...rest });
const byName = ({ tables }: RunResult) => Object.fromEntries(tables.map((table) => [table.name, table]));

describe("the key", () => {
  test("comes from unique_key, outlasts a -k that the model lacks, or is suggested", async () => {
    const lines = (name: string, config = {}) => model(name, { alias: "lines", config });
    const dev = [
      ...[lines("listed", { unique_key: ["order_id", "line_no"] }), lines("bare")],
      lines("joined", { unique_key: "order_id || '-' || line_no" }),
      model("moved"),
    ];
    const run = await diffDbt({ ...project({ dev }), key: "id" });
    const { listed, joined, bare, moved } = byName(run);
    for (const table of [listed, joined]) {
      expect(table).toMatchObject({
        key: ["order_id", "line_no"],
        rows: { changed: 8 },
        dbt: { key_from: "unique_key" },
      });
      expect(table.warnings).toEqual(["--key was not used: id is not on both sides."]);
    }
    expect(moved).toMatchObject({ key: ["id"], warnings: [] });
    expect(bare).toMatchObject({ key: [], rows: { removed: 8 }, dbt: { suggested_key: ["order_id", "line_no"] } });
    expect(toText(run)).toContain("no key, try order_id, line_no");
  });
});

test("a snapshot's key has the version, unless the build dates it", () => {
  const keyOf = (config: object) =>
    keysOf(
      model("s", { resource_type: "snapshot", config: { unique_key: "id", ...config } }) as never,
      {
        children: () => [],
      } as never,
    )[0].columns;
  const renamed = { snapshot_meta_column_names: { dbt_valid_from: "since" } };
  expect([{ strategy: "check" }, { strategy: "timestamp" }, { strategy: "timestamp", ...renamed }].map(keyOf)).toEqual([
    ["id"],
    ["id", "dbt_valid_from"],
    ["id", "since"],
  ]);
});

test("a model that leaves out the differing column does not stop the blame", async () => {
  const dev = [
    keyed("stg", "moved"),
    keyed("narrow", "moved", { refs: ["stg"], meta: { datadiff: { exclude_columns: ["amount"] } } }),
    keyed("revenue", "moved", { refs: ["narrow"] }),
  ];
  const { narrow, revenue } = byName(await diffDbt(project({ dev })));
  expect([narrow.result, revenue.dbt]).toMatchObject(["same", { inherits_from: ["stg"] }]);
});

describe("the lineage", () => {
  const prod: Node[] = [
    ...[keyed("z_stg", "moved"), keyed("raw_fed", "moved"), keyed("refactored", "kept"), keyed("unbuilt", "kept")],
    model("inlined", { config: { materialized: "ephemeral" } }),
    keyed("m_orders", "moved", { refs: ["z_stg"] }),
    keyed("a_revenue", "moved", { refs: ["m_orders", "refactored"] }),
    keyed("both", "moved", { refs: ["m_orders"] }),
    keyed("blocked", "kept", { refs: ["z_stg"] }),
    keyed("past_blocked", "moved", { refs: ["blocked", "unbuilt"] }),
    keyed("via_inlined", "moved", { refs: ["inlined"] }),
    unique("z_stg", "id"),
    model("board", { resource_type: "exposure", refs: ["a_revenue"], type: "dashboard" }),
  ];
  const edited = ["z_stg", "refactored", "both", "inlined"];
  const dev = prod.map((node) => (edited.includes(String(node.name)) ? { ...node, raw_code: "select 2" } : node));
  let run: RunResult;
  beforeAll(async () => {
    run = await diffDbt({ ...project({ dev, prod }), exclude: "unbuilt", out: folder.path("run.jsonl") });
  });

  test("orders the models, and tells where each difference starts", async () => {
    const lines = toText(run, { width: 200 }).split("\n").slice(3, 13);
    expect(lines.map((line) => line.trim().replace(/ +[a-z]+[ \d]*/, ": "))).toEqual([
      "inlined: code changed",
      "raw_fed: starts here, code unchanged",
      "refactored: code changed",
      "z_stg: code changed",
      "blocked: ",
      "m_orders: inherits from z_stg",
      "via_inlined: inherits from inlined",
      "a_revenue: inherits from z_stg",
      "both: code changed, and inherits from z_stg",
      "past_blocked: starts here or in unbuilt (not compared), code unchanged",
    ]);
    expect(toText(await readResult(folder.path("run.jsonl")))).toBe(toText(run));
    for (const draw of [toText, toMarkdown, toHtml])
      expect(draw(run)).toContain("Exposures downstream: board (dashboard).");
  });

  test("claims nothing of the code without prod's manifest", async () => {
    const { tables } = await diffDbt({ ...project({ dev }), state: undefined, prodSchema: PROD, select: "+m_orders" });
    expect(tables.map(({ dbt }) => [dbt.origin, dbt.code_changed])).toEqual([
      ["here", undefined],
      ["inherited", undefined],
    ]);
  });

  test.each([1, 2, 30, 500])("leaves about 40 lines of a comment unfolded, with %i times the models", (times) => {
    const tables = run.tables.flatMap((table) =>
      Array.from({ length: times }, (_, n) => ({ ...table, name: table.name + n })),
    );
    const gaps = tables
      .slice(0, 3 * times)
      .map(({ name }) => ({ kind: "selection" as const, source: null, detail: name }));
    const comment = toMarkdown({ ...run, tables, gaps, window: { from: "2030-01-01" } });
    let depth = 0;
    const unfolded = comment.split("\n").filter((line) => {
      const isShown = depth === 0;
      depth += Number(line.startsWith("<details>")) - Number(line === "</details>");
      return isShown;
    });
    expect([depth, unfolded.filter((line) => line.startsWith("| ---")).length]).toEqual([0, 1]);
    expect(unfolded[2]).toMatch(/^\| Model /);
    expect(unfolded.join("\n")).toContain("starts here");
    expect(unfolded.length).toBeLessThanOrEqual(40);
    expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
  });
});

describe("the window", () => {
  const dev = [
    keyed("by_event_time", "events", { config: { unique_key: "id", event_time: "happened" } }),
    keyed("by_meta", "events", { meta: { datadiff: { window_column: "iso", filter: "id > 0" } } }),
    keyed("by_default", "events"),
    keyed("undated", "kept"),
  ];
  const vars = { data_diff: { window: "2030-02-01..2030-02-28", window_column: ["amount", "day"] } };

  test.each(ENGINES)("is set once, and stated, on %s", async (engine) => {
    const run = await diffDbt(project({ dev, project: { vars } }, databases[engine]));
    const dated = run.tables.slice(0, 3);
    expect(dated.map(({ dbt }) => dbt.window_column)).toEqual(["day", "happened", "iso"]);
    for (const { rows } of dated) expect(rows).toMatchObject({ unchanged: 2, changed: 1, removed: 0, added: 0 });
    for (const draw of [toText, toMarkdown, toHtml])
      expect(draw(run)).toMatch(/Window: only rows from 2030-02-01 through 2030-02-28 .* 3 models.*whole.*undated/);
  });

  test("proves nothing if it holds no row, and a flag beats the project", async () => {
    const run = await diffDbt({ ...project({ dev, project: { vars } }), window: "2031-01-01", where: "id < 5" });
    expect([exitCode(run), run.gaps[0].detail]).toEqual([3, expect.stringContaining("holds no row of by_default")]);
  });

  test("takes dates and ages, and nothing else", () => {
    expect(dateWindow.parse("..2030-01-31")).toEqual({ to: "2030-01-31" });
    expect((Date.now() - Date.parse(dateWindow.parse("30d").from)) / 86_400_000).toSatisfy(
      (days) => days >= 30 && days < 31.1,
    );
    for (const bad of ["", "..", "30", "2030-02-30", "2030-02-02..2030-02-01", "1d..2d..3d", "1d..x", "999999y"])
      expect(dateWindow.safeParse(bad).success, bad).toBe(false);
  });
});

describe("the flags of a whole project", () => {
  test("a misspelled mask is an error, and a column of another model is not", async () => {
    const other = model("other", { columns: { amounts: { name: "amounts" } } });
    const given = { ...project({ dev: [keyed("moved", "moved"), other] }), select: "moved" };
    await expect(diffDbt({ ...given, mask: "amonut" })).rejects.toThrow(/"amonut", which none.*Did you mean "amount"/s);
    await expect(diffDbt({ ...given, mode: "totals", totals: "amont" })).rejects.toThrow('Did you mean "amount"');
    expect((await diffDbt({ ...given, mask: ["amounts", "email"] })).result).toBe("different");
  });

  test("a model whose rows were not compared is not ruled out as the cause", async () => {
    const dev = [keyed("parent", "kept"), keyed("child", "moved", { refs: ["parent"] })];
    const { child } = byName(await diffDbt({ ...project({ dev }), mode: "totals", totals: "amount" }));
    expect(child.dbt).toMatchObject({ origin: "here", unchecked_upstream: ["parent"] });
  });

  test("a column that a model leaves out does not fail it", async () => {
    const meta = { datadiff: { exclude_columns: ["amount"] } };
    const dev = [model("moved", { config: { unique_key: "id", meta } })];
    const { moved } = byName(await diffDbt({ ...project({ dev }), totals: "amount" }));
    expect(moved).toMatchObject({ result: "same", warnings: [expect.stringContaining("which is not compared")] });
  });
});
