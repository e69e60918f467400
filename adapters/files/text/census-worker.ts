// The thread that takes the census of one large file. It posts the bytes read so far, and then the census.
import { parentPort, workerData } from "node:worker_threads";
import { takeCensus } from "./census.js";

const census = await takeCensus(workerData, undefined, (bytes) => parentPort?.postMessage(bytes));
const { starts, hashes, repeats, slots } = census?.index ?? {};
parentPort?.postMessage(
  census,
  [starts, hashes, repeats, slots].flatMap((array) => (array ? (array.buffer as ArrayBuffer) : [])),
);
