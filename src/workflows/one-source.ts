import { at } from "../../adapters/errors.js";
import type { ShowOptions, SourceRequest } from "../../conf/profile-options.js";
import { usage } from "../../conf/request.js";
import { suggestKeys } from "../analysis/profile/keys.js";
import { partsOf, showSource } from "../analysis/profile/show.js";
import type { Frequencies, KeySuggestions, Shown } from "../model/inspection.js";
import { MASK, maskCells, maskFigures } from "../model/mask.js";
import { type Hooks, withRuntime } from "../runtime/runtime.js";
import { ignoredColumns, resolve } from "../source/columns.js";
import { type Connector, openSides } from "../source/open.js";
import { Scanner } from "../source/scanner.js";

/** One source, and the columns of it that the options choose, in the order asked for. */
async function openSource(connector: Connector, { source, options }: SourceRequest, describeOnly = false) {
  const side = at(await openSides(connector, [source], { ...options, describeOnly }), 0);
  const all = side.table.columns;
  const ignored = ignoredColumns([side], all, { ...options, key: [] });
  const wanted = options.columns.length > 0 ? [...resolve(options.columns, all)] : all;
  const columns = wanted.filter((column) => !ignored.has(column));
  if (columns.length === 0 && all.length > 0)
    throw usage("Every column is ignored.", "Check --columns and --ignore-columns.");
  return { scanner: new Scanner(side), columns };
}

/** Keeps the counts of these columns, and none of their values. */
function maskShown(shown: Shown, masked: readonly string[]): Shown {
  const { stats, preview, frequencies } = shown;
  const figures = Object.entries(stats ?? {}).map(([name, own]) => [
    name,
    masked.includes(name) ? maskFigures(own) : own,
  ]);
  const hidden = (found: Frequencies) =>
    masked.includes(found.column) ? { ...found, values: found.values.map((one) => ({ ...one, value: MASK })) } : found;
  return {
    ...shown,
    ...(stats && { stats: Object.fromEntries(figures) }),
    ...(preview && { preview: preview.map((row) => maskCells(row, masked)) }),
    ...(frequencies && { frequencies: frequencies.map(hidden) }),
  };
}

export const runShow = (request: SourceRequest & { show: ShowOptions }, hooks: Hooks): Promise<Shown> =>
  withRuntime(request.options, hooks, async (runtime) => {
    const { show } = request;
    const describeOnly = !partsOf(show).rows && !show.stats && show.freq.length === 0;
    const { scanner, columns } = await openSource(runtime, request, describeOnly);
    const masked = [...resolve(show.mask, scanner.side.table.columns)].map(({ name }) => name);
    return maskShown(await showSource(scanner, columns, show), masked);
  });

export const runKeys = (request: SourceRequest, hooks: Hooks): Promise<KeySuggestions> =>
  withRuntime(request.options, hooks, async (runtime) => suggestKeys(await openSource(runtime, request)));
