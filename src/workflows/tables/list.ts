import { basename } from "node:path";
import type { CatalogTable } from "../../../adapters/contract.js";
import { at, DiffError } from "../../../adapters/errors.js";
import { listNames } from "../../../adapters/names.js";
import { viewsIn } from "../../../adapters/views.js";
import { type Request, type RunOptions, type Settings, type Source, usage } from "../../../conf/request.js";
import { fits, patternOf } from "../../../conf/tables.js";
import { allFinished, type Link } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { titleOf } from "../../source/open.js";
import type { Named } from "./groups.js";

export interface Listed extends Named {
  /** Takes the place of the pattern in a source's settings. */
  readonly location: Settings;
  /** Its database, unless it is a file. */
  readonly link?: Link;
  /** False for a table of the schema that the pattern leaves out, which a rename may still name. */
  readonly isWanted: boolean;
  /** Known only with `--tables-only`. */
  readonly isView?: boolean;
}

async function filesOf(runtime: Runtime, path: string, takesOne: boolean): Promise<Listed[] | undefined> {
  const { listFolderTables } = await import("../../../adapters/files/folder-tables.js");
  const [, folder = path, pattern = "*"] =
    /^(?:(.*)[/\\])?([^/\\]*\*[^/\\]*)$/s.exec(path)?.map((part) => part ?? ".") ?? [];
  const tables = await listFolderTables(folder, { context: runtime, signal: runtime.signal }, (passed) => {
    const names = passed.filter((name) => fits(pattern, name));
    if (names.length > 0)
      runtime.log(
        "notice",
        `Not taken as tables, by their names, in ${basename(folder.replace(/\?.*/s, ""))}: ${listNames(names)}.`,
      );
  });
  if (!tables && takesOne) {
    const name = basename(path).replace(/(?<=.)[.?].*/s, "");
    return [{ name, names: [name], location: { path }, isWanted: true }];
  }
  return tables?.map(({ name, path }) => ({
    name,
    names: [name],
    location: { path },
    isWanted: fits(pattern, path.slice(path.lastIndexOf("/") + 1)),
  }));
}

async function catalogTables(
  runtime: Runtime,
  catalog: CatalogTable,
  takesOne: boolean,
): Promise<Listed[] | undefined> {
  const [namespace, pattern] = [catalog.name.slice(0, -1), at(catalog.name, -1)];
  if (!pattern.includes("*") && !takesOne) return undefined;
  const { listCatalogTables } = await import("../../../adapters/files/catalog/tables.js");
  const names = await listCatalogTables(catalog, { context: runtime, signal: runtime.signal });
  return names.map((name) => {
    const quoted = [...namespace, name].map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
    const location = { database: catalog.settings, table: catalog.version ? `${quoted}@${catalog.version}` : quoted };
    return { name, names: [name, `${namespace.at(-1)}.${name}`], location, isWanted: fits(pattern, name) };
  });
}

async function viewsAmong(link: Link, paths: readonly string[][]): Promise<Set<string>> {
  const [first] = paths;
  const rows = first ? await link.rows((link.connection.dialect.views ?? viewsIn)(first.slice(0, -1))) : [];
  return new Set(rows.map(([name]) => String(name)));
}

async function tablesOf(runtime: Runtime, source: Source, options: RunOptions): Promise<Listed[] | undefined> {
  // A single table may stand against its shards.
  const takesOne = options.mapTable.length > 0;
  if ("file" in source && source.file.catalog) return catalogTables(runtime, source.file.catalog, takesOne);
  if ("file" in source) return source.file.rows ? undefined : filesOf(runtime, source.file.path, takesOne);
  if (!("path" in source.relation) || (patternOf(source) === undefined && !takesOne)) return undefined;
  const [schema, pattern] = [source.relation.path.slice(0, -1), at(source.relation.path, -1)];
  if (schema.some((part) => part.includes("*"))) {
    throw usage(
      "Only the last part of a table's name can be a pattern.",
      "Give each schema a run of its own, and use --all.",
    );
  }
  const link = await runtime.link(source.database, source.options.threads);
  const paths = await link.call((session, signal) => session.listTables(schema, signal, (name) => fits(pattern, name)));
  const [database, listed] = [schema.at(-2), paths[0]?.at(-3)];
  if (database && listed && database.toLowerCase() !== listed.toLowerCase()) {
    throw usage(
      `${link.connection.label} lists the tables of "${listed}", not of "${database}".`,
      "Name that database in the source's URI.",
    );
  }
  const views = options.tablesOnly ? await viewsAmong(link, paths) : undefined;
  return paths.map((path) => {
    const name = at(path, -1);
    const names = [name, path.slice(-2).join(".")];
    return { name, names, location: { table: path }, link, isWanted: fits(pattern, name), isView: views?.has(name) };
  });
}

/** The tables in each source's schema or folder. */
export async function listSides(runtime: Runtime, { sources, options }: Request): Promise<Listed[][]> {
  const lists = await allFinished(sources.map((source) => tablesOf(runtime, source, options)));
  return lists.map((list, side) => {
    const title = runtime.secrets.hide(titleOf(at(sources, side)));
    if (!list) {
      throw usage(
        `${title} is not a set of tables, so it cannot be set against a pattern.`,
        "Give every side a pattern such as 'public.*', or a folder with a file for each table. Shards of one table need --map-table.",
      );
    }
    if (side > 0 || list.some(({ isWanted }) => isWanted)) return list;
    const there = list.length > 0 ? `There are: ${listNames(list.map(({ name }) => name))}.` : "";
    throw new DiffError("UNKNOWN_TABLE", {
      problem: `No table matches ${title}.`,
      remedy: there || "Check the schema's name, and that the login can see its tables.",
    });
  });
}
