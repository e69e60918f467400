import type { Spool } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { NULL_FIELD } from "../../../adapters/spool.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import type { Fetched } from "./evidence.js";
import { type Lines, RARE_SEPARATOR, surveyLines } from "./lines.js";

// How the scratch database reads spools.

const ESCAPES = { t: 9, n: 10, r: 13, b: 8, f: 12, v: 11 };
const TAB = text("\t");

function unescaped(value: Sql): Sql {
  const piece = Object.entries(ESCAPES).reduce(
    (inner, [letter, code]) => sql`replace(${inner}, ${text(`\\${letter}`)}, chr(${code}))`,
    sql`piece`,
  );
  return sql`case when contains(${value}, '\\')
    then array_to_string(list_transform(string_split(${value}, '\\\\'), lambda piece: ${piece}), '\\') else ${value} end`;
}

const pathsOf = (spools: readonly Spool[]) => sql`[${join(spools.map(({ path }) => text(path)))}]`;
const haveEscapes = (surveys: readonly Lines[]) => surveys.some(({ mayHaveEscapes }) => mayHaveEscapes);

/** Text spools as a table of `f0`, `f1` and so on. */
function readText(spools: readonly Spool[], surveys: readonly Lines[], separator: Sql, width: number): Sql {
  const lineBytes = Math.max(...surveys.map(({ longest }) => longest));
  const columns = Array.from({ length: width }, (_, index) => sql`f${index}: 'varchar'`);
  return sql`read_csv(${pathsOf(spools)}, auto_detect = false, header = false, delim = ${separator},
    quote = '', escape = '', nullstr = ${text(NULL_FIELD)}, new_line = '\\n', hive_partitioning = false,
    max_line_size = ${2 * lineBytes}, buffer_size = ${8 * lineBytes}, columns = {${join(columns)}})`;
}

/** The lines of spools that share a width and a format, each as a list of `fields`. */
export async function spooledLines(spools: readonly Spool[], width: number): Promise<Sql> {
  const fields = sql`list_value(*columns(*))::varchar[]`;
  if (at(spools, 0).format === "parquet") {
    return sql`(select ${fields} as fields from read_parquet(${pathsOf(spools)}, hive_partitioning = false))`;
  }
  const surveys = await Promise.all(spools.map(surveyLines));
  const cells = haveEscapes(surveys)
    ? sql`list_transform(fields, lambda field: ${unescaped(sql`field`)})`
    : sql`fields`;
  return sql`(select ${cells} as fields from (select ${fields} as fields from ${readText(spools, surveys, TAB, width)}))`;
}

/** A way to hold each row as its line. One text is stored and joined for far less than a list of them. */
export interface WholeLines {
  /** A query of the lines of some of the spools, as `cells`. */
  read(spools: readonly Spool[]): Sql;
  /** The list of a line's cells, or of its first so many. NULL in gives NULL out. */
  split(line: Sql, first?: number): Sql;
}

/** Nothing, unless every line is the text of one side's row. */
export async function wholeLines(fetched: readonly Fetched[]): Promise<WholeLines | undefined> {
  const rows = fetched.filter((one) => one.layout === "rows" && one.spool.format === "text");
  if (rows.length < fetched.length) return undefined;
  const surveys = await Promise.all(fetched.map(({ spool }) => surveyLines(spool)));
  if (surveys.some(({ hasRareSeparator }) => hasRareSeparator)) return undefined;
  const isPadded = fetched.some((one) => one.layout === "rows" && one.padded);

  function fieldsOf(line: Sql, first?: number): Sql {
    // A line that is not padded has two fields or more.
    if (first === 1 && !isPadded) return sql`[substring(${line}, 1, instr(${line}, ${TAB}) - 1)]`;
    const all = sql`string_split(${line}, ${TAB})`;
    if (first !== undefined) return sql`${all}[${1 + Number(isPadded)}:${first + Number(isPadded)}]`;
    return isPadded ? sql`${all}[2:]` : all;
  }
  const value = sql`nullif(field, ${text(NULL_FIELD)})`;
  const cell = haveEscapes(surveys) ? unescaped(value) : value;
  return {
    read: (spools) => sql`select f0 as cells from ${readText(spools, surveys, text(RARE_SEPARATOR), 1)}`,
    split: (line, first) => sql`list_transform(${fieldsOf(line, first)}, lambda field: ${cell})`,
  };
}
