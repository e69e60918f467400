import { sqlName } from "../../adapters/column-names.js";
import { at, DiffError } from "../../adapters/errors.js";
import { type Column, isTextual } from "../../adapters/kinds.js";
import { matchName } from "../../adapters/names.js";
import { join, type Sql, sql } from "../../adapters/sql.js";
import type { Request } from "../../conf/request.js";
import { allFinished } from "../runtime/link.js";
import type { Secrets } from "../runtime/secrets.js";
import { applicable } from "./applicable.js";
import { pairColumns } from "./columns.js";
import { rowsOf, type Side } from "./side.js";
import { typedSql } from "./typed-filter.js";
import { textWithOffset, timestampInUtc } from "./zone.js";

/** SQL by the name of the column that it replaces or adds. */
type Expressions = ReadonlyMap<string, Sql>;

/** The side as a query that computes these columns. Its filters go inside, and so see the table as it is stored. */
async function computing(side: Side, expressions: Expressions, how: string[]): Promise<Side> {
  if (expressions.size === 0) return side;
  const { table, dialect } = side;
  const byName = new Map(table.columns.map((column) => [column.name, column]));
  const own = (column: string) => sqlName(byName.get(column) ?? { name: column });
  const selected = (column: string) => sql`${expressions.get(column) ?? own(column)} as ${own(column)}`;
  const query = sql`select ${join([...expressions.keys()].map(selected))} from ${table.from}`.render(dialect);
  const computed = await side.link.call((session, signal) => session.describe({ query }, signal));
  for (const [index, column] of [...expressions.keys()].entries()) {
    byName.set(column, {
      ...at(computed.columns, index),
      name: column,
      alias: byName.get(column)?.alias,
      nullable: true,
      declared: "nothing",
    });
  }
  const isStored = (column: string) => !expressions.has(column);
  return {
    ...side,
    filters: [],
    transformations: [...(side.transformations ?? []), ...how],
    table: {
      ...table,
      from: sql`(select ${join([...byName.keys()].map(selected))} ${rowsOf(side)}) computed`,
      columns: [...byName.values()],
      keys: table.keys.map((key) => ({ ...key, enforced: key.enforced && key.columns.every(isStored) })),
      seekable: table.seekable.filter(isStored),
      ...(side.filters.length > 0 && { estimatedRows: undefined, exactRows: undefined }),
    },
  };
}

async function withExpressions(secrets: Secrets, side: Side, index: number, given: readonly [string, string][]) {
  const stored = (wanted: string) => matchName(wanted, side.table.columns, (column) => column.name)?.name ?? wanted;
  const expressions = new Map<string, Sql>();
  for (const [column, code] of given) expressions.set(stored(column), await typedSql(side, code));
  const how = given.map(([column, code]) => `--${index + 1}.expr ${column}=${secrets.hide(code)}`);
  return computing(side, expressions, how);
}

/** Zoneless timestamps are moved to UTC, and so is text that is set against a timestamp. */
async function inUtc(side: Side, index: number, zone: string, timed: ReadonlySet<Column | undefined>) {
  const { dialect, table } = side;
  const entries = table.columns.flatMap((column): [string, Sql][] => {
    const { type } = column;
    const value = sqlName(column);
    const isZoneless = type.kind === "timestamp" && !type.zoned;
    if (isZoneless && !type.spelled) return [[column.name, timestampInUtc(dialect, value, type, zone)]];
    const isSpelled = isZoneless || (isTextual(type) && timed.has(column));
    return isSpelled
      ? [[column.name, textWithOffset(dialect, type.spelled ? value : dialect.text(value, type), zone)]]
      : [];
  });
  if (entries.length === 0) return side;
  const moved = await computing(side, new Map(entries), [`--${index + 1}.timezone ${zone}`]);
  const columns = table.columns.map((before, place): Column => {
    const { type } = at(moved.table.columns, place);
    if (before.type.kind !== "timestamp" || before.type.spelled) return before;
    if ((type.scale ?? 6) >= (before.type.scale ?? 6))
      return { ...before, type: type.kind === "timestamp" ? type : before.type };
    throw new DiffError("UNSUPPORTED", {
      problem: `${side.name} cannot move "${before.name}" to UTC without losing digits of its seconds.`,
      remedy: "Convert the columns with the side's expr, in place of its timezone.",
    });
  });
  return { ...moved, table: { ...moved.table, columns } };
}

/** The sides with their `expr` and `timezone` applied, in that order. */
export async function transformSides(secrets: Secrets, opened: readonly Side[], request: Request): Promise<Side[]> {
  const own = (index: number) => at(request.sources, index).options;
  const sides = await allFinished(opened.map((side, index) => withExpressions(secrets, side, index, own(index).expr)));
  if (!request.sources.some(({ options }) => options.timezone)) return sides;
  const { map, matchNames } = (request.isOneOfMany ? applicable(request.options, sides) : request).options;
  const timed = pairColumns(sides, map, matchNames).filter(({ columns }) =>
    columns.some((one) => one?.type.kind === "timestamp"),
  );
  const timedColumns = new Set(timed.flatMap(({ columns }) => columns));
  return allFinished(
    sides.map(async (side, index) => {
      const { timezone } = own(index);
      const moved = timezone ? await inUtc(side, index, timezone, timedColumns) : side;
      if (!timezone || moved !== side || request.isOneOfMany) return moved;
      const warning = `The timezone of ${side.name} had no effect: it has no timestamp without a zone.`;
      return { ...side, table: { ...side.table, warnings: [...(side.table.warnings ?? []), warning] } };
    }),
  );
}
