import type { Dialect, LoosePart } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { type Sql, sql } from "../../../adapters/sql.js";
import type { PlannedColumn } from "../../model/shape.js";
import { textOf } from "../../source/side.js";
import { folded, isFolded } from "./folding.js";
import type { Plan } from "./plan.js";
import { inTypedSpelling } from "./respelling.js";
import { columnName, columnText, spell } from "./spelling.js";

/**
 * A row's text is its fields joined by commas. Each is framed so that the text can be split in only one way:
 *
 * - `bare`: the value, which is never empty and holds no comma or semicolon. NULL is nothing.
 * - `counted`: its length in bytes, a comma and the value. NULL is a length of -1 and nothing.
 * - `digest`: its MD5. NULL is nothing.
 *
 * `src/diff/self-check/reference.ts` is the same in TypeScript.
 */
export type Frame = "bare" | "counted" | "digest";

export interface Field {
  readonly value: Sql;
  /** What stands in for it in the dialect's `directConcat`. */
  readonly loose?: { readonly value: Sql; readonly type: ColumnType };
  /** A text of as many bytes, which costs less. */
  readonly measured?: Sql;
  readonly frame: Frame;
  readonly nullable: boolean;
}

export const HASH_DIGITS = 15;
const DIGEST_BYTES = 32;

const BARE = new Set(["integer", "decimal", "float", "boolean", "uuid", "date", "timestamp", "time"]);
const isBare = ({ kind, spelled }: ColumnType) => BARE.has(kind) && !spelled;

export const frameFor = (types: readonly ColumnType[]): Frame => (types.every(isBare) ? "bare" : "counted");

export function looseValue({ directConcat }: Dialect, own: Sql, type: ColumnType, frame: Frame): Field["loose"] {
  const value = !type.spelled && (frame === "bare" || type.kind === "text") && directConcat?.standIn(own, type);
  return value ? { value, type } : undefined;
}

function framed(dialect: Dialect, { value, loose, measured, frame, nullable }: Field): LoosePart[] {
  if (frame === "digest") return [{ value: dialect.md5Hex(value), nullable, isText: true }];
  const own = { value: loose?.value ?? value, nullable, isText: !loose || frame !== "bare", standsFor: loose?.type };
  if (frame === "bare") return [own];
  const length = dialect.byteLength(measured ?? own.value);
  return [
    { value: dialect.lengthText(nullable ? sql`coalesce(${length}, -1)` : length), nullable: false, isText: false },
    own,
  ];
}

/** With more fields than `perGroup`, each run of that many is hashed, and the hashes are joined in turn. */
export function rowText(dialect: Dialect, fields: readonly Field[], perGroup = Infinity): Sql {
  if (fields.length <= perGroup) {
    const parts = fields.flatMap((field) => framed(dialect, field));
    if (dialect.directConcat) return dialect.directConcat.of(parts);
    if (dialect.looseConcat) return dialect.looseConcat.of(parts.map(({ value }) => value));
    const texts = parts.map(({ value, nullable }) => (nullable ? sql`coalesce(${value}, '')` : value));
    return texts.length === 1 ? at(texts, 0) : dialect.concat(texts, ",");
  }
  const groups = Array.from({ length: Math.ceil(fields.length / perGroup) }, (_, group): Field => {
    const value = rowText(dialect, fields.slice(group * perGroup, (group + 1) * perGroup));
    return { value, frame: "digest", nullable: false };
  });
  return rowText(dialect, groups, perGroup);
}

/** 60 bits of a text's MD5. */
export const hashOf = (dialect: Dialect, value: Sql): Sql => dialect.hexToInt(dialect.md5Hex(value), HASH_DIGITS);

/** The dialect's SHA-256, where that is quicker than its MD5. */
export const quickSha256 = ({ prefersSha256, sha256Hex }: Dialect) => (prefersSha256 ? sha256Hex : undefined);

