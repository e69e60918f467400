import { at } from "../../../adapters/errors.js";
import type { BreakdownPlan } from "../../diff/plan/breakdown.js";
import type { Group, Total } from "../../model/breakdown.js";
import { differingRows } from "../../model/result.js";
import type { PlannedColumn } from "../../model/shape.js";
import { isSummedApart } from "../../model/values/codec.js";
import { abs, aligned, type Decimal, formatDecimal, whole } from "../../model/values/decimal.js";
import { nearness } from "../../model/values/near.js";
import { type Book, negated, sumOf, ZERO } from "./book.js";

/** Books that are added up, each with its sign. */
export type Books = readonly (readonly [sign: 1 | -1, book: Book])[];

/** All that is known of the groups. A part that was not asked for is absent. */
export interface Accounts {
  readonly sides?: readonly [left: Books, right: Books];
  readonly differences?: {
    readonly removed: Books;
    readonly added: Books;
    readonly changedFrom: Books;
    readonly changedTo: Books;
  };
}

/** Every digit, and at least the places that the column declares. */
export function amountText(amount: Decimal, { types }: PlannedColumn): string {
  const declared = types.map(({ kind, scale = 0 }) => (kind === "decimal" ? scale : 0));
  const { units, exponent } = aligned(amount, whole(1));
  const digits = String(abs(units[0])).padStart(1 - exponent, "0");
  const point = digits.length + exponent;
  const fraction = digits
    .slice(point)
    .replace(/0+$/, "")
    .padEnd(Math.max(...declared), "0");
  return `${units[0] < 0n ? "-" : ""}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

type Ids = readonly string[];

const rowsIn = (books: Books, ids: Ids) =>
  books.reduce(
    (all, [sign, { accounts }]) => ids.reduce((rows, id) => rows + sign * (accounts.get(id)?.rows ?? 0), all),
    0,
  );

const amountIn = (books: Books, ids: Ids, place: number) =>
  sumOf(
    books.map(([sign, { accounts }]) => {
      const sum = sumOf(ids.map((id) => accounts.get(id)?.sums[place] ?? ZERO));
      return sign < 0 ? negated(sum) : sum;
    }),
  );

const isLoose = (column: PlannedColumn) => nearness(column, 0, 1) !== undefined;

/** `mayMove` says that a row which counts as unchanged may be in another group on each side. */
function totalsIn({ sides, differences }: Accounts, columns: readonly PlannedColumn[], ids: Ids, mayMove: boolean) {
  const totals = columns.map((column, place): [string, Total] => {
    const amount = (books: Books = []) => amountIn(books, ids, place);
    const [left, right] = [amount(sides?.[0]), amount(sides?.[1])];
    const [removed, added] = [negated(amount(differences?.removed)), amount(differences?.added)];
    const changed = sumOf([right, ...[left, removed, added].map(negated)]);
    const rest =
      differences && sumOf([changed, amount(differences.changedFrom), negated(amount(differences.changedTo))]);
    const parts = {
      ...{ left, right, removed, added, changed },
      ...(rest?.units && { [mayMove || isLoose(column) || isSummedApart(column) ? "tolerated" : "unexplained"]: rest }),
    };
    const texts = Object.entries(parts).map(([part, sum]) => [part, amountText(sum, column)]);
    return [column.name, Object.fromEntries(texts)];
  });
  return Object.fromEntries(totals);
}

/** The groups, largest first, and the totals of them all. Masked amounts have no say in the order. */
export function figuresOf(accounts: Accounts, { by, totals }: BreakdownPlan, masked: readonly string[]) {
  const { sides, differences } = accounts;
  const books = [
    sides?.[0],
    differences?.removed,
    differences?.changedFrom,
    sides?.[1],
    differences?.added,
    differences?.changedTo,
  ];
  const labels = new Map(
    books
      .flatMap((some) => some ?? [])
      .toReversed()
      .flatMap(([, book]) => [...book.accounts].map(([id, account]) => [id, account.by] as const)),
  );
  const ids = [...labels.keys()].sort();
  const mayMove = by.some(({ column }) => isLoose(column));
  const shown = totals.findIndex(({ name }) => !masked.includes(name));

  const entries = ids.flatMap((id) => {
    const count = (some: Books = []) => rowsIn(some, [id]);
    const counts = {
      removed: count(differences?.removed),
      added: count(differences?.added),
      changed: count(differences?.changedFrom),
    };
    const rows = { left: count(sides?.[0]), right: count(sides?.[1]) };
    if (rows.left === 0 && rows.right === 0 && differingRows({ rows: counts }) === 0) return [];
    const gaps = totals.map((_, place) =>
      sumOf([amountIn(sides?.[1] ?? [], [id], place), negated(amountIn(sides?.[0] ?? [], [id], place))]),
    );
    const differs = rows.left !== rows.right || gaps.some(({ units }) => units !== 0n);
    const group: Group = {
      by: labels.get(id) ?? {},
      ...counts,
      ...(sides && { rows }),
      ...(totals.length > 0 && { totals: totalsIn(accounts, totals, [id], mayMove) }),
      ...(!differences && { differs }),
    };
    const gap = Math.abs(Number(formatDecimal(gaps[shown] ?? ZERO)));
    return { group, sizes: [differingRows({ rows: counts }), gap, Math.abs(rows.right - rows.left), Number(differs)] };
  });
  entries.sort((a, b) => a.sizes.map((size, index) => at(b.sizes, index) - size).find(Boolean) ?? 0);
  return {
    groups: entries.map(({ group }) => group),
    totals: totalsIn(accounts, totals, ids, false),
    rows: (sides ?? []).map((some) => rowsIn(some, ids)),
  };
}
