import type { DataType } from "@uwdata/flechette";
import { trimFraction } from "../../dialect.js";
import { duckdb } from "../../duckdb/dialect.js";
import { at } from "../../errors.js";
import { type Sql, sql } from "../../sql.js";
import { groupBy } from "../piece.js";
import { damaged, type Reading } from "../reading.js";
import { notesOf } from "./notes.js";
import { bySchema, leavesOf, type ParquetField, type ParquetFile } from "./schema.js";

/** For each column, the digits of a second that each of its leaves counts in, or null where it is no duration. */
type Units = readonly (readonly (number | null)[])[];

const isCount = ({ physical, type }: ParquetField) => physical === "INT64" && type.kind === "integer";

async function unitsIn(note: string, { label }: ParquetFile): Promise<Units> {
  const { tableFromIPC, Type } = await import("./arrow.js");
  function unitsOf(type: DataType): (number | null)[] {
    if (type.typeId === Type.Dictionary) return unitsOf(type.dictionary);
    if ("children" in type) return type.children.flatMap((child) => unitsOf(child.type));
    return [type.typeId === Type.Duration ? 3 * type.unit : null];
  }
  try {
    return tableFromIPC(Buffer.from(note, "base64")).schema.fields.map(({ type }) => unitsOf(type));
  } catch (cause) {
    throw damaged(label, "Parquet", "the Arrow schema in its footer cannot be read", cause);
  }
}

/** ISO 8601, since DuckDB's own intervals stop at microseconds. */
function durationText(count: Sql, digits: number): Sql {
  const [size, second] = [sql`abs(cast(${count} as hugeint))`, 10 ** digits];
  const fraction = trimFraction(duckdb, sql`'.' || lpad(cast(${size} % ${second} as varchar), ${digits}, '0')`);
  return sql`'PT' || case when ${count} < 0 then '-' else '' end || cast(${size} // ${second} as varchar) || ${fraction} || 'S'`;
}

function withUnits(column: ParquetField, units: Units[number] = []): ParquetField {
  const leaves = leavesOf(column);
  function typed(field: ParquetField): ParquetField {
    if (field.children.length > 0) return { ...field, children: field.children.map(typed) };
    const digits = units[leaves.indexOf(field)] ?? null;
    if (digits === null || !isCount(field)) return field;
    const type = { kind: "interval", native: "DURATION", spelled: true } as const;
    return { ...field, type, decode: (count) => durationText(count, digits) };
  }
  return typed(column);
}

/**
 * Parquet has no type for a duration. Arrow, and so pandas and Polars, store a bare count and note its unit in the footer.
 * Without the unit, 5 ms would equal 5 µs.
 */
export async function withDurations(files: readonly ParquetFile[], reading: Reading): Promise<ParquetFile[]> {
  const candidates = files.filter(
    ({ fields, writer }) => !writer?.startsWith("DuckDB") && fields.flatMap(leavesOf).some(isCount),
  );
  const units = new Map<ParquetFile, Units>();
  for (const [file, note] of await notesOf(candidates, "ARROW:schema", reading)) {
    const own = await unitsIn(note, file);
    if (own.flat().some((digits) => digits !== null)) units.set(file, own);
  }
  const changed = new Map<ParquetFile, ParquetFile>();
  for (const alike of bySchema([...units.keys()]).flatMap((some) =>
    groupBy(some, (file) => JSON.stringify(units.get(file))),
  )) {
    const first = at(alike, 0);
    const own = units.get(first) ?? [];
    const fields = first.fields.map((column, index) => withUnits(column, own[index]));
    // Equal bytes in other units must not cancel.
    const chunks = { ...first.chunks, schema: first.chunks.schema + JSON.stringify(own) };
    for (const file of alike) changed.set(file, { ...file, fields, chunks });
  }
  return files.map((file) => changed.get(file) ?? file);
}
