import { type Gap, gapsOf } from "./ledger.js";
import { comparesRows, comparesSchemas, countSchemaChanges } from "./mode.js";
import {
  DIFFERENCE_KINDS,
  differingRows,
  type Gate,
  RESULT_VERSION,
  type Result,
  type RunResult,
  type TableResult,
  type Uncompared,
  wasCompared,
} from "./result.js";
import { structureDifferences } from "./structure.js";
import { counted, number } from "./words.js";

export const EXIT = { same: 0, error: 1, different: 2, inconclusive: 3 } as const;

/** What the user said should count. */
export interface Terms {
  readonly failOn: readonly string[];
  readonly maxDifferences?: { readonly rows?: number; readonly percent?: number };
  readonly limit?: number;
  readonly autoIntersect: boolean;
}

/** All that a comparison found, before its verdict. */
export type Undecided = Omit<Result, "result" | "gate">;

const USUAL_FAILURES = [...DIFFERENCE_KINDS, "schema", "structure", "drift"];
const GAP_FAILURES = ["gaps", "pending", "new"];

const hasTerms = ({ failOn, maxDifferences }: Terms) => failOn.length > 0 || maxDifferences !== undefined;

/** Asking for more strictness about gaps must not make differences pass. */
const failsOn = ({ failOn }: Terms, failure: string) =>
  failOn.includes(failure) || (USUAL_FAILURES.includes(failure) && failOn.every((one) => GAP_FAILURES.includes(one)));

function schemaChanges({ schema, settings }: Undecided, { autoIntersect, failOn }: Terms): number {
  const counted = autoIntersect ? { ...schema, added: [], removed: [], renamed: [] } : schema;
  if (failOn.includes("schema") || comparesSchemas(settings.mode)) return countSchemaChanges(counted);
  return comparesRows(settings.mode) ? counted.added.length + counted.removed.length : 0;
}

function rowReasons(found: Undecided, terms: Terms): string[] {
  const kinds = DIFFERENCE_KINDS.filter((kind) => failsOn(terms, kind) && found.rows[kind] > 0);
  // With no key, or among the rows of a duplicated one, a changed row shows as one removed and one added.
  const unpaired =
    found.key.length === 0 ? Math.min(found.rows.removed, found.rows.added) : (found.perhaps_changed ?? 0);
  const perhaps = failsOn(terms, "changed") && kinds.every((kind) => kind === "changed") ? unpaired : 0;
  const differing = kinds.reduce((sum, kind) => sum + found.rows[kind], perhaps);
  const { rows = 0, percent = 0 } = terms.maxDifferences ?? {};
  const larger = Math.max(...found.sources.map((source) => source.rows ?? 0));
  const allowed = rows + Math.floor(Number(((larger * percent) / 100).toPrecision(15)));
  if (differing <= allowed) return [];
  const allowance = terms.maxDifferences ? `, with ${number(allowed)} allowed` : "";
  const doubt = found.key.length === 0 ? "with no key to tell" : "since keys repeat";
  const how = perhaps === 0 ? kinds.join(" or ") : `${[...kinds, "perhaps changed"].join(" or ")}, ${doubt}`;
  return [`${counted(differing, "row")} ${how}${allowance}`];
}

/** Totals cannot tell which kind of row moved them. */
const totalsReasons = (found: Undecided, terms: Terms): string[] =>
  found.differing_groups && DIFFERENCE_KINDS.some((kind) => failsOn(terms, kind)) ? ["the totals differ"] : [];

/** Whoever fails on a changed schema, and asks for the structure, means both. */
function structureReasons(found: Pick<Result, "structure">, terms: Terms): string[] {
  const { length } = structureDifferences(found);
  const counts = length > 0 && (failsOn(terms, "structure") || failsOn(terms, "schema"));
  return counts ? [counted(length, "structure difference")] : [];
}

function reasonsToFail(found: Undecided, terms: Terms): string[] {
  const reason = (failure: string, count: number, noun: string) =>
    failsOn(terms, failure) && count > 0 ? [counted(count, noun)] : [];
  const duplicates = found.sources.reduce((sum, source) => sum + source.duplicate_keys, 0);
  const isCut = !found.rows.complete && differingRows(found) >= (terms.limit ?? Infinity);
  return [
    ...rowReasons(found, terms),
    ...reason("schema", schemaChanges(found, terms), "schema change"),
    ...totalsReasons(found, terms),
    ...structureReasons(found, terms),
    ...reason("drift", found.drift_alerts?.length ?? 0, "drift alert"),
    ...reason("duplicates", duplicates, "duplicate key"),
    ...reason("empty", found.rows.pending ? 0 : found.sources.filter(({ rows }) => rows === 0).length, "empty source"),
    ...reason("gaps", gapsOf(found).length, "gap"),
    ...reason("pending", found.rows.pending ?? 0, "pending row"),
    ...(isCut ? ["--limit cut the comparison short"] : []),
  ];
}

/** Whether finding no difference would prove nothing. */
function isInDoubt(found: Undecided): boolean {
  const isNothingCompared = differingRows(found) + found.rows.unchanged === 0;
  const hadRows = (found.rows.pending ?? 0) > 0 || (found.sample?.of_rows ?? 0) > 0;
  return (isNothingCompared && hadRows) || gapsOf(found).some(({ inconclusive }) => inconclusive);
}

