import type { Context, Unseen, WorkbookSheets } from "../contract.js";
import type { Channel } from "../duckdb/channel.js";
import { DiffError } from "../errors.js";
import { argument } from "../shell.js";

/** The file-reading options, as `conf/` has validated them. */
export interface FileOptions {
  readonly format?: string;
  readonly sheet?: string;
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly quote?: string;
  readonly decimal?: string;
  readonly thousands?: string;
  readonly units?: readonly string[];
  readonly percent?: boolean;
  readonly accounting?: boolean;
  readonly dateSerials?: readonly string[];
  readonly dateFormat?: readonly string[];
  readonly nullValues?: readonly string[];
  readonly skipRows?: number;
  readonly noHeader?: boolean;
  readonly headerRows?: number;
  readonly skipFooter?: number;
  readonly padRows?: boolean;
  readonly records?: string;
  readonly head?: number;
  /** The source's number from 1, where there are several. */
  readonly side?: number;
  /** Times with no zone will be moved from this one, so those with a zone must keep it. */
  readonly timezone?: unknown;
}

/** An option as it is typed for this source alone. */
export const flag = ({ side }: Pick<FileOptions, "side">, name: string, value?: string | number): string =>
  `--${side ? `${side}.` : ""}${name}${value === undefined ? "" : ` ${argument(String(value))}`}`;

/** The run on whose behalf files are read. */
export interface Host {
  readonly context: Context;
  readonly signal: AbortSignal;
}

/** What every reader is given. */
export interface Reading extends Host {
  readonly channel: Channel;
  readonly options: FileOptions;
  /** The table will not be scanned, so a reader may leave the rows where they are. */
  readonly describeOnly: boolean;
  /** As for `FileSource`. */
  readonly pairedBy?: readonly string[];
  readonly readsSomeColumns?: boolean;
  warn(warning: string): void;
  /** Adds to the table's `gaps`. */
  gap(unseen: Unseen): void;
  /** Adds to the table's `workbooks`. */
  workbook(sheets: WorkbookSheets): void;
}

/** A file on local disk: the user's own, or a copy of it. */
export interface LocalFile {
  /** Names the user's file in messages. Holds no secret. */
  readonly label: string;
  readonly path: string;
}

export const badFile = (problem: string, remedy: string, cause?: unknown): DiffError =>
  new DiffError("BAD_FILE", { problem, remedy, cause });

export const badLine = (label: string, line: number, problem: string, remedy: string): DiffError =>
  badFile(`${label}, line ${line}: ${problem}`, remedy);

/** For a binary file that cannot be decoded. */
export const damaged = (label: string, format: string, reason: string, cause?: unknown): DiffError =>
  badFile(
    `${label} cannot be read as ${format}: ${reason}`,
    "The file may be damaged or cut short: copy or export it again. If it is in another format, name that with --format.",
    cause,
  );

export const changedWhileRead = (label: string, isDeleted: boolean): DiffError =>
  badFile(
    `${label} was ${isDeleted ? "deleted" : "changed"} while it was being read.`,
    "Run again once nothing is writing there, or compare a copy.",
  );

export const unsupported = (problem: string, remedy: string): DiffError =>
  new DiffError("UNSUPPORTED", { problem, remedy });

/** A piece of a user's file, short enough for a message. */
export const excerpt = (value: string): string => JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
