import { at, hasCode } from "../../../adapters/errors.js";
import type { Source } from "../../../conf/request.js";
import { patternOf } from "../../../conf/tables.js";
import type { Gap } from "../../model/ledger.js";
import { allFinished } from "../../runtime/link.js";
import type { Listed } from "./list.js";

async function mayHideTables({ link, location }: Listed): Promise<boolean> {
  const probe = link?.connection.dialect.probeOfAllTables?.((location.table as string[]).slice(0, -1));
  if (!link || !probe) return false;
  return link.rows(probe).then(
    () => false,
    (error) =>
      hasCode(error, "QUERY_FAILED", "ACCESS_DENIED") ? error.code === "ACCESS_DENIED" : Promise.reject(error),
  );
}

/** A table that is hidden from every login is neither missing nor new, so each pattern that may overlook one is a gap. */
export async function hiddenTableGaps(
  sources: readonly Source[],
  lists: readonly (readonly Listed[])[],
): Promise<Gap[]> {
  const gaps = sources.map(async (source, side): Promise<Gap[]> => {
    const [table] = at(lists, side);
    if (!table || patternOf(source) === undefined || !(await mayHideTables(table))) return [];
    const detail = "The login has rights on single tables only, and cannot see whether the database has others.";
    return [{ kind: "hidden_tables", source: source.name, detail }];
  });
  return (await allFinished(gaps)).flat();
}
