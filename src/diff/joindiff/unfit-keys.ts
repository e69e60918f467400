import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, join, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import { counted } from "../../model/words.js";
import type { Reader } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { fetchSide, numbered } from "../fetch.js";
import { type Evidence, rowsIn } from "../judge/evidence.js";
import { filtered, type Plan } from "../plan/plan.js";
import { inRegion, isAmong } from "../ranges/conditions.js";
import { type Carried, carriedColumns, grouping, joinDialect, joinKey } from "./join-values.js";
import { countKeys, type KeyCount } from "./key-check.js";
import { type Join, joinPairs } from "./pairs.js";

// A few rows whose keys repeat or are NULL are fetched, so that the others can still be joined. Grouping all of them
// takes several times as long.

const MOST_ROWS = 50_000;
const MOST_SHARE = 1 / 200;
const MOST_KEYS = 2000;
/** Of the kinds that a join compares in their own type, those whose equal values have one text. */
const LISTED_KINDS = new Set(["integer", "uuid", "date", "timestamp", "boolean"]);

const keyOf = (plan: Plan) => carriedColumns(plan).slice(0, plan.key.length);
const isInteger = ({ column, isNative }: Carried) => isNative && at(column.types, 0).kind === "integer";

/** Whether so few of a side's rows are unfit for a join that it pays to set them apart. */
export function canSetApart(plan: Plan, { rows, unfit }: KeyCount): boolean {
  // Listed keys show in logs.
  const canList = ({ column, isNative }: Carried) =>
    !plan.masked.includes(column.name) && (!isNative || LISTED_KINDS.has(at(column.types, 0).kind));
  return unfit <= Math.min(MOST_ROWS, rows * MOST_SHARE) && keyOf(plan).every(canList);
}

function repeatedKeysQuery({ space, region }: Omit<Join, "rows">, side: number): Sql {
  const { plan } = space;
  const key = keyOf(plan);
  const part = (index: number) => keyword(`dd_${index}`);
  const { by, selected } = grouping(plan, key, part);
  const rows = rowsOf(at(plan.sides, side), ...inRegion(space, region, side), joinKey(plan, side).isWhole);
  const repeated = sql`select ${join(selected.map((value, index) => sql`${value} as part_${index}`))}
from (select ${numbered(key.map(({ read }) => read(side)))} ${rows}) keyed group by ${join(by)} having count(*) > 1`;
  const texts = key.map((column, index) => column.text(sql`part_${index}`, side));
  return joinDialect(plan).limit(sql`select ${numbered(texts)} from (${repeated}) repeated`, MOST_KEYS + 1);
}

/** Per side, two conditions of which every row meets one. Both depend on the key alone. Nothing, if a value has no safe literal. */
function partition(plan: Plan, repeated: readonly (readonly (string | null)[])[]) {
  const dialect = joinDialect(plan);
  const key = keyOf(plan);
  const lists = key.map((_, index) => [...new Set(repeated.map((row) => String(row[index])))]);
  const isSafe = (column: Carried, value: string) =>
    (isInteger(column) ? /^-?\d{1,18}$/ : /^\P{C}{0,200}$/u).test(value);
  if (!key.every((column, index) => at(lists, index).every((value) => isSafe(column, value)))) return undefined;
  return plan.sides.map((_, side) => {
    const parts = key.map((column, index) => {
      const [own, values] = [column.read(side), at(lists, index)];
      if (isInteger(column)) return { value: own, literals: values.map(keyword) };
      const literals = values.map((value) => dialect.exactText(text(value)));
      return { value: dialect.exactText(column.text(own, side)), literals };
    });
    const isListed =
      repeated.length > 0 ? [allOf(parts.map((part) => isAmong(dialect, part.value, part.literals)))] : [];
    return {
      apart: anyOf([...parts.map(({ value }) => sql`${value} is null`), ...isListed]),
      rest: [...parts.map(({ value }) => sql`${value} is not null`), ...isListed.map((one) => sql`not (${one})`)],
    };
  });
}

/** `counts` are of the left side and of any other that was checked. Nothing, if the unfit rows cannot be picked out. */
export async function joinAroundUnfitKeys(
  whole: Omit<Join, "rows">,
  counts: readonly KeyCount[],
  reader: Reader,
): Promise<Evidence | undefined> {
  const { space, region } = whole;
  const { plan } = space;
  const unfitSides = [...counts.keys()].filter((side) => at(counts, side).unfit > 0);
  const repeated = [];
  for (const side of unfitSides) repeated.push(...(await reader.rows(repeatedKeysQuery(whole, side))));
  const conditions = repeated.length <= MOST_KEYS && partition(plan, repeated);
  if (!conditions) return undefined;

  // The rest is fit for a join only if the rows set apart account for all that is unfit.
  const apart = { ...space, plan: filtered(plan, (side) => [at(conditions, side).apart]) };
  for (const side of unfitSides) {
    if ((await countKeys(apart, region, side, reader)).unfit !== at(counts, side).unfit) return undefined;
  }
  const fetched = [];
  for (const side of plan.sides.keys()) {
    fetched.push(await fetchSide(apart.plan, reader, side, inRegion(space, region, side)));
  }
  const { host } = at(plan.sides, 0).link;
  host.log("info", `${counted(rowsIn(fetched), "row")} set apart from the join, where keys repeat or are NULL.`);
  const rest = { ...space, plan: filtered(plan, (side) => at(conditions, side).rest) };
  const joined = await joinPairs(
    { ...whole, space: rest, rows: at(counts, 0).rows - at(fetched, 0).spool.rows },
    reader,
  );
  return { ...joined, fetched: [...joined.fetched, ...fetched] };
}
