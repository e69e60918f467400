import type { ColumnType } from "../kinds.js";
import { piecesOf, type Repair } from "../repair.js";
import { join, keyword, type Sql, sql, text } from "../sql.js";
import { describe } from "./repair-target.js";

const NUMERAL = /^\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;
const BYTES = /^\\x([\da-f]{2})*$/;

/** In halves, since an expression may be only a thousand deep. */
const concatenated = (pieces: readonly string[], half = pieces.length >> 1): string =>
  half === 0 ? pieces.join("") : `(${concatenated(pieces.slice(0, half))} || ${concatenated(pieces.slice(half))})`;

/** SQLite can miss the last bit of a decimal with many digits, so such a number is a whole one times powers of two. */
function real(number: number): string {
  if (!Number.isFinite(number)) return number < 0 ? "-9e999" : "9e999";
  if (/^-?\d{1,11}(\.\d{1,4})?$/.test(String(number))) return Number.isInteger(number) ? `${number}.0` : String(number);
  let [whole, exponent] = [number, 0];
  for (; !Number.isInteger(whole); exponent--) whole *= 2;
  for (; !Number.isSafeInteger(whole); exponent++) whole /= 2;
  let code = `${whole} * 1.0`;
  for (let left = Math.abs(exponent); left > 0; left -= 62)
    code += ` ${exponent < 0 ? "/" : "*"} (1 << ${Math.min(left, 62)})`;
  return `(${code} /* ${number} */)`;
}

const isInteger = (spelling: string) =>
  /^\s*[-+]?\d+\s*$/.test(spelling) && BigInt.asIntN(64, BigInt(spelling)) === BigInt(spelling);
const numberFor = (spelling: string) =>
  keyword(isInteger(spelling) ? String(BigInt(spelling)) : real(Number(spelling)));
const blobFor = (spelling: string) => keyword(`x'${spelling.slice(2)}'`);
const isNumber = (spelling: string) => NUMERAL.test(spelling) || /^-?Infinity$/.test(spelling);

/** The value as the column's affinity would store it. Where there is none, the source's type decides. */
function value(spelling: string, { kind, native }: ColumnType, from: ColumnType): Sql | undefined {
  const isLoose = from.kind === "untyped" && !from.blankIsNull;
  const wasBytes = from.kind === "binary" || isLoose || /BLOB/i.test(native);
  if (kind === "binary" || (kind !== "text" && wasBytes && BYTES.test(spelling))) return blobFor(spelling);
  if (kind === "text") return text(spelling);
  const isReal = !/INT/i.test(native) && /REAL|FLOA|DOUB/i.test(native);
  const wasNumber = ["integer", "decimal", "float", "boolean"].includes(from.kind);
  const hasAffinity = /INT/i.test(native) || !/BLOB|^ANY$/i.test(native);
  const isPlain = isInteger(spelling) ? String(BigInt(spelling)) === spelling : String(Number(spelling)) === spelling;
  const isMeant = wasNumber || kind === "float" || (from.kind === "untyped" && isPlain);
  if (!(isMeant ? isNumber(spelling) : hasAffinity && NUMERAL.test(spelling)))
    return kind === "untyped" ? text(spelling) : undefined;
  return isReal ? keyword(real(Number(spelling))) : numberFor(spelling);
}

/** A text does not tell a cell's storage class, so this takes each that could have given it. */
function holds(cell: Sql, spelling: string, { kind }: ColumnType): Sql {
  const isNumeric =
    kind !== "text" && isNumber(spelling) && (isInteger(spelling) || String(Number(spelling)) === spelling);
  const values = join([
    ...(isNumeric ? [numberFor(spelling)] : []),
    // A large real is spelled with only the digits that tell it from its neighbours.
    ...(isNumeric &&
    isInteger(spelling) &&
    kind !== "integer" &&
    !Number.isSafeInteger(Number(spelling)) &&
    String(Number(spelling)) === spelling
      ? [keyword(real(Number(spelling)))]
      : []),
    ...(BYTES.test(spelling) ? [blobFor(spelling), sql`CAST(${blobFor(spelling)} AS TEXT)`] : []),
    ...(kind === "text" || kind === "untyped" ? [text(spelling)] : []),
  ]);
  // The first part may use an index of another collation.
  const isAmong = sql`${cell} IN (${values})`;
  return /[a-z]| $/i.test(spelling) || kind === "text"
    ? sql`${isAmong} AND ${cell} COLLATE BINARY IN (${values})`
    : isAmong;
}

// RAISE is for triggers only. A bad JSON path is quoted in its error.
const stopIf = (condition: string, reason: string) =>
  `UPDATE temp.datadiff SET passed = passed + CASE WHEN ${condition} THEN json_extract('{}', ${reason}) ELSE 1 END`;

// A full disk ends the transaction and this table with it, and what follows must not commit itself.
const IS_OPEN = sql`EXISTS (SELECT 1 FROM temp.datadiff)`;

export const repair: Repair = {
  describe,
  // The row id follows the values that it is given.
  sequences: async () => [],
  quoteText: (given) => concatenated(piecesOf(given, "char")),
  value,
  stored: (given, spelling, { kind }) =>
    kind !== "text" && isNumber(spelling) && !/^(0|-?[1-9]\d{0,14})$/.test(spelling) ? given : undefined,
  holds,
  opening: [
    sql`PRAGMA foreign_keys = OFF`,
    sql`BEGIN`,
    // With two rows, counting never leaves changes() at 1 for a statement that could not even be prepared.
    sql`CREATE TEMP TABLE datadiff (passed NOT NULL)`,
    sql`INSERT INTO temp.datadiff VALUES (0), (0)`,
  ],
  // OR ABORT overrides a table's own ON CONFLICT, which may replace other rows.
  statements: {
    insert: (table, columns, values) =>
      sql`INSERT OR ABORT INTO ${table} (${columns}) SELECT ${values} WHERE ${IS_OPEN}`,
    update: (table, assignments, row) => sql`UPDATE OR ABORT ${table} SET ${assignments} WHERE ${row} AND ${IS_OPEN}`,
    delete: (table, row) => sql`DELETE FROM ${table} WHERE ${row} AND ${IS_OPEN}`,
  },
  changeOne: ({ statement, reason }) => [statement, `  ${stopIf("changes() <> 1", reason)}`],
  stopIf,
  closing: (passed) => [
    // The pragma does nothing inside another transaction.
    sql`UPDATE OR ROLLBACK temp.datadiff SET passed = CASE WHEN passed = ${passed} AND NOT (SELECT * FROM pragma_foreign_keys) THEN 0 END`,
    sql`DROP TABLE temp.datadiff`,
    sql`COMMIT`,
  ],
  keyChecks: "never",
};
