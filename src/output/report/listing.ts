import { at } from "../../../adapters/errors.js";
import { cellsOf, toDifference } from "../../diff/listed.js";
import type { Outcome } from "../../diff/outcome.js";
import type { DuplicateKeyEvent } from "../../model/events.js";
import { type Difference, type Result, type RunResult, wasCompared } from "../../model/result.js";

export type Batches<Item> = AsyncIterable<Item[]> | Iterable<Item[]>;
export type Duplicate = Pick<DuplicateKeyEvent, "side" | "key" | "count">;

/** One comparison with all of its differences that are still known, whether it was just made or saved earlier. */
export interface Listing {
  readonly result: Result;
  /** Of one that was just made. It lets a report build its lines in SQL, which is several times faster. */
  readonly outcome?: Outcome;
  differences(): Batches<Difference>;
  duplicates(): Batches<Duplicate>;
}

/** What reports are drawn from: one comparison, or a run of several. */
export interface ReportInput {
  readonly result: Result | RunResult;
  /** The comparisons behind it, for reports that list every difference. */
  readonly outcomes: readonly Outcome[];
  /** In their place, when the result was saved earlier. */
  readonly saved?: readonly Listing[];
  /** How many differences an HTML report may hold, where that is more than the result lists. */
  readonly embedded?: number;
}

export const comparisonsIn = (result: Result | RunResult): Result[] =>
  result.format === "datadiff.run" ? result.tables.filter(wasCompared) : [result];

export const listedIn = (result: Result): Listing => ({
  result,
  differences: () => [result.differences],
  duplicates: () => [],
});

export const listingOf = (result: Result, outcome: Outcome): Listing => ({
  result,
  outcome,
  async *differences() {
    for await (const batch of outcome.differences.all()) yield batch.map((found) => toDifference(outcome.plan, found));
  },
  async *duplicates() {
    const { plan, differences } = outcome;
    for await (const batch of differences.duplicateKeys()) {
      yield batch.map(({ side, key, count }) => ({
        side: ["left", "right"][side] ?? at(result.sources, side).name,
        key: cellsOf(plan, key, [...plan.key.keys()]),
        count,
      }));
    }
  },
});

/** A listing for each table that was compared, in the result's order. */
export function listingsOf({ result, outcomes, saved }: ReportInput): readonly Listing[] {
  if (saved) return saved;
  const waiting = [...outcomes];
  return comparisonsIn(result).map((table) => {
    const index = waiting.findIndex((outcome) => outcome.result.name === table.name);
    return index < 0 ? listedIn(table) : listingOf(table, at(waiting.splice(index, 1), 0));
  });
}
