import { at } from "../../errors.js";
import { join, keyword, name, type Sql, sql, text } from "../../sql.js";
import { unsupported } from "../reading.js";
import type { ParquetField } from "./schema.js";

/** The type that a table's schema gives a field. A scalar names a DuckDB type; with none, it stays as stored. */
export type Wanted =
  | { readonly shape: "scalar"; readonly native?: string }
  | { readonly shape: "list" | "map" | "struct"; readonly fields: readonly WantedField[] };

export interface WantedField {
  readonly name: string;
  readonly type: Wanted;
  readonly nullable: boolean;
  /** Matches the field in files that have field ids. */
  readonly id?: number;
  /** Match it in other files. */
  readonly storedNames: readonly string[];
  /** It was renamed or made again, and nothing says what those files call it. */
  readonly isNameInDoubt?: boolean;
  /** Its value, as text, in files written before it was added. */
  readonly initial?: string;
}

export const scalar = (native?: string): Wanted => ({ shape: "scalar", native });

export const asStored = (field: ParquetField): WantedField => ({
  name: field.name,
  nullable: field.nullable,
  storedNames: [field.name],
  type: field.type.parts ? { shape: field.type.parts.shape, fields: field.children.map(asStored) } : scalar(),
});

export function typeSql(type: Wanted): Sql {
  if (type.shape === "scalar") return keyword(type.native ?? "VARCHAR");
  const parts = type.fields.map((field) =>
    type.shape === "struct" ? sql`${name(field.name)} ${typeSql(field.type)}` : typeSql(field.type),
  );
  return type.shape === "list" ? sql`${join(parts)}[]` : sql`${keyword(type.shape)}(${join(parts)})`;
}

export const hasIds = (stored: readonly ParquetField[]): boolean => stored.some(({ id }) => id !== undefined);

/** The index of a field among those of a file or struct, or -1. */
export function storedIndex(stored: readonly ParquetField[], wanted: WantedField): number {
  const { id, storedNames } = wanted;
  if (id !== undefined && hasIds(stored)) return stored.findIndex((field) => field.id === id);
  if (wanted.isNameInDoubt) {
    throw unsupported(
      `A data file has no field ids, and the table's column "${wanted.name}" has been renamed or made again.`,
      "Set the table's schema.name-mapping.default, or rewrite its files.",
    );
  }
  const exact = stored.findIndex((field) => storedNames.includes(field.name));
  const lowered = storedNames.map((each) => each.toLowerCase());
  return exact >= 0 ? exact : stored.findIndex((field) => lowered.includes(field.name.toLowerCase()));
}

export const absentValue = ({ type, initial }: WantedField): Sql =>
  sql`cast(${initial === undefined ? sql`null` : text(initial)} as ${typeSql(type)})`;

function scalarValue(value: Sql, stored: ParquetField, native: string | undefined): Sql {
  if (stored.decode) return stored.decode(value);
  if (native === undefined || native === stored.type.native) return value;
  // Old writers do not mark their strings, and a cast would escape them.
  if (stored.type.kind === "binary" && native === "VARCHAR") return sql`decode(${value})`;
  if (stored.type.kind === "text" && native === "BLOB") return sql`encode(${value})`;
  const cast = sql`cast(${value} as ${keyword(native)})`;
  const { kind } = stored.type;
  if (kind !== "decimal" && kind !== "float" && !(kind === "integer" && /^(FLOAT|DOUBLE)$/.test(native))) return cast;
  const rounded = text(`"${stored.name}" holds a number that the table's type ${native} would round`);
  return sql`case when cast(${cast} as ${keyword(stored.type.native)}) <> ${value} then error(${rounded}) else ${cast} end`;
}

/** A stored value as the wanted type, with its parts renamed, added and dropped. Returns `value` itself if it fits. */
export function project(value: Sql, stored: ParquetField, wanted: Wanted, depth = 0): Sql {
  const { parts } = stored.type;
  if (wanted.shape === "scalar" && !parts) return scalarValue(value, stored, wanted.native);
  if (stored.type.native === '"NULL"') return sql`cast(null as ${typeSql(wanted)})`;
  if (wanted.shape !== parts?.shape) {
    throw unsupported(
      `A data file stores "${stored.name}" as ${stored.type.native}, which does not fit the table's schema.`,
      "Rewrite the table's files with the engine that keeps it.",
    );
  }
  const item = name(`part${depth}`);
  const members = wanted.fields.map((field, position) => {
    const index = wanted.shape === "struct" ? storedIndex(stored.children, field) : position;
    const key = wanted.shape === "struct" ? field.name : at(parts.fields, index).name;
    if (index < 0) return { key, isSame: false, value: absentValue(field) };
    const own = at(parts.fields, index).name;
    const member =
      wanted.shape === "list" ? item : sql`struct_extract(${wanted.shape === "map" ? item : value}, ${text(own)})`;
    const projected = project(member, at(stored.children, index), field.type, depth + 1);
    return { key, isSame: projected === member && index === position && own === key, value: projected };
  });
  if (members.length === parts.fields.length && members.every(({ isSame }) => isSame)) return value;
  if (wanted.shape === "list") return sql`list_transform(${value}, lambda ${item}: ${at(members, 0).value})`;
  const packed = sql`{${join(members.map((member) => sql`${text(member.key)}: ${member.value}`))}}`;
  if (wanted.shape === "struct") return sql`case when ${value} is not null then ${packed} end`;
  return sql`map_from_entries(list_transform(map_entries(${value}), lambda ${item}: ${packed}))`;
}
