import { type Dialect, doubling, type RangeJoin, standard, trimFraction } from "../dialect.js";
import { at } from "../errors.js";
import type { ColumnType } from "../kinds.js";
import { anyOf, balanced, join, keyword, name, type Sql, sql, text } from "../sql.js";

/** A type as `pg_type` has it, with domains already resolved. */
export interface CatalogType {
  /** Empty for a type outside `pg_catalog`, whose name promises nothing. */
  readonly builtIn: string;
  readonly native: string;
  readonly category: string;
  readonly modifier: number;
}

export function columnType({ builtIn, native, category, modifier }: CatalogType): ColumnType {
  const declared = modifier >= 0;
  const scale = declared ? modifier : 6;
  switch (builtIn) {
    case "int2":
    case "int4":
    case "int8":
      return { kind: "integer", native, bits: Number(builtIn.slice(3)) * 8 };
    case "float4":
    case "float8":
      return { kind: "float", native, bits: Number(builtIn.slice(5)) * 8 };
    case "numeric": {
      if (!declared) return { kind: "decimal", native };
      // The scale is a signed 11-bit number; a negative one prints no fraction.
      const places = (((modifier - 4) & 0x7ff) ^ 1024) - 1024;
      return { kind: "decimal", native, precision: (modifier - 4) >> 16, scale: places };
    }
    case "money":
      return { kind: "decimal", native };
    case "bool":
      return { kind: "boolean", native };
    case "bit":
    case "varbit":
      return builtIn === "bit" && modifier === 1
        ? { kind: "boolean", native }
        : { kind: "other", native, bitString: true };
    case "bpchar":
    case "varchar":
      return { kind: "text", native, ...(declared && { maxLength: modifier - 4, padded: builtIn === "bpchar" }) };
    case "uuid":
    case "date":
    case "interval":
      return { kind: builtIn, native };
    case "timestamp":
    case "timestamptz":
      return { kind: "timestamp", native, scale, zoned: builtIn === "timestamptz" };
    case "time":
      return { kind: "time", native, scale };
    case "bytea":
      return { kind: "binary", native };
    case "json":
    case "jsonb":
      return { kind: "json", native };
    case "point":
    case "lseg":
    case "path":
      return { kind: "other", native, notation: "geometry" };
  }
  if (builtIn && category === "R")
    return { kind: "other", native, notation: /^(int|num)/.test(builtIn) ? "number range" : "time range" };
  // Extensions may be in any schema.
  const extension = category === "U" && /(?:^|\.)(hstore|geometry|geography)(?:\(|$)/.exec(native)?.[1];
  if (extension === "hstore") return { kind: "other", native, notation: "hstore" };
  if (extension) return { kind: "other", native, notation: "geometry", srid: "own" };
  // Vectors and anonymous records; then the string category, which has text, name and citext.
  if (category === "A" || builtIn === "record") return { kind: "json", native };
  return { kind: category === "S" ? "text" : "other", native };
}

const isDocument = ({ native }: ColumnType) => native === "json" || native === "jsonb";

/**
 * Conditions under which JSON would lose something of a nested value: an array's bounds, the line between its
 * dimensions and its items' own lists, or the difference between JSON null and NULL.
 */
function jsonLosses(value: Sql, type: ColumnType, depth = 0): Sql[] {
  if (isDocument(type)) return [sql`json_typeof(to_json(${value})) = 'null'`];
  // The catalog knows nothing of an anonymous record's fields.
  if (/^record(\[\])?$/.test(type.native)) return [sql`${value}::text ~ ${text("]=\\{|\\mnull\\M")}`];
  const { shape, fields = [] } = type.parts ?? {};
  if (shape !== "list")
    return fields.flatMap((field) => jsonLosses(sql`(${value}).${name(field.name)}`, field.type, depth));
  const [item, element] = [keyword(`dd_item${depth}`), at(fields, 0).type];
  const inner = jsonLosses(item, element, depth + 1);
  const mayBeList = isDocument(element) || element.parts?.shape === "list";
  return [
    sql`array_lower(${value}, 1) <> 1`,
    sql`array_ndims(${value}) > 1${mayBeList ? sql`` : sql` and array_dims(${value}) ~ '[[](?!1:)'`}`,
    ...(inner.length > 0
      ? [sql`exists (select from (select unnest(${value}) as ${item}) items where ${anyOf(inner)})`]
      : []),
  ];
}

function valueText(value: Sql, type: ColumnType): Sql {
  switch (type.kind) {
    case "decimal": {
      if (type.scale !== undefined) break;
      const digits = sql`${value}::numeric::text`;
      return sql`case when scale(${value}::numeric) > 0 then ${trimFraction(standard, digits)} else ${digits} end`;
    }
    case "float":
      return sql`(${value}::float8 + 0)::text`; // adding 0 turns -0 into 0
    case "boolean":
      return sql`${value}::int::text`;
    case "timestamp":
      return type.zoned ? sql`(${value} at time zone 'UTC')::text` : sql`${value}::text`;
    case "json":
      if (isDocument(type)) break;
      // PostgreSQL's own spelling of such a value is never valid JSON, so it equals no other.
      return sql`case when ${anyOf(jsonLosses(value, type))} then ${value}::text else to_json(${value})::text end`;
    case "text":
      // A cast would drop the trailing spaces of a bpchar with no length, where they are data.
      return type.native === "bpchar" ? sql`textin(bpcharout(${value}))` : sql`${value}::text`;
    case "other":
      // The output function is lossless, where a cast may not be. IS NULL would hold for some values that are not.
      return sql`case when num_nulls(${value}) = 0 then format('%s', ${value}) end`;
  }
  return sql`${value}::text`;
}

const hexToInt = (hex: Sql, digits: number) => sql`('x' || substr(${hex}, 1, ${digits}))::bit(${digits * 4})::bigint`;

// PostgreSQL's functions take at most 100 arguments.
function concat(parts: readonly Sql[], separator: string): Sql {
  if (parts.length < 100) return standard.concat(parts, separator);
  return concat([standard.concat(parts.slice(0, 99), separator), ...parts.slice(99)], separator);
}

/** CONCAT_WS prints a value for less than a cast does. It skips NULL, so an empty text then takes that place. */
const directConcat: Dialect["directConcat"] = {
  standIn(value, { kind, scale, zoned }) {
    const printsAsCast = ["integer", "uuid", "date", "time"].includes(kind) || (kind === "timestamp" && !zoned);
    return printsAsCast || (kind === "decimal" && scale !== undefined) ? value : undefined;
  },
  of: (parts) =>
    concat(
      parts.flatMap(({ value, nullable, isText }) => {
        if (!nullable) return value;
        return isText ? sql`coalesce(${value}, '')` : [value, sql`case when ${value} is null then '' end`];
      }),
      ",",
    ),
};

const rangeJoin: RangeJoin = {
  isLateral: true,
  series: (count) => sql`(select generate_series(0::bigint, ${count - 1n}) as dd_n)`,
  // The first row is all NULLs, and gives the rest its types.
  list(table, columns, rows) {
    const typed = [sql`null`, ...columns.map((column) => sql`(select ${column} from ${table} limit 0)`)];
    return sql`(values ${join([typed, ...rows].map((row) => sql`(${join(row)})`))})`;
  },
  equals: (column, value) => sql`${column} = ${value}`,
  concat: (value) => sql`string_agg(${value}, ';')`,
};

/**
 * Each field is hashed with its own place. An integer goes in as a seed, since `hashint8extended` folds it to 32 bits.
 * Without the last hash, two rows that trade a value could keep their sum.
 */
function hashFields(fields: readonly ({ text: Sql } | { integer: Sql })[]): Sql {
  const hashes = fields.map((field, place) =>
    "text" in field
      ? sql`coalesce(hashtextextended((${field.text}) collate "C", ${place + 1}), 0)`
      : sql`coalesce(hashint4extended(${place + 1}, ${field.integer}), 0)`,
  );
  return sql`hashint4extended(0, ${balanced(hashes, sql` # `)})`;
}

/** No finite date lies as far from the year 2000 as an integer's ends. */
function asInteger(value: Sql, { kind }: ColumnType): Sql | undefined {
  if (kind === "boolean") return sql`${value}::int`;
  if (kind !== "date") return undefined;
  return sql`case when isfinite(${value}) then ${value} - date '2000-01-01'
    when ${value} = 'infinity' then ${2 ** 31 - 1} when ${value} = '-infinity' then ${1 - 2 ** 31} end`;
}

export const postgresql: Dialect = {
  ...standard,
  signsOfWrites: (path) => [
    sql`with recursive tree(id) as (
        select c.oid from pg_class c join pg_namespace n on n.oid = relnamespace
        where nspname = ${text(at(path, -2))} and relname = ${text(at(path, -1))}
        union select inhrelid from pg_inherits join tree on inhparent = id)
      select concat_ws(' ', id, pg_relation_filenode(id), pg_stat_get_tuples_inserted(id),
        pg_stat_get_tuples_updated(id), pg_stat_get_tuples_deleted(id)) from tree order by id`,
  ],
  storedBytes: (path) => sql`select pg_table_size(c.oid) from pg_class c join pg_namespace n on n.oid = relnamespace
    where nspname = ${text(at(path, -2))} and relname = ${text(at(path, -1))}`,
  repair: async () => (await import("./repair.js")).repair,
  // The E form reads alike whatever standard_conforming_strings says.
  quoteText: (value) => (value.includes("\\") ? "E" : "") + doubling("'")(value.replaceAll("\\", "\\\\")),
  text: valueText,
  literal(spelling, type) {
    if (type.kind === "text") return sql`${text(spelling)}::text`;
    if (type.native === "money") return sql`${text(spelling)}::numeric::money`;
    return sql`${text(spelling)}::${keyword(type.native)}`;
  },
  views: (
    schema,
  ) => sql`select relname from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
    where relkind in ('v', 'm') and nspname = ${text(String(schema.at(-1)))}`,
  whereAmI: sql`pg_postmaster_start_time() || ' ' || current_database()`,
  integerText: (value) => sql`(${value})::text`,
  concat,
  directConcat,
  folding: {
    trim: (value) => sql`btrim((${value}) collate "C")`,
    lowerAscii: (value) =>
      sql`case when octet_length(${value}) = length(${value}) then lower((${value}) collate "C") else ${value} end`,
  },
  textHex: (value) => sql`encode(${utf8(value)}, 'hex')`,
  sha256Hex: (value) => sql`encode(sha256(${utf8(value)}), 'hex')`,
  prefersSha256: true,
  hexToInt,
  exactSum: (value) => sql`sum(${value})`, // a sum of bigint is numeric
  position(value, type) {
    if (type.kind === "integer") return sql`${value}::bigint`;
    if (type.kind === "decimal" && type.native !== "money") return sql`floor(${value})::bigint`;
    if (type.kind === "date") return sql`(${value} - date '1970-01-01')::bigint`;
    if (type.kind === "timestamp") return sql`extract(epoch from date_trunc('second', ${value}))::bigint`;
    return type.kind === "uuid" ? hexToInt(sql`${value}::text`, 8) : undefined;
  },
  ownOrder: {
    seeksRows: true,
    search: (value, bounds, { native }) =>
      /^(text$|character varying)/.test(native) ? sql`width_bucket(${value}::text, array[${join(bounds)}])` : undefined,
    rangeJoin,
    somePages: (table, percent) => sql`${table} tablesample system (${percent}) repeatable (0)`,
  },
  exactText: (value) => sql`(${value}) collate "C"`,
  comparesExactly: (type) => type.kind === "float" || type.kind === "binary" || standard.comparesExactly(type),
  double: (value, { native }) => (native === "money" ? sql`${value}::numeric::float8` : sql`${value}::float8`),
  decimalsHoldNaN: true,
  sumsAnyDecimal: true,
  orderedConcat: (value, order) => sql`string_agg(${value}, ';' order by ${order})`,
  unmerged: (query) => sql`${query} offset 0`,
  // Hashing texts is safe; hash_record_extended is not, since 5 and -5 collide in it.
  nativeHash: {
    name: "hashtextextended",
    of: (value) => sql`hashtextextended((${value}) collate "C", 0)`,
    ofFields: hashFields,
    asInteger,
  },
};

const utf8 = (value: Sql) => sql`convert_to(${value}, 'UTF8')`;

/** Before version 14, IN tries a list's values in turn for each row. A subquery's are hashed. */
const MOST_LISTED = 50;
const inManyIntegers: Dialect["inManyIntegers"] = (value, integers) =>
  integers.length > MOST_LISTED ? sql`${value} in (select unnest(${text(`{${integers}}`)}::int8[]))` : undefined;

/** The dialect for one server. In a LATIN1 database, `Ã©` has the bytes that `é` has in UTF-8. */
export function dialectFor(server: { encoding: string; version: number }): Dialect {
  const own = {
    ...postgresql,
    ...(server.version < 140000 && { inManyIntegers }),
    ...(server.version < 110000 && { nativeHash: undefined, sha256Hex: undefined }),
  };
  if (server.encoding === "UTF8") return own;
  return {
    ...own,
    byteLength: (value) => standard.byteLength(utf8(value)),
    md5Hex: (value) => standard.md5Hex(utf8(value)),
    nativeHash: undefined,
  };
}
