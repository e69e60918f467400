import { join, sql, text } from "../../../adapters/sql.js";
import type { Differences } from "../../diff/judge/differences.js";
import { type Result, type RunResult, wasCompared } from "../../model/result.js";
import type { Sheet } from "../export/sheet.js";
import { changesSheet, unchangedLinesSheet } from "../export/sheets.js";
import { changesHeader, identityOf, type Line, type RunLayout, savedLines } from "./change-table.js";
import { type Listing, listingsOf, type ReportInput } from "./listing.js";
import { findingsIn, findingText } from "./structure.js";

/** Lines of a saved result, or a query for those of a comparison that was just made. */
export type Part = { readonly lines: readonly Line[] } | { readonly sheet: Sheet; readonly differences: Differences };

export const FAILURE_HEADER = ["kind", "code", "message"];

function sheetInRun({ cells, from }: Sheet, result: Result, { sources }: RunLayout): Sheet {
  const identity = identityOf(result);
  const [kind = sql``, ...rest] = cells;
  const [key, [column = sql``, ...values]] = [rest.slice(0, identity.length), rest.slice(identity.length)];
  const pairs = key.flatMap((cell, index) => [text(identity[index] ?? ""), cell]);
  const own = result.sources.map(({ name }) => name);
  const aligned = sources.map((source) => values[own.indexOf(source)] ?? sql`null`);
  return {
    header: [],
    cells: [text(result.name ?? ""), kind, sql`json_object(${join(pairs)})`, column, ...aligned],
    from,
  };
}

/** A line with no key for each difference of structure. It stands in the column of the source that it is about. */
const structureLines = (result: ReportInput["result"], sources: readonly string[]): Line[] =>
  findingsIn(result)
    .filter(({ change }) => change !== "not_compared")
    .map(({ table, ...finding }) => [
      ...(result.format === "datadiff.run"
        ? [table ?? "", "structure", null]
        : ["structure", ...identityOf(result).map(() => null)]),
      finding.columns.join(", ") || null,
      ...sources.map((source) => (source === (finding.source ?? sources[1]) ? findingText(finding) : null)),
    ]);

/** A line for each table that was not compared, so that the list does not pass for a whole one. */
const uncomparedLines = ({ tables }: RunResult, sources: readonly string[]): Line[] =>
  tables.flatMap((table) =>
    wasCompared(table) || table.result === "ephemeral"
      ? []
      : [[table.name, table.result, null, null, ...sources.map((_, side) => (side === 0 && table.error) || null)]],
  );

async function* partsOf(
  listings: readonly Listing[],
  run: RunLayout | undefined,
  first: readonly Line[],
): AsyncGenerator<Part> {
  if (first.length > 0) yield { lines: first };
  for (const listing of listings) {
    const { result, outcome } = listing;
    if (!outcome) {
      for await (const batch of listing.differences())
        yield { lines: batch.flatMap((found) => savedLines(result, found, run)) };
      continue;
    }
    for (const sheetOf of [changesSheet, ...(outcome.options.includeUnchanged ? [unchangedLinesSheet] : [])]) {
      const sheet = await sheetOf(outcome);
      yield { sheet: run ? sheetInRun(sheet, result, run) : sheet, differences: outcome.differences };
    }
  }
}

/** The table of the CSV, TSV and Parquet reports: a line for each key and changed column, with each source's value. */
export function changesOf(findings: ReportInput): { header: string[]; parts: AsyncIterable<Part> } {
  const { result } = findings;
  const listings = listingsOf(findings);
  const named = [...new Set(listings.flatMap((listing) => listing.result.sources.map(({ name }) => name)))];
  const sources = named.length > 0 ? named : ["left", "right"];
  const structure = structureLines(result, sources);
  if (result.format === "datadiff.result")
    return { header: changesHeader(identityOf(result), sources), parts: partsOf(listings, undefined, structure) };
  const [kind = "", table = "", ...rest] = changesHeader(["table", "key"], sources);
  const first = [...uncomparedLines(result, sources), ...structure];
  return { header: [table, kind, ...rest], parts: partsOf(listings, { sources }, first) };
}
