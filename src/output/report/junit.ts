import { headline } from "../../model/headline.js";
import { gapsOf } from "../../model/ledger.js";
import { type Result, type RunResult, type TableResult, wasCompared } from "../../model/result.js";
import { EXIT, exitCodeOf, gapsOfTable, verdictOnChoice } from "../../model/verdict.js";
import { escapeMarkup, visible } from "./escape.js";
import { gapLines } from "./gaps.js";
import type { Report } from "./report.js";
import { resultLines } from "./text/result.js";
import { styleFor } from "./text/style.js";
import { downstreamOf } from "./words.js";

// XML has no way to write these, even as references.
const text = (line: string) => escapeMarkup(visible(line).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd"));
const body = (lines: readonly string[]) => lines.map(text).join("\n");

interface Test {
  readonly name: string;
  readonly seconds: number;
  readonly elements: readonly string[];
}

function outcomeOf(table: TableResult): string[] {
  const isFailure = exitCodeOf(table) !== EXIT.same;
  if (wasCompared(table)) {
    const reasons = table.gate?.reasons.join("; ") ?? headline(table);
    const hasMore = table.result !== "same" || gapsOf(table).length > 0;
    const lines = () => [
      ...resultLines(table, styleFor({ color: false, width: 160 })),
      ...downstreamOf(table).map((entry) => entry.join(": ")),
    ];
    return [
      isFailure ? `<failure type="${table.result}" message="${text(reasons)}">${body(lines())}</failure>` : "",
      !isFailure && hasMore ? `<system-out>${body(lines())}</system-out>` : "",
      table.warnings.length > 0 ? `<system-err>${body(table.warnings)}</system-err>` : "",
    ].filter(Boolean);
  }
  const lines = (
    table.error ??
    table.structure?.[0]?.detail ??
    gapsOfTable(table)[0]?.detail ??
    `The table is ${table.result}.`
  ).split("\n");
  const message = `message="${text(lines[0] ?? "")}"`;
  if (table.result === "error")
    return [`<error type="${text(table.code ?? "error")}" ${message}>${body(lines)}</error>`];
  return [isFailure ? `<failure type="${table.result}" ${message}/>` : `<skipped ${message}/>`];
}

const testOf = (table: TableResult): Test => ({
  name: table.name,
  seconds: wasCompared(table) ? table.cost.seconds : 0,
  elements: outcomeOf(table),
});

/** A CI server passes a suite in which no test fails, so a doubt about the choice of tables needs a test of its own. */
function testsOfChoice(run: RunResult): Test[] {
  const verdict = verdictOnChoice(run);
  if (run.nothing_compared === undefined && verdict.gaps.length === 0) return [];
  const [message, lines] = [`message="${text(headline(run))}"`, body(gapLines(verdict))];
  const element =
    exitCodeOf(verdict) === EXIT.same
      ? `<skipped ${message}>${lines}</skipped>`
      : `<failure type="${verdict.result}" ${message}>${lines}</failure>`;
  return [{ name: "selection", seconds: 0, elements: [element] }];
}

function suite(tests: readonly Test[]): string {
  const count = (element: string) => tests.filter(({ elements }) => elements[0]?.startsWith(`<${element}`)).length;
  const seconds = tests.reduce((sum, test) => sum + test.seconds, 0).toFixed(3);
  const totals = `name="datadiff" tests="${tests.length}" failures="${count("failure")}" errors="${count("error")}"`;
  const cases = tests.flatMap((test) => [
    `    <testcase classname="datadiff" name="${text(test.name)}" time="${test.seconds.toFixed(3)}">`,
    ...test.elements.map((element) => `      ${element}`),
    "    </testcase>",
  ]);
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites ${totals} time="${seconds}">`,
    `  <testsuite ${totals} skipped="${count("skipped")}" time="${seconds}">`,
    ...cases,
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

/** JUnit XML with a test for each table. */
export function toJunit(result: Result | RunResult): string {
  if (result.format === "datadiff.run") return suite([...result.tables.map(testOf), ...testsOfChoice(result)]);
  const tables = new Set(result.sources.map(({ table }) => table));
  return suite([testOf({ ...result, name: result.name ?? [...tables].join(" vs ") })]);
}

export const junitReport: Report = {
  draw: ({ result }) => [toJunit(result)],
  drawFailure: ({ code, message }) => suite([testOf({ name: "comparison", result: "error", code, error: message })]),
};
