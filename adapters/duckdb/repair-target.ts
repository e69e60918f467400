import { at } from "../errors.js";
import { type Ask, grouped, type Sequence, type Target } from "../repair.js";
import { name, sql, text } from "../sql.js";

/** How far a sequence is moved at most: it is called once for each value, since releases before 2.0 have no setval. */
const LONGEST_MOVE = 1_000_000_000;

const inSchema = (path: readonly string[]) =>
  sql`database_name = ${text(at(path, 0))} and schema_name = ${text(at(path, 1))}`;
const ofTable = (path: readonly string[]) => sql`${inSchema(path)} and table_name = ${text(at(path, 2))}`;

export async function describe(path: readonly string[], ask: Ask): Promise<Target> {
  const views = await ask(
    sql`select view_name from duckdb_views() where ${inSchema(path)} and view_name = ${text(at(path, 2))}`,
  );
  const columns = await ask(sql`
    select column_name, is_generated::varchar, (not is_nullable and column_default is null)::varchar from duckdb_columns() where ${ofTable(path)}`);
  const uniques = await ask(sql`
    select constraint_index::varchar, unnest(constraint_column_names) from duckdb_constraints()
    where ${ofTable(path)} and constraint_type in ('PRIMARY KEY', 'UNIQUE')
    union all select index_name, column_name from duckdb_indexes() join duckdb_columns() using (database_name, schema_name, table_name)
    where ${ofTable(path)} and is_unique and regexp_matches(expressions, '(?i)(^|\\W)' || regexp_escape(column_name) || '\\W')`);
  // A key names its parent as it was typed.
  const references = await ask(sql`
    select concat(k.table_name, ' ', constraint_index), constraint_name, k.table_name, k.child, p.table_name, p.column_name
    from (select *, unnest(constraint_column_names) as child, unnest(referenced_column_names) as parent,
      generate_subscripts(constraint_column_names, 1) as place from duckdb_constraints() where constraint_type = 'FOREIGN KEY' and ${inSchema(path)}) k
    join (from duckdb_columns() where ${inSchema(path)}) p on lower(p.table_name) = lower(referenced_table) and lower(p.column_name) = lower(parent)
    where ${text(at(path, 2))} in (k.table_name, p.table_name) order by 1, place`);
  const triggers = await ask(
    sql`select trigger_name, event_manipulation from duckdb_triggers() where ${ofTable(path)}`,
  );
  return {
    obstacle: views.length > 0 ? "is a view" : undefined,
    columns: columns.map(([column, generated, required]) => ({
      name: String(column),
      isGenerated: generated === "true",
      isRequired: required === "true",
    })),
    uniques: grouped(uniques).map(({ cells }) => ({ columns: cells(1) })),
    references: grouped(references).map(({ first, cells }) => ({
      name: String(first[1]),
      child: [at(path, 1), String(first[2])],
      columns: cells(3),
      parent: [at(path, 1), String(first[4])],
      parentColumns: cells(5),
    })),
    triggers: triggers.map(([trigger, verb]) => ({
      title: `the trigger ${trigger} on ${at(path, 2)}`,
      verbs: [String(verb)],
    })),
    onlyOne: (condition) => sql`rowid = (SELECT min(rowid) FROM ${name(...path)} WHERE ${condition})`,
  };
}

export async function sequences(path: readonly string[], ask: Ask): Promise<Sequence[]> {
  // Once a file has been closed, start_value is the next value.
  const rows = await ask(sql`
    select column_name, called, increment_by::varchar, greatest(start_value, last_value + increment_by)::varchar
    from (select column_name, regexp_extract(column_default, '^nextval\\(''(.*)''\\)$', 1) as called from duckdb_columns()
      where ${ofTable(path)} and numeric_precision is not null)
    join duckdb_sequences() on database_name = ${text(at(path, 0))} and increment_by > 0 and not cycle
      and lower(replace(called, '"', '')) in (lower(concat(schema_name, '.', sequence_name)), lower(sequence_name))`);
  return rows.map(([column, called, step, next]) => {
    const furthest = sql`(SELECT max(${name(String(column))}) FROM ${name(...path)})::hugeint`;
    const call = sql`nextval(${text(String(called))})`;
    const calls = sql`getvariable('datadiff_calls')`;
    const tooFar = text(`Nothing was changed: the sequence ${called} is too far behind to be moved on`);
    return {
      column: String(column),
      isBehind: sql`${furthest} >= ${BigInt(String(next))}`,
      moveOn: sql`SET VARIABLE datadiff_calls = (${furthest} - ${call}) // ${BigInt(String(step))}; SET VARIABLE datadiff_last = (SELECT max(${call}) FROM range(CASE WHEN ${calls} > ${LONGEST_MOVE} THEN error(${tooFar}) ELSE greatest(${calls}, 0)::bigint END))`,
    };
  });
}
