import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql } from "../../../adapters/sql.js";
import type { Workspace } from "../../runtime/workspace.js";
import { findDifferences } from "../find.js";
import type { Differences } from "../judge/differences.js";
import { type Judgement, withDifferences } from "../judge/judgement.js";
import { differencesIn } from "../judge/tally.js";
import { cellOn, isOn } from "../judge/verdicts.js";
import { filtered, type Plan } from "../plan/plan.js";
import { isSeekableOn } from "../ranges/key-axis.js";
import type { PlannerOptions } from "../strategy.js";
import { canList, isListed } from "./key-filter.js";
import type { Paced } from "./paced.js";

/** With more differing keys than this, a second look reads the whole table again. */
const MOST_LISTED_KEYS = 5000;

export interface Narrowed {
  /** For the differing keys, and perhaps others. */
  readonly plan: Plan;
  /** How many columns of the key have a list. */
  readonly lists: number;
  /** An index finds them on every side. */
  readonly isIndexed: boolean;
}

export async function narrowedTo(plan: Plan, { scratch }: Differences, verdicts: Sql): Promise<Narrowed> {
  const lists: [column: number, values: (string | null)[]][] = [];
  for (const [index, column] of plan.key.entries()) {
    const value = sql`coalesce(${join(plan.sides.map((_, side) => cellOn(side, index)))})`;
    const query = sql`select distinct ${value} from ${verdicts} limit ${MOST_LISTED_KEYS + 1}`;
    const values = (await scratch.run(query)).map(([found]) => found ?? null);
    if (values.length <= MOST_LISTED_KEYS && canList(column, values)) lists.push([index, values]);
  }
  return {
    plan: filtered(plan, (side) => lists.map(([index, values]) => isListed(plan, at(plan.key, index), side, values))),
    lists: lists.length,
    isIndexed: plan.sides.every((_, side) => lists.some(([index]) => isSeekableOn(plan, at(plan.key, index), side))),
  };
}

export interface LookOptions extends PlannerOptions {
  readonly paced?: Paced;
}

/** Compares the differing keys again, among all the rows of `plan`. `others` is how many more differences it saw. */
export async function lookAgain(
  workspace: Workspace,
  plan: Plan,
  found: Judgement,
  { paced, ...planner }: LookOptions,
): Promise<Judgement & { others: number }> {
  const { differences, tally } = found;
  const first = differences.verdicts;
  if (!first) return { ...found, others: 0 };
  const narrowed = await narrowedTo(plan, differences, first);
  const search = { ...planner, keep: Infinity };
  const isShort = narrowed.isIndexed && narrowed.lists === plan.key.length;
  const again = await findDifferences(
    workspace,
    narrowed.plan,
    paced && !isShort ? paced(narrowed.plan, search) : search,
  );
  const second = again.differences.verdicts ?? sql`(select * from ${first} where false)`;
  const onFirstSide = (verdicts: Sql) =>
    sql`(select id, count(*) as copies from ${verdicts} where ${isOn(0)} group by id)`;
  const [[matched] = []] = await differences.scratch.run(sql`select sum(greatest(a.copies - coalesce(b.copies, 0), 0))
    from ${onFirstSide(first)} a left join ${onFirstSide(second)} b using (id)`);
  const caughtUp = {
    ...found,
    tally: { ...tally, unchanged: tally.unchanged + Number(matched ?? 0) },
    rowsFetched: found.rowsFetched + again.rowsFetched,
  };
  const still = await differences.replaced(sql`select * from ${second} where id in (select id from ${first})`);
  const revised = await withDifferences(caughtUp, still);
  return { ...revised, others: differencesIn(again.tally) - differencesIn(revised.tally) };
}
