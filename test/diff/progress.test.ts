import { statSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { ScanProgress } from "../../src/diff/scan-progress.js";
import { amount } from "../../src/frontends/cli/progress.js";
import { type Progress, show } from "../../src/index.js";
import { useFolder } from "../support/folder.js";

const folder = useFolder();
const CSV = `id,note\n${`1,${"x".repeat(1000)}\n`.repeat(9000)}`;

test.each([
  ["a clean file", "a.csv", () => CSV, {}],
  ["a file that needs a tidy copy", "b.csv", () => CSV, { skipFooter: 1 }],
  ["a packed file", "c.csv.gz", () => gzipSync(CSV, { level: 0 }), {}],
])("reading %s reports its bytes as it goes", async (_, name, content, options) => {
  const path = folder.write(name, content());
  const seen: Progress[] = [];
  await show({ source: path, ...options, count: true, onProgress: (progress) => seen.push(progress) });
  const { size } = statSync(path);
  const bytes = seen.filter(({ unit, total }) => unit === "bytes" && total === size).map(({ done }) => done);
  expect(new Set(bytes).size).toBeGreaterThan(5);
  expect(bytes).toEqual(bytes.toSorted((a, b) => a - b));
  expect(bytes.at(-1)).toBe(size);
});

test("a table of one slice moves while its queries run, and counts as done only at their end", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const seen: Progress[] = [];
  const slice = { region: [], rows: 1_000_000 };
  const progress = new ScanProgress({ onProgress: (one) => seen.push(one) }, "orders", { slices: [slice] });
  const slow = () => new Promise((resolve) => setTimeout(resolve, 2100));
  const scanning = progress.during(async () => {
    await progress.watch(slice, [{ rows: slow, spool: slow }], ([reader]) => reader.rows().then(reader.spool));
    progress.finish(slice);
  });
  await vi.advanceTimersByTimeAsync(10_000);
  await scanning;
  expect(seen.map(({ done }) => done)).toEqual([...Array(9).fill(0), 1_000_000]);
  expect(seen.slice(1).every(({ share }, index) => share > seen[index].share)).toBe(true);
  expect([amount(seen[4]), amount(seen[9])]).toEqual(["about 19% of 1,000,000 rows", "1,000,000 of 1,000,000 rows"]);
  expect(vi.getTimerCount()).toBe(0);
});
