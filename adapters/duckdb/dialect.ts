import { type Dialect, doubling, standard } from "../dialect.js";
import { at } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { join, keyword, name, type Sql, sql, text } from "../sql.js";
import { cells } from "./cells.js";
import { doubleText, floatText, geometryText } from "./floats.js";
import { packing } from "./packing.js";
import { respell } from "./respell.js";

const asText = (value: Sql) => sql`cast(${value} as varchar)`;

function valueText(value: Sql, type: ColumnType): Sql {
  switch (type.kind) {
    case "decimal":
      // With no room for a whole digit, a half prints as .5
      return type.precision === type.scale ? sql`regexp_replace(${asText(value)}, '^(-?)\\.', '\\10.')` : asText(value);
    case "float":
      return floatText(value);
    case "timestamp":
      return type.zoned ? sql`replace(${asText(value)}, '+00', '')` : asText(value);
    case "binary":
      return sql`'\\x' || lower(hex(${value}))`;
    case "json":
      return ownJson(value, type, 0) ?? toJson(value);
    default:
      return type.notation === "geometry" ? geometryText(value) : standard.text(value, type);
  }
}

const toJson = (value: Sql) => asText(sql`to_json(${value})`);

/** As a member, NULL is written `null`. So JSON's own null gets a spelling that is no JSON, and equals only itself. */
const apartFromNull = (json: Sql) => sql`regexp_replace(${json}, '^\\s*null\\s*$', 'json(null)')`;

/** A value as JSON text, spelled as other engines do; nothing where `to_json` does that already. */
function ownJson(value: Sql, type: ColumnType, depth: number): Sql | undefined {
  // to_json rounds to doubles the numbers of a variant and of JSON inside another value.
  if (type.native === "JSON") return depth === 0 ? asText(value) : apartFromNull(asText(value));
  if (type.native === "VARIANT") return asText(sql`cast(${value} as json)`);
  if (type.kind === "decimal" && type.precision === type.scale) return valueText(value, type);
  if (type.kind === "binary" || type.notation === "geometry") return toJson(valueText(value, type));
  if (type.kind === "float" && type.bits === 32) return toJson(sql`cast(${asText(value)} as double)`);
  if (type.kind === "interval") return toJson(sql`replace(${asText(value)}, 'month', 'mon')`);
  if (type.kind === "timestamp") {
    return toJson(sql`regexp_replace(replace(${asText(value)}, ' ', 'T'), '\\+00$', '+00:00')`);
  }
  return type.parts && nestedJson(value, type.native, type.parts, depth);
}

/** `to_json` casts a map's keys to text, and so misprints their doubles. */
function keyJson(key: Sql, { kind, native }: ColumnType): Sql | undefined {
  if (kind === "float") return toJson(doubleText(key));
  return native.includes("DOUBLE") ? toJson(key) : undefined;
}

function nestedJson(value: Sql, native: string, { shape, fields }: NonNullable<ColumnType["parts"]>, depth: number) {
  const item = name(`item${depth}`);
  const isUnion = shape === "struct" && native.startsWith("UNION");
  const members = fields.map((field, index) => {
    const extracted = isUnion
      ? sql`union_extract(${value}, ${text(field.name)})`
      : sql`struct_extract_at(${shape === "struct" ? value : item}, ${index + 1})`;
    const part = shape === "list" ? item : extracted;
    const own =
      ownJson(part, field.type, depth + 1) ?? (shape === "map" && index === 0 ? keyJson(part, field.type) : undefined);
    const json = sql`coalesce(${own ?? toJson(part)}, 'null')`;
    return { tag: field.name, own, json, entry: sql`${text(`${JSON.stringify(field.name)}:`)} || ${json}` };
  });
  if (!members.some(({ own }) => own)) return undefined;
  const each = (list: Sql, body: Sql) => sql`array_to_string(list_transform(${list}, lambda ${item}: ${body}), ',')`;
  const whole = (brackets: "[]" | "{}", inside: Sql) =>
    sql`case when ${value} is not null then concat(${text(brackets.charAt(0))}, ${inside}, ${text(brackets.charAt(1))}) end`;
  if (shape === "list") return whole("[]", each(value, at(members, 0).json));
  if (shape === "map") {
    const key = at(members, 0).json;
    const quotedKey = sql`case when prefix(${key}, '"') then ${key} else ${toJson(key)} end`;
    return whole("{}", each(sql`map_entries(${value})`, sql`${quotedKey} || ':' || ${at(members, 1).json}`));
  }
  if (isUnion) {
    const cases = members.map(({ tag, entry }) => sql`when ${text(tag)} then ${entry}`);
    return whole("{}", sql`case union_tag(${value}) ${join(cases, sql` `)} end`);
  }
  const isTuple = native.startsWith("TUPLE");
  const parts = members.map(({ json, entry }) => (isTuple ? json : entry));
  return whole(isTuple ? "[]" : "{}", standard.concat(parts, ","));
}

