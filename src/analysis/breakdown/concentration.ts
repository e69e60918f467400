import type { Row } from "../../../adapters/contract.js";
import { leading } from "../../../adapters/dialect.js";
import { at, hasCode } from "../../../adapters/errors.js";
import { flag, join, type Sql, sql, text } from "../../../adapters/sql.js";
import { numbered } from "../../diff/fetch.js";
import { SAMPLE_ORDER } from "../../diff/judge/differences.js";
import { differencesIn } from "../../diff/judge/tally.js";
import { cellOn, cellsOn, isOn } from "../../diff/judge/verdicts.js";
import type { Plan } from "../../diff/plan/plan.js";
import { columnName, columnText } from "../../diff/plan/spelling.js";
import type { RowDiff } from "../../diff/rows.js";
import type { Concentration } from "../../model/breakdown.js";
import { largestGroups } from "../../model/group.js";
import { applySteps, printingOn } from "../../model/values/codec.js";
import { rowsOf } from "../../source/side.js";

const [MOST_COLUMNS, DRAWN_ROWS, LONGEST_VALUE] = [50, 200, 100];
/** At least so many of the differences are in the place, and at most so much of the table. */
const [LEAST_SHARE, MOST_TABLE_SHARE] = [0.9, 0.6];
const MOST_CHANCE = 0.001;
/** A remark is not worth another scan of a table with more rows. Its first rows stand in for it. */
const [FEW_ROWS, FIRST_ROWS] = [100_000, 10_000];
const MONTH_MS = 31 * 86_400_000;

const DAY = "[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
const [TIME, INTEGER] = [new RegExp(`^${DAY}([ T].*)?$`), /^(0|-?[1-9][0-9]{0,14})$/];

/** A value or a range that may hold the differences, with the condition for it in a query of the table. */
type Place = Omit<Concentration, "table_share"> & { readonly inside?: Sql; readonly width?: number };

/** The differences that were kept, and the side that they are set against. */
interface Search {
  readonly plan: Plan;
  readonly diff: RowDiff;
  readonly side: number;
  readonly kept: Sql;
}

/** A row's value is its left one, as in `--by`. */
const rowValue = (index: number) => sql`case when ${isOn(0)} then ${cellOn(0, index)} else ${cellOn(1, index)} end`;

/** What to count among all of the differences, and the place that follows from the answer. */
interface Candidate {
  /** What is worked out once for each difference. */
  readonly mark: Sql;
  figures(mark: Sql): readonly [Sql, Sql, Sql];
  place(figures: Row): Place[];
}

function valueCandidate(search: Search, index: number, value: string | null): Candidate {
  const { side } = search;
  const has = (cell: Sql) => sql`${cell} is not distinct from ${value === null ? sql`null` : text(value)}`;
  return {
    mark: sql`case when not (${has(rowValue(index))}) then null when not ${isOn(side)} then 'absent'
      when ${has(cellOn(side, index))} then 'alike' else 'other' end`,
    figures: (mark) => [sql`count(${mark})`, sql`count_if(${mark} = 'alike')`, sql`count_if(${mark} <> 'absent')`],
    place: (figures) => [valuePlace(search, index, value, figures)],
  };
}

function valuePlace(
  { plan, side }: Search,
  index: number,
  value: string | null,
  [rows, asFetched, onSide]: Row,
): Place {
  const column = at(plan.columns, index);
  const { dialect } = at(plan.sides, side);
  const own = columnText(plan, column, side);
  const inside =
    value === null ? sql`${own} is null` : sql`${dialect.exactText(own)} = ${dialect.exactText(text(value))}`;
  // The table can be searched for the value only if that side spells it so.
  const isSpelledSo = Number(asFetched) > 0 && Number(asFetched) * 2 >= Number(onSide);
  return {
    column: column.name,
    value: applySteps(printingOn(column, side), value),
    rows: Number(rows),
    ...(isSpelledSo && { inside }),
  };
}

