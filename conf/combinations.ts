import { isDeepStrictEqual } from "node:util";
import { DiffError } from "../adapters/errors.js";
import { FILE_OPTIONS } from "./file-options.js";
import { flagName } from "./option.js";
import { OPTIONS, type OutputFormat, type RunOptions, type SideOptions } from "./options.js";

type Name = keyof typeof OPTIONS;
type Side = { readonly options: SideOptions; readonly file?: unknown };

/** The options, and as much of the rest of a run as the caller knows. A rule that needs more does not apply yet. */
export interface Combination {
  readonly options: RunOptions;
  /** The formats of all its reports. */
  readonly formats?: readonly OutputFormat[];
  /** The most sources that one of its comparisons has. */
  readonly sourceCount?: number;
  /** The sources of one comparison. */
  readonly sources?: readonly Side[];
  readonly isOneOfMany?: boolean;
  readonly straySides?: readonly string[];
  readonly isPattern?: boolean;
  /** A table of the run whose second source is a union of shards. */
  readonly shardedTarget?: string;
}

type Facts = RunOptions & Omit<Combination, "options">;

const comparesNoRows = ({ mode }: Facts) => mode === "schema" || mode === "stats" || mode === "totals";
const writesTable = ({ materializeToTable, dryRun }: Facts) => materializeToTable !== undefined && !dryRun;

function rowListOf(run: Facts): string | undefined {
  const format = run.formats?.find((one) => ["csv", "tsv", "parquet", "sql", "plain"].includes(one));
  return format ? `-o ${format}` : run.export ? "--export" : run.materializeToTable && "-m";
}

/** Each gives the problem, if it applies. docs/reference.md lists them. */
const REFUSED: readonly [problem: (run: Facts) => string | false | undefined, remedy: string][] = [
  [({ key, noKey }) => noKey && key.length > 0 && "--key and --no-key contradict each other.", "Keep one."],
  [
    ({ minAge = 0, maxAge = Infinity }) =>
      minAge >= maxAge && "--min-age is not below --max-age, so no row could differ.",
    "Give a shorter --min-age.",
  ],
  [
    ({ sources, minAge, maxAge, updateColumn }) =>
      sources &&
      (minAge ?? maxAge) !== undefined &&
      !updateColumn &&
      "--min-age and --max-age need to know when a row last changed.",
    "Name that column with -t, as in: -t updated_at.",
  ],
  [
    ({ sync, recheck }) => sync !== undefined && recheck !== undefined && "--sync and --recheck are two ways to wait.",
    "Keep --sync for a replica, or --recheck for any other copy.",
  ],
  [
    ({ includeUnchanged, limit }) =>
      includeUnchanged && limit !== undefined && "--limit stops before it is known which rows are unchanged.",
    "Leave out --limit or --include-unchanged.",
  ],
  [
    (run) =>
      run.includeUnchanged &&
      !run.export &&
      run.formats?.some((format) => ["csv", "tsv", "parquet"].includes(format)) === false &&
      "--include-unchanged applies to --export and -o csv only.",
    "Add one of them, or the same lines as TSV or Parquet.",
  ],
  [
    (run) =>
      run.formats &&
      comparesNoRows(run) &&
      rowListOf(run) &&
      `${rowListOf(run)} lists rows, and --mode ${run.mode} compares none.`,
    "Use --mode full, or another report.",
  ],
  [
    ({ formats, sourceCount = 2 }) =>
      formats?.includes("sql") && sourceCount > 2 && "-o sql repairs one copy, and there are more than two sources.",
    "Compare the source with one copy at a time.",
  ],
  [
    ({ formats, shardedTarget }) =>
      formats?.includes("sql") &&
      shardedTarget &&
      `-o sql cannot repair ${shardedTarget}: nothing says in which of its shards a row belongs.`,
    "Compare one shard at a time, with a --1.where that selects its rows, or leave it out with --exclude-tables.",
  ],
  [
    ({ totals, mode, sources, sourceCount = sources?.length ?? 2 }) =>
      (totals.length > 0 || mode === "totals") &&
      sourceCount > 2 &&
      "Totals reconcile two sources, and there are more.",
    "Compare the source with one copy at a time.",
  ],
  [
    (run) =>
      run.totals.length > 0 &&
      run.limit !== undefined &&
      !comparesNoRows(run) &&
      "--limit stops before the gap in --totals is accounted for.",
    "Leave out --limit. --samples sets how many differences are listed.",
  ],
  [(run) => run.isPattern && run.materializeToTable && "-m writes one pair of tables.", "Use --export for many."],
  [
    (run) =>
      writesTable(run) &&
      run.sources?.every(({ file }) => file) &&
      "-m writes to a source's database, and neither source is in one.",
    "Write a file with --out.",
  ],
  [
    (run) => writesTable(run) && (run.sources?.length ?? 0) > 2 && "-m has columns for two sources.",
    "Compare two, or write a file with --out.",
  ],
];

