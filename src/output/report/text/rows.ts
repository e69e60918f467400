import { at } from "../../../../adapters/errors.js";
import { listNames } from "../../../../adapters/names.js";
import type { Difference, Result } from "../../../model/result.js";
import { ABSENT, type ChangeLine, changeLines } from "../change-lines.js";
import { firstMismatch, visible } from "../escape.js";
import { changedPart } from "../excerpt.js";
import { agreeingSources } from "../row-sections.js";
import { rowListsOf } from "../words.js";
import type { Style } from "./style.js";
import type { Cell, Paint } from "./table.js";

const MOST_NAMED = 5;

function valueCell({ values, isJson }: ChangeLine, side: number, paint: Paint, style: Style): Cell {
  const parts = values.map(
    (own) =>
      own &&
      changedPart(
        own,
        values.find((other) => other !== own),
      ),
  );
  const value = parts[side];
  const focus = firstMismatch([value, parts.find((other) => other !== value)]);
  if (value === undefined) return { text: ABSENT, paint: style.dim };
  return isJson && value !== null ? { text: value, paint, focus } : style.value(value, paint, focus);
}

/** The end of a path tells more than its start. */
const labelCell = ({ label, isJson }: ChangeLine): Cell => ({ text: label, focus: isJson ? label.length : 0 });

function changedRows(result: Result, listed: readonly Difference[], style: Style): string[] {
  const { key, sources } = result;
  const names = sources.map(({ name }) => name);
  const rows = listed.flatMap((difference) =>
    changeLines(result, difference).map((change, index) => [
      ...key.map((name) => (index === 0 ? style.value(difference.key[name]) : "")),
      labelCell(change),
      ...change.values.map((_, side) => valueCell(change, side, side === 0 ? style.red : style.green, style)),
    ]),
  );
  return style.table([style.header([...key, "column", ...names]), ...rows]);
}

/** With three or more sources, a line per value, since a column for each source would not fit. */
function changedRowsOfMany(result: Result, listed: readonly Difference[], style: Style): string[] {
  const { key, sources } = result;
  const names = sources.map(({ name }) => name);
  const rows = listed.flatMap((difference) =>
    changeLines(result, difference).flatMap((change, place) => {
      if (change.values.length === 0) return [[...key.map(() => ""), change.label]];
      const odd = difference.odd_ones_out?.[change.column] ?? [];
      const valueIn = (name: string) => change.values[names.indexOf(name)];
      const groups = agreeingSources(names, (name) => [valueIn(name), odd.includes(name)]);
      return groups.map((group, line) => {
        const isOdd = odd.includes(at(group, 0));
        const paint = isOdd ? style.red : odd.length > 0 ? String : style.yellow;
        return [
          ...key.map((name) => (place + line === 0 ? style.value(difference.key[name]) : "")),
          line === 0 ? labelCell(change) : "",
          valueCell(change, names.indexOf(at(group, 0)), paint, style),
          {
            text: `${listNames(group, MOST_NAMED)}${isOdd ? ` ← odd ${group.length > 1 ? "ones" : "one"} out` : ""}`,
            paint,
          },
        ];
      });
    }),
  );
  return style.table([style.header([...key, "column", "value", "in"]), ...rows]);
}

function oneSidedRows({ key, columns, sources }: Result, listed: readonly Difference[], style: Style): string[] {
  const isMany = sources.length > 2;
  const names = sources.map(({ name }) => name);
  const rows = listed.flatMap(({ kind, key: keyCells, values }) => {
    const paint = kind === "removed" ? style.red : style.green;
    const lacking = names.filter((name) => !Object.hasOwn(values, name));
    // The sources that have the row may still disagree on it.
    return agreeingSources(Object.keys(values), (name) => values[name]).map((group, line) => [
      ...key.map((name) => (line === 0 ? style.value(keyCells[name], paint) : "")),
      ...(isMany ? [line === 0 ? lacking.join(", ") : "", listNames(group, MOST_NAMED)] : []),
      ...columns.map((name) => style.value(values[at(group, 0)]?.[name], paint)),
    ]);
  });
  return style.table([style.header([...key, ...(isMany ? ["missing from", "in"] : []), ...columns]), ...rows]);
}

/** The listed differences and pending rows. */
export function rowSections(result: Result, style: Style): string[] {
  const isMany = result.sources.length > 2;
  return rowListsOf(result).flatMap(({ kind, title, listed, part }) =>
    style.section(
      visible(title) + (part ? ` (${part})` : ""),
      (kind !== "changed" ? oneSidedRows : isMany ? changedRowsOfMany : changedRows)(result, listed, style),
    ),
  );
}
