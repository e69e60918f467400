import type { Kept } from "../../../adapters/contract.js";
import { at, hasCode } from "../../../adapters/errors.js";
import { type ColumnType, isTextual } from "../../../adapters/kinds.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import type { Workspace } from "../../runtime/workspace.js";
import { rowsOf } from "../../source/side.js";
import { fetchOnlyColumn } from "../fetch.js";
import type { Plan } from "../plan/plan.js";
import { columnName, columnText } from "../plan/spelling.js";
import { isSeekableOn, keyAxisOf } from "../ranges/key-axis.js";
import type { PlannerOptions } from "../strategy.js";
import { SLICE_ROWS } from "./tuning.js";

const FEWEST_ROWS = 2 * SLICE_ROWS;
/** A copy takes 16 bytes a cell besides its long texts, and what passes the memory limit goes to the scratch folder. */
const [MOST_CELLS, MOST_FILE_BYTES] = [2 ** 26, 2 ** 30];

const INTEGER: ColumnType = { kind: "integer", native: "BIGINT", bits: 64 };

const isWrittenAsText = ({ key }: Plan, side: number) => {
  const { rule, types } = at(key, 0);
  return rule === "number" && isTextual(at(types, side));
};

/** The plan as it is once a side's rows are in a table of their own, sorted by the key's first column. */
function readingCopy(plan: Plan, side: number, copy?: Kept): Plan {
  const [first, old] = [at(plan.key, 0), at(plan.sides, side)];
  const own = at(first.columns, side);
  const typed = isWrittenAsText(plan, side) ? { ...own, type: INTEGER, nullable: false } : own;
  const column = { ...first, columns: first.columns.with(side, typed), types: first.types.with(side, typed.type) };
  const table = {
    ...old.table,
    seekable: [own.name],
    ...(copy && { from: copy.from, estimatedRows: copy.rows, exactRows: copy.rows }),
  };
  const key = plan.key.with(0, column);
  const sides = plan.sides.with(side, { ...old, table, filters: [] });
  return { ...plan, sides, key, identity: key, columns: plan.columns.with(0, column) };
}

/** Fails unless the integer has the very text that would have been fetched, so that the judge is sent the same. */
const asInteger = (cell: Sql) => sql`case when cast(try_cast(${cell} as bigint) as varchar) = ${cell}
  then cast(${cell} as bigint) else error('A key is no plain integer.') end`;

function sortedRows(plan: Plan, side: number): Sql {
  const [first = sql``, ...others] = plan.columns.map((column) => columnName(column, side));
  const key = isWrittenAsText(plan, side) ? asInteger(columnText(plan, at(plan.key, 0), side)) : first;
  return sql`select ${join([sql`${key} as ${first}`, ...others])} ${rowsOf(at(plan.sides, side))} order by 1`;
}

/** The files that alone keep the tables from being read in ranges of the key. None, unless sorting them all pays. */
function filesToSort(plan: Plan, { bisectionThreshold }: PlannerOptions): number[] {
  const { sides, key, columns } = plan;
  const hasOtherEngine = sides.some(({ link }) => link !== at(sides, 0).link);
  const billsByScan = sides.some(({ link }) => link.connection.billsByScan);
  if (key.length === 0 || !hasOtherEngine || billsByScan || fetchOnlyColumn(plan)) return [];
  const unsorted = [...sides.keys()].filter((side) => !isSeekableOn(plan, at(key, 0), side));
  const fits = (side: number) => {
    const { table, link } = at(sides, side);
    const cells = (table.estimatedRows ?? Infinity) * columns.length;
    return (table.file?.bytes ?? Infinity) <= MOST_FILE_BYTES && cells <= MOST_CELLS && !link.connection.isRemote;
  };
  const isLarge = sides.some(({ table }) => (table.estimatedRows ?? 0) >= (bisectionThreshold ?? FEWEST_ROWS));
  const sorted = unsorted.reduce((before, side) => readingCopy(before, side), plan);
  const hasIndex = sides.some(({ table }) => !table.file);
  return hasIndex && isLarge && unsorted.every(fits) && keyAxisOf(sorted)?.isSeekable ? unsorted : [];
}

/**
 * Has `search` read a sorted copy of each file that is set against an indexed table. That table's engine then hashes ranges
 * side by side and seeks the unequal ones, where it would otherwise scan twice on one connection.
 */
export async function withFilesSorted<T>(
  workspace: Workspace,
  plan: Plan,
  options: PlannerOptions,
  search: (plan: Plan) => Promise<T>,
): Promise<T> {
  const files = workspace.scratch.hasMemoryLimit ? [] : filesToSort(plan, options);
  const copies: Kept[] = [];
  const release = () => Promise.all(copies.splice(0).map((copy) => copy.release()));
  try {
    let sorted = plan;
    for (const side of files) {
      const { link, title } = at(plan.sides, side);
      const copy = await link
        .call(async (session, signal) => session.keep?.(sortedRows(plan, side), signal))
        // If the file is at fault, the search will say so.
        .catch((error) =>
          hasCode(error, "QUERY_FAILED", "OUT_OF_MEMORY", "DISK_FULL") ? undefined : Promise.reject(error),
        );
      if (!copy) return await release().then(() => search(plan));
      copies.push(copy);
      sorted = readingCopy(sorted, side, copy);
      workspace.log("info", `A copy of ${title} was sorted by ${at(plan.key, 0).name}, so that it has ranges to seek.`);
    }
    return await search(sorted);
  } finally {
    await release();
  }
}
