import { at } from "../../../adapters/errors.js";
import type { Sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import type { Evidence } from "../judge/evidence.js";
import { tallyOfCounts } from "../judge/tally.js";
import type { KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import { countPairsQuery, pairsQuery } from "./full-join.js";
import { joinDialect } from "./join-values.js";

/** A join of rows whose keys are unique and not NULL. */
export interface Join {
  readonly space: KeySpace;
  readonly region: Region;
  /** Of the outer side, or else of the first. */
  readonly rows: number;
  /** With so many differing pairs, the engine counts them. */
  readonly most: number;
  /** The side whose rows all take part, where the other's do only with a partner. */
  readonly outer?: number;
}

export function limitedPairsQuery({ space, region, most, outer }: Omit<Join, "rows">): Sql {
  const query = pairsQuery(space, region, outer);
  return most === Infinity ? query : joinDialect(space.plan).limit(query, most);
}

export async function joinPairs(join: Join, reader: Reader): Promise<Evidence> {
  const { space, region, rows, most, outer } = join;
  const spool = await reader.spool(limitedPairsQuery(join));
  if (spool.rows === 0) return { unchanged: rows, fetched: [] };
  const fetched = [{ layout: "pairs" as const, spool, ...(outer === undefined && { firstSideRows: rows }) }];
  if (spool.rows < most) return { unchanged: outer === undefined ? 0 : rows - spool.rows, fetched };
  const counts = at(await reader.rows(countPairsQuery(space, region, outer)), 0);
  const [left = null, right = null, changed = null, ...changes] = counts;
  const unchanged = String(rows - Number(counts[outer ?? 0]));
  const counted = tallyOfCounts(space.plan, [unchanged, left, right, changed, "0", "0", ...changes]);
  return { unchanged: 0, fetched, counted };
}
