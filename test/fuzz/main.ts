// Compares random tables with random options, and checks each result against a model: npm run fuzz -- --help
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import yargs from "yargs";
import { isCi, provideServers, SERVERS } from "../servers/index.js";
import { Cases, type Outcome, shrink } from "./cases.js";
import { mysqlStore, postgresqlStore, sqliteStore } from "./stores/databases.js";
import { duckdbStore } from "./stores/duckdb.js";
import { FILE_STORES } from "./stores/files.js";
import { LAKE_STORES } from "./stores/lakes.js";
import { snapshotStores } from "./stores/snapshots.js";
import type { Store } from "./stores/store.js";

const USUAL_CASES = 240;
/** A slower case is named, since it may show work that grows faster than its tables. */
const SLOW_SECONDS = 20;
const STUCK_MS = 180_000;

const args = yargs(process.argv.slice(2))
  .scriptName("npm run fuzz --")
  .options({
    seed: { type: "number", default: 1, describe: "Another number gives other cases" },
    cases: { type: "number", describe: `How many cases to try (default: ${USUAL_CASES})` },
    seconds: { type: "number", describe: "Stop after this time" },
    from: { type: "number", default: 0, describe: "The number of the first case" },
    case: { type: "number", describe: "Replay this one case" },
    stores: { type: "string", describe: "Only these engines and formats, with commas (default: all at hand)" },
    without: { type: "string", describe: "Leave out these engines and formats" },
    large: { type: "boolean", describe: "Only tables of over 100,000 rows, which reach slices and probes" },
    heavy: { type: "boolean", conflicts: "large", describe: "Only tables with cells of 100 KB to 10 MB" },
    dense: { type: "boolean", describe: "Tiny or empty tables, with rare options and traits made common" },
    product: { type: "string", describe: "The dist/index.js of another build" },
    "keep-going": { type: "boolean", describe: "Count and group the failures, in place of stopping at the first" },
    shrink: { type: "number", default: 30, describe: "Seconds to spend on making a failure small" },
    save: { type: "string", describe: "Copy the files of the last case to this folder" },
  })
  .version(false)
  .strict()
  .parseSync();

const OPTIONAL_STORES = ["postgresql", "mysql", "mariadb", "sqlite"];
const isWanted = (name: string) =>
  (args.stores?.split(",").includes(name) ?? true) && !args.without?.split(",").includes(name);

const product = await import(
  args.product ? pathToFileURL(resolve(args.product)).href : new URL("../../dist/index.js", import.meta.url).href
);

async function openStores(stores: Store[]): Promise<void> {
  const [postgresql, mysql] = [process.env[SERVERS.postgresql.variable], process.env[SERVERS.mysql.variable]];
  const mariadb = process.env.DATADIFF_TEST_MARIADB;
  stores.push(...[...FILE_STORES, ...LAKE_STORES, duckdbStore].filter(({ name }) => isWanted(name)));
  if (postgresql && isWanted("postgresql")) stores.push(await postgresqlStore(postgresql));
  if (mysql && isWanted("mysql")) stores.push(await mysqlStore("mysql", mysql));
  if (mariadb && isWanted("mariadb")) stores.push(await mysqlStore("mariadb", mariadb));
  const sqlite = isWanted("sqlite") && sqliteStore();
  if (sqlite) stores.push(sqlite);
  if (product.snapshot && isWanted("snapshots")) stores.push(...snapshotStores(product, stores));
  if (stores.length === 0) throw new Error("No engine or format is left. Name others with --stores.");
}

/** The engines at hand decide the cases, so the command names those that were not. */
function replayCommand(number: number, stores: readonly Store[]): string {
  const absent = OPTIONAL_STORES.filter((name) => !stores.some((store) => store.name === name));
  const without = [...new Set([...absent, ...(args.without?.split(",") ?? [])])].join();
  const flags = Object.entries({ stores: args.stores, without, product: args.product });
  return [
    `npm run fuzz -- --seed ${args.seed} --case ${number}`,
    ...flags.flatMap(([flag, value]) => (value ? `--${flag} '${value}'` : [])),
    ...["large", "heavy", "dense"].flatMap((flag) => (args[flag] ? `--${flag}` : [])),
  ].join(" ");
}

async function fuzz(stores: Store[], folder: string): Promise<boolean> {
  const sizes = args.large ? "large" : args.heavy ? "heavy" : args.dense ? "tiny" : "any";
  const cases = new Cases({ product, stores, seed: args.seed, sizes, isDense: args.dense, folder });
  const first = args.case ?? args.from;
  const most = args.case === undefined ? (args.cases ?? (args.seconds ? Infinity : USUAL_CASES)) : 1;
  console.log(`Seed ${args.seed}, on ${stores.map(({ name }) => name).join(", ")}.`);

  async function report(number: number, outcome: Outcome): Promise<void> {
    const small = await shrink(cases, number, outcome, args.shrink);
    console.log(`\nCase ${number} fails. ${small.failure?.message}\n${small.describe().join("\n")}`);
    console.log(`It needs: ${small.parts.filter((part) => !/^rows? /.test(part)).join("; ")}`);
    console.log(`Replay it: ${replayCommand(number, stores)}`);
  }

  const failures = new Map<string, number[]>();
  const [started, cpu] = [performance.now(), process.cpuUsage()];
  const seconds = () => (performance.now() - started) / 1000;
  let tried = 0;
  while (tried < most && seconds() < (args.seconds ?? Infinity) && !interrupted) {
    const number = first + tried++;
    const before = seconds();
    const stuck = setTimeout(
      () => console.log(`Case ${number} has not ended: ${replayCommand(number, stores)}`),
      STUCK_MS,
    );
    const outcome = await cases.try(number).finally(() => clearTimeout(stuck));
    if (seconds() - before > SLOW_SECONDS)
      console.log(`Case ${number} took ${Math.round(seconds() - before)} s: ${outcome.describe()[0]}`);
    if (tried % 1000 === 0) console.log(`${tried} cases in ${Math.round(seconds())} s.`);
    if (!outcome.failure) continue;
    const { kind } = outcome.failure;
    if (failures.has(kind)) console.log(`\nCase ${number} fails too. ${kind}: ${outcome.describe()[0]}`);
    else await report(number, outcome);
    failures.set(kind, [...(failures.get(kind) ?? []), number]);
    if (!args.keepGoing) break;
  }
  if (args.save) cpSync(join(folder, "data"), args.save, { recursive: true });

  const { user, system } = process.cpuUsage(cpu);
  console.log();
  for (const [kind, numbers] of failures) console.log(`${numbers.length} × ${kind}: ${numbers.slice(0, 12).join(" ")}`);
  for (const [path, times] of cases.fastPaths) console.log(`${times} × ${path}`);
  const cost = `${Math.round(seconds())} s, with ${Math.round((user + system) / 1000 / tried)} ms of CPU each`;
  console.log(`${[...failures.values()].flat().length} of ${tried} cases failed, in ${cost}.`);
  return failures.size === 0 && !interrupted;
}

let interrupted = false;
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    interrupted = true;
  });
}

const servers = await provideServers({ required: isCi });
for (const reason of Object.values(servers.missing)) console.log(reason);
const folder = mkdtempSync(join(tmpdir(), "datadiff-fuzz-"));
const stores: Store[] = [];
try {
  await openStores(stores);
  process.exitCode = (await fuzz(stores, folder)) ? 0 : 1;
} finally {
  for (const store of stores) await store.close?.();
  rmSync(folder, { recursive: true, force: true });
  await servers.stop();
}
