import { MASK } from "../../model/mask.js";
import type { Result, Total } from "../../model/result.js";
import { add, formatDecimal, parseDecimal } from "../../model/values/decimal.js";
import { counted, number } from "../../model/words.js";

export const isZero = (amount: string) => /^[0.]+$/.test(amount);

export function gapOf({ left, right }: Total): string {
  const [a, b] = [parseDecimal(left), parseDecimal(right)];
  return a && b ? formatDecimal(add(b, { ...a, units: -a.units })) : MASK;
}

/** Writes amounts with their thousands marked, and with as many places as any of these needs, so that they line up. */
export function amountWriter(amounts: readonly string[]) {
  const fractions = amounts.map((amount) => amount.split(".")[1] ?? "");
  const places = fractions.reduce(
    (most, own) => Math.max(most, own.replace(/0+$/, "").length, Math.min(own.length, 2)),
    0,
  );
  return (amount: string, isSigned = false): string => {
    const [, sign, whole, fraction = ""] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(amount) ?? [];
    if (whole === undefined) return amount;
    const digits =
      whole.replace(/\B(?=(\d{3})+$)/g, ",") + (places > 0 ? `.${fraction.padEnd(places, "0").slice(0, places)}` : "");
    return (sign || (isSigned && !isZero(amount) ? "+" : "")) + digits;
  };
}

/** For a table's line in the summary of a run: the gaps in its sums, and in `--mode totals` where they are. */
export function gapNotes(result: Result): string[] {
  const { totals = {}, groups, differing_groups: differing } = result;
  const gaps = Object.entries(totals).flatMap(([column, total]) => {
    const gap = gapOf(total);
    return gap === MASK || isZero(gap) ? [] : `${column} ${amountWriter(Object.values(total))(gap, true)}`;
  });
  return groups && differing ? [...gaps, `in ${number(differing)} of ${counted(groups.length, "group")}`] : gaps;
}
