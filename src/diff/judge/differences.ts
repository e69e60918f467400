import type { Row } from "../../../adapters/contract.js";
import { at } from "../../../adapters/errors.js";
import { join, type Sql, sql, text } from "../../../adapters/sql.js";
import { MASK } from "../../model/mask.js";
import type { ChangePatterns } from "../../model/result.js";
import type { PlannedColumn, RowShape } from "../../model/shape.js";
import { applySteps, printingOn } from "../../model/values/codec.js";
import { type Run, type Scratch, saveAsParquet } from "../../runtime/scratch.js";
import { byColumn, integers } from "./cells.js";
import { patternsQuery } from "./patterns.js";
import { cellOn, cellsOn, countVerdicts, type DifferenceKind, firstOfEachKind, keyOrder } from "./verdicts.js";

/** However few differences are listed, this many are kept, evenly drawn from all that were fetched. */
export const SAMPLE_ROWS = 2000;
export const SAMPLE_ORDER = sql`hash(id, slot)`;
const FEW_ROWS = 1000;

/** A difference with all of its cells, in the order of the shape's columns. */
export interface RowDifference {
  readonly kind: DifferenceKind;
  /** Per side; null where it lacks the row. */
  readonly rows: readonly (Row | null)[];
  /** Indexes of the columns that changed. */
  readonly changed: readonly number[];
  /** With three or more sides, for each changed column: the sides that are outvoted in it. */
  readonly odd: readonly (readonly number[])[];
}

export interface DuplicateKey {
  readonly side: number;
  readonly key: Row;
  readonly count: number;
}

/** `printed` is how reports show a value; `fetched` is the text that its engine gave, and is never masked. */
export type Spelling = "printed" | "fetched";

/** Gives the SQL for one printed cell of a verdict. */
export type PrintedCell = (side: number, column: number) => Sql;

/** A file of verdicts. If it holds only some of its batch's, `patterns` is a file with those of them all. */
export interface Part {
  readonly path: string;
  readonly rows: number;
  readonly patterns?: string;
  /** The verdicts of its batch, if they are more than its own. */
  readonly judged?: number;
}

/** A difference as reports show it, and as it was fetched. */
export type BothSpellings = Readonly<Record<Spelling, RowDifference>>;

export async function savePart(scratch: Scratch, run: Run, verdicts: Sql): Promise<Part> {
  const path = scratch.path("verdicts");
  return { path, rows: Number(at(await run(saveAsParquet(verdicts, path)), 0)[0]) };
}

const files = (paths: readonly string[]) => sql`read_parquet([${join(paths.map(text))}], hive_partitioning = false)`;

async function* parsedLines<T>(chunks: AsyncIterable<string>): AsyncGenerator<T[]> {
  let rest = "";
  for await (const chunk of chunks) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    if (lines.length > 0) yield lines.map((line) => JSON.parse(line) as T);
  }
}

/** The differences that the judge kept. They live in scratch files, so they can be read only while the run is open. */
export class Differences {
  constructor(
    readonly scratch: Scratch,
    private readonly shape: RowShape,
    private readonly saved: { readonly parts: readonly Part[]; readonly duplicates?: readonly string[] } = {
      parts: [],
    },
    private readonly limit?: number,
  ) {}

  /** A table of verdicts, for a query of the scratch database; nothing if no row differs. */
  get verdicts(): Sql | undefined {
    if (this.saved.parts.length === 0) return undefined;
    const all = files(this.saved.parts.map(({ path }) => path));
    return this.limit ? sql`(select * from ${all} order by ${keyOrder(this.shape)} limit ${this.limit})` : all;
  }

  /** How many differences are in `verdicts`, were there no limit. */
  get keptRows(): number {
    return this.saved.parts.reduce((sum, { rows }) => sum + rows, 0);
  }

  /** How many those were drawn from. It leaves out the differences that an engine counted and did not send. */
  get judgedRows(): number {
    return this.saved.parts.reduce((sum, { rows, judged = rows }) => sum + judged, 0);
  }

