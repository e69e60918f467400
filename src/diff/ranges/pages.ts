import type { Row } from "../../../adapters/contract.js";
import { hasCode } from "../../../adapters/errors.js";
import type { Sql } from "../../../adapters/sql.js";
import type { Side } from "../../source/side.js";

/** Asks a query of about this share of a table's pages. Nothing, if the side cannot pick pages. */
export async function askSomePages(side: Side, share: number, query: (pages: Sql) => Sql): Promise<Row[] | undefined> {
  const { dialect, table, transformations, shards, link } = side;
  const pages = dialect.ownOrder?.somePages?.(table.from, 100 * Math.min(1, share));
  if (!pages || !table.path || transformations || shards) return undefined;
  // Not every kind of storage has pages.
  return link.rows(query(pages)).catch((error) => (hasCode(error, "QUERY_FAILED") ? undefined : Promise.reject(error)));
}
