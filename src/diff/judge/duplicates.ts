import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import { saveAsParquet } from "../../runtime/scratch.js";
import { rowId } from "./cells.js";
import type { Fetched } from "./evidence.js";
import { type Batch, commonCopies, groupAlike, linesOf, listOf, sideTable } from "./load.js";
import { unionAll } from "./slots.js";

/** Fills the table `cancelled` with the key and the common copies of each line of `groups` that has some. Tells if any does. */
async function loadCancelled({ shape, run }: Batch, groups: readonly Fetched[]): Promise<boolean> {
  if (groups.length === 0) return false;
  const start = 2 + shape.sides.length;
  const keysOf = async (alike: readonly Fetched[]) =>
    sql`select fields[${start + 1}:${start + shape.key.length}] as key, ${commonCopies(shape)} as rows
      from ${await linesOf(shape, alike)} where fields[1] = '0' and rows > 0`;
  const keys = unionAll(await Promise.all(groupAlike(groups).map(keysOf)));
  return at(await run(sql`create temp table cancelled as ${keys}`), 0)[0] !== "0";
}

/** Saves the keys that a side has more than once, counting the copies of `groups` that were not loaded. Gives each side's count. */
export async function saveDuplicates(batch: Batch, groups: readonly Fetched[], path: string): Promise<number[]> {
  const { shape, scratch, run } = batch;
  const sides = [...shape.sides.keys()];
  const hasCancelled = await loadCancelled(batch, groups);
  const key = sql`${listOf(batch, sql`cells`, shape.key.length)}[:${shape.key.length}]`;
  const keysOn = (side: number) =>
    unionAll([
      sql`select id, 1 as rows, ${key} as key from ${sideTable(side)}`,
      ...(hasCancelled ? [sql`select ${rowId(scratch, shape.key, side, sql`key`)}, rows, key from cancelled`] : []),
    ]);
  // Otherwise `assignSlots` has counted them already.
  if (hasCancelled) {
    const repeatedOn = (side: number) =>
      sql`select ${side} as side, id, sum(rows)::bigint as copies from (${keysOn(side)}) group by id having copies > 1`;
    await run(sql`create or replace temp table repeated as ${unionAll(sides.map(repeatedOn))}`);
  }
  const counts = sides.map((side) => sql`count(*) filter (where side = ${side})`);
  const found = at(await run(sql`select ${join(counts)} from repeated`), 0).map(Number);
  const keys = sides
    .filter((side) => at(found, side) > 0)
    .map(
      (side) => sql`select side, id, copies, any_value(key) as key from repeated join (${keysOn(side)}) using (id)
        where side = ${side} group by side, id, copies`,
    );
  if (keys.length > 0) await run(saveAsParquet(unionAll(keys), path));
  return found;
}

/** Saves the duplicated keys by their `keyCopies`, since a limit may have cut their rows. */
export async function saveCountedDuplicates(batch: Batch, groups: Fetched, path: string): Promise<void> {
  const { shape, scratch, run } = batch;
  const start = 2 + shape.sides.length;
  const lines = await linesOf(shape, [groups]);
  const keysOf = (side: number): Sql =>
    sql`select ${side} as side, ${rowId(scratch, shape.key, side, sql`key`)} as id, copies, key from (
      select distinct fields[${start + shape.columns.length + side + 1}]::bigint as copies,
        fields[${start + 1}:${start + shape.key.length}] as key
      from ${lines} where fields[1] = '0') where copies > 1`;
  await run(saveAsParquet(unionAll([...shape.sides.keys()].map(keysOf)), path));
}
