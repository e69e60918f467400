import type { Dialect } from "./dialect.js";
import type { Stored } from "./files/identical/stored.js";
import type { Column } from "./kinds.js";
import type { FindReplication } from "./replication.js";
import type { Sql } from "./sql.js";
import type { ReadStructure } from "./structure.js";

/** Every value leaves an engine as text: drivers round big integers and cut timestamps. */
export type Row = readonly (string | null)[];

/** The keys of a `[database.NAME]` entry. A URI is parsed into the same shape. */
export interface ConnectionSettings {
  readonly driver: string;
  readonly [key: string]: unknown;
}

/** What a run lends to its connections. */
export interface Context {
  /** A new path in the run's private scratch folder, which is removed when the run ends. */
  scratchPath(suffix: string): string;
  /** Bytes that an in-process engine may use, if the user set a limit. */
  readonly memoryLimit: number | undefined;
  readonly connectTimeoutMs: number;
  /** The user set that limit. Otherwise an adapter may wait longer, as for a person or a server that has to wake. */
  readonly isConnectTimeoutChosen?: boolean;
  /** Bytes that the whole run may scan on an engine that bills for them, if the user set a limit. */
  readonly maxBytesBilled?: number;
  /** Keeps the passwords and tokens among some settings out of every message, such as those that a login gives. */
  readonly secrets?: { learn(settings: Readonly<Record<string, unknown>>): void };
  /** To be called with each query, before it is sent. */
  onQuery(label: string, query: string): void;
  onProgress(progress: Progress): void;
}

export interface Progress {
  readonly task: string;
  readonly unit: "rows" | "bytes" | "tables";
  readonly done: number;
  /** An estimate, where there is one. */
  readonly total: number | undefined;
  /** From 0 to 1: `done`, and an estimate of the work under way, where that is given. */
  readonly share?: number;
}

/** Is told about how many rows a table has. */
export type OnEstimate = (rows: number) => void;

/** A table or view by the parts of its name as the user typed them, or a query that the user wrote. */
export type Relation = { readonly path: readonly string[] } | { readonly query: string };

/** A lake table by its name in a catalog. */
export interface CatalogTable {
  readonly settings: ConnectionSettings;
  /** The levels of its namespace, then its own name. */
  readonly name: readonly string[];
  /** A snapshot's id, a tag or a branch. */
  readonly version?: string;
}

export interface FileSource {
  readonly path: string;
  /** With this, `path` is only a label. */
  readonly catalog?: CatalogTable;
  /** Objects or scalars that stand in for a file. `path` is then only a label. They are read once. */
  readonly rows?: Iterable<unknown> | AsyncIterable<unknown>;
  /** The file-reading options, by their API names. */
  readonly options: Readonly<Record<string, unknown>>;
  /** The table will not be scanned, so a remote Parquet file costs only its footer. `Table.from` is then unusable. */
  readonly describeOnly?: boolean;
  /** Only some columns will be read, and `Table.fetchColumns` will be told which. */
  readonly readsSomeColumns?: boolean;
  /** It is to be compared with another file by this key, which may be empty, so a reader may index its records. */
  readonly pairedBy?: readonly string[];
}

export interface DeclaredKey {
  readonly columns: readonly string[];
  readonly primary: boolean;
  /** Whether no two rows can share it. Warehouses declare keys that they never check. */
  readonly enforced: boolean;
}

export type GapKind =
  | "pending"
  | "row_security"
  | "masking"
  | "unreadable_column"
  | "other_sheets"
  | "uncalculated"
  | "skipped_lines"
  | "resumed"
  | "moving_rows"
  | "replica_lag"
  | "new_table"
  | "hidden_tables"
  | "spent_source"
  | "selection"
  | "uneven_shards"
  | "structure";

/** Something that a source may hold and that could not be seen, was guessed or was taken on trust. */
export interface Unseen {
  readonly kind: GapKind;
  /** A whole sentence, with the remedy if there is one. */
  readonly detail: string;
  /** It is a sign that the sources differ, so that finding no difference proves nothing. */
  readonly inconclusive?: true;
}

/** A workbook whose first sheet was read because none was chosen. */
export interface WorkbookSheets {
  readonly label: string;
  readonly sheet: string;
  /** Those that are not empty, each with a digest of its cells. */
  readonly otherSheets: readonly { readonly name: string; readonly digest: string }[];
}

/** The line of a text file that was taken as its header, where no option said which it is. */
export interface GuessedHeader {
  /** As written. */
  readonly cells: readonly string[];
  /** The cells of each line above it. */
  readonly title: readonly (readonly string[])[];
}