function rangeCandidate(search: Search, index: number, isTime: boolean): Candidate {
  const cell = rowValue(index);
  return {
    mark: sql`case when regexp_full_match(${cell}, ${text((isTime ? TIME : INTEGER).source)})
      then ${isTime ? sql`left(${cell}, 10)` : sql`(${cell})::bigint`} end`,
    figures: (mark) => [sql`min(${mark})`, sql`max(${mark})`, sql`count(${mark})`],
    place: (figures) => rangePlace(search, index, isTime, figures),
  };
}

function rangePlace({ plan, diff, side }: Search, index: number, isTime: boolean, [from, to, rows]: Row): Place[] {
  const column = at(plan.columns, index);
  const { dialect } = at(plan.sides, side);
  if (!from || !to) return [];
  const place = { column: column.name, range: { from, to }, rows: Number(rows) };
  if (isTime) {
    const day = leading(dialect, columnText(plan, column, side), 10);
    return [{ ...place, inside: sql`${day} between ${text(from)} and ${text(to)}` }];
  }
  const type = at(column.types, side);
  const name = columnName(column, side);
  const number =
    type.kind === "integer" && !type.spelled
      ? name
      : type.kind === "untyped" && dialect.cells?.read(name, "integer")?.value;
  const isUnique =
    plan.key.length === 1 && plan.countsDuplicates && !diff.tally.duplicateKeys[side] && type.kind === "integer";
  return [
    {
      ...place,
      ...(number && { inside: sql`${number} between ${BigInt(from)} and ${BigInt(to)}` }),
      ...(isUnique && { width: Number(to) - Number(from) + 1 }),
    },
  ];
}

/** Looks at a few of the differences for columns that are worth counting in all of them. */
async function placesOf(search: Search, isLarge: boolean): Promise<Place[]> {
  const { plan, diff, kept } = search;
  const columns = [...plan.columns.slice(0, MOST_COLUMNS).entries()].filter(
    ([, { name, rule, loosening, types }]) =>
      !plan.masked.includes(name) &&
      ["text", "cells", "number", "boolean", "uuid", "instant"].includes(rule) &&
      !((loosening.ignoreCase || loosening.trim) && (rule === "text" || rule === "cells")) &&
      !types.some(({ fetchOnly }) => fetchOnly),
  );
  if (columns.length === 0) return [];
  const cells = join(columns.map(([index]) => sql`left(cells[${index + 1}], ${LONGEST_VALUE + 1})`));
  // One text for each row costs far less to fetch than its cells.
  const lines = await diff.differences.scratch.run(sql`select to_json([${cells}])
    from (select coalesce(${cellsOn(0)}, ${cellsOn(1)}) as cells from ${kept} order by ${SAMPLE_ORDER} limit ${DRAWN_ROWS})`);
  const drawn = lines.map(([line]) => JSON.parse(String(line)) as Row);
  const candidates = columns.flatMap(([index], field): Candidate[] => {
    const values = drawn.map((row) => row[field] ?? null);
    const [[, commonest = []] = []] = largestGroups(values, (value) => JSON.stringify(value));
    const [value = null] = commonest;
    const areAll = (pattern: RegExp) => values.every((one) => pattern.test(one ?? ""));
    if (commonest.length >= 0.8 * values.length) {
      const isShowable = (value?.length ?? 0) <= LONGEST_VALUE && !value?.includes("\0");
      return isShowable ? [valueCandidate(search, index, value)] : [];
    }
    if (areAll(TIME)) {
      const days = values.map((one) => Date.parse(one?.slice(0, 10) ?? ""));
      return !isLarge || Math.max(...days) - Math.min(...days) <= MONTH_MS ? [rangeCandidate(search, index, true)] : [];
    }
    if (index > 0 || plan.key.length === 0 || !areAll(INTEGER)) return [];
    const range = rangeCandidate(search, index, false);
    const place = (found: Row) => range.place(found).map((one) => (isLarge ? { ...one, inside: undefined } : one));
    return [{ ...range, place }];
  });
  if (candidates.length === 0) return [];
  const figures = join(candidates.flatMap((one, number) => one.figures(sql`dd_${number}`)));
  const marks = sql`select ${numbered(candidates.map(({ mark }) => mark))} from ${kept}`;
  const found = at(await diff.differences.scratch.run(sql`select ${figures} from (${marks})`), 0);
  return candidates.flatMap(({ place }, number) => place(found.slice(3 * number, 3 * number + 3)));
}

