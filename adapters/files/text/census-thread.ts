import { stat } from "node:fs/promises";
import { SHORT_ROW_BYTES } from "../limits.js";
import { runPass } from "../threads.js";
import { type Census, type CensusRequest, takeCensus } from "./census.js";
import type { Indexing, RecordIndex } from "./record-index.js";

/** `takeCensus`, on a thread if the file is large. */
export async function censusInPlace(
  given: CensusRequest,
  signal: AbortSignal,
  onRead: (bytes: number) => void = () => {},
): Promise<Census | undefined> {
  const { path, indexing, width } = given;
  const { size } = await stat(path);
  // Each cell takes at least the byte that ends it.
  const mostRecords = Math.ceil(Math.min(indexing?.mostRecords ?? 0, size / width));
  const request = { ...given, indexing: indexing && { ...indexing, mostRecords } };
  return runPass({ name: "census", path, run: takeCensus, request }, signal, onRead);
}

/** For a scratch file of so many lines that quote nothing. Nothing, unless every one of them is in the index. */
export async function indexLines(
  file: Pick<CensusRequest, "path" | "delimiter" | "width" | "isRagged">,
  lines: number,
  indexing: Indexing,
  signal: AbortSignal,
): Promise<RecordIndex | undefined> {
  if (lines > indexing.mostRecords) return undefined;
  const census = await censusInPlace(
    { ...file, quote: "", lineEnd: "\n", mostRowBytes: SHORT_ROW_BYTES, indexing },
    signal,
  );
  return census?.index?.count === lines ? census.index : undefined;
}
