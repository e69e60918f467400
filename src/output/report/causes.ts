import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import { gapsInBrief } from "../../model/headline.js";
import { comparesRows } from "../../model/mode.js";
import type { Cause, MissingPattern, Result } from "../../model/result.js";
import { structureDifferences } from "../../model/structure.js";
import { counted, number } from "../../model/words.js";
import { concentrationRemarks } from "./concentration.js";

/** The causes of one column that are worth a line: all, unless nothing was found. */
export function causesIn({ causes = [] }: Result, column: string): Cause[] {
  const own = causes.filter((cause) => cause.column === column);
  return own.some(({ cause }) => cause !== "other") ? own : [];
}

/** What a cause's option did when it was tried, and what it costs. Earlier releases did not try it. */
export function adviceText({ explains, sampled, hides, breaks }: Cause): string {
  const parts = [
    explains !== undefined && `explains ${sampled === undefined ? "" : "about "}${counted(explains, "row")}`,
    breaks && `makes about ${counted(breaks, "equal row")} differ`,
    hides && `hides ${hides}`,
  ];
  return parts.filter(Boolean).join("; ");
}

export const findingText = ({ detail, sampled }: Cause): string =>
  sampled === undefined ? detail : `${detail} (in a sample of ${number(sampled)})`;

export const causeText = (cause: Cause): string =>
  [findingText(cause), cause.option, adviceText(cause)].filter(Boolean).join(" · ");

function missingText({ sources }: Result, { kind, pattern, column, rows, from, to, sampled }: MissingPattern): string {
  const [own, other] = kind === "removed" ? [at(sources, 0), at(sources, 1)] : [at(sources, 1), at(sources, 0)];
  const shape =
    pattern === "newest" ? `all come after the last ${column} in ${other.name}` : `form one range of ${column}`;
  const basis = sampled === undefined ? "" : `, in a sample of ${number(sampled)}`;
  return `The ${counted(rows, "row")} only in ${own.name} ${shape}: ${from} to ${to}${basis}.`;
}

const percentage = (share: number) => `${Number((share * 100).toPrecision(2))}%`;

/** Sentences on what the counts do not say: missing rows, the sample, and the terms for passing. */
export function remarksOn(result: Result): string[] {
  const { missing_patterns: patterns = [], sample, gate } = result;
  const remarks = [...patterns.map((pattern) => missingText(result, pattern)), ...concentrationRemarks(result)];
  if (sample) {
    const { lower_bound: low, upper_bound: high } = sample;
    const range = low === 0 ? `at most ${percentage(high)}` : `${percentage(low)} to ${percentage(high)}`;
    const basis = `By this sample of ${number(sample.rows)} in about ${counted(sample.of_rows, "row")}`;
    remarks.push(`${basis}, ${range} of all differ (${percentage(sample.confidence)} confidence).`);
  }
  if (gate && !gate.passed) remarks.push(`Fails: ${gate.reasons.join("; ")}.`);
  if (gate?.passed && result.result !== "same") remarks.push("Passes: within --fail-on and --max-differences.");
  return remarks;
}

/** For a table's line in the summary of a run: all that makes its verdict less than the whole story. */
export function notesOn(table: Result): string {
  const { rows, schema, settings, gate, result } = table;
  const oneSided = schema.added.length + schema.removed.length;
  const retyped = schema.type_changed.filter(({ equivalent }) => !equivalent).map(({ column }) => column);
  const { length: inStructure } = structureDifferences(table);
  const notes = [
    inStructure > 0 && counted(inStructure, "structure difference"),
    oneSided > 0 && `${counted(oneSided, "column")} on one side only`,
    retyped.length > 0 && `another type in ${listNames(retyped, 3)}`,
    gate && gate.passed === (result !== "same") && (gate.passed ? "passes" : `fails: ${gate.reasons.join(", ")}`),
    settings.mode === "totals" && (Object.keys(table.totals ?? {}).length > 0 ? "totals only" : "counts only"),
    ...gapsInBrief(table),
    !rows.complete && comparesRows(settings.mode) && "not every row",
    settings.where && `where ${settings.where}`,
    settings.ignored_columns.length > 0 && `ignored ${settings.ignored_columns.join(", ")}`,
    settings.loosened.join(" "),
  ];
  return notes.filter(Boolean).join("; ");
}
