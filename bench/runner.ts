import { setTimeout as delay } from "node:timers/promises";
import type { Command, Trial } from "./case.js";
import { type Measurement, measure } from "./measure.js";
import type { World } from "./world.js";

export interface Figures extends Omit<Measurement, "stdout"> {
  readonly serverCpuSeconds: number;
  readonly queries?: number;
  readonly rowsFetched?: number;
  readonly bytesMoved?: number;
}

/** A command, and the path of the build that runs it if it is datadiff's. */
export type Entry = Command & Pick<Trial, "wireBytes"> & { readonly build: string };

export const commandLine = ({ program, build, args }: Entry): [string, ...string[]] =>
  program ? [program, ...args] : [process.execPath, build, ...args];

const keyOf = (entry: Entry) => JSON.stringify(commandLine(entry));

/** Measures commands and remembers the runs, so that cases share a baseline and one case can be another's. */
export class Runner {
  readonly #runs = new Map<string, (Figures | Error)[]>();

  constructor(
    readonly world: World,
    readonly boundSeconds: number,
    readonly signal: AbortSignal,
  ) {}

  forget(): void {
    this.#runs.clear();
  }

  /** In turn, so that a slow spell of the machine falls on all. One that failed or was stopped is not run again. */
  async alternate(entries: readonly Entry[], rounds: number): Promise<void> {
    for (let round = 0; round < rounds; round++) {
      for (const entry of entries) {
        const runs = this.#runs.get(keyOf(entry)) ?? [];
        this.#runs.set(keyOf(entry), runs);
        if (runs.length > round || runs.some((run) => run instanceof Error || run.stopped)) continue;
        runs.push(await this.#run(entry).catch((error: Error) => error));
        this.signal.throwIfAborted();
      }
    }
  }

  /** The run of median time, with the most memory that any took; or else the one that failed or was stopped. */
  outcome(entry: Entry): Figures | Error {
    const all = this.#runs.get(keyOf(entry)) ?? [];
    const bad = all.find((run) => run instanceof Error || run.stopped);
    if (bad) return bad;
    const runs = (all as Figures[]).toSorted((a, b) => a.seconds - b.seconds);
    return { ...(runs[runs.length >> 1] as Figures), megabytes: Math.max(...runs.map((run) => run.megabytes)) };
  }

  async #run(entry: Entry): Promise<Figures> {
    const { world, boundSeconds, signal } = this;
    const [program, ...args] = commandLine(entry);
    // Extra certificates slow the start of every Node process, which would flatter the ratios.
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, TMPDIR: world.scratch };
    await entry.before?.(entry.build).then(() => delay(100));
    const [cpuBefore, bytesBefore = 0] = [world.serverCpuSeconds(), entry.wireBytes?.()];
    const { stdout, ...figures } = await measure(args, {
      program,
      statuses: entry.statuses,
      boundSeconds,
      env,
      signal,
    });
    // A PostgreSQL backend's time is counted only once it has ended.
    await delay(100);
    if (!figures.stopped) entry.check?.(stdout);
    const cost = !figures.stopped && stdout.startsWith("{") ? JSON.parse(stdout).cost : undefined;
    return {
      ...figures,
      serverCpuSeconds: world.serverCpuSeconds() - cpuBefore,
      queries: cost?.queries,
      rowsFetched: cost?.rows_fetched,
      bytesMoved: entry.wireBytes ? entry.wireBytes() - bytesBefore : cost?.bytes_fetched,
    };
  }
}
