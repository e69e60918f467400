import * as z from "zod";
import { choice, count, duration, list, type Options, repeated, splitList, toggle, value, words } from "./option.js";
import { zones } from "./zones.js";

/** A column or table of the first source, and its name in the others. */
export interface ColumnPair {
  readonly left: string;
  readonly right: string;
}

const isList = (given: unknown): given is readonly unknown[] => Array.isArray(given);

/** `NAME=VALUE`, a list of those or of pairs, or a table of values by name. */
function assignments(expected: string, split: (entry: string) => string[]) {
  const pair = z.object({ left: z.string(), right: z.string() });
  return z
    .union([z.string(), z.array(z.union([z.string(), pair])).readonly(), z.record(z.string(), z.string())], expected)
    .transform((given, context): [string, string][] => {
      const read = (entry: string): [string, string] => {
        const [, name = "", assigned = ""] = /^([^=]*)=(.*)$/s.exec(entry) ?? [];
        return [name.trim(), assigned.trim()];
      };
      const listed = typeof given === "string" ? [given] : given;
      const entries: [string, string][] = isList(listed)
        ? listed.flatMap((entry): [string, string][] =>
            typeof entry === "string" ? split(entry).map(read) : [[entry.left, entry.right]],
          )
        : Object.entries(listed);
      if (entries.flat().includes("")) context.addIssue(expected);
      return entries;
    });
}

const pairs = (example: string) =>
  assignments(`must be LEFT=RIGHT, such as ${example}`, splitList)
    .transform((entries): ColumnPair[] => entries.map(([left, right]) => ({ left, right })))
    .default([]);

export const FAILURES = [
  "none",
  "added",
  "removed",
  "changed",
  "schema",
  "structure",
  "drift",
  "duplicates",
  "empty",
  "gaps",
  "pending",
  "new",
] as const;
export type Failure = (typeof FAILURES)[number];

const failures = z
  .union([z.string().transform(splitList), z.array(z.string()).readonly()], "must be a name or a list of names")
  .pipe(z.array(z.enum(FAILURES, `must be one or more of: ${FAILURES.join(", ")}`)).readonly())
  .refine((given) => given.length === 1 || !given.includes("none"), "none cannot be given with others")
  .default([]);

const ALLOWANCE = "must be a number of rows or a percentage, such as 100 or 0.5%";
const allowance = z.union([z.number(), z.string()], ALLOWANCE).transform((given, context) => {
  const [, rows, percent] = /^(?:(\d[\d_]*)|(\d+\.?\d*|\.\d+) ?%)$/.exec(String(given).trim()) ?? [];
  if (rows !== undefined) return { rows: Number(rows.replaceAll("_", "")) };
  if (Number(percent) <= 100) return { percent: Number(percent) };
  context.addIssue(ALLOWANCE);
  return z.NEVER;
});

export const MAPPING_OPTIONS = {
  map: repeated(pairs("zip=postal_code"), {
    group: "columns",
    common: true,
    help: "LEFT=RIGHT: pair a renamed column",
  }),
  matchNames: value(choice("exact", "loose").default("exact"), {
    group: "columns",
    help: "loose: pair tables and columns ignoring case, _, - and spaces",
  }),
  fuzzyMap: toggle({ group: "columns", help: "Suggest pairs for renamed columns, and ask before using each" }),
  yes: toggle({ group: "columns", short: "y", help: "Accept every pair that --fuzzy-map suggests" }),
  autoIntersect: toggle({ group: "columns", help: "Let columns on one side only pass, with a warning" }),
} satisfies Options;

export const LIVE_OPTIONS = {
  updateColumn: value(words.optional(), {
    group: "live",
    short: "t",
    help: "The column that says when a row last changed",
  }),
  minAge: value(duration.optional(), {
    group: "live",
    help: "A key changed more recently than this, on either side, is pending and not different",
  }),
  maxAge: value(duration.optional(), { group: "live", help: "Compare only keys changed within this time" }),
  recheck: value(duration.optional(), {
    group: "live",
    help: "Wait this long, then look again at the keys that differ",
  }),
  sync: value(duration.optional(), {
    group: "live",
    help: "Wait up to this long for a replica to reach the source's position, then look again",
  }),
  maxLag: value(duration.optional(), {
    group: "live",
    help: "Pause the scan while a replica is further behind than this",
  }),
  rowsPerSecond: value(count(1).optional(), {
    group: "live",
    help: "Read no more rows than this from each side, over all tables, in short snapshots",
  }),
  sample: value(count(1).optional(), {
    group: "rows",
    common: true,
    help: "Compare about this many rows, the same keys on every side",
  }),
  seed: value(count(0).default(0), { group: "rows", help: "Another number draws another sample (default: 0)" }),
  failOn: {
    schema: failures,
    form: "list",
    group: "verdict",
    help: `What makes the exit code 2: ${FAILURES.join(", ")} (default: any difference)`,
  },
  maxDifferences: value(allowance.optional(), {
    group: "verdict",
    help: "N or P%: exit with 0 unless more rows than this differ",
  }),
} satisfies Options;

export const TABLE_OPTIONS = {
  excludeTables: list({ group: "tables", help: "Tables to leave out of a pattern or folder, by name or * pattern" }),
  mapTable: repeated(pairs("'tbl_*=*'"), {
    group: "tables",
    help: "LEFT=RIGHT: pair renamed tables, with * wildcards; several mapped to one are its shards",
  }),
  tablesOnly: toggle({ group: "tables", help: "Leave out views" }),
  resume: value(words.optional(), { group: "tables", help: "Keep finished work in this folder, and go on from there" }),
} satisfies Options;

const KINDS = "primary_key|unique|foreign_key|index|not_null|default|check|generated|sequence|view|trigger";
const CHANGES = "removed|added|changed|behind|not_compared";
const FINDING = `must be KIND, CHANGE or KIND:CHANGE, such as index:added (kinds: ${KINDS}; changes: ${CHANGES})`;

const findings = z
  .union([z.string().transform(splitList), z.array(z.string()).readonly()], FINDING)
  .pipe(z.array(z.string().regex(new RegExp(`^(${KINDS}|((${KINDS}):)?(${CHANGES}))$`), FINDING)).readonly())
  .default([]);

export const STRUCTURE_OPTIONS = {
  structure: toggle({
    group: "mode",
    common: true,
    help: "Also compare keys, indexes, constraints, sequences and more",
  }),
  ignoreStructure: {
    schema: findings,
    form: "list",
    group: "mode",
    help: "Findings of --structure to accept, such as trigger or index:added",
  },
} satisfies Options;

export const TRANSFORM_OPTIONS = {
  expr: repeated(assignments("must be COLUMN=SQL, such as total=cents / 100.0", (entry) => [entry]).default([]), {
    group: "side",
    help: "COLUMN=SQL: compare this in the column's place",
  }),
  timezone: repeated(zones, {
    group: "side",
    help: "[COLUMN=]ZONE: the zone or offset of timestamps that name none, such as Europe/Berlin or +05:30",
  }),
} satisfies Options;
