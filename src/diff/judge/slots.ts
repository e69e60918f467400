import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import { rowId } from "./cells.js";
import { type Batch, listOf, sideTable } from "./load.js";

export const unionAll = (parts: readonly Sql[]) => join(parts, sql` union all `);

/**
 * Within one key, equal rows cancel one for one: they share a slot. If at most one row is then left on each side, those
 * share slot 0 and are compared. Otherwise each stands alone.
 */
function slotted(batch: Batch): Sql {
  const { shape, scratch } = batch;
  const sides = [...shape.sides.keys()];
  const rows = sides.map(
    (side) => sql`select ${side} as side, row, id, ${rowId(scratch, shape.columns, side, sql`list`)} as whole from (
      select rowid as row, id, ${listOf(batch, sql`cells`)} as list from ${sideTable(side)} where id in (select id from repeated))`,
  );
  const copies = sides.map((side) => sql`count(*) filter (where side = ${side})`);
  const remaining = sides.map((side) => sql`sum(copies[${side + 1}] - list_min(copies))`);
  const inKey = (order: Sql) => sql`over (partition by id order by ${order})`;
  // One sort serves all three windows, and whole rows go no further. Only ranks are taken so, since DuckDB's other
  // windows take quadratic time over one large partition.
  return sql`with numbered as materialized (
      select side, row, id, rank() ${inKey(sql`whole`)} as place,
        row_number() ${inKey(sql`whole, side, row`)} - rank() ${inKey(sql`whole, side`)} + 1 as copy from (${unionAll(rows)})),
    distinct_rows as materialized (select id, place, [${join(copies)}] as copies from numbered group by id, place),
    keys as (select id, greatest(${join(remaining)}) > 1 as is_crowded from distinct_rows group by id)
    select side, row, case when is_crowded or copy <= list_min(copies) then place * ${2 ** 31} + copy else 0 end as slot
    from numbered join (select * from distinct_rows join keys using (id)) using (id, place)`;
}

// With no key, the id is the whole row, and its copies pair in turn.
const numbered = ({ shape }: Batch) =>
  unionAll(
    shape.sides.map(
      (_, side) => sql`select ${side} as side, rowid as row, row_number() over (partition by id) as slot
        from ${sideTable(side)} where id in (select id from repeated)`,
    ),
  );

/** Makes `id` and `slot` unique on every side, so that no join multiplies rows. Tells whether any id is `repeated`. */
export async function assignSlots(batch: Batch): Promise<boolean> {
  const { shape, run } = batch;
  const repeated = shape.sides.map(
    (_, side) =>
      sql`select ${side} as side, id, count(*) as copies from ${sideTable(side)} group by id having copies > 1`,
  );
  if (at(await run(sql`create temp table repeated as ${unionAll(repeated)}`), 0)[0] === "0") return false;

  // An update takes ten times as long if it meets its rows out of order.
  await run(sql`create temp table slots as
    select * from (${shape.key.length > 0 ? slotted(batch) : numbered(batch)}) where slot > 0 order by side, row`);
  for (const side of shape.sides.keys()) {
    await run(sql`update ${sideTable(side)} own set slot = slots.slot from slots
      where slots.side = ${side} and slots.row = own.rowid`);
  }
  return true;
}
