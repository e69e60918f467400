import { at } from "../../errors.js";
import type { Sql } from "../../sql.js";
import { longRowBytes, MAX_COLUMNS, tooManyColumns } from "../limits.js";
import { cell, distinctNames, type Piece, type Reader } from "../piece.js";
import { badLine, excerpt, flag, type LocalFile, type Reading } from "../reading.js";
import { writeScratch } from "../scratch.js";
import { textOf } from "../text/decode.js";
import { Footer } from "../text/footer.js";
import { linesFrom } from "../text/layout.js";
import { csvScan } from "../text/scan.js";
import { JsonColumn } from "./column.js";
import { likelyRecords, withProperties } from "./document.js";
import { type JsonRecord, JsonSplitter } from "./records.js";
import { type Cells, Template } from "./template.js";

/**
 * DuckDB's own JSON reader rounds decimals to doubles. So each record is copied to a line of tab-separated JSON values,
 * which may end after the last column that the record has.
 */
class Tabulator {
  readonly columns = new Map<string, JsonColumn>();
  longest = 0;
  private records = 0;

  constructor(
    private readonly reading: Reading,
    private readonly unwrapsArrays: boolean,
  ) {}

  private cellsOf(record: JsonRecord, label: string, splitter: JsonSplitter): Cells {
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

  private line(cells: Cells): string {
    this.records++;
    // The mark at the start keeps an empty record from being an empty line.
    const line = cells.length ? `r\t${cells.join("\t")}\n` : "r\n";
    this.longest = Math.max(this.longest, longRowBytes(line));
    return line;
  }

  async copy(file: LocalFile): Promise<Omit<Piece, "shape"> & { held: ReadonlySet<JsonColumn> }> {
    const { options } = this.reading;
    const { encoding, skipRows = 0, records } = options;
    const splitter = new JsonSplitter(file.label, this.unwrapsArrays, options);
    const footer = new Footer(options);
    const before = this.records;
    let latest: JsonRecord = [];
    const template = new Template();
    const lines = (chunk: string, isLast: boolean) => {
      let text = "";
      const take = (cells: Cells) => {
        text += this.line(cells);
      };
      for (latest of splitter.push(chunk, isLast, (content, start) => template.read(content, start, take))) {
        take(this.cellsOf(records ? withProperties(latest) : latest, file.label, splitter));
        // Under --records, a record's members may not be its columns.
        if (!records) template.learn(() => latest.flatMap(([name]) => this.columns.get(name) ?? []));
      }
      return text;
    };
    async function* chunks() {
      yield lines("\n".repeat(skipRows), false);
      for await (const chunk of footer.cut(linesFrom(textOf(file, encoding), skipRows))) yield lines(chunk, false);
      yield lines("", true);
    }
    const path = await writeScratch(chunks(), "json.tsv", this.reading);
    const rows = this.records - before;
    const wrapped = rows === 1 && this.unwrapsArrays && splitter.arrays === 0 && likelyRecords(latest);
    const header = wrapped
      ? `${file.label} is one object, so it is one row. To compare the records in it, use ${flag(options, "records", wrapped)}.`
      : undefined;
    if (header) this.reading.warn(header);
    if (splitter.arrays > 1 && !records) {
      this.reading.warn(`${file.label} holds several arrays, whose items were read as the rows of one table.`);
    }
    const held = new Set([...this.columns.values()].filter(({ lastRecord }) => lastRecord >= before));
    return { path, rows, held, titleLines: skipRows, footerLines: footer.lines, advice: { header } };
  }
}

/** The files share their columns, so that a type holds for all of them. */
const reader =
  (unwrapsArrays: boolean): Reader =>
  async (files, reading) => {
    const tabulator = new Tabulator(reading, unwrapsArrays);
    const copies = [];
    for (const file of files) copies.push(await tabulator.copy(file));
    const columns = [...tabulator.columns.values()];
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
          longest: tabulator.longest,
          isRagged: true,
        }),
      fields: columns.map((column, index) => ({
        name: at(names, index),
        nullable: true,
        ...column.read(cell(index + 1), reading.options),
      })),
    };
    return copies.map(({ held, ...copy }) => {
      const absent = copy.rows > 0 ? columns.filter((column) => !held.has(column)) : [];
      return { ...copy, shape, lacks: absent.map(({ name }) => name.toLowerCase()) };
    });
  };

export const readJson = reader(true);
export const readJsonLines = reader(false);
