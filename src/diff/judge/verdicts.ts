import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, join, keyword, type Sql, sql, text } from "../../../adapters/sql.js";
import type { PlannedColumn, RowShape } from "../../model/shape.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { nearness } from "../../model/values/near.js";
import type { Run, Scratch } from "../../runtime/scratch.js";
import { agreeing, hasTolerance, outvoted } from "./agreement.js";
import { byColumn } from "./cells.js";
import { type Batch, listOf, sideTable } from "./load.js";
import { allSurelyNear, surelyNear } from "./surely-near.js";
import type { Tally } from "./tally.js";

export const KINDS = ["changed", "removed", "added"] as const;
export type DifferenceKind = (typeof KINDS)[number];

// A table of verdicts has a row per difference: its `kind`, `id` and `slot`, each side's cells, the numbers of the
// columns that have `changed` or are `respelled`, and for each changed one the sides that are `odd`.
export const cellsOn = (side: number): Sql => keyword(`cells${side}`);
export const isOn = (side: number): Sql => sql`(${cellsOn(side)} is not null)`;
export const cellOn = (side: number, column: number | Sql): Sql => sql`${cellsOn(side)}[${column} + 1]`;
export const hasChanged = (column: number | Sql): Sql => sql`list_contains(changed, ${column})`;

/** What a side's table holds of a row. */
const heldOn = (side: number) => keyword(`held${side}`);

/** Nothing, where texts that differ are always different values. */
function valuesDiffer(scratch: Scratch, column: PlannedColumn, texts: readonly Sql[], side: number): Sql | undefined {
  const [firstSteps, steps] = [canonicalSteps(column, 0), canonicalSteps(column, side)];
  const isNear = nearness(column, 0, side);
  if (firstSteps.length + steps.length === 0 && !isNear) return undefined;
  const [left, right] = [scratch.apply(firstSteps, at(texts, 0)), scratch.apply(steps, at(texts, side))];
  if (!isNear) return sql`(${left}) is distinct from (${right})`;
  const nearMark = scratch.call((x, y) => (isNear(x, y) ? "near" : null), left, right);
  const surely = surelyNear(column, [0, side], [{ text: at(texts, 0) }, { text: at(texts, side) }]);
  return sql`case ${surely ? sql`when ${surely} then false ` : sql``}when (${left}) is not distinct from (${right}) then false
    else ${nearMark} is null end`;
}

/** For a column whose `texts`, one per side, are not all the same. */
function columnDiffers(scratch: Scratch, column: PlannedColumn, texts: readonly Sql[]): Sql | undefined {
  if (texts.length === 2) return valuesDiffer(scratch, column, texts, 1);
  // Equality is transitive, so the first side can stand for all. Nearness is not.
  if (hasTolerance(column)) {
    const differs = sql`list_min(${agreeing(scratch, column, texts)}) < ${texts.length}`;
    const surely = allSurelyNear(column, texts);
    return surely ? sql`case when ${surely} then false else ${differs} end` : differs;
  }
  const differs = (side: number) => sql`case when ${at(texts, 0)} is not distinct from ${at(texts, side)} then false
    else ${valuesDiffer(scratch, column, texts, side) ?? sql`true`} end`;
  return anyOf([...texts.keys()].slice(1).map(differs));
}

/** Whether a side spells the first side's number in another way. */
function spellsOneNumber({ loosening }: PlannedColumn, [first = sql``, ...others]: readonly Sql[]): Sql {
  const asNumber = (value: Sql) => sql`try_cast(${value} as double)`;
  const spelling = (value: Sql) => (loosening.ignoreCase ? sql`lower(trim(${value}))` : sql`trim(${value})`);
  return anyOf(
    others.map((other) => sql`${spelling(first)} <> ${spelling(other)} and ${asNumber(first)} = ${asNumber(other)}`),
  );
}

/** Up to so many columns each get an expression of their own, which runs faster than a loop and is as quick to plan. */
const MOST_UNROLLED = 12;

const where = (places: Sql, condition: Sql) => sql`list_filter(${places}, lambda place: ${condition})`;
const textsDiffer = (texts: readonly Sql[]) =>
  anyOf(texts.slice(1).map((other) => sql`${at(texts, 0)} is distinct from ${other}`));

