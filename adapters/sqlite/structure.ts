import type { Row } from "../contract.js";
import { at } from "../errors.js";
import { name, type Sql, sql, text } from "../sql.js";
import {
  type DeclaredColumn,
  type ForeignKey,
  type Index,
  NOTHING_DECLARED,
  type ReadStructure,
  type Trigger,
  traitsOf,
} from "../structure.js";
import {
  after,
  bracketsAfter,
  codeOf,
  firstList,
  hasWords,
  indexOfWords,
  quotedName,
  quotedText,
  spell,
  type Token,
  tokenize,
} from "../tokens.js";

// The pragmas leave out checks, expressions and triggers, which are read from the statements that made them.

type Ask = (query: Sql) => Promise<Row[]>;
type Clause = readonly Token[];

const read = (code: unknown) => tokenize(String(code ?? ""), { hasBracketedNames: true });

async function indexesOf(ask: Ask, table: Sql): Promise<Index[]> {
  const rows = await ask(sql`
    select list."unique", list.origin, (select sql from sqlite_schema where type = 'index' and name = list.name),
      json_group_array(json_array(info.name, info."desc", lower(info.coll)) order by info.seqno)
    from pragma_index_list(${table}) list, pragma_index_xinfo(list.name) info where info.key group by list.name`);
  return rows.map(([unique, origin, code, described]) => {
    const statement = read(code);
    const where = after(statement, "where");
    const parts: [column: string | null, descending: number, collation: string][] = JSON.parse(String(described));
    const written = (place: number) =>
      spell(at(firstList(statement), place).filter((token) => !["asc", "desc"].includes(codeOf(token))));
    return {
      kind: origin === "pk" ? "primary_key" : unique === "1" ? "unique" : "index",
      parts: parts.map(([column, descending], place) => ({
        expression: column === null ? written(place) : quotedName(column),
        isDescending: descending === 1,
      })),
      where: where && spell(where),
      ownTraits: parts.flatMap(([, , collation], place) =>
        collation === "binary" ? [] : `collate ${collation} in part ${place + 1}`,
      ),
    };
  });
}

/** The pragma numbers the keys from the last that was declared. One that names no target columns means the primary key. */
async function foreignKeysOf(ask: Ask, table: Sql, clauses: readonly Clause[]): Promise<ForeignKey[]> {
  const rows = await ask(sql`
    select coalesce((select name from sqlite_schema where type = 'table' and name = key."table" collate nocase), key."table"),
      json_group_array("from" order by seq),
      json_group_array(coalesce((select name from pragma_table_info(key."table")
        where iif(key."to" is null, pk = key.seq + 1, name = key."to" collate nocase)), key."to", '') order by seq),
      lower(on_delete), lower(on_update)
    from pragma_foreign_key_list(${table}) key group by id order by id desc`);
  const declarations = clauses.flatMap((clause) =>
    clause.flatMap((token, index) => (codeOf(token) === "references" ? [clause.slice(index)] : [])),
  );
  return rows.map(([target, columns, targetColumns, onDelete, onUpdate], index) => {
    const declared = declarations[index] ?? [];
    const isDeferred = hasWords(declared, "deferrable initially deferred") && !hasWords(declared, "not deferrable");
    return {
      columns: JSON.parse(String(columns)),
      target: ["main", String(target)],
      targetColumns: JSON.parse(String(targetColumns)),
      onDelete: String(onDelete),
      onUpdate: String(onUpdate),
      traits: traitsOf({ deferrable: isDeferred, "initially deferred": isDeferred }),
    };
  });
}

function triggerOf([name, , code]: Row): Trigger {
  const statement = read(code);
  const head = statement.slice(0, indexOfWords(statement, "on"));
  const eventAt = head.findIndex((token) => ["insert", "update", "delete"].includes(codeOf(token)));
  const last = codeOf(head[eventAt - 1]);
  return {
    name: String(name),
    timing: last === "after" ? last : last === "of" ? "instead of" : "before",
    event: codeOf(head[eventAt]),
    body: spell([...head.slice(eventAt + 1), ...statement.slice(head.length + 2)]),
  };
}

/** A default that is only a name is taken as text. */
function defaultOf(code: string): string {
  const tokens = read(code);
  const [first] = tokens;
  const isKeyword = /^(null|true|false|current_\w+|0x.*)$/.test(codeOf(first));
  const isName = tokens.length === 1 && (first?.kind === "name" || (first?.kind === "word" && !isKeyword));
  return isName ? quotedText(first.value) : spell(tokens);
}

export const readStructure: ReadStructure = async (path, ask) => {
  const table = text(at(path, 1));
  const objects = await ask(sql`select name, type, sql from sqlite_schema where tbl_name = ${table} collate nocase`);
  const [, type, code] = objects.find(([, type]) => type === "table" || type === "view") ?? [];
  const triggers = objects.filter(([, type]) => type === "trigger").map(triggerOf);
  const blank = { ...NOTHING_DECLARED, language: "sqlite", from: name(...path), triggers };
  if (type === "view") return { ...blank, form: "view" };

  const clauses = firstList(read(code));
  const indexes = await indexesOf(ask, table);
  const declared = await ask(sql`
    select name, "notnull", dflt_value, pk, hidden, cid from pragma_table_xinfo(${table}) where hidden <> 1`);
  // A primary key with no index of its own is the row id, whose next value is always past the last.
  const rowId = indexes.some(({ kind }) => kind === "primary_key") ? undefined : declared.find((row) => row[3] === "1");
  const isAskedFor = clauses.some((clause) => hasWords([...clause, ...firstList(clause).flat()], "autoincrement"));
  const columns = declared.map((row): DeclaredColumn => {
    const [column, notNull, value, , hidden, place] = row;
    const [generated] = hidden === "0" ? [] : bracketsAfter(clauses[Number(place)] ?? [], "as");
    return {
      name: String(column),
      isRequired: notNull === "1" || row === rowId,
      default: value ? defaultOf(value) : undefined,
      generated: generated && { expression: spell(generated), ownTraits: [hidden === "3" ? "stored" : "virtual"] },
      counter:
        row === rowId ? { isImplied: !isAskedFor, ownTraits: traitsOf({ autoincrement: isAskedFor }) } : undefined,
    };
  });
  const byRowId: Index[] = rowId
    ? [{ kind: "primary_key", parts: [{ expression: quotedName(String(rowId[0])) }] }]
    : [];
  return {
    ...blank,
    form: "table",
    columns,
    indexes: [...byRowId, ...indexes],
    foreignKeys: await foreignKeysOf(ask, table, clauses),
    checks: clauses.flatMap((clause) => bracketsAfter(clause, "check")).map((one) => ({ expression: spell(one) })),
  };
};
