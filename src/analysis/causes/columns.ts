import { at } from "../../../adapters/errors.js";
import { sql } from "../../../adapters/sql.js";
import { SAMPLE_ORDER } from "../../diff/judge/differences.js";
import { cellOn } from "../../diff/judge/verdicts.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { RowDiff } from "../../diff/rows.js";
import { groupBy } from "../../model/group.js";
import type { Cause } from "../../model/result.js";
import { applySteps, printingOn } from "../../model/values/codec.js";
import { allFinished } from "../../runtime/link.js";
import { adviceFor, type Evidence } from "./advice.js";
import { coarser, factor, narrowedFloat, offset, timeShift } from "./amounts.js";
import type { Change, ChangedColumn, Explanation } from "./change.js";
import { TEXT_DETECTORS, truncated } from "./texts.js";

// A shift of midnights would also pass for their rounding to days, so it is looked for first.
const DETECTORS = [...TEXT_DETECTORS, narrowedFloat, timeShift, coarser, offset, truncated, factor];

/** Changes looked at in one column, and in all of a wide table's. */
const [MOST_CHANGES, MOST_IN_ALL, LEAST_CHANGES] = [1000, 10_000, 50];
const LONGEST_VALUE = 10_000;
const [LONGEST_EXAMPLE, EXAMPLE_CONTEXT] = [200, 40];

/** Shares the changes out among their explanations, the commonest first and the unexplained last. */
export function explain(changes: readonly Change[], context: ChangedColumn): Explanation[] {
  const found: Explanation[] = [];
  let rest = changes;
  for (const detect of DETECTORS) {
    const explanation = rest.length > 0 ? detect(rest, context) : undefined;
    if (!explanation) continue;
    const taken = new Set(explanation.changes);
    rest = rest.filter((change) => !taken.has(change));
    found.push({ ...explanation, rank: found.length });
  }
  found.sort((a, b) => b.changes.length - a.changes.length);
  const isAll = found.length > 0 && rest.length === 0;
  return isAll ? found : [...found, { cause: "other", changes: rest, detail: "no pattern found" }];
}

/** Long values are cut alike, around the place where they start to differ. */
function exampleOf({ left, right }: Change): Cause["example"] {
  const [first = [], second = []] = [left, right].map((value) => [...(value ?? "")]);
  const mismatch = first.findIndex((letter, index) => letter !== second[index]);
  const shared = mismatch < 0 ? first.length : mismatch;
  const isLong = Math.max(first.length, second.length) > LONGEST_EXAMPLE;
  const start = isLong ? Math.max(0, shared - EXAMPLE_CONTEXT) : 0;
  const end = start + LONGEST_EXAMPLE;
  const clipped = (letters: readonly string[]) =>
    (start > 0 ? "…" : "") + letters.slice(start, end).join("") + (letters.length > end ? "…" : "");
  return { left: left && clipped(first), right: right && clipped(second) };
}

async function causesOf(evidence: Evidence, context: ChangedColumn): Promise<Cause[]> {
  const { plan, diff, index, changes } = evidence;
  const rows = at(diff.tally.changes, index);
  const explanations = explain(changes, context);
  // Masking drops the advice, whose queries would hold amounts.
  const isMasked = plan.masked.includes(context.column.name);
  const advice = await allFinished(explanations.map(async (one) => (isMasked ? {} : adviceFor(evidence, one))));
  const isSample = changes.length < rows;
  let [explained, counted] = [0, 0];
  return explanations.map(({ cause, changes: own, detail, guess, match, rank = 0 }, place) => {
    // Rounding the running total keeps the parts adding up to the whole.
    explained += own.length;
    const share = (changes.length === 0 ? rows : Math.round((rows * explained) / changes.length)) - counted;
    counted += share;
    const [example] = own;
    const isAll = cause === "constant_offset" && own.length === changes.length && !isSample;
    return {
      column: context.column.name,
      cause,
      rows: share,
      detail: `${detail}${isAll ? " in all of them" : ""}${guess ? `: ${guess}` : ""}`,
      ...advice[place],
      ...(match && { rule: { rank, match } }),
      ...(example && { example: exampleOf(example) }),
      ...(isSample && { sampled: changes.length }),
    };
  });
}

/** For each changed column of two sources, what its changes have in common. */
export async function columnCauses(plan: Plan, diff: RowDiff): Promise<Cause[]> {
  const { tally, differences } = diff;
  const changed = [...plan.columns.keys()].filter((index) => at(tally.changes, index) > 0);
  const { verdicts } = differences;
  if (!verdicts || changed.length === 0) return [];
  const most = Math.max(LEAST_CHANGES, Math.min(MOST_CHANGES, Math.floor(MOST_IN_ALL / changed.length)));
  const [left, right] = [cellOn(0, sql`place`), cellOn(1, sql`place`)];
  const cells = sql`list_transform(changed, lambda place: {place: place, l: ${left}, r: ${right}})`;
  const drawn = sql`select * from ${verdicts} where kind = 'changed' order by ${SAMPLE_ORDER} limit ${2 * MOST_IN_ALL}`;
  const fetched = await differences.scratch.run(sql`select cell.place, cell.l, cell.r
    from (select ${SAMPLE_ORDER} as draw, unnest(${cells}) as cell from (${drawn}))
    where coalesce(greatest(strlen(cell.l), strlen(cell.r)), 0) <= ${LONGEST_VALUE}
    qualify row_number() over (partition by cell.place order by draw) <= ${most} order by draw`);
  const byColumn = groupBy(fetched, ([place]) => place);
  const causes = changed
    .sort((a, b) => at(tally.changes, b) - at(tally.changes, a))
    .map((index) => {
      const column = at(plan.columns, index);
      const [leftSteps, rightSteps] = [printingOn(column, 0), printingOn(column, 1)];
      const changes = (byColumn.get(String(index)) ?? []).map(([, left = null, right = null]) => ({
        left: applySteps(leftSteps, left),
        right: applySteps(rightSteps, right),
        fetched: [left, right],
      }));
      const context = { column, left: at(plan.sides, 0).name, right: at(plan.sides, 1).name, total: changes.length };
      return causesOf({ plan, diff, index, changes }, context);
    });
  return (await allFinished(causes)).flat();
}
