import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { startProxy } from "../../test/support/proxy.js";
import { classicChecksum, handWrittenJoin } from "../baselines.js";
import { type Case, comparison, type Trial } from "../case.js";
import type { Orders } from "../orders.js";
import type { Placed, World } from "../world.js";
import { incrementalCases } from "./incremental.js";

const ROWS = 2_000_000;
/** As text. */
const BYTES_PER_ROW = 100;

/** PostgreSQL holds the original, and MySQL a copy in which `changed` rows differ. */
export function serverPair(world: World, changed: number, shape: Partial<Orders> = {}): Promise<[Placed, Placed]> {
  const orders = { ...shape, rows: world.rows(shape.rows ?? ROWS) };
  return Promise.all([world.table("postgresql", orders), world.table("mysql", { ...orders, changed })]);
}

/** C does the same work whatever differs, so these cases share one, on the equal tables. */
const acrossEngines = async (world: World, changed: number): Promise<Trial> => ({
  ...comparison(...(await serverPair(world, changed))),
  baseline: classicChecksum(...(await serverPair(world, 0))),
});

const onePercent = (world: World) => world.rows(ROWS) / 100;
const thirdOfTheBytes = (world: World) => (2 * world.rows(ROWS) * BYTES_PER_ROW) / 3;

async function ofShape(world: World, shape: Partial<Orders>, flags: readonly string[]): Promise<Trial> {
  const { changed, ...rest } = shape;
  const sides = await serverPair(world, changed ? world.rows(changed) : 200, rest);
  return { ...comparison(...sides, ...flags), baseline: classicChecksum(...sides) };
}

/** The table in PostgreSQL, against a copy that is placed elsewhere. */
const fromPostgres =
  (place: (world: World, orders: Orders) => Promise<Placed>, baseline: typeof handWrittenJoin) =>
  async (world: World): Promise<Trial> => {
    const rows = world.rows(ROWS);
    const [left, right] = [await world.table("postgresql", { rows }), await place(world, { rows, changed: 200 })];
    return { ...comparison(left, right), baseline: baseline(left, right) };
  };

async function behindProxy(world: World, changed: number): Promise<Trial> {
  const sides = await serverPair(world, changed);
  const proxies = await Promise.all(sides.map(({ uri }) => startProxy(uri, { delayMs: 40, bitsPerSecond: 100e6 })));
  const direct = comparison(...sides);
  return {
    ...direct,
    args: direct.args.map((arg) => proxies[sides.findIndex(({ uri }) => uri === arg)]?.uri ?? arg),
    baseline: { name: "× loopback", ...direct },
    wireBytes: () => proxies.reduce((sum, { bytes }) => sum + bytes.up + bytes.down, 0),
    close: () => Promise.all(proxies.map((proxy) => proxy.stop())),
  };
}

function occurrences(content: Buffer, wanted: string): number {
  let count = 0;
  for (let found = content.indexOf(wanted); found >= 0; found = content.indexOf(wanted, found + 1)) count += 1;
  return count;
}

const DENSE_TEXT: Partial<Orders> = { key: "text", changed: ROWS / 100 };

const SHAPES: [name: string, title: string, shape: Partial<Orders>, rest: Partial<Case>, ...flags: string[]][] = [
  ["text", "text key", { key: "text" }, { target: 1 }],
  ["text-1-percent", "the same, 1% differ", DENSE_TEXT, {}],
  ["text-filtered", "the same, with `--where`", DENSE_TEXT, { fullOnly: true }, "--where", "customer_id >= 0"],
  ["uuid", "UUID text key", { key: "uuid" }, { target: 1 }],
  ["compound", "compound key", { key: "compound" }, { target: 1 }],
  ["no-index", "no index", { noIndex: true }, { target: 1 }, "-k", "id"],
  ["no-index-hashed", "the same, hashed as over a slow link", { noIndex: true }, {}, "-k", "id", "-a", "hashdiff"],
  ["no-key", "no index and no key", { noIndex: true }, { fullOnly: true }, "--no-key"],
  ["no-key-hashed", "the same, hashed", { noIndex: true }, { fullOnly: true }, "--no-key", "-a", "hashdiff"],
  ["sparse", "sparse key", { key: "sparse" }, { target: 1, fullOnly: true }],
  ["skewed", "skewed key", { key: "skewed" }, { target: 1, fullOnly: true }],
  ["wide", "60 columns, 500,000 rows", { columns: 60, rows: 500_000 }, { target: 1, fullOnly: true }],
];

export const serverCases: Case[] = [
  {
    name: "servers/equal",
    title: "PostgreSQL and MySQL, 2M rows, equal",
    target: 0.7,
    mostMegabytes: 100,
    prepare: (world) => acrossEngines(world, 0),
  },
  {
    name: "servers/200",
    title: "200 differences",
    target: 0.7,
    mostMegabytes: 150,
    prepare: (world) => acrossEngines(world, 200),
  },
  {
    name: "servers/1-percent",
    title: "1% differ",
    target: 1,
    mostMegabytes: 200,
    prepare: async (world) => ({
      ...(await acrossEngines(world, onePercent(world))),
      mostBytes: thirdOfTheBytes(world),
    }),
  },
  {
    name: "servers/all",
    title: "every row differs",
    target: 1.5,
    prepare: (world) => acrossEngines(world, world.rows(ROWS)),
  },
  {
    name: "servers/all-jsonl",
    title: "every row differs, written as `jsonl`",
    target: 4,
    mostMegabytes: 1024,
    fullOnly: true,
    async prepare(world) {
      const trial = await acrossEngines(world, world.rows(ROWS));
      const events = join(world.scratch, "events.jsonl");
      const args = [...trial.args, "--out", events, "--out", join(world.scratch, "report.txt")];
      function check(stdout: string) {
        trial.check?.(stdout);
        assert.equal(occurrences(readFileSync(events), '"type":"field_change"'), world.rows(ROWS));
        rmSync(events);
      }
      return { ...trial, args, check };
    },
  },
  ...SHAPES.map(
    ([name, title, shape, rest, ...flags]): Case => ({
      name: `shapes/${name}`,
      title,
      ...rest,
      prepare: (world) => ofShape(world, shape, flags),
    }),
  ),
  {
    name: "postgresql/two-databases",
    title: "two PostgreSQL databases",
    target: 0.4,
    prepare: fromPostgres((world, orders) => world.table("postgresql", orders, "copy"), classicChecksum),
  },
  ...incrementalCases,
  {
    name: "postgresql/parquet",
    title: "PostgreSQL and a Parquet file",
    target: 0.6,
    prepare: fromPostgres((world, orders) => world.file("parquet", orders), classicChecksum),
  },
  {
    name: "postgresql/csv",
    title: "PostgreSQL and a CSV file",
    prepare: fromPostgres((world, orders) => world.file("csv", orders), classicChecksum),
  },
  {
    name: "postgresql/joindiff",
    title: "joindiff in PostgreSQL",
    target: 0.67,
    prepare: fromPostgres((world, orders) => world.table("postgresql", orders), handWrittenJoin),
  },
  {
    name: "network/200",
    title: "200 differences, behind 40 ms and 100 Mbit/s",
    target: 1.5,
    prepare: (world) => behindProxy(world, 200),
  },
  {
    name: "network/1-percent",
    title: "1% differ, behind 40 ms and 100 Mbit/s",
    target: 3,
    prepare: async (world) => ({ ...(await behindProxy(world, onePercent(world))), mostBytes: thirdOfTheBytes(world) }),
  },
];
