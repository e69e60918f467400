import { at, DiffError, hasCode } from "../../../adapters/errors.js";
import { allOf, type Sql, sql, text } from "../../../adapters/sql.js";
import { cellOn, cellsOn, type DifferenceKind, isOn } from "../../diff/judge/verdicts.js";
import type { BreakdownPlan } from "../../diff/plan/breakdown.js";
import type { Plan } from "../../diff/plan/plan.js";
import { columnName } from "../../diff/plan/spelling.js";
import type { RowDiff } from "../../diff/rows.js";
import type { Group } from "../../model/breakdown.js";
import type { Gap } from "../../model/ledger.js";
import type { PlannedColumn } from "../../model/shape.js";
import { dropsMarks, withoutMark } from "../../model/values/codec.js";
import type { Undecided } from "../../model/verdict.js";
import { counted } from "../../model/words.js";
import { allFinished } from "../../runtime/link.js";
import type { Scratch } from "../../runtime/scratch.js";
import { assertUnchanged, rowsOf, textOf } from "../../source/side.js";
import { type Book, bookOf } from "./book.js";
import { type Accounts, type Books, figuresOf } from "./figures.js";
import { sideBook } from "./side-sums.js";

/** Against declared text, a file's 1.500 is fetched just as its 1,500 is, and so would be summed as one and a half. */
async function refusePoints(plan: Plan, column: PlannedColumn, place: number): Promise<void> {
  const [side, type] = [at(plan.sides, place), at(column.types, place)];
  if (!type.marksPoints || !dropsMarks(column)) return;
  const cell = textOf(side.dialect, columnName(column, place), type);
  const pointed = await side.link.rows(sql`select 1 ${rowsOf(side, sql`${withoutMark(cell)} <> ${cell}`)} limit 1`);
  if (pointed.length === 0) return;
  throw new DiffError("USAGE", {
    problem: `"${column.name}" has no sure sum: ${side.name} is read with a decimal comma, and has a cell with a point, as in 1.500.`,
    remedy: "Add --thousands . if points group its digits, or cast the other side's text to a number with its expr.",
  });
}

/** Each side's counts and sums. They are taken before the rows are compared, so that a refusal comes early. */
export async function sumSides(scratch: Scratch, plan: Plan, wanted: BreakdownPlan): Promise<Book[]> {
  await allFinished(wanted.totals.flatMap((column) => plan.sides.map((_, side) => refusePoints(plan, column, side))));
  const books = await allFinished(plan.sides.map((_, side) => sideBook(scratch, plan, wanted, side)));
  assertUnchanged(plan.sides);
  for (const [place, { name, types }] of wanted.totals.entries()) {
    const contents = books.map((book) => at(book.contents, place));
    const isText = types.every(({ kind }) => kind === "text" || kind === "untyped");
    if (!isText || contents.some(({ hasNumbers }) => hasNumbers) || !contents.some(({ others }) => others)) continue;
    throw new DiffError("USAGE", {
      problem: `"${name}" holds no plain number, so it has no sum.`,
      remedy: "Give --totals a column of numbers, or turn this one into numbers with --decimal or the side's expr.",
    });
  }
  return books;
}

const leftOutOfSums = (plan: Plan, { totals }: BreakdownPlan, books: readonly Book[]) =>
  books.flatMap(({ contents }, side) =>
    contents.flatMap(({ others }, place) => {
      const { name: source } = at(plan.sides, side);
      const values = `${counted(others, "value")} that ${others === 1 ? "is" : "are"} no finite number`;
      return others > 0
        ? { source, detail: `The sum of "${at(totals, place).name}" in ${source} leaves out ${values}.` }
        : [];
    }),
  );

/** A text that is no ISO date has no period, and is a group of its own. */
const unreadDates = ({ by }: BreakdownPlan, groups: readonly Group[], masked: readonly string[]) =>
  by.flatMap(({ column: { name, rule }, grain }) => {
    const isUnread = (group: Group) => !/^[+-]?\d{4,}(-\d\d){0,2}$/.test(group.by[name] ?? "0000");
    return grain && rule !== "instant" && !masked.includes(name) && groups.some(isUnread)
      ? `"${name}" has values that are no ISO dates, so each is a group of its own and not of a ${grain}. For a file, give --date-format.`
      : [];
  });

/** The verdict's evidence in `--mode totals`. */
export function withTotalsOnly(found: Undecided, plan: Plan, wanted: BreakdownPlan, books: readonly Book[]): Undecided {
  const sides = [[[1, at(books, 0)]], [[1, at(books, 1)]]] as const;
  const { groups, totals, rows } = figuresOf({ sides }, wanted, plan.masked);
  const gaps = leftOutOfSums(plan, wanted, books).map(
    (gap): Gap => ({ kind: "unreadable_column", ...gap, inconclusive: true }),
  );
  return {
    ...found,
    sources: found.sources.map((source, side) => ({ ...source, rows: at(rows, side) })),
    columns: [...new Set([...wanted.by.map(({ column }) => column), ...wanted.totals])].map(({ name }) => name),
    gaps: [...found.gaps, ...gaps],
    warnings: [
      ...found.warnings,
      ...unreadDates(wanted, groups, plan.masked),
      ...(rows.every((count) => count === 0) ? ["Every source is empty."] : []),
    ],
    totals,
    ...(wanted.by.length > 0 && { groups }),
    differing_groups: groups.filter(({ differs }) => differs).length,
  };
}

