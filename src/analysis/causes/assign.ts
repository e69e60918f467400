import type { CauseTest } from "../../model/cause-rule.js";
import { groupBy } from "../../model/group.js";
import type { Cause } from "../../model/result.js";
import { amountTest } from "./amounts.js";
import type { Values } from "./change.js";
import { cutOf, TEXT_TESTS } from "./texts.js";

function testOf(match: CauseTest): (change: Values) => boolean {
  switch (match.test) {
    case "cut_text":
      return (change) => cutOf(change) === `${match.side} ${match.length}`;
    case "float32":
    case "offset":
    case "factor":
    case "rounded":
    case "cut":
      return amountTest(match);
    default:
      return TEXT_TESTS[match.test];
  }
}

/** Whether a change of this column can be traced to its cause. A masked column and an older result have no rules. */
export function isAssignable(causes: readonly Cause[], column: string): boolean {
  const known = causes.filter((one) => one.column === column && one.cause !== "other");
  return known.length > 0 && known.every(({ rule }) => rule);
}

/** Gives the place in `causes` of the one that explains a change. Causes come from a sample, so it may have none. */
export function causeFinder(causes: readonly Cause[]): (column: string, change: Values) => number | undefined {
  const tests = [...causes.entries()]
    .filter(([, { column }]) => isAssignable(causes, column))
    .sort(([, a], [, b]) => (a.rule?.rank ?? causes.length) - (b.rule?.rank ?? causes.length))
    .map(([place, { column, rule }]) => ({ place, column, fits: rule ? testOf(rule.match) : () => true }));
  const byColumn = groupBy(tests, ({ column }) => column);
  return (column, change) => byColumn.get(column)?.find(({ fits }) => fits(change))?.place;
}
