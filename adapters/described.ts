import type { Row, Table, Unseen } from "./contract.js";
import { at, DiffError } from "./errors.js";
import { keysFrom } from "./keys.js";
import { listNames } from "./names.js";
import type { Sql } from "./sql.js";
import type { Result } from "./transactions.js";

// What the catalogs of PostgreSQL and MySQL make of their findings.

/**
 * Keys and seekable columns from rows as for `keysFrom`, each followed by 1 if its index is unique and 1 if it is
 * ordered. An index on an expression, or on a column that is not read, counts for nothing.
 */
export function indexesFrom(rows: readonly Row[], columns: readonly string[]): Pick<Table, "keys" | "seekable"> {
  const unusable = new Set(rows.filter((row) => !columns.some((column) => column === row[3])).map(([index]) => index));
  const having = (flag: number) => keysFrom(rows.filter((row) => row[flag] === "1" && !unusable.has(row[0])));
  return { keys: having(4), seekable: having(5).map((index) => at(index.columns, 0)) };
}

/** With no names, the login's rights leave it open whether there are such columns. */
export const unreadableGap = (table: string, columns: readonly string[]): Unseen => ({
  kind: "unreadable_column",
  detail: `${
    columns.length > 0
      ? `This login may not read ${listNames(columns)} of ${table}.`
      : `This login may read only some columns of ${table}, and cannot see whether it has others.`
  } Grant it SELECT on the whole table.`,
});

/** `typeOf` gives a text that changes with the type of a result's field. */
export function signatures<Field extends { readonly name: string }>(typeOf: (field: Field) => string) {
  const typesOf = (fields: readonly Field[]) => new Map(fields.map((field) => [field.name, typeOf(field)]));
  return {
    of: (query: Sql, fields: readonly Field[]): Table["signature"] => ({ query, types: typesOf(fields) }),
    /** Also locks the tables against DDL until the transaction ends. Gives the results of the queries that are sent along. */
    async check(
      askAll: (queries: Sql[]) => Promise<Result<Field>[]>,
      label: string,
      tables: readonly Table[],
      along: readonly Sql[] = [],
    ): Promise<Result<Field>[]> {
      const signed = tables.flatMap(({ signature, path = ["a query"] }) => (signature ? { signature, path } : []));
      const results = await askAll([...signed.map(({ signature }) => signature.query), ...along]);
      for (const [index, { signature, path }] of signed.entries()) {
        const types = typesOf(at(results, index).fields);
        const altered = [...signature.types].filter(([name, type]) => types.get(name) !== type).map(([name]) => name);
        if (altered.length === 0) continue;
        throw new DiffError("QUERY_FAILED", {
          problem: `${label}: ${listNames(altered)} of ${path.at(-1)} was altered during the comparison.`,
          remedy: "Run the comparison again.",
        });
      }
      return results.slice(signed.length);
    },
  };
}
