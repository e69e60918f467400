import type { Row } from "../contract.js";
import { standard } from "../dialect.js";
import { at, hasCode } from "../errors.js";
import { unknownTable } from "../names.js";
import { name, type Sql, sql, text } from "../sql.js";
import {
  type Check,
  type Counter,
  type ForeignKey,
  type Index,
  type ReadStructure,
  type Structure,
  type Trigger,
  traitsOf,
} from "../structure.js";
import { codeOf, quotedName, spell, type Token, tokenize } from "../tokens.js";
import { type Declared, withPartitions } from "./partitions.js";

const list = (query: Sql) => sql`(select coalesce(json_agg(entry), '[]') from (${query}) entry)`;

const namesOf = (table: Sql, numbers: Sql) => sql`array(
  select attname from unnest(${numbers}) with ordinality k(attnum, place)
  join pg_catalog.pg_attribute a on a.attrelid = ${table} and a.attnum = k.attnum order by place)`;

/** The type of the column `a`, and each domain that it is built on. */
const DOMAINS = sql`(with recursive chain(oid, depth) as (select a.atttypid, 0 union all
    select typbasetype, depth + 1 from chain join pg_catalog.pg_type t using (oid) where typtype = 'd')
  select * from chain join pg_catalog.pg_type t using (oid))`;

interface Sequence {
  path: string[];
  step: string;
  last: string;
}

interface ColumnFacts {
  name: string;
  required: boolean;
  expression: string | null;
  generated: string;
  identity: string;
  numeric: boolean;
  sequence: Sequence | null;
}

// A default may name a sequence that the column does not own, so the sequence is found from the default.
const COLUMNS = sql`
  select attname as name, attnotnull or exists (select from ${DOMAINS} t where typnotnull) as required,
    e.expression, attgenerated as generated, attidentity as identity,
    (select typcategory = 'N' from pg_catalog.pg_type where oid = a.atttypid) as numeric,
    (select json_build_object('path', array[sn.nspname, sc.relname], 'step', seqincrement::text,
        'last', (case when seqincrement > 0 then seqmax else seqmin end)::text)
      from pg_catalog.pg_sequence s join pg_catalog.pg_class sc on sc.oid = s.seqrelid
      join pg_catalog.pg_namespace sn on sn.oid = sc.relnamespace
      where s.seqrelid in (
        select objid from pg_catalog.pg_depend where classid = 'pg_class'::regclass and refclassid = 'pg_class'::regclass
          and refobjid = c.oid and refobjsubid = a.attnum and deptype = 'i'
        union all
        select refobjid from pg_catalog.pg_depend where classid = 'pg_attrdef'::regclass and objid = d.oid
          and refclassid = 'pg_class'::regclass and e.expression ~ '^[(]*nextval[(]''.*''::regclass[)]+(::[a-z]+)?$')
      limit 1) as sequence
  from pg_catalog.pg_attribute a left join pg_catalog.pg_attrdef d on d.adrelid = c.oid and d.adnum = a.attnum,
    lateral (select coalesce(pg_get_expr(d.adbin, c.oid), (select pg_get_expr(typdefaultbin, 0) from ${DOMAINS} t
      where typdefaultbin is not null order by depth limit 1))) e(expression)
  where a.attrelid = c.oid and attnum > 0 and not attisdropped order by attnum`;

interface Timing {
  deferrable: boolean | null;
  deferred: boolean | null;
}

interface IndexFacts extends Timing {
  kind: Index["kind"];
  method: string;
  valid: boolean;
  predicate: string | null;
  nullsAlike: boolean | null;
  parts: { expression: string; option: number | null; operators: string | null; collation: string | null }[];
}

// Columns past the last option are those of INCLUDE. An exclusion constraint is read as a check.
const INDEXES = sql`
  select case when indisprimary then 'primary_key' when indisunique then 'unique' else 'index' end as kind,
    amname as method, indisvalid as valid, pg_get_expr(indpred, c.oid) as predicate,
    to_json(i) -> 'indnullsnotdistinct' as "nullsAlike", condeferrable as deferrable, condeferred as deferred,
    ${list(sql`select pg_get_indexdef(indexrelid, n + 1, false) as expression, indoption[n] as option,
      (select opcname from pg_catalog.pg_opclass where oid = indclass[n] and not opcdefault) as operators,
      (select collname from pg_catalog.pg_collation where oid = indcollation[n] and collname <> 'default') as collation
      from generate_series(0, indnatts - 1) n order by n`)} as parts
  from pg_catalog.pg_index i join pg_catalog.pg_class ic on ic.oid = indexrelid join pg_catalog.pg_am am on am.oid = ic.relam
  left join pg_catalog.pg_constraint k on k.conindid = indexrelid and k.conrelid = c.oid and contype in ('p', 'u')
  where indrelid = c.oid and (indisunique or not indisexclusion) order by ic.relname`;

