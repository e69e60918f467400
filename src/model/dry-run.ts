/** What a comparison would do. */
export interface DryRun {
  format: "datadiff.plan";
  version: 1;
  sources: { name: string; engine: string; table: string; estimated_rows: number | null }[];
  key: string[];
  /** Each compared column's type on every side, and the rule that compares them. */
  columns: { name: string; types: string[]; rule: string }[];
  /** `none` in the modes that compare no rows, which list no queries. */
  algorithm: "hashdiff" | "joindiff" | "none";
  notes: string[];
  /** The first query that each source would get, with the most bytes that it would be billed for, where known. */
  queries: { source: string; sql: string; estimated_bytes?: number }[];
  warnings: string[];
}

/** One table of many: its plan, or why it has none. */
export type TablePlan = { name: string } & (DryRun | { result: string; error?: string });
