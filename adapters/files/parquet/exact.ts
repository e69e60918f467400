import type { SchemaElement } from "hyparquet";
import { trimFraction } from "../../dialect.js";
import { duckdb } from "../../duckdb/dialect.js";
import { at } from "../../errors.js";
import { anyOf, join, type Sql, sql } from "../../sql.js";
import { cell, pathList } from "../piece.js";
import type { Reading } from "../reading.js";
import { copyWithSchema } from "./footer.js";
import { isWideDecimal, leavesOf, type ParquetField, type ParquetFile, parquetScan } from "./schema.js";

const INT96_AS_BYTES = { type: "FIXED_LEN_BYTE_ARRAY", type_length: 12 } as const;
const DECIMAL_AS_BYTES = { converted_type: undefined, logical_type: undefined, scale: undefined, precision: undefined };
const UNIX_JULIAN_DAY = 2_440_588;

const modulo = (value: Sql, divisor: number | bigint) => sql`((${value}) % ${divisor} + ${divisor}) % ${divisor}`;
const signed = (value: Sql, bits: bigint) =>
  sql`(${modulo(sql`${value} + ${1n << (bits - 1n)}`, 1n << bits)} - ${1n << (bits - 1n)})`;

function littleEndian(bytes: Sql, start: number, length: number): Sql {
  const pairs = Array.from(
    { length },
    (_, index) => sql`substr(hex(${bytes}), ${2 * (start + length - index) - 1}, 2)`,
  );
  return signed(sql`cast(cast('0x' || ${join(pairs, sql` || `)} as ubigint) as hugeint)`, BigInt(8 * length));
}

/** Nanoseconds of the day, then a Julian day. Spark lets the microseconds of far years wrap around. */
function int96Text(bytes: Sql): Sql {
  const nanos = littleEndian(bytes, 0, 8);
  const micros = signed(sql`(${littleEndian(bytes, 8, 4)} - ${UNIX_JULIAN_DAY}) * 86400000000 + ${nanos} // 1000`, 64n);
  const second = sql`date_trunc('second', make_timestamp(cast(${micros} as bigint)))`;
  const fraction = sql`lpad(cast(${modulo(micros, 1_000_000)} * 1000 + ${modulo(nanos, 1000)} as varchar), 9, '0')`;
  return sql`cast(${second} as varchar) || ${trimFraction(duckdb, sql`'.' || ${fraction}`)}`;
}

/** Two's complement, bit by bit, since DuckDB's unbounded integers can only be added. */
function decimalText(bytes: Sql, { scale, precision }: ParquetField): Sql {
  const isNegative = sql`hex(${bytes}) >= '8'`;
  const bits = sql`string_split(cast(cast(${bytes} as bit) as varchar), '')`;
  const whole = sql`cast(list_reduce(list_transform(${bits}, lambda bit: cast(bit as bignum)),
    lambda total, bit: total + total + bit, cast(case when ${isNegative} then '-1' else '0' end as bignum)) as varchar)`;
  if (scale === 0) return whole;
  const padded = sql`repeat('0', ${precision + 1}) || ltrim(${whole}, '-')`;
  return sql`case when ${isNegative} then '-' else '' end || regexp_replace(${padded}, '^0*([0-9]+)([0-9]{${scale}})$', '\\1.\\2')`;
}

/** Whether DuckDB would cut any INT96 timestamp to microseconds, or misplace it. Reads those columns alone. */
async function losesTime(files: readonly ParquetFile[], { channel, signal }: Reading): Promise<boolean> {
  const { fields } = at(files, 0);
  const columns = fields.flatMap((field, index) =>
    leavesOf(field).some(({ physical }) => physical === "INT96") ? [{ field, value: cell(index) }] : [],
  );
  if (columns.length === 0) return false;
  const paths = pathList(files.map(({ path }) => path));
  const [[writers] = []] = await channel.rows(
    sql`select count(distinct file_name) from parquet_kv_metadata(${paths}) where key = 'org.apache.spark.version'`,
    signal,
  );
  // Spark has no nanoseconds, so its common dates in the year 9999 need no second look.
  const isSpark = Number(writers) === files.length;
  const tests = columns.map(({ field, value }) => {
    if (field.type.parts)
      return sql`regexp_matches(cast(${value} as varchar), 'infinity|[(]BC[)]|[0-9]{5}-[0-9]{2}-|:[0-9]{2}[.][0-9]{7}')`;
    return isSpark
      ? sql`year(${value}) not between 1 and 9999`
      : sql`case when isinf(${value}) then true else epoch_ns(${value}) % 1000 <> 0 end`;
  });
  const scan = parquetScan(paths, fields.length, isSpark ? sql`` : sql`, int96_as = 'timestamp_ns'`);
  return (await channel.rows(sql`select 1 from ${scan} where ${anyOf(tests)} limit 1`, signal)).length > 0;
}

/**
 * DuckDB reads decimals of more than 38 digits as doubles, and INT96 timestamps to the microsecond. For files of one
 * schema where that would lose digits, this gives copies whose footers call those columns bytes, and how to decode them.
 */
export async function exactCopies(files: readonly ParquetFile[], reading: Reading): Promise<readonly ParquetFile[]> {
  const hasFineTimes = !reading.describeOnly && (await losesTime(files, reading));
  const changes = new Map<number, Partial<SchemaElement>>();
  function exact(field: ParquetField): ParquetField {
    if (field.children.length > 0) return { ...field, children: field.children.map(exact) };
    const { element, precision, scale } = field;
    if (isWideDecimal(field)) {
      changes.set(element, DECIMAL_AS_BYTES);
      const native = `DECIMAL(${precision},${scale})`;
      const type = { kind: "decimal", native, precision, scale, spelled: true } as const;
      return { ...field, type, decode: (bytes) => decimalText(bytes, field) };
    }
    if (field.isFineUtcTime) {
      changes.set(element, { logical_type: { type: "TIME", isAdjustedToUTC: false, unit: "NANOS" } });
      return {
        ...field,
        type: { ...field.type, spelled: true },
        decode: (time) => sql`cast(${time} as varchar) || '+00'`,
      };
    }
    if (!hasFineTimes || field.physical !== "INT96") return field;
    changes.set(element, INT96_AS_BYTES);
    const type = { kind: "timestamp", native: "INT96", scale: 9, spelled: true } as const;
    const isNested = !at(files, 0).fields.includes(field);
    const decode = (bytes: Sql) => (isNested ? sql`replace(${int96Text(bytes)}, ' ', 'T')` : int96Text(bytes));
    return { ...field, type, decode };
  }
  const fields = at(files, 0).fields.map(exact);
  if (changes.size === 0) return files;
  const copies = [];
  for (const file of files) {
    const path = reading.context.scratchPath("parquet");
    await copyWithSchema(file.path, path, changes);
    reading.channel.files.add({ label: file.label, path, format: "Parquet" });
    copies.push({ ...file, fields, path });
  }
  return copies;
}