/** What a text file's reader can say when a comparison goes wrong. Each sentence names an option. */
export interface Advice {
  /** Lines that were read as rows and may be none, each known by one of its cells. */
  readonly suspects?: readonly { readonly cells: readonly string[]; readonly hint: string }[];
  /** How to get a header that has most of these names, if the file has one. */
  headerWith?(names: readonly string[]): string | undefined;
  /** For a missing column that nothing else explains. */
  readonly header?: string;
}

export interface Table {
  /** What follows FROM: a quoted name, or a subquery with its alias. */
  readonly from: Sql;
  /** The name in the catalog's own letter case; absent for queries and files. */
  readonly path?: readonly string[];
  /** The tables whose union it is. An adapter never gives it. */
  readonly shards?: readonly Table[];
  readonly columns: readonly Column[];
  readonly keys: readonly DeclaredKey[];
  /** Columns on which a range is cheap to read, thanks to an index or to the order of the data. */
  readonly seekable: readonly string[];
  /** From statistics, so possibly stale. Never used for a verdict. */
  readonly estimatedRows?: number;
  /** Known without a scan, as from a Parquet footer. A comparison that reads another number of rows fails. */
  readonly exactRows?: number;
  /** Counts the rows by other means than `from` reads them, where `exactRows` is not known. It is held to the same. */
  countRows?(signal: AbortSignal): Promise<number>;
  /** Where this is given, a query may read only the columns that it has been called with. */
  fetchColumns?(names: readonly string[], signal: AbortSignal): Promise<void>;
  /** An error if the source, which has no snapshots, has changed since it was opened. */
  changeError?(): Error | undefined;
  /** Lines of the source that are not in `from`. */
  readonly leftOut?: readonly { readonly reason: "title" | "footer" | "padding"; readonly rows: number }[];
  /** The padding, with the columns of `from`. It is data where another side has such rows too. */
  readonly emptyRows?: { readonly rows: number; readonly from: Sql };
  /** One for each file that needed a guess. */
  readonly guessedHeaders?: readonly GuessedHeader[];
  readonly advice?: Advice;
  /** Columns that the source holds and the login cannot read. They are not in `columns`. */
  readonly unreadableColumns?: readonly string[];
  /** Columns that the engine added for its own use. They are compared only when an option names them. */
  readonly systemColumns?: readonly Column[];
  readonly gaps?: readonly Unseen[];
  readonly workbooks?: readonly WorkbookSheets[];
  /** A query for no rows and the types of its result, by which `Connection.snapshot` notices an altered column. */
  readonly signature?: { readonly query: Sql; readonly types: ReadonlyMap<string, string> };
  /** Its storage keeps no snapshots, although the engine's other tables do. */
  readonly lacksSnapshots?: boolean;
  /** Only the first rows of the source are in it. */
  readonly isPartial?: boolean;
  /** Of a file source: its format, and the number and size of its data files. */
  readonly file?: { readonly format: string; readonly files: number; readonly bytes: number };
  /** Of a file source. Only datadiff's own readers give it. */
  readonly stored?: Stored;
  readonly warnings?: readonly string[];
}

/** Rows in a scratch file. `text` is PostgreSQL's COPY text format; `parquet` has one string column per value. */
export interface Spool {
  readonly path: string;
  readonly format: "text" | "parquet";
  readonly rows: number;
  readonly bytes: number;
}

/** Rows that an engine in this process has set aside. */
export interface Kept {
  /** What follows FROM, in any session of the connection. */
  readonly from: Sql;
  readonly rows: number;
  /** Never rejects. */
  release(): Promise<void>;
}

/**
 * A read-only session in UTC, on one snapshot where the engine has them. It gets one call at a time. When the signal
 * fires, a call cancels its query on the server and rejects. Failures are `DiffError`s: `CONNECTION_LOST` is tried
 * again, `STATEMENT_TIMEOUT` makes slices smaller, and `VALUE_TOO_LARGE` in a checksum makes the planner fetch.
 */
