import { DiffError, reasonOf } from "../../errors.js";
import { badFile, damaged, type Host } from "../reading.js";
import { localFile, sizeOf } from "../storage/fetch.js";
import { locate } from "../storage/locate.js";
import { labelOf } from "../storage/store.js";
import { Archive } from "./archive.js";
import { RowCollector } from "./cells.js";
import { readWorkbook } from "./workbook.js";

export interface ListedSheet {
  readonly name: string;
  readonly isEmpty: boolean;
}

/** The sheets of one workbook, hidden ones too. */
export async function listSheets(path: string, host: Host): Promise<ListedSheet[]> {
  const place = await locate(path, host);
  if (place.store.list && (await sizeOf(place, host)) === undefined)
    throw badFile(
      `There is no workbook at ${labelOf(place)}.`,
      "A pattern of sheets takes one xlsx file on each side.",
    );
  const file = await localFile(place, host);
  const archive = new Archive(host.signal);
  try {
    await archive.open(file.path);
    const workbook = await readWorkbook(archive);
    const sheets: ListedSheet[] = [];
    for (const { name, part } of workbook.sheets) {
      const collector = new RowCollector(workbook, ".");
      const hasCells = () => collector.width > 0 || collector.uncalculated !== undefined;
      for await (const _ of archive.stream(part, collector)) if (hasCells()) break;
      sheets.push({ name, isEmpty: !hasCells() });
    }
    return sheets;
  } catch (cause) {
    host.signal.throwIfAborted();
    throw cause instanceof DiffError ? cause : damaged(file.label, "xlsx", reasonOf(cause), cause);
  } finally {
    archive.close();
  }
}
