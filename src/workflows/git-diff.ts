import { statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { at } from "../../adapters/errors.js";
import { formatOfPath } from "../../adapters/files/formats.js";
import type { Request, Settings } from "../../conf/request.js";
import { entriesFor, hasPattern, tableRequest } from "../../conf/tables.js";
import type { AnyResult } from "../model/events.js";
import type { Result } from "../model/result.js";
import { type Hooks, type Runtime, withRuntime } from "../runtime/runtime.js";
import { unmatched } from "../source/applicable.js";
import { openSides } from "../source/open.js";
import { compare } from "./compare/compare.js";
import { compareMany } from "./tables/many.js";

/** One version of a file. */
export interface Version {
  /** In the repository. */
  readonly path: string;
  /** Where git has put its content. Nothing, if the file is added or deleted. */
  readonly content: string | undefined;
}

const NAMES = ["old", "new"];

/** One command serves many files, so a key that this one lacks does not fail it. */
async function fitted(runtime: Runtime, request: Request): Promise<{ request: Request; warnings: string[] }> {
  const { options, sources } = request;
  if (options.key.length === 0) return { request, warnings: [] };
  const sides = await openSides(runtime, sources, { describeOnly: true });
  const read = sides.filter(({ engine }) => engine !== "memory");
  const keyOn = (side: number) =>
    options.key.map((column) => (side > 0 && options.map.find(({ left }) => left === column)?.right) || column);
  if (read.every((side) => unmatched(keyOn(sides.indexOf(side)), [side]).length === 0))
    return { request, warnings: [] };
  const warning = `--key was not used: ${options.key.join(", ")} is not in both versions.`;
  return { request: { ...request, options: { ...options, key: [] } }, warnings: [warning] };
}

/** Compares two versions of a data file. Settings under `tables` apply by its path or its name. */
export function compareVersions(versions: readonly Version[], given: Settings, hooks: Hooks): Promise<AnyResult> {
  const { path } = at(versions, -1);
  const sources = versions.map(({ content }, side) => ({
    name: at(NAMES, side),
    ...(content && statSync(content, { throwIfNoEntry: false })?.size !== 0
      ? { path: resolve(content) }
      : { rows: [] }),
  }));
  const isWorkbook = versions.every((version) => (given.format ?? formatOfPath(version.path)?.name) === "xlsx");
  const entries = entriesFor(given, [path, basename(path)]);
  const settings = { ...given, sheet: isWorkbook ? (given.sheet ?? "*") : undefined, sources };
  const whole = tableRequest(settings, entries, []);
  const labelled = (result: Result): Result => ({
    ...result,
    sources: result.sources.map((source, side) => ({
      ...source,
      engine: "file",
      table: at(versions, side).content ? at(versions, side).path : "/dev/null",
    })),
  });

  return withRuntime(whole.options, hooks, async (runtime) => {
    async function compareOne(asked: Request): Promise<Result> {
      const { request, warnings } = await fitted(runtime, asked);
      const { result } = await compare(runtime, request, false);
      return labelled({ ...result, warnings: [...warnings, ...result.warnings] });
    }
    if (!hasPattern(whole)) return compareOne(whole);
    const { pairSheets } = await import("./tables/sheets.js");
    const jobs = await pairSheets(runtime, settings, { absentIsEmpty: true, entries });
    return (await compareMany(runtime, jobs, ({ request }) => compareOne(request))).result;
  });
}
