import type { ErrorCode } from "../../adapters/errors.js";
import type { Breakdown, PathChange } from "./breakdown.js";
import type { CauseRule } from "./cause-rule.js";
import type { Gap, SourceLedger } from "./ledger.js";
import type { RunRecord } from "./record.js";
import type { DriftAlert, SanityFinding, Stats } from "./stats.js";
import type { StructureFinding } from "./structure.js";

export type * from "./breakdown.js";
export type { Gap, GapKind, SourceLedger } from "./ledger.js";
export type * from "./record.js";
export type * from "./stats.js";
export type { StructureChange, StructureFinding, StructureKind } from "./structure.js";

/** Values by column name. They are text, so that no digit is lost. */
export type Cells = Record<string, string | null>;

export interface Difference {
  /** `removed` is in the first source and not in some other; `added` is not in the first. */
  kind: "changed" | "removed" | "added";
  key: Cells;
  /** By source name: the changed cells, or the whole of a row that some source lacks. */
  values: Record<string, Cells>;
  /** With three or more sources, by changed column: the sources that disagree with more than half of all. */
  odd_ones_out?: Record<string, string[]>;
  /** By column of `--totals`: what the row adds to the gap between the sums, if anything. */
  deltas?: Record<string, string>;
  /** The first changed places in its nested values. */
  paths?: PathChange[];
}

export interface SourceSummary {
  name: string;
  engine: string;
  table: string;
  /** The tables or files whose union was compared. */
  shards?: string[];
  /** Those that were compared, and any beyond `--limit`. Null in schema mode, or if the limit stopped the counting. */
  rows: number | null;
  duplicate_keys: number;
  /** With three or more sources: keys that another source has and this one lacks. */
  missing?: number;
  /** With three or more sources: keys that no other source has. */
  only_here?: number;
  /** With three or more sources: changed cells in which this one disagrees with more than half of all. */
  odd_cells?: number;
}

export interface RowCounts {
  removed: number;
  added: number;
  changed: number;
  unchanged: number;
  /** With `--min-age`, `--recheck` or `--sync`: keys that differ, but may only be on their way. No other count holds them. */
  pending?: number;
  /** False when only part of the rows was compared. */
  complete: boolean;
}

export interface ColumnChange<Value> {
  column: string;
  left: Value;
  right: Value;
  /** With three or more sources: the one that `right` is of. */
  source?: string;
  /** Two engines only spell the same kind of type differently, so it does not count in any mode. */
  equivalent?: true;
}

export interface SchemaChanges {
  /** Columns that the first source lacks. */
  added: string[];
  /** Columns of the first source that another lacks. */
  removed: string[];
  /** Likely pairs of a removed and an added column, which stay in those lists too. */
  renamed: { left: string; right: string; similarity: number }[];
  type_changed: ColumnChange<string>[];
  /** True is nullable. */
  nullability_changed: ColumnChange<boolean>[];
  reordered: boolean;
  /** Sources that declare no types, so that theirs were inferred from the cells. */
  inferred?: string[];
}

export interface ResultSettings {
  started_at: string;
  /** Absent for the usual comparison of rows. */
  mode?: "schema" | "stats" | "full" | "totals";
  /** As `--by` takes them. */
  by?: string[];
  where: string | null;
  ignored_columns: string[];
  loosened: string[];
  /** Columns of text files in which two spellings of one number, such as 1.5 and 1.50, were taken as equal. */
  compared_as_numbers?: string[];
  /** Columns whose values are all shown as `***`. */
  masked_columns?: string[];
  /** By source name, for those that are on a server: its host and port. */
  hosts?: Record<string, string>;
}

/** Which columns change in the same rows. */
export interface ChangePatterns {
  /** Changed rows that were looked at. They are a sample when an engine counted the differences and sent only some. */
  rows: number;
  /** The commonest sets, each with the rows in which exactly those columns changed. */
  top: { columns: string[]; rows: number }[];
}

export type CauseKind =
  | "constant_offset"
  | "constant_factor"
  | "rounded"
  | "truncated"
  | "whitespace"
  | "letter_case"
  | "null_vs_empty"
  | "became_null"
  | "encoding"
  | "day_month_swapped"
  | "leading_zeros"
  | "other";

/** What some changes of a column have in common. The causes of one column add up to its changed rows. */
export interface Cause {
  column: string;
  cause: CauseKind;
  rows: number;
  detail: string;
  /** What would accept these changes, as it would be typed. */
  option?: string;
  /** The same in TOML: the parts of its dotted key, and its value. */
  setting?: { key: string[]; value: string | boolean };
  /** The changes of this column that the option accepted when it was tried on them. */
  explains?: number;
  /** What else would pass unseen, if the option loosens the comparison. */
  hides?: string;
  /** About how many rows that are equal in this column would differ with the option. */
  breaks?: number;
  /** Absent for `other`, which takes the changes that are left, and in a masked column. */
  rule?: CauseRule;
  example?: { left: string | null; right: string | null };
  /** How many changes were looked at, if not all. `rows` and `explains` are then estimates. */
  sampled?: number;
}

/** The rows that only one source has lie in a range that the other lacks, or after all that the other has. */
export interface MissingPattern {
  kind: "removed" | "added";
  pattern: "key_range" | "newest";
  column: string;
  rows: number;
  from: string;
  to: string;
  /** How many of the rows were looked at, if not all. */
  sampled?: number;
}

