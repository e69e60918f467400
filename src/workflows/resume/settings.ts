import { isDeepStrictEqual } from "node:util";
import { flagName, type Options } from "../../../conf/option.js";
import { OPTIONS, SIDE_OPTIONS } from "../../../conf/options.js";
import type { Request, Settings, Source } from "../../../conf/request.js";
import { digest } from "../../diff/resume/files.js";
import { withoutSecrets } from "../../runtime/secrets.js";

/** Options that change no result, and so may differ from one attempt to the next. */
const INCIDENTAL = [
  ...["resume", "output", "json", "out", "verbose", "debug", "failOn", "maxDifferences", "incremental"],
  ...["threads", "timeout", "connectTimeout", "memoryLimit", "tempDir", "maxBytesBilled", "rowsPerSecond", "maxLag"],
  ...["history", "historyKeep"],
];

/** The defaults that are in the digests of sources that 0.1.0 wrote. This list never grows. */
const DIGESTED_DEFAULTS = ["expr", "dateFormat", "nullValues", "noHeader"];

export type DescribedRun = Request & { readonly name?: string; readonly tables?: unknown };

/** By what a user calls each setting. An option that was not given has none, so that a new one orphans no state. */
export type Digests = Readonly<Record<string, string>>;

const defaultOf = (declared: Options, name: string): unknown => declared[name]?.schema.parse(undefined);

const across = (runs: readonly DescribedRun[], read: (run: DescribedRun) => unknown) =>
  digest(withoutSecrets(runs.map(read)));

const given = (options: Settings) =>
  Object.fromEntries(
    Object.entries(options).filter(
      ([name, value]) =>
        DIGESTED_DEFAULTS.includes(name) ||
        !(INCIDENTAL.includes(name) || isDeepStrictEqual(value, defaultOf(SIDE_OPTIONS, name))),
    ),
  );

const described = (source: Source) => ({
  ...source,
  options: given(source.options),
  ...("file" in source && { file: { ...source.file, options: given(source.file.options) } }),
});

const optionDigests = (runs: readonly DescribedRun[], read: (run: DescribedRun, name: string) => unknown): Digests =>
  Object.fromEntries(
    Object.keys(OPTIONS).map((name) => [
      `--${flagName(name)}`,
      across(runs, (run) => (INCIDENTAL.includes(name) ? undefined : read(run, name))),
    ]),
  );

function withoutDefaults(digests: Digests, runs: readonly DescribedRun[]): Digests {
  const defaults = optionDigests(runs, (_, name) => defaultOf(OPTIONS, name));
  return Object.fromEntries(Object.entries(digests).filter(([name, value]) => value !== defaults[name]));
}

export const digestsOf = (runs: readonly DescribedRun[]): Digests => ({
  "the sources": across(runs, ({ name, sources }) => [name, sources.map(described)]),
  "the settings of single tables": across(runs, ({ tables }) => tables),
  ...withoutDefaults(
    optionDigests(runs, ({ options }, name) => (options as Settings)[name]),
    runs,
  ),
});

/** The names of the settings that are not as they were. */
export function changedSettings(earlier: Digests, runs: readonly DescribedRun[]): string[] {
  const [before, now] = [withoutDefaults(earlier, runs), digestsOf(runs)];
  return Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
}