/** The joined rows with their `changed` and `respelled`, column by column. No column may have the rule `cells`. */
function unrolledChanges({ shape, scratch }: Batch, joined: Sql): Sql {
  const sides = [...shape.sides.keys()];
  const compared = [...shape.columns.entries()].slice(shape.identity.length);
  const textsAt = (place: number) => sides.map((side) => keyword(`text${side}_${place}`));
  const texts = compared.flatMap(([place]) => textsAt(place).map((own, side) => sql`${cellOn(side, place)} as ${own}`));
  const changes = compared.map(([place, column]) => {
    const differs = columnDiffers(scratch, column, textsAt(place)) ?? sql`true`;
    return sql`case when ${textsDiffer(textsAt(place))} then case when ${differs} then ${place} end end`;
  });
  const changed = where(sql`[${join(changes)}]::int[]`, sql`place is not null`);
  return sql`select id, slot, ${join([...sides.map(heldOn), ...sides.map(cellsOn)])},
      case when ${allOf(sides.map(isOn))} then ${changed} else [] end as changed, []::int[] as respelled
    from (select ${join([sql`*`, ...texts])} from (${joined}))`;
}

/** The same in a loop over the cells, in which columns that are alike share an expression. */
function loopedChanges({ shape, scratch }: Batch, joined: Sql): Sql {
  const { columns, identity } = shape;
  const sides = [...shape.sides.keys()];
  const texts = sides.map((side) => cellOn(side, sql`place`));
  const unlike = sql`case when ${anyOf(sides.slice(1).map((side) => sql`${isOn(0)} and ${isOn(side)} and ${cellsOn(0)} is distinct from ${cellsOn(side)}`))}
    then ${where(sql`range(${columns.length})::int[]`, textsDiffer(texts))} else [] end`;
  // A rule reads its texts many times, which costs far less once they are out of their lists.
  const fields = texts.map((value, side) => sql`text${side}: ${value}`);
  const pairs = sql`list_transform(unlike, lambda place: {place: place, ${join(fields)}})`;
  const pairTexts = sides.map((side) => sql`pair.text${side}`);
  const differs = byColumn(columns, sql`pair.place`, (column) => columnDiffers(scratch, column, pairTexts), sql`true`);
  const changed = sql`case when ${allOf(sides.map(isOn))} then list_transform(list_filter(${pairs},
    lambda pair: case when pair.place >= ${identity.length} then ${differs} end), lambda pair: pair.place) else [] end`;
  const spelling = (column: PlannedColumn) => (column.rule === "cells" ? spellsOneNumber(column, texts) : undefined);
  const isOneNumber = byColumn(columns, sql`place`, spelling, sql`false`);
  const respelled = columns.some(spelling)
    ? where(sql`unlike`, sql`case when not ${hasChanged(sql`place`)} then ${isOneNumber} end`)
    : sql`[]::int[]`;
  return sql`select * exclude (unlike), ${respelled} as respelled from (
    select *, ${changed} as changed from (select *, ${unlike} as unlike from (${joined})) offset 0)`;
}

/** Each pair of rows, less those whose lines are the same. */
function joinedRows(batch: Batch): Sql {
  const sides = [...batch.shape.sides.keys()];
  const held = sides.map((side) => sql`${sideTable(side)}.cells as ${heldOn(side)}`);
  const joins = sides.slice(1).map((side) => sql` full join ${sideTable(side)} using (id, slot)`);
  const lists = sides.map((side) => sql`${listOf(batch, heldOn(side))} as ${cellsOn(side)}`);
  return sql`select *, ${join(lists)} from (select id, slot, ${join(held)} from side0${join(joins, sql``)})
    ${batch.lines ? sql`where ${textsDiffer(sides.map(heldOn))}` : sql``}`;
}

/**
 * Joins the sides, and keeps the rows that differ, with their cells as the batch holds them. Those that only spell a
 * number differently have no `kind`.
 */
