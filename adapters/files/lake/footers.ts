import type { Context } from "../../contract.js";
import { at } from "../../errors.js";
import { describeParquet, type ParquetFile } from "../parquet/schema.js";
import type { LocalFile, Reading } from "../reading.js";

/** By path, while they are being read. */
const underWay = new WeakMap<Context, Map<string, Promise<ParquetFile>>>();

/** Describes a lake's files. Two versions of a table are opened together and share most of them, which are then read once. */
export async function describeLakeFiles(files: readonly LocalFile[], reading: Reading): Promise<ParquetFile[]> {
  const known = underWay.get(reading.context) ?? new Map<string, Promise<ParquetFile>>();
  underWay.set(reading.context, known);
  const own = [...new Map(files.filter(({ path }) => !known.has(path)).map((file) => [file.path, file])).values()];
  const described = describeParquet(own, reading);
  for (const [index, { path }] of own.entries())
    known.set(
      path,
      described.then((all) => at(all, index)),
    );
  const each = Promise.all(files.map(async (file) => ({ ...(await known.get(file.path)), ...file }) as ParquetFile));
  // Its own query must have ended before its connection is closed.
  await Promise.allSettled([described, each]);
  for (const { path } of own) known.delete(path);
  return each;
}
