import { at, internalError } from "../../../adapters/errors.js";
import { type Block, blocksOf } from "../../../adapters/files/blocks.js";
import { sql } from "../../../adapters/sql.js";
import { storedOf } from "../../source/side.js";
import type { Plan } from "../plan/plan.js";
import type { Slice } from "../ranges/slices.js";
import type { Strategy } from "../strategy.js";
import { joinPairs } from "./pairs.js";
import type { Quota } from "./quota.js";

/** Against a much smaller side, the engine would hold that one in memory, and not the block. */
const LEAST_SHARE = 0.5;

type BlockJoin = Pick<Strategy, "slices" | "notes" | "work">;

function joinOf(plan: Plan, outer: number, blocks: readonly Block[], quota: Quota): BlockJoin {
  const side = at(plan.sides, outer);
  const blockOf = new Map(blocks.map((block): [Slice, Block] => [{ region: [], rows: block.rows }, block]));
  return {
    slices: [...blockOf.keys()],
    notes: [`${side.title} has every key, so each of its ${blocks.length} blocks is joined with the other side.`],
    async work(slice, readers) {
      const block = blockOf.get(slice);
      if (!block) throw internalError("A block of a file was cut.");
      const reader = at(readers, 0);
      // Counted as the join will read them, so that the ledger would show a row that no block has.
      const rows = Number(at(await reader.rows(sql`select count(*) from ${block.from}`), 0)[0]);
      const sides = plan.sides.with(outer, { ...side, table: { ...side.table, from: block.from } });
      const space = { plan: { ...plan, sides }, axis: undefined };
      const held = sides.map((_, index) => (index === outer ? rows : undefined));
      return { held, ...(await joinPairs({ space, region: [], rows, quota, outer }, reader)) };
    },
  };
}

/**
 * Joins each block of a side that has all of the keys with the whole of the other side. Unlike passes over ranges of the
 * key, that decodes the first only once. Keys must be unique and not NULL. Nothing, if it would take more than `passes`.
 */
export function blockJoin(
  plan: Plan,
  covering: readonly number[],
  { blockRows, passes, quota }: { blockRows: number; passes: number; quota: Quota },
): BlockJoin | undefined {
  // With these counts, the ledger would show a row of the other side that no block met.
  const rows = plan.sides.flatMap(({ table, filters }) => (filters.length === 0 ? (table.exactRows ?? []) : []));
  if (rows.length < 2 || Math.min(...rows) < LEAST_SHARE * Math.max(...rows)) return undefined;
  for (const outer of covering) {
    const side = at(plan.sides, outer);
    const stored = storedOf(side);
    const blocks = stored && blocksOf(stored, side.table.columns, blockRows);
    if (blocks && blocks.length <= passes) return joinOf(plan, outer, blocks, quota);
  }
  return undefined;
}
