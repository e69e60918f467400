import type { Reference, Unique } from "../../../adapters/repair.js";
import type { RowDifference } from "../../diff/judge/differences.js";
import type { Cells } from "./cells.js";
import type { MendedTable } from "./statements.js";

/** Something that happens to one value of a constraint, such as that its last child leaves it. */
export interface Event {
  readonly id: string;
  readonly constraint: Reference | Unique;
}

/** One row to delete, update or insert, and how it bears on others. */
export interface Step {
  readonly table: MendedTable;
  readonly difference: RowDifference;
  /** Events that must have happened first, and those that this step is part of. */
  readonly needs: Event[];
  readonly gives: Event[];
}

/** The row of a difference: as it is to be, and as it is. */
export const [NEW, OLD] = [0, 1];

/** Whether a step may change one of these columns. */
export function touches({ table, difference: { kind, changed } }: Step, columns: readonly string[]): boolean {
  return (
    kind !== "changed" ||
    columns.some((name) => {
      const [cells] = table.cellsOf([name]);
      return cells
        ? changed.includes(cells.index)
        : table.target.columns.some((one) => one.name === name && one.isGenerated);
    })
  );
}

/** Nothing if the step has no row on that side. */
export function valuesOf({ difference }: Step, columns: readonly Cells[], side: number): (string | null)[] | undefined {
  const row = difference.rows[side];
  return row ? columns.map((cells) => cells.folded(row[cells.index] ?? null, side)) : undefined;
}

/** A step that waits for other rows to give up the unique values that it takes. Columns that were not compared may hold anything. */
export function stepFor(table: MendedTable, difference: RowDifference): Step {
  const step: Step = { table, difference, needs: [], gives: [] };
  for (const [index, constraint] of table.target.uniques.entries()) {
    const columns = table.cellsOf(constraint.columns);
    if (columns.length === 0 || !touches(step, [...constraint.columns, ...(constraint.deciding ?? [])])) continue;
    for (const side of [NEW, OLD]) {
      const values = valuesOf(step, columns, side);
      if (!values || (values.includes(null) && !constraint.nullsMayClash)) continue;
      (side === NEW ? step.needs : step.gives).push({ id: JSON.stringify([table.path, index, values]), constraint });
    }
  }
  return step;
}
