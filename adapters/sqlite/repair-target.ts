import { at } from "../errors.js";
import { type Ask, grouped, type Target } from "../repair.js";
import { join, name, sql, text } from "../sql.js";

/** Comments, texts and quoted names, in which a keyword is none. */
const QUOTED = /--.*|\/\*[\s\S]*?\*\/|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]/g;

const WORD = new RegExp(`${QUOTED.source}|[\\w$\\x80-\\uffff]+`, "g");

const verbOf = (trigger: string) =>
  /\b(DELETE|UPDATE|INSERT)\b/.exec(trigger.replace(QUOTED, " ").toUpperCase())?.[1] ?? "";

export async function describe(path: readonly string[], ask: Ask): Promise<Target> {
  const table = text(at(path, 1));
  const [[type, hasNoRowId] = []] = await ask(
    sql`select type, wr from pragma_table_list where schema = 'main' and name = ${table}`,
  );
  const columns = await ask(
    sql`select name, hidden > 1, "notnull" and dflt_value is null, pk, type from pragma_table_xinfo(${table})`,
  );
  const primary = columns.filter((row) => row[3] !== "0");
  const indexes = await ask(sql`
    select list.name, info.name, iif(list.partial, definition.sql, null), iif(info.cid = -2, definition.sql, null)
    from pragma_index_list(${table}) list, pragma_index_info(list.name) info left join sqlite_schema definition on definition.name = list.name
    where list."unique"`);
  // A key names its parent as it was typed, and may leave out the columns of its primary key.
  const references = await ask(sql`
    select child.name || ' ' || k.id, child.name, k."from", parent.name, c.name
    from sqlite_schema child, pragma_foreign_key_list(child.name) k, sqlite_schema parent, pragma_table_xinfo(parent.name) c
    where child.type = 'table' and parent.type = 'table' and parent.name = k."table" collate nocase
      and ${table} in (child.name, parent.name) and coalesce(c.name = k."to" collate nocase, c.pk = k.seq + 1)
    order by 1, k.seq`);
  const triggers = await ask(
    sql`select name, sql from sqlite_schema where type = 'trigger' and tbl_name = ${table} collate nocase`,
  );
  const names = columns.map(([column]) => String(column));
  const readBy = ([definition = ""]: readonly string[]) => {
    const words = definition.slice(definition.indexOf("(")).toLowerCase().match(WORD) ?? [];
    return names.filter((column) => words.some((word) => word.replace(/^["`[]|["`\]]$/g, "") === column.toLowerCase()));
  };
  const isRowId = (row: unknown) =>
    hasNoRowId === "0" && primary.length === 1 && primary[0] === row && primary[0]?.[4]?.toUpperCase() === "INTEGER";
  const place = hasNoRowId === "1" ? join(primary.map(([column]) => name(String(column)))) : sql`_rowid_`;
  return {
    obstacle:
      type === "table" ? undefined : type === "view" ? "is a view" : "is a virtual table, which may not roll back",
    columns: columns.map((row) => ({
      name: String(row[0]),
      isGenerated: row[1] === "1",
      isRequired: row[2] === "1" && !isRowId(row),
    })),
    uniques: [
      ...primary.filter(isRowId).map(([column]) => ({ columns: [String(column)] })),
      ...grouped(indexes).map(({ cells }) => ({
        columns: [...cells(1), ...readBy(cells(3))],
        deciding: readBy(cells(2)),
        nullsMayClash: cells(3).length > 0,
      })),
    ],
    references: grouped(references).map(({ first, cells }) => ({
      name: `(${cells(2).join(", ")})`,
      child: ["main", String(first[1])],
      columns: cells(2),
      parent: ["main", String(first[3])],
      parentColumns: cells(4),
    })),
    triggers: triggers.map(([trigger, code]) => ({
      title: `the trigger ${trigger} on ${at(path, 1)}`,
      verbs: [verbOf(String(code))],
    })),
    onlyOne: (condition) => sql`(${place}) = (SELECT ${place} FROM ${name(...path)} WHERE ${condition} LIMIT 1)`,
  };
}
