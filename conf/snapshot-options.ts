import type * as z from "zod";
import { type Options, type schemaOf, value, words } from "./option.js";
import { OPTIONS } from "./options.js";
import { parseSourceRequest, SOURCE_OPTIONS, type SourceRequest } from "./profile-options.js";
import { declaredName, type Settings, usage } from "./request.js";
import { patternOf } from "./tables.js";

const { head: _head, columns, where, ...shared } = SOURCE_OPTIONS;

export const SNAPSHOT_OPTIONS = {
  out: value(words, { group: "output", common: true, help: "The Parquet file to write" }),
  key: { ...OPTIONS.key, help: "The key to keep (default: the primary key)" },
  noKey: { ...OPTIONS.noKey, help: "Keep no key" },
  columns: { ...columns, help: "Columns to save, by name or % pattern (default: all)" },
  where: { ...where, help: "Save only rows that match this SQL" },
  ...shared,
} satisfies Options;

export type SnapshotInput = z.input<ReturnType<typeof schemaOf<typeof SNAPSHOT_OPTIONS>>>;

export interface SnapshotRequest extends SourceRequest {
  readonly path: string;
}

export function parseSnapshotRequest({ source, out: path, ...rest }: Settings): SnapshotRequest {
  if (typeof path !== "string" || !/\.parquet$/i.test(path))
    throw usage("A snapshot is a Parquet file.", "Name it with --out, as in: --out before.parquet");
  const request = parseSourceRequest({ source, ...rest });
  const { head, expr, timezone } = request.source.options;
  const ofSide = head !== undefined ? "head" : timezone ? "timezone" : expr.length > 0 ? "expr" : undefined;
  const unsuited = Object.keys(rest).find((name) => !declaredName(SNAPSHOT_OPTIONS, name)) ?? ofSide;
  if (unsuited)
    throw usage(`A snapshot has no option "${unsuited}".`, "Choose what it saves with --where, -c, -x or a query.");
  if (patternOf(request.source)) throw usage("A snapshot holds one table.", "Take one of each table, into one folder.");
  return { ...request, path };
}
