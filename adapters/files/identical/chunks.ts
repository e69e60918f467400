import { rowGroupsOf } from "../parquet/row-groups.js";
import { areSameBytes } from "./bytes.js";
import { both, type Cancelling, type Pair } from "./cancelling.js";
import type { StoredChunks, StoredFile } from "./stored.js";

/** The rows from `start` up to `end` in both files, and the places of the columns that may differ there. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly suspects: readonly number[];
}

/** The rows that both files have, by row groups. A chunk of the same bytes in both is no suspect. */
export async function spansOf(
  { columns, compared, rows, signal }: Cancelling,
  files: Pair<StoredFile>,
  chunks: Pair<StoredChunks>,
): Promise<Span[]> {
  const shared = Math.min(...files.map((file) => file.rows ?? 0));
  const places = compared.map((column) => columns.indexOf(column));
  const [ours, theirs] = [await rowGroupsOf(files[0].path, rows), await rowGroupsOf(files[1].path, rows)];
  if (ours.at(-1)?.end !== files[0].rows || theirs.at(-1)?.end !== files[1].rows) return []; // the ledger will say so
  const { schema, columnOfChunk } = chunks[0];
  const isWanted = new Set(places);
  const pairs = ours.flatMap((group, number) => {
    const other = theirs[number];
    if (schema !== chunks[1].schema || other?.start !== group.start || other.end !== group.end) return [];
    return group.chunks.flatMap(({ start, end, coding }, place) => {
      const twin = other.chunks[place];
      const isAlike = twin?.coding === coding && twin.end - twin.start === end - start && end > start;
      if (!isAlike || !isWanted.has(columnOfChunk[place] ?? -1)) return [];
      return { id: `${number} ${place}`, starts: [start, twin.start] as const, bytes: end - start };
    });
  });
  const answers = await areSameBytes([files[0].path, files[1].path], pairs, signal);
  const same = new Set(pairs.filter((_, index) => answers[index]).map(({ id }) => id));
  // A row group is read from its start, so the longer ones are not cut.
  const [first, second] = both([ours, theirs], (groups) => groups.filter(({ start }) => start < shared));
  return (second.length < first.length ? second : first).map(({ start, end }, number) => {
    const unlike = new Set(columnOfChunk.filter((_, place) => !same.has(`${number} ${place}`)));
    return { start, end: Math.min(end, shared), suspects: places.filter((place) => unlike.has(place)) };
  });
}