  count(): ReturnType<typeof countVerdicts> {
    return countVerdicts(this.shape, this.scratch.run, this.verdicts ?? sql``);
  }

  /** How many pairs of a removed and an added row have one key. */
  async pairsWithinKeys(): Promise<number> {
    if (!this.verdicts) return 0;
    const [[pairs] = []] = await this.scratch.run(sql`select sum(pairs) from (
      select least(count_if(kind = 'removed'), count_if(kind = 'added')) as pairs from ${this.verdicts} group by id)`);
    return Number(pairs);
  }

  /** The differences that a query of verdicts gives. `run` is for a query that needs a session's temporary tables. */
  async replaced(query: Sql, run: Run = this.scratch.run): Promise<Differences> {
    const parts = [await savePart(this.scratch, run, query)];
    return new Differences(this.scratch, this.shape, { ...this.saved, parts }, this.limit);
  }

  /** The first so many, in key order. */
  limited(limit: number): Differences {
    return new Differences(this.scratch, this.shape, this.saved, limit);
  }

  /** The first differences in key order, with as many of each kind as there is room for. */
  async first(most: number): Promise<RowDifference[]> {
    return (await this.firstBy(most)).map(({ printed }) => printed);
  }

  /** The same, in an order that goes before the key's. */
  async firstBy(most: number, leading?: Sql): Promise<BothSpellings[]> {
    const { shape, verdicts } = this;
    if (!verdicts || most === 0) return [];
    const order = join([...(leading ? [leading] : []), keyOrder(shape)]);
    // Sorting few costs less than planning how not to.
    const candidates = this.keptRows <= FEW_ROWS ? verdicts : sql`(${firstOfEachKind(shape, verdicts, most, order)})`;
    const some = sql`(select * from ${candidates}
      order by row_number() over (partition by kind order by ${order}), ${order} limit ${most})`;
    return this.#inBothSpellings(this.keptRows <= most ? verdicts : some, order);
  }

  /** The first differences in an order, whatever their kinds. */
  async top(most: number, leading: Sql): Promise<BothSpellings[]> {
    const { shape, verdicts } = this;
    if (!verdicts || most === 0) return [];
    const order = join([leading, keyOrder(shape)]);
    return this.#inBothSpellings(sql`(select * from ${verdicts} order by ${order} limit ${most})`, order);
  }

  /** Up to `SAMPLE_ROWS` differences, drawn evenly. They are for analysis, so nothing in them is masked. */
  async sample(spelling: Spelling = "printed"): Promise<RowDifference[]> {
    const { verdicts } = this;
    return verdicts
      ? this.#list(sql`(select * from ${verdicts} order by ${SAMPLE_ORDER} limit ${SAMPLE_ROWS})`, spelling)
      : [];
  }

