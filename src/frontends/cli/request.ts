import { parseArguments } from "../../../conf/arguments.js";
import { list, words as nonEmpty, type Options, toggle, value } from "../../../conf/option.js";
import { parseRunOptions, type RunOptions, type Settings, usage } from "../../../conf/request.js";
import type { Run } from "../../../conf/tables.js";
import { type Config, overlay } from "../../../conf/toml.js";
import type { Invocation } from "./command.js";

export const CONFIG_OPTIONS = {
  conf: value(nonEmpty.optional(), {
    group: "config",
    aliases: ["config"],
    help: "A TOML file of databases and runs (default: ./datadiff.toml)",
  }),
  run: list({ group: "config", help: "The run in it to make; repeat for several" }),
  all: toggle({ group: "config", help: "Make every run in it" }),
} satisfies Options;

/** The settings of one run. Flags beat the named run, which beats `run.default`. */
export function settingsOf({ words, flags, sideFlags }: Invocation, config: Config, run: string | undefined): Settings {
  const { conf: _conf, run: _run, all: _all, ...given } = flags;
  const sources = words.length > 0 ? parseArguments(words, config.database) : config.sources(run);
  const beyond = [...sideFlags.keys()].find((side) => side > sources.length);
  if (beyond && sources.length > 0)
    throw usage(`A flag is for side ${beyond}, but there is no such source.`, "Sides count from 1.");
  return {
    ...overlay(config.options(run), given),
    sources: sources.map((source, index) => ({ ...source, ...sideFlags.get(index + 1) })),
  };
}

/** The runs that a command line asks for. A lone one has no name. */
export function runsOf(invocation: Invocation, config: Config): Run[] {
  const { run: named = [], all } = invocation.flags as { run?: string[]; all?: boolean };
  const hasWords = invocation.words.length > 0;
  if (all && named.length > 0) throw usage("--all and --run contradict each other.", "Keep one.");
  const names = all ? config.runNames : [...new Set(named)];
  if (all || names.length > 1) {
    if (hasWords) throw usage("Several runs take their sources from the TOML file.", "Leave the sources out.");
    if (names.length === 0) throw usage("--all found no run to make.", "Add a [run.NAME] table to the TOML file.");
    return names.map((name) => ({ name, settings: settingsOf(invocation, config, name) }));
  }
  const hasNoSources = !hasWords && names.length === 0 && config.sources(undefined).length < 2;
  if (hasNoSources && config.runNames.length > 1) {
    throw usage("The TOML file has several runs.", `Give --all, or choose with --run: ${config.runNames.join(", ")}.`);
  }
  const title = hasNoSources ? config.runNames[0] : names[0];
  return [{ title, settings: settingsOf(invocation, config, title) }];
}

/** The options of what several runs share, such as their report: the flags over `run.default`. */
export function sharedOptions(invocation: Invocation, config: Config): RunOptions {
  const { conf: _conf, run: _run, all: _all, ...given } = invocation.flags;
  const { tables: _tables, ...settings } = overlay(config.options(undefined), given);
  return parseRunOptions(settings);
}
