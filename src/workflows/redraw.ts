import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { parseSource, type RunOptions } from "../../conf/request.js";
import type { AnyResult } from "../model/events.js";
import { maskCells, maskDifference, maskResult } from "../model/mask.js";
import { type Difference, type Result, wasCompared } from "../model/result.js";
import { counted } from "../model/words.js";
import { type Batches, comparisonsIn, type Listing } from "../output/report/listing.js";
import { FirstFew } from "../output/report/saved/assemble.js";
import type { SavedSource } from "../output/report/saved/lines.js";
import { loadSaved } from "../output/report/saved/load.js";
import { matching, resolve } from "../source/columns.js";
import { findAndReport, type RunHooks } from "./execute.js";

/** With neither given, a saved result keeps all that it lists, and a stream lists the usual number. */
export interface Limits {
  readonly samples?: number;
  readonly topN?: number;
}

const columnsOf = ({ key, columns, schema, settings }: Result) =>
  [...new Set([...key, ...columns, ...schema.added, ...schema.removed, ...settings.ignored_columns])].map((name) => ({
    name,
  }));

const maskedIn = (table: Result, wanted: readonly string[]) =>
  wanted.flatMap((entry) => matching(entry, columnsOf(table))).map(({ name }) => name);

function trimmed(table: Result, { samples = Infinity, topN }: Limits): Result {
  function firstOf(listed: readonly Difference[]): Difference[] {
    const first = new FirstFew(samples);
    for (const difference of listed) first.add(difference);
    return first.list();
  }
  const patterns = table.change_patterns;
  return {
    ...table,
    ...(patterns && { change_patterns: { ...patterns, top: patterns.top.slice(0, topN) } }),
    differences: firstOf(table.differences),
    ...(table.pending && { pending: firstOf(table.pending) }),
  };
}

async function* mapped<Item>(batches: Batches<Item>, change: (item: Item) => Item): AsyncGenerator<Item[]> {
  for await (const batch of batches) yield batch.map(change);
}

/** Writes the reports that the options ask for from a saved result or stream, without touching any source. */
export function redraw(
  source: SavedSource,
  options: RunOptions,
  limits: Limits,
  hooks: RunHooks & { onWarning?(warning: string): void },
): Promise<AnyResult> {
  const sources = typeof source === "string" ? [parseSource({ path: source, name: "saved" }, "", options)] : [];
  return findAndReport({ options, sources, runs: [] }, hooks, async (runtime, listsAll) => {
    // A report that lists more differences than the result does reads the stream twice.
    const copy =
      (listsAll || runtime.embedded > 0) && typeof source !== "string" ? runtime.scratchPath("saved") : undefined;
    if (copy) await pipeline(source, createWriteStream(copy), { signal: runtime.signal });
    const { result, listings, unlisted } = await loadSaved(copy ?? source, options.samples, runtime.signal);
    if (listsAll && unlisted > 0) {
      hooks.onWarning?.(
        `The saved file counts ${counted(unlisted, "difference")} that it does not list, so this report lacks them too. Save with -o jsonl to keep every one.`,
      );
    }
    const everyColumn = [
      ...new Set(comparisonsIn(result).flatMap((table) => columnsOf(table).map(({ name }) => name))),
    ];
    resolve(
      options.mask,
      everyColumn.map((name) => ({ name })),
    );
    const shown = (table: Result) => maskResult(trimmed(table, limits), maskedIn(table, options.mask));
    const saved = listings.map((listing): Listing => {
      const masked = maskedIn(listing.result, options.mask);
      if (masked.length === 0) return listing;
      return {
        result: shown(listing.result),
        differences: () => mapped(listing.differences(), (difference) => maskDifference(difference, masked)),
        duplicates: () => mapped(listing.duplicates(), (found) => ({ ...found, key: maskCells(found.key, masked) })),
      };
    });
    const drawn =
      result.format === "datadiff.run"
        ? {
            ...result,
            tables: result.tables.map((table) => (wasCompared(table) ? { ...table, ...shown(table) } : table)),
          }
        : shown(result);
    return { result: drawn, outcomes: [], saved };
  });
}
