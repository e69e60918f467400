import * as z from "zod";
import { BREAKDOWN_OPTIONS } from "./breakdown-options.js";
import { FILE_OPTIONS } from "./file-options.js";
import { RECORDING_OPTIONS } from "./history-options.js";
import {
  LIVE_OPTIONS,
  MAPPING_OPTIONS,
  STRUCTURE_OPTIONS,
  TABLE_OPTIONS,
  TRANSFORM_OPTIONS,
} from "./migration-options.js";
import {
  byteSize,
  choice,
  count,
  duration,
  list,
  type Options,
  repeated,
  schemaOf,
  share,
  toggle,
  value,
  words,
} from "./option.js";
import { tolerances } from "./tolerance.js";

export const OUTPUT_FORMATS = [
  "text",
  "json",
  "jsonl",
  "plain",
  "csv",
  "markdown",
  "html",
  "junit",
  "sql",
  "tsv",
  "parquet",
  "xlsx",
] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

const where = value(words.optional(), {
  group: "rows",
  short: "w",
  common: true,
  help: "Compare only rows that match this SQL",
});

const threads = value(count(1).optional(), {
  group: "speed",
  short: "j",
  help: "Connections per side (default: 4)",
});

export const MATERIALIZE_OPTIONS = {
  materializeToTable: value(words.optional(), {
    group: "output",
    short: "m",
    help: "Write the differences to this table, replacing it; %t is the time",
  }),
  materializeAllRows: toggle({ group: "output", help: "With -m, write the equal rows too" }),
  tableWriteLimit: value(count(1).default(1000), { group: "output", help: "Most rows that -m writes (default: 1000)" }),
} satisfies Options;

