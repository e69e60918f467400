import { keyword, sql } from "../../adapters/sql.js";
import type { Link } from "./link.js";

const VERSION_QUERIES = ["version()", "@@version", "current_version()", "sqlite_version()"];

/** Asks in each way that some engine knows. `onRefusal` may throw. */
export async function serverVersion(link: Link, onRefusal: (error: unknown) => void): Promise<string | undefined> {
  for (const expression of VERSION_QUERIES) {
    const query = link.connection.dialect.selectRow(sql`${keyword(expression)} as dd_0`);
    const answer = await link
      .call((session, signal) => session.rows(query, signal))
      .catch((error) => void onRefusal(error));
    if (answer) return answer[0]?.[0]?.split("\n", 1)[0];
  }
  return undefined;
}
