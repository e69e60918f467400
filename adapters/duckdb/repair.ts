import type { Dialect } from "../dialect.js";
import { CONTROL_CHARACTER, isCalendarDate, isOffTheClock, piecesOf, type Repair, ROLLED_BACK } from "../repair.js";
import { sql, text } from "../sql.js";
import { describe, sequences } from "./repair-target.js";

function quoteText(value: string): string {
  const pieces = piecesOf(value, "chr");
  return pieces.length > 1 ? `concat(${pieces.join(", ")})` : pieces.join("");
}

const PASSED = "SET VARIABLE datadiff_passed = getvariable('datadiff_passed') +";
const failIf = (condition: string, reason: string) => `CASE WHEN ${condition} THEN error(${reason}) ELSE 1 END`;

export const repairFor = (dialect: Dialect): Repair => ({
  describe,
  sequences,
  quoteText,
  value(spelling, type) {
    const isDated = type.kind === "date" || type.kind === "timestamp";
    if ((isDated && !isCalendarDate(spelling)) || (type.kind === "decimal" && !/\d/.test(spelling))) return undefined;
    if (type.kind === "time" && isOffTheClock(spelling)) return undefined;
    // A cast would spell out the labels.
    if (type.native.startsWith("ENUM") && type.kind !== "json" && CONTROL_CHARACTER.test(type.native))
      return text(spelling);
    return dialect.literal(spelling, type);
  },
  opening: [sql`SET TimeZone = 'UTC'`, sql`SET VARIABLE datadiff_passed = 0`, sql`BEGIN`],
  // Before 2.0, a missing column does not abort the transaction. The client does skip the rest of the line.
  changeOne({ statement, row, reason }) {
    const check = row ? [`SET VARIABLE datadiff_found = ${failIf(`(SELECT count(*) FROM ${row}) <> 1`, reason)}`] : [];
    return [...check, `${statement}; ${PASSED} 1`];
  },
  stopIf: (condition, reason) => `${PASSED} ${failIf(condition, reason)}`,
  closing: (passed, moves) => [
    sql`SET VARIABLE datadiff_passed = CASE WHEN getvariable('datadiff_passed') = ${passed} THEN 0 ELSE error(${text(ROLLED_BACK)}) END`,
    ...moves,
    sql`COMMIT`,
  ],
  keyChecks: "committed",
});