const hexToInt = (hex: Sql, digits: number) => sql`cast('0x' || left(${hex}, ${digits}) as bigint)`;

/** Joined texts cannot spill to disk, so only short ones are joined. */
const MOST_JOINED_BYTES = 256;
export const TOO_LONG_TO_JOIN = "A row is too long to be joined with others.";

/** Each value of a list takes 10 µs to plan, and memory that no limit counts. */
const MOST_LISTED = 500;

const bitSets: NonNullable<Dialect["bitSets"]> = {
  of: (value, low, high) => sql`bitstring_agg(cast(${value} as bigint), ${low}::bigint, ${high}::bigint)`,
  size: (set) => sql`bit_count(${set})`,
  union: (one, other) => sql`(${one} | ${other})`,
};

/** It is no checksum: it repeats on 13% of a million codes like ORD-0238-LINE-00. */
const quickHash = (values: readonly Sql[]) => sql`hash(${join(values)})`;

export const duckdb: Dialect = {
  ...standard,
  views: (schema) => sql`select view_name from duckdb_views()
    where database_name = current_database() and schema_name = ${text(String(schema.at(-1)))}`,
  repair: async () => (await import("./repair.js")).repairFor(duckdb),
  quoteText: (value) =>
    value.includes("\0") ? `(${value.split("\0").map(doubling("'")).join(" || chr(0) || ")})` : doubling("'")(value),
  text: valueText,
  literal(spelling, type) {
    if (type.kind === "binary") return sql`unhex(${text(spelling.slice(2))})`;
    if (type.kind === "json") return sql`cast(cast(${text(spelling)} as json) as ${keyword(type.native)})`;
    return standard.literal(type.zoned && /\d$/.test(spelling) ? `${spelling}+00` : spelling, type);
  },
  byteLength: (value) => sql`strlen(${value})`,
  folding: {
    trim: (value) => sql`trim(${value}, ' ')`,
    lowerAscii: (value) => sql`case when strlen(${value}) = length(${value}) then lower(${value}) else ${value} end`,
  },
  looseConcat: { of: (parts) => sql`concat(${join(parts, sql`, ',', `)})` },
  textHex: (value) => sql`hex(${value})`,
  sha256Hex: (value) => sql`sha256(${value})`,
  hexToInt,
  exactSum: (value) => sql`sum(${value})`, // a sum of bigint is a hugeint
  storedConcat: (value) =>
    sql`string_agg(case when strlen(${value}) <= ${MOST_JOINED_BYTES} then ${value} else error(${text(TOO_LONG_TO_JOIN)}) end, ';')`,
  divide: (dividend, divisor) => sql`(${dividend}) // ${divisor}`,
  inManyIntegers: (value, integers) =>
    integers.length > MOST_LISTED
      ? sql`${value} in (select cast(unnest(string_split(${text(integers.join())}, ',')) as bigint))`
      : undefined,
  position(value, type) {
    if (type.kind === "integer") return sql`cast(${value} as bigint)`;
    if (type.kind === "decimal") return sql`cast(floor(${value}) as bigint)`;
    if (type.kind === "date") return sql`cast(${value} - date '1970-01-01' as bigint)`;
    if (type.kind === "uuid") return hexToInt(asText(value), 8);
    if (type.kind !== "timestamp" || (type.scale ?? 0) > 6) return undefined;
    return sql`(epoch_us(${value}) - (epoch_us(${value}) % 1000000 + 1000000) % 1000000) // 1000000`;
  },
  exactText: (value) => sql`((${value}) collate "binary")`,
  comparesExactly: (type) => type.kind === "float" || type.kind === "binary" || standard.comparesExactly(type),
  // IS DISTINCT FROM orders the two values, which for texts costs more than to see that they are equal.
  differs: (left, right) => sql`case when ${left} = ${right} then false else ${standard.differs(left, right)} end`,
  cells: { ...cells, respell, reread: async (code, source) => (await import("./reread.js")).reread(code, source) },
  packing,
  quickHash,
  sketch: { roughDistinct: (value) => sql`approx_count_distinct(${value})`, hash: quickHash },
  countIf: (condition) => sql`count_if(${condition})`,
  countDistinctBetween: (value, low, high) => bitSets.size(bitSets.of(value, low, high)),
  bitSets,
};
