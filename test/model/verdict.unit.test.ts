import { describe, expect, test } from "vitest";
import { headline } from "../../src/model/headline.js";
import type { Gap, RowCounts, TableResult } from "../../src/model/result.js";
import { decide, decideRun, decideUncompared, exitCode, type Terms } from "../../src/model/verdict.js";

const PENDING: Gap = { kind: "pending", source: null, detail: "Some wait." };
const HIDDEN: Gap = { kind: "row_security", source: "left", detail: "A policy applies." };
const SHEET: Gap = { kind: "other_sheets", source: null, detail: "A sheet differs.", inconclusive: true };
const MISTYPED: Gap = { kind: "selection", source: null, detail: "No such model.", inconclusive: true };

const termsOf = (failOn: string, more: Partial<Terms> = {}): Terms => ({
  failOn: failOn.split(",").filter(Boolean),
  autoIntersect: false,
  ...more,
});

const compared = (rows: Partial<RowCounts>, gaps: Gap[], terms: Terms) =>
  decide(
    {
      ...{ format: "datadiff.result", version: 1, key: ["id"], columns: [], algorithm: "joindiff" },
      sources: ["a", "b"].map((name) => ({ name, engine: "memory", table: name, rows: 10, duplicate_keys: 0 })),
      rows: { removed: 0, added: 0, changed: 0, unchanged: 0, complete: true, ...rows },
      ...{ gaps, changed_columns: {}, differences: [], warnings: [] },
      settings: { started_at: "", where: null, ignored_columns: [], loosened: [] },
      schema: { added: [], removed: [], renamed: [], type_changed: [], nullability_changed: [], reordered: false },
      cost: { queries: 0, rows_fetched: 0, bytes_fetched: 0, seconds: 0 },
    },
    terms,
  );

const FOUND = {
  empty: [{}, []],
  same: [{ unchanged: 2 }, []],
  waiting: [{ unchanged: 9990, pending: 10 }, [PENDING]],
  hidden: [{ unchanged: 1 }, [HIDDEN]],
  early: [{ pending: 2 }, [PENDING]],
  doubted: [{ unchanged: 2 }, [SHEET]],
  changed: [{ changed: 1 }, []],
  both: [{ changed: 1 }, [SHEET]],
} satisfies Record<string, [Partial<RowCounts>, Gap[]]>;

function table(name: string, terms: Terms): TableResult {
  if (name === "new" || name === "missing" || name === "error") return decideUncompared({ name, result: name }, terms);
  const [rows, gaps] = FOUND[name as keyof typeof FOUND];
  return { ...compared(rows, gaps, terms), name };
}

const FAIL_ON = ["", "gaps", "pending", "new", "none"];

describe("one table", () => {
  test.each<[keyof typeof FOUND, number[], string]>([
    ["empty", [0, 0, 0, 0, 0], "Same: 0 rows match between a and b."],
    ["same", [0, 0, 0, 0, 0], "Same: 2 rows match between a and b."],
    ["waiting", [0, 2, 2, 0, 0], "Same in the 9,990 rows compared; 10 pending."],
    ["hidden", [0, 2, 0, 0, 0], "Same in the 1 row compared; row security may hide rows."],
    ["early", [3, 2, 2, 3, 0], "Inconclusive: no row was compared between a and b; 2 pending."],
    ["doubted", [3, 2, 3, 3, 0], "Inconclusive: 2 rows match between a and b; other sheets were not compared."],
    ["changed", [2, 2, 2, 2, 0], "Different: 1 of 1 row differs between a and b (1 changed)."],
    [
      "both",
      [2, 2, 2, 2, 0],
      "Different: 1 of 1 row differs between a and b (1 changed); other sheets were not compared.",
    ],
  ])("%s exits with %j under no --fail-on, gaps, pending, new and none", (name, codes, line) => {
    const [rows, gaps] = FOUND[name];
    const results = FAIL_ON.map((failOn) => compared(rows, gaps, termsOf(failOn)));
    expect(results.map(exitCode)).toEqual(codes);
    expect(new Set(results.map(headline))).toEqual(new Set([line]));
  });

  test("differences that are allowed do not lift a doubt", () => {
    const terms = termsOf("", { maxDifferences: { rows: 5 } });
    expect([[], [SHEET]].map((gaps) => exitCode(compared({ changed: 1 }, gaps, terms)))).toEqual([0, 3]);
  });
});

describe("a run", () => {
  test.each<[string, Gap[], number[], string]>([
    ["same same", [], [0, 0, 0, 0, 0], "Same: 2 tables (2 same)."],
    ["same new new", [], [0, 2, 0, 2, 0], "Same in the 1 table compared; 2 new, and not compared."],
    ["same waiting", [], [0, 2, 2, 0, 0], "Same in the 2 tables compared; 10 rows pending."],
    ["same early", [], [3, 2, 2, 3, 0], "Inconclusive: 2 tables (1 inconclusive, 1 same); 2 rows pending."],
    ["early missing", [], [2, 2, 2, 2, 0], "Different: 2 tables (1 missing, 1 inconclusive); 2 rows pending."],
    ["changed error", [], [1, 1, 1, 1, 1], "Failed: 2 tables (1 failed, 1 different)."],
    ["new", [], [3, 2, 3, 2, 0], "Inconclusive: nothing was compared (1 new). No table is on every side."],
    ["", [], [3, 3, 3, 3, 0], "Inconclusive: nothing was compared. No table is on every side."],
    ["same", [MISTYPED], [3, 2, 3, 3, 0], "Inconclusive: 1 table (1 same); some models may have been missed."],
  ])("of [%s] with %j exits with %j", (names, gaps, codes, line) => {
    const runs = FAIL_ON.map((failOn) => {
      const terms = termsOf(failOn);
      return decideRun(
        names
          .split(" ")
          .filter(Boolean)
          .map((name) => table(name, terms)),
        terms,
        undefined,
        gaps,
      );
    });
    expect(runs.map(exitCode)).toEqual(codes);
    expect(new Set(runs.map(headline))).toEqual(new Set([line]));
  });

  test("with no change to compare passes", () => {
    const run = decideRun([], termsOf("gaps"), { reason: "No model is modified.", isExpected: true });
    expect([run.result, exitCode(run), headline(run)]).toEqual([
      "same",
      0,
      "Nothing to compare. No model is modified.",
    ]);
  });

  test("lists its tables' gaps under their names", () => {
    const { gaps } = decideRun(
      ["hidden", "new"].map((name) => table(name, termsOf(""))),
      termsOf(""),
    );
    expect(gaps).toMatchObject([
      { ...HIDDEN, table: "hidden" },
      { kind: "new_table", table: "new" },
    ]);
  });
});

test("with no key, a removed and an added row may be one that changed", () => {
  const terms = termsOf("changed");
  const exit = (rows: Partial<RowCounts>, key: string[]) =>
    exitCode(decide({ ...compared(rows, [], terms), key }, terms));
  const both = { removed: 1, added: 1 };
  expect([exit(both, []), exit({ added: 1 }, []), exit(both, ["id"])]).toEqual([2, 0, 0]);
});
