import { type Gap, type GapKind, gapsOf } from "./ledger.js";
import { comparesRows, comparesSchemas, countSchemaChanges } from "./mode.js";
import {
  DIFFERENCE_KINDS,
  differingRows,
  type Result,
  type RunResult,
  type SourceSummary,
  wasCompared,
} from "./result.js";
import { structureDifferences } from "./structure.js";
import { counted, inWords, number } from "./words.js";

/** A verdict in one line: the `word`, which reports paint, and then the `rest`, which starts with its own separator. */
export interface Headline {
  readonly word: string;
  readonly rest: string;
}

export const VERDICT_WORDS = { same: "Same", different: "Different", inconclusive: "Inconclusive", error: "Failed" };
export const WORST_FIRST = ["error", "missing", "different", "inconclusive", "new", "same", "ephemeral"];

const GAP_WORDS: Record<GapKind, string> = {
  pending: "some rows are pending",
  row_security: "row security may hide rows",
  masking: "values may be masked",
  unreadable_column: "a column could not be read",
  other_sheets: "other sheets were not compared",
  uneven_shards: "a shard lacks a column",
  uncalculated: "formulas have no values",
  skipped_lines: "lines were skipped",
  resumed: "results of an earlier attempt were reused",
  moving_rows: "rows may have moved while they were read",
  replica_lag: "a replica did not catch up",
  new_table: "new tables were not compared",
  hidden_tables: "tables may be hidden from a login",
  spent_source: "a source may have been used up",
  selection: "some models may have been missed",
  structure: "structure was not compared in full",
};

const gapPhrases = (gaps: readonly Gap[], own: Partial<typeof GAP_WORDS>) => [
  ...new Set(gaps.map(({ kind }) => own[kind] ?? GAP_WORDS[kind])),
];

/** A few words for each kind of gap that a comparison has. */
export const gapsInBrief = (result: Result): string[] =>
  gapPhrases(gapsOf(result), { pending: `${number(result.rows.pending ?? 0)} pending` });

const clauses = (phrases: readonly string[]) => phrases.map((words) => `; ${words}`).join("");

export const nounOf = ({ tables }: RunResult): string => (tables.some(({ dbt }) => dbt) ? "model" : "table");

function sourceNames(sources: readonly SourceSummary[]): string[] {
  const labels = sources.map(({ name, engine, table }) => {
    if (!/^(left|right|source\d+)$/.test(name) || engine === "memory") return name;
    return engine === "file" || sources.every((other) => other.engine === engine) ? table : `${engine} ${table}`;
  });
  return new Set(labels).size === labels.length ? labels : sources.map(({ name, table }) => `${name} ${table}`);
}

function rowWords(result: Result, between: string): string {
  const { rows } = result;
  const differing = differingRows(result);
  const all = counted(differing + rows.unchanged, "row");
  if (differing > 0) {
    const kinds = DIFFERENCE_KINDS.filter((kind) => rows[kind] > 0);
    const counts = kinds.map((kind) => `${number(rows[kind])} ${kind}`).join(", ");
    return `: ${number(differing)} of ${all} ${differing === 1 ? "differs" : "differ"} between ${between} (${counts})`;
  }
  if (result.result === "same" && gapsOf(result).length > 0) return ` in the ${all} compared`;
  if (result.result === "inconclusive" && rows.unchanged === 0) return `: no row was compared between ${between}`;
  return `: ${all} ${rows.unchanged === 1 ? "matches" : "match"} between ${between}`;
}

function totalsWords({ groups, differing_groups: differing = 0, totals = {} }: Result): string {
  const what = Object.keys(totals).length > 0 ? "counts and sums" : "counts";
  if (differing === 0) return `the ${what} agree${groups ? ` in ${counted(groups.length, "group")}` : ""}`;
  const where = groups ? ` in ${number(differing)} of ${counted(groups.length, "group")}` : "";
  return `the ${what.replace("and", "or")} differ${where}`;
}

