import type { Spool } from "../../../adapters/contract.js";
import { type Dialect, leading } from "../../../adapters/dialect.js";
import { at, hasCode } from "../../../adapters/errors.js";
import type { ColumnType } from "../../../adapters/kinds.js";
import { anyOf, join, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import { numbered } from "../../diff/fetch.js";
import { spooledLines } from "../../diff/judge/spools.js";
import type { BreakdownPlan } from "../../diff/plan/breakdown.js";
import type { Plan } from "../../diff/plan/plan.js";
import { columnName, columnText, spell } from "../../diff/plan/spelling.js";
import type { PlannedColumn } from "../../model/shape.js";
import type { Scratch } from "../../runtime/scratch.js";
import { rowsOf } from "../../source/side.js";
import { type Book, bookOf } from "./book.js";

/** Engines hold a sum in 38 digits, and some wrap around in silence. */
const MOST_DIGITS = 37;

/** A column in a side's query: what is read from the table, what it is grouped by, and what is selected of it. */
interface Term {
  readonly read: Sql;
  grouped?(value: Sql): Sql;
  selected(value: Sql): Sql[];
}

/** The engine's exact sum, where it has one. It has none for floats, nor for text. */
function summing(dialect: Dialect, { rule }: PlannedColumn, type: ColumnType): ((value: Sql) => Sql) | undefined {
  if (rule !== "number" || type.spelled || type.irregular || type.bitString) return undefined;
  if (type.kind === "integer" && (type.bits ?? 64) <= 64 && !dialect.lacksChecksums) {
    return (value) => dialect.integerText(dialect.exactSum(value));
  }
  const isExact = type.kind === "decimal" && (type.scale !== undefined || dialect.sumsAnyDecimal);
  return isExact ? (value) => dialect.text(sql`sum(${value})`, type) : undefined;
}

/** Groups by code points, so that no collation merges two values. Equal values that are spelled apart are merged later. */
function groupTerm(plan: Plan, side: number, column: PlannedColumn, byDay = false): Term {
  const { dialect } = at(plan.sides, side);
  const type = at(column.types, side);
  const isCut = byDay && type.kind === "timestamp" && !type.spelled;
  if (!isCut && !type.spelled && dialect.comparesExactly(type)) {
    const selected = (value: Sql) => [spell(dialect, value, column, side)];
    return { read: columnName(column, side), grouped: (value) => value, selected };
  }
  const own = columnText(plan, column, side);
  const isLike = (shape: string) => sql`${own} like ${text(shape)}`;
  const day = leading(dialect, own, 10);
  return {
    read: isCut
      ? sql`case when ${isLike("____-__-__ %")} and not ${anyOf(["% %+%", "% %-%", "%C"].map(isLike))} then ${day} else ${own} end`
      : own,
    grouped: (value) => dialect.exactText(dialect.groupingDigest?.(value, type) ?? value),
    selected: (value) => [sql`min(${value})`],
  };
}

/** One scan of a side. A column that its engine cannot sum exactly is grouped by as well, and summed here. */
export function sumsQuery(plan: Plan, { by, totals }: BreakdownPlan, side: number, mayAdd = true) {
  const own = at(plan.sides, side);
  const { dialect } = own;
  const terms = [
    ...by.map(({ column, grain }) => groupTerm(plan, side, column, grain !== undefined)),
    ...totals.map((column): Term => {
      const type = at(column.types, side);
      const sum = mayAdd && summing(dialect, column, type);
      if (!sum) return groupTerm(plan, side, column);
      const ends = (value: Sql) => [sql`min(${value})`, sql`max(${value})`].map((end) => dialect.text(end, type));
      return { read: columnName(column, side), selected: (value) => [sum(value), ...ends(value)] };
    }),
  ];
  const inner = (index: number) => keyword(`dd_${index}`);
  const selected = [[dialect.integerText(sql`count(*)`)], ...terms.map((term, index) => term.selected(inner(index)))];
  const groups = terms.flatMap((term, index) => term.grouped?.(inner(index)) ?? []);
  const rows =
    terms.length > 0
      ? sql`from (select ${numbered(terms.map(({ read }) => read))} ${rowsOf(own)}) dd_rows`
      : rowsOf(own);
  const list = join(selected.flat().map((value, index) => sql`${value} as out_${index}`));
  return {
    query: sql`select ${list}\n${rows}${groups.length > 0 ? sql`\ngroup by ${join(groups)}` : sql``}`,
    /** How many fields the count and each column have. */
    widths: selected.map(({ length }) => length),
  };
}

/** Nothing, if one of the engine's sums is no number or may have overflowed. */
async function bookOfSpool(scratch: Scratch, wanted: BreakdownPlan, side: number, spool: Spool, widths: number[]) {
  let width = 0;
  const [[copies = sql``] = [], ...fields] = widths.map((length) =>
    Array.from({ length }, () => sql`fields[${++width}]`),
  );
  const from = spool.rows > 0 ? await spooledLines([spool], width) : sql`(select []::varchar[] as fields where false)`;
  const amounts = fields.slice(wanted.by.length);
  const doubts = amounts.flatMap(([sum, least, most], place) => {
    if (!sum || !least || !most) return [];
    const { scale = 0 } = at(at(wanted.totals, place).types, side);
    const size = (end: Sql) => sql`abs(try_cast(${end} as double))`;
    const isSafe = sql`isfinite(try_cast(${sum} as double))
      and greatest(${size(least)}, ${size(most)}) * ${copies}::double < pow(10, ${MOST_DIGITS - scale})`;
    return sql`(${least} is not null and not coalesce(${isSafe}, false))`;
  });
  if (doubts.length > 0 && (await scratch.run(sql`select 1 from ${from} where ${anyOf(doubts)} limit 1`)).length > 0) {
    return undefined;
  }
  return bookOf(scratch, wanted, {
    side,
    from,
    copies: sql`${copies}::bigint`,
    by: fields.slice(0, wanted.by.length).flat(),
    amounts: amounts.map((own) => (own.length > 1 ? { sum: at(own, 0) } : { value: at(own, 0) })),
  });
}

/** The counts and sums of all of a side's selected rows. */
export async function sideBook(scratch: Scratch, plan: Plan, wanted: BreakdownPlan, side: number): Promise<Book> {
  const { link } = at(plan.sides, side);
  const { query, widths } = sumsQuery(plan, wanted, side);
  const spool = await link
    .read((reader) => reader.spool(query))
    .catch((error) => {
      // Most engines refuse a sum that overflows.
      if (!hasCode(error, "QUERY_FAILED") || widths.every((width) => width === 1)) throw error;
    });
  const book = spool && (await bookOfSpool(scratch, wanted, side, spool, widths));
  if (book) return book;
  const byValue = sumsQuery(plan, wanted, side, false);
  const values = await link.read((reader) => reader.spool(byValue.query));
  return (await bookOfSpool(scratch, wanted, side, values, byValue.widths)) as Book;
}