async function accountsOf(
  plan: Plan,
  wanted: BreakdownPlan,
  diff: RowDiff,
  books?: readonly Book[],
): Promise<Accounts> {
  const { scratch, verdicts } = diff.differences;
  async function book(side: number, rows: Sql | undefined, condition = sql`true`, sign: 1 | -1 = 1): Promise<Books> {
    if (!rows) return [];
    const cell = (column: PlannedColumn) => cellOn(side, plan.columns.indexOf(column));
    const entries = {
      side,
      from: sql`(select * from ${rows} where ${isOn(side)} and ${condition})`,
      copies: sql`1`,
      by: wanted.by.map(({ column }) => cell(column)),
      amounts: wanted.totals.map((column) => ({ value: cell(column) })),
    };
    return [[sign, await bookOf(scratch, wanted, entries)]];
  }
  const ofKind = async (kind: DifferenceKind, side: number, ...conditions: Sql[]) =>
    diff.tally[kind] > 0 ? book(side, verdicts, allOf([sql`kind = ${text(kind)}`, ...conditions])) : [];
  const others = [...plan.sides.keys()].slice(1);
  const lacking = (side: number) => others.slice(0, side - 1).map((earlier) => sql`not ${isOn(earlier)}`);
  const differences = {
    removed: await ofKind("removed", 0),
    added: (await allFinished(others.map((side) => ofKind("added", side, ...lacking(side))))).flat(),
    changedFrom: await ofKind("changed", 0),
    changedTo: books ? await ofKind("changed", 1) : [],
  };
  if (!books) return { differences };

  // Ages and second looks revise the first look, which is what the engines summed. A row that was seen to differ and
  // is now neither different nor pending counts as unchanged, with the first side's values on both.
  const first = diff.firstPass?.verdicts;
  const onFirstSide = (rows: Sql | undefined) =>
    sql`select id, ${cellsOn(0)} from ${rows ?? first ?? sql``} where ${rows ? isOn(0) : sql`false`}`;
  const later = sql`(${onFirstSide(verdicts)} union all ${onFirstSide(diff.pending?.differences.verdicts)})`;
  const copies = (rows: Sql) => sql`(select id, count(*) as copies from ${rows} group by id)`;
  const earlier = sql`(${onFirstSide(first)})`;
  const fewer = sql`id in (select id from ${copies(earlier)} a left join ${copies(later)} b using (id)
    where a.copies > coalesce(b.copies, 0))`;
  const caughtUp = first ? await book(0, sql`(${earlier} except all ${later})`, fewer) : [];
  const compared = async (side: number, differing: Books): Promise<Books> => [
    [1, at(books, side)],
    ...(first ? [...(await book(side, first, sql`true`, -1)), ...differing, ...caughtUp] : []),
  ];
  const { removed, added, changedFrom, changedTo } = differences;
  return {
    differences,
    sides: [await compared(0, [...removed, ...changedFrom]), await compared(1, [...added, ...changedTo])],
  };
}

/** `--by` and `--totals` for a comparison of rows that kept all of its differences. */
export async function withBreakdown(
  found: Undecided,
  plan: Plan,
  wanted: BreakdownPlan,
  diff: RowDiff,
  books?: readonly Book[],
): Promise<Undecided> {
  let accounts: Accounts;
  try {
    accounts = await accountsOf(plan, wanted, diff, books);
  } catch (error) {
    // The comparison is done by now, and is worth more than its breakdown.
    if (!hasCode(error, "USAGE")) throw error;
    return { ...found, warnings: [...found.warnings, (error as DiffError).message.replace("\n", " ")] };
  }
  const { groups, totals, rows } = figuresOf(accounts, wanted, plan.masked);
  const hasMoved =
    rows.some((count, side) => count !== at(found.sources, side).rows) ||
    [totals, ...groups.map((group) => group.totals ?? {})].some((all) =>
      Object.values(all).some((one) => one.unexplained),
    );
  const warnings = [
    ...leftOutOfSums(plan, wanted, books ?? []).map(({ detail }) => detail),
    ...unreadDates(wanted, groups, plan.masked),
    ...(hasMoved
      ? ["Rows were written between the sums and the comparison, so the totals are of another moment than the counts."]
      : []),
  ];
  return {
    ...found,
    warnings: [...found.warnings, ...warnings],
    ...(books && { totals }),
    ...(wanted.by.length > 0 && { groups }),
  };
}
