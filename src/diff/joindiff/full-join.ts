import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, flag, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import type { DifferenceKind } from "../judge/verdicts.js";
import type { Plan } from "../plan/plan.js";
import { inRegion, type KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import { mayDiffer } from "./changes.js";
import { carriedColumns, joinDialect } from "./join-values.js";

const valueOn = (side: number, column: number) => keyword(`${side === 0 ? "l" : "r"}.dd_${column}`);
const isOn = (side: number) => sql`${valueOn(side, 0)} is not null`;

const outerJoin = (outer?: number) => (outer === undefined ? sql`full` : outer === 0 ? sql`left` : sql`right`);

function joined(space: KeySpace, region: Region, type: Sql, dropsNear = false) {
  const { plan } = space;
  const carried = carriedColumns(plan);
  const rows = (side: number) => sql`select ${numbered(carried.map(({ read }) => read(side)))}
  ${rowsOf(at(plan.sides, side), ...inRegion(space, region, side))}`;
  const keys = carried.slice(0, plan.key.length);
  const on = allOf(keys.map(({ exact }, index) => sql`${exact(valueOn(0, index))} = ${exact(valueOn(1, index))}`));
  const pair = (index: number) => [valueOn(0, index), valueOn(1, index)];
  const changes = carried
    .slice(keys.length)
    .map((one, place) => mayDiffer(plan, one, pair(keys.length + place), dropsNear));
  const differs = anyOf([sql`${valueOn(0, 0)} is null`, sql`${valueOn(1, 0)} is null`, ...changes]);
  return { changes, differs, from: sql`from (${rows(0)}) l\n${type} join (${rows(1)}) r on ${on}` };
}

/** A line of the judge's `pairs` layout. Nothing is read of a side that is known to be `absent`. */
function pairLine(plan: Plan, absent?: number): Sql {
  const carried = carriedColumns(plan);
  const values = [0, 1].flatMap((side) =>
    [
      sql`case when ${isOn(side)} then '1' else '0' end`,
      ...carried.map(({ text }, index) => text(valueOn(side, index), side)),
    ].map((value) => (side === absent ? sql`'0'` : value)),
  );
  return join(values.map((value, index) => sql`${value} as out_${index}`));
}

/**
 * The pairs that are not provably equal, in the judge's `pairs` layout. Keys must be unique and not NULL. With an `outer`
 * side, the other's rows that have no partner are left out.
 */
export function pairsQuery(space: KeySpace, region: Region, outer?: number, dropsNear?: boolean): Sql {
  const { differs, from } = joined(space, region, outerJoin(outer), dropsNear);
  return sql`select ${pairLine(space.plan)}\n${from}\nwhere ${differs}`;
}

/** Those of one kind. */
export function pairsOfKindQuery(space: KeySpace, region: Region, kind: DifferenceKind): Sql {
  const absent = { changed: undefined, removed: 1, added: 0 }[kind];
  const { differs, from } = joined(space, region, absent === undefined ? sql`inner` : outerJoin(1 - absent));
  const isOfKind = absent === undefined ? differs : sql`${valueOn(absent, 0)} is null`;
  return sql`select ${pairLine(space.plan, absent)}\n${from}\nwhere ${isOfKind}`;
}

/** For `tallyOfCounts`, less the unchanged rows and the duplicated keys. */
export function countPairsQuery(space: KeySpace, region: Region, outer?: number): Sql {
  const { changes, differs, from } = joined(space, region, outerJoin(outer));
  const onBoth = sql`${isOn(0)} and ${isOn(1)}`;
  const conditions = [isOn(0), isOn(1), onBoth, ...changes.map((change) => sql`${onBoth} and ${change}`)];
  const sums = conditions.map((condition) => joinDialect(space.plan).integerText(sql`sum(${flag(condition)})`));
  return sql`select ${join(sums.map((value, index) => sql`${value} as out_${index}`))}\n${from}\nwhere ${differs}`;
}
