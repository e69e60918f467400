import { at } from "../../../adapters/errors.js";
import { allOf, sql } from "../../../adapters/sql.js";
import type { RowDifference } from "../../diff/judge/differences.js";
import { differencesIn } from "../../diff/judge/tally.js";
import { cellOn, hasChanged } from "../../diff/judge/verdicts.js";
import type { Plan } from "../../diff/plan/plan.js";
import type { RowDiff } from "../../diff/rows.js";
import type { PathChange } from "../../model/breakdown.js";
import { isNested, type PlannedColumn } from "../../model/shape.js";
import { applySteps, canonicalSteps } from "../../model/values/codec.js";
import { isTolerated } from "../../model/values/near.js";
import { anyItem, formatPath, type Mismatch, mismatches } from "../../model/values/paths.js";

/** The names of a map may be data, and so have no end. */
const MOST_PATHS = 1000;
const MOST_IN_A_VALUE = 100;

/** Text in lower case would give names that the data does not have. */
const mayHoldJson = ({ rule, loosening }: PlannedColumn) =>
  (rule === "text" || rule === "cells") && !loosening.ignoreCase;

/** The indexes of the changed columns that are told by path: nested ones, and text that has changed from JSON to JSON. */
export async function columnsWithPaths(plan: Plan, { tally, differences }: RowDiff): Promise<number[]> {
  const { scratch, verdicts } = differences;
  // The names in a masked document are as secret as its values.
  const changed = [...plan.columns.entries()].filter(
    ([index, { name }]) => verdicts && tally.changes[index] && !plan.masked.includes(name),
  );
  const texts = changed.filter(([, column]) => !isNested(column) && mayHoldJson(column)).map(([index]) => index);
  const opensJson = plan.sides.map((_, side) => sql`left(${cellOn(side, sql`place`)}, 1) in ('{', '[')`);
  const found =
    verdicts && texts.length > 0
      ? await scratch.run(
          sql`select distinct unnest(list_filter(changed, lambda place: ${allOf(opensJson)})) from ${verdicts}`,
        )
      : [];
  const holdJson = new Set(found.map(([index]) => Number(index)));
  return changed
    .filter(([index, column]) => isNested(column) || (texts.includes(index) && holdJson.has(index)))
    .map(([index]) => index);
}

function changesIn(column: PlannedColumn): (texts: readonly (string | null)[]) => Mismatch[] {
  const steps = column.types.map((_, side) => canonicalSteps(column, side));
  const tolerates = isTolerated(column);
  return (texts) =>
    (mismatches(texts.map((value, side) => applySteps(at(steps, side), value))) ?? []).filter(
      (one) => one.path.length > 0 && !tolerates?.(one),
    );
}

/** The rows in which each path changed, the commonest first. */
export async function changedPaths(plan: Plan, { tally, differences }: RowDiff, columns: readonly number[]) {
  const { scratch, verdicts } = differences;
  const counts: [string, number][] = [];
  for (const index of columns) {
    const column = at(plan.columns, index);
    // Only a nested column makes a comparison keep every difference, and a count of some would mislead.
    if (!verdicts || (!isNested(column) && differences.keptRows < differencesIn(tally))) continue;
    const find = changesIn(column);
    const pathsOf = (packed: string) =>
      JSON.stringify([...new Set(find(JSON.parse(packed)).map(({ path }) => formatPath(anyItem(path))))]);
    const cells = plan.sides.map((_, side) => cellOn(side, index)).reduce((all, cell) => sql`${all}, ${cell}`);
    const paths = scratch.call(pathsOf, sql`to_json([${cells}])::varchar`);
    const found = await scratch.run(sql`select path, count(*) as copies
      from (select unnest(from_json(${paths}, '["varchar"]')) as path from ${verdicts} where ${hasChanged(index)})
      group by path order by copies desc, path limit ${MOST_PATHS}`);
    counts.push(...found.map(([path, rows]): [string, number] => [column.name + path, Number(rows)]));
  }
  return counts.sort(([, a], [, b]) => b - a);
}

/** The changed places in the nested values of a difference, as it was fetched. */
export const pathChanges = (plan: Plan, { rows, changed }: RowDifference, columns: readonly number[]): PathChange[] =>
  changed.flatMap((index) => {
    const column = at(plan.columns, index);
    const found = columns.includes(index) ? changesIn(column)(rows.map((row) => row?.[index] ?? null)) : [];
    return found.slice(0, MOST_IN_A_VALUE).map(({ path, values }) => ({
      column: column.name,
      path: column.name + formatPath(path),
      values: Object.fromEntries(plan.sides.map(({ name }, side) => [name, values[side] ?? null])),
    }));
  });
