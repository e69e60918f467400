import { longRowBytes, MAX_COLUMNS, tooManyColumns } from "../limits.js";
import { badLine, excerpt, type FileOptions, type LocalFile } from "../reading.js";
import { writePrivate } from "../scratch.js";
import { textOf } from "../text/decode.js";
import { Footer } from "../text/footer.js";
import { linesFrom } from "../text/layout.js";
import { JsonColumn } from "./column.js";
import { likelyRecords, withProperties } from "./document.js";
import { type JsonRecord, JsonSplitter, type Shortcut } from "./records.js";
import { type Cells, lineOf, type Run, Template } from "./template.js";

// DuckDB's own JSON reader rounds decimals to doubles. So each record is copied to a line of tab-separated JSON values,
// which may end after the last column that the record has.

/** What the files of a table have shown so far. Its columns lose their methods on the way to or from a thread. */
export interface Seen {
  readonly columns: readonly JsonColumn[];
  readonly records: number;
  readonly longest: number;
}

export interface TabulateRequest {
  readonly file: LocalFile;
  /** Where the lines go. */
  readonly path: string;
  readonly options: Pick<FileOptions, "encoding" | "skipRows" | "skipFooter" | "records" | "side">;
  readonly unwrapsArrays: boolean;
  readonly before: Seen;
}

export interface Tabulated {
  readonly seen: Seen;
  readonly footerLines: number;
  /** The arrays of records in the file. */
  readonly arrays: number;
  /** If the file is one object, where in it the records seem to be. */
  readonly wrapped?: string;
}

export const revived = (column: JsonColumn): JsonColumn =>
  Object.assign(new JsonColumn(column.name, column.index), column);

class Tabulator {
  private readonly columns: Map<string, JsonColumn>;
  private records: number;
  private longest: number;

  constructor({ columns, records, longest }: Seen) {
    this.columns = new Map(columns.map((column) => [column.name, revived(column)]));
    [this.records, this.longest] = [records, longest];
  }

  get seen(): Seen {
    return { columns: [...this.columns.values()], records: this.records, longest: this.longest };
  }

  columnsOf(record: JsonRecord): JsonColumn[] {
    return record.flatMap(([name]) => this.columns.get(name) ?? []);
  }

  cellsOf(record: JsonRecord, label: string, splitter: JsonSplitter): Cells {
    const cells: string[] = [];
    for (const [name, value] of record) {
      let column = this.columns.get(name);
      if (!column) {
        if (this.columns.size === MAX_COLUMNS) throw tooManyColumns(label, splitter.line);
        column = new JsonColumn(name, this.columns.size);
        this.columns.set(name, column);
      }
      if (column.lastRecord === this.records) {
        throw badLine(label, splitter.line, `the record has ${excerpt(name)} twice.`, "Keep one of the two values.");
      }
      column.lastRecord = this.records;
      if (value === "null") continue;
      column.see(value);
      cells[column.index] = value;
    }
    return cells;
  }

  line(cells: Cells): string {
    this.records++;
    const line = lineOf(cells);
    this.longest = Math.max(this.longest, longRowBytes(line));
    return line;
  }

  linesOf({ lines, records }: Run): string {
    this.records += records;
    return lines;
  }
}

export async function tabulate(
  { file, path, options, unwrapsArrays, before }: TabulateRequest,
  signal?: AbortSignal,
  onRead?: (bytes: number) => void,
): Promise<Tabulated> {
  const { encoding, skipRows = 0, records } = options;
  const splitter = new JsonSplitter(file.label, unwrapsArrays, options);
  const [tabulator, template, footer] = [new Tabulator(before), new Template(), new Footer(options)];
  let latest: JsonRecord = [];
  function lines(chunk: string, isLast: boolean): string {
    let text = "";
    const shortcut: Shortcut = (content, start, isInArray) => {
      const run = template.read(content, start, isInArray);
      if (run) text += tabulator.linesOf(run);
      return run?.end;
    };
    for (latest of splitter.push(chunk, isLast, shortcut)) {
      text += tabulator.line(tabulator.cellsOf(records ? withProperties(latest) : latest, file.label, splitter));
      // Under --records, a record's members may not be its columns.
      if (!records) template.learn(() => tabulator.columnsOf(latest));
    }
    return text;
  }
  async function* chunks() {
    yield lines("\n".repeat(skipRows), false);
    for await (const chunk of footer.cut(linesFrom(textOf(file, encoding, onRead), skipRows)))
      yield lines(chunk, false);
    yield lines("", true);
  }
  await writePrivate(chunks(), path, signal);
  const { seen } = tabulator;
  const { arrays } = splitter;
  const isOneObject = seen.records - before.records === 1 && unwrapsArrays && arrays === 0;
  return { seen, footerLines: footer.lines, arrays, wrapped: isOneObject ? likelyRecords(latest) : undefined };
}
