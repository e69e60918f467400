import { at } from "../../../adapters/errors.js";
import { NULL_FIELD } from "../../../adapters/spool.js";
import { join, keyword, type Sql, sql } from "../../../adapters/sql.js";
import type { Reader } from "../../runtime/link.js";
import { rowsOf } from "../../source/side.js";
import { columnName } from "../plan/spelling.js";
import { bucketOf, inRegion, type KeySpace } from "./conditions.js";
import { type Ranges, rangedGrid, rangedRows } from "./range-join.js";
import type { BucketId, Grid, Region } from "./region.js";

/** What is worked out for each row, under names, and from those for each bucket. */
export interface Aggregation {
  readonly perRow: readonly Sql[];
  readonly perBucket: readonly Sql[];
}

/** A question about each bucket of one side. The answer has a line for each that is not empty: its number, then `perBucket`. */
export interface Question extends Aggregation {
  readonly space: KeySpace;
  readonly region: Region;
  readonly grid: Grid;
  readonly side: number;
  /** The same for rows that come in the key's order, if that is cheaper. */
  readonly inKeyOrder?: Aggregation;
  /** A row's position on the grid, if it follows from the names of `perRow`. */
  readonly position?: Sql;
}

/** A bucket's number is the first field of its line. */
export const bucketId = (field: string): BucketId => (field === NULL_FIELD ? null : BigInt(field));
export const bucketField = (id: BucketId): string => String(id ?? NULL_FIELD);

const sideOf = ({ space, side }: Question) => at(space.plan.sides, side);
const named = (values: readonly Sql[]) => join(values.map((value, index) => sql`${value} as dd_${index + 1}`));

const placed = ({ perRow }: Aggregation, id: Sql) => join([sql`${id} as dd_b`, ...perRow]);

/** `rows` is a query of what `placed` gives. */
const grouped = (question: Question, { perBucket }: Aggregation, rows: Sql) =>
  sql`select ${sideOf(question).dialect.integerText(sql`dd_b`)} as dd_0, ${named(perBucket)}
from (${rows}) hashed
group by dd_b`;

const scanned = (question: Question, values: Sql, conditions: readonly Sql[]) => sql`select ${values}
  ${rowsOf(sideOf(question), ...conditions)}`;

/** Places each row in its bucket. Every engine can. */
export function groupedQuery(question: Question): Sql {
  const { space, region, grid, side, position } = question;
  const { ownOrder, unmerged = (query) => query } = sideOf(question).dialect;
  const bucket = bucketOf(space, grid, side, position);
  if (position) {
    const rows = unmerged(scanned(question, join(question.perRow), inRegion(space, region, side)));
    return grouped(question, question, sql`select ${bucket} as dd_b, dd_row.* from (${rows}) dd_row`);
  }
  const values = placed(question, bucket);
  // Under a grouping, MySQL would scan the whole table against the list of ranges.
  const ranged = ownOrder?.rangeJoin?.isLateral && rangedRows(space, region, side, values);
  return grouped(question, question, ranged || scanned(question, values, inRegion(space, region, side)));
}

function joined(question: Question, { from, holds }: Ranges): Sql {
  const { space, side, inKeyOrder } = question;
  const { dialect, table } = sideOf(question);
  const aggregation = inKeyOrder ?? question;
  if (!dialect.ownOrder?.rangeJoin?.isLateral) {
    const values = placed(aggregation, sql`dd_ranges.dd_n`);
    return grouped(
      question,
      aggregation,
      sql`select ${values}\n  from ${from} straight_join ${table.from} on ${holds}`,
    );
  }
  // Under a limit that it cannot foresee, a planner follows the index and does not sort each range.
  const key = join(space.plan.key.map((column) => columnName(column, side)));
  const order = inKeyOrder ? sql` order by ${key} limit (select ${2n ** 62n})` : sql``;
  return sql`select ${dialect.integerText(sql`dd_ranges.dd_n`)} as dd_0, dd_each.*
from ${from}, lateral (select ${named(aggregation.perBucket)} from (select ${join(aggregation.perRow)}
  from ${table.from} where ${holds}${order}) hashed having count(*) > 0) dd_each`;
}

/** Reads each bucket through the primary key. Nothing, where the side cannot. */
export function rangedQuery(question: Question): Sql | undefined {
  const { ranges, others = [] } = rangedGrid(question.space, question.region, question.grid, question.side) ?? {};
  if (!ranges) return undefined;
  const parts = [
    ...ranges.map((some) => joined(question, some)),
    ...others.map(({ id, conditions }) =>
      grouped(question, question, scanned(question, placed(question, id), conditions)),
    ),
  ];
  return join(parts, keyword("\nunion all "));
}

const ask = (reader: Reader, { perBucket }: Question, query: Sql) => reader.lines(query, 1 + perBucket.length);

export const askGrouped = (reader: Reader, question: Question): Promise<string> =>
  ask(reader, question, groupedQuery(question));

/** The answer by ranges, where that is possible and proves sound. */
export async function askRanges(reader: Reader, question: Question): Promise<string | undefined> {
  const { bounds } = question.grid;
  const query = rangedQuery(question);
  const answer = query && (await ask(reader, question, query));
  return !bounds || answer?.match(/\n/g)?.length === bounds.length + 1 ? answer : undefined;
}

export const askBuckets = async (reader: Reader, question: Question): Promise<string> =>
  (await askRanges(reader, question)) ?? askGrouped(reader, question);
