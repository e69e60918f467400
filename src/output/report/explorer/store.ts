import { createWriteStream } from "node:fs";
import { rename } from "node:fs/promises";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { at } from "../../../../adapters/errors.js";
import { allOf, join, type Sql, sql, text } from "../../../../adapters/sql.js";
import type { AnyResult, DiffEvent } from "../../../model/events.js";
import { DIFFERENCE_KINDS, type Result } from "../../../model/result.js";
import type { Scratch } from "../../../runtime/scratch.js";
import { temporaryIn } from "../../../runtime/temporary.js";
import { comparisonsIn } from "../listing.js";
import { Assembler } from "../saved/assemble.js";
import { linesOf } from "../saved/lines.js";
import { type Entry, factsIn } from "./entry.js";
import { entryMaker } from "./prepare.js";
import type { Page, Query } from "./query.js";

/** It changes with the columns of the store, so that an older one is built anew from its events. */
export const STORE_FILE = "differences-1.parquet";

const COLUMNS = sql`{part: 'int', place: 'bigint', kind: 'varchar', key: 'varchar', text: 'varchar',
  changed: 'int[]', sizes: 'double[]', causes: 'int[]', entry: 'json'}`;

const readerOf = (table: Result, part: number) => ({
  part,
  assembler: new Assembler(table.sources.map(({ name }) => name)),
  entryOf: entryMaker(table),
  factsOf: factsIn(table),
});

/** Is told how many differences have been read. */
type OnCount = (count: number) => void;

/** A line of JSON for each difference in a stream of events. */
async function* recordsOf(result: AnyResult, events: string, onCount?: OnCount): AsyncGenerator<string> {
  const readers = new Map(comparisonsIn(result).map((table, part) => [table.name, readerOf(table, part)]));
  let reader = result.format === "datadiff.result" ? readers.get(result.name) : undefined;
  let place = 0;
  for await (const lines of linesOf(events)) {
    let records = "";
    for (const line of lines) {
      const event: DiffEvent = JSON.parse(line);
      if (event.type === "table_start") reader = readers.get(event.table);
      const difference = reader?.assembler.accept(event);
      if (!reader || !difference) continue;
      const entry = reader.entryOf(difference);
      records += `${JSON.stringify({ part: reader.part, place: place++, ...reader.factsOf(entry), entry })}\n`;
    }
    onCount?.(place);
    yield records;
  }
}

/** Writes every difference of a run's events to `path`, in a form that is quick to search. It appears whole. */
export async function buildStore(
  scratch: Scratch,
  result: AnyResult,
  events: string,
  path: string,
  onCount?: OnCount,
): Promise<void> {
  const records = scratch.path("records");
  let longest = 1 << 24;
  async function* measured(chunks: AsyncIterable<string>) {
    for await (const chunk of chunks) {
      longest = Math.max(longest, 3 * chunk.length);
      yield chunk;
    }
  }
  await pipeline(recordsOf(result, events, onCount), measured, createWriteStream(records), { signal: scratch.signal });
  await scratch.useAllCores();
  const draft = temporaryIn(dirname(path), ".");
  try {
    await scratch.run(sql`copy (select * replace (entry::varchar as entry) from read_json(${text(records)},
        format = 'newline_delimited', columns = ${COLUMNS}, maximum_object_size = ${longest}))
      to ${text(draft.path)} (format parquet, row_group_size 32768, row_group_size_bytes '32MB')`);
    await rename(draft.path, path);
  } finally {
    await draft.remove();
  }
}

function conditionOf(part: number, { isExact, key, kind, column, set, cause, words }: Query): Sql {
  const terms = [
    sql`part = ${part}`,
    isExact && sql`key = ${text(key)}`,
    kind && sql`kind = ${text(kind)}`,
    column !== undefined && sql`list_contains(changed, ${column})`,
    set && sql`changed = [${join(set.map((place) => sql`${place}`))}]`,
    cause !== undefined && sql`list_contains(causes, ${cause})`,
    ...words.map((word) => sql`contains(text, ${text(word)})`),
  ];
  return allOf(terms.filter((term) => term !== false && term !== undefined));
}

function orderOf({ sort, focus, key, words }: Query): Sql {
  const size = focus === undefined ? sql`list_max(sizes)` : sql`sizes[list_position(changed, ${focus})]`;
  return {
    key: words.length > 0 ? sql`key <> ${text(key)}, place` : sql`place`,
    reversed: sql`place desc`,
    kind: sql`list_position([${join(DIFFERENCE_KINDS.map(text))}], kind), place`,
    columns: sql`len(changed) desc, place`,
    largest: sql`${size} desc nulls last, place`,
    smallest: sql`${size} nulls last, place`,
  }[sort];
}

/** The stored differences of one comparison, which is the `part`th of its run. */
export class Store {
  readonly #file: Sql;

  constructor(
    private readonly scratch: Scratch,
    path: string,
    private readonly part: number,
  ) {
    this.#file = sql`read_parquet(${text(path)}, hive_partitioning = false)`;
  }

  async page(query: Query): Promise<Page> {
    const { run } = this.scratch;
    const matching = sql`from ${this.#file} where ${conditionOf(this.part, query)}`;
    await this.scratch.useAllCores();
    const [total] = at(await run(sql`select count(*) ${matching}`), 0);
    // Sorting only the places leaves the entries of other pages unread.
    const found = await run(
      sql`select place ${matching} order by ${orderOf(query)} limit ${query.size} offset ${query.offset}`,
    );
    if (found.length === 0) return { total: Number(total), entries: [] };
    const places = join(found.map(([place]) => sql`${Number(place)}`));
    const entries = await run(sql`select entry from ${this.#file} where place in (${places})
      order by list_position([${places}], place)`);
    return { total: Number(total), entries: entries.map(([entry]) => JSON.parse(String(entry))) };
  }

  /** All that match, whatever the page. */
  all(query: Query): AsyncGenerator<Entry[]> {
    return this.#entries(conditionOf(this.part, query), orderOf(query));
  }

  /** The first so many of each kind, in key order. */
  firstOfEachKind(most: number): AsyncGenerator<Entry[]> {
    const places = sql`select unnest(min(place, ${most})) from ${this.#file} where part = ${this.part} group by kind`;
    return this.#entries(sql`place in (${places})`, sql`place`);
  }

  async *#entries(condition: Sql, order: Sql): AsyncGenerator<Entry[]> {
    await this.scratch.useAllCores();
    const entries = sql`select entry from ${this.#file} where ${condition} order by ${order}`;
    for await (const lines of linesOf(this.scratch.streamed(entries))) yield lines.map((line) => JSON.parse(line));
  }
}
