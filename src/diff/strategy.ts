import type { Sql } from "../../adapters/sql.js";
import type { Reader } from "../runtime/link.js";
import type { Evidence } from "./judge/evidence.js";
import type { Slice } from "./ranges/slices.js";

/** What the user says of how to compare. None of it changes a result. */
export interface PlannerOptions {
  readonly algorithm: "auto" | "hashdiff" | "joindiff";
  readonly bisectionFactor?: number;
  readonly bisectionThreshold?: number;
  /** The folder of stored checksums. */
  readonly incremental?: string;
  /** Nothing may be scanned. */
  readonly dryRun?: boolean;
  /** Its slices will be kept or cut anew, so each must be told by its region alone. */
  readonly needsRegions?: boolean;
}

/** Whether the user has named no way to compare. */
export const leavesChoice = (options: PlannerOptions): boolean =>
  options.algorithm === "auto" && !options.bisectionFactor && !options.bisectionThreshold;

/** What stored checksums stood for. */
export interface Reuses {
  /** Of all sides. */
  readonly rows: number;
  /** The age of the oldest of them. */
  readonly oldestSeconds?: number;
}

/** A way to narrow two tables down, worked out and ready to run. */
export interface Strategy {
  readonly algorithm: "hashdiff" | "joindiff";
  readonly slices: readonly Slice[];
  /** What was found out before, about rows that are in no slice. */
  readonly settled?: Evidence;
  /** Slices at work at once. */
  readonly workers: number;
  /** Whether `work` may read the keys of this slice in several ranges, one after another. */
  splits?(slice: Slice): boolean;
  /** Estimated rows, per side. */
  readonly rows: readonly (number | undefined)[];
  /** What was chosen and why, in sentences. */
  readonly notes: readonly string[];
  /** Asked when the work is done. */
  warnings(): string[];
  /** What would be sent first, per side that gets a query. */
  firstQueries(): { side: number; query: Sql }[];
  work(slice: Slice, readers: Reader[]): Promise<Evidence>;
  /** Keeps what a later run can use. `isWhole` says that the work did not stop early. */
  finish?(isWhole: boolean): Promise<void>;
  /** Asked when the work is done. */
  reused?(): Reuses;
  /** What to try in place of a slice that failed, on fresh sessions. */
  recover?(slice: Slice, error: unknown): Slice | undefined;
}
