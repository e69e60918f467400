import { at } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import type { RunOptions } from "../../../conf/request.js";
import type { Analysis } from "../../analysis/analyze.js";
import { doubtWarnings, statedDoubts } from "../../analysis/doubts.js";
import { schemaChanges } from "../../analysis/schema.js";
import type { Differences } from "../../diff/judge/differences.js";
import { differencesIn, emptyTally } from "../../diff/judge/tally.js";
import { toDifference } from "../../diff/listed.js";
import type { Selection } from "../../diff/live/select.js";
import { describeLoosening } from "../../diff/plan/loosening.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { RowDiff } from "../../diff/rows.js";
import type { Gap } from "../../model/ledger.js";
import { RESULT_VERSION, type ResultSettings, type SourceSummary } from "../../model/result.js";
import { sampleSummary } from "../../model/sample.js";
import type { Undecided } from "../../model/verdict.js";
import { counted, isoSeconds } from "../../model/words.js";
import { allFinished } from "../../runtime/link.js";

/** With this many rows to a key, it is hardly a key. */
const CROWDED_KEY_ROWS = 10;

/** What the stages of one comparison found. */
interface Stages {
  readonly selection: Selection;
  /** Absent in the modes that compare no rows. */
  readonly diff?: RowDiff;
  readonly analysis?: Analysis;
  readonly hints: readonly string[];
  readonly startedAt: Date;
  readonly cost: { readonly queries: number; readonly bytes: number };
}

function sourcesOf({ selection, diff, analysis }: Stages): SourceSummary[] {
  const { sides } = selection.plan;
  return sides.map(({ name, engine, title, shards }, side) => {
    const about = { name, engine, table: title, ...(shards && { shards: [...shards] }) };
    if (!diff) return { ...about, rows: analysis?.rows?.[side] ?? null, duplicate_keys: 0 };
    const { tally } = diff;
    const { compared, left_out } = at(diff.ledger, side).rows;
    const { rows: overLimit = 0 } = left_out.find(({ reason }) => reason === "limit") ?? {};
    return {
      ...about,
      rows: overLimit === null ? null : compared + overLimit,
      duplicate_keys: at(tally.duplicateKeys, side),
      ...(sides.length > 2 && {
        missing: differencesIn(tally) - at(tally.present, side),
        only_here: at(tally.onlyHere, side),
        ...(tally.voted === tally.changed && { odd_cells: at(tally.odd, side) }),
      }),
    };
  });
}

function gapsOf({ sides }: Plan, pending = 0): Gap[] {
  const gaps = sides.flatMap(({ name, table }) =>
    (table.gaps ?? []).map(({ kind, ...gap }): Gap => ({ kind, source: name, ...gap })),
  );
  if (pending === 0) return gaps;
  const detail = `${counted(pending, "differing row")} changed too recently to judge. Compare again later.`;
  return [{ kind: "pending", source: null, detail }, ...gaps];
}

async function duplicateWarnings(sources: readonly SourceSummary[], { differences }: RowDiff): Promise<string[]> {
  const mostCopies = await differences.mostCopies();
  return sources.flatMap(({ name, rows, duplicate_keys: count }, side) => {
    if (count === 0) return [];
    const isCrowded = (mostCopies.get(side) ?? 0) >= Math.max(CROWDED_KEY_ROWS, (rows ?? 0) / 100);
    const hint = isCrowded ? " The key has very few distinct values: run datadiff keys to find a better one." : "";
    return [`${name} has ${counted(count, "duplicate key")}. Within a key, equal rows cancel one for one.${hint}`];
  });
}

async function rowWarnings(plan: Plan, diff: RowDiff, sources: readonly SourceSummary[]): Promise<string[]> {
  const isNarrowed = plan.sides.some(({ restrictions }) => restrictions.some((reason) => reason !== "filter"));
  const none = isNarrowed || diff.pending ? "No row was compared." : "Every source is empty, so no row was compared.";
  return [
    ...diff.strategy.warnings(),
    ...(await duplicateWarnings(sources, diff)),
    ...(sources.every(({ rows }) => rows === 0) ? [none] : []),
    ...statedDoubts(plan, diff.tally),
    ...(await doubtWarnings(plan, diff.differences)),
  ];
}

async function perhapsChanged({ tally, differences }: RowDiff): Promise<number> {
  const most = tally.duplicateKeys.some(Boolean) ? Math.min(tally.removed, tally.added) : 0;
  return most > 0 && differences.keptRows >= differencesIn(tally) ? differences.pairsWithinKeys() : most;
}

