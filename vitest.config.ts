import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { isThorough } from "./test/support/thorough.js";

export const limits = {
  // Tests mostly wait for servers and child processes, so no core is kept back for the runner.
  maxWorkers: Math.min(availableParallelism(), 8),
  // These only end what hangs. In CI a test shares its core, and can take ten times as long as it does alone.
  testTimeout: 400_000,
  hookTimeout: 400_000,
  expect: { poll: { timeout: 60_000 } },
  teardownTimeout: 60_000,
};

/** These register adapters, mock a module, load vendors' SDKs or set variables, so each file needs a process of its own. */
const ISOLATED = [
  "test/adapters/*.test.ts",
  "test/adapters/warehouses/*.test.ts",
  "test/diff/counted.test.ts",
  "test/diff/self-check.test.ts",
  "test/diff/hashdiff/long-lists.test.ts",
  "test/diff/replication/busy-rows.test.ts",
  "test/runtime/faults/own-servers.test.ts",
];
/** Too slow for CI's time limit. */
const THOROUGH = [
  "test/**/*.thorough.test.ts",
  "test/runtime/faults/own-servers.test.ts",
  "test/adapters/capabilities.test.ts",
  "test/adapters/files/{binary,delta,folders,http}.test.ts",
  "test/diff/hashdiff/cost.test.ts",
  "test/output/materialize.test.ts",
  "test/workflows/walk-throughs.test.ts",
  "test/analysis/profile/{stats,types}.test.ts",
];
// The first two are for npm run test:engines and test:stores.
const LEFT_OUT = ["test/engines/**", "test/stores/**", ...(isThorough ? [] : THOROUGH)];

export default defineConfig({
  test: {
    ...limits,
    globalSetup: "test/servers/global-setup.ts",
    projects: [
      {
        test: {
          ...limits,
          name: "main",
          include: ["test/**/*.test.ts"],
          exclude: [...ISOLATED, ...LEFT_OUT],
          isolate: false,
        },
      },
      { test: { ...limits, name: "isolated", include: ISOLATED, exclude: LEFT_OUT } },
    ],
  },
});
