import { realpath } from "node:fs/promises";
import { parse, posix, sep } from "node:path";
import { hasCode } from "../../errors.js";
import { DELTA, extensionOf, ICEBERG, type LakeFormat } from "../formats.js";
import { badFile, type Host, type Reading, unsupported } from "../reading.js";
import { type Found, inParallel, listFiles } from "../storage/fetch.js";
import { localStore } from "../storage/local.js";
import { labelOf, type Place, parentOf, prefixOf, within } from "../storage/store.js";
import { ICEBERG_METADATA } from "./iceberg-names.js";

/** The folders in which a table lists its live files. */
const [DELTA_LOG, ICEBERG_LOG, HUDI_LOG, SPARK_LOG] = ["_delta_log", "metadata", ".hoodie", "_spark_metadata"];
const LOG_FILE = /^(|.*?\/)(_delta_log|\.hoodie|_spark_metadata|metadata(?=\/[^/]+\.metadata\.json(?:\.gz)?$))\//s;
const LAKE_EXTENSIONS = [".parquet", ".avro", ".orc", ""];

interface LoggedTable {
  readonly root: Place;
  readonly log: string;
}

/** Writers keep their checksums, markers and unfinished work under such names. */
export const isHidden = (path: string): boolean => /(^|\/)(\.|~\$|_(?![^/]*=[^/]*\/))|_\$folder\$$/.test(path);

async function hasLog({ root, log }: LoggedTable, host: Host): Promise<boolean> {
  const files = await listFiles(within(root, log), host, false);
  return files.some(({ key }) => log !== ICEBERG_LOG || ICEBERG_METADATA.test(key));
}

/** The format of the table whose own folder this is. */
export async function lakeIn(root: Place, host: Host): Promise<LakeFormat | undefined> {
  if (await hasLog({ root, log: DELTA_LOG }, host)) return DELTA;
  return (await hasLog({ root, log: ICEBERG_LOG }, host)) ? ICEBERG : undefined;
}

/** One of two logs may be stale, after a migration in place. */
export async function warnOfRivalLog(root: Place, lake: LakeFormat, reading: Reading): Promise<void> {
  if (lake !== DELTA || !(await hasLog({ root, log: ICEBERG_LOG }, reading))) return;
  reading.warn(`${labelOf(root)} has both a Delta log and Iceberg metadata, and was read as Delta. --format chooses.`);
}

/** The tables that a folder is, or is inside. A hidden folder, such as the log itself, is no part of their data. */
async function enclosingTables(folder: Place, files: readonly Found[], host: Host): Promise<LoggedTable[]> {
  const mayBeLake = files.some(({ key }) => LAKE_EXTENSIONS.includes(extensionOf(key)));
  const logs = mayBeLake ? [DELTA_LOG, ICEBERG_LOG, HUDI_LOG, SPARK_LOG] : [SPARK_LOG];
  const key = folder.store === localStore ? (await realpath(folder.key || ".")).replaceAll(sep, "/") : folder.key;
  // On Windows the top is a drive or a share, above which nothing can be listed.
  const top = folder.store === localStore ? parse(key).root : "";
  const candidates: LoggedTable[] = [];
  for (let root = { store: folder.store, key }; ; root = parentOf(root)) {
    candidates.push(...logs.map((log) => ({ root, log })));
    if (top.startsWith(root.key) || /^\/+$/.test(root.key) || isHidden(`${posix.basename(root.key)}/`)) break;
  }
  const isTable = await inParallel(candidates, (candidate) =>
    // A login is often confined to one prefix.
    hasLog(candidate, host).catch((error) => (hasCode(error, "ACCESS_DENIED") ? false : Promise.reject(error))),
  );
  return candidates.filter((_, index) => isTable[index]);
}

/** Whether a folder is all or part of one table that has a log. */
export const isInTable = async (folder: Place, files: readonly Found[], host: Host): Promise<boolean> =>
  (await enclosingTables(folder, files, host)).length > 0;

/** The tables whose logs are in a folder's listing. */
function listedTables(folder: Place, listing: readonly Found[]): LoggedTable[] {
  const tables = new Map<string, LoggedTable>();
  for (const { relative } of listing) {
    const [path, root = "", log = ""] = LOG_FILE.exec(relative) ?? [];
    if (path && root) tables.set(path, { root: within(folder, root), log });
  }
  return [...tables.values()];
}

function refusal(label: string, { root, log }: LoggedTable) {
  if (log === HUDI_LOG)
    return unsupported(
      `${label} holds files of the Hudi table ${labelOf(root)}, which datadiff cannot read.`,
      "Export it as Parquet.",
    );
  return badFile(
    `${label} holds files of the lake table ${labelOf(root)}, and only its log says which rows are live.`,
    "Name that table's own folder. --where chooses a partition.",
  );
}

/**
 * Of the files chosen from a folder's listing, those that can be read as plain files. Files of a lake table are refused,
 * since they include deleted rows. Those that a Spark stream never committed are left out.
 */
export async function plainFiles(
  source: Place,
  folder: Place,
  listing: readonly Found[],
  chosen: readonly Found[],
  reading: Reading,
): Promise<Found[]> {
  if (chosen.length === 0) return [];
  const below = listedTables(folder, listing).map((table) => ({ ...table, prefix: table.root.key }));
  const above = (await enclosingTables(folder, chosen, reading)).map((table) => ({
    ...table,
    prefix: prefixOf(folder),
  }));
  const uncommitted = new Set<Found>();
  for (const table of [...below, ...above]) {
    const own = chosen.filter(({ key }) => key.startsWith(table.prefix) && !isHidden(key.slice(table.prefix.length)));
    if (own.length === 0) continue;
    if (table.log !== SPARK_LOG) throw refusal(labelOf(source), table);
    const { uncommittedFiles } = await import("./spark-sink.js");
    const isWhole = source === folder && listing.some(({ key }) => key.startsWith(`${table.prefix}${SPARK_LOG}/`));
    for (const file of await uncommittedFiles(within(table.root, SPARK_LOG), own, isWhole, reading))
      uncommitted.add(file);
  }
  return chosen.filter((file) => !uncommitted.has(file));
}
