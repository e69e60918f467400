import { expect, onTestFinished, test, vi } from "vitest";
import { diff } from "../../src/index.js";
import { useDatabase } from "../support/databases.js";

const file = useDatabase("duckdb");

test("many sessions that open at once raise no warning of leaked listeners", async () => {
  await file.run("create table a as select 1 as id, 1 as v; create table b as select 1 as id, 2 as v");
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const sources = ["a", "b"].map((table) => ({ database: file.uri, table }));
  const results = await Promise.all(Array.from({ length: 16 }, () => diff({ sources, key: ["id"] })));
  expect(results.map(({ rows }) => rows.changed)).toEqual(Array(16).fill(1));
  expect(warn).not.toHaveBeenCalled();
});