/** That there is no difference is said only where all of the structure was seen. */
function structureWords(tables: readonly Pick<Partial<Result>, "structure" | "gaps">[]): string[] {
  const { length } = tables.flatMap(structureDifferences);
  if (length > 0) return [counted(length, "structure difference")];
  const isSeen = (table: (typeof tables)[number]) =>
    table.structure && !gapsOf(table).some(({ kind }) => kind === "structure");
  return tables.length > 0 && tables.every(isSeen) ? ["no structure differences"] : [];
}

function comparisonWords(result: Result): string {
  const { rows, schema, settings } = result;
  const between = inWords(sourceNames(result.sources));
  const gaps = clauses(gapsInBrief(result));
  const tally = (count: number, noun: string) => (count > 0 ? counted(count, noun) : `no ${noun}s`);
  const findings = [
    ...(comparesSchemas(settings.mode) ? [tally(countSchemaChanges(schema), "schema change")] : []),
    ...(result.drift_alerts ? [tally(result.drift_alerts.length, "drift alert")] : []),
    ...structureWords([result]),
  ];
  if (settings.mode === "totals") {
    const part = rows.complete ? "" : ", in the first rows";
    return `: ${totalsWords(result)} between ${between}${part}${clauses(findings)}; rows were not compared${gaps}.`;
  }
  if (!comparesRows(settings.mode)) {
    return `: ${inWords(findings)} between ${between}${result.stats?.sampled ? ", in a sample" : ""}${gaps}.`;
  }
  const oneSided = schema.added.length + schema.removed.length;
  if (settings.mode === undefined && oneSided > 0) findings.push(`${counted(oneSided, "column")} on one side only`);
  const columns = findings.length > 0 ? `; ${inWords(findings)}` : "";
  return `${rowWords(result, between)}${columns}${gaps}${rows.complete ? "" : "; not every row was compared"}.`;
}

function runWords(run: RunResult): string {
  const { tables } = run;
  const noun = nounOf(run);
  const gaps = gapsOf(run);
  const count = (result: string) => tables.filter((table) => table.result === result).length;
  const compared = tables.filter(wasCompared);
  const pending = compared.reduce((sum, { rows }) => sum + (rows.pending ?? 0), 0);
  const unpaired = compared.some(({ settings }) => settings.mode === "totals") ? ["rows were not compared"] : [];
  const own = {
    pending: `${counted(pending, "row")} pending`,
    new_table: `${number(count("new"))} new, and not compared`,
  };
  if (run.result === "same" && gaps.length > 0) {
    return ` in the ${counted(compared.length, noun)} compared${clauses([...unpaired, ...gapPhrases(gaps, own)])}.`;
  }
  const tallies = WORST_FIRST.filter(count).map((one) => `${number(count(one))} ${one === "error" ? "failed" : one}`);
  const listed = tables.length > 0 ? ` (${tallies.join(", ")})` : "";
  if (run.nothing_compared !== undefined) return `: nothing was compared${listed}. ${run.nothing_compared}`;
  const others = gaps.filter(({ kind }) => kind !== "new_table");
  return `: ${counted(tables.length, noun)}${listed}${clauses([...structureWords(tables), ...unpaired, ...gapPhrases(others, own)])}.`;
}

/** The first line of every report. */
export function headlineOf(result: Result | RunResult): Headline {
  if (result.format === "datadiff.result") return { word: VERDICT_WORDS[result.result], rest: comparisonWords(result) };
  if (result.result === "same" && result.nothing_compared !== undefined) {
    return {
      word: "Nothing to compare",
      rest: `${clauses(gapPhrases(gapsOf(result), {}))}. ${result.nothing_compared}`,
    };
  }
  return { word: VERDICT_WORDS[result.result], rest: runWords(result) };
}

export function headline(result: Result | RunResult): string {
  const { word, rest } = headlineOf(result);
  return word + rest;
}
