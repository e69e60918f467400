import type { ErrorCode } from "../../adapters/errors.js";
import type { Cells, Result, RunResult, StructureFinding, TableResult } from "./result.js";

export const EVENTS_VERSION = 1;

interface OfTable {
  /** In a run over several tables. */
  table?: string;
}

interface Layout {
  key_columns: string[];
  /** The compared columns other than the key's. */
  compared_columns: string[];
  /** The sources' names, in order. */
  sources: string[];
}

/** The first event. In a run over several tables its lists are empty, and each `table_start` has its own. */
export interface MetadataEvent extends Layout {
  type: "metadata";
  format: "datadiff.events";
  format_version: typeof EVENTS_VERSION;
  tool: "datadiff";
  tool_version: string;
  created_at: string;
}

/** In a run over several tables: the events up to `table_end` are of this one. */
export interface TableStartEvent extends Layout {
  type: "table_start";
  table: string;
}

export interface SchemaChangeEvent extends OfTable {
  type: "schema_change";
  change: "added" | "removed" | "renamed" | "type_changed" | "nullability_changed";
  column: string;
  /** The name, the type, or whether it is nullable. Null where the column is absent. */
  left: string | boolean | null;
  right: string | boolean | null;
  source?: string;
  equivalent?: true;
}

/** With `--structure`. */
export interface StructureEvent extends OfTable, StructureFinding {
  type: "structure";
}

/** A row that some source lacks. It is `only_left` if the first source has it. */
export interface OneSidedEvent extends OfTable {
  type: "only_left" | "only_right";
  key: Cells;
  row: Cells;
  /** With three or more sources: the row in each one that has it. */
  values?: Record<string, Cells>;
}

/** A `field_change` follows for each of its columns. */
export interface RowChangedEvent extends OfTable {
  type: "row_changed";
  key: Cells;
  columns: string[];
}

export interface FieldChangeEvent extends OfTable {
  type: "field_change";
  key: Cells;
  column: string;
  left: string | null;
  right: string | null;
  /** With three or more sources: every one's value, by its name. */
  values?: Cells;
  /** With three or more sources: those that disagree with more than half of all. */
  odd_ones_out?: string[];
}

export interface DuplicateKeyEvent extends OfTable {
  type: "duplicate_key";
  /** `left` and `right` for the first two sources, and the name of any further one. */
  side: string;
  key: Cells;
  count: number;
}

export interface TableEndEvent {
  type: "table_end";
  table: string;
  /** Its `differences` are empty, since the events have given them. */
  result: TableResult;
}

/** The last event of a whole stream. Over several tables, the counts are sums. */
export interface SummaryEvent {
  type: "summary";
  /** Null if `--limit` stopped the counting. */
  left_rows: number | null;
  right_rows: number | null;
  common_rows: number;
  only_left: number;
  only_right: number;
  changed_rows: number;
  changed_fields: number;
  duplicate_keys_left: number;
  duplicate_keys_right: number;
  schema_changes: number;
  /** Its `differences` or `tables` are empty, since the events have given them. */
  result: Result | RunResult;
}

/** The last event of a run that failed. */
export interface FailureEvent {
  type: "error";
  code: ErrorCode;
  message: string;
}

/** One line of `--output jsonl`. */
export type DiffEvent =
  | MetadataEvent
  | TableStartEvent
  | SchemaChangeEvent
  | StructureEvent
  | OneSidedEvent
  | RowChangedEvent
  | FieldChangeEvent
  | DuplicateKeyEvent
  | TableEndEvent
  | SummaryEvent
  | FailureEvent;

/** What `--output json` prints. */
export type AnyResult = Result | RunResult;

/** What a `.json` file of `--out` holds in place of a result, when the run failed. */
export interface SavedFailure {
  format: "datadiff.error";
  version: 1;
  result: "error";
  code: ErrorCode;
  error: string;
}

export type JsonReport = AnyResult | SavedFailure;
