import { standard } from "../dialect.js";
import { at } from "../errors.js";
import type { Ask, Reference, Sequence, Target, Trigger, Unique } from "../repair.js";
import { keyword, name, type Sql, sql, text } from "../sql.js";

const oidOf = (path: readonly string[]) => sql`${text(name(...path.slice(-2)).render(standard))}::regclass`;

/** The table, its partitions and heirs, and what a view reads. */
const tree = (path: readonly string[]) => sql`
  with recursive tree(id, is_behind_view) as (
    select ${oidOf(path)}::oid, false
    union select part, is_behind_view or is_view from tree join (
      select inhparent, inhrelid, false from pg_inherits union all
      select ev_class, refobjid, true from pg_rewrite r join pg_depend on objid = r.oid and refobjid <> ev_class
      where rulename = '_RETURN' and classid = 'pg_rewrite'::regclass and refclassid = 'pg_class'::regclass
    ) parts(whole, part, is_view) on whole = id)`;

const pathOf = (oid: Sql) =>
  sql`(select array[nspname, relname] from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = ${oid})`;
const namesOf = (
  table: Sql,
  numbers: Sql,
) => sql`array(select attname from unnest(${numbers}) with ordinality u(number, place)
  join pg_attribute on attrelid = ${table} and attnum = number order by place)`;
const ruleOf = (code: Sql) =>
  sql`case ${code} when 'c' then 'CASCADE' when 'n' then 'SET NULL' when 'd' then 'SET DEFAULT' end`;
/** Before release 15, an UPDATE that moves a parent to another partition sets off the rule for DELETE. */
const MOVING_RULE = sql`case when current_setting('server_version_num')::int < 150000
  and confrelid in (select partrelid from pg_partitioned_table) then ${ruleOf(sql`confdeltype`)} end`;
/** The numbers of the columns in an index's expression. */
const readBy = (expression: Sql) =>
  sql`array(select (regexp_matches(${expression}::text, ':varattno ([0-9]+)', 'g'))[1]::int2)`;

/** A query's rows as objects. `to_jsonb(row) ->> 'column'` reads what older servers lack. */
async function objects<T>(ask: Ask, query: Sql): Promise<T[]> {
  const rows = await ask(sql`select json_strip_nulls(to_json(found))::text from (${query}) found`);
  return rows.map(([json]) => JSON.parse(String(json)));
}

type Constraint = Reference & {
  isFrom: boolean;
  isTo: boolean;
  isCopy: boolean;
  isBehindView: boolean;
  definition: string;
  comment?: string;
};

// Partitions have copies of a key.
const constraints = (path: readonly string[]) => sql`${tree(path)},
  keys as (select k.oid as id, k.*, coalesce(to_jsonb(k) ->> 'conparentid', '0') as copy_of,
      conrelid in (select id from tree where not is_behind_view) as is_from, confrelid in (select id from tree) as is_to
    from pg_constraint k where contype = 'f' and not (condeferrable and confdeltype = 'a' and confupdtype = 'a'))
  select conname as name, ${pathOf(sql`conrelid`)} as child, ${namesOf(sql`conrelid`, sql`conkey`)} as columns,
    ${pathOf(sql`confrelid`)} as parent, ${namesOf(sql`confrelid`, sql`confkey`)} as "parentColumns",
    ${ruleOf(sql`confdeltype`)} as "onDelete", coalesce(${ruleOf(sql`confupdtype`)}, ${MOVING_RULE}) as "onUpdate", is_from as "isFrom", is_to as "isTo",
    copy_of <> '0' as "isCopy", confrelid in (select id from tree where is_behind_view) as "isBehindView",
    pg_get_constraintdef(id) as definition, obj_description(id, 'pg_constraint') as comment
  from keys where (is_from or is_to) and copy_of not in (select id::text from keys where is_from or is_to) order by id`;

