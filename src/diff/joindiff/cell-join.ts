import type { Packing } from "../../../adapters/dialect.js";
import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, flag, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import type { Evidence } from "../judge/evidence.js";
import { isFolded } from "../plan/folding.js";
import type { Plan } from "../plan/plan.js";
import { mayDiffer } from "./changes.js";
import { carriedColumns, carriedKey, isPlainCell, joinDialect } from "./join-values.js";

/** The keys of this many rows are looked at first, since a key that is plainly none would multiply the rows. */
const GLANCED_ROWS = 10_000;
/** Unique keys make no more pairs than there are rows, but the rows of a text file are only estimated. */
const PAIRS_PER_ROW = 1.25;

const valueOn = (side: number, index: number) => keyword(`${side === 0 ? "l" : "r"}.dd_${index}`);
const kept = (what: string, index: number) => keyword(`${what}_${index}`);

/**
 * A join of two text files, which are dear to read: each is read once. The cells travel as one text, and the keys of
 * the pairs are kept and checked afterwards. They are unique exactly when each side's are.
 */
export interface CellJoin {
  readonly query: Sql;
  /** Nothing, if a key may repeat or be NULL. */
  run(reader: Reader): Promise<Evidence | undefined>;
}

function keyedPairsQuery(plan: Plan, { pack }: Packing): Sql {
  const carried = carriedColumns(plan);
  const [keys, cells] = [carried.slice(0, plan.key.length), carried.slice(plan.key.length)];
  const { exactText, differs } = joinDialect(plan);
  const rows = (side: number) => {
    const values = [...keys.map(({ read }) => read(side)), pack(cells.map(({ read }) => read(side)))];
    return sql`select ${numbered(values)} ${rowsOf(at(plan.sides, side))}`;
  };
  const on = keys.map(({ exact }, index) => sql`${exact(valueOn(0, index))} = ${exact(valueOn(1, index))}`);
  // Packed cells are never NULL, so they also say whether a side has the row.
  const packed = (side: number) => valueOn(side, keys.length);
  const isUnequal = differs(exactText(packed(0)), exactText(packed(1)));
  const values = [
    ...keys.map((_, index) => sql`coalesce(${valueOn(0, index)}, ${valueOn(1, index)}) as ${kept("key", index)}`),
    ...[0, 1].map((side) => sql`case when ${isUnequal} then ${packed(side)} end as ${kept("cells", side)}`),
  ];
  return sql`select ${join(values)}\nfrom (${rows(0)}) l\nfull join (${rows(1)}) r on ${allOf(on)}`;
}

/** The kept pairs that differ, in the judge's `pairs` layout. */
function differingPairsQuery(plan: Plan, { unpack }: Packing, from: Sql, dropsNear: boolean): Sql {
  const isOn = (side: number) => sql`${kept("cells", side)} is not null`;
  const cell = (side: number, place: number) => sql`${kept("parts", side)}[${place + 1}]`;
  const values = [0, 1].flatMap((side) => [
    sql`case when ${isOn(side)} then '1' else '0' end`,
    ...carriedColumns(plan).map(({ text }, index) =>
      text(index < plan.key.length ? kept("key", index) : cell(side, index - plan.key.length), side),
    ),
  ]);
  const parts = [0, 1].map((side) => sql`${unpack(kept("cells", side))} as ${kept("parts", side)}`);
  const query = sql`select ${numbered(values)}
from (select *, ${join(parts)} from ${from} where ${anyOf([isOn(0), isOn(1)])} offset 0) unpacked`;
  if (!dropsNear && !plan.columns.some((column) => isFolded(plan, column))) return query;
  const changes = carriedColumns(plan)
    .slice(plan.key.length)
    .map((one, place) => mayDiffer(plan, one, [cell(0, place), cell(1, place)], dropsNear));
  return sql`${query} where ${anyOf([sql`not ${isOn(0)}`, sql`not ${isOn(1)}`, ...changes])}`;
}

/** How many distinct keys without a NULL some rows have. */
async function distinctKeys(plan: Plan, reader: Reader, from: Sql, key: (index: number) => Sql): Promise<number> {
  const keys = carriedKey(plan).map(({ exact }, index) => exact(key(index)));
  const isWhole = allOf(keys.map((value) => sql`${value} is not null`));
  const query = sql`select count(*) from (select distinct ${numbered(keys)} from ${from} where ${isWhole}) keys`;
  return Number(at(await reader.rows(query), 0)[0]);
}

async function startsWithRepeats(plan: Plan, reader: Reader): Promise<boolean> {
  const side = at(plan.sides, 0);
  if ((side.table.estimatedRows ?? 0) < 10 * GLANCED_ROWS || side.filters.length > 0) return false;
  const keys = carriedKey(plan);
  const head = side.dialect.limit(
    sql`select ${numbered(keys.map(({ read }) => read(0)))} ${rowsOf(side)}`,
    GLANCED_ROWS,
  );
  return (await distinctKeys(plan, reader, sql`(${head}) head`, (index) => kept("dd", index))) < GLANCED_ROWS;
}

export function cellJoinFor(plan: Plan, dropsNear: boolean): CellJoin | undefined {
  const dialect = joinDialect(plan);
  const { packing } = dialect;
  const cells = plan.columns.slice(plan.key.length);
  if (!packing || cells.length === 0 || !cells.every(isPlainCell)) return undefined;
  const rows = plan.sides.reduce((sum, { table }) => sum + (table.estimatedRows ?? 0), 0);
  const most = Math.ceil(rows * PAIRS_PER_ROW) + GLANCED_ROWS;
  const query = dialect.limit(keyedPairsQuery(plan, packing), most);

  const run: CellJoin["run"] = async (reader) => {
    if (await startsWithRepeats(plan, reader)) return undefined;
    const pairs = await reader.call(async (session, signal) => session.keep?.(query, signal));
    try {
      if (!pairs || pairs.rows >= most) return undefined;
      if ((await distinctKeys(plan, reader, pairs.from, (index) => kept("key", index))) < pairs.rows) return undefined;
      const isAdded = sql`${kept("cells", 0)} is null and ${kept("cells", 1)} is not null`;
      const [added] = at(await reader.rows(sql`select sum(${flag(isAdded)}) from ${pairs.from}`), 0);
      const firstSideRows = pairs.rows - Number(added);
      const spool = await reader.spool(differingPairsQuery(plan, packing, pairs.from, dropsNear));
      if (spool.rows === 0) return { unchanged: firstSideRows, fetched: [] };
      return { unchanged: 0, fetched: [{ layout: "pairs", spool, firstSideRows }] };
    } finally {
      await pairs?.release();
    }
  };
  return { query, run };
}
