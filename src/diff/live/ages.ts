import { sqlName } from "../../../adapters/column-names.js";
import { at, DiffError } from "../../../adapters/errors.js";
import { type Column, isTextual } from "../../../adapters/kinds.js";
import { allOf, anyOf, flag, type Sql, sql, text } from "../../../adapters/sql.js";
import type { Side } from "../../source/side.js";
import { textOf } from "../../source/side.js";
import { withSpace } from "../../source/zone.js";
import type { Plan } from "../plan/plan.js";

/** In seconds. */
export interface AgeLimits {
  readonly minAge?: number;
  readonly maxAge?: number;
}

const EARLIEST = Date.UTC(1970, 0, 2);

/** Endings of a time in UTC. Any other, such as PM or EST, leaves its age in doubt. */
const UTC_ENDINGS = [..."0123456789", "Z", "UTC"];

/** Holds only where a value tells its age, so one in doubt is always compared. A date or a minute counts as its end. */
function relative(side: Side, column: Column, relation: "<" | ">=", moment: number): Sql {
  const { type } = column;
  const spelled = new Date(Math.max(moment, EARLIEST)).toISOString().slice(0, 19).replace("T", " ");
  const holds = (value: Sql, bound: Sql) => (relation === "<" ? sql`${value} < ${bound}` : sql`${value} >= ${bound}`);
  if ((type.kind === "timestamp" || type.kind === "date") && !type.spelled) {
    return holds(sqlName(column), side.dialect.literal(spelled.slice(0, type.kind === "date" ? 10 : 19), type));
  }
  if (!isTextual(type) && type.kind !== "timestamp" && type.kind !== "date") {
    throw new DiffError("USAGE", {
      problem: `"${column.name}" is ${type.native} in ${side.name}, so it gives no age.`,
      remedy: "Name a date or timestamp column with -t, or turn this one into a timestamp with the side's expr.",
    });
  }
  const value = textOf(side.dialect, sqlName(column), type);
  const isLike = (shape: string) => sql`${value} like ${text(shape)}`;
  const sortable = withSpace(value);
  const isUtcTime = allOf([
    sql`${sortable} like '____-__-__ __:__%'`,
    anyOf(UTC_ENDINGS.map((ending) => isLike(`%${ending}`))),
    sql`not ${isLike("%:%-%")}`,
    anyOf([sql`not ${isLike("%+%")}`, ...["%+00", "%+0000", "%+00:00", "%+00:00:00"].map(isLike)]),
  ]);
  return anyOf([
    allOf([isLike("____-__-__"), holds(value, text(spelled.slice(0, 10)))]),
    allOf([isUtcTime, isLike("%:__:__%"), holds(sortable, text(spelled))]),
    allOf([isUtcTime, sql`not ${isLike("%:__:__%")}`, holds(sortable, text(spelled.slice(0, 16)))]),
  ]);
}

function inWindow(side: Side, column: Column, moment: number): Sql {
  if (isTextual(column.type) || column.type.spelled) return sql`${flag(relative(side, column, "<", moment))} = 0`;
  return anyOf([relative(side, column, ">=", moment), sql`${sqlName(column)} is null`]);
}

/** `--min-age` and `--max-age` as a condition per side, from the present moment. A side without the update column has none. */
export function agesOf({ sides, updateColumn }: Pick<Plan, "sides" | "updateColumn">, { minAge, maxAge }: AgeLimits) {
  const now = Date.now();
  const perSide = (age: number | undefined, condition: (side: Side, column: Column, moment: number) => Sql) =>
    age === undefined
      ? undefined
      : updateColumn?.columns.map((column, side) => column && condition(at(sides, side), column, now - age * 1000));
  return {
    isRecent: perSide(minAge, (side, column, moment) => relative(side, column, ">=", moment)),
    isInWindow: perSide(maxAge, inWindow),
  };
}
