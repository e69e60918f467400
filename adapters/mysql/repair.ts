import { type Dialect, doubling } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { CONTROL_CHARACTER, type Repair, type TargetColumn } from "../repair.js";
import { keyword, type Sql, sql, text } from "../sql.js";
import { describe, sequences } from "./repair-target.js";

/** What even a strict session would store as something else, or what no literal spells. */
function isAltered(spelling: string, { kind, native, bits, maxLength, notation }: ColumnType): boolean {
  if (kind === "float" || kind === "decimal") {
    const places = kind === "float" ? /,(\d+)\)/.exec(native)?.[1] : undefined;
    const rounded = places === undefined ? Number(spelling) : Number(Number(spelling).toFixed(Number(places)));
    if (native.includes("unsigned") && spelling.startsWith("-")) return true;
    return !/\d/.test(spelling) || (bits === 32 ? Math.fround(rounded) : rounded) !== Number(spelling);
  }
  const isInstant = spelling >= "1970-01-01 00:00:01" && spelling < "2038-01-19 03:14:08";
  if (native.startsWith("timestamp") && !isInstant && !spelling.startsWith("0000-00-00")) return true;
  if (kind === "time") return !/^-?(\d\d|[0-7]\d\d|8[0-2]\d|83[0-8]):/.test(spelling) || /838:59:59\./.test(spelling);
  if (kind === "date" || kind === "timestamp") return !/^\d{4}-[\d :.-]+$/.test(spelling);
  if (notation === "geometry") return !/^\\x[\da-f]{8}01/.test(spelling);
  if (native.startsWith("year")) return spelling !== "0" && !(Number(spelling) > 1900 && Number(spelling) < 2156);
  if (native.endsWith("blob")) return spelling.length / 2 - 1 >= (maxLength ?? Infinity);
  if (native.startsWith("binary")) return spelling.length !== 2 + 2 * (maxLength ?? 0);
  const labels = [...native.matchAll(/'((?:[^']|'')*)'/g)].map(([, label = ""]) => label.replaceAll("''", "'"));
  if (native.startsWith("enum")) return !labels.includes(spelling);
  if (!native.startsWith("set")) return false;
  return labels.filter((label) => spelling.split(",").includes(label)).join() !== spelling;
}

function value(dialect: Dialect, spelling: string, type: ColumnType): Sql | undefined {
  if (isAltered(spelling, type)) return undefined;
  // MariaDB keeps JSON as text, and has no cast to it.
  if (type.kind === "json") return sql`json_extract(${text(spelling)}, '$')`;
  return ["date", "timestamp", "time"].includes(type.kind) ? text(spelling) : dialect.literal(spelling, type);
}

/** Whether a text has the characters of the column's set, and no more bytes than a TEXT type takes. */
function stored(given: Sql, spelling: string, type: ColumnType, { charset }: TargetColumn): Sql | undefined {
  const mostBytes = /text$/.test(type.native) ? (type.maxLength ?? Infinity) - 1 : Infinity;
  const isForeign = charset !== undefined && /\P{ASCII}/u.test(spelling);
  if (type.kind !== "text" || (!isForeign && spelling.length * 4 <= mostBytes)) return undefined;
  const converted = sql`convert(${given} using ${keyword(charset ?? "utf8mb4")})`;
  return mostBytes === Infinity ? converted : sql`if(length(${converted}) <= ${mostBytes}, ${converted}, null)`;
}

const execute = (statement: Sql) =>
  sql`SET @datadiff_statement = ${statement}; PREPARE datadiff FROM @datadiff_statement; EXECUTE datadiff`;

// SIGNAL is for stored programs only. A mode that does not exist is quoted in its error, up to a comma, and then nothing is set.
const stopIf = (condition: string, reason: string) =>
  `SET sql_mode = IF(${condition}, ${reason.replaceAll(",", "")}, @@sql_mode), @datadiff_passed = @datadiff_passed + 1`;

export const repairFor = (dialect: Dialect): Repair => ({
  describe,
  sequences,
  quoteText: (given) =>
    given.includes("\\") || CONTROL_CHARACTER.test(given)
      ? `_utf8mb4 x'${Buffer.from(given).toString("hex")}'`
      : doubling("'")(given),
  value: (spelling, type) => value(dialect, spelling, type),
  stored,
  opening: [
    sql`SET NAMES utf8mb4`,
    sql`SET time_zone = '+00:00'`,
    sql`SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'`,
    // A deadlock ends the transaction, and what follows must not commit itself.
    sql`SET @datadiff_passed = 0, @datadiff_autocommit = @@autocommit, autocommit = 0`,
    sql`START TRANSACTION`,
  ],
  changeOne: ({ statement, reason }) => [statement, `  ${stopIf("ROW_COUNT() <> 1", reason)}`],
  stopIf,
  closing(passed, moves) {
    const ifPassed = (then: Sql, otherwise: Sql) =>
      execute(sql`IF(@datadiff_passed = ${passed}, ${then}, ${otherwise})`);
    return [
      ...moves.map((move) => ifPassed(move, text("DO 0"))),
      ifPassed(text("DO 0"), text("ROLLBACK")),
      sql`COMMIT`,
      sql`SET autocommit = @datadiff_autocommit`,
    ];
  },
  withoutKeys: { before: sql`SET foreign_key_checks = 0`, after: sql`SET foreign_key_checks = 1` },
  execute,
});
