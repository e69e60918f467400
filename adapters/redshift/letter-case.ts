import type { Client } from "pg";
import { query } from "../postgresql/connection.js";

// Redshift keeps the letter case of a quoted name only under a setting. It also refuses to read a table with a masking or
// row policy while that setting differs from the login's default. So it is on only for a statement that needs it.

export const KEEP_CASE = "set enable_case_sensitive_identifier to true;";
export const USUAL_CASE = "reset enable_case_sensitive_identifier;";

const TEXT_COMMENT_OR_NAME = /'(?:[^'\\]|\\.)*'|--[^\n]*|\/\*.*?\*\/|"([^"]*)"/gs;

const quotesCapitals = (statement: string) =>
  [...statement.matchAll(TEXT_COMMENT_OR_NAME)].some(([, name = ""]) => /[A-Z]/.test(name));

/** `run` sends the statement. After a failure the transaction is over, and the next one resets the setting. */
export async function keepingCase<T>(client: Client, statement: string, run: () => Promise<T>): Promise<T> {
  if (!quotesCapitals(statement)) return run();
  await query(client, KEEP_CASE);
  const result = await run();
  await query(client, USUAL_CASE);
  return result;
}
