import { sqlName } from "../../adapters/column-names.js";
import type { Row } from "../../adapters/contract.js";
import type { CellKind, CellReading } from "../../adapters/dialect.js";
import { at } from "../../adapters/errors.js";
import type { Column, ColumnType } from "../../adapters/kinds.js";
import { flag, type Sql, sql } from "../../adapters/sql.js";
import { applySteps, printingSteps } from "../model/values/codec.js";
import { aliased, type Scanner } from "./scanner.js";
import type { Side } from "./side.js";
import { textOf } from "./side.js";

/** The narrowest first. */
const CELL_KINDS: readonly CellKind[] = ["integer", "decimal", "boolean", "date", "timestamp"];
/** JSON has numbers and booleans of its own, but writes dates as strings. */
const STRING_KINDS: readonly CellKind[] = ["date", "timestamp"];
/** These rows rule out most kinds, so that the scan of all the rest tries few. */
const FIRST_ROWS = 1000;

/** A column as figures are worked out from it. */
export interface TypedColumn {
  readonly column: Column;
  /** The declared type, or the one that every cell fits. Nothing is inferred from no cell, so that stays `untyped`. */
  readonly type: ColumnType;
  readonly inferred: boolean;
  /** What sorts and adds up as the type should. */
  readonly value: Sql;
  readonly valueType: ColumnType;
}

export const typeName = ({ type, inferred }: TypedColumn): string =>
  inferred ? type.kind : (type.declared ?? type).native.toLowerCase();

export const isJsonString = ({ kind, inJsonFile }: ColumnType): boolean => kind === "text" && inJsonFile === true;

const isLoose = ({ type }: Column) => type.kind === "untyped" || isJsonString(type);

/** A column's value as stored. An empty cell of a text file is NULL. */
const storedValue = (column: Column): Sql =>
  column.type.blankIsNull ? sql`nullif(${sqlName(column)}, '')` : sqlName(column);

/** A column's lossless text. */
export const storedText = ({ dialect }: Side, column: Column): Sql => textOf(dialect, storedValue(column), column.type);

/** A value's text as reports show it. */
export const printed = (type: ColumnType, value: string | null | undefined): string | null =>
  applySteps(printingSteps(type), value ?? null);

function typedAs({ dialect }: Side, column: Column, type: ColumnType): TypedColumn {
  const stored = storedValue(column);
  const inferred = isLoose(column);
  const read = inferred || column.type.spelled ? dialect.cells?.read(stored, type.kind) : undefined;
  const valueType =
    read?.type ?? (column.type.spelled ? { kind: "other", native: type.native, spelled: true } : column.type);
  return { column, type, inferred, value: read?.value ?? stored, valueType };
}

/** Whether a side is a file that declares neither types nor nullability. */
export const isSchemaless = ({ table }: Side): boolean => /csv|tsv|json|txt|xlsx/.test(table.file?.format ?? "");

/** Whether --mode schema may scan to infer types. A typed file may not, since only its footer may have been read. */
export const mayInfer = (side: Side): boolean => !side.table.file || isSchemaless(side);

/** A column by its declaration alone, or by what its file's reader made of it. */
export const asDeclared = (side: Side, column: Column): TypedColumn => ({
  ...typedAs(side, column, column.type),
  inferred: isSchemaless(side) && column.type.kind !== "untyped",
});

/** For each column, the kinds that all its cells fit; nothing if it has no cell. */
type Fitting = (readonly CellKind[] | undefined)[];

const fitCounts = (cells: CellReading, value: Sql, kinds: readonly CellKind[]) => [
  sql`count(${value})`,
  ...kinds.map((kind) => sql`sum(${flag(cells.fits(value, kind))})`),
];

const fittingOf = ([filled, ...counts]: Row, kinds: readonly CellKind[]) =>
  filled === "0" ? undefined : kinds.filter((_, index) => counts[index] === filled);

/** The cells are stacked in one column where the engine can, since each copy of a pattern takes long to prepare. */
async function kindsOfFirstRows(scanner: Scanner, cells: CellReading, columns: readonly Column[]) {
  const head = scanner.first(FIRST_ROWS);
  const everyKind = columns.map(() => CELL_KINDS);
  if (!cells.stack) return { kinds: await kindsThatFit(head, cells, columns, everyKind), isWhole: false };
  const answers = [sql`place`, sql`count(*)`, ...fitCounts(cells, sql`cell`, CELL_KINDS)];
  const stacked = sql`select ${cells.stack(columns.map(storedValue))} ${head.from()}`;
  const found = await scanner.rows(
    sql`select ${aliased(answers.map(scanner.side.dialect.integerText), "answer_")} from (${stacked}) pile group by place`,
  );
  const kinds: Fitting = columns.map(() => undefined);
  for (const [place, , ...counts] of found) kinds[Number(place)] = fittingOf(counts, CELL_KINDS);
  return { kinds, isWhole: Number(found[0]?.[1] ?? 0) < FIRST_ROWS };
}

async function kindsThatFit(
  scanner: Scanner,
  cells: CellReading,
  columns: readonly Column[],
  candidates: readonly (readonly CellKind[])[],
): Promise<Fitting> {
  const found = await scanner.aggregate(
    candidates.map((kinds, index) =>
      kinds.length === 0
        ? []
        : fitCounts(cells, storedValue(at(columns, index)), kinds).map(scanner.side.dialect.integerText),
    ),
  );
  return found.map((counts, index) => fittingOf(counts, at(candidates, index)));
}

/** Gives each column that has no declared type the narrowest one that all its cells fit. Others cost no query. */
export async function inferTypes(scanner: Scanner, columns: readonly Column[]): Promise<TypedColumn[]> {
  const { side } = scanner;
  const { cells } = side.dialect;
  const untyped = columns.filter(isLoose);
  if (!cells || untyped.length === 0) return columns.map((column) => asDeclared(side, column));

  const possible = untyped.map(({ type }) => (isJsonString(type) ? STRING_KINDS : CELL_KINDS));
  const first = await kindsOfFirstRows(scanner, cells, untyped);
  const candidates = first.kinds.map((kinds, index) => kinds?.filter((kind) => at(possible, index).includes(kind)));
  const remaining = possible.map((all, index) => candidates[index] ?? all);
  const kinds = first.isWhole ? candidates : await kindsThatFit(scanner, cells, untyped, remaining);
  return columns.map((column) => {
    const fitting = kinds[untyped.indexOf(column)];
    if (!fitting) return asDeclared(side, column);
    const kind = fitting.length > 0 ? at(fitting, 0) : "text";
    return typedAs(side, column, { kind, native: kind });
  });
}
