import { isDeepStrictEqual } from "node:util";
import type { Row } from "../contract.js";
import { at, hasCode } from "../errors.js";
import { name, type Sql, sql, text } from "../sql.js";
import {
  type Check,
  type DeclaredColumn,
  type ForeignKey,
  type Index,
  type IndexPart,
  NOTHING_DECLARED,
  type Structure,
  traitsOf,
} from "../structure.js";
import {
  actionIn,
  after,
  bracketsAfter,
  codeOf,
  firstList,
  hasWords,
  namesIn,
  quotedName,
  spell,
  splitAt,
  type Token,
  tokenize,
} from "../tokens.js";

// SHOW CREATE TABLE is read in place of information_schema, where MySQL caches AUTO_INCREMENT for a day and MariaDB
// hides constraints from a login that may only read.

type Ask = (query: Sql) => Promise<Row[]>;
type Clause = readonly Token[];

/** Without the character sets that the server writes before each text. */
const withoutCharsets = (tokens: Clause): Token[] =>
  tokens.flatMap((token, index) => {
    const isCharset = (place: number) => /^_\w+$/.test(codeOf(tokens[place])) && tokens[place + 1]?.kind === "text";
    if (isCharset(index)) return [];
    const { followsSpace } = isCharset(index - 1) ? at(tokens, index - 1) : token;
    return { ...token, followsSpace, items: withoutCharsets(token.items) };
  });

const read = (code: unknown) => withoutCharsets(tokenize(String(code), { hasBackslashes: true }));

/** The value after some keywords. The server puts any that has a space in brackets. */
function valueAfter(clause: Clause, phrase: string): string | undefined {
  const rest = after(clause, phrase);
  const end = rest?.findIndex(({ followsSpace }, index) => index > 0 && followsSpace) ?? -1;
  return rest && spell(end < 0 ? rest : rest.slice(0, end));
}

