import { isDeepStrictEqual } from "node:util";
import { at, hasCode } from "../../../adapters/errors.js";
import { listNames, matchName } from "../../../adapters/names.js";
import { parseRequest, type RunOptions, type Settings, splitPath, usage } from "../../../conf/request.js";
import { entriesFor, fitsAny, tableRequest } from "../../../conf/tables.js";
import type { Gap } from "../../model/ledger.js";
import type { Uncompared } from "../../model/result.js";
import { decideUncompared } from "../../model/verdict.js";
import type { Runtime } from "../../runtime/runtime.js";
import { type Group, groupTables } from "./groups.js";
import { hiddenTableGaps } from "./hidden.js";
import { type Listed, listSides } from "./list.js";
import { failedTable, type Job } from "./many.js";

type Lists = readonly (readonly Listed[])[];

const namesOf = (tables: readonly Listed[]) => tables.map(({ name }) => name);
const isOneTable = (a: Listed, b: Listed) => a.link === b.link && isDeepStrictEqual(a.location, b.location);
const isPaired = ({ sides }: Group<Listed>) => sides.every((tables) => tables.length > 0);

/** Where a table's own settings say that it is on a side. */
function renameOf(entries: readonly Settings[], side: number): Settings | undefined {
  const sides = entries.map((entry) => (entry[side + 1] ?? {}) as Settings);
  const { table, query, path } = sides.findLast((own) => own.table ?? own.query ?? own.path) ?? {};
  if (table !== undefined) return { table };
  return query !== undefined ? { query } : path !== undefined ? { path } : undefined;
}

/** The groups of the tables that the run includes. A table whose only partners are excluded is excluded with them. */
function includedGroups(lists: Lists, options: RunOptions) {
  const isExcluded = ({ name, names }: Listed) =>
    options.excludeTables.some((pattern) => fitsAny(pattern, [name], names));
  const among = (isIn: (table: Listed) => boolean) =>
    groupTables(
      lists.map((list) => list.filter((table) => table.isWanted && !table.isView && isIn(table))),
      { ...options, isOneTable },
    );
  const [all, { groups }] = [among(() => true), among((table) => !isExcluded(table))];
  const partnersOfExcluded = new Set(
    all.groups.flatMap(({ sides }) =>
      sides.some((tables) => tables.length > 0 && tables.every(isExcluded)) ? sides.flat() : [],
    ),
  );
  return {
    groups: groups.filter(({ sides }) => !sides.flat().every((table) => partnersOfExcluded.has(table))),
    unused: all.unused,
  };
}

/** Shards go by the name of the one table that they stand against, unless a table of the first source has it. */
function nameOf({ sides, error }: Group<Listed>, firsts: readonly Listed[]): string {
  const own = at(sides, 0);
  const whole = own.length > 1 && !error ? sides.find((tables) => tables.length === 1)?.[0] : undefined;
  const isFree = whole && !firsts.some((first) => first.name === whole.name && !own.includes(first));
  return isFree ? whole.name : listNames(namesOf(own), 3);
}

/** For each table of the first source, the sentence on the partners that only `--match-names loose` would find. */
function looseAdvice(lists: Lists, options: RunOptions): Map<Listed, string> {
  const { groups } = includedGroups(lists, { ...options, matchNames: "loose" });
  return new Map(
    groups
      .filter((group) => isPaired(group) && !group.error)
      .flatMap(({ sides: [firsts = [], ...others] }) => {
        const partners = listNames([...new Set(namesOf(others.flat()))], 3);
        return firsts.map((first) => [first, ` --match-names loose would pair it with ${partners}.`] as const);
      }),
  );
}

/** What a run's choice of tables leaves out: the views that `--tables-only` skips, and what it could not see. */
export interface LeftOut {
  readonly views: string[];
  readonly gaps: Gap[];
}

/** A job for each table that a run's patterns and folders stand for. */
export async function pairTables(runtime: Runtime, settings: Settings): Promise<{ jobs: Job[] } & LeftOut> {
  const request = parseRequest(settings);
  const { options } = request;
  const lists = await listSides(runtime, request);
  const { groups, unused } = includedGroups(lists, options);
  const ofFirst = groups.filter(({ sides }) => at(sides, 0).length > 0);
  if (ofFirst.length === 0) {
    const flag = options.excludeTables.length > 0 ? "--exclude-tables" : "--tables-only";
    throw usage(`${flag} leaves no table to compare.`, "Exclude fewer.");
  }
  const advice = ofFirst.every(isPaired) ? undefined : looseAdvice(lists, options);
  const taken = new Set<Listed>();

  function locate(paired: readonly Listed[], rename: Settings | undefined, side: number): Settings[] {
    const path =
      typeof rename?.table === "string" && !rename.table.startsWith("(") ? splitPath(rename.table) : undefined;
    const found = path ? [matchName(at(path, -1), at(lists, side), ({ name }) => name) ?? []].flat() : paired;
    for (const table of found) taken.add(table);
    return rename && path?.length !== 1 ? [rename] : found.map(({ location }) => location);
  }

  const names = ofFirst.map((group) => nameOf(group, at(lists, 0)));
  const jobs = ofFirst.map(({ sides, error }, index): Job => {
    const name = at(names, index);
    const entries = entriesFor(
      settings,
      [name, ...at(sides, 0).map((table) => table.name)],
      at(sides, 0).flatMap((table) => table.names),
    );
    try {
      const locations = sides.map((paired, side) => locate(paired, renameOf(entries, side), side));
      if (error && locations.some((found) => found.length > 1)) throw error;
      const own = tableRequest(settings, entries, locations);
      const lacking = request.sources.filter((_, side) => at(locations, side).length === 0).map(({ name }) => name);
      if (lacking.length === 0) return { name, request: own };
      const hint = advice?.get(at(at(sides, 0), 0)) ?? "";
      return decideUncompared<Uncompared>(
        { name, result: "missing", error: `It is not in ${listNames(lacking)}.${hint}` },
        own.options,
      );
    } catch (thrown) {
      // A mistake in the settings is not one table's.
      if (hasCode(thrown, "USAGE")) throw thrown;
      return failedTable(runtime, name, thrown);
    }
  });
  const isFirsts = (table: Listed) =>
    ofFirst.some(({ sides }) => at(sides, 0).some((first) => isOneTable(first, table)));
  const others = groups
    .flatMap(({ sides }) => sides.slice(1).flat())
    .filter((table) => !taken.has(table) && !isFirsts(table));
  // A table of the first source may have that name, and another partner.
  const fresh = new Set(namesOf(others).map((name) => (names.includes(name) ? `${name} (new)` : name)));
  for (const pattern of Object.keys(settings.tables ?? {})) {
    const firsts = at(lists, 0);
    if (
      fitsAny(
        pattern,
        [...names, ...firsts.map(({ name }) => name)],
        firsts.flatMap((table) => table.names),
      )
    )
      continue;
    runtime.log(
      "notice",
      `The settings for the tables "${pattern}" were not used: no table of the first source matches.`,
    );
  }
  for (const { left, right } of unused) runtime.log("notice", `--map-table ${left}=${right} paired no tables.`);
  return {
    jobs: [...jobs, ...[...fresh].map((name): Job => ({ name, result: "new" }))],
    views: namesOf(lists.flat().filter(({ isWanted, isView }) => isWanted && isView)),
    gaps: await hiddenTableGaps(request.sources, lists),
  };
}
