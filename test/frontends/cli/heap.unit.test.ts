import { cachedDataVersionTag } from "node:v8";
import { expect, test } from "vitest";
import { holdHeap } from "../../../src/frontends/cli/heap.js";

test("V8 knows the flag that holds its heap, and code caches are valid again once it is released", () => {
  const usual = cachedDataVersionTag();
  const release = holdHeap();
  const held = cachedDataVersionTag();
  release();
  expect([held === usual, cachedDataVersionTag() === usual]).toEqual([false, true]);
});
