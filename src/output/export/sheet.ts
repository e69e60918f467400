import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import { visible } from "../report/escape.js";

/** A table that can be written as CSV or as Parquet, given as a query of the scratch database. */
export interface Sheet {
  readonly header: readonly string[];
  readonly cells: readonly Sql[];
  /** From FROM on, with the order. */
  readonly from: Sql;
}

// Both JavaScript and the scratch database read these patterns.
/** A spreadsheet takes such a cell for a formula, unless it is a plain number. */
const FORMULA = "^[ \\t\\r\\n]*[-=+@]|^[\\t\\r]";
const NUMBER = "^[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?$";
/** Some spreadsheets split at semicolons and tabs too. Empty text is quoted, to tell it from NULL. */
const NEEDS_QUOTES = '[",;\\t\\r\\n]|^ | $|^$';
const [formula, plainNumber, needsQuotes] = [RegExp(FORMULA), RegExp(NUMBER), RegExp(NEEDS_QUOTES)];

function csvField(value: string | null): string {
  if (value === null) return "";
  const inert = formula.test(value) && !plainNumber.test(value) ? `'${value}` : value;
  return needsQuotes.test(value) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** `csvField` in SQL. */
function csvCell(value: Sql): Sql {
  const matches = (pattern: string) => sql`regexp_matches(${value}, ${text(pattern)})`;
  const inert = sql`case when ${matches(FORMULA)} and not ${matches(NUMBER)} then '''' || ${value} else ${value} end`;
  return sql`case when ${value} is null then '' when ${matches(NEEDS_QUOTES)}
    then '"' || replace(${inert}, '"', '""') || '"' else ${inert} end`;
}

/** Spells out the codes that a terminal obeys. Line feeds and tabs are only ever inside quotes, and stay. */
export const withoutControls = (csv: string): string =>
  csv.replace(/[^\n\t -~\u00a0-\u2029\u202f-\u2065\u206a-\uffff]/g, visible);

export const csvLine = (values: readonly (string | null)[], delimiter = ","): string =>
  withoutControls(`${values.map(csvField).join(delimiter)}\n`);

/** A query for a sheet's lines of CSV. They have yet to pass `withoutControls`. */
export function csvQuery({ cells, from }: Sheet, delimiter = ","): Sql {
  const field = (index: number) => sql`field_${index}`;
  const fields = cells.map((cell, index) => sql`(${cell})::varchar as ${field(index)}`);
  const line = join(
    cells.map((_, index) => csvCell(field(index))),
    sql`, ${text(delimiter)}, `,
  );
  return sql`select concat(${line}) from (select ${join(fields)} ${from})`;
}

/** Names that differ even to a reader who ignores case. One that is taken already gains an underscore. */
export function distinctNames(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((wanted) => {
    let name = wanted || "_";
    while (taken.has(name.toLowerCase())) name += "_";
    taken.add(name.toLowerCase());
    return name;
  });
}

/** A sheet of a few rows that are known already. */
export function sheetOf(
  types: Readonly<Record<string, "text" | "count">>,
  rows: readonly (readonly (string | number | null)[])[],
): Sheet {
  const literal = (value: string | number | null) => (value === null ? sql`null` : text(String(value)));
  const listed = rows.length > 0 ? rows : [Object.keys(types).map(() => null)];
  const values = listed.map((row, place) => sql`(${join([...row.map(literal), sql`${place}`])})`);
  const kinds = Object.values(types);
  return {
    header: Object.keys(types),
    cells: kinds.map((kind, index) => sql`col${index}::${kind === "count" ? sql`bigint` : sql`varchar`}`),
    from: sql`from (values ${join(values)}) order by col${kinds.length} limit ${rows.length}`,
  };
}
