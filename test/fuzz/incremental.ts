import { checkResult, demand } from "./check.js";
import type { Data, Row } from "./data.js";
import type { Random } from "./random.js";
import type { Trial } from "./ways.js";

/** The rows less the last, or with two that have traded a value. Either way, the store can still hold them. */
function written({ columns }: Data, rows: Row[], random: Random): Row[] {
  const places = [...columns.keys()].filter((place) => !columns[place].isKey);
  if (places.length === 0 || random.chance(0.3)) return rows.slice(0, -1);
  const [one, other, place] = [
    random.integer(0, rows.length - 1),
    random.integer(0, rows.length - 1),
    random.pick(places),
  ];
  return rows
    .with(one, rows[one].with(place, rows[other][place]))
    .with(other, rows[other].with(place, rows[one][place]));
}

/** Runs with --incremental, writes to a side, runs again, undoes the writes, and runs once more. */
export async function secondRun({ product, run, request, folder, random, update }: Trial): Promise<void> {
  const { data, options } = run;
  const keepsChecksums = data.sides.some(({ store }) => store.update);
  // A small table would be fetched whole.
  if (keepsChecksums && data.sides.every(({ rows }) => rows.length < 1000) && options.algorithm !== "joindiff")
    options.bisectionThreshold ??= random.pick([2, 3, 10]);
  async function check(now: Data) {
    const result = await product.diff(request({ incremental: folder }));
    checkResult({ ...run, data: now }, result);
    const held = now.sides.reduce((sum, { rows }) => sum + rows.length, 0);
    demand(Number(result.cost.rows_reused) <= held, "more rows reused than held", result.cost);
    demand(!/damaged|not kept/.test(result.warnings.join()), "the stored checksums are doubted", result.warnings);
  }
  await check(data);
  if (!keepsChecksums) return;
  const index = random.integer(0, data.sides.length - 1);
  const side = data.sides[index];
  // Other rows could change what the columns of a JSON file are, and so what the options may name.
  if (side.rows.length > 1 && !side.store.infersTypes && random.part("writes")) {
    const rows = written(data, side.rows, random);
    await update(index, rows);
    await check({ ...data, sides: data.sides.with(index, { ...side, rows }) }).finally(() => update(index, side.rows));
  }
  await check(data);
}
