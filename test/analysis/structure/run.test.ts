import { readFileSync, writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { parseRunOptions } from "../../../conf/request.js";
import {
  diff,
  diffMany,
  exitCode,
  type RunResult,
  readResult,
  toHtml,
  toMarkdown,
  toText,
} from "../../../src/index.js";
import { redraw } from "../../../src/workflows/redraw.js";
import { sheetsIn } from "../../output/report/workbook.js";
import { changeUri } from "../../servers/index.js";
import { newLogin, type TestDatabase, useDatabase } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { brief } from "./cases.js";
import { CARELESSLY, IN_MYSQL, IN_POSTGRESQL } from "./rentals.js";

const [old, careful, careless] = [useDatabase("mysql"), useDatabase("postgresql"), useDatabase("postgresql")];
const folder = useFolder();
const read = (name: string) => readFileSync(folder.path(name), "utf8");

beforeAll(async () => {
  await Promise.all([old.run(IN_MYSQL), careful.run(IN_POSTGRESQL), careless.run(`${IN_POSTGRESQL}; ${CARELESSLY}`)]);
});

const move = ({ uri }: Pick<TestDatabase, "uri">, options = {}) => ({
  sources: [old.table("*"), { database: uri, table: "public.*" }],
  tables: { customer: { 2: { table: "clients" }, map: { customer_id: "id" } }, rental: { map: "film_id=movie_id" } },
  structure: true,
  ...options,
});

const findingsOf = ({ tables }: RunResult) =>
  tables.flatMap(({ name, structure }) => brief(structure).map((finding) => `${name}: ${finding}`));

const BY_EYE = ["film: check not_compared rate", "language: default not_compared last_update"];

test("a careful move is the same, with what has to be read by eye as a gap", async () => {
  const run = await diffMany(move(careful));
  expect([run.result, exitCode(run), findingsOf(run)]).toEqual(["same", 0, BY_EYE]);
  expect(toText(run)).toMatch(/^Same in the 5 tables compared; structure was not compared in full\./);
  expect(run.tables.find(({ name }) => name === "rental")).toMatchObject({
    warnings: ["right has no index on customer_id, where mysql made one for a foreign key."],
  });
  const reviewed = await diffMany(move(careful, { ignoreStructure: "not_compared", failOn: "gaps" }));
  expect([exitCode(reviewed), reviewed.gaps]).toEqual([0, []]);
  expect(toText(reviewed)).toMatch(/^Same: 5 tables \(5 same\); no structure differences\./);
});

test("without the flag, a run says so in one line", async () => {
  const run = await diffMany(move(careless, { structure: false }));
  expect([run.result, run.gaps, findingsOf(run)]).toEqual(["same", [], []]);
  for (const draw of [toText, toMarkdown, toHtml])
    expect(draw(run).match(/Structure was not compared/g)).toHaveLength(1);
});

test("totals by one column leave out the structure of no other", async () => {
  const sources = [old.table("film"), careless.table("film")];
  const kindsIn = async (options = {}) => {
    const { structure = [] } = await diff({ sources, structure: true, mode: "totals", by: "film_id", ...options });
    return structure.map(({ kind }) => kind);
  };
  expect(await kindsIn()).toContain("index");
  expect(await kindsIn({ ignoreColumns: "title" })).not.toContain("index");
});

describe("a careless move", () => {
  const formats = ["txt", "json", "jsonl", "md", "html", "xml", "csv", "tsv", "diff", "xlsx"];
  let run: RunResult;
  beforeAll(async () => {
    const out = formats.map((extension) => folder.path(`report.${extension}`));
    if (!old.uri.includes("unavailable"))
      run = await diffMany(move(careless, { out, export: folder.path("export"), exportFormat: "csv" }));
  });

  test("is different, although its rows are equal", () => {
    expect([run.result, exitCode(run)]).toEqual(["different", 2]);
    expect(findingsOf(run).filter((finding) => !BY_EYE.includes(finding))).toEqual([
      "customer: default removed email",
      "customer: sequence behind customer_id",
      "customer: unique removed email",
      "film: index removed title",
      "film: sequence behind film_id",
      "rental: foreign_key removed customer_id",
    ]);
    expect(read("report.txt")).toMatch(/^Different: 5 tables \(3 different, 2 same\); 6 structure differences/);
  });

  test("in every report, and in those drawn from a saved one", async () => {
    const behind = "the next value in right is 1, and the column already holds 3";
    for (const extension of formats.slice(0, -1)) expect(read(`report.${extension}`), extension).toContain(behind);
    expect(JSON.stringify(await sheetsIn(folder.path("report.xlsx")))).toContain(behind);
    expect(read("export/film/structure.csv")).toContain(behind);
    for (const saved of ["report.json", "report.jsonl"]) {
      const again = await readResult(folder.path(saved));
      expect([toMarkdown(again), toHtml(again)]).toEqual([read("report.md"), read("report.html")]);
    }
  });

  test("a saved result is masked afterwards", async () => {
    expect(read("report.txt")).toContain("none@example.com");
    const masked = await redraw(folder.path("report.json"), parseRunOptions({ mask: "email" }), {}, {});
    expect(JSON.stringify(masked)).not.toContain("none@example.com");
  });
});

test("one table follows --fail-on, -x, --mask and --where", async () => {
  const customers = (options: object) =>
    diff({
      sources: [old.table("customer"), careless.table("clients")],
      map: "customer_id=id",
      structure: true,
      ...options,
    });
  const exitOn = async (failOn: string) => exitCode(await customers({ failOn }));
  expect(await Promise.all(["structure", "schema", "gaps", "changed"].map(exitOn))).toEqual([2, 2, 2, 0]);
  const narrowed = await customers({ ignoreColumns: "email", where: "1 = 0" });
  expect(brief(narrowed.structure)).toEqual(["sequence behind customer_id"]);
  const byEmail = await customers({ key: "email", ignoreColumns: "customer_id" });
  expect(brief(byEmail.structure)).toContain("sequence behind customer_id");
  const masked = await customers({ mask: "email,customer_id", out: folder.path("masked.csv") });
  expect(JSON.stringify(masked.structure) + read("masked.csv")).not.toMatch(/example\.com|holds 2/);
  expect(read("masked.csv")).toContain("structure,,email,,unique on email removed");
  await customers({ out: folder.path("repair.sql") });
  expect(read("repair.sql")).toMatch(/^-- Structure: unique on email removed/m);
});

test("a key to a stale namesake is not the key to the renamed table", async () => {
  await careful.run(`create schema stale; set search_path = stale;
    create table customer (customer_id int primary key); create table clients (customer_id int primary key);
    create table rental (customer_id int references customer);
    create schema source; set search_path = source;
    create table customer (customer_id int primary key); create table rental (customer_id int references customer)`);
  const compared = (options: object) =>
    diffMany({ sources: [careful.table("source.*"), careful.table("stale.*")], structure: true, ...options });
  expect(findingsOf(await compared({}))).toEqual([]);
  expect(findingsOf(await compared({ mapTable: "customer=clients" }))).toEqual([
    "rental: foreign_key changed customer_id",
  ]);
});

test("a view on one side only is a finding, unless views are left out", async () => {
  await careful.run(`create schema bare; create table bare.t (id int);
    create schema viewed; create table viewed.t (id int); create view viewed.v as select 1 id`);
  const outcome = async (left: string, right: string, options = {}) => {
    const run = await diffMany({ sources: [careful.table(left), careful.table(right)], structure: true, ...options });
    return [run.result, exitCode(run), ...findingsOf(run)];
  };
  expect(await outcome("viewed.*", "bare.*")).toEqual(["different", 2, "v: view removed"]);
  expect(await outcome("bare.*", "viewed.*")).toEqual(["different", 2, "v: view added"]);
  expect(await outcome("bare.*", "viewed.*", { failOn: "structure" })).toEqual(["different", 2, "v: view added"]);
  expect(await outcome("viewed.*", "bare.*", { tablesOnly: true })).toEqual(["same", 0]);
});

test("loose names and shards", async () => {
  await careful.run(`create schema camel; set search_path = camel;
    create table "InvoiceHead" ("HeadId" int primary key); create table "Gone" ("GoneId" int primary key);
    create table "Line" ("HeadId" int references "InvoiceHead" check ("HeadId" > 0), "GoneId" int references "Gone");
    create schema snake; set search_path = snake;
    create table invoice_head (head_id int primary key); create table gone (gone_id int primary key);
    create table line_1 (head_id int references invoice_head check (head_id > 0), gone_id int references gone);
    create table line_2 (head_id int check (head_id > 0), gone_id int references gone)`);
  const run = await diffMany({
    sources: [careful.table("camel.*"), careful.table("snake.*")],
    ...{ structure: true, matchNames: "loose", mapTable: "Line=line_*", excludeTables: "gone" },
  });
  expect(findingsOf(run)).toEqual(["Line: foreign_key removed HeadId"]);
  expect(toText(run)).toContain("not in right (line_2)");
});

test("among three sources, a finding names its own, and a file or a query is a gap", async () => {
  const file = folder.write("titles.csv", "film_id\n1\n2\n3\n");
  const query = { database: careful.uri, query: "select * from film" };
  const sources = [careful.table("film"), query, careless.table("film"), file];
  const { structure, gaps } = await diff({ sources, structure: true, autoIntersect: true });
  expect(structure).toMatchObject([{ kind: "sequence", change: "behind", source: "source3" }]);
  expect(gaps.map(({ kind, source }) => `${kind} ${source}`)).toEqual(["structure right", "structure source4"]);
});

test("a resumed table keeps its rows, and has its structure read again", async () => {
  await careful.run("create table kept (id int primary key, a int)");
  await careless.run("create table kept (id int primary key, a int default 1)");
  const late = folder.path("late.csv");
  const runs = {
    kept: { sources: [careful.table("kept"), careless.table("kept")], structure: true },
    late: { sources: [late, late] },
  };
  const attempt = async () => (await diffMany({ runs, resume: folder.path("state") })).tables[0];
  const reused = { gaps: [{ kind: "resumed" }] };
  await attempt();
  expect(await attempt()).toMatchObject({ ...reused, result: "different", structure: [{ kind: "default" }] });
  await careless.run("alter table kept alter a drop default");
  writeFileSync(late, "id\n1\n");
  expect(await attempt()).toMatchObject({ ...reused, result: "same", structure: [] });
});

test("the record says where, as whom, when and how, and holds no secret", async () => {
  const password = "open-sesame";
  const login = await newLogin(careless, `alter user LOGIN password '${password}'; grant pg_read_all_data to LOGIN`);
  const options = { excludeTables: "kept", ignoreColumns: "rating", timeout: "2min", maxDifferences: "1%" };
  const run = await diffMany(
    move({ uri: changeUri(login, { password }) }, { ...options, where: `'${password}' <> ''` }),
  );
  const [[version]] = await careless.run("show server_version");
  const { host, username } = new URL(login);
  expect(run.record?.sources).toMatchObject([
    { engine: "mysql", database: old.name, server_version: expect.stringMatching(/^\d+\.\d+/) },
    { engine: "postgresql", host, database: careless.name, login: username, server_version: version },
  ]);
  const settings = run.record?.settings.map(({ scope = "", option, value }) => `${scope} ${option} ${value}`.trim());
  expect(settings?.sort()).toEqual([
    ...["--exclude-tables kept", "--ignore-columns rating", "--max-differences 1%", "--structure true"],
    ...["--timeout 120s", "--where '***' <> ''"],
    ...["customer --2.table clients", "customer --map customer_id=id", "rental --map film_id=movie_id"],
  ]);
  const { started_at, finished_at } = run.record ?? {};
  for (const report of [toMarkdown(run), toHtml(run)]) {
    const wanted = [host, username, careless.name, version, started_at, finished_at, "--2.table", "the column rating"];
    for (const text of wanted) expect(report.replaceAll("<!---->", "")).toContain(text);
  }
  expect(JSON.stringify(run.record)).not.toContain(password);
});
