import { isDeepStrictEqual } from "node:util";
import type { GuessedHeader, Unseen } from "../../adapters/contract.js";
import type { RunOptions } from "../../conf/request.js";
import { counted } from "../model/words.js";
import { type Described, type Pairing, pairColumns, resolve } from "./columns.js";

const MOST_QUOTED_LINES = 3;
const MOST_QUOTED_CHARACTERS = 80;

const folded = (cell: string) => cell.trim().toLowerCase();
const headersOf = ({ table }: Described) => table.guessedHeaders ?? [];
const paddingOf = ({ table }: Described) => table.leftOut?.find(({ reason }) => reason === "padding")?.rows ?? 0;

/** Without the empty cells that a spreadsheet adds to fill the line. */
const titleOf = (side: Described) =>
  headersOf(side).flatMap(({ title }) => title.map((cells) => cells.slice(0, cells.findLastIndex(Boolean) + 1)));

function quote(lines: readonly (readonly string[])[]): string {
  const shown = lines.slice(0, MOST_QUOTED_LINES).map((cells) => {
    const line = cells.join(",");
    return JSON.stringify(line.length > MOST_QUOTED_CHARACTERS ? `${line.slice(0, MOST_QUOTED_CHARACTERS)}…` : line);
  });
  return ` (${[...shown, ...(lines.length > shown.length ? ["…"] : [])].join(", ")})`;
}

/** Whether two first lines name the same columns, and yet would differ as rows. */
const differsAsRow = (one: GuessedHeader, other: GuessedHeader) =>
  one.cells.some((cell, index) => cell !== other.cells[index] && folded(cell) === folded(other.cells[index] ?? ""));

/** One side, and what its skipped lines are checked against. */
interface SideInContext {
  readonly side: Described;
  readonly others: readonly Described[];
  /** Whether a line names the key's columns, and so is surely a header. */
  namesKey(header: GuessedHeader): boolean;
  /** Whether a line names all the columns of a side that has no title. */
  namesUntitledSide(header: GuessedHeader): boolean;
  readonly quote: typeof quote;
}

type LineGap = Omit<Unseen, "kind"> | undefined;

function titleGap({ side, others, namesKey, namesUntitledSide, quote }: SideInContext): LineGap {
  const title = titleOf(side);
  if (title.length === 0 || others.every((other) => isDeepStrictEqual(titleOf(other), title))) return undefined;
  const skipped = `${side.name} has ${counted(title.length, "line")} above its header${quote(title)}, unlike another source`;
  if (headersOf(side).every((header) => header.title.length === 0 || namesKey(header) || namesUntitledSide(header))) {
    return { detail: `${skipped}. That was taken as a title, and not compared.` };
  }
  const detail = `${skipped}. The header is a guess, so that may be data. Say how many lines to skip with --skip-rows.`;
  return { detail, inconclusive: true };
}

function headerGap({ side, others, namesKey, quote }: SideInContext): LineGap {
  const otherHeaders = others.every((other) => headersOf(other).length > 0) ? others.flatMap(headersOf) : [];
  const respelled = headersOf(side).find(
    (header) =>
      !namesKey(header) &&
      otherHeaders.some((other) => differsAsRow(header, other)) &&
      others.some((other) => !headersOf(other).some(({ cells }) => isDeepStrictEqual(cells, header.cells))),
  );
  if (!respelled) return undefined;
  const detail = `The line taken as the header of ${side.name}${quote([respelled.cells])} differs from another source's in case or spaces. If it is a row, use --no-header; if not, confirm it with --key or --skip-rows.`;
  return { detail, inconclusive: true };
}

/** Below one title, lines that were taken as headers may be rows that have their cells in another order. */
function orderGap({ side, others, namesKey, quote }: SideInContext): LineGap {
  if (!others.every((other) => isDeepStrictEqual(titleOf(other), titleOf(side)))) return undefined;
  const isReordered = ({ cells }: GuessedHeader, other: GuessedHeader) =>
    !isDeepStrictEqual(cells, other.cells) && isDeepStrictEqual(cells.toSorted(), other.cells.toSorted());
  const doubted = headersOf(side)
    .filter((header) => header.title.length > 0 && !namesKey(header))
    .find((header) => others.some((other) => headersOf(other).every((own) => isReordered(header, own))));
  if (!doubted) return undefined;
  const detail = `The line taken as the header of ${side.name}${quote([doubted.cells])} is below a title, and in another order than another source's, so it may be a row. Say how many lines to skip with --skip-rows.`;
  return { detail, inconclusive: true };
}

function paddingGap({ side }: SideInContext): LineGap {
  const rows = counted(paddingOf(side), "row");
  const detail = `${side.name} has ${rows} of empty cells that another source lacks, taken as padding and not compared.`;
  return paddingOf(side) > 0 ? { detail } : undefined;
}

/** The lines that a side left out unasked, where there is no other side to hold them against. A later run may mask them, so none is quoted. */
export function skippedAlone(side: Described): Unseen[] {
  const [title, padding] = [titleOf(side), paddingOf(side)];
  return [
    ...(title.length > 0 ? [`${counted(title.length, "line")} above the header, taken as a title`] : []),
    ...(padding > 0 ? [`${counted(padding, "row")} of empty cells, taken as padding`] : []),
  ].map((lines) => ({ kind: "skipped_lines", detail: `Left out: ${lines}.` }));
}

/** The sides, each with a gap for the lines that it left out and that the others lack. */
export function withSkippedLines<Side extends Described>(
  sides: readonly Side[],
  options: Pick<RunOptions, "key" | "noKey" | "map" | "matchNames" | "mask">,
): readonly Side[] {
  if (sides.every((side) => headersOf(side).length + paddingOf(side) === 0)) return sides;
  const pairings = pairColumns(sides, options.map, options.matchNames);
  const key = [...resolve(options.noKey ? [] : options.key, pairings)];
  const columnsOf = (side: number) => pairings.filter(({ columns }) => columns[side]);
  return sides.map((side, index) => {
    const names = ({ cells }: GuessedHeader, columns: readonly Pairing[]) =>
      columns.length > 0 &&
      columns.every((pairing) => cells.map(folded).includes(pairing.columns[index]?.name.toLowerCase() ?? "\n"));
    const context: SideInContext = {
      side,
      others: sides.filter((other) => other !== side),
      namesKey: (header) => names(header, key),
      namesUntitledSide: (header) =>
        sides.some((other, place) => titleOf(other).length === 0 && names(header, columnsOf(place))),
      // A skipped line may be a row, with no header to say which of its cells are masked.
      quote: options.mask.length > 0 ? () => "" : quote,
    };
    const found = [titleGap, headerGap, orderGap, paddingGap].flatMap((gapOf) => gapOf(context) ?? []);
    const gaps = [...(side.table.gaps ?? []), ...found.map((gap): Unseen => ({ kind: "skipped_lines", ...gap }))];
    return { ...side, table: { ...side.table, gaps } };
  });
}