function referenceOf(found: Constraint, path: readonly string[]): Reference {
  const { columns, parentColumns, onDelete, onUpdate, comment } = found;
  const [table, constraint] = [name(...found.child), name(found.name)];
  // The definition leaves out a schema on this session's search path.
  const definition = found.definition.replace(
    /^(FOREIGN KEY \((?:"[^"]*"|[^")])*\) REFERENCES )(?:"[^"]*"|[^"(])*/,
    (_, start) => start + name(...found.parent).render(standard),
  );
  const commented =
    comment === undefined ? sql`` : sql`; COMMENT ON CONSTRAINT ${constraint} ON ${table} IS ${text(comment)}`;
  const suspension = {
    before: sql`ALTER TABLE ${table} DROP CONSTRAINT ${constraint}`,
    after: sql`ALTER TABLE ${table} ADD CONSTRAINT ${constraint} ${keyword(definition)}${commented}`,
  };
  return {
    ...{ name: found.name, columns, parentColumns, onDelete, onUpdate },
    child: found.isFrom ? path.slice(-2) : found.child,
    parent: found.isTo ? path.slice(-2) : found.parent,
    suspension: found.isCopy ? undefined : suspension,
  };
}

// An UPDATE that moves a row to another partition is a DELETE and an INSERT. On a view, and for an INSERT into a table
// with heirs, a trigger or rule may be what puts the row in its place.
const triggers = (path: readonly string[]) => sql`${tree(path)}
  select kind, name, ${pathOf(sql`id`)} as "table", enabled = 'A' as "isAlways",
    case when relispartition then array['DELETE', 'UPDATE', 'INSERT'] else verbs end as verbs,
    relkind = 'v' or (relkind = 'r' and relhassubclass and 'INSERT' = any(verbs)) as "isNeeded"
  from (select 'TRIGGER', tgname, tgrelid, tgenabled, array_remove(array[case when tgtype & 4 > 0 then 'INSERT' end,
      case when tgtype & 8 > 0 then 'DELETE' end, case when tgtype & 16 > 0 then 'UPDATE' end], null)
    from pg_trigger where not tgisinternal or (tgconstraint = 0 and tgconstrrelid = 0)
    union all select 'RULE', rulename, ev_class, ev_enabled,
      array[case ev_type when '2' then 'UPDATE' when '3' then 'INSERT' else 'DELETE' end]
    from pg_rewrite where ev_type <> '1') acting(kind, name, id, enabled, verbs)
  join pg_class c on c.oid = id where id in (select id from tree) and enabled in ('O', 'A') order by id, name`;

type Acting = { kind: string; name: string; table: string[]; verbs: string[]; isAlways: boolean; isNeeded: boolean };

function triggerOf(found: Acting): Trigger {
  const alter = (action: Sql) =>
    sql`ALTER TABLE ONLY ${name(...found.table)} ${action} ${keyword(found.kind)} ${name(found.name)}`;
  const suspension = { before: alter(sql`DISABLE`), after: alter(found.isAlways ? sql`ENABLE ALWAYS` : sql`ENABLE`) };
  return {
    title: `the ${found.kind.toLowerCase()} ${found.name} on ${found.table.join(".")}`,
    verbs: found.verbs,
    suspension: found.isNeeded ? undefined : suspension,
  };
}

const uniques = (path: readonly string[]) => sql`${tree(path)}
  select distinct ${namesOf(sql`indrelid`, sql`(indkey::int2[])[0:cardinality(indoption::int2[]) - 1] || ${readBy(sql`indexprs`)}`)} as columns,
    ${namesOf(sql`indrelid`, readBy(sql`indpred`))} as deciding,
    indexprs is not null or (to_jsonb(i) ->> 'indnullsnotdistinct')::boolean as "nullsMayClash"
  from pg_index i where indrelid in (select id from tree) and indisunique and indimmediate`;

type Attribute = { name: string; isGenerated: boolean; isRequired: boolean; isIdentity: boolean; charset?: string };