function columnOf([column, ...clause]: Clause, next: bigint | undefined): DeclaredColumn {
  const [generated] = bracketsAfter(clause, "as");
  const ownTraits = [hasWords(clause, "stored") ? "stored" : "virtual"];
  const value = valueAfter(clause, "default");
  const isCounted = hasWords(clause, "auto_increment") || /^nextval\(/i.test(value ?? "");
  return {
    name: column?.value ?? "",
    isRequired: hasWords(clause, "not null"),
    default: isCounted ? undefined : value,
    onUpdate: valueAfter(clause, "on update"),
    generated: generated && { expression: spell(generated), ownTraits },
    counter: isCounted ? { position: next === undefined || value ? undefined : { next, step: 1n } } : undefined,
  };
}

function partOf(part: Clause): IndexPart {
  const [first, second] = part;
  const prefix = second?.kind === "group" ? Number(second.items[0]?.value) : undefined;
  const expression = first?.kind === "group" ? spell(first.items) : quotedName(first?.value ?? "");
  return { expression, prefix, isDescending: hasWords(part.slice(1), "desc") };
}

type NamedKey = ForeignKey & { readonly name: string };

function foreignKeyOf(clause: Clause, schema: string): NamedKey {
  const target = after(clause, "references") ?? [];
  const columnsAt = target.findIndex(({ kind }) => kind === "group");
  // RESTRICT is another name for NO ACTION here.
  const action = (event: string) => actionIn(clause, event).replace("restrict", "no action");
  return {
    name: clause[1]?.value ?? "",
    columns: namesIn(firstList(clause)),
    target: [schema, ...namesIn(splitAt(target.slice(0, columnsAt), "."))].slice(-2),
    targetColumns: namesIn(firstList(target)),
    onDelete: action("delete"),
    onUpdate: action("update"),
  };
}

function indexOf(clause: Clause, keys: readonly NamedKey[]): Index {
  const type = codeOf(clause[0]);
  const list = firstList(clause);
  const key = keys.find(({ columns }) => type === "key" && isDeepStrictEqual(columns, namesIn(list)));
  // The server names an index of its own making after the constraint, or after the first column.
  const own = clause[1]?.value ?? "";
  const isImplied = own === key?.name || [own, own.replace(/_\d+$/, "")].includes(key?.columns[0] ?? "");
  return {
    kind: type === "primary" ? "primary_key" : type === "unique" ? "unique" : "index",
    parts: list.map(partOf),
    method: ["fulltext", "spatial", "vector"].includes(type) ? type : undefined,
    traits: traitsOf({ invisible: hasWords(clause, "invisible") || hasWords(clause, "ignored") }),
    forForeignKey: key && (isImplied ? "implied" : "declared"),
  };
}

/** MariaDB's JSON type is text with a check. */
const isJsonType = ([column, type]: Clause, { expression }: Check) =>
  codeOf(type) === "longtext" && expression === `json_valid(${quotedName(column?.value ?? "")})`;

const checksOf = (clause: Clause): Check[] =>
  bracketsAfter(clause, "check")
    .map((tokens) => ({ expression: spell(tokens), traits: traitsOf({ disabled: hasWords(clause, "not enforced") }) }))
    .filter((check) => !isJsonType(clause, check));

/** Whether a line of SHOW GRANTS is about triggers on this table. A database's name in it may be a LIKE pattern. */
function concernsTriggers(line: Clause, schema: string, table: string): boolean {
  const [database, , object] = after(line, "on") ?? [];
  const rights = line.slice(0, line.indexOf(database as Token));
  const wildcards: Record<string, string> = { "%": ".*", _: "." };
  const pattern = database?.value.replace(/\\?(.)/gs, (all, one) => wildcards[all] ?? one.replace(/\W/, "\\$&"));
  const isCovered =
    codeOf(object) === "*"
      ? codeOf(database) === "*" || new RegExp(`^${pattern}$`, "s").test(schema)
      : database?.value === schema && object?.value === table;
  return isCovered && (hasWords(rights, "trigger") || hasWords(rights, "all privileges"));
}

/** The catalog lists no trigger to a login that lacks the TRIGGER right, and does not say so. */
async function triggersOf(ask: Ask, schema: string, table: string): Promise<Pick<Structure, "triggers" | "unseen">> {
  const rows = await ask(sql`
    select trigger_name, lower(action_timing), lower(event_manipulation), action_statement from information_schema.triggers
    where event_object_schema = ${text(schema)} and event_object_table = ${text(table)} order by action_order`);
  const triggers = rows.map(([name, timing, event, body]) => ({
    name: String(name),
    timing: String(timing),
    event: String(event),
    body: body || undefined,
  }));
  if (triggers.length > 0) return { triggers, unseen: [] };
  const lines = (await ask(sql`show grants`)).map(([line]) => read(line));
  const verbs = lines.filter((line) => concernsTriggers(line, schema, table)).map(([verb]) => codeOf(verb));
  const detail = "This login cannot see triggers. Grant it TRIGGER.";
  return {
    triggers,
    unseen: verbs.includes("grant") && !verbs.includes("revoke") ? [] : [{ kind: "trigger", detail }],
  };
}

export async function readStructure(path: readonly string[], ask: Ask, version: string): Promise<Structure> {
  const [schema, table] = [at(path, 0), at(path, 1)];
  const language = /mariadb/i.test(version) ? "mariadb" : "mysql";
  const blank = { ...NOTHING_DECLARED, language, form: "table", from: name(...path) } as const;
  const [[type] = []] = await ask(sql`
    select table_type from information_schema.tables where table_schema = ${text(schema)} and table_name = ${text(table)}`);
  if (type?.endsWith("VIEW")) return { ...blank, form: "view" };
  const shown = await ask(
    sql`/*M! set statement sql_mode = '', sql_quote_show_create = 1 for */ show create table ${blank.from}`,
  ).catch((error) => (hasCode(error, "ACCESS_DENIED") ? undefined : Promise.reject(error)));
  if (!shown) {
    const detail = "This login may not read the definition of the table. Grant it SELECT on the whole table.";
    return { ...blank, unseen: [{ detail }] };
  }
  const statement = read(at(shown, 0)[1]);
  const clauses = firstList(statement);
  const isIndex = ([first, second]: Clause) =>
    codeOf(first) === "key" || (first?.kind === "word" && codeOf(second) === "key");
  const isColumn = (clause: Clause) =>
    !isIndex(clause) && codeOf(clause[0]) !== "constraint" && !hasWords(clause, "period for");
  // Under the ANSI mode, the statement has no table options.
  const hasOptions = hasWords(statement, "engine =");
  const next = hasOptions ? BigInt(after(statement, "auto_increment =")?.[0]?.value ?? 1) : undefined;
  const columns = clauses.filter(isColumn).map((clause) => columnOf(clause, next));
  const foreignKeys = clauses.filter((one) => hasWords(one, "foreign key")).map((one) => foreignKeyOf(one, schema));
  const { triggers, unseen } = await triggersOf(ask, schema, table);
  const unplaced = columns.filter(({ counter }) => counter && !counter.position);
  const detail = "The server does not show the next value of a sequence, nor of an auto-increment under sql_mode ANSI.";
  return {
    ...blank,
    columns,
    indexes: clauses.filter(isIndex).map((clause) => indexOf(clause, foreignKeys)),
    foreignKeys,
    checks: clauses.flatMap(checksOf),
    triggers,
    unseen: [...unseen, ...unplaced.map(({ name: column }) => ({ kind: "sequence" as const, column, detail }))],
  };
}
