import { doubling, standard } from "../dialect.js";
import { at } from "../errors.js";
import { type Ask, actionOf, grouped, type Reference, type Sequence, type Target } from "../repair.js";
import { join, name, type Sql, sql, text } from "../sql.js";

const is = (schema: Sql, table: Sql, path: readonly string[]) =>
  sql`(${schema} = ${text(at(path, 0))} AND ${table} = ${text(at(path, 1))})`;
const ofTable = (path: readonly string[]) => is(sql`table_schema`, sql`table_name`, path);

/** What a view reads is not listed everywhere, so it may be any table of its own schema or of one that it names. */
const behindView = (schema: Sql, path: readonly string[]) =>
  sql`EXISTS (SELECT 1 FROM information_schema.views v WHERE ${is(sql`v.table_schema`, sql`v.table_name`, path)} AND (v.table_schema = ${schema} OR instr(v.view_definition, ${schema}) > 0))`;

async function referencesWhere(condition: Sql, ask: Ask): Promise<Reference[]> {
  const rows = await ask(sql`
    select concat(r.constraint_schema, '.', r.table_name, '.', r.constraint_name) as id, r.constraint_name, k.table_schema,
      k.table_name, k.column_name, k.referenced_table_schema, k.referenced_table_name, k.referenced_column_name, delete_rule, update_rule
    from information_schema.referential_constraints r join information_schema.key_column_usage k
      on k.constraint_schema = r.constraint_schema and k.table_name = r.table_name and k.constraint_name = r.constraint_name
    where k.referenced_column_name is not null and (${condition}) order by 1, k.ordinal_position`);
  return grouped(rows).map(({ first, cells }) => ({
    name: String(first[1]),
    child: first.slice(2, 4).map(String),
    columns: cells(4),
    parent: first.slice(5, 7).map(String),
    parentColumns: cells(7),
    onDelete: actionOf(first[8]),
    onUpdate: actionOf(first[9]),
  }));
}

const acts = ({ onDelete, onUpdate }: Reference) => (onDelete ?? onUpdate) !== undefined;