/** Throws if the options cannot work together. It needs no connection. */
export function checkCombination({ options, ...known }: Combination): void {
  for (const [problemOf, remedy] of REFUSED) {
    const problem = problemOf({ ...options, ...known });
    if (problem) throw new DiffError("USAGE", { problem, remedy });
  }
}

const FILE_NAMES = Object.keys(FILE_OPTIONS) as (keyof typeof FILE_OPTIONS)[];
const BISECTION = ["bisectionFactor", "bisectionThreshold"] as const;
const FOR_ROWS = ["limit", "minAge", "recheck", "maxDifferences", "assumeUniqueKey", "algorithm"] as const;
const TOLERANCES = ["toleranceAbs", "toleranceRel", "precision"] as const;
const TEXT_RULES = ["ignoreCase", "trim", "emptyAsNull"] as const;

/** These get a warning and not an error, since scripts and `run.default` give one set of options to many runs. */
const IGNORED: readonly [names: readonly Name[], when: (run: Facts) => unknown, reason: string][] = [
  [[...FOR_ROWS, ...BISECTION, ...TOLERANCES], comparesNoRows, "in a mode that compares no rows"],
  [["sync", "maxLag", "rowsPerSecond", "incremental"], comparesNoRows, "in a mode that compares no rows"],
  [["incremental"], (run) => run.algorithm === "joindiff" && !comparesNoRows(run), "with -a joindiff"],
  [["sample"], ({ mode }) => mode === "schema", "in --mode schema"],
  [TEXT_RULES, ({ mode, sanityCheck }) => mode === "schema" && !sanityCheck, "in --mode schema"],
  [["by", "totals"], ({ mode }) => mode === "schema" || mode === "stats", "without rows or totals to compare"],
  [["sample", "columns"], ({ mode }) => mode === "totals", "in --mode totals"],
  [["threshold"], ({ mode }) => mode !== "stats" && mode !== "full", "without --mode stats or full"],
  [BISECTION, (run) => run.algorithm === "joindiff" && !comparesNoRows(run), "with -a joindiff"],
  [["headerRows"], ({ noHeader }) => noHeader, "with --no-header"],
  [["historyKeep"], ({ history }) => !history, "without --history"],
  [["ignoreStructure"], ({ structure }) => !structure, "without --structure"],
  [["seed"], ({ sample }) => !sample, "without --sample"],
  [["yes"], ({ fuzzyMap }) => !fuzzyMap, "without --fuzzy-map"],
  [["exportFormat"], (run) => !run.export && !run.isOneOfMany, "without --export"],
  [["materializeAllRows", "tableWriteLimit"], ({ materializeToTable }) => !materializeToTable, "without -m"],
  [["excludeTables", "mapTable", "tablesOnly"], ({ isOneOfMany }) => !isOneOfMany, "without a pattern of tables"],
  [FILE_NAMES, ({ sources }) => sources?.every(({ file }) => !file), "where no source is a file"],
];

const isGiven = (options: Partial<RunOptions>, name: Name) =>
  !isDeepStrictEqual(options[name], OPTIONS[name].schema.parse(undefined));

/** A failure that the mode never looks for would pass in silence. */
function unsoughtFailures(run: Facts): string[] {
  const isSought = (failure: string) =>
    failure === "drift"
      ? run.mode === "stats" || run.mode === "full"
      : ["none", "schema", "structure", "empty", "gaps", "new"].includes(failure) ||
        !comparesNoRows(run) ||
        (run.mode === "totals" && ["added", "removed", "changed"].includes(failure));
  const unsought = run.failOn.filter((failure) => !isSought(failure));
  return unsought.length > 0
    ? [`--fail-on ${unsought} had no effect in this mode. --mode full looks for everything.`]
    : [];
}

/** Warnings for the options of one comparison that change nothing in it. */
export function ignoredOptions({ options, ...known }: Combination): string[] {
  const run = { ...options, ...known };
  const warning = (given: Partial<RunOptions>, names: readonly Name[], reason: string, prefix = "--") => {
    const flags = names.filter((name) => isGiven(given, name)).map((name) => prefix + flagName(name));
    return flags.length > 0 ? [`${flags.join(", ")} had no effect ${reason}.`] : [];
  };
  return [
    ...IGNORED.flatMap(([names, when, reason]) => (when(run) ? warning(options, names, reason) : [])),
    ...(run.sources ?? []).flatMap((source, side) =>
      source.file ? [] : warning(source.options, FILE_NAMES, "on a source that is not a file", `--${side + 1}.`),
    ),
    ...(run.straySides ?? []).map(
      (side) => `The table's settings for side ${side} had no effect, since there is no such source.`,
    ),
    ...unsoughtFailures(run),
    ...(run.failOn.includes("structure") && !run.structure
      ? ["--fail-on structure had no effect without --structure."]
      : []),
  ];
}