const mostBytes = (type: ColumnType) => (isBare(type) ? 80 : (type.maxLength ?? Infinity) * 4 + 12);

/** Frames and a group size that keep the text within every side's limit. All sides must use the same. */
function layout(plan: Plan, columns: readonly PlannedColumn[]): { frames: Frame[]; perGroup: number } {
  const limits = plan.sides.map(({ dialect }) => dialect.maxTextBytes ?? Infinity);
  const shareOfLimit = (bytes: (side: number) => number) =>
    Math.max(...limits.map((limit, side) => (limit === Infinity ? 0 : bytes(side) / limit)));
  const shares = columns.map(({ types }) => shareOfLimit((side) => mostBytes(at(types, side))));
  const fits = shares.reduce((sum, share) => sum + share, 0) <= 1;
  const frames = columns.map(({ types }, index) => {
    const frame = frameFor(types);
    return !fits && frame === "counted" && at(shares, index) > 1 / columns.length ? "digest" : frame;
  });
  const digestShare = shareOfLimit(() => DIGEST_BYTES + 1);
  const used = shares.map((share, index) => (frames[index] === "digest" ? digestShare : share));
  const isWithin = used.reduce((sum, share) => sum + share, 0) <= 1;
  return { frames, perGroup: isWithin ? Infinity : Math.max(2, Math.floor(1 / Math.max(...used))) };
}

/** The engine's own hash of a side's row, field by field. Nothing, unless every side can take it. */
export function fieldsHash(plan: Plan, side: number): Sql | undefined {
  if (!plan.sides.every(({ dialect }) => dialect.nativeHash?.ofFields)) return undefined;
  const { nativeHash } = at(plan.sides, side).dialect;
  const fields = plan.columns.map((column) => {
    const [name, type] = [columnName(column, side), at(column.types, side)];
    const isOfOneKind = column.types.every(({ kind, spelled }) => kind === type.kind && !spelled);
    const integer = isOfOneKind && (type.kind === "integer" ? name : nativeHash?.asInteger?.(name, type));
    return integer ? { integer } : { text: folded(plan, column, side, columnText(plan, column, side)) };
  });
  return nativeHash?.ofFields?.(fields);
}

function fieldOf(plan: Plan, column: PlannedColumn, side: number, frame: Frame): Field {
  const { dialect, table } = at(plan.sides, side);
  const { nullable, type } = at(column.columns, side);
  const source = columnName(column, side);
  const own = textOf(dialect, source, type);
  const value = spell(dialect, source, column, side, own);
  const loose = value === own ? looseValue(dialect, source, type, frame) : undefined;
  // Only a bare value is sure to have a text, whatever the catalog says, and no engine holds a file to its word.
  return { value, loose, frame, nullable: nullable || !isBare(type) || table.file !== undefined };
}

/** A column as it is fetched: its text, or a number or time that the spool writes as just that. */
export function spooledValue(plan: Plan, column: PlannedColumn, side: number): Sql {
  const frame = frameFor(column.types);
  const { value, loose } = fieldOf(plan, column, side, frame);
  return loose && frame === "bare" ? loose.value : value;
}

/** The text of some of a side's columns, in a query of its table. */
export function columnsText(plan: Plan, columns: readonly PlannedColumn[], side: number): Sql {
  const { frames, perGroup } = layout(plan, columns);
  const { dialect } = at(plan.sides, side);
  const fields = columns.map((column, index) => {
    const field = fieldOf(plan, column, side, at(frames, index));
    if (plan.key.includes(column)) return field;
    if (isFolded(plan, column)) {
      const [value, measured] = [
        folded(plan, column, side, field.value),
        folded(plan, column, side, field.value, true),
      ];
      return { value, measured, frame: field.frame, nullable: true };
    }
    const cell = textOf(dialect, columnName(column, side), at(column.types, side));
    return { ...field, value: inTypedSpelling(dialect, cell, column, side, field.value) };
  });
  return rowText(dialect, fields, perGroup);
}
