import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { brief, Failure } from "./check.js";
import { type Data, makeData, type Row, type SizeClass, tableOf } from "./data.js";
import { makeRun, REFUSALS, type Run } from "./options.js";
import { Parts, Random } from "./random.js";
import type { Location, Store } from "./stores/store.js";
import { type Product, WAYS } from "./ways.js";

/** So many cases in a row share their tables. Storing them costs less than one comparison, so more would save little. */
const CASES_PER_DATA = 3;
const SHOWN_ROWS = 6;
/** Fast paths, each by a sign of it in the log. */
const OTHER_PATHS: [RegExp, string][] = [
  [/^The join drops the pairs/, "near pairs dropped by a join"],
  [/btrim\(|= (char_)?length\(|(octet_length|strlen)\((coalesce|trim)\(.*, ' ?'\)\)/, "texts folded in the engines"],
  [/select min\(.* tablesample/, "ends read from a few pages"],
  [/tablesample/, "slices cut from a few pages"],
  [/so fetching every row costs less/, "unindexed tables fetched whole"],
  [/^\d+ slices, 1 at a time/, "slices in turn, as a join's passes are"],
  [/blocks is joined with the other side/, "blocks of a side that has every key"],
  [/bitstring_agg.*count_if/, "keys checked for all passes at once"],
  [/select count\(\*\), bit_count/, "keys checked by their low bits"],
  [/lag\(dd_hash\)/, "keys checked by their sorted hashes"],
  [/as on_left|sum\(case when l\.dd_0 is not null/, "differences counted by the engine"],
  [/where [lr]\.dd_0 is null limit|\ninner join |collapsed where total/, "examples of one kind fetched apart"],
  [/set apart from the join/, "unfit keys set apart from a join"],
  [/lead\(key\)/, "cancelled keys checked for rising runs"],
  [/as float\) as varchar\) as double/, "cells respelled to match 32-bit floats"],
  [/'True', 'TRUE'\) then '1'|make_timestamp\(epoch_us\(try_cast/, "cells respelled to match typed columns"],
  [/^A copy of .* was sorted/, "files sorted for an index"],
  [/dd_row\.\*/, "rows placed by their own hash"],
  [/^Differences are dense/, "slices in parts, for finer bounds"],
  [/were the same text/, "equal lines dropped from a slice fetched whole"],
  [/were checked while it was validated/, "a text file's keys checked by its index"],
  [/dd_bounds/, "bounds found by skipping"],
  [/too long to be joined/, "rows joined as stored"],
  [/least\(greatest/, "keys clamped"],
  [/SHA-256( per bucket)?\.$/, "checksums by SHA-256"],
  [/in \(select (cast\()?unnest\(/, "long lists sent as one text"],
  [/\(\((`\w+`) < ([^()]+)\) and \(\(.* or \(\(\1 >= \2\) and/, "ranges searched by halves"],
];

export interface Outcome {
  failure?: Failure;
  /** The names of the case's optional parts. */
  parts: string[];
  /** The first line has the call, and the rest the tables. */
  describe(): string[];
}

interface Stored {
  name: string;
  data: Data;
  parts: Parts;
  locations: Location[];
}

function emptied(folder: string): string {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  return folder;
}

function asFailure(error: unknown, run: Run): Failure | undefined {
  if (error instanceof Failure) return error;
  const { code, problem, message, stack } = error as Error & { code?: string; problem?: string };
  if (problem === undefined) return new Failure("a crash", stack ?? message);
  if (REFUSALS.some((refusal) => refusal.when(run) && refusal.problem.test(problem))) return undefined;
  const words = problem.replace(/"[^"]*"|'[^']*'|\S*[/\d]\S*|left|right/g, "…").split("\n")[0];
  return new Failure(`${code} ${words.slice(0, 70)}`, problem.slice(0, 1000));
}

function describe({ data, options, sideOptions }: Run, way: string, locations: readonly Location[]): string[] {
  const sides = data.sides.flatMap((side, index) => {
    const { columns, rows, index: indexed, title } = tableOf(side, data);
    const location = "rows" in locations[index] ? {} : locations[index];
    return [
      `${side.name}: ${side.store.name}, ${rows.length} rows ${brief({ ...location, database: undefined, indexed, title })}`,
      `  ${columns.map(({ name, kind }) => `${name} ${kind}`).join(", ")}`,
      ...rows.slice(0, SHOWN_ROWS).map((row) => `  ${brief(row)}`),
    ];
  });
  return [
    `${way} on ${data.sides.map(({ store }) => store.name).join(", ")} ${brief(options)} ${brief(sideOptions)}`,
    ...sides,
  ];
}

/** Makes, stores and tries the cases of one seed. A case depends only on its number and on the parts left out. */
export class Cases {
  /** How often each fast path was taken. */
  readonly fastPaths = new Map<string, number>();
  #stored?: Stored;

  constructor(
    private readonly setup: {
      product: Product;
      stores: Store[];
      seed: number;
      sizes: SizeClass;
      isDense?: boolean;
      folder: string;
    },
  ) {}

  async try(number: number, omitted: ReadonlySet<string> = new Set()): Promise<Outcome> {
    const { product, seed } = this.setup;
    const stored = await this.#store(Math.floor(number / CASES_PER_DATA), omitted);
    const { data, locations } = stored;
    const random = new Random(seed, new Parts(omitted, this.setup.isDense)).fork(number).within("run");
    const run = makeRun(data, random);
    const way = random.part("way") ? random.fork("which way").weighted(WAYS) : WAYS[0];
    const onLog = (_level: string, message: string) => {
      const [, proof] = /cancelled, as (.*)\.$/.exec(message) ?? [];
      const [kind, use] = [
        message.includes("dd_low0") ? "sampled" : "integer",
        message.includes("hashed") ? "hashed" : "fetched",
      ];
      const ranges = message.includes("dd_ranges") && `${kind} ranges ${use}`;
      const [, other] = OTHER_PATHS.find(([sign]) => sign.test(message)) ?? [];
      const path = proof ? `rows cancelled as ${proof}` : ranges ? `${ranges} in ${message.split(" ", 1)}` : other;
      if (path) this.#count(path);
    };
    const formats = data.sides.every(({ store }) => store.name.startsWith("json")) ? "JSON" : "CSV or JSON";
    const onThread = () => this.#count(`${formats} read on a thread`);
    process.on("worker", onThread);
    const request = (more = {}) => ({
      onLog,
      ...Object.assign(run.options, more),
      sources: locations.map((location, side) => ({ ...location, ...run.sideOptions[side] })),
    });
    const replace = async (side: number, rows: Row[]) => {
      locations[side] = await this.#write(data, side, rows);
    };
    const update = (side: number, rows: Row[]) =>
      data.sides[side].store.update?.(tableOf(data.sides[side], data, rows)) ?? replace(side, rows);
    const folder = emptied(join(this.setup.folder, "run"));
    const failure = await way.go({ product, run, random, folder, request, replace, update }).then(
      () => undefined,
      (error) => asFailure(error, run),
    );
    process.off("worker", onThread);
    return {
      failure,
      parts: [...random.parts.taken, ...stored.parts.taken],
      describe: () => describe(run, way.name, locations),
    };
  }

  #count(path: string): void {
    this.fastPaths.set(path, (this.fastPaths.get(path) ?? 0) + 1);
  }

  async #store(number: number, omitted: ReadonlySet<string>): Promise<Stored> {
    const { seed, stores, sizes, folder } = this.setup;
    const name = [number, ...[...omitted].filter((part) => !part.startsWith("run: "))].join();
    if (this.#stored?.name === name) return this.#stored;
    const parts = new Parts(omitted, this.setup.isDense);
    const data = makeData(new Random(seed, parts).fork("data").fork(number), stores, sizes);
    emptied(join(folder, "data"));
    const locations = [];
    for (const [index, { rows }] of data.sides.entries()) locations.push(await this.#write(data, index, rows));
    this.#stored = { name, data, parts, locations };
    return this.#stored;
  }

  #write(data: Data, index: number, rows: Row[]): Promise<Location> {
    const side = data.sides[index];
    const folder = emptied(join(this.setup.folder, "data", side.name));
    return side.store.write(tableOf(side, data, rows), folder, side.random.fork("write"));
  }
}

/** Leaves out parts of a failing case, many at a time and then fewer, for as long as it fails in the same way. */
export async function shrink(cases: Cases, number: number, first: Outcome, seconds: number): Promise<Outcome> {
  const deadline = performance.now() + seconds * 1000;
  let [smallest, omitted] = [first, new Set<string>()];
  for (let size = Math.ceil(first.parts.length / 2); ; size = Math.ceil(size / 2)) {
    const before = smallest;
    for (let start = 0; start < before.parts.length && performance.now() < deadline; start += size) {
      const parts = before.parts.slice(start, start + size).filter((part) => smallest.parts.includes(part));
      if (parts.length === 0) continue;
      const fewer = new Set([...omitted, ...parts]);
      const outcome = await cases.try(number, fewer);
      if (outcome.failure?.kind === first.failure?.kind) [smallest, omitted] = [outcome, fewer];
    }
    // The last try puts the small case's files in place.
    if (size === 1 && smallest === before) return cases.try(number, omitted).then(() => smallest);
  }
}
