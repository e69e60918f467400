import { at } from "../errors.js";
import type { Column } from "../kinds.js";
import { name, type Sql, sql } from "../sql.js";
import { positionName, type Stored } from "./identical/stored.js";
import { sum } from "./piece.js";

/** Some of a table's rows that are stored together, so that they are read without decoding the others. */
export interface Block {
  /** Like the table's. */
  readonly from: Sql;
  readonly rows: number;
}

function byPosition(stored: Stored, columns: readonly Column[], rows: number, most: number): Block[] | undefined {
  const label = positionName(columns);
  const [numbered, position] = [stored.numbered?.(label), name(label)];
  if (!numbered) return undefined;
  const size = Math.ceil(rows / Math.ceil(rows / most));
  return Array.from({ length: Math.ceil(rows / size) }, (_, index) => {
    const [start, end] = [index * size, Math.min((index + 1) * size, rows)];
    const from = sql`(select * from ${numbered} where ${position} >= ${start} and ${position} < ${end}) source`;
    return { from, rows: end - start };
  });
}

function byFiles({ files, fromPaths }: Stored, sizes: readonly number[], most: number): Block[] {
  const runs: { start: number; end: number; rows: number }[] = [];
  for (const [place, rows] of sizes.entries()) {
    const last = runs.at(-1);
    if (last && last.rows + rows <= most) Object.assign(last, { end: place + 1, rows: last.rows + rows });
    else runs.push({ start: place, end: place + 1, rows });
  }
  return runs.map(({ start, end, rows }) => ({
    from: fromPaths(files.map(({ path }, place) => (place >= start && place < end ? path : undefined))),
    rows,
  }));
}

/** A table in blocks of at most so many rows: parts of one Parquet file, or runs of whole files. Nothing, if it has none. */
export function blocksOf(stored: Stored, columns: readonly Column[], most: number): Block[] | undefined {
  const { files, withDeletes } = stored;
  const sizes = files.flatMap(({ rows }) => rows ?? []);
  if (withDeletes || sizes.length < files.length || sum(sizes) === 0) return undefined;
  if (sizes.every((rows) => rows <= most)) return byFiles(stored, sizes, most);
  return files.length === 1 && at(files, 0).chunks ? byPosition(stored, columns, sum(sizes), most) : undefined;
}
