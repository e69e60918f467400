import { MASK } from "../../model/mask.js";
import { differingRows, type Group, type Result, type Total } from "../../model/result.js";
import { counted, inWords, number, percent } from "../../model/words.js";
import { amountWriter, gapOf, isZero } from "./amounts.js";
import { type Cell, named, type Section } from "./sections.js";

const MOST_LINES = 20;

const isTotalsOnly = ({ settings }: Result) => settings.mode === "totals";
const sideNames = ({ sources }: Result) => sources.map(({ name }) => name);
function totalHeader(result: Result): string[] {
  const [left = "", right = ""] = sideNames(result);
  return [left, ...(isTotalsOnly(result) ? [] : ["Removed", "Added", "Changed"]), right, "Gap"];
}

function totalCells(result: Result, total: Total, write = amountWriter(Object.values(total))): string[] {
  const parts = isTotalsOnly(result) ? [] : [total.removed, total.added, total.changed];
  return [write(total.left), ...parts.map((part) => write(part, true)), write(total.right), write(gapOf(total), true)];
}

const countCells = (left: number, right: number) => [
  number(left),
  number(right),
  `${right < left ? "-" : right > left ? "+" : ""}${number(Math.abs(right - left))}`,
];

/** Indexes for `Section.figures`: all but the first so many. */
const figuresAfter = (labels: number, header: readonly Cell[]) => [...header.keys()].slice(labels);

function totalsSection(result: Result): Section {
  const totals = Object.entries(result.totals ?? {});
  const [left, right] = result.sources.map(({ rows }) => rows ?? 0);
  const remainders = totals.flatMap(([column, total]) => {
    const part = (amount: string | undefined, words: string) =>
      amount ? `Of the change in ${column}, ${amountWriter(Object.values(total))(amount, true)} ${words}.` : [];
    return [part(total.tolerated, "is within a tolerance"), part(total.unexplained, "is in no differing row")].flat();
  });
  const isPart = !result.rows.complete || result.rows.pending;
  const header = ["Sum of", ...totalHeader(result)];
  return {
    title: "Totals",
    note: [...(isPart ? ["Of the rows that were compared."] : []), ...remainders].join(" "),
    header,
    rows: [
      ...(isTotalsOnly(result) ? [["rows", ...countCells(left ?? 0, right ?? 0)]] : []),
      ...totals.map(([column, total]) => [named(column), ...totalCells(result, total)]),
    ],
    figures: figuresAfter(1, header),
  };
}

/** The first of the groups that have something to show. */
function groupSection(
  result: Result,
  subject: string,
  groups: readonly Group[],
  figures: string[],
  cellsOf: (group: Group) => string[],
  most: number,
): Section {
  const columns = Object.keys(groups[0]?.by ?? {});
  const others = (result.groups?.length ?? 0) - groups.length;
  const header = [...columns.map(named), ...figures];
  return {
    title: `${subject} by ${inWords(result.settings.by ?? [])}`,
    note: [
      groups.length > most && `The first ${number(most)} of ${number(groups.length)}; -o json has them all.`,
      others > 0 && `No difference in ${counted(others, "other group")}.`,
    ]
      .filter(Boolean)
      .join(" "),
    header,
    rows: groups
      .slice(0, most)
      .map((group) => [...columns.map((column) => ({ value: group.by[column] ?? null })), ...cellsOf(group)]),
    figures: figuresAfter(columns.length, header),
  };
}

function groupCountSection(result: Result, most: number): Section {
  const { groups = [] } = result;
  if (isTotalsOnly(result)) {
    const differing = groups.filter(({ rows }) => rows?.left !== rows?.right);
    const cellsOf = ({ rows }: Group) => countCells(rows?.left ?? 0, rows?.right ?? 0);
    return groupSection(result, "Rows", differing, totalHeader(result), cellsOf, most);
  }
  const differing = groups.filter((rows) => differingRows({ rows }) > 0);
  const cellsOf = (rows: Group) => [
    ...[rows.changed, rows.removed, rows.added].map(number),
    percent(differingRows({ rows }), differingRows(result)),
  ];
  return groupSection(result, "Differences", differing, ["Changed", "Removed", "Added", "Share"], cellsOf, most);
}

function groupTotalSection(result: Result, column: string, most: number): Section {
  const sizeOf = ({ totals }: Group) => Math.abs(Number(totals?.[column] && gapOf(totals[column]))) || 0;
  const hasMoved = ({ totals, differs = false }: Group) => {
    const { removed = "0", added = "0", changed = "0" } = totals?.[column] ?? {};
    return changed === MASK ? differs : ![removed, added, changed].every(isZero);
  };
  const moved = (result.groups ?? []).filter(hasMoved).map((group) => ({ group, size: sizeOf(group) }));
  const groups = moved.sort((a, b) => b.size - a.size).map(({ group }) => group);
  const write = amountWriter(groups.slice(0, most).flatMap(({ totals }) => Object.values(totals?.[column] ?? {})));
  const cellsOf = ({ totals }: Group) => (totals?.[column] ? totalCells(result, totals[column], write) : []);
  return groupSection(result, `Sum of ${column}`, groups, totalHeader(result), cellsOf, most);
}

function largestSection(result: Result, column: string): Section {
  const changes = (result.largest_changes ?? []).filter((change) => change.column === column);
  const write = amountWriter(changes.map(({ delta }) => delta));
  const header = [...result.key.map(named), "Kind", ...sideNames(result), "Delta"];
  return {
    title: `Largest changes in ${column}`,
    header,
    rows: changes.map(({ kind, key, left, right, delta }) => [
      ...result.key.map((name) => ({ value: key[name] ?? null })),
      kind,
      kind === "added" ? "" : { value: left },
      kind === "removed" ? "" : { value: right },
      write(delta, true),
    ]),
    figures: figuresAfter(result.key.length + 1, header),
  };
}

/** Where the differences are, and how much they amount to. Each section lists at most so many groups. */
export function breakdownSections(result: Result, most = MOST_LINES): Section[] {
  const columns = Object.keys(result.totals ?? {});
  return [
    totalsSection(result),
    groupCountSection(result, most),
    ...columns.flatMap((column) => [groupTotalSection(result, column, most), largestSection(result, column)]),
  ];
}

export function pathSection({ changed_paths = {} }: Result): Section {
  const paths = Object.entries(changed_paths);
  return {
    title: "Changes per path",
    note: paths.length > MOST_LINES ? `The first ${MOST_LINES}; -o json has more.` : undefined,
    header: ["Path", "Rows"],
    rows: paths.slice(0, MOST_LINES).map(([path, rows]) => [named(path), number(rows)]),
    figures: [1],
  };
}
