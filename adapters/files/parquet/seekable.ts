import type { Column } from "../../kinds.js";
import { type Sql, sql } from "../../sql.js";
import { pathList } from "../piece.js";
import type { Reading } from "../reading.js";

const FEWEST_ROW_GROUPS = 4;
/** Below this, a scan costs less than reading the statistics. */
const FEWEST_ROWS = 50_000;
/** So many files, evenly drawn, show how all are ordered. */
const SAMPLED_FILES = 16;
const RANGED_KINDS = new Set(["integer", "decimal", "date", "timestamp", "uuid"]);

/** Columns whose row groups overlap so little that any one value lies within few of them. */
export async function seekableColumns(
  paths: readonly string[],
  rows: number,
  columns: readonly Column[],
  { channel, signal }: Reading,
): Promise<string[]> {
  if (rows < FEWEST_ROWS) return [];
  const step = Math.max(1, Math.floor(paths.length / SAMPLED_FILES));
  const sampled = paths.filter((_, place) => place % step === 0);
  const position = (bound: Sql) =>
    sql`coalesce(try_cast(${bound} as double), epoch(try_cast(${bound} as timestamp)), try_cast('0x' || left(${bound}, 8) as bigint))`;
  const found = await channel.rows(
    sql`select path_in_schema from (
        select path_in_schema, ${position(sql`coalesce(stats_min_value, stats_min)`)} low, ${position(sql`coalesce(stats_max_value, stats_max)`)} high
        from parquet_metadata(${pathList(sampled)}))
      group by all
      having count(*) >= ${FEWEST_ROW_GROUPS} and count(high - low) = count(*) and max(high) > min(low)
        and sum(high - low) / (max(high) - min(low)) <= greatest(1.1, count(*) / 8)`,
    signal,
  );
  const ordered = new Set(found.map(([column]) => column));
  return columns
    .filter(({ name, type }) => ordered.has(name) && RANGED_KINDS.has(type.kind) && !type.spelled)
    .map(({ name }) => name);
}