export async function describe(path: readonly string[], ask: Ask): Promise<Target> {
  const [[type] = []] = await ask(sql`select table_type from information_schema.tables where ${ofTable(path)}`);
  const isView = type === "VIEW";
  const isWritten = (schema: Sql, table: Sql) => (isView ? behindView(schema, path) : is(schema, table, path));
  const isParent = isWritten(sql`r.unique_constraint_schema`, sql`r.referenced_table_name`);
  const hasTrigger = isWritten(sql`event_object_schema`, sql`event_object_table`);
  const incoming = await referencesWhere(isParent, ask);
  const outgoing = await referencesWhere(is(sql`r.constraint_schema`, sql`r.table_name`, path), ask);
  const [[bare, engine] = []] = await ask(sql`
    select t.table_name, t.engine from information_schema.tables t join information_schema.engines e on e.engine = t.engine
    where ${isWritten(sql`t.table_schema`, sql`t.table_name`)} and e.transactions <> 'YES'`);
  const triggers = await ask(
    sql`select trigger_name, event_object_table, event_manipulation from information_schema.triggers where ${hasTrigger}`,
  );
  const columns = await ask(sql`
    select column_name, extra, is_nullable, column_default, nullif(character_set_name, 'utf8mb4'), data_type, generation_expression
    from information_schema.columns where ${ofTable(path)}`);
  // MariaDB skips the comment, and has no such indexes.
  const indexes = await ask(sql`
    select index_name, column_name /*!80013 , expression */ from information_schema.statistics where ${ofTable(path)} and non_unique = 0`);
  const readBy = (expressions: readonly string[]) =>
    columns.map(([column]) => String(column)).filter((column) => expressions.join().includes(doubling("`")(column)));
  const parts = isView
    ? await ask(sql`
    select t.table_schema, t.table_name from information_schema.tables t
    where t.table_type <> 'VIEW' and ${behindView(sql`t.table_schema`, path)}`)
    : [];
  const [[isUpdatable] = []] = isView
    ? await ask(sql`select is_updatable from information_schema.views where ${ofTable(path)}`)
    : [];
  const fixed = isUpdatable === "NO" ? "is a view that cannot be written to" : undefined;
  const hidden = isView ? incoming.find(acts) : undefined;
  const unsafe = bare && `${isView ? `may read ${bare}, which ` : ""}uses ${engine} and so cannot roll back`;
  return {
    obstacle:
      fixed ?? (hidden ? `is a view, and a change to it may cascade to ${at(hidden.child, 1)}` : unsafe || undefined),
    parts: parts.map((part) => part.map(String)),
    columns: columns.map(([column, extra, nullable, fallback, charset, dataType]) => ({
      name: String(column),
      isGenerated: /(VIRTUAL|STORED) GENERATED/.test(extra ?? ""),
      isRequired:
        nullable === "NO" && fallback === null && dataType !== "enum" && !/auto_inc|GENERATED/.test(extra ?? ""),
      setsItself: /on update/i.test(extra ?? ""),
      charset: charset ?? undefined,
    })),
    uniques: grouped(indexes).map(({ cells }) => {
      const expressions = [
        ...cells(2),
        ...columns.flatMap((row) => (cells(1).includes(String(row[0])) && row[6]) || []),
      ];
      return { columns: [...cells(1), ...readBy(expressions)], nullsMayClash: expressions.length > 0 };
    }),
    references: isView ? [] : [...incoming, ...outgoing],
    triggers: triggers.map(([trigger, table, verbs]) => ({
      title: `the trigger ${trigger} on ${table}`,
      verbs: String(verbs).split(","),
    })),
    onlyOne: (condition) => sql`${condition} LIMIT 1`,
    seesMore(verbs, checksKeys) {
      // The keys behind a view are not known, so nothing could check them afterwards.
      if (isView && !checksKeys) return sql`TRUE`;
      const triggered = sql`EXISTS (SELECT 1 FROM information_schema.triggers WHERE ${hasTrigger} AND event_manipulation REGEXP ${text(verbs.join("|"))})`;
      const acting = checksKeys ? sql` AND concat(delete_rule, update_rule) REGEXP 'CASCADE|SET'` : sql``;
      const known = incoming.filter((one) => !checksKeys || acts(one)).length;
      const keys = sql`(SELECT count(*) FROM information_schema.referential_constraints r WHERE ${isParent}${acting}) > ${known}`;
      return join(verbs.some((verb) => verb !== "INSERT") ? [triggered, keys] : [triggered], sql` OR `);
    },
  };
}

/** MariaDB's. AUTO_INCREMENT follows the values that it is given, which is as well, since ALTER TABLE would commit. */
export async function sequences(path: readonly string[], ask: Ask): Promise<Sequence[]> {
  const rows = await ask(sql`
    select column_name, column_default from information_schema.columns
    where ${ofTable(path)} and column_default like 'nextval(%' and numeric_precision is not null`);
  return rows.flatMap(([column, fallback]) => {
    const [, ...own] = /^nextval\(`((?:[^`]|``)+)`\.`((?:[^`]|``)+)`\)$/.exec(String(fallback)) ?? [];
    if (own.length === 0) return [];
    const sequence = name(...own.map((part) => part.replaceAll("``", "`")));
    const furthest = sql`(SELECT floor(max(${name(String(column))})) FROM ${name(...path)})`;
    const spelled = sequence.render({ ...standard, quoteName: doubling("`") });
    return {
      column: String(column),
      isBehind: sql`(SELECT increment >= 0 AND next_not_cached_value <= ${furthest} FROM ${sequence})`,
      // SETVAL takes only a literal, so this is the statement's text. It ignores a value that the sequence has passed.
      moveOn: sql`coalesce(concat(${text(`DO SETVAL(${spelled}, `)}, (SELECT if(increment >= 0, ${furthest}, NULL) FROM ${sequence}), ')'), 'DO 0')`,
    };
  });
}
