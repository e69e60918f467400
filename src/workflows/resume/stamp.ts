import { existsSync, realpathSync, type Stats } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { hasCode } from "../../../adapters/errors.js";
import { listFiles } from "../../../adapters/files/storage/fetch.js";
import { locate } from "../../../adapters/files/storage/locate.js";
import type { Source } from "../../../conf/request.js";
import { digest } from "../../diff/resume/files.js";
import { allFinished } from "../../runtime/link.js";
import type { Runtime } from "../../runtime/runtime.js";
import { openSides } from "../../source/open.js";

/** What can be seen of a table's sources without reading their rows. */
export interface Stamp {
  /** Per source: the name, size and time of each of its files. */
  readonly files: readonly unknown[];
  /** A digest of every sign of a write. */
  readonly marks: string;
  /** When a file was last written, in milliseconds. */
  readonly writtenAt: number;
}

/** Whether a file is part of the state, which may lie among the sources. */
type IsState = (file: string) => boolean;
type Found = readonly [path: string, stats: Stats];
type Signs = { readonly files: readonly Found[]; readonly others?: unknown };

const statted = async (paths: readonly string[]): Promise<Found[]> =>
  (await Promise.all(paths.map(async (path) => [path, await stat(path).catch(() => undefined)] as const))).filter(
    (found): found is Found => found[1] !== undefined,
  );

/** A file, or all those in the folder that a path, a pattern or a version of a lake table names. */
async function signsOfFiles(runtime: Runtime, address: string, isState: IsState): Promise<Signs | undefined> {
  if (address === "-" || /^(?!file:)[a-z][a-z\d+]+:\/\//i.test(address)) return undefined;
  const host = { context: runtime, signal: runtime.signal };
  const { store, key } = await locate(address, host);
  const path = resolve(key);
  const fixed = /[*?[{]/.test(key) && resolve(dirname(`${key.split(/[*?[{]/, 1)[0]}x`));
  const [root] = await statted([path, path.replace(/@[\w.-]+$/, ""), ...(fixed ? [fixed] : [])]);
  if (!root?.[1].isDirectory()) return root?.[1].isFile() ? { files: [root] } : undefined;
  const isDeep = root[0] !== fixed || /[*?[{].*\/|\*\*/.test(key);
  const listed = (await listFiles({ store, key: root[0] }, host, isDeep)).map((file) => resolve(file.key));
  const isOurs = (file: string) => isState(file) || /[\\/]\.?datadiff-[\da-f]{12}-/.test(file.slice(root[0].length));
  return { files: await statted(listed.filter((file) => !isOurs(file))) };
}

/** A table's columns, what its server has counted of writes to it, and the file that holds it. */
async function signsOfTable(runtime: Runtime, source: Source & { database: object }): Promise<Signs> {
  const { driver, filepath, database } = source.database as Record<string, unknown>;
  const file = String(filepath ?? (/^sqlite/.test(String(driver)) ? database : ""));
  const real = file && existsSync(file) ? realpathSync(file) : undefined;
  const logs = real ? await statted([".wal", "-wal", "-journal"].map((ending) => real + ending)) : [];
  // Readers make an empty log, and touch its attributes.
  const filledLogs = logs
    .filter(([, { size }]) => size > 0)
    .map(([path, stats]): Found => [path, { ...stats, ctimeMs: 0 }]);
  const files = [...(await statted(real ? [real] : [])), ...filledLogs];
  const others = [];
  for (const { link, dialect, table } of await openSides(runtime, [source])) {
    const queries = (table.path && dialect.signsOfWrites?.(table.path)) ?? [];
    const answers = await link
      .read(async (reader) => {
        const rows = [];
        for (const query of queries) rows.push(await reader.rows(query));
        return rows;
      })
      .catch((error) => (hasCode(error, "QUERY_FAILED") ? [] : Promise.reject(error))); // a look-alike may keep none
    others.push(
      answers,
      table.columns.map(({ name, type }) => [name, type.native]),
    );
  }
  return { files, others };
}

/** Nothing where a change would go unseen although it is likely: a stream, rows in memory, or remote files. */
export async function stampOf(
  runtime: Runtime,
  sources: readonly Source[],
  isState: IsState,
): Promise<Stamp | undefined> {
  const found = await allFinished(
    sources
      .flatMap((source) => source.shards ?? source)
      .map(async (source) => {
        if (!("file" in source)) return signsOfTable(runtime, source);
        return source.file.rows ? undefined : signsOfFiles(runtime, source.file.path, isState);
      }),
  );
  const signs = found.filter((one) => one !== undefined);
  if (signs.length < found.length) return undefined;
  return {
    files: signs.map(({ files, others }) =>
      others ? null : files.map(([path, { size, mtimeMs }]) => [path, size, mtimeMs]),
    ),
    // A copy can be given the time of the file that it replaces, but not its ctime.
    marks: digest(
      signs.map(({ files, others }) => [
        files.map(([, { size, mtimeMs, ctimeMs }]) => [size, mtimeMs, ctimeMs]),
        others,
      ]),
    ),
    writtenAt: signs.flatMap(({ files }) => files).reduce((latest, [, { mtimeMs }]) => Math.max(latest, mtimeMs), 0),
  };
}
