import type { Row } from "../contract.js";
import { at } from "../errors.js";
import { name, sql, text } from "../sql.js";
import {
  type Counter,
  type DeclaredColumn,
  type ForeignKey,
  type Index,
  NOTHING_DECLARED,
  type ReadStructure,
  traitsOf,
} from "../structure.js";
import { after, bracketsAfter, codeOf, firstList, namesIn, quotedName, spell, splitAt, tokenize } from "../tokens.js";

const namesOf = (json: unknown): string[] => JSON.parse(String(json));

/** `last_value` is not kept in the file, but the statement that would make a sequence again starts at its next value. */
function counterOf(value: string | null | undefined, schema: string, sequences: readonly Row[]): Counter | undefined {
  const [call, list, ...more] = tokenize(value ?? "");
  if (codeOf(call) !== "nextval" || more.length > 0) return undefined;
  const path = namesIn(splitAt(tokenize(list?.items[0]?.value ?? ""), ".")).map((part) => part.toLowerCase());
  const named = (own: string) => sequences.find((row) => row[0] === own && row[1] === path.at(-1));
  const found = named(path.at(-2) ?? "") ?? named(schema.toLowerCase()) ?? named("main");
  if (!found) return undefined;
  const [next = 0n, step = 1n, last] = found.slice(2).map((figure) => BigInt(String(figure)));
  return { position: { next, step, last }, ownTraits: traitsOf({ [`by ${step}`]: step !== 1n }) };
}

export const readStructure: ReadStructure = async (path, ask) => {
  const [schema, table] = [at(path, 1), at(path, 2)];
  const inDatabase = sql`database_name = ${text(at(path, 0))}`;
  const ofTable = sql`${inDatabase} and schema_name = ${text(schema)} and table_name = ${text(table)}`;
  const blank = { ...NOTHING_DECLARED, language: "duckdb", hasDirections: false, from: name(...path) };
  const [created] = await ask(sql`select sql from duckdb_tables() where ${ofTable}`);
  if (!created) return { ...blank, form: "view" };

  const clauses = firstList(tokenize(String(created[0])));
  const sequences = await ask(sql`
    select lower(schema_name), lower(sequence_name), regexp_extract(sql, '.* START (-?[0-9]+)', 1), increment_by,
      if(increment_by > 0, max_value, min_value)
    from duckdb_sequences() where ${inDatabase}`);
  const declared = await ask(sql`
    select column_name, is_nullable::int, column_default from duckdb_columns() where ${ofTable} order by column_index`);
  const constraints = await ask(sql`
    select constraint_type, to_json(constraint_column_names), expression, referenced_table, to_json(referenced_column_names)
    from duckdb_constraints() where ${ofTable} order by constraint_index`);
  const indexes = await ask(sql`select is_unique::int, sql from duckdb_indexes() where ${ofTable} order by index_name`);
  const triggers = await ask(sql`
    select trigger_name, lower(action_timing), lower(event_manipulation), columns::text, lower(for_each), sql
    from duckdb_triggers() where ${ofTable} order by 1`);

  const ofType = (wanted: string) => constraints.filter(([type]) => type === wanted);
  const keys = (type: string, kind: Index["kind"]): Index[] =>
    ofType(type).map(([, columns]) => ({
      kind,
      parts: namesOf(columns).map((column) => ({ expression: quotedName(column) })),
    }));
  return {
    ...blank,
    form: "table",
    columns: declared.map(([column, isNullable, value], place): DeclaredColumn => {
      const [generated] = bracketsAfter(clauses[place] ?? [], "as");
      const counter = counterOf(value, schema, sequences);
      return {
        name: String(column),
        isRequired: isNullable === "0",
        default: generated || counter ? undefined : (value ?? undefined),
        generated: generated && { expression: spell(generated) },
        counter,
      };
    }),
    indexes: [
      ...keys("PRIMARY KEY", "primary_key"),
      ...keys("UNIQUE", "unique"),
      ...indexes.map(
        ([isUnique, code]): Index => ({
          kind: isUnique === "1" ? "unique" : "index",
          parts: firstList(tokenize(String(code))).map((part) => ({ expression: spell(part) })),
        }),
      ),
    ],
    foreignKeys: ofType("FOREIGN KEY").map(
      ([, columns, , target, targetColumns]): ForeignKey => ({
        columns: namesOf(columns),
        target: [schema, String(target)],
        targetColumns: namesOf(targetColumns),
        onDelete: "no action",
        onUpdate: "no action",
      }),
    ),
    checks: ofType("CHECK").map(([, , expression]) => ({ expression: String(expression) })),
    triggers: triggers.map(([trigger, timing, event, columns, each, code]) => ({
      name: String(trigger),
      timing: String(timing),
      event: String(event),
      body: columns + spell(after(tokenize(String(code)), "for each") ?? []),
      ownTraits: [`for each ${each}`],
    })),
  };
};
