import { stat, writeFile } from "node:fs/promises";
import { at, diskFull, isDiskFull } from "../../../adapters/errors.js";
import { indexLines } from "../../../adapters/files/text/census-thread.js";
import { indexingBy, type RecordIndex } from "../../../adapters/files/text/record-index.js";
import { matchRecords, unmatchedBytes } from "../../../adapters/files/text/record-match.js";
import { canonicalSteps } from "../../model/values/codec.js";
import { allFinished } from "../../runtime/link.js";
import type { Workspace } from "../../runtime/workspace.js";
import { discard, type Evidence, type Fetched } from "../judge/evidence.js";
import type { Plan } from "../plan/plan.js";
import { sortsAlike } from "../ranges/own-order.js";

/** Whether two keys of one side that the judge finds equal have the same text. */
export const spellsKeysOneWay = ({ key }: Plan): boolean =>
  key.every(
    (column) =>
      sortsAlike(column) &&
      column.types.every(({ kind }, side) => kind !== "text" || canonicalSteps(column, side).length === 0),
  );

/** Whether equal lines can be dropped, and no duplicate key be missed. */
export const canCancelLines = (plan: Plan): boolean =>
  plan.sides.length === 2 && (!plan.countsDuplicates || spellsKeysOneWay(plan));

/** Nothing, unless every row of the spool is in it. */
async function indexOf({ signal }: Workspace, plan: Plan, fetched: Fetched): Promise<RecordIndex | undefined> {
  const { path, format, rows } = fetched.spool;
  if (fetched.layout !== "rows" || format !== "text" || rows === 0) return undefined;
  const padding = Number(fetched.padded);
  const keyCells = plan.key.map((_, place) => padding + place);
  const indexing = indexingBy(keyCells, at(plan.sides, fetched.side).link.host.memoryLimit);
  return indexLines({ path, delimiter: "\t", width: padding + plan.columns.length }, rows, indexing, signal);
}

/**
 * A filter for a slice that is fetched whole, one spool for each side. It drops the rows that two sides sent as the same
 * text, in whatever order, unless another row has their key.
 */
export async function withoutEqualLines(
  workspace: Workspace,
  plan: Plan,
  fetches: readonly (Fetched | Promise<Fetched>)[],
): Promise<Evidence> {
  // A side is indexed while the other still travels.
  const sides = await allFinished(
    fetches.map(async (fetch) => ({
      fetched: await fetch,
      index: canCancelLines(plan) ? await indexOf(workspace, plan, await fetch) : undefined,
    })),
  );
  const fetched = sides.map((side) => side.fetched);
  const held = fetched.map(({ spool }) => spool.rows);
  const indexes = sides.flatMap(({ index }) => index ?? []);
  if (indexes.length < 2) return { held, unchanged: 0, fetched };
  const { rows, matched } = matchRecords(at(indexes, 0), at(indexes, 1));
  if (rows === 0) return { held, unchanged: 0, fetched };

  async function restOf(one: Fetched, side: number): Promise<Fetched> {
    const path = workspace.scratch.path("spool");
    await writeFile(path, unmatchedBytes(one.spool.path, at(indexes, side), at(matched, side)), { mode: 0o600 });
    return { ...one, spool: { ...one.spool, path, rows: one.spool.rows - rows, bytes: (await stat(path)).size } };
  }
  const rests = await allFinished(fetched.map(restOf)).catch((error) =>
    Promise.reject(isDiskFull(error) ? diskFull(error) : error),
  );
  await discard(fetched);
  return { held, unchanged: rows, fetched: rests, dropped: 2 * rows };
}
