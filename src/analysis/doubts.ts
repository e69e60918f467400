import { at } from "../../adapters/errors.js";
import { flag } from "../../adapters/files/reading.js";
import { isTextual } from "../../adapters/kinds.js";
import type { Differences, RowDifference } from "../diff/judge/differences.js";
import type { Tally } from "../diff/judge/tally.js";
import type { Plan } from "../diff/plan/plan.js";
import { groupBy, largestGroups } from "../model/group.js";
import type { PlannedColumn } from "../model/shape.js";
import { applySteps, canonicalSteps } from "../model/values/codec.js";
import { counted, number } from "../model/words.js";
import { asDouble, hidesUnits, respellings, type Setting } from "./spellings.js";

const [MOST_ROWS, MOST_CELLS] = [200, 20_000];
const MOST_LINE_HINTS = 3;
const TRIM = { option: "trim", what: "spaces around its values" };

/** Settings, each for a side, under which two cells are equal. */
type Remedy = readonly (Setting & { readonly side: number })[];

/** The values that a cell may stand for: first as it is, then under each set of options. */
function meanings({ sides, identity }: Plan, column: PlannedColumn, side: number, cell: string | null) {
  const { name, type } = at(column.columns, side);
  const steps = canonicalSteps(column, side);
  const meaning = (text: string | null, settings: readonly Setting[]) => ({
    value: applySteps(steps, text),
    remedy: settings.map((setting) => ({ ...setting, side })) as Remedy,
  });
  // Only the readers of text give advice, and only they take the options.
  if (cell === null || !at(sides, side).table.advice) return [meaning(cell, [])];
  const isString = type.kind === "json" && /^"[^"\\]*"$/.test(cell);
  const found = respellings(isString ? cell.slice(1, -1) : cell, name, type.marksPoints ?? false)
    .filter(({ settings }) => isTextual(type) || isString || settings[0]?.option === "date-serials")
    .map(({ text, settings }) =>
      meaning(isString && text && Number.isNaN(Number(text)) ? `"${text}"` : text, settings),
    );
  // In a changed column, white space is among the causes.
  const trimmed = identity.includes(column) && cell !== cell.trim() ? [meaning(cell.trim() || null, [TRIM])] : [];
  return [meaning(cell, []), ...found, ...trimmed];
}

type Meanings = ReturnType<typeof meanings>;

/** For each of one side's cells that equals none of the other's, the shortest remedies that would make it. */
function remediesFor(
  ours: readonly Meanings[],
  theirs: readonly Meanings[],
  keyOf = (value: string) => value,
): Remedy[][] {
  const key = ({ value }: Meanings[number]) => value && keyOf(value);
  const others = groupBy(theirs.flat(), key);
  return ours.flatMap((cell) => {
    const remedies = cell
      .flatMap((own) => (others.get(key(own)) ?? []).map((other) => [...own.remedy, ...other.remedy]))
      .filter((remedy) => !hidesUnits(remedy));
    const fewest = remedies.reduce((least, { length }) => Math.min(least, length), Infinity);
    const shortest = groupBy(
      remedies.filter(({ length }) => length === fewest),
      flagsOf,
    );
    return fewest > 0 && shortest.size > 0 ? [[...shortest.values()].map((alike) => at(alike, 0))] : [];
  });
}

const flagOf = ({ option, value, side }: Remedy[number]) =>
  flag({ side: option === "trim" ? undefined : side + 1 }, option, value);
const flagsOf = (remedy: Remedy) => [...new Set(remedy.map(flagOf))].join(" ");

/** Takes the remedy that mends most cells, and then others that do not contradict it. */
function combined(choices: readonly Remedy[][], chosen: Remedy = []): Remedy {
  const clashes = (one: Remedy[number]) =>
    chosen.some(({ slot, side, value }) => slot && slot === one.slot && side === one.side && value !== one.value);
  const [best] = largestGroups(
    choices.flat().filter((remedy) => !remedy.some(clashes)),
    flagsOf,
  );
  if (!best) return chosen;
  const rest = choices.filter((remedies) => !remedies.some((remedy) => flagsOf(remedy) === best[0]));
  return combined(rest, [...chosen, ...at(best[1], 0)]);
}

