import type { Unseen } from "../../contract.js";
import { trimFraction } from "../../dialect.js";
import { duckdb } from "../../duckdb/dialect.js";
import { at } from "../../errors.js";
import type { Column, ColumnType } from "../../kinds.js";
import type { Sql } from "../../sql.js";
import { cell, type Field, type Piece } from "../piece.js";
import { damaged, type Reading, unsupported } from "../reading.js";
import { notesOf } from "./notes.js";
import { type ParquetFile, parquetScan } from "./schema.js";

export const SNAPSHOT_FORMAT = "datadiff.snapshot";
export const SNAPSHOT_VERSION = 1;

/** What `datadiff snapshot` writes in a Parquet footer, as JSON under the key `SNAPSHOT_FORMAT`. */
export interface SnapshotNote {
  readonly version: typeof SNAPSHOT_VERSION;
  readonly taken_at: string;
  readonly source: { readonly engine: string; readonly table: string; readonly where: string | null };
  readonly key: readonly string[];
  /** As the source declared them, in the file's order. */
  readonly columns: readonly Column[];
  readonly gaps: readonly Unseen[];
}

function parseNote(json: string, { label, fields }: ParquetFile): SnapshotNote {
  const fail = (cause?: unknown) => damaged(label, "a snapshot", "its footer does not describe its columns", cause);
  let note: SnapshotNote | null;
  try {
    note = JSON.parse(json);
  } catch (cause) {
    throw fail(cause);
  }
  if (Number(note?.version) > SNAPSHOT_VERSION)
    throw unsupported(`${label} is a snapshot that a later datadiff took.`, "Upgrade datadiff to read it.");
  if (!note || ![note.key, note.columns, note.gaps].every(Array.isArray)) throw fail();
  if (note.columns.length !== fields.length || !note.columns.every((column) => column?.type?.kind)) throw fail();
  return note;
}

/** Whether DuckDB may work on the stored values as if they were of the source's type. */
function standsFor(stored: ColumnType, type: ColumnType): boolean {
  if (stored.kind === "text") return ["text", "untyped"].includes(type.kind) && !type.notation && !type.bitString;
  if (stored.kind === "decimal") return type.scale === stored.scale && type.precision === stored.precision;
  return (type.scale ?? 0) <= (stored.scale ?? Infinity);
}

/** A stored column as the type that its source had. */
function restored(column: Column, stored: ColumnType, value: Sql): Field {
  const { type } = column;
  const width = type.kind === "integer" && (type.bits ?? Infinity) > 64 && { bits: stored.bits, unsigned: false };
  if (standsFor(stored, type)) return { ...column, value, type: { ...type, ...width, native: stored.native } };
  const own = duckdb.text(value, stored);
  const hasPadding = stored.kind === "decimal" && stored.scale && type.scale === undefined;
  return { ...column, value: hasPadding ? trimFraction(duckdb, own) : own, type: { ...type, spelled: true } };
}

/**
 * How to read those of the files that are snapshots. Another program may keep the note while it changes the data, so a
 * file that DuckDB did not write is an ordinary one.
 */
export async function snapshotsAmong(
  files: readonly ParquetFile[],
  reading: Reading,
): Promise<Map<ParquetFile, Pick<Piece, "shape" | "key">>> {
  const candidates = files.filter(({ writer }) => writer?.startsWith("DuckDB"));
  const notes = await notesOf(candidates, SNAPSHOT_FORMAT, reading);
  return new Map(
    notes.map(([file, json]) => {
      const { columns, key, gaps } = parseNote(json, file);
      for (const unseen of gaps) reading.gap({ ...unseen, detail: `When ${file.label} was taken: ${unseen.detail}` });
      const fields = columns.map((column, index) => restored(column, at(file.fields, index).type, cell(index)));
      return [file, { key, shape: { scan: (all: Sql) => parquetScan(all, fields.length), fields } }];
    }),
  );
}