function settingsOf(plan: Plan, options: RunOptions, startedAt: Date, asNumbers: string[]): ResultSettings {
  return {
    started_at: isoSeconds(startedAt),
    where: options.where ?? null,
    ignored_columns: [...plan.ignored, ...plan.paths.filter(({ rule }) => rule.isIgnored).map(({ entry }) => entry)],
    loosened: [
      ...describeLoosening(options),
      ...(options.structure && options.ignoreStructure.length > 0
        ? [`--ignore-structure ${options.ignoreStructure}`]
        : []),
      ...plan.sides.flatMap((side) => side.transformations ?? []),
    ],
    ...(asNumbers.length > 0 && { compared_as_numbers: asNumbers }),
    ...(options.mode !== "rows" && { mode: options.mode }),
  };
}

export const costSince = (startedAt: Date, { queries, bytes }: Stages["cost"]) => ({
  queries,
  bytes_fetched: bytes,
  seconds: (Date.now() - startedAt.getTime()) / 1000,
});

/** What a comparison found, but for its verdict. */
export async function buildResult(stages: Stages, options: RunOptions): Promise<Undecided> {
  const { selection, diff, analysis, hints, startedAt, cost } = stages;
  const { plan, sampledFrom } = selection;
  const { columns, key } = plan;
  const { typed, rows: counts, warnings: ofAnalysis = [], ...statistics } = analysis ?? {};
  const tally = diff?.tally ?? emptyTally(plan);
  const { removed, added, changed, unchanged } = tally;
  const sources = sourcesOf(stages);
  const list = async (differences: Differences | undefined) =>
    ((await differences?.first(options.summary ? 0 : options.samples)) ?? []).map((one) => toDifference(plan, one));
  const [patterns, differences, ofRows, unpaired] = await allFinished([
    diff?.differences.patterns(options.topN),
    list(diff?.differences),
    diff ? rowWarnings(plan, diff, sources) : [],
    diff ? perhapsChanged(diff) : 0,
  ]);
  const isLive =
    diff && [options.minAge, options.maxAge, options.recheck, options.sync].some((age) => age !== undefined);
  const pending = diff?.pending?.rows ?? 0;
  const asNumbers = columns.filter((_, index) => tally.respelled[index]).map(({ name }) => name);
  const respelled = `In ${listNames(asNumbers)}, numbers such as 1.5 and 1.50 were taken as equal. --as-text compares their spelling.`;
  const reused = diff?.strategy.reused?.();
  const isSampled = sampledFrom !== undefined && !diff?.overLimit;
  const complete = diff?.complete ?? !plan.sides.some(({ table }) => table.isPartial);
  return {
    format: "datadiff.result",
    version: RESULT_VERSION,
    sources,
    key: key.map(({ name }) => name),
    columns: columns.slice(key.length).map(({ name }) => name),
    algorithm: diff?.strategy.algorithm ?? "none",
    rows: { removed, added, changed, unchanged, ...(isLive && { pending }), complete },
    gaps: [...gapsOf(plan, pending), ...(diff?.gaps ?? [])],
    ...(diff && { ledger: diff.ledger }),
    ...(isSampled && { sample: sampleSummary(differencesIn(tally), differencesIn(tally) + unchanged, sampledFrom) }),
    changed_columns: Object.fromEntries(
      columns.flatMap(({ name }, index) => (tally.changes[index] ? [[name, at(tally.changes, index)]] : [])),
    ),
    ...(patterns && { change_patterns: patterns }),
    ...(unpaired > 0 && { perhaps_changed: unpaired }),
    differences,
    ...(pending > 0 && { pending: await list(diff?.pending?.differences) }),
    settings: settingsOf(plan, options, startedAt, asNumbers),
    schema: schemaChanges(plan, typed),
    cost: {
      ...costSince(startedAt, cost),
      rows_fetched: diff?.rowsFetched ?? 0,
      ...(options.incremental && { rows_reused: reused?.rows ?? 0 }),
      ...(reused?.oldestSeconds !== undefined && { oldest_reused_seconds: reused.oldestSeconds }),
    },
    warnings: [
      ...plan.warnings,
      ...ofRows,
      ...(asNumbers.length > 0 ? [respelled] : []),
      ...ofAnalysis,
      ...hints,
      ...(!diff && counts?.every((count) => count === 0) ? ["Every source is empty."] : []),
    ],
    ...statistics,
  };
}
