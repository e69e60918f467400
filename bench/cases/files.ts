import assert from "node:assert/strict";
import { EMPTY_NODE, gnuDiff, handWrittenJoin, OPEN_DUCKDB, polars, qsvDiff } from "../baselines.js";
import { type Case, type Command, comparison, expectRows, type Trial } from "../case.js";
import type { Orders } from "../orders.js";
import type { FileFormat, Placed, World } from "../world.js";

export const filePair = async (world: World, format: FileFormat, orders: Orders): Promise<[Placed, Placed]> => [
  await world.file(format, { ...orders, changed: 0 }),
  await world.file(format, orders),
];

export const byId = (sides: [Placed, Placed]): Command => comparison(...sides, "-k", "id");

async function largeParquet(world: World, shape: Partial<Orders> = {}): Promise<Trial> {
  const sides = await filePair(world, "parquet", { rows: world.rows(10_000_000), changed: 1000, ...shape });
  return { ...byId(sides), baseline: handWrittenJoin(...sides) };
}

/** No chunk is the same bytes on both sides. */
async function fromTwoWriters(world: World, key?: Orders["key"]): Promise<Trial> {
  const orders = { rows: world.rows(10_000_000), key };
  const left = await world.file("parquet", orders);
  const right = await world.file("parquet", { ...orders, changed: 1000, repacked: true });
  return { ...byId([left, right]), baseline: handWrittenJoin(left, right) };
}

async function csvAndParquet(world: World, shape: Partial<Orders> = {}): Promise<[Placed, Placed]> {
  const orders = { rows: world.rows(2_000_000), ...shape };
  return [await world.file("csv", orders), await world.file("parquet", { ...orders, changed: 200 })];
}

const withPolars = async (sides: [Placed, Placed]): Promise<Trial> => ({
  ...byId(sides),
  baseline: await polars(...sides),
});

// The Polars script would pair the rows of a key with each other.
const withRepeatedKeys = async (world: World, key: Orders["key"]): Promise<Trial> => ({
  ...byId(await csvAndParquet(world, { key })),
  baseline: { name: "× unique keys", ...byId(await csvAndParquet(world)) },
});

/** The Polars script has no tolerance, so it joins files that have not drifted. */
async function withinTolerance(world: World, format: FileFormat): Promise<Trial> {
  const orders = { rows: world.rows(2_000_000), changed: 200 };
  const [left, right] = await filePair(world, format, orders);
  const drifted = await world.file(format, { ...orders, drifted: true });
  return {
    ...comparison(left, drifted, "-k", "id", "--tolerance-abs", "amount=0.01"),
    baseline: await polars(left, right),
  };
}

/** Neither side has every key, so neither can be joined in blocks. */
async function shuffledWithOwnKeys(world: World): Promise<Trial> {
  const [rows, changed] = [world.rows(10_000_000), 1000];
  // Changed rows lie halfway between multiples of this.
  const step = Math.floor(rows / changed);
  const left = await world.file("parquet", { rows, shuffled: true, lacks: step });
  const right = await world.file("parquet", { rows, changed, shuffled: true, lacks: 2 * step });
  const check = expectRows({ removed: 1, added: 1, changed, unchanged: rows - changed - 2 });
  return { ...byId([left, right]), check, baseline: handWrittenJoin(left, right) };
}

async function againstPolars(world: World, format: FileFormat, shuffled?: true): Promise<Trial> {
  const sides = await filePair(world, format, { rows: world.rows(2_000_000), changed: 200, shuffled });
  // GNU diff has no answer for rows in another order.
  const peers = format !== "csv" ? [] : shuffled ? [qsvDiff] : [qsvDiff, gnuDiff];
  return {
    ...byId(sides),
    baseline: await polars(...sides),
    peers: await Promise.all(peers.map((peer) => peer(...sides))),
  };
}

