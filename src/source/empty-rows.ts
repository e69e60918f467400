import { sqlName } from "../../adapters/column-names.js";
import type { Table } from "../../adapters/contract.js";
import type { Dialect } from "../../adapters/dialect.js";
import { at } from "../../adapters/errors.js";
import type { Column } from "../../adapters/kinds.js";
import { allOf, type Sql, sql } from "../../adapters/sql.js";
import type { RunOptions } from "../../conf/request.js";
import { looseName } from "../model/names.js";
import { allFinished, type Link } from "../runtime/link.js";
import { matching } from "./columns.js";

interface Opened {
  readonly link: Link;
  readonly dialect: Dialect;
  readonly table: Table;
  readonly filters: readonly Sql[];
}

type ColumnOptions = Pick<RunOptions, "key" | "columns" | "ignoreColumns"> &
  Partial<Pick<RunOptions, "map" | "matchNames">>;

const paddingOf = ({ table }: Opened) => table.emptyRows?.rows ?? 0;

/** The columns that a name stands for, which may be another side's name for them. */
function namedBy(wanted: string, columns: readonly Column[], { map = [], matchNames }: ColumnOptions): Column[] {
  const own = matching(wanted, columns);
  if (own.length > 0) return own;
  const pairs = map.map(({ left, right }) => [{ name: left }, { name: right }]);
  const mapped = pairs
    .find((pair) => matching(wanted, pair).length > 0)
    ?.flatMap(({ name }) => matching(name, columns));
  return mapped ?? columns.filter(({ name }) => matchNames === "loose" && looseName(name) === looseName(wanted));
}

function chosenColumns({ columns }: Table, options: ColumnOptions): Column[] {
  const named = (names: readonly string[]) => new Set(names.flatMap((wanted) => namedBy(wanted, columns, options)));
  const [key, wanted, ignored] = [named(options.key), named(options.columns), named(options.ignoreColumns)];
  return columns.filter((one) => key.has(one) || ((wanted.size === 0 || wanted.has(one)) && !ignored.has(one)));
}

async function countKept({ dialect, link, filters }: Opened, from: Sql, conditions: readonly Sql[]): Promise<number> {
  const kept = allOf([...filters, ...conditions]);
  const query = sql`select ${dialect.integerText(sql`count(*)`)} from ${from} where ${kept}`;
  return Number(at(await link.rows(query), 0)[0]);
}

/** The rows that a side has among its data, and that a text file would hold as rows of empty cells. */
async function countEmptyRows(side: Opened, options: ColumnOptions): Promise<number> {
  const { table, dialect, link } = side;
  const isText = (kind: string) => kind === "text" || kind === "untyped";
  const columns = chosenColumns(table, options);
  if (columns.length === 0 || columns.some(({ type, nullable }) => !nullable && !isText(type.kind))) return 0;
  await table.fetchColumns?.(
    columns.map(({ name }) => name),
    link.host.signal,
  );
  const empty = columns.map((column) => {
    const value = sqlName(column);
    if (!isText(column.type.kind)) return sql`${value} is null`;
    return sql`(${value} is null or ${dialect.byteLength(dialect.text(value, column.type))} = 0)`;
  });
  return countKept(side, table.from, empty);
}

/** The padding that the side's filters would let through. */
function countSpareRows(side: Opened): Promise<number> | number {
  const { emptyRows } = side.table;
  return emptyRows && side.filters.length > 0 ? countKept(side, emptyRows.from, []) : paddingOf(side);
}

function withRowsBack<Side extends Opened>(side: Side, rows: number): Side {
  const { emptyRows, from, exactRows = 0, leftOut = [] } = side.table;
  if (!emptyRows || rows <= 0) return side;
  const table = {
    ...side.table,
    from: sql`(select * from ${from} union all (select * from ${emptyRows.from} order by all limit ${rows})) source`,
    exactRows: exactRows + rows,
    estimatedRows: exactRows + rows,
    emptyRows: undefined,
    leftOut: leftOut
      .map((lines) => (lines.reason === "padding" ? { ...lines, rows: lines.rows - rows } : lines))
      .filter((lines) => lines.rows > 0),
  };
  return { ...side, table };
}

/** Gives text files back as many of their rows of empty cells as the other sides have. The rest stay padding. */
export async function withEmptyRows<Side extends Opened>(
  sides: readonly Side[],
  options: ColumnOptions,
): Promise<readonly Side[]> {
  if (sides.length < 2 || sides.every((side) => paddingOf(side) === 0)) return sides;
  const held = await allFinished(sides.map((side) => countEmptyRows(side, options)));
  const spare = await allFinished(sides.map(async (side) => countSpareRows(side)));
  const level = Math.max(...held, Math.min(...held.map((rows, index) => rows + at(spare, index))));
  return sides.map((side, index) => withRowsBack(side, Math.min(at(spare, index), level - at(held, index))));
}
