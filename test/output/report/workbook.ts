import { Archive } from "../../../adapters/files/xlsx/archive.js";
import { RowCollector } from "../../../adapters/files/xlsx/cells.js";
import { readWorkbook } from "../../../adapters/files/xlsx/workbook.js";

/** Each sheet's cells as text, by the sheet's name. */
export async function sheetsIn(path: string): Promise<Record<string, (string | null)[][]>> {
  const archive = new Archive(new AbortController().signal);
  await archive.open(path);
  const workbook = await readWorkbook(archive);
  const sheets = {};
  for (const { name, part } of workbook.sheets) {
    const collector = new RowCollector(workbook, ".");
    await archive.visit(part, collector);
    sheets[name] = collector.rows.map((row) => Array.from(row, (cell) => cell ?? null));
  }
  archive.close();
  return sheets;
}
