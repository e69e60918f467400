import { at } from "../../../adapters/errors.js";
import { join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { ledgerMismatch } from "../../model/ledger.js";
import type { RowShape } from "../../model/shape.js";
import type { Run, Scratch } from "../../runtime/scratch.js";
import { rowId } from "./cells.js";
import { type Fetched, rowsIn } from "./evidence.js";
import { spooledLines, type WholeLines } from "./spools.js";

/** Where one batch is judged. Its tables are temporary, so batches of other comparisons never meet them. */
export interface Batch {
  readonly shape: RowShape;
  readonly scratch: Scratch;
  readonly run: Run;
  /** If given, the `cells` of its tables are lines that are yet to be split. */
  readonly lines?: WholeLines;
}

export const sideTable = (side: number): Sql => keyword(`side${side}`);

/** The list of cells, or of the first so many at least, for what a table of the batch holds as `cells`. */
export const listOf = ({ lines }: Batch, cells: Sql, first?: number): Sql => lines?.split(cells, first) ?? cells;

/** How many fields a line of each layout has. */
function widthOf({ sides, columns }: RowShape, fetched: Fetched): number {
  if (fetched.layout === "rows") return columns.length + Number(fetched.padded);
  if (fetched.layout === "pairs") return sides.length * (columns.length + 1);
  return 2 + sides.length + columns.length + (fetched.keyCopies ? sides.length : 0);
}

export const linesOf = (shape: RowShape, alike: readonly Fetched[]) =>
  spooledLines(
    alike.map(({ spool }) => spool),
    widthOf(shape, at(alike, 0)),
  );

/** Of lines in the `groups` layout: how many more copies one of the first two sides has than the other. */
const excessOn = (side: number) => sql`sum(greatest(fields[${3 + side}]::bigint - fields[${4 - side}]::bigint, 0))`;

/** Of a line in the `groups` layout: the copies that every side has. They cancel, and are never loaded. */
export const commonCopies = ({ sides }: RowShape): Sql =>
  sql`least(${join(sides.map((_, side) => sql`fields[${3 + side}]::bigint`))})`;

/** The differences of each kind in two sides' pairs, or in their groups if they have no key. */
export async function kindsIn(scratch: Scratch, shape: RowShape, fetched: Fetched) {
  const lacking = (side: number) => sql`count_if(fields[${side * (shape.columns.length + 1) + 1}] = '0')`;
  const isPairs = fetched.layout === "pairs";
  const counts = isPairs ? [lacking(1), lacking(0)] : [excessOn(0), excessOn(1)];
  const found = await scratch.run(sql`select ${join(counts)} from ${await linesOf(shape, [fetched])}`);
  const [removed = 0, added = 0] = at(found, 0).map(Number);
  return { removed, added, changed: isPairs ? fetched.spool.rows - removed - added : 0 };
}

/** The `cells` of one side's rows among those lines. */
function rowsOfSide(shape: RowShape, alike: readonly Fetched[], lines: Sql, side: number): Sql {
  const { sides, columns, key } = shape;
  const fetched = at(alike, 0);
  const select = alike.some(({ mayRepeat }) => mayRepeat) ? sql`select distinct` : sql`select`;
  const fields = (start: number, length = columns.length) => sql`fields[${start + 1}:${start + length}]`;
  if (fetched.layout === "rows") return sql`select ${fetched.padded ? fields(1) : sql`fields`} as cells from ${lines}`;
  if (fetched.layout === "pairs") {
    const start = side * (columns.length + 1);
    return sql`${select} ${fields(start + 1)} as cells from ${lines} where fields[${start + 1}] = '1'`;
  }
  const start = 2 + sides.length;
  const inKey = sql`over (partition by ${fields(start, key.length)})`;
  // The few rows that a limit has left of a key could pass for a changed one.
  const isFalsePair = sql`fields[2] = '0' and ${excessOn(0)} ${inKey} = 1 and ${excessOn(1)} ${inKey} = 1`;
  const isJudged = sql`qualify count(*) ${inKey} >= fields[2]::bigint and not (${isFalsePair})`;
  const copies = sql`fields[${3 + side}]::bigint - ${commonCopies(shape)}`;
  return sql`select cells from (select ${fields(start)} as cells, unnest(range(${copies})) from (
    ${select} * from ${lines} where fields[1] = '0' ${fetched.keyCopies ? isJudged : sql``}) where ${copies} > 0)`;
}

const firstSideRowsOf = (one: Fetched) => (one.layout === "pairs" ? one.firstSideRows : undefined);

export const hasKeyCopies = (one: Fetched): boolean => one.layout === "groups" && Boolean(one.keyCopies);

export function groupAlike(fetched: readonly Fetched[]): Fetched[][] {
  const groups = new Map<string, Fetched[]>();
  for (const one of fetched) {
    const likeness = [one.layout, one.spool.format, firstSideRowsOf(one) === undefined, hasKeyCopies(one)].join();
    groups.set(likeness, [...(groups.get(likeness) ?? []), one]);
  }
  return [...groups.values()];
}

/** Fills a side's table with its cells, an `id` that is equal for equal keys, and a `slot` of 0. Gives its row count. */
export async function loadSide(batch: Batch, fetched: readonly Fetched[], side: number): Promise<number> {
  const { shape, scratch, run, lines } = batch;
  const own = fetched.filter((one) => one.spool.rows > 0 && (one.layout !== "rows" || one.side === side));
  const read = async (alike: readonly Fetched[]) =>
    lines?.read(alike.map(({ spool }) => spool)) ?? rowsOfSide(shape, alike, await linesOf(shape, alike), side);
  const parts = await Promise.all(groupAlike(own).map(read));
  const none = sql`select null::varchar${lines ? sql`` : sql`[]`} as cells where false`;
  const rows = parts.length > 0 ? join(parts, sql` union all `) : none;
  const id = rowId(scratch, shape.identity, side, sql`identity`);
  const [loaded] = await run(sql`create temp table ${sideTable(side)} as select cells, ${id} as id, 0::bigint as slot
    from (select cells, ${listOf(batch, sql`cells`, shape.identity.length)} as identity from (${rows}))`);
  const count = Number(loaded?.[0]);
  if (own.every(({ layout }) => layout === "rows") && count !== rowsIn(own)) {
    throw ledgerMismatch(`What was fetched from ${at(shape.sides, side).name}`, rowsIn(own), count);
  }
  return count;
}

/** How many equal rows a join left out of what it sent, or sent only as a count. */
export async function leftOut({ shape, run }: Batch, fetched: readonly Fetched[]): Promise<number> {
  let sum = fetched.reduce((rows, one) => rows + (firstSideRowsOf(one) ?? 0), 0);
  for (const alike of groupAlike(fetched.filter(({ layout, spool }) => layout !== "rows" && spool.rows > 0))) {
    const isPairs = at(alike, 0).layout === "pairs";
    const amount = isPairs ? sql`-count(*) filter (where fields[1] = '1')` : sql`sum(${commonCopies(shape)})`;
    // A pair that names no side would be judged by none, and its row would pass for unchanged.
    const isOnASide = isPairs ? sql`'1' in (fields[1], fields[${shape.columns.length + 2}])` : sql`true`;
    const [row] = await run(sql`select ${amount}, count(*) filter (where ${isOnASide})
      from ${await linesOf(shape, alike)}`);
    if (Number(row?.[1]) !== rowsIn(alike)) throw ledgerMismatch("The join's result", rowsIn(alike), Number(row?.[1]));
    if (!isPairs || firstSideRowsOf(at(alike, 0)) !== undefined) sum += Number(row?.[0] ?? 0);
  }
  return sum;
}