/** What `--sample` says of the share of all rows that differ. */
export interface SampleSummary {
  rows: number;
  /** The rows of the larger side, which may be an estimate. */
  of_rows: number;
  differing_share: number;
  lower_bound: number;
  upper_bound: number;
  confidence: number;
}

/** Whether `--fail-on` and `--max-differences` are met. It decides the exit code in place of `result`. */
export interface Gate {
  passed: boolean;
  reasons: string[];
  /** It has not passed only because the comparison proves nothing, which makes the exit code 3. */
  inconclusive?: true;
}

export interface Cost {
  queries: number;
  rows_fetched: number;
  bytes_fetched: number;
  /** With `--incremental`: the rows, of all sources together, that stored checksums stood for. */
  rows_reused?: number;
  /** How long ago the oldest of those rows was last read. */
  oldest_reused_seconds?: number;
  seconds: number;
}

export const RESULT_VERSION = 1;

/** One comparison, exactly as `--output json` prints it. */
export interface Result extends Breakdown {
  format: "datadiff.result";
  version: typeof RESULT_VERSION;
  /** In a run over several tables. */
  name?: string;
  result: "same" | "different" | "inconclusive";
  sources: SourceSummary[];
  key: string[];
  /** The compared columns other than the key's. */
  columns: string[];
  /** `none` in the modes that compare no rows, where every count in `rows` is 0. */
  algorithm: "hashdiff" | "joindiff" | "none";
  rows: RowCounts;
  /** What was not seen. */
  gaps: Gap[];
  /** Where every row and column of each source went, in the modes that compare rows. */
  ledger?: SourceLedger[];
  sample?: SampleSummary;
  gate?: Gate;
  changed_columns: Record<string, number>;
  /** Between two sources. */
  causes?: Cause[];
  /** In a run over several tables: the parts of the name of the TOML table in which its causes' settings belong. */
  toml_table?: string[];
  missing_patterns?: MissingPattern[];
  change_patterns?: ChangePatterns;
  /** Pairs of a removed and an added row that share a duplicated key. Where not all differences were kept, the most that there can be. */
  perhaps_changed?: number;
  /** The first few; `rows` has the counts. */
  differences: Difference[];
  /** The first few of `rows.pending`, with the values that were last seen. */
  pending?: Difference[];
  settings: ResultSettings;
  schema: SchemaChanges;
  /** With `--structure`. */
  structure?: StructureFinding[];
  /** With `--structure`, outside a run over several tables. */
  record?: RunRecord;
  /** In the modes `stats` and `full`. */
  stats?: Stats;
  drift_alerts?: DriftAlert[];
  /** With `--sanity-check`. */
  sanity?: SanityFinding[];
  cost: Cost;
  warnings: string[];
}

/** A table of a run that was not compared. */
export interface Uncompared {
  name: string;
  result: "error" | "missing" | "new" | "ephemeral";
  error?: string;
  code?: ErrorCode;
  /** With `--structure`: that it is a view which some source lacks. */
  structure?: StructureFinding[];
  gate?: Gate;
}

/** A dashboard, application or other use of a dbt project's tables. */
export interface Exposure {
  name: string;
  type: string | null;
  owner: string | null;
  url: string | null;
}

/** What a dbt project says of a table. */
export interface ModelFacts {
  unique_id: string;
  /** Where the project declares the key that was used. */
  key_from?: string;
  /** For a model with no key: columns that no two rows of either side share. */
  suggested_key?: string[];
  /** The column by which the run's `window` limited its rows. */
  window_column?: string;
  /** The length of the longest chain of models that it is built from. */
  depth?: number;
  /** With prod's manifest: whether its SQL, configuration or macros differ from prod's. */
  code_changed?: boolean;
  /** For a model that differs: its code changed, or else a model upstream differs, or else neither is known to. */
  origin?: "code" | "inherited" | "here";
  /** The models upstream in which differences start. */
  inherits_from?: string[];
  /** With the origin `here`: models upstream that were not compared, where it may start instead. */
  unchecked_upstream?: string[];
  /** For a model that differs: what is built from it, nearest first. */
  downstream?: string[];
  exposures?: Exposure[];
}

export type TableResult = ((Result & { name: string }) | Uncompared) & { dbt?: ModelFacts };

/** A run over several tables or dbt models. */
export interface RunResult {
  format: "datadiff.run";
  version: typeof RESULT_VERSION;
  result: "same" | "different" | "inconclusive" | "error";
  tables: TableResult[];
  /** What was not seen, in all the tables. */
  gaps: Gap[];
  /** Why no table was compared, if none was. */
  nothing_compared?: string;
  /** For a run that compared no table, or has a gap in its choice of tables. Each table has its own. */
  gate?: Gate;
  /** The names and patterns of `--exclude-tables`, and the views that `--tables-only` left out. */
  excluded_tables?: string[];
  /** The first and last day of a dbt run's `--window`. */
  window?: { from?: string; to?: string };
  /** Absent for a dbt project. */
  record?: RunRecord;
}

export const DIFFERENCE_KINDS = ["changed", "removed", "added"] as const;

export const wasCompared = (table: TableResult): table is TableResult & Result => "rows" in table;

export const differingRows = ({ rows }: { rows: Record<Difference["kind"], number> }): number =>
  rows.changed + rows.removed + rows.added;
