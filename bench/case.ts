import assert from "node:assert/strict";
import type { Placed, World } from "./world.js";

export interface Command {
  /** Without one, it is the build of datadiff that is being measured. */
  readonly program?: string;
  readonly args: readonly string[];
  /** The exit codes that are no failure. */
  readonly statuses?: readonly number[];
  /** Sets the scene for each run, untimed. `build` is the path of datadiff. */
  before?(build: string): Promise<void>;
  /** Throws unless the answer is right. */
  check?(stdout: string): void;
}

/** A baseline, named by the unit of its ratio, or a peer. */
export interface Named extends Command {
  readonly name: string;
}

export interface Trial extends Command {
  /** Without one, the target is in seconds. */
  readonly baseline?: Named;
  /** Other programs that do the same job. */
  readonly peers?: readonly Named[];
  readonly mostBytes?: number;
  /** The bytes that have crossed the network so far, where they are counted. */
  wireBytes?(): number;
  close?(): Promise<unknown>;
}

export interface Case {
  /** GROUP/CASE; either the whole or the group selects it. */
  readonly name: string;
  readonly title: string;
  /** The most time allowed, as a multiple of the baseline's. */
  readonly target?: number;
  readonly mostMegabytes?: number;
  /** Left out of a quick run. */
  readonly fullOnly?: boolean;
  /** For a case so short that one run says little. */
  readonly leastRuns?: number;
  /** Missing while datadiff lacks the feature. */
  prepare?(world: World): Promise<Trial>;
}

export const expectRows = (rows: object) => (stdout: string) =>
  assert.deepEqual(JSON.parse(stdout).rows, { removed: 0, added: 0, changed: 0, complete: true, ...rows });

/** A comparison with default options, which must find exactly the planted changes. */
export function comparison(left: Placed, right: Placed, ...flags: string[]): Command {
  const { rows, changed = 0, key } = right.orders;
  const isUnpaired = flags.includes("--no-key") || (key === "repeated" && changed > 1);
  return {
    args: [...left.args, ...right.args, ...flags, "--json"],
    check: expectRows({
      ...(isUnpaired ? { removed: changed, added: changed } : { changed }),
      unchanged: rows - changed,
    }),
  };
}
