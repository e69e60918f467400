import { allOf, flag, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import type { DifferenceKind } from "../judge/verdicts.js";
import { mayHaveDuplicates, type Plan } from "../plan/plan.js";
import { inRegion, type KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import { carriedColumns, grouping, joinDialect } from "./join-values.js";

// Each level names its values anew, since some engines let an alias shadow the column that it was made from.
const named = (level: string) => (index: number) => keyword(`${level}_${index}`);
const [read, grouped, folded] = [named("dd"), named("grouped"), named("folded")];
const [copies, total] = [named("copies"), named("total")];

const aliased = (values: readonly Sql[], alias: (index: number) => Sql) =>
  values.map((value, index) => sql`${value} as ${alias(index)}`);

const excess = (more: Sql, fewer: Sql) => sql`case when ${more} > ${fewer} then ${more} - ${fewer} else 0 end`;

/** Each distinct row once, with how often each side has it. */
function distinctRows(space: KeySpace, region: Region): Sql {
  const { plan } = space;
  const carried = carriedColumns(plan);
  const sides = plan.sides.map(
    (side, index) => sql`select ${index} as dd_side, ${numbered(carried.map((column) => column.read(index)))}
  ${rowsOf(side, ...inRegion(space, region, index))}`,
  );
  const { by, selected } = grouping(plan, carried, read);
  const counts = plan.sides.map((_, side) => sql`sum(${flag(sql`dd_side = ${side}`)})`);
  return sql`select ${join([...aliased(counts, copies), ...aliased(selected, grouped)])}
from (${join(sides, sql`\nunion all `)}) stacked
group by ${join(by)}`;
}

const identityOf = (plan: Plan, value: (index: number) => Sql) =>
  join(
    carriedColumns(plan)
      .slice(0, plan.identity.length)
      .map((column, index) => column.grouped(value(index))),
  );

/** The distinct rows that are not provably equal, and one `settled` row that sums up the others. */
function unsettledRows(space: KeySpace, region: Region): Sql {
  const { plan } = space;
  const carried = carriedColumns(plan);
  const sides = [...plan.sides.keys()];
  const isSearched = sides.some((side) => mayHaveDuplicates(plan, side));
  // A duplicated key goes to the judge whole, even where its rows cancel.
  const isSettled = isSearched
    ? [
        ...sides.map((side) => sql`${copies(side)} = 1`),
        sql`count(*) over (partition by ${identityOf(plan, grouped)}) = 1`,
      ]
    : sides.slice(1).map((side) => sql`${copies(side)} = ${copies(0)}`);
  const marked = sql`select ${flag(allOf(isSettled))} as settled, distinct_rows.*
from (${distinctRows(space, region)}) distinct_rows`;

  const blanks = carried.map((_, index) => sql`case when settled = 0 then ${grouped(index)} end`);
  const blanked = sql`select settled, ${join([...sides.map(copies), ...aliased(blanks, read)])} from (${marked}) marked`;
  const { by, selected } = grouping(plan, carried, read);
  const sums = sides.map((side) => sql`sum(${copies(side)})`);
  return sql`select settled, ${join([...aliased(sums, total), ...aliased(selected, folded)])}
from (${blanked}) blanked
group by settled, ${join(by)}`;
}

/** A line of the judge's `groups` layout. */
function groupLine(plan: Plan, needed: Sql, keyCopies: readonly Sql[] = []): Sql {
  const asText = (value: Sql) => joinDialect(plan).integerText(value);
  const counts = [sql`settled`, needed, ...plan.sides.map((_, side) => total(side))].map(asText);
  const cells = carriedColumns(plan).map(({ text }, index) => text(folded(index), 0));
  return join(aliased([...counts, ...cells, ...keyCopies.map(asText)], named("out")));
}

/** The rows that are not provably equal, in the judge's `groups` layout, from one scan. Any keys will do. */
export const groupsQuery = (space: KeySpace, region: Region): Sql =>
  sql`select ${groupLine(space.plan, sql`1`)}\nfrom (${unsettledRows(space, region)}) collapsed`;

/** Those that one of two sides has more often, where there is no key. */
export function groupsOfKindQuery(space: KeySpace, region: Region, kind: DifferenceKind): Sql {
  const more = kind === "removed" ? 0 : 1;
  return sql`${groupsQuery(space, region)} where ${total(more)} > ${total(1 - more)}`;
}

/** A limit may part the rows of a key where the first of a kind end, and the judge then passes over some. */
const SPARE_ROWS = 4;

/**
 * The same of two sides with a key, with `keyCopies`, in the order that a limit should keep them: the first few rows of
 * each kind of difference, then the others, and last the rows that cancel.
 */
export function rankedGroupsQuery(space: KeySpace, region: Region, examples: number): Sql {
  const { plan } = space;
  const [left, right] = [total(0), total(1)];
  const identity = identityOf(plan, folded);
  const inKey = (value: Sql) => sql`sum(${value}) over (partition by settled, ${identity})`;
  const isChanged = flag(sql`${inKey(excess(left, right))} = 1 and ${inKey(excess(right, left))} = 1`);
  const keyed = sql`select ${isChanged} as is_changed, ${join(aliased([left, right].map(inKey), copies))}, collapsed.*
from (${unsettledRows(space, region)}) collapsed`;
  const kind = sql`case when ${left} = ${right} then 0 when is_changed = 1 then 1 when ${left} > ${right} then 2 else 3 end`;
  const placed = sql`select row_number() over (partition by ${kind} order by ${identity}) as place, keyed.*
from (${keyed}) keyed`;
  const later = [sql`${left} = ${right}`, sql`place > ${examples + SPARE_ROWS}`].map(flag);
  return sql`select ${groupLine(plan, sql`2 * is_changed`, [copies(0), copies(1)])}
from (${placed}) placed order by ${join([...later, identity])}`;
}

/** For `tallyOfCounts`, by the judge's rule for duplicated keys. */
export function countGroupsQuery(space: KeySpace, region: Region): Sql {
  const { plan } = space;
  const [left, right] = [copies(0), copies(1)];
  // Where each side has one row left, a column has changed if it has two values among them.
  const changes = carriedColumns(plan)
    .map((column, index) => column.grouped(column.text(grouped(index), 0)))
    .slice(plan.identity.length)
    .map((value) => sql`case when ${left} <> ${right} then ${value} end`)
    .map((value) => flag(sql`min(${value}) <> max(${value}) or count(${value}) = 1`));
  const perKey = sql`select sum(${left}) as on_left, sum(${right}) as on_right, ${join([
    sql`sum(${excess(left, right)}) as only_left`,
    sql`sum(${excess(right, left)}) as only_right`,
    ...aliased(changes, folded),
  ])}
from (${distinctRows(space, region)}) distinct_rows
group by ${identityOf(plan, grouped)}`;
  const isChanged = sql`only_left = 1 and only_right = 1`;
  const sums = [
    sql`on_left - only_left`,
    sql`only_left`,
    sql`only_right`,
    ...[isChanged, sql`on_left > 1`, sql`on_right > 1`].map(flag),
    ...changes.map((_, index) => flag(sql`${isChanged} and ${folded(index)} = 1`)),
  ].map((value) => joinDialect(plan).integerText(sql`sum(${value})`));
  return sql`select ${join(aliased(sums, named("out")))} from (${perKey}) per_key`;
}
