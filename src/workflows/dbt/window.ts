import { sqlName } from "../../../adapters/column-names.js";
import { at } from "../../../adapters/errors.js";
import { type Column, isTextual } from "../../../adapters/kinds.js";
import { allOf, anyOf, type Sql, sql, text } from "../../../adapters/sql.js";
import { type DateWindow, dayAfter } from "../../../conf/dbt/window.js";
import type { Source } from "../../../conf/request.js";
import { isShared, matching, type Pairing } from "../../source/columns.js";
import { type Side, textOf } from "../../source/side.js";

const isTime = ({ type }: Column) => type.kind === "date" || type.kind === "timestamp";

/** A row whose day cannot be told is kept, so that no window hides it. */
function isInside({ dialect }: Side, column: Column, { from, to }: DateWindow): Sql {
  const { type } = column;
  const isNative = isTime(column) && !type.spelled;
  const value = isNative ? sqlName(column) : textOf(dialect, sqlName(column), type);
  const bound = (day: string) =>
    isNative ? dialect.literal(type.kind === "date" ? day : `${day} 00:00:00`, type) : text(day);
  const bounds = [
    ...(from ? [sql`${value} >= ${bound(from)}`] : []),
    ...(to ? [sql`${value} < ${bound(dayAfter(to))}`] : []),
  ];
  const unread = isNative ? [] : [sql`${value} not like '____-__-__%'`];
  return anyOf([allOf(bounds), sql`${sqlName(column)} is null`, ...unread]);
}

/** Limits a model's sources to the window, by the first of these columns that dates its rows on both sides. */
export function withinWindow(
  window: DateWindow,
  wanted: readonly string[],
  { sources, sides, pairings }: { sources: readonly Source[]; sides: readonly Side[]; pairings: readonly Pairing[] },
): { sources: readonly Source[]; column: string } | undefined {
  const dated = wanted
    .flatMap((name) => matching(name, pairings))
    .filter(isShared)
    .find(({ columns }) => columns.every((column) => isTime(column) || isTextual(column.type)));
  if (!dated) return undefined;
  const limited = sources.map((source, index) => {
    const side = at(sides, index);
    const where = isInside(side, at(dated.columns, index), window).render(side.dialect);
    return { ...source, options: { ...source.options, where } };
  });
  return { sources: limited, column: dated.name };
}
