import { at } from "../../errors.js";
import type { Sql } from "../../sql.js";
import { cell, distinctNames, type Piece, type Reader } from "../piece.js";
import { withProgress } from "../progress.js";
import { flag, type LocalFile, type Reading } from "../reading.js";
import { indexLines } from "../text/census-thread.js";
import { indexingFor } from "../text/indexing.js";
import { csvScan } from "../text/scan.js";
import { runPass } from "../threads.js";
import type { JsonColumn } from "./column.js";
import { revived, type Seen, tabulate } from "./tabulate.js";

/** For a file that is to be set against another. `names` are those of the columns. */
function recordsOf(
  { path, rows }: Pick<Piece, "path" | "rows">,
  columns: readonly JsonColumn[],
  names: readonly string[],
  reading: Reading,
): Piece["records"] {
  const indexing = indexingFor(names, reading);
  if (!indexing) return undefined;
  const key = indexing.keyCells.every((index) => at(columns, index).isEqualAsWritten) ? indexing.key : [];
  // A line's first cell is its mark.
  const keyCells = indexing.keyCells.map((index) => index + 1);
  const lines = { path, delimiter: "\t", width: Math.max(0, ...keyCells) + 1, isRagged: true };
  return async (signal) => {
    const index = await indexLines(lines, rows, { ...indexing, keyCells }, signal);
    return index && { index, key };
  };
}

async function copy(file: LocalFile, unwrapsArrays: boolean, before: Seen, reading: Reading) {
  const { encoding, skipRows, skipFooter, records, side } = reading.options;
  const path = reading.context.scratchPath("json.tsv");
  const request = { file, path, options: { encoding, skipRows, skipFooter, records, side }, unwrapsArrays, before };
  const { seen, footerLines, arrays, wrapped } = await withProgress(reading, file, (onRead) =>
    runPass({ name: "json", path: file.path, run: tabulate, request }, reading.signal, onRead),
  );
  const header =
    wrapped &&
    `${file.label} is one object, so it is one row. To compare the records in it, use ${flag({ side }, "records", wrapped)}.`;
  if (header) reading.warn(header);
  if (arrays > 1 && !records) {
    reading.warn(`${file.label} holds several arrays, whose items were read as the rows of one table.`);
  }
  const rows = seen.records - before.records;
  const held = new Set(seen.columns.filter(({ lastRecord }) => lastRecord >= before.records).map(({ name }) => name));
  const piece = { path, rows, titleLines: skipRows, footerLines, advice: { header: header || undefined } };
  return { seen, held, piece };
}

/** The files share their columns, so that a type holds for all of them. */
const reader =
  (unwrapsArrays: boolean): Reader =>
  async (files, reading) => {
    let seen: Seen = { columns: [], records: 0, longest: 0 };
    const copies = [];
    for (const file of files) {
      const { seen: after, ...copied } = await copy(file, unwrapsArrays, seen, reading);
      copies.push(copied);
      seen = after;
    }
    const columns = seen.columns.map(revived);
    const names = distinctNames(
      columns.map(({ name }) => name),
      at(files, 0).label,
      reading,
    );
    const shape = {
      scan: (paths: Sql) =>
        csvScan(paths, {
          width: columns.length + 1,
          delimiter: "\t",
          quote: "",
          longest: seen.longest,
          isRagged: true,
        }),
      fields: columns.map((column, index) => ({
        name: at(names, index),
        nullable: true,
        ...column.read(cell(index + 1), reading.options),
      })),
    };
    return copies.map(({ held, piece }) => {
      const absent = piece.rows > 0 ? columns.filter(({ name }) => !held.has(name)) : [];
      const records = recordsOf(piece, columns, names, reading);
      return { ...piece, shape, records, lacks: absent.map(({ name }) => name.toLowerCase()) };
    });
  };

export const readJson = reader(true);
export const readJsonLines = reader(false);