export function verdictsQuery(batch: Batch): Sql {
  const { columns } = batch.shape;
  const sides = [...batch.shape.sides.keys()];
  const isUnrolled = columns.length <= MOST_UNROLLED && columns.every(({ rule }) => rule !== "cells");
  const changes = (isUnrolled ? unrolledChanges : loopedChanges)(batch, joinedRows(batch));
  const texts = sides.map((side) => cellOn(side, sql`place`));
  const outvotedSides = (column: PlannedColumn) => outvoted(agreeing(batch.scratch, column, texts), sides.length);
  const odd =
    sides.length > 2
      ? sql`list_transform(changed, lambda place: ${byColumn(columns, sql`place`, outvotedSides, sql`[]`)})`
      : sql`[]`;
  const isTorn = anyOf(sides.map((side) => sql`len(${cellsOn(side)}) <> ${columns.length}`));
  const kind = sql`case when ${isTorn} then error('A fetched row has too few or too many cells.')
    when not ${isOn(0)} then 'added' when not ${allOf(sides.map(isOn))} then 'removed' when len(changed) > 0 then 'changed' end`;
  const cells = sides.map((side) => sql`${heldOn(side)} as ${cellsOn(side)}`);
  // OFFSET keeps a filter from being pushed down, where every comparison would be made twice.
  return sql`select * from (select id, slot, ${join(cells)}, changed, kind, respelled, odd from (
      select *, ${kind} as kind, ${odd}::int[][] as odd from (${changes} offset 0)) offset 0)
    where kind is not null or len(respelled) > 0`;
}

/** Verdicts of the batch with their cells as lists. With `isForOrder`, only those that `keyOrder` reads are sure to be there. */
export function withLists(batch: Batch, verdicts: Sql, isForOrder = false): Sql {
  if (!batch.lines) return verdicts;
  const first = isForOrder ? Math.min(batch.shape.identity.length, MOST_SORTED_COLUMNS) : undefined;
  const lists = batch.shape.sides.map((_, side) => sql`${listOf(batch, cellsOn(side), first)} as ${cellsOn(side)}`);
  return sql`select * replace (${join(lists)}) from (${verdicts})`;
}

/** The counts in a table of verdicts. It knows neither unchanged rows nor duplicated keys. */
export async function countVerdicts(
  shape: RowShape,
  run: Run,
  verdicts: Sql,
): Promise<Omit<Tally, "unchanged" | "duplicateKeys">> {
  const sides = [...shape.sides.keys()];
  const onSides = sql`concat(${join(sides.map((side) => sql`${isOn(side)}::int`))})`;
  const lists = {
    changes: sql`changed`,
    respelled: sql`respelled`,
    ...(sides.length > 2 && { odd: sql`flatten(odd)` }),
  };
  const items = Object.entries(lists).map(
    ([count, list]) => sql` union all select ${text(count)}, unnest(${list})::varchar from ${verdicts}`,
  );
  const found = await run(sql`select *, count(*) from (
    select kind, ${onSides} as item from ${verdicts} where kind is not null${join(items, sql``)}) group by all`);
  const total = (isCounted: (what: string, item: string) => boolean) =>
    found.reduce((sum, [what, item, rows]) => sum + (isCounted(what ?? "", item ?? "") ? Number(rows) : 0), 0);
  const byItem = (count: string, length: number) => {
    const counts: number[] = Array(length).fill(0);
    for (const [what, item, rows] of found) if (what === count) counts[Number(item)] = Number(rows);
    return counts;
  };
  const isKind = (what: string) => KINDS.some((kind) => kind === what);
  const [changed = 0, removed = 0, added = 0] = KINDS.map((kind) => total((what) => what === kind));
  return {
    ...{ changed, removed, added, voted: changed },
    changes: byItem("changes", shape.columns.length),
    respelled: byItem("respelled", shape.columns.length),
    odd: byItem("odd", sides.length),
    present: sides.map((side) => total((what, on) => isKind(what) && on[side] === "1")),
    onlyHere: sides.map((side) =>
      total((what, on) => isKind(what) && on.indexOf("1") === side && on.lastIndexOf("1") === side),
    ),
  };
}

const SORTED_AS_NUMBERS = new Set(["number", "float", "cells"]);
const MOST_SORTED_COLUMNS = 4;

/** What follows ORDER BY to put verdicts in key order. */
export function keyOrder(shape: RowShape): Sql {
  const terms = shape.identity.slice(0, MOST_SORTED_COLUMNS).flatMap(({ rule }, index) => {
    const value = sql`coalesce(${join(shape.sides.map((_, side) => cellOn(side, index)))})`;
    return SORTED_AS_NUMBERS.has(rule) ? [sql`try_cast(${value} as double)`, value] : [value];
  });
  return join([...terms, sql`id`, sql`slot`]);
}

/** The first few verdicts of each kind. */
export const firstOfEachKind = (shape: RowShape, verdicts: Sql, most: number, order = keyOrder(shape)): Sql =>
  join(
    KINDS.map((kind) => sql`(select * from ${verdicts} where kind = ${text(kind)} order by ${order} limit ${most})`),
    sql` union all `,
  );
