// npm run bench -- [CASE OR GROUP…] [options]; docs/performance.md describes them.
import { once } from "node:events";
import { accessSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { exclusively } from "../test/servers/index.js";
import type { Case, Trial } from "./case.js";
import { CASES } from "./cases/index.js";
import { KEPT } from "./kept.js";
import { commandLine, type Entry, Runner } from "./runner.js";
import { HEADER, markdownTable, type Row, rowOf, targetOf, terminalLine } from "./table.js";
import { World } from "./world.js";

const { values: options, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: {
    quick: { type: "boolean" },
    runs: { type: "string" },
    bound: { type: "string" },
    scale: { type: "string" },
    against: { type: "string" },
    markdown: { type: "string" },
    list: { type: "boolean" },
    prepare: { type: "boolean" },
    print: { type: "boolean" },
  },
});

function refuse(message: string): never {
  console.error(message);
  process.exit(1);
}

function positive(name: "runs" | "bound" | "scale", fallback: number): number {
  const value = Number(options[name] ?? fallback);
  return value > 0 ? value : refuse(`--${name} takes a number above 0.`);
}

const runs = positive("runs", options.quick ? 1 : 3);
const bound = positive("bound", options.quick ? 60 : 600);
const scale = positive("scale", 1);
const BUILD = fileURLToPath(new URL("../dist/datadiff.js", import.meta.url));
const other = options.against && resolve(options.against);
if (other) accessSync(other);

const selects = (word: string, { name }: Case) => name === word || name.startsWith(`${word}/`);
const unknown = wanted.find((word) => !CASES.some((one) => selects(word, one)));
if (unknown) refuse(`No case or group is called ${unknown}. --list names them.`);
const chosen = CASES.filter((one) => wanted.length === 0 || wanted.some((word) => selects(word, one))).filter(
  (one) => !(options.quick && one.fullOnly) || wanted.includes(one.name),
);

const interruption = new AbortController();
const { signal } = interruption;

/** What is set against the baseline: this build, the other build, and the peers. */
function contestants(trial: Trial) {
  const one = (label: string | undefined, command: Trial, build = BUILD) => ({
    label,
    entry: { ...command, build },
    baseline: trial.baseline && { ...trial.baseline, build },
  });
  return [
    one(undefined, trial),
    ...(other ? [one("other build", trial, other)] : []),
    ...(trial.peers ?? []).map((peer) => one(peer.name, peer)),
  ];
}

async function runCase(runner: Runner, one: Case): Promise<Row[]> {
  const trial = await one.prepare?.(runner.world);
  if (!trial) return [{ Target: targetOf(one), Verdict: "not built" }];
  const all = contestants(trial);
  const entries = all.flatMap(({ entry, baseline }) => (baseline ? [baseline, entry] : [entry]));
  // A baseline from an earlier case saves time, but the machine may have changed its pace since.
  if (runs > 1) runner.forget();
  await runner.alternate(entries, Math.max(runs, one.leastRuns ?? 0)).finally(() => trial.close?.());
  for (const outcome of new Set(entries.map((entry) => runner.outcome(entry)))) {
    if (!(outcome instanceof Error)) continue;
    console.error(`${one.name}: ${outcome.message}`);
    process.exitCode = 1;
  }
  return all.map(({ label, entry, baseline }) => {
    const limits = entry.program ? {} : { ...one, mostBytes: trial.mostBytes };
    const row = rowOf(runner.outcome(entry), baseline && runner.outcome(baseline), baseline?.name ?? "s", limits);
    return label ? { ...row, Case: `↳ ${label}` } : row;
  });
}

async function runAll(world: World): Promise<void> {
  const machine = `${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node ${process.version}`;
  const heading = `${machine}. Scale ${scale}, ${runs === 1 ? "one run" : `median of ${runs}`}.\n`;
  console.log(`${heading}\n${terminalLine(HEADER)}`);
  const runner = new Runner(world, bound, signal);
  const table: Row[] = [];
  for (const one of chosen) {
    for (const row of await runCase(runner, one)) {
      console.log(terminalLine({ Case: one.name, ...row }));
      table.push({ Case: one.title, ...row });
    }
    if (options.markdown) writeFileSync(options.markdown, `${heading}\n${markdownTable(table)}`);
  }
  console.log(`\n${(process.uptime() / 60).toFixed(1)} minutes in all.`);
}

const quoted = (word: string) => (/^[\w@:/.=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const printCommand = (label: string, entry: Entry) =>
  console.log(`# ${label}\n${commandLine(entry).map(quoted).join(" ")}`);

async function prepareAll(world: World): Promise<void> {
  const trials: Trial[] = [];
  try {
    for (const { name, prepare } of chosen) {
      signal.throwIfAborted();
      const trial = await prepare?.(world);
      if (trial) trials.push(trial);
      if (!trial || !options.print) continue;
      for (const { label, entry } of contestants(trial)) printCommand(label ? `${name}: ${label}` : name, entry);
      if (trial.baseline) printCommand(`${name}: baseline`, { ...trial.baseline, build: BUILD });
    }
    if (!options.print || signal.aborted) return;
    console.log(`# The servers stay up until Ctrl-C, or: kill ${process.pid}`);
    const stayAlive = setInterval(() => {}, 60_000);
    await once(signal, "abort");
    clearInterval(stayAlive);
  } finally {
    for (const trial of trials) await trial.close?.();
  }
}

if (options.list) {
  for (const { name, title, fullOnly } of chosen)
    console.log(name.padEnd(28), title, fullOnly ? "(not in --quick)" : "");
} else {
  mkdirSync(KEPT, { recursive: true });
  const lock = join(KEPT, "lock");
  if (lstatSync(lock, { throwIfNoEntry: false })) console.error(`Waiting for the run whose process id is in ${lock}`);
  await exclusively(lock, async () => {
    for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => interruption.abort());
    const world = new World(scale);
    try {
      await (options.prepare || options.print ? prepareAll(world) : runAll(world));
    } catch (error) {
      if (!signal.aborted) throw error;
      process.exitCode = 130;
    } finally {
      await world.close();
    }
  });
}
