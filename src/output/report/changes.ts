import { join, sql, text } from "../../../adapters/sql.js";
import type { Differences } from "../../diff/judge/differences.js";
import type { Difference, Result } from "../../model/result.js";
import type { Sheet } from "../export/sheet.js";
import { changesHeader, changesSheet, identityOf, MISSING, PRESENT, unchangedLinesSheet } from "../export/sheets.js";
import { type Listing, listingsOf, type ReportInput } from "./listing.js";
import { findingsIn, findingText } from "./structure.js";

export type Line = readonly (string | null)[];

/** Lines of a saved result, or a query for those of a comparison that was just made. */
export type Part = { readonly lines: readonly Line[] } | { readonly sheet: Sheet; readonly differences: Differences };

export const FAILURE_HEADER = ["kind", "code", "message"];

/** The tables of a run have keys and sources of their own, but share one header. So the key is one cell of JSON. */
interface RunLayout {
  readonly sources: readonly string[];
}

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

function savedLines(result: Result, { kind, key, values }: Difference, run: RunLayout | undefined): Line[] {
  const own = result.sources.map(({ name }) => name);
  const [row = {}] = Object.values(values);
  const identity = result.key.length > 0 ? key : row;
  const start = run
    ? [result.name ?? "", kind, JSON.stringify(identity)]
    : [kind, ...identityOf(result).map((column) => identity[column] ?? null)];
  const line = (column: string | null, valueIn: (source: string) => string | null) => [
    ...start,
    column,
    ...(run?.sources ?? own).map((source) => (own.includes(source) ? valueIn(source) : null)),
  ];
  if (kind !== "changed") return [line(null, (source) => (Object.hasOwn(values, source) ? PRESENT : MISSING))];
  const changed = result.columns.filter((column) => Object.hasOwn(row, column));
  return changed.map((column) => line(column, (source) => values[source]?.[column] ?? null));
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
  const sources = [...new Set(listings.flatMap((listing) => listing.result.sources.map(({ name }) => name)))];
  const structure = structureLines(result, sources);
  if (result.format === "datadiff.result")
    return { header: changesHeader(identityOf(result), sources), parts: partsOf(listings, undefined, structure) };
  const [kind = "", table = "", ...rest] = changesHeader(["table", "key"], sources);
  return { header: [table, kind, ...rest], parts: partsOf(listings, { sources }, structure) };
}
