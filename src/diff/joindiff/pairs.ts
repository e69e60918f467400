import { at } from "../../../adapters/errors.js";
import type { Sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import type { Evidence, Fetched } from "../judge/evidence.js";
import { tallyOfCounts } from "../judge/tally.js";
import type { DifferenceKind } from "../judge/verdicts.js";
import type { KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import { countPairsQuery, pairsOfKindQuery, pairsQuery } from "./full-join.js";
import { joinDialect } from "./join-values.js";
import type { Quota } from "./quota.js";

/** A join of rows whose keys are unique and not NULL. */
export interface Join {
  readonly space: KeySpace;
  readonly region: Region;
  /** Of the outer side, or else of the first. */
  readonly rows: number;
  readonly quota: Quota;
  /** The side whose rows all take part, where the other's do only with a partner. */
  readonly outer?: number;
}

export function limitedPairsQuery({ space, region, quota: { most, dropsNear }, outer }: Omit<Join, "rows">): Sql {
  const query = pairsQuery(space, region, outer, dropsNear);
  return most === Infinity ? query : joinDialect(space.plan).limit(query, most);
}

export async function joinPairs(join: Join, reader: Reader): Promise<Evidence> {
  const { space, region, rows, quota, outer } = join;
  const spool = await reader.spool(limitedPairsQuery(join));
  if (spool.rows === 0) return { unchanged: rows, fetched: [] };
  const first: Fetched = { layout: "pairs", spool, ...(outer === undefined && { firstSideRows: rows }) };
  if (spool.rows < quota.most) return { unchanged: outer === undefined ? 0 : rows - spool.rows, fetched: [first] };
  const counts = at(await reader.rows(countPairsQuery(space, region, outer)), 0);
  const [left = null, right = null, changed = null, ...changes] = counts;
  const unchanged = String(rows - Number(counts[outer ?? 0]));
  const counted = tallyOfCounts(space.plan, [unchanged, left, right, changed, "0", "0", ...changes]);
  const ofKind = (kind: DifferenceKind) => pairsOfKindQuery(space, region, kind);
  return { unchanged: 0, fetched: await quota.withEveryKind(first, counted, reader, ofKind), counted };
}
