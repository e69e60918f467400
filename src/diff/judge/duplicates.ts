import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import { saveAsParquet } from "../../runtime/scratch.js";
import { rowId } from "./cells.js";
import type { Fetched } from "./evidence.js";
import { type Batch, linesOf, listOf, sideTable } from "./load.js";
import { unionAll } from "./slots.js";

/** Saves the keys that `assignSlots` found repeated, and gives each side's count of them. */
export async function saveDuplicates(batch: Batch, path: string): Promise<number[]> {
  const { shape, run } = batch;
  const key = sql`${listOf(batch, sql`any_value(cells)`)}[:${shape.key.length}] as key`;
  const keys = shape.sides.map(
    (_, side) => sql`select side, id, copies, ${key} from repeated join ${sideTable(side)} using (id)
      where side = ${side} group by side, id, copies`,
  );
  await run(saveAsParquet(unionAll(keys), path));
  const counts = shape.sides.map((_, side) => sql`count(*) filter (where side = ${side})`);
  return at(await run(sql`select ${join(counts)} from repeated`), 0).map(Number);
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
