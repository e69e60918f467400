import { at } from "../../adapters/errors.js";
import { join, type Sql, sql } from "../../adapters/sql.js";
import type { PlannedColumn } from "../model/shape.js";
import { allFinished, type Reader } from "../runtime/link.js";
import { rowsOf } from "../source/side.js";
import type { Fetched } from "./judge/evidence.js";
import type { Plan } from "./plan/plan.js";
import { frameFor, spooledValue } from "./plan/row-text.js";
import { inRegion, type KeySpace } from "./ranges/conditions.js";
import { rangedRows } from "./ranges/range-join.js";
import type { Region } from "./ranges/region.js";

// A spool must not start with free text, where a byte-order mark would be dropped, nor have empty lines.
const needsPadding = ({ columns }: Plan) => columns.length === 1 || frameFor(at(columns, 0).types) !== "bare";

/** A column that some engine can neither hash nor compare, so that every row has to be fetched. */
export const fetchOnlyColumn = ({ columns }: Plan): PlannedColumn | undefined =>
  columns.find(({ types }) => types.some(({ fetchOnly }) => fetchOnly));

/** Values under names of their own, which some engines and drivers insist on. */
export const numbered = (values: readonly Sql[]): Sql =>
  join(values.map((value, index) => sql`${value} as dd_${index}`));

function cellsOf(plan: Plan, side: number): Sql {
  const cells = plan.columns.map((column) => spooledValue(plan, column, side));
  return numbered(needsPadding(plan) ? [sql`'1'`, ...cells] : cells);
}

const cellsQuery = (plan: Plan, side: number, conditions: readonly Sql[]): Sql =>
  sql`select ${cellsOf(plan, side)}\n${rowsOf(at(plan.sides, side), ...conditions)}`;

export const fetchQuery = (space: KeySpace, region: Region, side: number): Sql =>
  rangedRows(space, region, side, cellsOf(space.plan, side)) ??
  cellsQuery(space.plan, side, inRegion(space, region, side));

/** `query` is one that `fetchQuery` gives. */
export const fetchBy = async (
  plan: Plan,
  reader: Reader,
  side: number,
  query: Sql,
  mostBytes?: number,
): Promise<Fetched> => ({
  layout: "rows",
  side,
  padded: needsPadding(plan),
  spool: await reader.spool(query, mostBytes),
});

/** The rows of one side that meet the conditions. */
export const fetchSide = (
  plan: Plan,
  reader: Reader,
  side: number,
  conditions: readonly Sql[] = [],
): Promise<Fetched> => fetchBy(plan, reader, side, cellsQuery(plan, side, conditions));

/** Every row of a region, from each side. */
export const fetchRegion = (space: KeySpace, readers: readonly Reader[], region: Region): Promise<Fetched[]> =>
  allFinished(readers.map((reader, side) => fetchBy(space.plan, reader, side, fetchQuery(space, region, side))));