  /** Every difference in key order, if the comparison was asked to keep them all. */
  async *all(spelling: Spelling = "printed"): AsyncGenerator<RowDifference[]> {
    const cells = spelling === "printed" ? (side: number) => this.#printedCells(side) : cellsOn;
    yield* parsedLines<RowDifference>(this.lines(() => this.#asJson(cells)));
  }

  /** One line of text per difference, in key order, built in SQL. This is several times faster than `all`. */
  async *lines(select: (printed: PrintedCell) => Sql): AsyncGenerator<string> {
    const { shape, verdicts } = this;
    if (!verdicts) return;
    yield* this.streamed(sql`select ${select(this.printer())} from ${verdicts} order by ${keyOrder(shape)}`);
  }

  /** For a query of `verdicts`: its cells as reports show them. */
  printer(): PrintedCell {
    return (side, column) =>
      this.#isMasked(column) ? text(MASK) : this.scratch.apply(this.#printing(side, column), cellOn(side, column));
  }

  /** The commonest sets of columns that changed in the same row; nothing if no row changed. */
  async patterns(most: number): Promise<ChangePatterns | undefined> {
    const { shape, verdicts } = this;
    if (!verdicts) return undefined;
    const { parts } = this.saved;
    const whole = parts.filter(({ patterns }) => !patterns).map(({ path }) => path);
    const counted = parts.flatMap(({ patterns }) => patterns ?? []);
    const counts = this.limit
      ? [patternsQuery(verdicts)]
      : [
          ...(whole.length > 0 ? [patternsQuery(files(whole))] : []),
          ...(counted.length > 0 ? [sql`from ${files(counted)}`] : []),
        ];
    const found = await this.scratch.run(sql`select to_json(changed), sum(copies) as total, sum(sum(copies)) over ()
      from (${join(counts, sql` union all `)}) group by changed
      order by total desc, list_append(changed, ${shape.columns.length}) limit ${most}`);
    const top = found.map(([changed, rows]) => ({
      columns: (JSON.parse(String(changed)) as number[]).map((index) => at(shape.columns, index).name),
      rows: Number(rows),
    }));
    return found[0] && { rows: Number(found[0][2]), top };
  }

  /** By side, how many rows its commonest duplicated key has. */
  async mostCopies(): Promise<Map<number, number>> {
    const { duplicates = [] } = this.saved;
    if (duplicates.length === 0) return new Map();
    const found = await this.scratch.run(sql`select side, max(copies) from ${files(duplicates)} group by side`);
    return new Map(found.map(([side, copies]) => [Number(side), Number(copies)]));
  }

  async *duplicateKeys(): AsyncGenerator<DuplicateKey[]> {
    const { duplicates = [] } = this.saved;
    if (duplicates.length === 0) return;
    const query = sql`select to_json({side: side, key: key, count: copies}) from ${files(duplicates)} order by side, id`;
    for await (const batch of parsedLines<DuplicateKey>(this.streamed(query))) {
      yield batch.map((found) => ({ ...found, key: this.#mask(this.#print(found.key, found.side)) }));
    }
  }

  #printing(side: number, column: number) {
    return printingOn(at(this.shape.columns, column), side);
  }

  #print(row: Row, side: number): Row {
    return row.map((value, column) => applySteps(this.#printing(side, column), value));
  }

  #isMasked(column: number): boolean {
    return this.shape.masked.includes(at(this.shape.columns, column).name);
  }

  #mask(row: Row): Row {
    return row.map((value, column) => (this.#isMasked(column) ? MASK : value));
  }

  #printedCells(side: number): Sql {
    const { columns } = this.shape;
    const print = (column: PlannedColumn) => this.scratch.apply(printingOn(column, side), sql`cell`);
    const masked = integers([...columns.keys()].filter((column) => this.#isMasked(column)));
    return sql`list_transform(${cellsOn(side)}, lambda cell, number: case when list_contains(${masked}, number - 1)
      then ${text(MASK)} else ${byColumn(columns, sql`(number - 1)`, print, sql`cell`)} end)`;
  }

  #asJson(cellsOf: (side: number) => Sql): Sql {
    const rows = join(this.shape.sides.map((_, side) => cellsOf(side)));
    return sql`to_json({kind: kind, rows: [${rows}], changed: changed, odd: odd})`;
  }

  async #inBothSpellings(verdicts: Sql, order: Sql): Promise<BothSpellings[]> {
    return (await this.#list(verdicts, "fetched", order)).map((fetched) => ({
      fetched,
      printed: { ...fetched, rows: fetched.rows.map((row, side) => row && this.#mask(this.#print(row, side))) },
    }));
  }

  async #list(verdicts: Sql, spelling: Spelling, order = keyOrder(this.shape)): Promise<RowDifference[]> {
    const query = sql`select ${this.#asJson(cellsOn)} from ${verdicts} order by ${order}`;
    const lines = await this.scratch.run(query);
    const found = lines.map(([line]) => JSON.parse(String(line)) as RowDifference);
    if (spelling === "fetched") return found;
    return found.map((one) => ({ ...one, rows: one.rows.map((row, side) => row && this.#print(row, side)) }));
  }

  streamed(query: Sql): AsyncGenerator<string> {
    return this.scratch.streamed(query);
  }
}
