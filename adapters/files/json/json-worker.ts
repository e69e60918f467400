// The thread that copies one large JSON file. It posts the bytes read so far, and then what it found.
import { parentPort, workerData } from "node:worker_threads";
import { tabulate } from "./tabulate.js";

parentPort?.postMessage(await tabulate(workerData, undefined, (bytes) => parentPort?.postMessage(bytes)));
