import { stat } from "node:fs/promises";
import { runPass } from "../threads.js";
import { type Census, type CensusRequest, takeCensus } from "./census.js";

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
