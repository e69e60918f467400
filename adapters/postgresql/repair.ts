import { doubling, standard } from "../dialect.js";
import type { ColumnType } from "../kinds.js";
import { CONTROL_CHARACTER, isCalendarDate, isOffTheClock, type Repair } from "../repair.js";
import { keyword, type Sql, sql, text } from "../sql.js";
import { describe, sequences } from "./repair-target.js";

const ESCAPED = new RegExp(`\\\\|${CONTROL_CHARACTER.source}`, "gu");

function quoteText(value: string): string {
  const escaped = value.replace(ESCAPED, (found) =>
    found === "\\" ? "\\\\" : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return (escaped === value ? "" : "E") + doubling("'")(escaped);
}

/** The start of a value that JSON cannot hold, and that is spelled as PostgreSQL does. */
const OWN_SPELLING = /^(\(|\[-?\d+:|\{(?!\}|"([^"\\]|\\.)*":))/;

// Other arrays and composite values are spelled as JSON, which only these functions read back.
const fromJson = (spelling: string, { native }: ColumnType) =>
  sql`(select v from json_to_record(${text(`{"v":${spelling}}`)}) as given(v ${keyword(native)}))`;

function value(spelling: string, type: ColumnType): Sql | undefined {
  const isDated = type.kind === "date" || type.kind === "timestamp";
  if (spelling.includes("\0") || (isDated && !isCalendarDate(spelling))) return undefined;
  if (type.kind === "time" && isOffTheClock(spelling)) return undefined;
  if (type.native === "money")
    return /^-?\d+(\.\d\d?)?$/.test(spelling) ? sql`${text(spelling)}::numeric::money` : undefined;
  if (type.kind === "json" && !/^jsonb?$/.test(type.native) && !OWN_SPELLING.test(spelling))
    return fromJson(spelling, type);
  return type.kind === "json" || type.kind === "other"
    ? sql`${text(spelling)}::${keyword(type.native)}`
    : text(spelling);
}

/** Between dollar quotes that it does not hold. */
function block(body: string, declared = ""): string {
  let tag = "$do$";
  for (let count = 0; body.includes(tag); count++) tag = `$do${count}$`;
  return `DO ${tag} #variable_conflict use_column ${declared}BEGIN${body}; END ${tag}`;
}

const raiseIf = (condition: string, reason: string) => `IF ${condition} THEN RAISE USING MESSAGE = ${reason}; END IF`;

// Any error aborts the transaction, and COMMIT then rolls it back, so nothing needs counting.
export const repair: Repair = {
  describe,
  sequences,
  quoteText,
  value,
  // A query fails if it holds a character that the database's encoding lacks.
  stored: (given, spelling, _, { charset }) => (charset && /\P{ASCII}/u.test(spelling) ? given : undefined),
  opening: [
    sql`SET client_encoding = 'UTF8'`,
    // At this level a cascade fails on a child that arrived after the check for children.
    sql`BEGIN ISOLATION LEVEL REPEATABLE READ`,
    sql`SET CONSTRAINTS ALL DEFERRED`,
    sql`SET LOCAL TIME ZONE 'UTC'`,
    sql`SET LOCAL datestyle = 'ISO, YMD'`,
    sql`SET LOCAL intervalstyle = 'postgres'`,
    sql`SET LOCAL extra_float_digits = 3`,
    sql`SET LOCAL bytea_output = 'hex'`,
  ],
  statements: {
    insert: (table, columns, values) =>
      sql`INSERT INTO ${table} (${columns}) OVERRIDING SYSTEM VALUE VALUES (${values})`,
  },
  changeOne: ({ statement, row, reason }) => [
    row === undefined
      ? statement
      : block(`\n${statement};\n  GET DIAGNOSTICS n = ROW_COUNT; ${raiseIf("n <> 1", reason)}`, "DECLARE n int; "),
  ],
  stopIf: (condition, reason) => block(` ${raiseIf(condition, reason)}`),
  settling: sql`SET CONSTRAINTS ALL IMMEDIATE`,
  // No rollback undoes setval, so it comes after all that can fail.
  closing: (_, moves) => [...moves, sql`COMMIT`],
  hidesRows: (table) => sql`row_security_active(${text(table.render(standard))})`,
  execute: (statement) => keyword(block(` EXECUTE ${statement.render({ ...standard, quoteText })}`)),
};
