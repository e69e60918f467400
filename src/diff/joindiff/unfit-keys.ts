import { at } from "../../../adapters/errors.js";
import { anyOf, type Sql, sql } from "../../../adapters/sql.js";
import { counted } from "../../model/words.js";
import type { Reader } from "../../runtime/link.js";
import { fetchSide } from "../fetch.js";
import { type Evidence, rowsIn } from "../judge/evidence.js";
import { filtered, type Plan } from "../plan/plan.js";
import { isOftenRespelled } from "../plan/respelling.js";
import { inRegion } from "../ranges/conditions.js";
import { joinKey } from "./join-values.js";
import { countKeys, type KeyCount } from "./key-check.js";
import { type Join, joinPairs } from "./pairs.js";
import { canKeepKeys, canListKeys, type RepeatedKeys, repeatedKeys } from "./repeated-keys.js";

// Rows whose keys repeat or are NULL are fetched, so that the others can still be joined. Grouping all of them takes
// several times as long.

/** Of a server's rows, which have to travel. */
const [MOST_ROWS, MOST_SHARE] = [50_000, 1 / 200];
/** Judging the rows of more keys takes longer than grouping all. */
const MOST_LOCAL_SHARE = 1 / 6;

/** Whether so few of a side's rows are unfit for a join that it pays to set them apart. */
export function canSetApart(plan: Plan, { rows, unfit }: KeyCount): boolean {
  if (!canKeepKeys(plan)) return unfit <= Math.min(MOST_ROWS, rows * MOST_SHARE) && canListKeys(plan);
  // A grouping matches no other spelling of a value, and so would send every row.
  return unfit <= rows * MOST_LOCAL_SHARE || plan.columns.some(isOftenRespelled);
}

/** Two plans, of which every row is in one, by its key alone. */
function partition(plan: Plan, { has }: RepeatedKeys): { apart: Plan; rest: Plan } {
  const isWhole = (side: number) => joinKey(plan, side).isWhole;
  const isRepeated = (side: number): Sql[] => [has(side) ?? []].flat();
  return {
    apart: filtered(plan, (side) => [anyOf([sql`not (${isWhole(side)})`, ...isRepeated(side)])]),
    rest: filtered(plan, (side) => [isWhole(side), ...isRepeated(side).map((one) => sql`not (${one})`)]),
  };
}

/** `counts` are of the left side and of any other that was checked. Nothing, if the unfit rows cannot be picked out. */
export async function joinAroundUnfitKeys(
  whole: Omit<Join, "rows">,
  counts: readonly KeyCount[],
  reader: Reader,
): Promise<Evidence | undefined> {
  const { space, region } = whole;
  const { plan } = space;
  const unfitSides = [...counts.keys()].filter((side) => at(counts, side).unfit > 0);
  const repeated = await repeatedKeys(whole, unfitSides, reader);
  if (!repeated) return undefined;
  try {
    const { apart, rest } = partition(plan, repeated);
    // The rest is fit for a join only if the rows set apart account for all that is unfit.
    for (const side of unfitSides) {
      const { unfit } = await countKeys({ ...space, plan: apart }, region, side, reader);
      if (unfit !== at(counts, side).unfit) return undefined;
    }
    const fetched = [];
    for (const side of plan.sides.keys())
      fetched.push(await fetchSide(apart, reader, side, inRegion(space, region, side)));
    const { host } = at(plan.sides, 0).link;
    host.log("info", `${counted(rowsIn(fetched), "row")} set apart from the join, where keys repeat or are NULL.`);
    const rows = at(counts, 0).rows - at(fetched, 0).spool.rows;
    const joined = await joinPairs({ ...whole, space: { ...space, plan: rest }, rows }, reader);
    return { ...joined, fetched: [...joined.fetched, ...fetched] };
  } finally {
    await repeated.release?.();
  }
}
