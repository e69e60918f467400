import { at } from "./errors.js";
import { name, type Sql, sql, text } from "./sql.js";

/** `Identity.views` by the standard's catalog. Its names are in capitals, since some engines take no others. */
export function viewsIn(schema: readonly string[]): Sql {
  const database = schema.length > 1 ? sql`${name(at(schema, -2))}.` : sql``;
  return sql`select TABLE_NAME from ${database}INFORMATION_SCHEMA.TABLES
    where TABLE_SCHEMA = ${text(at(schema, -1))} and TABLE_TYPE like '%VIEW%'`;
}
