import { availableParallelism } from "node:os";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Kept } from "../../../adapters/contract.js";
import { at, diskFull, internalError, isDiskFull } from "../../../adapters/errors.js";
import type { Cancelled } from "../../../adapters/files/identical/cancelling.js";
import type { Sql } from "../../../adapters/sql.js";
import { counted } from "../../model/words.js";
import { allFinished, type Link } from "../../runtime/link.js";
import type { Workspace } from "../../runtime/workspace.js";
import { assertUnchanged, storedOf } from "../../source/side.js";
import type { Evidence } from "../judge/evidence.js";
import type { Judgement } from "../judge/judgement.js";
import type { Plan } from "../plan/plan.js";
import { isFirstSideUnique, takesCancelledKey } from "./keys.js";

/** Cancelling pays from this share of the larger side. */
const LEAST_SHARE = 0.25;

/** Equal bytes are equal rows only if each column is set against itself, under the same type. */
const areReadAlike = ({ sides, columns }: Plan) =>
  isDeepStrictEqual(
    ...([0, 1].map((side) => at(sides, side).table.columns.map(({ name, type }) => [name, type])) as [
      unknown,
      unknown,
    ]),
  ) && columns.every((column) => at(column.columns, 0).name === at(column.columns, 1).name);

function restOf(plan: Plan, { rest, rows }: Cancelled): Plan {
  const less = (all: number | undefined) => all && all - rows;
  const sides = plan.sides.map((side, index) => {
    const { estimatedRows, exactRows } = side.table;
    const counts = { estimatedRows: less(estimatedRows), exactRows: less(exactRows) };
    return { ...side, table: { ...side.table, from: at(rest, index), ...counts } };
  });
  return { ...plan, sides };
}

async function inLanes<T>({ threads, connection }: Link, items: readonly T[], work: (item: T) => Promise<void>) {
  const lanes = Math.min(threads, availableParallelism());
  const lane = pLimit(lanes);
  const all = () => allFinished(items.map((item) => lane(work, item)));
  await (connection.sideBySide?.(Math.min(lanes, items.length), all) ?? all());
}

/**
 * A filter for two file sources that are read by the same rules. It drops the rows that their storage shows to be on
 * both sides, and has `compare` work on the rest. Equal rows cancel first within any key, so only the search for
 * duplicate keys could miss them.
 */
export async function withoutCommonRows<T extends Judgement>(
  workspace: Workspace,
  plan: Plan,
  compare: (rest: Plan, settled?: Evidence) => Promise<T>,
): Promise<T> {
  const [left, right] = plan.sides.map(storedOf);
  const { link, table } = at(plan.sides, 0);
  const isOneEngine = plan.sides.length === 2 && at(plan.sides, 1).link === link;
  if (!left || !right || !isOneEngine || !areReadAlike(plan)) return compare(plan);

  const kept: Kept[] = [];
  async function keep(query: Sql): Promise<Kept> {
    const rows = await link.call(async (session, signal) => session.keep?.(query, signal));
    if (!rows) throw internalError("An engine that reads files could not set rows aside.");
    kept.push(rows);
    return rows;
  }
  const largest = Math.max(...plan.sides.map((side) => side.table.estimatedRows ?? 0));
  const own = (columns: Plan["columns"]) => columns.map((column) => at(column.columns, 0));
  try {
    const { cancelStored } = await import("../../../adapters/files/identical/cancel.js");
    const cancelled = await cancelStored({
      tables: [left, right],
      columns: table.columns,
      compared: own(plan.columns),
      key: own(plan.key).map(({ name }) => name),
      fewestRows: Math.max(1, Math.ceil(largest * LEAST_SHARE)),
      signal: workspace.signal,
      scratchPath: (suffix) => workspace.scratch.path(suffix),
      rows: (query) => link.rows(query),
      keep,
      inLanes: (items, work) => inLanes(link, items, work),
    }).catch((error) => {
      workspace.signal.throwIfAborted();
      assertUnchanged(plan.sides);
      throw isDiskFull(error) ? diskFull(error) : error;
    });
    if (!cancelled) return await compare(plan);
    const rest = restOf(plan, cancelled);
    const { rows, proof } = cancelled;
    const isSearched = plan.countsDuplicates && !cancelled.areKeysUnique;
    // Keys seldom repeat, so the rest is compared while they are read.
    const [isUnique, found] = await allFinished([
      !isSearched || isFirstSideUnique(plan),
      compare(rest, { held: [rows, rows], unchanged: rows, fetched: [] }),
    ]);
    if (!isUnique || (isSearched && (await takesCancelledKey(plan, rest, found)))) return await compare(plan);
    // The keys may have been read after the rest was done with.
    if (isSearched) assertUnchanged(plan.sides);
    workspace.log("info", `${counted(rows, "row")} cancelled, as ${proof}.`);
    return found;
  } finally {
    await Promise.all(kept.map((rows) => rows.release()));
  }
}