function spellingHint(plan: Plan, index: number, other: number, differences: readonly RowDifference[]): string[] {
  const column = at(plan.columns, index);
  const cellsOn = (side: number, some: readonly RowDifference[]) =>
    [...new Set(some.flatMap(({ rows }) => (rows[side] ? [rows[side][index] ?? null] : [])))].map((cell) =>
      meanings(plan, column, side, cell),
    );
  let choices: Remedy[][];
  /** The differing values that the remedies were tried on. */
  let tried: number | undefined;
  if (plan.identity.includes(column)) {
    const lone = differences.filter(({ rows }) => !rows[0] !== !rows[other]);
    const [ours, theirs] = [cellsOn(0, lone), cellsOn(other, lone)];
    choices = remediesFor(ours, theirs);
    if (choices.length > 0) tried = ours.length;
    // Of many differences, those in hand need not be each other's counterparts, so only their shapes are matched.
    if (choices.length === 0 && lone.length >= MOST_ROWS / 2)
      choices = remediesFor(ours, theirs, (value) => value.replace(/\d+/g, "9"));
  } else {
    const changed = differences.filter((difference) => difference.changed.includes(index));
    choices = changed.flatMap((one) => remediesFor(cellsOn(0, [one]), cellsOn(other, [one])));
    tried = changed.length;
  }
  // A cast is of the whole column.
  const isCastable = (side: number) =>
    differences.every(({ rows }) => [rows[side]?.[index]].every((cell) => !cell || asDouble(cell)));
  const unfit = [0, other].filter((side) => !isCastable(side));
  const isFit = (one: Remedy) => !one.some(({ option, side }) => option === "expr" && unfit.includes(side));
  const remedy = combined(choices.map((remedies) => remedies.filter(isFit)));
  if (remedy.length === 0) return [];
  const files = [...new Set(remedy.map(({ side }) => at(plan.sides, side).title))].join(" and ");
  const what = [...new Set(remedy.map((setting) => setting.what))].join(", and ");
  const flags = new Set(remedy.map(flagOf));
  const explained = choices.filter((remedies) =>
    remedies.some((one) => one.every((setting) => flags.has(flagOf(setting)))),
  );
  const share = tried
    ? ` That explains ${number(explained.length)} of ${counted(tried, "differing value")} tried.`
    : "";
  return [`"${column.name}" in ${files} has ${what}.${share} If only the spelling differs, use ${flagsOf(remedy)}`];
}

function lineHints({ sides }: Plan, differences: readonly RowDifference[]): string[] {
  return sides.flatMap(({ table }, side) => {
    const cells = new Set(differences.flatMap(({ rows }) => rows[side] ?? []).map((cell) => cell?.trim()));
    const suspects = table.advice?.suspects ?? [];
    return suspects
      .filter((suspect) => suspect.cells.some((cell) => cells.has(cell.trim())))
      .map(({ hint }) => hint)
      .slice(0, MOST_LINE_HINTS);
  });
}

/** The options under which some of the differences would be none, as the way a file is written may be their whole cause. */
export async function doubtWarnings(plan: Plan, differences: Differences): Promise<string[]> {
  if (!plan.sides.some(({ table }) => table.advice)) return [];
  const some = await differences.first(Math.min(MOST_ROWS, Math.ceil(MOST_CELLS / plan.columns.length)));
  const others = [...plan.sides.keys()].slice(1);
  const spellings = plan.columns.flatMap((_, index) =>
    others.flatMap((other) => spellingHint(plan, index, other, some)),
  );
  return [...new Set(spellings), ...lineHints(plan, some)];
}

/** The doubts that adapters state about columns that differ. One that every side shares explains nothing. */
export function statedDoubts({ columns, identity, sides }: Plan, { changes, removed, added }: Tally): string[] {
  return columns.flatMap((column, index) => {
    const differs = changes[index] || (identity.includes(column) && removed > 0 && added > 0);
    const doubts = column.columns.map(({ doubt }) => doubt);
    if (!differs || new Set(doubts).size === 1) return [];
    return doubts.flatMap((doubt, side) =>
      doubt ? [`"${column.name}" in ${at(sides, side).title} has ${doubt}.`] : [],
    );
  });
}