interface ForeignKeyFacts extends Timing, Pick<ForeignKey, "columns" | "target" | "targetColumns"> {
  definition: string;
  valid: boolean;
  disabled: boolean;
  full: boolean;
  onDelete: string;
  onUpdate: string;
}

// A key to a partitioned table has a hidden copy for each partition. DISABLE TRIGGER ALL switches a key off.
const FOREIGN_KEYS = sql`
  select ${namesOf(sql`conrelid`, sql`conkey`)} as columns, array[tn.nspname, t.relname] as target,
    ${namesOf(sql`confrelid`, sql`confkey`)} as "targetColumns", confdeltype as "onDelete", confupdtype as "onUpdate",
    convalidated as valid, condeferrable as deferrable, condeferred as deferred, confmatchtype = 'f' as full,
    pg_get_constraintdef(k.oid) as definition,
    exists (select from pg_catalog.pg_trigger where tgconstraint = k.oid and tgenabled in ('D', 'R')) as disabled
  from pg_catalog.pg_constraint k join pg_catalog.pg_class t on t.oid = confrelid
  join pg_catalog.pg_namespace tn on tn.oid = t.relnamespace
  where conrelid = c.oid and contype = 'f'
    and not exists (select from pg_catalog.pg_constraint p where p.oid = k.conparentid and p.conrelid = c.oid)
  order by conname`;

interface CheckFacts {
  expression: string;
  valid: boolean;
  /** The column whose domain has the check. */
  value: string | null;
}

const CHECKS = sql`
  select coalesce(pg_get_expr(conbin, c.oid), pg_get_constraintdef(k.oid)) as expression, convalidated as valid, null as value
  from pg_catalog.pg_constraint k where conrelid = c.oid and contype in ('c', 'x')
  union all
  select pg_get_expr(conbin, 0), convalidated, attname::text from pg_catalog.pg_attribute a, lateral ${DOMAINS} t
  join pg_catalog.pg_constraint k on contypid = t.oid and contype = 'c' where a.attrelid = c.oid and attnum > 0
  order by 1`;

interface TriggerFacts {
  name: string;
  type: number;
  enabled: string;
  definition: string;
  code: string;
}

const TRIGGERS = sql`
  select tgname as name, tgtype as type, tgenabled as enabled, pg_get_triggerdef(t.oid) as definition,
    concat_ws(' ', ${namesOf(sql`tgrelid`, sql`tgattr::int2[]`)}, prosrc, encode(tgargs, 'escape')) as code
  from pg_catalog.pg_trigger t join pg_catalog.pg_proc p on p.oid = tgfoid
  where tgrelid = c.oid and (not tgisinternal or tgconstraint = 0) order by tgname`;

interface Facts {
  kind: string;
  columns: ColumnFacts[];
  indexes: IndexFacts[];
  keys: ForeignKeyFacts[];
  checks: CheckFacts[];
  triggers: TriggerFacts[];
}

const factsQuery = (condition: Sql) => sql`
  select json_build_object('kind', c.relkind, 'columns', ${list(COLUMNS)}, 'indexes', ${list(INDEXES)},
    'keys', ${list(FOREIGN_KEYS)}, 'checks', ${list(CHECKS)}, 'triggers', ${list(TRIGGERS)})
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where ${condition} order by c.relname`;

const isPartitionOf = (table: Sql) => sql`c.relkind <> 'p' and c.oid in (
  with recursive parts(id) as (select ${text(table.render(standard))}::regclass::oid
    union all select inhrelid from parts join pg_catalog.pg_inherits on inhparent = id)
  select id from parts)`;

const timingOf = ({ deferrable, deferred }: Timing) => traitsOf({ deferrable, "initially deferred": deferred });

const [DESCENDING, NULLS_FIRST] = [1, 2];

function indexOf(facts: IndexFacts): Index {
  const { kind, method, valid, predicate, nullsAlike, parts } = facts;
  const keys = parts.filter(({ option }) => option !== null);
  const included = parts.filter(({ option }) => option === null).map(({ expression }) => expression);
  return {
    kind,
    parts: keys.map(({ expression, option }) => ({ expression, isDescending: (Number(option) & DESCENDING) !== 0 })),
    where: predicate ?? undefined,
    method: method === "btree" ? undefined : method,
    traits: [...traitsOf({ invalid: !valid, "nulls not distinct": nullsAlike }), ...timingOf(facts)],
    ownTraits: [
      ...keys.flatMap(({ option, operators, collation }, place) =>
        traitsOf({
          "nulls first": option === NULLS_FIRST,
          "nulls last": option === DESCENDING,
          [`${operators}`]: operators,
          [`collate ${collation}`]: collation,
        }).map((trait) => (keys.length > 1 ? `${trait} in part ${place + 1}` : trait)),
      ),
      ...(included.length > 0 ? [`include (${included.sort().join(", ")})`] : []),
    ],
  };
}

const ACTIONS: Record<string, string> = { r: "restrict", c: "cascade", n: "set null", d: "set default" };

