import { mkdirSync, renameSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type * as Library from "../../src/index.js";
import { checkResult, demand, Failure } from "./check.js";
import { type Side, tableOf } from "./data.js";
import type { Table } from "./stores/store.js";
import type { Trial } from "./ways.js";

const SHARDS = [0, 1, 2];

type Source = { database?: string; table?: string; path?: string };

/** One shard, with its columns in an order of its own, and perhaps its decimals at a finer scale. */
function shardOf(table: Table, shard: number, { random, run }: Trial): Table {
  const order = random.fork(`order ${shard}`).shuffled([...table.columns.keys()]);
  const isFiner = shard === 1 && !run.options.precision && random.part("shards of two scales", 0.4);
  const placeOf = (row: number) => random.fork(`row ${row}`).pick(SHARDS);
  return {
    ...table,
    name: `${table.name}_part${shard}`,
    columns: order
      .map((place) => table.columns[place])
      .map((one) => (isFiner ? { ...one, scale: one.scale + 1 } : one)),
    rows: table.rows.filter((_, row) => placeOf(row) === shard).map((row) => order.map((place) => row[place])),
  };
}

async function sharded(side: Side, source: Source, trial: Trial): Promise<Source> {
  const table = tableOf(side, trial.run.data);
  const folder = join(trial.folder, side.name);
  mkdirSync(folder);
  for (const shard of SHARDS) {
    const part = shardOf(table, shard, trial);
    const own = join(trial.folder, part.name);
    mkdirSync(own);
    const written: Source = await side.store.write(part, own, side.random.fork("write"));
    if (written.path) renameSync(written.path, join(folder, part.name + basename(written.path).replace(/^[^.]*/, "")));
    else source = { ...source, ...written };
  }
  return source.path ? { ...source, path: folder } : { ...source, table: source.table?.replace(/\d$/, "*") };
}

/** Spreads the rows of some sides over three tables or files, whose union must give what the whole would. */
export async function inShards(trial: Trial): Promise<void> {
  const { product, run, random, request } = trial;
  const given = request();
  const wholes = given.sources as Source[];
  const isOneTable = ({ table, path }: Source) =>
    table || (path && statSync(path, { throwIfNoEntry: false })?.isFile());
  // These would be read, guessed or inferred once for each shard.
  const canSplit = (side: Side, index: number) =>
    !side.store.infersTypes && !side.title && run.question.heads[index] === undefined;
  if (!wholes.every(isOneTable)) return checkResult(run, await product.diff(given));
  const sources: Source[] = [];
  const names: string[][] = [];
  for (const [index, side] of run.data.sides.entries()) {
    const whole = wholes[index];
    const splits = canSplit(side, index) && random.part(`${side.name} in shards`, 0.75);
    sources.push(splits ? await sharded(side, whole, trial) : whole);
    names.push(
      splits
        ? SHARDS.map((shard) => `${side.name}_part${shard}`)
        : [whole.table?.split(".").at(-1) ?? basename(whole.path ?? "").split(".")[0]],
    );
  }
  const left = names[0].length > 1 ? "left_part*" : names[0][0];
  const mapTable = names.slice(1).flatMap((own) => own.map((right) => ({ left, right })));
  // DuckDB's shards are in a file of their own, so a whole table cannot be joined to them.
  const isApart = new Set(sources.map(({ database }) => database)).size > 1;
  const algorithm = isApart && given.algorithm === "joindiff" ? "auto" : given.algorithm;
  const { tables } = await product.diffMany({ ...given, sources, mapTable, algorithm } as Library.DiffOptions);
  demand(tables.length === 1, "shards are not one table", tables);
  if (!("rows" in tables[0])) throw new Failure("shards were not compared", String(tables[0].error));
  checkResult(run, tables[0]);
}
