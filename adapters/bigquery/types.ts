import type { TableField } from "@google-cloud/bigquery";
import { SQL_TYPES, typeReader } from "../declaration.js";
import type { Column, ColumnType } from "../kinds.js";
import { nestedType } from "../nested.js";

/** The REST API still gives the types their legacy names. */
const CURRENT_NAMES: Record<string, string> = { INTEGER: "INT64", FLOAT: "FLOAT64", BOOLEAN: "BOOL", RECORD: "STRUCT" };

const scalarType = typeReader({
  ...SQL_TYPES,
  int64: { kind: "integer", bits: 64 },
  bignumeric: { kind: "decimal" },
  float64: { kind: "float", bits: 64 },
  bool: { kind: "boolean" },
  string: { kind: "text" },
  bytes: { kind: "binary" },
  datetime: { kind: "timestamp", scale: 6 },
  timestamp: { kind: "timestamp", scale: 6, zoned: true },
  time: { kind: "time", scale: 6 },
  interval: { kind: "interval" },
});

function elementType({ type = "", precision, scale = "0", maxLength, collation, ...field }: TableField): ColumnType {
  const base = CURRENT_NAMES[type] ?? type;
  if (base === "RANGE") return { kind: "other", native: `RANGE<${field.rangeElementType?.type}>` };
  if (base === "TIMESTAMP" && Number(field.timestampPrecision) > 6) {
    return {
      ...scalarType(base),
      native: `TIMESTAMP(${field.timestampPrecision})`,
      scale: Number(field.timestampPrecision),
    };
  }
  if (base === "STRUCT") {
    const fields = (field.fields ?? []).map(columnOf);
    const members = fields.map(({ name, type }) => `${name} ${type.native}`);
    return { kind: "json", native: `STRUCT<${members.join(", ")}>`, parts: { shape: "struct", fields } };
  }
  const size = precision && base.endsWith("NUMERIC") ? `${precision}, ${scale}` : maxLength;
  return scalarType(base + (size ? `(${size})` : "") + (collation ? ` COLLATE '${collation}'` : ""));
}

export function columnOf(field: TableField): Column {
  const element = elementType(field);
  const list = nestedType(`ARRAY<${element.native}>`, "list", [["element", element]]);
  return {
    name: field.name ?? "",
    type: field.mode === "REPEATED" ? list : element,
    nullable: field.mode !== "REQUIRED",
  };
}
