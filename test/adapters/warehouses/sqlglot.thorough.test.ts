import { beforeAll, describe, expect, test, vi } from "vitest";
import { registerAdapter } from "../../../adapters/registry.js";
import { SAMPLES } from "../../../src/workflows/doctor/conformance.js";
import { duckdbFixture } from "../../conformance/engines.js";
import { useProbe } from "../../conformance/probe.js";
import { sampleSeed } from "../../conformance/values.js";
import { useDatabase, useServer } from "../../support/databases.js";
import { useFolder } from "../../support/folder.js";
import { catalogQueries, filled, isStatement, rareQueries } from "./sqlglot/catalogs.js";
import { trySample } from "./sqlglot/samples.js";
import { FUNCTIONS, type Read, startSqlglot } from "./sqlglot/sqlglot.js";
import { type Checker, checkerFor, standIn } from "./sqlglot/stand-in.js";
import { forgetSent, type Template, unsentIn } from "./sqlglot/templates.js";
import { WAREHOUSES } from "./sqlglot/warehouses.js";
import { TABLES, WORKLOADS } from "./sqlglot/workloads.js";

vi.mock("../../../adapters/sql.js", async (original) => {
  const [real, { tracing }] = await Promise.all([original(), import("./sqlglot/templates.js")]);
  return { ...real, sql: tracing(real.sql) };
});

const sqlglot = useServer(startSqlglot);
const read: Read = (...args) => sqlglot().read(...args);
const duckdb = useDatabase("duckdb");
const filepath = duckdb.uri.replace("duckdb://", "");
beforeAll(() => duckdb.run(FUNCTIONS + TABLES));
const probe = useProbe(duckdbFixture("DuckDB", duckdb), SAMPLES.map(sampleSeed));

const QUERY = /\b(select|create|insert|drop)\b/;
/** Code that asks only DuckDB. */
const SCRATCH_ONLY = /diff\/(judge|identical)\/|workflows\/(history|watch)\/|output\/(export\/(index|sheet)|report)/;

const shortened = (code: string, length: number) => code.replace(/\s+/g, " ").trim().slice(0, length).trim();
const listed = ({ file, code }: Template) => `${file}: ${shortened(code, 70)}`;

const isOfConnection = ({ file }: Template) => !file.endsWith("dialect.ts");

function parsing({ findings }: Checker) {
  const refused = [...findings].filter(([, { error }]) => error);
  return {
    "Functions, types and keywords": [...new Set([...findings.values()].flatMap(({ words }) => words))].sort(),
    "Refused by sqlglot": [...new Set(refused.map(([query, { error }]) => `${shortened(query, 40)}: ${error}`))].sort(),
  };
}

/** Check a new word or a new refusal against the vendor's reference, and keep docs/engines.md in step. */
function matchesSnapshot(title: string, sections: Record<string, string[]>): Promise<void> {
  const text = Object.entries(sections).map(([heading, lines]) => [`# ${heading}`, ...lines, ""].join("\n"));
  return expect(text.join("\n")).toMatchFileSnapshot(`sqlglot/snapshots/${title}.txt`);
}

describe.each(WAREHOUSES)("$engine", (warehouse) => {
  const folder = useFolder();
  const checker = checkerFor(warehouse, read);
  const adapter = standIn(warehouse, checker, read);
  registerAdapter(adapter);
  const own = (table: string, settings = {}) => ({
    database: { driver: adapter.engine, filepath, ...settings },
    table,
  });

  const unsent = () => unsentIn(`adapters/${warehouse.engine}`);
  const findings = () => [...checker.findings].map(([query, finding]) => ({ query, ...finding }));
  const samples: string[] = [];
  beforeAll(forgetSent);

  test("no translated text or checksum differs from the reference", async () => {
    for (const sample of SAMPLES)
      samples.push(`${sample.name}: ${await trySample(warehouse, sample, read, probe.rows)}`);
    expect(samples.filter((outcome) => outcome.includes("wrong"))).toEqual([]);
  });

  test.each(Object.keys(WORKLOADS))("%s", (title) =>
    WORKLOADS[title]({ warehouse, own, local: duckdb.table, path: folder.path }),
  );

  test("the catalog, the session and rare expressions", async () => {
    const own = checkerFor(warehouse, read);
    for (const query of [...(await catalogQueries(warehouse)), ...rareQueries(warehouse)]) await own.check(query);
    for (const template of unsent().filter(isOfConnection).filter(isStatement)) await own.check(filled(template));
    const left = unsent().filter((template) => isOfConnection(template) && !isStatement(template));
    await matchesSnapshot(`${warehouse.engine}-catalog`, { ...parsing(own), "Never sent": left.map(listed) });
  });

  test("most queries of tables translate, and all of those give the right answer", () => {
    const tried = findings().filter(({ run }) => run);
    expect(tried.filter(({ run }) => run === "other answer")).toEqual([]);
    expect(tried.filter(({ run }) => run === "same answer").length).toBeGreaterThan(tried.length / 2);
  });

  test("the words, what does not parse, and what was not sent", () => {
    const left = unsent().filter((template) => !isOfConnection(template));
    return matchesSnapshot(warehouse.engine, { ...parsing(checker), "Never sent": left.map(listed), Samples: samples });
  });

  // Databricks is sent every shared query, since it can write and is not billed by the scan. A new line in this
  // snapshot needs a workload, unless no warehouse can get that query.
  if (warehouse.engine === "databricks") {
    test("the shared queries that no warehouse was sent", async () => {
      const queries = unsentIn("src").filter(({ file, code }) => QUERY.test(code) && !SCRATCH_ONLY.test(file));
      await matchesSnapshot("shared", { "Never sent": queries.map(listed) });
    });
  }
});
