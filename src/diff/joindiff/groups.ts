import { at } from "../../../adapters/errors.js";
import type { Sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import type { Evidence, Fetched } from "../judge/evidence.js";
import { tallyOfCounts } from "../judge/tally.js";
import type { DifferenceKind } from "../judge/verdicts.js";
import type { KeySpace } from "../ranges/conditions.js";
import type { Region } from "../ranges/region.js";
import { countGroupsQuery, groupsOfKindQuery, groupsQuery, rankedGroupsQuery } from "./group-join.js";
import { joinDialect } from "./join-values.js";
import type { Quota } from "./quota.js";

const isRanked = ({ plan }: KeySpace, { most }: Pick<Quota, "most">) => most < Infinity && plan.key.length > 0;

export function limitedGroupsQuery(space: KeySpace, region: Region, quota: Pick<Quota, "most" | "examples">): Sql {
  const query = isRanked(space, quota) ? rankedGroupsQuery(space, region, quota.examples) : groupsQuery(space, region);
  return quota.most === Infinity ? query : joinDialect(space.plan).limit(query, quota.most);
}

/** Stacks the sides and groups their rows, which suits any keys. */
export async function groupRows(space: KeySpace, region: Region, quota: Quota, reader: Reader): Promise<Evidence> {
  const spool = await reader.spool(limitedGroupsQuery(space, region, quota));
  const keyCopies = isRanked(space, quota);
  const first: Fetched = { layout: "groups", spool, keyCopies };
  if (spool.rows < quota.most) return { unchanged: 0, fetched: [first] };
  const counted = tallyOfCounts(space.plan, at(await reader.rows(countGroupsQuery(space, region)), 0));
  const ofKind = (kind: DifferenceKind) => groupsOfKindQuery(space, region, kind);
  const fetched = keyCopies ? [first] : await quota.withEveryKind(first, counted, reader, ofKind);
  return { unchanged: 0, fetched, counted };
}
