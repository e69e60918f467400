import { at } from "../../../adapters/errors.js";
import { type ListedSheet, listSheets } from "../../../adapters/files/xlsx/list.js";
import { listNames } from "../../../adapters/names.js";
import { parseRequest, parseSource, type Settings, type Source, usage } from "../../../conf/request.js";
import { entriesFor, fits, sheetPatternOf, tableRequest } from "../../../conf/tables.js";
import type { Uncompared } from "../../model/result.js";
import { decideUncompared } from "../../model/verdict.js";
import { allFinished } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { groupTables, type Named } from "./groups.js";
import { failedTable, type Job } from "./many.js";

async function sheetsOf(
  runtime: Runtime,
  source: Source,
  excluded: readonly string[],
): Promise<(ListedSheet & Named)[]> {
  const pattern = sheetPatternOf(source);
  if (pattern === undefined || !("file" in source)) {
    throw usage(
      `The source "${source.name}" is not a set of sheets, so it cannot be set against one.`,
      "Give every side a workbook and --sheet '*', or name one sheet.",
    );
  }
  if (source.file.rows) return [];
  const sheets = await listSheets(source.file.path, { context: runtime, signal: runtime.signal });
  return sheets
    .filter(({ name }) => fits(pattern, name) && !excluded.some((other) => fits(other, name)))
    .map((sheet) => ({ ...sheet, names: [sheet.name] }));
}

interface SheetPairing {
  /** A sheet that a workbook lacks is compared as an empty one, and is not missing or new. */
  readonly absentIsEmpty?: boolean;
  /** Settings from `tables` that hold for every sheet. */
  readonly entries?: readonly Settings[];
}

/** A job for each sheet that holds a value in any of the workbooks. They pair as tables do. */
export async function pairSheets(
  runtime: Runtime,
  settings: Settings,
  { absentIsEmpty = false, entries = [] }: SheetPairing = {},
): Promise<Job[]> {
  const { sources, options } = parseRequest(settings);
  const lists = await allFinished(sources.map((source) => sheetsOf(runtime, source, options.excludeTables)));
  const { groups, unused } = groupTables(lists, { ...options, isOneTable: () => false });
  for (const { left, right } of unused) runtime.log("notice", `--map-table ${left}=${right} paired no sheets.`);
  const filled = groups.filter(({ sides }) => sides.flat().some(({ isEmpty }) => !isEmpty));
  if (filled.length === 0 && !absentIsEmpty)
    throw usage("No sheet that was chosen holds a value.", "Check --sheet and --exclude-tables.");
  const firsts = new Set(at(lists, 0).map(({ name }) => name));

  return filled.map(({ sides, error }): Job => {
    const isNew = at(sides, 0).length === 0;
    const own = at(sides.flat(), 0).name;
    const name = isNew && firsts.has(own) ? `${own} (new)` : own;
    if (isNew && !absentIsEmpty) return { name, result: "new" };
    if (sides.some(({ length }) => length > 1)) {
      const several = usage(`Several sheets go with "${name}".`, "Pair them one to one with --map-table.");
      return failedTable(runtime, name, error ?? several);
    }
    const locations = sides.map((sheets) => sheets.map((sheet) => ({ sheet: sheet.name })));
    const request = tableRequest(settings, [...entries, ...entriesFor(settings, [name])], locations);
    const lacking = sources.filter((_, side) => at(sides, side).length === 0).map((source) => source.name);
    if (lacking.length > 0 && !absentIsEmpty) {
      const missing: Uncompared = { name, result: "missing", error: `It is not in ${listNames(lacking)}.` };
      return decideUncompared(missing, request.options);
    }
    const read = request.sources.map((source, side) =>
      sides[side]?.[0]?.isEmpty === false ? source : parseSource([], source.name, request.options),
    );
    return { name, request: { ...request, sources: read } };
  });
}
