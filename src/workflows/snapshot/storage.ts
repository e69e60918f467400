import { trimFraction } from "../../../adapters/dialect.js";
import { duckdb } from "../../../adapters/duckdb/dialect.js";
import { at } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { join, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import { holdsBits } from "../../model/values/bytes.js";
import type { Run } from "../../runtime/scratch.js";

const MOST_DIGITS = 38;

/** How a column goes into the file. */
export interface Storage {
  readonly native: string;
  readonly value: Sql;
}

interface Candidate extends Storage {
  /** Whether a cell comes back as it was. */
  readonly isExact: Sql;
}

function nativeFor(
  { kind, bits = 64, unsigned, precision = MOST_DIGITS, scale, zoned }: ColumnType,
  seenScale: number,
) {
  switch (kind) {
    case "boolean":
    case "uuid":
    case "date":
    case "time":
      return kind.toUpperCase();
    case "integer":
      return bits + (unsigned ? 1 : 0) <= 32 ? "INTEGER" : unsigned && bits === 64 ? "UBIGINT" : "BIGINT";
    case "float":
      return bits === 32 ? "FLOAT" : "DOUBLE";
    case "decimal": {
      const places = scale ?? seenScale;
      const digits = scale === undefined ? MOST_DIGITS : Math.min(precision, MOST_DIGITS);
      return places >= 0 && places <= digits && digits > 0 ? `DECIMAL(${digits},${places})` : undefined;
    }
    case "timestamp":
      if (zoned) return "TIMESTAMP WITH TIME ZONE";
      return (scale ?? 6) > 6 ? "TIMESTAMP_NS" : "TIMESTAMP";
    case "binary":
      return "BLOB";
    default:
      return undefined;
  }
}

// DuckDB also writes infinities, far years and 24:00, which other readers of Parquet refuse.
const YEAR = "([1-9]\\d{3}|0\\d\\d[1-9]|0\\d[1-9]0|0[1-9]00)-[-\\d :.]+";
const ORDINARY: Partial<Record<ColumnType["kind"], string>> = {
  date: YEAR,
  timestamp: YEAR,
  time: "([01]\\d|2[0-3]):.*",
};

function candidateFor(type: ColumnType, cell: Sql, seenScale: number): Candidate | undefined {
  const native = nativeFor(type, seenScale);
  const hasNotation = holdsBits(type) || (type.notation !== undefined && type.notation !== "literal");
  if (!native || hasNotation || (type.spelled && type.kind === "float")) return undefined;
  const value =
    type.kind === "binary" ? sql`try(unhex(substr(${cell}, 3)))` : sql`try_cast(${cell} as ${keyword(native)})`;
  if (type.kind === "float") {
    // Engines spell one double in several ways.
    const wide = sql`try_cast(${cell} as double)`;
    const narrow = sql`try_cast(${wide} as ${keyword(native)})`;
    return { native, value: narrow, isExact: sql`cast(${narrow} as double) = ${wide}` };
  }
  const again = duckdb.text(value, type);
  const isTrimmed = type.kind === "decimal" && type.scale === undefined && seenScale > 0;
  const pattern = ORDINARY[type.kind];
  const isOrdinary = pattern ? sql`regexp_full_match(${cell}, ${text(pattern)})` : sql`true`;
  return {
    native,
    value,
    isExact: sql`${isOrdinary} and ${isTrimmed ? trimFraction(duckdb, again) : again} = ${cell}`,
  };
}

/** For each column of some rows of text: Parquet's own type if every cell survives the trip, and otherwise the text. */
export async function chooseStorage(
  run: Run,
  rows: Sql,
  columns: readonly { readonly type: ColumnType; readonly cell: Sql }[],
): Promise<Storage[]> {
  async function ask(questions: readonly (Sql | undefined)[]) {
    if (!questions.some(Boolean)) return [];
    return at(await run(sql`select ${join(questions.map((question) => question ?? sql`null`))} from ${rows}`), 0);
  }
  const scales = await ask(
    columns.map(({ type, cell }) =>
      type.kind === "decimal" && type.scale === undefined ? sql`max(length(split_part(${cell}, '.', 2)))` : undefined,
    ),
  );
  const candidates = columns.map(({ type, cell }, index) => candidateFor(type, cell, Number(scales[index] ?? 0)));
  const misfits = await ask(
    candidates.map(
      (one, index) => one && sql`count(case when (${one.isExact}) is not true then ${at(columns, index).cell} end)`,
    ),
  );
  return columns.map(
    ({ cell }, index) => (misfits[index] === "0" && candidates[index]) || { native: "VARCHAR", value: cell },
  );
}
