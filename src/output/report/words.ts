import type { DiffError } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import { WORST_FIRST } from "../../model/headline.js";
import type { Difference, Result, TableResult } from "../../model/result.js";
import { DIFFERENCE_KINDS, differingRows, wasCompared } from "../../model/result.js";
import { number } from "../../model/words.js";
import { exposureText } from "./dbt.js";
import { visible } from "./escape.js";

const MOST_DOWNSTREAM = 20;

/** What a dbt model feeds, as labels and their texts. */
export function downstreamOf({ dbt }: TableResult): [label: string, names: string][] {
  const exposures = (dbt?.exposures ?? []).map(exposureText);
  const lists = Object.entries({ "Downstream models": dbt?.downstream ?? [], Exposures: exposures });
  return lists.flatMap(([label, names]) => (names.length > 0 ? [[label, listNames(names, MOST_DOWNSTREAM)]] : []));
}

const differing = (table: TableResult) => (wasCompared(table) ? differingRows(table) : 0);

export const worstFirst = (tables: readonly TableResult[]): TableResult[] =>
  tables.toSorted(
    (a, b) => WORST_FIRST.indexOf(a.result) - WORST_FIRST.indexOf(b.result) || differing(b) - differing(a),
  );

/** dbt models come in the order in which they are built, so that a cause stands above its effects. */
export const inReportOrder = (tables: readonly TableResult[]): readonly TableResult[] =>
  tables.some(({ dbt }) => dbt?.depth !== undefined) ? tables : worstFirst(tables);

export function kindTitle({ sources }: Result, kind: Difference["kind"]): string {
  const [first, second] = sources.map(({ name }) => name);
  if (kind === "changed") return "Changed rows";
  if (sources.length === 2) return `Only in ${kind === "removed" ? first : second}`;
  return kind === "removed" ? `In ${first}, but not in every source` : `Not in ${first}`;
}

/** Listed rows of one kind. */
export interface RowList {
  readonly kind: Difference["kind"];
  readonly title: string;
  readonly listed: readonly Difference[];
  /** Such as "20 of 31", if there are more. */
  readonly part?: string;
}

/** The differences and then the pending rows that a result lists, kind by kind. */
export function rowListsOf(result: Result): RowList[] {
  const { differences, pending = [], rows } = result;
  const partOf = ({ length }: readonly Difference[], all = 0) =>
    length < all ? `${number(length)} of ${number(all)}` : undefined;
  const byKind = (all: readonly Difference[]) =>
    DIFFERENCE_KINDS.map((kind) => ({
      kind,
      title: kindTitle(result, kind),
      listed: all.filter((one) => one.kind === kind),
    }));
  return [
    ...byKind(differences).map((list) => ({ ...list, part: partOf(list.listed, rows[list.kind]) })),
    ...byKind(pending).map((list) => ({
      ...list,
      title: `Pending: ${list.title.replace(/^./, (letter) => letter.toLowerCase())}`,
      part: pending.length < (rows.pending ?? 0) ? `${partOf(list.listed, rows.pending)} pending` : undefined,
    })),
  ].filter(({ listed }) => listed.length > 0);
}

export const failureLines = ({ message }: DiffError): string[] => `Error: ${message}`.split("\n");

/** Lines after a mark, such as that of a comment. No text in them can start a line of its own. */
export const prefixed = (mark: string, lines: readonly string[]): string =>
  lines.map((line) => `${mark}${visible(line)}\n`).join("");

/** A table's warnings, or the first line of its error. */
export const tableWarnings = (table: TableResult): string[] =>
  wasCompared(table) ? table.warnings : table.result === "error" ? (table.error?.split("\n", 1) ?? []) : [];