export interface Session {
  /**
   * Names match exactly first, then ignoring case. Rejects with `UNKNOWN_TABLE`. `onEstimate` may be called
   * before the rest is known.
   */
  describe(relation: Relation, signal: AbortSignal, onEstimate?: OnEstimate): Promise<Table>;
  /**
   * Full paths of the tables and views in a schema; the default one for `[]`. A partition is left out if a table that
   * holds its rows is in the schema and `isWanted`, which by default all are.
   */
  listTables(schema: readonly string[], signal: AbortSignal, isWanted?: (name: string) => boolean): Promise<string[][]>;
  /** A result small enough to hold. */
  rows(query: Sql, signal: AbortSignal): Promise<Row[]>;
  /**
   * The same in a spool's `text` format, where the driver gives that for less. Each of its `width` columns is the text of a
   * number or a checksum.
   */
  lines?(query: Sql, width: number, signal: AbortSignal): Promise<string>;
  /** A result of any size, all of whose columns are text, streamed to a file. */
  spool(query: Sql, path: string, signal: AbortSignal): Promise<Spool>;
  /** The most bytes that a query would be billed for, found without running it. */
  estimateBytes?(query: Sql, signal: AbortSignal): Promise<number>;
  /**
   * Runs statements that change the database, in one transaction where the engine has them. Only a result table that
   * the user asked for is written so, by a session that does nothing else.
   */
  write?(statements: AsyncIterable<Sql> | Iterable<Sql>, signal: AbortSignal): Promise<void>;
  /** Makes a file readable by every session of this connection. */
  openFile?(file: FileSource, signal: AbortSignal): Promise<Table>;
  /** Sets a query's rows aside, with their types, outside the user's database. */
  keep?(query: Sql, signal: AbortSignal): Promise<Kept>;
  /** Never rejects. */
  close(): Promise<void>;
}

/** One moment of some tables. While one of its sessions is open, nobody can empty or alter them. */
export interface Snapshot {
  /** How many sessions it can give, at least 1. */
  readonly sessions: number;
  /** All of them are known to see the same rows. Otherwise the rows that they read are checked against a count. */
  readonly isShared: boolean;
  /** The first call succeeds at once. A later one may wait, or fail. A session outlives a query that the server refuses. */
  session(signal: AbortSignal): Promise<Session>;
  /** Closes the sessions that it has not given out. Never rejects. */
  close(): Promise<void>;
}

/** Proves that rows are the ones that an earlier run read, without reading their values. */
export interface ChangeMarker {
  /** In a query of the table: a well-mixed 64-bit integer that every write to the row changes. */
  readonly mark: Sql;
  /**
   * A query whose first value changes whenever one mark could come to stand for other text, as after a restore. It is
   * NULL if marks prove nothing now. It should be hard to guess, since it is the key to the stored checksums.
   */
  readonly generation: Sql;
}

export interface Connection {
  readonly engine: string;
  /** Names the server in messages, without secrets. */
  readonly label: string;
  readonly dialect: Dialect;
  /** Each scan costs money, so the planner neither slices nor surveys. */
  readonly billsByScan?: boolean;
  /** Runs inside this process, so its memory is ours, and it can open files. */
  readonly inProcess?: boolean;
  /** It is `inProcess`, but its tables are on a server, where others may write to them. */
  readonly isRemote?: boolean;
  /** Of one that is `inProcess`: the memory that it uses before it spills to disk. */
  readonly memoryBytes?: number;
  /** Of one that is `inProcess`: runs work that sends it so many queries at once, and shares out its threads to suit. */
  sideBySide?<T>(queries: number, work: () => Promise<T>): Promise<T>;
  /** @deprecated It has no effect. */
  readonly storesByKey?: boolean;
  /** For the record of a run. Without it, that is made from the settings. */
  readonly server?: {
    readonly host: string;
    readonly database?: string;
    readonly login: string;
    readonly version: string;
  };
  /** For `--structure`. Without it, that is a gap. */
  readonly structure?: ReadStructure;
  session(): Promise<Session>;
  /** Says that so many sessions will soon be open at once. */
  logInAhead?(sessions: number): void;
  /** Says that one at a time will do from now on. */
  logOutSpares?(): void;
  /** For up to so many sessions. Rejects if a table no longer matches its `signature`. */
  snapshot?(tables: readonly Table[], sessions: number, signal: AbortSignal): Promise<Snapshot>;
  /** For `--sync` and `--max-lag`. */
  readonly findReplication?: FindReplication;
  /** For these columns of a table that it described. `lack` is a clause that says why there is none. */
  changeMarker?(
    table: Table,
    columns: readonly string[],
    ask: (query: Sql) => Promise<Row[]>,
  ): Promise<ChangeMarker | { lack: string }>;
  /** Never rejects, and leaves no handle open. */
  close(): Promise<void>;
}

export type Connect = (settings: ConnectionSettings, context: Context) => Promise<Connection>;

export interface Adapter {
  /** The `driver` in TOML and the scheme of a URI. */
  readonly engine: string;
  readonly aliases?: readonly string[];
  /** The product's own name. */
  readonly title: string;
  /** The form of its URI, for `datadiff formats`. */
  readonly uri?: string;
  /** The package that users install to use it, unless it comes with datadiff. */
  readonly optionalDriver?: string;
  readonly tested: "real server" | "stand-in" | "not run";
  /** The server and version, the stand-in, or what was checked instead. */
  readonly testedOn?: string;
  /** Imports the driver, which may take a second. */
  load(): Promise<Connect>;
}
