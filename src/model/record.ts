/** Where one source of a run was read, and as whom. A field is absent where the source has no such thing. */
export interface RecordedSource {
  name: string;
  /** Among several named runs. */
  run?: string;
  engine: string;
  /** With the port. */
  host?: string;
  database?: string;
  login?: string;
  server_version?: string;
  /** The table, pattern, path or query. */
  tables: string;
}

export interface RecordedSetting {
  /** The named run or the pattern of tables that it is for. Absent if it is for all. */
  scope?: string;
  /** As a flag, such as `--1.where`. */
  option: string;
  value: string;
}

/** What a reader of a sign-off needs to know of how it came about. It holds no secret. */
export interface RunRecord {
  tool_version: string;
  started_at: string;
  finished_at: string;
  sources: RecordedSource[];
  /** Every option that is not at its default. */
  settings: RecordedSetting[];
}
