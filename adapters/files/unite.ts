import { namesakesOf, sqlName, withSqlNames } from "../column-names.js";
import { duckdb } from "../duckdb/dialect.js";
import { at } from "../errors.js";
import { type Column, type ColumnType, isAllNull } from "../kinds.js";
import { join, type Sql, sql } from "../sql.js";
import { type Field, groupBy } from "./piece.js";

export interface Selection {
  readonly fields: readonly Field[];
  /** What follows FROM, with any WHERE. */
  readonly from: Sql;
}

export const UNTYPED: ColumnType = { kind: "untyped", native: "text", blankIsNull: true };

const NULL = sql`null`;
const isExactNumber = ({ kind }: ColumnType) => kind === "integer" || kind === "decimal";

/**
 * The type for a column whose files disagree on it. Each file then gives its own lossless text, since DuckDB's common
 * type may round: that of a bigint and a double is a double.
 */
function commonType(all: readonly ColumnType[]): ColumnType {
  const native = [...new Set(all.map((type) => type.native))].join(" or ");
  const told = all.filter((type) => !isAllNull(type) && type.native !== '"NULL"');
  const types = told.length > 0 ? told : all;
  const { kind } = at(types, 0);
  const zoned = types.every((type) => type.zoned);
  const blanks = types.every((type) => type.blankIsNull) && { blankIsNull: true };
  if (types.every((type) => type.kind === kind)) return { kind, native, zoned, spelled: kind !== "text", ...blanks };
  if (types.every(isExactNumber)) return { kind: "decimal", native, spelled: true };
  const has = (wanted: ColumnType["kind"]) => types.some((type) => type.kind === wanted);
  if (types.every((type) => ["date", "timestamp"].includes(type.kind)))
    return { kind: "timestamp", native, spelled: true };
  // As cells, the texts 1.10 and 1.1 would be one number.
  return { kind: has("text") && !has("untyped") ? "text" : "untyped", native };
}

function asText({ value, type }: Field, common: ColumnType): Sql {
  if (type.spelled) return value;
  // The offset keeps a side's timezone from moving it.
  if (type.zoned && !common.zoned && common.kind === "timestamp") return sql`cast(${value} as varchar)`;
  // Widening would give 0.1 more digits than it was written with.
  if (type.kind === "float" && type.bits === 32) return sql`cast(${value} as varchar)`;
  return type.kind === "boolean" && common.kind !== "boolean"
    ? sql`cast(${value} as varchar)`
    : duckdb.text(value, type);
}

// Halving keeps a thousand scans from becoming a tree a thousand deep, which the parser refuses.
export function unionAll(queries: readonly Sql[]): Sql {
  if (queries.length <= 16) return join(queries, sql` union all `);
  const half = queries.length >> 1;
  return sql`(${unionAll(queries.slice(0, half))}) union all (${unionAll(queries.slice(half))})`;
}

/** Stacks selections by column name, ignoring case unless a file tells names apart by it. A column that a file lacks is NULL in its rows. */
export function unite(selections: readonly Selection[]): { from: Sql; columns: Column[] } {
  const cased = new Set(selections.flatMap(({ fields }) => [...namesakesOf(fields)]));
  const identity = ({ name }: Column) => (cased.has(name.toLowerCase()) ? name : name.toLowerCase());
  const merged = groupBy(
    selections.flatMap(({ fields }) => fields),
    identity,
  ).map((fields) => {
    const first = at(fields, 0);
    const declared = ({ type }: Field) => JSON.stringify({ ...type, hasBooleans: undefined });
    const agreed = fields.every((field) => declared(field) === declared(first));
    const type = agreed
      ? (fields.find(({ type }) => !type.hasBooleans) ?? first).type
      : commonType(fields.map((field) => field.type));
    const nullable = fields.length < selections.length || fields.some((field) => field.nullable);
    return { agreed, column: { name: first.name, type, nullable } };
  });
  const columns = withSqlNames(merged.map(({ column }) => column));
  const queries = selections.map(({ fields, from }) => {
    const own = new Map(fields.map((field) => [identity(field), field]));
    const values = columns.map((column, index) => {
      const { agreed } = at(merged, index);
      const field = own.get(identity(column));
      return sql`${field ? (agreed ? field.value : asText(field, column.type)) : NULL} as ${sqlName(column)}`;
    });
    return sql`select ${join(values.length ? values : [NULL])} from ${from}`;
  });
  return { from: sql`(${unionAll(queries)}) source`, columns };
}