function gateOf(terms: Terms, reasons: string[], isInDoubt = false): { gate?: Gate } {
  if (!hasTerms(terms)) return {};
  if (terms.failOn.includes("none")) return { gate: { passed: true, reasons: [] } };
  if (reasons.length > 0 || !isInDoubt) return { gate: { passed: reasons.length === 0, reasons } };
  return { gate: { passed: false, reasons: ["the comparison is inconclusive"], inconclusive: true } };
}

export const differsBesidesStructure = (found: Undecided, { autoIntersect }: Pick<Terms, "autoIntersect">): boolean =>
  Boolean(found.differing_groups) ||
  differingRows(found) + schemaChanges(found, { autoIntersect, failOn: [] }) + (found.drift_alerts?.length ?? 0) > 0;

/** The verdict on one comparison. Nothing else sets a result to "same". */
export function decide(found: Undecided, terms: Terms): Result {
  const differs = differsBesidesStructure(found, terms) || structureDifferences(found).length > 0;
  const inDoubt = isInDoubt(found);
  const result = differs ? "different" : inDoubt ? "inconclusive" : "same";
  // A result that is resumed has been decided before, perhaps on other terms.
  const { format, version, result: _result, gate: _gate, ...rest } = found as Result;
  return {
    format,
    version,
    result,
    ...rest,
    ...gateOf(terms, reasonsToFail(found, terms), inDoubt),
    warnings: [...new Set(found.warnings)],
  };
}

/** The verdict on a table of a run that was not compared. */
export function decideUncompared<Table extends Uncompared>(table: Table, terms: Terms): Table {
  const failsAs = (failures: string[], reason: string) =>
    gateOf(terms, failures.some((failure) => failsOn(terms, failure)) ? [reason] : []);
  if (table.result === "missing")
    return { ...table, ...failsAs(["removed", "schema", "structure", "empty"], "the table is missing") };
  if (structureReasons(table, terms).length > 0) return { ...table, ...gateOf(terms, structureReasons(table, terms)) };
  return table.result === "new" ? { ...table, ...failsAs(["new", "gaps"], "the table is new") } : table;
}

export function gapsOfTable(table: TableResult): Gap[] {
  if (wasCompared(table)) return gapsOf(table).map((gap) => ({ ...gap, table: table.name }));
  const detail = `${table.name} was not compared: the first source lacks it, or its login cannot see it.`;
  return table.result === "new" ? [{ kind: "new_table", source: null, detail, table: table.name }] : [];
}

/** Why a run has no table to compare. It is `expected` where that means that nothing has changed. */
export interface NoTables {
  readonly reason: string;
  readonly isExpected?: boolean;
}

/** The verdict on a run, from those on its tables and from its `own` gaps, which are in the choice of tables. */
export function decideRun(
  tables: TableResult[],
  terms: Terms,
  noTables?: NoTables,
  own: readonly Gap[] = [],
): RunResult {
  const has = (...results: string[]) => tables.some(({ result }) => results.includes(result));
  const isEmpty = !has("error", "different", "missing", "inconclusive", "same");
  const { reason = "No table is on every side.", isExpected = false } = noTables ?? {};
  const inDoubt = (isEmpty && !isExpected) || own.some(({ inconclusive }) => inconclusive);
  const differs = has("different", "missing") || tables.flatMap(structureDifferences).length > 0;
  const unlessDifferent = inDoubt || has("inconclusive") ? "inconclusive" : "same";
  const reasons = own.length > 0 && failsOn(terms, "gaps") ? [counted(own.length, "gap")] : [];
  return {
    format: "datadiff.run",
    version: RESULT_VERSION,
    result: has("error") ? "error" : differs ? "different" : unlessDifferent,
    tables,
    gaps: [...own, ...tables.flatMap(gapsOfTable)],
    ...(isEmpty && { nothing_compared: reason }),
    ...((isEmpty || own.length > 0) && gateOf(terms, reasons, inDoubt)),
  };
}

/** The verdict on a run's choice of tables, which none of its tables carries. */
export function verdictOnChoice(run: RunResult): Pick<Result, "gate" | "result" | "gaps"> {
  const gaps = gapsOf(run).filter(({ table }) => table === undefined);
  const isEmpty = run.nothing_compared !== undefined && run.result === "inconclusive";
  const result = isEmpty || gaps.some(({ inconclusive }) => inconclusive) ? "inconclusive" : "same";
  return { result, gate: run.gate, gaps };
}

/** The exit code that one table would give alone. */
export function exitCodeOf(table: Pick<TableResult, "gate" | "result" | "structure">): number {
  const { gate, result } = table;
  if (result === "error") return EXIT.error;
  if (gate) return gate.passed ? EXIT.same : gate.inconclusive ? EXIT.inconclusive : EXIT.different;
  if (result === "inconclusive") return EXIT.inconclusive;
  const differs = result === "different" || result === "missing" || structureDifferences(table).length > 0;
  return differs ? EXIT.different : EXIT.same;
}

/** 0 for a pass, 2 for differences that count, 3 if nothing was proved, and 1 if a table of a run failed. */
export function exitCode(result: Result | RunResult): number {
  const verdicts = result.format === "datadiff.run" ? [...result.tables, verdictOnChoice(result)] : [result];
  const codes = verdicts.map(exitCodeOf);
  return [EXIT.error, EXIT.different, EXIT.inconclusive].find((code) => codes.includes(code)) ?? EXIT.same;
}
