import { at } from "../../../adapters/errors.js";
import { allOf, anyOf, flag, join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import { rowsOf } from "../../source/side.js";
import { numbered } from "../fetch.js";
import { keyValue } from "../hashdiff/checksum.js";
import type { DifferenceKind } from "../judge/verdicts.js";
import type { Plan } from "../plan/plan.js";
import { inTypedSpelling, isOftenRespelled } from "../plan/respelling.js";
import { columnName } from "../plan/spelling.js";
import { inRegion, type KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import type { Slice } from "../ranges/slices.js";
import { carriedColumns, isExactInteger, joinDialect } from "./join-values.js";

/** A set with a bit for each of so many keys takes 64 MB on each thread. */
export const MOST_KEY_BITS = 2 ** 29;

const valueOn = (side: number, column: number) => keyword(`${side === 0 ? "l" : "r"}.dd_${column}`);
const isOn = (side: number) => sql`${valueOn(side, 0)} is not null`;

const outerJoin = (outer?: number) => (outer === undefined ? sql`full` : outer === 0 ? sql`left` : sql`right`);

function joined(space: KeySpace, region: Region, type: Sql) {
  const { plan } = space;
  const carried = carriedColumns(plan);
  const rows = (side: number) => sql`select ${numbered(carried.map(({ read }) => read(side)))}
  ${rowsOf(at(plan.sides, side), ...inRegion(space, region, side))}`;
  const dialect = joinDialect(plan);
  const keys = carried.slice(0, plan.key.length);
  const on = allOf(keys.map(({ exact }, index) => sql`${exact(valueOn(0, index))} = ${exact(valueOn(1, index))}`));
  const changes = carried.slice(keys.length).map(({ column, exact }, place) => {
    const usual = (side: number) => exact(inTypedSpelling(dialect, valueOn(side, keys.length + place), column, side));
    const differs = dialect.differs(usual(0), usual(1));
    // Most cells are the same as written, and need no look at their spelling.
    const asWritten = (side: number) => exact(valueOn(side, keys.length + place));
    return isOftenRespelled(column)
      ? sql`case when ${asWritten(0)} = ${asWritten(1)} then false else ${differs} end`
      : differs;
  });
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
export function pairsQuery(space: KeySpace, region: Region, outer?: number): Sql {
  const { differs, from } = joined(space, region, outerJoin(outer));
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

/** Whether a side's keys must be looked at before a join can be trusted with them. */
export const needsKeyCheck = (plan: Plan, side: number): boolean =>
  !plan.provenUnique[side] ||
  plan.key.some(({ columns, types }) => at(columns, side).nullable || at(types, side).blankIsNull);

/** A side's rows and, if its keys need a check, how many distinct keys without a NULL it has. `within` is sure to hold them all. */
export function keyCheckQuery(space: KeySpace, region: Region, side: number, within?: Slice["extent"]): Sql {
  const { plan } = space;
  const dialect = joinDialect(plan);
  const counts = [sql`count(*)`];
  if (needsKeyCheck(plan, side)) {
    // As the join will read them: there a file's empty cell is NULL.
    const parts = carriedColumns(plan).slice(0, plan.key.length);
    const isWhole = allOf(parts.map(({ read }) => sql`${read(side)} is not null`));
    const only = parts.length === 1 ? at(parts, 0) : undefined;
    const isInteger = only && isExactInteger(dialect, at(only.column.types, side));
    const whole = only ? only.exact(only.read(side)) : sql`case when ${isWhole} then ${keyValue(plan, side)} end`;
    const key = only && isInteger ? columnName(only.column, side) : whole;
    const cheaply =
      isInteger && only?.isNative && within && dialect.countDistinctBetween?.(key, within.low, within.high - 1n);
    counts.push(cheaply || sql`count(distinct ${key})`);
  }
  const values = numbered(counts.map((value) => dialect.integerText(value)));
  return sql`select ${values} ${rowsOf(at(plan.sides, side), ...inRegion(space, region, side))}`;
}