export const fileCases: Case[] = [
  {
    name: "files/parquet-10m",
    title: "two Parquet files, 10M rows, 1,000 differences",
    target: 0.8,
    mostMegabytes: 800,
    prepare: (world) => largeParquet(world),
  },
  {
    name: "files/parquet-10m-shuffled",
    title: "the same, shuffled",
    target: 1.4,
    mostMegabytes: 800,
    prepare: (world) => largeParquet(world, { shuffled: true }),
  },
  {
    name: "files/parquet-10m-own-keys",
    title: "the same, and each lacks a row of the other",
    prepare: shuffledWithOwnKeys,
  },
  {
    name: "files/parquet-10m-text",
    title: "shuffled, with a text key",
    fullOnly: true,
    prepare: (world) => largeParquet(world, { shuffled: true, key: "text" }),
  },
  {
    name: "files/parquet-10m-repacked",
    title: "in one order, from two writers",
    fullOnly: true,
    prepare: (world) => fromTwoWriters(world),
  },
  {
    name: "files/parquet-10m-repacked-uuid",
    title: "the same, with a UUID text key",
    fullOnly: true,
    prepare: (world) => fromTwoWriters(world, "uuid"),
  },
  {
    name: "files/parquet",
    title: "two Parquet files, 2M rows",
    target: 0.8,
    leastRuns: 3,
    prepare: (world) => againstPolars(world, "parquet"),
  },
  { name: "files/csv", title: "two CSV files, 2M rows", target: 0.7, prepare: (world) => againstPolars(world, "csv") },
  {
    name: "files/csv-shuffled",
    title: "the same, shuffled",
    target: 1.1,
    prepare: (world) => againstPolars(world, "csv", true),
  },
  {
    name: "files/csv-parquet",
    title: "a CSV and a Parquet file, 2M rows",
    prepare: (world) => csvAndParquet(world).then(withPolars),
  },
  {
    name: "files/csv-parquet-doubled",
    title: "the same, where two rows share a key",
    fullOnly: true,
    prepare: (world) => withRepeatedKeys(world, "doubled"),
  },
  {
    name: "files/csv-parquet-crowded",
    title: "the same, where a tenth of the rows do",
    fullOnly: true,
    prepare: (world) => withRepeatedKeys(world, "crowded"),
  },
  {
    name: "files/csv-parquet-single",
    title: "the same, with a 32-bit float",
    fullOnly: true,
    prepare: (world) => csvAndParquet(world, { single: true }).then(withPolars),
  },
  {
    name: "files/parquet-drifted",
    title: "two Parquet files, 2M rows, all within a tolerance",
    fullOnly: true,
    prepare: (world) => withinTolerance(world, "parquet"),
  },
  {
    name: "files/csv-drifted",
    title: "the same in CSV",
    fullOnly: true,
    prepare: (world) => withinTolerance(world, "csv"),
  },
  { name: "files/jsonl", title: "two JSON Lines files, 2M rows", prepare: (world) => againstPolars(world, "jsonl") },
  {
    name: "files/csv-keyless",
    title: "two CSV files with no key, 100,000 rows of 100 columns",
    mostMegabytes: 800,
    async prepare(world) {
      const sides = await filePair(world, "csv", { rows: world.rows(100_000), changed: 200, columns: 100 });
      return { ...comparison(...sides, "--no-key"), baseline: { name: "× with a key", ...byId(sides) } };
    },
  },
  {
    name: "start-up/csv",
    title: "start-up: two CSV files of 10 rows",
    target: 1.6,
    leastRuns: 5,
    prepare: async (world) => ({
      ...byId(await filePair(world, "csv", { rows: 10, changed: 1 })),
      baseline: OPEN_DUCKDB,
    }),
  },
  {
    name: "start-up/version",
    title: "start-up: `--version`",
    target: 3,
    leastRuns: 5,
    prepare: async () => ({
      args: ["--version"],
      baseline: EMPTY_NODE,
      check: (stdout) => assert.match(stdout, /^\d+\./),
    }),
  },
];