const attributes = (path: readonly string[]) => sql`
  select attname as name, coalesce(to_jsonb(a) ->> 'attgenerated', '') <> '' as "isGenerated", attidentity = 'a' as "isIdentity",
    (attnotnull or typnotnull) and not atthasdef and attidentity = '' and typdefault is null as "isRequired",
    nullif(nullif(current_setting('server_encoding'), 'UTF8'), 'SQL_ASCII') as charset
  from pg_attribute a join pg_type t on t.oid = atttypid where attrelid = ${oidOf(path)} and attnum > 0 and not attisdropped`;

const obstacles = (path: readonly string[]) => sql`${tree(path)}
  select case relkind when 'm' then 'is or reads a materialized view' else 'is or has a foreign table, which may not roll back' end
  from tree join pg_class c on c.oid = id where relkind in ('m', 'f')
  union all select 'is a view that cannot be written to' where pg_relation_is_updatable(${oidOf(path)}, true) = 0`;

const parts = (path: readonly string[]) =>
  sql`${tree(path)} select distinct ${pathOf(sql`id`)} as path from tree where id <> ${oidOf(path)}`;

export async function describe(path: readonly string[], ask: Ask): Promise<Target> {
  const table = name(...path.slice(-2));
  const keys = await objects<Constraint>(ask, constraints(path));
  const hidden = keys.find((key) => key.isBehindView && (key.onDelete ?? key.onUpdate));
  const [[obstacle] = []] = await ask(obstacles(path));
  const columns = (await objects<Attribute>(ask, attributes(path))).map((column) => {
    const generated = (when: Sql) => sql`ALTER TABLE ${table} ALTER ${name(column.name)} SET GENERATED ${when}`;
    const suspension = { before: generated(sql`BY DEFAULT`), after: generated(sql`ALWAYS`) };
    return column.isIdentity ? { ...column, suspension } : column;
  });
  return {
    obstacle: hidden ? `is a view, and a change to it may cascade to ${at(hidden.child, 1)}` : (obstacle ?? undefined),
    parts: (await objects<{ path: string[] }>(ask, parts(path))).map((part) => part.path),
    columns,
    uniques: await objects<Unique>(ask, uniques(path)),
    references: keys.filter((key) => !key.isBehindView).map((key) => referenceOf(key, path)),
    triggers: (await objects<Acting>(ask, triggers(path))).map(triggerOf),
    // Each partition numbers its own rows.
    onlyOne: (condition) => sql`(tableoid, ctid) = (SELECT tableoid, ctid FROM ${table} WHERE ${condition} LIMIT 1)`,
  };
}

/** Those of identity columns, and those that a default calls, whether or not the column owns them. */
export async function sequences(path: readonly string[], ask: Ask): Promise<Sequence[]> {
  const found = await objects<{ column: string; path: string[]; rises: boolean }>(
    ask,
    sql`select attname as "column", ${pathOf(sql`seqrelid`)} as path, seqincrement > 0 as rises
    from (select refobjsubid, objid from pg_depend where refobjid = ${oidOf(path)} and classid = 'pg_class'::regclass and deptype = 'i'
      union select adnum, refobjid from pg_attrdef d join pg_depend on objid = d.oid and classid = 'pg_attrdef'::regclass
      where adrelid = ${oidOf(path)} and pg_get_expr(adbin, adrelid) ~ '^[(]?nextval[(].*::regclass[)]([)]::[a-z]+)?$') used(number, id)
    join pg_sequence on seqrelid = id join pg_attribute on attrelid = ${oidOf(path)} and attnum = number
    join pg_type t on t.oid = atttypid where typcategory = 'N' and not seqcycle`,
  );
  return found.map(({ column, path: own, rises }) => {
    const [sequence, last, past] = [name(...own), rises ? sql`max` : sql`min`, rises ? sql`>` : sql`<`];
    const furthest = sql`(SELECT ${last}(${name(column)}) FROM ${name(...path.slice(-2))})::bigint`;
    const isBehind = sql`(SELECT used ${past} last_value OR (used = last_value AND NOT is_called) FROM ${sequence}, (SELECT ${furthest}) found(used))`;
    return {
      column,
      isBehind,
      moveOn: sql`SELECT setval(${text(sequence.render(standard))}, ${furthest}) WHERE ${isBehind}`,
    };
  });
}
