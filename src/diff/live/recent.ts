import { at } from "../../../adapters/errors.js";
import { isTextual } from "../../../adapters/kinds.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { withReaders } from "../../runtime/link.js";
import type { Scratch } from "../../runtime/scratch.js";
import { fetchRegion } from "../fetch.js";
import { type Judgement, withPending } from "../judge/judgement.js";
import { loadSide, sideTable } from "../judge/load.js";
import { differencesIn } from "../judge/tally.js";
import { filtered, type Plan } from "../plan/plan.js";
import { narrowedTo } from "./second-look.js";

/** Makes the differing keys that are too recent on any side pending. They are read after the rows, so none can slip between. */
export async function setAsideRecent(
  scratch: Scratch,
  plan: Plan,
  isRecent: readonly (Sql | undefined)[],
  found: Judgement,
): Promise<Judgement> {
  const { verdicts } = found.differences;
  if (!verdicts || differencesIn(found.tally) === 0 || !isRecent.some(Boolean)) return found;
  // A row that has just left a filter is as recent as any, provided that its key cannot be another row's.
  const isExact = (side: number) =>
    plan.key.every((column) => !isTextual(at(column.types, side)) || canonicalSteps(column, side).length === 0);
  const sides = plan.sides.map((side, index) =>
    plan.provenUnique[index] && isExact(index) ? { ...side, filters: [] } : side,
  );
  const { plan: listed } = await narrowedTo({ ...plan, sides }, found.differences, verdicts);
  const keys = filtered({ ...listed, columns: plan.identity }, (side) => [isRecent[side] ?? sql`1 = 0`]);
  const links = sides.map(({ link }) => link);
  const fetched = await withReaders(links, (readers) => fetchRegion({ plan: keys, axis: undefined }, readers, []));
  return scratch.session(async (run) => {
    for (const side of sides.keys()) await loadSide({ shape: keys, scratch, run }, fetched, side);
    const ids = sides.map((_, side) => sql`select id from ${sideTable(side)}`);
    return withPending(found, join(ids, sql` union all `), run);
  });
}
