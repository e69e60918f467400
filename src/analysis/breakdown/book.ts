import { at, DiffError } from "../../../adapters/errors.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import type { Grain } from "../../../conf/breakdown-options.js";
import type { BreakdownPlan } from "../../diff/plan/breakdown.js";
import type { Cells } from "../../model/result.js";
import type { PlannedColumn } from "../../model/shape.js";
import { amountSteps, applySteps, canonicalSteps, printingOn, type Step } from "../../model/values/codec.js";
import { add, type Decimal, parseDecimal, whole } from "../../model/values/decimal.js";
import { canonicalInstant } from "../../model/values/time.js";
import { number } from "../../model/words.js";
import type { Scratch } from "../../runtime/scratch.js";

export const MOST_GROUPS = 100_000;
/** Every double is within this. A number past it, such as 1e999999 in a cell, would fill the memory with digits. */
const MOST_EXPONENT = 1000;

/** Some rows of one group. */
export interface Account {
  readonly by: Cells;
  rows: number;
  /** For each column of `--totals`. */
  readonly sums: Decimal[];
}

/** Some rows of one side, by a text that is equal exactly when their groups are. */
export interface Book {
  readonly accounts: ReadonlyMap<string, Account>;
  /** For each column of `--totals`: whether it has any number, and how many of its values are neither one nor NULL. */
  readonly contents: readonly { hasNumbers: boolean; others: number }[];
}

/** Rows of the scratch database, each of which stands for `copies` rows of a side. */
export interface Entries {
  readonly side: number;
  readonly from: Sql;
  readonly copies: Sql;
  /** The fetched text of each column of `--by`. */
  readonly by: readonly Sql[];
  /** For each column of `--totals`: the fetched text of one value, or the sum of all the copies. */
  readonly amounts: readonly ({ value: Sql } | { sum: Sql })[];
}

export const ZERO = whole(0);
export const negated = ({ units, exponent }: Decimal): Decimal => ({ units: -units, exponent });
export const sumOf = (amounts: readonly Decimal[]): Decimal => amounts.reduce(add, ZERO);

export function readAmount(canonical: string | null | undefined): Decimal | undefined {
  const amount = parseDecimal(canonical ?? "");
  return amount && Math.abs(amount.exponent) <= MOST_EXPONENT ? amount : undefined;
}

const CUT = { day: 0, month: 3, year: 6 };

/** Text that is no date stays as it is, and so is a group of its own. */
const periodOf = (grain: Grain): Step => ({
  apply(value) {
    const [day] = /^[+-]?\d{4,}-\d\d-\d\d(?=$|[ T])/.exec(canonicalInstant(value)) ?? [];
    return day?.slice(0, day.length - CUT[grain]) ?? value;
  },
  shortcut: {
    pattern: "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}([ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\\.[0-9]{1,9})?Z?)?",
    rewrite: (value) => sql`left(${value}, ${10 - CUT[grain]})`,
  },
});

function groupSteps({ column, grain }: BreakdownPlan["by"][number], side: number): Step[] {
  return [...canonicalSteps(column, side), ...(grain ? [periodOf(grain)] : [])];
}

export const tooManyGroups = (): DiffError =>
  new DiffError("USAGE", {
    problem: `--by gives more than ${number(MOST_GROUPS)} groups, which is the limit.`,
    remedy: "Group by a column with fewer values, or by the :day, :month or :year of a time.",
  });

export const amountOn = (scratch: Scratch, column: PlannedColumn, side: number, value: Sql): Sql =>
  scratch.apply(amountSteps(column, side), value);

/** Groups rows by the value rules, and sums them exactly. */
export async function bookOf(scratch: Scratch, { by, totals }: BreakdownPlan, entries: Entries): Promise<Book> {
  const { side, from, copies } = entries;
  const list = (values: readonly Sql[]) => sql`to_json([${join(values)}]::varchar[])::varchar`;
  const groups = by.map((one, index) => scratch.apply(groupSteps(one, side), at(entries.by, index)));
  const items = entries.amounts.map((amount, place) =>
    "sum" in amount
      ? sql`{place: ${place}, amount: ${amount.sum}, weight: 1}`
      : sql`{place: ${place}, amount: ${amountOn(scratch, at(totals, place), side, amount.value)}, weight: ${copies}}`,
  );
  // Short numbers of one scale are summed as 128-bit integers. Others come out one by one.
  const isShort = sql`strlen(amount) <= 26 and regexp_full_match(amount, '-?[0-9]+(\\.[0-9]+)?')`;
  const isLong = sql`regexp_full_match(amount, ${text("(?i)[+-]?[0-9]*\\.?[0-9]*(e[+-]?[0-9]+)?")})`;
  const lines = await scratch.session(async (run) => {
    await run(sql`create temp table lines as select id, min(label) as label, place,
        case when is_short then strlen(split_part(amount, '.', 2)) end as scale,
        case when not is_short and ${isLong} then amount end as long,
        sum(case when is_short then replace(amount, '.', '')::hugeint * weight end) as units, sum(weight) as weight
      from (select *, ${isShort} as is_short from (select id, label, unnest(item) from (
        select ${list(groups)} as id, ${list(entries.by)} as label,
          unnest([${join([sql`{place: -1, amount: '0', weight: ${copies}}`, ...items])}]) as item from ${from})))
      where amount is not null group by id, place, scale, long`);
    const [[count] = []] = await run(sql`select count(*) from lines where place = -1`);
    if (Number(count) > MOST_GROUPS) throw tooManyGroups();
    return run(sql`select id, label, place, scale, long, units, weight from lines order by id, place`);
  });

  function labelled(label: string): Cells {
    const texts = JSON.parse(label) as (string | null)[];
    const cells = by.map((one, index) => {
      const steps = one.grain ? groupSteps(one, side) : printingOn(one.column, side);
      return [one.column.name, applySteps(steps, texts[index] ?? null)];
    });
    return Object.fromEntries(cells);
  }
  const accounts = new Map<string, Account>();
  const contents = totals.map(() => ({ hasNumbers: false, others: 0 }));
  for (const [id, label, written, scale, long, units, weight] of lines) {
    const place = Number(written);
    if (place < 0) {
      accounts.set(String(id), { by: labelled(String(label)), rows: Number(weight), sums: totals.map(() => ZERO) });
      continue;
    }
    const each = readAmount(long);
    const amount = units
      ? { units: BigInt(units), exponent: -Number(scale) }
      : each && { ...each, units: each.units * BigInt(String(weight)) };
    const sums = accounts.get(String(id))?.sums ?? [];
    if (amount) sums[place] = add(at(sums, place), amount);
    at(contents, place).hasNumbers ||= amount !== undefined;
    at(contents, place).others += amount ? 0 : Number(weight);
  }
  return { accounts, contents };
}
