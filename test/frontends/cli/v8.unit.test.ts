import { cachedDataVersionTag } from "node:v8";
import { expect, test } from "vitest";
import { tuneForScan } from "../../../src/frontends/cli/v8.js";

test("V8 knows the flags for a scan, and code caches are valid again afterwards", () => {
  const usual = cachedDataVersionTag();
  const release = tuneForScan();
  const held = cachedDataVersionTag();
  release();
  expect([held === usual, cachedDataVersionTag() === usual]).toEqual([false, true]);
});
