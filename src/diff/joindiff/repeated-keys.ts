import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { allOf, join, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import type { Plan } from "../plan/plan.js";
import { inRegion, isAmong } from "../ranges/conditions.js";
import { type Carried, carriedKey, grouping, joinDialect, joinKey } from "./join-values.js";
import type { Join } from "./pairs.js";

const MOST_LISTED = 2000;
/** Of the kinds that a join compares in their own type, those whose equal values have one text. */
const LISTED_KINDS = new Set(["integer", "uuid", "date", "timestamp", "boolean"]);

type Rows = Pick<Join, "space" | "region">;

/** The keys that some side has more than once, in a form that a query can pick rows by. */
export interface RepeatedKeys {
  /** Of a row with no NULL in its key. It holds for every repeated key, and depends on the key alone. Nothing, if none repeats. */
  has(side: number): Sql | undefined;
  release?(): Promise<void>;
}

const isInteger = ({ column, isNative }: Carried) => isNative && at(column.types, 0).kind === "integer";
const part = (index: number) => keyword(`part_${index}`);

function repeatedOn({ space, region }: Rows, side: number): Sql {
  const { plan } = space;
  const key = carriedKey(plan);
  const { by, selected } = grouping(plan, key, (index) => keyword(`dd_${index}`));
  const rows = rowsOf(at(plan.sides, side), ...inRegion(space, region, side), joinKey(plan, side).isWhole);
  return sql`select ${join(selected.map((value, index) => sql`${value} as ${part(index)}`))}
from (select ${numbered(key.map(({ read }) => read(side)))} ${rows}) keyed group by ${join(by)} having count(*) > 1`;
}

/** Whether the engine can hold any number of keys in a table of ours. */
export function canKeepKeys({ sides }: Plan): boolean {
  const { inProcess, isRemote } = at(sides, 0).link.connection;
  return Boolean(inProcess && !isRemote);
}

/** Listed keys show in logs. */
export const canListKeys = (plan: Plan): boolean =>
  carriedKey(plan).every(
    ({ column, isNative }) =>
      !plan.masked.includes(column.name) && (!isNative || LISTED_KINDS.has(at(column.types, 0).kind)),
  );

async function keptKeys(rows: Rows, sides: readonly number[], reader: Reader): Promise<RepeatedKeys | undefined> {
  const { plan } = rows.space;
  const query = join(
    sides.map((side) => repeatedOn(rows, side)),
    sql`\nunion all `,
  );
  const kept = await reader.call(async (session, signal) => session.keep?.(query, signal));
  const parts = carriedKey(plan).map(({ exact }, index) => exact(part(index)));
  return (
    kept && {
      has: (side) => sql`(${join(joinKey(plan, side).parts)}) in (select ${join(parts)} from ${kept.from})`,
      release: kept.release,
    }
  );
}

/** Nothing, if there are too many, or a value has no safe literal. */
async function listedKeys(rows: Rows, sides: readonly number[], reader: Reader): Promise<RepeatedKeys | undefined> {
  const { plan } = rows.space;
  const [dialect, key] = [joinDialect(plan), carriedKey(plan)];
  const repeated: Row[] = [];
  for (const side of sides) {
    const texts = key.map((column, index) => column.text(part(index), side));
    const query = sql`select ${numbered(texts)} from (${repeatedOn(rows, side)}) repeated`;
    repeated.push(...(await reader.rows(dialect.limit(query, MOST_LISTED + 1))));
  }
  if (repeated.length > MOST_LISTED) return undefined;
  const lists = key.map((_, index) => [...new Set(repeated.map((row) => String(row[index])))]);
  const isSafe = (column: Carried, value: string) =>
    (isInteger(column) ? /^-?\d{1,18}$/ : /^\P{C}{0,200}$/u).test(value);
  if (!key.every((column, index) => at(lists, index).every((value) => isSafe(column, value)))) return undefined;

  function isListed(column: Carried, values: readonly string[], side: number): Sql {
    if (isInteger(column)) return isAmong(dialect, column.read(side), values.map(keyword));
    const literals = values.map((value) => dialect.exactText(text(value)));
    return isAmong(dialect, dialect.exactText(column.text(column.read(side), side)), literals);
  }
  const onSide = (side: number) => allOf(key.map((column, index) => isListed(column, at(lists, index), side)));
  return { has: repeated.length > 0 ? onSide : () => undefined };
}

/** Those of these sides. Nothing, if they cannot be picked out. */
export const repeatedKeys = (rows: Rows, sides: readonly number[], reader: Reader) =>
  (canKeepKeys(rows.space.plan) ? keptKeys : listedKeys)(rows, sides, reader);
