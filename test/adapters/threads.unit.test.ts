import { expect, test } from "vitest";
import { shareThreads } from "../../adapters/duckdb/threads.js";

test("DuckDB has one thread while any scan fills the cores, and all again after the last, even if it fails", async () => {
  const counts: number[] = [];
  const threads = shareThreads(4, async (count) => void counts.push(count));
  await threads.useAllCores();
  await threads.sideBySide(3, async () => expect(counts).toEqual([4]));
  const failing = threads.sideBySide(4, async () => {
    await threads.sideBySide(8, () => threads.useAllCores());
    expect(counts).toEqual([4, 1]);
    throw new Error("lost");
  });
  await expect(failing).rejects.toThrow("lost");
  expect(counts).toEqual([4, 1, 4]);
});
