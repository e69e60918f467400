import { isDeepStrictEqual } from "node:util";
import type { Result } from "../../src/index.js";
import type { Row } from "./data.js";
import { KINDS, readNumber, UNREADABLE, type Value } from "./kinds.js";
import { type Answer, folded } from "./model.js";
import type { Run } from "./options.js";

// The rules of docs/breakdowns.md. Amounts are whole numbers of 10^-400, which every double is.

const PLACES = 400;
const PERIODS = { day: 10, month: 7, year: 4 };
const PARTS = ["left", "right", "removed", "added", "changed"] as const;

function amount(value: Value): bigint {
  if (value === null || value.startsWith(UNREADABLE)) return 0n;
  const [whole, fraction = ""] = readNumber(value).split(".");
  return BigInt(whole + fraction.padEnd(PLACES, "0"));
}

const written = (units: bigint) => readNumber(`${units}e-${PLACES}`);

/** The figures of a group, or of the whole, as the model and the product are both to give them. */
export function figures({ data, question }: Run, model: Answer, result: Result) {
  const { by = [], totals = [], masked } = question;
  const isTotalsOnly = result.settings.mode === "totals";
  const fold = folded(data, question);
  const nameOf = (cell: (place: number) => Value) =>
    JSON.stringify(
      by.map(({ place, grain }) => {
        const value = cell(place)?.replace(UNREADABLE, "") ?? null;
        if (masked.includes(place) || value === null) return null;
        const read = fold(KINDS[data.columns[place].kind].read(value), place);
        return grain && /^\d{4}/.test(value) ? (read ?? "").slice(0, PERIODS[grain]) : read;
      }),
    );
  const shown = totals.filter((place) => !masked.includes(place));
  const blank = () => ({
    counts: { removed: 0, added: 0, changed: 0 } as Record<string, number>,
    sums: shown.map(() => ({ left: 0n, right: 0n, removed: 0n, added: 0n, changed: 0n })),
  });
  type Figures = ReturnType<typeof blank>;
  const entry = (groups: Map<string, Figures>, name: string) =>
    groups.get(name) ?? (groups.set(name, blank()).get(name) as Figures);

  const expected = new Map<string, Figures>();
  const groupOf = (row: Row) => nameOf((place) => row[place]);
  for (const { kind, rows } of [...model.matched, ...model.differences]) {
    const first = rows.find(Boolean) as Row;
    if (kind !== "unchanged" && !isTotalsOnly) entry(expected, groupOf(first)).counts[kind] += 1;
    for (const [side, row] of rows.entries()) {
      for (const [index, place] of (row ? shown : []).entries()) {
        const [sums, own] = [entry(expected, groupOf(row as Row)).sums[index], amount((row as Row)[place])];
        sums[side === 0 ? "left" : "right"] += own;
        sums[kind === "unchanged" || isTotalsOnly ? "changed" : kind] += side === 0 ? -own : own;
      }
    }
  }

  const found = new Map<string, Figures>();
  for (const group of result.groups ?? [{ ...result.rows, by: {}, totals: result.totals }]) {
    const { counts, sums } = entry(
      found,
      nameOf((place) => (group.by as Record<string, Value>)[data.columns[place].name]),
    );
    for (const kind of ["removed", "added", "changed"] as const) counts[kind] += group[kind];
    for (const [index, place] of shown.entries()) {
      for (const part of PARTS) sums[index][part] += amount(group.totals?.[data.columns[place].name][part] ?? null);
    }
  }
  const listed = (groups: Map<string, Figures>) =>
    [...groups]
      .filter(([, own]) => !isDeepStrictEqual(own, blank()))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { counts, sums }]) => [name, counts, sums.map((own) => PARTS.map((part) => written(own[part])))]);
  return { found: listed(found), expected: listed(expected) };
}

/** What holds of any result, even one of a sample: the parts add up, and masked columns show nothing. */
export function faultOf({ data, question }: Run, result: Result): string | undefined {
  const masked = question.masked.map((place) => data.columns[place].name);
  const { groups, totals = {} } = result;
  for (const [column, total] of [totals, ...(groups ?? []).map((group) => group.totals ?? {})].flatMap(
    Object.entries,
  )) {
    if (masked.includes(column)) {
      if (Object.values(total).some((part) => part !== "***")) return "a masked sum is shown";
    } else if (total.unexplained) return "a gap is unexplained";
    else if (
      [total.left, total.removed, total.added, total.changed].map(amount).reduce((a, b) => a + b) !==
      amount(total.right)
    ) {
      return "a total does not add up";
    }
  }
  for (const [column, total] of Object.entries(groups ? totals : {})) {
    const sumOf = (part: (typeof PARTS)[number]) =>
      (groups ?? []).reduce((sum, group) => sum + amount(group.totals?.[column][part] ?? null), 0n);
    if (!masked.includes(column) && PARTS.some((part) => sumOf(part) !== amount(total[part])))
      return "the groups do not add up";
  }
  if (groups?.some(({ by }) => masked.some((column) => (by[column] ?? "***") !== "***")))
    return "a masked group is shown";
  const told = [...(result.concentrations ?? []), ...(result.largest_changes ?? [])];
  return told.some(({ column }) => masked.includes(column)) ? "a masked column is told of" : undefined;
}

/** Whether `--mode totals` is to find a difference: each group's count and sums, side against side. */
export function totalsDiffer({ data, question }: Run, model: Answer): boolean {
  const fold = folded(data, question);
  const gaps = new Map<string, bigint>();
  for (const { rows } of [...model.matched, ...model.differences]) {
    for (const [side, row] of rows.entries()) {
      if (!row) continue;
      const group = (question.by ?? []).map(({ place, grain }) =>
        grain && !row[place]?.startsWith(UNREADABLE) ? row[place]?.slice(0, PERIODS[grain]) : fold(row[place], place),
      );
      for (const [index, own] of [1n, ...(question.totals ?? []).map((place) => amount(row[place]))].entries()) {
        const name = JSON.stringify([group, index]);
        gaps.set(name, (gaps.get(name) ?? 0n) + (side === 0 ? -own : own));
      }
    }
  }
  return [...gaps.values()].some((gap) => gap !== 0n);
}
