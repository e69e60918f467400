import { at } from "../../errors.js";
import type { Wanted, WantedField } from "../parquet/project.js";
import { damaged } from "../reading.js";
import { blobText, dateText, decimalText, timestampText, timeText, uuidText } from "../spelling.js";
import type { IcebergField, IcebergSchema, IcebergType, Metadata } from "./iceberg-metadata.js";
import { parseMetadata, primitiveType, unsupportedFeature } from "./snapshot.js";

/** The names that fields have in files which were imported rather than written by Iceberg. */
interface NameMapping {
  readonly "field-id"?: number;
  readonly names: readonly string[];
  readonly fields?: readonly NameMapping[];
}

const storedNamesOf = (mappings: readonly NameMapping[]): [number | undefined, readonly string[]][] =>
  mappings.flatMap((mapping) => [[mapping["field-id"], mapping.names], ...storedNamesOf(mapping.fields ?? [])]);

function pathTo(fields: readonly IcebergField[], id: number): IcebergField | undefined {
  for (const field of fields) {
    if (field.id === id) return field;
    const inner = typeof field.type !== "string" && field.type.type === "struct" && pathTo(field.type.fields, id);
    if (inner) return { ...field, type: { type: "struct", fields: [inner] } };
  }
  return undefined;
}

/** One of a table's schemas; by default its current one. */
export class TableSchema {
  readonly fields: readonly WantedField[];
  readonly key: readonly string[];
  private readonly newestFirst: readonly IcebergSchema[];
  private readonly storedNames?: ReadonlyMap<number | undefined, readonly string[]>;

  constructor(
    private readonly label: string,
    metadata: Metadata,
    id = metadata["current-schema-id"],
  ) {
    const { schemas = [], properties } = metadata;
    const schema = schemas.find((each) => each["schema-id"] === id) ?? metadata.schema;
    if (!schema) throw damaged(label, "an Iceberg table", `it lacks the schema ${id}`);
    this.newestFirst = [schema, ...schemas.toReversed()];
    const mapping = properties?.["schema.name-mapping.default"];
    if (mapping !== undefined) this.storedNames = new Map(storedNamesOf(parseMetadata(label, mapping)));
    const everyField = schemas.flatMap(({ fields }) => fields);
    const wasRenamed = (own: IcebergField) =>
      everyField.some(({ id, name }) => (id === own.id) !== (name === own.name));
    this.fields = schema.fields.map((field) => ({
      ...this.fieldOf(field),
      ...(mapping === undefined && wasRenamed(field) && { isNameInDoubt: true }),
    }));
    const key = (schema["identifier-field-ids"] ?? []).map(
      (part) => this.fields.find((field) => field.id === part)?.name,
    );
    this.key = key.every((name) => name !== undefined) ? key : [];
  }

  /** The field with that id, inside structs that are cut down to it. Deletes by a dropped field still apply. */
  pathTo(id: number): WantedField | undefined {
    for (const { fields } of this.newestFirst) {
      const found = pathTo(fields, id);
      if (found) return this.fieldOf(found);
    }
    return undefined;
  }

  private fieldOf({ id, name, type: declared, required, "initial-default": given }: IcebergField): WantedField {
    const type = this.typeOf(declared);
    const storedNames = this.storedNames ? (this.storedNames.get(id) ?? []) : [name];
    const field = { id, name, type, nullable: !required, storedNames };
    if (given === undefined || given === null) return field;
    if (type.shape !== "scalar")
      throw unsupportedFeature(this.label, `a default value for the nested column "${name}"`);
    return { ...field, initial: type.native === "BLOB" ? blobText(Buffer.from(String(given), "hex")) : String(given) };
  }

  private typeOf(type: IcebergType): Wanted {
    if (typeof type === "string") return primitiveType(this.label, type === "timestamp" ? "timestamp_ntz" : type);
    const part = (id: number, partType: IcebergType) => this.fieldOf({ id, name: "", type: partType });
    if (type.type === "struct") return { shape: "struct", fields: type.fields.map((field) => this.fieldOf(field)) };
    if (type.type === "list") return { shape: "list", fields: [part(type["element-id"], type.element)] };
    if (type.type !== "map") return primitiveType(this.label, type);
    return { shape: "map", fields: [part(type["key-id"], type.key), part(type["value-id"], type.value)] };
  }
}

/**
 * A manifest's partition value as text, given the column whose type it has. It is the same from every writer, and after
 * that type is widened.
 */
export function partitionText(value: unknown, source: WantedField | undefined): string | null {
  if (value === null || value === undefined) return null;
  if (source?.type.shape === "struct") return partitionText(value, at(source.type.fields, 0));
  const type = source?.type.shape === "scalar" ? (source.type.native ?? "") : "";
  const text = String(value);
  const bytes = () => Buffer.from(text.replaceAll("\\x", ""), "hex");
  if (type === "DATE") return dateText(Number(text));
  if (type === "TIME") return timeText(Number(text), 6);
  if (type.startsWith("TIMESTAMP"))
    return timestampText(BigInt(text), type.endsWith("_NS") ? 9 : 6) + (/ZONE|TZ/.test(type) ? "+00" : "");
  if (type.startsWith("DECIMAL")) return decimalText(bytes(), Number(/(\d+)\)/.exec(type)?.[1]));
  if (type === "UUID") return text.startsWith("\\x") ? uuidText(bytes()) : text.toLowerCase();
  return text;
}
