import { at } from "../errors.js";
import { extensionOf, formatOfPath } from "./formats.js";
import { isHidden, isInTable, lakeIn } from "./lake/detect.js";
import { groupBy } from "./piece.js";
import { badFile, type Host } from "./reading.js";
import { listFiles } from "./storage/fetch.js";
import { locate } from "./storage/locate.js";
import { labelOf } from "./storage/store.js";

export interface FileTable {
  /** The file's name without its extensions, or the subfolder's. */
  readonly name: string;
  /** Opens as a file source. */
  readonly path: string;
}

/**
 * The tables in a folder or bucket: one for each data file and each subfolder. Nothing if the path is not a folder, or
 * is all or part of a lake table, or is a table in Hive partitions. `onPassed` is told of the other files.
 */
export async function listFolderTables(
  path: string,
  host: Host,
  onPassed?: (names: string[]) => void,
): Promise<FileTable[] | undefined> {
  const folder = await locate(path, host);
  if (path === "-" || !folder.store.list || (await lakeIn(folder, host))) return undefined;
  const all = await listFiles(folder, host);
  const found = all.filter(({ relative }) => !isHidden(relative) || relative.includes("/_delta_log/"));
  if (found.length === 0 || found.some(({ relative }) => /^[^/]+=[^/]*\//.test(relative))) return undefined;
  if (await isInTable(folder, found, host)) return undefined;
  const names = new Map<string, string>();
  for (const { relative } of found) {
    const [entry = "", inner] = relative.split("/");
    if (inner !== undefined) names.set(entry, entry);
    else if (formatOfPath(entry) && !/^(readme|licen[sc]e)\.txt$/i.test(entry)) {
      names.set(entry, entry.slice(0, entry.toLowerCase().lastIndexOf(extensionOf(entry))));
    }
  }
  const mayBeTable = (name: string) =>
    name.startsWith("_") ? formatOfPath(name) : !/^(\.|readme|licen[sc]e)/i.test(name);
  const passed = all.flatMap(({ relative }) => {
    const [entry = "", inner] = relative.split("/");
    const isData = inner === undefined ? mayBeTable(entry) : entry.startsWith("_") && formatOfPath(relative);
    return isData && !names.has(entry) ? entry : [];
  });
  onPassed?.([...new Set(passed)]);
  return groupBy([...names], ([, name]) => name).map((entries) => {
    const [entry, name] = at(entries, 0);
    if (entries.length === 1) return { name, path: `${path.replace(/\/$/, "")}/${entry}` };
    const rivals = entries.map(([each]) => each).join(" and ");
    throw badFile(`In ${labelOf(folder)}, ${rivals} would both be the table "${name}".`, "Move or rename one of them.");
  });
}
