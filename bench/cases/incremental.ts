import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { onPostgres } from "../../test/servers/index.js";
import { classicChecksum } from "../baselines.js";
import { type Case, comparison, expectRows, type Trial } from "../case.js";
import type { Orders } from "../orders.js";
import type { World } from "../world.js";

const ROWS = 2_000_000;
const [CHANGED, WRITES] = [200, 200];

/** Two databases with 200 differences. Before each timed run comes a first one, and then 200 writes make as many more. */
async function secondRun(world: World, shape: Partial<Orders> = {}) {
  const orders = { ...shape, rows: world.rows(ROWS) };
  const left = await world.table("postgresql", orders);
  const right = await world.table("postgresql", { ...orders, changed: CHANGED }, "written");
  const store = join(world.scratch, "checksums");
  const write = (more: number) =>
    onPostgres(
      right.uri,
      `update ${right.from} set customer_id = id * 7919 % 100000 + ${more}
        where id = any(array(select generate_series(1, ${orders.rows}, ${orders.rows / WRITES})))`,
    );
  const full = {
    args: comparison(left, right).args,
    check: expectRows({ changed: CHANGED + WRITES, unchanged: orders.rows - CHANGED - WRITES }),
  };
  const args = [...full.args, "--incremental", store];
  const trial: Trial = {
    ...full,
    args,
    async before(build) {
      rmSync(store, { recursive: true, force: true });
      await write(0);
      await promisify(execFile)(process.execPath, [build, ...args, "--fail-on", "none"]);
      await write(1);
    },
  };
  await write(1);
  return { trial, full, left, right };
}

export const incrementalCases: Case[] = [
  {
    name: "postgresql/incremental",
    title: "the same, with `--incremental` after 200 more writes",
    target: 0.25,
    async prepare(world) {
      const { trial, left, right } = await secondRun(world);
      return { ...trial, baseline: classicChecksum(left, right) };
    },
  },
  {
    name: "postgresql/incremental-2kb",
    title: "the same with 2 KB rows, against a full run",
    target: 0.2,
    fullOnly: true,
    async prepare(world) {
      const { trial, full } = await secondRun(world, { payload: 2000 });
      return { ...trial, baseline: { name: "× a full run", ...full } };
    },
  },
];
