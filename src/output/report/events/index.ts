import { at } from "../../../../adapters/errors.js";
import { type DiffEvent, EVENTS_VERSION, type SchemaChangeEvent } from "../../../model/events.js";
import { type Result, type RunResult, wasCompared } from "../../../model/result.js";
import { VERSION } from "../../../model/version.js";
import { isoSeconds } from "../../../model/words.js";
import { safeJson } from "../escape.js";
import type { ReportInput } from "../listing.js";
import { comparisonsIn, type Listing, listingsOf } from "../listing.js";
import type { Report } from "../report.js";
import { eventLines, eventsOf } from "./rows.js";

const lines = (events: readonly DiffEvent[]) => events.map((event) => `${JSON.stringify(event)}\n`).join("");

const layoutOf = (result?: Result) => ({
  key_columns: result?.key ?? [],
  compared_columns: result?.columns ?? [],
  sources: result?.sources.map(({ name }) => name) ?? [],
});

const metadata = (result?: Result, startedAt = result?.settings.started_at): DiffEvent => ({
  type: "metadata",
  format: "datadiff.events",
  format_version: EVENTS_VERSION,
  tool: "datadiff",
  tool_version: VERSION,
  ...layoutOf(result),
  created_at: startedAt ?? isoSeconds(),
});

const schemaChanges = ({ schema }: Result): Omit<SchemaChangeEvent, "type">[] => [
  ...schema.removed.map((column) => ({ change: "removed" as const, column, left: column, right: null })),
  ...schema.added.map((column) => ({ change: "added" as const, column, left: null, right: column })),
  ...schema.renamed.map(({ left, right }) => ({ change: "renamed" as const, column: left, left, right })),
  ...schema.type_changed.map((change) => ({ change: "type_changed" as const, ...change })),
  ...schema.nullability_changed.map((change) => ({ change: "nullability_changed" as const, ...change })),
];

const structureEvents = ({ structure = [] }: Pick<Result, "structure">, table?: string): DiffEvent[] =>
  structure.map((finding) => ({ type: "structure", table, ...finding }));

function summary(result: Result | RunResult): DiffEvent {
  const sum = (count: (table: Result) => number | null) =>
    comparisonsIn(result).reduce((total, table) => total + (count(table) ?? 0), 0);
  const rowsOn = (side: number) =>
    comparisonsIn(result).some(({ sources, algorithm }) => algorithm !== "none" && at(sources, side).rows === null)
      ? null
      : sum(({ sources }) => at(sources, side).rows);
  return {
    type: "summary",
    left_rows: rowsOn(0),
    right_rows: rowsOn(1),
    common_rows: sum(({ rows }) => rows.unchanged + rows.changed),
    only_left: sum(({ rows }) => rows.removed),
    only_right: sum(({ rows }) => rows.added),
    changed_rows: sum(({ rows }) => rows.changed),
    changed_fields: sum(({ changed_columns }) => Object.values(changed_columns).reduce((a, b) => a + b, 0)),
    duplicate_keys_left: sum(({ sources }) => at(sources, 0).duplicate_keys),
    duplicate_keys_right: sum(({ sources }) => at(sources, 1).duplicate_keys),
    schema_changes: sum((table) => schemaChanges(table).length),
    result: result.format === "datadiff.run" ? { ...result, tables: [] } : { ...result, differences: [] },
  };
}

async function* findingsOf(listing: Listing, table?: string): AsyncGenerator<string> {
  const { result, outcome } = listing;
  const { sources } = layoutOf(result);
  yield lines(schemaChanges(result).map((change) => ({ type: "schema_change", table, ...change })));
  if (outcome && sources.length === 2) {
    yield* outcome.differences.lines((printed) => eventLines(outcome.plan, printed, table));
  } else {
    for await (const batch of listing.differences())
      yield lines(batch.flatMap((found) => eventsOf(found, sources, table)));
  }
  for await (const batch of listing.duplicates()) {
    yield lines(batch.map(({ side, key, count }) => ({ type: "duplicate_key", table, side, key, count })));
  }
}

async function* stream(findings: ReportInput): AsyncGenerator<string> {
  const { result } = findings;
  const listings = listingsOf(findings);
  if (result.format === "datadiff.run") {
    yield lines([metadata(undefined, listings.map((listing) => listing.result.settings.started_at).sort()[0])]);
    let compared = 0;
    for (const entry of result.tables) {
      const table = entry.name;
      yield lines([{ type: "table_start", table, ...layoutOf(wasCompared(entry) ? entry : undefined) }]);
      if (entry.structure?.length) yield lines(structureEvents(entry, table));
      if (wasCompared(entry)) yield* findingsOf(at(listings, compared++), table);
      yield lines([{ type: "table_end", table, result: wasCompared(entry) ? { ...entry, differences: [] } : entry }]);
    }
  } else {
    yield lines([metadata(result), ...structureEvents(result)]);
    yield* findingsOf(at(listings, 0));
  }
  yield lines([summary(result)]);
}

export const eventReport: Report = {
  async *draw(findings) {
    for await (const chunk of stream(findings)) yield safeJson(chunk);
  },
  drawFailure: ({ code, message }) => safeJson(lines([metadata(), { type: "error", code, message }])),
};
