import type { ConnectionSettings, OnEstimate, Table } from "../../adapters/contract.js";
import { at, DiffError } from "../../adapters/errors.js";
import { listNames } from "../../adapters/names.js";
import { FILE_HOST } from "../../adapters/registry.js";
import { type Sql, userSql } from "../../adapters/sql.js";
import type { RunOptions, Source } from "../../conf/request.js";
import { allFinished, type Link } from "../runtime/link.js";
import type { Secrets } from "../runtime/secrets.js";
import { withColumns } from "./blank.js";
import { withEmptyRows } from "./empty-rows.js";
import { withOtherSheets } from "./other-sheets.js";
import type { Side } from "./side.js";

/** Gives the connections of a run. */
export interface Connector {
  readonly secrets: Secrets;
  link(settings: ConnectionSettings, threads?: number): Promise<Link>;
}

export interface OpenOptions extends Partial<RunOptions> {
  /** As for `FileSource`. */
  readonly describeOnly?: boolean;
  /** The sources' rows are to be compared, by any means. */
  readonly mayCancel?: boolean;
  /** As for `FileSource`. */
  readonly readsSomeColumns?: boolean;
}

/** The query of a web address may hold a key under any name. */
const withoutQuery = (path: string) => path.replace(/^(https?:\/\/[^?]*)\?.*/is, "$1");

export const titleOf = (source: Source) =>
  "file" in source
    ? source.file.catalog
      ? source.file.path.replace(/^\w+:\/\//, "")
      : withoutQuery(source.file.path)
    : "path" in source.relation
      ? source.relation.path.join(".")
      : "(query)";

function describe(link: Link, source: Source, onEstimate?: OnEstimate): Promise<Table> {
  return link.call((session, signal) => {
    if ("relation" in source) return session.describe(source.relation, signal, onEstimate);
    if (session.openFile) return session.openFile(source.file, signal);
    throw new DiffError("UNSUPPORTED", {
      problem: `${link.connection.label} cannot read files.`,
      remedy: "Compare tables.",
    });
  });
}

/** A caller may look at the tables before it asks for their comparison. The catalog is still read once. */
async function describeOnce(link: Link, source: Source, onEstimate?: OnEstimate): Promise<Table> {
  if ("file" in source && !source.file.rows) return describe(link, source);
  const identity = "file" in source ? source.options : JSON.stringify(source.relation);
  const table = link.described.get(identity) ?? (await describe(link, source, onEstimate));
  link.described.set(identity, table);
  return table;
}

/** The side with those of its engine's own columns that are named among its ordinary ones. */
function withSystemColumns(side: Side, named: readonly string[]): Side {
  const { columns, systemColumns = [] } = side.table;
  const wanted = systemColumns.filter((column) => named.some((one) => one.toLowerCase() === column.name.toLowerCase()));
  const others = systemColumns.filter((column) => !wanted.includes(column));
  return { ...side, table: { ...side.table, columns: [...wanted, ...columns], systemColumns: others } };
}

/** Connects to and describes every source at once. */
export async function openSides(
  connector: Connector,
  sources: readonly Source[],
  options: OpenOptions = {},
): Promise<Side[]> {
  const { where, key = [], columns = [], ignoreColumns = [], matchNames, mode } = options;
  const { describeOnly = false, mayCancel, readsSomeColumns } = options;
  // Files are read in a source's own database where that can read them, so that the two can be joined.
  const local = sources.find((source) => "database" in source && source.database.driver === FILE_HOST.driver);
  const fileHost = local && "database" in local ? local.database : FILE_HOST;
  const filtersOf = ({ options }: Source) => [where, options.where].flatMap((filter) => filter ?? []);
  const pairedBy = mayCancel && sources.length === 2 && sources.every((source) => "file" in source) ? key : undefined;
  const described = await allFinished(
    sources.map(async (source, index): Promise<Omit<Side, "countStored">> => {
      const link = await connector.link("file" in source ? fileHost : source.database, source.options.threads);
      const filters = filtersOf(source);
      const own = { side: sources.length > 1 ? index + 1 : undefined, timezone: source.options.timezone };
      const savings = filters.length === 0 && !source.shards && { describeOnly, readsSomeColumns, pairedBy };
      const open = (one: Source) =>
        describeOnce(
          link,
          "file" in one ? { ...one, file: { ...one.file, ...savings, options: { ...one.file.options, ...own } } } : one,
          mayCancel && !options.dryRun ? (rows) => link.logInFor(rows) : undefined,
        );
      const shards = await allFinished(
        (source.shards ?? []).map(async (shard) => ({
          name: connector.secrets.hide(titleOf(shard)),
          table: await open(shard),
        })),
      );
      const titles = shards.map(({ name }) => name);
      // A file's filter is typed further down, for all its shards at once.
      const inner = source.shards && !("file" in source) ? filters.map(userSql) : [];
      const united = async (within: readonly Sql[]) =>
        (await import("./shards.js")).uniteShards(link.connection.dialect, shards, within, {
          ignoreColumns,
          matchNames,
          mode,
        });
      const table = await (source.shards ? united(inner) : open(source));
      return {
        name: source.name,
        engine: "file" in source ? (source.file.rows ? "memory" : "file") : link.connection.engine,
        title: source.shards ? listNames(titles, 3) : connector.secrets.hide(titleOf(source)),
        ...(source.shards && { shards: titles }),
        link,
        dialect: link.connection.dialect,
        table,
        filters: inner.length > 0 ? [] : filters.map(userSql),
        ...(inner.length > 0 && { unfiltered: (await united([])).from }),
        restrictions: filters.length > 0 ? ["filter"] : [],
      };
    }),
  );
  const counting = (side: Omit<Side, "countStored">): Side => ({
    ...side,
    countStored: (signal) => side.table.exactRows ?? side.table.countRows?.(signal),
  });
  const untyped = described.map(counting);
  const typed = await allFinished(
    untyped.map(async (side, index) => {
      if (!("file" in at(sources, index)) || side.filters.length === 0) return side;
      return (await import("./typed-filter.js")).withTypedFilters(side, filtersOf(at(sources, index)), untyped);
    }),
  );
  const sides = describeOnly
    ? typed
    : (await withEmptyRows(typed, { ...options, key, columns, ignoreColumns })).map(counting);
  return withOtherSheets(sides)
    .map((side) => withColumns(side, sides, options))
    .map((side) => withSystemColumns(side, [...key, ...columns, ...ignoreColumns]));
}
