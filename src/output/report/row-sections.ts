import { at } from "../../../adapters/errors.js";
import { largestGroups } from "../../model/group.js";
import type { Difference } from "../../model/result.js";
import { ABSENT, changeLines } from "./change-lines.js";
import type { Layout } from "./change-table.js";
import { type Cell, named, type Section } from "./section.js";

/** The sources that agree on a value, the largest group first. */
export const agreeingSources = (names: readonly string[], valueIn: (name: string) => unknown): string[][] =>
  largestGroups(names, (name) => String(JSON.stringify(valueIn(name)))).map(([, group]) => group);

const keyCells = ({ key }: Layout, difference: Difference): Cell[] =>
  key.map((name) => ({ value: difference.key[name] ?? null }));

export function changedRows(result: Layout, listed: readonly Difference[]): Pick<Section, "header" | "rows"> {
  const names = result.sources.map(({ name }) => name);
  const isMany = names.length > 2;
  const rows = listed.flatMap((difference) =>
    changeLines(result, difference).map(({ column, label, values, isJson }) => {
      const odd = difference.odd_ones_out?.[column] ?? [];
      const cells = names.map((_, side) => {
        const value = values[side];
        if (value === undefined) return values.length > 0 ? ABSENT : "";
        const isWithMost = odd.length > 0 && !odd.includes(at(names, side));
        const others = values.filter((_, other) => !odd.includes(at(names, other)));
        return { value, against: isWithMost ? undefined : others.find((other) => other !== value), isJson };
      });
      return [...keyCells(result, difference), named(label), ...cells, ...(isMany ? [odd.join(", ")] : [])];
    }),
  );
  return { header: [...result.key.map(named), "Column", ...names, ...(isMany ? ["Odd one out"] : [])], rows };
}

export function oneSidedRows(result: Layout, listed: readonly Difference[]): Pick<Section, "header" | "rows"> {
  const { key, columns, sources } = result;
  const isMany = sources.length > 2;
  const rows = listed.flatMap((difference) => {
    const { values } = difference;
    const lacking = sources.filter(({ name }) => !Object.hasOwn(values, name)).map(({ name }) => name);
    // The sources that have the row may still disagree on it.
    return agreeingSources(Object.keys(values), (name) => values[name]).map((group) => [
      ...keyCells(result, difference),
      ...(isMany ? [lacking.join(", "), group.join(", ")] : []),
      ...columns.map((name) => ({ value: values[at(group, 0)]?.[name] ?? null })),
    ]);
  });
  return { header: [...key.map(named), ...(isMany ? ["Missing from", "In"] : []), ...columns.map(named)], rows };
}
