import type { Column } from "../../kinds.js";
import type { Sql } from "../../sql.js";
import type { RecordIndex } from "../text/record-index.js";

/** A clean text file's records. */
export interface StoredRecords {
  readonly index: RecordIndex;
  /** The columns whose cells make a record's tag. */
  readonly key: readonly string[];
}

/** How a Parquet file keeps the table's first columns. */
export interface StoredChunks {
  /** Equal for files that declare the same schema. */
  readonly schema: string;
  /** For each of a row group's chunks, the place of its column. */
  readonly columnOfChunk: readonly number[];
}

export interface StoredFile {
  readonly path: string;
  /** Where this is equal for two files of tables with the same columns, equal bytes stand for equal rows. */
  readonly rules: string;
  /** Absent where only a query can tell. */
  readonly rows?: number;
  /** A copy is indexed only when this is called. Nothing, if it cannot be. */
  readonly records?: (signal: AbortSignal) => Promise<StoredRecords | undefined>;
  readonly chunks?: StoredChunks;
}

/** The files behind a table. */
export interface Stored {
  /** It describes the table only while this is the table's `from`. */
  readonly from: Sql;
  readonly files: readonly StoredFile[];
  /** Over a union or a join, DuckDB gathers all rows before it numbers them. */
  readonly isOneScan: boolean;
  /** Where other files delete rows, `files` does not tell the whole of their rules and counts, and this does. */
  readonly withDeletes?: (ask: (query: Sql) => Promise<(readonly (string | null)[])[]>) => Promise<StoredFile[]>;
  /** Like `from`, with another path for each file, or none to leave it out. */
  fromPaths(paths: readonly (string | undefined)[]): Sql;
  /** Like `from`, with each row's place in its Parquet file as one more column. */
  numbered?(column: string): Sql;
}

/** A name for the column of `numbered` that none of the table's has. */
export function positionName(columns: readonly Column[]): string {
  let label = "position";
  while (columns.some((column) => column.name.toLowerCase() === label)) label += "_";
  return label;
}