/** The share of a side's rows, or of its first so many, that is in each place. */
async function sharesOf({ plan, side: index }: Search, places: readonly Place[], most?: number): Promise<number[]> {
  if (places.length === 0) return [];
  const side = at(plan.sides, index);
  const flags = sql`select ${numbered(places.map(({ inside = sql`` }) => flag(inside)))} ${rowsOf(side)}`;
  const counts = [sql`count(*)`, ...places.map((_, place) => sql`count(nullif(dd_${place}, 0))`)];
  const list = join(counts.map((count, place) => sql`${side.dialect.integerText(count)} as out_${place}`));
  try {
    const query = sql`select ${list} from (${most ? side.dialect.limit(flags, most) : flags}) dd_rows`;
    const [all = 0, ...inside] = at(await side.link.rows(query), 0).map(Number);
    return inside.map((rows) => rows / all);
  } catch (error) {
    // This query only explains the result, so its failure must not fail the comparison.
    if (hasCode(error, "STATEMENT_TIMEOUT", "TIMEOUT", "QUERY_FAILED")) return [];
    throw error;
  }
}

/** A bound on the chance that so many of the differences would gather in some place of that size, were they spread evenly. */
function chanceOf({ rows, range }: Place, all: number, share: number): number {
  const term = (count: number, expected: number) => (count === 0 ? 0 : count * Math.log(count / (all * expected)));
  return (Math.exp(-term(rows, share) - term(all - rows, 1 - share)) * (range ? all : 1)) / share;
}

/** The value, and the range, in which the differences of two sources gather far more than the table's rows do. */
export async function concentrations(plan: Plan, diff: RowDiff, isPaced: boolean): Promise<Concentration[]> {
  const { tally, differences } = diff;
  const { verdicts: kept, keptRows, judgedRows } = differences;
  // Where an engine did the counting, the examples are the first that it came to, and so prove nothing.
  if (!kept || !diff.complete || judgedRows < differencesIn(tally)) return [];
  const side = at(tally.present, 1) > at(tally.present, 0) ? 1 : 0;
  const rows = tally.unchanged + at(tally.present, side);
  if (at(tally.present, side) > rows * MOST_TABLE_SHARE) return [];
  const search = { plan, diff, side, kept };
  const isSample = keptRows < judgedRows;
  const places = (await placesOf(search, rows > FEW_ROWS)).filter(
    (one) => one.rows >= keptRows * (isSample ? 1 : LEAST_SHARE),
  );

  const { link, engine, title } = at(plan.sides, side);
  const mayScan = !isPaced && !link.connection.billsByScan && !(engine === "file" && title.includes("://"));
  const open = places.filter(({ inside }) => inside && mayScan);
  const first = rows > FEW_ROWS ? FIRST_ROWS : undefined;
  const shares = await sharesOf(search, open, first);
  const found = places
    .flatMap((place): Concentration[] => {
      const { inside: _inside, width = Infinity, ...rest } = place;
      const counted = shares[open.indexOf(place)];
      const share = counted ?? width / rows;
      const isOfFirst = first && counted !== undefined;
      // The first rows may have none of a place that the table has.
      const likely = isOfFirst ? Math.max(share, 1 / first) : share;
      if (!(likely > 0 && likely <= MOST_TABLE_SHARE && chanceOf(place, keptRows, likely) < MOST_CHANCE)) return [];
      const basis = {
        ...(isSample && { sampled: keptRows }),
        ...(isOfFirst && { first_rows: first }),
        ...(counted === undefined && { is_bound: true as const }),
      };
      return [{ ...rest, table_share: share, ...basis }];
    })
    .sort((a, b) => b.rows - a.rows || a.table_share - b.table_share);
  return [found.find(({ range }) => !range), found.find(({ range }) => range)].filter((one) => one !== undefined);
}
