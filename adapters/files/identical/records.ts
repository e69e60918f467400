import { writeFile } from "node:fs/promises";
import { at } from "../../errors.js";
import { matchRecords, unmatchedBytes } from "../text/record-match.js";
import { both, type Cancelled, type Cancelling, type Pair } from "./cancelling.js";
import type { StoredRecords } from "./stored.js";

/** For two text files: records of the same bytes cancel, in any order, and the others are copied. */
export async function cancelRecords(
  { tables, key, fewestRows, scratchPath, signal }: Cancelling,
  records: Pair<StoredRecords>,
): Promise<Cancelled | undefined> {
  // DuckDB takes the header, the byte-order mark and the line end from the first record.
  const { rows, matched } = matchRecords(records[0].index, records[1].index, 1);
  if (rows < fewestRows) return undefined;
  const copies = both(tables, () => scratchPath("rest.csv"));
  for (const [side, { files }] of tables.entries()) {
    const bytes = unmatchedBytes(at(files, 0).path, at(records, side).index, at(matched, side));
    await writeFile(at(copies, side), bytes, { mode: 0o600, signal });
  }
  return {
    rows,
    proof: "identical records",
    areKeysUnique: records.every((one) => one.key.length > 0 && one.key.every((column) => key.includes(column))),
    rest: both(tables, (table, side) => table.fromPaths([at(copies, side)])),
  };
}