const foreignKeyOf = (key: ForeignKeyFacts): ForeignKey => ({
  columns: key.columns,
  target: key.target,
  targetColumns: key.targetColumns,
  onDelete: (ACTIONS[key.onDelete] ?? "no action") + (/ON DELETE SET \w+( \(.*\))/s.exec(key.definition)?.[1] ?? ""),
  onUpdate: ACTIONS[key.onUpdate] ?? "no action",
  traits: [
    ...traitsOf({ "not valid": !key.valid, disabled: key.disabled, "match full": key.full && key.columns.length > 1 }),
    ...timingOf(key),
  ],
});

const withValue = (tokens: readonly Token[], column: string): Token[] =>
  tokens.map((token) =>
    codeOf(token) === "value"
      ? { ...token, kind: "name", value: column }
      : { ...token, items: withValue(token.items, column) },
  );

const checkOf = ({ expression, valid, value }: CheckFacts): Check => ({
  expression: value === null ? expression : spell(withValue(tokenize(expression), value)),
  traits: traitsOf({ "not valid": !valid }),
});

/** The bits of `tgtype`. */
const [EACH_ROW, BEFORE, INSTEAD] = [1, 2, 64];
const EVENTS = { insert: 4, delete: 8, update: 16, truncate: 32 };

const triggersOf = ({ name, type, enabled, definition, code }: TriggerFacts): Trigger[] =>
  Object.entries(EVENTS)
    .filter(([, bit]) => type & bit)
    .map(([event]) => ({
      name,
      timing: type & BEFORE ? "before" : type & INSTEAD ? "instead of" : "after",
      event,
      body: `${/ WHEN \(.*\) EXECUTE /s.exec(definition)?.[0] ?? ""}${code}`,
      traits: traitsOf({ disabled: enabled === "D", "only on replicas": enabled === "R" }),
      ownTraits: traitsOf({ "for each statement": !(type & EACH_ROW), "also on replicas": enabled === "A" }),
    }));

/** Only the sequence itself tells where `restart` has put it. Nothing if the login may not read it. */
async function positionOf(ask: (query: Sql) => Promise<Row[]>, sequence: Sequence): Promise<Counter["position"]> {
  try {
    const [value, isCalled] = at(await ask(sql`select last_value, is_called from ${name(...sequence.path)}`), 0);
    const step = BigInt(sequence.step);
    return { next: BigInt(String(value)) + (isCalled === "t" ? step : 0n), step, last: BigInt(sequence.last) };
  } catch (error) {
    if (hasCode(error, "ACCESS_DENIED")) return undefined;
    throw error;
  }
}

const declaredBy = (facts: Facts): Declared => ({
  columns: facts.columns.map(({ name, required }) => ({ name, isRequired: required })),
  indexes: facts.indexes.map(indexOf),
  foreignKeys: facts.keys.map(foreignKeyOf),
  checks: facts.checks.map(checkOf),
  triggers: facts.triggers.flatMap(triggersOf),
});

export const readStructure: ReadStructure = async (path, ask) => {
  const [schema, table] = [at(path, -2), at(path, -1)];
  const [found] = await ask(factsQuery(sql`n.nspname = ${text(schema)} and c.relname = ${text(table)}`));
  if (!found) throw unknownTable("The server", path, "");
  const facts: Facts = JSON.parse(String(found[0]));
  const [columns, unseen] = [[], []] as [Structure["columns"][number][], Structure["unseen"][number][]];
  for (const { name, required, expression, generated, identity, numeric, sequence } of facts.columns) {
    const column = { name, isRequired: required };
    if (generated) {
      const ownTraits = [generated === "s" ? "stored" : "virtual"];
      columns.push({ ...column, generated: { expression: String(expression), ownTraits } });
    } else if ((sequence && numeric) || identity) {
      // A partition's identity is its parent's.
      const position = sequence ? await positionOf(ask, sequence) : undefined;
      const ownTraits = traitsOf({
        always: identity === "a",
        [`by ${sequence?.step}`]: sequence && sequence.step !== "1",
      });
      columns.push({ ...column, counter: { position, ownTraits } });
      if (position || !sequence) continue;
      const detail = `This login may not read the sequence ${sequence.path.map(quotedName).join(".")}. Grant it SELECT on the sequence.`;
      unseen.push({ kind: "sequence", column: name, detail });
    } else columns.push({ ...column, default: expression ?? undefined });
  }
  const partitions = facts.kind === "p" ? await ask(factsQuery(isPartitionOf(name(schema, table)))) : [];
  return {
    language: "postgresql",
    form: facts.kind === "v" ? "view" : facts.kind === "m" ? "materialized view" : "table",
    from: name(schema, table),
    ...withPartitions(
      { ...declaredBy(facts), columns },
      partitions.map(([json]) => declaredBy(JSON.parse(String(json)))),
    ),
    unseen,
  };
};
