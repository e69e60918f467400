import { stat } from "node:fs/promises";
import { listNames } from "../names.js";
import type { Host, LocalFile } from "./reading.js";

/** A smaller file is read before anyone would look. */
const FEWEST_BYTES = 8 * 2 ** 20;

interface Pass {
  readonly label: string;
  readonly size: number;
  done: number;
  isOver: boolean;
}

const underWay = new WeakMap<Host["context"], Pass[]>();

/** Runs a pass over a file, which tells how many bytes it has read. Passes that overlap are reported as one task. */
export async function withProgress<T>(
  { context }: Host,
  { label, path }: LocalFile,
  work: (onRead: (bytes: number) => void) => Promise<T>,
): Promise<T> {
  const { size } = await stat(path);
  if (size < FEWEST_BYTES) return work(() => {});
  const pass: Pass = { label, size, done: 0, isOver: false };
  const passes = underWay.get(context) ?? [];
  underWay.set(context, passes);
  passes.push(pass);
  const sum = (part: "size" | "done") => passes.reduce((bytes, one) => bytes + one[part], 0);
  try {
    return await work((bytes) => {
      pass.done = Math.min(bytes, size);
      const task = `Reading ${listNames([...new Set(passes.map((one) => one.label))], 2)}`;
      context.onProgress({ task, unit: "bytes", done: sum("done"), total: sum("size") });
    });
  } finally {
    Object.assign(pass, { done: size, isOver: true });
    if (passes.every(({ isOver }) => isOver)) underWay.delete(context);
  }
}
