import { at } from "../../../adapters/errors.js";
import type { Column } from "../../../adapters/kinds.js";
import { isDeclaredNullable } from "../../../adapters/kinds.js";
import { matchName } from "../../../adapters/names.js";
import type { ShowOptions } from "../../../conf/profile-options.js";
import type { Shown } from "../../model/inspection.js";
import type { Figures } from "../../model/result.js";
import { resolve } from "../../source/columns.js";
import { type Scanner, withCachedRows } from "../../source/scanner.js";
import { asDeclared, inferTypes, mayInfer, typeName } from "../../source/typed.js";
import { columnSql } from "./column-sql.js";
import { frequencies, type Ordering, previewRows } from "./preview.js";
import { profile } from "./profile.js";

const USUAL_ROWS = 5;

/** What is shown: the parts asked for, or with none, the schema, the count and a few rows. */
export function partsOf({ schema, count, stats, freq, rows, tail, orderBy }: ShowOptions) {
  const isUsual = !schema && !count && !stats && freq.length === 0;
  const asksForRows = rows !== undefined || tail || orderBy.length > 0;
  return {
    schema: schema || (isUsual && !asksForRows),
    count: count || !schema,
    rows: isUsual || asksForRows,
  };
}

async function orderOf(scanner: Scanner, entries: readonly string[]): Promise<Ordering[]> {
  const { columns } = scanner.side.table;
  const terms = entries.flatMap((entry) => {
    const [, column = entry, direction = ""] = matchName(entry, columns, ({ name }) => name)
      ? []
      : (/^(.+?)\s+(asc|desc)$/is.exec(entry) ?? []);
    return [...resolve([column], columns)].map((by) => ({ by, descending: direction.toLowerCase() === "desc" }));
  });
  const typed = await inferTypes(
    scanner,
    terms.map(({ by }) => by),
  );
  return terms.map(({ descending }, index) => ({ by: at(typed, index), descending }));
}

async function statisticsOf(scanner: Scanner, columns: readonly Column[]) {
  const typed = await inferTypes(scanner, columns);
  const found = await profile([scanner], [typed.map((column) => columnSql(scanner.side, column))]);
  const figures = columns.map(({ name }, index): [string, Figures] => [name, at(at(found.columns, index).figures, 0)]);
  return { typed, stats: Object.fromEntries(figures), rows: at(found.rows, 0) };
}

export async function showSource(scanner: Scanner, columns: readonly Column[], show: ShowOptions): Promise<Shown> {
  const parts = partsOf(show);
  const { side } = scanner;
  const { table } = side;
  const counted: Column[] = [...resolve(show.freq, table.columns)];
  const primaryKey = [...(table.keys.find(({ primary }) => primary)?.columns ?? [])];
  // A database table has no stored order, so --tail sorts by its primary key.
  const order = parts.rows
    ? await orderOf(scanner, show.orderBy.length > 0 || !show.tail ? show.orderBy : primaryKey)
    : [];
  const profiled = show.stats
    ? await withCachedRows([scanner], [columns], (kept) => statisticsOf(at(kept, 0), columns))
    : undefined;
  const declared = () => columns.map((column) => asDeclared(side, column));
  const typed = profiled?.typed ?? (parts.schema && mayInfer(side) ? await inferTypes(scanner, columns) : declared());
  const rows = profiled?.rows ?? (parts.count || counted.length > 0 ? await scanner.count() : scanner.knownRows);
  const selection = { rows: show.rows ?? USUAL_ROWS, tail: show.tail, order };
  return {
    format: "datadiff.show",
    version: 1,
    engine: side.engine,
    table: side.title,
    rows: rows ?? null,
    columns: typed.map((one) => ({
      name: one.column.name,
      type: typeName(one),
      kind: one.type.kind,
      nullable: isDeclaredNullable(one.column),
      inferred: one.inferred,
    })),
    primary_key: primaryKey,
    ...(table.file && { file: table.file }),
    ...(profiled && { stats: profiled.stats }),
    ...(parts.rows && { preview: await previewRows(scanner, columns, selection) }),
    ...(counted.length > 0 && {
      frequencies: await Promise.all(counted.map((column) => frequencies(scanner, column, rows ?? 0))),
    }),
    warnings: [...(table.warnings ?? []), ...(table.gaps ?? []).map(({ detail }) => detail)],
  };
}