/** Options of a whole run. */
export const OPTIONS = {
  mode: value(choice("rows", "schema", "stats", "full", "totals").default("rows"), {
    group: "mode",
    common: true,
    help: "rows (the default), schema, stats, full (all three), totals",
  }),
  threshold: value(share.default(0.15), {
    group: "mode",
    help: "How far a statistic may move before it is an alert (default: 0.15)",
  }),
  sanityCheck: toggle({ group: "mode", help: "First look for signs of a wrong table, key or load" }),
  ...BREAKDOWN_OPTIONS,
  ...STRUCTURE_OPTIONS,

  key: list({
    group: "columns",
    short: "k",
    common: true,
    aliases: ["keyColumns"],
    help: "Columns that pair rows (default: the primary key)",
  }),
  noKey: toggle({ group: "columns", help: "Compare whole rows, as multisets" }),
  columns: list({
    group: "columns",
    short: "c",
    common: true,
    help: "Columns to compare, by name or % pattern (default: all)",
  }),
  ignoreColumns: list({
    group: "columns",
    short: "x",
    common: true,
    aliases: ["ignore"],
    help: "Columns, or paths such as payload.meta.ts, to leave out",
  }),
  assumeUniqueKey: toggle({ group: "columns", help: "Skip the search for duplicate keys" }),
  asText: list({ group: "columns", help: "Compare these columns as text, so that 1.10 is not 1.1" }),
  ...MAPPING_OPTIONS,

  where,
  limit: value(count(1).optional(), { group: "rows", short: "l", help: "Stop after this many differences" }),

  precision: value(choice("exact", "lowest").default("exact"), {
    group: "loosening",
    help: "lowest: a value equals its copy rounded or cut to the other side's scale",
  }),
  toleranceAbs: repeated(tolerances("absolute"), {
    group: "loosening",
    common: true,
    help: "COLUMN=BOUND: accept a difference up to a number or a duration",
  }),
  toleranceRel: repeated(tolerances("relative"), {
    group: "loosening",
    help: "COLUMN=BOUND: accept a difference up to a share of the larger value",
  }),
  ignoreCase: toggle({ group: "loosening", aliases: ["caseInsensitive"], help: "Ignore letter case in text" }),
  trim: toggle({ group: "loosening", help: "Ignore white space around text" }),
  emptyAsNull: toggle({ group: "loosening", help: "Take empty text for NULL" }),

  ...LIVE_OPTIONS,
  ...RECORDING_OPTIONS,
  ...TABLE_OPTIONS,
  ...FILE_OPTIONS,

  output: value(choice(...OUTPUT_FORMATS).optional(), {
    group: "output",
    short: "o",
    common: true,
    help: `${OUTPUT_FORMATS.join(", ")} (default: text, or by the extension of --out)`,
  }),
  json: toggle({ group: "output", aliases: ["jsonOutput"], help: "Short for -o json" }),
  out: repeated(z.union([words.transform((path) => [path]), z.array(words)], "must be a path").default([]), {
    group: "output",
    common: true,
    help: "Write a report to this file; repeat for several",
  }),
  samples: value(count(0).default(20), {
    group: "output",
    help: "Differences to list in a report (default: 20; in HTML, 10,000)",
  }),
  summary: toggle({ group: "output", help: "List no differences, only counts" }),
  mask: list({ group: "output", help: "Compare these columns, but show their values nowhere" }),
  topN: value(count(1).default(10), {
    group: "output",
    help: "Sets of columns that change together to list (default: 10)",
  }),
  export: value(words.optional(), {
    group: "output",
    help: "Write every difference and a record of the run to this folder",
  }),
  exportFormat: value(choice("parquet", "csv").default("parquet"), {
    group: "output",
    help: "parquet or csv (default: parquet)",
  }),
  includeUnchanged: toggle({ group: "output", help: "Add the rows that match to --export and -o csv" }),
  ...MATERIALIZE_OPTIONS,
  dryRun: toggle({ group: "output", help: "Show the plan, sizes and SQL, with no scan" }),
  verbose: toggle({ group: "output", short: "v", help: "Say what the planner chose, and why" }),
  debug: toggle({ group: "output", short: "d", help: "Print every query, and the stack of an error" }),

  algorithm: value(choice("auto", "hashdiff", "joindiff").default("auto"), {
    group: "speed",
    short: "a",
    help: "auto, hashdiff or joindiff (default: auto)",
  }),
  bisectionFactor: value(count(2).optional(), { group: "speed", help: "Buckets per split (default: chosen)" }),
  bisectionThreshold: value(count(2).optional(), {
    group: "speed",
    help: "Rows below which a bucket is fetched (default: chosen)",
  }),
  incremental: value(words.optional(), {
    group: "speed",
    help: "Keep checksums in this folder, and hash again only the rows that were written to",
  }),
  threads,
  timeout: value(duration.optional(), {
    group: "speed",
    help: "Give up on a query that takes longer than this, such as 5min",
  }),
  connectTimeout: value(duration.optional(), {
    group: "speed",
    help: "Give up on connecting (default: 10s, more for some warehouses)",
  }),
  memoryLimit: value(byteSize.optional(), { group: "speed", help: "Memory for the scratch database, such as 2GB" }),
  maxBytesBilled: value(byteSize.optional(), {
    group: "speed",
    help: "Stop before BigQuery would scan more than this in all, such as 50GB",
  }),
  tempDir: value(words.optional(), { group: "speed", help: "Folder for scratch files (default: the system's)" }),
} satisfies Options;

/** Options of one side. Its `where` is ANDed with the run's; the others take the run's place. */
export const SIDE_OPTIONS = {
  name: value(words.optional(), { group: "side", help: "What reports call this side" }),
  where,
  threads,
  ...TRANSFORM_OPTIONS,
  ...FILE_OPTIONS,
} satisfies Options;

export const runSchema = schemaOf(OPTIONS);
export const sideSchema = schemaOf(SIDE_OPTIONS);

export type RunOptions = z.output<typeof runSchema> & {
  /** `samples` or `summary` was given, and so bounds the HTML report too. */
  readonly boundsLists?: true;
};
export type SideOptions = z.output<typeof sideSchema>;
