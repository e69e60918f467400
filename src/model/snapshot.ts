import type { Gap } from "./ledger.js";

/** What `datadiff snapshot` saved, exactly as `--json` prints it. */
export interface SavedSnapshot {
  format: "datadiff.snapshot";
  version: 1;
  path: string;
  taken_at: string;
  source: { engine: string; table: string; where: string | null };
  rows: number;
  bytes: number;
  /** Empty if the source has none, and none was given. */
  key: string[];
  /** `stored_as` is the column's type in the file, by DuckDB's name for it. */
  columns: { name: string; type: string; stored_as: string }[];
  /** What could not be seen. Comparisons with the snapshot state it too. */
  gaps: Gap[];
  warnings: string[];
}
